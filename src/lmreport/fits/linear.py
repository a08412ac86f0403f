"""A model fitted by least squares."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lmreport.arrays import Floats
from lmreport.design.fixed import Design
from lmreport.errors import refusal
from lmreport.formula.terms import Formula, term_name
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Errors, Fit, Residuals
from lmreport.inference.grid import Point
from lmreport.inference.infer import test_jointly
from lmreport.inference.nulls import NAN, f_tail
from lmreport.inference.scale import IDENTITY, Scale
from lmreport.models.least_squares import LeastSquares, fit_least_squares, residuals_of
from lmreport.results.estimates import Versus
from lmreport.results.model import FitSummary
from lmreport.results.records import ABSENT

if TYPE_CHECKING:
    from lmreport.models.absorbed import AbsorbedFit

CLASSICAL = Errors(method="classical", pools_variance=True)


@dataclass(frozen=True, kw_only=True)
class LinearFit(Fit):
    solution: LeastSquares

    @property
    def is_perfect(self) -> bool:
        return self.solution.is_perfect

    @property
    def error_mean_square(self) -> float:
        return self.solution.sigma**2 if self.errors == CLASSICAL else NAN

    @property
    def sandwiched(self) -> "LeastSquares | AbsorbedFit":
        return self.solution

    def coefficients(self) -> Floats:
        solution = self.solution
        if not self.is_perfect:
            return solution.user_coefficients
        is_rounding_error = np.abs(solution.user_coefficients) * solution.noise < 1e-13 * math.sqrt(solution.total_ss)
        return np.where(is_rounding_error, 0.0, solution.user_coefficients)

    def summary(self) -> FitSummary:
        solution = self.solution
        n = solution.matrix.n
        model_df = solution.rank - solution.has_intercept
        total = solution.model_ss + solution.residual_ss
        deviance = -2 * solution.log_likelihood
        parameters = solution.rank + 1
        mean_weight = ABSENT if solution.weights is None else float(solution.weights.mean())
        return FitSummary(
            sigma=solution.sigma,
            least_weight=ABSENT if solution.weights is None else float(solution.weights.min()),
            greatest_weight=ABSENT if solution.weights is None else float(solution.weights.max()),
            mean_weight=mean_weight,
            sigma_at_mean_weight=ABSENT if solution.weights is None else solution.sigma / math.sqrt(mean_weight),
            r_squared=solution.model_ss / total,
            adj_r_squared=1 - solution.residual_ss / total * (solution.df + model_df) / solution.df,
            log_likelihood=solution.log_likelihood,
            aic=deviance + 2 * parameters,
            bic=deviance + math.log(n) * parameters,
            singular=False,
            rank=solution.rank,
            has_intercept=solution.has_intercept,
            model_df=model_df,
            residual_df=solution.df,
            model_ss=solution.model_ss,
            residual_ss=solution.residual_ss,
            total_ss=total,
            model_ms=solution.model_ss / model_df if model_df else NAN,
            residual_ms=solution.sigma**2,
        )

    def residuals(self) -> Residuals | None:
        solution = self.solution
        if self.is_perfect:
            return None
        fitted = solution.response - solution.residuals
        precision = 1 if solution.weights is None else np.sqrt(solution.weights)
        return Residuals(
            fitted=fitted,
            scaled=solution.residuals / solution.sigma * precision,
            df=solution.df,
            leverage=solution.leverage,
            p_curvature=_curvature(self.design, solution, fitted) if self.design.numerics else NAN,
        )

    def new_variance(self, point: Point) -> float:
        return self.solution.sigma**2 / point.weight

    def versus(self, smaller: Formula) -> Versus:
        return self.against(Design(smaller.fixed, self.design.sample), smaller.text)

    def basis_of(self, design: Design) -> Basis:
        return Basis(design, self.refitted(design))

    def refitted(self, design: Design) -> LeastSquares:
        return fit_least_squares(design, self.response, self.solution.weights)

    def against(self, smaller: Design, formula: str) -> Versus:
        reduced = self.refitted(smaller)
        test = test_jointly(self.estimates, self.basis.restrictions(Basis(smaller, reduced)))
        return Versus(
            formula=formula,
            symbol="F",
            statistic=test.statistic,
            df=[test.df, test.den_df],
            p_value=test.p_value,
            smaller=reduced.residual_ss,
            larger=self.solution.residual_ss,
        )


def fit_linear(design: Design, y: Floats, weights: Floats | None = None, scale: Scale = IDENTITY) -> LinearFit:
    solution = fit_least_squares(design, y, weights)
    if solution.df == 0:
        last = term_name(design.terms.terms[-1]) if design.terms.terms else "1"
        raise refusal(
            f"With '{last}' the model has as many coefficients as rows ({solution.rank}), "
            "so none is left to measure error.",
            f"Leave out '{last}', or add rows: an interaction needs more than one in a cell.",
            "formula",
            reason="too_few",
        )
    return LinearFit(
        basis=Basis(design, solution),
        estimates=solution.estimates(),
        errors=CLASSICAL,
        scale=scale,
        response=y,
        solution=solution,
    )


def _curvature(design: Design, fit: LeastSquares, fitted: Floats) -> float:
    """Tukey's test: does the square of the fitted values add to the model?"""
    spread = float(fitted.std())
    if fit.df < 2 or spread <= fit.relative_error * fit.sigma:
        return NAN
    centred = fitted - fitted.mean() * design.intercept
    added, added_ss = residuals_of(design, fit, (centred / spread) ** 2)
    if added_ss <= 1e-14 * len(fitted):
        return NAN
    product = float(added @ (fit.residuals * (1 if fit.weights is None else fit.weights)))
    share = product**2 / added_ss / fit.residual_ss
    return f_tail(share * (fit.df - 1) / (1 - share), 1, fit.df - 1) if share < 1 else 0.0
