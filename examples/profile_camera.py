"""Where does the time of a camera Puppo's training go?

python examples/profile_camera.py
"""

import cProfile
import pstats
from collections import Counter

from dogbench.options import Options
from dogbench_baselines.recipes.schema import make_recipe
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.torch_settings import configure_torch

PARTS = ("getCameraImage", "pybullet", "torch")

configure_torch()
options = Options(dog="puppo", obs="camera")
learner = Learner(options, make_recipe(options), seed=0, budget=20_000)
learner.update()
with cProfile.Profile() as profile:
    while learner.steps < 20_000:
        learner.update()
seconds = Counter()
for (file, _, name), (_, _, own, _, _) in pstats.Stats(profile).stats.items():
    seconds[next((part for part in PARTS if part in file + name), "the rest")] += own
for part, spent in seconds.most_common():
    print(f"{part}: {spent / seconds.total():.0%}")
