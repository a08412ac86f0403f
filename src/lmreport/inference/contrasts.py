"""Tests and intervals for linear functions of the coefficients. All other inference calls these two."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from scipy import special

from lmreport.arrays import Floats, Mask
from lmreport.inference.nulls import NAN, f_tail, t_critical
from lmreport.models.estimates import Estimates
from lmreport.models.reduction import upper_triangle
from lmreport.results.records import Estimate


@dataclass(frozen=True)
class Values:
    """Estimates of linear functions; nan where the data cannot estimate one."""

    estimate: Floats
    std_error: Floats
    df: Floats

    @property
    def statistic(self) -> Floats:
        return np.asarray(self.estimate / np.where(self.std_error > 0, self.std_error, NAN))

    @property
    def p_value(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.df, -np.abs(self.statistic)))

    def columns(self, alpha: float, critical: Floats | None = None) -> dict[str, Floats]:
        critical = t_critical(self.df, alpha / 2) if critical is None else critical
        margin = np.where(self.std_error == 0, 0, critical * self.std_error)
        fields = self.estimate, self.std_error, self.df, self.statistic, self.p_value
        limits = self.estimate - margin, self.estimate + margin, critical
        return dict(zip(Estimate.__struct_fields__, (*fields, *limits), strict=True))

    def rows(self, alpha: float, critical: Floats | None = None) -> list[Estimate]:
        return [Estimate(*row) for row in np.column_stack(list(self.columns(alpha, critical).values())).tolist()]


@dataclass(frozen=True)
class JointTest:
    statistic: float
    df: int
    den_df: float

    @property
    def p_value(self) -> float:
        return f_tail(self.statistic, self.df, self.den_df)


def fields_of(estimate: Estimate) -> tuple[float, float, float, float, float, float, float, float]:
    """To start a longer record with."""
    fields: Any = msgspec.structs.astuple(estimate)
    return fields[:8]  # type: ignore[no-any-return]


def is_estimable(estimates: Estimates, functions: Floats) -> Mask:
    lengths = np.linalg.norm(estimates.null_space.T * estimates.column_norms, axis=1)
    sizes = np.linalg.norm(functions / estimates.column_norms, axis=1)
    return np.asarray((np.abs(functions @ estimates.null_space) <= 1e-7 * np.outer(sizes, lengths)).all(axis=1))


def estimate_each(estimates: Estimates, functions: Floats, known: Mask | None = None) -> Values:
    known = is_estimable(estimates, functions) if known is None else known
    estimate, std_error, df = np.full((3, len(functions)), NAN)
    estimate[known] = functions[known] @ estimates.coefficients
    std_error[known] = np.linalg.norm(functions[known] @ estimates.covariance_root, axis=1)
    df[known] = estimates.df.of_each(functions[known])
    return Values(estimate, std_error, df)


def test_jointly(estimates: Estimates, functions: Floats) -> JointTest:
    """Wald's F test that independent, estimable functions are all zero."""
    count, spread = len(functions), functions @ estimates.covariance_root
    if not count:
        return JointTest(NAN, 0, NAN)
    den_df, scale = estimates.df.of_joint_test(functions)
    root = upper_triangle(spread.T)
    if len(root) < count or not (np.abs(np.diag(root)) > 1e-13 * np.linalg.norm(spread, axis=1)).all():
        return JointTest(NAN, count, den_df)
    whitened = np.linalg.solve(root.T, functions @ estimates.coefficients)
    return JointTest(scale * float(whitened @ whitened) / count, count, den_df)
