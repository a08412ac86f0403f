"""P values for tables of counts that do not lean on the chi-square approximation."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from lmreport.arrays import Floats, Ints, Mask
from lmreport.inference.distributions.null_tables import enumerate_statistics, pearson_terms, simulate_statistics

_TIED_STATISTIC = 1e-11
_TIED_PROBABILITY = 1e-7  # as in R's fisher.test
_TOO_MANY_TO_SUM = 1e10  # in every cell; the limit is then right to three digits, even for the smallest p


class ConditionalP(Struct, frozen=True):
    p_value: float
    exact: bool
    draws: int | None


def conditional_p(observed: Ints, seed: int = 1, shares: Floats | None = None) -> ConditionalP:
    """P(Pearson's chi-square >= its observed value): given both margins, or for a 1-D array, its total.

    The cells of that array have the probabilities `shares`, or equal ones.
    """
    table = _canonical(np.asarray(observed, dtype=np.int64))
    if shares is not None and np.ptp(shares):
        order = np.lexsort([observed, shares])
        return _with_shares(observed[order], shares[order], seed)
    if not table.any() or min(table.shape) < 2:
        return ConditionalP(1.0, exact=True, draws=None)
    if table.size == 2:
        return ConditionalP(_two_counts_p(*table.tolist()), exact=True, draws=None)
    if table.shape == (2, 2):
        return ConditionalP(_two_by_two_p(table), exact=True, draws=None)
    expected = table.mean() if table.ndim == 1 else np.outer(table.sum(axis=1) / table.sum(), table.sum(axis=0))
    return _over_tables(table, expected, None, seed)


def _with_shares(table: Ints, shares: Floats, seed: int) -> ConditionalP:
    total = int(table.sum())
    if table.size > 2:
        return _over_tables(table, total * shares, shares, seed)
    expected = total * shares[0]
    distance = abs(table[0] - expected) * (1 - _TIED_STATISTIC)
    below, above = math.floor(expected - distance), math.ceil(expected + distance)
    lower_tail = special.betaincc(below + 1, total - below, shares[0]) if below >= 0 else 0.0
    upper_tail = special.betainc(above, total - above + 1, shares[0]) if above <= total else 0.0
    return ConditionalP(min(1.0, float(lower_tail + upper_tail)), exact=True, draws=None)


def _over_tables(table: Ints, expected: Floats | float, shares: Floats | None, seed: int) -> ConditionalP:
    threshold = math.fsum(pearson_terms(table, expected).ravel()) * (1 - _TIED_STATISTIC) - 1e-20
    if enumerated := enumerate_statistics(table, shares):
        statistics, weights = enumerated
        return ConditionalP(_share(weights, statistics >= threshold), exact=True, draws=None)
    statistics = simulate_statistics(table, np.random.default_rng(seed), shares)
    hits = int((statistics >= threshold).sum())
    return ConditionalP((1 + hits) / (1 + statistics.size), exact=False, draws=statistics.size)


def fisher_p(observed: Ints) -> float:
    """The total probability of the 2 x 2 tables with these margins that are no likelier than this one."""
    expected = np.outer(observed.sum(axis=1) / observed.sum(), observed.sum(axis=0))
    if expected.min() > _TOO_MANY_TO_SUM:
        return _limit_of_fisher_p(observed, expected)
    moves, log_weights = _moves(observed)
    own = log_weights[moves == 0]
    return _share(np.exp(log_weights), log_weights <= own[0] + _TIED_PROBABILITY) if own.size else 0.0


def _limit_of_fisher_p(observed: Ints, expected: Floats) -> float:
    """The tail of G², which orders the tables as their probabilities do. It errs by a share of z / SD of a count."""
    a, b, c, d = observed.ravel().tolist()
    excess = (a * d - b * c) / (a + b + c + d) * np.array([[1, -1], [-1, 1]]) / expected
    excess = np.maximum(excess, -1)
    half = float(np.sum(expected * (special.xlog1py(1 + excess, excess) - excess)))
    return math.erfc(math.sqrt(max(half, 0)))


def _canonical(table: Ints) -> Ints:
    """The table sorted by its margins, so that neither labels nor transposing change a simulated p."""
    if table.ndim == 1:
        return np.sort(table)
    rows = table.sum(axis=1)
    columns = table.sum(axis=0)
    table = table[np.ix_(np.argsort(rows)[(rows == 0).sum() :], np.argsort(columns)[(columns == 0).sum() :])]
    return max(table, table.T, key=lambda option: (len(option), option.sum(axis=1).tolist()))


def _share(weights: Floats, chosen: Mask) -> float:
    return min(float(weights[chosen].sum() / weights.sum()), 1.0)


def _two_counts_p(smaller: int, larger: int) -> float:
    return 1.0 if larger - smaller <= 1 else 2 * float(special.betainc(larger, smaller + 1, 0.5))


def _two_by_two_p(table: Ints) -> float:
    # Chi-square rises with |ad - bc|, which a move changes by the total. Whole numbers settle ties exactly.
    a, b, c, d = table.ravel().tolist()
    cross = a * d - b * c
    total = a + b + c + d
    moves, log_weights = _moves(table)
    extreme = (moves <= (-abs(cross) - cross) // total) | (moves >= -((cross - abs(cross)) // total))
    return _share(np.exp(log_weights), extreme)


def _moves(table: Ints) -> tuple[Ints, Floats]:
    """What can be added to a 2 x 2 table's diagonal with the margins kept, and each result's relative log probability.

    Tables so unlikely that their probability underflows are left out.
    """
    a, b, c, d = map(int, np.ravel(table))
    mode = (a + b + 1) * (a + c + 1) // (a + b + c + d + 2) - a
    a, b, c, d = a + mode, b - mode, c - mode, d + mode
    reach = 300 + int(40 / math.sqrt(sum(1 / (cell + 1) for cell in (a, b, c, d))))
    up = _log_descent(a, d, b, c, reach)
    down = _log_descent(b, c, a, d, reach)
    return mode + np.arange(-down.size, up.size + 1), np.concatenate([down[::-1], [0], up])


def _log_descent(rising1: int, rising2: int, falling1: int, falling2: int, reach: int) -> Floats:
    """Log probabilities step by step from the mode. Ratios keep the digits that log factorials would lose."""
    steps = np.arange(min(falling1, falling2, reach), dtype=float)
    return np.cumsum(np.log((falling1 - steps) * (falling2 - steps) / ((rising1 + steps + 1) * (rising2 + steps + 1))))
