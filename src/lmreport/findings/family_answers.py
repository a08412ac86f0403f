"""The tables of a family's contrasts, comparisons and letters."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from lmreport.copying import replace
from lmreport.findings import comparisons as compared
from lmreport.findings.extremes import lowest_and_highest
from lmreport.findings.family import Some, listed, some
from lmreport.results.analysis import Analysis
from lmreport.results.contrasts import Contrast, Letters
from lmreport.results.estimates import Comparison, Mean
from lmreport.results.family import Family, Member
from lmreport.results.records import Record

_COLUMNS = 4  # of a mean, its standard error and its letters, across a page
_MOST_ACROSS = 16  # outcomes or subsets; more of them go down the page
_MOST_TOLD = 8
_MOST_PANELS = 9
_MOST_LEVELS_DRAWN = 12


class Line(Record, frozen=True, kw_only=True):
    member: Member
    row: Comparison | Contrast


class Place(Record, frozen=True, kw_only=True):
    """Of a row, a column or a cell. What does not apply is empty."""

    outcome: str = ""
    subset: str = ""
    by: tuple[str, ...] = ()
    level: str = ""


class Cell(Record, frozen=True, kw_only=True):
    place: Place
    mean: Mean | None
    letters: str
    has_safeguard: bool


class LetteredLine(Record, frozen=True, kw_only=True):
    place: Place
    cells: list[Cell | None]


class Band(Record, frozen=True, kw_only=True):
    """As many columns as fit the page."""

    key: str
    columns: list[Place]
    lines: list[LetteredLine]
    cells: list[Cell]
    has_marks: bool


class OtherAdjustment(Record, frozen=True, kw_only=True):
    """Of the members whose comparisons are not adjusted as the example's are, because a safeguard applies to one."""

    request: int
    factor: str
    method: str
    members: Some


class LetterGrid(Record, frozen=True, kw_only=True):
    request: int
    factor: str
    by: list[str]
    bands: list[Band]
    has_means: bool
    has_levels_across: bool
    other_adjustments: list[OtherAdjustment]
    within: list[str]  # the variables at whose values the letters start again


class Extremes(Record, frozen=True, kw_only=True):
    member: Member
    highest: list[Mean]  # several in a tie
    lowest: list[Mean]


class Drawn(Record, frozen=True, kw_only=True):
    """One panel of the picture."""

    member: Member
    means: list[Mean]
    letters: list[str]


class FamilyAnswers(Record, frozen=True, kw_only=True):
    contrasts: list[Line]
    comparisons: list[Line]
    other_adjustments: list[OtherAdjustment]
    grids: list[LetterGrid]
    extremes: list[Extremes]
    drawn: list[Drawn]
    has_ratios: bool
    is_on_link: bool
    is_transformed: bool
    is_of_ranks: bool
    has_own_unit: bool  # the means do
    names_own_units: bool  # of each outcome, beside its estimates
    names_response: bool  # with its unit, where all members have the same


def decide(analysis: Analysis, alpha: float) -> FamilyAnswers:
    family = analysis.details
    assert isinstance(family, Family)
    asked = [(member, member.answers) for member in listed(family) if member.answers]
    members = [member for member, _ in asked]
    contrasts = [Line(member=member, row=row) for member, answers in asked for row in answers.contrasts]
    comparisons = [Line(member=member, row=row) for member, answers in asked for row in answers.comparisons]
    has_ratios = all(line.row.ratio for line in (*contrasts, *comparisons) if math.isfinite(line.row.estimate))
    has_link = analysis.worked[0].analysis.outcomes.outcome is not None
    requests = {row.request: row for _, answers in asked for row in answers.letters}
    response = analysis.setup.variables.get(analysis.setup.response)
    is_transformed = bool(response and response.function not in ("", "difference", "cbind"))
    has_own_unit = not (has_link or is_transformed or family.collected.is_outcome_a_predictor)
    others = _other_adjustments(members, analysis, alpha)
    is_of_ranks = analysis.setup.test in ("kruskal-wallis", "friedman")
    is_as_measured = not (has_link or is_transformed or is_of_ranks)
    has_one_response = not family.outcome_columns or family.collected.is_outcome_a_predictor
    return FamilyAnswers(
        contrasts=[line for line in contrasts if line.row.ratio or not has_ratios],
        comparisons=[line for line in comparisons if line.row.ratio or not has_ratios],
        other_adjustments=others,
        grids=[_grid(members, example, analysis, others) for example in requests.values()],
        extremes=_extremes(members, family) if has_own_unit else [],
        drawn=_drawn(members, analysis, family) if has_own_unit else [],
        has_ratios=has_ratios,
        is_on_link=has_link and not has_ratios,
        is_transformed=is_transformed,
        is_of_ranks=is_of_ranks,
        has_own_unit=has_own_unit,
        names_own_units=is_as_measured and not has_one_response,
        names_response=is_as_measured and has_one_response,
    )


def _other_adjustments(members: list[Member], analysis: Analysis, alpha: float) -> list[OtherAdjustment]:
    example, *ways = (compared.decide(each.analysis, alpha).sets for each in analysis.worked)
    usual = {each.key: each.method for each in example}
    found: dict[tuple[int, str, str], list[Member]] = {}
    for member in members:
        for each in ways[member.worked]:
            if each.tested > 1 and each.method != usual.get(each.key, each.method):
                found.setdefault((each.rows[0].request, each.factor, each.method), []).append(member)
    return [
        OtherAdjustment(request=request, factor=factor, method=method, members=some(own))
        for (request, factor, method), own in found.items()
    ]


def _grid(members: list[Member], example: Letters, analysis: Analysis, others: list[OtherAdjustment]) -> LetterGrid:
    """As journals print it: treatments down the page, and a column for each outcome or site."""
    family = analysis.details
    assert isinstance(family, Family)
    levels = analysis.setup.variables[example.factor].levels
    cells = [cell for member in members for cell in _cells(member, example.request, levels)]
    across = "outcome" if family.outcome_columns else "subset"
    if len({getattr(cell.place, across) for cell in cells}) > max(_MOST_ACROSS, len(levels)):
        across = "level"
    heads = list(dict.fromkeys(getattr(cell.place, across) for cell in cells))
    size = math.ceil(len(heads) / math.ceil(len(heads) / _COLUMNS))
    bands = []
    for number, start in enumerate(range(0, len(heads), size), start=1):
        key = f"-{example.request + 1}" + (f"-{number}" if start else "")
        bands.append(_band(key, cells, across, heads[start : start + size], levels))
    return LetterGrid(
        request=example.request,
        factor=example.factor,
        by=list(example.by),
        bands=bands,
        has_means=any(cell.mean for cell in cells),
        has_levels_across=across == "level",
        other_adjustments=[each for each in others if each.request == example.request],
        within=[*([family.split] if family.split and across == "outcome" else []), *example.by],
    )


def _cells(member: Member, request: int, levels: Sequence[str]) -> Iterator[Cell]:
    assert member.answers
    letters = {_where(row): row.letters for row in member.answers.letters if row.request == request}
    means = {_where(row): row for row in member.answers.means if row.request == request}
    for by in dict.fromkeys(by for by, _ in letters):
        for level in (level for level in levels if (by, level) in letters):
            yield Cell(
                place=Place(outcome=member.outcome, subset=member.subset, by=by, level=level),
                mean=means.get((by, level)),
                letters=letters[by, level],
                has_safeguard=bool(member.safeguard),
            )


def _where(row: Letters | Mean) -> tuple[tuple[str, ...], str]:
    return tuple(row.by.values()), row.level


def _with(place: Place, field: str, label: Any) -> Place:
    return replace(place, **{field: label})


def _band(key: str, cells: list[Cell], across: str, heads: list[str], levels: list[str]) -> Band:
    own = [cell for cell in cells if getattr(cell.place, across) in heads]
    rows: dict[Place, dict[str, Cell]] = {}
    for cell in own:
        rows.setdefault(_with(cell.place, across, ""), {})[getattr(cell.place, across)] = cell
    groups = list(dict.fromkeys(replace(place, level="") for place in rows))
    places = [place for group in groups for level in ["", *levels] if (place := replace(group, level=level)) in rows]
    return Band(
        key=key,
        columns=[_with(Place(), across, head) for head in heads],
        lines=[LetteredLine(place=place, cells=[rows[place].get(head) for head in heads]) for place in places],
        cells=own,
        has_marks=any(cell.has_safeguard for cell in own),
    )


def _extremes(members: list[Member], family: Family) -> list[Extremes]:
    """A significant test of several levels does not say which way they differ."""
    found = []
    for member in (member for member in members if member.significant and family.collected.measure == "none"):
        assert member.answers
        means = [row for row in member.answers.means if [row.factor] == family.collected.variables and not row.by]
        if means and all(math.isfinite(row.estimate) for row in means):
            lowest, highest = lowest_and_highest(means)
            if lowest:
                found.append(Extremes(member=member, highest=highest, lowest=lowest))
    return found if len(found) <= _MOST_TOLD else []


def _drawn(members: list[Member], analysis: Analysis, family: Family) -> list[Drawn]:
    """Where the tests have no estimate to draw, the lettered means of the tested factor say more than p values."""
    rows = (row for member in members if member.answers for row in member.answers.letters)
    asked = next((row for row in rows if [row.factor] == family.collected.variables and not row.by), None)
    if not asked or family.collected.measure != "none" or not len(members) == len(listed(family)) <= _MOST_PANELS:
        return []
    levels = analysis.setup.variables[asked.factor].levels
    panels = []
    for member in members:
        cells = list(_cells(member, asked.request, levels))
        means = [cell.mean for cell in cells if cell.mean and math.isfinite(cell.mean.std_error)]
        if not len(means) == len(levels) <= _MOST_LEVELS_DRAWN:
            return []
        panels.append(Drawn(member=member, means=means, letters=[cell.letters for cell in cells]))
    return panels
