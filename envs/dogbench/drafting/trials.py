"""Whether a quadruped stands on its springs, and whether its joints answer their motors."""

import math
from dataclasses import dataclass

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.model import Model
from dogbench.state import Pose

SECONDS = 10
_SHAKES, _SHAKE_STEPS = 12, 10
_LEAST_TRAVEL, _OVERSHOOT, _OVERSPEED = 0.05, 0.15, 1.25
"""Radians, radians past a limit, and times the speed limit."""


@dataclass(frozen=True)
class Standing:
    sag: float
    """How far the body sank, in metres."""
    fault: str | None
    pose: Pose
    """At the end."""


def try_standing(model: Model) -> Standing:
    dog = Quadruped(model, merge_feet=False)
    height = dog.read().position[2]
    for _ in range(SECONDS * STEPS_PER_SECOND):
        dog.step([0.0] * len(model.joints))
    end, pose = dog.read(), dog.pose()
    contacts = pybullet.getContactPoints(dog.instance.body, physicsClientId=dog.client.id)
    loaded = {contact[3] for contact in contacts if contact[9] > 0}
    dog.close()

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


def try_shaking(model: Model) -> str | None:
    """Hold full torques this way and that, in the air, where nothing slows a leg. Any fault."""
    dog = Quadruped(model, merge_feet=False)
    pybullet.setGravity(0, 0, 0, physicsClientId=dog.client.id)
    model.put(dog.client, dog.instance, model.place((0, 0, 100), 0), model.home)
    limits = np.array([joint.torque_limit for joint in model.joints])
    readings = []
    for signs in np.random.default_rng(0).choice((-1, 1), (_SHAKES, len(limits))):
        for _ in range(_SHAKE_STEPS):
            dog.step((signs * limits).tolist())
            readings.append(dog.read())
    dog.close()
    angles = np.array([reading.joint_angles for reading in readings]).T
    speeds = np.abs([reading.joint_speeds for reading in readings]).max(axis=0)
    for joint, path, speed in zip(model.joints, angles, speeds, strict=True):
        if not speed <= _OVERSPEED * joint.speed_limit:
            return f"{joint.name} reached {speed:.3g} rad/s, and its limit is {joint.speed_limit:g}"
        if (past := max(joint.lower - path.min(), path.max() - joint.upper)) > _OVERSHOOT:
            return f"{joint.name} went {past:.2f} rad past its limit"
        if np.ptp(path) < _LEAST_TRAVEL:
            return f"{joint.name} moved by only {np.ptp(path):.3f} rad"
    return None
