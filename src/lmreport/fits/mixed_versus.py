"""The likelihood-ratio test of a mixed model against a smaller model."""

from collections.abc import Sequence

from lmreport.design.fixed import Design
from lmreport.design.random import Block, random_blocks
from lmreport.errors import refusal, under_key
from lmreport.fits.mixed_solution import Solved, effects_of, solve
from lmreport.formula.terms import Formula
from lmreport.inference.basis import Basis
from lmreport.inference.coefficients import column_name
from lmreport.inference.nulls import chi_square_tail
from lmreport.models.least_squares import fit_least_squares
from lmreport.results.estimates import Versus
from lmreport.results.records import ABSENT

_NO_GAIN = 1e-6  # what two searches differ by; at the boundary it would make p one half in place of 1


def likelihood_ratio(solved: Solved, smaller: Formula) -> Versus:
    y, weights = solved.plain.response, solved.plain.weights
    sample = solved.basis.design.sample
    design = Design(smaller.fixed, sample)
    blocks = random_blocks(smaller, sample)
    plain = fit_least_squares(design, y, weights, refine=False)
    fixed_added = len(solved.basis.restrictions(Basis(design, plain)))
    require_within(blocks, solved.blocks)

    larger = solved.mixed
    if larger.reml:
        larger = solve(solved.basis.design, solved.blocks, y, weights, reml=False).mixed
    with under_key("versus"):
        reduced = solve(design, blocks, y, weights, reml=False).mixed if blocks else None
    return of_likelihoods(
        smaller.text,
        smaller=(reduced or plain).log_likelihood,
        larger=larger.log_likelihood,
        df=larger.n_parameters - (reduced.n_parameters if reduced else plain.rank + 1),
        fixed_added=fixed_added,
        variances_added=_variances(solved.blocks) - _variances(blocks),
    )


def of_likelihoods(
    formula: str, *, smaller: float, larger: float, df: int, fixed_added: int, variances_added: int
) -> Versus:
    gain = 2 * (larger - smaller)
    statistic = gain if gain > _NO_GAIN else 0.0
    p_value = chi_square_tail(statistic, df)
    is_at_boundary = variances_added == 1 and not fixed_added  # Self and Liang (1987), Stram and Lee (1994)
    return Versus(
        formula=formula,
        symbol="χ²",
        statistic=statistic,
        df=[df],
        p_value=p_value,
        smaller=smaller,
        larger=larger,
        variances_added=variances_added,
        p_boundary=(p_value + chi_square_tail(statistic, df - 1)) / 2 if is_at_boundary else ABSENT,
    )


def require_within(blocks: Sequence[Block], larger: Sequence[Block]) -> None:
    for block in blocks:
        if not any(_lies_within(block, other) for other in larger):
            raise refusal(
                f"The model of 'versus' has a random term that the full model lacks, for '{block.groups.name}'.",
                "Make 'versus' by leaving terms or correlations out of the formula.",
                "versus",
            )


def _variances(blocks: Sequence[Block]) -> int:
    return sum(block.values.shape[1] for block in blocks)


def _lies_within(block: Block, larger: Block) -> bool:
    own, others = ({column_name(effect) for effect in effects_of(each)} for each in (block, larger))
    is_full_factor = (
        block.design.factors and block.design.terms.terms == larger.design.terms.terms and larger.random.correlated
    )
    return set(block.random.grouping) == set(larger.random.grouping) and (own <= others or bool(is_full_factor))
