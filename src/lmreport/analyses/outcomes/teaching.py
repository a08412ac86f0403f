"""What the report works through: the likelihood and its three tests, the steps of the fit, and one ratio."""

import math
from contextlib import suppress

import numpy as np
from scipy import special

from lmreport.analyses.outcomes.averages import Averager, over_groups
from lmreport.analyses.outcomes.profiles import factor_of
from lmreport.arrays import Floats
from lmreport.data.columns import Sample
from lmreport.errors import UserError
from lmreport.fits.generalized import OutcomeFit
from lmreport.inference.grid import Functions, grid
from lmreport.inference.infer import estimate_each, test_jointly
from lmreport.inference.nulls import NAN, chi_square_tail
from lmreport.models.generalized import NegativeBinomial, restricted
from lmreport.results.exhibits import Curve
from lmreport.results.outcomes import FittingStep, ThreeTests, WorkedRatio
from lmreport.results.records import ABSENT

_MOST_STEPS = 12
_REFITS_DRAWN = 9
_POINTS_DRAWN = 61


def three_tests(fit: OutcomeFit, functions: Functions) -> ThreeTests | None:
    if not fit.likelihood or not (refit := fit.refit(functions)).converged:
        return None
    wald = test_jointly(fit.estimates, functions).statistic if fit.likelihood is fit.solution else NAN
    score = score_statistic(fit, functions)
    return ThreeTests(
        df=refit.df,
        full=fit.likelihood.objective,
        reduced=fit.likelihood.objective - refit.statistic / 2,
        likelihood_ratio=refit.statistic,
        p_likelihood_ratio=chi_square_tail(refit.statistic, refit.df),
        wald=wald,
        p_wald=chi_square_tail(wald, refit.df) if math.isfinite(wald) else NAN,
        score=score,
        p_score=chi_square_tail(score, refit.df) if math.isfinite(score) else NAN,
    )


def nested_test(fit: OutcomeFit, functions: Functions, set_aside: Functions) -> ThreeTests | None:
    """The likelihood-ratio test alone, of two models that both lack what is `set_aside`."""
    if not fit.likelihood or not (refit := fit.refit_without(functions, set_aside)).converged:
        return None
    larger = fit.likelihood.objective - fit.refit(set_aside).statistic / 2
    return ThreeTests(
        df=refit.df,
        full=larger,
        reduced=larger - refit.statistic / 2,
        likelihood_ratio=refit.statistic,
        p_likelihood_ratio=chi_square_tail(refit.statistic, refit.df),
        wald=NAN,
        p_wald=NAN,
        score=NAN,
        p_score=NAN,
        sets_terms_aside=True,
    )


def score_statistic(fit: OutcomeFit, functions: Functions) -> float:
    """The squared slope of the log-likelihood under H0, over its curvature there."""
    assert fit.likelihood
    null = fit.refit(functions).optimum
    if not null or fit.likelihood.is_penalized:
        return NAN
    gradient = null.gradient
    hessian = null.hessian
    family = null.problem.family
    if isinstance(family, NegativeBinomial):  # the expected information, in which θ is apart from β
        gradient = gradient[:-1]
        hessian = 2 * null.problem.columns.gram(family.working_weights(null.eta, null.shape, null.density))
    return float(gradient @ np.linalg.lstsq(hessian, gradient)[0]) / 2


def likelihood_curve(fit: OutcomeFit, function: Floats) -> list[Curve]:
    """The log-likelihood along one function, less its maximum; then Wald's parabola."""
    if not fit.likelihood or fit.likelihood is not fit.solution:
        return []
    estimate = float(function @ fit.estimates.coefficients)
    error = float(np.linalg.norm(function @ fit.estimates.covariance_root))
    low = min(estimate - 2.8 * error, -0.15 * estimate)
    high = max(estimate + 2.8 * error, -0.15 * estimate)
    places = np.linspace(low, high, _REFITS_DRAWN)
    places[np.abs(places).argmin()] = 0
    lost = np.array([restricted(fit.likelihood, function[None], place).statistic for place in places])
    if not np.isfinite(lost).all():
        return []
    # The signed root of the statistic is nearly straight, so a few refits give the whole curve.
    root = np.polynomial.Polynomial.fit(places, np.copysign(np.sqrt(lost), places - estimate), _REFITS_DRAWN - 1)
    x = np.sort([*np.linspace(places[0], places[-1], _POINTS_DRAWN), 0, estimate])
    return [Curve(x=x.tolist(), y=(-(z**2) / 2).tolist()) for z in (root(x), (x - estimate) / error)]


def fitting_steps(fit: OutcomeFit, function: Floats) -> list[FittingStep]:
    """Iteratively reweighted least squares, as a textbook has it, with any θ or thresholds at their final values."""
    solution = fit.solution
    if fit.blocks or fit.is_penalized:
        return []
    problem = solution.problem
    family = problem.family
    columns = problem.columns
    eta = _first_guess(fit)
    steps: list[FittingStep] = []
    target = float(function @ solution.coefficients)
    error = float(np.linalg.norm(function @ solution.estimates().covariance_root))
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        density = family.density(eta, solution.shape)
        for _ in range(_MOST_STEPS):
            weights = family.working_weights(eta, solution.shape, density)
            totals = columns.totals(weights * (eta - problem.offset) + density.score)
            turned = np.asarray(np.linalg.solve(columns.gram(weights), totals), dtype=float)
            eta = problem.predictor(turned)
            density = family.density(eta, solution.shape)
            height = float(density.log.sum()) + family.constant
            steps.append(FittingStep(coefficient=float(function @ columns.to_working @ turned), log_likelihood=height))
            if abs(steps[-1].coefficient - target) < 1e-7 * error and abs(height - solution.log_likelihood) < 1e-5:
                return steps
    return []  # plain steps overshoot on these data, where the fitter shortens its own


def _first_guess(fit: OutcomeFit) -> Floats:
    outcome = fit.outcome
    if outcome.test == "ordinal":
        return fit.solution.problem.predictor(fit.solution.problem.start)
    if outcome.is_count:
        return np.log(outcome.values + 0.5)
    others = 1 - outcome.values if outcome.others is None else outcome.others
    return np.asarray(np.log((outcome.values + 0.5) / (others + 0.5)))


def worked_ratio(fit: OutcomeFit, column: str) -> WorkedRatio | None:
    design = fit.design
    atom = factor_of(design, column)
    values = [] if atom else _two_values(design.values_of(column), design.sample)
    try:
        functions = grid(design, {atom: np.arange(2)}, {}) if atom else grid(design, {}, {column: np.array(values)})
    except UserError:  # a transformation may be undefined between the data
        return None
    links = estimate_each(fit.estimates, functions).estimate
    if not (np.abs(links) < 30).all():
        return None
    means = fit.scale.inverse(links)
    population = ABSENT
    if fit.blocks and not fit.outcome.is_count:
        at = Averager(fit).mean_variance
        variances = np.array([at({atom: k}, {}) if atom else at({}, {column: values[k]}) for k in range(2)])
        if variances.any():
            averaged, _, _ = over_groups(links, variances, is_count=False)
            population = math.exp(np.diff(special.logit(averaged))[0])
    return WorkedRatio(
        variable=atom.text if atom else column,
        levels=list(design.factors[atom].levels[:2]) if atom else [],
        values=values,
        means=means.tolist(),
        odds=[] if fit.outcome.is_count else np.exp(links).tolist(),
        difference=links[1] - links[0],
        ratio=math.exp(links[1] - links[0]),
        ratio_of_means=means[1] / means[0],
        population_ratio=population,
    )


def _two_values(values: Floats, sample: Sample) -> list[float]:
    """Round ones near the middle of the data, a power of ten apart."""
    if np.isin(values, (0, 1)).all():
        return [0.0, 1.0]
    decimals = -math.floor(math.log10(2 * sample.sd(values)))
    step = 10.0**-decimals
    first = math.floor(sample.mean(values) / step) * step
    first += step * (first < values.min())
    return [round(first, decimals), round(first + step, decimals)]
