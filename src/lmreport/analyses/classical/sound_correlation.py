"""A correlation's standard error from the data, for points that fan out or have long tails."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from lmreport.arrays import Floats

_FEWEST = 10
# Both errors may differ this much, and how many chance SDs the cause must show.
_TOO_SMALL = 1.1
_WEAK_SIGN = 1.2
_CLEAR_SIGN = 2
_TOO_LARGE = 0.8
_STRONG_SIGN = 2.3
_MOST_EXCESS = 0.4  # of a far tail, as a share of its nominal area


def jackknife_error(x: Floats, y: Floats, classical: float, *, is_of_ranks: bool) -> float | None:
    """On Fisher's scale. None where the classical error is sound, or where one row makes the whole correlation."""
    if len(x) < _FEWEST:
        return None
    x, y = _standardized(x), _standardized(y)
    without = _each_left_out(x, y)
    if without is None:
        return None
    error = _error(without)
    if error < _TOO_LARGE * classical:
        # A few rare values that agree by chance leave the jackknife nothing to vary, and would pass for certainty.
        is_narrow = _fanning(x, y) < -_STRONG_SIGN and not any(map(_is_mostly_one_value, (x, y)))
        return error if is_narrow else None
    if error < _TOO_SMALL * classical:
        return None
    most = int(np.argmax(np.abs(without - without.mean())))
    if not is_of_ranks and _has_long_tails(x, y, float(without[most])):
        return error
    # If both are skewed, chance alone makes two extremes meet now and then, and the classical test allows for that.
    if min(abs(np.mean(x * x * x)), abs(np.mean(y * y * y))) > 1:
        x, y = _standardized(np.delete(x, most)), _standardized(np.delete(y, most))
    return error if _fanning(x, y) > _WEAK_SIGN or _widening(x, y) > _CLEAR_SIGN else None


def plain_jackknife_error(x: Floats, y: Floats) -> float:
    """Whatever the data show. Infinite where one row makes the whole correlation."""
    without = _each_left_out(_standardized(x), _standardized(y))
    return math.inf if without is None else _error(without)


def has_long_far_tail(x: Floats, y: Floats, alpha: float, *, is_of_ranks: bool) -> bool:
    """Whether t is too short-tailed at the small `alpha` that one of many tests must meet.

    When both variables are skewed or long-tailed, extremes meet by chance. That hardly moves the rate at 5%, but can
    multiply it at 0.1%. The excess is that of Edgeworth's series for r, over all orders of y.
    """
    n = len(x)
    x, y = _standardized(x), _standardized(y)
    usual = 3 if is_of_ranks else 3 * (n - 1) / (n + 1)  # t is exact for normal values, whose samples have that
    squared_skewness = float(np.mean(x * x * x) * np.mean(y * y * y)) ** 2 / n
    kurtosis = float((np.mean((x * x) ** 2) - usual) * (np.mean((y * y) ** 2) - usual)) / n
    z = float(special.ndtri(alpha / 2))
    return kurtosis * z**4 / 24 + squared_skewness * z**6 / 72 > _MOST_EXCESS


def is_uneven_throughout(ratios: Sequence[float]) -> bool:
    """From each pair's jackknife error over its usual one. Many pairs together show what no one of them does."""
    return len(ratios) > 1 and float(np.median(ratios)) > _TOO_SMALL


def _is_mostly_one_value(values: Floats) -> bool:
    return bool(np.mean(values == np.median(values)) > 0.5)


def _error(each_left_out: Floats) -> float:
    return math.sqrt((len(each_left_out) - 1) * float(np.arctanh(each_left_out).var()))


def _standardized(values: Floats) -> Floats:
    centred = values - values.mean()
    return np.asarray(centred / (centred.std() or 1.0))


def _each_left_out(x: Floats, y: Floats) -> Floats | None:
    n = len(x)
    weight = n / (n - 1)
    sxx = n - weight * x * x
    syy = n - weight * y * y
    if min(sxx.min(), syy.min()) < 1e-9 * n:
        return None
    correlations: Floats = (x @ y - weight * x * y) / np.sqrt(sxx * syy)
    return correlations if np.abs(correlations).max() < 1 - 1e-12 else None


def _fanning(x: Floats, y: Floats) -> float:
    """White's test, as z: do the points scatter more, far from the centre? Averaged over both regressions."""
    r = float(np.mean(x * y))
    ways = [_covariation(along**2, (other - r * along) ** 2) for along, other in ((x, y), (y, x))]
    return math.sqrt(len(x)) * sum(ways) / 2


def _widening(x: Floats, y: Floats) -> float:
    """Glejser's test, as z: do the points scatter more towards one end of either variable?"""
    r = float(np.mean(x * y))
    ways = [_covariation(along, np.abs(other - r * along)) for along, other in ((x, y), (y, x))]
    return math.sqrt(len(x)) * max(map(abs, ways))


def _covariation(first: Floats, second: Floats) -> float:
    """Their correlation, or 0 if one is constant but for rounding."""
    if any(values.std() <= 1e-9 * abs(values.mean()) for values in (first, second)):
        return 0.0
    return float(np.mean((first - first.mean()) * second) / (first.std() * second.std()))


def _has_long_tails(x: Floats, y: Floats, r_without_most: float) -> bool:
    """Excess kurtosis adds r² κ / 4 to the variance of Fisher's z, in units of the classical one."""
    r = float(np.mean(x * y))
    parts = (x, y, _standardized(y - r * x), _standardized(x - r * y))
    excess = sum(float(np.mean((part * part) ** 2)) - 3 for part in parts) / 2
    return min(r * r, r_without_most**2) * excess / 4 > 0.15 and excess > 1.28 * math.sqrt(48 / len(x))
