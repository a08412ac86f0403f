"""How many digits each number gets, by what its field declares and by the record around it."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from lmreport.findings.percentages import Percentage
from lmreport.report import numbers
from lmreport.results.contrasts import Ratio
from lmreport.results.data import Group
from lmreport.results.digits import Digits
from lmreport.results.estimates import EffectSize
from lmreport.results.findings import Finding

_COUNTING = ("U", "V", "S")
_ROUNDING = 1e-6  # of a standard error


class Spelling:
    """The rules for one analysis. A value keeps the digits of its first appearance."""

    def __init__(self, alpha: float, groups: Sequence[Group], *, leading_zero: bool) -> None:
        self._alpha = alpha
        self._leading_zero = leading_zero
        self._decimals: dict[str, int] = {}
        self._mean_ranks = {f"{group.mean_rank:.11e}" for group in groups}
        if errors := sorted(group.std_error for group in groups if group.std_error > 0):
            for group in groups:  # the means of one table share their decimals
                self._agreed(group.mean, numbers.decimals_for(errors[len(errors) // 4], 2))

    def align(self, findings: Sequence[Finding]) -> None:
        """The ends of a range of means, or of a curve, stand in one sentence, and share the finer decimals."""
        for finding in findings:
            places = [place for place in finding.extremes if 0 < place.std_error < math.inf]
            wanted = [numbers.decimals_for(place.std_error, 2) for place in places]
            for place in places:
                self._agreed(place.estimate, min(max(wanted), min(wanted) + 2))

    def spell(self, value: float, digits: Digits, record: Any) -> str:
        match _in_context(digits, value, record):
            case Digits.P_VALUE:
                return numbers.p_value(value, self._alpha, leading_zero=self._leading_zero)
            case Digits.COUNT:
                return numbers.trimmed(round(value, 2), 15)
            case Digits.DF:  # a comma would be taken for the one between two of them
                return numbers.trimmed(round(value, 2), 15).replace(",", "")
            case Digits.NEAR_ZERO if value < 0.0005:
                return "&lt;&nbsp;0.001"
            case Digits.BOUNDED | Digits.NEAR_ZERO:
                return numbers.bounded(value, 3)
            case Digits.ROUTE:
                return numbers.trimmed(0.0 if abs(value) < 1e-9 * record.unit else value, 6)
            case Digits.OBSERVED if abs(value) < 1e5:
                return numbers.trimmed(value, 6)
            case Digits.OBSERVED | Digits.AS_TYPED:
                return numbers.trimmed(value, 13)
            case Digits.MULTIPLE:
                width = getattr(record, "conf_high", 0) - getattr(record, "conf_low", 0)
                return numbers.multiple(value, width, centre=getattr(record, "estimate", value))
            case Digits.MARGINS:
                telling = (round(min(each, abs(each - 1)), 12) for each in record.margins)
                return numbers.fixed(value, max(numbers.decimals_for(each, 2) for each in telling))
            case Digits.PERCENT:
                return numbers.percent(value)
            case Digits.ROUGH_PERCENT:  # a small rate needs two digits, to differ from a small alpha
                return numbers.trimmed(round(100 * value) if value >= 0.05 else 100 * value, 2 + (value > 0.99)) + "%"
            case Digits.QUANTILE if _has_round_quartiles(record):
                return numbers.trimmed(value, 15)
            case Digits.STATED:
                return numbers.fixed(value, record.decimals)
            case Digits.STATED_QUANTILE if record.date_origin and math.isfinite(value):
                return (datetime.fromisoformat(record.date_origin) + timedelta(value)).date().isoformat()
            case Digits.STATED_QUANTILE:
                return numbers.fixed(value, record.quantile_decimals)
            case Digits.FITTED:
                return numbers.fixed(value, self._shared_decimals(record.fitted))
            case Digits.CRITICAL:
                return numbers.fixed(value, 3)
            case Digits.STATISTIC:
                is_at_limit = abs(abs(value) - getattr(record, "critical", math.inf)) < 0.01
                return numbers.fixed(value, 2 + 2 * is_at_limit) if abs(value) < 1e5 else numbers.significant(value, 4)
            case Digits.TWO_DECIMALS:
                return numbers.fixed(value, 2) if abs(value) < 1e9 else numbers.significant(value, 4)
            case Digits.LOCATED | Digits.LIMIT | Digits.QUANTILE:
                return self._located(value, record, is_limit=digits is Digits.LIMIT)
            case Digits.GROUP_SD if value > 0:
                beside = self._agreed(record.mean, numbers.decimals_for(record.std_error, 2))
                return numbers.fixed(value, self._agreed(value, max(beside, numbers.decimals_for(value, 2))))
        decimals = numbers.decimals_for(value, 3 if digits is Digits.ERROR else 4)
        return numbers.fixed(value, self._agreed(value, decimals)) if value else "0"

    def _located(self, value: float, record: Any, *, is_limit: bool) -> str:
        """To two digits of the standard error; more if an interval's end would look like 0, the null or a margin.

        An estimate gets a digit that is not zero, since sentences give its direction.
        """
        centre = next(getattr(record, name) for name in ("estimate", "mean", "sd") if hasattr(record, name))
        margins = [abs(getattr(record, end, math.nan) - centre) / 2 for end in ("conf_low", "conf_high")]
        scales = [getattr(record, "std_error", math.nan), *sorted(margins), getattr(record, "sd", math.nan) / 10]
        scale = next((scale for scale in scales if 0 < scale < math.inf), 0.0)
        if not scale and isinstance(record, EffectSize):
            return numbers.fixed(value, 2)
        if not scale and f"{centre:.11e}" not in self._decimals:
            return numbers.trimmed(value, 6)
        wanted = _percent_decimals(record, scale) if isinstance(record, Percentage) else numbers.decimals_for(scale, 2)
        decimals = self._agreed(centre, wanted)
        if isinstance(record, Ratio) and 0 < value < 10.0 ** (1 - max(decimals, 0)):  # the low end of a wide interval
            return numbers.multiple(value, 0)
        null = getattr(record, "null_value", 0.0)
        most = decimals + 3
        margin = getattr(record, "margin", math.nan)
        limits = (null, 0.0, margin, -margin)
        while is_limit and value not in limits and round(value, decimals) in limits and decimals < most:
            decimals += 1
        is_estimate = not is_limit and abs(value) == abs(getattr(record, "estimate", math.nan))
        if is_estimate and abs(value) > _ROUNDING * scale and not round(value, decimals):
            return numbers.fixed(value, numbers.decimals_for(value, 1))
        interval = [getattr(record, end, math.nan) for end in ("conf_low", "conf_high")]
        return numbers.fixed(value, decimals, beside=[centre, *interval])

    def _shared_decimals(self, column: Sequence[float]) -> int:
        """Those that the values already have, as group means do; else enough for their size and their differences."""
        values = [value for value in column if value and math.isfinite(value)]
        keys = [f"{value:.11e}" for value in values]
        if keys and self._mean_ranks.issuperset(keys):
            return 2
        if all(key in self._decimals for key in keys):
            return max((self._decimals[key] for key in keys), default=0)
        largest = max(map(abs, values))
        spread = max(values) - min(values)
        return max(numbers.decimals_for(largest, 4), numbers.decimals_for(spread, 2) if spread > 1e-9 * largest else 0)

    def _agreed(self, value: float, decimals: int) -> int:
        is_telling = math.isfinite(value) and abs(value) >= 10.0**-decimals
        return self._decimals.setdefault(f"{value:.11e}", decimals) if is_telling else decimals


def _percent_decimals(row: Percentage, error: float) -> int:
    """One decimal, unless the value is nearer to 0 or 100 than that shows, or known much more closely."""
    distance = min(abs(row.estimate), abs(100 - row.estimate))
    telling = max(1, numbers.decimals_for(error, 1), numbers.decimals_for(distance, 2))
    return max(row.least_decimals, min(telling, numbers.decimals_for(error, 2)))


def _has_round_quartiles(group: Group) -> bool:
    """Those of whole numbers are multiples of a quarter."""
    return all((4.0 * value).is_integer() for value in (group.lower_quartile, group.median, group.upper_quartile))


def _in_context(digits: Digits, value: float, record: Any) -> Digits:
    """A few fields hold different things in different tests, and their record says which."""
    match digits:
        case Digits.STATISTIC | Digits.CRITICAL if getattr(record, "symbol", "") in _COUNTING:
            return Digits.COUNT
        case Digits.STATISTIC if getattr(record, "symbol", "") == "ρ":
            return Digits.BOUNDED
        case Digits.LOCATED | Digits.LIMIT if getattr(record, "is_bounded", False):
            return Digits.BOUNDED
        case Digits.MISFIT if record.symbol == "χ²":
            return Digits.TWO_DECIMALS
        case Digits.ROUTE if record.name == "p_value" and value < 1e-300:
            return Digits.P_VALUE
    return digits
