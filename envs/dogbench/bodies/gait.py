"""A gait: a frozen network that makes a torque-driven body follow speed and turn commands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from dogbench.arrays import Floats
from dogbench.bodies.mlp import Layers, normalised, run_layers
from dogbench.robots.model import Model
from dogbench.settings import InputError, Settings
from dogbench.storage import read_arrays, write_arrays

GAIT_FILE = "gait.safetensors"
CORGI_GAIT = Path(__file__).with_name(f"corgi-{GAIT_FILE}")


class GaitMetadata(Settings):
    """What a gait was trained for, and what that cost."""

    fingerprint: str
    """A hash that identifies the gait, and changes whenever its motion does."""
    body_fingerprint: str
    top_speed: float = Field(gt=0)
    """The speed that the full forward control asks for, in m/s."""
    seed: int
    steps: int
    seconds: float


@dataclass(frozen=True)
class Gait:
    metadata: GaitMetadata
    mean: Floats
    std: Floats
    layers: Layers

    def torques(self, inputs: Floats) -> Floats:
        """Map inputs (dogs, inputs) to torques (dogs, joints), as shares of each joint's limit."""
        # A matrix product's rounding depends on its shape and layout. So it goes a row at a time,
        # and a spare row gives one dog the layout of a batch.
        rows = np.zeros((len(inputs) + 1, len(self.mean)), np.float32, order="F")
        rows[:-1] = normalised(inputs, self.mean, self.std)
        return run_layers(self.layers, rows[:, None])[:-1, 0].clip(-1, 1)

    def save(self, path: Path) -> None:
        arrays = {"obs_mean": self.mean, "obs_std": self.std}
        for index, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weight_{index}": weight, f"bias_{index}": bias}
        write_arrays(path, arrays, gait=self.metadata.model_dump())


def read_gait(path: Path) -> Gait:
    """Read a gait from its file, or from the folder that `bench gait` wrote."""
    arrays, notes = read_arrays(path / GAIT_FILE if path.is_dir() else path)
    if "gait" not in notes:
        raise InputError(f"{path} is not a gait; `bench gait` trains one")
    count = sum(name.startswith("weight_") for name in arrays)
    layers = [(arrays[f"weight_{index}"], arrays[f"bias_{index}"]) for index in range(count)]
    return Gait(
        GaitMetadata.parse(notes["gait"], path), arrays["obs_mean"], arrays["obs_std"], layers
    )


def gait_for(model: Model, path: Path | None) -> Gait:
    """Read the gait in `path`, or else the corgi's, and check that it was trained on this body."""
    gait = read_gait(path or CORGI_GAIT)
    if gait.metadata.body_fingerprint != model.fingerprint():
        raise InputError(
            f"{path or 'the shipped gait'} was trained on another body; "
            "train one with `bench gait --body FILE`, and name both the body and the gait"
        )
    return gait
