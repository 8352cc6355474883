"""Whether a quadruped stands on its springs, stays level, and answers its motors."""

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

SECONDS = 10
_SHAKES, _SHAKE_STEPS = 12, 10
_LEAST_TRAVEL, _OVERSHOOT, _OVERSPEED = 0.05, 0.15, 1.25
"""Radians, radians past a limit, and times the speed limit."""
_FULL_BEND = anatomy.Joint.torque_limit / anatomy.Joint.stiffness
"""Radians by which a full torque bends one of the corgi's springs."""
_JOSTLES, _LEAN, _NOISE, _LEVEL = 6, 0.3, 0.6, math.radians(20)
"""The middle two are σ in full torques: of the part that is held, and the part that changes."""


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


def is_steady(model: Model) -> bool:
    """Whether it stays level while its joints are bent about as an untrained corgi's are.

    One that sits down or drops to its knees instead goes on to learn to crawl like that.
    """
    full = _FULL_BEND * np.array([joint.stiffness for joint in model.joints])
    rng = np.random.default_rng(0)
    with closing(Quadruped(model)) as dog:
        for _ in range(_JOSTLES):
            dog.reset(Start(0.0))
            lean, upright = rng.normal(0, _LEAN, len(full)), []
            for noise in rng.normal(0, _NOISE, (2 * STEPS_PER_SECOND, len(full))):
                dog.step((full * (lean + noise).clip(-1, 1)).tolist())
                upright.append(dog.read().up[2])
            if not np.mean(upright[-20:]) > math.cos(_LEVEL):
                return False
    return True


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
