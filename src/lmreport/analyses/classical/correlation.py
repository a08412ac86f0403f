"""Pearson's and Spearman's correlation: the slope on standardized values, or on standardized ranks."""

import math

import numpy as np
from scipy import special

from lmreport.analyses import fitting
from lmreport.analyses.classical import correlation_tests as tests
from lmreport.analyses.classical.correlation_tests import Correlated
from lmreport.analyses.classical.guard import guarded
from lmreport.analyses.parts import cautions, describe, findings, pictures
from lmreport.analyses.parts.any_model import perfect_fit
from lmreport.analyses.parts.model_tables import examined, t_test_of
from lmreport.analyses.parts.routes import Routes, near
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.data.columns import Numeric
from lmreport.design.fixed import Design
from lmreport.errors import refusal
from lmreport.fits.linear import LinearFit, fit_linear
from lmreport.formula.syntax import Name
from lmreport.formula.terms import Atom, Terms
from lmreport.inference.effect_sizes import correlation_interval, fisher_interval
from lmreport.inference.nulls import NAN, Hypothesis, t_critical, without_estimate
from lmreport.inference.ranks import mid_ranks
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import EffectSize, Route
from lmreport.results.exhibits import Exhibits
from lmreport.results.findings import Caution
from lmreport.results.model import Coefficient
from lmreport.results.records import ABSENT
from lmreport.results.working import CorrelationSteps, Evidence


def run(question: Question) -> Analysis:
    if question.sample.n < 3:
        raise refusal(
            "A line always passes through two points, so their correlation tests nothing.",
            "Add rows.",
            reason="too_few",
        )
    raw = fitting.least_squares(question)
    return _spearman(question, raw) if question.test == "spearman" else _pearson(question, raw)


def _pearson(question: Question, raw: LinearFit) -> Analysis:
    if raw.is_perfect:
        untested = without_estimate("t", NAN, [question.sample.n - 2], NAN, NAN)
        headline = replace(untested, estimate=math.copysign(1, raw.coefficients()[1]))
        return replace(perfect_fit(question, raw), headline=headline)
    (transform,) = question.design.numerics.values()
    return _analysis(question, raw, transform.values[0], question.y)


def _spearman(question: Question, raw: LinearFit) -> Analysis:
    (transform,) = question.design.numerics.values()
    x = mid_ranks(transform.values[0], transform.magnitude())
    y = mid_ranks(question.y, question.magnitudes)
    analysis = _analysis(question, raw, x.values, y.values, x.tie_sum + y.tie_sum)
    assert analysis.headline
    return replace(
        analysis,
        cautions=cautions.of_discrete_test(analysis.headline) if analysis.exhibits.null else analysis.cautions,
        exhibits=_without_line(analysis.exhibits),
    )


def _without_line(exhibits: Exhibits) -> Exhibits:
    """Its band would assume a straight line with even scatter."""
    return replace(exhibits, scatters=[replace(exhibits.scatters[0], curves=[])])


def _analysis(question: Question, raw: LinearFit, x: Floats, y: Floats, tie_sum: float = ABSENT) -> Analysis:
    hypothesis = question.hypothesis
    alpha = question.alpha
    is_of_ranks = question.test == "spearman"
    standardized = _standardized_model(question, x, y)
    found = tests.correlated(x, y, is_of_ranks=is_of_ranks, tie_sum=tie_sum, is_perfect=standardized.is_perfect)
    found, doubts = _checked(found, question)
    headline = tests.as_written(found, hypothesis)
    both_low, both_high = fisher_interval(found.r, found.z_error, alpha / 2)
    name = "spearman_rho" if is_of_ranks else "pearson_r"
    size = EffectSize(name=name, estimate=found.r, conf_low=both_low, conf_high=both_high)
    agreeing = tests.in_agreement(headline, found.n, hypothesis)
    if hypothesis.alternative == "two-sided":
        size = replace(size, conf_low=agreeing.conf_low, conf_high=agreeing.conf_high)
    model = examined(question, standardized)
    routes = Routes(standardized.solution.relative_error + raw.solution.relative_error)
    drawn = Exhibits(
        scatters=[pictures.straight_line(raw, alpha)],
        model_scatter=pictures.straight_line(standardized, alpha),
        null=tests.permutation_curve(found) if found.is_permuted else None,
    )
    analysis = Analysis(
        setup=describe.setup(question),
        family="correlation",
        findings=findings.of_test(agreeing, question.predictors, "classical", alpha),
        cautions=doubts if is_of_ranks else model.cautions,
        headline=headline,
        effect_sizes=[size],
        model=model.tables,
        routes=_routes(routes, found, (both_low, both_high), model.tables.coefficients[1], hypothesis),
        working=_steps(found, hypothesis),
        exhibits=model.added_to(drawn),
    )
    error = found.sound_error()
    return _guarded(analysis, question, found, error) if error else analysis


def _checked(found: Correlated, question: Question) -> tuple[Correlated, list[Caution]]:
    """A few tied ranks keep R's p value from t, unless only that calls them significant."""
    hypothesis = question.hypothesis
    as_in_r = replace(found, permutes_ties=False)
    if not found.is_permuted or as_in_r.is_permuted:
        return found, []
    test = tests.as_written(as_in_r, hypothesis)
    doubts = cautions.of_approximation(test, lambda: tests.as_written(found, hypothesis).p_value, question.alpha)
    return (found, []) if doubts and not question.spec.as_written else (as_in_r, doubts)


def _steps(found: Correlated, hypothesis: Hypothesis) -> CorrelationSteps:
    return CorrelationSteps(
        sxx=found.sxx,
        sxy=found.sxy,
        syy=found.syy,
        r_squared=found.r * found.r,
        z_error=found.z_error,
        fisher_z=found.fisher_z,
        z_critical=-float(special.ndtri(hypothesis.tail_area)),
        tie_sum=found.tie_sum,
    )


def _guarded(analysis: Analysis, question: Question, found: Correlated, error: float) -> Analysis:
    test = tests.by_jackknife(found, error, question.hypothesis)
    low, high = correlation_interval(found.r, float(t_critical(found.n - 2, question.alpha / 2)) * error)
    sound = replace(
        analysis,
        findings=findings.of_test(test, question.predictors, "jackknife", question.alpha),
        effect_sizes=[replace(analysis.effect_sizes[0], conf_low=low, conf_high=high)],
        exhibits=_without_line(analysis.exhibits),
    )
    evidence = Evidence(std_error=error, error_ratio=error / found.z_error, critical=test.critical)
    return guarded(analysis, sound, question, "uneven_scatter", evidence)


def _routes(
    routes: Routes, found: Correlated, ends: tuple[float, float], slope: Coefficient, hypothesis: Hypothesis
) -> list[Route]:
    if abs(found.r) == 1 and not found.unexplained:
        return [routes.exact("estimate", found.r, slope.estimate)]
    return [
        *routes.same_test(found.by_t(hypothesis), t_test_of(slope, hypothesis.against_zero)),
        *near("conf_low", ends[0], slope.conf_low),
        *near("conf_high", ends[1], slope.conf_high),
    ]


def _standardized_model(question: Question, x: Floats, y: Floats) -> LinearFit:
    name = question.design.terms.atoms[0].text
    sample = replace(question.sample, columns={name: Numeric(name, _standardized(x))})
    return fit_linear(Design(Terms(True, ((Atom(name, Name(name)),),)), sample), _standardized(y))


def _standardized(values: Floats) -> Floats:
    deviations = values - values.mean()
    return np.asarray(deviations / math.sqrt(float(deviations @ deviations) / (len(values) - 1)))
