import os
from contextlib import nullcontext
from unittest import mock

import pytest

from dogbench_harness.environ import ONE_THREAD

os.environ.update(ONE_THREAD)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Jobs run in the test's own process, in its fixtures too, unless it is marked `processes`."""
    from helpers import run_in_process  # loads torch, which must follow ONE_THREAD

    in_process = mock.patch("dogbench_harness.jobs.local.run_locally", run_in_process)
    with nullcontext() if item.get_closest_marker("processes") else in_process:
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
