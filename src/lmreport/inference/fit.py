"""What every fitted model gives. All inference is written on this, so a new model gets every question."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats, Ints
from lmreport.design.fixed import Design
from lmreport.formula.terms import Formula
from lmreport.inference.basis import Basis
from lmreport.inference.grid import Functions, Point
from lmreport.inference.infer import JointTest, test_jointly
from lmreport.inference.scale import Scale
from lmreport.models.estimates import Estimates
from lmreport.results.estimates import Estimate, Versus
from lmreport.results.model import FitSummary


class Errors(Struct, frozen=True, kw_only=True):
    """Where a fit's covariance and degrees of freedom come from."""

    method: str  # as a finding names it
    pools_variance: bool  # they assume that all rows have one variance


class Residuals(Struct, frozen=True, kw_only=True):
    fitted: Floats
    scaled: Floats  # each over its error's SD
    df: int
    leverage: Floats | None = None  # None where a row's influence is not measured
    p_curvature: float = math.nan
    mirrored: Ints | None = None  # rows that only repeat another's residual, with the other sign


@dataclass(frozen=True, kw_only=True)
class Fit(ABC):
    """For the same model with another covariance, replace `estimates` and `errors`."""

    basis: Basis
    estimates: Estimates
    errors: Errors
    scale: Scale
    response: Floats

    @property
    def design(self) -> Design:
        return self.basis.design

    @property
    def is_perfect(self) -> bool:
        """Without scatter there is an equation to report, but no test."""
        return False

    @property
    def error_mean_square(self) -> float:
        """The denominator of F, where F is a ratio of mean squares."""
        return math.nan

    @cached_property
    def noise(self) -> float:
        """The rounding error in the coefficient of a column of length 1, where errors do not pool the variance."""
        estimates = self.estimates
        if self.errors.pools_variance or np.isscalar(estimates.column_norms):
            return 0.0
        explained = np.linalg.norm(self.basis.all_but_intercept() @ estimates.coefficients)
        errors = np.linalg.norm(estimates.covariance_root, axis=1) * estimates.column_norms
        return 1e-12 * float(explained + errors.max())

    @property
    def absorbs(self) -> bool:
        """Its intercept then stands for effects that are not estimated one by one, so only differences are known."""
        return False

    @property
    def hidden_columns(self) -> int:
        """How many of the first columns have coefficients that are not shown."""
        return 0

    @property
    def method(self) -> str:
        """Of `joint_test`, as a finding names it."""
        return self.errors.method

    @property
    def tests_are_refits(self) -> bool:
        """Whether `joint_test` has to fit another model."""
        return False

    def profiled(self) -> "Fit | None":
        """The fit whose `as_tested` gives coefficients and comparisons their tests and intervals, if not Wald's."""
        return None

    def joint_test(self, functions: Functions) -> JointTest:
        """The model's own test that independent, estimable functions are all zero."""
        return test_jointly(self.estimates, functions)

    def joint_test_among(self, functions: Functions, columns: Ints) -> JointTest:
        """The same in the model of these columns alone. For least squares, `Basis.added_by` has seen to that."""
        return self.joint_test(functions)

    def as_tested(self, row: Estimate, function: Floats) -> Estimate:
        """A function's estimate, with the p value and the interval that go with `joint_test`."""
        return row

    def adjusted_response(self) -> Floats:
        """Less any effects that are fitted but not shown."""
        return self.response

    def coefficients(self) -> Floats:
        """Of the columns as the formula gives them. `estimates` has those of the centred columns."""
        return self.basis.to_user @ self.estimates.coefficients

    @abstractmethod
    def summary(self) -> FitSummary: ...

    @abstractmethod
    def residuals(self) -> Residuals | None:
        """None if nothing is left over."""

    @abstractmethod
    def new_variance(self, point: Point) -> float:
        """Of one new observation about the mean."""

    @abstractmethod
    def basis_of(self, design: Design) -> Basis:
        """Of another fixed part for the same rows."""

    @abstractmethod
    def versus(self, smaller: Formula) -> Versus:
        """The test against a model inside this one, on the same rows."""
