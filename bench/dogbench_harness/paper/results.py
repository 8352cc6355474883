"""The paper's tables and its Figure 6, from our runs."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from dogbench.storage import read_json
from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.paper.experiments import Experiment
from dogbench_harness.report.style import line_style
from dogbench_harness.report.tables import NOTHING, Table
from dogbench_harness.store.folders import Job
from dogbench_harness.store.records import read_run


def rows(tests: Mapping[Experiment, Sequence[Job]]) -> list[dict[str, Any]]:
    """A row for each experiment, from its finished test of each seed."""
    found = []
    for experiment, jobs in tests.items():
        seeds = []
        for job in jobs:
            result = read_json(job.result_file)
            seeds.append(
                {
                    "seed": job.config.seed,
                    "steps": read_run(job.folder).curve[-1].step,
                    **{key: result["test"][key] for key in ("episodes", "score", "resets")},
                    "scripted_score": result["scripted_test"]["score"],
                }
            )
        found.append(
            {
                "experiment": experiment.name,
                "training": experiment.training,
                "boxes": experiment.boxes,
                "arena_size": experiment.arena_size,
                "paper_score": experiment.score,
                "paper_resets": experiment.resets,
                "seeds": seeds,
            }
        )
    return found


def table(found: Sequence[dict[str, Any]]) -> Table:
    cells = []
    for row in found:
        seeds = row["seeds"]
        score, resets, scripted = (
            fmean(seed[key] for seed in seeds) for key in ("score", "resets", "scripted_score")
        )
        paper = "{paper_score} ({paper_resets})".format(**row)
        cells.append(
            [
                row["experiment"],
                row["training"],
                f"{row['boxes']} in {row['arena_size']:g} m",
                NOTHING if row["paper_score"] is None else paper,
                f"{score:.0f} ({resets:.0f})",
                f"{score / scripted:.0%}" if scripted else NOTHING,
                ", ".join(f"{seed['score']} ({seed['resets']})" for seed in seeds),
            ]
        )
    seeds = [seed for row in found for seed in row["seeds"]]
    steps = " or ".join(
        dict.fromkeys(format_steps(round(seed["steps"], -5) or seed["steps"]) for seed in seeds)
    )
    title = f"Score (Reset): ours in {seeds[0]['episodes']} episodes after {steps} steps; "
    title += "the paper's in 200 after 10M"
    header = ("exp", "training", "boxes", "paper", "ours", "of scripted", "by seed")
    return Table(title, header, cells)


def figure_6(entries: Sequence[Entry]) -> Figure:
    """The paper's Figure 6, with each return normalised by that of the scripted DogBot."""
    figure = Figure((9.5, 4.4), layout="constrained")
    panel = figure.subplots()
    for index, entry in enumerate(entries):
        steps, returns = entry.aligned("step", "eval_return")
        returns /= entry.aligned("step", "scripted_return")[1]
        count = f"{len(returns)} seed{'s' * (len(returns) > 1)}"
        panel.plot(steps, returns.T, **line_style(index), linewidth=0.7, alpha=0.45)
        panel.plot(
            steps, returns.mean(axis=0), **line_style(index), label=f"{entry.label} ({count})"
        )
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_steps(value)))
    panel.set(
        xlabel="steps of 1/30 s", ylabel="held-out return, as a share of the scripted DogBot's"
    )
    panel.set_title(
        "Normalised return during training (***: 24 boxes)", loc="left", fontweight="bold"
    )
    figure.legend(loc="outside right center", frameon=False)
    return figure
