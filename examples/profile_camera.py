"""Where does the time of a camera Puppo's training go?

python examples/profile_camera.py
"""

import cProfile
import pstats
from collections import Counter

from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness.studies.resolution import resolve
from dogbench_harness.studies.study import make_study

STEPS = 20_000
PARTS = ("getCameraImage", "pybullet", "torch")

configure_torch()
agent = resolve(make_study("puppo:obs=camera").agents[0], {}).agent
loop = Loop(Learner(agent.options, agent.recipe, seed=0, budget=STEPS))
loop.train_to(1)  # the first update also sets things up
with cProfile.Profile() as profile:
    loop.train_to(STEPS)
seconds = Counter()
for (file, _, name), (_, _, own, _, _) in pstats.Stats(profile).stats.items():
    seconds[next((part for part in PARTS if part in file + name), "the rest")] += own
for part, spent in seconds.most_common():
    print(f"{part}: {spent / seconds.total():.0%}")
