"""One dog playing fetch for as long as someone throws."""

from dataclasses import replace

from dogbench.arena import STEPS_PER_SECOND
from dogbench.sensors.camera import Scene
from dogbench.tasks.fetch import Fetch, Phase
from dogbench.world import Episode, Outcome, World
from dogbench_baselines.evaluation.episodes import Controller
from dogbench_harness.play.game import Game

_SLOWING_STEPS = 4 * STEPS_PER_SECOND
"""The steps over which Puppo's actions fade out once it has brought the stick back."""
_PHASES = {
    Phase.WAITING: "waits",
    Phase.WATCHING: "watches the stick",
    Phase.RUNNING: "runs to the stick",
    Phase.CARRYING: "brings it back",
}


class FetchGame(Game):
    """A game of fetch. It is one endless episode, in which each throw is a round."""

    verb = "fetched"

    def __init__(self, name: str, controller: Controller, world: World, seed: int) -> None:
        assert isinstance(world.task, Fetch)
        self._fetch = world.task
        self.aim = 0.0
        """The bearing of the next throw."""
        super().__init__(name, controller, world, seed)
        self.aim = self._camera_bearing = self._heading

    @property
    def phase(self) -> Phase:
        return Phase(self._fetch.phase[0])

    @property
    def ready(self) -> bool:
        return self.phase == Phase.WAITING and not self.ending

    @property
    def is_slowing(self) -> bool:
        return self._slowing_steps > 0 and self.phase <= Phase.WATCHING

    @property
    def needs_wide_view(self) -> bool:
        return self.driven or self.phase == Phase.WATCHING

    def restart(self) -> None:
        super().restart()
        self._fetch.drop(0, self.world.body.state)
        self._slowing_steps = 0

    def throw(self, distance: float) -> None:
        if self.ready:
            self._fetch.throw(0, self.aim, distance)

    @property
    def _looking_at(self) -> float:
        """The bearing that the camera turns to: the throw's, and the dog's once it runs."""
        return self._heading if self.driven or self.phase >= Phase.RUNNING else self.aim

    @property
    def _activity(self) -> str:
        return _PHASES[self.phase]

    def _plain_scene(self) -> Scene:
        """Return the scene, in which the dog follows a flying stick with its eyes."""
        scene = super()._plain_scene()
        return (
            replace(scene, target=scene.props[0].position)
            if self.phase == Phase.WATCHING
            else scene
        )

    def _next_episode(self) -> Episode:
        return Episode(self._seed)

    def _move(self) -> Outcome:
        action, carrying = self._action, self.phase == Phase.CARRYING
        if slowing := self.is_slowing:
            self._slowing_steps -= 1
            action = action * self._slowing_steps / _SLOWING_STEPS
        else:
            self._slowing_steps = 0
        self._fetch.free_to_move[0] = self.driven or slowing
        outcome = self.world.step(action)
        if carrying and self.phase == Phase.WAITING:
            self.won += 1
            # Puppo has no action for stopping, and drops to its knees if it is cut off too quickly.
            if not self.controls:
                self._fetch.aim_straight_ahead(0, self.world.body.state)
                self._slowing_steps = _SLOWING_STEPS
        return outcome
