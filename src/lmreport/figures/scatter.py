"""The response against numeric predictors, with fitted curves, bands and coefficients."""

from collections.abc import Sequence

import numpy as np

from lmreport.arrays import Floats
from lmreport.figures.axes import Axis, numeric
from lmreport.figures.legend import series_pen, with_legend
from lmreport.figures.panel import Panel
from lmreport.figures.sheet import BLUE, COLOURS, GREY, INK, RED, FigureSheet, Pen, is_narrow
from lmreport.results.analysis import Analysis
from lmreport.results.exhibits import Curve, Scatter


def scatters(
    a: Analysis, *, title: str, columns: Sequence[str], series: str = "", labels: Sequence[str] = (), raw: bool = False
) -> FigureSheet | None:
    """A panel for each predictor. Unless `raw`, with the fit, and with the points adjusted for the other predictors."""
    shown = a.exhibits.scatters
    if not shown[0].x and (raw or not shown[0].curves):
        return None
    across, rows = (len(shown), 1) if len(shown) < 4 else (2 if len(shown) == 4 else 3, 2)
    if is_narrow():
        across = 1
        rows = len(shown)
    sheet, height = with_legend(165 if len(shown) == 1 else 140 * rows, series, labels)
    extent = [part for scatter in shown for part in _extent(scatter, raw=raw)]
    edges = [0, *(20 + (j + 1) * (sheet.width - 20) / across for j in range(across))]
    for k, (scatter, column) in enumerate(zip(shown, columns, strict=True)):
        row, place = divmod(k, across)
        x_axis = _x_axis(a, scatter, column, 7 if across == 1 else 4)
        y_axis = numeric(extent, "" if place else title)
        floor = height * (rows - row - 1) / rows
        ceiling = height * (rows - row) / rows
        panel = Panel(sheet, x_axis, y_axis, edges[place], edges[place + 1], floor=floor, ceiling=ceiling)
        for number, curve in enumerate([] if raw else scatter.curves):
            _curve(panel, curve, number)
        _points(panel, scatter, raw=raw)
        for x, row_of_table in zip(scatter.marks, a.answers.predictions, strict=False):
            panel.segments(x, row_of_table.pred_low, x, row_of_table.pred_high, Pen(RED, 0.9))
            panel.segments(x, row_of_table.conf_low, x, row_of_table.conf_high, Pen(RED, 3))
    return sheet


def line_coefficients(
    a: Analysis,
    *,
    title: str,
    column: str,
    symbol: str,
    rise: str,
    step: float,
    series: str = "",
    labels: Sequence[str] = (),
) -> FigureSheet:
    """The fitted lines, with residuals, the intercept, a step of the slope and the gaps between groups."""
    scatter = a.exhibits.model_scatter or a.exhibits.scatters[0]
    x = np.array(scatter.x)
    y = np.array(scatter.adjusted or scatter.y)
    reach = x if len(x) else np.array(scatter.curves[0].x)
    is_simple = len(a.model.coefficients) == 2 and a.model.coefficients[0].kind == "intercept"
    shows_zero = (
        is_simple and a.model.coefficients[1].kind == "slope" and bool(rise) and abs(reach.mean()) < 1.5 * np.ptp(reach)
    )
    zero = ([0.0], [a.model.coefficients[0].estimate]) if shows_zero else ([], [])
    sheet, height = with_legend(175, series, labels)
    y_axis = numeric([y, zero[1], *(curve.y for curve in scatter.curves)], title, pad=0.08)
    panel = Panel(sheet, _x_axis(a, scatter, column, 7, zero[0]), y_axis, ceiling=height)
    if len(scatter.curves) == 1 and len(x) <= 150:
        panel.stems(x, y, _at(scatter.curves[0], x), Pen(GREY, 0.5))
    _points(panel, scatter, raw=False)
    for k, curve in enumerate(scatter.curves):
        panel.lines(curve.x, curve.y, series_pen(k))
    if shows_zero:
        nearest = float(np.clip(0, reach.min(), reach.max()))
        panel.lines([0, nearest], [zero[1][0], float(_at(scatter.curves[0], nearest))], Pen(BLUE, 1, (2, 2)))
        panel.markers(*zero, colour=RED)
        left, level = panel.at(0, zero[1][0])
        panel.note(left, level + 7, f"{symbol}<sub>0</sub>", RED, float(a.model.coefficients[1].estimate > 0))
    if rise and scatter.curves:
        _slope(panel, scatter.curves[0], step, rise)
    _gaps(panel, a, scatter, symbol)
    return sheet


def _slope(panel: Panel, curve: Curve, step: float, label: str) -> None:
    start = max(curve.x[0], curve.x[0] + 0.85 * (curve.x[-1] - curve.x[0]) - step)
    low, high = curve.y[0] + (np.array([start, start + step]) - curve.x[0]) * (curve.y[-1] - curve.y[0]) / (
        np.ptp(curve.x) or 1
    )
    if np.isfinite(high):
        panel.segments(start, low, start + step, low, Pen(RED, 0.8))
        x, bottom = panel.at(start + step, low)
        _, top = panel.at(start + step, high)
        panel.sheet.arrow((x, bottom), (x, top))
        panel.note(x + 4, (bottom + top) / 2 - 3 - np.sign(top - bottom) * 4, label, RED, 0)


def _gaps(panel: Panel, a: Analysis, scatter: Scatter, symbol: str) -> None:
    """Where the lines are parallel, a dummy's coefficient is the distance from the first line to its own."""
    levels = a.setup.variables[scatter.series].levels if scatter.series else []
    for j, row in enumerate(a.model.coefficients):
        if row.kind == "difference" and row.parts[0].variable == scatter.series and not row.moderators:
            k = levels.index(str(row.parts[0].level))
            first = scatter.curves[0]
            x = first.x[0] + (first.x[-1] - first.x[0]) * 0.6 * k / len(levels)
            base = float(_at(first, x))
            left, bottom = panel.at(x, base)
            _, top = panel.at(x, base + row.estimate)
            panel.sheet.arrow((left, bottom), (left, top), INK)
            number = j + (a.model.coefficients[0].kind != "intercept")
            panel.note(left + 3, (bottom + top) / 2 - 3, f"{symbol}<sub>{number}</sub>", INK, 0)


def _at(curve: Curve, x: float | Floats) -> Floats:
    return np.asarray(np.interp(x, curve.x, curve.y))


def _x_axis(a: Analysis, scatter: Scatter, title: str, ticks: int, also: Sequence[float] = ()) -> Axis:
    variable = a.setup.variables.get(scatter.column) or a.setup.variables.get(f"`{scatter.column}`")
    origin = variable.date_origin if variable and scatter is not a.exhibits.model_scatter else None
    return numeric([scatter.x, also, *(curve.x for curve in scatter.curves)], title, ticks=ticks, date_origin=origin)


def _extent(scatter: Scatter, *, raw: bool) -> list[list[float]]:
    if raw:
        return [scatter.y]
    bands = [part for curve in scatter.curves for part in (curve.y, curve.pred_low, curve.pred_high)]
    if len(scatter.curves) == 1:
        bands += [scatter.curves[0].conf_low, scatter.curves[0].conf_high]
    return [scatter.adjusted or scatter.y, *bands]


def _points(panel: Panel, scatter: Scatter, *, raw: bool) -> None:
    x = np.array(scatter.x)
    y = np.array(scatter.y if raw else scatter.adjusted or scatter.y)
    draw = panel.tied_points if scatter.has_ties and (raw or not scatter.adjusted) else panel.points
    if not scatter.series:
        draw(x, y, INK if len(x) <= 80 else GREY)
    series = np.array(scatter.series_of)
    for k in np.unique(series).tolist():
        draw(x[series == k], y[series == k], COLOURS[k], k, among=max(len(x), 81))


def _curve(panel: Panel, curve: Curve, number: int) -> None:
    pen = series_pen(number)
    if curve.pred_low:
        panel.lines(curve.x, [curve.pred_low, curve.pred_high], Pen(pen.colour, 0.7, (3, 2)))
    panel.band(curve.x, curve.conf_low, curve.conf_high, pen.colour, 0.16)
    panel.lines(curve.x, curve.y, pen)
