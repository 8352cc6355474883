"""The built wheel, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from helpers import QUICK, ROOT


@pytest.mark.slow
def test_the_wheel_runs_in_a_folder_with_packages_of_its_own(tmp_path):
    venv.create(tmp_path / "env")
    site = tmp_path / "env" / os.path.relpath(sysconfig.get_path("purelib"), sys.prefix)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", tmp_path / "env/bin/python"]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl")], check=True
    )
    # The dependencies are borrowed. A plain path does not bring the checkout's editable install.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    installed = {path.name for path in site.iterdir() if (path / "__init__.py").exists()}
    assert installed == {"dogbench", "dogbench_urdf", "dogbench_baselines", "dogbench_harness"}

    work = tmp_path / "work"
    for name in ("envs", "baselines", "bench", "urdf"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    agents = ["--agent", "dogbot", "--agent", "puppo:envs=2"]
    run = ["run", *agents, "--steps", "1", "--seeds", "1", "--out", "out", "--reference", *QUICK]
    subprocess.run([tmp_path / "env/bin/bench", *run], cwd=work, check=True)
    subprocess.run([tmp_path / "env/bin/dogbench", "urdf", "export", "corgi"], cwd=work, check=True)
    fetch = ["eval", "puppo-planner", "--task", "fetch", "--episodes", "1", "--arena-size", "20"]
    subprocess.run([tmp_path / "env/bin/bench", *fetch], cwd=work, check=True)
    assert "reference: puppo" in (work / "out/convergence.svg").read_text()
    assert (work / "out/report.html").exists()
    assert (work / "corgi/corgi.png").exists()
