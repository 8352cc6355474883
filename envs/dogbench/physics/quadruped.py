"""One simulated quadruped, in a PyBullet client of its own."""

import math
import operator
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from dogbench.arena import STEP_SECONDS, Prop
from dogbench.bullet import Client, pybullet
from dogbench.physics import shapes
from dogbench.physics.simulator import Reading
from dogbench.robots.model import Model
from dogbench.state import Dynamics, Pose, Start
from dogbench_urdf.anatomy import LEG_GRIP

DRIVE_RATE = 20.0
"""The gain of a position drive: its speed in rad/s for each radian of error."""
_CONTACT_RECOVERY_RATE = 30.0
"""The speed at which a foot is pushed out of the ground, in m/s for each metre of depth."""
_BULLETS_TOP_SPEED = 100.0
_MOVING, _STATIC = 1, 2
"""The bit masks of Bullet's collision groups for moving and for fixed bodies."""


class Quadruped:
    """PyBullet's `Simulator`. No client is shared, so no motion depends on the rest of a batch."""

    def __init__(self, model: Model, merge_feet: bool = True) -> None:
        """`merge_feet` is faster, but a shank on the ground then sets its foot's contact sensor."""
        self.model, self._merge_feet = model, merge_feet
        self.client = client = Client()
        self._substep_seconds = STEP_SECONDS / model.description.substeps
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=self._substep_seconds,
            numSolverIterations=model.description.solver_iterations,
            contactERP=min(_CONTACT_RECOVERY_RATE * self._substep_seconds, 0.8),
            deterministicOverlappingPairs=True,
            physicsClientId=client.id,
        )
        self._floor = shapes.add_floor(client)
        self.instance = instance = model.load(client, merge_feet=merge_feet)
        # PyBullet's default is a drag that nobody asked for. A call that sets it goes to the root,
        # whichever link it names, so nothing else may ride along.
        pybullet.changeDynamics(
            instance.body, -1, linearDamping=0, angularDamping=0, physicsClientId=client.id
        )
        for link in instance.links.values():
            # Only the floor and props. Otherwise Bullet pairs up the links, to discard them later.
            pybullet.setCollisionFilterGroupMask(instance.body, link, _MOVING, _STATIC, client.id)
        for index, joint in zip(instance.joints, model.joints, strict=True):
            pybullet.changeDynamics(
                instance.body, index, jointDamping=joint.damping, physicsClientId=client.id
            )
        self.feet = [instance.links[foot] for foot in model.description.feet]
        self._shanks = {
            link: length / 2
            for link, length in zip(self.feet, model.shank_lengths, strict=True)
            if link >= 0
            and pybullet.getJointInfo(instance.body, link, client.id)[2] != pybullet.JOINT_FIXED
        }
        """The links that are both shank and foot, and the metres from the knee to the foot part."""
        self._constants = [(j.stiffness, j.home, 2 * j.speed_limit) for j in model.joints]
        self._unused = (0.0,) * len(model.joints)
        self._axes = model.principal_axes[::2].tolist()
        self._inertials = {
            link: pybullet.getDynamicsInfo(instance.body, link, client.id)[:3:2]
            for link in instance.links.values()
        }
        self._solid_bodies: list[int] = []
        self._apply(Dynamics())
        self.reset(Start(0.0))

    def reset(self, start: Start) -> None:
        model, client, instance = self.model, self.client, self.instance
        if start.dynamics != self._dynamics:
            self._apply(start.dynamics)
        # Lifting the dog clear empties the contact cache, which would carry over otherwise.
        model.put(client, instance, model.place((0, 0, 1000), 0), model.home)
        pybullet.performCollisionDetection(client.id)
        frame = model.place((start.x, start.y, model.home_height), start.heading)
        model.put(client, instance, frame, model.home)
        pybullet.setJointMotorControlArray(  # the default motors would brake every joint
            instance.body,
            instance.joints,
            pybullet.VELOCITY_CONTROL,
            forces=[0.0] * len(instance.joints),
            physicsClientId=client.id,
        )
        self._joint_states = pybullet.getJointStates(instance.body, instance.joints, client.id)
        self._earlier_states = self._joint_states
        self._driven = False
        self._calls: list[tuple[Any, ...]] = [("reset", start)]
        """The episode's calls so far. A copy replays them to rebuild the solver's state."""

    def __getstate__(self) -> tuple[Any, ...]:
        return self.model, self._merge_feet, self._calls

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        model, merge_feet, calls = state
        Quadruped.__init__(self, model, merge_feet)
        for method, *arguments in calls:
            getattr(self, method)(*arguments)

    def place_solids(self, solids: Sequence[Prop]) -> None:
        self._calls.append(("place_solids", solids))
        bodies = self._solid_bodies
        bodies += [shapes.add_solid(self.client, solid.block) for solid in solids[len(bodies) :]]
        for body, (_, position, orientation, _) in zip(bodies, solids, strict=True):
            pybullet.resetBasePositionAndOrientation(body, position, orientation, self.client.id)

    def push(self, velocity: Sequence[float]) -> None:
        self._calls.append(("push", velocity))
        body, client = self.instance.body, self.client.id
        linear, angular = pybullet.getBaseVelocity(body, client)
        pybullet.resetBaseVelocity(body, np.add(linear, (*velocity, 0)).tolist(), angular, client)

    def _apply(self, dynamics: Dynamics) -> None:
        self._dynamics, urdf = dynamics, self.model.simulated
        friction = dynamics.friction * self.model.description.friction
        for name, link in self.instance.links.items():
            in_a_leg = any(map(urdf.is_hinge, urdf.chain(name)))
            factor = dynamics.leg_mass if in_a_leg else dynamics.trunk_mass
            mass, moments = self._inertials[link]
            pybullet.changeDynamics(
                self.instance.body,
                link,
                mass=factor * mass,
                localInertiaDiagonal=[factor * moment for moment in moments],
                lateralFriction=friction * (1 if link < 0 else LEG_GRIP),
                physicsClientId=self.client.id,
            )

    def set_drives(self, targets: Sequence[float], max_torques: Sequence[float]) -> None:
        self._calls.append(("set_drives", array("d", targets), array("d", max_torques)))
        self._driven = True
        reaches = (joint.speed_limit / DRIVE_RATE for joint in self.model.joints)
        reachable = [
            min(max(target, state[0] - reach), state[0] + reach)
            for target, state, reach in zip(targets, self._joint_states, reaches, strict=True)
        ]
        pybullet.setJointMotorControlArray(
            self.instance.body,
            self.instance.joints,
            pybullet.POSITION_CONTROL,
            targetPositions=reachable,
            forces=max_torques,
            positionGains=[DRIVE_RATE * self._substep_seconds] * len(targets),
            physicsClientId=self.client.id,
        )

    def step(self, torques: list[float]) -> None:
        """Hold the motor torques for 1/30 s. A motor cannot push a joint past its speed limit.

        That speed is the mean over two substeps: cutting out on a single one makes a light joint
        chatter for ever.
        """
        self._calls.append(("step", array("d", torques)))
        if self.model.description.governed and not self._driven:
            self._step_governed(torques)
            return
        body, joints, client = self.instance.body, self.instance.joints, self.client.id
        earlier, states, unused = self._earlier_states, self._joint_states, self._unused
        # The hot loop. Plain floats beat NumPy at this size, and keep one dog in the CPU's cache.
        for _ in range(self.model.description.substeps):
            forces = [
                stiffness * (home - now[0])
                + (t if (now[1] + then[1] < top if t > 0.0 else now[1] + then[1] > -top) else 0.0)
                for t, now, then, (stiffness, home, top) in zip(  # noqa: B905
                    torques, states, earlier, self._constants
                )
            ]
            pybullet.setJointMotorControlArray(  # PyBullet is slow to read keywords
                body,
                joints,
                pybullet.TORQUE_CONTROL,
                unused,
                unused,
                forces,
                unused,
                unused,
                client,
            )
            pybullet.stepSimulation(client)
            earlier, states = states, pybullet.getJointStates(body, joints, client)
        self._earlier_states, self._joint_states = earlier, states

    def _step_governed(self, torques: list[float]) -> None:
        """Apply motor and spring through the solver, which stops them at the speed limit."""
        limits = [min(joint.speed_limit, _BULLETS_TOP_SPEED) for joint in self.model.joints]
        for _ in range(self.model.description.substeps):
            forces = [
                torque + joint.stiffness * (joint.home - now[0])
                for torque, now, joint in zip(
                    torques, self._joint_states, self.model.joints, strict=True
                )
            ]
            self._governed_substep(forces, limits)

    def _governed_substep(self, torques: list[float], limits: list[float]) -> None:
        """Simulate one substep, and repeat it with a brake on each joint that went too fast.

        The solver slows a joint with no more than its torque, so the ground or a heavier neighbour
        can fling it. A brake is a torque in the joint too, so momentum is conserved.
        """
        brake_torque, allowed_overspeed = 1e9, 1.1
        body, joints, client = self.instance.body, self.instance.joints, self.client.id
        frame = pybullet.getBasePositionAndOrientation(body, client)
        velocity, before = pybullet.getBaseVelocity(body, client), self._joint_states
        forces, speeds = list(map(abs, torques)), list(map(math.copysign, limits, torques))
        iterations = self.model.description.solver_iterations
        while True:  # each repeat brakes at least one more joint
            pybullet.setPhysicsEngineParameter(  # a braked leg on the ground takes more iterations
                numSolverIterations=max(iterations, 200) if brake_torque in forces else iterations,
                physicsClientId=client,
            )
            pybullet.setJointMotorControlArray(
                body,
                joints,
                pybullet.VELOCITY_CONTROL,
                targetVelocities=speeds,
                forces=forces,
                physicsClientId=client,
            )
            pybullet.stepSimulation(client)
            self._joint_states = after = pybullet.getJointStates(body, joints, client)
            too_fast = [
                index
                for index, limit in enumerate(limits)
                if abs(after[index][1]) > allowed_overspeed * limit and forces[index] < brake_torque
            ]
            if not too_fast:
                return
            for index in too_fast:
                forces[index] = brake_torque
                speeds[index] = math.copysign(limits[index], after[index][1])
            pybullet.resetBasePositionAndOrientation(body, *frame, client)
            pybullet.resetBaseVelocity(body, *velocity, client)
            for joint, (angle, speed, *_) in zip(joints, before, strict=True):
                pybullet.resetJointState(body, joint, angle, speed, client)

    def read(self) -> Reading:
        body, client = self.instance.body, self.client.id
        position, orientation = pybullet.getBasePositionAndOrientation(body, client)
        velocity, angular_velocity = pybullet.getBaseVelocity(body, client)
        angles, speeds, _, drive_torques = zip(*self._joint_states)  # noqa: B905
        # PyBullet's frame is that of the root's principal axes, which need not be the dog's.
        a, b, c, d, e, f, g, h, i = pybullet.getMatrixFromQuaternion(orientation)
        forward, up = [
            (a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z)
            for x, y, z in self._axes
        ]
        loaded, body_contact = [], 0.0
        for touch in pybullet.getContactPoints(body, -1, -2, -2, client):
            if touch[9] > 0:
                loaded.append(touch[3])
                if not body_contact and touch[2] == self._floor and not self._is_foot(touch):
                    body_contact = 1.0
        contacts = [1.0 if foot in loaded else 0.0 for foot in self.feet]
        trunk = position, velocity, angular_velocity, forward, up
        return Reading(*trunk, angles, speeds, drive_torques, contacts, (body_contact,))

    def foot_slips(self) -> list[float]:
        body, client, slips = self.instance.body, self.client.id, {}
        for touch in pybullet.getContactPoints(body, self._floor, -2, -2, client):
            if touch[9] > 0 and self._is_foot(touch):
                centre, *_, (vx, vy, _), (wx, wy, wz) = pybullet.getLinkState(
                    body, touch[3], 1, 0, client
                )
                x, y, z = map(operator.sub, touch[5], centre)
                slips[touch[3]] = math.hypot(vx + wy * z - wz * y, vy + wz * x - wx * z)
        return list(slips.values())

    def _is_foot(self, touch: Any) -> bool:
        """Whether a contact is a foot's. Where foot and shank are one link, its lower half is."""
        if (link := touch[3]) not in self._shanks:
            return link in self.feet
        knee = pybullet.getLinkState(self.instance.body, link, 0, 0, self.client.id)[4]
        return math.dist(touch[5], knee) > self._shanks[link]

    def pose(self) -> Pose:
        frame = pybullet.getBasePositionAndOrientation(self.instance.body, self.client.id)
        return Pose(frame[0], frame[1], [state[0] for state in self._joint_states])

    def close(self) -> None:
        self.client.close()
