"""Where no sandwich serves a mixed model, fit the random part that its design and its data call for."""

import numpy as np

from lmreport.analyses import fitting
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards import refits
from lmreport.analyses.safeguards.evidence import TOO_SMALL
from lmreport.analyses.safeguards.sound import Sound
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.design.random import Groups
from lmreport.design.separate_variances import splits, with_separate_variances
from lmreport.design.slopes import Slope, missing_slopes, with_slopes
from lmreport.errors import UserError
from lmreport.fits.mixed import LinearMixedFit
from lmreport.formula.terms import parse_formula
from lmreport.inference.fit import Fit


def fuller_model(question: Question, fit: LinearMixedFit) -> Sound | None:
    groupings = list(dict.fromkeys(block.groups for block in fit.solved.blocks))
    residuals = fit.residuals().scaled
    sloped = _missing_slopes(question, fit, groupings, residuals)
    sound = _separate_variances(question, fit, groupings, residuals, sloped) or sloped
    return _by_reml(question, fit, sound) if sound and not fit.solved.mixed.reml else sound


def _by_reml(question: Question, written: Fit, sound: Sound) -> Sound:
    """The added variances rest on few groups, where ML makes them too small. So ML only chooses the model."""
    try:
        restricted = fitting.mixed(question, parse_formula(sound.formula), reml=True)
    except UserError:  # the fixed part leaves REML nothing to estimate some variance from
        return sound
    return replace(sound, fit=restricted, error_rate=refits.error_rate(question, written, restricted), is_refitted=True)


def _missing_slopes(
    question: Question, fit: LinearMixedFit, groupings: list[Groups], residuals: Floats
) -> Sound | None:
    candidates = list(missing_slopes(question.formula, fit.design, groupings))
    slopes = refits.slopes_worth_fitting({slope: _inflation(slope, residuals) for slope in candidates})
    if not slopes:
        return None
    formula = with_slopes(question.formula.text, slopes)
    fuller = _if_wider(question, fit, formula)
    if not fuller or not refits.shows_slopes(_gain(fit, fuller), len(candidates)):
        return None
    names = list(dict.fromkeys(slope.groups.name for slope in slopes))
    rate = refits.error_rate(question, fit, fuller)
    return Sound(kind="missing_slopes", fit=fuller, error_rate=rate, names=names, formula=formula)


def _separate_variances(
    question: Question, fit: LinearMixedFit, groupings: list[Groups], residuals: Floats, sloped: Sound | None
) -> Sound | None:
    """It builds on the model with the slopes, if that was taken, and must improve on it."""
    split = refits.split_worth_fitting(splits(question.formula, fit.design, groupings), residuals)
    if not split:
        return None
    base, start = (sloped.fit, parse_formula(sloped.formula)) if sloped else (fit, question.formula)
    formula = with_separate_variances(start, fit.design, split)
    fuller = _if_wider(question, base, formula)
    if not fuller or not refits.shows_separate_variances(_gain(base, fuller), split):
        return None
    return Sound(
        kind="separate_variances",
        fit=fuller,
        error_rate=refits.error_rate(question, fit, fuller),
        names=[split.groups.name, split.factor.text, *(sloped.names if sloped else [])],
        formula=formula,
    )


def _if_wider(question: Question, base: Fit, formula: str) -> LinearMixedFit | None:
    try:
        fuller = fitting.mixed(question, parse_formula(formula))
    except UserError:  # too many effects for the rows, or for the limits
        return None
    return fuller if refits.widening(question, base, fuller) > TOO_SMALL else None


def _gain(base: Fit, fuller: Fit) -> float:
    return 2 * (fuller.summary().log_likelihood - base.summary().log_likelihood)


def _inflation(slope: Slope, residuals: Floats) -> float:
    squares = float(refits.squared_scores(slope, residuals).sum())
    return squares / float(np.sum(slope.within**2)) / float(np.mean(residuals**2))
