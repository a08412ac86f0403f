"""A field's type declares how reports spell it. A plain float gets four significant digits."""

from enum import Enum, auto
from functools import cache
from typing import Annotated, get_type_hints


class Digits(Enum):
    PLAIN = auto()
    P_VALUE = auto()  # never rounded across alpha
    DF = auto()
    COUNT = auto()  # a whole or half number
    STATISTIC = auto()
    CRITICAL = auto()
    LOCATED = auto()  # to two digits of its record's standard error
    LIMIT = auto()  # an interval's end: as its estimate, but never rounded onto the null value
    ERROR = auto()
    GROUP_SD = auto()  # as its group's mean
    BOUNDED = auto()  # within ±1, and never rounded to it
    NEAR_ZERO = auto()  # bounded, and never rounded to 0
    PERCENT = auto()  # a share
    ROUGH_PERCENT = auto()  # a share that is only approximate
    QUANTILE = auto()  # as its group's mean, but ratings need no decimals
    FITTED = auto()  # a column of them shares its decimals
    TWO_DECIMALS = auto()
    MISFIT = auto()  # a sum of squares or a log-likelihood, as its record's symbol says
    OBSERVED = auto()  # a value of the data
    AS_TYPED = auto()  # a value of the spec
    ROUTE = auto()
    STATED = auto()  # to its record's `decimals`
    STATED_QUANTILE = auto()  # to its record's `quantile_decimals`, or as a date
    MARGINS = auto()  # two ratios, which share their decimals
    MULTIPLE = auto()  # a ratio: three digits, and never rounded to 1


PValue = Annotated[float, Digits.P_VALUE]
Df = Annotated[float, Digits.DF]
Count = Annotated[float, Digits.COUNT]
Statistic = Annotated[float, Digits.STATISTIC]
Critical = Annotated[float, Digits.CRITICAL]
Located = Annotated[float, Digits.LOCATED]
Limit = Annotated[float, Digits.LIMIT]
StdError = Annotated[float, Digits.ERROR]
Bounded = Annotated[float, Digits.BOUNDED]
Share = Annotated[float, Digits.PERCENT]
Quantile = Annotated[float, Digits.QUANTILE]
TwoDecimals = Annotated[float, Digits.TWO_DECIMALS]
Observation = Annotated[float, Digits.OBSERVED]
Times = Annotated[float, Digits.MULTIPLE]
AsTyped = Annotated[float, Digits.AS_TYPED]


@cache
def declared_digits(record_type: type) -> dict[str, Digits]:
    """For each field that declares it. A list or a mapping declares it for all its numbers."""
    hints = get_type_hints(record_type, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items() if hasattr(hint, "__metadata__")}
