"""The variances of the random terms, with Wald's intervals for the logarithm of an SD and for Fisher's z."""

import itertools
import math

import numpy as np
from scipy.special import ndtri

from lmreport.analyses.model_based.mixed_groups import Groupings
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.fits.generalized import OutcomeFit
from lmreport.fits.mixed_solution import effects_of
from lmreport.inference.nulls import NAN
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.results.findings import Caution
from lmreport.results.mixed import RandomCorrelation, RandomPart, VarianceComponent

_WIDEST_MARGIN = 4.0  # beyond it the likelihood is far from the parabola that Wald's interval assumes


def random_part(fit: OutcomeFit, solution: GeneralizedMixedFit, groupings: Groupings, alpha: float) -> RandomPart:
    return replace(
        variances_of(fit, solution, alpha),
        group_effects=groupings.effects,
        groupings=groupings.summaries,
        grouping_pairs=groupings.pairs,
    )


def variances_of(fit: OutcomeFit, solution: GeneralizedMixedFit, alpha: float) -> RandomPart:
    spreads = _covariance_spreads(solution) * float(ndtri(1 - alpha / 2))
    components = []
    correlations = []
    for k, (block, own) in enumerate(zip(fit.blocks, solution.optimum.model.pattern.layout.effects, strict=True)):
        effects = effects_of(block)
        variances = np.diag(solution.covariances[k])
        edge = solution.boundary[k]
        spread = spreads[own, own]
        for j, variance in enumerate(variances.tolist()):
            margin = _margin(spread[j, j] / (2 * variance)) if variance else NAN
            components.append(
                VarianceComponent(
                    grouping=block.groups.name,
                    effect=effects[j],
                    sd=variance**0.5,
                    variance=variance,
                    conf_low=variance**0.5 * math.exp(-margin),
                    conf_high=variance**0.5 * math.exp(margin),
                    at_boundary=edge.zero_variance[j],
                )
            )
        for i, j in itertools.combinations(range(len(effects)), 2):
            r = float(solution.correlations[k][i, j])
            centre = margin = NAN
            if abs(r) < 1 and not edge.rank_deficient:
                change = spread[i, j] / math.sqrt(variances[i] * variances[j])
                change -= r / 2 * (spread[i, i] / variances[i] + spread[j, j] / variances[j])
                centre = math.atanh(r)
                margin = _margin(change / (1 - r**2))
            correlations.append(
                RandomCorrelation(
                    grouping=block.groups.name,
                    first=effects[i],
                    second=effects[j],
                    correlation=r,
                    conf_low=math.tanh(centre - margin),
                    conf_high=math.tanh(centre + margin),
                )
            )
    return RandomPart(variance_components=components, random_correlations=correlations)


def cautions_of(fit: OutcomeFit, solution: GeneralizedMixedFit) -> list[Caution]:
    edges = zip(fit.blocks, solution.boundary, strict=True)
    dependent = dict.fromkeys(block.groups.name for block, edge in edges if edge.rank_deficient)
    return [Caution(code="singular", names=list(dependent))] if solution.singular else []


def _margin(spread: Floats) -> float:
    margin = float(np.linalg.norm(spread))
    return margin if 0 < margin < _WIDEST_MARGIN else NAN


def _covariance_spreads(solution: GeneralizedMixedFit) -> Floats:
    """For each entry of G = ΛΛᵀ in the user's units, its derivative along each column of the covariance's root."""
    model = solution.optimum.model
    root = model.to_user @ solution.optimum.root
    halves = np.stack([model.to_user @ model.root(column) @ root.T for column in solution.root.T], axis=-1)
    return np.asarray(halves + halves.transpose(1, 0, 2))
