"""What a paper's Results say of each term of a model."""

import math
from typing import Literal

from lmreport.findings import comparisons, structure, terms
from lmreport.findings.lead import in_focus
from lmreport.findings.terms import Statement
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Comparison, EffectSize
from lmreport.results.findings import Finding
from lmreport.results.model import Coefficient, TermTest
from lmreport.results.records import Record

_MOST_REPORTED = 31

Kind = Literal[
    "factor",
    "zero_means",
    "number",
    "as_written",
    "interaction",
    "nested",
    "curve",
    "curve_from_zero",
    "curves_differ",
    "bend",
    "bend_from_origin",
    "last_term",
]
Estimated = Literal["nothing", "difference", "slope", "gap_of_differences", "gap_of_slopes", "coefficient", "plain"]
_BENDS: dict[str, Kind] = {"bend": "bend", "bend_from_origin": "bend_from_origin"}


class Reported(Record, frozen=True, kw_only=True):
    kind: Kind
    finding: Finding
    variables: list[str]
    estimate: Estimated = "nothing"
    along: str = ""  # the number whose slopes differ
    size: EffectSize | None = None  # given without an interval
    size_with_interval: EffectSize | None = None
    coefficient: Coefficient | None = None  # whose change in the original units can be told
    by_level: Statement | None = None
    lacking_margins: Statement | None = None
    averaged_over: list[str] = []  # the factors at whose levels a slope differs
    setting: structure.Setting | None = None  # where the test holds the numbers that matter to it


class Results(Record, frozen=True, kw_only=True):
    reported: list[Reported]
    turns: list[Statement]  # of the fitted curves
    turns_hold_others: bool
    untested: list[Statement]
    unreported_count: int
    unreported_significant: int


def decide(analysis: Analysis, alpha: float) -> Results:
    rows = structure.questions(analysis)
    tested = [finding for finding in analysis.findings if finding.kind in ("term", "curve") and finding.term in rows]
    found = in_focus(analysis, tested)
    compared = [each.rows for each in comparisons.decide(analysis, alpha).sets if each.is_whole_in_paper]
    reported = []
    for finding in found[:_MOST_REPORTED]:
        row = rows[finding.term]
        reported.append(_reported(analysis, row, finding, compared))
        if len(row.about) == 1 and (last := terms.last_of_curve(analysis, row)) and last.finding:
            kind = _BENDS.get(last.kind, "last_term")
            reported.append(Reported(kind=kind, finding=last.finding, variables=row.about, estimate="coefficient"))
    turns = [turn for finding in found[:_MOST_REPORTED] for turn in terms.turns(analysis, rows[finding.term], finding)]
    columns = structure.columns_of(analysis, analysis.setup.predictors)
    return Results(
        reported=reported,
        turns=turns,
        turns_hold_others=any(len(columns) > 1 + len(turn.others) for turn in turns),
        untested=terms.untested(analysis),
        unreported_count=len(found[_MOST_REPORTED:]),
        unreported_significant=sum(finding.significant for finding in found[_MOST_REPORTED:]),
    )


def _reported(analysis: Analysis, row: TermTest, finding: Finding, compared: list[list[Comparison]]) -> Reported:
    kind = _kind(analysis, row)
    estimate = _estimate(analysis, kind, row, finding)
    is_from_zero = kind == "zero_means" or terms.has_fixed_height(analysis)  # then a size is no share of variance
    size = None if is_from_zero else structure.size_of(analysis, structure.size_name(analysis), finding.term)
    with_interval = None
    if size and structure.rests_on_pooled_errors(analysis):
        with_interval = structure.size_with_interval(analysis, finding.term)
    is_compared = finding.significant or bool(row.nested_in) or estimate != "nothing"
    is_compared &= not _is_told_by_contrasts(analysis, finding)
    by_level = terms.effects_by_level(analysis, row, finding) if is_compared else None
    if terms.gap_of(analysis, row, finding) == "change_of_difference":
        by_level = terms.change_of_difference(analysis, row, finding)
    elif by_level and any(comparisons.are_effects_of(rows, by_level) for rows in compared):
        by_level = None
    setting = structure.setting_of(analysis, row)
    return Reported(
        kind=kind,
        finding=finding,
        variables=structure.subject_of(row),
        estimate=estimate,
        along=row.numbers[0] if estimate == "gap_of_slopes" else "",
        size=None if size == with_interval else size,
        size_with_interval=with_interval,
        coefficient=structure.coefficients_of(analysis, row)[0].coefficient if kind in ("factor", "number") else None,
        by_level=by_level,
        lacking_margins=terms.lacking_margins(analysis, row),
        averaged_over=setting.factors if kind == "number" else [],
        setting=terms.setting_of_zero_means(analysis, row) if kind == "zero_means" else setting,
    )


def _is_told_by_contrasts(analysis: Analysis, finding: Finding) -> bool:
    """Whether the spec asked for the very effects at each level that an interaction would add."""
    asked = [abs(each.estimate) for each in analysis.answers.contrasts if each.at]
    effects = finding.slopes or finding.differences
    return all(any(math.isclose(abs(effect.estimate), estimate) for estimate in asked) for effect in effects)


def _kind(analysis: Analysis, row: TermTest) -> Kind:
    variables = structure.subject_of(row)
    if terms.tests_zero_means(analysis, row):
        return "zero_means"
    if row.nested_in:
        return "nested"
    if len(variables) > 1:
        return "curves_differ" if row.about else "interaction"
    if row.about:
        return "curve_from_zero" if terms.has_fixed_height(analysis) else "curve"
    if row.numbers:
        return "as_written" if structure.is_part_of_curve(analysis, variables[0]) else "number"
    return "factor"


def _estimate(analysis: Analysis, kind: Kind, row: TermTest, finding: Finding) -> Estimated:
    if math.isnan(finding.estimate):
        return "nothing"
    if kind in ("factor", "number"):
        return "slope" if row.numbers else "difference"
    gap = terms.gap_of(analysis, row, finding)
    if gap == "change_of_difference":
        return "nothing"  # it gets a sentence of its own
    return gap if gap and gap != "change_of_slope" else "plain"
