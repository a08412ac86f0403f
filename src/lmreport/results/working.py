"""The steps of each test's worked formulas."""

from lmreport.results.digits import Bounded, Count, Critical, Df, PValue, Share, Statistic, StdError, TwoDecimals
from lmreport.results.records import ABSENT, Record


class Evidence(Record, frozen=True, kw_only=True):
    """What shows that a classical test would mislead, and the steps of the test that holds."""

    sd_ratio: TwoDecimals = ABSENT  # of the groups, the largest over the smallest
    has_constant_group: bool = False
    skewness: TwoDecimals = ABSENT
    error_ratio: TwoDecimals = ABSENT  # the sound standard error over the classical one
    draw_count: Count = ABSENT
    critical_low: Critical = ABSENT
    critical: Critical = ABSENT
    std_error: StdError = ABSENT  # on the scale of the sound test
    expected_ss: float = ABSENT  # of the mean ranks, without any effect


class Steps(Record, frozen=True, tag=True):
    """A test that has no formula of its own to work."""


class GuardedSteps(Steps, frozen=True, kw_only=True):
    """Of a classical test for which another may stand in."""

    evidence: Evidence | None = None


class PairedSteps(GuardedSteps, frozen=True, kw_only=True):
    """What ignoring the pairs would give."""

    correlation: Bounded
    unpaired_error: StdError
    unpaired_statistic: Statistic
    unpaired_df: Df
    p_unpaired: PValue
    error_ratio: TwoDecimals
    equivalent_count: Count


class TwoGroupSteps(GuardedSteps, frozen=True, kw_only=True):
    pooled_variance: float
    pooled_sd: float
    standardizer: float
    other_statistic: Statistic  # Welch's beside Student's, or Student's beside Welch's
    other_df: Df
    p_other: PValue


class OneWaySteps(GuardedSteps, frozen=True, kw_only=True):
    between_ss: float
    within_ss: float
    between_ms: float
    within_ms: float
    pair_count: Count
    naive_error_rate: Share
    independent_error_rate: Share
    other_statistic: Statistic = ABSENT
    other_df: Df = ABSENT
    p_other: PValue = ABSENT
    weighted_statistic: Statistic = ABSENT
    imbalance: float = ABSENT
    correction: float = ABSENT


class LineSteps(Steps, frozen=True, kw_only=True):
    sxx: float
    sxy: float
    syy: float
    correlation: Bounded
    sum_x: float
    sum_y: float
    sum_xx: float
    sum_xy: float
    slope_variance: float
    intercept_variance: float
    covariance: float
    sigma_ml: float


class CorrelationSteps(GuardedSteps, frozen=True, kw_only=True):
    sxx: float
    sxy: float
    syy: float
    r_squared: Bounded
    z_error: StdError
    fisher_z: float
    z_critical: Critical
    tie_sum: Count = ABSENT


class RankSumSteps(GuardedSteps, frozen=True, kw_only=True):
    expected_sum: Count
    null_sd: float
    z_statistic: Statistic
    tie_sum: Count
    p_uncorrected: PValue
    p_approximate: PValue = ABSENT  # a significant one, which the exact test overrules


class SignedRankSteps(RankSumSteps, frozen=True, kw_only=True):
    ranked_count: Count
    zero_count: Count
    positive_count: Count
    negative_sum: Count


class MannWhitneySteps(RankSumSteps, frozen=True, kw_only=True):
    pair_count: Count
    win_share: Share
    other_sum: Count


class MeanRankSteps(GuardedSteps, frozen=True, kw_only=True):
    """Of Kruskal and Wallis's test, and of Friedman's."""

    spread: float
    tie_factor: Bounded
    middle_sum: Count
    subject_count: Count = ABSENT


class ChiSquareSteps(GuardedSteps, frozen=True, kw_only=True):
    total_count: Count
    small_count: Count
    smallest_expected: TwoDecimals
    p_conditional: PValue = ABSENT
    draw_count: Count = ABSENT  # 0 if `p_conditional` is exact
    yates_statistic: Statistic = ABSENT
    p_yates: PValue = ABSENT
    p_fisher: PValue = ABSENT
    coefficient_0: float = ABSENT  # of the log-linear model, for the columns that a page can show
    coefficient_1: float = ABSENT
    coefficient_2: float = ABSENT
    coefficient_3: float = ABSENT
    coefficient_4: float = ABSENT
    coefficient_5: float = ABSENT
    coefficient_6: float = ABSENT


class McNemarSteps(Steps, frozen=True, kw_only=True):
    pair_count: Count
    neither_count: Count
    gained_count: Count  # with the event only in the later condition
    lost_count: Count
    both_count: Count
    discordant_count: Count
    earlier_share: Share
    later_share: Share
    chi_square: Statistic
    p_chi_square: PValue
    corrected_chi_square: Statistic
    p_corrected: PValue


class RepeatedSteps(Steps, frozen=True, kw_only=True):
    subject_count: Count
    condition_count: Count
    group_count: Count
    subject_ss: float
    subject_df: Df


class MixedSteps(Steps, frozen=True, kw_only=True):
    between_variance: float


Working = (
    Steps
    | GuardedSteps
    | PairedSteps
    | TwoGroupSteps
    | OneWaySteps
    | LineSteps
    | CorrelationSteps
    | SignedRankSteps
    | MannWhitneySteps
    | MeanRankSteps
    | ChiSquareSteps
    | McNemarSteps
    | RepeatedSteps
    | MixedSteps
)
