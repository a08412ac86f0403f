"""What the templates of a family need besides its results: its example, and the scale of its picture."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from lmreport.findings.family_entries import entry_of
from lmreport.findings.template_choice import template_of
from lmreport.report import numbers
from lmreport.report.environment import gettext
from lmreport.report.view import Shown
from lmreport.results.analysis import Analysis
from lmreport.results.data import Setup
from lmreport.results.family import Family
from lmreport.spec import AnalysisSpec, Spec, Variable
from lmreport.spec.outcomes import OUTCOME

Context = dict[str, Any]
_IN_OUTCOME_UNITS = ("mean", "difference", "slope", "product", "contrast")


def context(
    entry: AnalysisSpec,
    analysis: Analysis,
    spec: Spec,
    context_of: Callable[[AnalysisSpec, Analysis, str], Context],
    templates: Environment,
) -> Context:
    family = analysis.details
    assert isinstance(family, Family)
    worked = analysis.worked[0].analysis
    member = entry_of(entry, family, analysis.worked[0])
    member = member.within(family.split, [family.family[family.example].subset]) if family.split else member
    own = context_of(member, worked, f"{entry.id}-example")

    _ = gettext(spec.language)
    has_outcomes = bool(family.outcome_columns) and not family.collected.is_outcome_a_predictor
    of_any = own | {"has_outcomes": has_outcomes, "y": _any_outcome(analysis.setup, _) if has_outcomes else own["y"]}
    response_units = (
        _units(family, spec.variables) if has_outcomes else {own["unit"](worked.setup.response).striptags()}
    )

    def worked_example() -> dict[str, Markup]:
        parts: dict[str, Markup] = {}
        for is_summary in (True, False):
            template = templates.get_template(f"analyses/{template_of(worked, entry.alpha or spec.alpha)}.html")
            template.render(own, is_summary=is_summary, keep=parts.setdefault)
        return parts

    return {
        "worked_example": worked_example,
        "of_example": lambda name, whole=None: Markup(templates.get_template(name).render(of_any, whole=whole)),
        "per_sd": _needs_common_scale(family, spec.variables),
        "has_one_unit": len(_units(family, spec.variables)) <= 1,
        "has_percentages": not {"%", "percent"}.isdisjoint(response_units),
        "fine": _fine,
    }


def _any_outcome(setup: Setup, _: Callable[[str], Markup]) -> Markup:
    """The response, with a word in place of its column."""
    return _("outcome").join((setup.response or OUTCOME).split(OUTCOME))


def _units(family: Family, variables: Mapping[str, Variable]) -> set[str | None]:
    return {variables[name].unit if name in variables else None for name in family.outcome_columns}


def _needs_common_scale(family: Family, variables: Mapping[str, Variable]) -> bool:
    """Outcomes in different units share an axis only as multiples of their SDs."""
    collected = family.collected
    units = _units(family, variables)
    if collected.margin > 0 or (collected.null_value and collected.is_outcome_a_predictor):
        return False  # one line has to serve all members
    if len(units) <= 1 and (None not in units or len(family.outcome_columns) == 1):
        return False
    if not all(row.sd > 0 for row in family.family if not row.failure):
        return False
    if collected.is_outcome_a_predictor:
        return collected.measure == "slope" and any("outcome" in text for text in collected.variables)
    return collected.measure in _IN_OUTCOME_UNITS and not collected.ratio


def _fine(p_value: Shown, is_wanted: bool) -> Shown:
    """Among many tests, it matters how far below .001 a p value is."""
    if not (is_wanted and 1e-300 < p_value < 0.001):
        return p_value
    return Shown(p_value, partial(numbers.significant, digits=2))
