"""Draft a `body.toml` for a quadruped, by trying stances and springs until it stands well."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from dogbench.robots.description import Description, JointSettings
from dogbench.robots.drafting import stability
from dogbench.robots.drafting.legs import find_legs, find_wheels
from dogbench.robots.drafting.macros import relative
from dogbench.robots.drafting.stances import Skeleton, Stance
from dogbench.robots.frames import roll_pitch_yaw
from dogbench.robots.loading import outline
from dogbench.robots.meshes import check_lost_meshes, resolve_meshes
from dogbench.robots.model import STABILITY_MARGIN, Model
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError
from dogbench.state import Pose
from dogbench_urdf import anatomy

_STIFFNESS_FACTORS = (1.0, 1.5, 2.25, 3.5)
"""The multiples of the corgi's scaled springs and dampers to try, in this order."""
_PATIENCE = 9
"""How many more candidates are tried in search of a level one, once one stands firm."""
_MAX_SAG = 0.12
"""How far a robot that stands firm may sink, as a share of its leg's length."""
_DENSITY = 500.0
"""The density assumed for a massless link's bounding box, in kg/m³."""
_CORGI_SIZE = 0.59
"""The longest side of the corgi's bounding box, in metres."""


@dataclass(frozen=True)
class Draft:
    """A drafted model, notes on what was guessed, and the verdict of its trials."""

    model: Model
    notes: list[str]
    verdict: str
    passed: bool
    pose: Pose
    """The pose in which it ended its standing trial."""

    def toml(self, folder: Path) -> str:
        """Return the text of the `body.toml`, with paths relative to `folder`."""
        values = self.model.description.model_dump(exclude_none=True)
        values["urdf"] = relative(self.model.description.urdf, folder)
        values["packages"] = {
            name: relative(path, folder) for name, path in values["packages"].items()
        }
        title = "Drafted by `bench urdf init`. SI units; paths are relative to this file."
        lines = [title, *self.notes, self.verdict]
        header = "".join(f"# {' '.join(line.split())}\n" for line in lines)
        return header + "\n" + tomli_w.dumps({key: value for key, value in values.items() if value})


class _Grade(IntEnum):
    """How well a candidate stands, from worst to best."""

    UNSTABLE = 0
    FALLS = 1
    SAGS = 2
    FIRM = 3
    STAYS_LEVEL = 4


def draft(
    path: Path, feet: Sequence[str] = (), packages: Mapping[str, Path] | None = None
) -> Draft:
    """Return the first candidate that stays level, or else the first of the best grade."""
    urdf = Urdf(path.resolve())
    packages = {name: folder.resolve() for name, folder in (packages or {}).items()}
    lost_meshes = resolve_meshes(urdf, packages)
    legs = find_legs(urdf, feet)
    feet, driven = [leg.foot for leg in legs], [joint for leg in legs for joint in leg.joints]
    check_lost_meshes(urdf, lost_meshes, feet, driven)
    for foot in feet:
        if not len(outline(urdf.links[foot])):
            raise InputError(f"{urdf.path}: link {foot!r} has no collision shape to stand on")
    masses = {link: _guessed_mass(urdf, link) for link in urdf.massless_parts(driven)}
    skeleton = Skeleton(urdf, legs)
    common = {
        "urdf": urdf.path,
        "feet": feet,
        "base_rpy": [round(angle, 6) + 0.0 for angle in roll_pitch_yaw(skeleton.axes)],
        "packages": packages,
        "masses": masses,
    }
    tried: list[tuple[_Grade, Draft]] = []
    for stance, model in _candidates(urdf, skeleton, masses, common):
        tried.append(_try(urdf, model, stance, skeleton.leg_length))
        grades = [grade for grade, _ in tried]
        if _Grade.STAYS_LEVEL in grades or _Grade.FIRM in grades[:-_PATIENCE]:
            break
        if _Grade.UNSTABLE in grades:  # later candidates have springs at least as stiff
            break
    return tried[grades.index(max(grades))][1]


def _try(urdf: Urdf, model: Model, stance: Stance, leg_length: float) -> tuple[_Grade, Draft]:
    """Put one candidate through the trials, with the speed governor if it needs that."""
    standing = stability.try_standing(model)
    shaking_fault = None if standing.fault else stability.try_shaking(model)
    if shaking_fault:
        model = model.with_stepping(model.description.substeps, governed=True)
        standing, shaking_fault = stability.try_standing(model), stability.try_shaking(model)

    is_unstable = model.fewest_substeps() > model.description.substeps
    if is_unstable:
        grade = _Grade.UNSTABLE
    elif standing.fault:
        grade = _Grade.FALLS
    elif standing.sag >= _MAX_SAG * leg_length:
        grade = _Grade.SAGS
    else:
        grade = _Grade.STAYS_LEVEL if stability.stays_level(model) else _Grade.FIRM

    notes = _guesses(urdf, model, stance, leg_length)
    if is_unstable:
        verdict = (
            f"It FAILED: even {model.description.substeps} substeps are too few for its lightest "
            "link. Lower the stiffness and damping of that link's joint."
        )
    elif standing.fault:
        verdict = f"It did NOT stand: {standing.fault}. Check base_rpy, feet, home and stiffness."
    elif shaking_fault:
        verdict = f"It stood, but FAILED when shaken: {shaking_fault}. Check that joint's values."
    else:
        verdict = (
            f"It stood for {stability.STANDING_SECONDS} s with its motors off, sagging "
            f"{standing.sag:.3f} m, and its joints moved within their limits when it was shaken."
        )
    passed = not (is_unstable or standing.fault or shaking_fault)
    if passed and grade != _Grade.STAYS_LEVEL:
        notes.append("Random torques tip it over in every stance tried, so it may learn to crawl.")
    return grade, Draft(model, notes, verdict, passed, standing.pose)


def _candidates(
    urdf: Urdf, skeleton: Skeleton, masses: Mapping[str, float], common: Mapping[str, Any]
) -> Iterator[tuple[Stance, Model]]:
    """Yield the softest springs first, since stiff ones shorten a stride and cost substeps."""
    mass = sum(masses.get(link, urdf.mass(link)) for link in urdf.links)
    rounds = itertools.tee(skeleton.stances(masses), len(_STIFFNESS_FACTORS))
    for factor, stances in zip(_STIFFNESS_FACTORS, rounds, strict=True):
        for index, stance in enumerate(stances):
            if index and skeleton.lowest_link(stance.angles) not in common["feet"]:
                continue
            scale = float(f"{skeleton.size(stance.angles) / _CORGI_SIZE:.2g}")
            joints = _scaled_joints(urdf, stance.angles, mass, skeleton.leg_length, factor)
            description = Description.parse({**common, "joints": joints, "camera_scale": scale})
            model = Model(description, Path())
            substeps = int(np.clip(model.fewest_substeps(STABILITY_MARGIN), 4, 64))
            yield stance, model.with_stepping(substeps, governed=False)


def _guessed_mass(urdf: Urdf, link: str) -> float:
    points = outline(urdf.links[link])
    volume = float(np.ptp(points, axis=0).prod()) if len(points) else 0.0
    return _rounded(max(_DENSITY * volume, 0.05))


def _scaled_joints(
    urdf: Urdf, pose: Mapping[str, float], mass: float, length: float, factor: float
) -> dict[str, JointSettings]:
    """Scale the corgi's joints by dynamic similarity: torque by m·g·L, and time by √(L/g).

    `factor` stiffens only the springs. With stronger motors a robot learns to sprint, and falls.
    """
    corgi, corgi_length = next(iter(anatomy.JOINTS.values())), 2 * anatomy.SEGMENT_LENGTH
    torque = (mass * length) / (anatomy.MASS * corgi_length)
    time = math.sqrt(length / corgi_length)
    joints = {}
    for name, home in pose.items():
        has_speed_limit = math.isfinite(urdf.limit(name, "velocity"))
        joints[name] = JointSettings(
            home=home,
            torque_limit=min(_rounded(corgi.torque_limit * torque), urdf.limit(name, "effort")),
            stiffness=_rounded(corgi.stiffness * torque * factor),
            damping=_rounded(corgi.damping * torque * time * factor),
            speed_limit=None if has_speed_limit else _rounded(corgi.speed_limit / time),
        )
    return joints


def _guesses(urdf: Urdf, model: Model, stance: Stance, length: float) -> list[str]:
    description, joint = model.description, model.joints[0]
    driven = description.joints
    notes = [
        f"feet: {', '.join(description.feet)}, at the ends of {len(driven)} driven joints.",
        f"home: knees {stance.knees}, and {length:.2f} m legs at {stance.extension:.0%}.",
        f"torque_limit {joint.torque_limit:g}, stiffness {joint.stiffness:g}, damping "
        f"{joint.damping:g}: the corgi's, scaled to {model.mass:.1f} kg and to this stance.",
        f"base_rpy: {list(description.base_rpy)}, from the hips, the legs and their names.",
        f"substeps: {description.substeps}, enough to keep those springs stable.",
        f"camera_scale: {description.camera_scale:g}, its size over the corgi's.",
    ]
    if description.governed:
        notes.append("governed: a full torque would take a joint far past its limits otherwise.")
    movable = [name for name, element in urdf.joints.items() if element.get("type") != "fixed"]
    to_feet = {joint for foot in description.feet for joint in urdf.chain(foot)}
    wheels = [name for name in find_wheels(urdf) if name in to_feet]
    lists = {
        "Wheels, locked at zero and walked on; add one under [joints] to drive it": wheels,
        "Locked at zero, as not part of a leg": [
            name for name in movable if name not in (*driven, *wheels)
        ],
        "No angle limits; set lower and upper to add them": [
            j.name for j in model.joints if math.isinf(j.lower)
        ],
        "No speed limit in the URDF, so speed_limit is guessed": [
            name for name, settings in driven.items() if settings.speed_limit
        ],
        "No mass in the URDF, so masses is guessed from the size": list(description.masses),
        "No plausible inertia, so it comes from the shape": model.inertia_from_shape,
        "Collision shapes left out, as missing or unreadable": [
            f"{mesh.link} ({mesh.filename})" for mesh in model.lost_meshes if mesh.collides
        ],
        "Not drawn, as missing or unreadable": sorted(
            {mesh.filename for mesh in model.lost_meshes if not mesh.collides}
        ),
    }
    return notes + [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
