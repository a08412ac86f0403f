"""Contrasts, and what else answers the question that a report leads with."""

from typing import Annotated, Literal

from lmreport.results.digits import (
    AsTyped,
    Critical,
    Df,
    Digits,
    Limit,
    Located,
    Observation,
    PValue,
    Statistic,
    StdError,
)
from lmreport.results.records import ABSENT, Record

Shape = Literal["weights", "linear", "quadratic", "cubic", "slope"]
Role = Literal["mean - SD", "mean", "mean + SD"]


class Weights(Record, frozen=True, kw_only=True):
    """On the levels of one factor, or on values of one number. A slope's are those of a difference quotient."""

    variable: str
    kind: Shape
    weights: Annotated[list[float], Digits.OBSERVED]
    levels: list[str] = []
    values: Annotated[list[float], Digits.AS_TYPED] = []  # of a number; or of a trend's levels, if they are numbers
    is_repeated: bool = False  # the variable changes within a subject
    is_curved: bool = False  # the slope changes along the variable


class WeightedMean(Record, frozen=True, kw_only=True):
    levels: list[str]
    weight: Observation
    estimate: Located
    std_error: StdError


class WeightedCoefficient(Record, frozen=True, kw_only=True):
    term: str
    number: int
    weight: Observation
    estimate: Located
    std_error: StdError


class ContrastSteps(Record, frozen=True, kw_only=True):
    """The same sum over means and over coefficients. A list is empty where it would be too long to print."""

    means: list[WeightedMean] = []
    coefficients: list[WeightedCoefficient] = []  # those whose weight is not 0
    covariance: list[list[float]] = []  # of those coefficients
    variance: float


class Ratio(Record, frozen=True, kw_only=True):
    """A contrast taken back from a logarithmic scale."""

    estimate: Located
    std_error: StdError
    conf_low: Limit
    conf_high: Limit
    alternative: str = "two-sided"
    null_value: Annotated[float, Digits.ERROR]
    margins: Annotated[list[float], Digits.MARGINS] = []


class Contrast(Record, frozen=True, kw_only=True):
    id: str
    term: str  # of its finding: the id, with the setting if there are several
    at: Annotated[dict[str, float | str], Digits.AS_TYPED]
    estimate: Located
    std_error: StdError
    df: Df
    statistic: Statistic  # with a margin, that of the one-sided test with the larger p value
    p_value: PValue
    conf_low: Limit
    conf_high: Limit
    critical: Critical
    critical_low: Critical = ABSENT  # only where the statistic's distribution is not symmetric
    method: str
    of: list[Weights]
    alternative: str = "two-sided"
    null_value: AsTyped = 0.0
    margin: AsTyped = ABSENT
    adjust: str
    p_unadjusted: PValue = ABSENT
    ratio: Ratio | None = None
    roles: dict[str, Role] = {}  # of the numbers in `at` that the data chose
    is_extrapolation: bool = False
    is_same_throughout: bool = False  # the model gives it one value at all its settings
    steps: ContrastSteps | None = None  # at the first setting that has a test


class Span(Record, frozen=True, kw_only=True):
    low: float
    high: float
    is_positive: bool


class Region(Record, frozen=True, kw_only=True):
    """Where along a moderator a contrast differs significantly from zero (Johnson and Neyman)."""

    of: list[Weights]
    at: Annotated[dict[str, float | str], Digits.AS_TYPED] = {}
    moderator: str
    low: float  # the range that was searched
    high: float
    spans: list[Span]


class Letters(Record, frozen=True, kw_only=True):
    """Levels that share a letter were not shown to differ."""

    request: int
    factor: str
    level: str
    by: dict[str, str]
    letters: str


class Leading(Record, frozen=True, kw_only=True):
    """The term or contrast that the report leads with, and what chose it."""

    name: str
    is_contrast: bool = False
    source: Literal["focus", "contrasts", "compare"]
