"""A singular fit to very few groups. Satterthwaite's df then count the rows in their place."""

import numpy as np
from scipy import special

from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import TOO_OFTEN, error_rate_if_liberal, tested_functions
from lmreport.analyses.safeguards.sound import Sound
from lmreport.fits.mixed import LinearMixedFit

_MOST_DF = 30  # with more, the rate is near α for a term of any size
_QUANTILES = (np.arange(100) + 0.5) / 100
_MEAN_SQUARE_RATIOS = np.geomspace(1, 300, 16)  # the groups' true mean square over the residual one


def zero_variance(question: Question, fit: LinearMixedFit) -> Sound | None:
    """Kenward and Roger's df still count the groups."""
    mixed = fit.solved.mixed
    is_any_zero = not all(root.any(axis=1).all() for root in mixed.covariance_roots)
    fewest_groups = min(block.groups.count for block in fit.solved.blocks)
    if not (mixed.singular and mixed.reml and fit.errors.method == "satterthwaite"):
        return None
    if fewest_groups > _MOST_DF + fit.basis.rank:
        return None
    corrected = fit.by_kenward_roger()
    if not is_any_zero:  # a correlation of ±1 leaves a combination of the effects without variance
        rate = error_rate_if_liberal(question, fit, corrected)
        return None if rate is None else Sound(kind="zero_variance", fit=corrected, error_rate=rate)
    tests = []
    for functions in tested_functions(question, fit):
        pooled_df, group_df = (each.estimates.df.of_joint_test(functions)[0] for each in (fit, corrected))
        if 0 < group_df <= min(_MOST_DF, pooled_df - 1):
            tests.append((len(functions), group_df, pooled_df))
    fewest_of_each_size = {test[0]: test for test in sorted(tests, reverse=True)}
    rates = {test: worst_rate(*test, 0.05) for test in fewest_of_each_size.values()}
    if max(rates.values(), default=0) <= TOO_OFTEN:
        return None
    worst = max(rates, key=rates.__getitem__)
    return Sound(kind="zero_variance", fit=corrected, error_rate=worst_rate(*worst, question.alpha))


def worst_rate(df: int, group_df: float, pooled_df: float, alpha: float) -> float:
    """Of false findings in a balanced design, at the least favourable true variance.

    The test is against the groups' mean square, but against its pool with the residual one where that is the larger.
    """
    residual_df = pooled_df - group_df
    ratio = _MEAN_SQUARE_RATIOS[:, None, None]
    between = ratio * (special.chdtri(group_df, _QUANTILES) / group_df)[:, None]
    within = special.chdtri(residual_df, _QUANTILES[2::5]) / residual_df
    pooled = (group_df * between + residual_df * within) / pooled_df
    critical = special.fdtri(df, np.array([pooled_df, group_df]), 1 - alpha)
    rejected_from = np.where(between < within, critical[0] * pooled, critical[1] * between)
    return float(special.chdtrc(df, df * rejected_from / ratio).mean(axis=(1, 2)).max())
