"""P values and intervals read from simulated studies. Of several sets of studies, the least favourable one counts."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.inference.moments import Moments
from lmreport.inference.nulls import Hypothesis, t_critical
from lmreport.results.estimates import Comparison, Headline

_TIED = 1e-9


def share_reaching(statistics: Floats, observed: float) -> float:
    """Each row is a set of studies. The data count as one more study, so this is never zero."""
    reached = np.sum(statistics >= observed - _TIED * abs(observed), axis=1)
    return float((1 + reached.max()) / (1 + statistics.shape[1]))


def upper_limit(statistics: Floats, tail_area: float) -> float:
    """A statistic is significant exactly if it lies above this."""
    count = math.floor(tail_area * (1 + statistics.shape[1]) * (1 + 1e-12))
    return float(np.partition(statistics, -count, axis=1)[:, -count].max()) if count else math.inf


def simulated_t_test(test: Headline, statistics: Floats, hypothesis: Hypothesis) -> Headline:
    """The bootstrap t. Each tail has its own critical value, and the interval holds what the test does not reject."""
    high = upper_limit(statistics, hypothesis.tail_area)
    low = -upper_limit(-statistics, hypothesis.tail_area)
    ends = hypothesis.interval(test.estimate - high * test.std_error, test.estimate - low * test.std_error)
    tails = share_reaching(-statistics, -test.statistic), share_reaching(statistics, test.statistic)
    return replace(
        test,
        df=[],
        p_value=hypothesis.p_value(*tails),
        conf_low=ends[0],
        conf_high=ends[1],
        critical=high,
        critical_low=low,
    )


def simulated_comparisons(
    rows: Sequence[Comparison], levels: Sequence[str], studies: Sequence[Moments], alpha: float
) -> list[Comparison]:
    """One family, adjusted by its largest statistic (Westfall and Young): for Holm's method step by step."""
    place = {level: k for k, level in enumerate(levels)}
    observed = [float(_as_normal(np.array(row.statistic), np.array(row.df))) for row in rows]
    largest = np.zeros((len(studies), len(studies[0].means)))
    unadjusted, stepwise, limits = np.empty((3, len(rows)))
    order = np.argsort(observed)
    for k in order.tolist():
        pair = place[rows[k].reference], place[rows[k].level]
        own = np.stack([_as_normal(*each.welch_t(*pair)) for each in studies])
        largest = np.maximum(largest, own)
        unadjusted[k] = share_reaching(own, observed[k])
        stepwise[k] = share_reaching(largest, observed[k])
        limits[k] = upper_limit(own, alpha)
    p_values = unadjusted
    if rows[0].adjust != "none":
        limits[:] = upper_limit(largest, alpha)
        p_values = np.array([share_reaching(largest, statistic) for statistic in observed])
    if rows[0].adjust == "holm":
        p_values[order[::-1]] = np.maximum.accumulate(stepwise[order[::-1]])
    columns = zip(rows, limits.tolist(), p_values.tolist(), unadjusted.tolist(), strict=True)
    return [replace(_with_limit(row, limit), p_value=p, p_unadjusted=own_p) for row, limit, p, own_p in columns]


def within_hsus_bound(
    rows: Sequence[Comparison], levels: Sequence[str], sizes: Floats, alpha: float
) -> list[Comparison]:
    """One family. With normal errors, Welch's t never has longer tails than t on the smaller group's df (Hsu 1938).

    A limit that was found among studies with many df can be thousands of standard errors for a pair with one or two.
    """
    count = 1 if rows[0].adjust == "none" else len(rows)

    def bounded(row: Comparison) -> Comparison:
        df = float(min(sizes[levels.index(row.reference)], sizes[levels.index(row.level)])) - 1
        p_value = 2 * float(special.stdtr(df, -abs(row.statistic)))
        return replace(
            _with_critical(row, min(row.critical, float(t_critical(df, alpha / 2 / count)))),
            p_value=min(row.p_value, count * p_value),
            p_unadjusted=min(row.p_unadjusted, p_value),
        )

    return list(map(bounded, rows))


def _as_normal(t: Floats, df: Floats) -> Floats:
    """About the |z| that has the same tail, which makes statistics on different df comparable (Hill 1970)."""
    return np.asarray(np.sqrt((df - 0.5) * np.log1p(t * t / df)))


def _with_limit(row: Comparison, z: float) -> Comparison:
    return _with_critical(row, math.sqrt(row.df * math.expm1(z * z / (row.df - 0.5))))


def _with_critical(row: Comparison, critical: float) -> Comparison:
    margin = critical * row.std_error
    return replace(row, critical=critical, conf_low=row.estimate - margin, conf_high=row.estimate + margin)
