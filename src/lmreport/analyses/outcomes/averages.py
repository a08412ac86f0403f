"""Probabilities and rates averaged over the rows and over the random effects, with the delta method's errors."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from scipy.special import expit

from lmreport.arrays import Floats, Ints
from lmreport.design.fixed import Design
from lmreport.fits.generalized import OutcomeFit
from lmreport.formula.terms import Atom
from lmreport.inference.infer import Values, is_estimable
from lmreport.inference.nulls import NAN
from lmreport.inference.scale import taken_back
from lmreport.models.cell_sums import CellSums
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.results.estimates import Estimate

_REACH = 6.5  # SDs of a random effect


class Average(Struct, frozen=True):
    value: float
    gradient: Floats  # by the working coefficients, then by the parameters of the random terms

    def __sub__(self, other: "Average") -> "Average":
        return Average(self.value - other.value, self.gradient - other.gradient)


class Averager:
    """Each row keeps its own values of all that is not set. A rate is for one unit of exposure."""

    def __init__(self, fit: OutcomeFit, rows: Ints | slice = slice(None)) -> None:
        self.fit = fit
        self.rows = rows
        outcome = fit.outcome
        self._shares = outcome.cases[rows] / outcome.cases[rows].sum()
        offset = 0.0 if outcome.is_count or outcome.offset is None else outcome.offset[rows]
        self._as_observed = CellSums(fit.design.matrix_at(rows, np.arange(fit.design.p), {}, {}))
        self._eta = self._as_observed.times(fit.estimates.coefficients) + offset
        self._variances, self._variance_slopes = _random_variances(fit, rows, {}, {})
        self._root = np.vstack([fit.estimates.covariance_root, fit.root[fit.solution.problem.shape.stop :]])
        self._at_levels: dict[frozenset[tuple[Atom, int]], Average] = {}

    def at(self, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]) -> Average:
        if numbers:
            return self._average(levels, numbers)
        if (key := frozenset(levels.items())) not in self._at_levels:  # a table and a figure both ask for these
            self._at_levels[key] = self._average(levels, {})
        return self._at_levels[key]

    def _average(self, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]) -> Average:
        """Only the columns that the setting changes are built anew."""
        design = self.fit.design
        columns = design.columns_using(_names(levels, numbers))
        coefficients = self.fit.estimates.coefficients[columns]
        changed = design.matrix_at(self.rows, columns, levels, numbers)
        eta = self._eta - design.matrix_at(self.rows, columns, {}, {}).times(coefficients)
        eta += changed.times(coefficients)
        variances, variance_slopes = self._variances_at(levels, numbers)
        mean, slope, bend = over_groups(eta, variances, is_count=self.fit.outcome.is_count)
        slope = self._shares * slope
        by_fixed = self._as_observed.totals(slope)
        by_fixed[columns] = changed.totals(slope)
        by_random = variance_slopes @ (self._shares * bend) / 2
        return Average(float(self._shares @ mean), np.concatenate([by_fixed, by_random]))

    def _variances_at(self, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]) -> tuple[Floats, Floats]:
        """With a random slope, the groups differ more at some settings than at others."""
        names = _names(levels, numbers)
        if any(len(block.design.columns_using(names)) for block in self.fit.blocks):
            return _random_variances(self.fit, self.rows, levels, numbers)
        return self._variances, self._variance_slopes

    def estimated(self, averages: Sequence[Average], alpha: float) -> list[Estimate]:
        estimates = self.fit.estimates
        gradients = np.array([average.gradient for average in averages])
        functions = gradients[:, : self.fit.design.p]
        known = is_estimable(estimates, functions) & functions.any(axis=1) & np.isfinite(gradients).all(axis=1)
        df = np.full(len(averages), NAN)
        df[known] = estimates.df.of_each(functions[known])
        spread = np.where(known[:, None], gradients, 0) @ self._root
        return Values(
            estimate=np.where(known, [average.value for average in averages], NAN),
            std_error=np.where(known, np.linalg.norm(spread, axis=1), NAN),
            df=df,
            spread=spread,
        ).rows(alpha)

    def within_range(self, averages: Sequence[Average], alpha: float) -> list[Estimate]:
        """With intervals from the link's scale, which cannot pass 0 or 1."""
        return [taken_back(row, self.fit.scale) for row in self.estimated(list(map(self.linked, averages)), alpha)]

    def linked(self, average: Average) -> Average:
        value = max(average.value, 1e-300)
        if self.fit.outcome.is_count:
            return Average(math.log(value), average.gradient / value)
        rest = max(1 - value, 1e-16)
        return Average(math.log(value / rest), average.gradient / (value * rest))

    def mean_variance(self, levels: Mapping[Atom, int], numbers: Mapping[str, float]) -> float:
        return float(self._shares @ self._variances_at(levels, numbers)[0])


def over_groups(eta: Floats, variances: Floats, *, is_count: bool) -> tuple[Floats, Floats, Floats]:
    """The mean over a normal random effect, and its first two derivatives by η."""
    if is_count:
        mean = np.exp(np.minimum(eta + variances / 2, 300))
        return mean, mean, mean
    sds = np.sqrt(variances)
    widest = float(sds.max())
    step = min(0.8, 1.2 / widest) if widest else math.inf  # the trapezoid rule then errs by under 1e-6
    nodes = np.arange(-(_REACH // step), _REACH // step + 1) * step if widest else np.zeros(1)
    weights = np.exp(-(nodes**2) / 2)
    mean, slope, bend = np.zeros((3, len(eta)))
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        p = expit(eta + node * sds)
        spread = weight * p * (1 - p)
        mean += weight * p
        slope += spread
        bend += spread * (1 - 2 * p)
    return mean, slope, bend


def _names(levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]) -> list[str]:
    return [*numbers, *(atom.columns[0] for atom in levels)]


def _random_variances(
    fit: OutcomeFit, rows: Ints | slice, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]
) -> tuple[Floats, Floats]:
    """Each row's, and their derivatives by the parameters of the random terms."""
    solution = fit.solution
    if not isinstance(solution, GeneralizedMixedFit):
        zeros = np.zeros(len(fit.response[rows]))
        return zeros, np.empty((0, len(zeros)))
    model = solution.optimum.model
    layout = model.pattern.layout
    random = model.random[:, rows]
    if levels or numbers:
        users = np.empty_like(random)
        for block, own in zip(fit.blocks, layout.effects, strict=True):  # the layout has an order of its own
            setting = _setting(block.design, fit.design, levels, numbers)
            users[own] = block.design.matrix_at(rows, np.arange(block.design.p)[block.positions], *setting).rows().T
        random = model.to_user.T @ users
    loadings = model.root(solution.optimum.parameters).T @ random
    return np.sum(loadings**2, axis=0), 2 * random[layout.rows] * loadings[layout.columns]


def _setting(
    random: Design, fixed: Design, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]
) -> tuple[dict[Atom, int], dict[str, Floats | float]]:
    """For a random term, which may take as a number what the fixed part takes as a factor, or the reverse."""
    codes = {atom.columns[0]: code for atom, code in levels.items()}
    values = dict(numbers)
    for atom, code in levels.items():
        name = atom.columns[0]
        if any(name in transform.sources for transform in random.numerics.values()):
            values[name] = float(random.values_of(name)[np.argmax(fixed.factors[atom].codes == code)])
    for factor in random.factors.values():
        value = numbers.get(factor.name)
        if isinstance(value, float) and tuple(factor.levels) == ("0", "1") and value in (0, 1):
            codes[factor.name] = int(value)
    return {atom: codes[atom.columns[0]] for atom in random.factors if atom.columns[0] in codes}, values
