"""Carry one job forward from its checkpoint: train, evaluate, record."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.world import NonFiniteActionError
from dogbench_baselines.evaluation.episodes import Controller, ControllerWrapper
from dogbench_baselines.policy import Policy
from dogbench_baselines.sb3.learner import DivergedError, Learner
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness.jobs.evaluation import Clocks, Evaluator
from dogbench_harness.store import records
from dogbench_harness.studies import own_code


class _PausedError(Exception):
    """Raised to stop a job, even in an evaluation, since evaluating changes nothing."""


@dataclass(frozen=True)
class _Pausable(ControllerWrapper):
    pausing: Callable[[], bool]

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        if self.pausing():
            raise _PausedError
        return self.controller.act(observation, fresh)


class Training:
    """One job's learner and evaluator, restored from its checkpoint if it has one."""

    def __init__(self, folder: Path, pausing: Callable[[], bool]) -> None:
        configure_torch()
        self._folder, self._pausing = folder, pausing
        self._config = config = records.read_config(folder)
        agent = config.agent
        self._learner = Learner(agent.options, agent.recipe, config.seed, agent.steps)
        for key, name in own_code.names_in(agent.options, agent.recipe.algo).items():
            if agent.code.get(key) not in (None, own_code.fingerprint(key, name)):
                raise InputError(f"the code of {key} {name} has been edited since the study began")
        if self._learner.env.world.body.model.fingerprint() != agent.body_fingerprint:
            raise InputError(f"{agent.options.body} has changed since the study began")
        if (gait := self._learner.gait) and gait.metadata != agent.gait:
            raise InputError(
                f"{agent.options.gait or 'the gait'} has changed since the study began"
            )
        if agent.init and not (folder / records.CHECKPOINT).exists():
            self._learner.start_from(
                agent.init.load(agent.recipe, agent.options.body), agent.init.steps
            )
        # The files follow each checkpoint, so that they never show a row that a resume would redo.
        self._loop = Loop(
            self._learner, folder / records.CHECKPOINT, on_save=lambda: self._evaluator.write()
        )
        self._evaluator: Evaluator = Evaluator(
            folder, config, self._learner.episode_stats, self._loop.extra_state
        )
        self._loop.save()

    def run(self) -> None:
        """Train and evaluate to the job's end, or until it is asked to pause."""
        learner, evaluator = self._learner, self._evaluator

        def before_update() -> None:
            evaluator.log_progress(learner.steps)
            if self._pausing():
                raise _PausedError

        try:
            while True:
                evaluator.log_progress(learner.steps)
                if evaluator.is_due(learner.steps):
                    self._evaluate_with(evaluator.evaluate_now)
                self._loop.save()
                if evaluator.is_over(learner.steps):
                    break
                self._loop.train_to(evaluator.next_stop(), before_update)
            self._policy().save(self._folder)
            self._evaluate_with(evaluator.finish)
        except _PausedError:
            self._loop.save()
        except (DivergedError, NonFiniteActionError):
            (self._folder / records.DIVERGED).touch()
            raise DivergedError(learner.steps) from None

    def close(self) -> None:
        self._learner.close()
        self._evaluator.close()

    def _evaluate_with(self, evaluate: Callable[[Controller, int, Clocks, Policy], None]) -> None:
        policy, clocks = self._policy(), (self._loop.seconds, self._loop.wall_seconds)
        evaluate(_Pausable(policy, self._pausing), self._learner.steps, clocks, policy)

    def _policy(self) -> Policy:
        init = self._config.agent.init
        steps, seconds = (init.steps, init.seconds) if init else (0, 0.0)
        return self._learner.policy(
            steps=steps + self._learner.steps, seconds=round(seconds + self._loop.seconds, 3)
        )
