"""How torch runs in a process that trains or evaluates."""

import torch


def configure_torch() -> None:
    """Make torch deterministic, and give it one thread, since jobs share the cores."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.deterministic = True
    torch.distributions.Distribution.set_default_validate_args(False)
