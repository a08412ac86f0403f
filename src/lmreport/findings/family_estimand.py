"""What a family collects from each member: what it is called, its scale, and what it is tested against."""

import math
from typing import Annotated, Literal

from lmreport.copying import replace
from lmreport.findings import contrasts, term_table
from lmreport.findings.terms import Statement, lacking_margins
from lmreport.results.analysis import Analysis
from lmreport.results.digits import AsTyped, Digits
from lmreport.results.family import Family
from lmreport.results.model import Part, TermTest
from lmreport.results.records import Section
from lmreport.spec.outcomes import OUTCOME, in_general

Subject = Literal[
    "pair",
    "levels",
    "slope",
    "curve",
    "interaction",
    "nested",
    "model",
    "versus",
    "contrast",
    "mean",
    "correlation",
    "association",
    "shares",
    "given_shares",
    "predictor",
    "change",
]
_OF_RANKS = ("chance", "rank_share")
_NAMED_BY_SUBJECT = ("difference", "slope", "correlation")
_SUBJECTS: dict[str, Subject] = {"versus": "versus", "contrast": "contrast", "curve": "curve"}


class Estimand(Section, frozen=True, kw_only=True):
    subject: Subject
    earlier: str = ""  # of a pair of levels
    later: str = ""
    factor: str = ""
    groups: list[str]  # of a 2 × 2 table, unless they are an outcome's
    events: list[str]  # likewise, its two answers
    common_event: str  # of every outcome's table
    about: list[str]  # the columns of the collected term
    others: list[str]  # the model's other predictors
    moderators: list[str]  # over which the collected effect is averaged
    counted_levels: list[Part]  # those that count as 1 in its product
    lacking_margins: Statement | None  # of the collected interaction
    inner: list[str]  # the variables of a nested term
    outer: list[str]  # and those that it lies within
    centring: term_table.TypeOfTests | None
    compares_geometric_means: bool  # of a pair of levels
    is_of_counts: bool  # and not of rates, for want of an offset
    tells_type: bool
    has_one_event: bool
    is_of_each: bool  # the collected term is the word outcome itself
    is_in_own_unit: bool
    is_slope_in_units: bool  # of the response, which is not transformed
    is_slope_of_outcomes: bool  # likewise, and the outcomes are not its predictors
    is_gap: bool  # and not a level
    shows_level: bool  # though its test is of a difference from the null value
    null: AsTyped  # as the estimates are shown
    centre: AsTyped  # from which a mean's or a signed rank's test measures
    shift: AsTyped  # of a rank test
    is_upward: bool
    is_downward: bool
    level: AsTyped  # of the intervals, in per cent
    has_margin: bool
    margin_ratios: Annotated[list[float], Digits.AS_TYPED]
    tests_no_effect: bool  # that is the null hypothesis
    is_shifted: bool  # the null value is not that of no effect
    is_transformed: bool  # the estimates are not in the outcomes' own units
    entered_as: str  # the formula's variable that holds the outcome, if nothing else tells of its function
    logged: str  # the expression that has the geometric means, if that is no plain column
    is_per_unit: bool  # of each predictor, as it was measured
    is_rank_correlation: bool
    is_conditional: bool  # odds ratios, on random effects
    names_estimate: bool  # the subject does
    has_estimates: bool


def estimand(analysis: Analysis, family: Family, alpha: float) -> Estimand:
    collected = family.collected
    setup = analysis.setup
    example = analysis.worked[0].analysis
    pair = _pair(analysis, family)
    column = analysis.worked[0].outcome
    own = next((row for row in example.model.terms if in_general(row.term, column) == collected.term), None)
    outer = _in_general(own.nested_in, column) if own else []
    subject = "nested" if outer else _subject(analysis, family, pair)
    variables = {text: setup.variables[text] for text in collected.variables if text in setup.variables}
    columns = [name for variable in variables.values() for name in variable.columns]
    function = setup.variables[setup.response].function if setup.response else ""
    is_plain = function in ("", "difference")
    is_of_ranks = collected.measure in _OF_RANKS
    is_of_term = collected.kind in ("term", "curve") and bool(setup.response)
    is_in_response_unit = is_plain and not collected.ratio and not collected.is_outcome_a_predictor
    is_of_means = collected.measure in ("mean", "difference") or _contrasts_two_means(example, family, alpha)
    is_of_means |= collected.measure == "product" and all(variable.levels for variable in variables.values())
    stands_for_each = bool(family.outcome_columns) and not collected.is_outcome_a_predictor
    has_margin = math.isfinite(collected.margin)
    shift = example.headline.null_value if example.headline and is_of_ranks else 0.0
    events = {outcome.event for each in analysis.worked if (outcome := each.analysis.outcomes.outcome)}
    is_table = collected.measure == "risk_difference"
    groups, answers = [setup.variables[text].levels for text in setup.predictors] if is_table else ([], [])
    counted = example.outcomes.outcome
    is_transformed = not (is_plain or collected.ratio or is_of_ranks or collected.measure in ("correlation", "none"))
    return Estimand(
        subject=subject,
        earlier=pair[0] if pair else "",
        later=pair[1] if pair else "",
        factor=collected.variables[0] if collected.variables else "",
        groups=groups,
        events=answers,
        common_event=_common_event(analysis),
        about=[name for name in dict.fromkeys(columns or setup.predictors) if name != OUTCOME or not stands_for_each],
        others=[text for text in setup.predictors if is_of_term and set(setup.variables[text].columns) - {*columns}],
        moderators=_moderators(analysis, family),
        counted_levels=[Part(variable=text, level=each.levels[-1]) for text, each in variables.items() if each.levels],
        lacking_margins=_lacking_margins(example, own, column) if own else None,
        inner=[text for text in collected.variables if text not in outer],
        outer=outer,
        centring=_centring(example, column, alpha),
        compares_geometric_means=bool(pair) and (collected.measure, collected.ratio) == ("difference", "geometric"),
        is_of_counts=collected.ratio == "rate" and not (counted and counted.offsets),
        tells_type=_tells_type(example),
        has_one_event=len(events) == 1,
        is_of_each=subject == "predictor",
        is_in_own_unit=is_of_means and is_in_response_unit,
        is_slope_in_units=collected.measure == "slope" and is_plain and not collected.ratio,
        is_slope_of_outcomes=collected.measure == "slope" and is_in_response_unit,
        is_gap=collected.measure != "mean" or function == "difference",
        shows_level=subject == "mean",
        null=_ratio(collected.base, collected.null_value) if collected.ratio else collected.null_value,
        centre=shift if is_of_ranks else collected.null_value,
        shift=shift if subject != "mean" else 0.0,
        is_upward=collected.alternative == "greater" and not has_margin,
        is_downward=collected.alternative == "less" and not has_margin,
        level=round(100 * (1 - alpha * (1 + has_margin)), 8),
        has_margin=has_margin,
        margin_ratios=[_ratio(collected.base, sign * collected.margin) for sign in (-1, 1) if collected.ratio],
        tests_no_effect=not (has_margin or shift or (collected.null_value and not is_of_ranks)),
        is_shifted=bool(collected.null_value) and not is_of_ranks and subject != "mean",
        is_transformed=is_transformed,
        entered_as=_entered_as(analysis, family),
        logged=_logged(analysis) if collected.ratio == "geometric" else "",
        is_per_unit=subject == "predictor" and collected.measure == "slope" and collected.variables == [OUTCOME],
        is_conditional=collected.ratio == "odds" and bool(example.random.groupings),
        is_rank_correlation=setup.test == "spearman",
        names_estimate=subject in ("pair", "slope", "correlation") and collected.measure in _NAMED_BY_SUBJECT,
        has_estimates=collected.measure != "none",
    )


def _common_event(analysis: Analysis) -> str:
    """The members' ways tell their levels apart."""
    setups = [each.analysis.setup for each in analysis.worked if not each.crossed]
    if analysis.setup.test not in ("chi-square", "mcnemar"):
        return ""
    answers = (setup.variables[setup.response or setup.predictors[-1]].levels for setup in setups)
    events = {levels[-1] if levels else "" for levels in answers}
    return events.pop() if len(events) == 1 else ""


def _logged(analysis: Analysis) -> str:
    response = analysis.setup.response
    return "" if analysis.setup.variables[response].is_simple else response[response.index("(") + 1 : -1]


def _entered_as(analysis: Analysis, family: Family) -> str:
    collected, setup = family.collected, analysis.setup
    text = next((text for text, each in setup.variables.items() if OUTCOME in each.columns), "")
    if not (family.outcome_columns and text) or setup.variables[text].function in ("", "factor", "cbind"):
        return ""
    if collected.is_outcome_a_predictor:
        return "" if collected.measure == "slope" and collected.variables == [text] else text
    is_told = collected.measure not in ("none", "correlation", *_OF_RANKS)
    return "" if is_told and setup.variables[text].function != "difference" else text


def _in_general(texts: list[str], column: str) -> list[str]:
    return [in_general(text, column) for text in texts]


def _lacking_margins(example: Analysis, own: TermTest, column: str) -> Statement | None:
    lacking = lacking_margins(example, own)
    return replace(lacking, terms=[_in_general(term, column) for term in lacking.terms]) if lacking else None


def _centring(example: Analysis, column: str, alpha: float) -> term_table.TypeOfTests | None:
    """The example's, in words that hold for every member."""
    if not example.model.terms:
        return None
    tests = term_table.decide(example, alpha).type
    return replace(
        tests,
        at_mean=_in_general(tests.at_mean, column),
        spread=_in_general(tests.spread, column),
        uncentred=_in_general(tests.uncentred, column),
    )


def _contrasts_two_means(example: Analysis, family: Family, alpha: float) -> bool:
    is_contrast = family.collected.measure == "contrast"
    return is_contrast and contrasts.decide(example, alpha).told[0].quantity.is_difference


def _ratio(base: float, logarithm: float) -> float:
    try:
        return float(f"{base**logarithm:.3g}")
    except OverflowError:
        return math.inf


def _moderators(analysis: Analysis, family: Family) -> list[str]:
    example = analysis.worked[0]
    terms = example.analysis.model.terms
    own = next((row for row in terms if row.term == example.finding.term and family.collected.kind == "term"), None)
    is_of_average = example.analysis.setup.settings.get("sum_of_squares", "3") == "3"
    if not own or own.uncentred or not is_of_average:
        return []
    partners = (text for row in terms if row.term in own.within for text in row.variables if text not in own.variables)
    return [in_general(text, example.outcome) for text in dict.fromkeys(partners)]


def _tells_type(example: Analysis) -> bool:
    """Without an interaction, only Type I differs from the others."""
    terms = example.model.terms
    is_sequential = example.setup.settings.get("sum_of_squares") == "1" and len(terms) > 1
    return is_sequential or any(len(row.variables) > 1 for row in terms)


def _pair(analysis: Analysis, family: Family) -> list[str]:
    variables = family.collected.variables
    levels = analysis.setup.variables[variables[0]].levels if len(variables) == 1 else []
    return levels if len(levels) == 2 and family.collected.kind == "term" else []


def _subject(analysis: Analysis, family: Family, pair: list[str]) -> Subject:
    collected = family.collected
    setup = analysis.setup
    if collected.kind in _SUBJECTS:
        return _SUBJECTS[collected.kind]
    if setup.test == "chi-square" and len(setup.predictors) == 1:
        return "given_shares" if "expected" in setup.settings else "shares"
    if not setup.response:
        return "association" if setup.test == "chi-square" else "change"
    if not collected.variables:
        return "model" if setup.predictors else "mean"
    if len(collected.variables) > 1:
        return "interaction"
    if OUTCOME in setup.variables[collected.variables[0]].columns and collected.is_outcome_a_predictor:
        return "predictor"
    if collected.measure == "correlation":
        return "correlation"
    if setup.variables[collected.variables[0]].levels:
        return "pair" if pair else "levels"
    return "slope" if collected.measure == "slope" else "curve"
