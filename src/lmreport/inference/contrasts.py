"""A contrast as a linear function: a product of weights on levels and values, and perhaps one slope."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats
from lmreport.design.fixed import Design
from lmreport.design.transforms import Transform
from lmreport.formula.syntax import is_linear_in
from lmreport.formula.terms import Atom
from lmreport.inference.grid import Functions, Setting, grid
from lmreport.inference.nulls import Hypothesis
from lmreport.results.contrasts import Weights

_CANCELLED = 1e-13
_TANGENT_STEP = 1e-5  # about the cube root of the machine's precision, where a central difference errs least


class Weighting(Struct, frozen=True, kw_only=True):
    described: Weights
    column: str
    factor: Atom | None = None  # None for a number
    places: Floats  # positions among the factor's levels, or values of the number


class Slope(Struct, frozen=True, kw_only=True):
    column: str
    along: Atom | None = None  # such as log(x), for the slope per unit of that and not of its column

    def as_weights(self, design: Design, setting: Setting) -> Weighting:
        values = values_of(design, self.column)
        centre = setting.numbers.get(self.column, design.sample.mean(values))
        spread = design.sample.mean((values - design.sample.mean(values)) ** 2) ** 0.5
        is_curved = not self.along and not is_straight(design, self.column)
        if self.along:
            places = centre + np.array([0, 1e-3 * spread])
            heights = design.numerics[self.along].at({self.column: places})[0]
        else:
            # Close to 0 a logarithm or a root bends sharply, and ends.
            reach = min(spread, max(abs(centre), 1e-3 * spread))
            places = heights = centre + np.array([-1, 1]) * (_TANGENT_STEP * reach if is_curved else spread)
        described = Weights(
            variable=self.along.text if self.along else self.column,
            kind="slope",
            weights=(np.array([-1, 1]) / (heights[1] - heights[0])).tolist(),
            values=places.tolist(),
            is_curved=is_curved,
        )
        return Weighting(described=described, column=self.column, places=places)


class Plan(Struct, frozen=True, kw_only=True):
    """One entry of `contrasts`."""

    id: str
    of: list[Weighting | Slope]
    settings: list[Setting]
    hypothesis: Hypothesis
    adjust: str = "none"

    def weightings(self, design: Design, setting: Setting) -> list[Weighting]:
        return [each.as_weights(design, setting) if isinstance(each, Slope) else each for each in self.of]

    def function(self, design: Design, setting: Setting, *, centred: bool = True) -> Floats:
        return weighted_sum(*cells(design, self.weightings(design, setting), setting, centred=centred))

    def functions(self, design: Design) -> Functions:
        return np.array([self.function(design, setting) for setting in self.settings])

    def along(self, design: Design, column: str, values: Floats) -> Functions:
        """At its first setting, but with this number at each of these values."""
        setting = self.settings[0]
        ones = Weights(variable=column, kind="weights", weights=[1.0] * len(values))
        moderator = Weighting(described=ones, column=column, places=values)
        weights, means = cells(design, [moderator, *self.weightings(design, setting)], setting)
        parts = zip(np.split(weights, len(values)), np.split(means, len(values)), strict=True)
        return np.array([weighted_sum(*part) for part in parts])


def cells(
    design: Design, weightings: Sequence[Weighting], setting: Setting, *, centred: bool = True
) -> tuple[Floats, Functions]:
    """The weight and the mean of each combination. The last variable varies fastest."""
    positions = np.indices([len(each.places) for each in weightings]).reshape(len(weightings), -1)
    count = positions.shape[1]
    levels = {atom: np.full(count, code) for atom, code in setting.levels.items()}
    numbers = {name: np.full(count, value) for name, value in setting.numbers.items()}
    weights = np.ones(count)
    for each, chosen in zip(weightings, positions, strict=True):
        weights *= np.array(each.described.weights)[chosen]
        if each.factor:
            levels[each.factor] = each.places[chosen].astype(np.intp)
        else:
            numbers[each.column] = each.places[chosen]
    return weights, grid(design, levels, numbers, centred=centred)


def weighted_sum(weights: Floats, means: Functions) -> Floats:
    """What cancels is exactly 0, so that a contrast is never a function of rounding errors."""
    total = weights @ means
    return np.where(np.abs(total) > _CANCELLED * (np.abs(weights) @ np.abs(means)), total, 0.0)


def trend_weights(scores: Floats, degree: int) -> Floats:
    """They give the highest coefficient of the least-squares polynomial through the means."""
    spread = scores.std()
    powers = np.vander((scores - scores.mean()) / spread, degree + 1, increasing=True)
    orthonormal, triangle = np.linalg.qr(powers)
    last = np.where(np.abs(orthonormal[:, -1]) > 1e-14, orthonormal[:, -1], 0.0)
    return np.asarray(last / triangle[-1, -1] / spread**degree)


def transforms_of(design: Design, column: str) -> list[Transform]:
    return [transform for transform in design.numerics.values() if column in transform.sources]


def values_of(design: Design, column: str) -> Floats:
    return transforms_of(design, column)[0].sources[column].values


def lies_outside(design: Design, asked: Iterable[tuple[str, float]]) -> bool:
    """Whether any of these values lies beyond the range of its column."""
    return any(not values_of(design, name).min() <= x <= values_of(design, name).max() for name, x in asked)


def means_that_matter(design: Design, factor: Atom, given: Collection[str]) -> list[tuple[str, float]]:
    """Each other number whose slope differs by the factor, with the mean at which a contrast takes it."""
    products = design.higher_terms((factor,))
    names = {name for term in products for atom in term if atom in design.numerics for name in atom.columns}
    return [(name, design.sample.mean(values_of(design, name))) for name in sorted(names) if name not in given]


def lies_outside_levels(design: Design, factor: Atom, asked: Iterable[tuple[str, float]]) -> list[bool]:
    """The same for each level of a factor, whose rows may cover less of the range."""
    codes = design.factors[factor].codes
    beyond = np.zeros(len(design.factors[factor].levels), dtype=bool)
    for name, x in asked:
        values = values_of(design, name)
        for reaches in (values <= x, values >= x):
            beyond |= np.bincount(codes[reaches], minlength=len(beyond)) == 0
    return list(map(bool, beyond))


def is_two_valued(design: Design, column: str) -> bool:
    values = values_of(design, column)
    return bool(np.isin(values, (values.min(), values.max())).all())


def is_straight(design: Design, column: str) -> bool:
    """Whether the model is a line along the column, as with x, scale(x) or I(x - 8)."""
    atoms = {transform.atom for transform in transforms_of(design, column)}
    is_squared = any(len(atoms.intersection(term)) > 1 for term in design.terms.terms)
    return not is_squared and all(is_linear_in(atom.node, column) for atom in atoms)
