"""Let a Puppo trained in PyBullet drive the corgi in MuJoCo, on the same episodes.

pip install mujoco
python examples/mujoco_transfer.py runs/dogbot-vs-puppo/puppo/seed-0
"""

import argparse
import math
from pathlib import Path

import mujoco
import numpy as np

from dogbench.arena import STEP_SECONDS
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.physics import Reading
from dogbench.robots.model import Model, corgi
from dogbench.settings import InputError
from dogbench.state import Pose, Start
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import evaluate
from dogbench_baselines.policy import load_policy
from dogbench_baselines.seeding import Stream, episode_seeds
from dogbench_urdf import CORGI_DIR

SUBSTEPS = 16  # 2.08 ms, the nearest to MuJoCo's default of 2 ms


class MujocoCorgi:
    """A `dogbench.physics.Simulator`, for torque control."""

    def __init__(self, model: Model) -> None:
        self.corgi = model
        self.model = mujoco.MjModel.from_xml_path(str(CORGI_DIR / "scene.xml"))
        self.model.opt.timestep = STEP_SECONDS / SUBSTEPS
        self.data = mujoco.MjData(self.model)
        self.feet = [self.model.body(foot).id for foot in model.description.feet]
        self.speed_limits = np.array([joint.speed_limit for joint in model.joints])
        self.reset(Start(0.0))

    def reset(self, start: Start) -> None:
        mujoco.mj_resetDataKeyframe(self.model, self.data, self.model.key("home").id)
        self.data.qpos[:2] = start.x, start.y
        self.data.qpos[3:7] = math.cos(start.heading / 2), 0, 0, math.sin(start.heading / 2)

    def step(self, torques: list[float]) -> None:
        for _ in range(SUBSTEPS):
            too_fast = self.data.qvel[6:] * np.sign(torques) >= self.speed_limits
            self.data.ctrl[:] = np.where(too_fast, 0, torques)
            mujoco.mj_step(self.model, self.data)

    def read(self) -> Reading:
        model, data = self.model, self.data
        mujoco.mj_forward(model, data)
        base, twist = data.body("base_link"), np.zeros(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, base.id, twist, 0)
        touching = model.geom_bodyid[data.contact.geom]
        contacts = [float(foot in touching) for foot in self.feet]
        forward, _, up = base.xmat.reshape(3, 3).T
        return Reading(
            position=base.xipos,
            velocity=twist[3:],
            angular_velocity=twist[:3],
            forward=forward,
            up=up,
            joint_angles=data.qpos[7:],
            joint_speeds=data.qvel[6:],
            drive_torques=np.zeros(model.nu),
            foot_contacts=contacts,
        )

    def pose(self) -> Pose:
        position, (w, *xyz), angles = np.split(self.data.qpos, [3, 7])
        return self.corgi.pose((position, (*xyz, w)), angles)

    def close(self) -> None:
        """MuJoCo frees its own."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policies", nargs="+", type=Path, help="seeds' folders")
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    seeds = episode_seeds(0, Stream.TEST, arguments.episodes)
    for folder in arguments.policies:
        try:
            policy = load_policy(folder)
        except InputError as error:
            parser.error(str(error))
        options = policy.options
        if options.actions != "torque" or options.body or options.own_code:
            parser.error(f"{folder} is not the corgi with torques, on a built-in task and reward")
        in_mujoco = ArticulatedBody(8, corgi(), drive=False, simulator=MujocoCorgi)
        for name, body in (("PyBullet", None), ("MuJoCo", in_mujoco)):
            scores = evaluate(policy, World(options, 8, body), seeds)
            time = f"{scores.time_to_target:.1f} s" if scores.time_to_target else "never"
            print(
                f"{folder} in {name}: success {scores.success:.0%}, {scores.resets} falls, {time}"
            )


if __name__ == "__main__":
    main()
