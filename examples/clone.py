"""Behaviour cloning: fit a policy to the actions in a dataset of vector observations.

bench dataset scripted --episodes 100 --noise 0.3 --hold 4 --out data/expert-v0
python examples/clone.py data/expert-v0 runs/clone
"""

import argparse
import time
from pathlib import Path

import minari
import numpy as np
import torch

from dogbench.options import Options
from dogbench_harness import api

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dataset", type=Path, help="the folder that `bench dataset` wrote")
parser.add_argument("out", help="the folder for the policy")
parser.add_argument("--updates", type=int, default=4000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--trust", action="store_true", help="import a task or reward that it names")
given = parser.parse_args()
torch.set_num_threads(1)
torch.manual_seed(given.seed)

dataset = minari.MinariDataset(given.dataset / "data")
made, episodes = dataset.storage.metadata["dogbench"], list(dataset)
if (code := Options(**made["options"]).own_code) and not given.trust:
    parser.error(f"the dataset names code, {code}; add --trust to import that")
observations = np.concatenate([episode.observations[:-1] for episode in episodes])
# The teacher's actions before the noise, which show how to recover from what the noise did.
actions = torch.cat([torch.tensor(episode.infos["policy_action"][:-1]) for episode in episodes])

policy = api.new_policy(observations, **made["options"], hold=made["hold"], algo="ppo")
optimizer = torch.optim.Adam(policy.network.parameters(), 0.003)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, given.updates)
started = time.process_time()
for _ in range(given.updates):
    batch = torch.randint(len(actions), (256,))
    loss = -policy.distribution(observations[batch]).log_prob(actions[batch]).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    schedule.step()

seconds = made["seconds"] + time.process_time() - started
policy.write(given.out, steps=made["steps"], seconds=seconds)
print(f"Wrote {given.out}. Score it with: bench eval {given.out}")
