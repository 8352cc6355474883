"""A routine: a sequence of commands in one arena, each of which is another task."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from dogbench.arena import STEPS_PER_SECOND, Prop
from dogbench.arrays import Flags, Floats, Ints, which
from dogbench.physics.solids import UNUSED
from dogbench.sensors.sensor import Sensor
from dogbench.settings import InputError
from dogbench.state import State
from dogbench.tasks.fetch import Fetch
from dogbench.tasks.hoop import Hoop
from dogbench.tasks.task import Task, TaskContext
from dogbench.tasks.whistle import Whistle

Command = Literal["fetch", "hoop", "come"]
COMMANDS: tuple[Command, ...] = get_args(Command)
TASK_OF: dict[Command, str] = {"fetch": "fetch", "hoop": "hoop", "come": "whistle"}
LENGTH = 5
"""The number of commands in a routine."""
_PAUSE_STEPS = STEPS_PER_SECOND * 2 // 3
"""How long the dog stands still before each command, so that it begins from rest, as it trained."""
_THROW = (5.0, 12.0)
"""The shortest and the longest throw, in metres."""
_HOOP_BEARING = 0.5
"""The largest angle from the dog's heading at which the hoop is set up, in radians."""
_NEAR_CENTRE, _INWARD = 20.0, 8.0
"""The owner stands within 20 m of the centre, or else 8 m nearer to it than the dog is."""


class Routine(Task):
    """The dog scores a point for each command that it carries out, and observes which is in force.

    It has the senses of every command's task. Those of the other commands find nothing there.
    """

    max_steps = 9000
    winning_score = LENGTH
    ignores = ("boxes", "arena_size")
    is_symmetric = True
    held_out: ClassVar[Mapping[str, Any]] = Whistle.held_out

    def __init__(self, context: TaskContext, commands: Sequence[Command] = COMMANDS) -> None:
        """`commands` are those that a routine is drawn from."""
        super().__init__(context)
        self.commands = [command for command in COMMANDS if command in commands]
        if not set(self.commands) - {"hoop"}:
            raise InputError("a routine needs fetch or come, which bring the dog back")
        self._fetch, self._hoop, self._whistle = Fetch(context), Hoop(context), Whistle(context)
        parts = {"fetch": self._fetch, "hoop": self._hoop, "come": self._whistle}
        self._parts: dict[Command, Task] = {name: parts[name] for name in self.commands}
        self.solids = self._hoop.solids if "hoop" in commands else None
        self.in_force = {name: np.zeros(context.dogs, bool) for name in COMMANDS}
        """For each command, the dogs that are carrying it out."""
        self.to_come: dict[int, list[Command]] = {}
        """Each dog's further commands."""
        self._was_called = np.zeros(context.dogs, bool)
        """The dogs whose last command was to come. Their owners stay in view until the next."""
        self._pause, self._points = np.zeros((2, context.dogs), int)
        self._rngs: dict[int, np.random.Generator] = {}
        self._pitches: dict[int, Any] = {}

    def reset(
        self,
        env_id: int,
        rng: np.random.Generator,
        state: State,
        pitches: Literal["training", "held_out"] = "training",
    ) -> None:
        """Draw a sequence that has every command, and never the hoop twice in a row."""
        self._rngs[env_id], self._pitches[env_id] = rng, pitches
        while True:
            drawn = [self.commands[i] for i in rng.integers(len(self.commands), size=LENGTH)]
            if len(set(drawn)) == len(self.commands) and (
                ("hoop", "hoop") not in itertools.pairwise(drawn)
            ):
                break
        self.order(env_id, drawn)
        self._was_called[env_id] = False
        self._follow_targets(state)

    def order(self, env_id: int, commands: Sequence[Command]) -> None:
        """End whatever a dog is doing, and after a pause give it these commands in turn."""
        for flags in self.in_force.values():
            flags[env_id] = False
        self.to_come[env_id] = list(commands)
        self._pause[env_id], self._points[env_id] = _PAUSE_STEPS, 0
        self._hoop.solids.place(env_id, UNUSED)
        self._whistle.sounding[:, env_id] = False

    def command_of(self, env_id: int) -> Command | None:
        return next((name for name, flags in self.in_force.items() if flags[env_id]), None)

    def advance(self, state: State, active: Flags) -> Ints:
        idle, done = active & self._idle, np.zeros(len(active), np.int64)
        for name, part in self._parts.items():
            if np.count_nonzero(doing := active & self.in_force[name]):
                self._points += part.advance(state, doing) * doing
                done += doing & (self._points == part.winning_score)
        for env_id in which(done > 0):
            self.order(env_id, self.to_come[env_id])
        self._pause -= idle
        for env_id in which(idle & (self._pause <= 0)):
            if self.to_come[env_id]:
                self._begin(env_id, self.to_come[env_id].pop(0), state)
        self._follow_targets(state)
        return done

    def resting(self) -> Flags:
        return self._idle | (self.in_force["fetch"] & self._fetch.resting())

    def failed(self, state: State) -> Flags:
        return super().failed(state) | (self.in_force["come"] & self._whistle.failed(state))

    def failure(self, env_id: int, state: State) -> str:
        if self.in_force["come"][env_id]:
            return self._whistle.failure(env_id, state)
        return super().failure(env_id, state)

    def way_ahead(self, state: State) -> Floats:
        return np.where(
            self.in_force["hoop"], self._hoop.way_ahead(state), super().way_ahead(state)
        )

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        names = tuple(f"command_{name}" for name in self.commands)
        told = Sensor(names, lambda _: [self.in_force[n] for n in self.commands], mirrored=names)
        sensors = [told]
        for sensor in usual:  # a dog that is called must find its owner by ear
            is_target = sensor.names[0].startswith("target_")
            sensors.append(self._only(sensor, "fetch", "hoop") if is_target else sensor)
        if "hoop" in self.commands:
            sensors += [self._only(sensor, "hoop") for sensor in self._hoop.sensors([])]
        return sensors + [self._whistle.ears] * ("come" in self.commands)

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        shown = []
        for name, part in self._parts.items():
            own = part.props(env_id, cues)
            is_there = self.in_force[name][env_id] or (name == "come" and self._was_called[env_id])
            shown += own if is_there else [prop.hidden() for prop in own]
        return shown

    def expert(self, seen: Mapping[str, Floats]) -> Floats:
        actions = np.zeros((self.context.dogs, 4))
        for name, part in self._parts.items():
            if (doing := self.in_force[name]).any():
                actions[doing] = part.expert(seen)[doing]
        return actions

    @property
    def _idle(self) -> Flags:
        idle: Flags = ~np.any(list(self.in_force.values()), axis=0)
        return idle

    def _begin(self, env_id: int, command: Command, state: State) -> None:
        rng, here = self._rngs[env_id], state.position[:2, env_id]
        self.in_force[command][env_id], self._was_called[env_id] = True, command == "come"
        if command == "fetch":
            self._fetch.throw(env_id, rng.uniform(-math.pi, math.pi), rng.uniform(*_THROW))
        elif command == "hoop":
            bearing = state.heading[env_id] + rng.uniform(-_HOOP_BEARING, _HOOP_BEARING)
            self._hoop.set_up(env_id, rng, state, here, bearing, self._hoop.difficulty)
        else:
            farthest = max(_NEAR_CENTRE, math.hypot(*here) - _INWARD)
            self._whistle.reset(env_id, rng, state, self._pitches[env_id])
            while math.hypot(*self._whistle.target[:2, env_id]) > farthest:
                self._whistle.reset(env_id, rng, state, self._pitches[env_id])

    def _follow_targets(self, state: State) -> None:
        """Take each dog's target from its command's task. An idle dog's is just ahead of it."""
        self.target[:] = state.position + state.forward
        for name, part in self._parts.items():
            np.copyto(self.target, part.target, where=self.in_force[name])

    def _only(self, sensor: Sensor, *commands: Command) -> Sensor:
        """Return a sensor that reads 0 unless one of these commands is in force."""

        def read(state: State) -> Floats:
            doing = np.any([self.in_force[name] for name in commands], axis=0)
            return np.where(doing, sensor.read(state), 0.0)

        return dataclasses.replace(sensor, read=read)
