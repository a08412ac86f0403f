"""The groupings of a mixed model: their sizes, how they relate, and each group's effects."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats, evenly
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.design.random import Block, Groups
from lmreport.fits.mixed_solution import Solved, effects_of
from lmreport.inference.coefficients import column_name
from lmreport.inference.diagnostics import normality, quantiles
from lmreport.inference.nulls import NAN
from lmreport.models.matrix import combine
from lmreport.models.mixed.fit import GroupEffects
from lmreport.results.exhibits import Caterpillar
from lmreport.results.findings import Caution, CautionValues
from lmreport.results.mixed import GroupEffect, Grouping, GroupingPair
from lmreport.results.model import Part

_FEW_GROUPS = 5
_GROUPS_DRAWN = 24
_ROWS_DRAWN = 50
_MOST_CATERPILLARS = 6


class Groupings(Struct, frozen=True, kw_only=True):
    summaries: list[Grouping]
    pairs: list[GroupingPair]
    effects: list[GroupEffect]
    cautions: list[Caution]
    clusters: dict[str, list[float]]
    caterpillars: list[Caterpillar]


class _Predicted(Struct, frozen=True, kw_only=True):
    """One random effect, for each group."""

    groups: Groups
    effect: list[Part]
    modes: Floats
    sds: Floats


def groupings(solved: Solved) -> Groupings:
    return groupings_of(solved.blocks, solved.mixed.group_effects(), solved.plain.response)


def groupings_of(blocks: Sequence[Block], effects: Sequence[GroupEffects], y: Floats) -> Groupings:
    distinct = list(dict.fromkeys(block.groups for block in blocks))
    predicted = [
        _Predicted(groups=block.groups, effect=effect, modes=modes, sds=sds)
        for block, (all_modes, all_sds) in zip(blocks, effects, strict=True)
        for effect, modes, sds in zip(effects_of(block), all_modes.T, all_sds.T, strict=True)
    ]
    varying = [each for each in predicted if each.modes.any()]
    return Groupings(
        summaries=[_summary(groups, blocks, varying) for groups in distinct],
        pairs=list(_pairs(distinct)),
        effects=[row for each in predicted for row in _rows(each)],
        cautions=[
            Caution(code="few_groups", names=[groups.name], values=CautionValues(count=groups.count))
            for groups in distinct
            if groups.count < _FEW_GROUPS
        ],
        clusters=_clusters(distinct[0], y),
        caterpillars=[
            Caterpillar(grouping=each.groups.name, effect=each.effect, quantiles=quantiles(each.modes, 2 * each.sds))
            for each in varying[:_MOST_CATERPILLARS]
        ],
    )


def within_and_between(design: Design, blocks: Sequence[Block]) -> list[str]:
    """The columns whose coefficients draw on both kinds of difference: not constant in groups, nor alike in all."""
    distinct = list(dict.fromkeys(block.groups for block in blocks))
    found = []
    for name in design.terms.columns:
        column = design.sample.columns[name]
        # No two mixtures of levels share a mean of these scores.
        values = np.sin(column.codes + 1.0) if isinstance(column, Factor) else column.values
        if any(_varies_both_ways(values - values.mean(), groups) for groups in distinct):
            found.append(name)
    return found


def _varies_both_ways(centred: Floats, groups: Groups) -> bool:
    between = float(np.sum(np.bincount(groups.codes, centred) ** 2 / np.bincount(groups.codes)))
    total = float(centred @ centred)
    return min(between, total - between) > 1e-9 * total


def _summary(groups: Groups, blocks: Sequence[Block], varying: Sequence[_Predicted]) -> Grouping:
    own = [block for block in blocks if block.groups is groups]
    sizes = np.bincount(groups.codes)
    return Grouping(
        name=groups.name,
        columns=[factor.name for factor in groups.factors],
        n_groups=groups.count,
        fewest_rows=int(sizes.min()),
        most_rows=int(sizes.max()),
        effects=[effect for block in own for effect in effects_of(block)],
        is_uncorrelated=len(own) > 1,
        last_labels=len(groups.factors[-1].levels),
        p_shapiro=next((normality(each.modes)[1] for each in varying if each.groups is groups), NAN),
    )


def _pairs(distinct: Sequence[Groups]) -> Iterator[GroupingPair]:
    for outer, inner in itertools.combinations(sorted(distinct, key=lambda groups: groups.count), 2):
        found = len(combine([outer.codes, inner.codes], len(outer.codes))[1])
        if found > inner.count and {f.name for f in outer.factors} & {f.name for f in inner.factors}:
            continue  # such as id:a and id:b, which cross only inside what they share
        yield GroupingPair(
            inner=inner.name,
            outer=outer.name,
            is_nested=found == inner.count,
            combinations=found,
            possible=outer.count * inner.count,
        )


def _rows(predicted: _Predicted) -> list[GroupEffect]:
    name = predicted.groups.name
    term = column_name(predicted.effect)
    rows = zip(predicted.groups.labels, predicted.modes.tolist(), predicted.sds.tolist(), strict=True)
    return [
        GroupEffect(grouping=name, group=label, term=term, estimate=mode, conditional_sd=sd) for label, mode, sd in rows
    ]


def _clusters(groups: Groups, y: Floats) -> dict[str, list[float]]:
    by_mean = np.argsort(np.bincount(groups.codes, y) / np.bincount(groups.codes), kind="stable")
    drawn = by_mean[evenly(groups.count, _GROUPS_DRAWN)]
    parts = {groups.labels[code]: np.sort(y[groups.codes == code]) for code in drawn}
    return {label: values[evenly(len(values), _ROWS_DRAWN)].tolist() for label, values in parts.items()}
