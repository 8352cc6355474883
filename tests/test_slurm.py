"""Against a real Slurm: one node on loopback, started and stopped here."""

import getpass
import os
import shutil
import socket
import subprocess

import psutil
import pytest

from dogbench_harness.store import records
from helpers import QUICK, SMALL, bench, outcomes, start_bench, wait_until

STUDY = (
    "run",
    "--agent",
    f"dogbot:steps=2k,{SMALL}",
    "--agent",
    f"puppo:recipe=shared,steps=16k,envs=4,rollout=1000,{SMALL}",
)
STUDY += ("--seeds", "2", *QUICK)
SITE_VARIABLES = {
    "SBATCH_ACCOUNT": "site",
    "SBATCH_EXPORT": "NONE",
    "SBATCH_JOB_NAME": "another",
    "SBATCH_MEM_PER_CPU": "999999",
    "SBATCH_PARTITION": "cats",
    "SBATCH_TIMELIMIT": "5",
    "SQUEUE_ACCOUNT": "another",
    "SQUEUE_STATES": "SUSPENDED",
}
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=dogs Nodes={host} Default=YES MaxTime=60
"""
pytestmark = [
    pytest.mark.slow,
    pytest.mark.processes,
    pytest.mark.skipif(
        not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch"))) or os.geteuid() != 0,
        reason="needs root and Debian's slurmctld, slurmd and slurm-client",
    ),
    pytest.mark.xdist_group("slurm"),
]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module", autouse=True)
def _cluster(tmp_path_factory):
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().split(".")[0]
    details = {"ports": (free_port(), free_port()), "user": getpass.getuser(), "folder": folder}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, **details))
    with pytest.MonkeyPatch.context() as patch, (folder / "daemons.log").open("w") as log:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        daemons = [
            psutil.Popen([name, "-D"], stdout=log, stderr=log) for name in ("slurmctld", "slurmd")
        ]
        try:
            wait_until(lambda: slurm("sinfo", "-h", "-o", "%t") == "idle", seconds=60)
            yield
            slurm("scancel", "--partition=dogs")
        finally:
            for daemon in daemons:
                daemon.kill()
                daemon.wait()


def test_a_study_with_a_requeued_job_and_a_killed_submitter_equals_the_local_run(tmp_path):
    folder = tmp_path / "on the clüster"
    command = (
        *STUDY,
        "--out",
        folder,
        "--slurm",
        "--slurm-partition",
        "dogs",
        "--slurm-qos",
        "normal",
        "--slurm-minutes",
        "20",
    )
    inside_an_allocation = {"SLURM_CPUS_PER_TASK": "64", "SLURM_MEM_PER_CPU": "999999"}
    inside_an_allocation |= {"SRUN_CPUS_PER_TASK": "64"}
    submitter = start_bench(*command, env=os.environ | inside_an_allocation | SITE_VARIABLES)
    wait_until(lambda: any(map(records.read_progress, folder.glob("puppo*/seed-0"))))
    (puppo,) = folder.glob("puppo*/seed-0")
    task = slurm("squeue", "-h", "-o", "%F").split()[0] + "_2"
    slurm("scancel", "--signal=USR2", task)  # what Slurm sends as the time limit nears
    wait_until(lambda: "Restarts=1" in slurm("scontrol", "show", "job", task))
    shown = slurm("scontrol", "show", "job", task).split()
    assert {"TimeLimit=00:20:00", "Partition=dogs", "Account=site", "MinMemoryNode=4G"} < set(shown)
    interrupted = records.read_run(puppo)
    assert interrupted.status == "unfinished"

    submitter.kill()
    submitter.communicate()
    assert "Slurm is still working" in bench(*STUDY, "--out", folder, ok=False, env=SITE_VARIABLES)
    bench(*command, env=SITE_VARIABLES)
    (script,) = (folder / "slurm").glob("*_submission.sh")
    assert "--qos=normal" in script.read_text()
    assert records.read_run(puppo).curve[: len(interrupted.curve)] == interrupted.curve
    bench(*STUDY, "--out", tmp_path / "local")
    assert outcomes(folder) == outcomes(tmp_path / "local")


@pytest.mark.parametrize(("option", "value"), [("partition", "cats"), ("gpus", "1")])
def test_a_request_that_slurm_refuses_is_reported(option, value, tmp_path):
    said = bench(*STUDY, "--out", tmp_path, "--slurm", f"--slurm-{option}", value, ok=False)
    assert "Slurm refused the jobs" in said
    assert "invalid" in said.lower()


def test_a_suite_goes_out_as_an_array_for_each_task(tmp_path):
    tasks = ("--task", "reach", "--task", "hoop")
    tiny = ("--agent", "dogbot:envs=2", "--steps", "1", "--seeds", "1", *QUICK)
    bench("suite", *tiny, *tasks, "--slurm", "--out", tmp_path)
    for task in tasks[1::2]:
        assert len(list((tmp_path / task / "slurm").glob("*_submission.sh"))) == 1
        assert next((tmp_path / task).glob(f"*/seed-0/{records.RESULT}"))
