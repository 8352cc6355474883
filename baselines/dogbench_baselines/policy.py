"""Loading a trained policy for use in your own code. docs/api.md shows how."""

from pathlib import Path

from dogbench_baselines.policies.files import read_policy
from dogbench_baselines.sb3.torch_policy import Policy, design, with_network

__all__ = ["Policy", "design", "load_policy"]


def load_policy(policy: str | Path, algo: str | None = None, body: Path | None = None) -> Policy:
    """Load a seed's folder or a shipped policy. `body` says where its `body.toml` has moved to.

    No code that the files name is imported: not the task or the reward, and a policy with a
    network of the user's own design loads only if `algo` names the same algorithm.
    """
    return with_network(read_policy(policy, algo, body))
