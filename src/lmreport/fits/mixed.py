"""A linear mixed model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.design.random import Block
from lmreport.fits.mixed_solution import Solved, solve
from lmreport.fits.mixed_versus import likelihood_ratio
from lmreport.formula.terms import Formula
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Errors, Fit, Residuals
from lmreport.inference.grid import Point
from lmreport.inference.nulls import NAN
from lmreport.inference.scale import Scale
from lmreport.models.estimates import DegreesOfFreedom, Estimates
from lmreport.models.least_squares import fit_least_squares
from lmreport.models.local_columns import LocalColumns, local_columns
from lmreport.models.mixed.sandwich import mixed_cr2
from lmreport.models.sandwich import SandwichDf
from lmreport.results.estimates import Versus
from lmreport.results.model import FitSummary


@dataclass(frozen=True, kw_only=True)
class LinearMixedFit(Fit):
    solved: Solved

    @cached_property
    def fitted(self) -> Floats:
        """With the group effects."""
        return self.solved.mixed.fitted()

    @cached_property
    def between_variance(self) -> float:
        """What the random effects add to a row's variance, on average."""
        return self._random_variance([block.values for block in self.solved.blocks])

    def less_group_effects(self) -> Floats:
        return self.response - self.fitted + self.design.matrix.times(self.estimates.coefficients)

    def summary(self) -> FitSummary:
        """R² after Nakagawa and Schielzeth (2013), with Johnson's (2014) mean variance for random slopes."""
        mixed = self.solved.mixed
        matrix = self.design.matrix
        fixed = float(matrix.times(self.estimates.coefficients).var(ddof=1)) if self.design.terms.terms else 0.0
        random = self.between_variance
        weights = self.solved.plain.weights  # σ² is for a weight of 1, which no row need have
        total = fixed + random + mixed.sigma**2 * (1 if weights is None else float(np.mean(1 / weights)))
        deviance = -2 * mixed.log_likelihood
        return FitSummary(
            sigma=mixed.sigma,
            r_squared=NAN,
            adj_r_squared=NAN,
            log_likelihood=mixed.log_likelihood,
            aic=deviance + 2 * mixed.n_parameters,
            bic=deviance + math.log(matrix.n) * mixed.n_parameters,
            singular=mixed.singular,
            rank=self.basis.rank,
            has_intercept=self.design.intercept,
            residual_ms=mixed.sigma**2,
            marginal_r_squared=fixed / total,
            conditional_r_squared=(fixed + random) / total,
        )

    def residuals(self) -> Residuals:
        weights = self.solved.plain.weights
        scaled = (self.response - self.fitted) / self.solved.mixed.sigma * (1 if weights is None else np.sqrt(weights))
        return Residuals(fitted=self.fitted, scaled=scaled, df=self.solved.plain.df)

    def new_variance(self, point: Point) -> float:
        """In a new group."""
        random = self._random_variance([point.row_of(block.design)[:, block.positions] for block in self.solved.blocks])
        return random + self.solved.mixed.sigma**2 / point.weight

    def versus(self, smaller: Formula) -> Versus:
        return likelihood_ratio(self.solved, smaller)

    def basis_of(self, design: Design) -> Basis:
        return Basis(design, fit_least_squares(design, self.response, self.solved.plain.weights, refine=False))

    def by_clusters(self, clusters: Ints) -> Self:
        """With CR2 errors, which hold whatever the covariance within a cluster."""
        mixed = self.solved.mixed
        plain = self.solved.plain
        local = mixed.fixed if isinstance(mixed.fixed, LocalColumns) else None
        if local and not np.array_equal(local.groups, clusters):
            local = local_columns(plain.matrix, plain.kept, clusters)
        estimates = _with_aliased(mixed_cr2(mixed, clusters, local), self.solved)
        return replace(self, estimates=estimates, errors=Errors(method="cr2", pools_variance=False))

    def by_kenward_roger(self) -> Self:
        estimates = _with_aliased(self.solved.mixed.estimates("kenward-roger"), self.solved)
        return replace(self, estimates=estimates, errors=replace(self.errors, method="kenward-roger"))

    def _random_variance(self, values: Sequence[Floats]) -> float:
        """The mean of zᵀGz over the rows."""
        roots = self.solved.mixed.covariance_roots
        return sum(float(np.sum((z @ root) ** 2)) / len(z) for z, root in zip(values, roots, strict=True))


def fit_linear_mixed(
    design: Design,
    blocks: Sequence[Block],
    y: Floats,
    weights: Floats | None,
    scale: Scale,
    *,
    reml: bool,
    df_method: Literal["satterthwaite", "kenward-roger"],
) -> LinearMixedFit:
    solved = solve(design, blocks, y, weights, reml=reml)
    return LinearMixedFit(
        basis=solved.basis,
        estimates=_with_aliased(solved.mixed.estimates(df_method), solved),
        errors=Errors(method=df_method, pools_variance=True),
        scale=scale,
        response=y,
        solved=solved,
    )


def _with_aliased(own: Estimates, solved: Solved) -> Estimates:
    """The mixed fitter sees only the independent columns."""
    if not solved.basis.has_aliased:
        return own
    widen = np.eye(solved.basis.design.p)[:, solved.basis.is_kept]
    return replace(
        solved.plain.estimates(),
        coefficients=widen @ own.coefficients,
        covariance_root=widen @ own.covariance_root,
        df=replace(own.df, bread=widen @ own.df.bread) if isinstance(own.df, SandwichDf) else _WidenedDf(own.df, widen),
    )


class _WidenedDf(Struct, frozen=True):
    df: DegreesOfFreedom
    widen: Floats

    def of_each(self, functions: Floats) -> Floats:
        return self.df.of_each(functions @ self.widen)

    def of_joint_test(self, functions: Floats) -> tuple[float, float]:
        return self.df.of_joint_test(functions @ self.widen)
