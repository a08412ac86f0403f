"""Safeguards for MMRM: a covariance that differs between subjects or lacks the structure, and few subjects."""

import numpy as np

from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import error_rate_if_liberal, error_rate_if_off
from lmreport.analyses.safeguards.mixed import few_groups, has_groups_for_sandwich
from lmreport.analyses.safeguards.sound import Sound
from lmreport.copying import replace
from lmreport.errors import UserError
from lmreport.fits.occasions import MmrmFit
from lmreport.inference.nulls import f_tail
from lmreport.models.matrix import is_nested
from lmreport.results.visits import Covariance

CLEARLY_WRONG = 0.001  # the p value of a test of the covariance


def sound_mmrm(question: Question, fit: MmrmFit, covariance: Covariance) -> tuple[Sound | None, bool]:
    """Also whether the design was too large for the check by the sandwich."""
    try:
        by_sandwich = _subject_covariance(question, fit, covariance)
        is_too_large = False
    except UserError:  # too much work for CR2
        by_sandwich = None
        is_too_large = True
    return by_sandwich or _few_subjects(question, fit) or _few_for_ratio(question, fit), is_too_large


def _subject_covariance(question: Question, fit: MmrmFit, covariance: Covariance) -> Sound | None:
    visits = fit.solution.visits
    if has_groups_for_sandwich(fit.design, visits.n_subjects):
        clustered = fit.with_errors("cr2")
        is_rejected = covariance.p_unstructured < CLEARLY_WRONG or _groups_differ_in_spread(fit)
        if (rate := error_rate_if_off(question, fit, clustered, is_beyond_chance=is_rejected)) is not None:
            return Sound(kind="visit_covariance", fit=clustered, error_rate=rate, names=[visits.subject.name])
    return None


def _groups_differ_in_spread(fit: MmrmFit) -> bool:
    """Levene's test on whole subjects, for each factor between them. It sees far more than one sandwich does."""
    subjects = fit.solution.visits.subject.codes
    spreads = np.bincount(subjects, np.abs(fit.residuals().scaled)) / np.bincount(subjects)
    for factor in fit.design.factors.values():
        df = len(factor.levels) - 1, len(spreads) - len(factor.levels)
        if df[1] > 0 and is_nested(subjects, factor.codes):
            group = np.empty(len(spreads), dtype=np.intp)
            group[subjects] = factor.codes
            means = (np.bincount(group, spreads) / np.bincount(group))[group]
            between = float(means.var())
            within = float(np.var(spreads - means))
            if within > 0 and f_tail(between / df[0] / (within / df[1]), *df) < CLEARLY_WRONG:
                return True
    return False


def _few_subjects(question: Question, fit: MmrmFit) -> Sound | None:
    """Satterthwaite's method takes no account of how an uncertain V moves the estimates. Kenward and Roger's does."""
    if fit.errors.method != "satterthwaite":
        return None
    corrected = fit.with_errors("kenward-roger")
    rate = error_rate_if_liberal(question, fit, corrected)
    return None if rate is None else Sound(kind="few_subjects", fit=corrected, error_rate=rate)


def _few_for_ratio(question: Question, fit: MmrmFit) -> Sound | None:
    sound = few_groups(question, fit)
    return sound and replace(sound, kind="few_subjects_for_ratio")
