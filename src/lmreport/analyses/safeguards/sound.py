"""Let the findings, and all that is asked of the model, rest on a fit whose errors hold."""

import math
from collections.abc import Callable

from msgspec import Struct

from lmreport.analyses.parts import describe, findings, pictures
from lmreport.analyses.parts.answers import answers
from lmreport.analyses.parts.contrast_findings import with_contrasts
from lmreport.analyses.parts.lead_picture import with_lead_picture
from lmreport.analyses.parts.term_table import term_table
from lmreport.analyses.question import Question
from lmreport.copying import replace
from lmreport.design.fixed import Design
from lmreport.inference.fit import Fit
from lmreport.inference.infer import JointTest
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Versus
from lmreport.results.exhibits import Exhibits
from lmreport.results.findings import Finding, Safeguard
from lmreport.results.records import ABSENT


class Sound(Struct, frozen=True, kw_only=True):
    """The same fixed part as the model as written, with errors that hold."""

    kind: str
    fit: Fit
    error_rate: float = ABSENT
    names: list[str] = []
    formula: str = ""
    is_refitted: bool = False
    versus: Versus | None = None  # of models that differ in their random terms, which no Wald test compares
    is_applied: bool | None = None  # by default, unless the spec keeps the errors as written


def safeguarded(
    analysis: Analysis, question: Question, sound: Sound | None, findings_of: Callable[[Fit], list[Finding]]
) -> Analysis:
    """`findings_of` gives a fit's findings but that of `versus`."""
    if not sound:
        return analysis
    found = [*findings_of(sound.fit), *_of_versus(analysis, question, sound)]
    answered = replace(answers(question, sound.fit, with_versus=False), versus=analysis.answers.versus)
    written = with_contrasts(analysis.findings, analysis.answers, question.alpha)
    robust = with_contrasts(found, answered, question.alpha)
    if {(f.kind, f.term) for f in written} - {(f.kind, f.term) for f in robust}:
        return analysis  # too few rows for the sound test; the caution about the residuals stays
    safeguard = Safeguard(
        kind=sound.kind,
        is_applied=not question.keeps_errors if sound.is_applied is None else sound.is_applied,
        written=written,
        sound=robust,
        error_rate=sound.error_rate,
        names=sound.names,
        formula=sound.formula,
        is_refitted=sound.is_refitted,
        is_singular=bool(sound.formula) and sound.fit.summary().singular,
    )
    if not safeguard.is_applied:
        return replace(analysis, safeguard=safeguard)
    return replace(
        analysis,
        findings=found,
        safeguard=safeguard,
        answers=answered,
        exhibits=with_lead_picture(_redrawn(analysis, question, sound.fit), question, sound.fit),
    )


def term_findings(question: Question, fit: Fit) -> list[Finding]:
    table = term_table(question, fit)
    return findings.of_terms(table.terms, table.curves, fit.errors.method, question.alpha)


def added_terms(question: Question, fit: Fit) -> JointTest | None:
    """Wald's test of what the model adds to that of `versus`. None if their random parts differ."""
    smaller = question.smaller
    if not smaller or set(smaller.random) != set(question.formula.random):
        return None
    functions = fit.basis.restrictions(fit.basis_of(Design(smaller.fixed, question.sample)))
    test = fit.joint_test(functions)
    return test if math.isfinite(test.statistic) else None


def _of_versus(analysis: Analysis, question: Question, sound: Sound) -> list[Finding]:
    fit = sound.fit
    if sound.versus:
        return findings.of_versus(sound.versus, fit.method, question.alpha)
    written = analysis.answers.versus
    if not written or not (test := added_terms(question, fit)):
        return [finding for finding in analysis.findings if finding.kind == "versus"]
    symbol = "χ²" if math.isinf(test.den_df) else "F"
    own = replace(written, symbol=symbol, statistic=test.statistic, df=test.all_df, p_value=test.p_value)
    return findings.of_versus(own, fit.method, question.alpha)


def _redrawn(analysis: Analysis, question: Question, fit: Fit) -> Exhibits:
    """The curves and means with the intervals of the sound fit. A band for new observations needs one variance."""
    exhibits = analysis.exhibits
    alpha = question.alpha
    if question.outcome:  # it draws from the fit that the findings rest on
        return exhibits
    if analysis.family == "simple_regression":
        return replace(exhibits, scatters=[pictures.straight_line(fit, alpha, exhibits.scatters[0].marks)])
    factors = describe.leading_factors(fit.design)
    fitted = pictures.of_cells(fit, describe.cells(factors, fit.response, alpha), alpha).fitted if factors else None
    return replace(exhibits, fitted=fitted, scatters=pictures.scatters(fit, alpha))
