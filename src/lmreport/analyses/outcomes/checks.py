"""The diagnostics that suit each model."""

import math

import numpy as np
from scipy import special

from lmreport.analyses.outcomes.profiles import FEWEST_IN_BIN, binned
from lmreport.analyses.outcomes.proportional_odds import p_proportional_odds
from lmreport.analyses.safeguards.spread import excess_spread
from lmreport.arrays import Floats, Ints
from lmreport.fits.generalized import OutcomeFit
from lmreport.inference.diagnostics import quantiles
from lmreport.inference.nulls import chi_square_tail
from lmreport.models.generalized import Ordinal
from lmreport.results.exhibits import Curve
from lmreport.results.findings import Caution
from lmreport.results.outcomes import Checks
from lmreport.results.records import ABSENT

_CLEAR = 0.01
_FEWEST_EVENTS = 5  # for each coefficient
_MOST_BARS = 30


def checks_of(fit: OutcomeFit, clusters: Ints | None) -> Checks:
    outcome = fit.outcome
    spread = excess_spread(fit) if outcome.can_show_spread else None
    has_independent_rows = not (fit.blocks or fit.absorbs) and clusters is None
    slopes = fit.basis.rank - fit.design.intercept
    zeros, expected_zeros, p_zeros = _zeros(fit) if outcome.is_count else (ABSENT, ABSENT, ABSENT)
    cook, row = (ABSENT, None) if fit.blocks or fit.absorbs or fit.is_penalized else _influence(fit)
    return Checks(
        events_per_coefficient=outcome.rarer_total / slopes if slopes else ABSENT,
        dispersion=spread.dispersion if spread else ABSENT,
        pearson=fit.solution.pearson if spread else ABSENT,
        pearson_df=fit.spread_df if spread else None,
        p_dispersion=spread.p_value if spread else ABSENT,
        zeros=zeros,
        expected_zeros=expected_zeros,
        p_zeros=p_zeros,
        p_curvature=_curvature(fit, spread.dispersion if spread else 1) if has_independent_rows else ABSENT,
        p_proportional_odds=ABSENT if fit.blocks else p_proportional_odds(fit, clusters),
        largest_cook=cook,
        largest_cook_row=row if fit.design.sample.shows_extremes else None,
    )


def cautions_of(checks: Checks, fit: OutcomeFit) -> list[Caution]:
    outcome = fit.outcome
    is_one_case_each = outcome.frequencies is None and outcome.others is None
    raised = {
        "few_events": checks.events_per_coefficient < _FEWEST_EVENTS and not fit.is_separated,
        "bent_link": checks.p_curvature < _CLEAR,
        "unequal_odds": checks.p_proportional_odds < _CLEAR,
        "influential_case": checks.largest_cook > 1 and is_one_case_each and fit.residual_df > 2,
    }
    return [Caution(code=code) for code, is_raised in raised.items() if is_raised]


def _at_most(fit: OutcomeFit, values: Floats | float) -> Floats:
    """The model's probability of each row's response being no larger."""
    solution = fit.solution
    outcome = fit.outcome
    mean = solution.fitted
    k = np.broadcast_to(np.maximum(values, 0), mean.shape)
    if isinstance(solution.family, Ordinal):
        below = special.expit(np.append(solution.cuts()[0], np.inf)[k.astype(np.intp)] - solution.eta)
    elif outcome.others is not None:
        left = outcome.values + outcome.others - k
        below = np.where(left > 0, special.betainc(np.maximum(left, 1), k + 1, 1 - mean), 1)
    elif math.isfinite(solution.theta):
        below = special.betainc(solution.theta, k + 1, solution.theta / (solution.theta + mean))
    else:
        below = special.pdtr(k, mean)
    return np.where(np.asarray(values) < 0, 0, below)


def _zeros(fit: OutcomeFit) -> tuple[float, float, float]:
    copies = fit.outcome.copies
    chances = _at_most(fit, 0.0)
    zeros = float(copies @ (fit.outcome.values == 0))
    expected = float(copies @ chances)
    spread = math.sqrt(float(copies @ (chances * (1 - chances))))
    if fit.blocks:  # the groups' effects are shrunk, so even a true model expects too few
        return zeros, expected, ABSENT
    if expected < 5:  # rare zeros are counted as by Poisson
        return zeros, expected, float(special.pdtrc(zeros - 1, expected)) if zeros else 1.0
    return zeros, expected, float(special.ndtr((expected + 0.5 - zeros) / spread)) if spread else 1.0


def _curvature(fit: OutcomeFit, dispersion: float) -> float:
    """The score test of adding the square of Xβ to the model."""
    solution = fit.solution
    if not fit.design.numerics or fit.is_penalized or fit.outcome.test == "ordinal":
        return ABSENT
    columns = solution.problem.columns
    weights = solution.working_weights
    eta = solution.eta - solution.problem.offset
    if eta.std() < 1e-8:
        return ABSENT
    square = ((eta - eta.mean() * fit.design.intercept) / eta.std()) ** 2
    explained = np.linalg.lstsq(columns.gram(weights), columns.totals(weights * square))[0]
    added = square - columns.times(np.asarray(explained, dtype=float))
    information = float(weights @ added**2)
    if information < 1e-8 * weights.sum():
        return ABSENT
    variance = information * max(1, dispersion)
    variance = max(variance, float(np.sum((added * solution.row_scores) ** 2 / fit.outcome.copies)) * (dispersion > 1))
    return chi_square_tail(float(added @ solution.row_scores) ** 2 / variance, 1)


def _influence(fit: OutcomeFit) -> tuple[float, int | None]:
    """Cook's distance of one copy of a row, from the last weighted least-squares step."""
    solution = fit.solution
    if fit.outcome.test == "ordinal" or fit.residual_df <= 0:
        return ABSENT, None
    leverage = solution.weighted.leverage / fit.outcome.copies
    room = np.where(leverage < 1 - 1e-7, 1 - leverage, np.inf)
    dispersion = max(1, solution.pearson / fit.residual_df) if fit.outcome.can_show_spread else 1
    cook = solution.pearson_residuals**2 * leverage / room**2 / fit.basis.rank / dispersion
    return float(cook.max()), int(fit.design.sample.row_numbers[cook.argmax()])


def calibration(fit: OutcomeFit) -> Curve | None:
    """Observed against fitted in runs of like rows, with the range that chance allows 19 times in 20."""
    solution = fit.solution
    outcome = fit.outcome
    if outcome.test == "ordinal":
        mean = special.expit(solution.eta - solution.cuts()[0][outcome.split - 1])
    else:
        mean = solution.fitted
    variance = mean + mean**2 / (solution.theta if solution.theta > 0 else math.inf)
    variance = variance if outcome.is_count else mean * (1 - mean)
    bins = binned(np.round(np.log(np.maximum(mean, 1e-300)), 9), outcome.cases)
    cases = np.bincount(bins, outcome.cases)
    is_shown = cases >= FEWEST_IN_BIN
    if is_shown.sum() < 3 or len(cases) <= fit.basis.rank == fit.design.matrix.n_cells:
        return None
    fitted, observed = (np.bincount(bins, each) / cases for each in (outcome.cases * mean, outcome.events))
    margin = 1.96 * np.sqrt(np.bincount(bins, outcome.cases * variance)) / cases
    return Curve(
        x=fitted[is_shown].tolist(),
        y=observed[is_shown].tolist(),
        conf_low=np.maximum(fitted - margin, 0)[is_shown].tolist(),
        conf_high=np.minimum(fitted + margin, np.inf if outcome.is_count else 1)[is_shown].tolist(),
    )


def quantile_residuals(fit: OutcomeFit) -> Curve | None:
    """Dunn and Smyth's, which are normal if the model holds. Those of one yes or no always are, and tell nothing."""
    outcome = fit.outcome
    if outcome.frequencies is not None or not (outcome.can_show_spread or outcome.test == "ordinal"):
        return None
    if fit.residual_df <= 0 or not fit.design.sample.shows_extremes:
        return None
    low, high = _at_most(fit, outcome.values - 1), _at_most(fit, outcome.values)
    order = np.lexsort([np.round(high, 9), np.round(low, 9)])  # so that the order of the rows does not matter
    shares = low[order] + (high - low)[order] * np.random.default_rng(1).random(len(order))
    return quantiles(special.ndtri(shares.clip(1e-12, 1 - 1e-12)))


def count_frequencies(fit: OutcomeFit) -> list[Curve]:
    """How often counts up to each limit were observed and are expected. The last bar holds all larger ones."""
    outcome = fit.outcome
    if not outcome.is_count:
        return []
    low, high = np.quantile(outcome.values, [0.02, 0.95], weights=outcome.copies, method="inverted_cdf")
    width = max(1, math.ceil((high + 1 - low) / _MOST_BARS))
    starts = np.arange(low // width * width, max(high, low + 1) + width, width)
    limits = starts[1:] - 1
    total = outcome.copies.sum()
    observed = np.diff([0, *(outcome.copies @ (outcome.values <= limit) for limit in limits), total])
    expected = np.diff([0, *(outcome.copies @ _at_most(fit, limit) for limit in limits), total])
    return [Curve(x=starts.tolist(), y=each.tolist()) for each in (observed, expected)]
