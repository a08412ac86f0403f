"""Poisson regression with factors whose effects are fitted but not shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.design.outcome import Outcome
from lmreport.errors import refusal
from lmreport.fits import robust
from lmreport.fits.absorbed import WithinFit, fit_within
from lmreport.fits.generalized import OutcomeFit
from lmreport.fits.generalized_solution import solve
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Errors
from lmreport.inference.scale import LOG_LINK
from lmreport.models import sandwich
from lmreport.models.estimates import Estimates
from lmreport.results.model import FitSummary

_MOST_STEPS = 60
_SETTLED = 1e-8  # in any row's log mean
_LEAST_LOG_MEAN = -300.0
_LONGEST_RISE = 3.0  # of a log mean in one step. A step overshoots where the count is far above its mean.
# Once the rows with events are nearly settled, a separated row's log mean still falls by about 1 in each step.
_NEARLY_SETTLED = 1e-7
_ENDLESS_FALL = 0.9


@dataclass(frozen=True, kw_only=True)
class AbsorbedCountFit(OutcomeFit):
    """`solution` has the absorbed effects in its offset: it gives the means and the likelihood, but no errors."""

    last_step: WithinFit  # of weighted least squares

    @property
    def absorbs(self) -> bool:
        return True

    @property
    def hidden_columns(self) -> int:
        return 1

    @property
    def residual_df(self) -> int:
        return self.last_step.solution.df

    @property
    def model_root(self) -> Floats:
        return self.last_step.solution.inverse_root

    def summary(self) -> FitSummary:
        given_effects = super().summary()
        hidden = self.last_step.solution.n_absorbed
        count = hidden + self.basis.rank  # `solution` also counts the columns that are absorbed
        deviance = -2 * given_effects.log_likelihood
        return replace(
            given_effects,
            aic=deviance + 2 * count,
            bic=deviance + math.log(len(self.response)) * count,
            absorbed_df=hidden,
        )

    def basis_of(self, design: Design) -> Basis:
        return self.last_step.basis_of(design)


def fit_absorbed_counts(
    design: Design, outcome: Outcome, factors: Sequence[Factor], clusters: Ints | None, method: str
) -> AbsorbedCountFit:
    """Every level has an event. `method` names a sandwich."""
    offset = np.zeros(len(outcome.values)) if outcome.offset is None else outcome.offset
    step = _last_step(design, outcome.values, offset, factors)
    effects = step.absorbed.fitted - design.matrix.times(step.estimates.coefficients)
    solution, _ = solve(design, replace(outcome, offset=offset + effects), (), penalized=False, laplace=False)
    return AbsorbedCountFit(
        basis=step.basis,
        estimates=_robust(step, clusters, method),
        errors=Errors(method=method, pools_variance=True),
        scale=LOG_LINK,
        response=outcome.values,
        outcome=outcome,
        solution=solution,
        blocks=(),
        root=solution.root,
        likelihood=None,
        last_step=step,
    )


def _last_step(design: Design, counts: Floats, offset: Floats, factors: Sequence[Factor]) -> WithinFit:
    """Iteratively reweighted least squares, with the factors absorbed in each step."""
    eta = np.log(counts + 0.5)
    for _ in range(_MOST_STEPS):
        mean = np.exp(np.maximum(eta, _LEAST_LOG_MEAN))
        step = fit_within(design, eta - offset + counts / mean - 1, mean, LOG_LINK, factors)
        change = step.absorbed.fitted + offset - eta
        if np.abs(change).max() < _SETTLED:
            return step
        eta = eta + change * _LONGEST_RISE / max(change.max(), _LONGEST_RISE)
        if np.abs(change[counts > 0]).max() < _NEARLY_SETTLED and change.min() < -_ENDLESS_FALL:
            break
    raise refusal(
        "The poisson model with its absorbed effects did not converge. The usual cause is that the predictors and "
        "those effects single out rows that have no event, so that an estimate is infinite.",
        "Join or leave out a level that has no event. "
        "Or move the absorbed columns into the formula, where Firth's penalty keeps the estimates finite.",
        "absorb",
        reason="no_convergence",
    )


def _robust(step: WithinFit, clusters: Ints | None, method: str) -> Estimates:
    if clusters is None:
        robust.require_residuals(step, method)
        return robust.by_rows(step, method).estimates
    if method == "cr1":
        return sandwich.cr1(step.absorbed, clusters)
    return sandwich.cr2(step.absorbed, clusters, whitens=True)
