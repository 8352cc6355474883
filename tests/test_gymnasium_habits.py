"""What Gymnasium's users do with an environment besides stepping it."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

from dogbench.bullet import pybullet
from dogbench.options import Options
from dogbench_baselines.vec_env import DogVecEnv
from helpers import hold, make_world


def run_script(*lines):
    script = "\n".join(["import gymnasium, os, pickle, sys", *lines])
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize(
    ("dog", "options", "batched"),
    [
        ("DogBot", {"task": "collect", "boxes": 50, "arena_size": 10}, True),
        ("DogBot", {"task": "fetch", "obs": "camera", "arena_size": 10}, False),
        ("Puppo", {"render_mode": "rgb_array"}, False),
        ("Puppo", {"actions": "drive"}, True),
        ("PuppoPlanner", {}, True),
    ],
)
def test_a_copy_goes_on_exactly_and_on_its_own(dog, options, batched):
    name = f"dogbench:{dog}-v0"
    env = gymnasium.make_vec(name, 2, **options) if batched else gymnasium.make(name, **options)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(15)]

    def play(each):
        seen = [each.step(action) for action in actions]
        return seen, each.render() if each.render_mode else 0, each.reset(), each.step(actions[0])

    play(env)
    for action in actions:
        env.step(action)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = play(env)
    env.close()
    assert all(data_equivalence(play(twin), expected, exact=True) for twin in twins)


def test_a_pickled_puppo_goes_on_in_another_process(tmp_path):
    env = gymnasium.make("dogbench:Puppo-v0")
    env.reset(seed=0)
    for _ in range(10):
        env.step(np.full(12, 0.5))
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    load = f"env = pickle.load(open({str(tmp_path / 'env')!r}, 'rb'))"
    said = run_script(load, "print(env.step([1] * 12)[0].tolist())").stdout
    assert said.strip() == str(env.step([1] * 12)[0].tolist())


def test_making_environments_in_threads_keeps_the_output():
    done = run_script(
        "from concurrent.futures import ThreadPoolExecutor",
        "sys.setswitchinterval(1e-5)",
        "def make(_): gymnasium.make('dogbench:Puppo-v0', obs='camera').reset()",
        "list(ThreadPoolExecutor(4).map(make, range(4)))",
        "os.write(1, b'out'), os.write(2, b'err')",
    )
    assert (done.stdout, done.stderr) == ("out", "err")


@pytest.mark.parametrize("dog", ["DogBot", "Puppo"])
def test_a_closed_environment_raises(dog):
    env = gymnasium.make(f"dogbench:{dog}-v0", render_mode="rgb_array")
    env.reset(seed=0)
    env.close()
    env.close()
    for use in (env.reset, env.render, lambda: env.step(env.action_space.sample())):
        with pytest.raises(ClosedEnvironmentError):
            use()


@pytest.mark.parametrize("user_first", [False, True])
def test_the_users_own_pybullet_calls_reach_their_own_client(user_first):
    clients = [pybullet.connect(pybullet.DIRECT)] if user_first else []
    world = make_world("puppo")
    clients = clients or [pybullet.connect(pybullet.DIRECT)]
    pybullet.setGravity(0, 0, 3)
    pybullet.disconnect()
    hold(world, np.zeros(12), 30)
    assert clients == [0]
    assert world.body.state.position[2, 0] < 0.3


@pytest.mark.parametrize("mode", [None, "vector_entry_point", "sync"])
@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({}, 2500),
        ({"task": "collect"}, 5000),
        ({"max_episode_steps": 7}, 7),
        ({"max_episode_steps": 2600}, 2600),
        ({"max_episode_steps": -1}, None),
    ],
)
def test_the_time_limit_is_in_the_spec_and_can_be_changed(options, limit, mode):
    name = "dogbench:DogBot-v0"
    env = gymnasium.make_vec(name, 1, mode, **options) if mode else gymnasium.make(name, **options)
    single = env.envs[0] if mode == "sync" else env
    assert single.spec.max_episode_steps == limit
    env.reset(seed=0)
    action, end = np.zeros(env.action_space.shape), limit or 2600
    if end > 7:  # spare the wait: the world's own clock is the one that was in the way
        single.unwrapped.world.steps[:] = end - 7
    assert [bool(env.step(action)[3]) for _ in range(7)] == [False] * 6 + [limit is not None]


@pytest.mark.parametrize("mode", [None, "vector_entry_point", "sync"])
@pytest.mark.parametrize(("given", "limit"), [(None, 600), (7, 7), (3000, 3000), (-1, None)])
def test_an_env_that_is_rebuilt_from_a_spec_keeps_its_time_limit(given, limit, mode):
    spec = gymnasium.make("dogbench:DogBot-v0", given, task="hoop").spec
    spec = EnvSpec.from_json(spec.to_json())
    env = gymnasium.make_vec(spec, 1, mode) if mode else gymnasium.make(spec)
    single = env.envs[0] if mode == "sync" else env
    assert single.spec.max_episode_steps == limit
    assert single.unwrapped.world.max_steps == (limit or sys.maxsize)


def test_a_limit_that_is_given_with_a_spec_replaces_its_lack_of_one():
    endless = gymnasium.make("dogbench:DogBot-v0", max_episode_steps=-1).spec
    limited = gymnasium.make(endless, max_episode_steps=7).spec
    assert gymnasium.make_vec(limited).unwrapped.world.max_steps == 7


def test_a_batch_takes_a_numpy_integer_as_its_time_limit_but_no_other_number():
    env = gymnasium.make_vec("dogbench:DogBot-v0", max_episode_steps=np.int64(3))
    env.reset(seed=0)
    assert [env.step(np.zeros((1, 4)))[3][0] for _ in range(3)] == [False, False, True]
    assert EnvSpec.from_json(env.spec.to_json()).max_episode_steps == 3
    for wrong in (0, -2, 2.5):
        with pytest.raises(ValueError, match="max_episode_steps is a whole number"):
            gymnasium.make_vec("dogbench:DogBot-v0", max_episode_steps=wrong)


def test_wrappers_can_read_the_time_limit():
    aware = gymnasium.wrappers.TimeAwareObservation(gymnasium.make("dogbench:DogBot-v0"))
    assert aware.observation_space.high[-1] == 2500


def test_unknown_reset_options_are_refused():
    adapter = DogVecEnv(Options(dog="dogbot"), 1)
    adapter.set_options({"target": 1})
    for reset in (
        lambda: gymnasium.make("dogbench:DogBot-v0").reset(options={"target": 1}),
        lambda: gymnasium.make_vec("dogbench:DogBot-v0").reset(options={"target": 1}),
        adapter.reset,
    ):
        with pytest.raises(ValueError, match="unknown reset option 'target'"):
            reset()


def test_the_sb3_adapter_renders_every_dog_at_its_own_pace():
    env = DogVecEnv(Options(dog="dogbot"), 2, hold=2)
    env.reset()
    assert (env.render().shape, env.metadata["render_fps"]) == ((720, 480, 3), 15)
    assert (env.get_images()[0] != env.get_images()[1]).any()


def test_a_resting_drive_is_off():
    limp, off = (make_world("puppo", actions=actions) for actions in ("drive", "torque"))
    for world in (limp, off):
        hold(world, world.body.rest, 30)
    assert limp.body.state.joints.angles == pytest.approx(off.body.state.joints.angles, abs=1e-4)


def assert_same_info(ours, theirs):
    """The same keys and flags, and the same values for the dogs that are flagged."""
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        flags = theirs[f"_{key}"]
        assert (ours[f"_{key}"] == flags).all()
        if isinstance(ours[key], dict):
            assert_same_info(ours[key], theirs[key])
        else:
            assert np.array_equal(list(ours[key][flags]), list(theirs[key][flags]))


@pytest.mark.parametrize(
    ("mode", "flat_info"), [("NextStep", False), ("SameStep", False), ("Disabled", True)]
)
def test_the_native_batch_resets_and_informs_as_gymnasiums_own_does(mode, flat_info):
    name, options = "dogbench:DogBot-v0", {"arena_size": 10, "flat_info": flat_info}
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] == native.autoreset_mode == sync.autoreset_mode

    def both(call):
        (*ours, our_info), (*theirs, their_info) = call(native), call(sync)
        assert data_equivalence(ours, theirs, exact=True)
        assert_same_info(our_info, their_info)
        return ours

    both(lambda env: env.reset(seed=3))
    endings = 0
    for action in np.random.default_rng(0).uniform(0, 1, (100, 3, 4)):
        ended = both(lambda env, action=action: env.step(action))[2]
        endings += ended.sum()
        if mode == "Disabled" and ended.any():
            with pytest.raises(ResetNeeded):
                native.step(action)
            both(lambda env, ended=ended: env.reset(options={"reset_mask": ended}))
    assert endings > 3


def test_a_batch_refuses_an_unknown_mode_and_a_misshapen_reset_mask():
    with pytest.raises(ValueError, match="did you mean 'SameStep'"):
        gymnasium.make_vec("dogbench:DogBot-v0", autoreset_mode="samestep")
    with pytest.raises(ValueError, match="reset_mask is 2 bools"):
        gymnasium.make_vec("dogbench:DogBot-v0", 2).reset(options={"reset_mask": [1]})


@pytest.mark.parametrize(
    "options", [{}, {"task": "velocity"}, {"task": "fetch", "reward": "own_tasks:torques"}]
)
def test_reset_gives_the_info_keys_that_step_does(options):
    env = gymnasium.make("dogbench:Puppo-v0", **options)
    first, later = env.reset(seed=0)[1], env.step(np.ones(12))[4]
    assert first.keys() == later.keys()
    assert first["reward_terms"] == dict.fromkeys(later["reward_terms"], 0)


def test_an_unknown_option_is_pythons_usual_error_too():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make("dogbench:DogBot-v0", frameskip=1)
