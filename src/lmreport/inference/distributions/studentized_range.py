"""The studentized range of k means, for Tukey's and Games and Howell's comparisons."""

from functools import lru_cache

import numpy as np
from scipy import special

from lmreport.arrays import Floats
from lmreport.inference.distributions.largest_t import LargestT, tabulate

_ROOT_TWO = float(np.sqrt(2))


def range_tail(q: Floats, k: int, df: Floats | float) -> Floats:
    """P(Q > q), to about eight digits however small it is."""
    return _all_pairs(k).tail(np.maximum(q, 0) / _ROOT_TWO, df)


def range_quantile(level: float, k: int, df: Floats | float) -> Floats:
    """The q with P(Q <= q) = level, in the shape of df."""
    return np.asarray(_ROOT_TWO * _all_pairs(k).quantile(level, df))


@lru_cache(maxsize=64)
def _all_pairs(k: int) -> LargestT:
    return LargestT(k * (k - 1) // 2, tabulate(lambda w: _multiplier(w, k)))


def _multiplier(w: Floats, k: int) -> Floats:
    """Integrates over the largest of k normal values, z, the chance that another lies more than the range below it."""
    spread = _ROOT_TWO * w[:, None]
    step = 1 / (2 + np.log(k))
    z = spread / 2 + np.arange(-7, 8.5, step)
    below_top = special.ndtr(z)
    far_below = np.minimum(special.ndtr(z - spread) / below_top, 1)
    any_far_below = -np.expm1(special.xlog1py(k - 1, -far_below))
    density = k * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * below_top ** (k - 1)
    return np.asarray(step * (density * any_far_below).sum(axis=1) / (2 * special.ndtr(-w)))
