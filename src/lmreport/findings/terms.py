"""What page one says of each term of a model."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from lmreport.copying import replace
from lmreport.findings import structure
from lmreport.findings.lead import in_focus
from lmreport.findings.structure import Setting
from lmreport.results.analysis import Analysis
from lmreport.results.digits import Digits
from lmreport.results.estimates import EffectSize, Estimate
from lmreport.results.findings import Finding
from lmreport.results.model import Coefficient, Extreme, TermTest
from lmreport.results.records import Record

_MOST_TOLD = 12
_MOST_NAMED = 6
_FEW_SLOPES = 5
_SHALLOWEST_TURN = 0.01  # of the change from end to end; no figure would show less

Kind = Literal[
    "inseparable",
    "absorbed",
    "no_scatter",
    "lone_cluster",
    "few_clusters",
    "difference",
    "no_difference",
    "slope",
    "no_slope",
    "in_original_units",
    "levels",
    "range_of_means",
    "zero_means",
    "related",
    "added_term",
    "curve",
    "curve_from_zero",
    "curves_differ",
    "course",
    "course_of_level",
    "others_at_means",
    "peak",
    "trough",
    "bend",
    "bend_from_origin",
    "last_term",
    "nested",
    "combinations",
    "interaction",
    "higher_interaction",
    "lacking_margins",
    "on_average",
    "where_zero",
    "slopes",
    "differences",
    "gap_of_differences",
    "gap_of_slopes",
    "change_of_slope",
    "change_of_difference",
    "allowed_size",
    "quiet",
    "many_quiet",
    "more",
]


class AtLevel(Record, frozen=True, kw_only=True):
    level: str
    effect: Estimate
    has_error: bool


class Statement(Record, frozen=True, kw_only=True):
    """One sentence. Its kind says which other fields it has."""

    kind: Kind
    finding: Finding | None = None
    variables: list[str] = []  # that it is about
    others: list[str] = []  # that it holds within, or on average over
    setting: Setting | None = None
    coefficient: Coefficient | None = None
    effects: list[AtLevel] = []
    size: EffectSize | None = None
    places: list[Extreme] = []  # on a curve
    span: Annotated[list[float], Digits.OBSERVED] = []  # the values of its number at the two ends
    terms: list[list[str]] = []
    count: int = 0


class Statements(Record, frozen=True, kw_only=True):
    items: list[list[Statement]]
    is_list: bool
    table: str  # that has all these tests
    leaves_out_terms: bool  # as `focus` asks


def decide(analysis: Analysis, alpha: float) -> Statements:
    rows = structure.questions(analysis)
    tested = [finding for finding in analysis.findings if finding.kind in ("term", "curve") and finding.term in rows]
    found = in_focus(analysis, tested)
    quiet = _quiet(analysis, found, rows)
    told = [finding for finding in found if finding not in quiet]
    undefined = untested(analysis)
    items = [list(_of(analysis, rows[finding.term], finding)) for finding in told[:_MOST_TOLD]]
    items += [[statement] for statement in undefined[: _MOST_TOLD - len(items)]]
    if left_out := len(told) + len(undefined) - len(items):
        items.append([Statement(kind="more", count=left_out)])
    if quiet:
        together = Statement(
            kind="quiet" if len(quiet) <= _MOST_NAMED else "many_quiet",
            finding=min(quiet, key=lambda finding: finding.p_value),
            terms=[structure.subject_of(rows[finding.term]) for finding in quiet],
        )
        items.append([together])
    table = "safeguard" if structure.is_safeguarded(analysis) else "terms"
    return Statements(items=items, is_list=len(items) > 1, table=table, leaves_out_terms=len(found) < len(tested))


def untested(analysis: Analysis) -> list[Statement]:
    tested = {finding.term for finding in analysis.findings if finding.kind != "contrast"}
    return [
        Statement(kind=_why_untested(analysis, row), variables=structure.subject_of(row))
        for name, row in structure.questions(analysis).items()
        if name not in tested
    ]


def _is_absorbed(analysis: Analysis, variables: Iterable[str]) -> bool:
    return any(set(variables) <= set(each.holds) for each in analysis.setup.absorbed)


def _why_untested(analysis: Analysis, row: TermTest) -> Kind:
    sandwich = analysis.sandwich
    if not row.df:
        return "absorbed" if _is_absorbed(analysis, row.variables) else "inseparable"
    if not (sandwich and sandwich.clusters):
        return "no_scatter"
    lone = {":".join(variables) for variables in sandwich.decided_alone}
    return "few_clusters" if lone.isdisjoint(row.variables if row.about else [row.term]) else "lone_cluster"


def effects_by_level(analysis: Analysis, row: TermTest, finding: Finding) -> Statement | None:
    """What an interaction of two variables compares: the slopes or the differences at each level of a factor."""
    effects = finding.slopes or finding.differences
    if not effects:
        return None
    summaries = analysis.setup.variables
    compared, factor = sorted(row.variables, key=lambda text: len(summaries[text].levels))
    return Statement(
        kind="slopes" if finding.slopes else "differences",
        variables=[compared],
        others=[factor],
        effects=[
            AtLevel(level=level, effect=effect, has_error=effect.std_error > 0)
            for level, effect in zip(summaries[factor].levels, effects, strict=True)
        ],
    )


def _quiet(analysis: Analysis, found: list[Finding], rows: dict[str, TermTest]) -> list[Finding]:
    """The covariates and interactions that showed nothing. A regression's few slopes are all its question."""
    has_factors = bool(structure.factors_among(analysis, analysis.setup.predictors))
    has_covariates = (has_factors and analysis.family != "regression") or len(found) > _FEW_SLOPES

    def is_secondary(row: TermTest) -> bool:
        return len(structure.subject_of(row)) > 1 or (has_covariates and bool(row.numbers))

    quiet = [finding for finding in found[1:] if not finding.significant and is_secondary(rows[finding.term])]
    return quiet if len(quiet) > 1 else []


def _of(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    if len(structure.subject_of(row)) > 1:
        return _of_product(analysis, row, finding)
    return _of_curve(analysis, row, finding) if row.about else _of_variable(analysis, row, finding)


def _of_variable(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    coefficient = structure.coefficients_of(analysis, row)[0].coefficient
    setting = structure.setting_of(analysis, row)

    def statement(kind: Kind) -> Statement:
        return Statement(kind=kind, finding=finding, variables=row.variables, setting=setting, coefficient=coefficient)

    if tests_zero_means(analysis, row):
        yield replace(statement("zero_means"), setting=setting_of_zero_means(analysis, row))
    elif structure.is_part_of_curve(analysis, row.variables[0]):
        yield statement("added_term")
    elif finding.estimate == 0:
        yield statement("no_slope" if row.numbers else "no_difference")
    elif math.isfinite(finding.estimate):
        yield statement("slope" if row.numbers else "difference")
        yield statement("in_original_units")
    else:
        yield statement("related" if row.numbers else "levels")
        if finding.extremes and not setting.spread and not setting.zeros:  # these means are taken elsewhere
            yield statement("range_of_means")
        yield from _allowed_size(analysis, row, finding)


def tests_zero_means(analysis: Analysis, row: TermTest) -> bool:
    """Without an intercept, the first factor has a column for every level."""
    if not structure.lacks_intercept(analysis) or row.numbers:
        return False
    columns = len(structure.coefficients_of(analysis, row))
    return columns == math.prod(len(analysis.setup.variables[text].levels) for text in row.variables)


def has_fixed_height(analysis: Analysis) -> bool:
    """With no intercept and no factor in its place, a curve's terms must also account for the height of the data."""
    return structure.lacks_intercept(analysis) and not any(
        tests_zero_means(analysis, row) for row in analysis.model.terms
    )


def setting_of_zero_means(analysis: Analysis, row: TermTest) -> Setting:
    """The test holds a covariate at its mean even where they do not interact, while the coefficients hold it at 0."""
    setting = structure.setting_of(analysis, row)
    is_sequential = structure.ss_type(analysis) == "1"
    held = row.adjusted_for if is_sequential else [term.term for term in analysis.model.terms]
    numbers = structure.numbers_among(analysis, analysis.setup.predictors)
    centred = [text for text in numbers if text in held and text not in setting.zeros]
    return replace(setting, numbers=list(dict.fromkeys([*setting.numbers, *centred])))


def _of_curve(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    setting = structure.setting_of(analysis, row)
    kind: Kind = "curve_from_zero" if has_fixed_height(analysis) else "curve"
    yield Statement(kind=kind, finding=finding, variables=row.about, setting=setting)
    if not finding.significant:
        return
    if last := last_of_curve(analysis, row):
        yield last
    if not _differs_by_level(analysis, row):
        yield from _courses(analysis, row, finding)


def _differs_by_level(analysis: Analysis, curve: TermTest) -> bool:
    higher = [other for other in analysis.findings if other.kind == "curve" and other.variables[0] in curve.within]
    return any(other.significant and other.extremes for other in higher)


def turns(analysis: Analysis, row: TermTest, finding: Finding) -> list[Statement]:
    """The peaks and troughs that the first page gives, each with the factor at whose level it holds."""
    if not (row.about and finding.significant) or _differs_by_level(analysis, row):
        return []
    factors = structure.factors_among(analysis, row.about)
    found = (each for each in _courses(analysis, row, finding) if each.kind in ("peak", "trough"))
    return [replace(each, others=factors) for each in found]


def last_of_curve(analysis: Analysis, row: TermTest) -> Statement | None:
    """Beside a straight term alone, the other term's test is that of a bend."""
    *earlier, name = row.variables
    finding = next((each for each in analysis.findings if each.kind == "term" and each.term == name), None)
    if not finding or not earlier:
        return None
    adjusted_for = structure.row_of(analysis, name).adjusted_for
    if adjusted_for and not set(earlier) <= set(adjusted_for):
        return None
    is_bend = len(earlier) == 1 and not analysis.setup.variables[earlier[0]].function
    bend: Kind = "bend_from_origin" if has_fixed_height(analysis) else "bend"
    return Statement(kind=bend if is_bend else "last_term", finding=finding, variables=row.about)


def _courses(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    factors = structure.factors_among(analysis, row.about)
    for _, places in itertools.groupby(finding.extremes, key=lambda place: place.level):
        start, end, *turns = places
        kind: Kind = "course_of_level" if factors else "course"
        span = [start.position, end.position]
        yield Statement(kind=kind, variables=row.numbers, others=factors, places=[start, end], span=span)
        low, high = sorted([start.estimate, end.estimate])
        for turn in turns:
            if max(low - turn.estimate, turn.estimate - high) > _SHALLOWEST_TURN * (high - low):
                near = replace(turn, position=_roughly(turn.position, end.position - start.position))
                yield Statement(kind="peak" if turn.estimate > high else "trough", variables=row.numbers, places=[near])
    if finding.extremes and len(structure.columns_of(analysis, analysis.setup.predictors)) > len(row.about):
        yield Statement(kind="others_at_means")


def _roughly(position: float, span: float) -> float:
    """A curve is flat where it turns, so that place is known to a hundredth of the span at best."""
    return round(position, 1 - math.floor(math.log10(span))) + 0.0


def _of_product(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    yield _verdict_on_product(analysis, row, finding)
    if lacking := lacking_margins(analysis, row):
        yield lacking
    setting = structure.setting_of(analysis, row)
    if over := [*setting.factors, *setting.spread, *setting.numbers]:
        yield Statement(kind="on_average", others=over)
    if setting.zeros:
        yield Statement(kind="where_zero", others=setting.zeros)
    if row.about:
        yield from _courses(analysis, row, finding) if finding.significant else ()
        return
    by_level = effects_by_level(analysis, row, finding)
    gap = gap_of(analysis, row, finding)
    if by_level and (finding.significant or finding.slopes or gap):
        yield by_level
    if gap == "change_of_difference":
        yield change_of_difference(analysis, row, finding)
    elif gap:
        yield Statement(kind=gap, finding=finding, variables=row.numbers if gap == "gap_of_slopes" else row.variables)
    else:
        yield from _allowed_size(analysis, row, finding)


def lacking_margins(analysis: Analysis, row: TermTest) -> Statement | None:
    """A product stands in for the lower terms that the model lacks. A nested term says so in its own words."""
    products = [each for each in analysis.model.terms if each.term in (row.variables if row.about else [row.term])]
    present = [set(each.variables) for each in analysis.model.terms]
    lacking = [
        margin
        for product in products
        if len(product.variables) > 1 and not product.nested_in
        for margin in itertools.combinations(product.variables, len(product.variables) - 1)
        if set(margin) not in present and not _is_absorbed(analysis, margin)
    ]
    return Statement(kind="lacking_margins", terms=list(map(list, dict.fromkeys(lacking)))) if lacking else None


def gap_of(
    analysis: Analysis, row: TermTest, finding: Finding
) -> Literal["gap_of_differences", "gap_of_slopes", "change_of_slope", "change_of_difference"] | None:
    """What the estimate of an interaction is, if words can say it."""
    if math.isnan(finding.estimate) or len(row.variables) != 2 or row.nested_in:
        return None
    if finding.differences:
        return "gap_of_differences"
    if finding.slopes:
        return "gap_of_slopes"
    if len(row.numbers) < 2 and all(_is_absorbed(analysis, [text]) for text in row.variables):
        return None if any(analysis.setup.variables[text].function for text in row.numbers) else "change_of_difference"
    is_straight = not any(analysis.setup.variables[text].function for text in row.variables[1:])
    return "change_of_slope" if len(row.numbers) == 2 and is_straight else None


def change_of_difference(analysis: Analysis, row: TermTest, finding: Finding) -> Statement:
    """A difference in differences, where the differences themselves are absorbed."""
    variables = sorted(row.variables, key=lambda text: text in row.numbers)
    return Statement(kind="change_of_difference", finding=finding, variables=variables)


def _verdict_on_product(analysis: Analysis, row: TermTest, finding: Finding) -> Statement:
    variables = structure.subject_of(row)
    kind: Kind = "higher_interaction" if len(variables) > 2 else "interaction"
    if row.nested_in:
        if inner := [text for text in variables if text not in row.nested_in]:
            return Statement(kind="nested", finding=finding, variables=inner, others=row.nested_in)
        if tests_zero_means(analysis, row):
            setting = setting_of_zero_means(analysis, row)
            return Statement(kind="zero_means", finding=finding, variables=variables, setting=setting)
        kind = "combinations"
    elif row.about and len(variables) == 2 and len(row.numbers) == 1:
        factors = structure.factors_among(analysis, variables)
        return Statement(kind="curves_differ", finding=finding, variables=row.numbers, others=factors)
    return Statement(kind=kind, finding=finding, variables=variables)


def _allowed_size(analysis: Analysis, row: TermTest, finding: Finding) -> Iterator[Statement]:
    """With F below 1 the interval can shrink to nothing, and would claim too much."""
    size = structure.size_with_interval(analysis, row.term)
    if size and not finding.significant and row.statistic >= 1 and structure.rests_on_pooled_errors(analysis):
        yield Statement(kind="allowed_size", size=size)
