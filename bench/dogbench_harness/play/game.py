"""One dog playing fetch for as long as someone throws."""

import math
from dataclasses import replace

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bodies.controls import Controls
from dogbench.camera import Shot
from dogbench.options import Options
from dogbench.tasks import rules
from dogbench.tasks.fetch import Fetch, Phase
from dogbench.world import World
from dogbench_baselines.evaluation import Controller

Driving = tuple[float, float, float, float]
"""Forward, steer, jump and crouch."""
_CAMERA_LAG = 0.06
"""The share of the way to its goal that the spectator's camera swings in one step."""
_SLOWING_STEPS = STEPS_PER_SECOND
_FAR_AHEAD = 20.0
_DISGRACE_STEPS = STEPS_PER_SECOND
"""How long a dog that has failed is shown before it is put back."""


class Game:
    def __init__(self, name: str, controller: Controller, options: Options, seed: int) -> None:
        self.name, self._controller, self._seed = name, controller, seed
        self.world = World(options, 1)
        assert isinstance(self.world.task, Fetch)
        self._fetch = self.world.task
        self.controls: Controls | None = getattr(self.world.body, "controls", None)
        """None for a dog that cannot be driven by hand."""
        self.fetched = self.failures = 0
        self.by_hand = False
        self.restart()
        self.aim = self._gaze = float(self.world.body.state.heading[0])
        """The bearing of the next throw."""

    @property
    def phase(self) -> Phase:
        return Phase(self._fetch.phase[0])

    @property
    def ready(self) -> bool:
        return self.phase == Phase.WAITING and not self.mishap

    def restart(self) -> None:
        self.world.reset(0, self._seed)
        self._fetch.drop(0, self.world.body.state)
        self.mishap = ""
        self._steps_in_disgrace = self._steps_planned = self._slowing_steps = 0

    def throw(self, distance: float) -> None:
        if self.ready:
            self._fetch.throw(0, self.aim, distance)

    def step(self, driving: Driving | None = None) -> None:
        world, carrying = self.world, self.phase == Phase.CARRYING
        if self.mishap:
            self._steps_in_disgrace += 1
            if self._steps_in_disgrace > _DISGRACE_STEPS:
                self.restart()
            return
        self.by_hand = driving is not None
        if driving and self.controls:
            self._action = self.controls.action(*driving)[None]
        else:
            self._plan()
        action, slowing = self._action, self._slowing_steps > 0 and self.ready
        if slowing:
            self._slowing_steps -= 1
            action = action * self._slowing_steps / _SLOWING_STEPS
        if world.step(action, by_hand=self.by_hand or slowing).failed[0]:
            fell = rules.rolled_over(world.body.state)[0]
            self.mishap = "fell over" if fell else "left the arena"
            self.failures += 1
        if carrying and self.phase == Phase.WAITING:
            self.fetched += 1
            if not self.controls:
                self._run_out()
        self._swing_camera()

    def shot(self) -> Shot:
        """As the spectator sees it."""
        shot = self.world.shot(0, cues=False)
        return replace(shot, swing=self._gaze - shot.heading)

    def _plan(self) -> None:
        if self._steps_planned % self._controller.hold == 0:
            fresh = np.array([self._steps_planned == 0])
            self._action = self._controller.act(self.world.observe(), fresh)
        self._steps_planned += 1

    def _run_out(self) -> None:
        """Puppo has no action for stopping, and tumbles if it is cut off at a gallop.

        So its actions fade, while a target far ahead keeps it from turning.
        """
        state = self.world.body.state
        self._fetch.target[:2] = state.position[:2] + _FAR_AHEAD * state.forward[:2]
        self._slowing_steps = _SLOWING_STEPS

    def _swing_camera(self) -> None:
        """Look where the stick will go or has gone, and then where the dog goes."""
        running = self.by_hand or self.phase >= Phase.RUNNING
        goal = float(self.world.body.state.heading[0]) if running else self.aim
        self._gaze += _CAMERA_LAG * math.remainder(goal - self._gaze, math.tau)
