"""Least squares with factors whose effects are fitted but not shown."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.errors import UserError, listing, refusal
from lmreport.fits.linear import CLASSICAL, LinearFit
from lmreport.formula.terms import term_name
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Residuals
from lmreport.inference.scale import Scale
from lmreport.models.absorbed import AbsorbedFit, fit_absorbed
from lmreport.models.least_squares import LeastSquares
from lmreport.results.model import FitSummary


@dataclass(frozen=True, kw_only=True)
class WithinFit(LinearFit):
    """`solution` is that of the columns and the response, each less its absorbed part."""

    absorbed: AbsorbedFit
    factors: Sequence[Factor]

    @property
    def sandwiched(self) -> AbsorbedFit:
        return self.absorbed

    @property
    def absorbs(self) -> bool:
        return True

    @property
    def hidden_columns(self) -> int:
        return 1

    def adjusted_response(self) -> Floats:
        return self.design.matrix.times(self.estimates.coefficients) + self.solution.residuals

    def summary(self) -> FitSummary:
        """The sums of squares, and R², are those within the absorbed factors."""
        within = super().summary()
        hidden = self.solution.n_absorbed
        return replace(
            within,
            aic=within.aic + 2 * hidden,
            bic=within.bic + math.log(len(self.response)) * hidden,
            absorbed_df=hidden,
            total_r_squared=self.absorbed.r_squared,
        )

    def residuals(self) -> Residuals | None:
        solution = self.solution
        if self.is_perfect:
            return None
        precision = 1 if solution.weights is None else np.sqrt(solution.weights)
        scaled = solution.residuals / solution.sigma * precision
        with suppress(UserError):  # too many levels for leverages
            return Residuals(
                fitted=self.absorbed.fitted, scaled=scaled, df=solution.df, leverage=self.absorbed.leverage
            )
        return Residuals(fitted=self.absorbed.fitted, scaled=scaled, df=solution.df)

    def refitted(self, design: Design) -> LeastSquares:
        return fit_absorbed(design, self.response, [f.codes for f in self.factors], self.solution.weights).within


def fit_within(design: Design, y: Floats, weights: Floats | None, scale: Scale, factors: Sequence[Factor]) -> WithinFit:
    absorbed = fit_absorbed(design, y, [factor.codes for factor in factors], weights)
    names = listing(factor.name for factor in factors)
    for term in design.terms.terms:
        # The parts of an interaction may be absorbed, as they are in a difference in differences.
        if np.isin(design.columns_of(term), absorbed.explained).all() and not design.higher_terms(term):
            raise refusal(
                f"'{term_name(term)}' follows from {names}, so once that is absorbed nothing is left to estimate it.",
                "Remove the term. If it is the question, use 'cluster' in place of 'absorb'.",
                "absorb",
                reason="confounded",
            )
    if not absorbed.within.total_ss:
        cause = f"The response follows from {names} alone, so nothing is left to explain."
        raise refusal(
            cause, "Remove it from 'absorb'. To allow for its groups, use 'cluster'.", "absorb", reason="no_variation"
        )
    if absorbed.within.df <= 0:
        cause = f"With {names} absorbed, the model has as many coefficients as rows, so none is left to measure error."
        raise refusal(cause, "Absorb only columns whose levels have several rows.", "absorb", reason="too_few")
    return WithinFit(
        basis=Basis(design, absorbed.within),
        estimates=absorbed.within.estimates(),
        errors=CLASSICAL,
        scale=scale,
        response=y,
        solution=absorbed.within,
        absorbed=absorbed,
        factors=factors,
    )
