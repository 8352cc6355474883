"""The training loop: updates, their clocks and checkpoints, for jobs, gaits and `bench speed`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dogbench_baselines.sb3 import checkpoint
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.replay import ReplayLog

CHECKPOINT_SECONDS = 30


class Loop:
    """When and how often it is saved or resumed makes no difference to what is learned."""

    def __init__(
        self, learner: Learner, file: Path | None = None, on_save: Callable[[], None] = lambda: None
    ) -> None:
        """It carries on from the checkpoint in `file`, if there is one."""
        self.learner, self._file, self._on_save = learner, file, on_save
        self.notes: dict[str, Any] = checkpoint.load(file) if file and file.exists() else {}
        """Plain data of the caller's, which is saved with the learner."""
        if "learner" in self.notes:
            learner.restore(self.notes.pop("learner"))
        buffer = getattr(learner.model, "replay_buffer", None)
        self._replay = ReplayLog(buffer, file.parent) if file and buffer else None
        if self._replay:
            self._replay.restore(self.notes.pop("replay", {}))
        self.seconds: float = self.notes.pop("seconds", 0.0)
        """Of the processor's time, in updates."""
        self.wall_seconds: float = self.notes.pop("wall_seconds", self.seconds)
        self._saved_at = time.monotonic()

    def train_to(self, step: int, before_update: Callable[[], None] = lambda: None) -> None:
        while self.learner.steps < step:
            before_update()
            started, wall_started = time.process_time(), time.perf_counter()
            self.learner.update()
            self.seconds += time.process_time() - started
            self.wall_seconds += time.perf_counter() - wall_started
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self.save()

    def save(self) -> None:
        if self._file:
            clocks = {"seconds": self.seconds, "wall_seconds": self.wall_seconds}
            state, replay = {"learner": self.learner.snapshot(), **clocks}, self._replay
            if replay:
                state["replay"] = replay.save(self.learner.decisions // self.learner.recipe.envs)
            checkpoint.save(self._file, state | self.notes, replay.files if replay else ())
            if replay:
                replay.drop_unused()
            self._on_save()
        self._saved_at = time.monotonic()
