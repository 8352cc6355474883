"""The Gymnasium contract, across the options."""

import subprocess
import sys

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from scipy.spatial.transform import Rotation
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from dogbench.tasks.fetch import Phase
from dogbench.world import Episode, row
from helpers import hold, make_world

ENCODINGS = {
    "DogBot": ["continuous", "discrete"],
    "Puppo": ["torque", "drive"],
    "PuppoPlanner": ["continuous", "discrete"],
}
VIEWS = ["egocentric", "world", "camera"]
TASKS = [
    {"task": "reach", "reward": "dense"},
    {"task": "collect", "reward": "sparse", "boxes": 24},
    {"task": "fetch", "reward": "head-first", "arena_size": 10},
    {"task": "obstacles", "reward": "smooth"},
    {"task": "hoop"},
    {"task": "maze"},
]


def pairwise_sweep():
    """Every dog meets every task, and every view meets every task and every dog's encodings."""
    for i, (dog, encodings) in enumerate(ENCODINGS.items()):
        for j, task in enumerate(TASKS):
            actions, obs = encodings[(i + j) % 2], VIEWS[(i + j) % 3]
            options = {"actions": actions, "obs": obs, **task}
            name = f"{dog}-{actions}-{obs}-{task['task']}"
            yield pytest.param(f"dogbench:{dog}-v0", options, id=name)


SWEEP = list(pairwise_sweep())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options"), SWEEP)
def test_both_checkers_pass(name, options):
    with gymnasium.make(name, **options) as env:
        check_env(env.unwrapped, skip_render_check=True)
        sb3_check_env(env.unwrapped)


def same(first, second):
    """Bit for bit, but for a pixel or two that PyBullet's renderer shades one level apart."""
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if getattr(first, "dtype", None) == np.uint8:
        apart = np.abs(first.astype(int) - second)
        return apart.max() <= 1 and apart.any(axis=-1).sum() <= 2
    return data_equivalence(first, second, exact=True)


def play(env, seed, actions):
    return [env.reset(seed=seed), *(env.step(action) for action in actions)]


@pytest.mark.parametrize(("name", "options"), SWEEP)
def test_a_seed_gives_one_episode_in_a_fresh_env_a_used_env_and_a_batch(name, options):
    env = gymnasium.make(name, **options)
    env.action_space.seed(0)
    fetching = options["task"] == "fetch"
    steps = {"fetch": 75, "maze": 50}.get(options["task"], 12)  # past the wait
    actions = [env.action_space.sample() for _ in range(steps)]
    fresh = play(env, 7, actions)
    assert not fetching or env.unwrapped.world.task.phase[0] >= Phase.RUNNING  # past the throw
    other = play(env, 8, actions[:-13:-1])
    assert same(fresh, play(env, 7, actions))
    assert not data_equivalence(fresh[:13], other)

    batch = gymnasium.make_vec(name, num_envs=2, **options)
    batch.action_space.seed(1)
    assert data_equivalence(row(batch.reset(seed=[1, 7])[0], 1), fresh[0][0], exact=True)
    for action, (observation, reward, terminated, _, info) in zip(actions, fresh[1:], strict=True):
        mixed = batch.action_space.sample()
        mixed[1] = action
        observations, rewards, _, _, infos = batch.step(mixed)
        assert same(row(observations, 1), observation)
        assert rewards[1] == reward
        assert (infos["position"][1] == info["position"]).all()
        if terminated:
            break


def test_the_native_batch_equals_gymnasiums_own_across_autoresets():
    native, wrapped = (
        gymnasium.make_vec("dogbench:DogBot-v0", 4, vectorization_mode=mode, arena_size=10)
        for mode in ("vector_entry_point", "sync")
    )
    assert (native.reset(seed=3)[0] == wrapped.reset(seed=3)[0]).all()
    endings = 0
    for action in np.random.default_rng(0).uniform(0, 1, (200, 4, 4)).astype(np.float32):
        ours, theirs = native.step(action), wrapped.step(action)
        assert all((a == b).all() for a, b in zip(ours[:4], theirs[:4], strict=True))
        assert (ours[4]["is_success"] == theirs[4]["is_success"]).all()
        endings += ours[2].sum()
    assert endings > 4


@pytest.mark.parametrize("dog", ["DogBot", "Puppo"])
@pytest.mark.parametrize("batched", [False, True])
def test_steps_share_no_memory(dog, batched):
    name = f"dogbench:{dog}-v0"
    env = (
        gymnasium.make_vec(name, 2, obs="camera") if batched else gymnasium.make(name, obs="camera")
    )
    env.reset(seed=0)

    def arrays(value):
        if isinstance(value, dict | tuple):
            parts = value.values() if isinstance(value, dict) else value
            return [array for part in parts for array in arrays(part)]
        return [value] if isinstance(value, np.ndarray) else []

    first, second = (arrays(env.step(env.action_space.sample())) for _ in range(2))
    assert not any(np.shares_memory(a, b) for a in first for b in second)


def test_envs_print_nothing_and_load_no_torch():
    script = (
        "import gymnasium, sys\n"
        "for dog in 'DogBot', 'Puppo':\n"
        "    env = gymnasium.make(f'dogbench:{dog}-v0', obs='camera', render_mode='rgb_array')\n"
        "    env.reset(); env.step(env.action_space.sample()); env.render(); env.close()\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tsak": "reach"}, "did you mean 'task'"),
        ({"task": "fly"}, "reach, collect"),
        ({"obs": "pixels"}, "'egocentric', 'world' or 'camera'"),
        ({"actions": "torque"}, "continuous, discrete"),
        ({"boxes": 10**9}, "256"),
        ({"boxes": True}, "must be a number"),
        ({"arena_size": float("nan")}, "finite"),
        ({"body": "body.toml"}, "puppo and puppo-planner only"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("dogbench:DogBot-v0", **options)


@pytest.mark.parametrize(
    ("encoding", "action", "message"),
    [
        ("continuous", [np.nan, 0, 0, 0], "NaN"),
        ("continuous", [1, 0], r"shape \(4,\), not \(2,\)"),
        ("continuous", "run", "numbers"),
        ("discrete", [5, 0, 0, 0], "whole numbers"),
        ("discrete", [0.5, 0, 0, 0], "whole numbers"),
    ],
)
def test_bad_actions_name_the_cause_and_change_nothing(encoding, action, message):
    world = make_world("dogbot", actions=encoding)
    before = world.observe()
    with pytest.raises(ValueError, match=message):
        world.step([action])
    assert (world.observe() == before).all()
    assert world.steps[0] == 0


def test_world_observation_is_the_papers_twenty_values():
    world = make_world("dogbot", obs="world")
    hold(world, [1, 0.5, 0, 0], 20)
    state, offset = world.body.state, (world.task.target - world.body.state.position)[:, 0]
    parts = [state.velocity, state.angular_velocity, state.forward, state.up, state.position]
    expected = [
        *offset / np.linalg.norm(offset),
        *state.position[:2, 0] / 55,
        *np.vstack(parts)[:, 0],
    ]
    assert world.observe()[0] == pytest.approx(expected, abs=1e-5)
    assert len(expected) == 20


def test_egocentric_observation_has_x_ahead_and_y_left():
    world = make_world("dogbot")
    hold(world, [1, 0, 0, 0], 60)
    state = world.body.state
    left = np.cross(state.up[:, 0], state.forward[:, 0])
    world.task.target[:, 0] = state.position[:, 0] + 3 * state.forward[:, 0] + 4 * left
    seen = world.observe()[0]
    assert seen[:4] == pytest.approx([0.6, 0.8, 0, np.log(6)], abs=1e-5)
    assert seen[6:9] == pytest.approx([9, 0, 0], abs=1e-4)


def test_puppos_body_senses_say_nothing_of_the_target_or_its_place():
    first, second = (make_world("puppo", obs="camera", seed=seed) for seed in (0, 1))
    for world in (first, second):
        hold(world, np.zeros(12), 30)
    assert not np.allclose(first.task.target, second.task.target)
    assert first.observe()["body"] == pytest.approx(second.observe()["body"], abs=0.02)
    assert first.observe()["body"][0, -4:].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("dog", ["dogbot", "puppo"])
def test_memory_is_flat_over_thousands_of_resets(dog):
    world, process = make_world(dog, obs="camera"), psutil.Process()

    def churn(resets):
        for seed in range(resets):
            world.reset(0, Episode(seed))
            world.step(np.ones((1, *world.action_space.shape)))
            if seed % 10 == 0:
                world.observe()
        return process.memory_info().rss

    # A leak shows in every round, whereas caches that fill up show only in some.
    assert np.diff([churn(500) for _ in range(6)]).min() < 1e5


@pytest.mark.parametrize("obs", VIEWS)
@pytest.mark.parametrize("dog", ["DogBot", "Puppo", "PuppoPlanner"])
def test_every_observed_value_has_a_name_and_info_has_the_orientation(dog, obs):
    env = gymnasium.make(f"dogbench:{dog}-v0", obs=obs)
    env.reset(seed=0)
    for _ in range(8):
        observation, *_, info = env.step(np.ones(env.action_space.shape))
    names, state = env.unwrapped.observation_names, env.unwrapped.world.body.state
    vector = observation if obs != "camera" else observation["body"] if dog == "Puppo" else []
    seen = dict(zip(names, vector, strict=True))
    assert len(seen) == len(names)
    if dog == "Puppo":
        assert seen["RR_calf_joint_speed"] == pytest.approx(state.joints.speeds[-1, 0])
    if obs == "world":
        assert seen["position_y"] == pytest.approx(info["position"][1])
    forward, _, up = Rotation.from_quat(info["orientation"]).as_matrix().T
    assert [*forward, *up] == pytest.approx([*state.forward[:, 0], *state.up[:, 0]], abs=1e-5)


def test_reset_options_are_an_episodes_parameters():
    env = gymnasium.make_vec("dogbench:DogBot-v0", 50)
    observations, _ = env.reset(seed=0, options={"max_distance": 5})
    distances = np.expm1(observations[:, env.observation_names.index("target_log_distance")])
    assert 2 < distances.min() < 4 < distances.max() < 5.01
    with pytest.raises(ValueError, match=r"reset option max_distance: .*number"):
        env.reset(options={"max_distance": "near"})
