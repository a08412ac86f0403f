"""Which fuller random part is worth fitting, and whether it is then worth taking. For any kind of mixed model."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import CHANCE_OF_SMALL, rejection_rate, tested_functions, variance_ratios
from lmreport.arrays import Floats
from lmreport.design.separate_variances import Split
from lmreport.design.slopes import Slope
from lmreport.inference.fit import Fit
from lmreport.inference.infer import estimate_each
from lmreport.inference.nulls import chi_square_tail

_ALL_SLOPES = 6  # of more, those are left out whose variance would be estimated as about zero
_WORTH_A_REFIT = 1.15  # a rough ratio of variances, well below the TOO_SMALL² that the refit must show


def slopes_worth_fitting(inflations: Mapping[Slope, float]) -> list[Slope]:
    """An inflation is how much more the groups' own slopes vary than chance explains: 1 without a random slope."""
    terms = {slope.term for slope in inflations}
    by_term = [sum(max(own - 1, 0) for slope, own in inflations.items() if slope.term == term) for term in terms]
    if 1 + max(by_term, default=0) < _WORTH_A_REFIT:
        return []
    return [slope for slope, own in inflations.items() if len(inflations) <= _ALL_SLOPES or own > 1]


def split_worth_fitting(splits: Iterable[Split], residuals: Floats) -> Split | None:
    inflations = {split: _unevenness(split, residuals) for split in splits}
    worst = max(inflations, key=inflations.__getitem__, default=None)
    return worst if worst and inflations[worst] >= _WORTH_A_REFIT else None


def shows_slopes(gain: float, variances: int) -> bool:
    """Each variance that is truly zero is estimated as zero half of the time."""
    shares = [math.comb(variances, k) / 2**variances for k in range(variances + 1)]
    return sum(share * chi_square_tail(gain, k) for k, share in enumerate(shares)) < CHANCE_OF_SMALL


def shows_separate_variances(gain: float, split: Split) -> bool:
    added = split.levels.max() * (1 + len(split.slopes))
    return chi_square_tail(max(gain, 0), added) < CHANCE_OF_SMALL


def widening(question: Question, base: Fit, fuller: Fit) -> float:
    """The largest ratio of the two fits' standard errors."""
    probes = np.vstack(tested_functions(question, base))
    own, wider = (estimate_each(each.estimates, probes).std_error for each in (base, fuller))
    return float(np.nanmax(wider / own))


def error_rate(question: Question, written: Fit, fuller: Fit) -> float:
    """Of the test that is worst off. One of several df suffers more than any of its parts."""
    ratios = [
        variance_ratios(written.estimates, fuller.estimates, each) for each in tested_functions(question, written)
    ]
    return float(np.nanmax([rejection_rate(each, question.alpha) for each in ratios]))


def squared_scores(slope: Slope, residuals: Floats) -> Floats:
    """For each group, how strongly its residuals follow the term."""
    scores = [np.bincount(slope.groups.codes, column * residuals) for column in slope.within.T]
    return np.asarray(np.sum(np.square(scores), axis=0))


def _unevenness(split: Split, residuals: Floats) -> float:
    """The variance of a difference between the levels with a variance for each, over that with a pooled one."""
    sizes = np.bincount(split.levels)
    of_means = np.bincount(split.groups.codes, residuals) ** 2
    squares = [of_means, *(squared_scores(slope, residuals) for slope in split.slopes)]
    separate = [np.sum(np.bincount(split.levels, each) / sizes**2) for each in squares]
    pooled = [each.mean() * np.sum(1 / sizes) for each in squares]
    return max((float(own / common) for own, common in zip(separate, pooled, strict=True) if common), default=1.0)
