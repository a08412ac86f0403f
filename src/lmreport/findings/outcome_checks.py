"""What is said of the assumptions of a logistic, count or ordinal model."""

import math
from typing import Literal

from lmreport.results.analysis import Analysis
from lmreport.results.digits import Count
from lmreport.results.outcomes import CASES_FOR_A_COLUMN, SPARE_CLUSTERS, Response
from lmreport.results.records import Record

Spread = Literal["fixed", "unmeasured", "fits", "larger", "smaller"]

_WEAK = 0.05
_FOR_SPREAD = ("extra_spread", "spread_in_groups", "spread_and_variances")
_ENOUGH_EVENTS = 10


class RareLevel(Record, frozen=True, kw_only=True):
    level: str
    cases: int
    needed: int


class Said(Record, frozen=True, kw_only=True):
    spread: Spread
    is_spread_allowed_for: bool
    is_spread_harmless: bool  # with random terms, the safeguard found that it hardly widens the errors
    bends: bool
    has_excess_zeros: bool
    rests_on_theta: bool  # the findings are the negative binomial model's, and the checks Poisson's
    has_unequal_odds: bool
    events_per_coefficient: Count  # rounded down, so that it stays below a limit that it misses
    has_few_events: bool
    has_one_sided_group: bool  # without any event, or with nothing else
    has_several_cuts: bool
    lacks_clusters: bool  # for the test of proportional odds
    independent_rows: int | None  # their number, if the findings let the trials of one row go together
    rare_level: RareLevel | None  # too rare for the test of proportional odds


def decide(analysis: Analysis, alpha: float) -> Said:
    checks = analysis.outcomes.checks
    response = analysis.outcomes.outcome
    assert checks and response
    is_applied = bool(analysis.safeguard and analysis.safeguard.is_applied)
    kind = analysis.safeguard.kind if analysis.safeguard else ""
    sound = analysis.outcomes.sound_model
    is_allowed_for = "standard_errors" in analysis.setup.settings or (is_applied and "spread" in kind)
    has_rows_of_trials = bool(response.parts) and "count" not in analysis.setup.settings
    clusters = analysis.outcomes.cluster_count or math.inf
    return Said(
        spread=_spread(analysis),
        is_spread_allowed_for=is_allowed_for,
        is_spread_harmless=bool(analysis.random.groupings) and analysis.setup.test != "negative-binomial" and not kind,
        bends=checks.p_curvature < _WEAK,
        has_excess_zeros=checks.p_zeros < _WEAK,
        rests_on_theta=bool(is_applied and sound and sound.test != analysis.setup.test),
        has_unequal_odds=checks.p_proportional_odds < _WEAK,
        events_per_coefficient=_roughly(checks.events_per_coefficient),
        has_few_events=checks.events_per_coefficient < _ENOUGH_EVENTS,
        has_one_sided_group=bool(response.separated_rows) or _has_empty_tally(analysis),
        has_several_cuts=len(response.levels) > 2,
        lacks_clusters=clusters - (len(response.levels) - 2) * _slopes(analysis) < SPARE_CLUSTERS,
        independent_rows=analysis.setup.n - response.empty_rows if is_allowed_for and has_rows_of_trials else None,
        rare_level=_rare_level(analysis, response),
    )


def _slopes(analysis: Analysis) -> int:
    return sum(math.isfinite(row.estimate) for row in analysis.model.coefficients)


def _rare_level(analysis: Analysis, response: Response) -> RareLevel | None:
    counts = response.total.counts
    needed = CASES_FOR_A_COLUMN * _slopes(analysis)
    if not counts or min(counts) >= needed:
        return None
    return RareLevel(level=response.levels[counts.index(min(counts))], cases=min(counts), needed=needed)


def _roughly(count: float) -> float:
    step = 1 if count >= _ENOUGH_EVENTS else 0.1 if count >= 1 else 0.01
    return (count + 1e-9) // step * step


def _has_empty_tally(analysis: Analysis) -> bool:
    tallies = analysis.outcomes.tallies
    if analysis.setup.test == "logistic":
        return any(tally.events in (0, tally.cases) for tally in tallies)
    return analysis.setup.test != "ordinal" and any(not tally.events for tally in tallies)


def _spread(analysis: Analysis) -> Spread:
    checks = analysis.outcomes.checks
    response = analysis.outcomes.outcome
    assert checks and response
    if math.isnan(checks.dispersion):
        return "fixed" if response.levels else "unmeasured"
    is_guarded = bool(analysis.safeguard and analysis.safeguard.kind in _FOR_SPREAD)
    if checks.p_dispersion < _WEAK or is_guarded:
        return "larger"
    return "smaller" if checks.p_dispersion > 0.99 else "fits"
