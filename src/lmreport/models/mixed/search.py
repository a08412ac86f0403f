"""Find the highest maximum of the likelihood, and put it exactly on the boundary if that is where it lies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lmreport.arrays import Floats
from lmreport.models.mixed import checks
from lmreport.models.mixed.newton import Descent, descend
from lmreport.models.mixed.products import Products
from lmreport.models.mixed.surface import LARGEST_LENGTH, Position
from lmreport.models.mixed.terms import RandomTerm

_TOLERANCE = 1e-11
_SHORT = 0.03  # an axis shorter than this is tried at zero
_SHORTEST_START = 0.3


def maximise(products: Products, terms: Sequence[RandomTerm], reml: bool, rounding: float) -> Descent[Position]:
    size = products.layout.n_effects
    neutral = Position(products, reml, np.eye(size), np.full(size, 2.0))
    checks.refuse_unidentified(neutral.information(reml=False), neutral.information(reml=True), products.layout, terms)
    best = descend(_moment_estimate(neutral), _TOLERANCE)
    steps = best.steps + 1
    for start in _other_starts(best):
        with suppress(np.linalg.LinAlgError):
            other = descend(start, _TOLERANCE)
            steps += other.steps
            if other.point.deviance < best.point.deviance - (1e-7 if best.converged else -1e-7):
                best = other
    if _has_no_residual(best.point, rounding):
        raise checks.exact_fit()
    if not best.converged:
        raise checks.no_convergence()
    return Descent(_onto_boundary(best.point), steps, True)


def _moment_estimate(position: Position) -> Position:
    """One step of Fisher scoring on the variances themselves. In a balanced design it lands on the answer."""
    factor, derivatives, layout = position.factor, position.derivatives, position.products.layout
    information = position.information(position.reml)
    *change, variance = np.linalg.solve(information, np.append(-derivatives.rss_gradient, factor.rss))
    current = factor.root @ factor.root.T
    # The last unknown scales all of V, so σ² is `variance` and σ²Ψ is `variance · Ψ + change`.
    covariance = current + layout.symmetric(np.array(change)) / max(variance, 1e-3 * position.variance)
    root = np.zeros_like(covariance)
    for own in layout.effects:
        variances, axes = np.linalg.eigh(covariance[own, own])
        root[own, own] = axes * np.sqrt(np.maximum(variances, _SHORTEST_START**2))
    with suppress(np.linalg.LinAlgError):
        estimate = Position.at(position.products, position.reml, root)
        if estimate.deviance < position.deviance:
            return estimate
    return position


def _other_starts(found: Descent[Position]) -> Iterator[Position]:
    yield from ()


def _has_no_residual(position: Position, rounding: float) -> bool:
    """As σ goes to zero the deviance falls without end, or levels off; either way it has no curvature there."""
    longest = position.lengths.max()
    if position.factor.rss <= rounding or longest > LARGEST_LENGTH / 10:
        return True
    return bool(longest > 300 and np.linalg.eigvalsh(position.slopes[1])[0] < 1e-3)


def _onto_boundary(position: Position) -> Position:
    """Newton's steps approach a zero without reaching it."""
    for limit in sorted(position.lengths[position.lengths < _SHORT], reverse=True):
        lengths: Floats = np.where(position.lengths <= limit, 0, position.lengths)
        trial = replace(position, lengths=lengths)
        if trial.deviance < position.deviance + 1e-9 + 1e-14 * abs(position.deviance):
            return trial
    return position
