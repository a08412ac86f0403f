"""What the residuals say about the assumptions."""

import math

import numpy as np
from scipy import special

from lmreport.arrays import Floats, Ints
from lmreport.design.fixed import Design
from lmreport.inference.distributions.normality import shapiro_wilk
from lmreport.inference.fit import Residuals
from lmreport.inference.nulls import NAN, chi_square_tail, f_tail
from lmreport.results.exhibits import Curve, ResidualPoints
from lmreport.results.model import Diagnostics
from lmreport.results.records import ABSENT

_QUANTILES_DRAWN = 400
_UNEVEN = 0.05  # Levene's p
_TOLERATED_EXCESS = 0.3  # of Levene's F, in its SDs
_FEW_CELLS = 4  # with no more, Levene's test errs little, and a correction would cost most of its power


def examine(design: Design, residuals: Residuals, drawn: Ints) -> tuple[Diagnostics, ResidualPoints]:
    scaled = residuals.scaled
    leverage = residuals.leverage
    df = residuals.df
    n = len(scaled)
    room = np.ones(n) if leverage is None else np.where(leverage < 1 - 1e-9, 1 - leverage, math.inf)
    standardized = scaled / np.sqrt(room)
    cook = np.zeros(n) if leverage is None else standardized**2 * leverage / room / max(n - df, 1)
    influential = int(cook.argmax())
    sd_ratio, p_levene = _spread_by_cell(design.matrix.cell, scaled)
    is_by_group = p_levene < _UNEVEN or math.isinf(sd_ratio)
    judged = _by_own_spread(design.matrix.cell, standardized) if is_by_group else standardized
    outlier = int(np.nanargmax(np.abs(judged)))
    largest = float(judged[outlier])
    is_usable = np.isfinite(room) & np.isfinite(judged)
    if residuals.mirrored is not None:  # with them, any data would look symmetric
        is_usable[residuals.mirrored] = False
    usable = judged[is_usable]
    skewness, excess_kurtosis = shape(usable)
    shapiro_w, p_shapiro = normality(usable) if df > 2 else (NAN, NAN)
    trend = _correlation(residuals.fitted, scaled**2)
    diagnostics = Diagnostics(
        skewness=skewness,
        excess_kurtosis=excess_kurtosis,
        shapiro_w=shapiro_w,
        p_shapiro=p_shapiro,
        p_spread=chi_square_tail(n * trend**2, 1),
        spread_trend=trend,
        p_curvature=residuals.p_curvature,
        sd_ratio=sd_ratio,
        p_levene=p_levene,
        is_levene_corrected=math.isfinite(p_levene) and _levene_excess(np.bincount(design.matrix.cell)) > 1,
        largest_residual=largest,
        largest_residual_row=int(design.sample.row_numbers[outlier]),
        p_outlier=min(1.0, n * chi_square_tail(largest**2, 1)) if is_by_group else _outlier_p(largest, n, df),
        is_by_group=is_by_group,
        largest_cook=NAN if leverage is None else float(cook[influential]),
        largest_cook_row=int(design.sample.row_numbers[influential]),
        share_within_two_s=float(np.mean(np.abs(scaled) <= 2)),
        serial_correlation=ABSENT if leverage is None else _serial_correlation(design, scaled),
    )
    rows = np.union1d(drawn, [outlier, influential])
    points = ResidualPoints(
        fitted=residuals.fitted[rows].tolist(),
        standardized=standardized[rows].tolist(),
        cook=[] if leverage is None else np.sort(cook[rows])[::-1].tolist(),
        quantiles=quantiles(usable),
    )
    return diagnostics, points


def shape(values: Floats) -> tuple[float, float]:
    """The skewness and the excess kurtosis."""
    skewness, kurtosis = shapes(values)
    return float(skewness), float(kurtosis)


def shapes(values: Floats) -> tuple[Floats, Floats]:
    """Along the last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    squares = centred * centred
    variance = squares.mean(axis=-1)
    variance = np.where(variance > 0, variance, NAN)
    skewness = np.vecdot(squares, centred) / values.shape[-1] / variance**1.5
    return skewness, np.vecdot(squares, squares) / values.shape[-1] / variance**2 - 3


def _by_own_spread(cell: Ints, residuals: Floats) -> Floats:
    """Normal groups with unequal SDs pool to long tails. So set each residual against the other rows of its cell.

    That gives a t, which becomes the normal score with the same tail. Cells of under three rows give NaN.
    """
    counts = np.bincount(cell)
    centred = residuals - (np.bincount(cell, residuals) / counts)[cell]
    size = np.where(counts > 2, counts, NAN)[cell]
    squares = np.bincount(cell, centred**2)[cell]
    share = centred**2 * size / (size - 1) / np.where(squares > 1e-20, squares, math.inf)
    has_others = share < 1 - 1e-9  # tied values leave no spread to set the odd one against
    t = np.sqrt((size - 2) * share / np.where(has_others, 1 - share, 1))
    tail = np.maximum(special.stdtr(size - 2, -t), np.finfo(float).tiny)
    return np.asarray(-np.sign(centred) * special.ndtri(tail))


def _outlier_p(largest: float, n: int, df: int) -> float:
    """Bonferroni's bound for the largest standardized residual."""
    deleted = largest**2 * (df - 1) / (df - largest**2) if df - largest**2 > 1e-9 else math.inf
    return min(1.0, n * f_tail(deleted, 1, df - 1)) if df > 2 else NAN


def normality(values: Floats) -> tuple[float, float]:
    return shapiro_wilk(values) if 3 <= len(values) <= 5000 and np.ptp(values) > 0 else (NAN, NAN)


def quantiles(values: Floats, margins: Floats | None = None) -> Curve:
    """A normal Q–Q plot. Of many values it keeps those evenly spaced along the normal axis, so the tails stay whole."""
    n = len(values)
    ranks: Ints = np.arange(n)
    if n > _QUANTILES_DRAWN:
        reach = -special.ndtri(0.5 / n)
        ranks = np.unique((special.ndtr(np.linspace(-reach, reach, _QUANTILES_DRAWN)) * n).astype(int))
    x = special.ndtri((ranks + 0.5) / n).tolist()
    if margins is None:
        return Curve(x=x, y=np.sort(values)[ranks].tolist())
    chosen = np.argsort(values, kind="stable")[ranks]
    y, margin = values[chosen], margins[chosen]
    return Curve(x=x, y=y.tolist(), conf_low=(y - margin).tolist(), conf_high=(y + margin).tolist())


def _serial_correlation(design: Design, residuals: Floats) -> float:
    """Between neighbours in time, if a predictor is a date with one row for each."""
    for transform in design.numerics.values():
        for column in transform.sources.values():
            if column.date_origin and len(np.unique(column.values)) == len(residuals):
                ordered = residuals[np.argsort(column.values)]
                return float(ordered[1:] @ ordered[:-1] / (ordered @ ordered))
    return NAN


def _correlation(x: Floats, y: Floats) -> float:
    if min(np.ptp(x) / (np.abs(x).max() or 1), np.ptp(y) / y.max()) < 1e-12:
        return NAN
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y)))


def _spread_by_cell(cell: Ints, residuals: Floats) -> tuple[float, float]:
    """The ratio of the largest SD to the smallest, and Levene's p, over the cells with three rows or more."""
    sizes = np.bincount(cell)
    used = sizes > 2
    if (cells := int(used.sum())) < 2:
        return NAN, NAN
    distances = np.abs(residuals - (np.bincount(cell, residuals) / sizes)[cell])
    sums, squares, sizes = np.bincount(cell, distances)[used], np.bincount(cell, distances**2)[used], sizes[used]
    variances = squares / (sizes - 1)
    explained = float(np.sum(sums**2 / sizes))
    between = explained - sums.sum() ** 2 / sizes.sum()
    within = squares.sum() - explained
    df = sizes.sum() - cells
    between = max(between, 0) / _levene_excess(sizes)
    p_value = f_tail(between / (cells - 1) / (within / df), cells - 1, df) if within > 1e-12 else NAN
    return math.sqrt(variances.max() / variances.min()) if variances.min() > 1e-20 else math.inf, p_value


def _levene_excess(sizes: Ints) -> float:
    """How many times too large Levene's F is on average under equal variances; 1 where that hardly moves its p value.

    Distances from a small cell's own mean go together. With 30 cells of three, the plain test rejects 67% of the time.
    """
    sizes = sizes[sizes > 2]
    r = 1 / (sizes - 1)
    together = (np.sqrt(1 - r**2) + r * np.arcsin(r) - 1) / (math.pi / 2 - 1)  # the correlation of two distances
    excess = float(np.mean(1 + (sizes - 1) * together) / np.average(1 - together, weights=sizes - 1))
    null_sd = math.sqrt(2 / (len(sizes) - 1))
    return excess if len(sizes) > _FEW_CELLS and excess - 1 > _TOLERATED_EXCESS * null_sd else 1.0
