"""Your own algorithm: a PPO whose clip range shrinks with every update.

bench run --agent dogbot --agent dogbot:algo=examples.shrinking_clip:ShrinkingClipPPO
"""

from stable_baselines3 import PPO
from stable_baselines3.common.utils import FloatSchedule


class ShrinkingClipPPO(PPO):
    def __init__(self, *args, shrink: float = 0.995, **kwargs) -> None:
        super().__init__(*args, **kwargs)
        self.shrink = shrink  # set it with algo_kwargs.shrink=0.99
        self.current_clip = 0.3  # checkpoints keep numbers, arrays and networks on `self`

    def train(self) -> None:
        self.current_clip = max(0.1, self.current_clip * self.shrink)
        self.clip_range = FloatSchedule(self.current_clip)
        super().train()
