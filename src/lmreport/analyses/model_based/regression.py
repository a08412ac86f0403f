"""Simple and multiple regression."""

import math

import numpy as np

from lmreport.analyses import fitting
from lmreport.analyses.model_based.sandwich import with_sandwich
from lmreport.analyses.model_based.sums_of_squares import beside_sums, least_squares_terms, model_comparisons
from lmreport.analyses.parts import findings, pictures
from lmreport.analyses.parts.any_model import analysis_of, perfect_fit
from lmreport.analyses.parts.lack_of_fit import with_lack_of_fit
from lmreport.analyses.parts.model_tables import overall_test, t_test_of
from lmreport.analyses.parts.routes import Routes
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.least_squares import sound_least_squares, with_unchecked_spread
from lmreport.analyses.safeguards.sound import safeguarded, term_findings
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.fits.linear import CLASSICAL, LinearFit
from lmreport.inference import nulls
from lmreport.inference.coefficients import coefficient_table
from lmreport.inference.effect_sizes import adjusted_r_squared, explained_share, fisher_interval
from lmreport.inference.fit import Fit
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import EffectSize, Headline
from lmreport.results.findings import Finding
from lmreport.results.working import LineSteps


def run(question: Question) -> Analysis:
    design = question.design
    alpha = question.alpha
    if not design.terms.terms:
        raise refusal("A regression needs a predictor.", "To test a mean, use 'test: one-sample-t'.", "formula")
    fit = fitting.least_squares(question)
    if fit.is_perfect:
        return perfect_fit(question, fit)
    table = least_squares_terms(question, fit)
    analysis = analysis_of(question, fit, "regression", table)
    overall = overall_test(fit, alpha)
    headline = t_test_of(analysis.model.coefficients[-1], question.hypothesis) if _has_one_slope(fit) else overall
    of_terms = [finding for finding in analysis.findings if finding.kind != "versus"]
    found = [*_findings(question, fit, of_terms), *analysis.findings[len(of_terms) :]]

    summary = fit.summary()
    plain_f = summary.model_ms / summary.residual_ms
    r_squared = explained_share("r_squared", plain_f, summary.model_df, summary.residual_df, alpha)
    adjusted = adjusted_r_squared(plain_f, summary.model_df, summary.residual_df, alpha)
    sizes = [r_squared, *table.effect_sizes, adjusted]
    analysis = replace(analysis, findings=found, headline=headline, effect_sizes=sizes)
    if _is_straight_line(question, fit):
        analysis = _as_line(analysis, question, fit, headline)
    else:
        routes = beside_sums(fit, "overall_f", _f_by_sums(question, fit), overall.statistic)
        analysis = replace(analysis, routes=[*routes, *model_comparisons(question, fit, table.terms)])
    sound = sound_least_squares(question, fit)
    analysis = safeguarded(
        analysis, question, sound, lambda fit: _findings(question, fit, term_findings(question, fit))
    )
    analysis = with_unchecked_spread(analysis, question, fit)
    return with_sandwich(with_lack_of_fit(analysis, question), question, fit, sound)


def _findings(question: Question, fit: Fit, of_terms: list[Finding]) -> list[Finding]:
    """One slope has a t test, which may be one-sided. Otherwise the whole model leads."""
    alpha = question.alpha
    if not _has_one_slope(fit):
        return [*_of_whole_model(fit, overall_test(fit, alpha), of_terms, alpha), *of_terms]
    slope = coefficient_table(fit, alpha)[1]
    variables = [part.variable for part in slope.parts]
    return findings.of_test(t_test_of(slope, question.hypothesis), variables, fit.errors.method, alpha, slope.change)


def _has_one_slope(fit: Fit) -> bool:
    return fit.design.intercept and fit.design.p == 2


def _is_straight_line(question: Question, fit: LinearFit) -> bool:
    is_number = not fit.design.factors and all(atom.function != "poly" for atom in fit.design.numerics)
    return (
        _has_one_slope(fit)
        and len(fit.design.numerics) == 1
        and is_number
        and fit.errors == CLASSICAL
        and question.weights is None
        and not fit.hidden_columns
    )


def _of_whole_model(fit: Fit, overall: Headline, others: list[Finding], alpha: float) -> list[Finding]:
    """Empty where one term or curve is the whole model, so that its finding is this very test."""
    is_repeated = any(finding.kind != "versus" and finding.df[0] == overall.df[0] for finding in others)
    return [] if is_repeated and fit.design.intercept else findings.of_test(overall, [], fit.errors.method, alpha)


def _f_by_sums(question: Question, fit: LinearFit) -> float:
    weights = question.weights
    solution = fit.solution
    centred = solution.response - (np.average(solution.response, weights=weights) if fit.design.intercept else 0)
    total = float(np.average(centred**2, weights=weights))
    residual = float(np.average(solution.residuals**2, weights=weights))
    return (total - residual) / (solution.rank - fit.design.intercept) / (residual / solution.df)


def _as_line(analysis: Analysis, question: Question, fit: LinearFit, test: Headline) -> Analysis:
    """With the textbook's route, through sums of squares and products."""
    (transform,) = fit.design.numerics.values()
    x = transform.values[0]
    y = question.y
    n = question.sample.n
    dx = x - x.mean()
    dy = y - y.mean()
    dx, dy = dx - dx.mean(), dy - dy.mean()
    sxx = float(dx @ dx)
    sxy = float(dx @ dy)
    syy = float(dy @ dy)
    slope = sxy / sxx
    r = sxy / math.sqrt(sxx) / math.sqrt(syy)
    variance = float(np.sum((dy - slope * dx) ** 2)) / (n - 2)
    mean_x = float(x.mean())
    steps = LineSteps(
        sxx=sxx,
        sxy=sxy,
        syy=syy,
        correlation=r,
        sum_x=float(x.sum()),
        sum_y=float(y.sum()),
        sum_xx=float(x @ x),
        sum_xy=float(x @ y),
        slope_variance=variance / sxx,
        intercept_variance=variance * (1 / n + mean_x**2 / sxx),
        covariance=-mean_x * variance / sxx,
        sigma_ml=math.sqrt(variance * (n - 2) / n),
    )
    low, high = fisher_interval(r, (n - 3) ** -0.5, question.alpha / 2) if n > 3 else (math.nan, math.nan)
    r_squared, *of_term, _ = analysis.effect_sizes
    standardized = EffectSize(name="standardized_slope", estimate=r, conf_low=low, conf_high=high)
    intercept = analysis.model.coefficients[0]
    routes = Routes(fit.solution.relative_error)
    settings = [{name: np.array([value]) for name, value in point.numbers.items()} for point in question.points]
    marks = [float(transform.at(setting)[0, 0]) for setting in settings]
    line = pictures.straight_line(fit, question.alpha, marks, fit.error_mean_square)
    return replace(
        analysis,
        family="simple_regression",
        effect_sizes=[r_squared, standardized, *of_term],
        routes=[
            routes.exact("intercept", float(y.mean()) - slope * mean_x, intercept.estimate, unit=intercept.std_error),
            *routes.same_test(nulls.t_test(slope, math.sqrt(variance / sxx), n - 2, question.hypothesis), test),
        ],
        working=steps,
        exhibits=replace(analysis.exhibits, scatters=[line]),
    )
