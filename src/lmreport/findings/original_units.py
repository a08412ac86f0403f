"""Over which step a coefficient's `change` is taken, and whether it can be told in the original variables."""

import math
from typing import Literal

from lmreport.copying import replace
from lmreport.findings import increases
from lmreport.findings.percentages import Percentage
from lmreport.findings.verdict import leading
from lmreport.results.analysis import Analysis
from lmreport.results.data import VariableSummary
from lmreport.results.estimates import Estimate
from lmreport.results.findings import Finding
from lmreport.results.records import Record

_LOGARITHMS = ("log", "log2", "log10")

Step = Literal["level", "doubling", "year", "unit"]


class OriginalUnits(Record, frozen=True, kw_only=True):
    steps: dict[str, Step]  # for each predictor whose change can be told
    is_percent: bool
    is_test_one_sided: bool  # a coefficient's change still has a two-sided interval
    finding: Finding | None

    def told(self, change: Estimate) -> Estimate | Percentage:
        """The leading finding's change has the one end that its test has."""
        sided = self.finding if self.is_test_one_sided and self.finding and self.finding.change is change else None
        if not (sided or self.is_percent):
            return change
        row = Percentage(
            estimate=change.estimate, std_error=change.std_error, conf_low=change.conf_low, conf_high=change.conf_high
        )
        if not (sided and sided.estimate):
            return row
        low, high = (self._like(change, end / sided.estimate) for end in (sided.conf_low, sided.conf_high))
        return replace(row, conf_low=low, conf_high=high, alternative=sided.alternative)

    def _like(self, change: Estimate, times: float) -> float:
        """The change for a coefficient that is so many times as large."""
        if not (self.is_percent and math.isfinite(times)):
            return change.estimate * times
        return 100 * math.expm1(math.log1p(change.estimate / 100) * times)


def decide(analysis: Analysis, alpha: float) -> OriginalUnits:
    variables = analysis.setup.variables
    response = variables[analysis.setup.response]
    is_percent = response.function in _LOGARITHMS
    told = analysis.setup.predictors if response.is_simple or not is_percent else []
    if not is_percent:  # the slope itself is told for a doubling
        told = [text for text in told if increases.named(analysis, text) != "doubling"]
    yearly = {row.parts[0].variable for row in analysis.model.coefficients if row.is_change_per_year}
    test = analysis.focus or analysis.headline
    return OriginalUnits(
        steps={text: _step(variables[text], text in yearly) for text in told if _is_telling(variables[text])},
        is_percent=is_percent,
        is_test_one_sided=test is not None and test.alternative != "two-sided",
        finding=leading(analysis),
    )


def _is_telling(variable: VariableSummary) -> bool:
    """When x doubles, x + 1 does not."""
    return variable.is_simple or variable.function not in _LOGARITHMS


def _step(variable: VariableSummary, is_yearly: bool) -> Step:
    if variable.levels:
        return "level"
    if variable.function in _LOGARITHMS:
        return "doubling"
    return "year" if is_yearly else "unit"
