"""The cell means of a repeated-measures design, with a covariance that does not assume sphericity."""

from dataclasses import dataclass

import numpy as np

from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.fits.linear import LinearFit
from lmreport.inference.basis import Basis
from lmreport.inference.fit import Errors, Residuals
from lmreport.inference.scale import Scale
from lmreport.models.estimates import ResidualDf
from lmreport.models.least_squares import LeastSquares, fit_least_squares
from lmreport.models.reduction import upper_triangle

UNSTRUCTURED = Errors(method="classical", pools_variance=False)


@dataclass(frozen=True, kw_only=True)
class CellMeansFit(LinearFit):
    rows: Ints  # subjects × conditions
    subject_df: int

    def residuals(self) -> Residuals | None:
        """Within subjects."""
        wide = self.solution.residuals[self.rows]
        own = np.empty(self.rows.size)
        own[self.rows] = wide - wide.mean(axis=1, keepdims=True)
        if own.std() <= 1e-13 * self.response.std():
            return None
        df = self.subject_df * (self.rows.shape[1] - 1)
        mirrored = self.rows[:, 0] if self.rows.shape[1] == 2 else None
        return Residuals(fitted=self.response - own, scaled=own / own.std(), df=df, mirrored=mirrored)


def fit_cell_means(design: Design, y: Floats, scale: Scale, rows: Ints, between: LeastSquares) -> CellMeansFit:
    """`between` is any fit of the subjects' own design."""
    solution = fit_least_squares(design, y)
    spread = upper_triangle(solution.residuals[rows]).T / np.sqrt(between.df)
    # Each subject's rows of X are linear in its own design's row, so a few sums of subjects stand for them all.
    shares = between.matrix.rows() @ between.inverse_root
    sums = np.stack([shares.T @ design.matrix.rows(condition) for condition in rows.T], axis=1)
    parts = [solution.inverse_root @ (block @ solution.inverse_root).T @ spread for block in sums]
    return CellMeansFit(
        basis=Basis(design, solution),
        estimates=replace(solution.estimates(), covariance_root=np.hstack(parts), df=ResidualDf(between.df)),
        errors=UNSTRUCTURED,
        scale=scale,
        response=y,
        solution=solution,
        rows=rows,
        subject_df=between.df,
    )
