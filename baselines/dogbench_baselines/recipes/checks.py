"""Whether a recipe can work in an environment, and which of its keys would change nothing."""

from dogbench.options import Options
from dogbench.settings import InputError
from dogbench_baselines.recipes.schema import MAX_UPDATE, Recipe, arguments_of
from dogbench_baselines.recipes.symmetry import why_no_symmetry

_ON_POLICY_ONLY = ("epochs", "gae_lambda", "clip", "entropy", "forward_bias")
_OFF_POLICY_ONLY = (
    *("replay_ratio", "buffer", "warmup", "return_steps"),
    *("tau", "temperature", "target_entropy"),
)
_NOT_TAKEN = {
    "trpo": ("epochs", "clip", "entropy"),
    "sac": ("log_std",),
    "td3": ("temperature", "target_entropy"),
    "tqc": ("log_std",),
    "crossq": ("log_std", "tau"),
}
"""The keys of its own family that each built-in algorithm lacks."""
_RESERVED_ARGUMENTS = {
    "seed": "each job has its own, from --seed and --seeds",
    **dict.fromkeys(("env", "policy", "_init_setup_model"), "the harness builds the model"),
    **dict.fromkeys(
        ("verbose", "tensorboard_log", "stats_window_size"),
        "what the algorithm logs goes to train.csv, the report and W&B",
    ),
    **dict.fromkeys(
        ("optimize_memory_usage", "replay_buffer_class", "replay_buffer_kwargs"),
        "the harness checkpoints the replay buffer",
    ),
}


def check_recipe(options: Options, recipe: Recipe, off_policy: bool) -> None:
    """Raise an `InputError` if the recipe cannot be trained with these options."""
    camera = options.obs == "camera"
    update, most = recipe.envs * recipe.rollout, MAX_UPDATE // (4 if camera else 1)
    lacking = lacks_for_asymmetric(options, recipe)
    faults: dict[str, object] = {
        f"curiosity works with algo=ppo only, not {recipe.algo}": (
            recipe.curiosity and recipe.algo != "ppo"
        ),
        "curiosity from pictures needs network=small or network=paper": (
            recipe.curiosity and recipe.network == "sb3" and camera
        ),
        f"auxiliary and privileged_critic need {lacking}": recipe.is_privileged and lacking,
        "auxiliary teaches the encoder of network=locator": (
            recipe.auxiliary and recipe.network != "locator"
        ),
        "network=locator needs obs=camera": recipe.network == "locator" and not camera,
        "hidden=0 needs network=sb3": not recipe.hidden and recipe.network != "sb3",
        f"envs × rollout is at most {most}, not {update}": update > most,
        "rollout is at least 2 for an on-policy algorithm": recipe.rollout < 2 and not off_policy,
        "puppo has no forward action for forward_bias to act on": (
            recipe.forward_bias and not options.kind.plans
        ),
    }
    if off_policy:
        faults |= _off_policy_faults(options, recipe)
    for message, is_fault in faults.items():
        if is_fault:
            raise InputError(message)
    for name in recipe.algo_kwargs:
        if key := arguments_of(off_policy).get(name):
            raise InputError(f"algo_kwargs.{name} is the recipe's to set; write {key}=")
        if name in _RESERVED_ARGUMENTS:
            raise InputError(f"algo_kwargs.{name} cannot be set: {_RESERVED_ARGUMENTS[name]}")
    if recipe.symmetry and (reason := why_no_symmetry(options, recipe)):
        raise InputError(f"symmetry must be false, because {reason}")


def _off_policy_faults(options: Options, recipe: Recipe) -> dict[str, object]:
    camera = options.obs == "camera"
    return {
        f"algo={recipe.algo} needs continuous actions": options.actions == "discrete",
        "network=paper has no layer in which a critic could weigh an action": (
            recipe.network == "paper"
        ),
        "replay_ratio × envs × rollout should come to a gradient step or more": (
            recipe.gradient_steps < 1
        ),
        "algo=crossq takes no pictures": camera and recipe.algo == "crossq",
        "return_steps must be 1 for a picture and a body's senses together": (
            camera and not options.kind.plans and recipe.return_steps > 1
        ),
    }


def lacks_for_asymmetric(options: Options, recipe: Recipe) -> str | None:
    """What an agent lacks for a privileged critic or an auxiliary loss; None if nothing."""
    is_our_network = recipe.network != "sb3" and "policy_kwargs" not in recipe.algo_kwargs
    needs = {
        "obs=camera": options.obs == "camera",
        "algo=ppo": recipe.algo == "ppo",
        "curiosity=0": not recipe.curiosity,
        "one of our networks": is_our_network,
    }
    return next((need for need, is_met in needs.items() if not is_met), None)


def keys_lacked_by(algo: str, off_policy: bool) -> tuple[str, ...]:
    """The recipe keys that an algorithm lacks, as far as is known without importing it."""
    return *(_ON_POLICY_ONLY if off_policy else _OFF_POLICY_ONLY), *_NOT_TAKEN.get(algo, ())


def keys_switched_off(options: Options, recipe: Recipe, off_policy: bool) -> dict[str, str]:
    """The recipe keys that another setting leaves without effect, each with the reason."""
    off: dict[str, str] = {}
    noise = () if off_policy else ("log_std",)
    if "policy_kwargs" in recipe.algo_kwargs:
        replaced = "algo_kwargs.policy_kwargs describes the whole network"
        off |= dict.fromkeys(("network", "hidden", *noise), replaced)
    if options.actions == "discrete":
        off |= dict.fromkeys(noise, "discrete actions have no such noise")
    if recipe.anneal:
        off["decay_steps"] = "anneal=true sets the learning rate"
    if not recipe.curiosity:
        off["curiosity_gamma"] = "curiosity is 0"
    may_add_senses = "task" in options.own_code or options.task in ("whistle", "routine")
    if options.obs == "camera" and options.kind.plans and not may_add_senses:
        off["normalize_obs"] = "pictures are not normalised"
    if "normalize_obs" in off or not recipe.normalize_obs:
        off["mask"] = "it is part of normalising the observations"
        if not recipe.normalize_reward:
            off["normalize_epsilon"] = "nothing is normalised"
    return off
