"""What does each shipped policy rely on? Take one thing away, and score it again.

python examples/controls.py
"""

import numpy as np

from dogbench.sensors.ears import NAMES as EAR_NAMES
from dogbench.sensors.ears import NOISE_FLOOR
from dogbench.sensors.rays import RANGE
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.episodes import Rollout, evaluate
from dogbench_baselines.policies.function_policy import FunctionPolicy
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.jobs.evaluation import BlindWorld


def with_blind_rays(policy):
    rays = [name.startswith("ray_") for name in policy.observation_names]
    return lambda seen, fresh: policy.act(np.where(rays, np.float32(RANGE), seen), fresh)


def with_no_jump(policy):
    return lambda seen, fresh: policy.act(seen, fresh) * (1, 1, 0, 1)


def with_no_memory(policy):
    return lambda seen, fresh: policy.act(seen, np.ones_like(fresh))


def muted(policy):
    ears = [name in EAR_NAMES for name in policy.observation_names]
    silence = np.float32(np.log10(NOISE_FLOOR))
    return lambda seen: policy.act(np.where(ears, silence, seen))


def with_ears_swapped(policy):
    left, right = np.split(np.array([policy.observation_names.index(n) for n in EAR_NAMES]), 2)
    order = np.arange(len(policy.observation_names))
    order[left], order[right] = right, left
    return lambda seen: policy.act(seen[:, order])


def listening(policy, act, exchanged=False, episodes=100):
    """The shares of episodes that end at the owner and at the loudspeaker, and in which the dog
    at first turns toward its owner. With `exchanged`, each of the two makes the other's sound."""
    world = World(policy.options, min(episodes, 20))
    rollout, ends, right_way = Rollout(FunctionPolicy(act, policy.hold), world), [], []
    for first in range(0, episodes, world.count):
        for env_id in range(world.count):
            rollout.start(env_id, Episode(first + env_id, world.task.held_out))
        if exchanged:
            world.task.spectra = world.task.spectra[:, ::-1].copy()
        state = world.body.state
        heading, (_, owner_left) = state.heading, state.ahead_and_left(*world.task.way_ahead(state))
        for _ in range(30):
            rollout.step()
        right_way += list(np.sin(state.heading - heading) * owner_left > 0)
        while rollout.playing.any():
            rollout.step()
        ends += map(world.ending, range(world.count))
    world.close()
    return ends.count("won") / len(ends), ends.count("wrong_sound") / len(ends), np.mean(right_way)


if __name__ == "__main__":
    controls = {"obstacles": with_blind_rays, "hoop": with_no_jump, "maze": with_no_memory}
    for task, control in controls.items():
        policy = load_policy(name := f"shipped:dogbot-{task}")
        whole = api.evaluate(name)
        without = api.evaluate(control(policy), dog="dogbot", task=task, hold=policy.hold)
        print(f"{name}: {whole['success']:.0%}, and {control.__name__} {without['success']:.0%}")
    policy = load_policy(name := "shipped:puppo-camera")
    whole, without = (
        evaluate(policy, w(policy.options, 8), range(24)) for w in (World, BlindWorld)
    )
    print(f"{name}: {whole.success:.0%}, and with the box invisible {without.success:.0%}")
    for name in ("shipped:dogbot-whistle", "shipped:puppo-planner-whistle"):
        policy = load_policy(name)
        for condition, shares in {
            "as it is": listening(policy, policy.act),
            "muted": listening(policy, muted(policy)),
            "with its ears swapped": listening(policy, with_ears_swapped(policy)),
            "with the sounds exchanged": listening(policy, policy.act, exchanged=True),
        }.items():
            words = "{:.0%} at the owner, {:.0%} at the loudspeaker, {:.0%} turn to the owner"
            print(f"{name}, {condition}: {words.format(*shares)}")
