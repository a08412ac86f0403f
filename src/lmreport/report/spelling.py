"""How many digits each number gets, by the name of its field and the record around it."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from lmreport.report import numbers
from lmreport.results.records import Group

Fields = Mapping[str, Any]

_KINDS = {  # the first pattern that matches the whole name
    "p_value": r"p_.*",
    "route": r"classical|model",
    "as_given": r"minimum|maximum|null_value|response|values|at",
    "percent": r"(.*_)?share(_.*)?|.*_rate",
    "df": r"(.*_)?df",
    "count": r"(.*_)?(count|sum)",
    "critical": r".*critical.*",
    "statistic": r".*statistic",
    "bounded": r".*(r_squared|eta_sq|correlation|epsilon|_w|tie_factor|trend)",
    "two_decimals": r".*(residual|mean_rank|skewness|kurtosis|ratio|vif|cook|expected|ic|likelihood|contribution)",
    "located": r"estimate|(conf|pred)_(low|high)|mean|median|.*_quartile",
    "error": r".*_error|ignoring_groups|conditional_sd",
}
_UNBOUNDED_EFFECTS = ("hedges_g", "odds_ratio", "cohens_w")


@cache
def _kind(name: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name)), "")


class Spelling:
    """The rules for one analysis. A value keeps the digits of its first appearance."""

    def __init__(self, alpha: float, groups: Sequence[Group], *, leading_zero: bool) -> None:
        self._alpha, self._leading_zero = alpha, leading_zero
        self._decimals: dict[str, int] = {}
        if errors := sorted(group.std_error for group in groups if group.std_error > 0):
            for group in groups:  # the means of one table share their decimals
                self._agreed(group.mean, numbers.decimals_for(errors[len(errors) // 4], 2))

    def spell(self, value: float, name: str, record: Fields) -> str:
        kind, symbol = _kind(name), record.get("symbol")
        if kind == "p_value" or (kind == "route" and record["name"] == "p_value" and value < 1e-300):
            return numbers.p_value(value, self._alpha, leading_zero=self._leading_zero)
        if kind == "count" or (kind in ("statistic", "critical") and symbol in ("U", "V")):
            return numbers.trimmed(round(value, 2), 15)
        if kind == "bounded" or (kind, symbol) == ("statistic", "ρ") or (kind == "located" and _is_share(record)):
            return "&lt;&nbsp;0.001" if name == "mauchly_w" and value < 0.0005 else numbers.bounded(value, 3)
        if symbol == "χ²" and name in ("smaller", "larger"):
            kind = "two_decimals"
        match kind:
            case "df":  # a comma would be taken for the one between two of them
                return numbers.trimmed(round(value, 2), 15).replace(",", "")
            case "route":
                return numbers.trimmed(0.0 if abs(value) < 1e-9 * record["unit"] else value, 6)
            case "as_given":
                return numbers.trimmed(value, 6 if name not in ("at", "null_value") and abs(value) < 1e5 else 13)
            case "percent":
                return numbers.percent(value)
            case "critical":
                return numbers.fixed(value, 3)
            case "statistic" | "two_decimals":
                is_at_limit = abs(abs(value) - record.get("critical", math.inf)) < 0.01 and kind == "statistic"
                return (
                    numbers.fixed(value, 2 + 2 * is_at_limit)
                    if abs(value) < 1e5 or (kind != "statistic" and abs(value) < 1e9)
                    else numbers.significant(value, 4)
                )
            case "located":
                return self._located(value, name, record)
        if name == "sd" and "levels" in record and "std_error" in record and value > 0:  # as its group's mean
            beside = self._agreed(record["mean"], numbers.decimals_for(record["std_error"], 2))
            return numbers.fixed(value, self._agreed(value, max(beside, numbers.decimals_for(value, 2))))
        digits = 3 if kind == "error" else 4
        return numbers.fixed(value, self._agreed(value, numbers.decimals_for(value, digits))) if value else "0"

    def _located(self, value: float, name: str, record: Fields) -> str:
        """To two digits of the standard error; more if an interval's end would otherwise look like the null value."""
        centre = record.get("estimate", record.get("mean", record.get("sd")))
        margins = [abs(record.get(end, math.nan) - centre) / 2 for end in ("conf_low", "conf_high")]
        scales = [record.get("std_error", math.nan), *sorted(margins), record.get("sd", math.nan) / 10]
        scale = next((scale for scale in scales if 0 < scale < math.inf), 0.0)
        if not scale and f"{centre:.11e}" not in self._decimals:
            return numbers.trimmed(value, 6)
        decimals = self._agreed(centre, numbers.decimals_for(scale, 2))
        null, most = record.get("null_value", float(record.get("name") == "odds_ratio")), decimals + 3
        while name.startswith("conf") and value != null == round(value, decimals) and decimals < most:
            decimals += 1
        return numbers.fixed(value, decimals)

    def _agreed(self, value: float, decimals: int) -> int:
        is_telling = math.isfinite(value) and abs(value) >= 10.0**-decimals
        return self._decimals.setdefault(f"{value:.11e}", decimals) if is_telling else decimals


def _is_share(record: Fields) -> bool:
    """Whether a record estimates something that lies within ±1."""
    is_correlation_test = record.get("symbol") in ("t", "z", "ρ") and math.isnan(record["std_error"])
    return is_correlation_test or "correlation" in record or record.get("name", "hedges_g") not in _UNBOUNDED_EFFECTS
