"""The core: a batch of dogs, each alone in its own copy of the arena."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.error import ClosedEnvironmentError
from numpy.typing import ArrayLike, NDArray

from dogbench import observations
from dogbench.arena import Arena
from dogbench.arrays import Flags, Floats, Observation, Pixels, which
from dogbench.bodies import Body
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.gait import gait_for
from dogbench.bodies.gaited import GaitedBody
from dogbench.bodies.kinematic import KinematicBody
from dogbench.bodies.model import model_of
from dogbench.camera import AGENT_LENS, Camera, Shot
from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.tasks import TASKS, rules
from dogbench.throwing import Thrower

MAX_DOGS = 65536
_BOUND = 1e4
"""No observed value comes near this: positions are under 500 m, and Bullet caps speeds at 100."""


@dataclass(frozen=True)
class Outcome:
    """One step's result for each dog. An idle dog earns nothing and does not end."""

    reward: Floats
    terms: dict[str, Floats]
    failed: Flags
    terminated: Flags
    truncated: Flags


def make_body(options: Options, count: int) -> Body:
    discrete = options.actions == "discrete"
    if options.dog == "dogbot":
        return KinematicBody(count, discrete)
    model = model_of(options.body)
    if options.dog == "puppo":
        return ArticulatedBody(count, model, drive=options.actions == "drive")
    return GaitedBody(count, model, gait_for(model, options.gait), discrete)


class World:
    """Never resets a dog by itself. An episode depends on its seed and its actions alone."""

    def __init__(self, options: Options, count: int, body: Body | None = None) -> None:
        if not 1 <= count <= MAX_DOGS:
            raise InputError(f"a batch holds 1 to {MAX_DOGS} dogs, not {count}")
        self.options, self.count = options, count
        self.arena = Arena(options.arena_size)
        self.body = body or make_body(options, count)
        self._thrower = Thrower()
        self.task = TASKS[options.task](
            rules.Venue(self.arena, count, options.boxes, self._thrower.fly)
        )
        self.max_steps = self.task.max_steps
        self.steps = np.zeros(count, np.int64)
        self.score = np.zeros(count, np.int64)
        self._failed = np.zeros(count, bool)
        self._everyone = np.ones(count, bool)
        self._camera: Camera | None = None
        self._closed = False
        self.action_space = self.body.action_space
        self.observation_space = self._observation_space()

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes a camera of its own."""
        return vars(self) | {"_camera": None}

    def reset(self, dog: int, seed: int) -> None:
        self._check_open()
        rng = np.random.default_rng(seed)
        self.body.reset(dog, heading=rng.uniform(-math.pi, math.pi))
        self.task.reset(dog, rng, self.body.state)
        self.steps[dog] = self.score[dog] = self._failed[dog] = 0

    def step(
        self, actions: ArrayLike, active: Flags | None = None, by_hand: bool = False
    ) -> Outcome:
        """Advance by 1/30 s; with `active`, only those dogs. Driven `by_hand`, no dog rests."""
        self._check_open()
        state, task = self.body.state, self.task
        moving = self._everyone if active is None else active
        start = state.position[:2].copy()
        to_target = task.target[:2] - start
        checked = self._checked(actions)
        if not by_hand and (resting := task.resting) is not None:
            checked[resting] = self.body.rest
        self.body.step(checked, moving)
        moved = state.position[:2] - start
        # A dog that fails scores nothing in that step: diving at a box does not pay.
        failed = rules.failed(self.arena, state) & moving
        scored = task.advance(state, moving ^ failed)
        self.steps += moving
        self.score += scored
        self._failed |= failed

        terms = rules.SHAPING[self.options.reward](to_target, moved, state.forward[:2])
        terms |= rules.common_terms(scored, failed)
        if active is not None:
            terms = {name: term * active for name, term in terms.items()}
        terminated = failed | (self.score >= (task.winning_score or math.inf)) & moving
        truncated = (self.steps >= self.max_steps) & (moving ^ terminated)
        return Outcome(np.asarray(sum(terms.values())), terms, failed, terminated, truncated)

    @property
    def succeeded(self) -> Flags:
        """Whether each dog has won, or scored in a task that cannot be won, and not failed."""
        return (self.score >= (self.task.winning_score or 1)) & ~self._failed

    def info(self) -> dict[str, NDArray[Any]]:
        state = self.body.state
        return {
            "position": state.position.T.copy(),
            "heading": state.heading,
            "score": self.score.copy(),
            "is_success": self.succeeded,
        }

    def observe(self, wanted: Flags | None = None) -> Observation:
        """A new batch of observations. Pictures that are not `wanted` are left black."""
        if self.options.obs != "camera":
            return self._vector()
        images = np.zeros((self.count, AGENT_LENS.height, AGENT_LENS.width, 3), np.uint8)
        for dog in which(self._everyone if wanted is None else wanted):
            images[dog] = self.photograph(dog)
        return images if self._image_alone else {"image": images, "body": self._vector()}

    def shot(self, dog: int, cues: bool = True) -> Shot:
        self._check_open()
        x, y, _ = self.body.state.forward[:, dog]
        return Shot(self.body.pose(dog), math.atan2(y, x), self.task.props(dog, cues))

    def photograph(self, dog: int) -> Pixels:
        """The dog's own view."""
        self._camera = self._camera or Camera(self.body.model, self.arena, AGENT_LENS)
        return self._camera.photograph(self.shot(dog))

    def close(self) -> None:
        self._closed = True
        self.body.close()
        self._thrower.close()
        if self._camera:
            self._camera.close()

    def _check_open(self) -> None:
        if self._closed:
            raise ClosedEnvironmentError("this environment has been closed")

    @property
    def _image_alone(self) -> bool:
        return len(self.body.senses()) == 0

    def _vector(self) -> NDArray[np.float32]:
        state = self.body.observed()
        if self.options.obs == "camera":
            parts = observations.balance(state)
        elif self.options.obs == "world":
            parts = observations.world(self.arena, state, self.task.target)
        else:
            parts = observations.egocentric(self.arena, state, self.task.target)
        return np.concatenate([*parts, self.body.senses()]).T.astype(np.float32, order="C")

    def _observation_space(self) -> Space[Any]:
        vector = spaces.Box(-_BOUND, _BOUND, self._vector().shape[1:], np.float32)
        if self.options.obs != "camera":
            return vector
        image = spaces.Box(0, 255, (AGENT_LENS.height, AGENT_LENS.width, 3), np.uint8)
        return image if self._image_alone else spaces.Dict(image=image, body=vector)

    def _checked(self, actions: ArrayLike) -> NDArray[Any]:
        space = self.action_space
        try:
            given = np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"an action is numbers from {space}, not {actions!r:.80}") from None
        if given.shape[1:] != space.shape:
            raise InputError(f"an action has the shape {space.shape}, not {given.shape[1:]}")
        if len(given) != self.count:
            raise InputError(f"{self.count} dogs need {self.count} actions, not {len(given)}")
        if not np.isfinite(given).all():
            raise InputError(f"an action holds NaN or infinity; choose from {space}")
        if not isinstance(space, spaces.MultiDiscrete):
            return np.minimum(np.maximum(given, -1), 1)
        if ((given < 0) | (given >= space.nvec) | (given % 1 != 0)).any():
            raise InputError(f"a discrete action is whole numbers from 0 to below {space.nvec}")
        return given.astype(np.intp)


def row(observation: Observation, dog: int) -> Observation:
    """A copy of one dog's part of a batch."""
    if isinstance(observation, dict):
        return {key: values[dog].copy() for key, values in observation.items()}
    return observation[dog].copy()
