"""Sums of products to twice the precision of float64 (Dekker 1971; Ogita, Rump and Oishi 2005)."""

import numpy as np

from lmreport.arrays import Floats

Pair = tuple[Floats, Floats]  # an unevaluated sum: a value and its rounding error


def two_sum(a: Floats, b: Floats) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def two_product(a: Floats, b: Floats) -> Pair:
    product = a * b
    (a_high, a_low), (b_high, b_low) = _split(a), _split(b)
    return product, a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)


def column_sums(values: Floats, errors: Floats) -> Pair:
    """Add the rows in pairs, keeping every rounding error."""
    error = errors.sum(axis=0)
    while len(values) > 1:
        half = len(values) // 2
        sums, lost = two_sum(values[:half], values[half : 2 * half])
        values, error = np.concatenate([sums, values[2 * half :]]), error + lost.sum(axis=0)
    return two_sum(values[0], error)


def _split(a: Floats) -> Pair:
    scaled = (2.0**27 + 1) * a
    high = scaled - (scaled - a)
    return high, a - high
