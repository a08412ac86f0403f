"""What is said of each term of a logistic, count or ordinal model."""

import math
from typing import Literal, TypeVar

from lmreport.copying import replace
from lmreport.findings import errors, increases, lead, structure, terms
from lmreport.findings.extremes import lowest_and_highest
from lmreport.findings.increases import Increase
from lmreport.findings.outcome import is_probability
from lmreport.findings.outcome_shape import Shape, shape_of
from lmreport.findings.sandwich import ENOUGH_DF
from lmreport.findings.structure import Setting
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Estimate
from lmreport.results.findings import Finding
from lmreport.results.model import TermTest
from lmreport.results.outcomes import AverageEffect, LevelAverage
from lmreport.results.records import Record, is_significant

Kind = Literal["overall", "two_levels", "slope", "levels", "zero_links", "curve", "last_term", "interaction", "tested"]

_MOST_ON_FIRST_PAGE = 4
_MOST_NAMED = 6
_MOST_IN_PAPER = 12
_LONGEST_STEP = 4  # SDs
_WIDE_SD = 100
_NEARLY_STRAIGHT = 0.2  # over such a change of the link, the tangent misses by a tenth at most
_DOUBLINGS = {"log": math.log(2), "log2": 1.0, "log10": math.log10(2)}
_Scaled = TypeVar("_Scaled", Finding, AverageEffect)


class AtLevel(Record, frozen=True, kw_only=True):
    level: str
    effect: Estimate


class OfFactor(Record, frozen=True, kw_only=True):
    factor: str
    level: str


class Average(Record, frozen=True, kw_only=True):
    effect: AverageEffect
    step: Increase | None  # of a slope, if that is not 1


class Statement(Record, frozen=True, kw_only=True):
    kind: Kind
    finding: Finding
    variables: list[str] = []
    setting: Setting = Setting(kind="alone")
    is_adjusted: bool = False
    levels: list[str] = []  # the two that a ratio compares: the reference first
    averages: list[LevelAverage] = []  # of those two; or of all
    lowest: list[LevelAverage] = []  # of more than two levels; several in a tie
    highest: list[LevelAverage] = []
    effect: AverageEffect | None = None
    gives_interval: bool = False  # of `effect`: not where that would contradict the test
    is_only_tangent: bool = False  # `effect` is a slope, and the change over a whole step is another
    tells_counts: bool = False
    follows_averages: bool = False  # an earlier statement has said how they are weighted
    is_as_observed: bool = False  # the averages are the observed shares
    is_of_two_numbers: bool = False
    is_of_two_pairs: bool = False  # an interaction of two factors with two levels each
    is_of_ratio_along_number: bool = False  # an interaction of two levels with a number
    numbers: list[str] = []  # in an interaction
    doubled: str = ""  # a logged column; the estimate of `finding` is for its doubling
    shape: Shape | None = None  # of a significant curve
    step: Increase | None = None  # of a slope, if that is not 1; `effect` and the estimate of `finding` are for it
    compared: str = ""  # in an interaction: the variable whose ratio is given at each level of `across`
    across: str = ""
    at_levels: list[AtLevel] = []
    one_sided_levels: list[str] = []  # of `across`, with no event or nothing else; they have no ratio of their own
    lacking_margins: terms.Statement | None = None


class Statements(Record, frozen=True, kw_only=True):
    on_first_page: list[Statement]
    quiet: list[Statement]  # not significant
    names_quiet: bool
    quiet_interacts: bool  # with a term that is significant
    more_count: int  # significant, and only in the table
    in_paper: list[Statement]
    left_out_of_paper: int  # for lack of room; the Methods name the terms out of focus
    gives_averages: bool
    averages: list[Average]  # for their table
    has_differences: bool  # among those
    has_slopes: bool
    gives_ratios_at_levels: bool  # in the paper
    table: str  # that holds the tests of all findings
    short_of_clusters: list[TermTest]  # and so without a test
    decided_alone: list[TermTest]  # by one cluster, and so without a test
    has_few_df: bool
    without_events: list[OfFactor]  # the first few
    only_events: list[OfFactor]


def decide(analysis: Analysis, alpha: float) -> Statements:
    found = [finding for finding in analysis.findings if finding.kind in ("term", "curve", "model")]
    every = [_statement(analysis, finding, alpha) for finding in lead.in_focus(analysis, found)]
    others = every[1:]
    significant = [each for each in others if each.finding.significant]
    quiet = [each for each in others if not each.finding.significant]
    told = [*every[:1], *significant[: _MOST_ON_FIRST_PAGE - 1]]
    return Statements(
        on_first_page=_in_sequence(told),
        quiet=quiet,
        names_quiet=len(quiet) <= _MOST_NAMED,
        quiet_interacts=any(set(q.variables) < set(s.variables) for q in quiet for s in told if s.finding.significant),
        more_count=len(significant[_MOST_ON_FIRST_PAGE - 1 :]),
        in_paper=_in_sequence(every[:_MOST_IN_PAPER]),
        left_out_of_paper=len(every[_MOST_IN_PAPER:]),
        gives_averages=any(each.averages or each.effect for each in every),
        averages=[_average(analysis, effect) for effect in analysis.outcomes.average_effects],
        has_differences=any(effect.level for effect in analysis.outcomes.average_effects),
        has_slopes=not all(effect.level for effect in analysis.outcomes.average_effects),
        gives_ratios_at_levels=any(each.at_levels for each in every[:_MOST_IN_PAPER]),
        table="safeguard" if errors.decide(analysis, alpha).is_replaced else "terms",
        short_of_clusters=_short_of_clusters(analysis),
        without_events=_of_one_outcome(analysis, has_events=False)[:_MOST_NAMED],
        only_events=_of_one_outcome(analysis, has_events=True)[:_MOST_NAMED],
        decided_alone=_decided_alone(analysis),
        has_few_df=any(each.method == "cr2" and each.df[-1] < ENOUGH_DF for each in found),
    )


def _in_sequence(statements: list[Statement]) -> list[Statement]:
    have_averages = [bool(each.lowest or (each.kind == "two_levels" and each.effect)) for each in statements]
    return [replace(each, follows_averages=any(have_averages[:k])) for k, each in enumerate(statements)]


def _short_of_clusters(analysis: Analysis) -> list[TermTest]:
    if not analysis.outcomes.cluster_count:
        return []
    alone = _decided_alone(analysis)
    return [row for row in analysis.model.terms if row.df and math.isnan(row.p_value) and row not in alone]


def _decided_alone(analysis: Analysis) -> list[TermTest]:
    names = {name for caution in analysis.cautions if caution.code == "decided_alone" for name in caution.names}
    return [row for row in analysis.model.terms if row.term in names]


def _statement(analysis: Analysis, finding: Finding, alpha: float) -> Statement:
    if finding.kind == "model":
        return Statement(kind="overall", finding=finding)
    row = structure.row_of(analysis, finding.term)
    variables = structure.subject_of(row)
    kind = _kind(analysis, finding, row)
    setting = structure.setting_of(analysis, row)
    if kind == "interaction":
        told = _interaction(analysis, finding, variables, setting)
        return replace(told, lacking_margins=terms.lacking_margins(analysis, row))
    # An average over the rows goes with the term's test only where no other term holds the same column.
    is_whole = not row.within and not row.adjusted_for and kind in ("two_levels", "slope", "levels")
    summary = analysis.setup.variables[variables[0]]
    is_whole = is_whole and (not summary.function or bool(summary.levels))
    averages = [each for each in analysis.outcomes.level_averages if each.variable == summary.columns[0] and is_whole]
    effects = [each for each in analysis.outcomes.average_effects if each.variable == summary.columns[0] and is_whole]
    if not all(math.isfinite(each.estimate) for each in (*averages, *effects)):
        averages, effects = [], []
    lowest, highest = lowest_and_highest(averages) if kind == "levels" and averages else ([], [])
    effect = effects[0] if effects and kind != "levels" else None
    is_logged = kind == "slope" and summary.function in _DOUBLINGS and summary.is_simple
    doubled = summary.columns[0] if is_logged else ""
    if doubled:
        finding = _per(finding, _DOUBLINGS[summary.function])
    step = None
    if kind == "slope" and not doubled and (size := _step(analysis, variables[0], effect)) != 1:
        finding = _per(finding, size)
        effect = _per(effect, size) if effect else None
        step = increases.in_column(analysis, variables[0], size) or _increase(variables[0], size)
    tells_counts = kind == "two_levels" and bool(averages) and len(analysis.setup.predictors) == 1
    tells_counts = tells_counts and is_probability(analysis)
    is_clear_curve = kind == "curve" and finding.significant and not row.within
    return Statement(
        kind=kind,
        finding=finding,
        variables=variables,
        setting=setting,
        is_adjusted=setting.kind != "alone",
        levels=summary.levels or ["0", "1"],
        averages=averages,
        lowest=lowest,
        highest=highest,
        is_only_tangent=kind == "slope" and bool(effect) and abs(finding.estimate) > _NEARLY_STRAIGHT,
        effect=effect,
        gives_interval=bool(effect and _agrees(effect, finding, alpha, analysis)),
        tells_counts=tells_counts,
        doubled=doubled,
        shape=shape_of(analysis, summary.columns[0]) if is_clear_curve else None,
        step=step,
        is_as_observed=tells_counts and all(abs(each.estimate - each.tally.observed) < 1e-6 for each in averages),
    )


def _average(analysis: Analysis, effect: AverageEffect) -> Average:
    size = _step(analysis, effect.variable, effect) if effect.level is None else 1.0
    return Average(effect=_per(effect, size), step=_increase(effect.variable, size) if size != 1 else None)


def _step(analysis: Analysis, text: str, effect: AverageEffect | None) -> float:
    """A power of ten that the data span, that shows in a ratio, and over which a probability can change so fast."""
    summary = analysis.setup.variables[text]
    longest = 1 if summary.maximum - summary.minimum >= 1 else min(1, _LONGEST_STEP * summary.sd)
    if summary.sd >= _WIDE_SD and not (summary.function or summary.date_origin):
        longest = summary.sd
    if effect and is_probability(analysis) and abs(effect.estimate) * longest > 1:
        longest = 1 / abs(effect.estimate)
    return 10.0 ** math.floor(math.log10(longest)) if longest > 0 else 1.0


def _increase(text: str, size: float) -> Increase:
    return Increase(column=text, size=size, is_one=False)


def _per(slope: _Scaled, size: float) -> _Scaled:
    return replace(
        slope,
        estimate=slope.estimate * size,
        std_error=slope.std_error * size,
        conf_low=slope.conf_low * size,
        conf_high=slope.conf_high * size,
    )


def _agrees(effect: AverageEffect, finding: Finding, alpha: float, analysis: Analysis) -> bool:
    is_possible = not is_probability(analysis) or -1 <= effect.conf_low < effect.conf_high <= 1
    return is_significant(effect.p_value, alpha) == finding.significant and (is_possible or effect.level is None)


def _kind(analysis: Analysis, finding: Finding, row: TermTest) -> Kind:
    variables = structure.subject_of(row)
    summary = analysis.setup.variables[variables[0]]
    if finding.kind == "term" and any(row.term in curve.variables for curve in analysis.model.curves):
        return "last_term"
    if len(variables) > 1:
        return "tested" if row.nested_in else "interaction"
    if finding.kind == "curve":
        return "curve"
    if any(each.coefficient.kind == "mean" for each in structure.coefficients_of(analysis, row)):
        return "zero_links"
    if len(summary.levels) > 2:
        return "levels"
    if structure.is_part_of_curve(analysis, variables[0]):
        return "tested"
    return "two_levels" if summary.levels or (summary.is_zero_or_one and not summary.function) else "slope"


def _interaction(analysis: Analysis, finding: Finding, variables: list[str], setting: Setting) -> Statement:
    summaries = analysis.setup.variables
    numbers = structure.numbers_among(analysis, variables)
    is_along_number = sorted(len(summaries[text].levels) for text in variables) == [0, 2] and not finding.slopes
    if finding.slopes:
        compared, across = sorted(variables, key=lambda text: bool(summaries[text].levels))
    elif is_along_number:
        compared, across = sorted(variables, key=lambda text: text in numbers)
    else:
        compared, across, *_ = sorted(variables, key=lambda text: len(summaries[text].levels) > 2)
    effects = finding.slopes or finding.differences
    at_levels = zip(summaries[across].levels, effects, strict=False)
    uniform = _of_one_outcome(analysis, has_events=False) + _of_one_outcome(analysis, has_events=True)
    one_sided = [each.level for each in uniform if each.factor == across and effects]
    return Statement(
        kind="interaction",
        finding=finding,
        variables=variables,
        setting=setting,
        is_adjusted=setting.kind not in ("alone", "adjusted", "adjusted_for_many"),
        levels=summaries[compared].levels,
        is_of_two_numbers=len(variables) == 2 and not structure.factors_among(analysis, variables),
        is_of_two_pairs=[len(summaries[text].levels) for text in variables] == [2, 2],
        is_of_ratio_along_number=is_along_number,
        numbers=numbers,
        compared=compared,
        across=across,
        at_levels=[AtLevel(level=level, effect=effect) for level, effect in at_levels if level not in one_sided],
        one_sided_levels=one_sided,
    )


def _of_one_outcome(analysis: Analysis, *, has_events: bool) -> list[OfFactor]:
    """Within such a level a ratio is 0/0, and a penalized fit gives it from the sizes of the groups alone."""
    response = analysis.outcomes.outcome
    if not (response and response.separated_rows) or analysis.outcomes.thresholds:
        return []
    if has_events and not is_probability(analysis):
        return []
    return [
        OfFactor(factor=factor, level=level)
        for place, factor in enumerate(analysis.observed.factors)
        for level in analysis.setup.variables[factor].levels
        if (own := [tally for tally in analysis.outcomes.tallies if tally.levels[place] == level])
        and all(tally.events == has_events * tally.cases for tally in own)
    ]
