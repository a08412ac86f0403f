"""Factorial ANOVA and ANCOVA: a table of terms, each a comparison of two models."""

from contextlib import suppress
from functools import partial

from lmreport.analyses import fitting
from lmreport.analyses.classical import one_way
from lmreport.analyses.model_based import regression
from lmreport.analyses.model_based.sandwich import too_few_clusters, with_sandwich
from lmreport.analyses.model_based.sums_of_squares import least_squares_terms, model_comparisons
from lmreport.analyses.parts.any_model import analysis_of, perfect_fit
from lmreport.analyses.parts.lack_of_fit import with_lack_of_fit
from lmreport.analyses.parts.lead import focus_term
from lmreport.analyses.parts.model_tables import overall_test
from lmreport.analyses.parts.term_table import focus_on
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.least_squares import fit_like_findings, sound_least_squares, with_unchecked_spread
from lmreport.analyses.safeguards.sound import safeguarded, term_findings
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.errors import UserError, refusal
from lmreport.fits.linear import LinearFit
from lmreport.formula.terms import Terms, term_name
from lmreport.inference.terms import main_term
from lmreport.results.analysis import Alternatives, Analysis
from lmreport.results.estimates import Versus
from lmreport.results.findings import Caution


def run(question: Question) -> Analysis:
    design = question.design
    alpha = question.alpha
    if not design.factors:
        analysis = regression.run(question)
        return replace(analysis, cautions=[Caution(code="no_factor"), *analysis.cautions])
    is_one_way = len(design.terms.atoms) == 1 and design.intercept
    if is_one_way and question.weights is None and question.standard_errors == "classical" and not question.spec.absorb:
        return one_way.run(question)
    fit = fitting.least_squares(question)
    if fit.is_perfect:
        return perfect_fit(question, fit)

    table = least_squares_terms(question, fit)
    if not (main := main_term(design, table.terms, table.curves, focus_term(question, design))):
        if question.clusters and any(row.df for row in table.terms):
            raise too_few_clusters(question)
        raise refusal(
            "The predictors duplicate one another, so no term can be tested.",
            "Keep one of them.",
            "formula",
            reason="confounded",
        )
    analysis = analysis_of(question, fit, "ancova" if design.numerics else "factorial", table)
    analysis = replace(
        analysis,
        headline=overall_test(fit, alpha) if is_one_way else None,
        focus=focus_on(main, alpha),
        routes=model_comparisons(question, fit, table.terms),
    )
    sound = sound_least_squares(question, fit)
    analysis = safeguarded(analysis, question, sound, partial(term_findings, question))
    analysis = with_unchecked_spread(analysis, question, fit)
    analysis = _with_parallel_slopes(with_lack_of_fit(analysis, question), question)
    return with_sandwich(analysis, question, fit, sound)


def _with_parallel_slopes(analysis: Analysis, question: Question) -> Analysis:
    slopes = _parallel_slopes(analysis, question)
    unequal = [Caution(code="unequal_slopes")] if slopes and slopes.p_value <= question.alpha else []
    return replace(analysis, cautions=[*analysis.cautions, *unequal], alternatives=Alternatives(parallel_slopes=slopes))


def _parallel_slopes(analysis: Analysis, question: Question) -> Versus | None:
    """Test the model against one with a slope for each level, unless it already has those."""
    design = question.design
    present = {frozenset(term) for term in design.terms.terms}
    added = [(x, f) for x in design.numerics for f in design.factors if frozenset((x, f)) not in present]
    if not added:
        return None
    if question.standard_errors == "cr1":  # its tests of many coefficients reject far too often
        question = replace(question, spec=question.spec.model_copy(update={"standard_errors": "cr2"}))
    with suppress(UserError):  # too few rows or too many columns for the larger model
        wider = Design(Terms(design.intercept, tuple(sorted((*design.terms.terms, *added), key=len))), question.sample)
        formula = " + ".join([question.formula.text, *map(term_name, added)])
        fit = fit_like_findings(analysis, question, wider)
        test = fit.against(design, formula)
        if test.p_value <= question.alpha and not (question.keeps_errors or fit.is_perfect):
            # The caution advises this model, so it must not claim what that model's own findings would not.
            sound = sound_least_squares(replace(question, design=wider), fit)
            if sound and isinstance(sound.fit, LinearFit):
                test = replace(sound.fit.against(design, formula), is_robust=True)
        return test if test.statistic >= 0 else None
    return None
