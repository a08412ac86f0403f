"""Work out the sandwich that an analysis uses, and withdraw the findings that its clusters cannot support."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmreport.analyses import fitting
from lmreport.analyses.question import Question
from lmreport.analyses.safeguards.evidence import is_seen
from lmreport.analyses.safeguards.sound import Sound
from lmreport.arrays import Floats, Ints
from lmreport.copying import replace
from lmreport.errors import UserError, refusal
from lmreport.fits.linear import LinearFit
from lmreport.formula.terms import Term, term_name
from lmreport.inference import terms
from lmreport.inference.coefficients import parts_of
from lmreport.inference.fit import Fit
from lmreport.inference.infer import estimate_each
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Finding
from lmreport.results.records import ABSENT
from lmreport.results.sandwich import BothErrors, Clusters, Sandwich, SandwichSteps

if TYPE_CHECKING:
    from lmreport.fits.mixed import LinearMixedFit

    Linear = LinearFit | LinearMixedFit

_METHODS = ("hc2", "hc3", "cr1", "cr2")
_MOST_LISTED = 8
_FEW_CLUSTERS = 200


class Pulls(NamedTuple):
    """A coefficient's error is the sum of `weights` times the rows' errors, whose variances are 1 / `precisions`."""

    weights: Floats
    residuals: Floats
    precisions: Floats | float | None  # None where the rows are correlated


def with_sandwich(analysis: Analysis, question: Question, fit: "Linear", sound: Sound | None) -> Analysis:
    """`fit` is the model as written. If it has no sandwich, its safeguard may."""
    if fit.errors.method in _METHODS:
        lone = _decided_alone(analysis, question, fit)
        sandwich = _worked(analysis, question, fit, fit, question.spec.cluster, lone)
        analysis = replace(analysis, sandwich=sandwich, findings=_valid_findings(analysis, question, lone))
        return _without_test_of_slopes(analysis) if lone else analysis
    if sound and analysis.safeguard and sound.fit.errors.method in _METHODS:
        name = sound.names[0] if sound.names else None
        return replace(analysis, sandwich=_worked(analysis, question, fit, sound.fit, name, []))
    return analysis


def too_few_clusters(question: Question) -> UserError:
    assert question.clusters
    return refusal(
        f"The {len(question.clusters.levels):,} clusters of '{question.clusters.name}' are too few to test any term: "
        "a test needs more clusters than it has coefficients, and several at each level that it compares.",
        "Check that 'cluster' names the independent units. If it does, only more of them can give a test.",
        "cluster",
        reason="too_few",
    )


def _decided_alone(analysis: Analysis, question: Question, fit: "Linear") -> list[Term]:
    """Where one cluster alone decides an estimate, its residuals cannot tell the error, which comes out too small."""
    if not question.clusters:
        return []
    if not (judged := _with_leverages(question, fit)):
        return []
    ss_type = terms.usable_type(fit.basis, question.spec.sum_of_squares)
    tested = [term for term, row in zip(fit.design.terms.terms, analysis.model.terms, strict=True) if row.df]
    return [term for term in tested if not is_seen(judged.estimates, terms.hypothesis(judged.basis, term, ss_type))]


def _with_leverages(question: Question, fit: "Linear") -> Fit | None:
    """With CR2 errors, and without weights, which have no say in whether a cluster decides alone."""
    assert question.clusters
    if not isinstance(fit, LinearFit) or (fit.errors.method == "cr2" and question.weights is None):
        return fit
    if fit.errors.method == "cr1" and len(question.clusters.levels) > _FEW_CLUSTERS:
        return None
    spec = question.spec.model_copy(update={"standard_errors": "cr2"})
    try:
        return fitting.least_squares(replace(question, spec=spec, weights=None))
    except UserError:  # too many absorbed levels
        return None


def _valid_findings(analysis: Analysis, question: Question, untested: list[Term]) -> list[Finding]:
    if not question.clusters:
        return analysis.findings
    names = set(map(term_name, untested))
    kept_by_versus = {frozenset(term) for term in question.smaller.fixed.terms} if question.smaller else set()

    def stands(finding: Finding) -> bool:
        if finding.kind == "versus":
            return finding.symbol != "F" or all(frozenset(term) in kept_by_versus for term in untested)
        if finding.kind == "curve":
            return names.isdisjoint(finding.variables)
        return finding.term not in names if finding.kind == "term" else not names

    findings = list(filter(stands, analysis.findings))
    if all(finding.kind == "versus" for finding in findings):
        raise too_few_clusters(question)
    refuse_questions_about(untested, question)
    return findings


def refuse_questions_about(untested: list[Term], question: Question) -> None:
    """These terms are decided by one cluster alone."""
    columns = {name for term in untested for atom in term for name in atom.columns}
    asked = [("compare", request.factor.columns[0]) for request in question.requests]
    asked += [("contrasts", each.column) for plan in question.contrasts for each in plan.of]
    for key, column in asked:
        if question.clusters and column in columns:
            raise refusal(
                f"A single '{question.clusters.name}' decides some differences between the levels of '{column}', "
                "so they have no valid standard error.",
                "Remove that comparison, or merge levels until each has several clusters.",
                key,
                reason="too_few",
            )


def _without_test_of_slopes(analysis: Analysis) -> Analysis:
    """A cluster that alone decides its group's level would also decide its slope."""
    return replace(
        analysis,
        alternatives=replace(analysis.alternatives, parallel_slopes=None),
        cautions=[caution for caution in analysis.cautions if caution.code != "unequal_slopes"],
    )


def _worked(
    analysis: Analysis, question: Question, written: "Linear", fit: Fit, name: str | None, untested: list[Term]
) -> Sandwich:
    codes = _codes(question, written, name) if name else None
    clusters = (name, codes) if name and codes is not None else None
    return worked_sandwich(analysis, fit, _usual(question, written), partial(_rows, written), clusters, untested)


def worked_sandwich(
    analysis: Analysis,
    fit: Fit,
    usual_root: Floats,
    pulls_on: Callable[[Floats], Pulls],
    clusters: tuple[str, Ints] | None,
    untested: list[Term],
) -> Sandwich:
    """`fit` has the sandwich. `pulls_on` takes a linear function, and `clusters` are a name and the rows' codes."""
    codes = clusters[1] if clusters else None
    columns = fit.design.columns
    tested = [j for j in np.flatnonzero(fit.basis.is_kept).tolist() if j >= fit.hidden_columns]
    tested = [j for j in tested if columns[j].term not in untested]
    leading = next((finding.term for finding in analysis.findings if finding.kind == "term"), "")
    first = sorted(tested, key=lambda j: (not columns[j].term, term_name(columns[j].term) != leading))[:_MOST_LISTED]
    rows = dict(zip(first, _side_by_side(fit, usual_root, first), strict=True))
    usable = [j for j in first if columns[j].term == columns[first[0]].term and rows[j].ratio > 0]
    if analysis.safeguard:
        # The steps are to show why the usual error misleads, so they take the one that it misses most.
        usable.sort(key=lambda j: -round(abs(math.log(rows[j].ratio)), 6))
    return Sandwich(
        method=fit.errors.method,
        clusters=_described(*clusters) if clusters else None,
        steps=_steps(rows[usable[0]], pulls_on(fit.basis.to_user[usable[0]]), codes) if usable else None,
        coefficients=[rows[j] for j in sorted(rows) if columns[j].term or not untested],
        decided_alone=[[atom.text for atom in term] for term in untested],
    )


def _codes(question: Question, fit: "Linear", name: str) -> Ints:
    groupings = {} if isinstance(fit, LinearFit) else {block.groups.name: block.groups for block in fit.solved.blocks}
    return (groupings.get(name) or question.sample.factor(name)).codes


def _described(name: str, codes: Ints) -> Clusters:
    sizes = np.bincount(codes)
    return Clusters(name=name, count=len(sizes), smallest=int(sizes.min()), largest=int(sizes.max()))


def _usual(question: Question, fit: "Linear") -> Floats:
    """The root of the model's own covariance."""
    if fit.errors.method not in _METHODS:
        return fit.estimates.covariance_root
    if isinstance(fit, LinearFit):
        return fit.solution.estimates().covariance_root
    own = fit.solved.mixed.estimates(question.spec.df_method).covariance_root
    return np.eye(fit.design.p)[:, fit.basis.is_kept] @ own


def _side_by_side(fit: Fit, usual_root: Floats, columns: list[int]) -> list[BothErrors]:
    functions = fit.basis.to_user[columns]
    values = estimate_each(fit.estimates, functions, np.ones(len(columns), dtype=bool))
    usual = np.linalg.norm(functions @ usual_root, axis=1)
    ratios = values.std_error / np.where(usual > 0, usual, np.nan)
    return [
        BothErrors(
            parts=parts_of(fit.design, fit.design.columns[j]),
            estimate=values.estimate[k],
            usual_error=usual[k],
            std_error=values.std_error[k],
            ratio=ratios[k],
            df=values.df[k],
        )
        for k, j in enumerate(columns)
    ]


def _rows(fit: "Linear", function: Floats) -> Pulls:
    if isinstance(fit, LinearFit):
        solution = fit.solution
        precisions = 1.0 if solution.weights is None else solution.weights
        direction = solution.inverse_root @ (function @ solution.inverse_root)
        return Pulls(solution.matrix.times(direction) * precisions, solution.residuals, precisions)
    # Within a cluster, σ² V⁻¹ times the marginal residuals is the weighted conditional residuals.
    mixed = fit.solved.mixed
    root = mixed.estimates("satterthwaite").covariance_root / mixed.sigma
    weights = mixed.fixed @ (root @ (function[fit.basis.is_kept] @ root))
    return Pulls(weights if mixed.weights is None else weights * mixed.weights, fit.response - fit.fitted, None)


def _steps(coefficient: BothErrors, rows: Pulls, codes: Ints | None) -> SandwichSteps:
    def by_cluster(values: Floats) -> Floats:
        return values if codes is None else np.bincount(codes, values).astype(float)

    plain_sum = float(np.sum(by_cluster(rows.weights * rows.residuals) ** 2))
    shares = None if rows.precisions is None else by_cluster(rows.weights**2 / rows.precisions)
    return SandwichSteps(
        coefficient=coefficient,
        plain_sum=plain_sum,
        variance=coefficient.std_error**2,
        correction=coefficient.std_error**2 / plain_sum if plain_sum else math.nan,
        heaviest_share=ABSENT if shares is None else float(shares.max() / shares.sum()),
    )
