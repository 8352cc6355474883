"""A quadruped ready to simulate: a `body.toml` checked against its URDF."""

import bisect
import copy
import functools
import hashlib
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dogbench.arena import STEP_SECONDS
from dogbench.bullet import Client, pybullet
from dogbench.robots import loading, meshes, repairs
from dogbench.robots.description import Description, JointSettings
from dogbench.robots.frames import transform_points
from dogbench.robots.merging import merge_fixed_links
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, read_toml, unknown
from dogbench.state import Pose
from dogbench_urdf import CORGI_BODY

STABILITY_MARGIN = 1.4
"""The safety factor for choosing substeps, since a leg has less inertia in some other poses."""
_MAX_SIMULATED_LINKS = 128
Frame = tuple[Sequence[float], Sequence[float]]
"""A position and an xyzw quaternion."""


@dataclass(frozen=True)
class Joint:
    """A driven joint, with its limits resolved from `body.toml` and the URDF."""

    name: str
    home: float
    lower: float
    upper: float
    torque_limit: float
    speed_limit: float
    stiffness: float
    damping: float


@dataclass(frozen=True)
class Instance:
    """PyBullet's IDs for a loaded model, its driven joints and its links."""

    body: int
    joints: list[int]
    links: dict[str, int]


class Model:
    """A quadruped's checked URDF and settings. Paths in `description` are relative to `folder`."""

    def __init__(self, description: Description, folder: Path) -> None:
        self.description = description
        self.urdf = urdf = Urdf(folder / description.urdf.expanduser())
        self.joints = [_joint(urdf, *item) for item in description.joints.items()]
        _check_links(urdf, description)
        urdf.drive_only({joint.name: (joint.lower, joint.upper) for joint in self.joints})
        packages = {name: folder / path.expanduser() for name, path in description.packages.items()}
        self.lost_meshes = meshes.resolve_meshes(urdf, packages)
        meshes.check_lost_meshes(urdf, self.lost_meshes, description.feet, description.joints)
        # `urdf` is what a fingerprint covers, so every further repair goes into a copy.
        without_inertia = urdf.complete_inertials(description.masses)
        repaired, self.inertia_from_shape = repairs.repaired(urdf, without_inertia)
        self.simulated = merge_fixed_links(repaired, kept=description.feet)
        if len(self.simulated.links) > _MAX_SIMULATED_LINKS:
            raise InputError(f"PyBullet holds at most {_MAX_SIMULATED_LINKS} moving links and feet")
        self.mass = sum(map(urdf.mass, urdf.links))
        with closing(Client()) as client:
            self._measure(client)

    def with_stepping(self, substeps: int, governed: bool) -> "Model":
        """Return a copy that is stepped differently, without loading its meshes again."""
        model, changes = copy.copy(self), {"substeps": substeps, "governed": governed}
        model.description = self.description.model_copy(update=changes)
        return model

    def load(self, client: Client, visuals: bool = False, merge_feet: bool = False) -> Instance:
        """Add the robot to a client. With `merge_feet`, a foot may share its parent link's ID."""
        parents = self._foot_parents if merge_feet else {}
        urdf = self._with_feet_merged if parents else self.simulated
        body = loading.load(urdf.robot, client, visuals)
        count = pybullet.getNumJoints(body, client.id)
        infos = [pybullet.getJointInfo(body, index, client.id) for index in range(count)]
        joints = {info[1].decode(): info[0] for info in infos}
        links = {self.urdf.root: -1} | {info[12].decode(): info[0] for info in infos}
        links |= {foot: links[parent] for foot, parent in parents.items()}
        return Instance(body, [joints[joint.name] for joint in self.joints], links)

    def place(self, position: Sequence[float], heading: float, pitch: float = 0.0) -> Frame:
        """Return the root's inertial frame, which PyBullet places, for an upright robot."""
        turn = pybullet.getQuaternionFromEuler((0, pitch, heading))
        frame: Frame = pybullet.multiplyTransforms(position, turn, *self._inertial_frame)
        return frame

    def pose(self, root: Frame, angles: Sequence[float]) -> Pose:
        """Convert the root link's frame, as the URDF has it, to a pose of its inertial frame."""
        position, orientation = pybullet.multiplyTransforms(*root, *self._link_to_inertial)
        return Pose(position, orientation, angles)

    def root_frame(self, pose: Pose) -> Frame:
        """Return the root link's frame, as the URDF has it. This is the inverse of `pose`."""
        back = pybullet.invertTransform(*self._link_to_inertial)
        frame: Frame = pybullet.multiplyTransforms(pose.position, pose.orientation, *back)
        return frame

    def put(
        self, client: Client, instance: Instance, frame: Frame, angles: Sequence[float]
    ) -> None:
        """Set the root's inertial frame and the joint angles, with all velocities at zero."""
        pybullet.resetBasePositionAndOrientation(instance.body, *frame, client.id)
        pybullet.resetJointStatesMultiDof(
            instance.body,
            instance.joints,
            [[angle] for angle in angles],
            [[0.0]] * len(angles),
            physicsClientId=client.id,
        )

    @property
    def home(self) -> list[float]:
        return [joint.home for joint in self.joints]

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    def fingerprint(self) -> str:
        """Return a hash that changes with the body, but not when files move or gain comments."""
        robot = self.urdf.text()
        for mesh in self.urdf.robot.iter("mesh"):
            path = mesh.attrib["filename"]
            robot = robot.replace(path, hashlib.sha256(Path(path).read_bytes()).hexdigest())
        settings = self.description.physics_json()
        return hashlib.sha256((robot + settings).encode()).hexdigest()[:16]

    def fewest_substeps(self, margin: float = 1.0) -> int:
        """Return the fewest substeps at which the joints' springs and dampers are stable.

        They are integrated explicitly, and blow up once (k·dt² + 2·d·dt) / inertia passes 4.
        """
        stiffness, damping = np.array([(j.stiffness, j.damping) for j in self.joints]).T

        def is_stable(substeps: int) -> bool:
            dt = STEP_SECONDS / substeps
            gains = (stiffness * dt + 2 * damping) * dt
            return bool(np.linalg.eigvals(self._inverse_mass * gains).real.max() * margin < 4)

        return bisect.bisect_left(range(10**6), True, lo=1, key=is_stable)

    @functools.cached_property
    def _foot_parents(self) -> dict[str, str]:
        """The link that each foot is fixed to. It is empty if the body has other fixed links."""
        urdf, feet = self.urdf, self.description.feet
        fixed = [joint for joint in urdf.joints if joint not in self.description.joints]
        parents = {urdf.end(joint, "child"): urdf.end(joint, "parent") for joint in fixed}
        one_each = len(set(parents.values()) - {urdf.root, *feet}) == len(parents)
        return parents if one_each and set(parents) <= set(feet) else {}

    @functools.cached_property
    def _with_feet_merged(self) -> Urdf:
        return merge_fixed_links(self.simulated)

    @functools.cached_property
    def shank_lengths(self) -> list[float]:
        """For each foot, the metres from the last driven joint above it to its furthest point."""
        urdf, frames, lengths = self.simulated, self.simulated.frames(), []
        for foot in self.description.feet:
            driven = [joint for joint in urdf.chain(foot) if joint in self.description.joints]
            knee = frames[urdf.end(driven[-1], "child") if driven else urdf.root][:3, 3]
            points = transform_points(frames[foot], loading.outline(urdf.links[foot]))
            lengths.append(float(np.linalg.norm(points - knee, axis=1).max()))
        return lengths

    def _measure(self, client: Client) -> None:
        """Load the robot once, to check it and to take its measurements in the home pose."""
        instance = self.load(client)
        repairs.check_loaded(self.urdf, self.simulated, client, instance.body, instance.links)
        inertial = pybullet.getDynamicsInfo(instance.body, -1, client.id)[3:5]
        self._link_to_inertial = inertial
        upright = pybullet.getQuaternionFromEuler(self.description.base_rpy)
        self._inertial_frame = pybullet.multiplyTransforms((0, 0, 0), upright, *inertial)
        matrix = pybullet.getMatrixFromQuaternion(self._inertial_frame[1])
        self.principal_axes = np.reshape(matrix, (3, 3))
        """The forward, left and up directions, as rows, in the root's inertial frame."""
        self.put(client, instance, self.place((0, 0, 0), 0), self.home)
        floor = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client.id)
        plane = pybullet.createMultiBody(0, floor, -1, (0, 0, -100), physicsClientId=client.id)
        gaps = pybullet.getClosestPoints(instance.body, plane, 1000, physicsClientId=client.id)
        self.home_height: float = 100 - min(gap[8] for gap in gaps)
        """The height of the root link's origin in metres, when the feet just touch the ground."""
        wall = pybullet.getQuaternionFromEuler((0, -math.pi / 2, 0))
        pybullet.resetBasePositionAndOrientation(plane, (100, 0, 0), wall, client.id)
        gaps = pybullet.getClosestPoints(instance.body, plane, 1000, physicsClientId=client.id)
        nose, _, height = min(gaps, key=lambda gap: gap[8])[5]
        to_root = pybullet.invertTransform(*self._inertial_frame)
        jaws = (nose + 0.03, 0, height - 0.04)
        self.mouth: Frame = pybullet.multiplyTransforms(*to_root, jaws, (0, 0, 0, 1))
        """Where a carried box goes: just ahead of the nose, in the root's inertial frame."""
        feet = [instance.links[foot] for foot in self.description.feet]
        states = pybullet.getLinkStates(instance.body, feet, False, True, client.id)
        self.footprint = np.array([state[0][:2] for state in states])
        """Each foot's x and y in the home pose."""
        order = np.argsort(instance.joints)
        angles = [self.home[index] for index in order]
        matrix = pybullet.calculateMassMatrix(instance.body, angles, physicsClientId=client.id)
        self._inverse_mass = np.linalg.inv(matrix)[6:, 6:][np.ix_(order.argsort(), order.argsort())]


def load_model(path: Path, springs: bool = True) -> Model:
    description = Description.parse(read_toml(path), path)
    if not springs:
        limp = {n: j.model_copy(update={"stiffness": 0.0}) for n, j in description.joints.items()}
        description = description.model_copy(update={"joints": limp})
    try:
        model = Model(description, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if description.substeps < model.fewest_substeps():
        enough = model.fewest_substeps(STABILITY_MARGIN)
        raise InputError(
            f"{path}: substeps = {description.substeps} is too few for this stiffness and damping, "
            f"which would blow up; lower them, or set substeps = {enough}"
        )
    return model


@functools.cache
def _corgi(springs: bool) -> Model:
    return load_model(CORGI_BODY, springs)


def corgi() -> Model:
    return _corgi(True)


def model_of(body: Path | None, springs: bool = True) -> Model:
    """Return the model in a `body.toml`, read afresh as it may be edited, or else the corgi."""
    return load_model(body, springs) if body else _corgi(springs)


def _joint(urdf: Urdf, name: str, settings: JointSettings) -> Joint:
    hinges = list(filter(urdf.is_hinge, urdf.joints))
    if name not in hinges:
        raise InputError(f"joints.{name}: {unknown('revolute or continuous joint', name, hinges)}")
    lower, upper = urdf.angle_range(name)
    stated = {"lower": lower, "upper": upper, "speed_limit": urdf.limit(name, "velocity")}
    joint = Joint(name, **stated | settings.model_dump(exclude_none=True))
    if joint.lower >= joint.upper:
        raise InputError(f"joints.{name}.lower must be less than its upper, {joint.upper:g}")
    if not joint.lower <= joint.home <= joint.upper:
        degrees = " (angles are in radians)" if abs(joint.home) > math.tau else ""
        raise InputError(
            f"joints.{name}.home = {joint.home:g} is outside the joint's limits, "
            f"{joint.lower:g} to {joint.upper:g}{degrees}"
        )
    return joint


def _check_links(urdf: Urdf, description: Description) -> None:
    for key, names in (("feet", description.feet), ("masses", description.masses)):
        for name in names:
            if name not in urdf.links:
                raise InputError(f"{key}: {unknown('link', name, urdf.links)}")
    for foot in description.feet:
        if description.feet.count(foot) > 1:
            raise InputError(f"feet: {foot!r} is listed twice")
        if not urdf.has_collision(foot):
            raise InputError(f"feet: link {foot!r} has no <collision>, so it cannot touch anything")
    for link in urdf.massless_parts(description.joints, description.masses):
        raise InputError(f"link {link!r} moves but has no mass; set masses.{link}, in kg")
