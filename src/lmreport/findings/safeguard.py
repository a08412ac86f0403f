"""How the tests as written compare with those that hold."""

import math
from typing import Literal

from lmreport.findings.errors import ROBUST
from lmreport.findings.sandwich import ENOUGH_DF
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Finding, Safeguard
from lmreport.results.records import Record

_MOST_TOLD = 4
_RATED_WITH_SIDES = (  # other error rates are those of a two-sided test
    "own_variances",
    "skew",
    "small_groups",
    "row_variances",
    "absorbed_units",
    "subject_covariance",
    "group_covariance",
    "visit_covariance",
    "uneven_spread",
    "group_sandwich",
)
_RATED_WITH_COMPARISONS = (  # their rate is the worst of all, each requested comparison taken by itself
    "row_variances",
    "absorbed_units",
    "subject_covariance",
    "group_covariance",
    "visit_covariance",
    "few_subjects",
    "zero_variance",
    "uneven_spread",
    "group_sandwich",
)

Rated = Literal["no_effect", "own_null", "two_sided"]


class Pair(Record, frozen=True, kw_only=True):
    written: Finding
    sound: Finding


class Compared(Record, frozen=True, kw_only=True):
    of_test: Finding  # the sound version of the analysis's own test, which contrasts stand before
    pairs: list[Pair]
    changed: list[Pair]  # those whose verdicts differ; the first few
    has_errors: bool  # both tests have standard errors to set side by side
    is_robust: bool  # the sound tests differ in their standard errors, and not in their distribution or model
    has_few_df: bool
    counts_groups: bool  # a fuller model has Kenward and Roger's df, which the spec does not ask for
    is_of_one_mean: bool
    is_too_strict: bool  # the test as written rejects too seldom, not too often
    has_several: bool  # tests; the error rate is not known for those of a whole model, a curve or `versus`
    may_rate_comparison: bool  # the error rate need not be that of any term's test
    rated: Rated  # the test whose error rate the safeguard gives


def decide(analysis: Analysis, alpha: float) -> Compared:
    assert analysis.safeguard
    sound = {(finding.kind, finding.term): finding for finding in analysis.safeguard.sound}
    pairs = [
        Pair(written=written, sound=sound[written.kind, written.term])
        for written in analysis.safeguard.written
        if (written.kind, written.term) in sound and written != sound[written.kind, written.term]
    ]
    pairs = [pair for pair in pairs if not _repeats_term(pair, pairs)]
    return Compared(
        of_test=next(finding for finding in analysis.safeguard.sound if finding.kind != "contrast"),
        pairs=pairs,
        changed=[pair for pair in pairs if pair.written.significant != pair.sound.significant][:_MOST_TOLD],
        is_robust=all(pair.sound.method in (*ROBUST, "welch") for pair in pairs),
        has_few_df=any(pair.sound.method in ("hc2", "cr2") and pair.sound.df[-1] < ENOUGH_DF for pair in pairs),
        counts_groups=bool(analysis.safeguard.formula)
        and analysis.setup.settings.get("df_method") == "satterthwaite"
        and any(finding.method == "kenward-roger" for finding in sound.values()),
        is_of_one_mean=analysis.family == "one_sample" or not analysis.setup.predictors,
        is_too_strict=analysis.safeguard.error_rate < alpha,
        has_several=len(pairs) > 1,
        may_rate_comparison=analysis.safeguard.kind in _RATED_WITH_COMPARISONS
        and analysis.safeguard.error_rate > alpha
        and len(analysis.answers.comparisons) > 1,
        rated=_rated(analysis.safeguard),
        has_errors=any(
            pair.written.std_error > 0 and pair.sound.std_error > 0 and pair.written.std_error != pair.sound.std_error
            for pair in pairs
        ),
    )


def _repeats_term(pair: Pair, pairs: list[Pair]) -> bool:
    """The test of a model of one term is that term's."""
    terms = (other.sound for other in pairs if other.sound.kind in ("term", "curve"))
    return pair.sound.kind == "model" and any(math.isclose(term.statistic, pair.sound.statistic) for term in terms)


def _rated(safeguard: Safeguard) -> Rated:
    sided = [finding for finding in safeguard.written if finding.alternative != "two-sided" or finding.margin > 0]
    if sided and safeguard.kind not in _RATED_WITH_SIDES:
        return "two_sided"
    is_shifted = any(finding.margin > 0 or abs(finding.null_value) > 0 for finding in safeguard.written)
    return "own_null" if is_shifted else "no_effect"
