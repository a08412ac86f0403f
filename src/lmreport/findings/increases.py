"""What an increase of 1 in a transformed number is in its column: in I(distance / 100), 100 m."""

from typing import Literal

from lmreport.formula.syntax import Apply, Name, Node, Number, parse
from lmreport.results.analysis import Analysis
from lmreport.results.digits import AsTyped
from lmreport.results.records import Record


class Increase(Record, frozen=True, kw_only=True):
    column: str
    size: AsTyped
    is_one: bool


Kind = Literal["doubling", "tenfold", "sd", "known_sd"]
_KINDS: dict[str, Kind] = {"log2": "doubling", "log10": "tenfold", "scale": "sd"}


class Increases(Record, frozen=True, kw_only=True):
    by_variable: dict[str, Increase]
    named: dict[str, Kind]  # where the increase has a name of its own


def decide(analysis: Analysis, alpha: float) -> Increases:
    found = {text: in_column(analysis, text) for text in analysis.setup.predictors}
    return Increases(
        by_variable={text: increase for text, increase in found.items() if increase},
        named={text: kind for text in analysis.setup.predictors if (kind := named(analysis, text))},
    )


def named(analysis: Analysis, text: str) -> Kind | None:
    variable = analysis.setup.variables[text]
    kind = _KINDS.get(variable.function) if variable.is_simple else None
    if kind != "sd":
        return kind
    column = analysis.setup.variables.get(variable.columns[0])
    is_shared = analysis.family != "family"  # each member is scaled on its own rows
    return "known_sd" if column and column.sd > 0 and is_shared and not column.date_origin else "sd"


def in_column(analysis: Analysis, text: str, times: float = 1.0) -> Increase | None:
    """For an increase of `times` in the variable. None unless that rises in a straight line with one column."""
    variable = analysis.setup.variables[text]
    if variable.function != "I" or len(variable.columns) > 1 or variable.is_zero_or_one:
        return None
    size = _size(parse(text))
    column = analysis.setup.variables.get(variable.columns[0])
    if not size > 0 or (column and column.date_origin):
        return None
    size = float(f"{size * times:.6g}")
    return Increase(column=variable.columns[0], size=size, is_one=size == 1)


def _size(node: Node) -> float:
    """0 for any other expression."""
    match node:
        case Name():
            return 1.0
        case Apply("I" | "(", (inner,)) | Apply("+", (inner, Number() | Apply("-", (Number(),)))):
            return _size(inner)
        case Apply("/", (inner, Number(divisor))):
            return _size(inner) * divisor
        case Apply("*", (inner, Number(factor)) | (Number(factor), inner)) if factor:
            return _size(inner) / factor
    return 0.0
