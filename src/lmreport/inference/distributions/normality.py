"""Shapiro and Wilk's test, by Royston's approximation (Applied Statistics 44, 1995, remark R94)."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from lmreport.arrays import Floats

# Royston's corrections to the two outermost weights, as polynomials in 1 / sqrt(n).
_OUTER_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(x: Floats) -> tuple[float, float]:
    """W and its p value for 3 to 5000 finite values. Both are nan if the values are all equal."""
    if not 3 <= x.size <= 5000:
        raise ValueError("The Shapiro-Wilk test needs 3 to 5000 values.")
    values = np.sort(x)
    if values[0] == values[-1]:
        return math.nan, math.nan
    # Scaling by a power of two is exact, and keeps the squares in range.
    values = np.ldexp(values, -math.frexp(np.abs(values).max())[1])
    values -= values[x.size // 2]
    values -= values.mean()
    weights = _weights(x.size)
    # 1 - W is the share of variance that the weights leave unexplained; this way it keeps its digits.
    shortfall = float(((values - weights * (weights * values).sum()) ** 2).sum() / (values**2).sum())
    return 1 - shortfall, _p_value(shortfall, x.size)


def _weights(n: int) -> Floats:
    """The weights of the order statistics: antisymmetric, and of unit length."""
    scores = -special.ndtri((np.arange(1, n // 2 + 1) - 0.375) / (n + 0.25))
    half = scores / math.sqrt(2 * (scores**2).sum())
    if n > 3:
        outer = 2 if n > 5 else 1
        half[:outer] += [polyval(n**-0.5, correction) for correction in _OUTER_CORRECTIONS[:outer]]
        half[outer:] *= math.sqrt((0.5 - (half[:outer] ** 2).sum()) / (half[outer:] ** 2).sum())
    return np.concatenate([-half, np.zeros(n % 2), half[::-1]])


def _p_value(shortfall: float, n: int) -> float:
    if shortfall == 0:
        return 1.0
    if n == 3:
        return max(1 - 6 / math.pi * math.asin(math.sqrt(shortfall)), 0.0)
    if n <= 11:
        score = -math.log(0.459 * n - 2.273 - math.log(shortfall))
        mean = polyval(n, (0.5440, -0.39978, 0.025054, -0.0006714))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        score = math.log(shortfall)
        mean = polyval(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - score) / math.exp(log_sd)))
