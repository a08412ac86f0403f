"""Safeguards for least squares: unequal variances, rows of an absorbed level that go together, and few clusters."""

from contextlib import suppress

import numpy as np

from lmreport.analyses import fitting
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import TOO_SMALL, error_rate_if_off, error_rate_of_seen, tested_functions
from lmreport.analyses.safeguards.sound import Sound
from lmreport.copying import replace
from lmreport.data.columns import Factor
from lmreport.design.fixed import Design
from lmreport.errors import UserError, refusal
from lmreport.fits import robust
from lmreport.fits.linear import CLASSICAL, LinearFit
from lmreport.inference.infer import estimate_each
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Caution, CautionValues

_FEW_CLUSTERS = 200


def sound_least_squares(question: Question, fit: LinearFit) -> Sound | None:
    if fit.errors.method == "cr1":
        return _few_clusters(question, fit)
    if fit.errors != CLASSICAL:
        return None
    return _absorbed_clusters(question, fit) or _unequal_variances(question, fit)


def with_unchecked_spread(analysis: Analysis, question: Question, fit: LinearFit) -> Analysis:
    """A row that alone decides one test rules out the sandwich for all, and the others may need it."""
    if (
        analysis.safeguard
        or fit.errors != CLASSICAL
        or fit.absorbs
        or not any(g.n == 1 for g in analysis.observed.groups)
    ):
        return analysis
    rate = error_rate_of_seen(question, fit, robust.by_rows(fit))
    if rate is None or rate <= question.alpha:
        return analysis
    caution = Caution(code="unchecked_spread", values=CautionValues(share=rate))
    return replace(analysis, cautions=[caution, *analysis.cautions])


def fit_like_findings(analysis: Analysis, question: Question, design: Design) -> LinearFit:
    """A larger model, with the errors that the findings rest on."""
    fit = fitting.least_squares(question, design)
    safeguard = analysis.safeguard
    if not safeguard or not safeguard.is_applied or fit.is_perfect:
        return fit
    if safeguard.names:
        return robust.by_clusters(fit, question.sample.factor(safeguard.names[0]).codes)
    return robust.by_rows(fit)


def _unequal_variances(question: Question, fit: LinearFit) -> Sound | None:
    with suppress(UserError):  # too many absorbed levels for leverages
        by_rows = robust.by_rows(fit)
        if (rate := error_rate_if_off(question, fit, by_rows)) is not None:
            return Sound(kind="row_variances", fit=by_rows, error_rate=rate)
    return None


def _absorbed_clusters(question: Question, fit: LinearFit) -> Sound | None:
    """A unit's own effect leaves its errors correlated over time. The units are the factor with the most levels."""
    if not question.spec.absorb:
        return None
    units = max(map(question.sample.factor, question.spec.absorb), key=lambda factor: len(factor.levels))
    try:
        clustered = robust.by_clusters(fit, units.codes)
    except UserError:  # too many levels for CR2
        _stop_if_clustered(question, fit, units)
        return None
    unweighted = clustered
    if question.weights is not None:  # they have no say in whether a unit alone decides an effect
        unweighted = robust.by_clusters(fitting.least_squares(replace(question, weights=None)), units.codes)
    rate = error_rate_if_off(question, fit, clustered, unweighted)
    return None if rate is None else Sound(kind="absorbed_units", fit=clustered, error_rate=rate, names=[units.name])


def _stop_if_clustered(question: Question, fit: LinearFit, units: Factor) -> None:
    """With so many units CR1 is as good as CR2, but the spec has to name it."""
    if question.keeps_errors:
        return
    probes = np.vstack(tested_functions(question, fit))
    clustered = robust.by_clusters(fit, units.codes, "cr1")
    own, wider = (estimate_each(each.estimates, probes).std_error for each in (fit, clustered))
    if (wider > TOO_SMALL * own).any():
        raise refusal(
            f"The errors of one '{units.name}' go together, which makes the usual standard errors too small.",
            f"Add `cluster: {units.name}` and `standard_errors: cr1`, or keep them with `as_written: true`.",
            "absorb",
            reason="dependent_rows",
            column=units.name,
        )


def _few_clusters(question: Question, fit: LinearFit) -> Sound | None:
    """CR1 needs many clusters of like weight."""
    clusters = question.clusters
    if not clusters or len(clusters.levels) > _FEW_CLUSTERS:
        return None
    with suppress(UserError):
        corrected = robust.by_clusters(fit, clusters.codes)
        probes = np.vstack(tested_functions(question, fit))
        own, wider = (estimate_each(each.estimates, probes).columns(0.05) for each in (fit, corrected))
        if (wider["critical"] * wider["std_error"] > TOO_SMALL * own["critical"] * own["std_error"]).any():
            return Sound(kind="few_clusters", fit=corrected, names=[clusters.name])
    return None
