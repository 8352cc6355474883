"""Whether an agent can have `symmetry=true`. This needs no torch."""

from contextlib import closing

from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.symmetry import symmetry_of
from dogbench.world import World
from dogbench_baselines.recipes.schema import Recipe


def why_no_symmetry(options: Options, recipe: Recipe) -> str | None:
    """Say why an agent cannot be symmetric, or return None. `recipe.symmetry` is not read.

    This makes a world of one dog, so call it only with a task that the user named. An algorithm of
    the user's own passes here, and may yet be refused when its network is built.
    """
    unsupported = {
        "algo_kwargs.policy_kwargs": "policy_kwargs" in recipe.algo_kwargs,
        "algo_kwargs.use_sde": recipe.algo_kwargs.get("use_sde"),
        "network=sb3 on pictures": recipe.network == "sb3" and options.obs == "camera",
    }
    for setting, is_used in unsupported.items():
        if is_used:
            return f"it does not work with {setting}"
    with closing(World(options, 1)) as world:
        try:
            mirror = symmetry_of(world).observation
        except InputError as error:
            return str(error)
    names = world.observation_names
    masked = recipe.masked(names)
    for index, other in enumerate(mirror.order):
        if masked[index] and not masked[other]:
            return f"mask hides {names[index]}, but not its mirror image, {names[other]}"
    return None
