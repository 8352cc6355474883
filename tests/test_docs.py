"""The manual's snippets run, its commands exist, and its links lead somewhere."""

import re
import shlex
from functools import partial

import pytest

from dogbench_harness import api
from dogbench_harness.cli import app
from dogbench_harness.speed import commands
from dogbench_harness.store.folders import read_runs
from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def bench_lines(code):
    words = (shlex.split(line, comments=True) for line in code.splitlines())
    return [line[1:] for line in words if line[:1] == ["bench"]]


def follow(name, languages, shorten=lambda code: code):
    for language, code in blocks(ROOT / "docs" / name, languages):
        if language == "python":
            exec(code, {})
        else:
            for arguments in bench_lines(shorten(code)):
                app(arguments, exit_on_error=False)


@pytest.mark.slow
@pytest.mark.figures
def test_the_tutorial_ends_in_a_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    less = partial(re.sub, r"--seeds \d+ --steps \S+", "--seeds 2 --steps 2k")  # the same path
    follow("tutorial.md", "sh|python", less)
    assert {runs[0].config.agent.steps for runs in read_runs(tmp_path / "runs/hold")} == {2000}
    assert "Verdict" in capsys.readouterr().out
    made = ("fetch.mp4", "runs/hold/report.html", "hold.pdf", "hold.png")
    assert all((tmp_path / name).stat().st_size > 10_000 for name in made)


@pytest.mark.slow
def test_the_other_snippets_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("api.md", "datasets.md", "environments.md", "notebooks.md", "own-learners.md"):
        follow(name, "python")
    assert all((tmp_path / f"runs/{name}/report.html").exists() for name in ("api", "mine"))


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in api.__all__ if not re.search(f"`{name}[(`]", reference)] == []


def test_every_command_that_is_shown_or_timed_parses():
    shown = [line for page in PAGES for _, code in blocks(page, "sh") for line in bench_lines(code)]
    assert len(shown) > 40
    for arguments in (*shown, *map(shlex.split, commands.COMMANDS)):
        app.parse_args(arguments, exit_on_error=False)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
