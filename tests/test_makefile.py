"""What `make` would install, in a folder where nothing is really installed."""

import os
import shutil
import subprocess

import pytest

from helpers import ROOT


def planned(folder, installed, *arguments):
    for name in ("Makefile", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    (folder / ".venv/bin").mkdir(parents=True)
    for name in ("bin/pip", *installed):
        (folder / ".venv" / name).touch()
    command, env = ["make", "--dry-run", *arguments], {"PATH": os.environ["PATH"]}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


@pytest.mark.parametrize("target", ["run", "test", "torch"])
def test_a_plain_command_keeps_the_installed_torch(target, tmp_path):
    assert "torch==" not in planned(tmp_path, ["torch-auto.installed", "run.installed"], target)


@pytest.mark.parametrize(
    ("installed", "arguments", "build"),
    [
        ([], [], "cpu"),
        (["torch-cpu.installed"], ["TORCH=auto"], "auto"),
        (["torch-auto.installed"], ["TORCH=cpu"], "cpu"),
        (["torch-auto.installed"], ["--what-if=constraints.txt"], "auto"),
    ],
)
def test_the_build_that_is_installed(installed, arguments, build, tmp_path):
    assert f"--torch-backend {build} " in planned(tmp_path, installed, "install", *arguments)
