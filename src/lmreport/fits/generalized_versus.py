"""The test of a logistic, count or ordinal model against a smaller one."""

import math
from typing import TYPE_CHECKING

from lmreport.design.fixed import Design
from lmreport.design.random import random_blocks
from lmreport.errors import under_key
from lmreport.fits.generalized_solution import solve
from lmreport.fits.mixed_versus import of_likelihoods, require_within
from lmreport.formula.terms import Formula
from lmreport.inference.grid import Functions
from lmreport.inference.nulls import NAN
from lmreport.models.generalized import GeneralizedMixedFit
from lmreport.results.estimates import Versus

if TYPE_CHECKING:
    from lmreport.fits.generalized import OutcomeFit


def against(fit: "OutcomeFit", smaller: Formula) -> Versus:
    design = Design(smaller.fixed, fit.design.sample)
    functions = fit.basis.restrictions(fit.basis_of(design))
    sample = fit.blocks[0].design.sample if fit.blocks else design.sample  # it may have a grouping of the rows
    blocks = random_blocks(smaller, sample)
    require_within(blocks, fit.blocks)
    larger = fit.solution
    if not isinstance(larger, GeneralizedMixedFit):
        return _by_own_test(fit, functions, smaller)
    sizes = [[block.values.shape[1] for block in each] for each in (fit.blocks, blocks)]
    # Penalties of different models cannot be compared, and robust errors are asked for because the likelihood is off.
    if sorted(sizes[0]) == sorted(sizes[1]) and (larger.is_penalized or fit.errors.method != "wald"):
        return _by_own_test(fit, functions, smaller)
    with under_key("versus"):
        reduced, _ = solve(design, fit.outcome, blocks, penalized=larger.is_penalized, laplace=larger.n_nodes == 1)
    return of_likelihoods(
        smaller.text,
        smaller=reduced.log_likelihood,
        larger=larger.log_likelihood,
        df=larger.n_parameters - reduced.n_parameters,
        fixed_added=len(functions),
        variances_added=sum(sizes[0]) - sum(sizes[1]),
    )


def _by_own_test(fit: "OutcomeFit", functions: Functions, smaller: Formula) -> Versus:
    test = fit.joint_test(functions)
    larger = fit.likelihood.objective if fit.likelihood else NAN
    return Versus(
        formula=smaller.text,
        symbol="F" if math.isfinite(test.den_df) else "χ²",
        statistic=test.statistic,
        df=test.all_df,
        p_value=test.p_value,
        smaller=larger - test.statistic / 2,
        larger=larger,
    )
