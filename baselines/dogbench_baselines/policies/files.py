"""A stored policy's files, read and checked. Needs no torch."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymnasium import Space
from numpy.typing import NDArray

from dogbench.bodies.gait import GAIT_FILE, Gait, read_gait
from dogbench.options import PHYSICS_KEYS, PROBLEM_KEYS, Options, StoredOptions
from dogbench.settings import InputError, Settings
from dogbench.storage import POLICY_JSON, WEIGHTS, read_arrays, read_json
from dogbench.world import World
from dogbench_baselines import older_formats
from dogbench_baselines.policies.names import find_policy
from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe


class PolicyMetadata(Settings):
    """What `policy.json` holds."""

    options: StoredOptions
    recipe: Recipe
    body_fingerprint: str
    network_from: str
    """The algorithm that builds this network: a built-in one wherever that will do."""
    observation_names: list[str]
    steps: int | None = None
    seconds: float | None = None
    """What training it took, with that of any policy that it started from."""


@dataclass(frozen=True)
class PolicyFiles:
    folder: Path
    metadata: PolicyMetadata
    arrays: dict[str, NDArray[Any]]
    gait: Gait | None
    action_space: Space[Any]

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the network's weights."""
        return {name: a.shape for name, a in self.arrays.items() if not name.startswith("obs_")}


def read_policy(policy: str | Path, algo: str | None, body: Path | None) -> PolicyFiles:
    """The arguments are those of `load_policy`."""
    folder = find_policy(policy)
    stored = read_json(folder / POLICY_JSON, older_formats.policy)
    metadata = PolicyMetadata.parse(stored, folder / POLICY_JSON)
    if metadata.network_from not in (*ALGORITHMS, algo):
        raise InputError(
            f"{folder} holds a network defined by {metadata.network_from}; "
            f"if you trust that code, pass --algo {metadata.network_from}"
        )
    kind = metadata.options.kind
    gait = read_gait(folder / GAIT_FILE) if kind.has_gait else None
    paths = {"body": body or metadata.options.body, "gait": gait and folder / GAIT_FILE}
    options = Options.parse(metadata.options.model_dump() | paths)
    try:
        fingerprint = options.make_model().fingerprint()
    except InputError as error:
        raise InputError(f"{error}; if the body has moved, pass --body FILE") from None
    if fingerprint != metadata.body_fingerprint and (kind.simulated or options.obs == "camera"):
        raise InputError(
            f"{options.body or 'the installed corgi'} is not the body that {folder} was trained "
            "on; pass that one with --body FILE"
        )

    plain = Options.parse(options.model_dump(exclude={*PROBLEM_KEYS, *PHYSICS_KEYS}))
    with closing(World(plain, 1)) as world:
        names = metadata.observation_names or list(world.observation_names)
    metadata = metadata.model_copy(update={"options": options, "observation_names": names})
    return PolicyFiles(folder, metadata, read_arrays(folder / WEIGHTS)[0], gait, world.action_space)
