"""Chan's exact test of a risk difference, which ranks all tables with the same group sizes by their score statistic."""

import numpy as np
from scipy import special

from lmreport.arrays import Floats

MOST_TABLES = 100_000
_SHARES_TRIED = 1000
_HALVINGS = 20


def p_of_greater(table: Floats, difference: float) -> float:
    """The largest chance of so high a statistic, among all pairs of shares that have this difference."""
    sizes = table.sum(axis=1).astype(int)
    z = _score_statistics(sizes[0], sizes[1], difference)
    reaches = z >= z[int(table[0, 1]), int(table[1, 1])] - 1e-7
    earlier = np.linspace(max(0, -difference), min(1, 1 - difference), _SHARES_TRIED)
    chances = (_binomial(sizes[0], earlier) @ reaches) * _binomial(sizes[1], np.clip(earlier + difference, 0, 1))
    return min(1.0, float(chances.sum(axis=1).max()))


def lowest_difference(table: Floats, kept: float, alpha: float) -> float:
    """Where the test starts to reject, below a difference that it has `kept`."""
    rejected = -1.0
    for _ in range(_HALVINGS):
        middle = (rejected + kept) / 2
        rejected, kept = (rejected, middle) if p_of_greater(table, middle) > alpha else (middle, kept)
    return rejected


def _binomial(size: int, shares: Floats) -> Floats:
    """Shares × counts."""
    events = np.arange(size + 1)
    ways = -np.log1p(size) - special.betaln(events + 1, size - events + 1)
    logs = ways + special.xlogy(events, shares[:, None]) + special.xlog1py(size - events, -shares[:, None])
    return np.asarray(np.exp(logs))


def _score_statistics(n_earlier: int, n_later: int, difference: float) -> Floats:
    """Of each table. The shares that fit best solve a cubic (Farrington and Manning 1990)."""
    earlier = np.arange(n_earlier + 1)[:, None] / n_earlier
    later = np.arange(n_later + 1) / n_later
    ratio = n_earlier / n_later
    a = 1 + ratio
    b = -(a + later + ratio * earlier + difference * (ratio + 2))
    c = difference**2 + difference * (2 * later + a) + later + ratio * earlier
    d = -later * difference * (1 + difference)
    v = (b / (3 * a)) ** 3 - b * c / (6 * a * a) + d / (2 * a)
    u = np.copysign(np.sqrt(np.maximum((b / (3 * a)) ** 2 - c / (3 * a), 1e-30)), v)
    fitted = 2 * u * np.cos((np.pi + np.arccos(np.clip(v / u**3, -1, 1))) / 3) - b / (3 * a)
    variance = fitted * (1 - fitted) / n_later + (fitted - difference) * (1 - fitted + difference) / n_earlier
    return np.asarray((later - earlier - difference) / np.sqrt(np.maximum(variance, 1e-30)))
