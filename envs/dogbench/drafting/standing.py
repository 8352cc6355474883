"""Whether a quadruped stands on its springs, with its motors off."""

import math
from dataclasses import dataclass

from dogbench.arena import STEPS_PER_SECOND
from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.model import Model

SECONDS = 10


@dataclass(frozen=True)
class Stance:
    sag: float
    """How far the body sank, in metres."""
    fault: str | None


def try_standing(model: Model) -> Stance:
    dog = Quadruped(model, merge_feet=False)
    height = dog.read().position[2]
    for _ in range(SECONDS * STEPS_PER_SECOND):
        dog.step([0.0] * len(model.joints))
    end = dog.read()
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
    return Stance(sag, fault)
