"""Safeguards for logistic, count and ordinal models without random terms: sparse data, and too much spread."""

import math
from contextlib import suppress

from scipy import special

from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import error_rate_if_off, is_seen, tested_functions
from lmreport.analyses.safeguards.outcome_groups import sound_with_groups
from lmreport.analyses.safeguards.sound import Sound
from lmreport.analyses.safeguards.spread import excess_spread
from lmreport.errors import UserError
from lmreport.fits import generalized_errors
from lmreport.fits.generalized import WALD, OutcomeFit
from lmreport.inference.nulls import chi_square_tail, f_tail

_EVENTS_FOR_A_COEFFICIENT = 5
_DF_FOR_SANDWICH = 10
_MOST_PENALIZED = 100  # coefficients, each of which gets a profile interval


def sound_outcome(question: Question, fit: OutcomeFit) -> Sound | None:
    if fit.errors != WALD:
        return None
    if fit.blocks:
        return sound_with_groups(question, fit)
    sparse = _sparse(question, fit)
    if sparse and question.keeps_errors and not question.spec.as_written:
        return sparse
    return (_spread(question, fit) if fit.outcome.can_show_spread else None) or sparse


def _sparse(question: Question, fit: OutcomeFit) -> Sound | None:
    """With few events the estimates are too far from 0, and without any they are infinite."""
    if question.spec.estimation == "firth":
        return None
    is_applied = not (question.spec.as_written or question.spec.estimation == "ml")
    if fit.is_separated:
        return Sound(kind="separation", fit=fit.penalized(), is_applied=is_applied)
    is_few = fit.outcome.rarer_total < _EVENTS_FOR_A_COEFFICIENT * fit.basis.rank <= 5 * _MOST_PENALIZED
    if is_few and fit.outcome.test in ("logistic", "poisson"):
        with suppress(UserError):  # the penalized fit did not converge
            return Sound(kind="sparse_events", fit=fit.penalized(), is_applied=is_applied)
    return None


def _spread(question: Question, fit: OutcomeFit) -> Sound | None:
    """First one dispersion for all rows, and then by the rule for least squares a variance for each."""
    spread = excess_spread(fit)
    if not spread:
        return None
    pooled = None
    if fit.outcome.test == "negative-binomial":
        pooled = _few_rows(question, fit)
    elif spread.is_excessive:
        df = max(map(len, tested_functions(question, fit)), default=1)  # a test of more df suffers more
        rate = chi_square_tail(float(special.chdtri(df, question.alpha)) / spread.dispersion, df)
        pooled = Sound(kind="extra_spread", fit=generalized_errors.scaled(fit), error_rate=rate)
    if fit.is_penalized or fit.residual_df < _DF_FOR_SANDWICH:
        return pooled
    with suppress(UserError):  # a row alone decides a coefficient
        by_rows = generalized_errors.by_rows(fit)
        rate_by_rows = error_rate_if_off(question, pooled.fit if pooled else fit, by_rows)
        if rate_by_rows is not None and (rate_by_rows > question.alpha or _has_many_rows(question, by_rows)):
            own_rate = error_rate_if_off(question, fit, by_rows) if pooled else rate_by_rows
            if own_rate is not None:
                return Sound(kind="uneven_spread", fit=by_rows, error_rate=own_rate)
    return pooled


def _has_many_rows(question: Question, fit: OutcomeFit) -> bool:
    """A few skewed counts often vary little by chance, so smaller errors are trusted only from many."""
    sets = tested_functions(question, fit)
    return all(is_seen(fit.estimates, each) and fit.estimates.df.of_each(each).min() >= 30 for each in sets)


def _few_rows(question: Question, fit: OutcomeFit) -> Sound | None:
    """θ is estimated from the same few rows, so the likelihood ratio is about N log(1 + F / df), as with a variance."""
    df = fit.spread_df

    def rate(tested: int) -> float:
        critical = float(special.chdtri(tested, question.alpha))
        return f_tail(math.expm1(critical / (df + fit.basis.rank)) * df / tested, tested, df)

    if rate(1) <= 1.4 * question.alpha:
        return None
    worst = max((rate(len(each)) for each in tested_functions(question, fit)), default=rate(1))
    return Sound(kind="few_counts", fit=generalized_errors.scaled(fit), error_rate=worst)
