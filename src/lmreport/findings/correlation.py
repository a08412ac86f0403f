"""Pearson's and Spearman's correlation."""

from typing import Literal

from lmreport.results.analysis import Analysis
from lmreport.results.digits import Df
from lmreport.results.records import Record
from lmreport.results.working import CorrelationSteps

_MOST_ROWS_FOR_SERIES = 1290  # in R's cor.test
_SIGNS = {"two-sided": "±", "greater": "−", "less": "+"}


class Correlation(Record, frozen=True, kw_only=True):
    is_of_ranks: bool
    symbol: str
    kind: Literal["by_orders", "by_fisher", "by_t"]  # how the test as written gets its p value
    df: Df
    margin_sign: str
    is_short: bool  # r, its df and p say it all
    r_uses_series: bool
    overrules_t: bool  # the exact test of tied ranks, where only t is significant
    compares_tests: bool  # the table of routes has more than the estimate


def decide(analysis: Analysis, alpha: float) -> Correlation:
    test = analysis.headline
    steps = analysis.working
    rows = analysis.setup.n
    assert test and isinstance(steps, CorrelationSteps)
    is_of_ranks = analysis.setup.test == "spearman"
    return Correlation(
        is_of_ranks=is_of_ranks,
        symbol="r_s" if is_of_ranks else "r",
        kind="by_orders" if test.is_exact else "by_fisher" if test.symbol == "z" else "by_t",
        df=rows - 2,
        margin_sign=_SIGNS[test.alternative],
        is_short=analysis.findings[0].method == "classical" and not test.null_value,
        r_uses_series=is_of_ranks and not test.is_exact and not steps.tie_sum and rows <= _MOST_ROWS_FOR_SERIES,
        overrules_t=test.is_exact and bool(steps.tie_sum) and abs(test.estimate) < 1,
        compares_tests=len(analysis.routes) > 1,
    )
