"""Come to the owner's whistle by ear alone, and not to a noise that is as loud.

It is written with the names that a task of the user's own has.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from dogbench.arrays import Flags, Floats, Ints
from dogbench.sensors import ears
from dogbench.settings import InputError
from dogbench.tasks import Block, Prop, Sensor, State, Step, Task, TaskContext

OWNER, DECOY = 0, 1
"""The indices of the two sources: the owner who whistles, and a loudspeaker that hisses."""
LOWEST_PITCH = 1200.0
"""In Hz. Two octaves from here are cut into slices, of which every other one is held out."""
_SLICES = 12
_DISTANCES = (8.0, 20.0)
"""The least and the greatest distance of a source from the dog's start, in metres."""
_APART = math.radians(60)
"""The least angle between the two sources, as seen from the start."""
_REACH = 1.0
_LOUDNESS_DB = 6.0
"""The most by which an episode's two sounds are louder or quieter than usual."""
_SLOPE_DB = 2.0
"""The most by which the hiss gains or loses with each octave."""
_CALL_STEPS, _PAUSE_STEPS = (20, 60), (5, 25)
_TURNING = 0.5
"""The usual reward for a radian. Much more, and the yaw of Puppo's strides drowns its progress."""
_NOTE = Block((0.25, 0.25, 0.25), (1.0, 0.85, 0.1, 1.0), (0, 0, 2.1))
_FIGURES = (
    [
        Block((0.22, 0.36, 0.85), (0.2, 0.25, 0.45, 1.0), (0, 0, 0.425)),
        Block((0.26, 0.48, 0.6), (0.2, 0.6, 0.35, 1.0), (0, 0, 1.15)),
        Block((0.22, 0.22, 0.26), (0.85, 0.65, 0.5, 1.0), (0, 0, 1.6)),
    ],
    [Block((0.45, 0.45, 0.9), (0.15, 0.15, 0.17, 1.0), (0, 0, 0.45))],
)
"""How each source looks to people. `_NOTE` floats above one for as long as it sounds."""


class Whistle(Task):
    category = "hearing"
    max_steps = 1200
    is_symmetric = True
    held_out: ClassVar[Mapping[str, Any]] = {"pitches": "held_out"}

    def __init__(self, context: TaskContext, turning: float | None = None) -> None:
        """`turning` is the reward for each radian by which the dog comes to face its owner more."""
        super().__init__(context)
        if turning is not None and not context.reward.head_first:
            raise InputError("turning is a term of reward=head-first and reward=smooth only")
        self._turning_weight = context.reward.head_first * (
            _TURNING if turning is None else turning
        )
        self._off_course, self._turned = np.zeros((2, context.dogs))
        self.places = np.zeros((2, 2, context.dogs))
        """The x and y of each source."""
        self.spectra = np.zeros((len(ears.BANDS), 2, context.dogs))
        """The power of each source in each band, while it sounds."""
        self.sounding = np.zeros((2, context.dogs), bool)
        self._steps_left = np.zeros((2, context.dogs), int)
        """The steps until each source's call or pause ends."""
        self._clock = np.zeros(context.dogs, int)
        self._lengths = np.zeros(context.dogs)
        self._rngs: dict[int, np.random.Generator] = {}

    def reset(
        self,
        env_id: int,
        rng: np.random.Generator,
        state: State,
        pitches: Literal["training", "held_out"] = "training",
    ) -> None:
        """Place the two sources around the dog. `pitches` says which slices the whistle is from."""
        self._rngs[env_id], self._state = rng, state
        bearings = rng.uniform(0, math.tau) + np.array([0, rng.uniform(_APART, math.tau - _APART)])
        scale = min((self.context.arena.inner_half - _REACH) / _DISTANCES[1], 1)
        distances = np.maximum(scale * rng.uniform(*_DISTANCES, 2), 2 * _REACH)
        offsets = distances * np.array([np.cos(bearings), np.sin(bearings)])
        self.places[:, :, env_id] = state.position[:2, env_id, None] + offsets
        self.target[:2, env_id] = self.places[:, OWNER, env_id]
        self._lengths[env_id] = distances[OWNER] - _REACH

        place_in_range = 2 * rng.integers(_SLICES // 2) + (pitches == "held_out") + rng.random()
        whistle = ears.tone(LOWEST_PITCH * 4 ** (place_in_range / _SLICES))
        hiss = ears.hiss(rng.uniform(-_SLOPE_DB, _SLOPE_DB))
        power = 10 ** (rng.uniform(-_LOUDNESS_DB, _LOUDNESS_DB) / 10)
        self.spectra[:, :, env_id] = power * np.column_stack([whistle, hiss])
        self.sounding[:, env_id] = True
        self._steps_left[:, env_id] = rng.integers(1, _CALL_STEPS[1], 2)
        self._clock[env_id] = rng.integers(2**30)
        self._off_course[env_id] = self._angle_to_owner(state)[env_id]

    def advance(self, state: State, active: Flags) -> Flags:
        self._clock += active
        self._steps_left -= active
        for source, env_id in zip(*((self._steps_left == 0) & active).nonzero(), strict=True):
            self.sounding[source, env_id] ^= True
            steps = _CALL_STEPS if self.sounding[source, env_id] else _PAUSE_STEPS
            self._steps_left[source, env_id] = self._rngs[env_id].integers(*steps)
        self._turned = (self._off_course - self._angle_to_owner(state)) * active
        self._off_course -= self._turned
        return self._is_at(OWNER, state) & active

    def reward_terms(self, step: Step) -> dict[str, Floats]:
        """Add a reward for turning to the owner, to the rewards that ask a dog to go head first.

        Two ears hardly tell ahead from behind, so a critic cannot foresee what a turn will earn.
        The term is a difference of potentials, and sums to nearly the same on any way there.
        """
        return super().reward_terms(step) | {"turning": self._turning_weight * self._turned}

    def failed(self, state: State) -> Flags:
        return super().failed(state) | self._is_at(DECOY, state)

    def failure(self, env_id: int, state: State) -> str:
        return (
            "wrong_sound" if self._is_at(DECOY, state)[env_id] else super().failure(env_id, state)
        )

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        return [self.ears, *(each for each in usual if not each.names[0].startswith("target_"))]

    @property
    def ears(self) -> Sensor:
        return ears.ears(self._sounds)

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        """Show the sources to people only. The dog's own camera sees neither."""
        props = []
        for source, figure in enumerate(() if cues else _FIGURES):
            x, y = self.places[:, source, env_id].tolist()
            *parts, note = (Prop(block, (x, y, block.centre[2])) for block in (*figure, _NOTE))
            props += [*parts, note if self.sounding[source, env_id] else note.hidden()]
        return props

    def expert(self, seen: Mapping[str, Floats]) -> Any:
        """Go straight to the owner, whose place no learner can observe."""
        ahead, left = self._state.ahead_and_left(*self.way_ahead(self._state))
        distance = np.log1p(np.hypot(ahead, left))
        return super().expert(
            {"target_ahead": ahead, "target_left": left, "target_log_distance": distance}
        )

    def shortest_path(self, env_id: int) -> float:
        return float(self._lengths[env_id])

    def _sounds(self) -> tuple[Floats, Floats, Ints]:
        return self.places, self.spectra * self.sounding, self._clock

    def _angle_to_owner(self, state: State) -> Floats:
        ahead, left = state.ahead_and_left(*self.way_ahead(state))
        angle: Floats = np.abs(np.arctan2(left, ahead))
        return angle

    def _is_at(self, source: int, state: State) -> Flags:
        near: Flags = np.hypot(*(self.places[:, source] - state.position[:2])) < _REACH
        return near
