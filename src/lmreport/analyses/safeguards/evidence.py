"""Whether a sandwich shows that a model's own errors are off. Every kind of model is judged by this one rule."""

import numpy as np
from msgspec import Struct
from scipy import special

from lmreport.analyses.question import Question
from lmreport.arrays import Floats, Ints, Mask
from lmreport.inference import terms
from lmreport.inference.contrast_tests import can_estimate
from lmreport.inference.diagnostics import shape
from lmreport.inference.fit import Fit
from lmreport.inference.grid import Functions, grid
from lmreport.inference.infer import is_estimable
from lmreport.inference.means import families
from lmreport.inference.nulls import Hypothesis, f_tail
from lmreport.models.estimates import Estimates
from lmreport.models.sandwich import SandwichDf

# At α = .05, errors that are too small or too large by these ratios give 8% and 1.4% of false findings.
TOO_SMALL, TOO_LARGE = 1.12, 0.8
# How often each sign may appear by chance where the errors are right. Only the first harms if it is missed.
CHANCE_OF_SMALL, _CHANCE_OF_LARGE = 0.11, 0.01
TOO_OFTEN = 0.065  # at α = .05, for a rate that follows from the design, and so needs no allowance for chance
_MOST_PROBES = 200
_KNOWN_VARIANCE = 1e9  # df
_FEW_DF = 30  # with more, a ratio of variances stays far from its ceiling


def tested_functions(question: Question, fit: Fit) -> list[Functions]:
    """A set for each contrast and each term; without terms, the mean. Then each comparison that is asked for."""
    return [functions for functions, _ in _tests(question, fit)]


def _tests(question: Question, fit: Fit) -> list[tuple[Functions, bool]]:
    """Each set, and whether its test is one-sided."""
    ss_type = terms.usable_type(fit.basis, question.spec.sum_of_squares)
    sets = [terms.hypothesis(fit.basis, term, ss_type) for term in fit.design.terms.terms]
    sets = sets or [grid(fit.design, {}, {})]
    tests: list[tuple[Functions, bool]] = []
    for plan in question.contrasts:
        planned = plan.functions(fit.design)
        tests += [(one, _is_one_sided(plan.hypothesis)) for one in planned[can_estimate(fit, planned), None]]
    tests += [(functions, _is_one_sided(question.hypothesis)) for functions in sets]
    for family in families(fit, question.requests):
        differences = family.differences()
        tests += [(one, False) for one in differences[is_estimable(fit.estimates, differences), None]]
    return [test for test in tests if test[0].any()][:_MOST_PROBES]


def _is_one_sided(hypothesis: Hypothesis) -> bool:
    return hypothesis.alternative != "two-sided" or hypothesis.margin > 0


def is_seen(robust: Estimates, functions: Functions) -> bool:
    """False if some row or cluster alone decides a function, so that no residual tells its variance."""
    assert isinstance(robust.df, SandwichDf)
    return bool((robust.df.share_seen(functions) > 0.999).all())


def error_rate_if_off(
    question: Question, written: Fit, robust: Fit, unweighted: Fit | None = None, *, is_beyond_chance: bool = False
) -> float | None:
    """How often the test that is worst off would reject a true null; None if the sandwich shows nothing amiss.

    With `is_beyond_chance`, a sharper test has rejected the model's covariance, and only the size of the error counts.
    """
    return _error_rate(_tests(question, written), question, written, robust, unweighted, is_beyond_chance)


def error_rate_of_seen(question: Question, written: Fit, robust: Fit) -> float | None:
    """The same among the tests that no row decides alone, if there are others."""
    tests = _tests(question, written)
    seen = [test for test in tests if is_seen(robust.estimates, test[0])]
    return _error_rate(seen, question, written, robust, None, False) if len(seen) < len(tests) else None


def _error_rate(
    tests: list[tuple[Functions, bool]],
    question: Question,
    written: Fit,
    robust: Fit,
    unweighted: Fit | None,
    is_beyond_chance: bool,
) -> float | None:
    sets = [functions for functions, _ in tests]
    ratios = [variance_ratios(written.estimates, robust.estimates, functions) for functions in sets]
    if not sets or not (sizes := sizes_off(ratios)).is_any:
        return None
    probes = np.vstack(sets)
    if not is_seen((unweighted or robust).estimates, probes):
        return None
    upper, lower = np.zeros((2, len(probes))) if is_beyond_chance else _chances_of(written, robust, probes)
    small, large = sizes.shown(upper, lower)
    if not (small | large).any():
        return None
    shown = sizes.owner[small if small.any() else large]
    rates = [_own_rate(ratios[k], question.alpha, is_one_sided=tests[k][1]) for k in np.unique(shown)]
    return max(rates) if small.any() else min(rates)


def error_rate_if_liberal(question: Question, written: Fit, corrected: Fit) -> float | None:
    """As `error_rate_if_off`, against a correction for small samples."""
    sets = tested_functions(question, written)
    rates = np.array([_rate_beside(written.estimates, corrected.estimates, functions, 0.05) for functions in sets])
    if not (rates > TOO_OFTEN).any():
        return None
    return _rate_beside(written.estimates, corrected.estimates, sets[int(np.nanargmax(rates))], question.alpha)


def _rate_beside(written: Estimates, corrected: Estimates, functions: Functions, alpha: float) -> float:
    """Of the test as written, if the corrected one has its F distribution."""
    count = len(functions)
    own, wider = (functions @ each.covariance_root for each in (written, corrected))
    shrinkage = float(np.sum(np.linalg.lstsq(wider, own, rcond=None)[0] ** 2)) / count
    critical = float(special.fdtri(count, written.df.of_joint_test(functions)[0], 1 - alpha))
    den_df, scale = corrected.df.of_joint_test(functions)
    return f_tail(critical * shrinkage * scale, count, den_df)


def _own_rate(ratios: Floats, alpha: float, *, is_one_sided: bool) -> float:
    if is_one_sided:
        return float(special.ndtr(special.ndtri(alpha) / np.sqrt(ratios[0])))
    return float(rejection_rate(ratios, alpha))


class Sizes(Struct, frozen=True):
    """How far each set's errors are off. Any leading axes are those of many outcomes."""

    rates: Floats  # of false findings, at α = .05; nan if a function has no robust variance
    owner: Ints  # each function's set

    @property
    def are_small(self) -> Mask:
        return np.asarray(self.rates > rejection_rate(np.array([TOO_SMALL**2]), 0.05))

    @property
    def are_large(self) -> Mask:
        return np.asarray(self.rates < rejection_rate(np.array([TOO_LARGE**2]), 0.05))

    @property
    def is_any(self) -> Mask:
        return np.asarray((self.are_small | self.are_large).any(axis=-1) & ~np.isnan(self.rates).any(axis=-1))

    def of(self, outcomes: Mask) -> "Sizes":
        return Sizes(self.rates[outcomes], self.owner)

    def shown(self, upper: Floats, lower: Floats) -> tuple[Mask, Mask]:
        """For each function: whether its errors are too small beyond chance, and whether too large."""
        small = self.are_small[..., self.owner] & (upper < CHANCE_OF_SMALL)
        return small, self.are_large[..., self.owner] & (lower < _CHANCE_OF_LARGE)


def sizes_off(ratios: list[Floats]) -> Sizes:
    """For each set, the robust variance over the model's own, along the functions' principal axes."""
    rates = [rejection_rate(np.where(each < 1e-12, np.nan, each), 0.05) for each in ratios]
    return Sizes(np.stack(rates, axis=-1), np.repeat(np.arange(len(ratios)), [each.shape[-1] for each in ratios]))


def variance_ratios(written: Estimates, robust: Estimates, functions: Functions) -> Floats:
    """Of the robust variance to the model's own, along the functions' principal axes."""
    root = np.linalg.qr((functions @ written.covariance_root).T, mode="r")
    relative = np.linalg.lstsq(np.transpose(root), functions @ robust.covariance_root, rcond=None)[0]
    return np.asarray(np.linalg.eigvalsh(relative @ relative.T))


def rejection_rate(ratios: Floats, alpha: float) -> Floats:
    """The statistic is a sum of χ² values with these weights, which Satterthwaite's scaled χ² approximates."""
    total = ratios.sum(axis=-1)
    scale = np.vecdot(ratios, ratios) / total
    critical = special.chdtri(ratios.shape[-1], alpha) / scale
    if ratios.shape[-1] == 1:  # the same, but much faster
        return np.asarray(special.erfc(np.sqrt(critical / 2)))
    return np.asarray(special.chdtrc(total / scale, critical))


def _chances_of(written: Fit, robust: Fit, probes: Functions) -> tuple[Floats, Floats]:
    variances = [np.sum((probes @ fit.estimates.covariance_root) ** 2, axis=1) for fit in (robust, written)]
    residuals = written.residuals()
    kurtosis = np.asarray(shape(residuals.scaled)[1] if residuals else 0.0)
    df = [fit.estimates.df.of_each(probes) for fit in (written, robust)]
    heaviest = np.zeros(len(probes))
    if robust.errors.method == "hc2" and (df[0] <= _FEW_DF).any() and isinstance(robust.estimates.df, SandwichDf):
        heaviest = robust.estimates.df.heaviest(probes)
    return chances(variances[0] / variances[1], df[0], df[1], kurtosis, heaviest)


def chances(
    ratio: Floats, own_df: Floats, robust_df: Floats, kurtosis: Floats, heaviest: Floats
) -> tuple[Floats, Floats]:
    """That some function's ratio of variances is so large, or so small, where the model's own errors are right.

    The robust variance uses a part of the df of the pooled one, so their ratio is a multiple of a beta variable.
    Where residuals overlap, as in blocks, the ratio reaches beyond that variable's end: up to the own df times the
    `heaviest` weight of a row. Its upper tail is then that of a beta variable with the same mean and variance.
    """
    whole = np.minimum(own_df, _KNOWN_VARIANCE)
    part = np.minimum(robust_df, 0.9 * whole)
    share = np.minimum(ratio * part / whole, 1)
    # With heavy tails a small group's variance is often low by chance, and trusting that would cause false findings.
    heaviness = 1 + np.where(kurtosis > 0, kurtosis / 2, 0)[..., None]
    steps = np.diff(np.sort(np.round(np.log(ratio), 6), axis=-1), axis=-1)
    distinct = 1 + np.count_nonzero(steps, axis=-1, keepdims=True)
    ceiling = np.maximum(whole / part, np.where(whole <= _FEW_DF, whole * heaviest, 0))
    size = (whole / 2 + 1) * (ceiling - 1) / (whole / part - 1) - 1  # the sum of the two shapes
    upper = special.betaincc(size / ceiling, size - size / ceiling, np.minimum(ratio / ceiling, 1))
    lower = special.betainc(part / 2 / heaviness, (whole - part) / 2 / heaviness, share)
    return np.asarray(distinct * upper), np.asarray(distinct * lower)
