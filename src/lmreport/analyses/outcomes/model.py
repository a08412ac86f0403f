"""Run a logistic, count or ordinal model."""

import math
from contextlib import suppress
from functools import partial

from lmreport.analyses import fitting
from lmreport.analyses.model_based import mixed_groups
from lmreport.analyses.model_based.sandwich import refuse_questions_about, too_few_clusters
from lmreport.analyses.outcomes import checks, effects, lone_clusters, random_part, teaching
from lmreport.analyses.outcomes.averages import Averager
from lmreport.analyses.outcomes.profiles import profile
from lmreport.analyses.outcomes.routes import table_routes
from lmreport.analyses.outcomes.tallies import response_of, tabulated_factors, tallies
from lmreport.analyses.parts import cautions, describe, findings
from lmreport.analyses.parts.answers import answers
from lmreport.analyses.parts.lead import lead_of
from lmreport.analyses.parts.model_tables import examined, t_test_of
from lmreport.analyses.parts.term_table import TermTable, focus_on, term_table
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards import repeated_ids
from lmreport.analyses.safeguards.outcome_groups import ROW
from lmreport.analyses.safeguards.outcomes import sound_outcome
from lmreport.analyses.safeguards.sound import Sound, safeguarded
from lmreport.copying import replace
from lmreport.errors import UserError, refusal
from lmreport.fits.generalized import OutcomeFit
from lmreport.fits.group_df import GroupDf
from lmreport.formula.terms import Term, term_name
from lmreport.inference import terms
from lmreport.inference.coefficients import coefficient_values, parts_of
from lmreport.inference.fit import Fit
from lmreport.inference.nulls import Hypothesis, chi_square_test, f_test
from lmreport.inference.scale import taken_back
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.results.analysis import Analysis
from lmreport.results.data import Observed
from lmreport.results.estimates import Headline
from lmreport.results.exhibits import Exhibits, OutcomePictures
from lmreport.results.findings import Caution, Finding
from lmreport.results.outcomes import OutcomeTables, Response, SoundModel, Teaching
from lmreport.results.records import ABSENT

_LOGISTIC_VARIANCE = math.pi**2 / 3


def run(question: Question) -> Analysis:
    fit = fitting.outcome_model(question)
    analysis = _as_written(question, fit)
    if isinstance(fit.solution, GeneralizedMixedFit):
        analysis = _with_groups(analysis, question, fit, fit.solution)
    sound = sound_outcome(question, fit)
    analysis = safeguarded(analysis, question, sound, partial(_findings, question))
    if sound and analysis.safeguard:
        analysis = replace(analysis, outcomes=replace(analysis.outcomes, sound_model=_described(sound, question.alpha)))
    concluded = sound.fit if sound and analysis.safeguard and analysis.safeguard.is_applied else fit
    assert isinstance(concluded, OutcomeFit)
    return _in_readers_terms(_worked(analysis, question, fit), question, concluded)


def _described(sound: Sound, alpha: float) -> SoundModel:
    fit = sound.fit
    assert isinstance(fit, OutcomeFit)
    components = []
    if sound.formula and isinstance(fit.solution, GeneralizedMixedFit):
        components = random_part.variances_of(fit, fit.solution, alpha).variance_components
    df = fit.estimates.df
    return SoundModel(
        test=fit.outcome.test,
        is_penalized=fit.is_penalized,
        nodes=fit.solution.n_nodes if isinstance(fit.solution, GeneralizedMixedFit) else 0,
        column_df=df.of_columns.tolist() if isinstance(df, GroupDf) else [],
        theta=fit.summary().theta,
        variance_components=[each for each in components if each.grouping != ROW],
    )


def _as_written(question: Question, fit: OutcomeFit) -> Analysis:
    alpha = question.alpha
    table = term_table(question, fit, estimation="firth" if fit.is_penalized else "ml", **_named_errors(fit))
    lone = lone_clusters.decided_alone(question, fit)
    stands = partial(lone_clusters.stands, lone=lone, question=question)
    found = list(filter(stands, _findings(question, fit, table)))
    if not found and (lone or (question.clusters and any(row.df for row in table.terms))):
        raise too_few_clusters(question)
    if not found:
        raise refusal(
            "No term of this model can be tested: its predictors duplicate one another, or the rows or clusters are "
            "too few.",
            "Simplify the formula.",
            "formula",
            reason="confounded",
        )
    refuse_questions_about(lone, question)
    model = examined(question, fit)
    answered = answers(question, fit)
    diagnosed = checks.checks_of(fit, question.clusters.codes if question.clusters else None)
    setup = describe.setup(question, **table.settings)
    factors = tabulated_factors(fit.design)
    alone = list(map(term_name, lone))
    untested = [row.term for row in table.terms if row.df and math.isnan(row.p_value) and row.term not in alone]
    return Analysis(
        setup=replace(setup, n=setup.n + fit.outcome.empty_rows),
        family="outcome",
        findings=[*found, *filter(stands, findings.of_versus(answered.versus, fit.method, alpha))],
        cautions=[
            *[Caution(code="separated")] * fit.is_separated,
            *[Caution(code="decided_alone", names=alone)] * bool(alone),
            *[Caution(code="untested_terms", names=untested)] * bool(untested and not question.clusters),
            *checks.cautions_of(diagnosed, fit),
            *model.cautions,
            *cautions.of_answers(answered),
        ],
        focus=_focus(question, fit, table, found),
        model=replace(model.tables, terms=table.terms, curves=table.curves),
        answers=answered,
        observed=Observed(factors=[atom.text for atom in factors]),
        outcomes=OutcomeTables(
            outcome=response_of(question, fit),
            tallies=tallies(fit.outcome, list(factors.values())) if factors else [],
            cluster_count=len(question.clusters.levels) if question.clusters else None,
            thresholds=effects.thresholds(fit, alpha),
            checks=diagnosed,
        ),
        routes=table_routes(fit),
        exhibits=Exhibits(design=model.design),
    )


def _named_errors(fit: OutcomeFit) -> dict[str, str]:
    return {} if fit.errors.method == "wald" else {"standard_errors": fit.errors.method}


def _findings(question: Question, fit: Fit, table: TermTable | None = None) -> list[Finding]:
    """Without terms, the test is of the intercept: even odds, or a rate of 1."""
    assert isinstance(fit, OutcomeFit)
    if fit.design.terms.terms:
        table = table or term_table(question, fit)
        found = findings.of_terms(table.terms, table.curves, fit.method, question.alpha)
    else:
        found = findings.of_test(_of_intercept(fit, question.alpha), [], fit.method, question.alpha)
    return list(map(effects.with_ratio, found))


def _of_intercept(fit: OutcomeFit, alpha: float) -> Headline:
    (row,) = coefficient_values(fit).rows(alpha)
    if not fit.likelihood:
        return t_test_of(row, Hypothesis(alpha))
    row = fit.as_tested(row, fit.basis.to_user[0])
    square = row.statistic**2
    test = f_test(square, 1, row.df, alpha) if fit.dispersion else chi_square_test(square, 1, alpha)
    return replace(test, estimate=row.estimate, std_error=row.std_error, conf_low=row.conf_low, conf_high=row.conf_high)


def _focus(question: Question, fit: OutcomeFit, table: TermTable, found: list[Finding]) -> Headline:
    """The term that the spec leads with, or else the first that has a finding of its own."""
    if not table.terms:
        return _of_intercept(fit, question.alpha)
    rows = {row.term: row for row in table.terms if math.isfinite(row.p_value)}
    asked = lead_of(question, fit.design)
    names = [*[term_name(asked.term)] * (asked.source != "design"), *(finding.term for finding in found)]
    first = next((rows[name] for name in names if name in rows), None)
    return focus_on(first or list(rows.values())[-1], question.alpha)


def _with_groups(analysis: Analysis, question: Question, fit: OutcomeFit, solution: GeneralizedMixedFit) -> Analysis:
    groupings = mixed_groups.groupings_of(fit.blocks, solution.group_effects(), fit.outcome.observed)
    of_ids = []
    if question.repeated_ids:
        working = solution.weighted
        of_ids = repeated_ids.of_model(question, fit.design, working.response, fit.estimates, working.weights)
    return replace(
        analysis,
        cautions=[*of_ids, *random_part.cautions_of(fit, solution), *groupings.cautions, *analysis.cautions],
        random=random_part.random_part(fit, solution, groupings, question.alpha),
        exhibits=replace(analysis.exhibits, caterpillars=groupings.caterpillars),
    )


def _focus_term(analysis: Analysis, fit: OutcomeFit) -> Term:
    assert analysis.focus
    return next((term for term in fit.design.terms.terms if term_name(term) == analysis.focus.term), ())


def _worked(analysis: Analysis, question: Question, fit: OutcomeFit) -> Analysis:
    """The teaching is about the model as written."""
    design = fit.design
    term = _focus_term(analysis, fit)
    ss_type = terms.usable_type(fit.basis, question.spec.sum_of_squares)
    functions = terms.hypothesis(fit.basis, term, ss_type) if term else fit.basis.to_user
    set_aside = fit.basis.beyond(terms.larger_model(design, term, ss_type)) if term else functions[:0]
    tests = teaching.nested_test(fit, functions, set_aside) if len(set_aside) else teaching.three_tests(fit, functions)
    followed = next((j for j in design.columns_of(term).tolist() if fit.basis.is_kept[j]), design.p - 1)
    variance = Averager(fit).mean_variance({}, {}) if fit.blocks else 0.0
    lesson = Teaching(
        three_tests=tests,
        followed=parts_of(design, design.columns[followed]),
        steps=[] if fit.absorbs else teaching.fitting_steps(fit, fit.basis.to_user[followed]),
        worked_ratio=teaching.worked_ratio(fit, term[0].columns[0]) if term and not fit.absorbs else None,
        latent_icc=variance / (variance + _LOGISTIC_VARIANCE) if fit.blocks and not fit.outcome.is_count else ABSENT,
    )
    pictures = OutcomePictures(
        likelihood=teaching.likelihood_curve(fit, fit.basis.to_user[followed]),
        calibration=checks.calibration(fit),
        quantiles=checks.quantile_residuals(fit),
        frequencies=checks.count_frequencies(fit),
    )
    return replace(
        analysis,
        outcomes=replace(analysis.outcomes, teaching=lesson),
        exhibits=replace(analysis.exhibits, outcome=pictures),
    )


def _in_readers_terms(analysis: Analysis, question: Question, fit: OutcomeFit) -> Analysis:
    """By the fit that the findings rest on."""
    alpha = question.alpha
    if fit.absorbs:  # a rate depends on the absorbed effects, and a ratio does not
        return replace(analysis, outcomes=replace(analysis.outcomes, ratios=effects.ratios(fit, alpha)))
    averager = Averager(fit)
    levels, differences = effects.average_effects(averager, alpha)
    pictures = analysis.exhibits.outcome
    assert pictures
    if columns := _leading_columns(analysis, question, fit):
        with suppress(UserError):  # a transformation may be undefined between the data
            pictures = replace(pictures, profile=profile(averager, columns, alpha))
    predictions = [effects.with_level_shares(row, fit) for row in analysis.answers.predictions]
    return replace(
        analysis,
        answers=replace(analysis.answers, predictions=predictions),
        outcomes=replace(
            analysis.outcomes,
            outcome=_with_overall(analysis, fit, alpha),
            ratios=effects.ratios(fit, alpha),
            has_profile_ratios=effects.profiles_ratios(fit),
            level_averages=levels,
            average_effects=differences,
        ),
        exhibits=replace(analysis.exhibits, outcome=pictures),
    )


def _with_overall(analysis: Analysis, fit: OutcomeFit, alpha: float) -> Response | None:
    response = analysis.outcomes.outcome
    if fit.design.terms.terms or not response:
        return response
    (row,) = coefficient_values(fit).rows(alpha)
    return replace(response, overall=taken_back(fit.as_tested(row, fit.basis.to_user[0]), fit.scale))


def _leading_columns(analysis: Analysis, question: Question, fit: OutcomeFit) -> list[str]:
    if (asked := lead_of(question, fit.design)).source != "design":
        return asked.columns
    return list(dict.fromkeys(name for atom in _focus_term(analysis, fit) for name in atom.columns))
