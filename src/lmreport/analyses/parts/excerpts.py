"""A few rows of a design matrix. They are of typical cases, since a real row would be someone's record."""

import math
from collections.abc import Sequence

import numpy as np

from lmreport.arrays import Floats, Mask
from lmreport.design.fixed import Design
from lmreport.errors import UserError
from lmreport.inference.coefficients import parts_of
from lmreport.inference.grid import Point
from lmreport.results.exhibits import Excerpt

_CASES = 6
_COLUMNS = 7
_QUARTILES = (0.25, 0.5, 0.75)


def typical_cases(*designs: Design) -> list[Point]:
    """The first cells of the factors, so that the dummies show their pattern, with round values near the quartiles."""
    sample = designs[0].sample
    levels = _first_cells(designs[0])
    others = {factor.name: 0 for design in designs[1:] for factor in design.factors.values()}
    sources = {name: column for d in designs for t in d.numerics.values() for name, column in t.sources.items()}
    switches = {name: column.values == 1 for name, column in sources.items() if _is_switch(column.values)}
    typical = {name: _round_quartiles(column.values) for name, column in sources.items() if name not in switches}
    count = max(len(levels), len(_QUARTILES) if typical else 0, min(len(switches) + 1, _COLUMNS))
    cases = []
    for k in range(count):
        cell = others | levels[k * len(levels) // count]
        numbers = {name: values[(k + j) % len(values)] for j, (name, values) in enumerate(typical.items())}
        numbers |= _switched_on(switches, k)
        shown: dict[str, float | str] = {name: sample.factor(name).levels[code] for name, code in cell.items()}
        cases.append(Point(shown=shown, levels=cell, numbers=numbers))
    return [case for case in cases if all(_is_defined(case, design) for design in designs)]


def excerpt(design: Design, coefficients: Floats | None = None, cases: Sequence[Point] | None = None) -> Excerpt:
    """With `coefficients`, each row comes with its fitted value."""
    cases = typical_cases(design) if cases is None else cases
    rows = rows_of(design, cases)
    columns = design.columns[:_COLUMNS]
    return Excerpt(
        levels=[[str(case.shown[factor.name]) for factor in design.factors.values()] for case in cases],
        fitted=[] if coefficients is None else _fitted(rows, coefficients),
        columns=[parts_of(design, column) for column in columns],
        values=rows[:, : len(columns)].tolist(),
        columns_left_out=design.p - len(columns),
    )


def rows_of(design: Design, cases: Sequence[Point]) -> Floats:
    return np.array([case.row_of(design, centred=False)[0] for case in cases]).reshape(len(cases), design.p)


def _fitted(rows: Floats, coefficients: Floats) -> list[float]:
    fitted = rows @ coefficients
    is_rounding_error = np.abs(fitted) < 1e-13 * (np.abs(rows) @ np.abs(coefficients)).max(initial=0)
    return list(np.where(is_rounding_error, 0.0, fitted).tolist())


def _first_cells(design: Design) -> list[dict[str, int]]:
    cells = design.cells[1]
    order = np.lexsort(cells.T)[:_CASES] if design.factors else [0]
    names = [factor.name for factor in design.factors.values()]
    return [dict(zip(names, cells[cell].tolist(), strict=True)) for cell in order]


def _is_switch(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _switched_on(switches: dict[str, Mask], count: int) -> dict[str, float]:
    """The first 0/1 predictors at 1, so that each shows, and their products. Quartiles would hide a rare one.

    Two that are never 1 together, such as dummies of one factor, are not so here either: the later one prevails.
    """
    on: list[str] = []
    for name in reversed(list(switches)[:count]):
        if all((switches[name] & switches[other]).any() for other in on):
            on.append(name)
    return {name: float(name in on) for name in switches}


def _round_quartiles(values: Floats) -> list[float]:
    """To the first digit of the SD; finer where that would leave the range, and so perhaps a logarithm's domain."""
    ordered = np.sort(values)  # several times quicker than np.quantile
    quartiles = [float(ordered[round(share * (len(values) - 1))]) for share in _QUARTILES]
    decimals = -math.floor(math.log10(values.std() or 1))
    if quartiles[0] < quartiles[-1] and round(quartiles[0], decimals) == round(quartiles[-1], decimals):
        decimals = -math.floor(math.log10((quartiles[-1] - quartiles[0]) / 2))  # the SD is too coarse for a long tail
    low, high = values.min(), values.max()
    rounded = []
    for quartile in quartiles:
        candidates = (round(quartile, decimals + more) for more in range(17))
        rounded.append(next((value for value in candidates if low <= value <= high), quartile))
    return rounded


def _is_defined(case: Point, design: Design) -> bool:
    try:
        case.row_of(design)
    except UserError:
        return False
    return True
