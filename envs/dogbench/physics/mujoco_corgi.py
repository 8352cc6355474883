"""The corgi's MJCF in MuJoCo, as a `Simulator` under torque control."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from dogbench.arena import STEP_SECONDS, Prop
from dogbench.physics.simulator import Reading
from dogbench.robots.model import Model
from dogbench.state import Pose, Start
from dogbench_urdf import CORGI_DIR

_WORLD = 0
"""MuJoCo's number for the body that the floor belongs to."""


class MujocoCorgi:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.mj_model = mujoco.MjModel.from_xml_path(str(CORGI_DIR / "scene.xml"))
        self.data = mujoco.MjData(self.mj_model)
        self._substeps = round(STEP_SECONDS / self.mj_model.opt.timestep)
        self._base = self.mj_model.body("base_link").id
        self._feet = [self.mj_model.body(foot).id for foot in model.description.feet]
        self._speed_limits = np.array([joint.speed_limit for joint in model.joints])
        self._masses = self.mj_model.body_mass.copy()
        self._moments = self.mj_model.body_inertia.copy()
        self._frictions = self.mj_model.geom_friction[:, 0].copy()
        self.reset(Start(0.0))

    def reset(self, start: Start) -> None:
        model, data, dynamics = self.mj_model, self.data, start.dynamics
        is_trunk = np.arange(model.nbody) == self._base
        factors = np.where(is_trunk, dynamics.trunk_mass, dynamics.leg_mass)
        model.body_mass[:] = factors * self._masses
        model.body_inertia[:] = factors[:, None] * self._moments
        model.geom_friction[:, 0] = dynamics.friction * self._frictions
        mujoco.mj_setConst(model, data)
        mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
        data.qpos[:2] = start.x, start.y
        data.qpos[3:7] = math.cos(start.heading / 2), 0, 0, math.sin(start.heading / 2)
        mujoco.mj_forward(model, data)

    def place_solids(self, solids: Sequence[Prop]) -> None:
        raise NotImplementedError("the MJCF's scene is a floor alone")

    def set_drives(self, targets: Sequence[float], max_torques: Sequence[float]) -> None:
        raise NotImplementedError("the MJCF has motors, and no position drives")

    def step(self, torques: list[float]) -> None:
        data, held, signs = self.data, np.array(torques), np.sign(torques)
        for _ in range(self._substeps):
            data.ctrl[:] = held * (data.qvel[6:] * signs < self._speed_limits)
            mujoco.mj_step(self.mj_model, data)
        mujoco.mj_forward(self.mj_model, data)

    def push(self, velocity: Sequence[float]) -> None:
        self.data.qvel[:2] += velocity

    def read(self) -> Reading:
        model, data, twist = self.mj_model, self.data, np.zeros(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, self._base, twist, 0)
        touching = model.geom_bodyid[data.contact.geom].ravel().tolist()
        forward, _, up = data.xmat[self._base].reshape(3, 3).T.tolist()
        return Reading(
            position=data.xipos[self._base].tolist(),
            velocity=twist[3:].tolist(),
            angular_velocity=twist[:3].tolist(),
            forward=forward,
            up=up,
            joint_angles=data.qpos[7:].tolist(),
            joint_speeds=data.qvel[6:].tolist(),
            drive_torques=[0.0] * model.nu,
            foot_contacts=[float(foot in touching) for foot in self._feet],
            body_contact=[float(not set(touching) <= {_WORLD, *self._feet})],
        )

    def foot_slips(self) -> list[float]:
        model, data, twist, slips = self.mj_model, self.data, np.zeros(6), {}
        for bodies, point in zip(
            model.geom_bodyid[data.contact.geom], data.contact.pos, strict=True
        ):
            if (foot := bodies.max()) in self._feet:
                mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, foot, twist, 0)
                velocity = twist[3:] + np.cross(twist[:3], point - data.xipos[foot])
                slips[foot] = math.hypot(*velocity[:2])
        return list(slips.values())

    def pose(self) -> Pose:
        position, (w, *xyz), angles = (part.tolist() for part in np.split(self.data.qpos, [3, 7]))
        return self.model.pose((position, (*xyz, w)), angles)

    def close(self) -> None:
        """Do nothing, since MuJoCo frees its memory by itself."""
