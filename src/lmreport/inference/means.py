"""Marginal means, and their differences with adjusted p values and simultaneous intervals."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from lmreport.copying import replace
from lmreport.formula.terms import Atom
from lmreport.inference.adjustment import Adjustment
from lmreport.inference.contrasts import lies_outside_levels
from lmreport.inference.fit import Fit
from lmreport.inference.grid import Functions, Setting, contrast, marginal_means
from lmreport.inference.rounding import clean_estimates
from lmreport.inference.scale import Link, as_ratio, taken_back
from lmreport.results.estimates import Comparison, Mean
from lmreport.results.records import own_fields

_MOST_PROFILED = 45  # comparisons, each of which needs about a dozen fits


class Request(Struct, frozen=True, kw_only=True):
    factor: Atom
    settings: list[Setting]
    adjust: str


class MeansAtSetting(Struct, frozen=True, kw_only=True):
    """A factor's means at one setting of the variables in `by` and `at`."""

    number: int  # of its request
    request: Request
    by: dict[str, str]
    levels: Sequence[str]
    functions: Functions
    is_extrapolation: list[bool]  # for each level

    def pairs(self) -> list[tuple[int, int]]:
        """The reference and the level of each comparison."""
        if self.request.adjust == "dunnett":
            return [(0, level) for level in range(1, len(self.levels))]
        return list(itertools.combinations(range(len(self.levels)), 2))

    def differences(self) -> Functions:
        references, levels = np.array(self.pairs()).T
        indicators = np.eye(len(self.levels))
        return contrast(self.functions, indicators[levels] - indicators[references])


def families(fit: Fit, requests: Sequence[Request]) -> Iterator[MeansAtSetting]:
    factors = fit.design.factors
    for number, request in enumerate(requests):
        for setting in request.settings:
            yield MeansAtSetting(
                number=number,
                request=request,
                by=setting.labels,
                levels=factors[request.factor].levels,
                functions=marginal_means(fit.design, request.factor, setting.levels, setting.numbers),
                is_extrapolation=lies_outside_levels(fit.design, request.factor, setting.numbers.items()),
            )


def means(fit: Fit, family: MeansAtSetting, alpha: float) -> list[Mean]:
    rows = clean_estimates(fit, family.functions).rows(alpha)
    rows = [taken_back(row, fit.scale) for row in rows] if isinstance(fit.scale, Link) else rows
    return [
        Mean(**own_fields(row), request=family.number, factor=family.request.factor.text, level=level, by=family.by)
        for row, level in zip(rows, family.levels, strict=True)
    ]


def all_comparisons(fit: Fit, compared: Sequence[MeansAtSetting], alpha: float) -> list[Comparison]:
    is_few = sum(len(family.pairs()) for family in compared) <= _MOST_PROFILED
    profiled = fit.profiled() if is_few else None
    return [row for family in compared for row in comparisons(fit, family, alpha, profiled)]


def comparisons(fit: Fit, family: MeansAtSetting, alpha: float, profiled: Fit | None = None) -> list[Comparison]:
    pairs = family.pairs()
    differences = family.differences()
    values = clean_estimates(fit, differences)
    compared = np.unique(np.array(pairs)[np.isfinite(values.statistic)])
    adjustment = Adjustment(family.request.adjust if len(pairs) > 1 else "none", len(compared))
    tested = values.rows(alpha, adjustment)
    unadjusted = values.p_value
    if profiled:  # Wald's test misses the very difference that separates the outcome
        tested = list(map(profiled.as_tested, tested, differences))
        roots, unadjusted = np.array([(row.statistic, row.p_value) for row in tested]).T
        adjusted, _ = adjustment.applied(roots, unadjusted, values.df, values.spread, alpha)
        tested = [replace(row, p_value=p_value) for row, p_value in zip(tested, adjusted.tolist(), strict=True)]
    return [
        Comparison(
            **own_fields(row),
            request=family.number,
            factor=family.request.factor.text,
            level=family.levels[level],
            by=family.by,
            reference=family.levels[reference],
            adjust=adjustment.method,
            p_unadjusted=p_unadjusted,
            ratio=as_ratio(row, fit.scale) if fit.scale.gives_ratios else None,
            is_extrapolation=family.is_extrapolation[reference] or family.is_extrapolation[level],
            is_profiled=profiled is not None,
        )
        for row, p_unadjusted, (reference, level) in zip(tested, unadjusted.tolist(), pairs, strict=True)
    ]
