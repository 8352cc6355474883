"""The trials of a draft: standing still, staying level, and moving within the joint limits."""

import math
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.model import Model
from dogbench.state import Pose, Start
from dogbench_urdf import anatomy

STANDING_SECONDS = 10
_MIN_TRAVEL_RADIANS = 0.05
_MAX_OVERSHOOT_RADIANS = 0.15
_MAX_OVERSPEED_FACTOR = 1.25
_FULL_BEND = anatomy.Joint.torque_limit / anatomy.Joint.stiffness
"""The angle in radians by which a full torque bends one of the corgi's springs."""


@dataclass(frozen=True)
class Standing:
    """The result of standing still: the metres that it sank, any fault, and its final pose."""

    sag: float
    fault: str | None
    pose: Pose


def try_standing(model: Model) -> Standing:
    with closing(Quadruped(model, merge_feet=False)) as dog:
        height = dog.read().position[2]
        for _ in range(STANDING_SECONDS * STEPS_PER_SECOND):
            dog.step([0.0] * len(model.joints))
        end, pose = dog.read(), dog.pose()
        contacts = pybullet.getContactPoints(dog.instance.body, physicsClientId=dog.client.id)
    loaded = {contact[3] for contact in contacts if contact[9] > 0}
    sag, feet = height - end.position[2], model.description.feet
    tilt = math.degrees(math.acos(min(end.up[2], 1)))
    resting_on = [name for name, index in dog.instance.links.items() if index in loaded]
    fault = None
    if not tilt < 15:
        fault = f"it tilted by {tilt:.0f}°"
    elif others := [name for name in resting_on if name not in feet]:
        fault = f"it rested on {', '.join(others)}"
    elif math.hypot(*end.velocity) > 0.05 or len(resting_on) < len(feet) - 1:
        fault = "it did not come to rest on its feet"
    return Standing(sag, fault, pose)


def stays_level(model: Model) -> bool:
    """Whether the robot stays within 20° of level under an untrained policy's random torques.

    One that sits down or drops to its knees instead goes on to learn to crawl like that.
    """
    full_torques = _FULL_BEND * np.array([joint.stiffness for joint in model.joints])
    rng = np.random.default_rng(0)
    with closing(Quadruped(model)) as dog:
        for _episode in range(6):
            dog.reset(Start(0.0))
            bias, upright = rng.normal(0, 0.3, len(model.joints)), []
            for noise in rng.normal(0, 0.6, (2 * STEPS_PER_SECOND, len(model.joints))):
                dog.step((full_torques * (bias + noise).clip(-1, 1)).tolist())
                upright.append(dog.read().up[2])
            if not np.mean(upright[-20:]) > math.cos(math.radians(20)):
                return False
    return True


def try_shaking(model: Model) -> str | None:
    """Apply full torques in random directions, with the robot in the air, and return any fault."""
    limits = np.array([joint.torque_limit for joint in model.joints])
    signs = np.random.default_rng(0).choice((-1, 1), (12, len(limits)))
    readings = []
    with closing(Quadruped(model, merge_feet=False)) as dog:
        pybullet.setGravity(0, 0, 0, physicsClientId=dog.client.id)
        model.put(dog.client, dog.instance, model.place((0, 0, 100), 0), model.home)
        for torques in (signs * limits).repeat(10, axis=0):  # each is held for ten steps
            dog.step(torques.tolist())
            readings.append(dog.read())
    angles = np.array([reading.joint_angles for reading in readings]).T
    speeds = np.abs([reading.joint_speeds for reading in readings]).max(axis=0)
    for joint, path, speed in zip(model.joints, angles, speeds, strict=True):
        if not speed <= _MAX_OVERSPEED_FACTOR * joint.speed_limit:
            return f"{joint.name} reached {speed:.3g} rad/s, and its limit is {joint.speed_limit:g}"
        past = max(joint.lower - path.min(), path.max() - joint.upper)
        if past > _MAX_OVERSHOOT_RADIANS:
            return f"{joint.name} went {past:.2f} rad past its limit"
        if np.ptp(path) < _MIN_TRAVEL_RADIANS:
            return f"{joint.name} moved by only {np.ptp(path):.3f} rad"
    return None
