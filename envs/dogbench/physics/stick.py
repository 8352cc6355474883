"""A thrown object's flight and landing, under PyBullet's physics."""

from functools import cached_property
from typing import Any

import numpy as np

from dogbench.arena import STEP_SECONDS, STEPS_PER_SECOND, STICK, Launch
from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet
from dogbench.physics import shapes

_MASS = 0.15
_SUBSTEPS = 8
_AT_REST = 0.05
"""The speed, in m/s and rad/s, under which the stick counts as lying still."""
_MAX_STEPS = 30 * STEPS_PER_SECOND


class Thrower:
    """A simulation of whole flights. The stick meets only the ground, so one serves a batch."""

    @cached_property
    def _simulation(self) -> tuple[Client, int]:
        client = Client()
        pybullet.setTimeStep(STEP_SECONDS / _SUBSTEPS, client.id)
        shapes.add_floor(client)
        shape = pybullet.createCollisionShape(
            pybullet.GEOM_BOX, halfExtents=[s / 2 for s in STICK.size], physicsClientId=client.id
        )
        stick = pybullet.createMultiBody(_MASS, shape, physicsClientId=client.id)
        pybullet.changeDynamics(
            stick, -1, lateralFriction=1.0, linearDamping=0, physicsClientId=client.id
        )
        return client, stick

    def fly(self, launch: Launch) -> Floats:
        """Return the stick's position and xyzw quaternion at each step, until it lies still."""
        client, stick = self._simulation
        turn = pybullet.getQuaternionFromEuler((0, 0, launch.heading))
        # Lifting it clear empties the contact cache, which would carry over otherwise.
        pybullet.resetBasePositionAndOrientation(stick, (0, 0, 1000), turn, client.id)
        pybullet.performCollisionDetection(client.id)
        pybullet.resetBasePositionAndOrientation(stick, launch.position, turn, client.id)
        pybullet.resetBaseVelocity(stick, launch.velocity, launch.spin, client.id)
        frames = [(*launch.position, *turn)]
        while len(frames) < _MAX_STEPS:
            for _ in range(_SUBSTEPS):
                pybullet.stepSimulation(client.id)
            position, turn = pybullet.getBasePositionAndOrientation(stick, client.id)
            frames.append((*position, *turn))
            lying = position[2] < min(STICK.size)
            if lying and np.abs(pybullet.getBaseVelocity(stick, client.id)).max() < _AT_REST:
                break
        return np.array(frames)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the client, which a copy makes anew when it needs one."""
        return {}

    def close(self) -> None:
        if "_simulation" in vars(self):
            self._simulation[0].close()
