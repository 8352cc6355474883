"""Labels in the LaTeX table."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from dogbench_harness.report.latex_text import escape, left_as_they_are
from dogbench_harness.report.publishing import latex


def table_of(*labels):
    rows = [(label, "1") for label in labels]
    return latex(SimpleNamespace(title="Steps", header=("agent", "seeds"), rows=rows), [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|b", r"a{\textbar}b"),
        ("í", r"\'{\i}"),
        ("e\N{COMBINING ACUTE ACCENT}", r"\'{e}"),
        ("ą", r"{\fontencoding{T1}\selectfont\k{a}}"),
        ("---", "-{}-{}-"),
    ],
)
def test_a_character_prints_as_itself(text, expected):
    assert escape(text) == expected


def test_another_script_is_kept_and_named():
    table = table_of("犬 я é")
    assert r"{犬 я \'{e}}" in table
    assert "a font or a package for these characters: я 犬.\n" in table
    assert "% It needs \\usepackage{booktabs}.\n" in table_of("Zażółć «gęślą» ș <γ|≥>")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_every_character_that_is_promised_compiles_with_booktabs_alone(tmp_path):
    known = "".join(each for each in map(chr, range(0x3000)) if not left_as_they_are(each))
    labels = [known[start : start + 30] for start in range(0, len(known), 30)]
    (tmp_path / "table.tex").write_text(table_of("[first]", "*second", *labels))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
