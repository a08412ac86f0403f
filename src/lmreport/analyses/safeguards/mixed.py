"""Safeguards for mixed models: a covariance within groups that the formula misses, and few groups."""

import math
from contextlib import suppress

from scipy import special

from lmreport.analyses import fitting
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import error_rate_if_liberal, error_rate_if_off
from lmreport.analyses.safeguards.random_part import fuller_model
from lmreport.analyses.safeguards.sound import Sound, added_terms
from lmreport.analyses.safeguards.zero_variance import zero_variance
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.errors import UserError
from lmreport.fits.mixed import LinearMixedFit
from lmreport.inference.fit import Fit
from lmreport.inference.nulls import f_tail
from lmreport.models.matrix import is_nested

_GROUPS_FOR_SANDWICH = 10


def sound_mixed(question: Question, fit: LinearMixedFit) -> Sound | None:
    if question.clusters:
        return None
    groupings = [block.groups for block in fit.solved.blocks]
    outermost = min(groupings, key=lambda groups: groups.count)
    holds_all = all(is_nested(groups.codes, outermost.codes) for groups in groupings)
    if holds_all and has_groups_for_sandwich(fit.design, outermost.count):
        with suppress(UserError):  # too much work for CR2
            clustered = fit.by_clusters(outermost.codes)
            if (rate := error_rate_if_off(question, fit, clustered)) is None:
                return _for_small_sample(question, fit)
            return Sound(kind="group_covariance", fit=clustered, error_rate=rate, names=[outermost.name])
    fuller = fuller_model(question, fit)
    return _counting_groups(question, fuller) if fuller else _for_small_sample(question, fit)


def _counting_groups(question: Question, fuller: Sound) -> Sound:
    """The fuller model can have a variance of zero too, and then gets too many df like any other."""
    assert isinstance(fuller.fit, LinearMixedFit)
    corrected = zero_variance(question, fuller.fit)
    return replace(fuller, fit=corrected.fit) if corrected else fuller


def _for_small_sample(question: Question, fit: LinearMixedFit) -> Sound | None:
    return _biased_variances(question, fit) or zero_variance(question, fit) or few_groups(question, fit)


def _biased_variances(question: Question, fit: LinearMixedFit) -> Sound | None:
    """With few groups ML's variances are too small, so its F tests fail too. The spec names ML, so this is a doubt."""
    if fit.solved.mixed.reml:
        return None
    try:
        restricted = fitting.mixed(question, reml=True)
    except UserError:  # the fixed part leaves REML nothing to estimate some variance from
        return None
    if (rate := error_rate_if_liberal(question, fit, restricted)) is None:
        return None
    of_ratio = few_groups(question, restricted)
    rate = max(rate, of_ratio.error_rate) if of_ratio else rate
    return Sound(kind="biased_variances", fit=restricted, error_rate=rate, is_applied=False)


def has_groups_for_sandwich(design: Design, count: int) -> bool:
    columns = max((len(design.columns_of(term)) for term in design.terms.terms), default=1)
    return count >= _GROUPS_FOR_SANDWICH + columns - 1


def few_groups(question: Question, fit: Fit) -> Sound | None:
    """The likelihood-ratio test of fixed terms takes the error df for infinite. It is N log(1 + df F / den_df)."""
    test = added_terms(question, fit)
    if not test:
        return None
    units = test.den_df + test.df + 1
    rejected_from = math.expm1(float(special.chdtri(test.df, question.alpha)) / units) * test.den_df / test.df
    rate = f_tail(rejected_from, test.df, test.den_df)
    return Sound(kind="few_groups", fit=fit, error_rate=rate) if rate > 1.3 * question.alpha else None
