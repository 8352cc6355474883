"""Clips: stored scenes of a dog and its props, which can be drawn with no policy or task."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from dogbench.arena import Block, Prop
from dogbench.sensors.camera import Scene
from dogbench.state import Pose
from dogbench.storage import read_arrays, write_arrays


def write_clip(path: Path, scenes: Sequence[Scene]) -> None:
    columns = {
        "position": [scene.pose.position for scene in scenes],
        "orientation": [scene.pose.orientation for scene in scenes],
        "angles": [scene.pose.angles for scene in scenes],
        "heading": [scene.heading for scene in scenes],
        "target": [scene.target for scene in scenes],
        "props": [[(*p.position, *p.orientation, p.grip) for p in scene.props] for scene in scenes],
    }
    arrays = {name: np.array(column, np.float32) for name, column in columns.items()}
    write_arrays(path, arrays, blocks=[astuple(prop.block) for prop in scenes[0].props])


def read_clip(path: Path) -> list[Scene]:
    arrays, notes = read_arrays(path)
    blocks = [Block(*map(tuple, block)) for block in notes["blocks"]]
    names = ("position", "orientation", "angles", "heading", "props")
    targets = arrays["target"].tolist() if "target" in arrays else [None] * len(arrays["heading"])
    rows = zip(*(arrays[name].tolist() for name in names), targets, strict=True)
    return [
        Scene(
            Pose(*pose),
            heading,
            [Prop(block, p[:3], p[3:7], p[7]) for block, p in zip(blocks, props, strict=True)],
            step=step,
            target=target,
        )
        for step, (*pose, heading, props, target) in enumerate(rows)
    ]
