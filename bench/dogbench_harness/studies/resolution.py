"""Resolve what was asked for into an `Agent`. Every agent is resolved and checked here.

An agent's settings are layers, each of which replaces those before it:

1. the defaults of `Options` and `Recipe`, and for `recipe=sb3` of the algorithm's constructor;
2. the rows of `recipes/defaults.toml` that apply;
3. what `init=` takes from the policy that it starts from;
4. what the run folder already holds: the study's problem, or all of an agent that resumes;
5. the top of the study file, the command's options, and last the agent's own spec or table.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from dogbench.bodies.dogs import DOGS
from dogbench.bodies.gait import gait_for
from dogbench.masks import check_mask
from dogbench.options import Options, still_applying
from dogbench.settings import InputError, Layer, flattened, merged, unknown
from dogbench.symmetry import symmetry_of
from dogbench.world import World
from dogbench_baselines.evaluation.scripted import evaluate_script
from dogbench_baselines.recipes.checks import check_recipe
from dogbench_baselines.recipes.defaults import default_layers
from dogbench_baselines.recipes.schema import ALGORITHMS, OFF_POLICY, Recipe
from dogbench_baselines.recipes.symmetry import why_no_symmetry
from dogbench_baselines.training import curriculum
from dogbench_harness.studies import own_code
from dogbench_harness.studies.agents import STEP_CAP, Agent
from dogbench_harness.studies.init import check_init, inherited_settings
from dogbench_harness.studies.study import AgentRequest

FOLDER = "the run folder"
"""The source of the settings in layer 4."""


@dataclass(frozen=True)
class Resolved:
    """An agent, and where its settings came from."""

    agent: Agent
    sources: dict[str, str]
    """The last layer that set each key, by `table.entry` for a table. Others are plain defaults."""

    def source_of(self, key: str) -> str:
        return self.sources.get(key, "default")


def resolve(
    request: AgentRequest, held: Mapping[str, Any], stored: Agent | None = None
) -> Resolved:
    """Resolve one agent, or raise an `InputError` that names it. Nothing is written.

    `held` is what its folder's study gives a new agent. `stored` is this agent, if it is there.
    """
    try:
        layers = (
            _over_stored(request, stored)
            if stored
            else _over({**held, **request.held}, request.layers)
        )
        return _resolve(request, layers, stored)
    except InputError as error:
        raise InputError(f"agent {request.spec}: {error}") from None


def _over(held: Mapping[str, Any], asked: Sequence[Layer]) -> list[Layer]:
    return [Layer(FOLDER, still_applying(held, _values(asked))), *asked]


def _over_stored(request: AgentRequest, stored: Agent) -> list[Layer]:
    """The layers of an agent that resumes. Its reward's name means what it meant when it began."""
    held = stored.options.model_dump() | stored.recipe.model_dump()
    held |= {"label": stored.label, "eval_randomize": stored.eval_randomize}
    layers = list(request.layers)
    if request.asked.get("reward") == stored.asked.get("reward"):
        layers.append(Layer(FOLDER, {"reward": stored.options.reward}))
    return _over(held, layers)


def _values(layers: Sequence[Layer]) -> dict[str, Any]:
    return merged(*(layer.values for layer in layers))


def _resolve(request: AgentRequest, layers: list[Layer], stored: Agent | None) -> Resolved:
    given = _values(layers)
    if str(given.get("dog")) not in DOGS:
        raise unknown("dog", given.get("dog"), DOGS)
    options = Options.parse(Options.own_keys(given))
    inherited = inherited_settings(given["init"]) if given.get("init") else {}
    layers = [Layer("init", inherited), *layers]
    chosen = Recipe.own_keys(request.asked if request.recorded else _values(layers))
    algo = Recipe.parse(chosen).algo
    code = own_code.names_in(options, algo)
    for key in code.keys() - request.asked.keys():  # nothing is imported on a file's word
        raise InputError(f"{FOLDER} has {key}={code[key]}; if you trust that code, name it again")
    fingerprints = {key: own_code.fingerprint(key, name) for key, name in code.items()}
    if not request.recorded:
        own_code.check_importable(code)
    defaults, off_policy = ([], False) if request.recorded else _defaults(options, chosen)
    recipe = Recipe.parse(merged(_values(defaults), chosen))
    steps = given.get("steps", recipe.default_steps)
    values = {
        "spec": request.spec,
        "label": given.get("label", request.default_label),
        "asked": merged(request.held, request.asked),
        "options": options,
        "recipe": recipe,
        "steps": STEP_CAP if steps is None else steps,
        "stops_early": steps is None,
        "eval_randomize": given.get("eval_randomize", False),
        "code": fingerprints,
        "init": stored and stored.init,
        "off_policy": off_policy,
        "recorded": request.recorded,
        "unit": request.unit,
    }
    if inherited.get("symmetry") and (why := why_no_symmetry(options, recipe)):
        raise InputError(
            f"init={given['init']} is a symmetric policy, and this agent cannot be, because {why}. "
            "Otherwise, start from a policy that was trained with symmetry=false"
        )
    if not request.recorded:
        check_recipe(options, recipe, off_policy)
    agent = Agent.parse(values | _try_out(options, recipe, given.get("init"), request.recorded))
    if not stored:
        _check_takes_effect(agent, request)
    sources = {"steps": FOLDER} if stored else {}
    sources |= {key: source for source, each in (*defaults, *layers) for key in flattened(each)}
    return Resolved(agent, sources)


def _defaults(options: Options, chosen: Mapping[str, Any]) -> tuple[list[Layer], bool]:
    """Layers 1 and 2 of the recipe, and whether the algorithm is off-policy."""
    recipe = Recipe.parse(chosen)
    off_policy = recipe.algo in OFF_POLICY
    if recipe.algo not in ALGORITHMS or recipe.recipe == "sb3":
        from dogbench_baselines.sb3 import algorithms  # loads torch

        off_policy = algorithms.is_off_policy(recipe.algo)
    if off_policy and recipe.recipe == "paper":
        raise unknown("off-policy recipe", "paper", ("default", "shared", "sb3"))
    layers = default_layers(options, chosen, off_policy)
    if recipe.recipe == "sb3":
        algo = Recipe.parse(merged(_values(layers), chosen)).algo
        layers.insert(0, Layer(f"default of {algo}", algorithms.constructor_defaults(algo)))
    recipe = Recipe.parse(merged(_values(layers), chosen))
    if recipe.symmetry and "symmetry" not in chosen and (why := _why_no_symmetry(options, recipe)):
        layers.append(Layer(f"default, because {why}", {"symmetry": False}))
    return layers, off_policy


def _why_no_symmetry(options: Options, recipe: Recipe) -> str | None:
    """Why the agent is not symmetric by default. Of a user's algorithm, only its network tells."""
    if "reward" in options.own_code:
        return "a reward of your own may favour one side"
    if (why := why_no_symmetry(options, recipe)) or recipe.algo in ALGORITHMS:
        return why
    try:
        _try_out(options, recipe, None, None)
    except InputError as error:
        return str(error)
    return None


def _try_out(
    options: Options, recipe: Recipe, init: str | None, recorded: str | None
) -> dict[str, Any]:
    """Build the agent's world and network, so that no job is the first to find a mistake.

    Returns the fields of an `Agent` that only this can tell.
    """
    with closing(World(options, 1)) as world:
        model = world.body.model
    check_mask(recipe.mask, world.observation_names)
    if recipe.curriculum and not curriculum.parameters_at(world.task, 0):
        raise InputError(
            f"curriculum needs a task with a difficulty or a distance, not {options.task}"
        )
    if options.own_code:
        evaluate_script(options, [0])
    gait = gait_for(model, options.gait).metadata if options.kind.has_gait else None
    found: dict[str, Any] = {"body_fingerprint": model.fingerprint(), "gait": gait}
    if not recorded and (recipe.algo not in ALGORITHMS or recipe.algo_kwargs):
        from dogbench_baselines.sb3 import algorithms, symmetric  # loads torch

        network = algorithms.build_network(recipe, world.observation_space, world.action_space)
        symmetric.make_symmetric(symmetry_of(world) if recipe.symmetry else None, network)
        found["keys_not_taken"] = algorithms.keys_not_taken(recipe)
    if init:
        found["init"] = check_init(init, world, recipe, gait)
    return found


def _check_takes_effect(agent: Agent, request: AgentRequest) -> None:
    for key, reason in agent.unused_keys().items():
        if key in request.own and not agent.recorded:
            raise InputError(f"{key} would change nothing, because {reason}")
    batch, update = agent.recipe.batch, agent.recipe.envs * agent.recipe.rollout
    if "batch" in request.asked and batch > update and not agent.off_policy:
        raise InputError(f"batch is at most envs × rollout, which is {update}, not {batch}")
    if agent.eval_randomize and not agent.options.kind.simulated:
        raise InputError("eval_randomize is for puppo and puppo-planner, which have dynamics")
