"""Mid-ranks in which values that are equal as decimals tie, and tests of a rank sum."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct
from scipy import special

from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.inference.effect_sizes import rank_biserial, share_interval
from lmreport.inference.nulls import NAN, Hypothesis, without_estimate
from lmreport.results.estimates import EffectSize, Headline
from lmreport.results.exhibits import NullCurve

ROUNDING = 2 * float(np.finfo(float).eps)  # relative to the size of the numbers that a value was computed from


class Ranks(Struct, frozen=True):
    values: Floats
    tie_sum: float  # Σ (t³ − t) over the sets of t tied values


def mid_ranks(values: Floats, magnitudes: Floats) -> Ranks:
    """Ranks along the last axis."""
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, -1)
    slack = ROUNDING * np.take_along_axis(magnitudes, order, -1)
    is_first = np.ones(values.shape, dtype=bool)
    is_first[..., 1:] = np.diff(ordered) > slack[..., 1:] + slack[..., :-1]
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=values.size)
    ranks = np.empty(values.shape)
    middles = np.repeat(starts % values.shape[-1] + (sizes + 1) / 2, sizes)
    np.put_along_axis(ranks, order, middles.reshape(values.shape), -1)
    return Ranks(ranks, float(np.sum(sizes.astype(float) ** 3 - sizes)))


class RankSum(Struct, frozen=True):
    """The null distribution of a statistic on 0 … total, with its mean halfway: exact with `pmf`, else normal."""

    total: float
    sd: float
    pmf: Floats | None = None
    step: float = 1.0  # between the entries of `pmf`
    side: str = "two-sided"  # the alternative; it matters only where ties make `pmf` lopsided

    def test(self, symbol: str, statistic: float, hypothesis: Hypothesis) -> Headline:
        p_value = hypothesis.p_value(self._lower_tail(statistic), self._lower_tail(self.total - statistic))
        low = self.last_rejected(hypothesis.tail_area)
        low = low if low >= 0 and (self.pmf is None or self._lower_tail(low) > 0) else NAN
        return replace(
            without_estimate(symbol, statistic, [], p_value, self.total - low),
            critical_low=low,
            alternative=hypothesis.alternative,
            null_value=hypothesis.null_value,
            is_exact=self.pmf is not None,
        )

    def last_rejected(self, tail_area: float) -> float:
        if self.pmf is None:
            return math.floor(2 * (self.total / 2 + float(special.ndtri(tail_area)) * self.sd - 0.5)) / 2
        return self.step * (float(np.searchsorted(np.cumsum(self._tail()), tail_area * (1 + 1e-12), side="right")) - 1)

    def margin(self, tail_area: float) -> float:
        """How far from one half the statistic's share of the total must lie to be significant."""
        if self.pmf is None:
            return (0.5 - float(special.ndtri(tail_area)) * self.sd) / self.total
        return 0.5 - (self.last_rejected(tail_area) + self.step / 2) / self.total

    def as_share(self, test: Headline, hypothesis: Hypothesis) -> Headline:
        """The test with what it measures as its estimate, and the interval that agrees with it."""
        share = test.statistic / self.total
        low, high = share_interval(share, self.margin(hypothesis.tail_area), hypothesis.alternative)
        return replace(test, estimate=share, conf_low=low, conf_high=high, null_value=0.5)

    def rank_biserial(self, statistic: float, alpha: float) -> EffectSize:
        return rank_biserial(statistic / self.total, replace(self, side="two-sided").margin(alpha / 2))

    def located(self, test: Headline, kth: Callable[[int], float], hypothesis: Hypothesis) -> Headline:
        """With Hodges and Lehmann's estimate and interval, given the order statistics of the pairwise values."""
        count = int(self.total)
        median = (kth((count - 1) // 2) + kth(count // 2)) / 2 if count % 2 == 0 else kth(count // 2)
        k = math.floor(self.last_rejected(hypothesis.tail_area))
        bounds = (kth(k), kth(count - 1 - k)) if k >= 0 else (-math.inf, math.inf)
        low, high = hypothesis.interval(*bounds)
        return replace(test, estimate=median, conf_low=low, conf_high=high)

    def curve(self, observed: float) -> NullCurve:
        if self.pmf is not None and (len(self.pmf) <= 130 or self.step < 1):  # ties leave gaps, which no curve follows
            sums = [self.step * k for k in range(len(self.pmf))]
            return NullCurve(x=sums, density=(self.pmf / self.pmf.max()).tolist(), is_discrete=True)
        distance = abs(observed - self.total / 2) / self.sd
        reach = min(max(4.0, 1.12 * distance if distance < 7 else 0) * self.sd, self.total / 2)
        x = np.linspace(-reach, reach, 161) + self.total / 2
        if self.pmf is None:
            density = np.exp(-(((x - self.total / 2) / self.sd) ** 2) / 2)
        else:
            density = np.interp(x, np.arange(len(self.pmf)), self.pmf / self.pmf.max())
        return NullCurve(x=x.tolist(), density=density.tolist())

    def _lower_tail(self, statistic: float) -> float:
        if self.pmf is None:
            return float(special.ndtr((statistic + 0.5 - self.total / 2) / self.sd))
        return min(1.0, float(self._tail()[: int(statistic / self.step) + 1].sum()))

    def _tail(self) -> Floats:
        """The probabilities from the end that the test looks at. Two sides go by the distance from the mean."""
        assert self.pmf is not None
        if self.side == "two-sided":
            return (self.pmf + self.pmf[::-1]) / 2
        return self.pmf if self.side == "less" else self.pmf[::-1]
