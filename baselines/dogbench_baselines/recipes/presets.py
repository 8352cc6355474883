"""The values that each `recipe` starts from."""

import math
from typing import Any

from dogbench.options import Options
from dogbench.robots.model import corgi, model_of
from dogbench.settings import unknown
from dogbench.tasks.catalogue import COURSES

NO_PLACE = "centre_*+target_z"
BEARING_ONLY = f"{NO_PLACE}+target_log_distance"
"""Masks of values that change slowly, and so pass for the cause of whatever an episode earns."""
_TUNED: dict[str, dict[str, Any]] = {
    "dogbot": {
        "envs": 8,
        "rollout": 8,
        "hold": 4,
        "batch": 64,
        "epochs": 6,
        "learning_rate": 0.00239,
        "decay_steps": 15_000,
        "gamma": 0.93,
        "gae_lambda": 0.86,
        "log_std": -0.124,
        "normalize_epsilon": 0.02,
        "averaging": 0.1,
        "mask": BEARING_ONLY,
    },
    "puppo-planner": {
        "envs": 8,
        "rollout": 8,
        "hold": 4,
        "batch": 64,
        "epochs": 6,
        "learning_rate": 0.00156,
        "decay_steps": 40_000,
        "gamma": 0.924,
        "gae_lambda": 0.935,
        "log_std": -0.0459,
        "normalize_epsilon": 0.02,
        "averaging": 0.1,
        "mask": NO_PLACE,
    },
    # The search's third. Its winner starts sooner, but on some seeds never stops falling over.
    "puppo": {
        "envs": 16,
        "rollout": 32,
        "hold": 1,
        "batch": 128,
        "epochs": 4,
        "learning_rate": 0.0007,
        "decay_steps": 120_000,
        "gamma": 0.97,
        "gae_lambda": 0.85,
        "log_std": -0.4,
        "normalize_epsilon": 0.02,
        "averaging": 0.1,
        "mask": BEARING_ONLY,
    },
    "drive": {
        "envs": 16,
        "rollout": 32,
        "hold": 1,
        "batch": 128,
        "epochs": 4,
        "learning_rate": 0.000888,
        "decay_steps": 120_000,
        "gamma": 0.979,
        "gae_lambda": 0.85,
        "log_std": -0.757,
        "normalize_epsilon": 0.02,
        "averaging": 0.0,
        "mask": BEARING_ONLY,
    },
    "springless": {
        "envs": 16,
        "rollout": 32,
        "hold": 1,
        "batch": 128,
        "epochs": 3,
        "learning_rate": 0.00144,
        "decay_steps": 120_000,
        "gamma": 0.981,
        "gae_lambda": 0.721,
        "log_std": -0.279,
        "normalize_epsilon": 1e-08,
        "averaging": 0.0,
        "mask": BEARING_ONLY,
    },
}
"""From `bench tune`: trials in results/tuning, which a test holds these to."""


_OTHER_BODY = {"hold": 1, "gamma": 0.99, "log_std": -0.7, "averaging": 0.1, "mask": BEARING_ONLY}
"""On top of `shared`. The corgi's recipe leaves other robots too reliant on its noise."""


def _own(options: Options) -> dict[str, Any]:
    """For vectors, on top of `shared`: its rung's recipe, wherever that is known to carry over."""
    if options.obs == "world" and options.kind.plans and options.task not in COURSES:
        return {}  # in this frame, the small updates of its own recipe unlearn it all
    jointed = options.body and not options.kind.plans
    if jointed and model_of(options.body).fingerprint() != corgi().fingerprint():
        return _OTHER_BODY
    return _TUNED[
        "drive" if options.actions == "drive" else options.dog if options.springs else "springless"
    ]


def _course(options: Options, hold: int) -> dict[str, Any]:
    """The changes for the agility course: one rule for every dog, in time and not in decisions."""
    rollout = 128 // hold  # enough to span the maze's wait
    has_target = options.obs == "egocentric" and options.task != "maze"
    # Its episodes differ far more than those of `reach`, so an update needs more of them.
    return {
        "envs": 32,
        "rollout": rollout,
        "batch": max(4 * rollout, 256),
        "learning_rate": 0.001,
        "decay_steps": 1_000_000,
        "gamma": round(0.982**hold, 3),
        "gae_lambda": 0.9,
        "mask": NO_PLACE if has_target else "",
    }


def _shared(options: Options) -> dict[str, Any]:
    """One recipe for every dog."""
    # At a constant learning rate, a policy that has learned falls apart again in the end.
    decay = {"decay_steps": 400_000 if options.obs == "egocentric" else 2_000_000}
    return decay | ({"batch": 256, "rollout": 64, "epochs": 3} if options.obs == "camera" else {})


def may_mask(options: Options) -> bool:
    """Only here is it known which values a dog can do without."""
    return (options.task, options.obs) == ("reach", "egocentric")


def _where_it_holds(values: dict[str, Any], options: Options) -> dict[str, Any]:
    """What suits `reach` in the dog's frame would cut a harder problem's learning short."""
    return {
        k: v for k, v in values.items() if may_mask(options) or k not in ("mask", "decay_steps")
    }


def _default(options: Options) -> dict[str, Any]:
    """Each dog's own."""
    if options.obs != "camera":
        own = _where_it_holds(_own(options), options)
        course = _course(options, own["hold"]) if options.task in COURSES else {}
        return _shared(options) | own | course
    # A turn shows in the picture only when it is kept up, and frames are what costs time.
    if not options.kind.plans:  # a torque held any longer spoils the gait
        return _shared(options) | {"hold": 2, "envs": 32}
    return _shared(options) | {"hold": 8, "gamma": 0.95, "log_std": -0.7, "forward_bias": 0.5}


def _paper(options: Options) -> dict[str, Any]:
    """Table 4 and Appendix B; ML-Agents 0.13.1's defaults where they are silent."""
    return {
        "envs": 40,
        "rollout": 1024,
        "batch": 256 if options.actions == "discrete" else 4096,
        "epochs": 5,
        "learning_rate": 3e-4,
        "anneal": True,
        "gamma": 0.995,
        "gae_lambda": 0.95,
        "clip": 0.2,
        "entropy": 5e-3,
        "network": "paper",
        "hidden": 512,
        "log_std": math.log(1 / 3),
        "forward_bias": 0.5 if options.kind.plans else 0.0,
        "normalize_reward": False,
        "curiosity": 0.1,
        "curiosity_gamma": 0.99,
    }


def _sb3(options: Options) -> dict[str, Any]:
    """What `PPO("MlpPolicy", env)` does."""
    return {
        "envs": 1,
        "rollout": 2048,
        "batch": 64,
        "epochs": 10,
        "learning_rate": 3e-4,
        "anneal": False,
        "gamma": 0.99,
        "gae_lambda": 0.95,
        "clip": 0.2,
        "network": "sb3",
        "hidden": 64,
        "log_std": 0.0,
        "normalize_obs": False,
        "normalize_reward": False,
    }


_LOCATING_PLANNER = {
    "envs": 8,
    "rollout": 16,
    "hold": 4,
    "batch": 64,
    "epochs": 4,
    "learning_rate": 0.002,
    "decay_steps": 100_000,
    "gamma": 0.93,
    "averaging": 0.1,
    "normalize_epsilon": 0.02,
}
"""A taught locator is nearly as good as a bearing, so this is near DogBot's recipe for vectors."""
_LOCATING_WALKER = {"decay_steps": 700_000, "averaging": 0.1}


def helped(options: Options, network: object) -> dict[str, Any]:
    """What `default` adds for a camera dog that can take help. `network` is the user's, or None."""
    only_a_box_to_see = options.task not in COURSES and "task" not in options.own_code
    if (network or ("locator" if only_a_box_to_see else "small")) != "locator":
        return {"privileged_critic": True}
    own = _LOCATING_PLANNER if options.kind.plans else _LOCATING_WALKER
    return own | {"network": "locator", "auxiliary": True, "privileged_critic": True}


def usual_algorithm(options: Options) -> str:
    return "recurrent-ppo" if options.task == "maze" else "ppo"


def on_policy(name: str, options: Options) -> dict[str, Any]:
    presets = {"default": _default, "shared": _shared, "paper": _paper, "sb3": _sb3}
    if name not in presets:
        raise unknown("recipe", name, presets)
    return presets[name](options)


_REPLAYING = {
    "envs": 16,
    "rollout": 4,
    "batch": 256,
    "learning_rate": 1e-3,
    "decay_steps": 200_000,
    "gamma": 0.96,
    "replay_ratio": 0.125,
    "buffer": 100_000,
    "warmup": 4000,
    "return_steps": 6,
    "tau": 0.05,
    "temperature": 0.02,
    "log_std": -0.8,
    "normalize_epsilon": 0.02,
    "averaging": 0.1,
}
"""Every off-policy algorithm's `shared` recipe, from a few trainings on seeds 100 and 101."""
_REPLAYING_PLANNER = {
    "envs": 8,
    "hold": 4,
    "batch": 128,
    "learning_rate": 2e-3,
    "decay_steps": 40_000,
    "gamma": 0.9,
    "replay_ratio": 0.25,
    "warmup": 250,
    "return_steps": 3,
    "tau": 0.02,
    "log_std": -1.0,
    "mask": NO_PLACE,
}


def off_policy(name: str, options: Options, algo: str) -> dict[str, Any]:
    # A decision's two pictures take 42 kB, and SB3 has no n-step returns for a Dict.
    pictures = {"buffer": 20_000, "return_steps": 1} if options.obs == "camera" else {}
    stock = {  # what `SAC("MlpPolicy", env)` does, and so on
        "envs": 1,
        "rollout": 1,
        "batch": 256,
        "learning_rate": 1e-3 if algo in ("td3", "crossq") else 3e-4,
        "gamma": 0.99,
        "network": "sb3",
        "hidden": 256,
        "log_std": math.log(0.1),
        "normalize_obs": False,
        "normalize_reward": False,
    }
    own = _REPLAYING_PLANNER if options.kind.plans else {"mask": BEARING_ONLY}
    presets: dict[str, dict[str, Any]] = {
        "default": _REPLAYING | _where_it_holds(own, options),
        "shared": _REPLAYING,
        "sb3": stock,
    }
    if name not in presets:
        raise unknown("off-policy recipe", name, presets)
    return presets[name] | pictures
