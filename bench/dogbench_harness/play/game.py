"""One dog playing episode after episode of any task, for someone to watch."""

import math
from dataclasses import replace

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bodies.controls import Controls
from dogbench.rendering.expression import expressed
from dogbench.sensors.camera import Scene
from dogbench.world import Episode, Outcome, World
from dogbench_baselines.evaluation.episodes import Controller, Rollout
from dogbench_baselines.seeding import Stream, episode_seed

Driving = tuple[float, float, float, float]
"""The user's input: forward, steer, jump and crouch."""
_CAMERA_LAG = 0.06
"""The share of the way to its goal that the spectator's camera swings in one step."""
_PAUSE_STEPS = STEPS_PER_SECOND
"""How long the end of an episode is shown before the dog is put back."""


class Game:
    """A world with one dog, which its controller or the user drives."""

    verb = "won"

    def __init__(self, name: str, controller: Controller, world: World, seed: int) -> None:
        self.name, self.world, self._seed = name, world, seed
        self._rollout = Rollout(controller, world)
        self.controls: Controls | None = getattr(world.body, "controls", None)
        """The mapping from keys to actions, or None if the dog cannot be driven by hand."""
        self.rounds = self.won = self.failures = 0
        self.driven = False
        self.restart()
        self._camera_bearing = self._looking_at

    @property
    def caption(self) -> str:
        return self.ending or ("follows your keys" if self.driven else self._activity)

    @property
    def needs_wide_view(self) -> bool:
        return self.driven

    def restart(self) -> None:
        self._rollout.start(0, self._next_episode())
        self.ending = ""
        self._steps_paused = 0
        self._scene: Scene | None = None

    def step(self, driving: Driving | None = None) -> None:
        if self.ending:
            self._steps_paused += 1
            if self._steps_paused > _PAUSE_STEPS:
                self.restart()
            return
        self.driven = driving is not None
        if driving and self.controls:
            self._action = self.controls.action(*driving)[None]
        else:
            self._action = self._rollout.next_actions()
        if self._move().failed[0]:
            self.ending = self.world.ending(0).replace("_", " ")
            self.failures += 1
        swing = math.remainder(self._looking_at - self._camera_bearing, math.tau)
        self._camera_bearing += _CAMERA_LAG * swing
        self._scene = expressed(self._plain_scene(), self._scene)

    def scene(self) -> Scene:
        """Return the scene, with the spectator's camera swung to where it now looks."""
        scene = self._scene or self._plain_scene()
        return replace(scene, swing=self._camera_bearing - scene.heading)

    def _plain_scene(self) -> Scene:
        scene = self.world.scene(0, cues=False)
        return replace(scene, target=None) if self.driven else scene

    @property
    def _heading(self) -> float:
        return float(self.world.body.state.heading[0])

    @property
    def _looking_at(self) -> float:
        """The bearing that the camera turns to: past the dog to its target."""
        x, y, _ = self.world.task.target[:, 0] - self.world.body.state.position[:, 0]
        return self._heading if self.driven else math.atan2(y, x)

    @property
    def _activity(self) -> str:
        x, y, _ = self.world.task.target[:, 0] - self.world.body.state.position[:, 0]
        return f"{self.world.options.task}: {self.world.score[0]}, {math.hypot(x, y):.0f} m to go"

    def _next_episode(self) -> Episode:
        return Episode(episode_seed(self._seed, Stream.TEST, self.rounds), self.world.task.held_out)

    def _move(self) -> Outcome:
        outcome = self.world.step(self._action)
        if outcome.terminated[0] or outcome.truncated[0]:
            self.rounds += 1
            self.won += int(self.world.succeeded[0])
            self.ending = self.world.ending(0).replace("_", " ")
        return outcome
