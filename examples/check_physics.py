"""Does a trained Puppo lean on coarse physics? Score it again at half the time step.

python examples/check_physics.py runs/dogbot-vs-puppo/puppo/seed-0
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.model import Model
from dogbench.settings import InputError
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.episodes import evaluate
from dogbench_baselines.policy import Policy, load_policy
from dogbench_baselines.seeding import Stream, episode_seeds
from dogbench_urdf import CORGI_BODY
from dogbench_urdf.anatomy import FOOT_RADIUS


def footwork(policy: Policy, world: World, seeds: list[int]) -> str:
    """The corgi's, over the first 10 s of each episode, sampled at every step."""
    dog, depths, slid, travelled, dragging, steps = world.body.simulators[0], [], 0.0, 0.0, 0, 0
    heights, alone = [], np.arange(world.count) == 0
    for seed in seeds:
        world.reset(0, Episode(seed))
        before = {}
        while world.steps[0] < 300:
            start = world.body.state.position[:2, 0].copy()
            outcome = world.step(policy.act(world.observe()), alone)
            if outcome.terminated[0]:
                break
            travelled += np.linalg.norm(world.body.state.position[:2, 0] - start)
            heights.append(world.body.state.position[2, 0])
            contacts = pybullet.getContactPoints(dog.instance.body, physicsClientId=dog.client.id)
            loaded = {contact[3] for contact in contacts if contact[9] > 0}
            dragging, steps = dragging + bool(loaded - set(dog.feet)), steps + 1
            now = {
                foot: pybullet.getLinkState(dog.instance.body, foot, 0, 1, dog.client.id)[:2]
                for foot in loaded & set(dog.feet)
            }
            depths += [max(FOOT_RADIUS - centre[2], 0) for centre, _ in now.values()]
            slid += sum(slide(before[foot], now[foot]) for foot in before.keys() & now.keys())
            before = now
    return (
        f"feet sink {np.mean(depths) * 1e3:.1f} mm (99th percentile "
        f"{np.quantile(depths, 0.99) * 1e3:.1f}) and slide {slid / 4 / travelled:.1%} of the way; "
        f"another link touches in {dragging / steps:.1%} of steps; "
        f"the trunk is {np.mean(heights):.2f} m up"
    )


def slide(before: tuple, after: tuple) -> float:
    """How far a foot's centre moved, beyond what rolling accounts for."""
    _, undo = pybullet.invertTransform(*before)
    _, turn = pybullet.multiplyTransforms(*after, (0, 0, 0), undo)
    axis, angle = pybullet.getAxisAngleFromQuaternion(np.multiply(turn, np.sign(turn[3])))
    rolled = np.cross(axis, (0, 0, FOOT_RADIUS)) * angle
    return float(np.linalg.norm((np.subtract(after[0], before[0]) - rolled)[:2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policies", nargs="+", type=Path, help="seeds' folders")
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    seeds = episode_seeds(0, Stream.TEST, arguments.episodes)
    count = min(len(seeds), 8)
    for folder in arguments.policies:
        try:
            policy = load_policy(folder)
        except InputError as error:
            parser.error(str(error))
        if policy.options.dog != "puppo" or policy.options.own_code:
            parser.error(f"{folder} is not a Puppo on a built-in task")
        usual, drive = policy.options.make_model(), policy.options.actions == "drive"
        body_file = policy.options.body or CORGI_BODY
        finer = {"substeps": 2 * usual.description.substeps, "solver_iterations": 50}
        fine = Model(usual.description.model_copy(update=finer), body_file.parent)
        for name, model in (("usual", usual), ("fine", fine)):
            body = ArticulatedBody(count, model, drive, partial(Quadruped, merge_feet=False))
            world = World(policy.options, count, body)
            success = evaluate(policy, world, seeds).success
            feet = "" if policy.options.body else f"; {footwork(policy, world, seeds[:10])}"
            print(f"{folder}, {name}: success {success:.0%}{feet}")
            world.close()


if __name__ == "__main__":
    main()
