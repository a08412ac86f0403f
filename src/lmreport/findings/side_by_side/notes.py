"""What a reader must know to read a table of models rightly. Each kind is a macro in parts/side_by_side/notes.html."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from lmreport.findings.side_by_side.coefficients import Line
from lmreport.findings.side_by_side.facts import Measure, aic_sets
from lmreport.results.analysis import Analysis
from lmreport.results.model_table import TabledCoefficient, TabledModel
from lmreport.results.records import Record

_OF_ODDS = ("logistic", "ordinal")


class Note(Record, frozen=True, kw_only=True):
    kind: str
    models: list[str] = []
    row: TabledCoefficient | None = None


def of_coefficients(
    models: Sequence[TabledModel], analyses: Mapping[str, Analysis], lines: Sequence[Line], *, has_ratios: bool
) -> list[Note]:
    shown = {model.name: [row for line in lines if (row := line.cells[k].row)] for k, model in enumerate(models)}
    cells = {model.name: {line.cells[k].kind for line in lines} for k, model in enumerate(models)}
    conditions: dict[str, Callable[[TabledModel], object]] = {
        "baseline": lambda model: has_ratios and any(row.ratio and not row.parts for row in shown[model.name]),
        "thresholds": lambda model: model.test == "ordinal",
        "no_intercept": lambda model: any(row.kind == "mean" for row in shown[model.name]),
        "interaction": lambda model: _has_moderated(model, analyses[model.name], shown[model.name]),
        "sequential": lambda model: _is_sequential(analyses[model.name]),
        "aliased": lambda model: "aliased" in cells[model.name],
        "unidentified": lambda model: any(row.kind == "unidentified" for row in shown[model.name]),
        "untested": lambda model: "untested" in cells[model.name],
        "penalized": lambda model: model.is_penalized,
        "fuller": lambda model: model.is_fuller,
        "safeguarded": lambda model: (
            _has_other_errors(analyses[model.name]) and not (model.is_fuller or model.is_penalized)
        ),
        "doubtful": lambda model: is_doubtful(analyses[model.name]),
        "within_groups": lambda model: model.test in _OF_ODDS and model.groupings,
    }
    notes = [Note(kind=kind, models=[m.name for m in models if holds(m)]) for kind, holds in conditions.items()]
    notes = [note for note in notes if note.models]
    notes += [note for name, rows in shown.items() for row in rows for note in _of_hypothesis(name, row)]
    return notes + [Note(kind="odds_shift")] * _odds_can_shift(models)


def is_doubtful(analysis: Analysis) -> bool:
    has_dependent_rows = any(caution.code == "repeated_id" for caution in analysis.cautions)
    return has_dependent_rows or bool(analysis.safeguard and not analysis.safeguard.is_applied)


def of_fit(models: Sequence[TabledModel], measures: Sequence[Measure]) -> list[Note]:
    notes = []
    if shares := [measure for measure in measures if not measure.is_comparable]:
        notes.append(Note(kind=f"shares_{_difference([model for model in shares[0].cells if model])}"))
    sets = aic_sets(models)
    compared = [model for model in models if any(model.name in names for names in sets)]
    if refitted := [model.name for model in compared if model.is_refitted]:
        notes.append(Note(kind="refitted", models=refitted))
    for reason in dict.fromkeys(model.no_aic for model in models if model.no_aic):
        notes.append(Note(kind=f"no_aic_{reason}", models=[model.name for model in models if model.no_aic == reason]))
    having = [model for model in models if math.isfinite(model.aic)]
    if len({model.likelihood_as for model in having}) > 1:
        notes.append(Note(kind=f"aics_{_difference(having)}"))
    return notes


def _difference(models: Sequence[TabledModel]) -> str:
    if len({model.rows_as for model in models}) > 1:
        return "of_other_rows"
    return "of_other_responses" if len({model.response_as for model in models}) > 1 else "of_other_kinds"


def _has_moderated(model: TabledModel, analysis: Analysis, shown: Sequence[TabledCoefficient]) -> bool:
    moderated = {row.term for row in analysis.model.coefficients if row.moderators and row.parts}
    return any(row.term in moderated for row in shown)


def _has_other_errors(analysis: Analysis) -> bool:
    """A safeguard that only concerns `versus` leaves the coefficients as they are."""
    safeguard = analysis.safeguard
    return bool(safeguard and safeguard.is_applied and safeguard.kind not in ("few_groups", "few_subjects_for_ratio"))


def _is_sequential(analysis: Analysis) -> bool:
    return analysis.setup.settings.get("sum_of_squares") == "1" and len(analysis.model.terms) > 1


def _of_hypothesis(name: str, row: TabledCoefficient) -> Iterator[Note]:
    if math.isfinite(row.margin):
        yield Note(kind="equivalence", models=[name], row=row)
    if row.alternative != "two-sided":
        yield Note(kind="one_sided", models=[name], row=row)
    if row.null_value:
        yield Note(kind="null_value", models=[name], row=row)


def _odds_can_shift(models: Sequence[TabledModel]) -> bool:
    """Two models of the same odds have a coefficient in common, and not all the others."""
    terms = [(m.response_as, {row.term for row in m.coefficients if row.parts}) for m in models if m.test in _OF_ODDS]
    return any(own == other and first & second and first != second for own, first in terms for other, second in terms)
