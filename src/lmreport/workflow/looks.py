"""What testing again and again, as the data grow, does to the rate of false positives."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

_CELLS = 400
_FAR = 6.0  # stands for the open end of a one-sided test


def false_positive_rate(sizes: Sequence[int], alpha: float, is_two_sided: bool = True) -> float:
    """The chance, under the null hypothesis, that a z test is significant at one or more of these sample sizes.

    Successive statistics form a Markov chain. The mass that has not yet been rejected is carried along it on a grid.
    """
    critical = -ndtri(alpha / 2 if is_two_sided else alpha)
    edges = np.linspace(-critical if is_two_sided else -_FAR, critical, _CELLS + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    mass = np.diff(ndtr(edges))
    for before, after in pairwise(sizes):
        kept = before / after
        mass = mass @ np.diff(ndtr((edges - np.sqrt(kept) * centres[:, None]) / np.sqrt(1 - kept)), axis=1)
    return float(1 - mass.sum())
