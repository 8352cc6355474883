"""Draft a `body.toml` for someone's quadruped."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w
from scipy.spatial.transform import Rotation

from dogbench.drafting import standing
from dogbench.drafting.legs import STANDING_EXTENSION, Leg, Skeleton, find_legs
from dogbench.robots.description import Description, JointSettings
from dogbench.robots.model import MARGIN, Model
from dogbench.robots.urdf import Urdf
from dogbench_urdf import anatomy

_STIFFENINGS = (1.0, 1.5, 2.25, 3.5)
"""Tried in turn, until the robot stands without sagging too far."""
_MAX_SAG = 0.12
"""As a share of the leg's length."""
_DENSITY = 500.0
"""Kilograms in each cubic metre of the box around a link that has no mass."""


@dataclass(frozen=True)
class Draft:
    description: Description
    notes: list[str]
    """What was guessed, and last whether the robot stood."""
    stood: bool

    def toml(self, folder: Path) -> str:
        """The file's text, with paths relative to the `folder` that it is for."""

        def relative(path: Path) -> str:
            if path.drive != folder.resolve().drive:  # on Windows, no relative path leads there
                return path.as_posix()
            return Path(os.path.relpath(path, folder.resolve())).as_posix()

        values = self.description.model_dump(exclude_none=True)
        values["urdf"] = relative(self.description.urdf)
        values["packages"] = {name: relative(path) for name, path in values["packages"].items()}
        lines = ["Drafted by `bench urdf init`. SI units; paths are relative to this file."]
        header = "".join(f"# {' '.join(line.split())}\n" for line in lines + self.notes)
        return header + "\n" + tomli_w.dumps({key: value for key, value in values.items() if value})


def draft(
    path: Path, feet: Sequence[str] = (), packages: Mapping[str, Path] | None = None
) -> Draft:
    urdf = Urdf(path.resolve())
    legs = find_legs(urdf, feet)
    driven = [joint for leg in legs for joint in leg.joints]
    description = Description(
        urdf=urdf.path,
        feet=tuple(leg.foot for leg in legs),
        packages={name: folder.resolve() for name, folder in (packages or {}).items()},
        masses=dict.fromkeys(urdf.weightless_parts(driven), 1.0),
        joints={
            joint: JointSettings(home=float(np.clip(0, *urdf.angle_range(joint))), torque_limit=1)
            for joint in driven
        },
    )
    skeleton = Skeleton(Model(description, Path()), legs)
    volumes = {
        link: float(np.ptp(skeleton.box(link), axis=0).prod()) for link in description.masses
    }
    masses = {link: _figures(max(_DENSITY * volume, 0.05)) for link, volume in volumes.items()}
    description = description.model_copy(update={"masses": masses})
    skeleton = Skeleton(Model(description, Path()), legs)

    axes = skeleton.upright()
    with warnings.catch_warnings(action="ignore"):  # at gimbal lock, any of the answers will do
        base_rpy = tuple(
            round(float(a), 6) + 0.0 for a in Rotation.from_matrix(axes).as_euler("xyz")
        )
    length, pose = skeleton.leg_length(axes), skeleton.standing_pose(axes)
    for stiffening in _STIFFENINGS:
        joints = _scaled_joints(urdf, pose, skeleton.model.mass, length, stiffening)
        description = description.model_copy(update={"base_rpy": base_rpy, "joints": joints})
        substeps = int(np.clip(Model(description, Path()).fewest_substeps(MARGIN), 4, 64))
        description = description.model_copy(update={"substeps": substeps})
        model = Model(description, Path())
        stance = standing.try_standing(model)
        if not stance.fault and stance.sag < _MAX_SAG * length:
            break
    verdict = (
        f"It did NOT stand: {stance.fault}. Check base_rpy, feet, home and stiffness."
        if stance.fault
        else f"It stood for {standing.SECONDS} s with its motors off, sagging {stance.sag:.3f} m."
    )
    return Draft(description, [*_guesses(urdf, model, legs, length), verdict], not stance.fault)


def _scaled_joints(
    urdf: Urdf, pose: Mapping[str, float], mass: float, length: float, stiffening: float
) -> dict[str, JointSettings]:
    """The corgi's, by dynamic similarity: torque goes with m·g·L and time with √(L/g)."""
    corgi, corgi_length = next(iter(anatomy.JOINTS.values())), 2 * anatomy.SEGMENT_LENGTH
    torque = stiffening * (mass * length) / (anatomy.MASS * corgi_length)
    time = math.sqrt(length / corgi_length)
    return {
        name: JointSettings(
            home=round(home, 3) + 0.0,
            torque_limit=min(_figures(corgi.torque_limit * torque), urdf.limit(name, "effort")),
            stiffness=_figures(corgi.stiffness * torque),
            damping=_figures(corgi.damping * torque * time),
            speed_limit=(
                _figures(corgi.speed_limit / time)
                if urdf.limit(name, "velocity") == math.inf
                else None
            ),
        )
        for name, home in pose.items()
    }


def _guesses(urdf: Urdf, model: Model, legs: Sequence[Leg], length: float) -> list[str]:
    description, joint = model.description, model.joints[0]
    driven = description.joints
    notes = [
        f"feet: {', '.join(leg.foot for leg in legs)}, at the ends of {len(driven)} driven joints.",
        f"home: feet set wide, with {length:.2f} m legs at {STANDING_EXTENSION:.0%}.",
        f"torque_limit {joint.torque_limit:g}, stiffness {joint.stiffness:g}, damping "
        f"{joint.damping:g}: the corgi's, scaled to {model.mass:.1f} kg and these legs.",
        f"base_rpy: {list(description.base_rpy)}, from the hips, the legs and their names.",
        f"substeps: {description.substeps}, enough to keep those springs stable.",
    ]
    lists = {
        "Locked at zero, as not part of a leg": [
            name
            for name, j in urdf.joints.items()
            if name not in driven and j.get("type") != "fixed"
        ],
        "No angle limits; set lower and upper to add them": [
            j.name for j in model.joints if math.isinf(j.lower)
        ],
        "No speed limit in the URDF, so speed_limit is guessed": [
            name for name, settings in driven.items() if settings.speed_limit
        ],
        "No mass in the URDF, so masses is guessed from the size": list(description.masses),
        "No usable inertia in the URDF, so it comes from the shape": model.inertia_from_shape,
        "Not drawn, as missing or unreadable": sorted(set(model.undrawn)),
    }
    return notes + [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]


def _figures(value: float) -> float:
    return float(f"{value:.3g}")
