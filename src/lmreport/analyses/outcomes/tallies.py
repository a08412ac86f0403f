"""Count what was observed."""

import math

import numpy as np

from lmreport.analyses.parts.describe import leading_factors
from lmreport.analyses.question import Question
from lmreport.arrays import Ints
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.design.outcome import Outcome
from lmreport.fits.generalized import OutcomeFit
from lmreport.formula.syntax import Apply, spell
from lmreport.formula.terms import Atom
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.models.matrix import combine
from lmreport.results.outcomes import Response, Tally
from lmreport.results.records import ABSENT

_MOST_CELLS = 16
_ROWS_IN_CELL = 3


def response_of(question: Question, fit: OutcomeFit) -> Response:
    outcome = fit.outcome
    formula = question.formula
    assert formula.response
    node = formula.response.node
    exposure = ""
    match [atom.node for atom in formula.offsets]:
        case [Apply("log", (inner,))] if outcome.is_count:
            exposure = getattr(inner, "name", spell(inner))
    parts = node.arguments if isinstance(node, Apply) and node.head == "cbind" else ()
    return Response(
        levels=list(outcome.levels),
        unused_levels=list(outcome.unused_levels),
        event=outcome.levels[outcome.split] if outcome.levels else "",
        parts=[getattr(part, "name", spell(part)) for part in parts],
        offsets=[atom.text for atom in formula.offsets],
        exposure=exposure,
        total=tallies(outcome, [])[0],
        empty_rows=outcome.empty_rows,
        separated_rows=int(fit.solution.separated.sum()),
        separated_cases=round(float(outcome.cases @ fit.solution.separated)),
        nodes=fit.solution.n_nodes if isinstance(fit.solution, GeneralizedMixedFit) else 0,
    )


def tabulated_factors(design: Design) -> dict[Atom, Factor]:
    """The leading ones, while their cells make a short table and hold more than a few rows."""
    chosen: dict[Atom, Factor] = {}
    for atom, factor in leading_factors(design).items():
        cells = math.prod(len(each.levels) for each in (*chosen.values(), factor))
        if not chosen or cells <= min(_MOST_CELLS, design.sample.n / _ROWS_IN_CELL):
            chosen[atom] = factor
    return chosen


def tallies(outcome: Outcome, factors: list[Factor]) -> list[Tally]:
    """For each combination of the levels that occurs."""
    cell, codes = combine([factor.codes for factor in factors], len(outcome.values))
    cases, events, exposure = (np.bincount(cell, each) for each in (outcome.cases, outcome.events, outcome.exposure))
    squares = np.bincount(cell, outcome.copies * (outcome.values - (events / cases)[cell]) ** 2)
    has_offset = outcome.is_count and outcome.offset is not None
    by_level = _by_level(outcome, cell, len(codes))
    return [
        Tally(
            levels=[factor.levels[code] for factor, code in zip(factors, row, strict=True)],
            cases=int(cases[k]),
            events=int(events[k]),
            exposure=exposure[k] if has_offset else ABSENT,
            observed=events[k] / exposure[k],
            sd=(squares[k] / (cases[k] - 1)) ** 0.5 if outcome.is_count and cases[k] > 1 else ABSENT,
            counts=by_level[k],
        )
        for k, row in enumerate(codes.tolist())
    ]


def _by_level(outcome: Outcome, cell: Ints, count: int) -> list[list[int]]:
    if outcome.test != "ordinal":
        return [[]] * count
    width = len(outcome.levels)
    totals = np.bincount(cell * width + outcome.values.astype(np.intp), outcome.copies, count * width)
    return [row.tolist() for row in totals.astype(int).reshape(count, width)]
