"""Remove several factors from a column: the first by centring, the others by solving for what is left of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from lmreport.arrays import Floats, Ints, cached_rows
from lmreport.models.absorbed.few_levels import MOST_LEVELS, Solver, solver_for_few

if TYPE_CHECKING:  # a plain panel needs none of scipy.sparse, so it is loaded late
    from scipy import sparse

    Table = Floats | sparse.csr_array


class Factors:
    def __init__(self, first: Ints, others: Sequence[Ints], weights: Floats | None) -> None:
        self.first = first
        self.others = others
        self.weights = weights
        self._sizes = [int(codes.max()) + 1 for codes in others]
        self.spans = [slice(*ends) for ends in pairwise(accumulate(self._sizes, initial=0))]
        self.n_other_levels = sum(self._sizes)

    @property
    def rank(self) -> int:
        if not self.others:
            return int(self.first.max()) + 1
        return len(self.mass) + (self._most_other_effects() if self.solver.rank is None else self.solver.rank)

    @cached_property
    def mass(self) -> Floats:
        """The weight in each level of the first factor."""
        if not self.others:
            return np.bincount(self.first, self.weights).astype(float)
        mass: Floats = self.links @ np.full(self.n_other_levels, 1 / len(self.others))
        return mass

    @cached_property
    def links(self) -> Table:
        """The weight that each level of the first factor shares with each other level."""
        height = int(self.first.max()) + 1
        tables = [self._table(self.first, height, codes, size) for codes, size in self._sized_others()]
        if len(tables) == 1:
            return tables[0]
        from scipy import sparse

        return sparse.csr_array(sparse.hstack(list(map(sparse.csr_array, tables))))

    @cached_property
    def system(self) -> sparse.csr_array:
        """The cross-products of the other dummies, centred within the first factor."""
        from scipy import sparse

        scaled = self.links * (self.mass**-0.5)[:, None]
        system = -sparse.csr_array(scaled.T @ scaled)
        if len(self.others) > 1:
            pairs = self._sized_others()
            system = system + sparse.block_array(
                [[sparse.csr_array(self._table(*a, *b)) for b in pairs] for a in pairs]
            )
        system = sparse.csr_array(system - sparse.diags_array(system.diagonal()))
        # A factor's dummies add up to a constant, so its rows add up to 0. This gives the diagonal without cancelling.
        diagonal = np.concatenate([-system[span, span].sum(axis=1) for span in self.spans])
        return sparse.csr_array(system + sparse.diags_array(diagonal))

    @cached_property
    def solver(self) -> Solver:
        if isinstance(self.links, np.ndarray) and self.n_other_levels <= MOST_LEVELS:
            return solver_for_few(self.links, self.mass)
        from lmreport.models.absorbed.solvers import solver_for

        return solver_for(self.system, is_one_factor=len(self.others) == 1)

    def remove_from(self, columns: Floats) -> None:
        """Columns × rows. They are taken together, so that each pass reads the codes once."""
        means = np.zeros((len(columns), len(self.mass)))
        sums = np.zeros((len(columns), self.n_other_levels))
        squares = np.zeros(len(columns))
        parts = [(self.first, means), *zip(self.others, (sums[:, span] for span in self.spans), strict=True)]
        for rows in cached_rows(columns.shape[1]):
            for j, values in enumerate(columns[:, rows]):
                weighted = values if self.weights is None else values * self.weights[rows]
                squares[j] += values @ weighted
                for codes, totals in parts:
                    np.add.at(totals[j], codes[rows], weighted)
        means /= self.mass
        if self.others:  # their sums give way to their effects
            sums[:] = list(map(self.solver.solve, sums - means @ self.links, np.sqrt(squares)))
            means -= sums @ self.links.T / self.mass
        for rows in cached_rows(columns.shape[1]):
            for j, values in enumerate(columns[:, rows]):
                for codes, effects in parts:
                    values -= effects[j].take(codes[rows], mode="clip")  # twice as fast as with a check of bounds

    def _sized_others(self) -> list[tuple[Ints, int]]:
        return list(zip(self.others, self._sizes, strict=True))

    def _table(self, rows: Ints, height: int, columns: Ints, width: int) -> Table:
        """The weight in each pair of levels."""
        if height * width <= 4 * len(rows):
            totals = np.zeros(height * width)
            for some in cached_rows(len(rows)):
                added = 1.0 if self.weights is None else self.weights[some]
                np.add.at(totals, rows[some] * width + columns[some], added)
            return totals.reshape(height, width)
        from scipy import sparse

        weights = np.ones(len(rows)) if self.weights is None else self.weights
        return sparse.coo_array((weights, (rows, columns)), shape=(height, width)).tocsr()

    def _most_other_effects(self) -> int:
        """Each factor loses an effect for each connected set of levels that it forms with an earlier factor."""
        from lmreport.models.absorbed.solvers import n_components

        count = 0
        for k, (codes, size) in enumerate(self._sized_others()):
            pairs = (Factors(earlier, [codes], None) for earlier in [self.first, *self.others[:k]])
            count += size - max(n_components(pair.system) for pair in pairs)
        return count
