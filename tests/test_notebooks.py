"""Results in a notebook: their tables, figure and repr, and the notebook that comes with them."""

import json
import pickle

import nbformat
import pandas
import pytest
from nbclient import NotebookClient

from dogbench_harness import api
from helpers import ROOT, made_up_study

EARLY, LATE = [0, 0, 1, 1, 1, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1, 1, 1]
NOTEBOOK = ROOT / "examples/notebook.ipynb"


@pytest.fixture
def folder(tmp_path):
    curves = {"dogbot:label=<b>$A$": [EARLY, EARLY], "puppo": [LATE, [0] * 9]}
    return made_up_study(tmp_path / "study", curves, steps=8000)


def test_results_are_still_the_summary(folder):
    results = api.report(folder, quiet=True)
    stored = json.loads((folder / "summary.json").read_text())
    assert json.loads(json.dumps(results)) | {"format": stored["format"]} == stored
    assert pickle.loads(pickle.dumps(results)) == results


def test_curves_and_seeds_are_tables(folder):
    results = api.report(folder, quiet=True)
    written = pandas.read_csv(folder / "curves.csv")
    assert list(results.curves) == list(written)
    numbers = ["seed", "step", "eval_success", "normalised_return", "train_return"]
    pandas.testing.assert_frame_equal(results.curves[numbers], written[numbers])
    seeds = results.seeds
    assert seeds["steps_to_threshold"].isna().tolist() == [False, False, False, True]
    assert seeds.groupby("dog")["test_success"].mean().to_dict() == {"dogbot": 1, "puppo": 0.5}


def test_a_suites_tables_name_the_task(tmp_path):
    for task in ("reach", "hoop"):
        made_up_study(tmp_path / task, {"dogbot": [EARLY, LATE]}, task=task)
    results = api.report(tmp_path, quiet=True)
    assert results.seeds["task"].tolist() == ["reach", "reach", "hoop", "hoop"]
    assert len(results.curves) == 36
    assert [panel.get_title("left") for panel in results.figure().axes] == ["reach", "hoop"]


def test_the_repr_is_short_and_a_label_stays_text(folder):
    results = api.report(folder, quiet=True)
    assert len(repr(results).splitlines()) < 15
    assert results["verdict"] in repr(results)
    assert "&lt;b&gt;$A$" in results._repr_html_()


def test_the_figure_can_be_edited(folder):
    figure = api.report(folder, quiet=True).figure("success", size="5x3")
    before = figure._repr_png_()
    figure.axes[0].set_title("Mine")
    assert figure._repr_png_() != before
    assert figure.get_size_inches().tolist() == [5, 3]


def test_the_latex_table_has_the_ratio_and_the_final_success(tmp_path):
    folder = made_up_study(tmp_path / "study", {"dogbot": [EARLY] * 2, "puppo": [LATE] * 2})
    ratio = api.report(folder, quiet=True)["comparisons"][0]["steps_ratio"]["value"]
    row = next(x for x in (folder / "convergence.tex").read_text().splitlines() if "{puppo}" in x)
    *_, of_ratio, of_success = row.split(" & ")
    assert of_ratio.startswith(f"{{{ratio:.3g}")
    assert of_success.startswith(r"{100.0\%}")


def test_the_notebook_is_stored_without_outputs():
    cells = nbformat.read(NOTEBOOK, 4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.slow
def test_the_notebook_ends_in_a_figure_and_a_video_with_no_warning(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=400, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data for data in shown)
    assert any("<video" in data.get("text/html", "") for data in shown)
