"""Lines across the levels of a factor: of subjects, of cell means, and of counts."""

from collections.abc import Sequence

import numpy as np

from lmreport.arrays import Floats
from lmreport.figures.axes import Axis, categorical, numeric
from lmreport.figures.legend import series_pen, with_legend
from lmreport.figures.panel import Panel
from lmreport.figures.sheet import BLUE, GREY, RED, FigureSheet, Pen, is_narrow
from lmreport.results.analysis import Analysis

_MOST_PANELS = 12


def subjects(a: Analysis, *, title: str, labels: Sequence[str], factor: str) -> FigureSheet | None:
    if not a.exhibits.profiles:
        return None
    sheet = FigureSheet(160)
    _subjects(a, sheet, title, labels, factor, sheet.width)
    return sheet


def pairs(
    a: Analysis,
    *,
    title: str,
    labels: Sequence[str],
    factor: str,
    difference: str,
    of_finding: bool = False,
    has_interval: bool = True,
) -> FigureSheet:
    """Each subject's two values, and beside them the differences."""
    assert a.observed.differences and a.headline
    sheet = FigureSheet(145)
    _subjects(a, sheet, title, labels, factor, 0.59 * sheet.width)
    values = np.array(a.exhibits.points[0])
    test = a.findings[0] if of_finding else a.headline
    y_axis = numeric([values, test.null_value, test.conf_low, test.conf_high], difference)
    panel = Panel(sheet, Axis(-1, 1.2), y_axis, 0.645 * sheet.width, floor=21 if factor else 10)
    panel.across(test.null_value, Pen(RED, 0.9, (4, 2)))
    panel.points((np.arange(len(values)) * 0.618034 % 1 - 0.9) * 0.8, values)
    if has_interval:
        panel.segments(0.6, test.conf_low, 0.6, test.conf_high, Pen(BLUE, 1.5))
    panel.markers(0.6, test.estimate, BLUE, 5.5, 3)
    return sheet


def interaction(
    a: Analysis, *, title: str, factors: Sequence[str], labels: Sequence[Sequence[str]], of_model: bool = False
) -> FigureSheet:
    """The factor with the most levels runs along the axis; the next gives the lines, the last the panels."""
    levels = [a.setup.variables[name].levels for name in a.observed.factors]
    codes = np.array(
        [[known.index(level) for known, level in zip(levels, g.levels, strict=True)] for g in a.observed.groups]
    )
    order = sorted(range(len(levels)), key=lambda k: (a.observed.factors[k] not in a.observed.within, -len(levels[k])))
    codes = np.column_stack([codes[:, order], np.zeros((len(codes), 2), dtype=int)])[:, :3]
    names = [*(factors[k] for k in order), "", ""]
    ticks = [*(labels[k] for k in order), [], []]
    values = _means_with_limits(a, of_model)
    panels = min(max(len(ticks[2]), 1), _MOST_PANELS)
    across = min(panels, 1 if is_narrow() else 3)
    rows = -(-panels // across)
    sheet, height = with_legend(rows * (165 if rows == 1 else 135), names[1], ticks[1])
    y_axis = numeric([values], title)
    count = max(len(ticks[1]), 1)
    for k in range(panels):
        row, column = divmod(k, across)
        edges = [0, *(30 + (j + 1) * (sheet.width - 30) / across for j in range(across))]
        panel = Panel(
            sheet,
            categorical(ticks[0], names[0]),
            y_axis if column == 0 else numeric([values]),
            edges[column],
            edges[column + 1],
            heading=f"{names[2]}: {ticks[2][k]}" if ticks[2] else "",
            floor=height * (rows - row - 1) / rows,
            ceiling=height * (rows - row) / rows,
        )
        for series in range(count):
            chosen = (codes[:, 2] == k) & (codes[:, 1] == series)
            line = np.full((len(ticks[0]), 3), np.nan)
            line[codes[chosen, 0]] = values[chosen]
            x = np.arange(len(line)) + (series - (count - 1) / 2) * min(0.08, 0.5 / count)
            pen = series_pen(series)
            panel.segments(x, line[:, 1], x, line[:, 2], Pen(pen.colour, 0.7))
            # One factor's levels may have no order for a line to follow.
            if len(a.observed.factors) > 1 or a.observed.within:
                panel.lines(x, line[:, 0], pen)
            panel.markers(x, line[:, 0], pen.colour, 4.5, series)
    return sheet


def assigned_cells(
    a: Analysis,
    *,
    title: str,
    across: str,
    ticks: Sequence[str],
    assigned: str,
    series: str,
    labels: Sequence[str],
    of_model: bool,
) -> FigureSheet:
    """One place for each cell that has rows, coloured by the factor that the other two fix. Panels would be gaps."""
    place = a.observed.factors.index(assigned)
    levels = a.setup.variables[assigned].levels
    codes = np.array([levels.index(group.levels[place]) for group in a.observed.groups])
    values = _means_with_limits(a, of_model)
    sheet, height = with_legend(165, series, labels)
    panel = Panel(sheet, categorical(ticks, across), numeric([values], title), ceiling=height)
    for code in range(len(levels)):
        x = np.flatnonzero(codes == code)
        pen = series_pen(code)
        panel.segments(x, values[x, 1], x, values[x, 2], Pen(pen.colour, 0.7))
        panel.markers(x, values[x, 0], pen.colour, 4.5, code)
    return sheet


def _means_with_limits(a: Analysis, of_model: bool) -> Floats:
    if of_model and (fitted := a.exhibits.fitted) and fitted.is_known:
        return np.array([fitted.y, fitted.conf_low, fitted.conf_high]).T
    values = np.array([(g.mean, g.conf_low, g.conf_high) for g in a.observed.groups])
    values[[g.n < 3 for g in a.observed.groups], 1:] = np.nan  # the interval of two values would flatten the rest
    if of_model and fitted:  # a cell's own interval would ignore what the model allows for
        values[:, 1:] = np.nan
    return values


def counts(a: Analysis, *, title: str, factors: Sequence[str], labels: Sequence[Sequence[str]]) -> FigureSheet:
    """Observed counts on a log scale, where the model's lines are parallel."""
    observed, expected = np.array([(c.observed, c.expected) for c in a.observed.counts]).T.reshape(
        2, -1, len(labels[-1])
    )
    observed = np.log(np.where(observed > 0, observed, np.nan))[:8]
    expected = np.log(expected)[:8]
    sheet, height = with_legend(165, factors[0], labels[0][:8] if len(labels) > 1 else [])
    panel = Panel(sheet, categorical(labels[-1], factors[-1]), numeric([observed, expected], title), ceiling=height)
    for k, (seen, fitted) in enumerate(zip(observed, expected, strict=True)):
        x = np.arange(len(seen)) + (k - (len(observed) - 1) / 2) * 0.04
        pen = series_pen(k)
        panel.lines(x, fitted, pen)
        panel.segments(x, fitted, x, seen, Pen(pen.colour, 0.5))
        panel.markers(x, seen, pen.colour, 4.5, k)
    return sheet


def _subjects(a: Analysis, sheet: FigureSheet, title: str, labels: Sequence[str], factor: str, right: float) -> None:
    wide = np.array(a.exhibits.profiles)
    panel = Panel(sheet, categorical(labels, factor), numeric([wide], title), 0, right)
    x = np.arange(wide.shape[1])
    panel.traces(x, wide, Pen(GREY, 0.6, opacity=0.8))
    if wide.size <= 200:
        panel.points(x, wide, among=100)
