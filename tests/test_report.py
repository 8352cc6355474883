"""Reports, from made-up curves whose right answers are known."""

import csv
import io
import json
import math
import re
import shutil
from dataclasses import asdict, dataclass

import pytest
from rich.console import Console

from dogbench.bodies.gait import CORGI_GAIT, read_gait
from dogbench.storage import FORMAT
from dogbench_harness import api
from dogbench_harness.analysis import reference
from dogbench_harness.analysis.aggregate import aggregate, load_suite
from dogbench_harness.analysis.cautions import unlike
from dogbench_harness.analysis.comparison import Entry, load_entries, share_a_problem
from dogbench_harness.analysis.statistics import Bound, Estimate
from dogbench_harness.analysis.summary import summarise
from dogbench_harness.analysis.verdicts import in_words, times
from dogbench_harness.report import diagnostics, plots, style, tables
from dogbench_harness.store import records
from dogbench_harness.store.folders import irregularities, suite_folders
from helpers import ROOT, bench, made_up_study

EARLY, LATE = [0, 0, 0.9, 1, 0.8, 1, 1], [0, 1, 0, 0.5, 0.9, 1, 1]
"""Successes 1000 steps apart, which cross at 2k and, after a collapse, at 4k."""
NEVER, UNTRAINED = [0, 0.2, 1, 0.6, 0.8, 0.8, 0.8], [1] * 7


def summary_of(*folders):
    return summarise(load_entries(folders), irregularities(folders[0]))


def cautions_of(*folders):
    return "\n".join(summary_of(*folders).cautions)


def printed(summary, width=200):
    console = Console(file=io.StringIO(), width=width)
    tables.findings(summary).show("report.html", console)
    return console.file.getvalue()


def legend_of(*folders):
    (legend,) = plots.convergence_figure(load_entries(folders)).legends
    return [text.get_text() for text in legend.get_texts()]


@pytest.mark.figures
def test_the_report_gives_the_ratio_and_stands_alone(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY] * 3, "puppo": [LATE] * 3})
    said = bench("report", folder)
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["format"] == FORMAT
    expected = {
        "seed": 2,
        "steps": 6000,
        "seconds": 6,
        "steps_to_threshold": 4000,
        "final_success": 1,
    }
    assert expected.items() <= summary["agents"]["puppo"]["seeds"][2].items()
    assert re.search(r"puppo over dogbot +2× \(\S+ to \S+\) +2× ", said)
    assert said.count("puppo needs") == 1
    assert said.splitlines()[-1] == summary["verdict"]
    assert set(summary["differing_settings"]) == {"dog", "actions"}
    assert (folder / "convergence.png").read_bytes().startswith(b"\x89PNG")
    assert "puppo (3 seeds)" in (folder / "convergence.svg").read_text()
    page = (folder / "report.html").read_text()
    assert "reference" not in (folder / "convergence.svg").read_text()
    assert "scripted DogBot" in page
    assert "Ratio against the threshold" in (folder / "convergence.svg").read_text()
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"]


def test_a_seed_that_never_converges_makes_the_result_a_bound(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY] * 2, "puppo": [LATE, NEVER]})
    said, summary = printed(summary_of(folder)), asdict(summary_of(folder))
    puppo, ratio = summary["agents"]["puppo"], summary["comparisons"][0]["steps_ratio"]
    assert [seed["steps_to_threshold"] for seed in puppo["seeds"]] == [4000, None]
    assert puppo["steps_to_threshold"]["value"] == pytest.approx(math.sqrt(4000 * 6000))
    assert (ratio["bound"], ratio["high"]) == ("at least", None)
    assert "4k, never" in said
    assert "at least 2.45×" in said
    assert "puppo (2 seeds, 1 not converged)" in legend_of(folder)


@pytest.mark.parametrize(
    ("dogbot", "puppo", "verdict"),
    [
        ([EARLY], [LATE] * 5, "inconclusive between dogbot and puppo, because one seed"),
        ([EARLY, LATE], [LATE, EARLY], "inconclusive .* includes 1"),
        ([NEVER] * 2, [NEVER] * 2, "inconclusive .* no ratio"),
        ([EARLY] * 5, [LATE] * 5, r"dogbot converges sooner. puppo needs 2× \(1.\d+× to"),
        ([NEVER] * 5, [EARLY] * 5, "puppo converges sooner. dogbot needs at least 3×"),
        ([EARLY], [], "inconclusive, because one seed"),
        ([EARLY, NEVER], [], "dogbot converged on 1 of 2 seeds, and needs at least 3.46k"),
        ([UNTRAINED, LATE, LATE], [], "dogbot converged on 3 of 3 seeds, and needs at most 2.52k"),
        ([UNTRAINED, NEVER], [], "dogbot converged on 1 of 2 seeds, and has no mean"),
        ([UNTRAINED] * 2, [], "dogbot passed before any training, on every seed"),
        ([UNTRAINED] * 2, [UNTRAINED] * 2, "inconclusive .* both passed before any training"),
        ([UNTRAINED] * 5, [LATE] * 5, "dogbot converges sooner. puppo needs at least 4×"),
    ],
)
def test_the_verdict_says_no_more_than_the_seeds_show(dogbot, puppo, verdict, tmp_path):
    curves = {"dogbot": dogbot} | ({"puppo": puppo} if puppo else {})
    summary = summarise(load_entries([made_up_study(tmp_path / "a", curves)]))
    assert re.match(f"Verdict: {verdict}", summary.verdict)


def test_a_seed_that_passes_untrained_is_named_and_erases_no_other(tmp_path):
    summary = summary_of(made_up_study(tmp_path / "a", {"dogbot": [UNTRAINED, LATE, LATE]}))
    agent = summary.agents["dogbot"]
    assert [seed.steps_to_threshold for seed in agent.seeds] == [0, 4000, 4000]
    assert agent.seconds_to_threshold.value == pytest.approx(16 ** (1 / 3))
    assert "dogbot passed before any training on 1 of 3 seeds" in summary.cautions[0]


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        (Estimate(3), "3×"),
        (Estimate(3, 0.01, 900), "3× (0.01× to 900×)"),
        (Bound(3, None, 5, "at most"), "at most 3× (5× or less)"),
        (Bound(3, 1.77e-05), "at least 3× (very uncertain)"),
        (Estimate(3, 3e-06, 3e06), "3× (very uncertain)"),
    ],
)
def test_an_interval_is_printed_unless_it_says_nothing(estimate, words):
    assert in_words(estimate, times) == words


def test_another_threshold_and_the_area(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [LATE]})
    (seed,) = api.report(folder, threshold="50%", quiet=True)["agents"]["dogbot"]["seeds"]
    assert seed["steps_to_threshold"] == 3000
    assert seed["success_auc"] == pytest.approx((1 + 0.5 + 0.9 + 1 + 1 / 2) / 6)
    with pytest.raises(api.InputError, match=r"threshold.*0.9 or 90%, not 90"):
        api.report(folder, threshold=90)


def test_nothing_is_drawn_or_integrated_past_the_first_seed_that_stopped(tmp_path):
    curves = {"dogbot": [[0, 0, 1, 1], [0, 0, 0, 0, 1, 1, 1]]}
    entries = load_entries([made_up_study(tmp_path / "a", curves, steps=None)])
    *seeds, mean = plots.convergence_figure(entries).axes[0].lines[:3]
    assert [line.get_xdata()[-1] for line in seeds] == [3000, 6000]
    assert mean.get_xydata().tolist() == [[1000, 0], [2000, 0.5], [3000, 0.5]]
    summary = summarise(entries)
    assert (summary.auc_steps, summary.agents["dogbot"].success_auc) == (3000, Estimate(0.25))


def test_a_run_that_an_older_rule_stopped_has_converged_and_is_marked(tmp_path):
    curves = {"dogbot": [[0, 1, 1, 0, 0, 0.9]]}
    stopped = made_up_study(tmp_path / "a", curves, steps=None)
    assert records.read_run(stopped / "dogbot/seed-0").crossing == 5000
    assert "stopped sooner than a job does today on 1 of 1 seeds" in cautions_of(stopped)
    spent = made_up_study(tmp_path / "b", curves, steps=5000)
    assert records.read_run(spent / "dogbot/seed-0").crossing is None
    assert "got there too near its end to count" in cautions_of(spent)


def test_every_published_seed_that_stopped_early_has_converged():
    runs = [run for entry in load_entries(reference.FOLDERS) for run in entry.runs]
    stopped = [run for run in runs if run.stopped_early]
    assert stopped
    assert all(run.crossing for run in stopped)


def test_a_seed_that_had_passed_by_its_first_evaluation_gives_a_bound(tmp_path):
    summary = summary_of(made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]] * 2}))
    assert "needs at most 1k" in summary.verdict
    assert "by its first evaluation in training on 2 of 2 seeds" in summary.cautions[0]


def test_the_thresholds_panel_draws_each_ratio_with_its_interval_or_bound(tmp_path):
    curves = {"dogbot": [[0, 0, 0.9, 1, 1]] * 3, "puppo": [[0, 0, 0, 0.5, 0.9, 0.9, 0.9]] * 3}
    entries = load_entries([made_up_study(tmp_path / "a", curves)])
    ratios = summarise(entries).comparisons[0].steps_ratio_by_threshold
    assert ratios["0.5"].value == pytest.approx(3 / 2 ** (5 / 9))
    assert (ratios["0.9"].value, ratios["0.95"].bound) == (pytest.approx(2), "at least")
    layout = plots.Print(["thresholds"], (4, 4))
    (panel,) = plots.convergence_figure(entries, printed=layout).axes
    drawn = [line.get_xydata().tolist() for line in panel.lines]
    assert [[0.5, ratios["0.5"].low], [0.5, ratios["0.5"].high]] in drawn
    assert [[0.95, ratios["0.95"].value]] in drawn
    assert drawn[-1][:-1] == [[float(key), r.value] for key, r in ratios.items()][:-1]
    with pytest.raises(api.InputError, match="needs two agents"):
        plots.convergence_figure(entries[:1], printed=layout)


def test_columns_and_diagnostics_that_say_nothing_are_left_out(tmp_path):
    said = printed(summary_of(made_up_study(tmp_path / "a", {"dogbot": [EARLY], "puppo": [LATE]})))
    assert "time to target" in said
    assert "head first" not in said
    assert "chance" not in said
    log = [{"step": n, "train/clip": 0.2 + 1e-7 * n, "train/loss": 1 / n} for n in (1, 2)]
    other = [{"step": 1, "train/clip": 0.3}]
    assert diagnostics.metrics_shown([[log], [other]]) == ["train/loss"]


def test_an_unfinished_seed_is_censored_where_it_stands(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY, [0, 0, 0, 0, 0.9]]})
    (folder / "dogbot/seed-1/result.json").unlink()
    summary = asdict(summary_of(folder))
    assert summary["agents"]["dogbot"]["converged"] == 1
    assert summary["agents"]["dogbot"]["steps_to_threshold"]["value"] == pytest.approx(8e6**0.5)
    assert summary["cautions"] == ["dogbot seed 1 is unfinished."]


@pytest.mark.parametrize("seeds", [4, 5])
def test_robust_statistics_start_at_five_seeds(seeds, tmp_path):
    curves = {"dogbot": [LATE, *[EARLY] * (seeds - 1)], "puppo": [NEVER, *[LATE] * (seeds - 1)]}
    summary = asdict(summary_of(made_up_study(tmp_path / "a", curves)))
    means = summary["agents"]["puppo"]["interquartile_mean"]
    improvement = summary["comparisons"][0]["probability_of_improvement"]
    if seeds == 4:
        assert means is improvement is None
    else:
        assert means["steps_to_threshold"] == {"value": 4000, "low": None, "high": None}
        assert improvement["value"] == pytest.approx((20 + 1 + 4 / 2) / 25)


def test_comparing_folders_says_what_differs_and_replaces_neither_report(tmp_path, capsys):
    first = made_up_study(tmp_path / "a", {"dogbot": [EARLY]})
    second = made_up_study(tmp_path / "b", {"dogbot": [LATE]}, task="collect", steps="2M")
    api.report(first, second)
    said = capsys.readouterr().out
    assert "the task differs (dogbot (a): reach, dogbot (b): collect)" in said
    assert "the budget differs" in said
    summary = json.loads((tmp_path / "report-a-vs-b/summary.json").read_text())
    assert list(summary["agents"]) == ["a/dogbot", "b/dogbot"]
    assert (
        "NOT LIKE FOR LIKE"
        in plots.convergence_figure(load_entries([first, second])).get_suptitle()
    )
    assert not (first / "summary.json").exists()
    with pytest.raises(api.InputError, match="holds a study"):
        api.report(first, second, out=first)


@pytest.mark.figures
def test_a_label_stays_text_everywhere(tmp_path, capsys):
    label = r"_<script>$\bad$ [/red] :dog: é"
    folder = made_up_study(
        tmp_path / "résumé 1", {f"dogbot:label={label}": [EARLY], "puppo": [LATE]}
    )
    api.report(folder)
    assert label in capsys.readouterr().out
    page = (folder / "report.html").read_text()
    assert "<script" not in page + (folder / "convergence.svg").read_text()
    assert "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-8], "line 8 does not have 13 cells"),
        (lambda text: "".join(text.splitlines(True)[:-1]), "should have 7 rows"),
        (lambda text: text.replace(",0.9,", ",90,"), "line 4: eval_success"),
        (lambda text: text.replace(",9.0,", ",nan,"), "line 4: eval_return"),
        (lambda text: text.replace("2000,", "500,"), "out of order"),
        (lambda text: text.replace(",", ";"), "between commas"),
        (lambda text: "", "first line"),
    ],
)
def test_a_damaged_curve_is_named(damage, message, tmp_path):
    curve = made_up_study(tmp_path / "a", {"dogbot": [EARLY]}) / "dogbot/seed-0/curve.csv"
    curve.write_text(damage(curve.read_text()))
    with pytest.raises(api.InputError, match=f"curve.csv is damaged.*{message}"):
        api.report(tmp_path / "a")


def test_a_curve_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    curve = made_up_study(tmp_path / "a", {"dogbot": [LATE]}) / "dogbot/seed-0/curve.csv"
    expected = summary_of(tmp_path / "a")
    curve.write_text(curve.read_text() + ",,,\n", encoding="utf-8-sig", newline="\r\n")
    assert summary_of(tmp_path / "a") == expected


@pytest.mark.parametrize(
    "name", ["study.json", "dogbot/seed-0/config.json", "dogbot/seed-0/result.json"]
)
def test_a_newer_format_is_refused_and_left_alone(name, tmp_path):
    path = made_up_study(tmp_path / "a", {"dogbot": [EARLY]}) / name
    path.write_text(newer := path.read_text().replace(f'"format": {FORMAT}', '"format": 99'))
    for attempt in (
        lambda: api.report(tmp_path / "a"),
        lambda: api.run("dogbot", out=tmp_path / "a"),
    ):
        with pytest.raises(api.InputError, match=r"format 99.*upgrade dogbench"):
            attempt()
    assert path.read_text() == newer


def test_a_planner_is_shown_with_and_without_its_gait(tmp_path):
    folder = made_up_study(tmp_path / "a", {"puppo-planner": [EARLY] * 2, "puppo": [LATE] * 2})
    said, gait = printed(summary_of(folder)), read_gait(CORGI_GAIT).metadata
    summary = asdict(summary_of(folder))
    planner, (pair,) = summary["agents"]["puppo-planner"], summary["comparisons"]
    assert planner["steps_to_threshold"]["value"] == pytest.approx(2000)
    assert planner["with_gait"]["steps_to_threshold"] == {
        "value": pytest.approx(2000 + gait.steps),
        "low": None,
        "high": None,
    }
    assert planner["with_gait"]["seeds"][0]["seconds_to_threshold"] == 2 + gait.seconds
    assert summary["agents"]["puppo"]["with_gait"] is None
    assert pair["steps_ratio"]["value"] == pytest.approx(2)
    assert pair["with_gait"]["steps_ratio"]["value"] == pytest.approx(4000 / (2000 + gait.steps))
    assert "including the gait's pretraining" in said
    assert "puppo-planner + gait" in said
    layout = plots.Print(["ladder"], (4, 4))
    (ladder,) = plots.convergence_figure(load_entries([folder]), printed=layout).axes
    assert ladder.get_yticklabels()[-1].get_text() == "puppo-planner + gait"


@pytest.mark.parametrize(
    ("spec", "drawn"),
    [
        ("puppo:actions=drive", ["dogbot", "puppo", "puppo-planner"]),
        ("dogbot:reward=dense", ["dogbot", "puppo", "puppo-planner"]),
        ("dogbot:obs=world,reward=dense", ["dogbot:obs=world", "puppo:obs=world"]),
        ("dogbot:reward=sparse", []),
    ],
)
def test_reference_curves_are_chosen_for_the_same_problem(spec, drawn, tmp_path):
    entries = load_entries([made_up_study(tmp_path / "a", {spec: [EARLY]})])
    found, cautions = reference.references_for(entries)
    assert [entry.label for entry in found] == drawn
    assert ["No reference curves" in line for line in cautions] == ([] if drawn else [True])


def test_no_reference_curves_are_chosen_for_other_weights(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY]}, reward_weights={"time": -0.01})
    found, (caution,) = reference.references_for(load_entries([folder]))
    assert not found
    assert "with unchanged weights" in caution


@pytest.mark.figures
def test_reference_curves_are_drawn_and_change_no_number(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY]})
    assert api.report(folder, reference=True, quiet=True) == asdict(summary_of(folder))
    drawn = re.findall(r"reference: (\S+)", (folder / "convergence.svg").read_text())
    assert drawn == ["dogbot", "puppo", "puppo-planner"]


def test_the_return_axis_fits_what_is_drawn_and_not_the_references_hidden_seeds():
    dogbot, puppo, _ = load_entries([ROOT / "results/defaults-0.2/reference"])
    worst = min(min(run.column("normalised_return")) for run in dogbot.runs)
    low, high = plots.convergence_figure([puppo], [dogbot]).axes[1].get_ylim()
    assert worst < low < 0 < 1 < high


def test_a_copied_seed_is_not_counted_and_a_lost_one_is_named(tmp_path):
    curves = {"dogbot": [EARLY, LATE, LATE], "puppo": [LATE] * 3, "puppo-planner": [LATE] * 3}
    folder = made_up_study(tmp_path / "a", curves)
    expected = api.report(folder, quiet=True)["comparisons"]
    for name in ("seed-0.bak", "seed-7"):
        shutil.copytree(folder / "dogbot/seed-0", folder / "dogbot" / name)
    summary = api.report(folder, quiet=True)
    assert summary["comparisons"] == expected
    assert ["is not counted" in line for line in summary["cautions"]] == [True, True]
    with pytest.raises(api.InputError, match="not dogbot seed 7's; move it away"):
        api.run("dogbot", seed=7, out=folder)
    shutil.rmtree(folder / "puppo/seed-1")
    shutil.rmtree(folder / "puppo-planner")
    seeds = "different seeds (dogbot: 0 to 2, puppo: 0 and 2)"
    for words in ("puppo/seed-1 is missing", "puppo-planner is missing", seeds):
        assert words in cautions_of(folder)


def test_other_real_budgets_versions_and_machines_are_noted(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY], "dogbot:rollout=1000": [EARLY]})
    config = folder / "dogbot/seed-0/config.json"
    stored = json.loads(config.read_text())
    stored["provenance"]["versions"]["torch"], stored["provenance"]["machine"] = "0.4", "Abacus"
    config.write_text(json.dumps(stored))
    for words in (
        "budget differs (dogbot: 4k, dogbot:rollout=1000: 16k)",
        "torch 0.4 and",
        "Abacus",
    ):
        assert words in cautions_of(folder)


def test_a_busy_machine_is_noted_and_changes_no_figure(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY]})
    run = records.read_run(folder / "dogbot/seed-0")
    slowed = [point.model_copy(update={"wall_seconds": 2.6 * point.seconds}) for point in run.curve]
    records.write_curve(run.folder, slowed)
    summary = summarise(load_entries([folder]))
    assert summary.agents["dogbot"].seconds_to_threshold.value == pytest.approx(2)
    assert "took up to 2.6× its processor time" in summary.cautions[0]


def test_a_setting_that_an_algorithm_lacks_is_no_difference(tmp_path):
    folder = made_up_study(
        tmp_path / "a", {"dogbot:clip=0.3": [EARLY], "dogbot:algo=trpo": [EARLY]}
    )
    assert list(summarise(load_entries([folder])).differing_settings) == ["algo"]


def test_dogs_keep_their_colours_and_a_crowded_legend_fits_and_tells_labels_apart(tmp_path):
    labels = ["对照组", "实验组", *(f"{n} " + "W" * 150 for n in range(8))]
    curves = {f"dogbot:boxes={n + 1},label={text}": [EARLY] for n, text in enumerate(labels)}
    entries = load_entries([made_up_study(tmp_path / "a", {"puppo": [LATE]} | curves)])
    styles = style.agent_styles(entries)
    assert styles[:2] == style.agent_styles(entries[1::-1])[::-1]
    assert len({tuple(style.values()) for style in styles}) == len(entries)
    figure = plots.convergence_figure(entries)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    box = legend.get_window_extent()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert (
        0 <= box.y0 < box.y1 < figure.axes[-1].bbox.y0 < figure.axes[-1].bbox.y1 - 2.5 * figure.dpi
    )
    first, second = (text.get_text() for text in legend.get_texts()[1:3])
    assert (first, second) == ("… [dogbot_boxes-1] (1 seed)", "… [dogbot_boxes-2] (1 seed)")


def test_agents_with_one_label_are_told_apart_by_what_differs(tmp_path):
    curves = {f"dogbot:label=mine,learning_rate={rate}": [EARLY] for rate in (0.01, 0.02)}
    folder = made_up_study(tmp_path / "a", curves)
    labels = ["mine (learning_rate=0.01)", "mine (learning_rate=0.02)"]
    assert [agent["label"] for agent in api.report(folder)["agents"].values()] == labels
    assert legend_of(folder)[:2] == [f"{label} (1 seed)" for label in labels]
    with (folder / "curves.csv").open() as file:
        assert {row["agent"] for row in csv.DictReader(file)} == set(labels)
    clashing = made_up_study(tmp_path / "b", curves | {f"puppo:label={labels[0]}": [LATE]})
    assert len({entry.label for entry in load_entries([folder, clashing])}) == 5
    assert len({entry.label for entry in load_entries([clashing])}) == 3


def test_a_narrow_terminal_breaks_no_word_or_number_of_a_spec(tmp_path):
    specs = ("puppo-planner:learning_rate=0.001,gamma=0.95", "dogbot:learning_rate=0.002")
    folder = made_up_study(tmp_path / "a", {spec: [EARLY, LATE] for spec in specs})
    for table in tables.findings(summary_of(folder)).tables:
        table.show(console := Console(file=io.StringIO(), width=80))
        shown = console.file.getvalue()
        cells = " ".join(cell for row in (table.header, *table.rows) for cell in row)
        assert set(re.split(r"[\s:,=]+", cells)) <= set(re.split(r"[\s:,=]+", shown))


@dataclass(frozen=True)
class WithSettings(Entry):
    given: dict

    def settings(self):
        return self.given


@pytest.mark.parametrize(
    ("differing", "cautioned", "one_problem"),
    [
        (["eval_randomize", "engine"], ["eval_randomize", "engine"], True),
        (["algo_kwargs.target_kl", "randomize"], [], True),
        (["reward_weights.time", "task_code"], ["reward_weights.time", "task_code"], False),
        (["reward", "reward_weights.time", "reward_code"], ["reward"], False),
        (["task", "task_kwargs.posts", "reward_code"], ["task", "reward_code"], False),
    ],
)
def test_which_differences_make_agents_unlike(differing, cautioned, one_problem, tmp_path):
    (entry,) = load_entries([made_up_study(tmp_path / "a", {"dogbot": [EARLY]})])
    entries = [WithSettings(**vars(entry), given=dict.fromkeys(differing, n)) for n in (0, 1)]
    assert [key for key, _ in unlike(entries)] == cautioned
    assert share_a_problem(entries) == one_problem


def suite_summary(folder, threshold=None):
    tasks = load_suite(suite_folders(folder), threshold)
    return aggregate(tasks, {task: summarise(entries) for task, entries in tasks.items()})


def test_a_suite_refuses_a_task_under_anothers_name_and_writes_nothing(tmp_path):
    for name in ("reach", "maze"):
        made_up_study(tmp_path / name, {"dogbot": [EARLY]}, task="reach")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(api.InputError, match="folder for task=maze, and dogbot has task=reach"):
        api.report(tmp_path, figure=tmp_path / "figures/a.pdf")
    assert set(tmp_path.rglob("*")) == before


def test_a_suite_has_one_threshold_and_says_what_differs_between_tasks(tmp_path):
    made_up_study(tmp_path / "reach", {"dogbot": [LATE]})
    made_up_study(tmp_path / "hoop", {"dogbot": [LATE]}, task="hoop", threshold=0.5, obs="world")
    summary = suite_summary(tmp_path)
    steps = [own.agents["dogbot"].seeds[0].steps_to_threshold for own in summary.tasks.values()]
    assert steps == [3000, 3000]
    assert summary.cautions == [
        "The obs of dogbot differs between tasks (reach: egocentric, hoop: world).",
        "The tasks were run under different thresholds (reach: 90%, hoop: 50%). "
        "This report uses 50% for all of them.",
    ]
    assert {own.threshold for own in suite_summary(tmp_path, 0.7).tasks.values()} == {0.7}


def test_agents_with_one_label_on_different_tasks_are_told_apart(tmp_path):
    made_up_study(tmp_path / "reach", {"dogbot:label=mine": [LATE]})
    made_up_study(tmp_path / "hoop", {"puppo:label=mine": [LATE]}, task="hoop")
    summary = suite_summary(tmp_path)
    assert [agent.label for agent in summary.agents.values()] == ["mine (dogbot)", "mine (puppo)"]
    assert "hoop: mine (dogbot) has not been run." in summary.cautions


def test_a_report_says_how_simulated_dogs_move_and_warns_of_a_winner_that_crawls(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [EARLY], "puppo": [LATE, LATE, [0] * 7]})
    assert "How the simulated dogs move" not in printed(summary_of(folder))
    for seed, contact in enumerate((0.0, 0.3, 0.9)):
        file = folder / f"puppo/seed-{seed}/result.json"
        result = json.loads(file.read_text())
        result["test"] |= {"falls_per_minute": seed, "mean_tilt": 3, "body_contact": contact}
        file.write_text(json.dumps(result))
    said = printed(summary_of(folder))
    assert re.search(r"puppo +1.00 +3.0° +40.0% +– +–", said)
    assert "crawls on 1 of 3 seeds: more than its feet is on the ground in up to 30%" in said


@pytest.mark.parametrize(("dog", "differs"), [("dogbot", False), ("puppo", True)])
def test_a_weight_differs_only_for_a_dog_that_it_acts_on(dog, differs, tmp_path):
    usual = made_up_study(tmp_path / "a", {dog: [EARLY]})
    other = made_up_study(tmp_path / "b", {dog: [EARLY]}, reward_weights={"tilt": 0})
    assert ("reward_weights.tilt differs" in cautions_of(usual, other)) == differs
