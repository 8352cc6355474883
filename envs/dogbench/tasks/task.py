"""The base class of all tasks. docs/own-tasks.md shows how to write one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dogbench.arena import BOX, Arena, Launch, Prop
from dogbench.arrays import Flags, Floats, Ints
from dogbench.physics.solids import Solids
from dogbench.sensors.sensor import Sensor
from dogbench.state import Start, State
from dogbench.tasks import pursuit, rules
from dogbench.tasks.rewards import Reward
from dogbench.tasks.step import Step, Terms


@dataclass(frozen=True)
class Legs:
    """The names of the joints and feet of a dog that moves its own joints."""

    joints: Sequence[str]
    feet: Sequence[str]
    footprint: Floats
    """Each foot's x and y in the home pose."""


@dataclass(frozen=True)
class TaskContext:
    """What a task is told about its environment."""

    arena: Arena
    dogs: int
    """The size of the batch."""
    boxes: int
    reward: Reward
    """The built-in reward that `Task.reward_terms` starts from."""
    legs: Legs | None
    fly: Callable[[Launch], Floats]
    """A function that gives a thrown stick's position and orientation at each step."""
    has_camera: bool
    """Whether the dogs observe pictures."""


class Task:
    """The layout, goals and rewards of a batch of dogs. A subclass defines `reset` and `advance`.

    Its settings are its constructor's further keywords, and an episode's parameters are `reset`'s.
    """

    category: str = "other"
    """The key of its default recipes: "reach", "boxes", "course", "maze", "hearing" or "other"."""
    max_steps: int = 2500
    winning_score: int | None = 1
    """The score that ends an episode, or None if only the time limit or a failure does."""
    ignores: tuple[str, ...] = ("boxes",)
    """The environment's options that mean nothing here, and are refused."""
    has_expert: bool = True
    is_static: bool = False
    """Whether nothing happens unless the dog moves. Evaluation then skips a dog at rest.

    It is not inherited, since a subclass may add something that moves by itself.
    """
    is_symmetric: bool = False
    """Whether an episode's mirror image in the x axis is as likely, and earns the same rewards.

    It is not inherited either, since a subclass may favour one side.
    """
    held_out: ClassVar[Mapping[str, Any]] = {}
    """The parameters of `reset` in every episode that scores a policy, if those should differ."""
    solids: Solids | None = None
    """The solid props, which `reset` places and `advance` may move. They stop bodies and rays."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.is_static = vars(cls).get("is_static", False)
        cls.is_symmetric = vars(cls).get("is_symmetric", False)

    def __init__(self, context: TaskContext) -> None:
        self.context = context
        self.target: Floats = np.zeros((3, context.dogs))
        """Where each dog should go now."""
        self.target[2] = BOX.size[2] / 2

    def start(self, rng: np.random.Generator) -> Start:
        return Start(heading=rng.uniform(-math.pi, math.pi))

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        """Lay out one dog's new episode. All of the episode's randomness must come from `rng`."""
        raise NotImplementedError

    def advance(self, state: State, active: Flags) -> Ints | Flags:
        """Update `target` after the `active` dogs have moved; return each one's new points."""
        raise NotImplementedError

    def reroute(self, env_id: int, state: State) -> None:
        """Find a dog's way anew, after `advance` has moved its solid props."""

    def resting(self) -> Flags | None:
        """Flag the dogs that must stand still in this step, whatever their actions."""
        return None

    def failed(self, state: State) -> Flags:
        return rules.left_arena(self.context.arena, state) | rules.rolled_over(state)

    def failure(self, env_id: int, state: State) -> str:
        """Name how a dog has just failed. `train.csv` counts the failures by these names."""
        if rules.rolled_over(state)[env_id]:
            return "fell_over"
        return "left_arena" if rules.left_arena(self.context.arena, state)[env_id] else "failed"

    def way_ahead(self, state: State) -> Floats:
        """Return the vector, (2, dogs), from each dog to the point that it is paid to approach."""
        return self.target[:2] - state.position[:2]

    def reward_terms(self, step: Step) -> Terms:
        return self.context.reward.terms(step)

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        """Return the observation's sensors, given those that `obs` and the body offer."""
        return usual

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        """Return what to draw besides the solids: always the same blocks, in the same order.

        `cues` is true for the dog's own camera, and false for pictures that people watch.
        """
        return [Prop(BOX, self.target[:, env_id].tolist())]

    def expert(self, seen: Mapping[str, Floats]) -> Any:
        """Return scripted DogBot actions, (dogs, 4), from the egocentric observation by name."""
        return pursuit.pursue(seen)

    def shortest_path(self, env_id: int) -> float | None:
        """Return the least distance, in metres, in which the episode could have been won."""
        return None
