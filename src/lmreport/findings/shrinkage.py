"""How the random effects of one group are worked out."""

from typing import Literal

from lmreport.findings import structure
from lmreport.results.analysis import Analysis
from lmreport.results.model import Part
from lmreport.results.records import Record

_LARGEST_MATRIX = 3
_NO_WEIGHT = 1e-20


class WorkedShrinkage(Record, frozen=True, kw_only=True):
    kind: Literal["by_share", "by_matrices", "first_effect"]
    is_complete: bool  # every group is pulled all the way to the mean
    has_zero_variance: bool
    is_joint: bool  # each effect takes something from another
    is_weighted: bool
    drawn_effects: list[list[Part]]
    drawn_of: int  # the number of groups, if only some are drawn


def decide(analysis: Analysis, alpha: float) -> WorkedShrinkage:
    group = analysis.random.shrinkage
    assert group
    is_weighted = structure.is_weighted(analysis)
    is_plain_intercept = group.effects == [[]] and not is_weighted
    is_small = len(group.effects) <= _LARGEST_MATRIX
    count = next(each.n_groups for each in analysis.random.groupings if each.name == group.grouping)
    pull = analysis.exhibits.pull
    return WorkedShrinkage(
        kind="by_share" if is_plain_intercept else "by_matrices" if is_small else "first_effect",
        is_complete=group.weight[0][0] == 0,
        has_zero_variance=any(row[j] == 0 for j, row in enumerate(group.covariance)),
        is_joint=_is_joint(group.weight),
        is_weighted=is_weighted,
        drawn_effects=group.effects[:2],
        drawn_of=count if pull and len(pull.own) < count else 0,
    )


def _is_joint(weight: list[list[float]]) -> bool:
    """The product of two opposite weights has no unit, so it can be told from rounding error."""
    places = range(len(weight))
    return all(any(abs(weight[i][j] * weight[j][i]) > _NO_WEIGHT for j in places if j != i) for i in places)
