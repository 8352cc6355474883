"""Find the legs of an unknown quadruped, which way is up, and how it could stand."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet
from dogbench.robots.model import Model
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, unknown

STANDING_EXTENSION = 0.8
"""The share of its full length at which a leg stands."""
_HALF_TRACK = 0.6
"""A foot's least distance from the midline, over the leg's height. Narrower robots roll over."""
_FRONT = re.compile(
    r"(?i:front|fore)|(?<![A-Z])(F[LR]|[LR]F)(?![A-Z])|(?<![a-z])(f[lr]|[lr]f)(?![a-z])"
)


@dataclass(frozen=True)
class Leg:
    joints: tuple[str, ...]
    """From the hip down."""
    foot: str


def find_legs(urdf: Urdf, feet: Sequence[str] = ()) -> list[Leg]:
    """The four chains of hinges that are most alike, or those that lead to the given feet."""
    hinges = {link: tuple(filter(urdf.is_hinge, urdf.chain(link))) for link in urdf.links}
    for foot in feet:
        if foot not in hinges:
            raise unknown("foot link", foot, hinges)
    inner = {chain[:length] for chain in hinges.values() for length in range(len(chain))}
    limbs = list(dict.fromkeys(chain for chain in hinges.values() if chain not in inner))
    limbs = [hinges[foot] for foot in feet] or limbs
    uses = Counter(joint for limb in limbs for joint in limb)  # a shared joint is a spine
    legs = []
    for index, limb in enumerate(limbs):
        parts = [link for link in hinges if hinges[link] == limb]
        lowest = max(parts, key=lambda link: (urdf.is_solid(link), len(urdf.chain(link))))
        own = tuple(joint for joint in limb if uses[joint] == 1)
        if len(own) >= 2:
            legs.append(Leg(own, feet[index] if feet else lowest))
    sizes = Counter(len(leg.joints) for leg in legs)
    alike = legs if len(legs) == 4 else [leg for leg in legs if sizes[len(leg.joints)] == 4]
    if len(alike) != 4:
        ends = ", ".join(leg.foot for leg in legs) or "nothing"
        raise InputError(
            f"{urdf.path}: four legs of two or more hinges each are needed, and {len(legs)} such "
            f"limbs were found, ending in {ends}. Name the four feet with --foot LINK"
        )
    return alike


class Skeleton:
    """Forward kinematics in the frame of the model's root link."""

    def __init__(self, model: Model, legs: Sequence[Leg]) -> None:
        self.model, self.legs = model, legs
        self.client = Client()
        self.instance = model.load(self.client)
        self._index = dict(zip(model.description.joints, self.instance.joints, strict=True))
        self._limits = {joint.name: (joint.lower, joint.upper) for joint in model.joints}
        model.put(self.client, self.instance, model.place((0, 0, 0), 0), model.home)
        self._tips = {leg: self._find_tip(leg) for leg in legs}

    def box(self, link: str) -> Floats:
        """The corners of the box around a link's collision shapes."""
        return np.array(
            pybullet.getAABB(self.instance.body, self.instance.links[link], self.client.id)
        )

    def points(self, leg: Leg, angles: Sequence[float] | Floats | None = None) -> Floats:
        """Each joint's position, and last the foot's tip."""
        for joint, angle in zip(leg.joints, angles, strict=True) if angles is not None else ():
            pybullet.resetJointState(
                self.instance.body, self._index[joint], angle, 0, self.client.id
            )
        foot = self._frame(self.instance.links[leg.foot])
        tip, _ = pybullet.multiplyTransforms(*foot, self._tips[leg], (0, 0, 0, 1))
        return np.array([*(self._frame(self._index[joint])[0] for joint in leg.joints), tip])

    def upright(self) -> Floats:
        """Rows of forward, left and up: the hips span a plane, and the legs hang from it."""
        hips, tips = np.array([self.points(leg)[[0, -1]] for leg in self.legs]).swapaxes(0, 1)
        centred = hips - hips.mean(axis=0)
        along, _, up = (_snapped(axis) for axis in np.linalg.svd(centred)[2])
        if (tips - hips).mean(axis=0) @ up > 0.05 * np.linalg.norm(tips - hips, axis=1).mean():
            up = -up
        named = [any(map(_FRONT.search, (*leg.joints, leg.foot))) for leg in self.legs]
        if sum(named) == 2:
            along = _snapped(centred[named].sum(axis=0), keep_sign=True)
        left = np.cross(up, along)
        left /= np.linalg.norm(left)
        return np.array([np.cross(left, up), left, up])

    def leg_length(self, axes: Floats) -> float:
        """From the joint that swings the thigh to the tip, as seen from the side."""
        sides = [self.points(leg)[-3:] @ axes[[0, 2]].T for leg in self.legs]
        return float(min(np.linalg.norm(np.diff(side, axis=0), axis=1).sum() for side in sides))

    def standing_pose(self, axes: Floats) -> dict[str, float]:
        """Feet level with each other, set wide, and centred under the robot's weight."""
        depth = STANDING_EXTENSION * self.leg_length(axes)
        points = np.array([self.points(leg)[-3:] @ axes.T for leg in self.legs])
        targets = points[:, 0].copy()
        targets[:, 0] += self._centre_of_mass() @ axes[0] - targets[:, 0].mean()
        middle = points[:, -1, 1].mean()
        sideways = points[:, -1, 1] - middle
        splay = _HALF_TRACK * depth if len(self.legs[0].joints) > 2 else 0  # it takes a third joint
        targets[:, 1] = middle + np.sign(sideways) * np.maximum(np.abs(sideways), splay)
        targets[:, 2] = targets[:, 2].mean() - depth
        pose: dict[str, float] = {}
        for leg, target in zip(self.legs, targets, strict=True):
            pose |= zip(leg.joints, self._reach(leg, target @ axes, axes, depth), strict=True)
        return pose

    def _reach(self, leg: Leg, target: Floats, axes: Floats, depth: float) -> list[float]:
        """Of the ways to put the tip there, prefer small angles and a knee that points back."""
        lower, upper = np.clip([self._limits[joint] for joint in leg.joints], -1e3, 1e3).T
        margin = np.minimum(0.02 * (upper - lower), 0.05)
        bounds = (lower + margin, upper - margin)

        def miss(angles: Floats) -> Floats:
            return np.append((self.points(leg, angles)[-1] - target) / depth, 1e-3 * angles)

        def badness(angles: Floats) -> float:
            thigh, knee, tip = self.points(leg, angles)[-3:] @ axes[0]
            error = np.linalg.norm(miss(angles)[:3])
            return float(100 * error + (knee > (thigh + tip) / 2) + np.abs(angles).sum())

        starts = np.random.default_rng(0).uniform(-2, 2, (12, len(leg.joints))).clip(*bounds)
        found = (
            least_squares(miss, start, "3-point", bounds, diff_step=1e-3).x for start in starts
        )
        return [float(angle) for angle in min(found, key=badness)]

    def _frame(self, link: int) -> tuple[Sequence[float], Sequence[float]]:
        state = pybullet.getLinkState(self.instance.body, link, 0, 1, self.client.id)
        return state[4], state[5]

    def _find_tip(self, leg: Leg) -> Sequence[float]:
        """In the foot link's frame. A robot with no link for the foot stands on its shin's end."""
        frame, tip = self._frame(self.instance.links[leg.foot]), self.box(leg.foot).mean(axis=0)
        if self.instance.links[leg.foot] == self._index[leg.joints[-1]]:
            tip = 2 * tip - frame[0]
        local, _ = pybullet.multiplyTransforms(*pybullet.invertTransform(*frame), tip, (0, 0, 0, 1))
        return tuple(local)

    def _centre_of_mass(self) -> Floats:
        body, client, links = self.instance.body, self.client.id, self.instance.links
        centres = [
            pybullet.getBasePositionAndOrientation(body, client)[0]
            if index < 0
            else pybullet.getLinkState(body, index, 0, 1, client)[0]
            for index in links.values()
        ]
        return np.asarray(
            np.average(centres, axis=0, weights=list(map(self.model.urdf.mass, links)))
        )


def _snapped(direction: Floats, keep_sign: bool = False) -> Floats:
    """As a unit vector; exactly along an axis if it is within 10° of one."""
    direction = direction / np.linalg.norm(direction)
    largest = np.abs(direction).argmax()
    if not keep_sign:
        direction = direction * np.sign(direction[largest])
    return direction.round() if abs(direction[largest]) > np.cos(np.radians(10)) else direction
