"""The paper's tables and its Figure 6, from our runs."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.paper.trials import Trial
from dogbench_harness.report.style import line_style
from dogbench_harness.report.tables import NOTHING, Table


def rows(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """The rows of `paper.json`: one for each experiment, with every seed's scores."""
    found = []
    for experiment in dict.fromkeys(trial.experiment for trial in trials):
        seeds = [
            {
                "seed": trial.run.config.seed,
                "steps": trial.run.curve[-1].step,
                "episodes": marks.test.episodes,
                "score": marks.test.score,
                "resets": marks.test.resets,
                "scripted_score": marks.scripted_test.score,
            }
            for trial in trials
            if trial.experiment == experiment and (marks := trial.marks())
        ]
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
