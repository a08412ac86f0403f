"""Standardized effect sizes, each with a two-sided interval."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.inference.distributions import noncentral
from lmreport.results.estimates import EffectSize


def hedges_g(difference: float, sd: float, std_error: float, df: float, alpha: float) -> EffectSize:
    # With one df the mean of d is infinite, so no factor removes its bias.
    correction = noncentral.hedges_correction(df) if df > 1 else math.nan
    low, high = noncentral.t_noncentrality_interval(difference / std_error, df, 1 - alpha)
    per_t = correction * std_error / sd
    return EffectSize(
        name="hedges_g", estimate=correction * difference / sd, conf_low=low * per_t, conf_high=high * per_t
    )


def hedges_g_of_mean_variance(
    difference: float, sd: float, sd_df: float, std_error: float, df: float, alpha: float
) -> EffectSize:
    """The bias depends on the df of the SD. Welch's `df` can be far fewer, and would shrink g and its interval."""
    correction = noncentral.hedges_correction(sd_df) if sd_df > 1 else math.nan
    low, high = noncentral.t_noncentrality_interval(difference / std_error, df, 1 - alpha)
    per_t = std_error / sd
    return EffectSize(
        name="hedges_g", estimate=correction * difference / sd, conf_low=low * per_t, conf_high=high * per_t
    )


def explained_share(name: str, f: float, df: float, den_df: float, alpha: float, term: str = "") -> EffectSize:
    """η² or R²."""
    low, high = _population_share(f, df, den_df, alpha)
    return _reaching(
        EffectSize(name=name, estimate=f * df / (f * df + den_df), conf_low=low, conf_high=high, term=term)
    )


def adjusted_r_squared(f: float, df: float, den_df: float, alpha: float) -> EffectSize:
    """Nearly unbiased, so the interval of the population's share belongs to it. Never below 0."""
    low, high = _population_share(f, df, den_df, alpha)
    estimate = max(0.0, df * (f - 1) / (df * f + den_df))
    return _reaching(EffectSize(name="adj_r_squared", estimate=estimate, conf_low=low, conf_high=high))


def eta_and_omega(f: float, df: float, den_df: float, alpha: float, term: str = "") -> list[EffectSize]:
    """Both estimate the same share of the population's variance; ω² nearly without bias. Partial, for a term."""
    prefix = "partial_" if term else ""
    low, high = _population_share(f, df, den_df, alpha)
    estimates = {"eta_sq": f * df / (f * df + den_df), "omega_sq": max(0.0, df * (f - 1) / (df * f + den_df + 1))}
    return [
        _reaching(EffectSize(name=prefix + name, estimate=estimate, conf_low=low, conf_high=high, term=term))
        for name, estimate in estimates.items()
    ]


def chi_square_share(name: str, statistic: float, df: float, scale: float, alpha: float, most: float = 1) -> EffectSize:
    """statistic / scale, with the interval from the noncentral χ²."""
    low, high = (min(end / scale, most) for end in _noncentralities(statistic / df, df, math.inf, alpha))
    return _reaching(EffectSize(name=name, estimate=statistic / scale, conf_low=low, conf_high=high))


def rank_epsilon_squared(h: float, df: float, rows: int, alpha: float) -> EffectSize:
    """As the groups part, the variance of H falls about as that of a correlation does."""
    return _rank_share("rank_epsilon_sq", h, df, rows - 1, alpha, lambda share: (1 - share) ** 2)


def kendalls_w(statistic: float, ranks: Floats, alpha: float) -> EffectSize:
    """`ranks` is subjects × conditions. Subjects whose effects differ make W vary more, though not under H0."""
    subjects, conditions = ranks.shape
    scale = subjects * (conditions - 1)
    effect = ranks.mean(axis=0) - (conditions + 1) / 2
    residuals = ranks - ranks.mean(axis=0)
    on_average = float(np.sum(residuals**2) * (effect @ effect)) / (conditions - 1)
    excess = max(1.0, float(np.sum((residuals @ effect) ** 2)) / on_average) if on_average else 1.0

    def variance_at(share: float) -> float:
        nearness = share * scale / statistic if share * scale < statistic else 1.0
        return (1 - share) * (1 + (excess - 1) * nearness)

    return _rank_share("kendalls_w", statistic, conditions - 1, scale, alpha, variance_at)


def _rank_share(
    name: str, statistic: float, df: float, scale: float, alpha: float, variance_at: Callable[[float], float]
) -> EffectSize:
    """As in Wilson's interval, each share is tried with its own variance. A statistic below its df counts as that."""
    low, high = noncentral.bounded_share_interval(max(statistic, df), df, scale, variance_at, 1 - alpha)
    estimate = min(statistic / scale, 1.0)
    return _reaching(EffectSize(name=name, estimate=estimate, conf_low=low if statistic > df else 0.0, conf_high=high))


def _population_share(f: float, df: float, den_df: float, alpha: float) -> tuple[float, float]:
    """The interval of λ / (λ + df + den_df + 1), from the noncentral F (Smithson 2001)."""
    if not math.isfinite(f):
        return math.nan, math.nan
    low, high = _noncentralities(f, df, den_df, alpha)
    return low / (low + df + den_df + 1), high / (high + df + den_df + 1)


def _noncentralities(f: float, df: float, den_df: float, alpha: float) -> tuple[float, float]:
    """An F below 1 is luck, not precision. Its own upper end would shrink to 0, so it gets that of F = 1."""
    low, high = noncentral.f_noncentrality_interval(f, df, den_df, 1 - alpha)
    return low, noncentral.f_noncentrality_interval(1, df, den_df, 1 - alpha)[1] if f < 1 else high


def _reaching(size: EffectSize) -> EffectSize:
    """With many df a sample's share overstates the population's by more than the interval's width."""
    return replace(size, conf_low=min(size.conf_low, size.estimate), conf_high=max(size.conf_high, size.estimate))


def without_interval(size: EffectSize) -> EffectSize:
    return replace(size, conf_low=math.nan, conf_high=math.nan)


def square_root(effect: EffectSize) -> EffectSize:
    return replace(
        effect, estimate=effect.estimate**0.5, conf_low=effect.conf_low**0.5, conf_high=effect.conf_high**0.5
    )


def fisher_interval(r: float, std_error: float, tail_area: float) -> tuple[float, float]:
    return correlation_interval(r, -float(special.ndtri(tail_area)) * std_error)


def correlation_interval(r: float, margin: float) -> tuple[float, float]:
    """The margin is on Fisher's scale."""
    if abs(r) >= 1:
        return math.nan, math.nan
    return math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)


def share_interval(share: float, margin: float, alternative: str = "two-sided") -> tuple[float, float]:
    """Wilson's: it leaves out ½ exactly if the share lies further from it than `margin`, and has width at 0 and 1."""
    spread = 4 * margin**2
    reach = math.sqrt(spread * (spread / 4 + share * (1 - share)))
    low = 0.0 if alternative == "less" or share == 0 else (share + spread / 2 - reach) / (1 + spread)
    high = 1.0 if alternative == "greater" or share == 1 else (share + spread / 2 + reach) / (1 + spread)
    return low, high


def rank_biserial(share: float, margin: float) -> EffectSize:
    """The share on a scale from −1 to 1."""
    low, high = share_interval(share, margin)
    return EffectSize(name="rank_biserial", estimate=2 * share - 1, conf_low=2 * low - 1, conf_high=2 * high - 1)
