"""The Kruskal–Wallis test: one-way ANOVA of the ranks, with H = (N − 1) R²."""

import itertools
import math

from lmreport.analyses.classical import sound_ranks
from lmreport.analyses.classical.guard import guarded
from lmreport.analyses.classical.on_ranks import rank_comparisons, ranked_groups, within_reach
from lmreport.analyses.parts import describe, findings
from lmreport.analyses.parts.model_tables import overall_test
from lmreport.analyses.parts.routes import Routes, near
from lmreport.analyses.question import Question
from lmreport.copying import replace
from lmreport.inference.effect_sizes import rank_epsilon_squared, without_interval
from lmreport.inference.moments import Moments, moments_of
from lmreport.inference.nulls import chi_square_test, f_test
from lmreport.inference.placements import RankCovariance
from lmreport.inference.ranks import mid_ranks
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Caution
from lmreport.results.working import Evidence, MeanRankSteps


def run(question: Question) -> Analysis:
    alpha = question.alpha
    n = question.sample.n
    ranks = mid_ranks(question.y, question.magnitudes)
    ranked = ranked_groups(question, ranks.values)
    groups = ranked.observed.groups
    spread = sum(group.n * (group.mean_rank - (n + 1) / 2) ** 2 for group in groups)
    tie_factor = 1 - ranks.tie_sum / (n**3 - n)
    h = 12 * spread / (n * (n + 1)) / tie_factor
    test = chi_square_test(h, len(groups) - 1, alpha, "H")
    analysis = Analysis(
        setup=describe.setup(question),
        family="kruskal_wallis",
        findings=findings.of_test(test, question.predictors, "classical", alpha),
        cautions=[Caution(code="small_rank_sample")] if min(group.n for group in groups) < 5 else [],
        headline=test,
        effect_sizes=[rank_epsilon_squared(h, len(groups) - 1, n, alpha)],
        model=ranked.tables,
        answers=rank_comparisons(question, ranked.fit, tie_factor * n * (n + 1) / 12),
        observed=ranked.observed,
        routes=[
            Routes().exact("H", h, (n - 1) * ranked.r_squared),
            *near("p_value", test.p_value, overall_test(ranked.fit, alpha).p_value),
        ],
        working=MeanRankSteps(spread=spread, tie_factor=tie_factor, middle_sum=(n + 1) / 2),
        exhibits=ranked.exhibits,
    )
    covariance = sound_ranks.uneven_covariance(ranked.values, ranked.ranks, question.hypothesis)
    return _guarded(analysis, question, moments_of(ranked.ranks), covariance) if covariance else analysis


def _guarded(analysis: Analysis, question: Question, ranks: Moments, covariance: RankCovariance) -> Analysis:
    """The same sum of squares as in H, over what it would average with these spreads."""
    alpha = question.alpha
    inflation = sound_ranks.inflation(ranks)
    between = float(ranks.between_ss)
    expected = covariance.expected_ss * inflation
    test = f_test(between / expected, *covariance.df, alpha)
    (factor,) = question.design.factors.values()
    comparisons = [
        row
        for _, family in itertools.groupby(analysis.answers.comparisons, lambda row: row.request)
        for row in sound_ranks.own_comparisons(list(family), factor.levels, covariance, inflation, alpha)
    ]
    sound = replace(
        analysis,
        findings=findings.of_test(test, question.predictors, "brunner-munzel", alpha),
        effect_sizes=list(map(without_interval, analysis.effect_sizes)),
        answers=within_reach(comparisons, question),
    )
    assumed = ranks.between_df * float(ranks.between_ss + ranks.within_ss) / (question.sample.n - 1)
    evidence = Evidence(expected_ss=expected, error_ratio=math.sqrt(expected / assumed))
    return guarded(analysis, sound, question, "rank_spread", evidence)
