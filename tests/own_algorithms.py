"""Algorithms of a user's own."""

import torch
from stable_baselines3 import PPO, SAC


class Rectified(PPO):
    """Changes the network in a way that no weight's shape shows."""

    def __init__(self, *args, policy_kwargs, **kwargs):
        super().__init__(
            *args, policy_kwargs=policy_kwargs | {"activation_fn": torch.nn.ReLU}, **kwargs
        )


class Tempered(PPO):
    """Learns tensors that are no part of any network, and notes the progress that it is shown."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.heat = torch.zeros(1, requires_grad=True)
        self.others = {"in a table": [torch.zeros(1, requires_grad=True)]}
        self.heat_optimizer = torch.optim.Adam([self.heat, *self.others["in a table"]], 0.1)
        self.schedule = torch.optim.lr_scheduler.StepLR(self.heat_optimizer, 2)
        self.progress = []

    def train(self):
        self.heat_optimizer.zero_grad()
        (self.heat + self.others["in a table"][0] - 1).square().backward()
        self.heat_optimizer.step()
        self.schedule.step()
        self.ent_coef = self.heat.item() + self.others["in a table"][0].item()
        self.progress.append(self._current_progress_remaining)
        super().train()


class Chatty(SAC):
    """Logs values of its own, some of which are no numbers."""

    def train(self, gradient_steps, batch_size=64):
        super().train(gradient_steps, batch_size)
        self.logger.record("mine/buffer_rows", self.replay_buffer.size())
        self.logger.record("=1+1/formula", 1)
        self.logger.record("mine/words", "hello")
