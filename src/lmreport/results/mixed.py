"""The random part of a mixed model."""

from lmreport.results.digits import Bounded, Limit, Located, PValue, StdError
from lmreport.results.model import Part
from lmreport.results.records import Record, Section


class VarianceComponent(Record, frozen=True, kw_only=True):
    grouping: str  # empty for the residual
    effect: list[Part]  # empty for an intercept
    sd: float
    variance: float
    conf_low: Limit
    conf_high: Limit
    at_boundary: bool = False


class RandomCorrelation(Record, frozen=True, kw_only=True):
    grouping: str
    first: list[Part]
    second: list[Part]
    correlation: Bounded
    conf_low: Bounded
    conf_high: Bounded


class GroupEffect(Record, frozen=True, kw_only=True):
    grouping: str
    group: str
    term: str
    estimate: Located
    conditional_sd: StdError


class Grouping(Record, frozen=True, kw_only=True):
    name: str
    columns: list[str]
    n_groups: int
    fewest_rows: int
    most_rows: int
    effects: list[list[Part]]
    is_uncorrelated: bool
    last_labels: int  # how many labels the last column has: fewer than the groups if they recur
    p_shapiro: PValue


class GroupingPair(Record, frozen=True, kw_only=True):
    inner: str
    outer: str
    is_nested: bool
    combinations: int
    possible: int


class Shrinkage(Record, frozen=True, kw_only=True):
    """The random effects of one group, worked out. An imagined group has no label."""

    grouping: str
    group: str
    n: int
    effects: list[list[Part]]
    covariance: list[list[float]]
    weight: list[list[float]]
    own: list[float]
    shrunk: list[float]


class RandomPart(Section, frozen=True, kw_only=True):
    variance_components: list[VarianceComponent] = []
    random_correlations: list[RandomCorrelation] = []
    group_effects: list[GroupEffect] = []
    groupings: list[Grouping] = []
    grouping_pairs: list[GroupingPair] = []
    within_and_between: list[str] = []  # the predictors' columns that vary both ways, for some grouping
    shrinkage: Shrinkage | None = None
