"""Safeguards for logistic, count and ordinal models with random terms: a fuller random part, and few groups."""

import math
from contextlib import suppress

import numpy as np
from scipy import special

from lmreport.analyses.question import Question
from lmreport.analyses.safeguards import refits
from lmreport.analyses.safeguards.evidence import TOO_SMALL, error_rate_if_off, tested_functions
from lmreport.analyses.safeguards.sound import Sound
from lmreport.analyses.safeguards.spread import excess_spread
from lmreport.copying import replace
from lmreport.data.columns import Factor, Numbered
from lmreport.design.random import Groups, random_blocks
from lmreport.design.separate_variances import splits, with_separate_variances
from lmreport.design.slopes import Slope, missing_slopes, with_slopes
from lmreport.errors import UserError
from lmreport.fits import generalized_errors
from lmreport.fits.generalized import OutcomeFit, fit_outcome
from lmreport.fits.group_df import fewest_group_df, with_group_df
from lmreport.formula.terms import parse_formula
from lmreport.inference.nulls import f_tail
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.models.matrix import is_nested
from lmreport.results.estimates import Versus
from lmreport.results.records import ABSENT

ROW = ".row"  # the grouping that gives each row an effect of its own
_WIDEST_FOR_LAPLACE = 3.0  # the SD of a row's random effects, in log odds
_GROUPS_FOR_SANDWICH = 10


def sound_with_groups(question: Question, fit: OutcomeFit) -> Sound | None:
    return _fuller_model(question, fit) or _few_groups(question, fit)


def _fuller_model(question: Question, fit: OutcomeFit) -> Sound | None:
    """Spread between rows can pass for a slope and a slope for spread, so one model takes up both."""
    spread = excess_spread(fit) if fit.outcome.can_show_spread and fit.outcome.test != "negative-binomial" else None
    is_spread = bool(spread and spread.is_excessive)
    base = (_refitted(question, fit, question.formula.text, spreads_rows=True) if is_spread else None) or fit
    spreads_rows = base is not fit
    versus = _random_terms_added(question, base) if spreads_rows else None
    slopes, candidates = _slopes(question, base)
    formula = with_slopes(question.formula.text, slopes)
    fuller = _refitted(question, fit, formula, spreads_rows=spreads_rows) if slopes else None
    if slopes and not (fuller and _suits_laplace(fuller)) and _suits_sandwich(fit):
        return _by_sandwich(question, fit)
    has_slopes = fuller is not None and _is_better(question, base, fuller, candidates)
    chosen, formula = (fuller, formula) if fuller and has_slopes else (base, question.formula.text)
    sloped = list(dict.fromkeys(slope.groups.name for slope in slopes)) if has_slopes else []
    if separate := _separate_variances(question, fit, chosen, formula, spreads_rows=spreads_rows):
        return replace(separate, names=[*separate.names, *sloped], versus=versus)
    is_wider = chosen is not fit and refits.widening(question, fit, chosen) > TOO_SMALL
    if not is_wider and not versus:
        return None
    return Sound(
        kind="spread_in_groups" if spreads_rows else "missing_slopes",
        fit=with_group_df(chosen),
        error_rate=refits.error_rate(question, fit, chosen) if is_wider else ABSENT,
        names=sloped,
        formula=_with_rows(formula, fit, spreads_rows=spreads_rows),
        versus=versus,
    )


def _random_terms_added(question: Question, base: OutcomeFit) -> Versus | None:
    """Spread between rows passes for a variance between groups, unless both models allow for it."""
    smaller = question.smaller
    if not smaller or set(smaller.random) == set(question.formula.random):
        return None
    with suppress(UserError):  # no convergence
        return base.versus(parse_formula(_with_rows(smaller.text, base, spreads_rows=True)))
    return None


def _separate_variances(
    question: Question, fit: OutcomeFit, base: OutcomeFit, start: str, *, spreads_rows: bool
) -> Sound | None:
    """It builds on the base, whose formula is `start`, and must improve on it."""
    split = refits.split_worth_fitting(splits(question.formula, fit.design, _groupings(fit)), fit.solution.row_scores)
    if not split:
        return None
    formula = with_separate_variances(parse_formula(start), fit.design, split)
    fuller = _refitted(question, fit, formula, spreads_rows=spreads_rows)
    if not fuller or min(refits.widening(question, each, fuller) for each in (fit, base)) <= TOO_SMALL:
        return None
    if not _suits_laplace(fuller) or not refits.shows_separate_variances(_gain(base, fuller), split):
        return None
    return Sound(
        kind="spread_and_variances" if spreads_rows else "separate_variances",
        fit=with_group_df(fuller),
        error_rate=refits.error_rate(question, fit, fuller),
        names=[split.groups.name, split.factor.text],
        formula=_with_rows(formula, fit, spreads_rows=spreads_rows),
    )


def _with_rows(formula: str, fit: OutcomeFit, *, spreads_rows: bool) -> str:
    return f"{formula} + (1 | {ROW})" if spreads_rows and not fit.outcome.is_count else formula


def _groupings(fit: OutcomeFit) -> list[Groups]:
    return list(dict.fromkeys(block.groups for block in fit.blocks if block.groups.name != ROW))


def _suits_laplace(fit: OutcomeFit) -> bool:
    """Where the groups' effects all but decide their answers, the approximation inflates every estimate."""
    assert isinstance(fit.solution, GeneralizedMixedFit)
    variance = float(np.mean(np.sum(fit.solution.optimum.loadings**2, axis=0)))
    return fit.outcome.is_count or variance < _WIDEST_FOR_LAPLACE**2


def _outermost(fit: OutcomeFit) -> Groups:
    return min((block.groups for block in fit.blocks), key=lambda groups: groups.count)


def _suits_sandwich(fit: OutcomeFit) -> bool:
    outermost = _outermost(fit)
    holds_all = all(is_nested(block.groups.codes, outermost.codes) for block in fit.blocks)
    return holds_all and outermost.count >= _GROUPS_FOR_SANDWICH + fit.basis.rank


def _by_sandwich(question: Question, fit: OutcomeFit) -> Sound | None:
    groups = _outermost(fit)
    with suppress(UserError):  # too much work for the df
        clustered = generalized_errors.by_clusters(fit, groups.codes)
        if (rate := error_rate_if_off(question, fit, clustered)) is not None:
            return Sound(kind="group_sandwich", fit=clustered, error_rate=rate, names=[groups.name])
    return None


def _refitted(question: Question, fit: OutcomeFit, formula: str, *, spreads_rows: bool) -> OutcomeFit | None:
    """Counts that vary more become negative binomial; shares get a random effect for each row."""
    sample = question.sample
    outcome = fit.outcome
    if spreads_rows and outcome.is_count:
        outcome = replace(outcome, test="negative-binomial")
    elif spreads_rows:
        rows = Factor(ROW, np.arange(sample.n), Numbered(range(1, sample.n + 1)))
        sample = replace(sample, columns=sample.columns | {ROW: rows})
    try:
        blocks = random_blocks(parse_formula(_with_rows(formula, fit, spreads_rows=spreads_rows)), sample)
        return fit_outcome(
            fit.design, outcome, blocks, penalized=fit.is_penalized, laplace=question.spec.quadrature == 1
        )
    except UserError:  # too many effects for the rows or for the limits, or no convergence
        return None


def _slopes(question: Question, fit: OutcomeFit) -> tuple[list[Slope], int]:
    """Those worth fitting, and how many the design calls for."""
    found = list(
        missing_slopes(question.formula, fit.design, _groupings(fit), are_rows_replicates=_has_replicates(fit))
    )
    return refits.slopes_worth_fitting({slope: _inflation(slope, fit) for slope in found}), len(found)


def _has_replicates(fit: OutcomeFit) -> bool:
    """A row that stands for several cases repeats its own condition."""
    return bool(fit.outcome.copies.max() > 1)


def _inflation(slope: Slope, fit: OutcomeFit) -> float:
    """How much more the groups' scores for the slope vary than chance explains: 1 without a random slope."""
    codes = slope.groups.codes
    weights = fit.solution.working_weights
    totals = np.bincount(codes, weights)
    squares = expected = 0.0
    for column in slope.within.T:
        centred = column - (np.bincount(codes, weights * column) / totals)[codes]
        squares += float(np.sum(np.bincount(codes, centred * fit.solution.row_scores) ** 2))
        expected += float(weights @ centred**2)
    return squares / expected * slope.groups.count / max(slope.groups.count - 1, 1) if expected else 1.0


def _is_better(question: Question, fit: OutcomeFit, fuller: OutcomeFit, variances: int) -> bool:
    return refits.widening(question, fit, fuller) > TOO_SMALL and refits.shows_slopes(_gain(fit, fuller), variances)


def _gain(fit: OutcomeFit, fuller: OutcomeFit) -> float:
    """Both likelihoods are Laplace's, since the error of that approximation would pass for a gain or a loss."""
    assert isinstance(fit.solution, GeneralizedMixedFit)
    return 2 * (fuller.solution.log_likelihood - fit.solution.optimum.log_likelihood)


def _few_groups(question: Question, fit: OutcomeFit) -> Sound | None:
    """Wald's z takes the variances for known, and maximum likelihood makes them too small."""
    sizes = [(len(each), fewest_group_df(fit, each)) for each in tested_functions(question, fit)]
    sizes = [(tested, df) for tested, df in sizes if math.isfinite(df)]

    def rate(tested: int, df: float) -> float:
        return f_tail(float(special.chdtri(tested, question.alpha)) / tested * df / (df + tested + 1), tested, df)

    if not sizes or rate(1, min(df for _, df in sizes)) <= 1.4 * question.alpha:
        return None
    return Sound(kind="few_units", fit=with_group_df(fit), error_rate=max(rate(*size) for size in sizes))
