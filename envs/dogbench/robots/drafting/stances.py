"""Which way is up for a quadruped, and the poses in which it might stand."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from dogbench.arrays import Floats
from dogbench.robots.drafting.legs import Leg, reaches
from dogbench.robots.frames import moved, rotation_about
from dogbench.robots.loading import outline
from dogbench.robots.urdf import Urdf

_BUILDS = ((0.8, 0.0), (0.8, -0.1), (0.9, 0.0), (0.8, 0.1), (0.65, 0.0))
_SPRAWLED_BUILDS = ((0.6, 0.0), (0.75, 0.0), (0.45, 0.0))
"""A leg's height, and how far the feet are ahead of the weight, as shares of its length.

A robot settles toward the way its knees point, so its feet may have to be there to meet it.
"""
_KNEES = {"back": (-1, -1), "inward": (-1, 1), "forward": (1, 1), "outward": (1, -1)}
"""Where the front knees point, and where the hind ones."""
_HALF_TRACK = 0.6
"""A foot's least distance from the midline, over the leg's height. Narrower robots roll over."""
_HANGING = 0.25
"""Legs that go this much one way across the plane of the hips show that to be down."""
_FRONT = re.compile(
    r"(?i:front|fore)|(?<![A-Z])(F[LR]|[LR]F)(?![A-Z])|(?<![a-z])(f[lr]|[lr]f)(?![a-z])"
)


@dataclass(frozen=True)
class Stance:
    angles: dict[str, float]
    extension: float
    knees: str


class _Limb:
    """One leg's forward kinematics, in the frame of the root link."""

    def __init__(self, urdf: Urdf, frames: dict[str, Floats], leg: Leg) -> None:
        self.joints = leg.joints
        links = [*(urdf.end(joint, "child") for joint in leg.joints), leg.foot]
        chain = [np.eye(4), *(frames[link] for link in links)]
        self._offsets = [np.linalg.inv(a) @ b for a, b in itertools.pairwise(chain)]
        self._axes = [urdf.axis(joint) for joint in leg.joints]
        self._sole = outline(urdf.links[leg.foot])
        self._tip = self._sole[reaches(urdf, frames, leg.joints[-1], leg.foot).argmax()]
        lower, upper = np.clip([urdf.angle_range(joint) for joint in leg.joints], -1e3, 1e3).T
        margin = np.minimum(0.02 * (upper - lower), 0.05)
        self.bounds = lower + margin, upper - margin
        self.rest, _ = self.place(np.zeros(len(leg.joints)))
        self.hip_axis = frames[links[0]][:3, :3] @ self._axes[0]
        knee_axis = frames[links[-2]][:3, :3] @ self._axes[-1]
        bones = np.diff(self.rest[-3:], axis=0)
        self.length = float(np.linalg.norm(np.cross(bones, knee_axis), axis=1).sum())
        """From the joint that swings the thigh to the tip, as seen along the knee's axis."""

    def place(self, angles: Floats) -> tuple[Floats, Floats]:
        """Each joint's position and last the foot's tip; and the foot's outline."""
        frame, points = np.eye(4), []
        for offset, axis, angle in zip(self._offsets, self._axes, angles, strict=False):
            frame = frame @ offset @ rotation_about(axis, angle)
            points.append(frame[:3, 3])
        frame = frame @ self._offsets[-1]
        return np.array([*points, moved(frame, self._tip)]), moved(frame, self._sole)

    def solutions(self, target: Floats, axes: Floats) -> list[tuple[Floats, float, Floats]]:
        """Ways to put the foot there: the angles, the miss, and where the knee sticks out."""

        def miss(angles: Floats) -> Floats:
            points, sole = self.place(angles)
            reached = np.append(axes[:2] @ points[-1], (sole @ axes[2]).min())
            return np.append((reached - target) / self.length, 1e-3 * angles)

        found = []
        starts = np.random.default_rng(0).uniform(-2, 2, (8, len(self.joints))).clip(*self.bounds)
        for start in starts:
            angles = least_squares(miss, start, bounds=self.bounds, xtol=1e-5, max_nfev=40).x
            thigh, knee, tip = self.place(angles)[0][-3:] @ axes.T
            found.append(
                (angles, float(np.linalg.norm(miss(angles)[:3])), knee - (thigh + tip) / 2)
            )
        return found


class Skeleton:
    def __init__(self, urdf: Urdf, legs: Sequence[Leg]) -> None:
        self._urdf, frames = urdf, urdf.frames()
        self._limbs = [_Limb(urdf, frames, leg) for leg in legs]
        self.axes = self._upright([any(map(_FRONT.search, (*g.joints, g.foot))) for g in legs])
        """Rows of forward, left and up, in the frame of the root link."""
        self.leg_length = min(limb.length for limb in self._limbs)
        self._sprawls = all(abs(limb.hip_axis @ self.axes[2]) > 0.9 for limb in self._limbs)
        """Whether its hips swing sideways, as a spider's do."""

    def stances(self, masses: Mapping[str, float]) -> Iterator[Stance]:
        """Feet level with each other, set wide, and under the robot's weight."""
        urdf, frames = self._urdf, self._urdf.frames()
        seen: list[Floats] = []
        centres = [(frames[link] @ urdf.inertial_frame(link))[:3, 3] for link in urdf.links]
        weights = [masses.get(link, urdf.mass(link)) for link in urdf.links]
        centre = self.axes @ np.average(centres, axis=0, weights=weights)
        for extension, ahead in _SPRAWLED_BUILDS if self._sprawls else _BUILDS:
            targets = self._targets(extension * self.leg_length, centre)
            targets[:, 0] += ahead * self.leg_length
            ways = [
                limb.solutions(t, self.axes) for limb, t in zip(self._limbs, targets, strict=True)
            ]
            for knees, (front, hind) in {"up": (0, 0)}.items() if self._sprawls else _KNEES.items():
                sides = np.where(targets[:, 0] > targets[:, 0].mean(), front, hind)
                angles = np.concatenate(list(map(_best, ways, sides))).round(3) + 0.0
                if not any(np.allclose(angles, other, atol=0.02) for other in seen):
                    seen.append(angles)
                    names = (joint for limb in self._limbs for joint in limb.joints)
                    yield Stance(dict(zip(names, angles.tolist(), strict=True)), extension, knees)

    def size(self, angles: Mapping[str, float]) -> float:
        """The longest side of the box around it."""
        return float(np.ptp(np.concatenate([*self._outlines(angles).values()]), axis=0).max())

    def lowest_link(self, angles: Mapping[str, float]) -> str:
        outlines = self._outlines(angles)
        return min(outlines, key=lambda link: outlines[link][:, 2].min(initial=np.inf))

    def _outlines(self, angles: Mapping[str, float]) -> dict[str, Floats]:
        frames, links = self._urdf.frames(angles), self._urdf.links
        return {name: moved(frames[name], outline(links[name])) @ self.axes.T for name in links}

    def _upright(self, named_front: list[bool]) -> Floats:
        """The hips span a plane, and the legs hang from it. In doubt, the file's own axes hold."""
        hips, tips = np.array([limb.rest[[0, -1]] for limb in self._limbs]).swapaxes(0, 1)
        centred = hips - hips.mean(axis=0)
        _, (longer, shorter, _), directions = np.linalg.svd(centred)
        along, _, up = map(_snapped, directions)
        if (tips - hips).mean(axis=0) @ up > _HANGING * np.linalg.norm(tips - hips, axis=1).mean():
            up = -up
        if sum(named_front) == 2:
            along = _snapped(centred[named_front].sum(axis=0), keep_sign=True)
        elif abs(up[0]) < 0.5 and (longer < 1.2 * shorter or np.abs(along).max() < 1):
            along = np.array([1.0, 0.0, 0.0])
        left = np.cross(up, along)
        left /= np.linalg.norm(left)
        return np.array([np.cross(left, up), left, up])

    def _targets(self, depth: float, centre: Floats) -> Floats:
        thighs, tips = np.array(
            [limb.rest[[-3, -1]] @ self.axes.T for limb in self._limbs]
        ).swapaxes(0, 1)
        targets: Floats = thighs.copy()
        if self._sprawls:
            outward = thighs - thighs.mean(axis=0)
            targets += 0.4 * self.leg_length * outward / np.linalg.norm(outward, axis=1)[:, None]
        else:
            middle = tips[:, 1].mean()
            sideways = tips[:, 1] - middle
            splay = _HALF_TRACK * depth * (len(self._limbs[0].joints) > 2)  # it takes a third joint
            targets[:, 1] = middle + np.sign(sideways) * np.maximum(np.abs(sideways), splay)
        targets[:, 0] += centre[0] - targets[:, 0].mean()
        targets[:, 2] = thighs[:, 2].mean() - depth
        return targets


def _best(ways: list[tuple[Floats, float, Floats]], side: int) -> Floats:
    """One that gets there, with the knee to that side (or up, for 0), by small angles."""

    def badness(way: tuple[Floats, float, Floats]) -> float:
        angles, miss, knee = way
        wrong_way = side * knee[0] < 0 if side else knee[2] < 0
        return float(100 * miss + wrong_way + np.abs(angles).sum())

    return min(ways, key=badness)[0]


def _snapped(direction: Floats, keep_sign: bool = False) -> Floats:
    """As a unit vector; exactly along an axis if it is within 10° of one."""
    direction = direction / np.linalg.norm(direction)
    largest = np.abs(direction).argmax()
    if not keep_sign:
        direction = direction * np.sign(direction[largest])
    return direction.round() if abs(direction[largest]) > np.cos(np.radians(10)) else direction
