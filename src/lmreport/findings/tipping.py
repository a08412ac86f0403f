"""What a report says of the tipping points of an MMRM."""

import itertools
import math
from typing import Literal

from lmreport.findings import contrasts
from lmreport.results.analysis import Analysis
from lmreport.results.records import Record
from lmreport.results.visits import TippingPoint

Claimed = Literal["difference", "non_inferiority", "equivalence"]
_CLAIMED: dict[str, Claimed] = {
    "not_lower": "non_inferiority",
    "not_higher": "non_inferiority",
    "equivalence": "equivalence",
}


class Tipping(Record, frozen=True, kw_only=True):
    told: contrasts.ToldContrast
    claimed: Claimed
    is_shown: bool  # without any shift
    arms: list[TippingPoint]
    reached: list[TippingPoint]  # those in which some shift changes the verdict
    is_complete: bool  # nobody lacks that visit


class Tippings(Record, frozen=True, kw_only=True):
    each: list[Tipping]
    names_contrast: bool
    has_common_sd: bool  # the covariance gives all visits one
    is_transformed: bool  # a shift is then not in the outcome's own unit


def decide(analysis: Analysis, alpha: float) -> Tippings:
    assert analysis.visits
    told = {each.id: each for each in contrasts.decide(analysis, alpha).told}
    grouped = itertools.groupby(analysis.visits.tipping_points, key=lambda point: point.contrast)
    function = analysis.setup.variables[analysis.setup.response].function
    return Tippings(
        each=[_tipping(told[name], list(points)) for name, points in grouped],
        names_contrast=len(told) > 1,
        has_common_sd=analysis.setup.settings["covariance"] != "unstructured",
        is_transformed=function not in ("", "difference"),
    )


def _tipping(told: contrasts.ToldContrast, arms: list[TippingPoint]) -> Tipping:
    (claim,) = told.claims
    return Tipping(
        told=told,
        claimed=_CLAIMED.get(claim.test, "difference"),
        is_shown=claim.finding.significant,
        arms=arms,
        reached=[arm for arm in arms if math.isfinite(arm.shift)],
        is_complete=not any(arm.n_missing for arm in arms),
    )
