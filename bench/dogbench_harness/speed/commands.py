"""How long each command takes in a fresh process, with little to do and with a lot."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from dogbench.storage import write_json
from dogbench_harness.analysis.reference import CURVES
from dogbench_harness.report.tables import Table
from dogbench_harness.speed.timing import timed
from dogbench_harness.store import folders, records

_LEAST = "--seeds 1 --steps 1 --eval-episodes 1 --test-episodes 1"
COMMANDS = (
    "--help",
    "run --agent dogbot:no_such_key=1",
    f"run --agent dogbot {_LEAST}",
    "run --agent dogbot --seeds 1 --out converged",
    f"suite --agent dogbot {_LEAST}",
    "tune --agent dogbot --trials 1 --finalists 1 --seeds 1 --steps 2k --out search",
    "gait --steps 1 --out gait",
    "eval dogbot --episodes 10",
    "eval dogbot --episodes 10000",
    "eval puppo --episodes 1",
    "eval puppo --episodes 20",
    "eval puppo-camera --episodes 1",
    "report 5-seeds",
    "report 50-seeds",
    "play dogbot --distance 5 --video round.mp4",
    "play dogbot --distance 5 --video round.gif",
    "play puppo --motion round.glb",
    "export puppo --onnx puppo.onnx",
    "urdf export corgi",
)
_REFUSED = COMMANDS[1]


def _copy_reference(folder: Path, seeds: int) -> None:
    """Make a run folder with this many seeds of DogBot and Puppo, by copying published ones."""
    manifest = folders.read_manifest(source := CURVES / "default")
    agents = {agent: list(range(seeds)) for agent in ("dogbot", "puppo")}
    for agent in agents:
        jobs = folders.stored_jobs(source, agent)
        for seed in range(seeds):
            job = jobs[seed % len(jobs)]
            copy = shutil.copytree(job.folder, folders.seed_folder(folder, agent, seed))
            records.write_config(copy, job.config.model_copy(update={"seed": seed}))
    write_json(folder / folders.MANIFEST, manifest.model_dump() | {"agents": agents})


def _run(command: str, folder: str) -> None:
    arguments = [sys.executable, "-m", "dogbench_harness", *shlex.split(command)]
    subprocess.run(arguments, cwd=folder, capture_output=True, check=command != _REFUSED)


def table() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        for seeds in (5, 50):
            _copy_reference(Path(folder, f"{seeds}-seeds"), seeds)
        rows = [[f"bench {c}", f"{timed(partial(_run, c, folder)):.2f}"] for c in COMMANDS]
    return Table("Commands, from start to end", ("command", "seconds"), rows)
