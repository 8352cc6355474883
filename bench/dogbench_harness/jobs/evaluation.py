"""Evaluate a job during and after its training, and keep its records, whatever its learner."""

import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from dogbench.arena import STEPS_PER_SECOND
from dogbench.rendering.clips import write_clip
from dogbench.sensors.camera import Scene
from dogbench.storage import write_json
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import (
    Controller,
    batch_size,
    evaluate,
    evaluation_world,
    record_scenes,
)
from dogbench_baselines.evaluation.scripted import Idle, Scripted, evaluate_script
from dogbench_baselines.policies.files import StoredPolicy
from dogbench_baselines.seeding import Stream, curve_seeds, episode_seeds
from dogbench_baselines.training.training_world import EpisodeStats
from dogbench_harness.jobs.kept_policies import KeptPolicies
from dogbench_harness.store import records
from dogbench_harness.store.records import Config, ExtraResult, ExtraTest, Point, Result, Row
from dogbench_harness.studies import convergence, schedule

_ROWS_PER_POINT = 4
"""The rows of `train.csv` between two evaluations: 40 for each factor of ten in steps."""
_CLIP_STEPS = 6 * STEPS_PER_SECOND
Clocks = tuple[float, float]
"""The seconds of training so far, in processor time and in wall-clock time."""


class Evaluator:
    """Decides when one job is evaluated and when it ends, and writes its curve and result."""

    def __init__(
        self, folder: Path, config: Config, episode_stats: EpisodeStats, saved: dict[str, Any]
    ) -> None:
        """It keeps its state in `saved`, as plain data that a checkpoint can hold."""
        self._folder, self._config, self._episode_stats, self._saved = (
            folder,
            config,
            episode_stats,
            saved,
        )
        self._kept = KeptPolicies(folder, config.evaluation.keep_policies)
        options = config.agent.options.changed({"randomize": config.agent.eval_randomize})
        self.world = evaluation_world(options, config.evaluation.eval_episodes)
        platforms = saved.setdefault("platforms", [])
        if saved.get("curve") and not platforms:  # none was recorded, so it began as configured
            platforms.append(config.provenance.model_dump(exclude={"command"}))
        if (here := records.this_platform().model_dump()) not in platforms:
            platforms.append(here)
        self._curve = [Point.parse(point) for point in saved.setdefault("curve", [])]
        self._rows: list[Row] = saved.setdefault("diagnostics", [])
        """These rows and the curve hold only what a job with a larger budget would have too."""
        self._next_row = self._row_after(int(self._rows[-1]["step"]) if self._rows else 0)

    def is_due(self, step: int) -> bool:
        return not self._curve or step >= schedule.next_point(self._curve[-1].step)

    def is_over(self, step: int) -> bool:
        agent, threshold = self._config.agent, self._config.evaluation.threshold
        steps = [point.step for point in self._curve]
        successes = [point.eval_success for point in self._curve]
        answered = agent.stops_early and convergence.may_stop(steps, successes, threshold)
        return answered or step >= schedule.last_step(agent)

    def next_stop(self) -> int:
        """The step of the next evaluation."""
        return schedule.next_stop(self._config.agent, self._curve[-1].step)

    def log_progress(self, step: int) -> None:
        """Record progress, and a row of `train.csv` if one is due. Call it between updates."""
        (self._folder / records.PROGRESS).write_text(str(step))
        if step >= self._next_row:
            self._rows.append(self._row(step))
            self._episode_stats.diagnostics.clear()
            self._next_row = self._row_after(step)

    def evaluate_now(
        self, controller: Controller, step: int, clocks: Clocks, policy: StoredPolicy | None = None
    ) -> None:
        """Add a point to the curve. `policy` is the controller in a form that can be stored."""
        self._curve.append(point := self._evaluate(controller, step, clocks))
        if policy:
            self._kept.offer(policy, self._curve)
        self._saved["curve"].append(point.model_dump())
        self._episode_stats.finished_returns.clear()

    def write(self) -> None:
        """Write `train.csv` and then the curve, so that a reader of the curve finds its rows."""
        records.write_diagnostics(self._folder, self._rows)
        records.write_curve(self._folder, self._curve)
        self._kept.settle(self._curve)

    def finish(
        self, controller: Controller, step: int, clocks: Clocks, policy: StoredPolicy | None = None
    ) -> None:
        """Play the final test and write the result.

        A last evaluation between two regular ones is not checkpointed, so a longer run omits it.
        """
        config, options, curve = self._config, self._config.agent.options, self._curve
        if step > curve[-1].step:
            curve = [*curve, self._evaluate(controller, step, clocks)]
            if policy:
                self._kept.offer(policy, curve)
        noted = self._rows and self._rows[-1]["step"] == step
        fresh = episode_seeds(config.seed, Stream.TEST, config.evaluation.test_episodes)
        first = curve_seeds(config.seed, 0, config.evaluation.eval_episodes)
        result = Result(
            steps=step,
            points=len(curve),
            test=evaluate(controller, self.world, fresh, locomotion=True),
            scripted_test=evaluate_script(options, fresh),
            scripted_curve=evaluate_script(options, first),
            platforms=self._saved["platforms"],
        )
        write_clip(
            self._folder / records.CLIP,
            record_scenes(controller, self.world, fresh[0], _CLIP_STEPS),
        )
        records.write_diagnostics(self._folder, self._rows + [self._row(step)] * (not noted))
        records.write_curve(self._folder, curve)
        self._kept.settle(self._curve, final=curve)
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


class BlindWorld(World):
    """A world whose props are there but are not drawn: a control for camera policies."""

    def scene(self, env_id: int, cues: bool = True) -> Scene:
        return replace(super().scene(env_id, cues), props=())


def run_extra_test(folder: Path, test: ExtraTest) -> None:
    """Play a finished job's final test again, with other options."""
    from dogbench_baselines.policy import load_policy  # loads torch
    from dogbench_baselines.sb3.torch_settings import configure_torch

    configure_torch()
    run = records.read_run(folder)
    options = run.config.agent.options.changed(test.options)
    seeds = episode_seeds(run.config.seed, Stream.TEST, run.config.evaluation.test_episodes)
    world = (BlindWorld if test.blind else World)(options, batch_size(options, len(seeds)))
    result = ExtraResult(
        test=evaluate(load_policy(folder), world, seeds),
        scripted_test=evaluate_script(options, seeds),
        steps=run.curve[-1].step,
    )
    write_json(folder / test.file, result.model_dump(mode="json"))
