"""One-way ANOVA, classical and Welch's: a model with k − 1 dummies."""

import itertools
import math

from lmreport.analyses import fitting
from lmreport.analyses.classical.sound_means import Remedy, remedy_for
from lmreport.analyses.classical.welch import require_variances, welch_fit
from lmreport.analyses.parts import describe, findings
from lmreport.analyses.parts.answers import answers
from lmreport.analyses.parts.any_model import analysis_of, perfect_fit
from lmreport.analyses.parts.lead_picture import with_lead_picture
from lmreport.analyses.parts.model_tables import overall_test
from lmreport.analyses.parts.routes import Routes
from lmreport.analyses.parts.term_table import TermTable
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import error_rate_if_off
from lmreport.copying import replace
from lmreport.fits import robust
from lmreport.fits.linear import LinearFit, fit_linear
from lmreport.inference.adjustment import unadjusted_error_rate
from lmreport.inference.effect_sizes import eta_and_omega, without_interval
from lmreport.inference.moments import Moments, moments_of
from lmreport.inference.nulls import f_test
from lmreport.inference.scale import taken_back
from lmreport.inference.simulated import simulated_comparisons, within_hsus_bound
from lmreport.inference.terms import term_test
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Comparison, Headline
from lmreport.results.working import OneWaySteps


def run(question: Question) -> Analysis:
    fit = fitting.least_squares(question)
    if fit.is_perfect:
        return perfect_fit(question, fit)
    cells = describe.cells(question.design.factors, question.y, question.alpha)
    moments = moments_of(cells.values)
    is_pooled = question.test != "welch-anova"
    if is_pooled:
        analysis = _classical(question, fit, cells, moments)
    else:
        require_variances(cells, "anova", positive=True)
        analysis = _welch(question, welch_fit(fit, moments), cells, moments)
    # Equal sizes protect the overall F from unequal spreads, but not a contrast of some of the groups.
    off = error_rate_if_off(question, fit, robust.by_rows(fit)) if is_pooled and question.contrasts else None
    remedy = remedy_for(cells.values, question.hypothesis, is_pooled=is_pooled, is_t=False, of_contrast=off)
    return _guarded(analysis, question, welch_fit(fit, moments), moments, remedy) if remedy else analysis


def _classical(question: Question, fit: LinearFit, cells: describe.Cells, moments: Moments) -> Analysis:
    alpha = question.alpha
    steps = _sums_of_squares(moments, alpha)
    test = _classical_test(steps, moments, alpha)
    if (moments.variances > 0).all():
        steps = _beside(steps, _welch_test(moments, alpha))
    routes = Routes(fit.solution.relative_error)
    return replace(
        _analysis(question, fit, cells),
        headline=test,
        effect_sizes=eta_and_omega(test.statistic, moments.between_df, moments.within_df, alpha),
        routes=[
            routes.exact("between_ss", steps.between_ss, fit.solution.model_ss, unit=fit.error_mean_square),
            routes.exact("within_ss", steps.within_ss, fit.solution.residual_ss, unit=0),
            *routes.same_test(test, overall_test(fit, alpha)),
        ],
        working=steps,
    )


def _welch(question: Question, fit: LinearFit, cells: describe.Cells, moments: Moments) -> Analysis:
    alpha = question.alpha
    test = _welch_test(moments, alpha)
    parts = moments.welch_f()
    sums = _sums_of_squares(moments, alpha)
    steps = replace(
        _beside(sums, _classical_test(sums, moments, alpha)),
        weighted_statistic=float(parts.weighted),
        imbalance=float(parts.imbalance),
        correction=float(parts.correction),
    )
    weighted = fit_linear(question.design, question.y, 1 / moments.variances[question.design.matrix.cell])
    # The group that varies least weighs most, and its variance has the fewest correct digits.
    routes = Routes(fit.solution.relative_error * math.sqrt(moments.variances.max() / moments.variances.min()))
    return replace(
        _analysis(question, fit, cells),
        headline=test,
        effect_sizes=eta_and_omega(test.statistic, moments.between_df, moments.within_df, alpha)[1:],
        routes=[
            routes.exact("weighted_f", steps.weighted_statistic, overall_test(weighted, alpha).statistic),
            *routes.same_test(test, overall_test(fit, alpha)),
        ],
        working=steps,
    )


def _guarded(analysis: Analysis, question: Question, fit: LinearFit, moments: Moments, remedy: Remedy) -> Analysis:
    """With one factor, `versus` can only be the same test again."""
    test = remedy.f_test(_welch_test(moments, question.alpha))
    (tested,) = findings.of_test(test, question.predictors, remedy.method, question.alpha)
    own = term_test(fit, fit.design.terms.terms[0], 3, question.alpha)
    (of_term,) = findings.of_terms([own], [], remedy.method, question.alpha)
    if remedy.studies:
        of_term = replace(tested, extremes=of_term.extremes)
    of_versus = replace(tested, term="versus", kind="versus", variables=[])
    answered = replace(answers(question, fit, reference=remedy.for_contrasts), versus=analysis.answers.versus)
    # Welch's ω² is converted from the very F that is in doubt.
    sizes = [] if question.test == "welch-anova" else list(map(without_interval, analysis.effect_sizes))
    sound = replace(
        analysis,
        findings=[of_versus if finding.kind == "versus" else of_term for finding in analysis.findings],
        effect_sizes=sizes,
        exhibits=with_lead_picture(analysis.exhibits, question, fit),
        answers=replace(answered, comparisons=_compared(answered.comparisons, question, fit, remedy)),
    )
    return remedy.guarded(analysis, sound, question, test)


def _compared(rows: list[Comparison], question: Question, fit: LinearFit, remedy: Remedy) -> list[Comparison]:
    if not remedy.studies:
        return rows
    (factor,) = question.design.factors.values()
    compared: list[Comparison] = []
    for _, family in itertools.groupby(rows, lambda row: row.request):
        tested = simulated_comparisons(list(family), factor.levels, remedy.studies, question.alpha)
        if remedy.kind == "small_groups":  # the bound needs normal errors
            tested = within_hsus_bound(tested, factor.levels, remedy.studies[0].sizes, question.alpha)
        compared += tested
    return [replace(row, ratio=taken_back(row, fit.scale)) if row.ratio else row for row in compared]


def _analysis(question: Question, fit: LinearFit, cells: describe.Cells) -> Analysis:
    (term,) = fit.design.terms.terms
    return analysis_of(question, fit, "one_way", TermTable(terms=[term_test(fit, term, 3, question.alpha)]), cells)


def _sums_of_squares(moments: Moments, alpha: float) -> OneWaySteps:
    between = float(moments.between_ss)
    within = float(moments.within_ss)
    pairs = math.comb(len(moments.sizes), 2)
    return OneWaySteps(
        between_ss=between,
        within_ss=within,
        between_ms=between / moments.between_df,
        within_ms=within / moments.within_df,
        pair_count=pairs,
        naive_error_rate=unadjusted_error_rate(len(moments.sizes), moments.within_df, alpha),
        independent_error_rate=1 - (1 - alpha) ** pairs,
    )


def _classical_test(sums: OneWaySteps, moments: Moments, alpha: float) -> Headline:
    return f_test(sums.between_ms / sums.within_ms, moments.between_df, moments.within_df, alpha)


def _welch_test(moments: Moments, alpha: float) -> Headline:
    parts = moments.welch_f()
    return f_test(float(parts.statistic), moments.between_df, float(parts.den_df), alpha)


def _beside(steps: OneWaySteps, other: Headline) -> OneWaySteps:
    return replace(steps, other_statistic=other.statistic, other_df=other.df[1], p_other=other.p_value)
