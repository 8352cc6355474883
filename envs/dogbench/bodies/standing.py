"""Whether a quadruped stands on its springs, with its motors off."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.model import Model
from dogbench.bodies.quadruped import Quadruped
from dogbench.bullet import pybullet

SECONDS = 10


@dataclass(frozen=True)
class Stance:
    sag: float
    """How far the body sank, in metres."""
    fault: str | None


def try_standing(model: Model) -> Stance:
    body = ArticulatedBody(1, model, drive=False, simulator=partial(Quadruped, merge_feet=False))
    (dog,) = body.dogs
    body.reset(0, heading=0)
    start = body.state.position[2, 0]
    for _ in range(SECONDS * STEPS_PER_SECOND):
        body.step(np.zeros((1, len(model.joints))), np.ones(1, bool))
    contacts = pybullet.getContactPoints(dog.instance.body, physicsClientId=dog.client.id)
    loaded = {contact[3] for contact in contacts if contact[9] > 0}
    body.close()

    sag, feet = float(start - body.state.position[2, 0]), model.description.feet
    tilt = math.degrees(math.acos(min(body.state.up[2, 0], 1)))
    resting_on = [name for name, index in dog.instance.links.items() if index in loaded]
    fault = None
    if not tilt < 15:
        fault = f"it tilted by {tilt:.0f}°"
    elif others := [name for name in resting_on if name not in feet]:
        fault = f"it rested on {', '.join(others)}"
    elif np.linalg.norm(body.state.velocity) > 0.05 or len(resting_on) < len(feet) - 1:
        fault = "it did not come to rest on its feet"
    return Stance(sag, fault)
