"""The rows of the result tables. Field names follow one glossary: docs/results.md."""

from msgspec import Struct

# The default of a number that does not apply, which is left out of the JSON. Any other nan is written as null.
ABSENT = float("nan")


def is_significant(p_value: float, alpha: float) -> bool:
    """An exact p value can equal alpha, give or take rounding."""
    return p_value <= alpha * (1 + 1e-12)


class Record(Struct, omit_defaults=True, gc=False):
    pass


class Variable(Record):
    """A variable of the formula."""

    columns: list[str]
    function: str = ""  # the outermost one, or "difference"; empty for a plain column
    is_simple: bool = True  # a column, a function of just a column, or a difference of two columns
    levels: list[str] = []
    date_origin: str | None = None
    mean: float = ABSENT
    sd: float = ABSENT
    minimum: float = ABSENT
    maximum: float = ABSENT
    counts: list[int] = []
    is_zero_or_one: bool = False


class Rows(Record):
    read: int
    filtered: int
    dropped: dict[str, int]
    where: dict[str, list[str]] = {}  # no values where they could be people's names
    incomplete_subjects: int = 0
    incomplete_rows: int = 0


class Estimate(Record):
    estimate: float
    std_error: float
    df: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float
    critical: float


class Headline(Record):
    symbol: str
    statistic: float
    df: list[float]
    p_value: float
    estimate: float
    conf_low: float
    conf_high: float
    critical: float  # rejection starts here, for a two-sided test on the upper side
    critical_low: float = ABSENT
    std_error: float = ABSENT
    alternative: str = "two-sided"
    null_value: float = 0.0
    is_exact: bool = False
    term: str = ""


class Part(Record):
    variable: str
    level: str | None = None
    degree: int = 0


class Coefficient(Estimate):
    term: str
    parts: list[Part]
    kind: str  # intercept, mean, difference, slope, curve, interaction, own_slope, own_difference, product,
    # aliased, or unidentified: its value depends on which aliased columns were left out
    moderators: list[str] = []  # the coefficient holds where these are zero or at their reference level
    change: Estimate | None = None  # per doubling of a logged predictor or per year; in percent of a logged response
    vif: float = ABSENT
    ignoring_groups: float = ABSENT  # the standard error of least squares, beside a mixed model's


class Extreme(Record):
    level: str
    estimate: float
    std_error: float
    position: float = ABSENT  # along a curve


class TermTest(Record):
    term: str
    variables: list[str]
    sum_sq: float
    df: float
    den_df: float
    statistic: float
    p_value: float
    mean_sq: float = ABSENT
    adjusted_for: list[str] = []  # the other terms in the two models compared, unless that is all of them
    within: list[str] = []  # higher terms that contain this one
    nested_in: list[str] = []  # factors whose margin the model lacks, as in a / b: then this is no interaction
    effect: Estimate | None = None  # what a test of one df is about
    change: Estimate | None = None  # the same, as a coefficient's `change`
    extremes: list[Extreme] = []  # the lowest and the highest marginal mean
    slopes: list[Estimate] = []  # for a factor by a number: the slope at each level
    p_other_types: dict[str, float] = {}
    p_uncorrected: float = ABSENT
    generalized_eta_sq: float = ABSENT
    error_sum_sq: float = ABSENT
    epsilon: float = ABSENT
    huynh_feldt_epsilon: float = ABSENT
    p_huynh_feldt: float = ABSENT
    mauchly_w: float = ABSENT
    p_mauchly: float = ABSENT


class FitSummary(Record):
    sigma: float
    r_squared: float
    adj_r_squared: float
    log_likelihood: float
    aic: float
    bic: float
    singular: bool
    rank: int
    has_intercept: bool
    model_df: int = 0
    residual_df: int = 0
    model_ss: float = ABSENT
    residual_ss: float = ABSENT
    total_ss: float = ABSENT
    model_ms: float = ABSENT
    residual_ms: float = ABSENT
    marginal_r_squared: float = ABSENT
    conditional_r_squared: float = ABSENT


class Versus(Record):
    formula: str
    symbol: str
    statistic: float
    df: list[float]
    p_value: float
    smaller: float  # the residual sum of squares, or for χ² the log-likelihood
    larger: float
    variances_added: int = 0
    p_boundary: float = ABSENT


class Prediction(Estimate):
    at: dict[str, float | str]
    pred_low: float
    pred_high: float
    pred_error: float
    is_extrapolation: bool
    geometric_mean: Estimate | None = None  # for a logged response, both intervals in the original unit
    new_value: Estimate | None = None


class Mean(Estimate):
    request: int  # the position in `compare`
    factor: str
    level: str
    by: dict[str, str]


class Comparison(Mean):
    reference: str
    adjust: str
    p_unadjusted: float
    ratio: Estimate | None = None  # of geometric means, for a logged response


class EffectSize(Record):
    name: str
    estimate: float
    conf_low: float
    conf_high: float
    term: str = ""


class Group(Record):
    levels: list[str]
    n: int
    mean: float
    sd: float
    std_error: float
    conf_low: float
    conf_high: float
    median: float = ABSENT
    lower_quartile: float = ABSENT
    upper_quartile: float = ABSENT
    rank_sum: float = ABSENT
    mean_rank: float = ABSENT


class Count(Record):
    levels: list[str]
    observed: int
    expected: float
    share: float  # of its row, or for one factor of the total
    residual: float  # adjusted: standard normal under the null hypothesis
    contribution: float


class Route(Record):
    """One quantity, computed by the classical formula and by the linear model."""

    name: str
    classical: float
    model: float
    is_exact: bool
    term: str = ""
    unit: float = 0.0  # far below this size, the quantity is rounding error


class Diagnostics(Record):
    skewness: float
    excess_kurtosis: float
    shapiro_w: float
    p_shapiro: float
    p_spread: float  # Koenker's test of the squared residuals against the fitted values
    spread_trend: float  # their correlation
    p_curvature: float
    sd_ratio: float  # largest over smallest, between the cells of the factors
    p_levene: float
    largest_residual: float
    largest_residual_row: int
    p_outlier: float
    largest_cook: float
    largest_cook_row: int
    share_within_two_s: float
    serial_correlation: float = ABSENT


class Caution(Record):
    code: str
    names: list[str] = []
    values: dict[str, float] = {}


class VarianceComponent(Record):
    grouping: str  # empty for the residual
    effect: list[Part]  # empty for an intercept
    sd: float
    variance: float
    conf_low: float
    conf_high: float
    at_boundary: bool = False


class RandomCorrelation(Record):
    grouping: str
    first: list[Part]
    second: list[Part]
    correlation: float
    conf_low: float
    conf_high: float


class GroupEffect(Record):
    grouping: str
    group: str
    term: str
    estimate: float
    conditional_sd: float


class Grouping(Record):
    name: str
    columns: list[str]
    n_groups: int
    fewest_rows: int
    most_rows: int
    effects: list[list[Part]]
    is_uncorrelated: bool
    last_labels: int  # how many labels the last column has: fewer than the groups if they recur
    p_shapiro: float


class GroupingPair(Record):
    inner: str
    outer: str
    is_nested: bool
    combinations: int
    possible: int


class Shrinkage(Record):
    """The random effects of one real group, worked out."""

    grouping: str
    group: str
    n: int
    effects: list[list[Part]]
    covariance: list[list[float]]
    weight: list[list[float]]
    own: list[float]
    shrunk: list[float]
