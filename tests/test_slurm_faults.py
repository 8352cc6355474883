"""A cluster that misbehaves, without a cluster."""

import itertools
import os
import re

import pytest

from dogbench_harness import api
from dogbench_harness.jobs import slurm
from dogbench_harness.store import folders, records
from dogbench_harness.studies.study import SlurmSettings
from helpers import made_up_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """With a clock that jumps ten seconds whenever it is read."""
    clock = itertools.count(step=10)
    monkeypatch.setattr(slurm.time, "monotonic", lambda: next(clock))
    return made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]})


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a shell script in place of one of Slurm's commands."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


def test_a_failing_squeue_is_given_up_on(study, stand_in, monkeypatch):
    (study / slurm.LOGS).mkdir()
    stand_in("squeue", "echo no controller >&2; exit 1")
    waits = []
    monkeypatch.setattr(slurm.time, "sleep", waits.append)
    with pytest.raises(api.InputError, match=r"squeue fails \(no controller\)"):
        slurm.wait([study], lambda: None)
    assert len(waits) > 5


def test_a_result_that_is_slow_to_show_is_waited_for(study, monkeypatch):
    (job,) = folders.stored_jobs(study, "dogbot")
    late = (job.folder / records.RESULT).rename(job.folder / "on its way")
    monkeypatch.setattr(slurm.time, "sleep", lambda _: late.rename(job.folder / records.RESULT))
    slurm._await_files([job])
    assert job.finished


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({}, {"ACCOUNT", "CONSTRAINT", "GPUS_PER_NODE", "PARTITION", "QOS", "TIMELIMIT"}),
        (
            {"partition": "dogs", "minutes": 60, "qos": None},
            {"ACCOUNT", "CONSTRAINT", "GPUS_PER_NODE", "QOS"},
        ),
        ({"account": "mine", "qos": "low", "gpus": 0}, {"CONSTRAINT", "PARTITION", "TIMELIMIT"}),
    ],
)
def test_a_site_default_applies_only_where_no_option_is_given(
    given, kept, study, stand_in, tmp_path, monkeypatch
):
    defaults = ("ACCOUNT", "CONSTRAINT", "GPUS_PER_NODE", "PARTITION", "QOS", "TIMELIMIT")
    for name in (*defaults, "JOB_NAME", "NO_REQUEUE", "WAIT"):
        monkeypatch.setenv(f"SBATCH_{name}", "1")
    stand_in("sbatch", f"env > '{tmp_path}/seen'; echo Submitted batch job 7")
    stand_in("srun", "")
    slurm._submit(folders.stored_jobs(study, "dogbot"), study, SlurmSettings.parse(given))
    assert set(re.findall(r"^SBATCH_(\w+)", (tmp_path / "seen").read_text(), re.MULTILINE)) == kept
    assert os.environ["SBATCH_JOB_NAME"] == "1"


def test_no_filter_hides_jobs_from_waiting_or_cancelling(study, stand_in, tmp_path, monkeypatch):
    (study / slurm.LOGS).mkdir()
    for name in ("SQUEUE_STATES", "SCANCEL_STATE", "SBATCH_CLUSTERS"):
        monkeypatch.setenv(name, "other")
    stand_in(
        "squeue", 'echo CLUSTER: other; [ "$SQUEUE_STATES$SLURM_CLUSTERS" = other ] && echo 7_0'
    )
    stand_in("scancel", f"echo $SCANCEL_STATE/$SLURM_CLUSTERS > '{tmp_path}/seen'")

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        slurm.wait([study], interrupt)
    assert (tmp_path / "seen").read_text() == "/other\n"
    stand_in("squeue", "echo CLUSTER: other")
    assert not slurm.is_queued(study)
