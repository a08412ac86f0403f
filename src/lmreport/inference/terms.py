"""The table of term tests. Each type of sums of squares is a choice of linear functions."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.formula.terms import Atom, Term, term_name
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Fit
from lmreport.inference.grid import Functions, marginal_means
from lmreport.inference.infer import JointTest, estimate_each
from lmreport.inference.rounding import clean_estimates, clean_test
from lmreport.inference.scale import Link
from lmreport.models.estimates import ResidualDf
from lmreport.models.sandwich import SandwichDf
from lmreport.results.estimates import Estimate
from lmreport.results.model import Extreme, TermTest

_MOST_LEVELS_TOLD = 6
_FEW_TERMS = 20


def usable_type(basis: Basis, wanted: int) -> int:
    """Type III is not defined with an empty cell or any other aliased column."""
    return 2 if wanted == 3 and basis.has_aliased else wanted


def other_types(basis: Basis, ss_type: int) -> list[int]:
    return sorted({usable_type(basis, wanted) for wanted in (1, 2, 3)} - {ss_type})


def adjusted_for(design: Design, term: Term, ss_type: int) -> list[Term]:
    terms = list(design.terms.terms)
    position = terms.index(term)
    if ss_type == 1:
        return terms[:position]
    del terms[position]
    higher = set(design.higher_terms(term) if ss_type == 2 else ())
    return [other for other in terms if other not in higher] if higher else terms


def _left_out(design: Design, term: Term, ss_type: int) -> list[Term]:
    """The terms that neither of the two models of a term's test has."""
    if ss_type == 1:
        return list(design.terms.terms[design.terms.terms.index(term) + 1 :])
    return design.higher_terms(term) if ss_type == 2 else []


def types_agree(fit: Fit, term: Term, first: int, second: int) -> bool:
    """Whether both give the term the same test, whatever the data."""
    design = fit.design
    if not isinstance(fit.estimates.df, ResidualDf | SandwichDf):  # Satterthwaite's depend on a hypothesis's basis
        return False
    if not design.terms.intercept or design.higher_terms(term):
        return False
    return _left_out(design, term, first) == _left_out(design, term, second)


def hypothesis(basis: Basis, term: Term, ss_type: int) -> Functions:
    design = basis.design
    if ss_type == 3:
        return averaged_effect(design, term)
    own = design.columns_of(term)
    return basis.added_by(own, np.setdiff1d(larger_model(design, term, ss_type), own, assume_unique=True))


def larger_model(design: Design, term: Term, ss_type: int) -> Ints:
    """The columns of the larger of the two models that a term's test compares."""
    return np.delete(np.arange(design.p), design.columns_of(*_left_out(design, term, ss_type)))


def test_of(fit: Fit, term: Term, ss_type: int) -> JointTest:
    return clean_test(fit, hypothesis(fit.basis, term, ss_type), larger_model(fit.design, term, ss_type))


def ask_df_together(fit: Fit, ss_type: int) -> None:
    """A sandwich remembers its df, and finds those of many terms in the same pass over the rows as those of one."""
    if not isinstance(fit.estimates.df, SandwichDf):
        return
    single = [term for term in fit.design.terms.terms if len(fit.design.columns_of(term)) == 1]
    if len(single) > _FEW_TERMS:
        sets = [hypothesis(fit.basis, term, kind) for term in single for kind in dict.fromkeys([ss_type, 3])]
        fit.estimates.df.remember(np.vstack(sets))


def averaged_effect(design: Design, term: Term) -> Functions:
    """The term's effect, averaged equally over the other factors, with the other numeric variables at their centres."""
    factors = [(atom, kept) for atom, kept in zip(term, design.positions[term], strict=True) if atom in design.factors]
    choices = np.array(list(itertools.product(*(kept for _, kept in factors))), dtype=int)
    shares = {}
    for (atom, kept), levels in zip(factors, choices.T, strict=True):
        indicators = np.eye(len(design.factors[atom].levels))
        shares[atom] = indicators[levels] - kept.start * indicators[0]
    patterns = design.patterns(shares)
    products = dict.fromkeys(design.layouts[j].parts for j in design.columns_of(term))
    return np.vstack([patterns * design.columns_with(parts) for parts in products])


def term_test(fit: Fit, term: Term, ss_type: int, alpha: float) -> TermTest:
    design = fit.design
    test = test_of(fit, term, ss_type)
    is_last = not _left_out(design, term, ss_type)
    row = TermTest(
        term=term_name(term),
        variables=[atom.text for atom in term],
        sum_sq=test.statistic * test.df * fit.error_mean_square,
        df=test.df,
        den_df=test.den_df,
        statistic=test.statistic,
        p_value=test.p_value,
        mean_sq=test.statistic * fit.error_mean_square,
        adjusted_for=[] if is_last else ["1", *map(term_name, adjusted_for(design, term, ss_type))],
        within=list(map(term_name, design.higher_terms(term))),
        nested_in=[atom.text for atom in design.nesting_factors(term)],
    )
    row = with_effect(row, fit, term, alpha, is_tested=is_last)
    is_pair = len(term) == 1 and term[0] in design.factors and len(design.columns_of(term)) == 1 == row.df
    if is_pair and not is_last and not isinstance(fit.scale, Link):
        return replace(row, effect=_estimate(fit, _in_smaller_model(fit.basis, term, ss_type), alpha))
    return row


def _in_smaller_model(basis: Basis, term: Term, ss_type: int) -> Functions:
    """The coefficient of a term's one column, in the model without the terms that its test leaves out."""
    function = hypothesis(basis, term, ss_type)
    return np.asarray(function / function[:, basis.design.columns_of(term)])


def _estimate(fit: Fit, function: Functions, alpha: float) -> Estimate | None:
    effect = fit.as_tested(clean_estimates(fit, function).rows(alpha)[0], function[0])
    return None if math.isnan(effect.estimate) else effect


def with_effect(row: TermTest, fit: Fit, term: Term, alpha: float, *, is_tested: bool) -> TermTest:
    """With the estimate behind a test of one df, or the range of a factor's marginal means.

    Those belong to the averaged effect, so they are given only if that `is_tested`.
    """
    design = fit.design
    numbers = [atom.text for atom in term if atom in design.numerics]
    row = replace(row, numbers=numbers, uncentred=uncentred_partners(design, [term], design.higher_terms(term)))
    if len(term) == 2 and len(numbers) == 1:
        row = replace(row, slopes=_slopes(fit, term, alpha))
    elif len(term) == 2 and not numbers:
        row = replace(row, differences=_differences(fit, term, alpha))
    if is_tested and len(design.columns_of(term)) == 1 == row.df:
        return replace(row, effect=_estimate(fit, averaged_effect(design, term), alpha))
    if is_tested and len(term) == 1 and term[0] in design.factors:
        return replace(row, extremes=_extreme_means(fit, term))
    return row


def uncentred_partners(design: Design, own: Sequence[Term], higher: Sequence[Term]) -> list[str]:
    """Centring a number whose margins the model lacks would change the model."""
    inside = {atom for term in own for atom in term}
    partners = dict.fromkeys(atom for term in higher for atom in term if atom not in inside)
    return [atom.text for atom in partners if atom in design.numerics and atom not in design.centres]


def _extreme_means(fit: Fit, term: Term) -> list[Extreme]:
    levels = fit.design.factors[term[0]].levels
    without_df = replace(fit.estimates, df=ResidualDf(math.nan))  # they can cost more than all else
    means = estimate_each(without_df, marginal_means(fit.design, term[0], {}))
    if np.isnan(means.estimate).any():
        return []
    ends = int(means.estimate.argmin()), int(means.estimate.argmax())
    return [Extreme(level=levels[k], estimate=means.estimate[k], std_error=means.std_error[k]) for k in ends]


def _slopes(fit: Fit, term: Term, alpha: float) -> list[Estimate]:
    """Empty for a curve, which has no one slope."""
    design = fit.design
    number, factor = sorted(term, key=lambda atom: atom in design.factors)
    if design.sharing_columns(number) or len(design.numerics[number].values) > 1:
        return []
    return _at_each_level(fit, factor, {}, ((number, 0),), alpha)


def _differences(fit: Fit, term: Term, alpha: float) -> list[Estimate]:
    """Between the levels of the first factor that has two."""
    pair, other = sorted(term, key=lambda atom: len(fit.design.factors[atom].levels) > 2)
    if len(fit.design.factors[pair].levels) > 2 or fit.design.nesting_factors(term):
        return []
    return _at_each_level(fit, other, {pair: np.array([[-1.0, 1.0]])}, (), alpha)


def _at_each_level(
    fit: Fit, factor: Atom, shares: dict[Atom, Floats], parts: tuple[tuple[Atom, int], ...], alpha: float
) -> list[Estimate]:
    """An effect, averaged as the term's test averages it. Empty unless all are estimable."""
    design = fit.design
    count = len(design.factors[factor].levels)
    if count > _MOST_LEVELS_TOLD:
        return []
    patterns = design.patterns({factor: np.eye(count), **shares})
    functions = patterns * design.columns_with(parts)
    rows = clean_estimates(fit, functions).rows(alpha)
    if profiled := fit.profiled():
        rows = list(map(profiled.as_tested, rows, functions))
    return [] if any(math.isnan(row.estimate) for row in rows) else rows


def precedence(row: TermTest) -> tuple[bool, int, int]:
    size = len(row.about or row.variables)
    return precedence_by(size, size - len(row.numbers))


def precedence_by(size: int, factors: int) -> tuple[bool, int, int]:
    """By the design alone: the highest interaction comes first, and what has a factor before covariates."""
    return factors == 0, -size, -factors


def main_term(design: Design, table: list[TermTest], curves: list[TermTest], focus: str = "") -> TermTest | None:
    """The term in `focus` or else the design's main question, which the report leads with and works through."""
    rows = with_curves_joined(table, curves)
    testable = [row for row in rows if math.isfinite(row.statistic)]
    without_scatter = [row for row in rows if row.df and math.isnan(row.sum_sq)]  # under robust errors
    asked = [row for row in testable if focus in (row.variables if row.about else [row.term])]
    return min(asked or testable or without_scatter, key=precedence, default=None)


def with_curves_joined(table: Sequence[TermTest], curves: Sequence[TermTest]) -> list[TermTest]:
    """Each curve in place of its terms, and named as their sum."""
    joined = {name: replace(curve, term=" + ".join(curve.variables)) for curve in curves for name in curve.variables}
    rows = [joined.get(row.term, row) for row in table]
    return list({row.term: row for row in rows}.values())
