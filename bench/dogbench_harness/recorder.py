"""Any training loop as an ordinary job. docs/own-learners.md shows how it is used."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from dogbench.env import DogEnv
from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.vector_env import DogVectorEnv
from dogbench.world import World
from dogbench_baselines.evaluation.controllers import controller_for
from dogbench_baselines.sb3.live_model import LiveModel
from dogbench_baselines.seeding import Stream, episode_seed
from dogbench_baselines.training.training_world import EpisodeStats, TrainingWorld
from dogbench_harness.console import make_console
from dogbench_harness.jobs.evaluation import Clocks, Evaluator
from dogbench_harness.jobs.layout import laid_out
from dogbench_harness.jobs.worker import record_failure
from dogbench_harness.store import folders, records
from dogbench_harness.studies import specs
from dogbench_harness.studies.study import EvaluationSettings, Study, make_study
from dogbench_harness.studies.suite import TASKS as SUITE_TASKS

_KEYS = {
    *Options.model_fields,
    *EvaluationSettings.model_fields,
    "steps",
    "label",
    "eval_randomize",
} - {"keep_policies"}
_MAX_CALLS_WITHOUT_A_STEP = 10_000


class _RecordedWorld(TrainingWorld):
    """A world that refuses to be copied or forked, where its steps would go uncounted."""

    def __init__(
        self, options: Options, count: int, hold: int, episode_stats: EpisodeStats
    ) -> None:
        super().__init__(options, count, hold, episode_stats)
        self._process = os.getpid()

    def __reduce__(self) -> NoReturn:
        raise InputError("a recorder's environments cannot be copied or sent to another process")

    def _check_open(self) -> None:
        super()._check_open()
        if os.getpid() != self._process:
            self.__reduce__()


class Recorder:
    """One seed of one learner, in a run folder that other seeds and agents may share.

    `hold` repeats each action for so many steps. `settings` are the learner's own, for reports to
    show. `options` are an environment's, and a study's `steps`, `label` and evaluation keys.
    An offline learner, which takes no steps, gives its budget as `updates` instead.
    """

    def __init__(
        self,
        dog: str,
        *,
        name: str,
        out: str | Path,
        seed: int = 0,
        hold: int = 1,
        updates: int | str | None = None,
        settings: Mapping[str, Any] | None = None,
        quiet: bool = False,
        **options: Any,
    ) -> None:
        self._console = make_console(quiet)
        folder = Path(out).expanduser()
        recipe = {"hold": hold, "algo_kwargs": settings or {}, "envs": 1, "rollout": 1}
        suite = folder.parent if folder.name in SUITE_TASKS else None
        if suite and not (folder / folders.MANIFEST).exists():
            options = {"task": folder.name} | options
        study = _study(dog, name, seed, recipe, options, updates)
        with laid_out({folder: study}, self._console.print, wait_seconds=30, suite=suite) as jobs:
            (self._job,) = jobs
        self._episode_stats, self._made = EpisodeStats(), 0
        self._is_offline, self._calls = updates is not None, 0
        self._open = ExitStack()
        self._open.enter_context(folders.claimed(self._job.folder))
        self._evaluator = Evaluator(self._job.folder, self._job.config, self._episode_stats, {})
        self._open.enter_context(closing(self._evaluator))
        self._finished, self._process = self._job.finished, os.getpid()
        self._clocks = np.zeros(2)
        self._since: Any = None
        if self._finished:
            self._console.print(f"{self._job.name} is already finished.")
        elif records.read_run(self._job.folder).curve[1:]:
            self._console.print(f"{self._job.name}: starting again, after an unfinished run.")
            curve = self._job.folder / records.CURVE
            curve.replace(curve.with_suffix(".unfinished"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not self._finished:
            record_failure(self._job.folder, repr(error))
        self.close()

    @property
    def steps(self) -> int:
        """The steps taken so far, in all of its environments together."""
        return self._episode_stats.steps

    def make(self) -> DogEnv:
        """A Gymnasium environment to train in, already seeded."""
        env: DogEnv = self._counted(DogEnv)(**dict(self._job.config.agent.options))
        env.reset(seed=self._seeds(1)[0])
        return self._open.enter_context(closing(env))

    def make_vec(self, num_envs: int) -> DogVectorEnv:
        """A Gymnasium vector environment to train in, already seeded."""
        envs: DogVectorEnv = self._counted(DogVectorEnv)(
            num_envs, **dict(self._job.config.agent.options)
        )
        envs.reset(seed=self._seeds(num_envs))
        return self._open.enter_context(closing(envs))

    def log(self, metrics: Mapping[str, Any]) -> None:
        """Log numbers, whose means go into `train.csv`."""
        for name, value in metrics.items():
            self._episode_stats.diagnostics.log(name, value)

    def running(self, policy: Any, updates: int | None = None) -> bool:
        """Evaluate the policy if that is due. Call this before each update.

        An offline learner may say how many `updates` it has made. By default, each call is one.
        Returns False once the job is over, and its policy has had the final test.
        """
        if self._finished:
            return False
        evaluator, step = self._evaluator, self._progress(updates)
        clocks = self._stop_clocks()
        controller = controller_for(policy, hold := self._job.config.agent.recipe.hold)
        if controller.hold != hold:
            raise InputError(f"the policy has hold={controller.hold}, and the recorder hold={hold}")
        if isinstance(controller, LiveModel) and (
            evaluator.is_due(step) or evaluator.is_over(step)
        ):
            controller.check_fits(evaluator.world)
        evaluator.log_progress(step)
        if evaluator.is_due(step):
            if step and self._since is None:
                raise InputError(
                    f"the first call of running() starts the curve, so it is at 0, not {step}"
                )
            evaluator.evaluate_now(controller, step, clocks)
            evaluator.write()
        if evaluator.is_over(step):
            evaluator.finish(controller, step, clocks)
            self._finished = True
            self._console.print(f"{self._job.name} is in {self._job.folder}.", soft_wrap=True)
        self._since = _now()
        return not self._finished

    def close(self) -> None:
        self._open.close()

    def _progress(self, updates: int | None) -> int:
        """How far the learner has come, in steps or else in updates."""
        earlier_calls, self._calls = self._calls, self._calls + 1
        if self._is_offline:
            return earlier_calls if updates is None else int(updates)
        if updates is not None or (earlier_calls == _MAX_CALLS_WITHOUT_A_STEP and not self.steps):
            raise InputError(
                "this recorder counts the steps in its environments; for a learner that takes "
                "none, give Recorder its budget as updates="
            )
        return self.steps

    def _stop_clocks(self) -> Clocks:
        if self._since is not None:
            self._clocks += _now() - self._since
        seconds, wall_seconds = self._clocks.tolist()
        return seconds, wall_seconds

    def _counted(self, adapter: Any) -> Any:
        if self._is_offline:
            raise InputError("a recorder with updates= is for a learner that takes no steps")
        if os.getpid() != self._process:
            raise InputError("a recorder's environments must be made in its own process")
        hold, episode_stats = self._job.config.agent.recipe.hold, self._episode_stats

        class Counted(adapter):  # type: ignore[misc]
            def _make_world(self, options: Options, count: int) -> World:
                return _RecordedWorld(options, count, hold, episode_stats)

        Counted.__name__ = adapter.__name__  # a live model's environment is known by its name
        return Counted

    def _seeds(self, count: int) -> list[int]:
        first, self._made = self._made, self._made + count
        seed = self._job.config.seed
        return [episode_seed(seed, Stream.TRAINING, dog) for dog in range(first, self._made)]


def _now() -> Any:
    return np.array([time.process_time(), time.perf_counter()])


def _study(
    dog: str,
    name: str,
    seed: int,
    recipe: dict[str, Any],
    options: dict[str, Any],
    updates: int | str | None,
) -> Study:
    """A study of one seed of the learner, whose `recipe` holds only what reports show of it."""
    if not name.strip():
        raise InputError("name the learner")
    own = specs.parse_spec(dog)
    for key in (*options, *own):
        if key.partition(".")[0] not in _KEYS:
            raise InputError(f"{key} is no option of a recorder; give a learner's own in settings=")
    study = make_study([dog], seed=seed, seeds=1, **options, **recipe)
    request = replace(
        study.agents[0],
        spec=specs.write_spec(own | {"learner": name}),
        default_label=f"{name} on {dog.strip()}"[:200],
        recorded=name,
    )
    if updates is not None:
        if "steps" in request.asked:
            raise InputError("give a budget either as steps or as updates")
        # As the agent's own, so that other agents in the folder do not take it for their steps.
        request = replace(request, own={**request.own, "steps": updates}, unit="updates")
    asked = {key: value for key, value in study.asked.items() if key not in recipe}
    return replace(study, agents=(request,), asked=asked)
