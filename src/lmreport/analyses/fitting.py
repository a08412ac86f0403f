"""The model that a question asks for, exactly as written."""

from typing import TYPE_CHECKING

from lmreport.analyses.question import Question
from lmreport.design.fixed import Design
from lmreport.design.random import random_blocks
from lmreport.fits import robust
from lmreport.fits.linear import LinearFit, fit_linear
from lmreport.formula.terms import Formula

if TYPE_CHECKING:
    from lmreport.fits.generalized import OutcomeFit
    from lmreport.fits.mixed import LinearMixedFit
    from lmreport.fits.occasions import MmrmFit


def least_squares(question: Question, design: Design | None = None) -> LinearFit:
    """`design` is for another model of the same rows."""
    fit = _plain(question, design or question.design)
    method = question.standard_errors
    if method == "classical" or fit.is_perfect:
        return fit
    if question.clusters:
        return robust.by_clusters(fit, question.clusters.codes, method)
    robust.require_residuals(fit, method)
    return robust.by_rows(fit, method)


def mixed(question: Question, formula: Formula | None = None, *, reml: bool = False) -> "LinearMixedFit":
    """`formula` is for another random part, and `reml` overrides the spec's ML."""
    from lmreport.fits.mixed import fit_linear_mixed

    fit = fit_linear_mixed(
        question.design,
        random_blocks(formula or question.formula, question.sample),
        question.y,
        question.weights,
        question.scale,
        reml=reml or question.spec.estimation == "reml",
        df_method=question.spec.df_method,
    )
    return fit.by_clusters(question.clusters.codes) if question.clusters else fit


def mmrm(question: Question) -> "MmrmFit":
    from lmreport.fits.occasions import fit_mmrm

    assert question.schedule
    return fit_mmrm(
        question.design,
        question.schedule.visits,
        question.y,
        question.weights,
        question.scale,
        structure=question.spec.covariance,
        df_method=question.spec.df_method,
    )


def outcome_model(question: Question) -> "OutcomeFit":
    from lmreport.fits import generalized_errors
    from lmreport.fits.generalized import fit_outcome

    assert question.outcome
    spec = question.spec
    if spec.absorb:
        from lmreport.fits.absorbed_counts import fit_absorbed_counts

        factors = list(map(question.sample.factor, spec.absorb))
        clusters = question.clusters.codes if question.clusters else None
        return fit_absorbed_counts(question.design, question.outcome, factors, clusters, question.standard_errors)
    blocks = random_blocks(question.formula, question.sample)
    fit = fit_outcome(
        question.design, question.outcome, blocks, penalized=spec.estimation == "firth", laplace=spec.quadrature == 1
    )
    method = question.standard_errors
    if question.clusters:
        return generalized_errors.by_clusters(fit, question.clusters.codes, method)
    return fit if method == "classical" else generalized_errors.by_rows(fit, method)


def _plain(question: Question, design: Design) -> LinearFit:
    if not question.spec.absorb:
        return fit_linear(design, question.y, question.weights, question.scale)
    from lmreport.fits.absorbed import fit_within

    factors = list(map(question.sample.factor, question.spec.absorb))
    return fit_within(design, question.y, question.weights, question.scale, factors)
