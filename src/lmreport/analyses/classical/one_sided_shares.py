"""A one-sided test of the risk difference in a 2 × 2 table, as for non-inferiority (Farrington and Manning's)."""

import math

import numpy as np

from lmreport.analyses.parts import cautions, findings
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.inference.distributions.contingency import one_sided_fisher_p
from lmreport.inference.nulls import Hypothesis, t_test
from lmreport.inference.two_shares import error_at_difference, risk_difference
from lmreport.results.analysis import Analysis
from lmreport.results.records import ABSENT
from lmreport.results.working import ChiSquareSteps


def one_sided(of_association: Analysis, table: Floats, question: Question) -> Analysis:
    hypothesis = question.hypothesis
    _check(table, hypothesis)
    both_ends = risk_difference(table, 2 * hypothesis.alpha)
    low, high = hypothesis.interval(both_ends.conf_low, both_ends.conf_high, open_end=1.0)
    error = error_at_difference(table, hypothesis.null_value)
    test = replace(t_test(both_ends.estimate, error, math.inf, hypothesis), conf_low=low, conf_high=high)
    # That error holds only at the null value, so nothing else may build on it.
    found = findings.of_test(replace(test, std_error=ABSENT), question.predictors, "score", question.alpha)
    assert isinstance(of_association.working, ChiSquareSteps)
    doubts = []
    if of_association.working.small_count and not hypothesis.null_value:  # Fisher's test is of equal shares only
        counts = table.astype(np.int64)
        doubts = cautions.of_approximation(test, lambda: one_sided_fisher_p(counts, test.alternative), question.alpha)
    return replace(of_association, headline=test, findings=found, cautions=doubts, routes=[])


def _check(table: Floats, hypothesis: Hypothesis) -> None:
    key = "null_value" if hypothesis.alternative == "two-sided" else "alternative"
    if np.shape(table) != (2, 2):
        cause = f"'{key}' is about the difference of two shares, and this table is not 2 × 2."
        raise refusal(cause, "Keep two levels of each column with 'where', or remove it.", key)
    if abs(hypothesis.null_value) >= 1:
        remedy = "Write 10 percentage points as 0.1."
        raise refusal("A difference of two shares lies between -1 and 1.", remedy, "null_value")
    if hypothesis.alternative == "two-sided":
        remedy = "Add 'alternative: greater' if the event is good, or 'alternative: less' if it is bad."
        raise refusal("A null value for two shares needs a direction.", remedy, "null_value")
    if hypothesis.alpha >= 0.5:
        raise refusal("A one-sided test of two shares needs an 'alpha' below 0.5.", "Lower it.", "alternative")
