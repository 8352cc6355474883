"""A user's Stable-Baselines3 model is scored and exported as it was trained, or refused."""

from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from dogbench.env import DogEnv
from dogbench.options import Options
from dogbench.wrappers import MaskObservation
from dogbench_baselines.evaluation.controllers import open_controller
from dogbench_baselines.vec_env import DogVecEnv
from dogbench_harness import api
from helpers import bench, make_world

SMALL = {"arena_size": 10}
BRIEF = {PPO: {"n_steps": 32, "batch_size": 32, "n_epochs": 1}, SAC: {"buffer_size": 100}}


def batch(dog="dogbot", hold=1, **options):
    return DogVecEnv(Options(dog=dog, **SMALL | options), 2, hold=hold)


def single(**options):
    return gymnasium.make("dogbench:DogBot-v0", **SMALL | options)


def trained(env, algorithm=PPO, policy="MlpPolicy", **keys):
    keys = BRIEF.get(algorithm, BRIEF[PPO]) | keys
    return algorithm(policy, env, seed=0, **keys).learn(32)


def reloaded(model, folder, **keys):
    model.save(folder / "model.zip")
    return type(model).load(folder / "model.zip", **keys)


def actions_of(policy, **options):
    """What a policy does in its first three decisions, when it is opened for scoring."""
    controller, opened = open_controller(policy, None, options)
    keys = opened.options.model_dump(include={"dog", "obs", "actions"})
    with closing(opened), closing(make_world(count=3, **keys)) as world:
        actions = []
        for step in range(3):
            actions.append(controller.act(world.observe(), np.full(3, step == 0)))
            world.step(np.ones_like(actions[-1]))
    return np.array(actions)


def by_hand(model, transform=lambda observations: observations):
    return lambda observations: model.predict(transform(observations), deterministic=True)[0]


class Repeat(gymnasium.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class TimeLimit(Repeat):
    """It has the name of a harmless wrapper."""


class OwnDogEnv(DogEnv):
    pass


def rescaled(env):
    return wrappers.RescaleAction(env, np.float32(0), np.float32(1))


def doubled(env):
    return wrappers.TransformObservation(env, lambda seen: 2 * seen, env.observation_space)


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_normaliser_is_applied_and_its_loss_is_noticed(algorithm, tmp_path):
    model = trained(env := VecNormalize(batch(hold=5)), algorithm)
    function = by_hand(model, env.normalize_obs)
    expected = api.evaluate(function, dog="dogbot", hold=5, episodes=2, **SMALL)["mean_return"]
    assert api.evaluate(model, episodes=2)["mean_return"] == pytest.approx(expected)
    env.save(tmp_path / "statistics")
    again = reloaded(model, tmp_path, env=VecNormalize.load(tmp_path / "statistics", batch(hold=5)))
    assert api.evaluate(again, episodes=2)["mean_return"] == pytest.approx(expected)
    for keys in (
        {},
        {"env": batch()},
        {"env": batch(), "force_reset": False},
        {"env": VecNormalize(batch())},
        {"env": VecNormalize(batch(), norm_obs=False)},
    ):
        with pytest.raises(api.InputError, match=r"env=VecNormalize\.load"):
            api.evaluate(reloaded(model, tmp_path, **keys), dog="dogbot")
    assert "PPO.load(" in bench("eval", tmp_path / "model.zip", ok=False)


@pytest.mark.parametrize("algorithm", [PPO, SAC])
@pytest.mark.parametrize("wrap", [vec_env.VecMonitor, partial(VecNormalize, norm_obs=False)])
def test_a_model_that_saw_raw_observations_can_be_reloaded(algorithm, wrap, tmp_path):
    model = trained(env := wrap(batch()), algorithm)
    expected = actions_of(by_hand(model), dog="dogbot")
    assert actions_of(model) == pytest.approx(expected)
    for keys in ({}, {"env": batch(), "force_reset": False}):
        again = reloaded(model, tmp_path, **keys)
        assert actions_of(again, dog="dogbot") == pytest.approx(expected)
    again = reloaded(model, tmp_path, env=env)
    if algorithm is SAC and not isinstance(env, VecNormalize):
        with pytest.raises(api.InputError, match="force_reset=False"):
            api.evaluate(again)
    else:
        assert actions_of(again) == pytest.approx(expected)


def test_a_normaliser_that_training_never_had_is_refused(tmp_path):
    (env := VecNormalize(batch())).reset()
    with pytest.raises(api.InputError, match="trained without a VecNormalize"):
        api.evaluate(reloaded(trained(batch()), tmp_path, env=env))


def test_gymnasiums_action_repeat_is_the_hold():
    model = trained(wrappers.RepeatAction(single(), 4))
    expected = api.evaluate(by_hand(model), dog="dogbot", hold=4, episodes=1, **SMALL)
    assert api.evaluate(model, episodes=1) == expected | {"policy": "PPO"}
    with pytest.raises(api.InputError, match="has hold=4"):
        api.evaluate(model, hold=1)


def test_harmless_wrappers_are_seen_through():
    env = wrappers.RecordEpisodeStatistics(single(obs="world", max_episode_steps=20))
    model = trained(wrappers.NormalizeReward(env))
    assert actions_of(model) == pytest.approx(actions_of(by_hand(model), dog="dogbot", obs="world"))
    with pytest.raises(api.InputError, match="has obs=world, which cannot be changed"):
        api.evaluate(model, obs="egocentric")
    for part in (model.policy, model.predict):
        with pytest.raises(api.InputError, match="pass the Stable-Baselines3 model itself"):
            api.evaluate(part, dog="dogbot")


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("RescaleAction", lambda: rescaled(single())),
        ("RescaleAction", lambda: DummyVecEnv([single, lambda: rescaled(single())])),
        ("TransformObservation", lambda: doubled(single())),
        ("NormalizeObservation", lambda: wrappers.NormalizeObservation(single())),
        ("FrameStackObservation", lambda: wrappers.FrameStackObservation(single(), 2)),
        ("Repeat", lambda: Repeat(single())),
        ("RepeatAction", lambda: wrappers.RepeatAction(wrappers.RepeatAction(single(), 2), 2)),
        ("TimeLimit", lambda: TimeLimit(single())),
        ("OwnDogEnv", lambda: OwnDogEnv(dog="dogbot")),
        ("VecFrameStack", lambda: VecNormalize(vec_env.VecFrameStack(batch(), 2))),
        ("VecNormalize", lambda: VecNormalize(VecNormalize(batch()))),
    ],
)
def test_any_other_wrapper_is_refused_by_name(name, make, tmp_path):
    model = PPO("MlpPolicy", make())
    for use in (
        api.evaluate,
        partial(api.play, motion=tmp_path / "a.csv"),
        partial(api.export, onnx=tmp_path / "a.onnx"),
    ):
        with pytest.raises(api.InputError, match=f"has a {name},.* pass a function"):
            use(model)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rescaled(single()), r"actions are Box\(0"),
        (lambda: single(actions="discrete"), "actions are MultiDiscrete"),
        (lambda: vec_env.VecFrameStack(batch(), 2), r"observations are .*\(32,\)"),
        (lambda: wrappers.NormalizeObservation(single()), r"observations are Box\(-inf"),
        (lambda: doubled(single()), "did not train on raw observations"),
    ],
)
def test_a_model_without_its_env_is_refused_if_it_does_not_fit(make, message, tmp_path):
    with pytest.raises(api.InputError, match=message):
        api.evaluate(reloaded(trained(make()), tmp_path), dog="dogbot")


@pytest.mark.slow
def test_wrappers_in_other_processes_are_checked_too():
    with closing(SubprocVecEnv([partial(single, obs="world")], "fork")) as env:
        model = trained(env)
        expected = actions_of(by_hand(model), dog="dogbot", obs="world")
        assert actions_of(model) == pytest.approx(expected)
    with pytest.raises(api.InputError, match="SubprocVecEnv is closed"):
        api.evaluate(model)
    with (
        closing(SubprocVecEnv([lambda: doubled(single())], "fork")) as env,
        pytest.raises(api.InputError, match="has a TransformObservation"),
    ):
        api.evaluate(PPO("MlpPolicy", env))


def test_a_recorder_checks_a_model_before_it_trains(tmp_path):
    keys = {"steps": 64, "eval_episodes": 1, "test_episodes": 1, "quiet": True, **SMALL}
    with api.Recorder("dogbot", name="a", out=tmp_path, hold=2, **keys) as run:
        with pytest.raises(api.InputError, match="has a RescaleAction"):
            run.running(PPO("MlpPolicy", rescaled(run.make())))
        with pytest.raises(api.InputError, match="has hold=1, not 2"):
            run.running(PPO("MlpPolicy", batch()))
        model = PPO("MlpPolicy", VecNormalize(DummyVecEnv([run.make])), **BRIEF[PPO])
        while run.running(model):
            model.learn(32, reset_num_timesteps=False)
    assert run.steps == 64


def test_a_model_plays_its_own_course_and_drives_the_planner(tmp_path):
    model = PPO("MlpPolicy", batch(task="hoop", arena_size=110), seed=0)
    model.policy.action_net.bias.data[0] = 1  # it soon leaves the course
    assert list(api.play(model, motion=tmp_path / "a.csv", quiet=True)) == ["PPO"]
    assert actions_of(trained(batch()), dog="puppo-planner").shape == (3, 3, 2)


def camera(wrap):
    keys = {"normalize_images": False, "features_extractor_kwargs": {"features_dim": 8}}
    return trained(wrap(batch(obs="camera")), policy="CnnPolicy", policy_kwargs=keys)


def slow(name, make):
    return pytest.param(make, id=name, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: trained(VecNormalize(batch(hold=3), clip_obs=1), SAC), id="sac"),
        slow("discrete", lambda: trained(single(actions="discrete"))),
        slow("sde", lambda: trained(batch(), use_sde=True)),
        slow("lstm", lambda: trained(VecNormalize(batch()), RecurrentPPO, "MlpLstmPolicy")),
        slow("scaled-image", lambda: camera(lambda e: VecNormalize(vec_env.VecTransposeImage(e)))),
        slow(
            "image-and-body",
            lambda: trained(
                VecNormalize(batch("puppo", obs="camera"), norm_obs_keys=["body"]),
                policy="MultiInputPolicy",
            ),
        ),
    ],
)
def test_an_export_acts_as_its_model_which_can_train_on(make, tmp_path):
    model, file = make(), tmp_path / "a.onnx"
    api.export(model, file, quiet=True)
    expected = actions_of(model)
    assert np.ptp(expected) > 0
    assert actions_of(file) == pytest.approx(expected, abs=1e-5)
    (ours, _), (theirs, _) = (open_controller(each, None, {}) for each in (model, file))
    assert theirs.hold == ours.hold
    assert model.learn(32, reset_num_timesteps=False).num_timesteps > 32


def test_a_predict_of_the_users_own_is_not_exported(tmp_path):
    class Own(PPO):
        def predict(self, *arguments):
            return super().predict(*arguments)

    with pytest.raises(api.InputError, match="predict method of its own"):
        api.export(Own("MlpPolicy", batch()), tmp_path / "a.onnx")


def test_a_mask_is_applied_in_a_score_and_in_an_export(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: MaskObservation(single(), "target_a*+velocity_*")]))
    model, hidden = trained(env), env.get_attr("masked")[0]
    expected = actions_of(
        by_hand(model, lambda seen: env.normalize_obs(seen * ~hidden)), dog="dogbot"
    )
    assert np.array_equal(actions_of(model), expected)
    assert not np.allclose(actions_of(by_hand(model, env.normalize_obs), dog="dogbot"), expected)
    api.export(model, tmp_path / "masked.onnx", quiet=True)
    assert actions_of(tmp_path / "masked.onnx") == pytest.approx(expected, abs=1e-4)
