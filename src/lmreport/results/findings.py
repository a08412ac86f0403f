"""What a report concludes. Page one, the paper's paragraphs, the named values, the index and `diff` all read this."""

from typing import Annotated, Literal

from lmreport.results.contrasts import Ratio
from lmreport.results.digits import (
    AsTyped,
    Bounded,
    Count,
    Digits,
    Limit,
    Located,
    PValue,
    Share,
    Statistic,
    StdError,
    TwoDecimals,
)
from lmreport.results.estimates import Estimate
from lmreport.results.model import Extreme
from lmreport.results.records import ABSENT, Record

Kind = Literal["model", "term", "curve", "versus", "contrast"]


class Finding(Record, frozen=True, kw_only=True):
    """Its p value and its interval come from the one `method`."""

    term: str  # as R spells it; empty for the whole model
    kind: Kind
    estimate: Located  # nan for a test of several things at once
    conf_low: Limit
    conf_high: Limit
    symbol: str
    statistic: Statistic
    df: Annotated[list[float], Digits.DF]
    p_value: PValue
    significant: bool
    method: str
    std_error: StdError = ABSENT
    alternative: str = "two-sided"
    null_value: AsTyped = 0.0
    margin: AsTyped = ABSENT  # then `significant` means equivalent, and the interval is at 1 − 2α
    is_bounded: bool = False  # the estimate is a correlation
    epsilon: Bounded = ABSENT  # Greenhouse and Geisser's factor on both df
    variables: list[str] = []  # of a term; for a curve, its terms
    change: Estimate | None = None  # as a coefficient's `change`
    ratio: Ratio | None = None  # behind a link; under a logarithm, of a contrast, or a t test with a bound
    extremes: list[Extreme] = []  # the lowest and the highest marginal mean; or a curve's ends, peak and trough
    slopes: list[Estimate] = []  # for a factor by a number: the slope at each level
    differences: list[Estimate] = []  # for two factors: as in the term's test


class Safeguard(Record, frozen=True, kw_only=True):
    """These data show that the error rate of the test as written is off. Another test holds."""

    kind: str  # its words are in templates/parts/safeguards/KIND.html
    is_applied: bool  # False if the spec keeps the test as written, which leaves only the doubt
    written: list[Finding]
    sound: list[Finding]
    error_rate: Annotated[float, Digits.ROUGH_PERCENT] = ABSENT  # of the test as written, where it can be told
    names: list[str] = []  # the variables or groupings that show it
    formula: str = ""  # of the sound test's model, if that is another one
    is_refitted: bool = False  # that model was fitted by REML, and the one as written by maximum likelihood
    is_singular: bool = False  # the fit of that model

    @property
    def findings(self) -> list[Finding]:
        return self.sound if self.is_applied else self.written


class CautionValues(Record, frozen=True, kw_only=True):
    count: Count = ABSENT
    share: Share = ABSENT
    vif: TwoDecimals = ABSENT
    p_value: PValue = ABSENT


class Caution(Record, frozen=True, kw_only=True):
    code: str
    names: list[str] = []
    values: CautionValues = CautionValues()
