"""A correlation of two arrays and its tests, which one pair and a whole matrix share."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from lmreport.analyses.classical.sound_correlation import jackknife_error
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.inference.distributions.rank_sums import spearman_pmf
from lmreport.inference.effect_sizes import correlation_interval, fisher_interval
from lmreport.inference.nulls import NAN, Hypothesis, t_test, without_estimate
from lmreport.results.estimates import Headline
from lmreport.results.exhibits import NullCurve
from lmreport.results.records import ABSENT, is_significant

_MOST_ROWS_PERMUTED = 9
_ON_A_LINE = 1e-18  # of the variation; what is left is rounding error


class Correlated(Struct, frozen=True, kw_only=True):
    x: Floats  # values or ranks
    y: Floats
    n: int
    is_of_ranks: bool
    tie_sum: float
    sxx: float
    sxy: float
    syy: float
    r: float
    unexplained: float  # 1 − r², without its loss of digits
    permutes_ties: bool = True  # R takes their p value from t, however few the rows

    @property
    def fisher_z(self) -> float:
        return math.atanh(self.r) if abs(self.r) < 1 else NAN

    @property
    def z_error(self) -> float:
        inflation = 1 + self.r * self.r / 2 if self.is_of_ranks else 1  # Bonett and Wright (2000)
        return math.sqrt(inflation / (self.n - 3)) if self.n > 3 else NAN

    @property
    def is_permuted(self) -> bool:
        return self.is_of_ranks and self.n <= _MOST_ROWS_PERMUTED and (self.permutes_ties or not self.tie_sum)

    @property
    def is_exact(self) -> bool:
        return self.is_permuted or (self.is_of_ranks and abs(self.r) == 1)

    def without_values(self) -> "Correlated":
        """For keeping many. The tests need no values, but for counting orders."""
        return self if self.is_exact else replace(self, x=np.empty(0), y=np.empty(0))

    def by_t(self, hypothesis: Hypothesis) -> Headline:
        """Against zero."""
        return t_test(self.r, math.sqrt(self.unexplained / (self.n - 2)), self.n - 2, hypothesis.against_zero)

    def sound_error(self) -> float | None:
        """The jackknife's, where the data show that the usual one is off."""
        return None if self.is_exact else jackknife_error(self.x, self.y, self.z_error, is_of_ranks=self.is_of_ranks)


def correlated(
    x: Floats, y: Floats, *, is_of_ranks: bool, tie_sum: float = ABSENT, is_perfect: bool | None = None
) -> Correlated:
    """`is_perfect` is the verdict of a fitted line, if there is one."""
    dx = x - x.mean()
    dy = y - y.mean()
    sxx = float(dx @ dx)
    sxy = float(dx @ dy)
    syy = float(dy @ dy)
    r = sxy / math.sqrt(sxx) / math.sqrt(syy)
    unexplained = float(np.sum((dy - sxy / sxx * dx) ** 2)) / syy
    if is_perfect is None:
        is_perfect = unexplained < _ON_A_LINE
    return Correlated(
        x=x,
        y=y,
        n=len(x),
        is_of_ranks=is_of_ranks,
        tie_sum=tie_sum,
        sxx=sxx,
        sxy=sxy,
        syy=syy,
        r=math.copysign(1, r) if is_perfect else max(-1.0, min(1.0, r)),
        unexplained=0.0 if is_perfect else unexplained,
    )


def as_written(found: Correlated, hypothesis: Hypothesis) -> Headline:
    """The usual test, with Fisher's interval."""
    if found.is_permuted:
        test = _permutation_test(found, hypothesis)
    elif found.is_exact:
        test = _test_of_perfect_order(found.r, found.x, hypothesis)
    else:
        test = _fisher_test(found, hypothesis) if hypothesis.null_value else found.by_t(hypothesis)
    open_end = 1.0 if abs(found.r) < 1 and math.isfinite(found.z_error) else NAN
    low, high = hypothesis.interval(*fisher_interval(found.r, found.z_error, hypothesis.tail_area), open_end)
    return replace(
        test,
        estimate=found.r,
        std_error=ABSENT,
        conf_low=low,
        conf_high=high,
        alternative=hypothesis.alternative,
        null_value=hypothesis.null_value,
    )


def in_agreement(test: Headline, n: int, hypothesis: Hypothesis) -> Headline:
    """Near α, Fisher's interval can contradict the test. It then takes its margin from the test's critical value."""
    excludes_null = not test.conf_low <= test.null_value <= test.conf_high
    if math.isnan(test.conf_low + test.conf_high) or excludes_null == is_significant(test.p_value, hypothesis.alpha):
        return test
    if not test.is_exact:
        margin = math.asinh(test.critical / math.sqrt(n - 2))
    elif math.isfinite(test.critical):
        edge = test.critical - 6 / (n**3 - n)  # half a step before the first value that is rejected
        if abs(test.estimate) < test.critical - 1e-9:  # ties make the steps finer
            edge = max(edge, (abs(test.estimate) + test.critical) / 2)
        margin = math.atanh(edge)
    else:
        margin = math.inf
    low, high = hypothesis.interval(*correlation_interval(test.estimate, margin), 1.0)
    return replace(test, conf_low=low, conf_high=high)


def by_jackknife(found: Correlated, error: float, hypothesis: Hypothesis) -> Headline:
    on_z = t_test(found.fisher_z, error, found.n - 2, _on_fishers_scale(hypothesis))
    return replace(
        on_z,
        estimate=found.r,
        std_error=ABSENT,
        conf_low=math.tanh(on_z.conf_low),
        conf_high=math.tanh(on_z.conf_high),
        null_value=hypothesis.null_value,
    )


def permutation_curve(found: Correlated) -> NullCurve:
    values, pmf = spearman_pmf(found.x, found.y)
    return NullCurve(x=values.tolist(), density=(pmf / pmf.max()).tolist(), is_discrete=True)


def _on_fishers_scale(hypothesis: Hypothesis) -> Hypothesis:
    return replace(hypothesis, null_value=math.atanh(hypothesis.null_value))


def _fisher_test(found: Correlated, hypothesis: Hypothesis) -> Headline:
    if math.isnan(found.z_error) or math.isnan(found.fisher_z):
        raise refusal(
            "Fisher's z needs four rows, and points off the line.",
            "Remove 'null_value'.",
            "null_value",
            reason="too_few",
        )
    return t_test(found.fisher_z, found.z_error, math.inf, _on_fishers_scale(hypothesis))


def _permutation_test(found: Correlated, hypothesis: Hypothesis) -> Headline:
    """Every order of the ranks is equally likely. Ties make that lopsided, so two sides go by the distance from 0."""
    values, pmf = spearman_pmf(found.x, found.y)
    signed = np.append(values, found.r) * (-1 if hypothesis.alternative == "less" else 1)
    reaches = np.abs(signed) if hypothesis.alternative == "two-sided" else signed
    tails = np.minimum((reaches[:-1] >= reaches[:, None] - 1e-9) @ pmf, 1)
    rejected = reaches[:-1][tails[:-1] <= hypothesis.alpha * (1 + 1e-12)]
    critical = float(rejected.min()) if len(rejected) else NAN
    return replace(
        without_estimate("ρ", found.r, [], float(tails[-1]), critical), critical_low=-critical, is_exact=True
    )


def _test_of_perfect_order(rho: float, ranks: Floats, hypothesis: Hypothesis) -> Headline:
    """At ρ = ±1 t is infinite, so count the orders that reach it."""
    ties = np.unique(ranks, return_counts=True)[1]
    chance = math.exp(float(special.gammaln(ties + 1).sum()) - math.lgamma(len(ranks) + 1))
    p_value = hypothesis.p_value(1.0, chance) if rho > 0 else hypothesis.p_value(chance, 1.0)
    return replace(without_estimate("ρ", rho, [], p_value, NAN), is_exact=True)
