"""One test on many outcomes or subsets."""

import math
from typing import Annotated, Literal

from lmreport.results.digits import Digits, Limit, Located, PValue, Share, Statistic, StdError, Times
from lmreport.results.estimates import Answers
from lmreport.results.records import ABSENT, Record, Section

Measure = Literal[
    "none",
    "mean",
    "difference",
    "slope",
    "product",
    "contrast",
    "correlation",
    "chance",
    "rank_share",
    "share_change",
    "risk_difference",
]
RatioKind = Literal["", "odds", "rate", "geometric"]


class MemberRatio(Record, frozen=True, kw_only=True):
    """An estimate on a logarithmic scale, as a ratio."""

    estimate: Times
    conf_low: Times
    conf_high: Times
    alternative: str = "two-sided"


class Member(Record, frozen=True, kw_only=True):
    """Its p value and its interval are those of the same analysis on its own. The verdict is the adjusted p's."""

    outcome: str
    subset: str
    n: int
    estimate: Located
    conf_low: Limit
    conf_high: Limit
    p_value: PValue
    p_adjusted: PValue = ABSENT
    significant: bool = False
    n_subjects: int = 0  # in a test with `subject`, whose `n` counts their rows
    n_cases: int = 0  # with `count`, where `n` counts the rows that hold them
    n_groups: dict[str, int] = {}  # of each grouping of its random terms
    std_error: StdError = ABSENT
    symbol: str = ""
    statistic: Statistic = ABSENT
    df: Annotated[list[float], Digits.DF] = []
    method: str = ""
    alternative: str = "two-sided"
    null_value: float = 0.0
    is_bounded: bool = False
    ratio: MemberRatio | None = None
    sd: float = ABSENT  # of the outcome, as the formula has it
    p_calibrated: PValue = ABSENT  # takes the place of `p_value` in the adjustment
    safeguard: str = ""  # its kind, if one was applied
    cautions: list[str] = []
    lacks_levels: bool = False  # its estimate would be of another comparison than the others'
    failure: str = ""  # why it has no test
    failed_column: str = ""
    answers: Answers | None = None  # to `compare`, and to the contrasts that are not collected
    worked: int = 0  # which of the family's ways of testing it took

    @property
    def p_decisive(self) -> float:
        return self.p_value if math.isnan(self.p_calibrated) else self.p_calibrated


class Collected(Record, frozen=True, kw_only=True):
    """What is taken from each member."""

    term: str
    kind: str  # of the finding
    variables: list[str] = []
    measure: Measure = "none"
    ratio: RatioKind = ""
    base: float = ABSENT  # a ratio is this to the power of an estimate
    alternative: str = "two-sided"
    null_value: Annotated[float, Digits.AS_TYPED] = 0.0
    margin: Annotated[float, Digits.AS_TYPED] = ABSENT
    is_outcome_a_predictor: bool = False


class Crossed(Record, frozen=True, kw_only=True):
    """The keys of a model in which the effect may differ between the subsets."""

    test: str
    formula: str
    focus: str | None = None
    versus: str | None = None
    cluster: str | None = None


class Heterogeneity(Record, frozen=True, kw_only=True):
    """The test of whether one outcome's effect differs between the subsets."""

    outcome: str
    method: Literal["estimates", "interaction", "ranks", "untested"]
    subset_count: int
    symbol: str = ""
    statistic: Statistic = ABSENT
    df: Annotated[list[float], Digits.DF] = []
    p_value: PValue = ABSENT
    p_adjusted: PValue = ABSENT
    significant: bool = False
    model: Crossed | None = None
    worked: int = 0
    errors: str = ""  # as a finding names its method
    shared_by: str = ""  # the id whose values occur in several subsets
    average: Member | None = None  # of the subsets' estimates, weighted by their sizes


class Tail(Record, frozen=True, kw_only=True):
    """Shuffled data gave small p values too often."""

    draws: int  # shuffles of each outcome
    level: float
    excess: Annotated[float, Digits.MULTIPLE]  # times as often as they should
    is_applied: bool = True  # False if the spec keeps the tests as written


class Multiplicity(Record, frozen=True, kw_only=True):
    adjust: str
    tested_count: int
    significant_count: int
    unadjusted_count: int  # significant before the adjustment
    uneven_share: Share = ABSENT  # so many showed unequal variances that all got robust errors
    tail: Tail | None = None
    is_examined: bool = True  # else only the members with the smallest p values can have cautions


class Family(Section, frozen=True, kw_only=True, tag=True):
    family: list[Member]
    outcome_columns: list[str] = []
    split: str = ""
    subsets: list[str] = []
    collected: Collected
    multiplicity: Multiplicity
    heterogeneity: list[Heterogeneity] = []
    example: int  # the position of the member that is worked through
