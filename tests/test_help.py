"""Privileged training and curricula, and that nothing privileged reaches the actor."""

import numpy as np
import pytest
import torch

from dogbench.options import Options
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.episodes import evaluate
from dogbench_baselines.policy import load_policy
from dogbench_baselines.training.privileged import LABELS, STATE, PrivilegedWorld
from dogbench_baselines.training.training_world import EpisodeStats
from dogbench_harness import api
from dogbench_harness.jobs.evaluation import BlindWorld
from dogbench_harness.paper import experiments
from dogbench_harness.studies.resolution import resolve
from helpers import is_pink, learner_for, made_up_study, resolved


def test_the_labels_say_in_which_columns_the_picture_shows_a_box():
    world = PrivilegedWorld(
        Options(dog="dogbot", obs="camera", arena_size=30), 30, 1, EpisodeStats()
    )
    for dog in range(30):
        world.reset(dog, Episode(dog))
    seen = world.observe()
    pink = is_pink(seen["image"]).sum(axis=1).reshape(30, 21, 4).sum(axis=2)
    assert 3 < pink.any(axis=1).sum() < 27
    assert (seen[LABELS][:, -1] == ~pink.any(axis=1)).all()
    assert seen[LABELS][:, :-1] == pytest.approx(pink / np.maximum(pink.sum(1, keepdims=True), 1))


@pytest.mark.parametrize("dog", ["dogbot", "puppo"])
def test_the_critic_reads_the_true_state_and_the_actor_reads_nothing_privileged(dog):
    learner = learner_for(f"{dog}:obs=camera,envs=2,rollout=4")
    learner.update()
    network = learner.model.policy
    seen, _ = network.obs_to_tensor(learner.model._last_obs)
    other = seen | {key: torch.rand_like(seen[key]) for key in (STATE, LABELS)}
    (action, value, _), (same, different, _) = (
        network(o, deterministic=True) for o in (seen, other)
    )
    assert torch.equal(action, same)
    assert not torch.equal(value, different)


@pytest.mark.slow
def test_the_auxiliary_loss_teaches_the_encoder_whether_a_box_is_in_view():
    learner = learner_for("dogbot:obs=camera,arena_size=30,envs=64,rollout=2,epochs=1,hold=30")
    for _ in range(30):
        learner.update()
    seen, _ = learner.model.policy.obs_to_tensor(learner.model._last_obs)
    in_view = seen[LABELS][:, -1] == 0
    assert 0 < in_view.sum() < 64
    told = learner.model.policy.features_extractor.eye(seen["image"])[:, 0] > 1
    assert (told == in_view).float().mean() > 0.9


@pytest.mark.parametrize(
    ("task", "measure"),
    [
        ("reach", lambda task: np.hypot(*task.target[:2]).max()),
        ("obstacles", lambda task: (task.solids.tops > 0).sum() - 4 * 8),
        ("hoop", lambda task: task.solids.tops[:, 2].mean()),
    ],
)
def test_a_curriculum_starts_easy_and_ends_at_the_full_task(task, measure):
    learner = learner_for(f"dogbot:task={task},curriculum=64,envs=8,rollout=2,hold=2")
    world, sizes = learner.env.world, []
    for _ in range(3):
        learner.update()
        learner.env.reset()
        sizes.append(measure(world.task))
    assert sizes[0] < sizes[1] < sizes[2]
    assert world.episodes[0].parameters == {}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("puppo:privileged_critic=true", "need obs=camera"),
        ("dogbot:obs=camera,algo=trpo,auxiliary=true", "need algo=ppo"),
        ("dogbot:obs=camera,network=small,auxiliary=true", "network=locator"),
        ("dogbot:network=locator", "needs obs=camera"),
        ("dogbot:task=maze,curriculum=100k", "a difficulty or a distance"),
    ],
)
def test_help_that_cannot_be_given_is_refused(spec, message):
    with pytest.raises(api.InputError, match=message):
        resolved(spec)


def test_every_camera_dog_gets_the_same_help_which_the_report_states(tmp_path):
    dogs = resolved(["dogbot", "puppo", "puppo-planner"], obs="camera")
    assert len({tuple(dog.recipe.help) for dog in dogs}) == 1
    curves = {"dogbot": [[0, 1, 1]], "dogbot:auxiliary=false,privileged_critic=false": [[0, 1, 1]]}
    folder = made_up_study(tmp_path / "study", curves, obs="camera", recipe="default")
    (caution,) = (line for line in api.report(folder, quiet=True)["cautions"] if "help" in line)
    assert caution.startswith("dogbot had help in training")
    assert "(auxiliary)" in caution


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_papers_experiments_get_none(recipe):
    for _, study in experiments.studies(experiments.select(()), recipe):
        recipes = [resolve(request, {}).agent.recipe for request in study.agents]
        assert all(each.help == [] and each.network != "locator" for each in recipes)


@pytest.mark.slow
def test_the_shipped_puppo_finds_a_box_by_sight_alone():
    policy = load_policy("shipped:puppo-camera")
    seeing, blind = (kind(policy.options, 2) for kind in (World, BlindWorld))
    seeing.max_steps = blind.max_steps = 1000
    near = [5, 6]  # seeds whose boxes are 33 m and 22 m away
    assert [evaluate(policy, world, near).success for world in (seeing, blind)] == [1, 0]
