"""A report's parts for a paper."""

import csv
import re

import pytest
from PIL import Image

from dogbench_harness import api
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.report import plots, writing
from helpers import bench, made_up_study

NASTY = r"=cmd() $x_1$ & 5% \input{a} --#"


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A run folder whose reports draw only the figure for print."""
    monkeypatch.setattr(writing, "write_figure", lambda *_: b"")
    curves = {f'dogbot:label="{NASTY}"': [[0, 1, 1], [0, 0.5, 1]], "puppo": [[0, 0, 0.9]] * 2}
    return made_up_study(tmp_path / "study", curves)


@pytest.mark.figures
def test_labels_stay_text_in_the_table_in_latex_and_in_the_figure(study):
    bench("report", study, "--figure", study / "one.svg")
    with (study / "curves.csv").open() as file:
        rows = [(r["agent"], r["seed"], r["step"], r["eval_success"]) for r in csv.DictReader(file)]
    assert len(rows) == 12
    assert rows[4] == (f"'{NASTY}", "1", "1000", "0.5")
    escaped = r"{=cmd() \$x\_1\$ \& 5\% {\textbackslash}input\{a\} -{}-\#} & {1 of 2}"
    assert escaped in (study / "convergence.tex").read_text()
    svg = (study / "one.svg").read_text()
    assert re.search(r"<text[^>]*>=cmd\(\) \$x_1\$ &amp; 5%", svg)
    assert 'width="237.6pt"' in svg  # one column


@pytest.mark.figures
def test_a_figure_has_the_size_asked_for_and_replaces_nothing(study, tmp_path):
    api.report(study, figure=tmp_path / "a.png", panels="return, success", size="17.78x7.62cm")
    assert Image.open(tmp_path / "a.png").size == (2100, 900)
    api.report(study, figure=tmp_path / "a.pdf")
    assert b"/CIDFontType2" in (pdf := (tmp_path / "a.pdf").read_bytes())
    assert b"/Type3" not in pdf
    for settings, message in (
        ({"figure": tmp_path / "a.pdf"}, "exists; add --force"),
        ({"figure": tmp_path / "b.jpg"}, "should end in .pdf or .svg or .png"),
        ({"figure": tmp_path / "b.pdf", "panels": "sucess"}, "did you mean 'success'"),
        ({"figure": tmp_path / "b.pdf", "size": "3,3x2"}, "a size is written like"),
        ({"figure": tmp_path / "b.pdf", "size": "1x1"}, "a panel needs 1.5 inches"),
        ({"size": "3x2"}, "are for --figure"),
    ):
        with pytest.raises(api.InputError, match=message):
            api.report(study, **settings)


@pytest.mark.figures
def test_a_legend_that_does_not_fit_is_refused_before_anything_is_written(tmp_path):
    folder = made_up_study(tmp_path / "a", {f"dogbot:hold={n}": [[0, 1, 1]] for n in range(1, 6)})
    before = set(tmp_path.rglob("*"))
    with pytest.raises(api.InputError, match="raise the --size"):
        api.report(folder, figure=tmp_path / "a.pdf", size="1.5x1.5")
    assert set(tmp_path.rglob("*")) == before


def test_a_curves_csv_of_the_users_own_is_not_replaced(tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]})
    (folder / "curves.csv").write_text("mine")
    with pytest.raises(api.InputError, match=r"curves\.csv is not a report's"):
        api.report(folder)


def test_the_ladder_ranks_agents_and_shows_every_seed_and_bound(tmp_path):
    curves = {"puppo": [[0, 0, 0.9, 1], [0, 0, 0, 0]], "dogbot": [[0, 1, 1, 1]] * 2 + [[1] * 4]}
    curves["dogbot:hold=2"] = [[0, 0, 0.9, 1]] * 3
    curves["dogbot:hold=3"] = [[1] * 4]
    entries = load_entries([made_up_study(tmp_path / "a", curves)])
    (panel,) = plots.convergence_figure(entries, printed=plots.Print(["ladder"], (4, 4))).axes
    labels = [label.get_text() for label in panel.get_yticklabels()]
    assert labels == ["dogbot:hold=3", "dogbot", "dogbot:hold=2", "puppo"]
    assert [text.get_text() for text in panel.texts] == [" untrained", "≤ 1k", "2k", "≥ 2.45k"]
    seeds = [
        (int(row), line.get_marker(), round(steps))
        for line in panel.lines
        if line.get_marker() in "o<>"
        for steps, row in line.get_xydata()
    ]
    untrained = round(panel.get_xlim()[0])
    assert seeds == [
        (0, "<", untrained),
        (1, "<", untrained),
        *[(1, "o", 1000)] * 2,
        *[(2, "o", 2000)] * 3,
        (3, "o", 2000),
        (3, ">", 3000),
    ]
