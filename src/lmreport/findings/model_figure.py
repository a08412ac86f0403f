"""The figure that draws a model's coefficients on the data."""

import math
from collections.abc import Sequence
from typing import Literal

from lmreport.findings import structure
from lmreport.results.analysis import Analysis
from lmreport.results.digits import AsTyped
from lmreport.results.exhibits import Scatter
from lmreport.results.records import Record

_MOST_RESIDUALS = 150


class Lines(Record, frozen=True, kw_only=True):
    scatter: Scatter
    slope: str  # the number of the coefficient that is drawn as a step; empty if there is none
    step: AsTyped
    is_unit_step: bool
    has_residuals: bool
    has_group_effects: bool  # which a point's distance from the line then holds too
    has_differences: bool
    has_others: bool  # predictors that the figure holds at their means


class ModelFigure(Record, frozen=True, kw_only=True):
    arrows: Literal["from_zero", "from_intercept", "from_first_group"] | None  # in a figure of groups, if it is drawn
    lines: Lines | None


def decide(analysis: Analysis, alpha: float) -> ModelFigure:
    exhibits = analysis.exhibits
    scatter = exhibits.model_scatter or next(iter(exhibits.scatters), None)
    lines = _lines(analysis, scatter) if scatter and scatter.curves else None
    if structure.is_absorbed(analysis):  # the arrows would have nowhere to start
        return ModelFigure(arrows=None, lines=lines)
    if structure.lacks_intercept(analysis):
        return ModelFigure(arrows="from_zero", lines=lines)
    return ModelFigure(arrows="from_intercept" if exhibits.sums else "from_first_group", lines=lines)


def _lines(analysis: Analysis, scatter: Scatter) -> Lines:
    slopes = [
        each.number
        for each in structure.numbered(analysis)
        if each.coefficient.kind == "slope"
        and structure.variables_of(each.coefficient) == [scatter.column]
        and set(each.coefficient.moderators) <= {scatter.series}
    ]
    step = _round_step(scatter.x or scatter.curves[0].x) if slopes else 1.0
    return Lines(
        scatter=scatter,
        slope=slopes[0] if slopes else "",
        step=step,
        is_unit_step=step == 1,
        has_residuals=not scatter.series and 0 < len(scatter.x) <= _MOST_RESIDUALS,
        has_group_effects=bool(analysis.random.groupings),
        has_others=len(structure.columns_of(analysis, analysis.setup.predictors)) > 1 + bool(scatter.series),
        has_differences=any(
            row.kind == "difference" and not row.moderators and row.parts[0].variable == scatter.series
            for row in analysis.model.coefficients
        ),
    )


def _round_step(values: Sequence[float]) -> float:
    """A round number near a fifth of the values' range."""
    if set(values) == {0, 1}:  # a part of a dummy's step stands for no case
        return 1.0
    fifth = (max(values) - min(values)) / 5 or 1.0
    unit = 10.0 ** math.floor(math.log10(fifth))
    return unit * max(size for size in (1, 2, 5) if size * unit <= fifth * 1.001)
