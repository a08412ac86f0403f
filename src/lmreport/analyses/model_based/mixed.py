"""Linear mixed models."""

from collections.abc import Sequence

from lmreport.analyses import fitting
from lmreport.analyses.model_based import mixed_groups, mixed_shrinkage, mixed_variances
from lmreport.analyses.model_based.sandwich import with_sandwich
from lmreport.analyses.parts import findings
from lmreport.analyses.parts.any_model import analysis_of
from lmreport.analyses.parts.lead import focus_term
from lmreport.analyses.parts.model_tables import t_test_of
from lmreport.analyses.parts.routes import Routes
from lmreport.analyses.parts.term_table import term_table
from lmreport.analyses.parts.worked_test import require_degrees_of_freedom, worked_test
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards import repeated_ids
from lmreport.analyses.safeguards.mixed import sound_mixed
from lmreport.analyses.safeguards.sound import safeguarded, term_findings
from lmreport.copying import replace
from lmreport.fits.mixed import LinearMixedFit
from lmreport.inference.coefficients import coefficient_table
from lmreport.inference.fit import Fit
from lmreport.inference.infer import estimate_each
from lmreport.inference.nulls import Hypothesis
from lmreport.models.least_squares import fit_least_squares
from lmreport.results.analysis import Alternatives, Analysis
from lmreport.results.estimates import Route
from lmreport.results.findings import Finding
from lmreport.results.mixed import RandomPart
from lmreport.results.model import Coefficient


def run(question: Question) -> Analysis:
    spec = question.spec
    alpha = question.alpha
    fit = fitting.mixed(question)
    solved = fit.solved
    variances = mixed_variances.variances(fit, alpha)
    settings = {"estimation": spec.estimation, "df_method": spec.df_method, "interval_method": variances.method}
    if question.clusters:
        settings["standard_errors"] = fit.errors.method
    of_ids = (
        repeated_ids.of_model(question, fit.design, fit.less_group_effects(), fit.estimates)
        if question.repeated_ids
        else []
    )
    table = term_table(question, fit, **settings)
    if not question.clusters:
        require_degrees_of_freedom(table, spec.df_method)
    analysis = analysis_of(question, fit, "mixed", table)
    coefficients = _beside_least_squares(analysis.model.coefficients, fit)
    focus = worked_test(fit, table, coefficients[0], alpha, focus_term(question, fit.design))
    groupings = mixed_groups.groupings(solved)
    worked = mixed_shrinkage.worked_group(fit)
    analysis = replace(
        analysis,
        findings=[*_of_mean(question, fit), *analysis.findings],
        cautions=[*of_ids, *mixed_variances.cautions(solved), *groupings.cautions, *analysis.cautions],
        focus=focus,
        effect_sizes=[variances.icc],
        model=replace(analysis.model, coefficients=coefficients),
        random=RandomPart(
            variance_components=variances.components,
            random_correlations=variances.correlations,
            group_effects=groupings.effects,
            groupings=groupings.summaries,
            grouping_pairs=groupings.pairs,
            within_and_between=mixed_groups.within_and_between(fit.design, solved.blocks),
            shrinkage=worked.shrinkage,
        ),
        alternatives=Alternatives(simpler_formula=mixed_variances.simpler_formula(question.formula, solved)),
        routes=[*worked.routes, *_fixed_effect_routes(fit, coefficients)],
        working=variances.steps,
        exhibits=replace(
            analysis.exhibits,
            clusters=groupings.clusters,
            caterpillars=groupings.caterpillars,
            pull=worked.pull,
            design=worked.design,
            random_design=worked.random_design,
            covariance=worked.covariance,
        ),
    )
    sound = sound_mixed(question, fit)
    analysis = safeguarded(
        analysis, question, sound, lambda fit: _of_mean(question, fit) or term_findings(question, fit)
    )
    return with_sandwich(analysis, question, fit, sound)


def _of_mean(question: Question, fit: Fit) -> list[Finding]:
    """The finding of a model without terms."""
    if fit.design.terms.terms:
        return []
    (mean,) = coefficient_table(fit, question.alpha)
    return findings.of_test(t_test_of(mean, Hypothesis(question.alpha)), [], fit.errors.method, question.alpha)


def _beside_least_squares(coefficients: Sequence[Coefficient], fit: LinearMixedFit) -> list[Coefficient]:
    errors = estimate_each(fit.solved.plain.estimates(), fit.basis.to_user, fit.basis.is_kept).std_error
    return [replace(row, ignoring_groups=error) for row, error in zip(coefficients, errors.tolist(), strict=True)]


def _fixed_effect_routes(fit: LinearMixedFit, coefficients: Sequence[Coefficient]) -> list[Route]:
    """Henderson's first equation: with the group effects taken out, least squares gives the same coefficients."""
    refit = fit_least_squares(fit.design, fit.less_group_effects(), fit.solved.plain.weights)
    routes = Routes(max(1e-6, refit.relative_error))
    return [
        routes.exact("coefficient", estimate, row.estimate, unit=row.std_error, term=row.term)
        for row, estimate in list(zip(coefficients, refit.user_coefficients.tolist(), strict=True))[:3]
        if row.kind != "aliased"
    ]
