"""The points and fitted curves that the figures show."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from lmreport.analyses.parts.describe import Cells, split
from lmreport.arrays import Floats, Ints, evenly
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.errors import UserError
from lmreport.formula.terms import Atom
from lmreport.inference.fit import Fit
from lmreport.inference.grid import Functions, grid
from lmreport.inference.infer import estimate_each
from lmreport.results.exhibits import Curve, Exhibits, Scatter

MOST_POINTS = 1500
_MOST_PROFILES = 100
_MOST_PANELS = 6
_MOST_SERIES = 8
_STEPS = 41


def drawn_rows(n: int) -> Ints:
    """All rows, or a seeded random choice of them."""
    return np.arange(n) if n <= MOST_POINTS else np.sort(np.random.default_rng(1).choice(n, MOST_POINTS, False))


def drawn_values(parts: Sequence[Floats]) -> list[list[float]]:
    """Of a large group, evenly spaced order statistics: they keep its shape and both its extremes."""
    total = sum(map(len, parts))
    return [np.sort(part)[evenly(len(part), max(5, len(part) * MOST_POINTS // total))].tolist() for part in parts]


def profiles(wide: Floats) -> list[list[float]]:
    """Of many subjects, some that are spread evenly over the list."""
    return [row.tolist() for row in wide[evenly(len(wide), _MOST_PROFILES)]]


def of_cells(fit: Fit, cells: Cells, alpha: float) -> Exhibits:
    """Each cell's values, and the model's mean for it."""
    design = fit.design
    functions = grid(design, dict(zip(cells.factors, cells.codes.T, strict=True)), {})
    are_sums = len(cells.factors) == len(design.factors) and not design.numerics
    return Exhibits(
        points=drawn_values(cells.values),
        fitted=curve_of(fit, np.arange(len(functions), dtype=float), functions, alpha),
        sums=[np.flatnonzero(row * fit.basis.is_kept).tolist() for row in functions] if are_sums else [],
    )


def scatters(fit: Fit, alpha: float) -> list[Scatter]:
    """The response against each of the first numeric columns."""
    sources = (transform.sources for transform in fit.design.numerics.values())
    columns = {name: column.values for each in sources for name, column in each.items()}
    rows = drawn_rows(len(fit.response))
    panels = []
    for name in list(columns)[:_MOST_PANELS]:
        scatter = Scatter(column=name, x=columns[name][rows].tolist(), y=fit.response[rows].tolist())
        with suppress(UserError):  # a transformation may be undefined between the data: then draw no curve
            scatter = _with_curves(scatter, fit, columns[name], alpha, is_alone=len(columns) == 1)
        panels.append(scatter)
    return panels


def straight_line(fit: Fit, alpha: float, marks: Sequence[float] = (), new_variance: float | None = None) -> Scatter:
    """A simple regression, on the scale of its predictor as the formula transforms it."""
    ((atom, transform),) = fit.design.numerics.items()
    x = transform.values[0]
    rows = drawn_rows(len(x))
    reach = [*fit.design.sample.span(x), *marks]
    along = np.linspace(min(reach), max(reach), _STEPS)
    line = curve_of(fit, along, fit.design.functions({}, {atom: along[None]}), alpha, new_variance)
    return Scatter(column=atom.text, x=x[rows].tolist(), y=fit.response[rows].tolist(), curves=[line], marks=[*marks])


def curve_of(fit: Fit, x: Floats, functions: Functions, alpha: float, new_variance: float | None = None) -> Curve:
    at = estimate_each(fit.estimates, functions).columns(alpha)
    mean = at["estimate"]
    curve = Curve(x=x.tolist(), y=mean.tolist(), conf_low=at["conf_low"].tolist(), conf_high=at["conf_high"].tolist())
    if new_variance is None:
        return curve
    margin = at["critical"] * np.sqrt(at["std_error"] ** 2 + new_variance)
    return replace(curve, pred_low=(mean - margin).tolist(), pred_high=(mean + margin).tolist())


def _with_curves(scatter: Scatter, fit: Fit, x: Floats, alpha: float, *, is_alone: bool) -> Scatter:
    design = fit.design
    rows = drawn_rows(len(x))
    series = _series(design, scatter.column)
    codes = design.factors[series].codes if series else np.zeros(len(x), dtype=int)
    if series:
        scatter = replace(scatter, series=series.text, series_of=codes[rows].tolist())
    curves = []
    for code, values in enumerate(split(x, codes)):
        along = np.linspace(*design.sample.span(values), _STEPS)
        functions = grid(design, {series: np.array([code])} if series else {}, {scatter.column: along})
        curves.append(curve_of(fit, along, functions, alpha))
    if all(np.isnan(line.y).all() for line in curves):
        return scatter
    if is_alone and not fit.hidden_columns and len(design.factors) == bool(series):
        return replace(scatter, curves=curves)
    held = grid(design, {series: codes[rows]} if series else {}, {scatter.column: x[rows]})
    shift = (held - design.matrix.rows(rows)) @ fit.estimates.coefficients
    return replace(scatter, curves=curves, adjusted=(fit.adjusted_response()[rows] + shift).tolist())


def _series(design: Design, column: str) -> Atom | None:
    """The factor to draw separate lines for: one that changes this column's slope, else the first."""
    few = [atom for atom, factor in design.factors.items() if len(factor.levels) <= _MOST_SERIES]
    terms = [term for term in design.terms.terms if any(column in atom.columns for atom in term)]
    return max(few, key=lambda atom: any(atom in term for term in terms), default=None)
