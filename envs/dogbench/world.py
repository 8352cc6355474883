"""The core of the environments: a batch of dogs, each alone in its own copy of the arena."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.error import ClosedEnvironmentError
from numpy.typing import ArrayLike, NDArray

from dogbench.arena import Arena
from dogbench.arrays import Flags, Floats, Observation, Pixels, which
from dogbench.bodies.body import Body
from dogbench.options import Options
from dogbench.physics.randomizing import Disturbance
from dogbench.physics.stick import Thrower
from dogbench.sensors import rays, vectors
from dogbench.sensors.camera import AGENT_CAMERA, Camera, Scene
from dogbench.sensors.sensor import BALANCE, Sensor, SensorArray, proprioception
from dogbench.settings import InputError, import_named
from dogbench.state import Dynamics, State
from dogbench.tasks import Step, Task, TaskContext, catalogue, checking
from dogbench.tasks.step import Terms
from dogbench.tasks.task import Legs

MAX_DOGS = 65536
_HARDEST_PUSH = 50
"""The most speed that a push may add, in m/s."""
_BOUND = 1e4
"""The bound of the observation space. Positions are under 500 m, and Bullet caps speeds at 100."""
_PICTURE = (AGENT_CAMERA.height, AGENT_CAMERA.width, 3)


class NonFiniteActionError(InputError):
    """An action holds NaN or infinity. If a network chose it, its training has diverged."""


@dataclass(frozen=True)
class Episode:
    """Everything that determines an episode, apart from its actions."""

    seed: int
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The reset options: `dynamics`, and any further keywords of the task's `reset`."""
    first_step: int = 0
    """The step count at which the episode begins, which brings its time limit nearer."""


@dataclass(slots=True)
class Outcome:
    """The result of one step for each dog. An inactive dog earns nothing and does not end."""

    reward: Floats
    terms: dict[str, Floats]
    failed: Flags
    terminated: Flags
    truncated: Flags


def repeated(
    step: Callable[[ArrayLike, Flags | None], Outcome],
    actions: ArrayLike,
    active: Flags | None,
    count: int,
) -> Outcome:
    """Sum the outcomes of `count` steps of a world. A dog whose episode ends among them waits."""
    total = step(actions, active)
    for _ in range(count - 1):
        ended = total.terminated | total.truncated
        if ended.any():
            active = ~ended if active is None else active & ~ended
        latest = step(actions, active)
        total = Outcome(
            total.reward + latest.reward,
            {name: total.terms[name] + term for name, term in latest.terms.items()},
            total.failed | latest.failed,
            total.terminated | latest.terminated,
            total.truncated | latest.truncated,
        )
    return total


def observation_space(options: Options, values: int) -> Space[Any]:
    vector = spaces.Box(-_BOUND, _BOUND, (values,), np.float32)
    image = spaces.Box(0, 255, _PICTURE, np.uint8)
    if options.obs != "camera":
        return vector
    return spaces.Dict(image=image, body=vector) if values else image


class World:
    """A batch of dogs that move under the rules of a task. It never resets one by itself."""

    def __init__(self, options: Options, count: int, body: Body | None = None) -> None:
        if not 1 <= count <= MAX_DOGS:
            raise InputError(f"a batch holds 1 to {MAX_DOGS} dogs, not {count}")
        self.options, self.count = options, count
        self.arena = Arena(options.arena_size)
        self.body = body or options.kind.make_body(
            count, options.actions, options.make_model(), options.gait, options.engine
        )
        self._thrower = Thrower()
        self._own_code = own = options.own_code
        self._own_reward = import_named("reward", own["reward"]) if "reward" in own else None
        if own:
            self.term_names = self._trial_step()
        self.task = self._make_task(count)
        if self.task.solids and options.engine == "mujoco":
            raise InputError(f"engine=mujoco has no solid props, which task={options.task} needs")
        self.max_steps = self.task.max_steps
        self.episodes: dict[int, Episode] = {}
        self._disturbances: dict[int, Disturbance] = {}
        self.steps = np.zeros(count, np.int64)
        self.score = np.zeros(count, np.int64)
        self._failed = np.zeros(count, bool)
        self._actions = np.tile(self.body.rest, (count, 1))
        self._everyone = np.ones(count, bool)
        self._closed = False
        self.action_space = self.body.action_space
        self.observation_names = self._sensors.names
        """The name of each observed value, or with a camera of each value under "body"."""
        self.observation_space = observation_space(options, len(self.observation_names))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the sensors and the camera, which a copy makes anew when it needs them."""
        return {k: v for k, v in vars(self).items() if k not in ("_sensors", "_camera")}

    def reset(self, env_id: int, episode: Episode) -> None:
        self._check_open()
        given = dict(episode.parameters)
        dynamics = given.pop("dynamics", {}) if self.options.kind.simulated else {}
        parameters = catalogue.keywords(self.task.reset, 3, given, "reset option")
        rng = np.random.default_rng(episode.seed)
        start = self.task.start(rng)
        self._disturbances.pop(env_id, None)
        if dynamics or self.options.randomize:
            self._disturbances[env_id] = Disturbance(episode.seed, self.options.randomize, dynamics)
            start = replace(start, dynamics=self._disturbances[env_id].dynamics)
        self.body.reset(env_id, start)
        self.task.reset(env_id, rng, self.body.state, **parameters)
        if self.task.solids:
            self.task.solids.moved.discard(env_id)
            self.body.set_obstacles(env_id, self.task.solids)
        self._actions[env_id] = self.body.rest
        self.episodes[env_id], self.steps[env_id] = episode, episode.first_step
        self.score[env_id] = self._failed[env_id] = 0

    def step(self, actions: ArrayLike, active: Flags | None = None) -> Outcome:
        """Advance every dog by 1/30 s, or only the `active` ones."""
        self._check_open()
        state, task = self.body.state, self.task
        moving = self._everyone if active is None else active
        start = state.position[:2].copy()
        to_target = task.way_ahead(state)
        checked = self.checked(actions)
        if (resting := task.resting()) is not None:
            checked[resting] = self.body.rest
        for env_id, disturbance in self._disturbances.items():
            if moving[env_id] and (velocity := disturbance.push()):
                self.body.push(env_id, velocity)
        self.body.step(checked, moving)
        previous, self._actions = self._actions, np.where(moving[:, None], checked, self._actions)
        self.steps += moving
        failed, going = task.failed(state), moving
        if np.count_nonzero(failed):  # failing and scoring are rare, so most steps skip both
            # A dog that fails scores nothing in that step: diving at a box does not pay.
            failed, going = failed & moving, moving & ~failed
            self._failed |= failed
        if np.count_nonzero(scored := task.advance(state, going)):
            scored = scored * going
            self.score += scored
        while task.solids and task.solids.moved:
            env_id = task.solids.moved.pop()
            self.body.set_obstacles(env_id, task.solids)
            task.reroute(env_id, state)

        moved = state.position[:2] - start
        step = Step(state, moved, to_target, scored, failed, self._actions.T, previous.T)
        terms = self._reward_terms(task, step, moving)
        if self._own_code and terms.keys() != set(self.term_names):
            culprit = "reward" if self._own_reward else "task"
            raise InputError(
                f"{culprit} {self._own_code[culprit]} should give the same terms in every step, "
                f"not {list(self.term_names)} and then {list(terms)}"
            )
        terminated = failed | (self.score >= (task.winning_score or sys.maxsize))
        truncated = (self.steps >= self.max_steps) & ~terminated
        if active is not None:
            terms = {name: term * active for name, term in terms.items()}
            terminated, truncated = terminated & active, truncated & active
        return Outcome(reduce(add, terms.values()), terms, failed, terminated, truncated)

    @cached_property
    def term_names(self) -> tuple[str, ...]:
        """The names of the reward terms, which every step gives."""
        return self._trial_step()

    def dynamics(self, env_id: int) -> Dynamics:
        return self._disturbances[env_id].dynamics if env_id in self._disturbances else Dynamics()

    def push(self, env_id: int, x: float, y: float) -> None:
        self._check_open()
        if env_id not in range(self.count) or not math.hypot(x, y) <= _HARDEST_PUSH:
            raise InputError(
                f"a push is of up to {_HARDEST_PUSH} m/s, on a dog from 0 to {self.count - 1}"
            )
        self.body.push(env_id, (x, y))

    @property
    def succeeded(self) -> Flags:
        """Whether each dog has won, or scored in a task that cannot be won, and not failed."""
        return (self.score >= (self.task.winning_score or 1)) & ~self._failed

    @property
    def is_static(self) -> bool:
        """Whether a dog at rest stays so, and earns the same in every step.

        A reward function of the user's own makes no such promise.
        """
        return self.task.is_static and not self.options.randomize and not self._own_reward

    def ending(self, env_id: int) -> str:
        """Name how an episode has just ended: "won", "timed_out", or the task's `failure`."""
        if self._failed[env_id]:
            return self.task.failure(env_id, self.body.state)
        return "won" if self.succeeded[env_id] else "timed_out"

    def info(self) -> dict[str, Any]:
        state = self.body.state
        return {
            "position": state.position.T.copy(),
            "heading": state.heading,
            "orientation": self.body.orientations(),
            "score": self.score.copy(),
            "is_success": self.succeeded,
        }

    def observe(self, wanted: Flags | None = None) -> Observation:
        """Return a new batch of observations. Pictures that are not `wanted` are left black."""
        if self.options.obs != "camera":
            return self._vector()
        images = np.zeros((self.count, *_PICTURE), np.uint8)
        for env_id in which(self._everyone if wanted is None else wanted):
            images[env_id] = self.render(env_id)
        return {"image": images, "body": self._vector()} if self.observation_names else images

    def scene(self, env_id: int, cues: bool = True) -> Scene:
        """Return what a camera draws: with `cues` for the dog, and without them for people."""
        self._check_open()
        x, y, _ = self.body.state.forward[:, env_id]
        solids = self.task.solids.props(env_id) if self.task.solids else []
        props, target = [*self.task.props(env_id, cues), *solids], self.task.target[:, env_id]
        pose, step = self.body.pose(env_id), int(self.steps[env_id])
        return Scene(pose, math.atan2(y, x), props, step=step, target=target.tolist())

    def render(self, env_id: int) -> Pixels:
        """Draw the picture that a dog observes with `obs=camera`."""
        scene = self.scene(env_id)
        return self._camera.render(scene)

    def close(self) -> None:
        self._closed = True
        self.body.close()
        self._thrower.close()
        if "_camera" in vars(self):
            self._camera.close()

    @property
    def sensors(self) -> list[Sensor]:
        return self.sensors_for(self.options.obs)

    def sensors_for(self, obs: str) -> list[Sensor]:
        """Return the sensors that the dogs would have with this value of the `obs` option."""
        return self.task.sensors(self._usual_sensors(self.task, obs))

    @cached_property
    def _camera(self) -> Camera:
        return Camera(self.body.model, self.arena, AGENT_CAMERA)

    @cached_property
    def _sensors(self) -> SensorArray:
        return SensorArray(self.sensors)

    def _usual_sensors(self, task: Task, obs: str) -> list[Sensor]:
        """Return the sensors that the `obs` option and the body offer to a task."""
        legs = task.context.legs
        of_joints = proprioception(legs.joints, legs.feet) if legs else []
        if obs == "camera":
            return [*BALANCE, *of_joints] if legs else []
        of_scene = vectors.world_frame if obs == "world" else vectors.egocentric
        of_solids = [rays.fan(task.solids)] if task.solids else []
        return [*of_scene(task, self.arena), *of_solids, *of_joints]

    def _make_task(self, count: int) -> Task:
        options, model = self.options, self.body.model
        kind = catalogue.find_task(options.task)
        for key in kind.ignores:
            value = getattr(options, key)
            if not options.is_default(key) and key not in options.own_code:
                raise InputError(
                    f"{key}={value} would change nothing, because task={options.task} ignores it"
                )
        legs = Legs(model.joint_names, model.description.feet, model.footprint)
        context = TaskContext(
            self.arena,
            count,
            options.boxes,
            options.weighted_reward,
            None if options.kind.plans else legs,
            self._thrower.fly,
            options.obs == "camera",
        )
        with checking.blaming(f"task {options.task}: __init__"):
            return kind(context, **catalogue.keywords(kind, 1, options.task_kwargs, "task setting"))

    def _reward_terms(self, task: Task, step: Step, active: Flags) -> Terms:
        """Return a step's reward terms. Only code of the user's own pays for being guarded."""
        own = self._own_code
        if "task" in own:
            member = f"task {own['task']}: reward_terms"
            step.terms = checking.guarded_terms(member, task.reward_terms, step, active)
        else:
            step.terms = task.reward_terms(step)
        if self._own_reward:
            return checking.guarded_terms(f"reward {own['reward']}", self._own_reward, step, active)
        return step.terms

    def _trial_step(self) -> tuple[str, ...]:
        """Check the task and the reward on a scratch copy, and return the names of the terms."""
        options, joints, task = self.options, self.body.state.joints, self._make_task(2)
        state = State.zeros(2, len(joints.angles), len(joints.foot_contacts))
        state.forward[0] = state.up[2] = 1
        usual = partial(self._usual_sensors, obs=options.obs)
        step = checking.check_task(options.task, task, state, self.body.rest, usual)
        with checking.blaming(f"the reward (task={options.task}, reward={options.reward})"):
            terms = self._reward_terms(task, step, np.ones(2, bool))
        for term in options.changed_weights.keys() - step.terms.keys():
            raise InputError(
                f"reward_weights.{term} would change nothing, "
                f"because the reward_terms of task={options.task} leave it out"
            )
        return tuple(terms)

    def _check_open(self) -> None:
        if self._closed:
            raise ClosedEnvironmentError("this environment has been closed")

    def _vector(self) -> NDArray[np.float32]:
        values = self._sensors.read(self.body.observed()).T.astype(np.float32, order="C")
        if task := self._own_code.get("task"):
            checking.guard_observations(task, values, self.observation_names, self.episodes)
        return values

    def checked(self, actions: ArrayLike) -> NDArray[Any]:
        """Return a clipped copy of the actions, or raise an error that says what is wrong."""
        space = self.action_space
        try:
            given = np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"an action is numbers from {space}, not {actions!r:.80}") from None
        if given.shape[1:] != space.shape:
            raise InputError(f"an action has the shape {space.shape}, not {given.shape[1:]}")
        if len(given) != self.count:
            raise InputError(f"{self.count} dogs need {self.count} actions, not {len(given)}")
        if np.count_nonzero(np.isfinite(given)) < given.size:
            raise NonFiniteActionError(f"an action holds NaN or infinity; choose from {space}")
        if not isinstance(space, spaces.MultiDiscrete):
            return np.minimum(np.maximum(given, -1.0), 1.0)
        if ((given < 0) | (given >= space.nvec) | (given % 1 != 0)).any():
            raise InputError(f"a discrete action is whole numbers from 0 to below {space.nvec}")
        return given.astype(np.intp)


def row(observation: Observation, env_id: int) -> Observation:
    """Return a copy of one dog's observation from a batch of them."""
    if isinstance(observation, dict):
        return {key: values[env_id].copy() for key, values in observation.items()}
    return observation[env_id].copy()
