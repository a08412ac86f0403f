"""The tables of a correlation matrix, and the pairs that its sentences name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

from lmreport.results.analysis import Analysis
from lmreport.results.description import Summary
from lmreport.results.digits import Bounded, Digits
from lmreport.results.findings import Caution, Finding
from lmreport.results.matrix import CorrelationMatrix, Pair
from lmreport.results.records import ABSENT, Record, is_significant

Verdict = Literal["untested", "one_pair", "none_found", "one_found", "some_found"]
_MOST_COLUMNS = 9
_MOST_BESIDE_MEANS = 6
_MOST_TOLD = 4
_MOST_NAMED = 8
_MARKS = {"uneven_scatter": "†", "far_tail": "‡"}
_NOT_IN_PAPER = ("opposed_item", "differing_rows")  # its Methods tell of these


class Entry(Record, frozen=True, kw_only=True):
    pair: Pair
    finding: Finding | None
    mark: str  # of the note that says why the finding takes the jackknife


_Entries = Mapping[frozenset[str], Entry]


class Cell(Record, frozen=True, kw_only=True):
    kind: Literal["correlation", "undefined"]
    estimate: Bounded = ABSENT
    is_significant: bool = False


class Line(Record, frozen=True, kw_only=True):
    number: int
    summary: Summary
    cells: list[Cell]
    diagonal: list[float] = []  # if it follows in this table: a number without a value, which prints as a dash
    blanks: list[None] = []


class Block(Record, frozen=True, kw_only=True):
    name: str
    numbers: list[int]  # of its columns
    lines: list[Line]
    is_continued: bool
    has_undefined: bool
    has_stars: bool


class Matrix(Record, frozen=True, kw_only=True):
    kind: Verdict
    is_of_ranks: bool
    is_adjusted: bool
    has_several: bool  # tests
    names_variables: bool
    entries: list[Entry]  # in the order of the findings
    is_worked: bool  # the leading pair has the t test
    lead: Entry | None
    told: list[Entry]  # the strongest of the significant
    found_count: int
    finds_all: bool  # of three or more
    untold_count: int
    tested_count: int
    family_count: int  # of the p values that are adjusted
    counts_perfect: bool  # among them, pairs on a line, which have no test
    alone_count: int  # significant before the adjustment
    by_chance: Annotated[float, Digits.COUNT]  # so many false findings are expected without it, if nothing is there
    fewest: int  # rows of a pair that has a coefficient
    most: int
    has_equal_sizes: bool
    has_same_rows: bool  # all that were analysed
    jackknife_count: int
    uneven_count: int  # of pairs that take the jackknife, alone too
    far_tail_count: int  # and of those that take it only for the adjustment
    jackknife_named: list[Entry]  # if they are few
    uneven_named: list[Entry]
    far_tail_named: list[Entry]
    exact_count: int
    blocks: list[Block]
    has_room_for_means: bool
    square: list[Line]  # for the CSV file
    in_paper: list[Caution]
    lesson_points: list[str]


def decide(analysis: Analysis, alpha: float) -> Matrix:
    details = analysis.details
    assert isinstance(details, CorrelationMatrix)
    pairs = details.correlations
    findings = {finding.term: finding for finding in analysis.findings}
    entries = {pair.term: _entry(pair, findings.get(pair.term)) for pair in pairs}
    found = [entries[finding.term] for finding in analysis.findings if finding.significant]
    family_count = sum(math.isfinite(pair.p_value) for pair in pairs)
    sizes = [pair.n for pair in pairs if math.isfinite(pair.estimate)] or [analysis.setup.n]
    doubts = [entry.pair.doubt for entry in entries.values() if entry.mark]
    variables = details.summaries
    by_terms = {frozenset(entry.pair.variables): entry for entry in entries.values()}
    return Matrix(
        kind=_kind(len(findings), len(found)),
        is_of_ranks=analysis.setup.test == "spearman",
        is_adjusted=details.adjust != "none" and family_count > 1,
        has_several=len(findings) > 1,
        names_variables=len(variables) <= _MOST_NAMED,
        entries=[entries[term] for term in findings | entries],
        is_worked=any(each.method == "classical" and each.symbol == "t" for each in analysis.findings[:1]),
        lead=entries[analysis.findings[0].term] if findings else None,
        told=found[:_MOST_TOLD],
        found_count=len(found),
        finds_all=len(found) == len(findings) > 2,
        untold_count=len(found[_MOST_TOLD:]),
        tested_count=len(findings),
        family_count=family_count,
        counts_perfect=details.adjust != "none" and family_count > len(findings),
        alone_count=sum(is_significant(pair.alone.p_value, alpha) for pair in pairs if pair.alone),
        by_chance=alpha * len(findings),
        fewest=min(sizes),
        most=max(sizes),
        has_equal_sizes=min(sizes) == max(sizes),
        has_same_rows=min(sizes) == analysis.setup.n,
        jackknife_count=len(doubts),
        uneven_count=doubts.count("uneven_scatter"),
        far_tail_count=doubts.count("far_tail"),
        jackknife_named=_if_few(entries, *_MARKS),
        uneven_named=_if_few(entries, "uneven_scatter"),
        far_tail_named=_if_few(entries, "far_tail"),
        exact_count=sum(pair.is_exact for pair in pairs),
        blocks=list(_blocks(variables, by_terms)),
        has_room_for_means=len(variables) <= _MOST_BESIDE_MEANS + 1,
        square=[_whole_line(k, variables, by_terms) for k in range(len(variables))],
        lesson_points=[analysis.setup.test, details.adjust, *doubts],
        in_paper=[caution for caution in analysis.cautions if caution.code not in _NOT_IN_PAPER],
    )


def _entry(pair: Pair, finding: Finding | None) -> Entry:
    is_by_jackknife = finding is not None and finding.method == "jackknife"
    return Entry(pair=pair, finding=finding, mark=_MARKS[pair.doubt] if is_by_jackknife else "")


def _if_few(entries: Mapping[str, Entry], *doubts: str) -> list[Entry]:
    marked = [entry for entry in entries.values() if entry.mark and entry.pair.doubt in doubts]
    return marked if len(marked) <= _MOST_TOLD else []


def _kind(tested: int, found: int) -> Verdict:
    if tested < 2:
        return "one_pair" if tested else "untested"
    return "some_found" if found > 1 else "one_found" if found else "none_found"


def _blocks(variables: Sequence[Summary], entries: _Entries) -> Iterator[Block]:
    """The lower triangle, cut into equally wide tables."""
    columns = len(variables) - 1
    width = math.ceil(columns / math.ceil(columns / _MOST_COLUMNS))
    for number, start in enumerate(range(0, columns, width), start=1):
        shown = range(start, min(start + width, columns))
        lines = [_triangle_line(k, shown, variables, entries) for k in range(start, len(variables))]
        yield Block(
            name="matrix" if number == 1 else f"matrix-{number}",
            numbers=[j + 1 for j in shown],
            lines=lines,
            is_continued=number > 1,
            has_stars=any(cell.is_significant for line in lines for cell in line.cells),
            has_undefined=any(cell.kind == "undefined" for line in lines for cell in line.cells),
        )


def _triangle_line(row: int, columns: range, variables: Sequence[Summary], entries: _Entries) -> Line:
    return Line(
        number=row + 1,
        summary=variables[row],
        cells=[_cell(row, column, variables, entries) for column in columns if column < row],
        diagonal=[math.nan] if row in columns else [],
        blanks=[None for column in columns if column > row],
    )


def _whole_line(row: int, variables: Sequence[Summary], entries: _Entries) -> Line:
    own = Cell(kind="correlation", estimate=1.0)
    cells = [own if column == row else _cell(row, column, variables, entries) for column in range(len(variables))]
    return Line(number=row + 1, summary=variables[row], cells=cells)


def _cell(row: int, column: int, variables: Sequence[Summary], entries: _Entries) -> Cell:
    entry = entries[frozenset((variables[row].term, variables[column].term))]
    if math.isnan(entry.pair.estimate):
        return Cell(kind="undefined")
    is_found = entry.finding is not None and entry.finding.significant
    return Cell(kind="correlation", estimate=entry.pair.estimate, is_significant=is_found)
