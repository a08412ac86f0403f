"""The signed-rank and the Mann–Whitney test."""

import math
from typing import Literal

from lmreport.results.analysis import Analysis
from lmreport.results.digits import Count, PValue
from lmreport.results.records import ABSENT, Record
from lmreport.results.working import RankSumSteps, SignedRankSteps

Shift = Literal["shown", "too_few", "tied", "uneven"]
_SIGNS = {"two-sided": ("=", "≠"), "greater": ("≤", ">"), "less": ("≥", "<")}


class RankSums(Record, frozen=True, kw_only=True):
    kind: Shift  # whether Hodges and Lehmann's interval is told, or why not
    shows_shift: bool
    is_not_of_median: bool  # the values are so lopsided that their median tells another story
    has_ties: bool
    signs: list[str]  # of the null hypothesis and of the alternative
    p_two_sided: PValue  # by the normal approximation, without continuity correction
    negative_count: Count
    ranks_plus_one: Count


def decide(analysis: Analysis, alpha: float) -> RankSums:
    test, steps = analysis.headline, analysis.working
    assert test and isinstance(steps, RankSumSteps)
    signed = steps if isinstance(steps, SignedRankSteps) else None
    kind = _shift(analysis)
    return RankSums(
        kind=kind,
        shows_shift=kind == "shown",
        is_not_of_median=bool(signed and _departs_from_median(analysis, signed, kind)),
        has_ties=bool(steps.tie_sum or (signed and signed.zero_count)),
        signs=list(_SIGNS[test.alternative]),
        p_two_sided=math.erfc(abs(steps.z_statistic) / math.sqrt(2)),
        negative_count=signed.ranked_count - signed.positive_count if signed else ABSENT,
        ranks_plus_one=signed.ranked_count + 1 if signed else ABSENT,
    )


def _departs_from_median(analysis: Analysis, steps: SignedRankSteps, kind: Shift) -> bool:
    """A significant test points away from most of the values, or the centre's interval misses their median."""
    test, values = analysis.headline, analysis.observed.differences
    assert test and values
    surplus_above = 2 * steps.positive_count - steps.ranked_count
    is_contrary = surplus_above * steps.z_statistic < 0 and any(each.significant for each in analysis.findings)
    rounding = 1e-9 * values.sd
    is_missed = kind == "shown" and not test.conf_low - rounding <= values.median <= test.conf_high + rounding
    return is_contrary or is_missed


def _shift(analysis: Analysis) -> Shift:
    """With ties the interval can shrink to a point, or hold a null value that the test rejects."""
    test, observed = analysis.headline, analysis.observed
    assert test
    if analysis.safeguard and analysis.safeguard.is_applied:
        return "uneven"
    if math.isinf(test.conf_low) and math.isinf(test.conf_high):
        return "too_few"
    described = [observed.differences] if observed.differences else observed.groups
    rounding = 1e-9 * max(group.sd if group.sd > 0 else 0.0 for group in described)
    excludes_null = not test.conf_low - rounding <= test.null_value <= test.conf_high + rounding
    has_width = test.conf_high - test.conf_low > rounding
    ends_at_zero = test.null_value and min(abs(test.conf_low), abs(test.conf_high)) <= rounding  # the test may reject 0
    return "shown" if has_width and not ends_at_zero and excludes_null == analysis.findings[0].significant else "tied"
