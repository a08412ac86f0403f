"""What kind of logistic, count or ordinal model this is, and which parts its report has."""

import math
import re
from typing import Literal

from lmreport.findings import structure
from lmreport.findings.data import has_rows_of_trials
from lmreport.findings.errors import ROBUST
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Finding
from lmreport.results.mixed import Grouping
from lmreport.results.model import TermTest
from lmreport.results.outcomes import CoefficientRatio
from lmreport.results.records import Record

Measure = Literal["probability", "mean_count", "rate"]
Kind = Literal["logistic", "poisson", "negative_binomial", "ordinal"]
Integration = Literal["quadrature", "laplace", ""]

_KINDS: dict[str, Kind] = {"logistic": "logistic", "poisson": "poisson", "ordinal": "ordinal"}
_AFFIRMATIVE = ("1", "yes", "y", "true", "是", "有")
_MOST_PLOTTED = 28
_MOST_LEVELS_TABULATED = 9
_MOST_BARS = 30
_DIVIDED = re.compile(r"(?:`(?P<quoted>[^`]+)`|(?P<name>[^\W\d][\w.]*))/(?P<divisor>[\d.]+(?:e[+-]?\d+)?)")


class ScaledExposure(Record, frozen=True):
    """Such as days/1000."""

    column: str
    divisor: str


class OutcomeModel(Record, frozen=True, kw_only=True):
    kind: Kind
    measure: Measure
    is_count: bool
    is_event_named: bool  # by the response's own name, as for 1 or yes
    tells_event: bool  # a rule's TRUE goes without saying
    is_or_higher: bool  # the event is one of several ordered levels
    level_names: list[str]  # that head a table's columns
    has_theta: bool
    is_penalized: bool  # the model as written
    tests_by_penalty: bool
    profiles_coefficients: bool
    replaces_coefficients: bool  # the findings rest on other tests than that table's
    has_other_estimates: bool  # the findings are those of another fit
    compares_penalized: bool  # by Wald's tests, where the terms have the penalized likelihood's
    profiles_comparisons: bool
    profiles_levels: bool  # the ratios within the levels of an interacting factor
    counts_groups: bool  # for the df of the findings
    is_by_hotelling: bool  # some finding, which tests several coefficients with a sandwich
    hotelling_factor: float  # of the worked test, if it is such a one
    is_wald_on_separated: bool  # whose standard errors then come mostly from the penalty
    is_sandwich_on_separated: bool  # those rows keep the model's variance
    doubts_null_finding: bool  # by Wald's test on separated data
    has_own_sandwich: bool  # which the shared sentences do not know
    tells_basis: bool
    has_other_columns: bool
    integration: Integration  # of the model that the findings rest on
    written_integration: Integration
    has_one_integration: bool
    tells_df_rule: bool  # which the safeguard's own sentence does not
    method: str  # of the findings, as a macro is named
    is_by_likelihood: bool  # their intervals are profiled
    is_scaled: bool  # and that likelihood is divided by the dispersion
    has_df: bool  # its tests as written are t and F
    type_numeral: str
    has_several_terms: bool
    is_through_origin: bool  # nothing takes the place of the intercept
    is_poisson_limit: bool  # a negative binomial's θ is infinite
    has_several_cases: bool  # in a row
    has_rows_of_trials: bool  # by cbind(…)
    lists_levels: bool  # of an ordered response, in tables
    draws_levels: bool
    has_numbers: bool
    is_along_number: bool  # the key figure
    averages_others: bool  # the key figure is averaged over other predictors
    draws_observed: bool
    predicts_rates: bool  # and not only counts for a given exposure
    predicts_counts: bool
    has_own_levels: bool  # among the coefficients, for lack of an intercept; they are no ratios
    plotted_ratios: list[CoefficientRatio]
    has_conditional_ratios: bool  # some hold only at a reference level or at 0
    has_curves: bool
    splits_curves: bool  # into several terms
    whole_curves: list[Finding]  # their tests, where the table of terms is that of the findings
    scaled_exposure: ScaledExposure | None
    groups_differ: bool  # by the model that the findings rest on; otherwise a typical group is the population
    has_other_random_part: bool  # or more spread, in the model that the findings rest on
    has_slopes: bool  # random ones, in the model as written
    averages_slopes: bool  # likewise, in the model that the findings rest on
    outermost: list[Grouping]
    worked: TermTest | None


def is_probability(analysis: Analysis) -> bool:
    return analysis.setup.test in ("logistic", "ordinal")


def decide(analysis: Analysis, alpha: float) -> OutcomeModel:
    setup = analysis.setup
    tables = analysis.outcomes
    response = tables.outcome
    fit = analysis.model.fit
    assert response and fit and analysis.exhibits.outcome and analysis.focus
    profile = analysis.exhibits.outcome.profile
    safeguard = analysis.safeguard
    written = _method(safeguard.written if safeguard else analysis.findings)
    method = _method(analysis.findings)
    is_yes = response.event.casefold() in _AFFIRMATIVE and setup.test == "logistic"
    is_penalized = setup.settings["estimation"] == "firth"
    own_levels = {row.term for row in analysis.model.coefficients if row.kind == "mean"}
    drawable = [row for row in tables.ratios if 0 < row.conf_low <= row.conf_high < math.inf]
    drawable = [row for row in drawable if row.term not in own_levels]
    columns = {column for text in setup.predictors for column in setup.variables[text].columns}
    lists_levels = setup.test == "ordinal" and len(response.levels) <= _MOST_LEVELS_TABULATED
    sound = tables.sound_model if safeguard and safeguard.is_applied else None
    profiles_coefficients = is_penalized and written.endswith("likelihood-ratio")
    is_by_penalty = method == "penalized-likelihood-ratio"
    is_wald_on_separated = bool(response.separated_rows) and not method.endswith("likelihood-ratio")
    is_scaled_penalty = method == "quasi-likelihood-ratio" and bool(sound.is_penalized if sound else is_penalized)
    is_profiled = any(row.is_profiled for row in analysis.answers.comparisons)
    varying = [row for row in analysis.random.variance_components if row.sd > 0]
    has_slopes = any(row.effect for row in varying)
    refit = safeguard if safeguard and sound and safeguard.formula else None
    adds_slopes = bool(refit and refit.names)  # the groupings that got slopes or separate variances
    return OutcomeModel(
        kind=_KINDS.get(setup.test, "negative_binomial"),
        measure="probability" if is_probability(analysis) else "rate" if response.offsets else "mean_count",
        is_count=not is_probability(analysis),
        is_event_named=not response.levels or is_yes,
        tells_event=bool(response.levels) and response.event != "TRUE",
        is_or_higher=setup.test == "ordinal" and response.event != response.levels[-1],
        level_names=response.levels if lists_levels else [],
        has_theta=setup.test == "negative-binomial",
        is_penalized=is_penalized,
        tests_by_penalty=written == "penalized-likelihood-ratio",
        profiles_coefficients=profiles_coefficients,
        replaces_coefficients=bool(sound) and not (profiles_coefficients and is_by_penalty),
        has_other_estimates=bool(safeguard and sound and (safeguard.formula or sound.is_penalized != is_penalized)),
        compares_penalized=(is_by_penalty or is_scaled_penalty) and not is_profiled,
        profiles_comparisons=is_profiled,
        profiles_levels=is_by_penalty or is_scaled_penalty,
        counts_groups=method == "between-within",
        is_by_hotelling=any(_is_by_hotelling(each.method, each.df) for each in analysis.findings),
        hotelling_factor=_hotelling_factor(written, analysis.focus.df),
        is_wald_on_separated=is_wald_on_separated,
        is_sandwich_on_separated=is_wald_on_separated and method in (*ROBUST, "cluster-sandwich"),
        doubts_null_finding=is_wald_on_separated and not all(each.significant for each in analysis.findings),
        has_own_sandwich=written == "cluster-sandwich",
        tells_basis=method == written and method not in ROBUST,
        has_other_columns=len(columns) > 1,
        integration=_integration(sound.nodes if sound else response.nodes),
        written_integration=_integration(response.nodes),
        has_one_integration=not sound or _integration(sound.nodes) == _integration(response.nodes),
        tells_df_rule=method == "between-within" and not (safeguard and safeguard.kind == "few_units"),
        method="penalized_" * is_scaled_penalty + method.replace("-", "_"),
        is_by_likelihood=method.endswith("likelihood-ratio"),
        is_scaled=method == "quasi-likelihood-ratio",
        has_df=analysis.focus.symbol in ("t", "F"),
        type_numeral=structure.NUMERALS[structure.ss_type(analysis)],
        has_several_terms=len(analysis.model.terms) > 1,
        is_through_origin=_is_through_origin(analysis),
        is_poisson_limit=math.isinf(fit.theta),
        has_several_cases=response.total.cases != setup.n and not setup.absorbed,
        has_rows_of_trials=has_rows_of_trials(analysis),
        lists_levels=lists_levels,
        draws_levels=setup.test == "ordinal" and len(tables.tallies) <= _MOST_BARS,
        has_numbers=any(not setup.variables[text].levels for text in setup.predictors),
        is_along_number=bool(profile and not setup.variables[profile.across].levels),
        averages_others=bool(profile and len(columns) > 1 + bool(profile.series)),
        draws_observed=bool(profile and any(curve.x for curve in profile.observed)),
        predicts_rates=not all(row.is_for_exposure for row in analysis.answers.predictions),
        predicts_counts=any(row.is_for_exposure for row in analysis.answers.predictions),
        has_own_levels=bool(own_levels),
        plotted_ratios=drawable if 1 < len(drawable) <= _MOST_PLOTTED else [],
        has_conditional_ratios=structure.has_interactions(analysis),
        has_curves=any(structure.is_part_of_curve(analysis, text) for text in setup.predictors),
        splits_curves=any(len(curve.variables) > 1 for curve in analysis.model.curves),
        whole_curves=[] if sound else [each for each in analysis.findings if each.kind == "curve"],
        scaled_exposure=_scaled_exposure(response.exposure),
        groups_differ=bool(analysis.random.groupings and (varying or refit)),
        has_other_random_part=refit is not None,
        has_slopes=has_slopes,
        averages_slopes=has_slopes or adds_slopes,
        outermost=structure.outermost_groupings(analysis),
        worked=next((row for row in analysis.model.terms if row.term == analysis.focus.term), None),
    )


def _is_by_hotelling(method: str, df: list[float]) -> bool:
    return method in ("hc2", "cr2", "cluster-sandwich") and len(df) == 2 and df[0] > 1


def _hotelling_factor(method: str, df: list[float]) -> float:
    return df[1] / (df[1] + df[0] - 1) if _is_by_hotelling(method, df) else math.nan


def _scaled_exposure(exposure: str) -> ScaledExposure | None:
    if not (found := _DIVIDED.fullmatch(exposure)):
        return None
    return ScaledExposure(found["quoted"] or found["name"], f"{float(found['divisor']):,.12g}")


def _is_through_origin(analysis: Analysis) -> bool:
    model = analysis.model
    has_own_means = any(row.kind == "mean" for row in model.coefficients)
    has_level = analysis.setup.absorbed or analysis.outcomes.thresholds or has_own_means
    return bool(model.fit and not model.fit.has_intercept and not has_level)


def _integration(nodes: int) -> Integration:
    return "" if not nodes else "laplace" if nodes == 1 else "quadrature"


def _method(findings: list[Finding]) -> str:
    return next(finding.method for finding in findings if finding.kind in ("term", "curve", "model"))
