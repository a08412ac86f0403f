"""Tukey's test of curvature assumes independent errors of one variance. Where the findings do not, it is repeated."""

import numpy as np

from lmreport.analyses.question import Question
from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.findings import errors
from lmreport.findings.residuals import evidence
from lmreport.inference.nulls import NAN, f_tail
from lmreport.models.least_squares import LeastSquares, fit_least_squares
from lmreport.results.analysis import Analysis


def with_curvature_confirmed(analysis: Analysis, question: Question) -> Analysis:
    found = analysis.model.diagnostics
    if not found or evidence(found.p_curvature) == "none":
        return analysis
    source = errors.decide(analysis, question.alpha)
    if not (source.robust or analysis.safeguard):
        return analysis
    clusters = question.clusters.codes if question.clusters else np.arange(question.sample.n)
    p_value = _robust_p(question, clusters)
    is_spurious = p_value > 0 and evidence(p_value) != "clear"
    return replace(
        analysis,
        model=replace(analysis.model, diagnostics=replace(found, p_curvature_robust=p_value)),
        cautions=[caution for caution in analysis.cautions if not (is_spurious and caution.code == "curvature")],
    )


def _robust_p(question: Question, clusters: Ints) -> float:
    """A missing intercept passes for a bend, and may be clear where the squared fitted values are not."""
    design = question.design
    fit = fit_least_squares(design, question.y, question.weights)
    fitted = question.y - fit.residuals
    square = ((fitted - fitted.mean() * design.intercept) / fitted.std()) ** 2
    p_value = _p_of_adding(square, question, fit, clusters)
    if design.intercept:
        return p_value
    p_intercept = _p_of_adding(np.ones(len(square)), question, fit, clusters)
    return p_value if np.isnan(p_intercept) else float(min(1.0, 2 * np.fmin(p_value, p_intercept)))


def _p_of_adding(column: Floats, question: Question, fit: LeastSquares, clusters: Ints) -> float:
    """Wald's test, with HC3 residuals summed within clusters."""
    weights = question.weights
    root = 1.0 if weights is None else np.sqrt(weights)
    added = root * fit_least_squares(question.design, column, weights, refine=False).residuals
    if np.linalg.norm(added) <= 1e-9 * np.linalg.norm(root * column):  # the model has it already
        return NAN
    added /= np.linalg.norm(added)
    estimate = float(added @ (root * fit.residuals))
    room = 1 - fit.leverage - added**2
    residuals = (root * fit.residuals - estimate * added) / np.where(room > 1e-9, room, np.inf)
    variance = float(np.sum(np.bincount(clusters, added * residuals) ** 2))
    df = 1 / float(np.sum(np.bincount(clusters, added**2) ** 2))  # Satterthwaite's: the clusters that really count
    return f_tail(estimate**2 / variance, 1, df) if variance else NAN
