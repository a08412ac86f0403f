"""Residual, Q–Q and influence plots."""

from collections.abc import Sequence

import numpy as np

from lmreport.figures.panel import Panel, numeric
from lmreport.figures.sheet import BLUE, GREY, RED, Pen, Sheet
from lmreport.results.document import Analysis
from lmreport.results.exhibits import Curve

_GUIDE = Pen(RED, 0.8, (4, 2))


def residuals(a: Analysis, *, title: str, axes: Sequence[str]) -> Sheet:
    """`axes` name the fitted value, the normal quantile and the leverage."""
    points = a.exhibits.residuals
    assert points
    sheet, y = Sheet(135), np.array(points.standardized)
    edges = (0, 160, 305, 450) if points.leverage else (0, 232, 450)
    extent = [y, points.quantiles.y, -2, 2]
    is_one_value = np.ptp(points.fitted) <= 1e-12 * np.abs(points.fitted).max()
    x = np.arange(len(y)) + 1 if is_one_value else points.fitted
    panel = Panel(sheet, numeric([x], axes[0], ticks=4, pad=0.08), numeric(extent, title), *edges[:2])
    panel.across(0, _GUIDE)
    panel.points(x, y, BLUE)
    panel = Panel(sheet, numeric([points.quantiles.x], axes[1], ticks=4), numeric(extent), *edges[1:3])
    _normal_plot(panel, points.quantiles, 1)
    if points.leverage and a.fit:
        most = 1.1 * max(points.leverage)
        panel = Panel(sheet, numeric([0, most], axes[2], ticks=3, pad=0), numeric(extent), *edges[2:])
        panel.across(0, Pen(GREY, 0.5))
        h = np.linspace(0.01, min(most, 0.99), 60)
        contour = np.sqrt(a.fit.rank * (1 - h) / h) * np.array([[1], [-1]])  # where Cook's distance is 1
        panel.lines(h, np.where((panel.y_axis.low < contour) & (contour < panel.y_axis.high), contour, np.nan), _GUIDE)
        panel.points(points.leverage, y, BLUE)
    return sheet


def group_effects(a: Analysis, *, title: str, axis: str, headings: Sequence[str]) -> Sheet:
    """The predicted effects of each random term against normal quantiles, ± 2 conditional SDs."""
    shown = a.exhibits.caterpillars
    across, rows = (len(shown), 1) if len(shown) < 4 else (3, 2)
    sheet = Sheet(140 * rows)
    for k, (effects, heading) in enumerate(zip(shown, headings, strict=True)):
        (row, column), curve, width = divmod(k, across), effects.quantiles, sheet.width / max(across, 1.5)
        y_axis = numeric([curve.conf_low, curve.conf_high], "" if column else title)
        left = width * column + (sheet.width - width * across) / 2
        panel = Panel(
            sheet, numeric([curve.x], axis, ticks=4), y_axis, left, left + width, heading=heading,
            floor=140 * (rows - row - 1), ceiling=140 * (rows - row),
        )  # fmt: skip
        panel.segments(curve.x, curve.conf_low, curve.x, curve.conf_high, Pen(GREY, 0.4))
        lower, upper = np.interp([-0.6745, 0.6745], curve.x, curve.y)
        _normal_plot(panel, curve, (upper - lower) / 1.349)
    return sheet


def _normal_plot(panel: Panel, curve: Curve, slope: float) -> None:
    ends = np.clip([curve.x[0] * slope, curve.x[-1] * slope], panel.y_axis.low, panel.y_axis.high)
    panel.lines(ends / slope if slope else [curve.x[0], curve.x[-1]], ends, _GUIDE)
    panel.points(curve.x, curve.y, BLUE)
