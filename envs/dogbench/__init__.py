"""Dogs in one arena, as Gymnasium environments."""

import gymnasium

ENVIRONMENTS = {"dogbot": "DogBot-v0", "puppo-planner": "PuppoPlanner-v0", "puppo": "Puppo-v0"}
"""The Gymnasium ID of each dog's environment."""

for _dog, _id in ENVIRONMENTS.items():
    gymnasium.register(
        _id,
        entry_point="dogbench.env:DogEnv",
        vector_entry_point="dogbench.vector_env:DogVectorEnv",
        kwargs={"dog": _dog},
    )
