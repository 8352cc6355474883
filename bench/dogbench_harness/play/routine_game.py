"""One dog doing a routine, or whatever the user commands."""

from dogbench.tasks.routine import LENGTH, Command, Routine
from dogbench.world import Outcome, World
from dogbench_baselines.evaluation.episodes import Controller
from dogbench_harness.play.game import Game

_CALLS = {"fetch": "Fetch!", "hoop": "Hoop!", "come": "Come!", None: "waits"}


class RoutineGame(Game):
    """Seeded routines, until the user gives a command. From then on, the dog waits for the user."""

    def __init__(self, name: str, controller: Controller, world: World, seed: int) -> None:
        assert isinstance(world.task, Routine)
        self._routine = world.task
        self.commands = world.task.commands
        super().__init__(name, controller, world, seed)

    def restart(self) -> None:
        super().restart()
        self._is_commanded = False

    def give(self, command: Command) -> None:
        if command in self.commands and not self.ending:
            self._routine.order(0, [command])
            self._is_commanded = True

    @property
    def _activity(self) -> str:
        call, score = _CALLS[self._routine.command_of(0)], self.world.score[0]
        return call if self._is_commanded else f"{call}  {score} of {LENGTH} done"

    def _move(self) -> Outcome:
        return self.world.step(self._action) if self._is_commanded else super()._move()
