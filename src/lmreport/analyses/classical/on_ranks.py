"""What the rank tests of groups share: the ranks by group, and the linear model of the ranks."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from msgspec import Struct

from lmreport.analyses.parts import cautions, describe, findings, pictures
from lmreport.analyses.parts.answers import answers
from lmreport.analyses.parts.excerpts import excerpt
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.fits.linear import LinearFit, fit_linear
from lmreport.inference.coefficients import coefficient_table
from lmreport.inference.ranks import RankSum
from lmreport.models.estimates import ResidualDf
from lmreport.results.data import Observed
from lmreport.results.estimates import Answers, Comparison, Headline
from lmreport.results.exhibits import Exhibits
from lmreport.results.findings import Caution, Finding
from lmreport.results.model import ModelTables
from lmreport.results.records import ABSENT


class RankedGroups(Struct, frozen=True, kw_only=True):
    values: list[Floats]  # of each group, as observed
    ranks: list[Floats]
    fit: LinearFit  # of the ranks
    r_squared: float
    observed: Observed
    tables: ModelTables
    exhibits: Exhibits


def ranked_groups(question: Question, ranks: Floats) -> RankedGroups:
    design = question.design
    alpha = question.alpha
    (factor,) = design.factors.values()
    cells = describe.cells(design.factors, question.y, alpha)
    by_group = describe.split(ranks, factor.codes)
    groups = [
        replace(describe.with_quartiles(group, values), rank_sum=float(ranked.sum()), mean_rank=float(ranked.mean()))
        for group, values, ranked in zip(cells.groups, cells.values, by_group, strict=True)
    ]
    fit = fit_linear(design, ranks)
    summary = fit.summary()
    drawn = pictures.of_cells(fit, cells, alpha)
    return RankedGroups(
        values=cells.values,
        ranks=by_group,
        fit=fit,
        r_squared=summary.r_squared,
        observed=replace(cells.observed, groups=groups),
        tables=ModelTables(fit=summary, coefficients=coefficient_table(fit, alpha)),
        exhibits=replace(drawn, ranks=pictures.drawn_values(by_group), design=excerpt(design, fit.coefficients())),
    )


class CheckedNull(Struct, frozen=True):
    null: RankSum
    doubts: list[Caution] = []
    p_approximate: float = ABSENT  # where the exact distribution took the place of the normal one


def checked_null(null: RankSum, statistic: float, pmf: Callable[[], Floats], question: Question) -> CheckedNull:
    """The exact distribution, which `pmf` gives in half steps, if only the normal one calls the result significant."""
    hypothesis = question.hypothesis

    @cache
    def exact() -> RankSum:
        return replace(null, pmf=pmf(), step=0.5, side=hypothesis.alternative)

    test = null.test("", statistic, hypothesis)
    doubts = cautions.of_approximation(test, lambda: exact().test("", statistic, hypothesis).p_value, question.alpha)
    if doubts and not question.spec.as_written:
        return CheckedNull(exact(), p_approximate=test.p_value)
    return CheckedNull(null, doubts)


def share_findings(test: Headline, question: Question, method: str) -> list[Finding]:
    """Of a test whose estimate lies between 0 and 1."""
    found = findings.of_test(test, question.predictors, method, question.alpha)
    return [replace(finding, is_bounded=True) for finding in found]


def rank_comparisons(question: Question, fit: LinearFit, rank_variance: float) -> Answers:
    """Dunn's z tests: under the null hypothesis the variance of the ranks is known."""
    root = math.sqrt(rank_variance) * fit.solution.inverse_root
    estimates = replace(fit.estimates, covariance_root=root, df=ResidualDf(math.inf))
    return within_reach(answers(question, replace(fit, estimates=estimates)).comparisons, question)


def within_reach(rows: list[Comparison], question: Question) -> Answers:
    """Mean ranks lie furthest apart where one level has all the lowest ranks, and the other all the highest."""
    (factor,) = question.design.factors.values()
    sizes = dict(zip(factor.levels, np.bincount(factor.codes).tolist(), strict=True))

    def cut(row: Comparison) -> Comparison:
        between = question.sample.n - (sizes[row.level] + sizes[row.reference]) / 2
        most = float(len(sizes) - 1 if question.test == "friedman" else between)
        return replace(row, conf_low=max(row.conf_low, -most), conf_high=min(row.conf_high, most))

    return Answers(comparisons=list(map(cut, rows)))
