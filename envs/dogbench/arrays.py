"""Array types. Arrays over dogs keep the dog on the last axis, so `x, y, z = position` works.

A NumPy call costs as much for one dog as for a hundred. So the rules that run at every step are
written over `Numbers`, which are plain floats for a lone dog. Both kinds round alike.
"""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Observation = Any
"""An array, or for Puppo's camera a dict of two. Batched, it has the dog on the first axis."""
Numbers = Any
"""One value for each dog: an array, or a plain number if there is one dog."""
_ROW_GETTERS = {count: itemgetter(*range(count)) for count in range(2, 7)}
"""Three times as quick as iterating over an array."""


def which(flags: Flags) -> list[int]:
    """The dogs whose flag is set."""
    dogs: list[int] = flags.nonzero()[0].tolist()
    return dogs


def rows(values: NDArray[Any]) -> Sequence[Numbers]:
    """Of an array with the shape (rows, dogs), and two to six rows."""
    count, dogs = values.shape
    found: Sequence[Numbers] = values.ravel().tolist() if dogs == 1 else _ROW_GETTERS[count](values)
    return found


def numbers(values: NDArray[Any]) -> Numbers:
    """Of an array with the shape (dogs,)."""
    return values.item() if len(values) == 1 else values


def per_dog(values: Numbers) -> NDArray[Any]:
    """The inverse of `numbers`."""
    return values if isinstance(values, np.ndarray) else np.array((values,))


def minimum(first: Numbers, second: Numbers) -> Numbers:
    return np.minimum(first, second) if isinstance(first, np.ndarray) else min(first, second)


def maximum(first: Numbers, second: Numbers) -> Numbers:
    return np.maximum(first, second) if isinstance(first, np.ndarray) else max(first, second)


def negated(flags: Numbers) -> Numbers:
    return ~flags if isinstance(flags, np.ndarray) else not flags


def sqrt(values: Numbers) -> Numbers:
    return np.sqrt(values) if isinstance(values, np.ndarray) else math.sqrt(values)


def hypot(x: Numbers, y: Numbers) -> Numbers:
    """Both are the C library's, whereas `math.hypot` rounds in its own way."""
    return np.hypot(x, y) if isinstance(x, np.ndarray) else abs(complex(x, y))
