"""The table of quantities that were computed in two ways."""

from typing import Literal

from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Route
from lmreport.results.model import Part
from lmreport.results.records import Record


class Row(Record, frozen=True, kw_only=True):
    route: Route
    kind: Literal["whole", "of_column", "of_term", "of_stratum", "between_subjects", "one_sided"]
    parts: list[Part] = []
    variables: list[str] = []


class Routes(Record, frozen=True, kw_only=True):
    rows: list[Row]
    has_effects: bool  # a group's random effects, which are left out with all that is individual


def decide(analysis: Analysis, alpha: float) -> Routes:
    return Routes(
        rows=[_row(analysis, route, position) for position, route in enumerate(analysis.routes)],
        has_effects=any(route.name == "effect" for route in analysis.routes),
    )


def _is_one_sided(analysis: Analysis) -> bool:
    test = analysis.headline
    return test is not None and test.symbol != "F" and test.alternative != "two-sided"


def _row(analysis: Analysis, route: Route, position: int) -> Row:
    if route.name == "effect" and analysis.random.shrinkage:  # these come first
        return Row(route=route, kind="of_column", parts=analysis.random.shrinkage.effects[position])
    if route.name == "p_value" and not route.term and _is_one_sided(analysis):
        return Row(route=route, kind="one_sided")
    if route.name == "coefficient":
        parts = next(row.parts for row in analysis.model.coefficients if row.term == route.term)
        return Row(route=route, kind="of_column", parts=parts)
    if term := next((row for row in analysis.model.terms if row.term == route.term), None):
        return Row(route=route, kind="of_term", variables=term.variables)
    if route.term:
        return Row(route=route, kind="of_stratum")
    return Row(route=route, kind="between_subjects" if route.name == "error_ss" else "whole")
