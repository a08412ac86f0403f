"""Wilcoxon's signed-rank test: an intercept on the signed ranks."""

import math

import numpy as np

from lmreport.analyses.classical.on_ranks import CheckedNull, checked_null, share_findings
from lmreport.analyses.classical.pairs import OneSample, one_sample
from lmreport.analyses.parts import cautions, describe, pictures
from lmreport.analyses.parts.excerpts import excerpt
from lmreport.analyses.parts.model_tables import t_test_of
from lmreport.analyses.parts.routes import Routes, near
from lmreport.analyses.question import Question
from lmreport.arrays import Floats, Mask
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.errors import refusal
from lmreport.fits.linear import fit_linear
from lmreport.inference.coefficients import coefficient_table
from lmreport.inference.distributions.pairwise_order import kth_walsh_average
from lmreport.inference.distributions.rank_sums import signed_rank_pmf, tied_signed_rank_pmf
from lmreport.inference.ranks import ROUNDING, RankSum, mid_ranks
from lmreport.results.analysis import Analysis
from lmreport.results.data import Observed
from lmreport.results.model import ModelTables
from lmreport.results.working import SignedRankSteps


def run(question: Question) -> Analysis:
    hypothesis = question.hypothesis
    alpha = question.alpha
    data = one_sample(question)
    signed, is_ranked, tie_sum = _signed_ranks(data.values, data.magnitudes, hypothesis.null_value)
    n = len(signed)
    if n < 2:
        cause = f"Only {n} of the values differ from {hypothesis.null_value:g}."
        raise refusal(cause, "Check the data and 'null_value'.", reason="too_few")

    ordered = np.sort(data.values)
    null = _null(n, tie_sum, is_exact=n == len(ordered) < 50 and not tie_sum)
    untied = _null(len(ordered), 0, is_exact=len(ordered) < 50)
    positive = float(signed[signed > 0].sum())
    checked = CheckedNull(null)
    if n < 50:
        checked = checked_null(null, positive, lambda: tied_signed_rank_pmf(signed), question)
    null = checked.null
    test = untied.located(null.test("V", positive, hypothesis), lambda k: kth_walsh_average(ordered, k), hypothesis)
    z = (positive - null.total / 2) / null.sd

    design = Design(data.design.terms, data.design.sample.take(is_ranked))
    fit = fit_linear(design, signed)
    (mean,) = coefficient_table(fit, alpha)
    return Analysis(
        setup=describe.setup(question),
        family="signed_rank",
        findings=share_findings(null.as_share(test, hypothesis), question, "classical"),
        cautions=[*cautions.of_discrete_test(test), *checked.doubts],
        headline=test,
        effect_sizes=[null.rank_biserial(positive, alpha)],
        model=ModelTables(coefficients=[mean]),
        observed=_observed(data, alpha),
        routes=[
            Routes().exact("z", z, n * mean.estimate / math.sqrt(fit.solution.residual_ss + n * mean.estimate**2)),
            *near("p_value", test.p_value, t_test_of(mean, hypothesis.against_zero).p_value),
        ],
        working=SignedRankSteps(
            ranked_count=n,
            zero_count=len(ordered) - n,
            positive_count=int(np.sum(signed > 0)),
            tie_sum=tie_sum,
            negative_sum=null.total - positive,
            expected_sum=null.total / 2,
            null_sd=null.sd,
            z_statistic=z,
            p_uncorrected=hypothesis.p_of_z(z),
            p_approximate=checked.p_approximate,
        ),
        exhibits=replace(
            data.exhibits(),
            null=null.curve(positive),
            ranks=pictures.drawn_values([signed]),
            design=excerpt(design, fit.coefficients()),
        ),
    )


def _observed(data: OneSample, alpha: float) -> Observed:
    observed = data.observed(alpha)
    return replace(
        observed,
        groups=list(map(describe.with_quartiles, observed.groups, data.sides.values())),
        differences=describe.with_quartiles(data.summary(alpha), data.values),
    )


def _signed_ranks(values: Floats, magnitudes: Floats, centre: float) -> tuple[Floats, Mask, float]:
    shifted, magnitudes = values - centre, magnitudes + abs(centre)
    is_ranked = np.abs(shifted) > ROUNDING * magnitudes
    if not is_ranked.any():
        return shifted[is_ranked], is_ranked, 0.0
    ranks = mid_ranks(np.abs(shifted[is_ranked]), magnitudes[is_ranked])
    return ranks.values * np.sign(shifted[is_ranked]), is_ranked, ranks.tie_sum


def _null(n: int, tie_sum: float, *, is_exact: bool) -> RankSum:
    sd = math.sqrt(n * (n + 1) * (2 * n + 1) / 24 - tie_sum / 48)
    return RankSum(n * (n + 1) / 2, sd, signed_rank_pmf(n) if is_exact else None)
