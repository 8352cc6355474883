"""No curve mixes two versions of a user's own code."""

import importlib
import sys

import pytest

from dogbench_harness import api
from dogbench_harness.studies.own_code import fingerprint
from helpers import files_in, jobs_in, run_in_process

REWARD = """
import numpy as np
from my_constants import SCALE

def _scaled(term):
    return SCALE * np.asarray(term)

def reward(step):
    return {name: _scaled(term) for name, term in step.terms.items()}
"""
TINY = {"seeds": 1, "steps": 1, "eval_episodes": 1, "test_episodes": 1, "arena_size": 10}


@pytest.fixture
def code(tmp_path, monkeypatch):
    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "my_reward.py").write_text(REWARD)
    (folder / "my_constants.py").write_text("SCALE = 2\n")
    monkeypatch.syspath_prepend(folder)
    importlib.invalidate_caches()
    yield folder
    for name in ("my_reward", "my_constants"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("file", "edit", "counts"),
    [
        ("my_reward.py", lambda text: text.replace("SCALE *", "-SCALE *"), True),
        ("my_constants.py", lambda text: "SCALE = 3", True),
        ("my_reward.py", lambda text: text + "SCALE += 1", True),
        (
            "my_reward.py",
            lambda text: f'"""Mine."""\n{text}  # a note'.replace("\n", "\r\n"),
            False,
        ),
        ("my_reward.py", lambda text: text + "import math\ndef other(step): math.pi", False),
        ("my_reward.py", lambda text: text + "if __name__ == '__main__': print(1)", False),
    ],
)
def test_a_fingerprint_follows_what_the_code_does(file, edit, counts, code):
    before = fingerprint("reward", "my_reward:reward")
    (code / file).write_text(edit((code / file).read_text()), newline="")
    assert (fingerprint("reward", "my_reward:reward") != before) == counts


def test_edited_code_is_refused_by_the_next_command_and_by_a_waiting_job(code, tmp_path):
    out, spec = tmp_path / "out", "dogbot:reward=my_reward:reward"
    jobs = jobs_in(out, spec, **TINY)
    (code / "my_constants.py").write_text("SCALE = -100")
    before = files_in(out)
    with pytest.raises(api.InputError, match="the code of its reward has been edited"):
        api.run(spec, seed=1, out=out)
    assert files_in(out) == before
    (failure,) = run_in_process(jobs, 1, lambda: None, lambda _: False).values()
    assert "the code of reward my_reward:reward has been edited" in failure


def test_code_that_no_job_could_import_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "pay", lambda step: step.terms, raising=False)
    with pytest.raises(api.InputError, match=r"notebook.*write reward=mine:pay"):
        api.run("dogbot:reward=__main__:pay", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    api.Recorder("dogbot", name="a", reward="__main__:pay", out=tmp_path / "out").close()


@pytest.mark.processes
def test_a_job_finds_code_wherever_the_command_did(code, tmp_path):
    summary = api.run("dogbot", reward="my_reward:reward", out=tmp_path / "out", **TINY)
    assert summary["agents"]["dogbot"]["seeds"][0]["status"] == "finished"


def test_a_task_cannot_join_a_suite_with_edited_code(code, tmp_path):
    agent, out = "dogbot:reward=my_reward:reward", tmp_path / "suite"
    jobs_in(out / "reach", agent, seeds=1)
    api.suite(agent, tasks="hoop", out=out, dry_run=True, quiet=True)
    (code / "my_constants.py").write_text("SCALE = 3\n")
    with pytest.raises(api.InputError, match="reward has been edited"):
        api.suite(agent, tasks="hoop", out=out, quiet=True)
