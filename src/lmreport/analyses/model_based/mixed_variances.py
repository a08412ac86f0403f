"""Variance components, the ICC, and what to try when a fit is singular."""

import itertools

import numpy as np
from msgspec import Struct

from lmreport.design.fixed import Design
from lmreport.design.random import Groups
from lmreport.design.slopes import centred, varies_within
from lmreport.fits.mixed import LinearMixedFit
from lmreport.fits.mixed_solution import Solved, effects_of
from lmreport.formula.terms import Formula, Random, Term, Terms, term_name
from lmreport.results.estimates import EffectSize
from lmreport.results.findings import Caution
from lmreport.results.mixed import RandomCorrelation, VarianceComponent
from lmreport.results.working import MixedSteps


class Variances(Struct, frozen=True, kw_only=True):
    method: str  # of their intervals
    components: list[VarianceComponent]
    correlations: list[RandomCorrelation]
    icc: EffectSize
    steps: MixedSteps


def variances(fit: LinearMixedFit, alpha: float) -> Variances:
    mixed = fit.solved.mixed
    intervals = mixed.intervals(1 - alpha)
    components = []
    correlations = []
    for k, block in enumerate(fit.solved.blocks):
        effects = effects_of(block)
        components += [
            VarianceComponent(
                grouping=block.groups.name,
                effect=effects[j],
                sd=variance**0.5,
                variance=variance,
                conf_low=intervals.sds[k][j][0],
                conf_high=intervals.sds[k][j][1],
                at_boundary=mixed.boundary[k].zero_variance[j],
            )
            for j, variance in enumerate(np.diag(mixed.covariances[k]).tolist())
        ]
        correlations += [
            RandomCorrelation(
                grouping=block.groups.name,
                first=effects[i],
                second=effects[j],
                correlation=mixed.correlations[k][i, j],
                conf_low=intervals.correlations[k][i, j][0],
                conf_high=intervals.correlations[k][i, j][1],
            )
            for i, j in itertools.combinations(range(len(effects)), 2)
        ]
    residual = VarianceComponent(
        grouping="",
        effect=[],
        sd=mixed.sigma,
        variance=mixed.sigma**2,
        conf_low=intervals.sigma[0],
        conf_high=intervals.sigma[1],
    )
    between = fit.between_variance
    low, high = intervals.total_icc
    return Variances(
        method=intervals.method,
        components=[*components, residual],
        correlations=correlations,
        icc=EffectSize(name="icc", estimate=between / (between + residual.variance), conf_low=low, conf_high=high),
        steps=MixedSteps(between_variance=between),
    )


def cautions(solved: Solved) -> list[Caution]:
    edges = zip(solved.blocks, solved.mixed.boundary, strict=True)
    dependent = dict.fromkeys(block.groups.name for block, edge in edges if edge.rank_deficient)
    return [Caution(code="singular", names=list(dependent))] if solved.mixed.singular else []


def simpler_formula(formula: Formula, solved: Solved) -> str | None:
    """Without correlations that are at the boundary, and without idle effects whose variance is zero."""
    if not solved.mixed.singular:
        return None
    assert formula.response
    edges = list(zip(solved.blocks, solved.mixed.boundary, strict=True))
    kept = []
    texts = []
    for random in formula.random:
        own = [(block, edge) for block, edge in edges if block.random is random]
        varying: list[Term] = [
            column.term
            for block, edge in own
            for column, is_zero in zip(block.design.columns[block.positions], edge.zero_variance, strict=True)
            if not is_zero or _is_error_term(column.term, block.groups, solved.basis.design)
        ]
        if varying:
            effects = Terms(() in varying, tuple(term for term in random.effects.terms if term in varying))
            is_correlated = random.correlated and not any(edge.rank_deficient for _, edge in own)
            kept.append(Random(effects, random.grouping, is_correlated or len(varying) == 1))
            is_split = effects.intercept and random.correlated and not kept[-1].correlated
            texts.append(_about_the_mean(kept[-1], own[0][0].design) if is_split else kept[-1].text)
    if not kept or tuple(kept) == formula.random or _stays_singular(solved):
        return ""
    return " + ".join([f"{formula.response.text} ~ {formula.fixed.spelled()}", *texts])


def _stays_singular(solved: Solved) -> bool:
    """With every variance at zero, whatever is kept gives the same singular fit."""
    return all(all(edge.zero_variance) for edge in solved.mixed.boundary)


def _about_the_mean(random: Random, design: Design) -> str:
    """Without a correlation, groups differ least where the number is 0. That place must lie among the data."""
    effects = random.effects.spelled(lambda atom: centred(atom) if atom in design.numerics else atom.text)
    return f"({effects} || {term_name(random.grouping)})"


def _is_error_term(effect: Term, groups: Groups, fixed: Design) -> bool:
    """Whether some fixed term is tested against this variation. A small estimate is no reason to drop that."""
    if effect:
        return any(set(effect) <= set(term) for term in fixed.terms.terms)
    return not fixed.terms.terms or any(not varies_within(fixed, atom, groups) for atom in fixed.terms.atoms)
