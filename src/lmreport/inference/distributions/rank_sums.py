"""Exact null distributions of rank statistics.

Counts are only ever added, so the smallest probabilities are as accurate as the largest.
"""

from functools import lru_cache

import numpy as np

from lmreport.arrays import Floats


def signed_rank_pmf(n: int) -> Floats:
    """The probability of each sum of positive ranks, from 0 to n (n + 1) / 2."""
    counts = np.zeros(n * (n + 1) // 2 + 1)
    counts[0] = 1
    for rank in range(1, n + 1):
        counts[rank:] = counts[rank:] + counts[:-rank]
    return counts / 2.0**n


def mann_whitney_pmf(m: int, n: int) -> Floats:
    """The probability of each U, from 0 to m n."""
    # Row j counts the orders of i values among j others. The largest is one of the i, and beats all j, or is not.
    counts = np.zeros((n + 1, m * n + 1))
    counts[:, 0] = 1
    for i in range(1, m + 1):
        for j in range(1, n + 1):
            row = counts[j - 1, : i * j + 1].copy()
            row[j:] += counts[j, : (i - 1) * j + 1]
            counts[j, : row.size] = row
    return np.asarray(counts[n] / counts[n].sum())


def tied_signed_rank_pmf(signed: Floats) -> Floats:
    """The probability of each sum of positive ranks, in half steps, over all signs that these mid-ranks could have."""
    doubled = np.rint(2 * np.abs(signed)).astype(int)
    counts = np.zeros(doubled.sum() + 1)
    counts[0] = 1
    for rank in doubled:
        counts[rank:] = counts[rank:] + counts[:-rank]
    return counts / 2.0 ** len(signed)


def tied_mann_whitney_pmf(earlier: Floats, later: Floats) -> Floats:
    """The probability of each U of `later`, in half steps, over all ways to deal these mid-ranks to the two groups."""
    doubled = np.rint(2 * np.concatenate([later, earlier])).astype(int)
    n = len(later)
    counts = np.zeros((n + 1, doubled.sum() + 1))  # by how many ranks are taken, and their sum
    counts[0, 0] = 1
    for rank in doubled:
        counts[1:, rank:] = counts[1:, rank:] + counts[:-1, :-rank]
    least = n * (n + 1)
    return np.asarray(counts[n, least : least + 2 * n * len(earlier) + 1] / counts[n].sum())


def spearman_pmf(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The values that rho takes over all orders of these mid-ranks, ascending, and their probabilities."""
    return _of_whole_ranks(*(tuple(np.sort(np.rint(2 * ranks).astype(int)).tolist()) for ranks in (x, y)))


@lru_cache(maxsize=2048)  # a matrix asks for each pair's several times
def _of_whole_ranks(x: tuple[int, ...], y: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Of ascending ranks. The work doubles with each n."""
    n = len(x)
    largest = int(np.dot(x, y))
    # For each set of ranks given to the first positions, the count of each sum of products.
    sets = np.arange(2**n)
    counts = np.zeros((sets.size, largest + 1))
    counts[0, 0] = 1
    for position in range(n):
        filled = sets[np.bitwise_count(sets) == position]
        for rank in range(n):
            free = filled[filled & (1 << rank) == 0]
            product = x[position] * y[rank]
            counts[free | (1 << rank), product:] += counts[free, : largest + 1 - product]
    sums = np.flatnonzero(counts[-1])
    centre = n * (n + 1) ** 2
    spread = np.sqrt((np.dot(x, x) - centre) * (np.dot(y, y) - centre))
    return (sums - centre) / spread, counts[-1, sums] / counts[-1].sum()
