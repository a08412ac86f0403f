"""Names for the array types, and ways to take part of an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def evenly(count: int, most: int) -> Ints:
    """Up to `most` positions among `count`, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def cached_rows(n: int) -> list[slice]:
    """Stretches whose intermediate results stay in the processor's cache. Whole long columns wait for memory."""
    size = 1 << 15
    return [slice(start, start + size) for start in range(0, n, size)]
