"""Whether a formula, its keys and its data suit the test."""

from collections.abc import Collection, Sequence

from lmreport.analyses.catalogue import METHODS, OPTIONAL_KEYS, OUTCOME_TESTS
from lmreport.data.columns import Sample
from lmreport.design.fixed import Design, is_factor
from lmreport.design.transforms import Transform
from lmreport.errors import Problem, UserError, listing, refusal
from lmreport.formula.syntax import Name, spell
from lmreport.formula.terms import Formula
from lmreport.inference.contrasts import Plan
from lmreport.inference.means import Request
from lmreport.spec import AnalysisSpec

_OF_TABLES = (
    ("by", None, "It groups a 'describe'. To repeat this analysis in each level, write 'split'."),
    ("summary", "auto", "It chooses between the mean and the median in a 'describe'."),
    ("term", None, "It names what a family collects. To lead with a term, write 'focus'."),
    ("adjust", "holm", "It is for a family or a correlation matrix. 'compare' and 'contrasts' have their own."),
)


def check_formula(spec: AnalysisSpec, test: str, formula: Formula) -> None:
    method = METHODS[test]
    fixed = formula.fixed
    if formula.random and test not in ("mixed", *OUTCOME_TESTS):
        raise refusal(f"'{test}' cannot take a random term.", "Write 'test: mixed'.", "formula")
    fits = (
        _suits_response(test, formula)
        and (bool(formula.random) or test != "mixed")
        and len(fixed.atoms) in method.counts
        and (fixed.intercept or (method.is_free and bool(fixed.terms)))
        and (method.is_free or len(fixed.atoms) == len(fixed.columns) or method.predictors == "numeric")
        and (method.predictors != "numeric" or not any(a.function == "poly" or a.is_forced_factor for a in fixed.atoms))
    )
    if not fits:
        raise refusal(f"The formula '{formula.text}' does not suit '{test}'.", f"Write {method.example}.", "formula")
    takes_numbers = method.predictors != "categorical" or test == "repeated-anova"
    if not takes_numbers and (odd := [atom.text for atom in fixed.atoms if not atom.is_column]):
        remedy = "Use the plain column, or 'regression' or 'ancova'."
        raise refusal(f"'{test}' compares groups, but {listing(odd)} is a number.", remedy, "formula")
    if test == "mcnemar" and formula.response and spec.count:
        raise refusal("A count of pairs needs both answers in one row.", "Write ~ before + after.", "count")
    if test == "mcnemar" and not formula.response:
        if spec.subject:
            raise refusal("With '~ before + after' each row is one pair.", "Remove 'subject'.", "subject")
    elif "subject" in method.keys and bool(spec.subject) != bool(fixed.terms):
        if fixed.terms:
            cause = f"'{test}' must know which rows belong together; it never pairs by row order."
            raise refusal(cause, "Name the column of subjects with the key 'subject'.", "test")
        raise refusal("With '~ 1' each row is one subject.", "Remove 'subject'.", "subject")
    if spec.subject in fixed.columns:
        raise refusal(
            f"'{spec.subject}' is both the subject and a predictor.", "Remove it from the formula.", "formula"
        )


def _suits_response(test: str, formula: Formula) -> bool:
    if test != "mcnemar":
        return bool(formula.response) == (test != "chi-square")
    if not formula.response:
        return len(formula.fixed.atoms) == 2
    return formula.response.is_column and len(formula.fixed.atoms) == 1


def check_keys(spec: AnalysisSpec, test: str) -> None:
    """A key that the test would ignore is a mistake, unless it only spells out the default."""
    chosen = "" if spec.test else ", which follows from this formula"
    if spec.margin and "contrasts" in METHODS[test].keys:
        remedy = "Give it to a contrast, as in `contrasts: [{id: same, of: {arm: {new: 1, old: -1}}, margin: 2}]`."
        raise refusal(f"'margin' needs one difference to test, which '{test}'{chosen} does not name.", remedy, "margin")
    problems = [
        Problem(
            f"'{key}' does not apply to '{test}'{chosen}.",
            f"Remove it, or choose a test that takes it: {listing(n for n, m in METHODS.items() if key in m.keys)}.",
            (key,),
        )
        for key in sorted(OPTIONAL_KEYS - METHODS[test].keys)
        if getattr(spec, key) != AnalysisSpec.model_fields[key].default
    ]
    for key, default, needed in _OF_TABLES:
        if getattr(spec, key) != default:
            problems.append(Problem(f"'{key}' does not apply to a single '{test}'.", needed, (key,)))
    if spec.df_method == "kenward-roger" and spec.estimation == "ml":
        problems.append(Problem("Kenward and Roger's method needs REML.", "Remove 'estimation: ml'.", ("df_method",)))
    if test == "pearson" and abs(spec.null_value) >= 1:
        problems.append(Problem("A correlation's null value lies between -1 and 1.", "Correct it.", ("null_value",)))
    if problems:
        raise UserError(*problems)


def check_errors(spec: AnalysisSpec, test: str, formula: Formula) -> None:
    named = spec.standard_errors if "standard_errors" in spec.model_fields_set else None
    if spec.cluster and named in ("classical", "hc2", "hc3"):
        cause = f"'standard_errors: {named}' would ignore 'cluster'."
        raise refusal(cause, "Remove one of the two, or choose 'cr2' or 'cr1'.", "standard_errors")
    if named in ("cr1", "cr2") and not spec.cluster:
        raise refusal(f"'{named}' needs clusters.", "Name their column with the key 'cluster'.", "standard_errors")
    if test == "mixed" and named in ("hc2", "hc3", "cr1"):
        cause = f"A mixed model has no '{named}' errors."
        raise refusal(cause, "Remove 'standard_errors'. With 'cluster' its errors are CR2.", "standard_errors")
    if test == "mixed" and spec.cluster and spec.versus:
        cause = "The likelihood-ratio test of 'versus' cannot allow for 'cluster'."
        raise refusal(cause, "Remove 'cluster': the errors are then clustered where the data call for it.", "versus")
    if spec.absorb and not formula.fixed.intercept:
        raise refusal("The absorbed effects hold the intercept.", "Remove the '0 +' or '- 1'.", "formula")
    if spec.absorb and spec.predict:
        cause = "A prediction depends on the absorbed effects, which are not estimated one by one."
        raise refusal(cause, "Remove 'predict', or move the absorbed columns into the formula.", "predict")
    if both := [name for name in spec.absorb if formula.response and name in formula.response.columns]:
        raise refusal(f"'{both[0]}' is the response.", "Remove it from 'absorb'.", "absorb")


def check_absorbed(design: Design, compared: Sequence[Request], planned: Sequence[Plan]) -> None:
    """Without a term of its own in the formula, an absorbed effect would be taken for zero."""
    asked = [("compare", request.factor.columns) for request in compared]
    asked += [("contrasts", [each.column for each in plan.of]) for plan in planned if plan.of]
    for key, columns in asked:
        if factors := design.absorbing(columns):
            raise refusal(
                f"The effect of {listing(columns)} is part of the absorbed effects of '{factors[0]}'.",
                "Ask about what varies within its levels, or about an interaction, as a contrast of two variables. "
                "If this is the question, use 'cluster' in place of 'absorb'.",
                key,
                reason="confounded",
            )


def check_levels(test: str, formula: Formula, sample: Sample) -> None:
    if METHODS[test].two_levels and formula.response and formula.fixed.columns:
        factor = sample.factor(formula.fixed.columns[0])
        if len(factor.levels) > 2:
            raise refusal(
                f"'{test}' compares two levels, but '{factor.name}' has {listing(factor.levels)}.",
                "Keep two with 'where', or choose a test for several groups.",
                "formula",
                reason="level_count",
                column=factor.name,
            )
    if sample.n < 2 and test != "chi-square":
        raise refusal(
            "Only one row is left to analyse.", "Check the file, 'where' and the missing values.", reason="too_few"
        )


def check_ids(formula: Formula, sample: Sample, ids: Collection[str]) -> None:
    """A slope along an id means nothing, and its range would give labels away."""
    for atom in formula.atoms:
        for name in atom.columns:
            if name in ids and not is_factor(atom, sample):
                raise refusal(
                    f"'{name}' is an id, but the formula uses it as a number.",
                    f"To allow for whose rows they are, write (1 | {spell(Name(name))}). "
                    "If it is a quantity, give it `type: numeric` under `variables`.",
                    "formula",
                )


def check_response(response: Transform | None, n: int) -> None:
    if response and len(response.values) > 1:
        raise refusal(f"The response '{response.atom.text}' has several columns.", "Use one number for each row.")
    if response and (response.is_constant or response.values.std() <= 1e-15 * response.magnitude().min()):
        raise refusal(
            f"'{response.atom.text}' is {response.values[0, 0]:.12g} in all {n:,} analysed rows, "
            "so nothing can be tested.",
            "Check the column and 'where'.",
            reason="no_variation",
            column=response.atom.text,
        )


def check_sidedness(spec: AnalysisSpec, test: str, design: Design) -> None:
    is_sided = spec.alternative != "two-sided" or spec.null_value != 0
    if test == "regression" and is_sided and not (design.intercept and design.p == 2):
        raise refusal(
            "This regression's headline is the overall F test, which has no direction and no null value.",
            "Remove 'alternative' and 'null_value'; they need an intercept and just one other coefficient.",
            "alternative" if spec.alternative != "two-sided" else "null_value",
        )
