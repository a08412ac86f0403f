"""From one member's analysis to its row in the family."""

import math

from lmreport.analyses.catalogue import OUTCOME_TESTS
from lmreport.analyses.question import Question
from lmreport.copying import replace
from lmreport.errors import UserError, listing, refusal
from lmreport.formula.terms import parse_formula
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Answers
from lmreport.results.family import Collected, Measure, Member, MemberRatio, RatioKind
from lmreport.results.findings import Finding
from lmreport.results.records import ABSENT
from lmreport.spec.outcomes import with_outcome

_MEASURES: dict[str, Measure] = {
    "pearson": "correlation",
    "spearman": "correlation",
    "mann-whitney": "chance",
    "wilcoxon": "rank_share",
    "mcnemar": "share_change",
    "chi-square": "risk_difference",
}
_LARGEST_EXPONENT = 700


def leading(analysis: Analysis, question: Question, term: str, outcome: str) -> Finding | None:
    """The finding that the family collects; None if these rows leave it undefined. `term` is as the spec has it."""
    spec = question.spec
    lead = analysis.answers.lead
    if term == "versus":
        if not spec.versus:
            raise refusal("This analysis has no 'versus' to collect.", "Add it, or name a term.", "term")
        return next((finding for finding in analysis.findings if finding.kind == "versus"), None)
    if term and not spec.focus:
        _check_only_term(with_outcome(term, outcome) if outcome else term, question)
    if lead and lead.is_contrast:
        rows = [row.term for row in analysis.answers.contrasts if row.id == lead.name]
        if len(rows) > 1:
            cause = f"The contrast '{lead.name}' has {len(rows)} settings, and a family collects one test."
            raise refusal(cause, "Remove its 'by', and give 'at' one value.", "contrasts")
        return next((f for f in analysis.findings if f.kind == "contrast" and f.term == rows[0]), None)
    own = [finding for finding in analysis.findings if finding.kind not in ("contrast", "versus")]
    if lead and lead.source == "focus":
        own = [finding for finding in own if is_about(finding, lead.name)]
    return own[0] if own else None


def is_about(finding: Finding, term: str) -> bool:
    return term in (finding.variables if finding.kind == "curve" else [finding.term])


def _check_only_term(term: str, question: Question) -> None:
    fixed = question.formula.fixed
    known = [*(atom.text for atom in fixed.atoms), *fixed.columns]
    if term not in known and not set(known) >= set(_columns_of(term)) > set():
        remedy = f"Choose {listing(known[:1])}, or remove 'term'." if known else "Remove 'term'."
        raise refusal(f"'{term}' is not a term of this analysis.", remedy, "term")


def _columns_of(term: str) -> list[str]:
    try:
        return parse_formula(f"~ {term}").fixed.columns
    except UserError:
        return []


def collected(analysis: Analysis, question: Question, finding: Finding, outcome: str) -> Collected:
    measure = measure_of(analysis, finding)
    ratio = _ratio_kind(question, finding, measure)
    response = question.formula.response
    return Collected(
        term=finding.term,
        kind=finding.kind,
        variables=finding.variables,
        measure=measure,
        ratio=ratio,
        base=((response and response.log_base) or math.e) if ratio else ABSENT,
        alternative=finding.alternative,
        null_value=finding.null_value,
        margin=finding.margin,
        is_outcome_a_predictor=outcome in question.formula.fixed.columns and bool(response),
    )


def measure_of(analysis: Analysis, finding: Finding) -> Measure:
    if math.isnan(finding.estimate):
        return "none"
    if measure := _MEASURES.get(analysis.setup.test):
        return measure
    if finding.kind == "contrast":
        return "contrast"
    if len(finding.variables) != 1:
        return "product" if finding.variables else "mean"
    return "difference" if analysis.setup.variables[finding.variables[0]].levels else "slope"


def _ratio_kind(question: Question, finding: Finding, measure: Measure) -> RatioKind:
    if measure not in ("difference", "slope", "product") and not (measure == "contrast" and finding.ratio):
        return ""
    if question.test in OUTCOME_TESTS:
        return "odds" if question.test in ("logistic", "ordinal") else "rate"
    return "geometric" if question.scale.gives_ratios and not _is_elasticity(question, finding) else ""


def _is_elasticity(question: Question, finding: Finding) -> bool:
    """The slope of one logarithm on another is a power, and is read as it stands."""
    response = question.formula.response
    bases = [atom.log_base for atom in question.formula.fixed.atoms if atom.text in finding.variables]
    return response is not None and finding.kind != "contrast" and response.log_base in bases


def with_ratio(row: Member, base: float) -> Member:
    """`base` is nan where estimates give no ratios."""
    if math.isnan(base + row.estimate):
        return row
    exponents = (math.log(base) * value for value in (row.estimate, row.conf_low, row.conf_high))
    estimate, low, high = (math.inf if each > _LARGEST_EXPONENT else math.exp(each) for each in exponents)
    return replace(row, ratio=MemberRatio(estimate=estimate, conf_low=low, conf_high=high, alternative=row.alternative))


def member(question: Question, analysis: Analysis, finding: Finding | None, outcome: str, subset: str) -> Member:
    n = analysis.setup.n
    if not finding:
        return failed(outcome, subset, "perfect" if analysis.family == "perfect" else "untestable", n=n)
    safeguard = analysis.safeguard
    return Member(
        outcome=outcome,
        subset=subset,
        n=n,
        n_subjects=_subject_count(question, analysis),
        n_cases=round(question.weights.sum()) if question.spec.count and question.weights is not None else 0,
        n_groups={grouping.name: grouping.n_groups for grouping in analysis.random.groupings},
        estimate=finding.estimate,
        conf_low=finding.conf_low,
        conf_high=finding.conf_high,
        p_value=finding.p_value,
        std_error=finding.std_error if math.isfinite(finding.std_error) else ABSENT,
        symbol=finding.symbol,
        statistic=finding.statistic,
        df=finding.df,
        method=finding.method,
        alternative=finding.alternative,
        null_value=finding.null_value,
        is_bounded=finding.is_bounded or analysis.setup.test in ("chi-square", "mcnemar"),
        sd=_sd(analysis, outcome),
        safeguard=safeguard.kind if safeguard and safeguard.is_applied else "",
        cautions=list(dict.fromkeys(caution.code for caution in analysis.cautions)),
        answers=_other_answers(analysis.answers, finding),
    )


def _subject_count(question: Question, analysis: Analysis) -> int:
    if analysis.visits:
        return analysis.visits.everyone.n
    return len(question.subjects.rows) if question.subjects else 0


def without_estimate(row: Member) -> Member:
    nan = math.nan
    return replace(row, estimate=nan, conf_low=nan, conf_high=nan, std_error=ABSENT, ratio=None, lacks_levels=True)


def failed(outcome: str, subset: str, failure: str, *, n: int = 0, column: str = "") -> Member:
    return Member(
        outcome=outcome,
        subset=subset,
        n=n,
        estimate=math.nan,
        conf_low=math.nan,
        conf_high=math.nan,
        p_value=math.nan,
        p_adjusted=math.nan,
        failure=failure,
        failed_column=column,
    )


def _sd(analysis: Analysis, outcome: str) -> float:
    """The first variable that is made of the outcome is the response, if that is."""
    variables = analysis.setup.variables.values()
    return next((variable.sd for variable in variables if outcome in variable.columns), ABSENT)


def _other_answers(answers: Answers, finding: Finding) -> Answers | None:
    contrasts = [replace(row, steps=None) for row in answers.contrasts if row.term != finding.term]
    if not (contrasts or answers.comparisons):
        return None
    return Answers(means=answers.means, comparisons=answers.comparisons, letters=answers.letters, contrasts=contrasts)
