"""Least squares for many outcomes on one factorization, with the safeguard that each would get alone."""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct

from lmreport.analyses.families.shared import DELICATE, Tests
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards import evidence
from lmreport.arrays import Floats, Ints, Mask
from lmreport.copying import replace
from lmreport.fits.linear import LinearFit, fit_linear
from lmreport.formula.terms import term_name
from lmreport.inference import terms
from lmreport.inference.diagnostics import shapes
from lmreport.inference.grid import Functions
from lmreport.results.findings import Finding

_MOST_COLUMNS = 40
_MOST_CELLS = 20_000_000  # rows times the square of the columns
_LEAST_KEPT = 1e-3  # of any direction of the design, in an outcome's own rows


class SharedDesign(Struct, frozen=True, kw_only=True, dict=True):
    basis: Floats  # rows × rank, orthonormal
    design_rows: Floats
    has_intercept: bool
    tested: Floats  # rank × functions: an outcome's coordinates in the basis, times this, are their estimates
    null_value: float
    has_estimate: bool
    is_robust: bool  # as written
    probed: list[Floats]  # as `tested`, for each set of functions that the safeguard looks at
    whole: Floats  # and for the test of the whole model

    @cached_property
    def loadings(self) -> Floats:
        return self._loadings(self.tested)

    @property
    def order(self) -> Floats:
        return self.design_rows.T

    @property
    def width(self) -> int:
        return int(self.basis.shape[-1])

    @property
    def fewest_df(self) -> float:
        return float(self._robust_df[0].min()) if self.is_robust or self.probed else math.inf

    def method(self, *, is_guarded: bool) -> tuple[str, str]:
        return ("hc2", "row_variances") if is_guarded else ("hc2" if self.is_robust else "classical", "")

    def can_take(self, known: Ints) -> Mask:
        part = self.basis[known]
        is_sound = np.linalg.eigvalsh(part.mT @ part)[:, 0] > _LEAST_KEPT
        is_sound &= known.shape[1] > self.width + 1
        is_sound[is_sound] = self.taken(known[is_sound])._leverage.max(axis=-1) < 1 - DELICATE
        return np.asarray(is_sound)

    def taken(self, known: Ints) -> "SharedDesign":
        part = self.basis[known]
        change = np.linalg.inv(np.linalg.cholesky(part.mT @ part))
        return replace(
            self,
            basis=part @ change.mT,
            tested=change @ self.tested,
            probed=[change @ functions for functions in self.probed],
            whole=change @ self.whole,
        )

    def residuals(self, values: Floats) -> Floats:
        centred = self._centred(values)
        return np.asarray(centred - centred @ self.basis @ self.basis.mT)

    def tests(self, values: Floats) -> Tests:
        n = values.shape[-1]
        centred = self._centred(values)
        residuals = self.residuals(values)
        squares = residuals * residuals
        df = n - self.width
        variance = squares.sum(axis=-1) / df
        is_settled = (variance > DELICATE**2 * np.vecdot(values, values) / n) & self._has_df
        relative = squares / (1 - self._leverage[..., None, :]) / np.where(is_settled, variance, 1)[..., None]
        own = _covariances(relative, self.loadings)
        is_settled &= _eigenvalues(own)[..., 0] > DELICATE
        is_guarded = self._is_shown_off(relative, residuals, df) & is_settled
        is_robust = (is_guarded | self.is_robust) & is_settled
        count = self.tested.shape[-1]
        covariance = np.where(is_robust[..., None, None], own, np.eye(count))
        covariance *= np.where(is_settled, variance, np.nan)[..., None, None]
        first = self.tested[..., :1]
        estimate = (centred @ (self.basis @ first))[..., 0]
        std_error = np.sqrt(covariance[..., 0, 0]) * np.linalg.norm(first, axis=-2)
        if count == 1:
            wald = ((estimate - self.null_value) / std_error) ** 2
        else:
            effects = (centred @ self.loadings)[..., None]
            wald = np.sum(effects * np.linalg.solve(covariance, effects), axis=(-2, -1))
        robust_df, factor = self._robust_df
        return Tests(
            estimate=np.where(self.has_estimate, estimate, np.nan),
            std_error=np.where(self.has_estimate, std_error, np.nan),
            f=wald / count * np.where(is_robust, factor, 1),
            df=count,
            den_df=np.where(is_robust, robust_df, df),
            is_guarded=is_guarded,
            is_settled=is_settled,
        )

    def _centred(self, values: Floats) -> Floats:
        return values - values.mean(axis=-1, keepdims=True) if self.has_intercept else values

    def _loadings(self, functions: Floats) -> Floats:
        return np.asarray(self.basis @ np.linalg.qr(functions)[0])

    def _is_shown_off(self, relative: Floats, residuals: Floats, df: int) -> Mask:
        is_shown = np.zeros(relative.shape[:-1], dtype=bool)
        if not self.probed:
            return is_shown
        sizes = evidence.sizes_off([_eigenvalues(_covariances(relative, each)) for each in self._probed_sets])
        some = sizes.is_any
        ratios = relative @ self._probes**2
        probe_df = np.broadcast_to(self._probe_df, ratios.shape)[some]
        heaviest = np.broadcast_to(self._heaviest, ratios.shape)[some]
        kurtosis = shapes(residuals[some])[1]
        chances = evidence.chances(ratios[some], np.full(probe_df.shape, df), probe_df, kurtosis, heaviest)
        small, large = sizes.of(some).shown(*chances)
        is_shown[some] = (small | large).any(axis=-1)
        return is_shown

    @cached_property
    def _leverage(self) -> Floats:
        return np.asarray(np.einsum("...ij,...ij->...i", self.basis, self.basis))

    @cached_property
    def _probed_sets(self) -> list[Floats]:
        return [self._loadings(functions) for functions in self.probed]

    @cached_property
    def _probes(self) -> Floats:
        """The loadings of each probed function on its own."""
        functions = np.concatenate(self.probed, axis=-1)
        return np.asarray(self.basis @ (functions / np.linalg.norm(functions, axis=-2, keepdims=True)))

    @cached_property
    def _heaviest(self) -> Floats:
        """As SandwichDf has it for one fit."""
        return np.asarray(np.max(self._probes**2 / (1 - self._leverage)[..., None], axis=-2, keepdims=True))

    @cached_property
    def _probe_df(self) -> Floats:
        return np.stack([self._df(self._probes[..., [k]]) for k in range(self._probes.shape[-1])], axis=-1)

    @cached_property
    def _robust_df(self) -> tuple[Floats, Floats]:
        """And the factor on Wald's statistic."""
        df = self._df(self.loadings)
        return df, df / (df + self.tested.shape[-1] - 1)

    @cached_property
    def _has_df(self) -> Mask:
        sets = [self.loadings, *self._probed_sets, self._loadings(self.whole)]
        return np.asarray(np.all([self._df(each) > DELICATE for each in sets if each.shape[-1] > 1], axis=0))

    def _df(self, loadings: Floats) -> Floats:
        """Of HC2, as SandwichDf has them for one fit. With so few columns, the overlap is a sum over their pairs."""
        count = loadings.shape[-1]
        scores = loadings / np.sqrt(1 - self._leverage)[..., None]
        lengths = np.einsum("...ij,...ij->...i", scores, scores)
        overlap = np.sum((_products(scores).mT @ self._basis_products) ** 2, axis=(-2, -1))
        own = np.vecdot(1 - 2 * self._leverage, lengths**2)
        return np.asarray(count * (count + 1) / 2 / (own + overlap) - count + 1)[..., None]

    @cached_property
    def _basis_products(self) -> Floats:
        return _products(self.basis)


def shared_design(question: Question, finding: Finding) -> SharedDesign | None:
    """None where the outcomes have to be fitted one by one."""
    design = question.design
    n = question.sample.n
    is_small = design.p <= _MOST_COLUMNS and n * design.p**2 <= _MOST_CELLS
    if not is_small or question.standard_errors not in ("classical", "hc2") or finding.kind not in ("term", "model"):
        return None
    if n <= design.p + 1:
        return None
    fit = fit_linear(design, np.cos(np.arange(n)))  # only its design is used
    if fit.basis.has_aliased or fit.solution.leverage.max() > 1 - DELICATE:
        return None
    rows = design.matrix.rows(np.arange(n))
    bread = fit.solution.inverse_root
    probed = [] if question.keeps_errors or question.test == "pearson" else evidence.tested_functions(question, fit)
    return SharedDesign(
        basis=rows @ bread,
        design_rows=rows,
        has_intercept=design.intercept,
        tested=(_tested(question, fit, finding) @ bread).T,
        null_value=finding.null_value,
        has_estimate=math.isfinite(finding.estimate),
        is_robust=question.standard_errors == "hc2",
        probed=[(functions @ bread).T for functions in probed],
        whole=(fit.basis.all_but_intercept() @ bread).T,
    )


def _tested(question: Question, fit: LinearFit, finding: Finding) -> Functions:
    if finding.kind == "model":
        return fit.basis.all_but_intercept()
    term = next(term for term in fit.design.terms.terms if term_name(term) == finding.term)
    if math.isfinite(finding.estimate):
        return terms.averaged_effect(fit.design, term)
    return terms.hypothesis(fit.basis, term, question.spec.sum_of_squares)


def _eigenvalues(matrices: Floats) -> Floats:
    return matrices[..., 0] if matrices.shape[-1] == 1 else np.asarray(np.linalg.eigvalsh(matrices))


def _products(columns: Floats) -> Floats:
    """Of every pair."""
    return np.asarray(np.einsum("...i,...j->...ij", columns, columns).reshape(*columns.shape[:-1], -1))


def _covariances(variances: Floats, loadings: Floats) -> Floats:
    """Outcomes × functions × functions, if each row has its own variance."""
    count = loadings.shape[-1]
    return np.asarray((variances @ _products(loadings)).reshape(*variances.shape[:-1], count, count))
