"""The paper's eleven experiments, and the shipped studies that train for them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dogbench.settings import read_toml, unknown
from dogbench_baselines.recipes.schema import Recipe
from dogbench_harness.store.folders import Job
from dogbench_harness.store.records import ExtraTest, Run
from dogbench_harness.studies.study import Study, make_study

SMALL_ARENA = 55.0
"""The side of Table 2's arena in metres, which the paper does not give."""


@dataclass(frozen=True)
class Experiment:
    number: int
    training: str
    """The agent's label in its study file: Figure 6's name for it."""
    score: int | None
    resets: int | None
    """The Score and Reset that the paper reports, after 10^7 steps."""
    boxes: int = 1
    arena_size: float = 110.0
    blind: bool = False

    @property
    def name(self) -> str:
        return f"{self.number}-blind" if self.blind else str(self.number)

    def test_of(self, run: Run) -> Job:
        """The job that tests a trained seed. Where it trained, its own final test is that."""
        scene: dict[str, Any] = {"boxes": self.boxes, "arena_size": self.arena_size}
        options = run.config.agent.options
        if options.changed(scene) == options and not self.blind:
            return Job(run.folder, run.config)
        test = ExtraTest(file=f"experiment-{self.name}.json", options=scene, blind=self.blind)
        return Job(run.folder, run.config, test)


_SEEING, _SPARSE = "visual; continuous; per action", "visual; continuous; sparse ***"
EXPERIMENTS = (
    Experiment(1, "vector; discrete; per action", 1027, 61),
    Experiment(2, "vector; continuous; per action", 2324, 82),
    Experiment(3, "vector; discrete; sparse", 4, 670),
    Experiment(4, "vector; continuous; sparse", 0, 0),
    Experiment(5, "visual; discrete; per action", 1370, 7),
    Experiment(6, _SEEING, 2883, 0),
    Experiment(7, _SPARSE, 12, 0),
    Experiment(8, _SPARSE, 7119, 3, boxes=24),
    Experiment(9, _SEEING, 6163, 0, boxes=24),
    Experiment(10, _SEEING, 4606, 599, arena_size=SMALL_ARENA),
    Experiment(11, _SPARSE, 1502, 241, arena_size=SMALL_ARENA),
    Experiment(6, _SEEING, None, None, blind=True),  # our control: the box is there, but not drawn
)


def select(numbers: Collection[int]) -> list[Experiment]:
    """The experiments with these numbers, or all of them if none is given."""
    known = dict.fromkeys(str(experiment.number) for experiment in EXPERIMENTS)
    for number in numbers:
        if str(number) not in known:
            raise unknown("experiment", number, known)
    return [e for e in EXPERIMENTS if e.number in numbers or not numbers]


def studies(
    experiments: Collection[Experiment], recipe: str, **given: Any
) -> Iterator[tuple[str, Study]]:
    """Each shipped study by name, cut down to the trainings that are needed."""
    needed = {experiment.training for experiment in experiments}
    for name in ("vector", "visual"):
        values = read_toml(Path(__file__).with_name(f"{name}.toml"))
        agents = [agent for agent in values.pop("agents") if agent["label"] in needed]
        if recipe != "default":
            tuned = (*Recipe.model_fields, "steps")
            values = {key: value for key, value in values.items() if key not in tuned}
        if all(agent.get("actions") == "discrete" for agent in agents):
            values.pop("log_std", None)  # the file's is for its continuous agents
        values |= {key: value for key, value in given.items() if value is not None}
        if agents:
            yield name, make_study(agents, recipe=recipe, **values)
