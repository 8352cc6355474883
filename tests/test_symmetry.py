"""The mirrors against the simulator itself, and the networks that `symmetry=true` builds."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import tomli_w
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.utils import obs_as_tensor

from dogbench.mirror import Mirror
from dogbench.options import Options
from dogbench.robots.model import corgi
from dogbench.settings import InputError
from dogbench.symmetry import symmetry_of
from dogbench.tasks import Sensor, velocity
from dogbench.tasks.reach import Reach
from dogbench.world import Episode, World
from dogbench_baselines.policies.files import read_policy
from dogbench_baselines.policy import load_policy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.recipes.symmetry import why_no_symmetry
from dogbench_baselines.sb3 import encoders
from dogbench_baselines.sb3.exporting import policy_onnx
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.training.privileged import STATE, STATE_MIRROR, PrivilegedWorld
from dogbench_baselines.training.training_world import EpisodeStats
from helpers import altered_corgi, assert_same_actions, is_pink, learner_for, resolved
from own_tasks import Home

TINY = "symmetry=true,envs=3,rollout=6,batch=9,hidden=16"


def reflect_episode(world, patch):
    """Make a world lay out the mirror image of the episode that it otherwise would."""
    task = world.task
    start, reset = task.start, task.reset

    def reflected_start(rng):
        usual = start(rng)
        return replace(usual, heading=-usual.heading, y=-usual.y)

    def reflected_reset(env_id, rng, state):
        reset(env_id, rng, state)
        match world.options.task:
            case "reach" | "collect":
                task._places[1] *= -1
                task.target[1] *= -1
            case "fetch":
                task.target[1] *= -1
            case "hoop":
                task._normals[1] *= -1
            case "maze":
                task.answers[:] = 3 - task.answers
            case "velocity":
                task.commands.steps += 3  # half a stride

    task.start, task.reset = reflected_start, reflected_reset
    if task.solids:
        place, aim = task.solids.place, task.aim
        task.solids.place = lambda env_id, places: place(env_id, np.array(places) * (1, -1, 1, -1))
        task.aim = lambda env_id, state, x, y: aim(env_id, state, x, -y)
        if world.options.task == "maze":  # whose walls are placed once, and are their own image
            task.solids.place = place
    patch.setattr(velocity, "_draw_commands", lambda rng: np.tile((0.6, -0.7), (601, 1)))


def twins(patch, kind=lambda options: World(options, 1), **options):
    """Two worlds of one dog, whose episodes are each other's mirror image."""
    world, twin = (kind(Options.parse(options)) for _ in range(2))
    patch.setattr(velocity, "_draw_commands", lambda rng: np.tile((0.6, 0.7), (601, 1)))
    world.reset(0, Episode(3))
    reflect_episode(twin, patch)
    twin.reset(0, Episode(3))
    return world, twin


def mirrored_actions(mirror, space, actions):
    if not isinstance(space, spaces.MultiDiscrete):
        return mirror(actions)
    firsts = space.nvec.cumsum() - space.nvec
    return np.take(mirror.order, actions + firsts) - firsts


def play_both(world, twin, steps, action_mirror=None):
    """Each world's observations and rewards, under random actions and their mirror image."""
    space, rng, rows = world.action_space, np.random.default_rng(0), []
    mirror = action_mirror or symmetry_of(world).action
    for _ in range(steps):
        if isinstance(space, spaces.MultiDiscrete):
            actions = rng.integers(space.nvec)[None]
        else:
            actions = rng.uniform(-1, 1, (1, *space.shape)) * (1 if len(mirror) < 5 else 0.3)
        rewards = world.step(actions), twin.step(mirrored_actions(mirror, space, actions))
        rows.append([world.observe()[0], twin.observe()[0], *(each.reward[0] for each in rewards)])
    return [np.array(column) for column in zip(*rows, strict=True)]


def errors(mirror, seen, image):
    """Each value's mean distance from its predicted image, as a share of its own size."""
    return np.abs(mirror(seen) - image).mean(axis=0) / (np.abs(image).mean(axis=0) + 1e-3)


def assert_mirrored(world, twin, steps, tolerance):
    mirror = symmetry_of(world).observation
    seen, image, rewards, of_image = play_both(world, twin, steps)
    assert errors(mirror, seen, image).max() < tolerance
    assert of_image == pytest.approx(rewards, abs=tolerance * np.abs(rewards).max())
    # Any one wrong sign would have failed, unless its value is never far from 0.
    varies = np.abs(image).mean(axis=0) > 1e-3
    assert errors(mirror, -seen, image)[varies].min() > 2 * tolerance
    assert errors(Mirror.permuting(range(len(mirror))), seen, image).max() > 0.5


@pytest.mark.parametrize(
    ("task", "obs", "actions"),
    [
        ("reach", "egocentric", "continuous"),
        ("collect", "world", "discrete"),
        ("fetch", "egocentric", "discrete"),
        ("obstacles", "world", "continuous"),
        ("hoop", "egocentric", "discrete"),
        ("maze", "egocentric", "continuous"),
    ],
)
def test_dogbots_mirror_is_the_simulators(task, obs, actions, monkeypatch):
    both = twins(monkeypatch, dog="dogbot", task=task, obs=obs, actions=actions)
    assert_mirrored(*both, steps=200 if task == "fetch" else 60, tolerance=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"actions": "drive", "obs": "world"}, {"task": "velocity"}, {"task": "hoop"}]
)
def test_puppos_mirror_is_the_simulators(options, monkeypatch):
    assert_mirrored(*twins(monkeypatch, dog="puppo", **options), steps=8, tolerance=0.2)


def body_file(folder, description):
    (folder / "body.toml").write_text(tomli_w.dumps(description))
    return folder / "body.toml"


def test_the_a1s_mirror_is_the_simulators_in_any_order_of_its_joints(tmp_path, monkeypatch):
    legs, homes = ("RL", "FR", "FL", "RR"), {"lower": -1.5, "hip": 0.0, "upper": 0.8}
    joints = {
        f"{leg}_{part}_joint": {"home": home, "torque_limit": 10, "stiffness": 20, "damping": 0.3}
        for (part, home), leg in product(homes.items(), legs)
    }
    urdf = str(Path(pybullet_data.getDataPath()) / "a1/a1.urdf")
    feet = [f"{leg}_toe" for leg in legs]
    body = body_file(tmp_path, {"urdf": urdf, "feet": feet, "substeps": 16, "joints": joints})
    assert_mirrored(*twins(monkeypatch, dog="puppo", body=body), steps=8, tolerance=0.2)


@pytest.mark.parametrize(("dog", "wrong"), [("dogbot", [1]), ("puppo", [0, 3]), ("puppo", [8, 11])])
def test_a_wrong_sign_in_an_action_is_noticed(dog, wrong, monkeypatch):
    world, twin = twins(monkeypatch, dog=dog)
    right = symmetry_of(world)
    signs = np.array(right.action.signs)
    signs[wrong] *= -1
    mirror = Mirror(order=right.action.order, signs=signs.tolist())
    seen, image, _, _ = play_both(world, twin, 8, mirror)
    assert errors(right.observation, seen, image).max() > 0.5


def test_a_symmetric_gait_is_its_policy_and_makes_the_planner_symmetric(tmp_path, monkeypatch):
    learner = learner_for(f"puppo:task=velocity,{TINY},learning_rate=0.02")
    learner.update()
    policy, seen = learner.policy(), learner.env.world.observe()
    gait = policy.as_gait(top_speed=1.5, seed=0, steps=1, seconds=1)
    assert gait.torques(seen) == pytest.approx(policy.act(seen), abs=1e-6)
    gait.save(tmp_path / "gait.safetensors")
    world, twin = twins(monkeypatch, dog="puppo-planner", gait=tmp_path)
    twin.body._commands.steps += 3  # half a stride
    assert_mirrored(world, twin, steps=8, tolerance=0.2)


def test_a_flipped_picture_is_the_mirror_images(monkeypatch):
    def privileged(options):
        return PrivilegedWorld(options, 1, 1, EpisodeStats())

    world, twin = twins(monkeypatch, privileged, dog="dogbot", obs="camera", arena_size=14)
    ahead, left = world.body.state.forward[:2, 0], world.body.state.forward[1::-1, 0] * (-1, 1)
    for each, side in ((world, 1), (twin, -1)):
        each.task._places[:, 0, 0] = each.task.target[:2, 0] = (3 * ahead + 1.5 * left) * (1, side)
    seen, image = world.observe(), twin.observe()
    box, of_image = is_pink(seen["image"][0]), is_pink(image["image"][0])
    assert (box[:, ::-1] & of_image).sum() > 0.7 * box.sum() > 20
    assert not (box & of_image).any()
    assert STATE_MIRROR(seen[STATE]) == pytest.approx(image[STATE], abs=1e-6)


def shift_a_hip(robot):
    origin = robot.find("joint[@name='FL_hip_joint']/origin")
    x, y, z = map(float, origin.get("xyz").split())
    origin.set("xyz", f"{x - 0.04} {y} {z}")


def weigh_down_a_leg(robot):
    link = robot.find("joint[@name='FL_hip_joint']/child").get("link")
    robot.find(f"link[@name='{link}']/inertial/mass").set("value", "2")


def load_one_side(robot):
    robot.find("link/inertial/origin").set("xyz", "0 0.05 0")


@pytest.mark.parametrize(
    ("change", "settings", "reason"),
    [
        (shift_a_hip, {}, "has no mirror image in the home pose"),
        (weigh_down_a_leg, {}, "FL_hip_joint and its mirror image, FR_hip_joint, move"),
        (load_one_side, {}, "centre of mass"),
        (lambda robot: None, {"torque_limit": 1.0}, "differ in torque_limit"),
        (lambda robot: None, {"lower": -0.1}, "differ in lower"),
    ],
)
def test_a_lopsided_body_is_refused_with_the_reason(change, settings, reason, tmp_path):
    description = corgi().description.model_dump(mode="json", exclude_none=True)
    description["urdf"] = str(altered_corgi(tmp_path, change))
    description["joints"]["FL_hip_joint"] |= settings
    options = Options(dog="puppo", body=body_file(tmp_path, description))
    assert reason in why_no_symmetry(options, Recipe())


def home_with(**keywords):
    def sensors(self, usual):
        return [*usual, Sensor(("east", "north"), lambda state: state.position[:2], **keywords)]

    return type("Mirrored", (Home,), {"is_symmetric": True, "sensors": sensors})


Silent = home_with()
Declared = home_with(mirrored=("east", "-north"))
Misspelt = home_with(mirrored=("east", "-south"))
OneSided = home_with(mirrored=("north", "north"))


class OwnExtractor(FlattenExtractor):
    pass


class Extracting(PPO):
    def __init__(self, *args, policy_kwargs, **kwargs):
        policy_kwargs |= {"features_extractor_class": OwnExtractor}
        super().__init__(*args, policy_kwargs=policy_kwargs, **kwargs)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("task=own_tasks:Home", "give it `is_symmetric = True`"),
        ("task=test_symmetry:Silent", "east, north does not say how it mirrors"),
        ("task=test_symmetry:Misspelt", "north mirrors to south, which is not observed"),
        ("task=test_symmetry:OneSided", "east mirrors to north, but north to north"),
        ("task=obstacles,mask=ray_0", "mask hides ray_0, but not its mirror image, ray_15"),
        ("algo_kwargs.use_sde=true", "use_sde"),
        ("algo_kwargs.policy_kwargs={}", "policy_kwargs"),
        ("obs=camera,network=sb3", "network=sb3"),
        ("algo=test_symmetry:Extracting", "symmetry does not work with OwnExtractor"),
        ("init=dogbot", "needs symmetry=False"),
    ],
)
def test_what_cannot_be_symmetric_is_refused_by_name(settings, reason):
    with pytest.raises(InputError, match=reason):
        resolved(f"dogbot:symmetry=true,{settings}")


class LeftHanded(Reach):
    pass


@pytest.mark.parametrize(
    "keys",
    [
        "task=test_symmetry:LeftHanded",
        "reward=own_tasks:one_array",
        "algo=test_symmetry:Extracting",
        "algo_kwargs.use_sde=true",
        "init=dogbot",
    ],
)
def test_the_default_is_symmetric_only_where_that_is_known_to_be_right(keys):
    usual, other = resolved(["dogbot", f"dogbot:{keys}"])
    assert (usual.recipe.symmetry, other.recipe.symmetry) == (True, False)


@pytest.mark.parametrize("keys", ["", ",symmetry=false"])
def test_a_symmetric_policy_is_no_start_for_a_task_that_is_not(keys, tmp_path):
    learner_for("dogbot").policy(steps=1, seconds=1).save(tmp_path)
    with pytest.raises(InputError, match=r"is a symmetric policy.*trained with symmetry=false"):
        resolved(f"dogbot:init={tmp_path},task=test_symmetry:LeftHanded{keys}")


def image_of(observation, mirror):
    """The mirror image of a batch, as a network is given it."""
    if isinstance(observation, dict):
        mirrors = {"body": mirror, STATE: STATE_MIRROR}
        return {key: image_of(part, mirrors.get(key)) for key, part in observation.items()}
    if observation.ndim == 4:
        return observation[..., ::-1].copy()
    return mirror(observation) if mirror else observation


@torch.no_grad()
def score_columns(network, logit):
    """Make a locator sure that a box is in view, or with a negative logit that none is."""
    for part in network.modules():
        if isinstance(part, encoders.Locator):
            part.layers[-2].bias.fill_(logit)


def outputs(network, observation, actions):
    """The actor's mean or scores, its spread if it has one, and the critic's value."""
    seen, memory = obs_as_tensor(observation, network.device), ()
    if hasattr(network, "actor"):
        spread = torch.zeros_like(actions)
        if hasattr(network.actor, "log_std"):
            _, spread, _ = network.actor.get_action_dist_params(seen)
        values = network.critic(seen, actions)
        return network._predict(seen, True), spread, torch.stack(tuple(values))
    if hasattr(network, "lstm_actor"):  # the batch is one sequence, so its memory matters
        memory = (torch.zeros(1, 1, 16),) * 2, torch.zeros(len(actions))
    found = network.get_distribution(seen, *memory)
    found, values = (
        (found[0] if memory else found).distribution,
        network.predict_values(seen, *memory),
    )
    if isinstance(found, list):
        scores = torch.cat([choice.logits for choice in found], dim=1)
        return scores, torch.zeros_like(scores), values
    return found.mean, found.stddev, values


@pytest.mark.parametrize(
    "spec",
    [
        "puppo:averaging=0.5,hold=2",
        "puppo:actions=drive,algo=trpo,obs=world",
        "puppo-planner:actions=discrete,curriculum=100",
        "dogbot:task=test_symmetry:Declared,algo=stable_baselines3:A2C",
        "dogbot:task=obstacles,algo=recurrent-ppo",
        "dogbot:task=maze,obs=camera,epochs=1",
        "dogbot:recipe=paper",
        "dogbot:recipe=sb3",
        "puppo:obs=camera,epochs=1",
        "dogbot:obs=camera,network=small,privileged_critic=false,epochs=1",
        "puppo:algo=sac,warmup=5",
        "dogbot:algo=td3,warmup=5",
        "dogbot:algo=tqc,obs=camera,warmup=5,buffer=1000",
        "dogbot:algo=crossq,warmup=5",
    ],
)
def test_a_trained_network_is_symmetric_resumes_exactly_and_is_stored_whole(
    spec, tmp_path, monkeypatch
):
    monkeypatch.setattr(encoders, "cpu_has_bf16", lambda: False)
    spec = f"{spec},{TINY}".replace(",batch=9", "" if "A2C" in spec else ",batch=9")
    loop = Loop(first := learner_for(spec), tmp_path / "checkpoint")
    first.update()
    loop.save()
    first.update()
    first.policy().save(tmp_path)
    second = Loop(learner_for(spec), tmp_path / "checkpoint").learner
    second.update()
    policy, stored = second.policy(), load_policy(tmp_path)
    assert all(np.array_equal(stored.weights[name], w) for name, w in policy.weights.items())

    symmetry, seen = policy.metadata.symmetry, second.model._last_obs
    raw, fresh = World.observe(second.env.world), np.ones(3, bool)
    as_trained, _ = policy.network.predict(seen, deterministic=True)
    assert stored.act(raw, fresh) == pytest.approx(as_trained, abs=1e-5)
    if len(policy.mean):
        assert np.array_equal(symmetry.observation(policy.mean), policy.mean)
        assert np.array_equal(abs(symmetry.observation)(policy.std), policy.std)

    actions = np.random.default_rng(0).uniform(-1, 1, (3, len(symmetry.action))).astype(np.float32)
    image = image_of(seen, symmetry.observation), torch.tensor(symmetry.action(actions))
    for network in (second.model.policy, stored.network):
        network.set_training_mode(False)
        score_columns(network, 15)
        with torch.no_grad():
            mean, spread, value = map(
                torch.Tensor.numpy, outputs(network, seen, torch.tensor(actions))
            )
            of_image = [each.numpy() for each in outputs(network, *image)]
        assert of_image[0] == pytest.approx(symmetry.action(mean), abs=1e-5)
        assert of_image[0] != pytest.approx(mean, abs=1e-5)
        assert of_image[1] == pytest.approx(abs(symmetry.action)(spread), abs=1e-5)
        assert of_image[2] == pytest.approx(value, abs=1e-5)


def test_rollouts_in_numpy_follow_the_network_as_it_learns():
    learner = learner_for(f"puppo:{TINY},learning_rate=0.02")
    network = learner.model.policy
    for _ in range(2):
        learner.update()
        network.set_training_mode(False)
        with torch.no_grad():
            seen = torch.tensor(learner.model._last_obs)
            actions, values, log_probs = network(seen)
            expected_values, expected_log_probs, _ = network.evaluate_actions(seen, actions)
        assert network._arrays
        assert torch.allclose(values, expected_values, atol=1e-4)
        assert torch.allclose(log_probs, expected_log_probs, atol=1e-3)


def test_a_dog_that_sees_no_box_can_choose_a_side_to_search_on():
    learner = learner_for(f"dogbot:obs=camera,{TINY}")
    policy = learner.policy()
    score_columns(policy.network, -15)
    steering = policy.act(World.observe(learner.env.world))[:, 1]
    assert np.abs(steering).min() > 1e-4
    assert steering == pytest.approx(steering[0], abs=1e-6)


def test_the_forward_bias_is_the_first_mean_action():
    learner = learner_for(f"dogbot:{TINY},forward_bias=0.5")
    actions = learner.policy().act(learner.env.world.observe())
    assert actions[:, 0] == pytest.approx(0.5, abs=0.03)


def test_an_agent_inherits_symmetry_and_acts_as_the_policy_that_it_starts_from(tmp_path):
    learner = learner_for(f"dogbot:{TINY}")
    learner.update()
    learner.policy(steps=72, seconds=1.0).save(tmp_path)
    heir, seen = learner_for(f"dogbot:init={tmp_path}"), learner.env.world.observe()
    heir.start_from(load_policy(tmp_path), 72)
    assert heir.recipe.symmetry
    assert heir.policy().act(seen) == pytest.approx(read_policy(tmp_path, None, None).act(seen))
    with pytest.raises(InputError, match="needs symmetry=True"):
        resolved(f"dogbot:init={tmp_path},symmetry=false")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.pop("symmetry"),
        lambda content: content["symmetry"]["observation"]["order"].pop(0),
        lambda content: content["symmetry"].update(action={"order": [0], "signs": [1]}),
    ],
)
def test_a_damaged_mirror_is_noticed(damage, tmp_path):
    learner_for(f"dogbot:{TINY}").policy().save(tmp_path)
    content = json.loads((tmp_path / "policy.json").read_text())
    damage(content)
    (tmp_path / "policy.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"policy\.json"):
        load_policy(tmp_path)


@pytest.mark.parametrize(
    "spec",
    [
        "puppo:averaging=0",
        pytest.param("dogbot:obs=camera,epochs=1,averaging=0", marks=pytest.mark.slow),
        pytest.param("dogbot:algo=recurrent-ppo,averaging=0", marks=pytest.mark.slow),
        pytest.param("dogbot:algo=sac,warmup=5", marks=pytest.mark.slow),
    ],
)
def test_an_exported_policy_acts_the_same(spec, monkeypatch):
    monkeypatch.setattr(encoders, "cpu_has_bf16", lambda: False)
    learner = learner_for(f"{spec},{TINY},learning_rate=0.02")
    learner.update()
    assert_same_actions(policy_onnx(learner.policy()), learner.policy(), steps=10)
