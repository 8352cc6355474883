"""Find a quadruped's up and forward directions, and the poses in which it might stand."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from dogbench.arrays import Floats
from dogbench.robots.drafting.legs import Leg, distances_from_axis
from dogbench.robots.frames import rotation_about, transform_points
from dogbench.robots.loading import outline
from dogbench.robots.urdf import Urdf

_PLACEMENTS = ((0.8, 0.0), (0.8, -0.1), (0.9, 0.0), (0.8, 0.1), (0.65, 0.0))
"""The hip heights and forward shifts of the feet to try, as shares of the leg's length.

A robot settles toward the way its knees point, so its feet may have to be shifted there.
"""
_SPRAWLED_PLACEMENTS = ((0.6, 0.0), (0.75, 0.0), (0.45, 0.0))
_KNEES = {"back": (-1, -1), "inward": (-1, 1), "forward": (1, 1), "outward": (1, -1)}
"""The directions of the front and the hind knees, where 1 is forward and -1 is back."""
_HALF_TRACK = 0.6
"""A foot's least distance from the midline, over the hip's height. Narrower robots roll over."""
_MIN_HANG = 0.25
"""The share of their length by which legs must leave the hips' plane to show which way is down."""
_FRONT = re.compile(
    r"(?i:front|fore)|(?<![A-Z])(F[LR]|[LR]F)(?![A-Z])|(?<![a-z])(f[lr]|[lr]f)(?![a-z])"
)


@dataclass(frozen=True)
class Stance:
    """A home pose: its joint angles, its height over the leg's length, and its knees' direction."""

    angles: dict[str, float]
    extension: float
    knees: str


class _Solution(NamedTuple):
    angles: Floats
    error: float
    knee_offset: Floats


class _LegKinematics:
    """One leg's forward and inverse kinematics, in the frame of the root link."""

    def __init__(self, urdf: Urdf, frames: dict[str, Floats], leg: Leg) -> None:
        self.joints = leg.joints
        self.thigh = leg.joints.index(leg.knee) - 1
        """The index of the joint that swings the thigh. Any before it move the leg sideways."""
        links = [*(urdf.end(joint, "child") for joint in leg.joints), leg.foot]
        chain = [np.eye(4), *(frames[link] for link in links)]
        self._offsets = [np.linalg.inv(a) @ b for a, b in itertools.pairwise(chain)]
        self._axes = [urdf.axis(joint) for joint in leg.joints]
        self._sole = outline(urdf.links[leg.foot])
        self._tip = self._sole[distances_from_axis(urdf, leg.knee, leg.foot).argmax()]
        lower, upper = np.clip([urdf.angle_range(joint) for joint in leg.joints], -1e3, 1e3).T
        margin = np.minimum(0.02 * (upper - lower), 0.05)
        self.bounds = lower + margin, upper - margin
        self.rest, _ = self.forward(np.zeros(len(leg.joints)))
        self.hip_axis = frames[links[0]][:3, :3] @ self._axes[0]
        knee_axis = frames[urdf.end(leg.knee, "child")][:3, :3] @ urdf.axis(leg.knee)
        bones = np.diff(self.rest[self.thigh :], axis=0)
        self.length = float(np.linalg.norm(np.cross(bones, knee_axis), axis=1).sum())
        """The metres from the top of the thigh to the foot's tip, seen along the knee's axis."""

    def forward(self, angles: Floats) -> tuple[Floats, Floats]:
        """Return the positions of the joints and then the foot's tip, and the foot's outline."""
        frame, points = np.eye(4), []
        for offset, axis, angle in zip(self._offsets, self._axes, angles, strict=False):
            frame = frame @ offset @ rotation_about(axis, angle)
            points.append(frame[:3, 3])
        frame = frame @ self._offsets[-1]
        points.append(transform_points(frame, self._tip))
        return np.array(points), transform_points(frame, self._sole)

    def inverse(self, target: Floats, axes: Floats) -> list[_Solution]:
        """Solve from several starts for the angles that put the foot at `target`, along `axes`."""

        def miss(angles: Floats) -> Floats:
            points, sole = self.forward(angles)
            reached = np.append(axes[:2] @ points[-1], (sole @ axes[2]).min())
            return np.append((reached - target) / self.length, 1e-3 * angles)

        found = []
        starts = np.random.default_rng(0).uniform(-2, 2, (8, len(self.joints))).clip(*self.bounds)
        for start in starts:
            angles = least_squares(miss, start, bounds=self.bounds, xtol=1e-5, max_nfev=40).x
            thigh, knee, *_, tip = self.forward(angles)[0][self.thigh :] @ axes.T
            error = float(np.linalg.norm(miss(angles)[:3]))
            found.append(_Solution(angles, error, knee_offset=knee - (thigh + tip) / 2))
        return found


class Skeleton:
    """A robot's four legs, and the orientation that follows from them."""

    def __init__(self, urdf: Urdf, legs: Sequence[Leg]) -> None:
        self._urdf, frames = urdf, urdf.frames()
        self._legs = [_LegKinematics(urdf, frames, leg) for leg in legs]
        self.axes = self._upright([any(map(_FRONT.search, (*g.joints, g.foot))) for g in legs])
        """The forward, left and up directions, as rows, in the frame of the root link."""
        self.leg_length = min(leg.length for leg in self._legs)
        self._sprawls = all(abs(leg.hip_axis @ self.axes[2]) > 0.9 for leg in self._legs)
        """Whether its hips swing sideways, as a spider's do."""

    def stances(self, masses: Mapping[str, float]) -> Iterator[Stance]:
        """Yield distinct stances whose feet are level, wide apart and under the centre of mass."""
        urdf, frames = self._urdf, self._urdf.frames()
        seen: list[Floats] = []
        centres = [(frames[link] @ urdf.inertial_frame(link))[:3, 3] for link in urdf.links]
        weights = [masses.get(link, urdf.mass(link)) for link in urdf.links]
        centre = self.axes @ np.average(centres, axis=0, weights=weights)
        for extension, ahead in _SPRAWLED_PLACEMENTS if self._sprawls else _PLACEMENTS:
            targets = self._targets(extension * self.leg_length, centre)
            targets[:, 0] += ahead * self.leg_length
            ways = [leg.inverse(t, self.axes) for leg, t in zip(self._legs, targets, strict=True)]
            for knees, (front, hind) in {"up": (0, 0)}.items() if self._sprawls else _KNEES.items():
                sides = np.where(targets[:, 0] > targets[:, 0].mean(), front, hind)
                angles = np.concatenate(list(map(_best, ways, sides))).round(3) + 0.0
                if not any(np.allclose(angles, other, atol=0.02) for other in seen):
                    seen.append(angles)
                    names = (joint for leg in self._legs for joint in leg.joints)
                    yield Stance(dict(zip(names, angles.tolist(), strict=True)), extension, knees)

    def size(self, angles: Mapping[str, float]) -> float:
        """Return the longest side of the robot's bounding box, in metres."""
        return float(np.ptp(np.concatenate([*self._outlines(angles).values()]), axis=0).max())

    def lowest_link(self, angles: Mapping[str, float]) -> str:
        outlines = self._outlines(angles)
        return min(outlines, key=lambda link: outlines[link][:, 2].min(initial=np.inf))

    def _outlines(self, angles: Mapping[str, float]) -> dict[str, Floats]:
        frames, links = self._urdf.frames(angles), self._urdf.links
        return {
            name: transform_points(frames[name], outline(links[name])) @ self.axes.T
            for name in links
        }

    def _upright(self, named_front: list[bool]) -> Floats:
        """Find the axes from the plane of the hips. Where that is unclear, keep the file's own."""
        hips, tips = np.array([leg.rest[[0, -1]] for leg in self._legs]).swapaxes(0, 1)
        centred = hips - hips.mean(axis=0)
        _, (longer, shorter, _), directions = np.linalg.svd(centred)
        along, _, up = map(_snapped, directions)
        if (tips - hips).mean(axis=0) @ up > _MIN_HANG * np.linalg.norm(tips - hips, axis=1).mean():
            up = -up
        if sum(named_front) == 2:
            along = _snapped(centred[named_front].sum(axis=0), keep_sign=True)
        elif abs(up[0]) < 0.5 and (longer < 1.2 * shorter or np.abs(along).max() < 1):
            along = np.array([1.0, 0.0, 0.0])
        left = np.cross(up, along)
        left /= np.linalg.norm(left)
        return np.array([np.cross(left, up), left, up])

    def _targets(self, depth: float, centre: Floats) -> Floats:
        """Return where each foot should be, `depth` below the thighs and around `centre`."""
        thighs = np.array([self.axes @ leg.rest[leg.thigh] for leg in self._legs])
        tips = np.array([self.axes @ leg.rest[-1] for leg in self._legs])
        targets: Floats = thighs.copy()
        if self._sprawls:
            outward = thighs - thighs.mean(axis=0)
            targets += 0.4 * self.leg_length * outward / np.linalg.norm(outward, axis=1)[:, None]
        else:
            middle = tips[:, 1].mean()
            sideways = tips[:, 1] - middle
            splay = _HALF_TRACK * depth if self._legs[0].thigh else 0.0
            targets[:, 1] = middle + np.sign(sideways) * np.maximum(np.abs(sideways), splay)
        targets[:, 0] += centre[0] - targets[:, 0].mean()
        targets[:, 2] = thighs[:, 2].mean() - depth
        return targets


def _best(solutions: list[_Solution], side: int) -> Floats:
    """Choose small angles that reach the target, with the knee to that `side`, or up for 0."""

    def cost(solution: _Solution) -> float:
        ahead, _, above = solution.knee_offset
        wrong_way = side * ahead < 0 if side else above < 0
        return float(100 * solution.error + wrong_way + np.abs(solution.angles).sum())

    return min(solutions, key=cost).angles


def _snapped(direction: Floats, keep_sign: bool = False) -> Floats:
    """Normalise a direction, and snap it to a coordinate axis if it is within 10° of one."""
    direction = direction / np.linalg.norm(direction)
    largest = np.abs(direction).argmax()
    if not keep_sign:
        direction = direction * np.sign(direction[largest])
    return direction.round() if abs(direction[largest]) > np.cos(np.radians(10)) else direction
