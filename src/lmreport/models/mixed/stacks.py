"""Algebra on stacks of matrices, one for each block of a stage: arrays of shape (blocks, rows, columns)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from lmreport.arrays import Floats, Ints

CHUNK_CELLS = 2_000_000


def times(left: Floats, right: Floats) -> Floats:
    return left * right if left.shape[-1] == 1 else left @ right  # matmul is slow on many 1 × 1 matrices


def diagonals(stack: Floats) -> Floats:
    """A view that can be written to."""
    view: Floats = np.einsum("...ii->...i", stack)
    return view


def cholesky(matrix: Floats) -> Floats:
    """The lower factor of one matrix."""
    upper, failed = lapack.dpotrf(matrix.T)
    if failed:
        raise np.linalg.LinAlgError
    return np.asarray(upper.T, dtype=np.float64)


def invert(stack: Floats) -> tuple[Floats, float]:
    """The inverses of positive definite matrices, and the sum of their log determinants."""
    if len(stack) == 1:
        root = cholesky(stack[0])
        log_determinant = 2 * float(np.log(root.diagonal()).sum())
        half = lapack.dpotri(root.T, overwrite_c=True)[0].T
        diagonals(half)[:] /= 2
        return np.asarray(half + half.T, dtype=np.float64)[None], log_determinant
    if stack.shape[-1] == 1:
        if not stack.min() > 0:
            raise np.linalg.LinAlgError
        return 1 / stack, float(np.log(stack).sum())
    log_determinant = 2 * float(np.log(diagonals(np.linalg.cholesky(stack))).sum())
    return np.linalg.inv(stack), log_determinant


def indicator(columns: Ints, values: Floats, n_columns: int) -> csr_array:
    """The sparse matrix whose row i has values[i] in columns[i]."""
    starts = np.arange(0, values.size + 1, values.shape[1])
    return csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), n_columns))


@dataclass(frozen=True)
class Nesting:
    parents: Ints
    n_parents: int

    @cached_property
    def _adder(self) -> csr_array:
        return indicator(self.parents, np.ones((len(self.parents), 1)), self.n_parents).T.tocsr()

    def total(self, stack: Floats) -> Floats:
        """The sum over each parent's children."""
        return np.asarray(self._adder @ stack.reshape(len(stack), -1)).reshape(self.n_parents, *stack.shape[1:])


@dataclass(frozen=True)
class Link:
    """U: the cross-products of each block's effects with the one block of a later stage that it lies in."""

    stack: Floats
    nesting: Nesting | None = None  # None if the later stage has a single block

    def premultiplied(self, blocks: Floats) -> "Link":
        return Link(times(blocks, self.stack), self.nesting)

    def gather(self, values: Floats) -> Floats:
        """Uᵀ values, as a stack of the later stage."""
        if self.nesting:
            return self.nesting.total(times(self.stack.mT, values))
        rows = values.shape[0] * values.shape[1]
        return (self.stack.reshape(rows, -1).T @ values.reshape(rows, -1))[None]

    def scatter(self, values: Floats) -> Floats:
        """U values, as a stack of the earlier stage."""
        if self.nesting:
            return times(self.stack, values.take(self.nesting.parents, axis=0))
        blocks, rows, _ = self.stack.shape
        return (self.stack.reshape(blocks * rows, -1) @ values[0]).reshape(blocks, rows, -1)

    def weighted_gram(self, weights: Floats) -> Floats:
        """Uᵀ diag(weights) U."""
        return self.gather(times(weights, self.stack))

    def gram(self, a: slice, b: slice) -> Floats:
        """Uᵀ E U, where E joins the rows a to the rows b."""
        half = Link(self.stack[:, a], self.nesting).gather(self.stack[:, b])
        return half if a == b else half + half.mT

    def spread(self, covariance: Floats) -> Floats:
        """The diagonal blocks of U covariance Uᵀ."""
        return times(self.scatter(covariance), self.stack.mT)


@dataclass(frozen=True)
class SparseLink:
    """A link to the dense block, where each group meets few of the crossed groups."""

    pattern: csr_array  # groups × crossed effects
    values: Floats  # effects × entries of the pattern

    @classmethod
    def of(cls, rows: Sequence[csr_array]) -> "SparseLink":
        return cls(rows[0], np.array([row.data for row in rows]))

    @cached_property
    def _groups(self) -> Ints:
        return np.repeat(np.arange(self.pattern.shape[0]), np.diff(self.pattern.indptr))

    @cached_property
    def _rows(self) -> list[csr_array]:
        pattern = self.pattern
        return [csr_array((row, pattern.indices, pattern.indptr), shape=pattern.shape) for row in self.values]

    def premultiplied(self, blocks: Floats) -> "SparseLink":
        return SparseLink(self.pattern, np.einsum("iab,bi->ai", blocks[self._groups], self.values, order="C"))

    def gather(self, values: Floats) -> Floats:
        return np.sum([row.T @ values[:, a] for a, row in enumerate(self._rows)], axis=0)[None]  # type: ignore[no-any-return]

    def scatter(self, values: Floats) -> Floats:
        return np.stack([row @ values[0] for row in self._rows], axis=1)

    def weighted_gram(self, weights: Floats) -> Floats:
        pairs = zip(self._rows, self.premultiplied(weights)._rows, strict=True)
        first, *others = ((left.T.tocsr() @ right).toarray() for left, right in pairs)
        return sum(others, first)[None]

    def gram(self, a: slice, b: slice) -> Floats:
        half: Floats = (self._rows[a.start].T.tocsr() @ self._rows[b.start]).toarray()[None]
        return half if a == b else half + half.mT

    def spread(self, covariance: Floats) -> Floats:
        n_groups, size = self.pattern.shape
        sampled, step = np.empty_like(self.values), max(1, CHUNK_CELLS // size)
        for start in range(0, n_groups, step):
            stop = min(start + step, n_groups)
            own = slice(self.pattern.indptr[start], self.pattern.indptr[stop])
            for a, row in enumerate(self._rows):
                product = row[start:stop] @ covariance[0]
                sampled[a, own] = product[self._groups[own] - start, self.pattern.indices[own]]
        totals = [[np.bincount(self._groups, left * right, n_groups) for right in self.values] for left in sampled]
        return np.array(totals, dtype=np.float64).transpose(2, 0, 1)


AnyLink = Link | SparseLink
