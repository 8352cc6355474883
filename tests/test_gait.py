"""The frozen gait, the planner on top of it, and `bench gait`."""

import json
import shutil
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from dogbench.bodies.gait import CORGI_GAIT, GAIT_FILE, read_gait
from dogbench.robots.model import corgi
from dogbench_baselines.evaluation import velocity_tracking
from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_baselines.sb3 import loop
from dogbench_baselines.sb3.learner import Learner
from dogbench_harness import api, gait_training
from dogbench_urdf import CORGI_DIR
from helpers import hold, make_world

SHORT = {"seeds": 1, "steps": 1, "eval_episodes": 1, "test_episodes": 1, "quiet": True}


@pytest.fixture(autouse=True)
def _short_trainings(monkeypatch):
    monkeypatch.setattr(gait_training, "_TEST_EPISODES", 1)
    monkeypatch.setattr(
        velocity_tracking, "RECIPE", velocity_tracking.RECIPE.model_copy(update={"envs": 4})
    )


@pytest.mark.parametrize("action", [(1, 0), (0.5, 1), (0, -1), (-1, 0.5), (0, 0)])
def test_the_corgi_does_what_dogbot_does_at_its_own_speed(action):
    corgi, dogbot = make_world("puppo-planner"), make_world("dogbot")
    hold(corgi, action, 60)
    hold(dogbot, [*action, 0, 0], 60)
    seen = np.mean([(hold(corgi, action, 1), corgi.observe()[0])[1] for _ in range(60)], axis=0)
    expected = dogbot.observe()[0]
    expected[6] *= read_gait(CORGI_GAIT).metadata.top_speed / 9
    assert seen[6:] == pytest.approx(expected[6:], abs=0.25)  # from the velocity on
    assert corgi.observation_space == dogbot.observation_space


def test_the_corgi_trots():
    world, contacts = make_world("puppo-planner"), []
    for _ in range(150):
        hold(world, [0.6, 0], 1)
        contacts.append(world.body.state.joints.foot_contacts[:, 0].copy())
    front_left, front_right, rear_left, rear_right = np.array(contacts[30:]).T
    assert min((front_left == rear_right).mean(), (front_right == rear_left).mean()) > 0.8
    assert (front_left != front_right).mean() > 0.8


def test_dogbots_planner_drives_the_corgi():
    scores = api.evaluate("dogbot", dog="puppo-planner", episodes=3, arena_size=40)
    assert scores["success"] == 1
    assert (
        scores["time_to_target"]
        > api.evaluate("dogbot", episodes=3, arena_size=40)["time_to_target"]
    )
    with pytest.raises(api.InputError, match="only a dogbot policy"):
        api.evaluate("puppo", dog="puppo-planner")


def test_an_interrupted_gait_resumes_exactly(tmp_path, monkeypatch):
    api.gait(tmp_path / "whole", steps="2k", quiet=True)
    assert (tmp_path / "whole/gait.json").exists()  # by which older releases' folders are known
    update = Learner.update

    def once(learner):
        if learner.steps:
            raise KeyboardInterrupt
        update(learner)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Learner, "update", once)
        with pytest.raises(KeyboardInterrupt):
            api.gait(tmp_path / "broken", steps="2k", quiet=True)
    assert [path.name for path in (tmp_path / "broken").glob("*.safetensors")] == [
        "checkpoint.safetensors"
    ]
    api.gait(tmp_path / "broken", quiet=True)  # its budget comes from the folder
    whole, broken = (
        read_gait(tmp_path / name / GAIT_FILE).metadata for name in ("whole", "broken")
    )
    assert (whole.fingerprint, whole.steps) == (broken.fingerprint, 2048)
    with pytest.raises(api.InputError, match="steps is 2000 there, and 6000 here"):
        api.gait(tmp_path / "whole", steps="6k")


def test_a_gait_begun_in_format_2_keeps_its_recipe_and_names_no_code(tmp_path, monkeypatch):
    monkeypatch.setattr(gait_training, "_learn", learn := mock.Mock(side_effect=KeyboardInterrupt))
    begun = {"body": corgi().fingerprint(), "steps": 2_000_000, "seed": 0, "top_speed": 1.5}
    (tmp_path / "gait.json").write_text(json.dumps(begun | {"format": 2}))
    with pytest.raises(KeyboardInterrupt):
        api.gait(tmp_path)
    plan, *_ = learn.call_args.args
    assert (plan.steps, plan.strictness, plan.recipe.symmetry) == (2_000_000, 1, False)
    edited = begun | {"format": 3, "recipe": {"algo": "own_algorithms:Mine"}}
    (tmp_path / "gait.json").write_text(json.dumps(edited))
    with pytest.raises(api.InputError, match="plain PPO"):
        api.gait(tmp_path)


@pytest.mark.slow
def test_another_body_needs_its_own_gait_which_its_policies_keep(tmp_path):
    body = shutil.copytree(CORGI_DIR, tmp_path / "strong") / "body.toml"
    body.write_text(body.read_text().replace("torque_limit = 2.7", "torque_limit = 3.0"))
    agent = {"dog": "puppo-planner", "body": body, "recipe": "shared", "envs": 2, "rollout": 8}
    with pytest.raises(api.InputError, match=r"another body.*bench gait --body"):
        api.run([agent], out=tmp_path / "run", **SHORT)

    api.gait(tmp_path / "gait", body=body, steps=1, quiet=True)
    agent["gait"] = file = tmp_path / "gait" / GAIT_FILE
    (result,) = api.run([agent], out=tmp_path / "run", **SHORT)["agents"].values()
    gait = read_gait(file)
    assert result["with_gait"]["seeds"][0]["steps"] == 16 + gait.metadata.steps

    replace(gait, metadata=gait.metadata.model_copy(update={"fingerprint": "retrained"})).save(file)
    with pytest.raises(api.InputError, match=r"gait is .* there, and retrained here"):
        api.run([agent], out=tmp_path / "run", **SHORT)
    shutil.rmtree(tmp_path / "gait")
    (folder,) = (tmp_path / "run").glob("*/seed-0")
    assert load_policy(folder).gait.metadata == gait.metadata


def test_a_file_that_is_not_a_gait_is_named():
    with pytest.raises(api.InputError, match="is not a gait"):
        make_world("puppo-planner", gait=shipped_policies()["puppo"] / "policy.safetensors")


def test_the_shipped_gait_scores_in_its_own_task_and_a_standing_dog_does_not():
    world, gait = make_world("puppo", 2, task="velocity"), read_gait(CORGI_GAIT)
    for _ in range(world.max_steps):
        outcome = world.step(gait.torques(world.observe()) * [[1], [0]])
    assert outcome.truncated.all()
    assert world.succeeded.tolist() == [True, False]
    with pytest.raises(api.InputError, match="is for puppo"):
        make_world("dogbot", task="velocity")
