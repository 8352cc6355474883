"""What a task is. docs/own-tasks.md builds one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dogbench.arena import BOX, Arena, Launch, Prop
from dogbench.arrays import Flags, Floats, Ints, per_dog
from dogbench.physics.solids import Solids
from dogbench.sensors.sensor import Sensor
from dogbench.state import Start, State
from dogbench.tasks import pursuit, rules
from dogbench.tasks.rewards import Reward
from dogbench.tasks.step import Step, Terms


@dataclass(frozen=True)
class Legs:
    """Of a dog that works its own joints."""

    joints: Sequence[str]
    feet: Sequence[str]
    footprint: Floats
    """Each foot's x and y in the home pose."""


@dataclass(frozen=True)
class TaskContext:
    """What a task is given to work with."""

    arena: Arena
    dogs: int
    boxes: int
    reward: Reward
    """The built-in reward that `Task.reward_terms` starts from."""
    legs: Legs | None
    fly: Callable[[Launch], Floats]
    """The stick's position and orientation at each step, until it lies still."""
    has_camera: bool
    """Whether the dogs observe pictures."""


class Task:
    """A batch of dogs, each alone in its own layout. A task defines `reset` and `advance`.

    Its settings are its constructor's further keywords, and an episode's parameters are `reset`'s.
    """

    category: str = "other"
    """Which default recipes suit it: "reach", "boxes", "course", "maze" or "other"."""
    max_steps: int = 2500
    winning_score: int | None = 1
    """The score that ends an episode; None if only the clock or a failure does."""
    ignores: tuple[str, ...] = ("boxes",)
    """The environment's options that mean nothing here, and are refused."""
    has_expert: bool = True
    is_static: bool = False
    """Whether nothing happens unless the dog moves. Evaluation then skips a dog at rest."""
    solids: Solids | None = None
    """What stops the dogs. `reset` places them; bodies, rays and cameras do the rest."""

    def __init__(self, context: TaskContext) -> None:
        self.context = context
        self.target: Floats = np.zeros((3, context.dogs))
        """Where each dog should go now."""
        self.target[2] = BOX.size[2] / 2

    def start(self, rng: np.random.Generator) -> Start:
        return Start(heading=rng.uniform(-math.pi, math.pi))

    def reset(self, dog: int, rng: np.random.Generator, state: State) -> None:
        """Lay out a new episode for a dog at its start, drawing from `rng` alone until the next."""
        raise NotImplementedError

    def advance(self, state: State, active: Flags) -> Ints | Flags:
        """Update `target` after the `active` dogs have moved; return each one's new points."""
        raise NotImplementedError

    def resting(self) -> Flags | None:
        """The dogs that stand still, whatever their planners say."""
        return None

    def failed(self, state: State) -> Flags:
        return per_dog(rules.left_arena(self.context.arena, state) | rules.rolled_over(state))

    def failure(self, dog: int, state: State) -> str:
        """A name for how a dog has just failed, under which `train.csv` counts it."""
        if per_dog(rules.rolled_over(state))[dog]:
            return "fell_over"
        return (
            "left_arena" if per_dog(rules.left_arena(self.context.arena, state))[dog] else "failed"
        )

    def way_ahead(self, state: State) -> Floats:
        """(2, dogs): from each dog to the place toward which it is paid to move."""
        return self.target[:2] - state.position[:2]

    def reward_terms(self, step: Step) -> Terms:
        return self.context.reward.terms(step)

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        """What may be observed, given what the `obs` option and the body offer."""
        return usual

    def props(self, dog: int, cues: bool) -> list[Prop]:
        """What to draw besides solids: the same blocks in one order. `cues` are the dog's."""
        return [Prop(BOX, self.target[:, dog].tolist())]

    def expert(self, seen: Mapping[str, Floats]) -> Any:
        """DogBot's actions, as (dogs, 4), from its egocentric observation's values by name."""
        return pursuit.pursue(seen)

    def shortest_path(self, dog: int) -> float | None:
        """The least distance in which the dog could have done what it has just won, in metres."""
        return None
