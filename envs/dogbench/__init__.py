"""Two dogs in one arena, as Gymnasium environments: `DogBot-v0` and `Puppo-v0`."""

import gymnasium

for _id, _dog in (("DogBot-v0", "dogbot"), ("Puppo-v0", "puppo")):
    gymnasium.register(
        _id,
        entry_point="dogbench.env:DogEnv",
        vector_entry_point="dogbench.vector_env:DogVectorEnv",
        kwargs={"dog": _dog},
    )
