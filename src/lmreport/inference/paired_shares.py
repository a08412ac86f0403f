"""McNemar's exact test, with intervals that leave out "no difference" exactly if it rejects."""

import math
from bisect import bisect_right

import numpy as np
from msgspec import Struct
from scipy import special

from lmreport.arrays import Floats
from lmreport.inference.distributions.numerics import falling_roots, gauss_legendre
from lmreport.inference.nulls import NAN, Hypothesis
from lmreport.inference.ranks import RankSum
from lmreport.results.estimates import EffectSize, Headline
from lmreport.results.exhibits import NullCurve

_MOST_BARS = 130
_NORMAL_REACH = 7.0
_NEGLIGIBLE = 1e-14


class Changes(Struct, frozen=True, kw_only=True):
    gained: int  # pairs with the event only in the later condition
    lost: int
    pairs: int

    @property
    def discordant(self) -> int:
        return self.gained + self.lost

    @property
    def reversed(self) -> "Changes":
        return Changes(gained=self.lost, lost=self.gained, pairs=self.pairs)


def exact_test(changes: Changes, hypothesis: Hypothesis) -> Headline:
    """Its estimate is the later share minus the earlier."""
    count = changes.discordant
    area = hypothesis.tail_area
    last_rejected = bisect_right(range(count), area * (1 + 1e-12), key=lambda k: _at_most(k, count)) - 1
    low, high = hypothesis.interval(_lowest(changes, area), -_lowest(changes.reversed, area), open_end=1.0)
    return Headline(
        symbol="S",
        statistic=float(changes.gained),
        df=[],
        p_value=hypothesis.p_value(_at_most(changes.gained, count), _at_most(changes.lost, count)),
        estimate=(changes.gained - changes.lost) / changes.pairs,
        conf_low=low,
        conf_high=high,
        critical=float(count - last_rejected) if last_rejected >= 0 else NAN,
        critical_low=float(last_rejected) if last_rejected >= 0 else NAN,
        alternative=hypothesis.alternative,
        is_exact=True,
    )


def odds_ratio(changes: Changes, alpha: float) -> EffectSize:
    """Within a pair, with Clopper and Pearson's interval. It takes changes in both directions."""
    return EffectSize(
        name="odds_ratio",
        estimate=changes.gained / changes.lost,
        conf_low=_lowest_odds(changes, alpha / 2),
        conf_high=1 / _lowest_odds(changes.reversed, alpha / 2),
    )


def change_error(changes: Changes, change: float) -> float:
    """The standard error of the difference of the shares, if its true value is `change` (Tango 1998)."""
    n = changes.pairs
    linear = (2 * n - changes.gained + changes.lost) * change - changes.discordant
    lost_share = (math.sqrt(max(linear**2 + 8 * n * changes.lost * change * (1 - change), 0)) - linear) / (4 * n)
    return math.sqrt(max(2 * lost_share + change * (1 - change), 0) / n)


def null_curve(changes: Changes) -> NullCurve:
    count = changes.discordant
    pmf = np.array([math.comb(count, k) / 2**count for k in range(count + 1)]) if count < _MOST_BARS else None
    return RankSum(count, math.sqrt(count) / 2, pmf).curve(changes.gained)


def _at_most(heads: int, tosses: int) -> float:
    return float(special.betainc(tosses - heads, heads + 1, 0.5)) if heads < tosses else 1.0


def _lowest_odds(changes: Changes, tail_area: float) -> float:
    share = special.betaincinv(changes.gained, changes.lost + 1, tail_area)
    return float(share / special.betainccinv(changes.lost + 1, changes.gained, tail_area))


class _Beta(Struct, frozen=True):
    """A beta variable, stretched to run from `start` to 1. With b = 0 it is 1."""

    a: float
    b: float
    start: float = 0.0

    def above(self, value: Floats | float) -> Floats:
        return np.asarray(special.betaincc(self.a, self.b, np.minimum((value - self.start) / (1 - self.start), 1)))

    def exceeded_with(self, chance: Floats | float) -> Floats:
        unit = special.betainccinv(self.a, self.b, chance) if self.b else np.ones_like(chance)
        return np.asarray(self.start + (1 - self.start) * unit)

    @property
    def relative_spread(self) -> float:
        low, high = self.exceeded_with(np.array([0.9, 0.1]))
        return float((high - low) / (abs(low) + abs(high)))


def _lowest(changes: Changes, tail_area: float) -> float:
    """Fay and Lumbard's melded limit.

    The difference is the share of pairs that differ, times the lead of gains over losses among them. Each has a beta
    distribution whose quantiles are Clopper and Pearson's limits, and the limit is a quantile of their product.
    """
    count = changes.discordant
    others = changes.pairs - count
    if _at_most(changes.lost, count) <= tail_area:
        return _product_exceeded(_Beta(count, others + 1), _Beta(changes.gained, changes.lost + 1, -1), 1 - tail_area)
    return -_product_exceeded(_Beta(count + 1, others), _Beta(changes.lost + 1, changes.gained, -1), tail_area)


def _product_exceeded(share: _Beta, lead: _Beta, chance: float) -> float:
    """The value, not below 0, that the product exceeds with this chance."""
    narrow, wide = sorted((share, lead), key=lambda each: each.relative_spread)
    if not narrow.b:
        return max(0.0, float(wide.exceeded_with(chance)))
    # Along the normal scores of the narrower factor the integrand is smooth, also at both ends.
    nodes, weights = gauss_legendre(10)
    scores = _NORMAL_REACH * (2 * nodes - 1)
    weights = weights * np.exp(-(scores**2) / 2)

    def excess(values: Floats, _: object) -> Floats:
        possible = narrow.above(values[0])
        factors = np.maximum(narrow.exceeded_with(possible * special.ndtr(scores)), _NEGLIGIBLE**2)
        return np.array([possible * np.average(wide.above(values[0] / factors), weights=weights) - chance])

    most = share.exceeded_with(np.array([_NEGLIGIBLE])) * lead.exceeded_with(_NEGLIGIBLE)
    return float(falling_roots(excess, np.zeros(1), most, 1e-11)[0])
