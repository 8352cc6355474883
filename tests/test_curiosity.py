"""The paper's recipe, and curiosity."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from dogbench.options import Options
from dogbench_baselines.sb3.curiosity import Icm, advantages
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.torch_settings import configure_torch
from helpers import resolved


def paper_learner(obs="world", actions="continuous", **settings):
    options = Options(dog="dogbot", task="collect", obs=obs, actions=actions)
    (agent,) = resolved([options.model_dump()], recipe="paper", **settings)
    return Learner(options, agent.recipe, 0, 10**7)


def test_advantages_against_a_worked_example():
    rewards, values, following = np.array([[1.0, 0, 2], [0.5, 1, 1], [1, 4, 2]])[:, :, None]
    ended = np.array([[False], [True], [False]])
    # δ = r + ½.V(next) − V = 1, 1, 2. With γλ = 0.4, only the first gains from the one after it.
    assert advantages(rewards, values, following, ended, 0.5, 0.8)[:, 0] == pytest.approx(
        [1.4, 1, 2]
    )


def test_two_streams_against_a_worked_example(monkeypatch):
    settings = {"envs": 1, "rollout": 3, "gamma": 0.9, "curiosity_gamma": 0.5, "gae_lambda": 0.8}
    model = paper_learner(**settings).model
    buffer = model.rollout_buffer
    # Observation t is filled with t + 1. The episode ends in the second step, on seeing 8.
    buffer.observations[:] = np.arange(1, 4)[:, None, None]
    model._last_obs, model._terminal_observations = (
        np.full((1, 20), 4, "f"),
        {1: np.full(20, 8, "f")},
    )
    buffer.rewards[:, 0], buffer.values[:, 0], buffer.episode_starts[:, 0] = (
        [0, 1, 0],
        [1, 1, 2],
        [1, 0, 1],
    )
    buffer.compute_returns_and_advantage(torch.tensor([2.0]), np.array([False]))
    monkeypatch.setattr(model.policy, "curiosity_values", lambda seen: seen[:, 0])
    monkeypatch.setattr(model.icm, "forward", lambda before, _, after: (2 * after[:, 0], None))
    model.add_curiosity_stream()

    # Task: δ = −0.1, 0, −0.2, with nothing after the ending.
    task = np.array([-0.1, 0, -0.2])
    # Curiosity: r = clip(0.1 × (4, 16, 8)) = 0.4, 1, 0.8; δ = 0.4, 3, −0.2; the first adds 0.4 × 3.
    curious = np.array([1.6, 3, -0.2])
    assert buffer.advantages[:, 0] == pytest.approx((task + curious) / 2, abs=1e-6)
    assert pytest.approx(np.add([task, curious], [[1, 1, 2], [1, 2, 3]])) == buffer.returns[:, 0].T


def test_training_fits_both_value_heads():
    learner = paper_learner(envs=2, rollout=32)
    heads = (learner.model.policy.value_net, learner.model.policy.curiosity_value_net)
    before = [head.weight.clone() for head in heads]
    learner.update()
    assert not any(torch.equal(head.weight, old) for head, old in zip(heads, before, strict=True))


@pytest.mark.parametrize("actions", [spaces.Box(-1, 1, (2,)), spaces.MultiDiscrete([2, 2])])
def test_curiosity_falls_on_repeated_transitions_more_than_on_new_ones(actions):
    configure_torch()  # which flushes the denormal numbers that would slow this down
    torch.manual_seed(0)
    icm = Icm(spaces.Box(-9, 9, (6,)), actions, "paper")
    seen, new = (
        (3 * torch.randn(16, 6), torch.randint(2, (16, 2)).float(), 3 * torch.randn(16, 6))
        for _ in range(2)
    )
    at_first = icm(*seen)[0].mean().item()
    optimizer = torch.optim.Adam(icm.parameters(), 3e-4, fused=True)
    for _ in range(400):
        optimizer.zero_grad()
        icm.loss(*seen).backward()
        optimizer.step()
    assert icm(*seen)[0].mean() < at_first / 10
    assert icm(*new)[0].mean() > 10 * icm(*seen)[0].mean()


def test_the_papers_recipe_is_table_4_and_appendix_b():
    learner = paper_learner()
    model = learner.model
    assert (model.n_steps * model.n_envs, model.batch_size, model.n_epochs) == (40960, 4096, 5)
    assert (model.gamma, model.curiosity, model.curiosity_gamma) == (0.995, 0.1, 0.99)
    assert (learner.recipe.default_steps, learner.recipe.hold, model.lr_schedule(1)) == (
        10**7,
        1,
        3e-4,
    )
    assert paper_learner(actions="discrete").model.batch_size == 256
    assert model.policy.action_net.bias.tolist() == [0.5, 0, 0, 0]

    def shapes(policy):
        return [tuple(p.shape) for p in policy.features_extractor.parameters() if p.ndim > 1]

    assert shapes(model.policy) == [(512, 20), (512, 512)]
    seeing = paper_learner("camera", envs=1, rollout=2).model.policy
    assert shapes(seeing) == [(32, 3, 8, 8), (64, 32, 4, 4), (64, 64, 3, 3), (512, 3136)]
