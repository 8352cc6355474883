"""The SB3 adapter, the learner, policies and evaluation."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy

from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import evaluate, evaluation_world
from dogbench_baselines.policy import load_policy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.sb3 import checkpoint
from dogbench_baselines.sb3.adam import Adam
from dogbench_baselines.sb3.encoders import policy_arguments
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.lstm_policy import LstmPolicy
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_baselines.seeding import Stream, episode_seed, episode_seeds
from dogbench_baselines.vec_env import DogVecEnv
from helpers import ROOT, learner_for, make_world, resolved

DOGBOT = Options(dog="dogbot")
EXAMPLE = "examples.shrinking_clip:ShrinkingClipPPO"
TINY = "envs=3,rollout=20,arena_size=10"


@pytest.fixture(autouse=True)
def _torch_and_examples(monkeypatch):
    configure_torch()
    monkeypatch.syspath_prepend(ROOT)


def held_out(policy, episodes=50):
    world = evaluation_world(policy.options, episodes)
    return evaluate(policy, world, episode_seeds(0, Stream.TEST, episodes))


def passes_at(spec, steps, seed, episodes):
    learner = learner_for(spec, seed)
    while learner.steps < steps:
        learner.update()
    return held_out(learner.policy(), episodes).success >= 0.9


def test_dogbots_default_recipe_is_as_quick_as_published():
    """It needs about 4k steps, so one that is five times slower fails."""
    assert sum(passes_at("dogbot", 10_000, seed, 40) for seed in (300, 301, 302)) >= 2


@pytest.mark.slow
def test_puppos_default_recipe_is_as_quick_as_published():
    """It needs about 70k steps, so one that is five times slower fails."""
    assert any(passes_at("puppo", 120_000, seed, 30) for seed in (300, 301, 302))


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["trpo", "recurrent-ppo,hidden=32,arena_size=30", EXAMPLE])
def test_dogbot_really_learns(algo):
    learner = learner_for(f"dogbot:algo={algo}")
    assert held_out(learner.policy()).success < 0.3
    for steps in (10_000, 20_000, *range(40_000, 400_001, 40_000)):
        while learner.steps < steps:
            learner.update()
        if (success := held_out(learner.policy()).success) >= 0.9:
            break
    assert success >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec", ["dogbot:obs=camera,arena_size=20,rollout=16,envs=8", "dogbot:curiosity=0.01"]
)
def test_a_camera_policy_and_a_curious_one_learn(spec):
    learner = learner_for(spec)
    untrained, scores = held_out(learner.policy(), 10).success, []
    for steps in range(15_000, 120_001, 15_000):
        while learner.steps < steps:
            learner.update()
        scores.append(held_out(learner.policy(), 10).success)
        if scores[-1] >= 0.7:
            break
    assert untrained <= 0.2 < 0.7 <= scores[-1], scores


def test_a_curriculum_resumes_exactly(tmp_path):
    def targets(env):
        for _ in range(60):
            env.step(np.tile([1.0, 0, 0, 0], (3, 1)))
        return env.world.task.target.tolist(), env.episode_stats.finished_returns

    first, second = (DogVecEnv(Options(dog="dogbot", arena_size=30), 3) for _ in range(2))
    first.episode_parameters = {"max_distance": 3}
    first.reset()
    first.step(np.ones((3, 4)))
    first.episode_parameters = {"max_distance": 6}
    checkpoint.save(tmp_path / "env", first.snapshot())
    second.restore(checkpoint.load(tmp_path / "env"))
    assert np.hypot(*second.world.task.target[:2]).max() < 3
    assert targets(second) == targets(first)
    assert 6 in {episode.parameters["max_distance"] for episode in second.world.episodes.values()}


def test_no_two_runs_dogs_or_purposes_share_an_episode():
    targets = []
    for seed in range(3):
        env = DogVecEnv(DOGBOT, 8, seed=seed)
        for _ in range(3):
            env.reset()
            targets += env.world.task.target[0].tolist()
        for stream in (Stream.CURVE, Stream.TEST):
            targets += [
                make_world("dogbot", seed=s).task.target[0, 0]
                for s in episode_seeds(seed, stream, 8)
            ]
    assert len(set(targets)) == len(targets) == 120


@pytest.mark.parametrize(("forward", "timed_out"), [(0, True), (1, False)])
def test_the_adapter_resets_at_once_and_tells_time_outs_from_endings(forward, timed_out):
    env = DogVecEnv(DOGBOT, 1, hold=7)
    first, done, total = env.reset(), [False], 0.0
    while not done[0]:
        observation, reward, done, (info,) = env.step(np.array([[forward, 0, 0, 0]]))
        total += reward[0]
    assert info["TimeLimit.truncated"] == timed_out == (info["episode"]["l"] == 2500)
    assert info["episode"]["r"] == pytest.approx(total, abs=1e-4)
    assert (info["terminal_observation"] == first[0]).all() == timed_out
    next_one = make_world("dogbot", seed=episode_seed(0, Stream.TRAINING, 0, 1))
    assert (observation == next_one.observe()).all()


def test_a_held_action_counts_every_step():
    learner = learner_for("dogbot:hold=4,envs=2,rollout=10")
    learner.update()
    assert learner.steps == learner.env.world.steps.sum() == 80


def test_the_learning_rate_follows_the_whole_budget():
    learner, rates = (
        learner_for(f"dogbot:{TINY},hold=1,learning_rate=0.004,anneal=true", budget=240),
        [],
    )
    for _ in range(4):
        learner.update()
        rates.append(learner.model.policy.optimizer.param_groups[0]["lr"])
    assert rates == pytest.approx([0.004, 0.003, 0.002, 0.001])


@pytest.mark.parametrize("budget", [240, 10**6])
def test_the_usual_decay_knows_no_budget(budget):
    learner, rates = (
        learner_for(f"dogbot:{TINY},hold=1,learning_rate=0.01,decay_steps=60", budget=budget),
        [],
    )
    for _ in range(4):
        learner.update()
        rates.append(learner.model.policy.optimizer.param_groups[0]["lr"])
    assert rates == pytest.approx([0.01, 0.005, 0.002, 0.001])


def test_an_algorithm_sees_its_progress_through_the_whole_budget():
    learner = learner_for(f"dogbot:{TINY},hold=2,algo=own_algorithms:Tempered", budget=480)
    for _ in range(4):
        learner.update()
    assert learner.model.progress == pytest.approx([0.75, 0.5, 0.25, 0])


@pytest.mark.parametrize("spec", ["dogbot:actions=continuous", "dogbot:actions=discrete"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_training_that_diverges_says_so(spec):
    learner = learner_for(f"{spec},{TINY},algo_kwargs.vf_coef=1e300")
    with pytest.raises(InputError, match="the training diverged at step"):
        learner.update()


def test_acting_in_numpy_is_the_torch_policy():
    learner = learner_for(f"puppo:{TINY}")
    learner.update()
    learner.update()
    network, observations = (
        learner.model.policy,
        torch.randn(4000, *learner.env.observation_space.shape),
    )
    with torch.no_grad():
        actions, values, log_probs = network(observations)
        expected_values, expected_log_probs, _ = network.evaluate_actions(observations, actions)
        means = ActorCriticPolicy.forward(network, observations, deterministic=True)[0]
        noise = (actions - means) / network.log_std.exp()
    assert torch.allclose(values, expected_values, atol=1e-4)
    assert torch.allclose(log_probs, expected_log_probs, atol=1e-3)
    assert (noise.mean().item(), noise.std().item()) == pytest.approx((0, 1), abs=0.02)


KINDS = [
    "dogbot:task=collect,boxes=5,hold=3,averaging=0.5",
    "dogbot:actions=discrete,obs=world,forward_bias=1",
    "dogbot:obs=camera,curriculum=100",
    "puppo:obs=camera,averaging=0.5",
    "puppo:task=obstacles,curriculum=100",
    "dogbot:task=maze",
    "dogbot:algo=recurrent-ppo",
    "dogbot:algo=trpo",
    "dogbot:algo=stable_baselines3:A2C",
    f"dogbot:algo={EXAMPLE},algo_kwargs.shrink=0.7",
    "dogbot:recipe=paper,obs=camera,actions=discrete,hidden=16",
    "dogbot:recipe=sb3",
    "dogbot:algo=own_algorithms:Tempered",
    "dogbot:algo_kwargs.use_sde=true",
    "puppo:log_std=0.5",
    "puppo:task=fetch,hold=2",
    "puppo-planner:task=fetch,hold=2",
    "puppo-planner:actions=discrete",
    "puppo:actions=drive,obs=camera,curiosity=0.1",
]


@pytest.mark.parametrize("spec", KINDS)
def test_a_restored_learner_goes_on_identically_and_a_stored_policy_acts_identically(
    spec, tmp_path
):
    def finish(learner, name):
        for _ in range(2):
            learner.update()
        (tmp_path / name).mkdir()
        learner.policy().save(tmp_path / name)
        return (
            tmp_path / name / "policy.safetensors"
        ).read_bytes(), learner.env.episode_stats.finished_returns

    spec = f"{spec},{TINY},epochs=1" if "camera" in spec else f"{spec},{TINY}"
    if "camera" in spec:  # whose steps are the dearest
        spec = spec.replace("rollout=20", "rollout=6").replace("curriculum=100", "curriculum=200")
    if "obstacles" in spec or "maze" in spec:
        spec = spec.replace(",arena_size=10", "")
    first = learner_for(spec, budget=2000)
    for _ in range(2):
        first.update()
    checkpoint.save(tmp_path / "checkpoint", first.snapshot())
    expected = finish(first, "unbroken")
    second = learner_for(spec, budget=2000)
    second.restore(checkpoint.load(tmp_path / "checkpoint"))
    assert finish(second, "resumed") == expected

    observation, fresh = World.observe(second.env.world), np.ones(3, bool)
    actions = load_policy(tmp_path / "resumed").act(observation, fresh)
    assert (actions == second.policy().act(observation, fresh)).all()
    as_trained, _ = second.policy().network.predict(second.model._last_obs, deterministic=True)
    assert actions == pytest.approx(as_trained, abs=1e-5)


def test_a_format_1_checkpoint_resumes_in_the_episodes_that_it_was_saved_in():
    job = ROOT / "tests/data/format-1/dogbot_reward-head-first/seed-1"
    stored = json.loads((job / "config.json").read_text())["agent"]
    options = Options.parse(stored["options"])
    learner = Learner(options, Recipe.parse(stored["recipe"]), 1, stored["steps"])
    loop = Loop(learner, job / "checkpoint.safetensors")
    assert learner.steps > 0
    seen = learner.model.env.normalize_obs(learner.env.world.observe())
    assert seen == pytest.approx(learner.model._last_obs, abs=1e-3)
    assert loop.wall_seconds == loop.seconds > 0
    assert loop.extra_state["platforms"] == []


@pytest.mark.parametrize(
    ("name", "changes"),
    [("puppo", {}), ("puppo", {"normalize_epsilon": 0.02}), ("puppo-camera", {}), ("paper-6", {})],
)
def test_an_agent_that_starts_from_a_policy_acts_exactly_as_it_does(name, changes):
    policy = load_policy(f"shipped:{name}")
    changes = changes | {"envs": 2, "rollout": 2, "averaging": 0.1}
    learner = Learner(policy.options, policy.metadata.recipe.model_copy(update=changes), 0, 1000)
    learner.start_from(policy, policy.metadata.steps)
    world, started = learner.env.world, learner.policy()
    learning, _ = learner.model.predict(learner.model._last_obs, deterministic=True)
    assert learning == pytest.approx(policy.act(World.observe(world)), abs=1e-5)
    for _ in range(10):
        seen = World.observe(world)
        actions = policy.act(seen)
        assert np.array_equal(started.act(seen), actions)
        world.step(actions)


def test_no_hidden_size_leaves_the_architecture_to_sb3():
    sized = Recipe(network="sb3", hidden=8)
    assert policy_arguments(sized, False, True) == {"net_arch": [8, 8]}
    assert policy_arguments(sized.model_copy(update={"hidden": 0}), False, True) == {}


def test_evaluating_changes_nothing():
    def weights(evaluating):
        learner = learner_for(f"dogbot:{TINY}")
        for _ in range(3):
            learner.update()
            if evaluating:
                held_out(learner.policy(), 2)
        return [
            learner.policy().mean,
            *(p.detach().numpy() for p in learner.model.policy.parameters()),
        ]

    assert all((a == b).all() for a, b in zip(weights(True), weights(False), strict=True))


def test_a_stored_policy_cannot_make_anything_be_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    learner_for(f"dogbot:{TINY}").policy().save(tmp_path)
    metadata = json.loads((tmp_path / "policy.json").read_text())
    metadata["recipe"]["algo"] = "planted:Algorithm"
    (tmp_path / "policy.json").write_text(json.dumps(metadata))
    assert load_policy(tmp_path).hold == metadata["recipe"]["hold"]
    (tmp_path / "policy.json").write_text(
        json.dumps(metadata | {"network_from": "planted:Algorithm"})
    )
    with pytest.raises(InputError, match="if you trust that code, pass --algo planted:Algorithm"):
        load_policy(tmp_path)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b[:-1] + bytes([b[-1] ^ 1]), lambda b: b""]
)
def test_damaged_weights_are_noticed(damage, tmp_path):
    learner_for(f"dogbot:{TINY}").policy().save(tmp_path)
    weights = tmp_path / "policy.safetensors"
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        load_policy(tmp_path)


def test_the_shared_recipe_is_every_dogs_and_no_default_depends_on_the_budget():
    for obs in ("egocentric", "world", "camera"):
        dogs = ["dogbot", "puppo", "puppo-planner"]
        first, *others = (each.recipe for each in resolved(dogs, obs=obs, recipe="shared"))
        assert others == [first, first]
        assert not any(each.recipe.anneal for each in resolved(dogs, obs=obs))


@pytest.mark.parametrize("dog", ["dogbot", "puppo-planner"])
def test_a_dog_that_steers_in_the_worlds_frame_has_the_shared_recipe(dog):
    default, shared = (
        resolved(dog, obs="world", recipe=name)[0].recipe for name in ("default", "shared")
    )
    assert default.model_dump(exclude={"recipe"}) == shared.model_dump(exclude={"recipe"})


def test_averaging_changes_what_is_evaluated_and_not_what_is_learned():
    def biases(averaging):
        learner, learned = learner_for(f"dogbot:{TINY},averaging={averaging}"), []
        for _ in range(4):
            learner.update()
            learned.append(learner.model.policy.action_net.bias.tolist())
        return learned, learner.policy().network.action_net.bias.tolist()

    (plain, last), (learned, average) = biases(0), biases(1)
    assert learned == plain
    assert last == plain[-1]
    assert average == pytest.approx(np.mean(plain, axis=0), abs=1e-7)


def test_a_masked_value_changes_no_action_in_training_or_once_stored(tmp_path):
    learner = learner_for(f"dogbot:{TINY},mask=centre_*+height")
    learner.update()
    learner.policy().save(tmp_path)
    policy, seen = load_policy(tmp_path), learner.env.world.observe()
    names, hidden = policy.observation_names, ("centre_ahead", "centre_left", "height")
    assert [
        n
        for n, c in zip(names, learner.model._last_obs.T, strict=True)
        if not c.any() and n in hidden
    ] == list(hidden)
    for name in (*hidden, "target_left"):
        moved = seen + np.eye(len(names), dtype=np.float32)[names.index(name)]
        assert (policy.act(moved) == policy.act(seen)).all() == (name in hidden)
    with pytest.raises(InputError, match="unknown value to mask 'center_left'"):
        learner_for("dogbot:mask=center_left")


@pytest.mark.parametrize("restart", [0, 2])
def test_the_faster_lstm_gives_sb3s_own_outputs(restart):
    torch.manual_seed(0)
    lstm, features, starts = torch.nn.LSTM(3, 4, 2), torch.randn(15, 3), torch.zeros(3, 5)
    starts[1, restart] = 1
    arguments = features, tuple(torch.randn(2, 2, 3, 4)), starts.ravel(), lstm
    ours, theirs = (
        kind._process_sequence(*arguments) for kind in (LstmPolicy, RecurrentActorCriticPolicy)
    )
    torch.testing.assert_close(ours, theirs)


def test_training_and_resuming_leave_torchs_compiler_unimported():
    code = f"""
import sys
from helpers import resolved, learner_for
learner = learner_for("dogbot:{TINY}")
learner.update()
learner.restore(learner.snapshot())
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT / "tests", check=True)


def test_our_adam_takes_the_steps_of_torchs():
    def trained(kind):
        weights = torch.ones(3, requires_grad=True)
        optimizer = kind([weights], 0.1)
        for _ in range(5):
            optimizer.zero_grad()
            (weights**2 @ torch.arange(3.0)).backward()
            optimizer.step()
        return weights.tolist()

    assert trained(Adam) == trained(torch.optim.Adam) != [1, 1, 1]
