"""sb3-contrib's recurrent policy, learning from whole sequences at once."""

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from torch import Tensor, nn


class LstmPolicy(RecurrentActorCriticPolicy):
    @staticmethod
    def _process_sequence(
        features: Tensor, lstm_states: tuple[Tensor, Tensor], episode_starts: Tensor, lstm: nn.LSTM
    ) -> tuple[Tensor, Tensor]:
        """Run the LSTM over whole sequences, where sb3-contrib would go step by step.

        A minibatch is cut wherever an episode starts, so the state can be cleared beforehand.
        """
        starts = episode_starts.reshape(lstm_states[0].shape[1], -1)
        if not starts[:, 1:].any():
            kept = (1 - starts[:, :1])[None]
            lstm_states = lstm_states[0] * kept, lstm_states[1] * kept
            episode_starts = torch.zeros_like(episode_starts)
        return RecurrentActorCriticPolicy._process_sequence(
            features, lstm_states, episode_starts, lstm
        )
