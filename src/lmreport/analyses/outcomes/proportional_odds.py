"""The score test of an ordinal model against one in which each threshold has its own coefficients."""

import numpy as np
from scipy.special import expit

from lmreport.arrays import Floats, Ints
from lmreport.fits.generalized import OutcomeFit
from lmreport.inference.nulls import chi_square_tail, f_tail
from lmreport.models.generalized import Ordinal
from lmreport.results.outcomes import CASES_FOR_A_COLUMN, SPARE_CLUSTERS
from lmreport.results.records import ABSENT

_MOST_PARAMETERS = 400


def p_proportional_odds(fit: OutcomeFit, clusters: Ints | None = None) -> float:
    solution = fit.solution
    family = solution.family
    rank = fit.basis.rank
    if not isinstance(family, Ordinal) or fit.is_penalized:
        return ABSENT
    cuts = solution.cuts()[0]
    rarest = np.bincount(family.codes, family.frequencies).min()
    if len(cuts) < 2 or len(cuts) * rank > _MOST_PARAMETERS or rarest < CASES_FOR_A_COLUMN * (rank - 1):
        return ABSENT
    columns = solution.problem.columns
    below = expit(cuts[:, None] - solution.eta)
    slopes = below * (1 - below)
    shares = np.maximum(family.probabilities(solution.eta, solution.shape).T, 1e-300)
    pulls = np.zeros_like(slopes)  # of each row on each cut
    information = np.zeros((len(cuts), rank, len(cuts), rank))
    for k, slope in enumerate(family.frequencies * slopes):
        pulls[k] = slope * ((family.codes == k) / shares[k] - (family.codes == k + 1) / shares[k + 1])
        information[k, :, k] = columns.gram(slope * slopes[k] * (1 / shares[k] + 1 / shares[k + 1]))
        if k:
            information[k, :, k - 1] = information[k - 1, :, k] = -columns.gram(slope * slopes[k - 1] / shares[k])
    square = information.reshape(len(cuts) * rank, -1)
    if clusters is not None:
        return _by_clusters(fit, pulls, square, clusters)
    score = np.concatenate([columns.totals(pull) for pull in pulls])
    return chi_square_tail(float(score @ np.linalg.lstsq(square, score)[0]), (len(cuts) - 1) * (rank - 1))


def _by_clusters(fit: OutcomeFit, pulls: Floats, information: Floats, clusters: Ints) -> float:
    """Hotelling's test that the clusters' scores average zero, less what the model's own parameters take up."""
    columns = fit.solution.problem.columns
    cuts, rank, count = len(pulls), fit.basis.rank, int(clusters.max()) + 1
    df = (cuts - 1) * (rank - 1)
    if not df or count - df < SPARE_CLUSTERS:
        return ABSENT
    scores = np.array([np.bincount(clusters, pull * column) for pull in pulls for column in columns.rows().T])
    constant = columns.totals(np.ones(len(clusters))) / len(clusters)  # the columns are orthogonal, and of one length
    fitted = np.vstack([np.kron(np.eye(cuts), constant), np.tile(np.eye(rank), cuts)])
    departures = np.linalg.svd(fitted)[2][-df:]
    efficient = (departures @ np.linalg.lstsq(information, scores)[0]).T
    # T² is a function of how much of a column of ones the scores explain.
    weights, _, found, _ = np.linalg.lstsq(efficient, np.ones(count), rcond=1e-8)
    explained = float(np.sum(efficient @ weights))
    if found < df or explained > count * (1 - 1e-9):
        return ABSENT
    return f_tail(explained / df / ((count - explained) / (count - df)), df, count - df)
