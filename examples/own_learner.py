"""A whole learner in plain torch, on the benchmark's own protocol: advantage actor-critic.

python examples/own_learner.py runs/own
"""

import argparse

import numpy as np
import torch
from torch import nn

from dogbench_harness import api

ENVS, ROLLOUT, HOLD = 16, 4, 4
SETTINGS = {"learning_rate": 1e-3, "gamma": 0.9, "noise": 0.5, "width": 64}


class Agent(nn.Module):
    def __init__(self, observed: int, actions: int) -> None:
        super().__init__()
        self.actor, self.critic = (network(observed, outputs) for outputs in (actions, 1))
        self.actor[-1].weight.data *= 0.01

    def forward(self, observations: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        values = torch.as_tensor(observations)
        squashed = values.sign() * values.abs().log1p()  # in place of running statistics
        return self.actor(squashed).tanh(), self.critic(squashed)[:, 0]

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> np.ndarray:
        """Return the mean actions for a batch of observations. This is what is evaluated."""
        return self(observations)[0].numpy()


def network(inputs: int, outputs: int) -> nn.Sequential:
    width = SETTINGS["width"]
    layers = nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(width, outputs))


def train(run: api.Recorder) -> None:
    envs = run.make_vec(ENVS)
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.shape[0])
    optimizer = torch.optim.Adam(agent.parameters(), SETTINGS["learning_rate"])
    observations, _ = envs.reset()
    ended = torch.zeros(ENVS, dtype=torch.bool)
    while run.running(agent.act):
        steps = []
        for _ in range(ROLLOUT):
            mean, value = agent(observations)
            policy = torch.distributions.Normal(mean, SETTINGS["noise"])
            actions = policy.sample()
            observations, *outcome, _ = envs.step(actions.numpy())
            reward, terminated, truncated = map(torch.as_tensor, outcome)
            steps.append((policy.log_prob(actions).sum(1), value, reward, terminated, ended))
            ended = terminated | truncated  # the next step only resets these dogs

        future, advantages, log_probs = agent(observations)[1].detach(), [], []
        for log_prob, value, reward, terminated, resetting in reversed(steps):
            future = reward.float() + SETTINGS["gamma"] * future * ~terminated
            future = torch.where(resetting, value.detach(), future)
            advantages.append((future - value)[~resetting])
            log_probs.append(log_prob[~resetting])
        advantage = torch.cat(advantages)
        weight = (advantage - advantage.mean()).detach() / (advantage.std().detach() + 1e-8)
        policy_loss, value_loss = -(weight * torch.cat(log_probs)).mean(), advantage.square().mean()
        optimizer.zero_grad()
        (policy_loss + value_loss).backward()
        optimizer.step()
        run.log({"policy_loss": policy_loss, "value_loss": value_loss})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the run folder")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--steps", help="default: until it has converged")
    given = parser.parse_args()
    torch.set_num_threads(1)
    for seed in range(given.seed, given.seed + given.seeds):
        torch.manual_seed(seed)
        with api.Recorder(
            "dogbot",
            name="a2c",
            out=given.out,
            seed=seed,
            hold=HOLD,
            settings=SETTINGS,
            steps=given.steps,
        ) as run:
            train(run)
    api.report(given.out)
