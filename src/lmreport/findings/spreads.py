"""In what, and by how much, the groups of a mixed model differ."""

import math
from typing import Literal

from lmreport.findings import structure
from lmreport.findings.meanings import Reference, references
from lmreport.results.analysis import Analysis
from lmreport.results.digits import Limit, Located, StdError
from lmreport.results.mixed import RandomCorrelation, VarianceComponent
from lmreport.results.model import Part
from lmreport.results.records import ABSENT, Record
from lmreport.results.working import MixedSteps

_MOST_ON_PAGE_ONE = 4

Kind = Literal["overall", "level_at", "slope", "difference", "level_for", "coefficient"]


class Spread(Record, frozen=True, kw_only=True):
    """The interval is here to set the SD's digits."""

    kind: Kind
    has_outcome_unit: bool
    effect: list[Part]
    sd: Located
    conf_low: Limit
    conf_high: Limit
    where: list[Reference] = []  # with random slopes, the intercepts' spread holds only here


class OfGrouping(Record, frozen=True, kw_only=True):
    name: str
    every: list[Spread]
    varying: list[Spread]
    shown: list[Spread]  # of those, the ones whose interval does not reach 0
    doubtful: list[Spread]  # and the others
    at_zero: list[Spread]
    has_only_level: bool  # one SD, of the overall level, which needs no name


class Spreads(Record, frozen=True, kw_only=True):
    groupings: list[OfGrouping]
    on_page_one: list[OfGrouping]
    with_overdispersion: list[OfGrouping]  # by the model of the findings, if that has intercepts only
    has_several_groupings: bool
    has_several_sds: bool  # between groups
    is_net_of_predictors: bool  # so the groups' own means may spread far more
    gives_icc_interval: bool  # not where Wald's and the SDs' intervals disagree about 0
    residual: Spread
    only_correlation: RandomCorrelation | None
    has_other_effects: bool  # than its two
    far_from_zero: list[str]  # the numbers at whose 0 an intercept's SD is an extrapolation
    overall_sd: StdError  # of all random effects together, over the rows; for a linear model


def decide(analysis: Analysis, alpha: float) -> Spreads:
    random = analysis.random
    groupings = _by_grouping(analysis, random.variance_components)
    correlations = random.random_correlations
    steps = analysis.working
    has_one_correlation = len(correlations) == 1 and _is_informative(correlations[0])
    return Spreads(
        groupings=groupings,
        on_page_one=[each for each in groupings if 0 < len(each.varying) <= _MOST_ON_PAGE_ONE][:_MOST_ON_PAGE_ONE],
        with_overdispersion=_with_overdispersion(analysis),
        has_several_groupings=len({each.name for each in groupings if each.varying}) > 1,
        has_several_sds=sum(len(each.varying) for each in groupings) > 1,
        is_net_of_predictors=bool(analysis.setup.predictors) and any(each.varying for each in groupings),
        gives_icc_interval=any(each.shown for each in groupings) == _icc_excludes_zero(analysis),
        residual=_spread(analysis, random.variance_components[-1], []),
        only_correlation=correlations[0] if has_one_correlation else None,
        has_other_effects=sum(bool(each.grouping) for each in random.variance_components) > 2,
        far_from_zero=_far_from_zero(analysis, groupings),
        overall_sd=math.sqrt(steps.between_variance) if isinstance(steps, MixedSteps) else ABSENT,
    )


def _is_informative(pair: RandomCorrelation) -> bool:
    return math.isfinite(pair.correlation) and (pair.conf_low, pair.conf_high) != (-1, 1)


def _icc_excludes_zero(analysis: Analysis) -> bool:
    return any(size.name == "icc" and size.conf_low > 0 for size in analysis.effect_sizes)


def _far_from_zero(analysis: Analysis, groupings: list[OfGrouping]) -> list[str]:
    intercepts = [spread for each in groupings for spread in each.varying if spread.kind == "level_at"]
    at_zero = [where.variable for spread in intercepts for where in spread.where if where.kind == "zero"]
    summaries = {text: analysis.setup.variables[text] for text in at_zero}
    return [text for text, values in summaries.items() if max(values.minimum, -values.maximum) > values.sd]


def _with_overdispersion(analysis: Analysis) -> list[OfGrouping]:
    """As written, the groups' SDs take up part of the spread between rows."""
    safeguard = analysis.safeguard
    model = analysis.outcomes.sound_model
    if not (model and safeguard and safeguard.is_applied and safeguard.kind == "spread_in_groups"):
        return []
    has_slopes = safeguard.names or any(component.effect for component in model.variance_components)
    return [] if has_slopes else _by_grouping(analysis, model.variance_components)


def _by_grouping(analysis: Analysis, components: list[VarianceComponent]) -> list[OfGrouping]:
    return [_of_grouping(analysis, grouping.name, components) for grouping in analysis.random.groupings]


def _of_grouping(analysis: Analysis, name: str, components: list[VarianceComponent]) -> OfGrouping:
    own = [component for component in components if component.grouping == name]
    varying = [_spread(analysis, component, own) for component in own if not component.at_boundary]
    return OfGrouping(
        name=name,
        every=[_spread(analysis, component, own) for component in own],
        varying=varying,
        has_only_level=len(own) == 1 and [spread.kind for spread in varying] == ["overall"],
        shown=[spread for spread in varying if spread.conf_low != 0],
        doubtful=[spread for spread in varying if spread.conf_low == 0],
        at_zero=[_spread(analysis, component, own) for component in own if component.at_boundary],
    )


def _spread(analysis: Analysis, component: VarianceComponent, siblings: list[VarianceComponent]) -> Spread:
    sloped = list(dict.fromkeys(part.variable for each in siblings for part in each.effect))
    kind = _kind(analysis, component.effect, siblings) if component.effect else "level_at" if sloped else "overall"
    return Spread(
        kind=kind,
        has_outcome_unit=kind != "coefficient",
        effect=component.effect,
        sd=component.sd,
        conf_low=component.conf_low,
        conf_high=component.conf_high,
        where=references(analysis, sloped),
    )


def _kind(analysis: Analysis, effect: list[Part], siblings: list[VarianceComponent]) -> Kind:
    """An effect that is part of a product or a curve has no name but its coefficient's."""
    part = effect[0]
    summaries = analysis.setup.variables
    columns = set(summaries[part.variable].columns)
    alike = [each.effect for each in siblings if any(columns & set(summaries[p.variable].columns) for p in each.effect)]
    if any(len(other) > 1 for other in alike):
        return "coefficient"
    if part.level is None:
        is_curved = len(alike) > 1 or structure.is_part_of_curve(analysis, part.variable)
        return "coefficient" if is_curved else "slope"
    if len(alike) < len(summaries[part.variable].levels):
        return "difference"
    return "level_for" if len(alike) == len(siblings) else "coefficient"
