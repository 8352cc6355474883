"""Walk the corgi to a point, with the trained gait in this folder.

    pip install numpy onnxruntime pybullet    # or mujoco in place of pybullet
    python walk.py --engine pybullet --to 8 6

Each 1/30 s, `Gait.torques` turns a speed and a turn rate into 12 motor torques.
"""

import argparse
import math
import time
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

HERE = Path(__file__).resolve().parent
BODY = tomllib.loads((HERE / "body.toml").read_text(encoding="utf-8"))
HOME, LIMIT, SPRING = (
    np.array([joint[key] for joint in BODY["joints"].values()])
    for key in ("home", "torque_limit", "stiffness")
)
STEP = 1 / 30  # s
STEPS_PER_STRIDE = 6
TOP_SPEED = 1.5  # m/s
TOP_TURN_RATE = 0.7  # rad/s
JOINT_SPEED = 30.0  # rad/s
HEIGHT = 0.197  # m


class Senses(NamedTuple):
    """The corgi's state in the world's frame. The velocity is of base_link's centre of mass."""

    position: Any
    axes: Any
    velocity: Any
    angular_velocity: Any
    angles: Any
    speeds: Any
    contacts: Any

    @property
    def heading(self) -> float:
        return math.atan2(self.axes[1, 0], self.axes[0, 0])


class Gait:
    def __init__(self) -> None:
        self.network = onnxruntime.InferenceSession(HERE / "gait.onnx")
        self.command, self.action, self.steps = np.zeros(2), np.zeros(12), 0

    def torques(self, senses: Senses, speed: float, turn_rate: float) -> Any:
        """Return the torques for a speed in m/s and a left turn in rad/s. Two zeros stand still."""
        self.command += (1 - math.exp(-STEP / 0.1)) * ((speed, turn_rate) - self.command)
        phase = math.tau * (self.steps % STEPS_PER_STRIDE + 0.5) / STEPS_PER_STRIDE
        clock = np.array([math.sin(phase), math.cos(phase)]) * (abs(self.command).sum() >= 0.05)
        cos, sin = math.cos(senses.heading), math.sin(senses.heading)
        facing = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        balance = [
            facing @ v for v in (senses.velocity, senses.angular_velocity, senses.axes[:, 2])
        ]
        inputs = [self.command, clock, *balance, *senses[-3:], self.action]
        observation = np.concatenate(inputs, dtype=np.float32)[None]
        self.action = self.network.run(None, {"observation": observation})[0][0]
        self.steps += 1
        return self.action * LIMIT


class PyBullet:
    def __init__(self, show: bool) -> None:
        import pybullet as p

        self.p, self.show = p, show
        p.connect(p.GUI if show else p.DIRECT)
        p.setGravity(0, 0, -9.81)
        p.setPhysicsEngineParameter(fixedTimeStep=STEP / 4, numSolverIterations=10, contactERP=0.25)
        floor = p.createMultiBody(0, p.createCollisionShape(p.GEOM_PLANE))
        flags = p.URDF_USE_INERTIA_FROM_FILE | p.URDF_USE_IMPLICIT_CYLINDER
        self.dog = dog = p.loadURDF(str(HERE / "corgi.urdf"), (0, 0, HEIGHT), flags=flags)
        infos = [p.getJointInfo(dog, index) for index in range(p.getNumJoints(dog))]
        named = {info[column].decode(): info[0] for info in infos for column in (1, 12)}
        self.joints, self.feet = ([named[name] for name in BODY[k]] for k in ("joints", "feet"))
        p.changeDynamics(floor, -1, lateralFriction=1)  # the legs keep PyBullet's 0.5
        p.changeDynamics(dog, -1, lateralFriction=1, linearDamping=0, angularDamping=0)
        for joint, angle in zip(self.joints, HOME, strict=True):
            p.resetJointState(dog, joint, angle)
        p.setJointMotorControlArray(dog, self.joints, p.VELOCITY_CONTROL, forces=[0] * 12)

    def step(self, torques: Any) -> None:
        for _ in range(4):
            angles, speeds = self._joint_states()
            forces = within_speed(torques, speeds) + SPRING * (HOME - angles)
            self.p.setJointMotorControlArray(
                self.dog, self.joints, self.p.TORQUE_CONTROL, forces=forces
            )
            self.p.stepSimulation()
        if self.show:
            self.p.resetDebugVisualizerCamera(1.5, 40, -20, self.senses().position)

    def senses(self) -> Senses:
        p, dog = self.p, self.dog
        position, orientation = p.getBasePositionAndOrientation(dog)
        # PyBullet reports the frame of the principal axes of inertia, not the link's own.
        to_link = p.invertTransform(*p.getDynamicsInfo(dog, -1)[3:5])
        _, orientation = p.multiplyTransforms(position, orientation, *to_link)
        axes = np.reshape(p.getMatrixFromQuaternion(orientation), (3, 3))
        loaded = [contact[3] for contact in p.getContactPoints(dog) if contact[9] > 0]
        linear, angular = p.getBaseVelocity(dog)
        angles, speeds = self._joint_states()
        return Senses(position, axes, linear, angular, angles, speeds, np.isin(self.feet, loaded))

    def _joint_states(self) -> Any:
        return np.array([state[:2] for state in self.p.getJointStates(self.dog, self.joints)]).T


class MuJoCo:
    def __init__(self, show: bool) -> None:
        import mujoco

        self.mujoco, self.viewer = mujoco, None
        self.model = mujoco.MjModel.from_xml_path(str(HERE / "scene.xml"))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_resetDataKeyframe(self.model, self.data, self.model.key("home").id)
        if show:
            import mujoco.viewer

            self.viewer = mujoco.viewer.launch_passive(self.model, self.data)

    def step(self, torques: Any) -> None:
        for _ in range(round(STEP / self.model.opt.timestep)):
            self.data.ctrl[:] = within_speed(torques, self.data.qvel[6:])
            self.mujoco.mj_step(self.model, self.data)
        if self.viewer:
            self.viewer.cam.lookat[:] = self.data.qpos[:3]
            self.viewer.sync()

    def senses(self) -> Senses:
        mujoco, model, data, twist = self.mujoco, self.model, self.data, np.zeros(6)
        mujoco.mj_forward(model, data)
        base = data.body("base_link")
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, base.id, twist, 0)
        feet = [model.body(foot).id for foot in BODY["feet"]]
        contacts = np.isin(feet, model.geom_bodyid[data.contact.geom])
        axes = base.xmat.reshape(3, 3)
        return Senses(
            base.xipos, axes, twist[3:], twist[:3], data.qpos[7:], data.qvel[6:], contacts
        )


def within_speed(torques: Any, speeds: Any) -> Any:
    """A motor cannot push a joint past its speed limit."""
    return torques * (speeds * np.sign(torques) < JOINT_SPEED)


def main() -> None:
    parser = argparse.ArgumentParser(description="Walk the corgi to a point.")
    parser.add_argument("--engine", choices=("pybullet", "mujoco"), default="pybullet")
    parser.add_argument("--to", nargs=2, type=float, default=(8, 7), metavar=("X", "Y"))
    parser.add_argument("--show", action="store_true", help="in a window, in real time")
    given = parser.parse_args()
    engine, gait = (PyBullet if given.engine == "pybullet" else MuJoCo)(given.show), Gait()
    for step in range(round((30 + 3 * math.hypot(*given.to)) / STEP)):
        senses = engine.senses()
        x, y = np.subtract(given.to, senses.position[:2])
        if senses.axes[2, 2] < 0.5:
            raise SystemExit("It fell over.")
        if math.hypot(x, y) < 0.5:
            print(f"It went {math.hypot(*senses.position[:2]):.1f} m in {step * STEP:.1f} s.")
            return
        bearing = math.remainder(math.atan2(y, x) - senses.heading, math.tau)
        speed = min(TOP_SPEED, math.hypot(x, y)) * max(math.cos(bearing), 0.2)
        turn_rate = min(max(2 * bearing, -TOP_TURN_RATE), TOP_TURN_RATE)
        engine.step(gait.torques(senses, speed, turn_rate))
        time.sleep(STEP * given.show)
    raise SystemExit("It did not get there.")


if __name__ == "__main__":
    main()
