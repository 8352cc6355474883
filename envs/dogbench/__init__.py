"""Dogs in one arena, as Gymnasium environments."""

import gymnasium

_DOGS = {"DogBot-v0": "dogbot", "Puppo-v0": "puppo", "PuppoPlanner-v0": "puppo-planner"}

for _id, _dog in _DOGS.items():
    gymnasium.register(
        _id,
        entry_point="dogbench.env:DogEnv",
        vector_entry_point="dogbench.vector_env:DogVectorEnv",
        kwargs={"dog": _dog},
    )
