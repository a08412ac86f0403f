"""The chi-square test of a table of counts."""

from lmreport.results.analysis import Analysis
from lmreport.results.data import CellCount
from lmreport.results.digits import Share
from lmreport.results.model import Part
from lmreport.results.records import Record

_MOST_DRAWN = 24
_MOST_TERMS = 5
_MOST_LISTED = 8
_MOST_IN_METHODS = 24


class LogLinearTerm(Record, frozen=True, kw_only=True):
    coefficient: float
    parts: list[Part]


class Events(Record, frozen=True, kw_only=True):
    count: int
    others: int
    total: int
    share: Share


class LevelShare(Record, frozen=True, kw_only=True):
    level: str
    share: Share


class GivenShares(Record, frozen=True, kw_only=True):
    ratio: str  # as in 9:3:3:1, if the spec gives one
    shares: list[LevelShare]  # none if they are too many for a sentence
    are_few: bool  # enough for the first page
    of_cells: list[LevelShare]


class Counts(Record, frozen=True, kw_only=True):
    is_two_way: bool
    row_count: int
    column_count: int
    dummies: int
    events: list[Events]  # of a 2 × 2 table: the later column in each row
    departure: CellCount | None  # the clearest, if the counts depart from the null hypothesis
    shares_departure: bool  # with another cell that is just as clear
    given: GivenShares | None
    unchosen: list[str]
    listed: list[CellCount]  # in the paper's paragraph
    drawn_places: list[int]
    drawn_levels: list[list[str]]
    draws_some: bool
    has_zero: bool
    terms: list[LogLinearTerm]
    has_more_terms: bool


def decide(analysis: Analysis, alpha: float) -> Counts:
    cells = analysis.observed.counts
    shape = [len(dict.fromkeys(levels)) for levels in zip(*(cell.levels for cell in cells), strict=True)]
    is_significant = any(finding.significant for finding in analysis.findings)
    drawn = sorted(sorted(range(len(cells)), key=lambda k: -cells[k].contribution)[:_MOST_DRAWN])
    clearness = list(map(_clearness, cells))
    clearest = max(clearness)
    assert analysis.exhibits.design
    columns = analysis.exhibits.design.columns
    return Counts(
        is_two_way=len(shape) == 2,
        row_count=shape[0],
        column_count=shape[-1],
        dummies=shape[0] - 1,
        events=[_events(*cells[:2]), _events(*cells[2:])] if shape == [2, 2] else [],
        departure=cells[clearness.index(clearest)] if is_significant else None,
        shares_departure=clearness.count(clearest) > 1,
        given=_given(analysis.setup.settings.get("expected", ""), cells),
        unchosen=[cell.levels[0] for cell in cells if len(shape) == 1 and not cell.observed],
        listed=cells if len(shape) == 1 and len(cells) <= _MOST_LISTED else [],
        drawn_places=drawn,
        drawn_levels=[cells[k].levels for k in drawn],
        draws_some=len(drawn) < len(cells),
        has_zero=not all(cell.observed for cell in cells),
        terms=[
            LogLinearTerm(coefficient=getattr(analysis.working, f"coefficient_{j}"), parts=parts)
            for j, parts in enumerate(columns[:_MOST_TERMS])
        ],
        has_more_terms=len(columns) > _MOST_TERMS,
    )


def _given(typed: str, cells: list[CellCount]) -> GivenShares | None:
    if not typed:
        return None
    total = sum(cell.observed for cell in cells)
    shares = [LevelShare(level=cell.levels[0], share=cell.expected / total) for cell in cells]
    parts = typed.split(":")
    is_ratio = all(map(str.isdigit, parts)) and sum(map(int, parts)) != 100 and len(parts) <= _MOST_LISTED
    return GivenShares(
        ratio=typed if is_ratio else "",
        shares=shares if len(shares) <= _MOST_IN_METHODS else [],
        are_few=len(shares) <= _MOST_LISTED,
        of_cells=shares,
    )


def _clearness(cell: CellCount) -> tuple[float, bool]:
    """With two columns, each excess has an equal lack beside it."""
    return round(abs(cell.residual), 6), cell.residual > 0


def _events(others: CellCount, events: CellCount) -> Events:
    total = others.observed + events.observed
    return Events(count=events.observed, others=others.observed, total=total, share=events.share)
