import os

import pytest

from dogbench_harness.environ import ONE_THREAD

os.environ.update(ONE_THREAD)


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
