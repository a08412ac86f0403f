"""The four sandwiches of a least-squares fit, with or without absorbed factors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from lmreport.arrays import Floats, Ints, cached_rows
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.models.estimates import Estimates, ResidualDf
from lmreport.models.least_squares import LeastSquares
from lmreport.models.reduction import stacked_qr, triangle
from lmreport.models.sandwich.blocks import Rows, WorkingModel, stretch_of
from lmreport.models.sandwich.clusters import bias_reduced
from lmreport.models.sandwich.local_clusters import columns_for_cr2, local_cr2
from lmreport.models.sandwich.rows import df_of_rows
from lmreport.models.threads import one_thread

if TYPE_CHECKING:  # they load scipy.sparse
    from lmreport.models.absorbed import AbsorbedFit
    from lmreport.models.absorbed.basis import Basis

    Fit = LeastSquares | AbsorbedFit


def hc2(fit: Fit) -> Estimates:
    own = _shown(fit)
    basis = None if isinstance(fit, LeastSquares) else fit.basis_if_small()
    factor, width = _whitened_basis(own, basis)
    df = df_of_rows(own, fit.leverage, factor, width, is_complete=own is fit or basis is not None)
    return replace(own.estimates(), covariance_root=_root_by_rows(own, stretch_of(1 - fit.leverage)), df=df)


def hc3(fit: Fit) -> Estimates:
    own = _shown(fit)
    return replace(own.estimates(), covariance_root=_root_by_rows(own, stretch_of(1 - fit.leverage) ** 2))


def cr1(fit: Fit, clusters: Ints) -> Estimates:
    own = _shown(fit)
    count = _count(clusters)
    n_free = own.df + (0 if isinstance(fit, LeastSquares) else fit.rank_nested_in(clusters) - 1)
    scores = own.residuals if own.weights is None else own.residuals * own.weights
    sums = np.zeros((own.rank, count))
    for j, totals in zip(own.kept, sums, strict=True):
        column = own.matrix.column(j)
        for rows in cached_rows(len(scores)):
            np.add.at(totals, clusters[rows], column[rows] * scores[rows])
    bread = own.inverse_root
    with one_thread():
        meat = stacked_qr((sums[:, some].T @ bread[own.kept] for some in own.matrix.blocks(count)), own.rank)
    correction = math.sqrt(count / (count - 1) * (own.matrix.n - 1) / n_free)
    return replace(own.estimates(), covariance_root=correction * bread @ meat.T, df=ResidualDf(count - 1))


def cr2(fit: Fit, clusters: Ints, *, whitens: bool = False) -> Estimates:
    """With `whitens` the weights are taken for the errors' precisions, as those of a generalized model's steps are."""
    _count(clusters)
    own = _shown(fit)
    if own is fit and own.weights is None and (local := columns_for_cr2(own, clusters)):
        return local_cr2(own.estimates(), local, own.residuals, own.inverse_root)
    basis = None if isinstance(fit, LeastSquares) else fit.basis_across(clusters, whitens=whitens)
    factor, width = _whitened_basis(own, basis)
    model = WorkingModel(factor=factor, width=width, bread=own.inverse_root, residuals=own.residuals)
    if own.weights is not None:
        whitened = replace(model, residuals=own.residuals * np.sqrt(own.weights))
        model = whitened if whitens else _unweighted(model, own.weights)
    return bias_reduced(own.estimates(), model, clusters)


def _shown(fit: Fit) -> LeastSquares:
    return fit if isinstance(fit, LeastSquares) else fit.within


def _count(clusters: Ints) -> int:
    count = int(clusters.max()) + 1
    if count < 2:
        raise refusal(
            "All analysed rows are in one cluster, so the clusters cannot be compared.",
            "Check 'cluster', 'where' and the missing values.",
            "cluster",
            reason="too_few",
        )
    return count


def _root_by_rows(fit: LeastSquares, stretch: Floats) -> Floats:
    squares = (fit.residuals * stretch * (1 if fit.weights is None else fit.weights)) ** 2
    if not squares.any():
        return np.zeros_like(fit.inverse_root)
    meat = triangle(fit.matrix, np.zeros(fit.matrix.n), np.maximum(squares, 1e-40 * squares.max()))[:-1, :-1]
    return fit.inverse_root @ (meat @ fit.inverse_root).T


def _whitened_basis(fit: LeastSquares, absorbed: Basis | None) -> tuple[Rows, int]:
    """Rows of an orthonormal basis of the model, which starts with that of the fit's own columns, and its width."""

    def factor(rows: Ints) -> Floats:
        block = fit.matrix.rows(rows) @ fit.inverse_root
        if absorbed is not None:
            block[:, 0] *= absorbed.keeps_constant
            block = np.column_stack([block, absorbed.rows(rows)])
        return block if fit.weights is None else block * np.sqrt(fit.weights[rows, None])

    return factor, fit.rank + (0 if absorbed is None else absorbed.width)


def _unweighted(whitened: WorkingModel, weights: Floats) -> WorkingModel:
    """estimatr's working model: the errors are alike before weighting. Then the hat matrix is Q Pᵀ, and F is [P Q]."""
    typical = float(weights.mean())
    width = whitened.width
    roots = np.sqrt(weights / typical)

    def factor(rows: Ints) -> Floats:
        block = whitened.factor(rows)
        return np.column_stack([block * roots[rows, None], block / roots[rows, None]])

    blocks = map(factor, np.array_split(np.arange(len(weights)), 1 + len(weights) // 4096))
    gram = sum((block.T @ block for block in blocks), np.zeros((2 * width, 2 * width)))
    return WorkingModel(
        factor=factor,
        width=2 * width,
        bread=whitened.bread,
        residuals=whitened.residuals * math.sqrt(typical),
        middle=np.block([[np.zeros((width, width)), np.eye(width)], [np.eye(width), -gram[:width, :width]]]),
        gram=gram,
    )
