"""Velocity tracking, on which a gait is trained: trot at a commanded speed and turn rate."""

import numpy as np

from dogbench.arena import Prop
from dogbench.arrays import Flags, Floats, Ints
from dogbench.bodies.velocity_commands import VelocityCommands
from dogbench.sensors.sensor import Sensor
from dogbench.settings import InputError
from dogbench.state import State
from dogbench.tasks import rules
from dogbench.tasks.step import Step, Terms
from dogbench.tasks.task import Task, TaskContext

TOP_SPEED = 1.5
_EPISODE_STEPS = 600
_COMMAND_STEPS = (10, 120)
"""The fewest and the most steps for which one command lasts."""
_ALIVE = 2.0
"""The reward for each step survived. It exceeds a clumsy dog's costs, so falling never pays."""
_GOOD_ENOUGH = np.array([[0.3], [0.2]])
"""The mean errors, in m/s and rad/s, under which an episode scores its point."""


def _draw_commands(rng: np.random.Generator) -> Floats:
    """Draw the forward and steer controls of each step. Like planners, it favours the extremes."""
    commands: list[tuple[float, float]] = []
    while len(commands) <= _EPISODE_STEPS:
        forwards = [1, -1, 0, rng.uniform(-1, 0), rng.uniform(0, 1)]
        forward = rng.choice(forwards, p=(0.3, 0.15, 0.15, 0.05, 0.35))
        steer = rng.choice([1, -1, 0, rng.uniform(-1, 1)], p=(0.15, 0.15, 0.2, 0.5))
        if forward == 0 and rng.random() < 0.5:
            steer = 0
        commands += [(forward, steer)] * rng.integers(*_COMMAND_STEPS)
    return np.array(commands[: _EPISODE_STEPS + 1], float)


class VelocityTracking(Task):
    """A task of following velocity commands, with no target and no border."""

    max_steps = _EPISODE_STEPS
    winning_score = None
    ignores = ("boxes", "arena_size", "obs", "reward", "reward_weights")
    has_expert = False
    is_symmetric = True

    def __init__(
        self, context: TaskContext, top_speed: float = TOP_SPEED, strictness: float = 1.0
    ) -> None:
        """`strictness` multiplies the rewards for following commands, against those for style."""
        super().__init__(context)
        if context.legs is None:
            raise InputError("task=velocity is for puppo, which works its own joints")
        self._legs, count = context.legs, context.dogs
        self.commands = VelocityCommands(count, top_speed)
        self._schedules = np.zeros((count, _EPISODE_STEPS + 1, 2))
        self.total_errors = np.zeros((2, count))
        """The absolute errors of the speed and of the turn rate, summed over the episode."""
        x, y = (self._legs.footprint - self._legs.footprint.mean(axis=0)).T
        self._diagonals = np.sign(x * y)[:, None]
        self._strictness = strictness
        self._terms: Terms = {}

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        self.commands.reset(env_id, state)
        # A fresh generator makes the commands independent of what `start` has drawn.
        self._schedules[env_id] = _draw_commands(np.random.default_rng(rng.bit_generator.seed_seq))  # type: ignore[arg-type]
        self.total_errors[:, env_id] = 0
        self._command(np.arange(self.context.dogs) == env_id)

    def advance(self, state: State, active: Flags) -> Ints:
        commands = self.commands
        commands.measure(state, active)
        self.total_errors += np.abs(commands.achieved[::2] - commands.asked) * active
        self._terms = {name: term * active for name, term in self._tracking_terms(state).items()}
        self._command(active)
        close = (self.total_errors < _GOOD_ENOUGH * _EPISODE_STEPS).all(axis=0)
        points: Ints = ((commands.steps == _EPISODE_STEPS) & close & active).astype(np.int64)
        return points

    def failed(self, state: State) -> Flags:
        return rules.rolled_over(state)

    def reward_terms(self, step: Step) -> Terms:
        return self._terms

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        return self.commands.gait_sensors(self._legs.joints, self._legs.feet)

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        return []

    def _tracking_terms(self, state: State) -> Terms:
        """Return the reward terms, for the command that was in force during the step."""
        commands, efforts = self.commands, state.joints.efforts
        (speed, turn_rate), (ahead, left, turning) = commands.asked, commands.achieved
        # In a trot, the diagonal pairs of feet take turns. At a halt, all four are down.
        due = self._diagonals * commands.clock[0] >= 0
        return {
            "alive": np.full(self.context.dogs, _ALIVE),
            # Standing still earns nothing.
            "speed": 1.5 * self._strictness * (np.abs(speed) - np.abs(ahead - speed)),
            "turn": -self._strictness * np.abs(turning - turn_rate),
            "drift": -0.5 * np.abs(left),
            "footfall": -1.5 * (state.joints.foot_contacts != due).mean(axis=0),
            "tilt": -3.0 * np.square(state.up[:2]).sum(axis=0),
            "rocking": -0.003 * np.square(state.angular_velocity).sum(axis=0),
            "effort": np.where(commands.halted, -2.0, -0.1) * np.square(efforts).mean(axis=0),
            "jerk": -0.03 * np.square(efforts - state.joints.earlier_efforts).mean(axis=0),
        }

    def _command(self, active: Flags) -> None:
        now = np.minimum(self.commands.steps, _EPISODE_STEPS)  # a longer episode keeps the last
        self.commands.update(self._schedules[np.arange(self.context.dogs), now].T, active)
