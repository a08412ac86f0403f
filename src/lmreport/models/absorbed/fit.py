"""Fit a design's columns after removing the absorbed factors from them and from the response."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from lmreport import limits
from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.models.absorbed.basis import Basis
from lmreport.models.absorbed.factors import Factors
from lmreport.models.least_squares import Columns, LeastSquares, fit_triangle
from lmreport.models.matrix import ANY, ModelMatrix, is_nested
from lmreport.models.reduction import triangle
from lmreport.models.threads import one_thread

_ROUNDING = 1e-14
_MOSTLY_EXPLAINED = 1e-6  # of a sum of squares: rounding then matters in what is left, so it gets a second pass
_WELL_CONDITIONED = 1e-3  # the least eigenvalue of correlations whose cross-products lose no digit that matters
_FEW_COLUMNS = 4  # up to which a product for each pair is twice as fast as one of matrices
_SMALL_BASIS = 2e9  # rows times levels squared


class AbsorbedFit(Struct, frozen=True, dict=True):
    within: LeastSquares  # of the columns and the response, each less its absorbed part and plus its mean
    response: Floats
    total_ss: float  # of the response about its mean
    explained: Ints  # the columns that the absorbed factors alone determine
    _factors: Factors

    @property
    def absorbed_rank(self) -> int:
        """With the constant."""
        return self.within.n_absorbed + 1

    @property
    def rank_is_exact(self) -> bool:
        """If not, it may be too high, which errs towards larger errors."""
        return not self._factors.others or self._factors.solver.rank is not None

    @property
    def fitted(self) -> Floats:
        return self.response - self.within.residuals

    @property
    def r_squared(self) -> float:
        return 1 - self.within.residual_ss / self.total_ss if self.total_ss else math.nan

    @cached_property
    def leverage(self) -> Floats:
        """In the model with all dummies."""
        factors = self._factors
        n = len(self.response)
        levels = factors.n_other_levels
        if levels > limits.ABSORBED_DENSE_LEVELS or n * levels > limits.ABSORBED_LEVERAGE_CELLS:
            raise refusal(
                f"HC2 and HC3 need each row's leverage. Besides the largest, the absorbed columns have {levels:,} "
                f"levels, in {n:,} rows. The limits are {limits.ABSORBED_DENSE_LEVELS:,} levels, and "
                f"{limits.ABSORBED_LEVERAGE_CELLS:,} for rows times levels.",
                "Name a 'cluster' and set 'standard_errors: cr1'.",
                "standard_errors",
                reason="too_large",
            )
        basis = Basis(factors, keeps_constant=False)
        blocks = map(basis.rows, np.array_split(np.arange(n), 1 + n * levels // 1_000_000))
        absorbed = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
        absorbed += 1 / factors.mass[factors.first] - 1 / factors.mass.sum()
        leverage: Floats = self.within.leverage + absorbed * (1 if factors.weights is None else factors.weights)
        return leverage

    def rank_nested_in(self, clusters: Ints) -> int:
        """Of the constant and the factors whose levels each lie in one cluster."""
        nested = [codes for codes in self._codes if is_nested(codes, clusters)]
        if len(nested) == len(self._codes):
            return self.absorbed_rank
        return Factors(nested[0], nested[1:], None).rank if nested else 1

    def basis_if_small(self) -> Basis | None:
        factors = self._all_as_others()
        is_small = len(self.response) * factors.n_other_levels**2 <= _SMALL_BASIS
        return Basis(factors, keeps_constant=True) if is_small else None

    def basis_across(self, clusters: Ints, *, whitens: bool) -> Basis:
        """Unweighted or whitened, CR2 is the same whether or not a factor nested in the clusters is in the basis."""
        weights = self._factors.weights
        n = len(self.response)
        sweeps_nested = weights is None or whitens
        nested = [codes for codes in self._codes if sweeps_nested and is_nested(codes, clusters)]
        factors = self._all_as_others()
        if nested:
            others = [codes for codes in self._codes if not is_nested(nested[0], codes)]
            factors = Factors(nested[0], others if len(nested) < len(self._codes) else [], weights)
        levels = factors.n_other_levels
        if levels > limits.ABSORBED_DENSE_LEVELS or n * levels**2 > limits.ABSORBED_CR2_WORK:
            most = min(limits.ABSORBED_DENSE_LEVELS, math.isqrt(limits.ABSORBED_CR2_WORK // n))
            which = "that are not nested in the clusters" if sweeps_nested else "of a weighted model"
            raise refusal(
                f"CR2 errors must work through all {levels:,} absorbed levels {which}. With {n:,} rows the limit is "
                f"{most:,}.",
                "Set 'standard_errors: cr1'.",
                "cluster",
                reason="too_large",
            )
        return Basis(factors, keeps_constant=not nested)

    @property
    def _codes(self) -> list[Ints]:
        return [self._factors.first, *self._factors.others]

    def _all_as_others(self) -> Factors:
        return Factors(np.zeros(len(self.response), dtype=np.intp), self._codes, self._factors.weights)


def fit_absorbed(
    design: Columns, response: Floats, absorbed: Sequence[Ints], weights: Floats | None = None
) -> AbsorbedFit:
    """`design` has an intercept. Each factor's codes run from 0, and all occur."""
    n = design.matrix.n
    p = design.matrix.p
    if n * p > limits.ABSORBED_CELLS:
        raise refusal(
            f"With 'absorb' the formula's {n:,} × {p:,} cells are all stored; the limit is {limits.ABSORBED_CELLS:,}.",
            "Move the factors with many levels from the formula to 'absorb'.",
            "formula",
            reason="too_large",
        )
    by_size = sorted((np.asarray(codes, dtype=np.intp) for codes in absorbed), key=lambda codes: -codes.max())
    factors = Factors(by_size[0], by_size[1:], weights)
    with one_thread():
        return _fit(design, response, factors)


def _fit(design: Columns, response: Floats, factors: Factors) -> AbsorbedFit:
    n = design.matrix.n
    p = design.matrix.p
    weights = factors.weights
    mass = float(factors.mass.sum())
    left, means, sizes = np.empty((p, n)), np.empty(p), np.empty(p)  # the columns but the first, then the response
    for j in range(p):
        values = design.matrix.column(j + 1) if j + 1 < p else response
        means[j] = np.average(values, weights=weights)
        np.subtract(values, means[j], out=left[j])
        sizes[j] = _sum_of_squares(left[j], weights)
    factors.remove_from(left)
    products = _cross_products(left, weights)
    if rough := np.flatnonzero(products.diagonal() < _MOSTLY_EXPLAINED * sizes).tolist():
        for j in rough:
            factors.remove_from(left[j : j + 1])
        products = _cross_products(left, weights)

    slack = factors.solver.slack if factors.others else 1
    noise = np.sqrt(sizes + mass * means**2) * np.append(design.coarseness[1:], 1) + slack * np.sqrt(sizes)
    is_explained = np.sqrt(products.diagonal()) <= np.append(np.full(p - 1, 100 * _ROUNDING), _ROUNDING) * noise
    left[is_explained] = 0
    matrix = ModelMatrix(
        cell=np.zeros(n, dtype=np.intp),
        cell_levels=np.zeros((1, 0), dtype=np.intp),
        column_levels=np.zeros((p, 0), dtype=np.intp),
        numeric=list(left[:-1]),
        numeric_of=np.append(ANY, np.arange(p - 1)),
    )
    if not is_explained.any() and _is_well_conditioned(products):
        reduced = np.zeros((p + 1, p + 1))
        reduced[0, 0] = math.sqrt(mass)
        reduced[1:, 1:] = np.linalg.cholesky(products, upper=True)
    else:
        reduced = triangle(matrix, left[-1], weights)
    reduced[0] = reduced[0, 0] * np.concatenate([[1], means[:-1], [0]])
    within = fit_triangle(
        reduced,
        matrix=matrix,
        response=left[-1],
        weights=weights,
        offset=float(means[-1]),
        noise=np.append(math.sqrt(mass), noise[:-1]),
        to_user=design.to_user,
        has_intercept=True,
    )
    residuals = np.append(-within.coefficients[1:], 1) @ left
    left += means[:, None]  # and so in `matrix` and the response
    within = replace(within, n_absorbed=factors.rank - 1, refined_residuals=residuals)
    if math.sqrt(within.residual_ss) <= _ROUNDING * (noise[-1] + np.abs(within.coefficients[1:]) @ noise[:-1]):
        within = replace(within, residual_ss=0.0, refined_residuals=np.zeros(n))
    explained = np.flatnonzero(is_explained[:-1]) + 1
    return AbsorbedFit(
        within=within, response=response, total_ss=float(sizes[-1]), explained=explained, _factors=factors
    )


def _sum_of_squares(values: Floats, weights: Floats | None) -> float:
    return float(values @ (values if weights is None else values * weights))


def _cross_products(columns: Floats, weights: Floats | None) -> Floats:
    weighted = columns if weights is None else columns * weights
    products: Floats = np.vecdot(weighted[:, None], columns) if len(columns) <= _FEW_COLUMNS else weighted @ columns.T
    return products


def _is_well_conditioned(products: Floats) -> bool:
    lengths = np.sqrt(products.diagonal())
    return bool(np.linalg.eigvalsh(products / np.outer(lengths, lengths))[0] > _WELL_CONDITIONED)
