"""The Mann–Whitney test: one dummy on the ranks."""

import math

import numpy as np

from lmreport.analyses.classical import sound_ranks
from lmreport.analyses.classical.guard import guarded
from lmreport.analyses.classical.on_ranks import CheckedNull, checked_null, ranked_groups, share_findings
from lmreport.analyses.parts import cautions, describe
from lmreport.analyses.parts.model_tables import t_test_of
from lmreport.analyses.parts.routes import Routes, near
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.inference.distributions.pairwise_order import kth_difference
from lmreport.inference.distributions.rank_sums import mann_whitney_pmf, tied_mann_whitney_pmf
from lmreport.inference.effect_sizes import rank_biserial
from lmreport.inference.moments import moments_of
from lmreport.inference.nulls import t_critical
from lmreport.inference.ranks import RankSum, mid_ranks
from lmreport.results.analysis import Analysis
from lmreport.results.records import ABSENT
from lmreport.results.working import Evidence, MannWhitneySteps

_MOST_TO_CHECK = 60  # rows; the work of the exact p value with ties grows with their fourth power


def run(question: Question) -> Analysis:
    hypothesis = question.hypothesis
    alpha = question.alpha
    (factor,) = question.design.factors.values()
    is_later = factor.codes == 1
    shift = hypothesis.null_value
    ranks = mid_ranks(question.y - shift * is_later, question.magnitudes + abs(shift))
    if np.ptp(ranks.values) == 0:
        raise refusal(
            "After subtracting 'null_value' all values tie.", "Check the data.", "null_value", reason="no_variation"
        )
    ranked = ranked_groups(question, ranks.values)
    earlier, later = map(np.sort, ranked.values)
    m = len(earlier)
    n = len(later)
    total = m + n

    untied = RankSum(m * n, math.sqrt(m * n * (total + 1) / 12), mann_whitney_pmf(m, n) if max(m, n) < 50 else None)
    null = RankSum(m * n, untied.sd * math.sqrt(1 - ranks.tie_sum / (total**3 - total))) if ranks.tie_sum else untied
    u = _wins(ranks.values[is_later])
    covariance = sound_ranks.uneven_covariance(ranked.values, ranked.ranks, hypothesis)
    checked = CheckedNull(null)
    if total <= _MOST_TO_CHECK and not covariance:
        checked = checked_null(null, u, lambda: tied_mann_whitney_pmf(*ranked.ranks), question)
    null = checked.null
    test = untied.located(null.test("U", u, hypothesis), lambda k: kth_difference(later, earlier, k), hypothesis)
    z = (u - m * n / 2) / null.sd
    by_model = t_test_of(ranked.tables.coefficients[1], hypothesis.against_zero)
    analysis = Analysis(
        setup=describe.setup(question),
        family="mann_whitney",
        findings=share_findings(null.as_share(test, hypothesis), question, "classical"),
        cautions=[*cautions.of_discrete_test(test), *checked.doubts],
        headline=test,
        effect_sizes=[null.rank_biserial(u, alpha)],
        model=ranked.tables,
        observed=ranked.observed,
        routes=[
            Routes().exact("z_squared", z * z, (total - 1) * ranked.r_squared),
            *near("p_value", test.p_value, by_model.p_value),
        ],
        working=MannWhitneySteps(
            pair_count=m * n,
            expected_sum=m * n / 2,
            null_sd=null.sd,
            z_statistic=z,
            tie_sum=ranks.tie_sum,
            win_share=u / (m * n),
            other_sum=m * n - u,
            p_uncorrected=hypothesis.p_of_z(z),
            p_approximate=checked.p_approximate,
        ),
        exhibits=replace(ranked.exhibits, null=null.curve(u)),
    )
    if not covariance:
        return analysis
    factor_of_variance = sound_ranks.inflation(moments_of(ranked.ranks))
    own = sound_ranks.chance_test(u / (m * n), covariance, factor_of_variance, hypothesis)
    sound = replace(
        analysis,
        findings=share_findings(replace(own, std_error=ABSENT), question, "brunner-munzel"),
        effect_sizes=[rank_biserial(own.estimate, float(t_critical(own.df[0], alpha / 2)) * own.std_error)],
    )
    evidence = Evidence(std_error=own.std_error, error_ratio=own.std_error * m * n / null.sd)
    return guarded(analysis, sound, question, "rank_spread", evidence)


def _wins(ranks: Floats) -> float:
    """U of the group that has these ranks."""
    return float(ranks.sum()) - len(ranks) * (len(ranks) + 1) / 2
