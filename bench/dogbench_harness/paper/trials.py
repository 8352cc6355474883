"""The paper's test of one trained seed: `python -m dogbench_harness.paper.trials FOLDER NAME`."""

import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dogbench.options import Options
from dogbench.sensors.camera import Scene
from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import Scores, batch_size, evaluate
from dogbench_baselines.evaluation.scripted import evaluate_script
from dogbench_baselines.seeding import Stream, episode_seeds
from dogbench_harness.jobs.processes import Child, run_children, serve
from dogbench_harness.paper.experiments import EXPERIMENTS, Experiment
from dogbench_harness.store import records
from dogbench_harness.store.records import Run


class Marks(Settings):
    test: Scores
    scripted_test: Scores
    steps: int | None = None
    """Of the policy that was tested. Format 1 has none, since its runs could not go on."""


@dataclass(frozen=True)
class Trial:
    experiment: Experiment
    run: Run

    @property
    def options(self) -> Options:
        scene = {"boxes": self.experiment.boxes, "arena_size": self.experiment.arena_size}
        return self.run.config.agent.options.model_copy(update=scene)

    @property
    def path(self) -> Path:
        return self.run.folder / f"experiment-{self.experiment.name}.json"

    def marks(self) -> Marks | None:
        """None until it has been played. In the scene it trained in, the job's own test is it."""
        result, same_scene = self.run.result, self.options == self.run.config.agent.options
        if result and result.scripted_test and same_scene and not self.experiment.blind:
            return Marks(test=result.test, scripted_test=result.scripted_test)
        marks = Marks.parse(read_json(self.path), self.path) if self.path.exists() else None
        return marks if marks and marks.steps in (None, self.run.curve[-1].step) else None

    def start(self) -> Child:
        arguments = [str(self.run.folder.resolve()), self.experiment.name]
        return Child(__name__, arguments, self.run.folder / records.LOG)


class Unseen(World):
    """The boxes are there, but are not drawn."""

    def scene(self, dog: int, cues: bool = True) -> Scene:
        return replace(super().scene(dog, cues), props=())


def play_all(trials: Sequence[Trial], cores: int) -> None:
    chores = [(trial.path, trial.start) for trial in trials if not trial.marks()]
    if failures := run_children(chores, cores):
        raise InputError("; ".join(f"the test for {p} failed: {w}" for p, w in failures.items()))


def _work(_: threading.Event) -> None:
    from dogbench_baselines.policy import load_policy
    from dogbench_baselines.sb3.torch_settings import configure_torch  # loads torch

    configure_torch()
    experiment = next(e for e in EXPERIMENTS if e.name == sys.argv[2])
    trial = Trial(experiment, records.read_run(Path(sys.argv[1])))
    config, options = trial.run.config, trial.options
    seeds = episode_seeds(config.seed, Stream.TEST, config.evaluation.test_episodes)
    world = (Unseen if experiment.blind else World)(options, batch_size(options, len(seeds)))
    test, scripted = (
        evaluate(load_policy(trial.run.folder), world, seeds),
        evaluate_script(options, seeds),
    )
    assert scripted
    marks = Marks(test=test, scripted_test=scripted, steps=trial.run.curve[-1].step)
    write_json(trial.path, marks.model_dump(mode="json"))


if __name__ == "__main__":
    serve(_work)
