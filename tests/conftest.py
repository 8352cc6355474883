import os
from contextlib import ExitStack
from unittest import mock

import pytest

from dogbench_harness.environ import ONE_THREAD

os.environ.update(ONE_THREAD)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Spare a test and its fixtures the seconds of a job's process, and of a report's figures.

    The marks `processes` and `figures` bring those back. A slow test always draws its figures.
    """
    from helpers import render_nothing, run_in_process  # loads torch, which follows ONE_THREAD

    stand_ins = [
        ("processes", mock.patch("dogbench_harness.jobs.local.run_locally", run_in_process))
    ]
    if not item.get_closest_marker("slow"):
        stand_ins += [
            ("figures", mock.patch("dogbench_harness.report.style.render", render_nothing)),
            ("figures", mock.patch("dogbench_harness.report.clips.draw", return_value=b"\xff")),
        ]
    with ExitStack() as stack:
        for mark, stand_in in stand_ins:
            if not item.get_closest_marker(mark):
                stack.enter_context(stand_in)
        return (yield)


@pytest.fixture(autouse=True)
def _no_real_wandb(monkeypatch, tmp_path_factory):
    """No test can see the user's credentials or settings, or reach the hosted service."""
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("wandb-home")
    monkeypatch.setenv("NETRC", str(home / "netrc"))
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(home))
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
