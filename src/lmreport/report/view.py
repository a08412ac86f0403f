"""Results as templates see them: every number knows its spelling, so one value reads the same everywhere."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

from markupsafe import Markup
from msgspec import Struct

from lmreport.report import numbers
from lmreport.results.records import Group

_LOCATED = {
    "estimate", "conf_low", "conf_high", "pred_low", "pred_high", "mean", "median", "lower_quartile",
    "upper_quartile",
}  # fmt: skip
_AS_GIVEN = {"minimum", "maximum", "null_value", "response", "values", "at", "alpha"}
_TWO_DECIMALS = ("statistic", "residual", "mean_rank", "skewness", "kurtosis", "ratio", "vif", "cook", "expected", "aic", "bic", "log_likelihood", "contribution")  # fmt: skip
_BOUNDED = ("r_squared", "eta_sq", "correlation", "epsilon", "_w", "tie_factor", "trend")
_UNBOUNDED_EFFECTS = ("hedges_g", "odds_ratio", "cohens_w")
_THREE_DIGITS = ("std_error", "_error", "ignoring_groups", "conditional_sd")


class Shown(float):
    """A float that prints as the report spells it."""

    spell: Callable[[float], str]

    def __new__(cls, value: float, spell: Callable[[float], str]) -> Self:
        shown = super().__new__(cls, value)
        shown.spell = spell
        return shown

    def __html__(self) -> Markup:
        return Markup(self.spell(float(self)))

    def __abs__(self) -> "Shown":
        return Shown(abs(float(self)), self.spell)


class Count(int):
    def __html__(self) -> str:
        return f"{self:,}"


class Spelling:
    """The rules for one analysis. docs/reports.md states them."""

    def __init__(self, alpha: float, *, leading_zero: bool) -> None:
        self.p_value = partial(numbers.p_value, alpha=alpha, leading_zero=leading_zero)
        self._decimals: dict[str, int] = {}

    def align(self, groups: Sequence[Group]) -> None:
        """The means of one table share their decimals, so they are settled before anything is spelled."""
        if errors := sorted(group.std_error for group in groups if group.std_error > 0):
            for group in groups:
                self._agreed(group.mean, numbers.decimals_for(errors[len(errors) // 4], 2))

    def view(self, value: Any, name: str = "", owner: Mapping[str, Any] | None = None) -> Any:
        match value:
            case Struct():
                return View(value, self)
            case bool():
                return value
            case int():
                return Count(value)
            case float():
                return Shown(value, partial(self._spell, name=name, owner=owner or {}))
            case list():
                return [self.view(item, name, owner) for item in value]
            case dict():
                keeps_name = name in ("at", "p_other_types")
                return {key: self.view(item, name if keeps_name else key) for key, item in value.items()}
        return value

    def _spell(self, value: float, name: str, owner: Mapping[str, Any]) -> str:
        symbol = owner.get("symbol", "")
        if name.startswith("p_") or (name in ("classical", "model") and owner["name"] == "p_value" and value < 1e-300):
            return self.p_value(value)
        if name in ("classical", "model"):
            return numbers.trimmed(0.0 if abs(value) < 1e-9 * owner["unit"] else value, 6)
        if name in _AS_GIVEN:
            return numbers.trimmed(value, 6 if name != "at" and abs(value) < 1e5 else 13)
        if name.endswith(("share", "_rate")) or name.startswith("share"):
            return numbers.percent(value)
        is_rank_sum = symbol in ("U", "V") and name in ("statistic", "critical", "critical_low")
        if name.endswith(("df", "_count", "_sum")) or name in ("count", "possible") or is_rank_sum:
            return numbers.trimmed(round(value, 2), 15)
        if name.startswith("critical") or name.endswith("critical"):
            return numbers.fixed(value, 3)
        if self._is_bounded(name, owner):
            return numbers.bounded(value, 3)
        if name.endswith(_TWO_DECIMALS):
            return numbers.fixed(value, 2) if abs(value) < 1e9 else numbers.significant(value, 4)
        if name in _LOCATED:
            return numbers.fixed(value, self._place(value, name, owner))
        digits = 3 if name.endswith(_THREE_DIGITS) or (name == "sd" and "mean" in owner) else 4
        return numbers.fixed(value, self._agreed(value, numbers.decimals_for(value, digits))) if value else "0"

    @staticmethod
    def _is_bounded(name: str, owner: Mapping[str, Any]) -> bool:
        if name not in _LOCATED:
            return name.endswith(_BOUNDED) or (name == "statistic" and owner.get("symbol") == "ρ")
        is_correlation = owner.get("symbol") in ("t", "z", "ρ") and math.isnan(owner["std_error"])
        return is_correlation or "correlation" in owner or owner.get("name", "hedges_g") not in _UNBOUNDED_EFFECTS

    def _place(self, value: float, name: str, owner: Mapping[str, Any]) -> int:
        """Two digits of the standard error; more if an interval's end would otherwise look like the null value."""
        get = owner.get
        centre = get("estimate", get("mean", get("sd", value)))
        width = (get("conf_high", math.nan) - get("conf_low", math.nan)) / 4
        reach = min(abs(get("conf_high", math.nan) - centre), abs(centre - get("conf_low", math.nan))) / 2
        scales = (get("std_error", math.nan), width, reach, get("sd", math.nan) / 10)
        scale = next((scale for scale in scales if 0 < scale < math.inf and get("std_error") != 0), 0.0)
        usual = numbers.decimals_for(scale, 2) if scale else numbers.decimals_for(centre, 6 if centre else 1)
        if "sd" in owner and "mean" not in owner and centre:
            usual = numbers.decimals_for(centre, 4)
        decimals = most = (
            self._agreed(centre, usual) if name not in ("median", "lower_quartile", "upper_quartile") else usual
        )
        null = get("null_value", 0.0)
        while name.startswith("conf") and value != null and round(value, most) == null and most < decimals + 3:
            most += 1
        return most

    def _agreed(self, value: float, decimals: int) -> int:
        """A value keeps the digits of its first appearance."""
        is_telling = math.isfinite(value) and abs(value) >= 10.0**-decimals
        return self._decimals.setdefault(f"{value:.11e}", decimals) if is_telling else decimals


class View:
    """A record whose fields are wrapped when they are first read."""

    def __init__(self, record: Struct, spelling: Spelling) -> None:
        self.record, self._spelling = record, spelling
        self._fields = {name: getattr(record, name) for name in record.__struct_fields__}

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name)
        value = self._spelling.view(self._fields[name], name, self._fields)
        setattr(self, name, value)
        return value
