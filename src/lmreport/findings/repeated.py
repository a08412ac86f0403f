"""The design of a repeated-measures ANOVA, and what it shows of sphericity."""

import math
from typing import Literal

from lmreport.findings import structure, terms
from lmreport.results.analysis import Analysis
from lmreport.results.model import TermTest
from lmreport.results.records import Record
from lmreport.results.working import RepeatedSteps

_MAUCHLY_LEVEL = 0.05
_MOST_CELLS_DRAWN = 24

Sphericity = Literal["by_construction", "untested", "departs", "holds"]


class Repeated(Record, frozen=True, kw_only=True):
    factors: list[str]
    between: list[str]  # among them
    covariates: list[str]
    between_count: int  # of the coefficients that are fitted between subjects
    is_corrected: bool  # some finding has Greenhouse and Geisser's correction
    gives_epsilon: bool  # on page one, which may leave those findings to the table
    within_of_worked: list[str]  # the within-subject factors of the term that is worked through
    corrected: list[TermTest]
    sphericity: Sphericity
    lacks_mauchly: bool  # for all terms
    has_one_within: bool
    has_two_conditions: bool
    draws_cells: bool
    rank_test: str  # that could stand in for this one


def decide(analysis: Analysis, alpha: float) -> Repeated:
    assert analysis.focus
    within = analysis.observed.within
    others = [text for text in analysis.setup.predictors if text not in within]
    steps = analysis.working
    assert isinstance(steps, RepeatedSteps)
    worked = structure.row_of(analysis, analysis.focus.term)
    corrected = [row for row in analysis.model.terms if math.isfinite(row.epsilon)]
    return Repeated(
        factors=structure.factors_among(analysis, analysis.setup.predictors),
        between=structure.factors_among(analysis, others),
        covariates=structure.columns_of(analysis, structure.numbers_among(analysis, others)),
        between_count=round(steps.subject_count - steps.subject_df),
        is_corrected=any(math.isfinite(finding.epsilon) for finding in analysis.findings),
        gives_epsilon=_gives_epsilon(analysis, alpha),
        within_of_worked=[text for text in worked.variables if text in within],
        corrected=corrected,
        sphericity=_sphericity(corrected),
        lacks_mauchly=not any(math.isfinite(row.p_mauchly) for row in corrected),
        has_one_within=len(within) == 1,
        has_two_conditions=steps.condition_count == 2,
        draws_cells=len(analysis.observed.groups) <= _MOST_CELLS_DRAWN,
        rank_test="friedman" if len(analysis.setup.predictors) == 1 else "",
    )


def _gives_epsilon(analysis: Analysis, alpha: float) -> bool:
    told = (each for item in terms.decide(analysis, alpha).items for each in item if "quiet" not in each.kind)
    return any(each.finding and math.isfinite(each.finding.epsilon) for each in told)


def _sphericity(corrected: list[TermTest]) -> Sphericity:
    p_values = [row.p_mauchly for row in corrected if math.isfinite(row.p_mauchly)]
    if not p_values:
        return "untested" if corrected else "by_construction"
    return "departs" if min(p_values) < _MAUCHLY_LEVEL else "holds"
