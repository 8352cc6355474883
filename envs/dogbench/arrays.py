"""The array types of a batch.

An array has one entry for each environment on its last axis, so `x, y, z = position` works for any
batch. An index into that axis is called `env_id`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Observation = Any
"""An array, or a dict of arrays. As in Gymnasium, a batch has `env_id` on its first axis."""


def which(flags: Flags) -> list[int]:
    """Return the indices of the flags that are set."""
    return flags.nonzero()[0].tolist()
