"""Draft a `body.toml` for someone's quadruped."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from dogbench.robots.description import Description, JointSettings
from dogbench.robots.drafting import stability
from dogbench.robots.drafting.legs import find_legs
from dogbench.robots.drafting.macros import relative
from dogbench.robots.drafting.stances import Skeleton, Stance
from dogbench.robots.frames import roll_pitch_yaw
from dogbench.robots.loading import outline
from dogbench.robots.model import MARGIN, Model
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError
from dogbench.state import Pose
from dogbench_urdf import anatomy

_STIFFENINGS = (1.0, 1.5, 2.25, 3.5)
"""Tried in turn with each stance, until the robot stands without sagging too far."""
_PATIENCE = 9
"""Further stances that are tried for steadiness, once one stands firm."""
_MAX_SAG = 0.12
"""As a share of the leg's length."""
_DENSITY = 500.0
"""Kilograms in each cubic metre of the box around a link that has no mass."""
_CORGI_SIZE = 0.59
"""The longest side of the box around its collision shapes."""


@dataclass(frozen=True)
class Draft:
    notes: list[str]
    """What was guessed, and last how the trials went."""
    fault: str | None
    model: Model
    pose: Pose
    """In which it ended its standing."""

    def toml(self, folder: Path) -> str:
        """The file's text, with paths relative to the `folder` that it is for."""
        values = self.model.description.model_dump(exclude_none=True)
        values["urdf"] = relative(self.model.description.urdf, folder)
        values["packages"] = {
            name: relative(path, folder) for name, path in values["packages"].items()
        }
        lines = ["Drafted by `bench urdf init`. SI units; paths are relative to this file."]
        header = "".join(f"# {' '.join(line.split())}\n" for line in lines + self.notes)
        return header + "\n" + tomli_w.dumps({key: value for key, value in values.items() if value})


@dataclass(frozen=True)
class _Attempt:
    stance: Stance
    model: Model
    standing: stability.Standing
    shaking: str | None
    """What went wrong when it was shaken."""
    firm: bool
    steady: bool


def draft(
    path: Path, feet: Sequence[str] = (), packages: Mapping[str, Path] | None = None
) -> Draft:
    """The first stance that stands firm and steady, or else the first that comes nearest."""
    urdf = Urdf(path.resolve())
    packages = {name: folder.resolve() for name, folder in (packages or {}).items()}
    urdf.resolve_meshes(packages)
    legs = find_legs(urdf, feet)
    for foot in (leg.foot for leg in legs if not len(outline(urdf.links[leg.foot]))):
        raise InputError(f"{path}: link {foot!r} has no collision shape that could be a foot")
    driven = [joint for leg in legs for joint in leg.joints]
    masses = {link: _guessed_mass(urdf, link) for link in urdf.weightless_parts(driven)}
    skeleton = Skeleton(urdf, legs)
    fixed = {
        "urdf": urdf.path,
        "feet": [leg.foot for leg in legs],
        "base_rpy": [round(angle, 6) + 0.0 for angle in roll_pitch_yaw(skeleton.axes)],
        "packages": packages,
        "masses": masses,
    }
    tried = []
    for stance, model in _candidates(urdf, skeleton, masses, fixed):
        standing = stability.try_standing(model)
        if shaking := None if standing.fault else stability.try_shaking(model):
            model = _changed(model, governed=True)
            standing, shaking = stability.try_standing(model), stability.try_shaking(model)
        firm = not standing.fault and standing.sag < _MAX_SAG * skeleton.leg_length
        steady = firm and stability.is_steady(model)
        tried.append(_Attempt(stance, model, standing, shaking, firm, steady))
        if steady or any(attempt.firm for attempt in tried[:-_PATIENCE]):
            break
    best = max(tried, key=lambda each: (not each.standing.fault, each.firm, each.steady))
    standing, shaking = best.standing, best.shaking

    fault = None
    if standing.fault:
        fault = f"It did NOT stand: {standing.fault}. Check base_rpy, feet, home and stiffness."
    elif shaking:
        fault = f"It stood, but FAILED when shaken: {shaking}. Check that joint's values."
    verdict = (
        f"It stood for {stability.SECONDS} s with its motors off, sagging {standing.sag:.3f} m, "
        "and its joints moved within their limits when it was shaken."
    )
    notes = _guesses(urdf, best.model, best.stance, skeleton.leg_length)
    if not (fault or best.steady):
        notes.append("Random torques tip it over in every stance tried, so it may learn to crawl.")
    return Draft([*notes, fault or verdict], fault, best.model, standing.pose)


def _candidates(
    urdf: Urdf, skeleton: Skeleton, masses: Mapping[str, float], fixed: Mapping[str, Any]
) -> Iterator[tuple[Stance, Model]]:
    """The softest springs first, since stiff ones shorten a stride, and cost substeps."""
    mass = sum(masses.get(link, urdf.mass(link)) for link in urdf.links)
    rounds = itertools.tee(skeleton.stances(masses), len(_STIFFENINGS))
    for stiffening, stances in zip(_STIFFENINGS, rounds, strict=True):
        for index, stance in enumerate(stances):
            if index and skeleton.lowest_link(stance.angles) not in fixed["feet"]:
                continue
            scale = float(f"{skeleton.size(stance.angles) / _CORGI_SIZE:.2g}")
            joints = _scaled_joints(urdf, stance.angles, mass, skeleton.leg_length, stiffening)
            description = Description.parse({**fixed, "joints": joints, "camera_scale": scale})
            model = Model(description, Path())
            substeps = int(np.clip(model.fewest_substeps(MARGIN), 4, 64))
            yield stance, _changed(model, substeps=substeps)


def _changed(model: Model, **settings: object) -> Model:
    return Model(model.description.model_copy(update=settings), Path())


def _guessed_mass(urdf: Urdf, link: str) -> float:
    points = outline(urdf.links[link])
    volume = float(np.ptp(points, axis=0).prod()) if len(points) else 0.0
    return _figures(max(_DENSITY * volume, 0.05))


def _scaled_joints(
    urdf: Urdf, pose: Mapping[str, float], mass: float, length: float, stiffening: float
) -> dict[str, JointSettings]:
    """The corgi's, by dynamic similarity: torque goes with m.g.L and time with √(L/g).

    Stiffer springs get no stronger motors, with which a robot learns to sprint and falls.
    """
    corgi, corgi_length = next(iter(anatomy.JOINTS.values())), 2 * anatomy.SEGMENT_LENGTH
    torque = (mass * length) / (anatomy.MASS * corgi_length)
    time = math.sqrt(length / corgi_length)
    return {
        name: JointSettings(
            home=round(home, 3) + 0.0,
            torque_limit=min(_figures(corgi.torque_limit * torque), urdf.limit(name, "effort")),
            stiffness=_figures(corgi.stiffness * torque * stiffening),
            damping=_figures(corgi.damping * torque * time * stiffening),
            speed_limit=(
                _figures(corgi.speed_limit / time)
                if urdf.limit(name, "velocity") == math.inf
                else None
            ),
        )
        for name, home in pose.items()
    }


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
        "No plausible inertia, so it comes from the shape": model.inertia_from_shape,
        "Not drawn, as missing or unreadable": sorted(set(model.undrawn)),
    }
    return notes + [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]


def _figures(value: float) -> float:
    return float(f"{value:.3g}")
