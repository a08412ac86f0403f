"""Groups that are compared at equal values of a covariate, though they share none."""

import math

import numpy as np
from scipy.special import gammaln

from lmreport.analyses.parts.lead import lead_of
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.formula.terms import Atom
from lmreport.results.findings import Caution


def of_overlap(question: Question, design: Design) -> list[Caution]:
    """For each factor that is compared, the first covariate in which two of its levels lie apart."""
    columns = {name: column for each in design.numerics.values() for name, column in each.sources.items()}
    cautions = []
    for atom in _compared(question, design) if columns else []:
        factor = design.factors[atom]
        if apart := next((name for name, each in columns.items() if _lie_apart(question, factor, each.values)), None):
            cautions.append(Caution(code="no_overlap", names=[atom.text, apart]))
    return cautions


def _compared(question: Question, design: Design) -> list[Atom]:
    """With `focus`, a factor that nothing asks about is only a control, as a dummy for each firm is."""
    if not question.spec.focus:
        return list(design.factors)
    asked = {
        *lead_of(question, design).columns,
        *(request.factor.columns[0] for request in question.requests),
        *(each.column for plan in question.contrasts for each in plan.of),
    }
    return [atom for atom in design.factors if asked & set(atom.columns)]


def _lie_apart(question: Question, factor: Factor, values: Floats) -> bool:
    """Small groups often do by chance: two of m and n draws in 2 of the C(m + n, m) orders."""
    count = len(factor.levels)
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, factor.codes, values)
    np.maximum.at(high, factor.codes, values)
    varies = low < high  # a covariate that is constant in each level is aliased instead
    first, second = np.nonzero((high[:, None] < low) & varies[:, None] & varies)
    if not len(first):
        return False
    sizes = _draws(question, factor, values)
    m, n = sizes[first], sizes[second]
    log_orders = gammaln(m + n + 1) - gammaln(m + 1) - gammaln(n + 1)
    return bool(log_orders.max() > math.log(count * (count - 1) / 0.01))


def _draws(question: Question, factor: Factor, values: Floats) -> Floats:
    """Of the covariate, in each level. A subject's age counts once, however many rows repeat it."""
    codes = factor.codes
    if unit := question.unit:
        codes = np.unique(np.column_stack([codes, unit.codes, values]), axis=0)[:, 0].astype(int)
    return np.bincount(codes, minlength=len(factor.levels)).astype(float)
