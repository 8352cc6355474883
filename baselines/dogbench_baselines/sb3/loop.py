"""The training loop: updates, their clocks and checkpoints, for jobs, gaits and `bench speed`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dogbench_baselines import older_formats
from dogbench_baselines.sb3 import checkpoint
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.replay import ReplayLog

CHECKPOINT_SECONDS = 30
"""The wall-clock time after which the next checkpoint is due."""


class Loop:
    """A learner's training, which resumes from the checkpoint in `file` if there is one.

    When and how often it is saved or resumed makes no difference to what is learned.
    """

    def __init__(
        self, learner: Learner, file: Path | None = None, on_save: Callable[[], None] = lambda: None
    ) -> None:
        self.learner, self._file, self._on_save = learner, file, on_save
        buffer = getattr(learner.model, "replay_buffer", None)
        self._replay = ReplayLog(buffer, file.parent) if file and buffer else None
        self.seconds = self.wall_seconds = 0.0
        """The processor time and the wall-clock time that the updates have taken."""
        self.extra_state: dict[str, Any] = {}
        """Plain data of the caller's, which is saved and restored with the learner."""
        if file and file.exists():
            self._restore(checkpoint.load(file))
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
            checkpoint.save(self._file, state | self.extra_state, replay.files if replay else ())
            if replay:
                replay.drop_unused()
            self._on_save()
        self._saved_at = time.monotonic()

    def _restore(self, state: dict[str, Any]) -> None:
        older_formats.checkpoint(state)
        self.learner.restore(state.pop("learner"))
        if self._replay:
            self._replay.restore(state.pop("replay"))
        self.seconds, self.wall_seconds = state.pop("seconds"), state.pop("wall_seconds")
        self.extra_state = state
