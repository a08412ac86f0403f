"""The fitted equation, and what its coefficients mean."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from lmreport.findings import structure
from lmreport.findings.structure import Numbered
from lmreport.results.analysis import Analysis
from lmreport.results.digits import Digits
from lmreport.results.model import Coefficient, Part
from lmreport.results.records import Record

_MOST_IN_EQUATION = 6
_MOST_EXPLAINED = 9
_MOST_REFERENCES = 4
_ROUNDING = 0.02  # of the residual SD: the most that a finer coefficient's last digit is worth

Kind = Literal[
    "grand_mean",
    "intercept",
    "intercept_of_many",
    "mean",
    "difference",
    "slope",
    "curve",
    "own_slope",
    "own_difference",
    "unidentified",
    "interaction_with_level",
    "interaction_with_number",
    "product",
]


class Reference(Record, frozen=True, kw_only=True):
    """The value of a variable at which its columns are zero."""

    kind: Literal["first_level", "origin", "polynomial", "averaged", "zero"]
    variable: str


class Summand(Record, frozen=True, kw_only=True):
    coefficient: Coefficient
    has_dummy: bool
    finer: Annotated[float | None, Digits.AS_TYPED]  # where the usual digits would not give the fitted values


class Meaning(Record, frozen=True, kw_only=True):
    kind: Kind
    number: str
    coefficient: Coefficient
    part: Part | None  # that it is about
    rest: list[Part]  # its other parts
    columns: list[str]  # of the numbers among them all
    where: list[Reference]


class Meanings(Record, frozen=True, kw_only=True):
    summands: list[Summand]
    has_finer_digits: bool
    is_cut_short: bool
    has_absorbed: bool
    explained: list[Meaning]
    has_others: bool
    has_unidentified: bool  # then a level can be set against another than the first
    holds_others_fixed: bool


def decide(analysis: Analysis, alpha: float) -> Meanings:
    table = analysis.model.coefficients
    known = [row for row in table if math.isfinite(row.estimate)]
    explained = [_meaning(analysis, each) for each in _first_of_each_term(analysis)]
    is_additive = len(structure.columns_of(analysis, analysis.setup.predictors)) > 1 and not structure.has_interactions(
        analysis
    )
    finer = _finer_estimates(analysis)
    summands = [
        Summand(coefficient=row, has_dummy=any(part.level for part in row.parts), finer=finer.get(k))
        for k, row in enumerate(table)
        if math.isfinite(row.estimate)
    ]
    return Meanings(
        summands=summands[:_MOST_IN_EQUATION],
        has_finer_digits=bool(finer),
        is_cut_short=len(known) > _MOST_IN_EQUATION,
        has_absorbed=structure.is_absorbed(analysis),
        explained=explained,
        has_others=len(explained) < len(known),
        has_unidentified=any(row.kind == "unidentified" for row in table),
        holds_others_fixed=is_additive and any(row.kind not in ("curve", "intercept") for row in table),
    )


def _finer_estimates(analysis: Analysis) -> dict[int, float]:
    """Far from zero, as years and kelvins are, a column multiplies the rounding of its coefficient. Else empty."""
    design = analysis.exhibits.design
    fit = analysis.model.fit
    table = analysis.model.coefficients[:_MOST_IN_EQUATION]
    if not design or not fit or not fit.sigma > 0 or not structure.numbers_among(analysis, analysis.setup.predictors):
        return {}
    scatter = min(fit.sigma, analysis.setup.variables[analysis.setup.response].sd)  # weights can inflate the first
    sizes = [max(map(abs, column)) or 1.0 for column in zip(*design.values, strict=True)]
    columns = [(k, row, sizes[k]) for k, row in enumerate(table[: len(sizes)]) if math.isfinite(row.estimate)]
    # The usual digits are off by up to a twentieth of the standard error.
    if not any(row.std_error * size > 4 * scatter for _, row, size in columns):
        return {}
    return {k: round(row.estimate, math.ceil(math.log10(size / scatter / _ROUNDING))) for k, row, size in columns}


def references(analysis: Analysis, variables: Sequence[str]) -> list[Reference]:
    """Where a column is zero its powers are, so they need no mention."""

    def is_power(text: str) -> bool:
        column = analysis.setup.variables[text].columns[0]
        return text.startswith(f"I({column}^") and column in variables

    return [_reference(analysis, text) for text in variables if not is_power(text)]


def _reference(analysis: Analysis, text: str) -> Reference:
    variable = analysis.setup.variables[text]
    if variable.levels:
        return Reference(kind="first_level", variable=text)
    if variable.date_origin:
        return Reference(kind="origin", variable=text)
    if variable.function == "poly" and "raw = " not in text:  # such columns average 0, and are never 0 together
        return Reference(kind="averaged", variable=text)
    return Reference(kind="polynomial" if variable.function == "poly" else "zero", variable=text)


def _first_of_each_term(analysis: Analysis) -> list[Numbered]:
    each_term = 2 if len(analysis.model.coefficients) < _MOST_EXPLAINED else 1
    seen: Counter[tuple[str, ...]] = Counter()
    chosen = []
    for each in structure.numbered(analysis):
        term = tuple(structure.variables_of(each.coefficient))
        if each.coefficient.kind != "aliased" and seen[term] < each_term:
            seen[term] += 1
            chosen.append(each)
    return chosen[:_MOST_EXPLAINED]


def _meaning(analysis: Analysis, each: Numbered) -> Meaning:
    row = each.coefficient
    part = _part_explained(analysis, row)
    held = row.moderators if row.kind in ("intercept", "difference", "slope", "interaction") else []
    if row.kind == "mean":
        held = [text for text in analysis.setup.predictors if text != row.parts[0].variable]
    return Meaning(
        kind=_kind(analysis, row),
        number=each.number,
        coefficient=row,
        part=part,
        rest=[other for other in row.parts if other != part],
        columns=structure.columns_of(analysis, structure.numbers_among(analysis, structure.variables_of(row))),
        where=references(analysis, held),
    )


def _part_explained(analysis: Analysis, row: Coefficient) -> Part | None:
    if row.kind == "own_slope":
        return next(part for part in row.parts if not part.level)
    if row.kind == "own_difference":
        term = next((each for each in analysis.model.terms if each.variables == structure.variables_of(row)), None)
        return next(part for part in reversed(row.parts) if not term or part.variable not in term.nested_in)
    return row.parts[-1] if row.parts else None


def _changes_shape(analysis: Analysis, row: Coefficient, text: str) -> bool:
    """Whether the product's other variables also multiply another term of this variable's curve."""
    summaries = analysis.setup.variables
    partners = set(structure.variables_of(row)) - {text}
    products = (set(structure.variables_of(each)) for each in analysis.model.coefficients if each.kind != "aliased")
    others = {other for product in products if partners <= product for other in product - {text}}
    is_shared = any(set(summaries[text].columns) & set(summaries[other].columns) for other in others)
    return is_shared or summaries[text].function == "poly"


def _kind(analysis: Analysis, row: Coefficient) -> Kind:
    curved = [part.variable for part in row.parts if structure.is_part_of_curve(analysis, part.variable)]
    match row.kind:
        case "own_slope" if curved:
            return "curve"
        case "interaction" if any(_changes_shape(analysis, row, text) for text in curved):
            return "curve"
        case "intercept" if not analysis.setup.predictors:
            return "grand_mean"
        case "intercept":
            return "intercept_of_many" if len(row.moderators) > _MOST_REFERENCES else "intercept"
        case "interaction":
            return "interaction_with_level" if row.parts[-1].level else "interaction_with_number"
        case "mean" | "difference" | "slope" | "curve" | "own_slope" | "own_difference" | "unidentified":
            return row.kind
    return "product"
