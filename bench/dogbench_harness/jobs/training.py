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
from dogbench.world import NonFiniteActionError
from dogbench_baselines.evaluation.episodes import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.evaluation.scripted import Idle, Scripted, evaluate_script
from dogbench_baselines.learning.learner import DivergedError, Learner
from dogbench_baselines.learning.loop import Loop
from dogbench_baselines.networks.torch_settings import configure_torch
from dogbench_baselines.seeding import Stream, curve_seeds, episode_seeds
from dogbench_harness.store import records
from dogbench_harness.store.records import Point, Result
from dogbench_harness.studies import convergence, schedule


class _PausedError(Exception):
    """Leaves an evaluation midway, which is harmless: evaluating changes nothing."""


@dataclass(frozen=True)
class _Pausable:
    controller: Controller
    pausing: Callable[[], bool]

    @property
    def hold(self) -> int:
        return self.controller.hold

    @property
    def has_memory(self) -> bool:
        return self.controller.has_memory

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        if self.pausing():
            raise _PausedError
        return self.controller.act(observation, fresh)


class Training:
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
        self._world = evaluation_world(agent.options, config.evaluation.eval_episodes)
        self._loop = Loop(self._learner, folder / records.CHECKPOINT, on_save=self._write_curve)
        notes = self._loop.notes
        begun_on = [config.provenance.model_dump(exclude={"command"})] if notes else []
        platforms = notes.setdefault("platforms", begun_on)  # format 1 kept none
        if (here := records.this_platform().model_dump()) not in platforms:
            platforms.append(here)
        self._curve = [Point.parse(point) for point in notes.setdefault("curve", [])]
        """Of the regular evaluations, which a job with a larger budget would have too."""
        self._loop.save()

    def run(self, until: int | None = None) -> None:
        """To the end, or until asked to pause, or until the step `until`."""
        agent = self._config.agent
        try:
            for step in schedule.points_of(agent):
                if step >= self._learner.steps and step > self._evaluated and not self._answered:
                    self._train_to(step, until)
                    self._add_point()
            if not self._answered:
                self._train_to(agent.steps, until)
            self._finish()
        except _PausedError:
            self._loop.save()
        except (DivergedError, NonFiniteActionError):
            (self._folder / records.DIVERGED).touch()
            raise DivergedError(self._learner.steps) from None

    @property
    def _evaluated(self) -> int:
        return self._curve[-1].step if self._curve else -1

    @property
    def _answered(self) -> bool:
        successes = [point.eval_success for point in self._curve]
        levelled_off = convergence.has_levelled_off(successes, self._config.evaluation.threshold)
        return self._config.agent.stops_early and levelled_off

    def _train_to(self, step: int, until: int | None) -> None:
        def before_update() -> None:
            (self._folder / records.PROGRESS).write_text(str(self._learner.steps))
            if self._pausing() or (until is not None and self._learner.steps >= until):
                raise _PausedError

        self._loop.train_to(step, before_update)

    def _add_point(self) -> None:
        self._curve.append(point := self._evaluate())
        self._loop.notes["curve"].append(point.model_dump())
        self._learner.env.finished_returns.clear()
        self._loop.save()

    def _evaluate(self) -> Point:
        started, step = time.perf_counter(), self._learner.steps
        evaluation = self._config.evaluation
        seeds = curve_seeds(self._config.seed, step, evaluation.eval_episodes)
        cutoff = None
        if evaluation.eval_cutoff and len(seeds) > self._world.count:  # else they all play at once
            cutoff = convergence.failures_that_decide(len(seeds), evaluation.threshold)
        scores = self._score(seeds, cutoff)
        scripted, idle = (
            evaluate_script(self._learner.options, seeds[: scores.episodes], script)
            for script in (Scripted, Idle)
        )
        returns = self._learner.env.finished_returns
        values = {
            "seconds": self._loop.seconds,
            "train_return": fmean(returns) if returns else None,
            "eval_return": scores.mean_return,
            "eval_success": scores.success,
            "eval_score": scores.score / scores.episodes,
            "time_to_target": scores.time_to_target,
            "path_efficiency": scores.path_efficiency,
            "eval_seconds": time.perf_counter() - started,
            "eval_episodes": scores.episodes,
            "scripted_return": scripted.mean_return if scripted else None,
            "idle_return": idle.mean_return if idle else None,
            "wall_seconds": self._loop.wall_seconds,
        }
        rounded = {key: value and round(value, 6) for key, value in values.items()}
        return Point.parse({"step": step, **rounded})

    def _finish(self) -> None:
        config, options, curve = self._config, self._learner.options, self._curve
        if self._learner.steps > self._evaluated:
            # The checkpoint stays free of this row, so that a larger budget can carry on from it.
            self._loop.save()
            curve = [*curve, self._evaluate()]
        fresh = episode_seeds(config.seed, Stream.TEST, config.evaluation.test_episodes)
        first = curve_seeds(config.seed, 0, config.evaluation.eval_episodes)
        result = Result(
            steps=self._learner.steps,
            points=len(curve),
            test=self._score(fresh),
            scripted_test=evaluate_script(options, fresh),
            scripted_curve=evaluate_script(options, first),
            platforms=self._loop.notes["platforms"],
        )
        self._learner.policy().save(self._folder)
        records.write_curve(self._folder, curve)
        write_json(self._folder / records.RESULT, result.model_dump(mode="json"))
        (self._folder / records.PROGRESS).unlink(missing_ok=True)

    def _write_curve(self) -> None:
        """After each checkpoint, so that the curve never shows a row that a resume would redo."""
        records.write_curve(self._folder, self._curve)

    def _score(self, seeds: list[int], cutoff: int | None = None) -> Scores:
        controller = _Pausable(self._learner.policy(), self._pausing)
        return evaluate(controller, self._world, seeds, cutoff)
