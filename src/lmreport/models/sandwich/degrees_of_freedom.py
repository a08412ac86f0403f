"""The df of a sandwich: Bell and McCaffrey's for one function, Pustejovsky and Tipton's (HTZ) for several.

Each cluster g has an adjusted score for each function. Under the working model Γ(g, h) is the covariance of two
clusters' scores. The estimated variance has mean Σ Γ(g, g), and its own variance is a sum of squares of all Γ(g, h).
The part of that from different clusters, the overlap, is small in large samples and is the only costly part.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from lmreport.arrays import Floats, Mask
from lmreport.models.sandwich.blocks import BATCH_ENTRIES, FITTED_EXACTLY, Batch
from lmreport.models.sandwich.cell_moments import CellMoments
from lmreport.models.sandwich.overlap import cost_of_overlap, overlap
from lmreport.models.sandwich.row_pairs import RowPairs

_ALWAYS_EXACT = 2e10  # multiplications
_NEGLIGIBLE = 1e-6  # in 1 / df, which is about the relative change in a critical value
_FEWEST_JOINT_DF = 0.5  # fewer are none: they arise where the clusters do not outnumber the functions

Sums = tuple[Floats, Floats, Floats]  # for each function: Σ Γ(g, g), Σ Γ(g, g)², and a ceiling on the overlap


@dataclass(frozen=True)
class SandwichDf:
    batches: Callable[[], Iterable[Batch]]
    bread: Floats
    n_blocks: int  # in all batches together
    width: int  # of their factors
    middle: Floats | None = None  # as in the working model
    gram: Floats | None = None
    is_complete: bool = True  # if the factors lack columns of the model, only the overlap's ceiling is known
    moments: CellMoments | None = None
    pairs: RowPairs | None = None
    _known: dict[bytes, float] = field(default_factory=dict, init=False, compare=False)

    def of_each(self, functions: Floats) -> Floats:
        """Exact answers are remembered, since each costs a pass over the rows."""
        keys = _keys(functions)
        df = np.array([self._known.get(key, np.nan) for key in keys])
        if new := [k for k, key in enumerate(keys) if key not in self._known]:
            df[new], is_exact = self._of_new(functions[new])
            self._known.update((keys[k], float(df[k])) for k in itertools.compress(new, is_exact))
        return df

    def remember(self, functions: Floats) -> None:
        """Answer these in one pass, for later. As in any long table, a negligible overlap gets its ceiling."""
        self._known.update(zip(_keys(functions), self.of_each(functions).tolist(), strict=True))

    def _of_new(self, functions: Floats) -> tuple[Floats, Mask]:
        directions = self._unit_directions(functions)
        mean, own, shared = self._sums(directions)
        is_known = mean > FITTED_EXACTLY**2
        exact = is_known & self.is_complete
        if len(directions) * cost_of_overlap(self.n_blocks, self.width, 1) > _ALWAYS_EXACT:
            exact &= shared > _NEGLIGIBLE * mean**2
        if self.moments and self.moments.gives_overlaps:
            shared[exact] = self.moments.overlaps(directions[exact])
        else:
            shared[exact] = self._overlaps(directions[exact, :, None], mean[exact]) / 2
        df: Floats = np.divide(mean**2, own + shared, out=np.full(len(mean), np.nan), where=is_known)
        return df, exact

    def of_joint_test(self, functions: Floats) -> tuple[float, float]:
        count = len(functions)
        if count == 1:
            return float(self.of_each(functions)[0]), 1.0
        directions = np.linalg.qr((functions @ self.bread).T)[0]
        means, axes = np.linalg.eigh(self._joint_mean(directions))
        if means[0] <= FITTED_EXACTLY:
            return math.nan, math.nan
        directions = directions @ axes / np.sqrt(means)
        own, shared = self._joint_sums(directions)
        if self.is_complete and cost_of_overlap(self.n_blocks, self.width, count) <= _ALWAYS_EXACT:
            shared = float(self._overlaps(directions[None], np.full(1, count))[0])
        wishart_df = count * (count + 1) / (own + shared)
        df = wishart_df - count + 1
        return (df, df / wishart_df) if df >= _FEWEST_JOINT_DF else (math.nan, math.nan)

    def share_seen(self, functions: Floats) -> Floats:
        """Of each function's variance. Below 1, some of it comes from rows or clusters that leave no residual."""
        directions = self._unit_directions(functions)
        seen = self._sums(directions)[0]
        rank = directions.shape[1]
        whole = directions if self.gram is None else directions @ self.gram[:rank, :rank]
        return np.asarray(seen / np.maximum((whole * directions).sum(axis=1), np.finfo(float).tiny))

    def heaviest(self, functions: Floats) -> Floats:
        """The largest weight of a block's squared residual in each function's variance, over that variance's mean."""
        directions = self._unit_directions(functions)
        most = np.zeros(len(functions))
        for batch in self.batches():
            weights = np.sum((batch.stretch[..., None] * _loadings(batch, directions.T)) ** 2, axis=1)
            most = np.maximum(most, weights.max(axis=0))
        return np.asarray(most / np.maximum(self._sums(directions)[0], FITTED_EXACTLY**2))

    def _unit_directions(self, functions: Floats) -> Floats:
        directions = functions @ self.bread
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(directions / np.where(lengths > 0, lengths, 1))

    def _sums(self, directions: Floats) -> Sums:
        if self.moments:
            return self.moments.sums(directions)
        mean, own, ceiling = np.zeros((3, len(directions)))
        for batch in self.batches():
            step = max(BATCH_ENTRIES // (4 * batch.variances.size), 1)
            shares = np.stack([batch.variances, np.ones_like(batch.spill), batch.spill], axis=1)
            shares *= batch.stretch[:, None] ** 2
            for start in range(0, len(directions), step):
                some = slice(start, start + step)
                squares = _loadings(batch, directions[some].T) ** 2
                variance, length, spill = (shares * squares if squares.shape[1] == 1 else shares @ squares).swapaxes(
                    0, 1
                )
                mean[some] += batch.copies @ variance
                own[some] += batch.copies @ variance**2
                ceiling[some] += batch.copies @ (length * spill)
        return mean, own, ceiling

    def _joint_mean(self, directions: Floats) -> Floats:
        flat = (_unadjusted(batch, directions) * np.sqrt(batch.copies)[:, None, None] for batch in self.batches())
        return np.asarray(sum(np.tensordot(part, part, ((0, 1), (0, 1))) for part in flat))

    def _joint_sums(self, directions: Floats) -> tuple[float, float]:
        own = ceiling = 0.0
        for batch in self.batches():
            loadings = _unadjusted(batch, directions)
            squares = np.einsum("gmq,gmq->gm", loadings, loadings)
            own += float(batch.copies @ (((loadings @ loadings.mT) ** 2).sum(axis=(1, 2)) + squares.sum(axis=1) ** 2))
            squares *= batch.stretch**2
            ceiling += 2 * float(batch.copies @ (squares.sum(axis=1) * (squares * batch.spill).sum(axis=1)))
        return own, ceiling

    def _overlaps(self, sets: Floats, sizes: Floats) -> Floats:
        """For each set of directions (sets × bread's columns × functions), as many sets at a time as memory likes."""
        n_sets, _, count = sets.shape
        by_gram = n_sets * cost_of_overlap(self.n_blocks, self.width, count)
        if self.pairs and self.pairs.cost(n_sets, count) < by_gram:
            return self.pairs.overlaps(sets)
        length = self.width * count
        step = max(8 * BATCH_ENTRIES // (length * min(length, self.n_blocks)), 1)
        parts = [
            overlap(self.batches(), sets[start : start + step], sizes[start : start + step], self.middle, self.n_blocks)
            for start in range(0, len(sets), step)
        ]
        return np.concatenate([np.zeros(0), *parts])


def _keys(functions: Floats) -> list[bytes]:
    return [function.tobytes() for function in functions + 0.0]  # the sum turns −0 into 0


def _loadings(batch: Batch, directions: Floats) -> Floats:
    flat = batch.factor.reshape(batch.variances.size, -1)[:, : len(directions)] @ directions
    return flat.reshape(*batch.variances.shape, -1)


def _unadjusted(batch: Batch, directions: Floats) -> Floats:
    return _loadings(batch, directions) * (batch.stretch > 0)[..., None]
