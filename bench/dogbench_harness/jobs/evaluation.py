"""The held-out evaluator and the records of one job, whatever it is that learns."""

import time
from pathlib import Path
from statistics import fmean
from typing import Any

from dogbench.arena import STEPS_PER_SECOND
from dogbench.rendering.clips import write_clip
from dogbench.storage import write_json
from dogbench_baselines.evaluation.episodes import (
    Controller,
    evaluate,
    evaluation_world,
    record_scenes,
)
from dogbench_baselines.evaluation.scripted import Idle, Scripted, evaluate_script
from dogbench_baselines.seeding import Stream, curve_seeds, episode_seeds
from dogbench_baselines.training.world import EpisodeStats
from dogbench_harness.store import records
from dogbench_harness.store.records import Config, Point, Result, Row
from dogbench_harness.studies import convergence, schedule

_ROWS_PER_POINT = 4
"""Of `train.csv`, which so has 40 to each factor of ten in steps."""
_CLIP_STEPS = 6 * STEPS_PER_SECOND
Clocks = tuple[float, float]
"""Seconds of training so far: the processor's, and the clock's."""


class Evaluator:
    def __init__(
        self, folder: Path, config: Config, episode_stats: EpisodeStats, notes: dict[str, Any]
    ) -> None:
        """`notes` is where it keeps its state, as plain data that a checkpoint can hold."""
        self._folder, self._config, self._episode_stats, self._notes = (
            folder,
            config,
            episode_stats,
            notes,
        )
        self.world = evaluation_world(config.agent.options, config.evaluation.eval_episodes)
        begun_on = [config.provenance.model_dump(exclude={"command"})] if notes else []
        platforms = notes.setdefault("platforms", begun_on)  # format 1 kept none
        if (here := records.this_platform().model_dump()) not in platforms:
            platforms.append(here)
        self._curve = [Point.parse(point) for point in notes.setdefault("curve", [])]
        self._rows: list[Row] = notes.setdefault("diagnostics", [])
        """Both hold only what a job with a larger budget would have too."""
        self._next_row = self._row_after(int(self._rows[-1]["step"]) if self._rows else 0)

    def point_is_due(self, step: int) -> bool:
        return not self._curve or step >= schedule.next_point(self._curve[-1].step)

    def is_over(self, step: int) -> bool:
        agent, threshold = self._config.agent, self._config.evaluation.threshold
        successes = [point.eval_success for point in self._curve]
        answered = agent.stops_early and convergence.has_levelled_off(successes, threshold)
        return answered or step >= schedule.last_step(agent)

    def next_stop(self) -> int:
        """The step by which something is next to be done, other than `note`."""
        return schedule.next_stop(self._config.agent, self._curve[-1].step)

    def note(self, step: int) -> None:
        """Call it between any two updates."""
        (self._folder / records.PROGRESS).write_text(str(step))
        if step >= self._next_row:
            self._rows.append(self._row(step))
            self._episode_stats.diagnostics.clear()
            self._next_row = self._row_after(step)

    def add_point(self, controller: Controller, step: int, clocks: Clocks) -> None:
        self._curve.append(point := self._evaluate(controller, step, clocks))
        self._notes["curve"].append(point.model_dump())
        self._episode_stats.finished_returns.clear()

    def write(self) -> None:
        """In this order, so that whoever has read a point finds the rows up to it."""
        records.write_diagnostics(self._folder, self._rows)
        records.write_curve(self._folder, self._curve)

    def finish(self, controller: Controller, step: int, clocks: Clocks) -> None:
        """A last point and row between regular ones go into the files, and not into `notes`."""
        config, options, curve = self._config, self._config.agent.options, self._curve
        if step > curve[-1].step:
            curve = [*curve, self._evaluate(controller, step, clocks)]
        noted = self._rows and self._rows[-1]["step"] == step
        fresh = episode_seeds(config.seed, Stream.TEST, config.evaluation.test_episodes)
        first = curve_seeds(config.seed, 0, config.evaluation.eval_episodes)
        result = Result(
            steps=step,
            points=len(curve),
            test=evaluate(controller, self.world, fresh),
            scripted_test=evaluate_script(options, fresh),
            scripted_curve=evaluate_script(options, first),
            platforms=self._notes["platforms"],
        )
        write_clip(
            self._folder / records.CLIP,
            record_scenes(controller, self.world, fresh[0], _CLIP_STEPS),
        )
        records.write_diagnostics(self._folder, self._rows + [self._row(step)] * (not noted))
        records.write_curve(self._folder, curve)
        write_json(self._folder / records.RESULT, result.model_dump(mode="json"))
        (self._folder / records.PROGRESS).unlink(missing_ok=True)

    def close(self) -> None:
        self.world.close()

    def _row(self, step: int) -> Row:
        return {"step": step, **self._episode_stats.diagnostics.means()}

    def _row_after(self, step: int) -> int:
        return schedule.next_point(step, _ROWS_PER_POINT)

    def _evaluate(self, controller: Controller, step: int, clocks: Clocks) -> Point:
        started, evaluation = time.perf_counter(), self._config.evaluation
        seeds = curve_seeds(self._config.seed, step, evaluation.eval_episodes)
        cutoff = None
        if evaluation.eval_cutoff and len(seeds) > self.world.count:  # else they all play at once
            cutoff = convergence.failures_that_decide(len(seeds), evaluation.threshold)
        scores = evaluate(controller, self.world, seeds, cutoff)
        scripted, idle = (
            evaluate_script(self._config.agent.options, seeds[: scores.episodes], script)
            for script in (Scripted, Idle)
        )
        returns = self._episode_stats.finished_returns
        values = {
            "seconds": clocks[0],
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
            "wall_seconds": clocks[1],
        }
        rounded = {key: value and round(value, 6) for key, value in values.items()}
        return Point.parse({"step": step, **rounded})
