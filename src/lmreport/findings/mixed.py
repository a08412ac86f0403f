"""What a report says of the random part of a mixed model."""

import math
from typing import Annotated, Literal

from lmreport.findings import structure
from lmreport.results.analysis import Analysis
from lmreport.results.digits import Digits
from lmreport.results.mixed import Grouping, GroupingPair
from lmreport.results.model import Coefficient, Part
from lmreport.results.records import Record

_PAIRS_ON_PAGE_ONE = 2
_MOST_PAIRS = 12
_MOST_CELLS_DRAWN = 12
_SHAPIRO_LEVEL = 0.05
_METHODS = frozenset({"cr1", "cr2", "kenward-roger"})  # that can take the place of the one in the spec


class Pair(Record, frozen=True, kw_only=True):
    pair: GroupingPair
    inner: Grouping
    outer: Grouping
    labels_recur: bool
    is_complete: bool  # every combination occurs


class Grouped(Record, frozen=True, kw_only=True):
    grouping: Grouping
    is_balanced: bool
    normality: Literal["untested", "departs", "holds"]


class ZColumn(Record, frozen=True, kw_only=True):
    group: str
    effect: list[Part]


class ZRow(Record, frozen=True, kw_only=True):
    group: list[str]
    values: Annotated[list[float], Digits.OBSERVED]


class Mixed(Record, frozen=True, kw_only=True):
    is_reml: bool
    is_kenward_roger: bool
    has_profile_intervals: bool
    groupings: list[Grouped]
    has_several_groupings: bool
    outermost: list[Grouping]
    first_pairs: list[Pair]
    other_pairs: list[Pair]
    has_crossed: bool
    has_slopes: bool
    is_weighted: bool
    tests_by_model: bool  # the findings take their df from the model's own method
    rests_on_singular: bool  # a fuller model, whatever the fit of the one as written
    tests_normality: bool
    is_worked_by_f: bool
    takes_rows_as_independent: bool  # every variance between groups is zero, and the df count rows
    draws_all_groups: bool
    draws_cells: bool
    z_columns: list[ZColumn]
    z_rows: list[ZRow]
    beside_least_squares: Coefficient | None  # whose standard error the groups change
    largest_covariance: float


def decide(analysis: Analysis, alpha: float) -> Mixed:
    assert analysis.focus
    random = analysis.random
    settings = analysis.setup.settings
    safeguard = analysis.safeguard
    pairs = [_pair(analysis, pair) for pair in random.grouping_pairs[:_MOST_PAIRS]]
    pairs = [each for each in pairs if not _is_split_by_crossed(analysis, each)]
    return Mixed(
        is_reml=settings["estimation"] == "reml",
        is_kenward_roger=settings["df_method"] == "kenward-roger",
        has_profile_intervals=settings["interval_method"] == "profile",
        groupings=[_grouped(grouping) for grouping in random.groupings],
        has_several_groupings=len(random.groupings) > 1,
        outermost=structure.outermost_groupings(analysis),
        first_pairs=pairs[:_PAIRS_ON_PAGE_ONE],
        other_pairs=pairs[_PAIRS_ON_PAGE_ONE:],
        has_crossed=not all(pair.is_nested for pair in random.grouping_pairs),
        has_slopes=any(component.effect for component in random.variance_components),
        is_weighted=structure.is_weighted(analysis),
        tests_by_model=not any(each.method in _METHODS - {settings["df_method"]} for each in analysis.findings),
        rests_on_singular=bool(safeguard and safeguard.is_applied and safeguard.is_singular),
        tests_normality=any(math.isfinite(grouping.p_shapiro) for grouping in random.groupings),
        takes_rows_as_independent=settings["df_method"] == "satterthwaite"
        and not any(row.sd for row in random.variance_components if row.grouping),
        is_worked_by_f=analysis.focus.symbol == "F",
        draws_all_groups=len(analysis.exhibits.clusters) == random.groupings[0].n_groups,
        draws_cells=0 < len(analysis.observed.groups) <= _MOST_CELLS_DRAWN,
        z_columns=_z_columns(analysis),
        z_rows=_z_rows(analysis),
        beside_least_squares=_beside_least_squares(analysis),
        largest_covariance=max(map(max, analysis.exhibits.covariance)),
    )


def _pair(analysis: Analysis, pair: GroupingPair) -> Pair:
    named = {grouping.name: grouping for grouping in analysis.random.groupings}
    inner = named[pair.inner]
    others = [each.columns for each in named.values() if not set(inner.columns) <= set(each.columns)]
    has_own_meaning = any(inner.columns[-1] in columns for columns in others)  # as `item` has beside `subject:item`
    return Pair(
        pair=pair,
        inner=inner,
        outer=named[pair.outer],
        labels_recur=inner.last_labels < inner.n_groups and not has_own_meaning,
        is_complete=pair.combinations == pair.possible,
    )


def _is_split_by_crossed(analysis: Analysis, each: Pair) -> bool:
    """As `block:variety` is, where variety is tested or random. That goes without saying, and a variety stays one."""
    alone = {grouping.columns[0] for grouping in analysis.random.groupings if len(grouping.columns) == 1}
    inner = set(each.inner.columns)
    outer = set(each.outer.columns)
    return outer < inner and inner - outer <= {*analysis.setup.predictors, *alone}


def _grouped(grouping: Grouping) -> Grouped:
    p_value = grouping.p_shapiro
    return Grouped(
        grouping=grouping,
        is_balanced=grouping.fewest_rows == grouping.most_rows,
        normality="untested" if math.isnan(p_value) else "departs" if p_value < _SHAPIRO_LEVEL else "holds",
    )


def _z_columns(analysis: Analysis) -> list[ZColumn]:
    z = analysis.exhibits.random_design
    assert z
    return [ZColumn(group=group, effect=effect) for group, effect in zip(z.column_groups, z.columns, strict=True)]


def _z_rows(analysis: Analysis) -> list[ZRow]:
    z = analysis.exhibits.random_design
    assert z
    return [ZRow(group=group, values=values) for group, values in zip(z.levels, z.values, strict=True)]


def _beside_least_squares(analysis: Analysis) -> Coefficient | None:
    if "cluster" in analysis.setup.settings:  # the table's errors are then not the model's own
        return None
    table = analysis.model.coefficients
    row = next((row for row in table if row.parts and math.isfinite(row.std_error)), table[0])
    looks_different = f"{row.ignoring_groups:.3g}" != f"{row.std_error:.3g}"
    is_known = math.isfinite(row.ignoring_groups)
    return row if is_known and looks_different and _is_due_to_groups(analysis, row) else None


def _is_due_to_groups(analysis: Analysis, row: Coefficient) -> bool:
    """Least squares divides by n − p and maximum likelihood by n, which parts their errors without any groups."""
    if analysis.setup.settings["estimation"] == "reml":
        return True
    rank = sum(math.isfinite(each.estimate) for each in analysis.model.coefficients)
    by_likelihood = row.ignoring_groups * math.sqrt(1 - rank / analysis.setup.n)
    return abs(row.std_error - by_likelihood) > 2 * (row.ignoring_groups - by_likelihood)
