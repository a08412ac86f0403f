"""The compact letters that `compare` asks for."""

import itertools

from lmreport.findings import comparisons
from lmreport.findings.comparisons import ComparisonSet
from lmreport.results.analysis import Analysis
from lmreport.results.contrasts import Letters
from lmreport.results.estimates import Comparison, Mean
from lmreport.results.records import Record

_MOST_IN_PAPER = 24


class Lettered(Record, frozen=True, kw_only=True):
    letters: Letters
    mean: Mean | None


class LetterFamily(Record, frozen=True, kw_only=True):
    by: dict[str, str]
    rows: list[Lettered]
    left_out: list[str]  # the levels that could not be compared, and so have no place in the order


class LetterSet(Record, frozen=True, kw_only=True):
    key: str
    factor: str
    by: list[str]
    families: list[LetterFamily]
    left_out: list[str]  # of any family
    has_means: bool
    fits_paper: bool
    compared: ComparisonSet


class LetterSets(Record, frozen=True, kw_only=True):
    sets: list[LetterSet]
    by_request: dict[int, LetterSet]


def decide(analysis: Analysis, alpha: float) -> LetterSets:
    measured = [] if analysis.outcomes.outcome else analysis.answers.means  # probabilities keep to their own table
    means = {(row.request, row.level, *row.by.values()): row for row in measured}
    rows = [
        Lettered(letters=row, mean=means.get((row.request, row.level, *row.by.values())))
        for row in analysis.answers.letters
    ]
    compared = {each.rows[0].request: each for each in comparisons.decide(analysis, alpha).sets}
    requests = itertools.groupby(rows, key=lambda row: row.letters.request)
    by_request = {request: _set(list(own), compared[request], analysis) for request, own in requests}
    return LetterSets(sets=list(by_request.values()), by_request=by_request)


def _set(rows: list[Lettered], compared: ComparisonSet, analysis: Analysis) -> LetterSet:
    first = rows[0].letters
    pairs = [row for row in analysis.answers.comparisons if row.request == first.request]
    families = [_family(by, list(own), pairs) for by, own in itertools.groupby(rows, key=lambda row: row.letters.by)]
    return LetterSet(
        key=f"-{first.request + 1}",
        factor=first.factor,
        by=list(first.by),
        families=families,
        left_out=list(dict.fromkeys(level for family in families for level in family.left_out)),
        has_means=rows[0].mean is not None,
        fits_paper=len(rows) <= _MOST_IN_PAPER,
        compared=compared,
    )


def _family(by: dict[str, str], rows: list[Lettered], pairs: list[Comparison]) -> LetterFamily:
    levels = dict.fromkeys(level for pair in pairs if pair.by == by for level in (pair.reference, pair.level))
    lettered = {row.letters.level for row in rows}
    return LetterFamily(by=by, rows=rows, left_out=[level for level in levels if level not in lettered])
