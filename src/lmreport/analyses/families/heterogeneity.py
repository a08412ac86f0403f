"""Whether an effect differs between the subsets of a split. One being significant and another not does not show it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from lmreport.analyses.answer import answer
from lmreport.analyses.catalogue import OUTCOME_TESTS
from lmreport.analyses.families.collecting import leading, with_ratio
from lmreport.analyses.families.members import Members
from lmreport.analyses.families.plan import Place, Plan
from lmreport.analyses.preparing.units import plain_ids
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.data.columns import Numeric
from lmreport.data.tables.cells import MISSING
from lmreport.design.transforms import Transform
from lmreport.errors import UserError
from lmreport.formula.syntax import Name, spell
from lmreport.formula.terms import Atom, Formula, Random, Terms, parse_formula
from lmreport.inference.moments import Moments
from lmreport.inference.null_studies import draw_count, normal_studies, tolerated_rate
from lmreport.inference.nulls import Hypothesis, chi_square_tail, t_critical, t_test
from lmreport.inference.paired_shares import Changes, change_error
from lmreport.inference.ranks import mid_ranks
from lmreport.inference.simulated import share_reaching
from lmreport.models.matrix import is_nested
from lmreport.results.analysis import Worked
from lmreport.results.family import Collected, Crossed, Heterogeneity, Member
from lmreport.results.records import own_fields
from lmreport.spec import AnalysisSpec
from lmreport.spec.outcomes import crossed, in_general, with_outcome
from lmreport.spec.usage import usage

# The model that holds each test and its interaction with the subsets.
_MODELS = {
    **dict.fromkeys(("one-sample-t", "student-t", "welch-t", "welch-anova", "mann-whitney", "kruskal-wallis"), "anova"),
    **dict.fromkeys(("paired-t", "friedman"), "repeated-anova"),
    **{test: test for test in ("anova", "ancova", "regression", "repeated-anova", "mixed", "mmrm", *OUTCOME_TESTS)},
}
_ON_RANKS = ("mann-whitney", "kruskal-wallis", "friedman")
_FEW_DF = 30
# On these scales an estimate's variance hardly depends on its value.
_STEADY_SCALES: dict[str, Callable[[Floats], Floats]] = {
    "correlation": np.arctanh,
    **dict.fromkeys(("chance", "rank_share"), lambda shares: np.arcsin(np.sqrt(shares))),
}


def shared_id(plan: Plan) -> str:
    """An id with values in several subsets, whose estimates are then not independent."""
    assert plan.split
    if plan.split.name in plan.between:
        return ""
    for name in dict.fromkeys([*usage(plan.entry).units, *plain_ids(plan.table, plan.variables)]):
        if name == plan.split.name:
            continue
        with suppress(UserError):  # a column that cannot be read as labels is no id
            if _spans_subsets(plan, [name]):
                return name
    return ""


def _spans_subsets(plan: Plan, columns: Sequence[str]) -> bool:
    """Whether some combination of these columns' labels occurs in several subsets."""
    assert plan.split
    codes = np.array([plan.table.categories(name, plan.variables).codes[plan.sample.positions] for name in columns])
    is_known = (codes != MISSING).all(axis=0)
    if not is_known.any() or codes.max() == 0:
        return False
    _, groups = np.unique(codes[:, is_known], axis=1, return_inverse=True)
    return not is_nested(groups.ravel(), plan.split.codes[is_known])


def heterogeneity(members: Members, collected: Collected, outcome: str, shared_by: str) -> Heterogeneity:
    """`collected` is told with the word outcome."""
    pattern = members.pattern.question
    rows = (members.rows[Place(outcome, k)] for k in range(len(members.plan.subsets)))
    tested = {k: row for k, row in enumerate(rows) if not row.failure}
    untested = Heterogeneity(outcome=outcome, method="untested", subset_count=len(tested), shared_by=shared_by)
    if len(tested) < 2:
        return untested
    # With few events, likelihoods compare the subsets better than standard errors do.
    prefers_model = pattern.test in (*OUTCOME_TESTS, "chi-square") and collected.kind != "contrast"
    if collected.measure != "none" and not shared_by and not prefers_model:
        return _of_estimates(list(tested.values()), collected, pattern.alpha) or untested
    with suppress(UserError):
        return _of_model(members, collected, outcome, list(tested), shared_by) or untested
    return untested


def _of_estimates(rows: list[Member], collected: Collected, alpha: float) -> Heterogeneity | None:
    """Cochran's Q. Where the errors have df, with Welch's correction, as in his analysis of variance."""
    is_paired = collected.measure == "share_change"
    scaled = _of_changes(rows) if is_paired else [_on_working_scale(row, collected, alpha) for row in rows]
    rows = [row for row, (_, error) in zip(rows, scaled, strict=True) if error > 0]
    if len(rows) < 2:
        return None
    values, errors = np.array([each for each in scaled if each[1] > 0]).T
    has_df = all(row.std_error > 0 and row.symbol != "z" for row in rows)
    sizes = np.array([(row.df[-1] if row.df else row.n / 2 - 1) + 1 if has_df else row.n for row in rows])
    observed = Moments(sizes=sizes, means=values - values[0], variances=errors**2 * sizes)
    parts = observed.welch_f()
    df = observed.between_df
    statistic = float(parts.statistic if has_df else parts.weighted * df)
    p_value, errors_kind = _welch_p(observed, alpha) if has_df else (chi_square_tail(statistic, df), "")
    return Heterogeneity(
        outcome=rows[0].outcome,
        method="estimates",
        subset_count=len(rows),
        symbol="F" if has_df else "χ²",
        statistic=statistic,
        df=[df, float(parts.den_df)] if has_df else [df],
        p_value=p_value,
        errors=errors_kind,
        average=_average(rows, sizes - 1, collected, alpha) if has_df and math.isnan(collected.margin) else None,
    )


def _of_changes(rows: list[Member]) -> list[tuple[float, float]]:
    """McNemar's estimates, with errors under one common change. Those of the exact intervals are far too large."""
    tables = []
    for row in rows:
        pairs = row.n_cases or row.n_subjects or row.n
        gained = round(row.statistic)
        tables.append(Changes(gained=gained, lost=gained - round(row.estimate * pairs), pairs=pairs))
    common = sum(each.gained - each.lost for each in tables) / sum(each.pairs for each in tables)
    # Without a changed pair the error can be 0, though one might well have changed.
    errors = [max(change_error(each, common), 1 / each.pairs) for each in tables]
    return [(row.estimate, error) for row, error in zip(rows, errors, strict=True)]


def _on_working_scale(row: Member, collected: Collected, alpha: float) -> tuple[float, float]:
    """An estimate and its standard error, which for a bounded one comes from its interval."""
    if not math.isnan(row.std_error):
        return row.estimate, row.std_error
    values = np.array([row.estimate, row.conf_low, row.conf_high])
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate, low, high = _STEADY_SCALES.get(collected.measure, np.asarray)(values).tolist()
    margins = {"less": [high - estimate], "greater": [estimate - low]}
    margin = max(margins.get(collected.alternative, [high - estimate, estimate - low]))  # an end may be cut off
    error = margin / float(t_critical(math.inf, Hypothesis(alpha, collected.alternative).tail_area))
    return estimate, error if math.isfinite(error) else math.nan


def _welch_p(observed: Moments, alpha: float) -> tuple[float, str]:
    """With many small subsets Welch's approximation rejects too often, and simulated studies take its place."""
    p_value = float(observed.p_values(is_pooled=False))
    if observed.sizes.min() < _FEW_DF and (draws := draw_count(alpha)):
        drawn = np.stack([each.p_values(is_pooled=False) for each in normal_studies(observed, draws)])
        if np.mean(drawn <= alpha, axis=1).max() > tolerated_rate(alpha, draws):
            return share_reaching(-drawn, -p_value), "simulated"
    return p_value, "welch"


def _average(rows: list[Member], df: Floats, collected: Collected, alpha: float) -> Member:
    """Weights by size hold whether or not the effect differs; weights by precision would favour chance small errors."""
    sizes = np.array([row.n_subjects or row.n for row in rows])  # dropout must not move the weights
    shares = sizes / sizes.sum()
    variances = (shares * [row.std_error for row in rows]) ** 2
    estimate = float(shares @ [row.estimate for row in rows])
    own_df = 1 / float(np.sum((variances / variances.sum()) ** 2 / df))
    hypothesis = Hypothesis(alpha, collected.alternative, collected.null_value)
    test = t_test(estimate, math.sqrt(variances.sum()), own_df, hypothesis)
    shared = ("estimate", "std_error", "conf_low", "conf_high", "symbol", "statistic", "df", "p_value", "alternative")
    fields = {name: getattr(test, name) for name in (*shared, "null_value")}
    return with_ratio(
        Member(outcome=rows[0].outcome, subset="", n=sum(row.n for row in rows), **fields), collected.base
    )


def _of_model(
    members: Members, collected: Collected, outcome: str, subsets: list[int], shared_by: str
) -> Heterogeneity | None:
    plan = members.plan
    pattern = members.pattern.question
    assert plan.split
    entry = plan.entry_for(outcome, subsets)
    split = spell(Name(plan.split.name))
    split = split if plan.table.kind_of(plan.split.name, plan.variables) == "categorical" else f"factor({split})"
    if pattern.test == "chi-square":
        model = _of_counts(entry, pattern, split)
    else:
        formula = usage(entry).formula
        formula = replace(formula, random=tuple(_random_terms(plan, formula.random)))
        model = _crossed(entry, formula, pattern, collected, outcome, split)
    if not model:
        return None
    model = replace(model, cluster=shared_by if shared_by and not usage(entry).units else entry.cluster)
    question = plan.ask(crossed(entry, plan.between, own_fields(model)))
    is_ranked = pattern.test in _ON_RANKS
    analysis = answer(_on_ranks(question, plan.split.name) if is_ranked else question)
    if not (finding := leading(analysis, question, "versus" if model.versus else "", outcome)):
        return None
    general = {
        key: in_general(text, outcome) for key in ("formula", "focus", "versus") if (text := getattr(model, key))
    }
    return Heterogeneity(
        outcome=outcome,
        method="ranks" if is_ranked else "interaction",
        subset_count=len(subsets),
        symbol=finding.symbol,
        statistic=finding.statistic,
        df=finding.df,
        p_value=finding.p_value,
        model=replace(model, **general),
        worked=members.way_of(Worked(analysis=analysis, outcome=outcome, finding=finding, crossed=model)),
        errors=finding.method,
        shared_by=shared_by,
    )


def _crossed(
    entry: AnalysisSpec, formula: Formula, pattern: Question, collected: Collected, outcome: str, split: str
) -> Crossed | None:
    """Every coefficient may differ between the subsets, as it does in their own analyses."""
    test = "anova" if pattern.test == "paired-t" and not entry.subject else _MODELS.get(pattern.test)
    if not test or collected.kind == "contrast":
        return None
    model = Crossed(test=test, formula=_with_right_side(formula, _times(formula.fixed, split)))
    if collected.kind in ("term", "curve") or not formula.fixed.terms:
        term = collected.variables[0] if collected.kind == "curve" else collected.term
        return replace(model, focus=":".join(filter(None, [with_outcome(term, outcome) if outcome else term, split])))
    free = parse_formula(entry.versus if collected.kind == "versus" and entry.versus else "~ 1").fixed
    return replace(model, versus=_with_right_side(formula, f"{formula.fixed.spelled()} + {_times(free, split)}"))


def _random_terms(plan: Plan, written: Sequence[Random]) -> Iterator[Random]:
    """A group in several subsets has its own effects in each, as in their own analyses.

    Without them, what varies between a trial's main plots would be tested against the smaller error of its subplots.
    """
    assert plan.split
    split = Atom(spell(Name(plan.split.name)), Name(plan.split.name))
    for term in written:
        recurs = _spans_subsets(plan, [name for atom in term.grouping for name in atom.columns])
        if not (recurs and plan.split.name in plan.between):
            yield term
        if recurs:
            yield replace(term, grouping=(split, *term.grouping))


def _times(terms: Terms, split: str) -> str:
    spelled = terms.spelled()
    return split if not terms.terms else f"({spelled}) * {split}" if " + " in spelled else f"{spelled} * {split}"


def _with_right_side(formula: Formula, fixed: str) -> str:
    assert formula.response
    others = [*formula.spelled_offsets, *(term.text for term in formula.random)]
    return f"{formula.response.text} ~ {' + '.join([fixed, *others])}"


def _of_counts(entry: AnalysisSpec, pattern: Question, split: str) -> Crossed | None:
    """The shares of one factor are compared by chi-square; an association, if one of its factors has two levels."""
    sizes = [len(factor.levels) for factor in pattern.design.factors.values()]
    names = [spell(Name(atom.columns[0])) for atom in usage(entry).formula.fixed.atoms]
    if len(names) == 1:
        return Crossed(test="chi-square", formula=f"~ {names[0]} + {split}")
    if 2 not in sizes:
        return None
    other, response = names if sizes[1] == 2 else names[::-1]
    return Crossed(test="logistic", formula=f"{response} ~ factor({other}) * {split}", focus=f"factor({other}):{split}")


def _on_ranks(question: Question, split: str) -> Question:
    """Each value's place in its own subset, from 0 to 1."""
    codes = question.sample.factor(split).codes
    places = np.empty(len(codes))
    for rows in (codes == code for code in range(codes.max() + 1)):
        places[rows] = (mid_ranks(question.y[rows], question.magnitudes[rows]).values - 0.5) / rows.sum()
    sample = replace(question.sample, columns={"rank": Numeric("rank", places)})
    return replace(question, response=Transform(Atom("rank", Name("rank")), sample))
