"""Array types. Arrays over dogs keep the dog on the last axis, so `x, y, z = position` works."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Observation = Any
"""An array, or for Puppo's camera a dict of two. Batched, it has the dog on the first axis."""


def which(flags: Flags) -> list[int]:
    """The dogs whose flag is set."""
    dogs: list[int] = flags.nonzero()[0].tolist()
    return dogs
