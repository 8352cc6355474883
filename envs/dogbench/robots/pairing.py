"""Pair a body's left joints and feet with its right ones, by their geometry in the home pose."""

from dataclasses import replace

import numpy as np

from dogbench.arrays import Flags, Floats
from dogbench.mirror import Mirror
from dogbench.robots.frames import transform
from dogbench.robots.model import Joint, Model
from dogbench.settings import InputError

_TOLERANCE = 0.02
"""How far two sides may differ: a share of the body's size or of a setting, or else radians."""
_MASS_TOLERANCE = 0.1
"""The share by which the masses that two paired joints move may differ."""
_FLIP = np.array([1, -1, 1])


def pair_sides(model: Model) -> tuple[Mirror, Mirror]:
    """Return the mirrors of the joints and of the feet, or raise an error that says why not.

    A part in the middle, such as a neck, is paired with itself.
    """
    urdf, names, feet = model.urdf, model.joint_names, model.description.feet
    upright = transform(np.zeros(3), np.array(model.description.base_rpy))
    at_home = urdf.frames(dict(zip(names, model.home, strict=True)))
    frames = {link: upright @ frame for link, frame in at_home.items()}
    moved = [frames[urdf.end(name, "child")] for name in names]
    axes = np.array([frame[:3, :3] @ urdf.axis(n) for frame, n in zip(moved, names, strict=True)])
    places = np.array([frame[:3, 3] for frame in (*moved, *map(frames.__getitem__, feet))])
    middle = np.array([0, (places[:, 1].min() + places[:, 1].max()) / 2, 0])
    reach = _TOLERANCE * np.linalg.norm(np.ptp(places, axis=0))
    gaps = np.linalg.norm((places - middle)[:, None] - (places - middle) * _FLIP, axis=2)

    count = len(names)
    # A reflection reverses a turn, so the mirror image of an axis is its reflection, negated.
    alignment = axes @ -(axes * _FLIP).T
    depths = np.array([_depth(model, urdf.end(name, "child")) for name in names])
    alike = (np.abs(alignment) > np.cos(_TOLERANCE)) & (depths[:, None] == depths)
    order = _partners(names, gaps[:count, :count], alike & (gaps[:count, :count] < reach))
    signs = np.sign(alignment[range(count), order]).astype(int).tolist()
    for joint, other, sign in zip(model.joints, order, signs, strict=True):
        _check_alike(model, joint, model.joints[other], sign)
    of_feet = _partners(list(feet), gaps[count:, count:], gaps[count:, count:] < reach)

    centres = [(frames[link] @ urdf.inertial_frame(link))[1, 3] for link in urdf.links]
    offset = abs(np.average(centres, weights=list(map(urdf.mass, urdf.links))) - middle[1])
    if offset > reach:
        raise InputError(f"the body's centre of mass is {offset:.3f} m to one side")
    return Mirror(order=tuple(order), signs=tuple(signs)), Mirror.permuting(of_feet)


def _depth(model: Model, link: str) -> int:
    """Count the driven joints between the trunk and a link."""
    return len(set(model.urdf.chain(link)) & set(model.joint_names))


def _partners(names: list[str], gaps: Floats, candidates: Flags) -> list[int]:
    """Return, for each part, the candidate that is nearest to its mirror image."""
    order: list[int] = np.where(candidates, gaps, np.inf).argmin(axis=1).tolist()
    for index, name in enumerate(names):
        if not candidates[index].any() or order[order[index]] != index:
            raise InputError(f"the body's {name} has no mirror image in the home pose")
    return order


def _check_alike(model: Model, joint: Joint, partner: Joint, sign: int) -> None:
    """Refuse two paired joints whose settings, or the masses that they move, differ."""
    lower, upper = sorted([sign * partner.lower, sign * partner.upper])
    image = replace(partner, home=sign * partner.home, lower=lower, upper=upper)
    pair = f"the body's {joint.name} and its mirror image, {partner.name},"
    for key in ("home", "lower", "upper", "torque_limit", "speed_limit", "stiffness", "damping"):
        slack = _TOLERANCE if key in ("home", "lower", "upper") else 0
        if not np.isclose(getattr(joint, key), getattr(image, key), _TOLERANCE, slack):
            raise InputError(f"{pair} differ in {key}")
    urdf = model.urdf
    own, other = (
        sum(urdf.mass(link) for link in urdf.links if each.name in urdf.chain(link))
        for each in (joint, partner)
    )
    if not np.isclose(own, other, _MASS_TOLERANCE):
        raise InputError(f"{pair} move {own:.3g} and {other:.3g} kg")
