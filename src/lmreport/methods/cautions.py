"""When a result deserves a warning on the first page. docs/methods.md lists these thresholds."""

import math

import numpy as np

from lmreport.inference.model import Model
from lmreport.inputs.formula import term_name
from lmreport.methods.question import Question
from lmreport.results.records import Caution, Coefficient, Diagnostics, Headline


def of_residuals(found: Diagnostics, question: Question, model: Model, *, is_pooled: bool) -> list[Caution]:
    design, fit = model.design, model.least_squares
    is_far_from_normal = found.p_shapiro < 0.01 if fit.matrix.n <= 5000 else abs(found.skewness) > 1
    leans_on_normality = fit.df < 50 * fit.rank or bool(question.points)
    is_uneven = found.p_levene < 0.05 and found.sd_ratio > 2
    has_trend = bool(design.numerics) and found.p_spread < 0.01 and abs(found.spread_trend) > 0.1
    raised = {
        "two_values": bool(np.isin(fit.response, (fit.response.min(), fit.response.max())).all()) and fit.matrix.n > 5,
        "curvature": found.p_curvature < 0.01,
        "unequal_variance": is_pooled and (is_uneven or has_trend),
        "influential": found.largest_cook > 1 and fit.df > 2,
        "outlier": found.p_outlier < 0.01 and not found.largest_cook > 1 and fit.df < 50 * fit.rank,
        "non_normal": is_far_from_normal and leans_on_normality,
    }
    return [Caution(code) for code, is_raised in raised.items() if is_raised]


def of_coefficients(table: list[Coefficient], model: Model) -> list[Caution]:
    design, cautions = model.design, []
    aliased = [column.term for column, row in zip(design.columns, table, strict=True) if row.kind == "aliased"]
    for term in dict.fromkeys(aliased):
        factors = [k for k, atom in enumerate(design.factors) if atom in term]
        possible = math.prod(len(design.factors[atom].levels) for atom in term if atom in design.factors)
        empty = possible - len(np.unique(design.matrix.cell_levels[:, factors], axis=0)) if factors else 0
        values: dict[str, float] = {"count": empty or aliased.count(term), "possible": possible}
        cautions.append(Caution("empty_cell" if empty else "aliased", [term_name(term)], values))
    if inflated := {row.term: row.vif for row in table if row.vif > 10}:
        cautions.append(Caution("collinearity", list(inflated), {"vif": max(inflated.values())}))
    return cautions


def of_discrete_test(test: Headline) -> list[Caution]:
    """With very few rows even the most extreme outcome is not significant."""
    return [Caution("cannot_reject")] if math.isnan(test.critical) else []
