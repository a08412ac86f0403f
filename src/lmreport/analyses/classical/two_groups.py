"""Student's and Welch's t test: a model with one dummy."""

import math

from lmreport.analyses import fitting
from lmreport.analyses.classical.sound_means import Remedy, remedy_for
from lmreport.analyses.classical.welch import require_variances, welch_t
from lmreport.analyses.parts import describe, findings
from lmreport.analyses.parts.any_model import analysis_of, perfect_fit
from lmreport.analyses.parts.model_tables import overall_test, t_test_of
from lmreport.analyses.parts.routes import Routes
from lmreport.analyses.question import Question
from lmreport.copying import replace
from lmreport.fits.linear import LinearFit
from lmreport.fits.own_variances import with_own_variances
from lmreport.inference.coefficients import natural_change
from lmreport.inference.effect_sizes import hedges_g, hedges_g_of_mean_variance
from lmreport.inference.nulls import Hypothesis, t_test
from lmreport.results.analysis import Analysis
from lmreport.results.data import Group
from lmreport.results.estimates import EffectSize, Estimate, Headline
from lmreport.results.working import TwoGroupSteps


def run(question: Question) -> Analysis:
    alpha = question.alpha
    fit = fitting.least_squares(question)
    if fit.is_perfect:
        return perfect_fit(question, fit)
    cells = describe.cells(question.design.factors, question.y, alpha)
    is_welch = question.test == "welch-t"
    if is_welch:
        require_variances(cells, "student-t", positive=False)
        fit = with_own_variances(fit)

    first, second = cells.groups
    low, high = cells.values
    difference = float((high - low[0]).mean() - (low - low[0]).mean())
    df = first.n + second.n - 2
    pooled = sum((group.n - 1) * group.sd**2 for group in cells.groups if group.n > 1) / df
    student = t_test(difference, math.sqrt(pooled * (1 / first.n + 1 / second.n)), df, question.hypothesis)
    welch = welch_t(difference, first, second, question.hypothesis)
    test, other = (welch, student) if is_welch else (student, welch)
    sd = _mean_sd(first, second) if is_welch else math.sqrt(pooled)

    analysis = analysis_of(question, fit, "two_groups", cells=cells)
    slope = analysis.model.coefficients[1]
    identities = Routes(fit.solution.relative_error)
    routes = identities.same_test(test, t_test_of(slope, question.hypothesis))
    if not is_welch and test.null_value == 0:
        routes.append(identities.exact("t_squared", test.statistic**2, overall_test(fit, alpha).statistic))
    analysis = replace(
        analysis,
        findings=findings.of_test(test, question.predictors, fit.errors.method, alpha, slope.change),
        headline=test,
        effect_sizes=[_welchs_size(test, first, second, alpha) if is_welch else _pooled_size(test, sd, alpha)],
        routes=routes,
        working=TwoGroupSteps(
            pooled_variance=pooled,
            pooled_sd=math.sqrt(pooled),
            standardizer=sd,
            other_statistic=other.statistic,
            other_df=other.df[0],
            p_other=other.p_value,
        ),
    )
    remedy = remedy_for(cells.values, question.hypothesis, is_pooled=not is_welch, is_t=True)
    return _guarded(analysis, question, fit, welch, remedy) if remedy else analysis


def _guarded(analysis: Analysis, question: Question, fit: LinearFit, welch: Headline, remedy: Remedy) -> Analysis:
    alpha = question.alpha
    test = remedy.t_test(welch, question.hypothesis)
    two_sided = t_test(welch.estimate, welch.std_error, welch.df[0], Hypothesis(alpha))
    two_sided = remedy.t_test(two_sided, Hypothesis(alpha))
    difference = Estimate(
        estimate=two_sided.estimate,
        std_error=two_sided.std_error,
        df=welch.df[0],
        statistic=two_sided.statistic,
        p_value=two_sided.p_value,
        conf_low=two_sided.conf_low,
        conf_high=two_sided.conf_high,
        critical=two_sided.critical,
    )
    (factor,) = question.design.factors
    first, second = analysis.observed.groups
    change = natural_change(difference, fit, factor)
    assert isinstance(analysis.working, TwoGroupSteps)
    sound = replace(
        analysis,
        findings=findings.of_test(test, question.predictors, remedy.method, alpha, change),
        effect_sizes=[_welchs_size(welch, first, second, alpha)],
        working=replace(analysis.working, standardizer=_mean_sd(first, second)),
    )
    return remedy.guarded(analysis, sound, question, test)


def _mean_sd(first: Group, second: Group) -> float:
    return math.sqrt((first.sd**2 + second.sd**2) / 2)


def _welchs_size(test: Headline, first: Group, second: Group, alpha: float) -> EffectSize:
    sd = _mean_sd(first, second)
    sd_df = 4 / sum((group.sd / sd) ** 4 / (group.n - 1) for group in (first, second))
    return hedges_g_of_mean_variance(test.estimate - test.null_value, sd, sd_df, test.std_error, test.df[0], alpha)


def _pooled_size(test: Headline, sd: float, alpha: float) -> EffectSize:
    return hedges_g(test.estimate - test.null_value, sd, test.std_error, test.df[0], alpha)
