"""A one-sided test of the risk difference in a 2 × 2 table, as for non-inferiority (Farrington and Manning's)."""

import math

import numpy as np

from lmreport.analyses.classical.guard import guarded
from lmreport.analyses.parts import findings
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.inference.distributions import unconditional
from lmreport.inference.nulls import Hypothesis, t_test
from lmreport.inference.two_shares import error_at_difference, risk_difference
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Headline
from lmreport.results.records import ABSENT, is_significant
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
    analysis = replace(of_association, headline=test, findings=found, routes=[])
    is_small = of_association.working.small_count and (table.sum(axis=1) + 1).prod() <= unconditional.MOST_TABLES
    exact = _exact_if_it_differs(test, table, hypothesis) if is_small and found[0].significant else None
    if not exact:
        return analysis
    sound = replace(analysis, findings=findings.of_test(exact, question.predictors, "exact", question.alpha))
    return guarded(analysis, sound, question, "few_for_score")


def _exact_if_it_differs(test: Headline, table: Floats, hypothesis: Hypothesis) -> Headline | None:
    sign = 1 if hypothesis.alternative == "greater" else -1
    p_value = unconditional.p_of_greater(table[::sign], sign * hypothesis.null_value)
    if is_significant(p_value, hypothesis.alpha):
        return None
    end = sign * unconditional.lowest_difference(table[::sign], sign * hypothesis.null_value, hypothesis.alpha)
    low, high = hypothesis.interval(end, end, open_end=1.0)
    return replace(test, p_value=p_value, conf_low=low, conf_high=high, std_error=ABSENT)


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
