"""The model exactly as written: its coefficients, terms, fit and residuals."""

from typing import Annotated

from lmreport.results.digits import (
    Bounded,
    Df,
    Digits,
    Located,
    Observation,
    PValue,
    Share,
    Statistic,
    StdError,
    TwoDecimals,
)
from lmreport.results.estimates import Estimate
from lmreport.results.records import ABSENT, Record, Section


class Part(Record, frozen=True, kw_only=True):
    variable: str
    level: str | None = None
    degree: int = 0


class Coefficient(Estimate, frozen=True, kw_only=True):
    term: str
    parts: list[Part]
    kind: str  # intercept, mean, difference, slope, curve, interaction, own_slope, own_difference, product,
    # aliased, or unidentified: its value depends on which aliased columns were left out
    moderators: list[str] = []  # the coefficient holds where these are zero or at their reference level
    change: Estimate | None = None  # per doubling of a logged predictor or per year; in percent of a logged response
    is_change_per_year: bool = False
    vif: TwoDecimals = ABSENT
    ignoring_groups: StdError = ABSENT  # the standard error of least squares, beside a mixed model's


class Extreme(Record, frozen=True, kw_only=True):
    level: str
    estimate: Located
    std_error: StdError
    position: Observation = ABSENT  # along a curve


class TermTest(Record, frozen=True, kw_only=True):
    term: str
    variables: list[str]
    sum_sq: float
    df: Df
    den_df: Df
    statistic: Statistic
    p_value: PValue
    mean_sq: float = ABSENT
    adjusted_for: list[str] = []  # the other terms in the two models compared, unless that is all of them
    within: list[str] = []  # higher terms that contain this one
    nested_in: list[str] = []  # factors whose margin the model lacks, as in a / b: then this is no interaction
    effect: Estimate | None = None  # what a test of one df is about
    change: Estimate | None = None  # the same, as a coefficient's `change`
    extremes: list[Extreme] = []  # the lowest and the highest marginal mean
    slopes: list[Estimate] = []  # for a factor by a number: the slope at each level
    differences: list[
        Estimate
    ] = []  # for two factors, one with two levels: their difference at each level of the other
    numbers: list[str] = []  # those of its variables that are not factors
    uncentred: list[str] = []  # numbers that it interacts with and that cannot be centred: Type III holds them at 0
    about: list[str] = []  # a curve's `variables` are its terms, so these are its column and what that interacts with
    is_beyond_versus: bool = False  # the smaller model lacks it
    p_other_types: Annotated[dict[str, float], Digits.P_VALUE] = {}
    p_uncorrected: PValue = ABSENT
    generalized_eta_sq: Bounded = ABSENT
    error_sum_sq: float = ABSENT
    epsilon: Bounded = ABSENT
    huynh_feldt_epsilon: Bounded = ABSENT
    p_huynh_feldt: PValue = ABSENT
    mauchly_w: Annotated[float, Digits.NEAR_ZERO] = ABSENT
    p_mauchly: PValue = ABSENT


class FitSummary(Record, frozen=True, kw_only=True):
    sigma: float
    r_squared: Bounded
    adj_r_squared: Bounded
    log_likelihood: TwoDecimals
    aic: TwoDecimals
    bic: TwoDecimals
    singular: bool
    rank: int
    has_intercept: bool
    least_weight: Observation = ABSENT
    greatest_weight: Observation = ABSENT
    mean_weight: float = ABSENT
    sigma_at_mean_weight: float = ABSENT
    model_df: Annotated[int, Digits.DF] = 0
    residual_df: Annotated[int, Digits.DF] = 0
    model_ss: float = ABSENT
    residual_ss: float = ABSENT
    total_ss: float = ABSENT
    model_ms: float = ABSENT
    residual_ms: float = ABSENT
    absorbed_df: Annotated[int, Digits.DF] = 0
    total_r_squared: Bounded = ABSENT  # with the absorbed effects; `r_squared` is then that within them
    marginal_r_squared: Bounded = ABSENT
    conditional_r_squared: Bounded = ABSENT
    theta: float = ABSENT  # the negative binomial's


class Diagnostics(Record, frozen=True, kw_only=True):
    skewness: TwoDecimals
    excess_kurtosis: TwoDecimals
    shapiro_w: Bounded
    p_shapiro: PValue
    p_spread: PValue  # Koenker's test of the squared residuals against the fitted values
    spread_trend: Bounded  # their correlation
    p_curvature: PValue
    p_curvature_robust: PValue = ABSENT  # if that test sees a bend, and the findings do not assume one variance
    sd_ratio: TwoDecimals  # largest over smallest, between the cells of the factors
    p_levene: PValue
    is_levene_corrected: bool = False  # for many small cells
    largest_residual: TwoDecimals
    largest_residual_row: int | None = None
    p_outlier: PValue
    largest_cook: TwoDecimals
    largest_cook_row: int | None = None
    share_within_two_s: Share
    serial_correlation: Bounded = ABSENT
    is_by_group: bool = False  # the shape and the largest residual are judged by each group's own spread


class LackOfFit(Record, frozen=True, kw_only=True):
    """The F test of a number's straight line against a mean for each of its values."""

    variable: str
    count: int  # of its values
    statistic: Statistic
    df: Annotated[list[float], Digits.DF]
    p_value: PValue


class ModelTables(Section, frozen=True, kw_only=True):
    fit: FitSummary | None = None
    coefficients: list[Coefficient] = []
    terms: list[TermTest] = []
    curves: list[TermTest] = []  # the joint test of all terms in one column, with its ends and any peak or trough
    diagnostics: Diagnostics | None = None
    lack_of_fit: list[LackOfFit] = []
