"""What one tested quantity shows: a difference, equivalence or non-inferiority."""

import math
from typing import Literal

from lmreport.findings.quantities import Place, Quantity
from lmreport.results.digits import AsTyped
from lmreport.results.findings import Finding
from lmreport.results.records import Record

Test = Literal["against_zero", "against_value", "above", "below", "equivalence", "not_lower", "not_higher"]


class Claim(Record, frozen=True, kw_only=True):
    finding: Finding
    places: list[Place] = []
    form: Literal["compared", "rate", "value"]  # of the sentence that gives the estimate
    test: Test
    has_margin: bool  # of equivalence, or of non-inferiority
    percent: AsTyped  # the interval's level
    lies_outside: bool  # the whole interval is beyond the margin
    is_against_one: bool  # its ratio is tested against 1
    is_against_logged: bool  # a ratio is told, but the estimate is tested against a value on the log scale
    names_ratio: bool  # as an odds ratio, say, and not just as a factor
    is_extrapolation: bool = False


def claim(finding: Finding, of: Quantity, alpha: float) -> Claim:
    test = _test(finding, of)
    margin = finding.margin if test == "equivalence" else abs(finding.null_value)
    is_too_low = finding.conf_high < -margin
    is_too_high = finding.conf_low > margin
    form = _form(finding, of)
    return Claim(
        finding=finding,
        form=form,
        test=test,
        has_margin=test in ("equivalence", "not_lower", "not_higher"),
        percent=100 * (1 - alpha * (2 if test == "equivalence" else 1)),
        lies_outside=test == "equivalence" and (is_too_low or is_too_high),
        is_against_one=bool(finding.ratio) and of.is_comparison and test != "equivalence" and not finding.null_value,
        is_against_logged=bool(finding.ratio) and test in ("against_value", "above", "below"),
        names_ratio=of.is_plain_difference or (form == "rate" and of.measure != "mean"),
    )


def _test(finding: Finding, of: Quantity) -> Test:
    if math.isfinite(finding.margin):
        return "equivalence"
    if finding.alternative == "greater":
        return "not_lower" if of.is_difference and finding.null_value < 0 else "above"
    if finding.alternative == "less":
        return "not_higher" if of.is_difference and finding.null_value > 0 else "below"
    return "against_zero" if of.is_comparison and not finding.null_value else "against_value"


def _form(finding: Finding, of: Quantity) -> Literal["compared", "rate", "value"]:
    if abs(finding.estimate) < 1e-9 * finding.std_error:  # it has no direction
        return "value"
    if of.is_difference:
        return "compared"
    return "rate" if [step.kind for step in of.steps] in (["slope"], ["linear"], ["stepwise"]) else "value"
