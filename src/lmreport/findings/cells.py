"""What the layout of a model's cells means for its tests: nested factors, and combinations without rows."""

import re

from lmreport.findings import structure
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Caution
from lmreport.results.records import Record

_LEAST_SQUARES = ("anova", "ancova", "regression")
_MOST_IN_A_ROW = 36
_MOST_COLOURS = 8


class Assigned(Record, frozen=True, kw_only=True):
    """A factor whose level two others fix, as sequence and period fix a crossover's treatment."""

    factor: str
    by: list[str]
    cells: list[list[str]]  # the levels of those two, for each group


class Cells(Record, frozen=True, kw_only=True):
    nested: list[str] = []  # factors whose levels count as fixed, though they are often a sample, as lots are
    outer: list[str] = []  # the factors that hold them, and are tested against the scatter of rows
    mixed_formula: str = ""  # the same model with the nested levels as a sample
    empty: list[Caution] = []
    apart: list[Caution] = []  # factors whose levels do not overlap in a covariate
    assigned: Assigned | None = None


def decide(analysis: Analysis, alpha: float) -> Cells:
    assigned = _assigned(analysis)
    empty = [caution for caution in analysis.cautions if caution.code == "empty_cell"]
    apart = [caution for caution in analysis.cautions if caution.code == "no_overlap"]
    terms = analysis.model.terms
    rows = [row for row in terms if structure.is_nested(row) and not row.numbers]
    nested = list(dict.fromkeys(text for row in rows for text in row.variables if text not in row.nested_in))
    outer = list(dict.fromkeys(text for row in rows for text in row.nested_in if text not in nested))
    tested = [row for row in terms if row.df and row not in rows]
    outer = [text for text in outer if any(text in row.variables for row in tested)]
    if analysis.setup.test not in _LEAST_SQUARES or not outer:
        return Cells(empty=empty, apart=apart, assigned=assigned)
    names = [row.term for row in rows]
    fixed = [row.term for row in terms if row.term not in names]
    random = [f"(1 | {_as_grouping(name)})" for name in names]
    formula = f"{analysis.setup.response} ~ {' + '.join(fixed + random)}"
    is_whole = bool(analysis.model.fit and analysis.model.fit.has_intercept) and not structure.is_absorbed(analysis)
    return Cells(
        nested=nested,
        outer=outer,
        mixed_formula=formula if is_whole else "",
        empty=empty,
        apart=apart,
        assigned=assigned,
    )


def _assigned(analysis: Analysis) -> Assigned | None:
    """In a Latin square any two factors fix the third, so the last in the formula is taken. Nesting is not this."""
    factors = analysis.observed.factors
    cells = [group.levels for group in analysis.observed.groups]
    if len(factors) != 3 or len(cells) > _MOST_IN_A_ROW:
        return None

    def count(*places: int) -> int:
        return len({tuple(cell[k] for k in places) for cell in cells})

    for k, i, j in ((2, 0, 1), (1, 0, 2), (0, 1, 2)):
        is_fixed = count(i, j) == len(cells) and count(i, k) > count(i) and count(j, k) > count(j)
        if is_fixed and count(k) <= _MOST_COLOURS:
            return Assigned(factor=factors[k], by=[factors[i], factors[j]], cells=[[c[i], c[j]] for c in cells])
    return None


def _as_grouping(term: str) -> str:
    return re.sub(r"\bfactor\((`[^`]*`|[^()]*)\)", r"\1", term)
