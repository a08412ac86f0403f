"""Refit under a linear restriction Lβ = c, for likelihood-ratio tests and profile intervals.

The shape is estimated afresh. Firth's penalty stays that of the whole model, as in logistf.
"""

import math
from contextlib import suppress

import numpy as np
from msgspec import Struct
from scipy.special import ndtri

from lmreport.arrays import Floats
from lmreport.models.generalized.fit import GeneralizedFit, maximise
from lmreport.models.generalized.likelihood import Likelihood
from lmreport.models.generalized.solution import covariance_root
from lmreport.models.threads import one_thread

_TOLERANCE = 1e-11
_DEPENDENT = 1e-10
_MOST_TRIALS = 60
_WIDE = 50  # coefficients
_CLOSE = 1e-7  # on the scale of z


class Restricted(Struct, frozen=True, kw_only=True):
    statistic: float  # twice the log-likelihood that is lost, with any penalty; nan if the refit failed
    df: int
    optimum: Likelihood | None

    @property
    def converged(self) -> bool:
        return self.optimum is not None


def restricted(fit: GeneralizedFit, functions: Floats, values: Floats | float = 0.0) -> Restricted:
    """Each row of `functions` is an estimable function of the working coefficients. Rows may depend on others."""
    with one_thread():
        return _refit(fit, fit.optimum, functions, values)


def profile_interval(fit: GeneralizedFit, function: Floats, level: float) -> tuple[float, float]:
    """The values of one function that the likelihood-ratio test does not reject. An end that is not found is nan."""
    return profile_ends(fit, function, float(ndtri((1 + level) / 2)))


def profile_ends(fit: GeneralizedFit, function: Floats, critical: float) -> tuple[float, float]:
    """Where the root of the likelihood-ratio statistic reaches `critical`."""
    if not fit.converged:
        return math.nan, math.nan
    error = float(np.linalg.norm(function @ fit.problem.columns.to_working @ fit.root[: fit.problem.rank]))
    if not error:
        return 0.0, 0.0
    with one_thread():
        return _end(fit, function, -error, critical), _end(fit, function, error, critical)


def _is_wide(fit: GeneralizedFit) -> bool:
    """Whether refits try the whole fit's Hessian first."""
    return fit.problem.rank > _WIDE and fit.converged and not (fit.is_penalized or fit.family.n_shape)


def _end(fit: GeneralizedFit, function: Floats, unit: float, critical: float) -> float:
    """Newton's method on the root of the statistic, which is nearly straight, inside a bracket."""
    estimate = float(function @ fit.coefficients)
    turned = function @ fit.problem.columns.to_working
    if _is_wide(fit) and (found := _distance_by_same_hessian(fit, turned @ fit.root / unit, critical)):
        return estimate + found * unit
    near = fit.optimum
    inside = 0.0
    outside = math.inf
    distance = critical
    for _ in range(_MOST_TRIALS):
        trial = _refit(fit, near, function[None], estimate + distance * unit)
        z = math.sqrt(trial.statistic)
        if abs(z - critical) < _CLOSE + fit.optimum.noise:
            return estimate + distance * unit
        if z < critical:
            inside = distance
        else:
            outside = distance
        proposal = math.nan
        if trial.optimum is not None:
            near = trial.optimum
            rise = unit * float(near.gradient[: len(turned)] @ turned / (turned @ turned))
            proposal = distance + (critical - z) * 2 * z / rise if rise > 0 else math.nan
        farthest = min(outside, 4 * distance)
        distance = proposal if inside < proposal < farthest else (inside + farthest) / 2
    # Far out, a separated group's weights are too small to fit with. No end was met up to there.
    return math.copysign(math.inf, unit) if fit.is_penalized else math.nan


def _distance_by_same_hessian(fit: GeneralizedFit, axis: Floats, critical: float) -> float | None:
    """To an end along a unit vector, where the whole fit's Hessian is I. None if the steps lag.

    Each step moves both towards the end and towards the best fit there. The last one's error is about its square.
    """
    optimum = fit.optimum
    offset = critical * axis
    before = math.inf
    while True:
        state = optimum.at(optimum.parameters + fit.root @ offset)
        slopes = state.gradient @ fit.root / 2
        rise = float(slopes @ axis)
        across = slopes - rise * axis
        statistic = state.deviance - optimum.deviance - float(across @ across)
        if not (statistic > 0 and rise > 0):
            return None
        z = math.sqrt(statistic)
        step = (critical - z) * z / rise * axis - across
        offset = offset + step
        size = float(step @ step)
        if size < _CLOSE / 10 * min(critical, 1):
            return float(offset @ axis)
        if not size < before / 4:
            return None
        before = size


def _refit(fit: GeneralizedFit, near: Likelihood, functions: Floats, values: Floats | float) -> Restricted:
    turned = np.pad(functions @ fit.problem.columns.to_working, [(0, 0), (0, fit.family.n_shape)])
    norms = np.linalg.norm(turned, axis=1)
    norms[norms == 0] = 1
    is_wide = _is_wide(fit)
    left, lengths, axes = np.linalg.svd(turned / norms[:, None], full_matrices=not is_wide)
    df = int(np.sum(lengths > _DEPENDENT))
    held = axes[:df]
    targets = (values / norms) @ left[:, :df] / lengths[:df]
    with suppress(np.linalg.LinAlgError):
        optimum = _by_same_hessian(fit, near, held, targets) if is_wide else None
        if optimum is None:
            free = np.linalg.svd(held)[2][df:] if is_wide else axes[df:]
            found = maximise(_start(fit, near, held, targets), free.T, _TOLERANCE)
            optimum = found.state if found.converged else None
        if optimum is not None:
            return Restricted(statistic=max(optimum.deviance - fit.optimum.deviance, 0), df=df, optimum=optimum)
    return Restricted(statistic=math.nan, df=df, optimum=None)


def _by_same_hessian(fit: GeneralizedFit, near: Likelihood, held: Floats, targets: Floats) -> Likelihood | None:
    """Newton's steps with the whole fit's Hessian, since a new one costs as much as many steps. None if they lag."""
    root = fit.root
    fixed, triangle = np.linalg.qr((held @ root).T)
    parameters = near.parameters + root @ (fixed @ np.linalg.solve(triangle.T, targets - held @ near.parameters))
    before = math.inf
    while True:
        state = near.at(parameters + (targets - held @ parameters) @ held)
        step = state.gradient @ root / 2
        step -= fixed @ (step @ fixed)
        promised = float(step @ step)
        if promised < _TOLERANCE / 10:
            return state
        if not promised < before / 4:
            return None
        parameters = state.parameters - root @ step
        before = promised


def _start(fit: GeneralizedFit, near: Likelihood, held: Floats, targets: Floats) -> Likelihood:
    """The best point of the quadratic approximation, unless a fresh start fits better."""
    origin = fit.problem.start
    cold = near.at(origin + (targets - held @ origin) @ held)
    if fit.converged:
        with suppress(np.linalg.LinAlgError):
            root = covariance_root(fit.optimum.hessian)
            moved = near.parameters + root @ np.linalg.lstsq(held @ root, targets - held @ near.parameters)[0]
            moved[fit.problem.shape] = near.shape
            warm = near.at(moved + (targets - held @ moved) @ held)
            if warm.deviance < fit.optimum.deviance + 20 or warm.deviance < _deviance_or_infinity(cold):
                return warm
    return cold


def _deviance_or_infinity(state: Likelihood) -> float:
    try:
        return state.deviance
    except np.linalg.LinAlgError:
        return math.inf
