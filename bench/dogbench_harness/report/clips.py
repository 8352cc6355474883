"""A short video of each agent's final policy, drawn from the poses that its job stored."""

import hashlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dogbench.arena import Arena
from dogbench.rendering.clips import read_clip
from dogbench.rendering.expression import all_expressed
from dogbench.rendering.spectator import SpectatorCamera
from dogbench.sensors.camera import CameraSettings
from dogbench.settings import InputError
from dogbench.storage import write_atomically
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.store import records
from dogbench_harness.store.records import Run

CACHE = ".clips"
"""The folder, beside a report, that holds its videos under the hashes of their poses."""
_CAMERA = CameraSettings(320, 240, behind=1.1, above=0.4, tilt=8, orbit=65)
"""It looks from the side, where a crawl shows."""


@dataclass(frozen=True)
class Clip:
    run: Run
    caption: str
    file: Path


def clips_of(entries: Sequence[Entry], out: Path) -> list[Clip]:
    """A video of each agent's first finished seed. Only those that `out` lacks are drawn."""
    clips = []
    for entry in entries:
        for run in entry.finished[:1]:
            # The run may have stored no poses, or its body may have moved.
            with suppress(InputError, FileNotFoundError):
                poses = (run.folder / records.CLIP).read_bytes()
                file = out / CACHE / f"{hashlib.sha256(poses).hexdigest()[:16]}.mp4"
                if not file.exists():
                    video = draw(run)
                    file.parent.mkdir(exist_ok=True)
                    write_atomically(file, video)
                clips.append(Clip(run, f"{entry.label}, seed {run.config.seed}", file))
    for stale in set((out / CACHE).glob("*.mp4")) - {clip.file for clip in clips}:
        stale.unlink()
    return clips


def draw(run: Run) -> bytes:
    from dogbench.rendering.video import ENCODERS  # loads FFmpeg

    options, scenes = run.config.agent.options, read_clip(run.folder / records.CLIP)
    camera = SpectatorCamera(options.make_model(), Arena(options.arena_size), _CAMERA)
    with closing(camera):
        return ENCODERS[".mp4"](map(camera.render, all_expressed(scenes)))
