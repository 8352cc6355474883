"""Carry one job forward from its checkpoint: train, evaluate, record."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.storage import write_json
from dogbench_baselines import snapshots
from dogbench_baselines.evaluation import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.learner import Learner, configure_torch
from dogbench_baselines.scripted import evaluate_script
from dogbench_baselines.seeding import Stream, episode_seeds
from dogbench_harness import records, schedule
from dogbench_harness.records import Point, Result

CHECKPOINT_SECONDS = 30


class _PausedError(Exception):
    """Leaves an evaluation midway, which is harmless: evaluating changes nothing."""


@dataclass(frozen=True)
class _Pausable:
    controller: Controller
    pausing: Callable[[], bool]

    @property
    def hold(self) -> int:
        return self.controller.hold

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        if self.pausing():
            raise _PausedError
        return self.controller.act(observation, fresh)


class Training:
    """When and how often it is saved or resumed makes no difference to what it learns."""

    def __init__(self, folder: Path, pausing: Callable[[], bool]) -> None:
        configure_torch()
        self._folder, self._pausing = folder, pausing
        self._config = config = records.read_config(folder)
        agent = config.agent
        self._learner = Learner(agent.options, agent.recipe, config.seed, agent.steps)
        if self._learner.env.world.body.model.fingerprint() != agent.body_fingerprint:
            raise InputError(f"{agent.options.body} has changed since the study began")
        if (gait := self._learner.gait) and gait.card != agent.gait:
            raise InputError(
                f"{agent.options.gait or 'the gait'} has changed since the study began"
            )
        self._world = evaluation_world(agent.options, config.judging.eval_episodes)
        self._curve: list[Point] = []
        self._seconds = 0.0
        if (folder / records.CHECKPOINT).exists():
            saved = snapshots.load(folder / records.CHECKPOINT)
            self._learner.restore(saved["learner"])
            self._curve = [Point.parse(point) for point in saved["curve"]]
            self._seconds = saved["seconds"]
        self._save()

    def run(self, until: int | None = None) -> None:
        """To the end, or until asked to pause, or until the step `until`."""
        try:
            for point in schedule.points_of(self._config.agent)[len(self._curve) :]:
                while self._learner.steps < point:
                    if self._pausing() or (until is not None and self._learner.steps >= until):
                        raise _PausedError
                    self._update()
                self._add_point()
            self._finish()
        except _PausedError:
            self._save()

    def _update(self) -> None:
        started = time.perf_counter()
        self._learner.update()
        self._seconds += time.perf_counter() - started
        (self._folder / records.PROGRESS).write_text(str(self._learner.steps))
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()

    def _add_point(self) -> None:
        started = time.perf_counter()
        scores = self._score(self._seeds(Stream.CURVE))
        returns = self._learner.env.finished_returns
        values = {
            "seconds": self._seconds,
            "train_return": fmean(returns) if returns else None,
            "eval_return": scores.mean_return,
            "eval_success": scores.success,
            "eval_score": scores.score / scores.episodes,
            "time_to_target": scores.time_to_target,
            "path_efficiency": scores.path_efficiency,
            "eval_seconds": time.perf_counter() - started,
        }
        rounded = {key: value and round(value, 6) for key, value in values.items()}
        self._curve.append(Point.parse({"step": self._learner.steps, **rounded}))
        returns.clear()
        self._save()

    def _finish(self) -> None:
        self._learner.policy().save(self._folder)
        result = Result(
            steps=self._learner.steps,
            points=len(self._curve),
            test=self._score(self._seeds(Stream.TEST)),
            scripted_test=evaluate_script(self._learner.options, self._seeds(Stream.TEST)),
            scripted_curve=evaluate_script(self._learner.options, self._seeds(Stream.CURVE)),
        )
        write_json(self._folder / records.RESULT, result.model_dump(mode="json"))
        (self._folder / records.PROGRESS).unlink(missing_ok=True)

    def _save(self) -> None:
        state = {
            "learner": self._learner.snapshot(),
            "curve": [point.model_dump() for point in self._curve],
            "seconds": self._seconds,
        }
        # The checkpoint first, so that the curve never shows a row that a resume would redo.
        snapshots.save(self._folder / records.CHECKPOINT, state)
        records.write_curve(self._folder, self._curve)
        self._saved_at = time.monotonic()

    def _seeds(self, stream: Stream) -> list[int]:
        judging = self._config.judging
        count = judging.eval_episodes if stream is Stream.CURVE else judging.test_episodes
        return episode_seeds(self._config.seed, stream, count)

    def _score(self, seeds: list[int]) -> Scores:
        return evaluate(_Pausable(self._learner.policy(), self._pausing), self._world, seeds)
