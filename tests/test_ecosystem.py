"""Other people's libraries work on the environments, and wrappers give what the baselines see."""

import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import RepeatAction
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.wrappers import MaskObservation, VectorMaskObservation, VectorRepeatAction
from dogbench_baselines.vec_env import DogVecEnv
from helpers import learner_for

DOGBOT = "dogbench:DogBot-v0"


def batch_of(kind, mode, count=2, **options):
    if kind == "native":
        return gymnasium.make_vec(DOGBOT, count, autoreset_mode=mode, **options)
    return gymnasium.make_vec(DOGBOT, count, kind, {"autoreset_mode": mode}, **options)


@pytest.mark.parametrize("batched", [False, True])
def test_the_wrappers_give_what_training_sees(batched, monkeypatch):
    learner = learner_for("dogbot:arena_size=10,envs=1")
    recipe, training = learner.recipe, learner.model.get_env()
    assert recipe.hold > 1
    if batched:
        env = gymnasium.make_vec(DOGBOT, 1, arena_size=10)
        env = VectorMaskObservation(VectorRepeatAction(env, recipe.hold), recipe.mask)
    else:
        env = gymnasium.make(DOGBOT, arena_size=10)
        env = MaskObservation(RepeatAction(env, recipe.hold), recipe.mask)
    for module in ("env", "vector_env"):  # so that both play the same episode
        seed = learner.env.world.episodes[0].seed
        monkeypatch.setattr(f"dogbench.{module}.next_episode_seed", lambda _, seed=seed: seed)
    env.reset()
    training.training, done, decisions = False, False, 0
    mean, std = learner.policy().mean, learner.policy().std
    action = np.array([[0.3, 0.5, 0, 0]], np.float32)
    while not done:
        normalised, _, (done,), (info,) = training.step(action)
        observation, reward, terminated, *_ = env.step(action if batched else action[0])
        seen, observation = info.get("terminal_observation", normalised[0]), observation.ravel()
        hidden = np.isinf(std)
        assert hidden.sum() == 3
        assert not observation[hidden].any()
        assert seen == pytest.approx(((observation - mean) / std).clip(-10, 10), abs=1e-5)
        assert reward == pytest.approx(training.get_original_reward()[0], abs=1e-6)
        assert terminated == done
        decisions += 1
    assert 3 < decisions == -(-info["episode"]["l"] // recipe.hold)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_repeats_actions_as_gymnasiums_wrapper_does_for_each_dog(mode):
    ours = VectorRepeatAction(batch_of("native", mode, 3, arena_size=10), 7)
    repeat = partial(RepeatAction, num_repeats=7)
    theirs = batch_of("sync", mode, 3, arena_size=10, wrappers=[repeat])
    ours.reset(seed=0), theirs.reset(seed=0)
    endings = 0
    for action in np.random.default_rng(0).uniform(0, 1, (20, 3, 4)):
        mine, expected = ours.step(action), theirs.step(action)
        assert all((a == b).all() for a, b in zip(mine[:4], expected[:4], strict=True))
        endings += mine[2].sum()
    assert endings > 4


def test_a_mask_reaches_into_a_camera_dogs_body_and_survives_in_the_spec():
    env = MaskObservation(gymnasium.make("dogbench:Puppo-v0", obs="camera"), "up_*")
    observation, _ = gymnasium.make(EnvSpec.from_json(env.spec.to_json())).reset(seed=0)
    plain, _ = env.unwrapped.reset(seed=0)
    up_z = env.unwrapped.observation_names.index("up_z")
    assert (observation["body"][up_z], plain["body"][up_z]) == (0, pytest.approx(1))
    assert (observation["body"][up_z + 1 :] == plain["body"][up_z + 1 :]).all()
    assert observation["image"].any()


def test_the_wrappers_refuse_what_they_cannot_do():
    native, single = gymnasium.make_vec(DOGBOT), gymnasium.make(DOGBOT)
    stacked = gymnasium.wrappers.FrameStackObservation(single, 2)
    for wrap, message in (
        (lambda: MaskObservation(single, "center_*"), "unknown value to mask 'center_"),
        (lambda: MaskObservation(stacked, "height"), "needs the 16 named values"),
        (lambda: VectorRepeatAction(native, 0), "whole number over 0"),
        (lambda: VectorRepeatAction(VectorMaskObservation(native, "height"), 2), "directly"),
        (lambda: VectorMaskObservation(batch_of("sync", "NextStep"), "height"), "wrappers="),
    ):
        with pytest.raises(InputError, match=message):
            wrap()


class Runner:
    def predict(self, observations, **_):
        return np.tile([1.0, 0, 0, 0], (len(observations), 1)), None


def test_sb3_evaluates_true_returns_under_a_reward_normaliser():
    env = VecNormalize(DogVecEnv(Options(dog="dogbot", arena_size=10), 1, hold=4))
    with warnings.catch_warnings(action="error"):
        returns, _ = evaluate_policy(Runner(), env, 3, return_episode_rewards=True)
    plain, true_returns, total = DogVecEnv(Options(dog="dogbot", arena_size=10), 1), [], 0
    plain.reset()
    while len(true_returns) < 3:
        _, (reward,), (done,), _ = plain.step(np.array([[1, 0, 0, 0]]))
        total += reward
        if done:
            true_returns, total = [*true_returns, total], 0
    assert returns == pytest.approx(true_returns, abs=1e-5)


@pytest.mark.parametrize("through_gymnasium", [False, True])
def test_sb3_sets_a_curriculum_through_its_wrappers(through_gymnasium):
    env = VecNormalize(DogVecEnv(Options(dog="dogbot"), 8))
    set_attr = partial(env.env_method, "set_wrapper_attr") if through_gymnasium else env.set_attr
    set_attr("episode_parameters", {"max_distance": 4})
    env.reset()
    assert np.hypot(*env.unwrapped.world.task.target[:2]).max() <= 4
    assert env.env_method("get_wrapper_attr", "episode_parameters") == [{"max_distance": 4}] * 8
    with pytest.raises(InputError, match="for some dogs only"):
        set_attr("episode_parameters", {}, indices=[0])
    with pytest.raises(InputError, match=r"cannot set max_distance.*only episode_parameters"):
        set_attr("max_distance", 4)
    with pytest.raises(InputError, match="cannot call jump"):
        env.env_method("jump")


@pytest.mark.slow
def test_minari_records_a_dataset_with_infos(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make(DOGBOT, max_episode_steps=5), record_infos=True)
    for seed in range(2):
        env.reset(seed=seed)
        for _ in range(5):
            env.step(np.ones(4, np.float32))
    with warnings.catch_warnings(action="ignore"):  # of a missing author, description and so on
        dataset = env.create_dataset("dogbot/ahead-v0")
    assert dataset.total_steps == 10
    for episode in dataset:
        assert sum(episode.infos["reward_terms"].values()) == pytest.approx([0, *episode.rewards])
    assert dataset.recover_environment().spec.max_episode_steps == 5


@pytest.mark.slow
def test_torchrl_makes_an_environment_by_name_and_skips_frames_itself():
    from torchrl.envs import GymEnv

    env = GymEnv("dogbench:Puppo-v0", frame_skip=2)
    assert env.rollout(3)["next", "observation"].shape == (3, 44)
    assert env.unwrapped.world.steps[0] == 6


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("mode", ["Disabled", "SameStep"])
def test_torchrl_rolls_a_batch_out_across_episodes(kind, mode):
    from torchrl.envs import GymWrapper

    batch = batch_of(kind, mode, max_episode_steps=3, flat_info=mode == "SameStep")
    rollout = GymWrapper(batch).rollout(7, break_when_any_done=False)
    assert rollout["next", "truncated"][..., 0].tolist() == [[False, False, True] * 2 + [False]] * 2
    speed = batch_of("native", mode).observation_names.index("velocity_ahead")
    assert (rollout["next", "observation"][:, 2, speed] != 0).all()  # the episode's last
    assert (rollout["observation"][:, 3, speed] == 0).all()  # and the next one's first
