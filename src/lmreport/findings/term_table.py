"""The table of term tests as written, and what another type of sums of squares would change."""

import math
from typing import Literal

from lmreport.findings import structure
from lmreport.findings.terms import setting_of_zero_means, tests_zero_means
from lmreport.results.analysis import Analysis
from lmreport.results.digits import PValue
from lmreport.results.estimates import EffectSize
from lmreport.results.model import TermTest
from lmreport.results.records import Record, is_significant

_MOST_CHANGES = 8


class Row(Record, frozen=True, kw_only=True):
    test: TermTest
    degree: int  # of a polynomial, which its label would hide; else 0
    size: EffectSize | None
    with_interval: EffectSize | None


class OtherVerdict(Record, frozen=True, kw_only=True):
    variables: list[str]
    numeral: str
    p_value: PValue


class TypeOfTests(Record, frozen=True, kw_only=True):
    kind: Literal["sequential", "hierarchical", "marginal"]
    numeral: str
    is_sequential: bool
    is_fallback: bool  # Type III was asked for, but is not defined
    averages: bool  # a main effect is an average over what it interacts with
    centred: list[str]  # the numbers that were moved to their means for the terms they interact with
    centred_in_other: list[str]  # the same, where Type III is only compared with
    zero_means_at: list[str]  # the numbers held at their means where, without an intercept, means are tested against 0
    spread: list[str]  # their columns, where they enter transformed
    at_mean: list[str]  # and where they enter as they are
    uncentred: list[str]
    changed: list[OtherVerdict]
    compared: list[str]  # the numerals of the other types; a curve is tested by one type only
    # Types I and II take their hypotheses from the design alone. Where rows are correlated, two fits test others.
    is_by_design: bool
    refits_may_differ: bool
    has_covariates_first: bool  # Type I is used or compared with, in an order that need not be the formula's
    has_rivals: bool  # other programs print this table by default


class TermTable(Record, frozen=True, kw_only=True):
    rows: list[Row]
    has_several: bool
    has_sums: bool
    has_epsilon: bool
    has_own_df: bool  # else all rows share the residual's
    size_name: str
    has_sizes: bool
    has_omega: bool
    curves: list[TermTest]  # that have several rows
    errors: str  # the name of a robust covariance; else empty
    is_clustered: bool
    type: TypeOfTests


def decide(analysis: Analysis, alpha: float) -> TermTable:
    tests = analysis.model.terms
    settings = analysis.setup.settings
    name = structure.size_name(analysis)
    has_degrees = any(part.degree for row in analysis.model.coefficients for part in row.parts)
    rows = [
        Row(
            test=test,
            degree=_degree(analysis, test) if has_degrees else 0,
            size=structure.size_of(analysis, name, test.term),
            with_interval=structure.size_with_interval(analysis, test.term),
        )
        for test in tests
    ]
    has_sums = any(math.isfinite(test.sum_sq) for test in tests)
    return TermTable(
        rows=rows,
        has_several=len(rows) > 1,
        has_sums=has_sums,
        has_epsilon=any(math.isfinite(test.epsilon) for test in tests),
        has_own_df=analysis.setup.test == "repeated-anova" or not has_sums,
        size_name=name,
        has_sizes=analysis.setup.test not in ("mixed", "mmrm"),
        has_omega=any(size.name == "partial_omega_sq" for size in analysis.effect_sizes),
        curves=[curve for curve in analysis.model.curves if len(curve.variables) > 1 and math.isfinite(curve.p_value)],
        errors=settings["standard_errors"].upper() if structure.is_robust(analysis) else "",
        is_clustered="cluster" in settings,
        type=_type_of_tests(analysis, alpha),
    )


def _type_of_tests(analysis: Analysis, alpha: float) -> TypeOfTests:
    used = structure.ss_type(analysis)
    tests = list(structure.questions(analysis).values())
    others = [
        (test, OtherVerdict(variables=test.variables, numeral=structure.NUMERALS[other], p_value=p_value))
        for test in tests
        for other, p_value in test.p_other_types.items()
        if math.isfinite(p_value)
    ]
    changed = [
        other for test, other in others if is_significant(other.p_value, alpha) != is_significant(test.p_value, alpha)
    ]
    held = [structure.setting_of(analysis, row) for row in tests if row.within]
    zero_means = [setting_of_zero_means(analysis, row) for row in tests if tests_zero_means(analysis, row)]
    compared = [] if analysis.model.curves else list(dict.fromkeys(other.numeral for _, other in others))
    is_by_design = analysis.setup.test in ("mixed", "mmrm")
    speaks_of_others = bool(changed or compared) and structure.has_interactions(analysis)
    has_covariates = bool(structure.numbers_among(analysis, analysis.setup.predictors))
    tells_sequential = used == "1" or any(other.numeral == structure.NUMERALS["1"] for _, other in others)
    return TypeOfTests(
        kind="sequential" if used == "1" else "hierarchical" if used == "2" else "marginal",
        numeral=structure.NUMERALS[used],
        is_sequential=used == "1",
        is_fallback=analysis.setup.settings.get("sum_of_squares_asked", used) != used,
        averages=used == "3" and structure.has_interactions(analysis) and not any(setting.zeros for setting in held),
        centred=_centred(analysis) if used == "3" else [],
        centred_in_other=_centred(analysis) if structure.NUMERALS["3"] in compared else [],
        zero_means_at=list(dict.fromkeys(text for setting in zero_means for text in setting.numbers)),
        spread=list(dict.fromkeys(text for setting in held for text in setting.spread)),
        at_mean=list(dict.fromkeys(text for setting in held for text in setting.numbers)),
        uncentred=list(dict.fromkeys(text for setting in held for text in setting.zeros)),
        changed=changed[:_MOST_CHANGES],
        compared=compared,
        is_by_design=is_by_design,
        refits_may_differ=is_by_design and (used != "3" or speaks_of_others),
        has_covariates_first=analysis.setup.test == "repeated-anova" and has_covariates and tells_sequential,
        has_rivals=analysis.setup.test not in ("mixed", "mmrm", "repeated-anova") and not structure.is_robust(analysis),
    )


def _centred(analysis: Analysis) -> list[str]:
    """Not those whose mean is 0 as they stand, such as an orthogonal polynomial."""
    summaries = analysis.setup.variables
    moved = [
        text
        for row in analysis.model.terms
        for text in structure.numbers_among(analysis, structure.partners(analysis, row))
        if text not in row.uncentred and abs(summaries[text].mean) > 1e-9 * summaries[text].sd
    ]
    return list(dict.fromkeys(moved))


def _degree(analysis: Analysis, test: TermTest) -> int:
    parts = (part for each in structure.coefficients_of(analysis, test) for part in each.coefficient.parts)
    return max((part.degree or 0 for part in parts), default=0) if len(test.variables) == 1 else 0
