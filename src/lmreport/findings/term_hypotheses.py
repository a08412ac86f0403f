"""The null hypothesis of each term: in words, in means and in coefficients."""

from typing import Literal

from lmreport.findings import structure
from lmreport.findings.structure import Setting, Subscripts
from lmreport.findings.terms import setting_of_zero_means, tests_zero_means
from lmreport.results.analysis import Analysis
from lmreport.results.model import TermTest
from lmreport.results.records import Record

_MOST_SHOWN = 7

Kind = Literal[
    "nested",
    "equal_within",
    "higher_interaction",
    "equal_differences",
    "equal_slopes",
    "parallel_curves",
    "zero_means",
    "equal_means",
    "power",
    "flat_curve",
    "no_slope",
]
Coding = Literal["centred", "sum_to_zero", "ending_with_it", "without_higher", "as_fitted"]


class Hypothesis(Record, frozen=True, kw_only=True):
    kind: Kind
    term: str
    variables: list[str]
    setting: Setting
    nested: list[str]  # the variables that lie within `outer`
    outer: list[str]
    is_alone: bool
    averaged_over: list[str]
    coding: Coding  # in which its coefficients are zero
    subscripts: Subscripts  # of its coefficients


class Hypotheses(Record, frozen=True, kw_only=True):
    rows: list[Hypothesis]
    count: int
    has_several: bool


def decide(analysis: Analysis, alpha: float) -> Hypotheses:
    every = structure.questions(analysis)
    rows = {name: row for name, row in every.items() if row.df} or every  # an aliased term has no test
    order = dict.fromkeys([*(finding.term for finding in analysis.findings if finding.term in rows), *rows])
    return Hypotheses(
        rows=[_hypothesis(analysis, rows[name]) for name in list(order)[:_MOST_SHOWN]],
        count=len(rows),
        has_several=len(rows) > 1,
    )


def _hypothesis(analysis: Analysis, row: TermTest) -> Hypothesis:
    is_of_zero_means = tests_zero_means(analysis, row)
    setting = setting_of_zero_means(analysis, row) if is_of_zero_means else structure.setting_of(analysis, row)
    return Hypothesis(
        kind=_kind(analysis, row),
        term=row.term,
        variables=structure.subject_of(row),
        setting=setting,
        nested=[text for text in row.variables if text not in row.nested_in],
        outer=row.nested_in,
        is_alone=setting.kind == "alone" and not structure.is_absorbed(analysis),
        averaged_over=[*setting.factors, *setting.spread, *setting.numbers],
        coding="sum_to_zero" if _averages_zero_means(analysis, row, setting) else _coding(setting),
        subscripts=structure.subscripts_of(structure.coefficients_of(analysis, row)),
    )


def _kind(analysis: Analysis, row: TermTest) -> Kind:
    variables = structure.subject_of(row)
    if tests_zero_means(analysis, row):
        return "zero_means"
    if structure.is_nested(row) and not row.numbers and len(variables) == 2:
        return "equal_within"
    if row.nested_in:
        return "nested"
    if len(variables) > 2:
        return "higher_interaction"
    if len(variables) == 2:
        return "parallel_curves" if row.about else "equal_slopes" if row.numbers else "equal_differences"
    if row.about:
        return "flat_curve"
    if row.numbers:
        return "power" if structure.is_part_of_curve(analysis, variables[0]) else "no_slope"
    return "equal_means"


def _averages_zero_means(analysis: Analysis, row: TermTest, setting: Setting) -> bool:
    """Type III tests the means over the other factors, but the coefficients are those at their first levels."""
    others = set(structure.factors_among(analysis, analysis.setup.predictors)) - set(row.variables)
    is_additive = setting.kind in ("adjusted", "adjusted_for_many") and not setting.numbers
    return tests_zero_means(analysis, row) and structure.ss_type(analysis) == "3" and bool(others) and is_additive


def _coding(setting: Setting) -> Coding:
    if setting.spread or setting.numbers:
        return "centred"
    if setting.factors:
        return "sum_to_zero"
    if setting.kind in ("ignoring_all", "after_earlier"):
        return "ending_with_it"
    if setting.kind in ("setting_aside", "pooled"):
        return "without_higher"
    return "as_fitted"
