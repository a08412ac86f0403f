"""Read and check a response that is yes or no, a count or a rating."""

from collections.abc import Mapping, Sequence

import numpy as np

from lmreport.analyses.catalogue import METHODS, OPTIONAL_KEYS, OUTCOME_TESTS
from lmreport.analyses.preparing import kinds
from lmreport.arrays import Floats
from lmreport.data.columns import Factor, Numeric, Sample
from lmreport.data.sample import select_sample
from lmreport.data.tables.cells import Coded
from lmreport.data.tables.numerals import number_in
from lmreport.data.tables.table import Table
from lmreport.data.unchosen import with_unchosen_levels
from lmreport.design.outcome import COUNTING_TESTS, Outcome
from lmreport.design.transforms import Transform
from lmreport.errors import UserError, listing, refusal
from lmreport.formula.terms import Atom, Formula
from lmreport.spec import AnalysisSpec, Variable
from lmreport.spec.usage import usage

_ANSWERS = ("yes", "no", "y", "n", "true", "false", "0", "1", "是", "否")
_FIRST_ROWS = 1000
_FEW_ROWS = 5  # so few measurements may take just two values by chance
_LARGEST_OFFSET = 80.0

Variables = Mapping[str, Variable]


def chosen_test(spec: AnalysisSpec, table: Table, variables: Variables) -> str | None:
    """The test that the response itself calls for, if any."""
    used = usage(spec)
    response = used.formula.response
    if not response or spec.is_of_measurement:
        return None
    if response.function == "cbind":
        return "logistic"
    if not response.is_column or not _has_only_keys_of("mcnemar" if spec.subject else "logistic", spec):
        return None
    name = response.columns[0]
    try:
        if _is_plainly_measured(name, spec, table, variables):
            return None
        sample = select_sample(table, kinds.wanted(spec, "logistic", used, table, variables), variables, spec.chosen)
    except UserError:  # the test for measurements says what is wrong
        return None
    factor = sample.factor(name)
    are_words = not all(number_in(level) is not None for level in factor.levels)
    is_yes_or_no = len(factor.levels) == 2 and (are_words or tuple(factor.levels) == ("0", "1") or sample.n > _FEW_ROWS)
    if spec.subject:
        conditions = [len(sample.factor(each).levels) for each in used.formula.fixed.columns]
        return "mcnemar" if is_yes_or_no and conditions == [2] and not used.formula.random else None
    if is_yes_or_no:
        return "logistic"
    is_listed = bool(variables.get(name, Variable()).levels) or _is_ordered_in_file(name, table, by_codes=False)
    return "ordinal" if len(factor.levels) > 2 and are_words and is_listed else None


def _has_only_keys_of(test: str, spec: AnalysisSpec) -> bool:
    foreign = OPTIONAL_KEYS - METHODS[test].keys
    asks_for_reml = spec.estimation == "reml" and "estimation" in spec.model_fields_set
    return not asks_for_reml and all(getattr(spec, key) == AnalysisSpec.model_fields[key].default for key in foreign)


def _is_plainly_measured(name: str, spec: AnalysisSpec, table: Table, variables: Variables) -> bool:
    declared = variables.get(name, Variable())
    if declared.unit or declared.type in ("numeric", "date"):
        return True
    if spec.chosen or table.kind_of(name, variables) != "numeric":
        return False
    first = table.measure(name, variables).values[:_FIRST_ROWS]
    return len(np.unique(first[np.isfinite(first)])) > 2


def _is_ordered_in_file(name: str, table: Table, *, by_codes: bool) -> bool:
    cells = table.cells(name)
    return (isinstance(cells, Coded) and cells.ordered) or (by_codes and bool(getattr(cells, "value_labels", None)))


def check_keys(spec: AnalysisSpec, test: str, formula: Formula) -> None:
    if test not in OUTCOME_TESTS:
        return _refuse_their_notation(spec, test, formula)
    assert formula.response
    if spec.estimation == "reml" and "estimation" in spec.model_fields_set:
        raise refusal(f"'{test}' has no REML fit.", "Remove 'estimation', or choose 'ml' or 'firth'.", "estimation")
    if formula.response.function == "cbind" and test != "logistic":
        raise refusal(f"'{test}' takes one column as its response.", "For cbind(…), write 'test: logistic'.", "formula")
    if test == "ordinal" and not formula.fixed.terms:
        raise refusal("An ordinal model needs a predictor.", "Add one to the formula.", "formula")
    if spec.quadrature and not formula.random:
        raise refusal("Without a random term there is nothing to integrate.", "Remove 'quadrature'.", "quadrature")
    is_one_intercept = len(formula.random) == 1 and not formula.random[0].effects.terms
    if (spec.quadrature or 1) > 1 and not is_one_intercept:
        raise refusal("Quadrature integrates only a single random intercept.", "Remove 'quadrature'.", "quadrature")
    if formula.random and spec.standard_errors in ("hc2", "hc3"):
        cause = f"A model with random terms has no '{spec.standard_errors}' errors."
        raise refusal(cause, "Remove 'standard_errors', or use 'cluster'.", "standard_errors")
    return _check_absorbing(spec, test, formula) if spec.absorb else None


def _check_absorbing(spec: AnalysisSpec, test: str, formula: Formula) -> None:
    if test != "poisson":
        other = "'test: poisson' with 'cluster', which allows for extra spread" if test in COUNTING_TESTS else None
        raise refusal(
            f"'{test}' takes no 'absorb': with an effect for each of many small groups, its fit is biased.",
            f"Use {other or f'a random term, (1 | {spec.absorb[0]})'}. A column with few levels can go in the formula.",
            "absorb",
        )
    if not formula.fixed.terms:
        raise refusal("With 'absorb' there is no intercept to test.", "Add a predictor to the formula.", "formula")
    if formula.random:
        raise refusal("A model with random terms takes no 'absorb'.", "Move those columns into the formula.", "absorb")
    if spec.count or spec.estimation == "firth":
        key = "count" if spec.count else "estimation"
        raise refusal(f"'{key}' does not go with 'absorb'.", "Move the absorbed columns into the formula.", key)
    if not spec.cluster and spec.standard_errors == "classical":
        raise refusal(
            "A Poisson model with absorbed effects needs errors that do not take its variance on trust.",
            "Add 'cluster' with the column of the units that are followed over time. "
            "If the rows are independent, add `standard_errors: hc2`.",
            "absorb",
        )


def _refuse_their_notation(spec: AnalysisSpec, test: str, formula: Formula) -> None:
    if formula.response and formula.response.function == "cbind":
        raise refusal(f"'{test}' cannot take cbind(…).", "For events among trials, write 'test: logistic'.", "formula")
    if formula.offsets:
        raise refusal(
            f"'{test}' cannot take an offset.",
            "For rates, write 'test: poisson' or 'test: negative-binomial'. "
            "For a measurement, subtract it left of the ~.",
            "formula",
        )
    if spec.estimation == "firth":
        cause = f"Firth's penalty does not apply to '{test}'."
        raise refusal(cause, f"Remove 'estimation', or choose one of {listing(OUTCOME_TESTS)}.", "estimation")


def is_yes_or_no(formula: Formula, sample: Sample) -> bool:
    """Such labels are no one's name, even in a column that is named like an id, as `volunteer` is."""
    assert formula.response
    column = sample.columns[formula.response.columns[0]]
    return isinstance(column, Factor) and all(level.casefold() in _ANSWERS for level in column.levels)


def with_cases(sample: Sample, formula: Formula, frequencies: Floats | None, absorbed: Sequence[str]) -> Sample:
    """Without the rows that have a frequency of 0, no trial, or an absorbed level in which nothing was counted."""
    assert formula.response
    has_cases = np.ones(sample.n, dtype=bool) if frequencies is None else frequencies > 0
    if formula.response.function == "cbind":
        has_cases &= _counts(formula.response, sample).any(axis=0)
    if absorbed and (counts := _counts(formula.response, sample)[0]).any():
        for factor in map(sample.factor, absorbed):
            has_cases &= np.bincount(factor.codes, counts)[factor.codes] > 0
    if not has_cases.any():
        raise refusal(
            "Every row stands for 0 cases, so nothing can be tested.",
            "Check the counts and 'where'.",
            reason="none_left",
        )
    return sample if has_cases.all() else sample.take(has_cases)


def read(
    test: str,
    formula: Formula,
    sample: Sample,
    table: Table,
    variables: Variables,
    frequencies: Floats | None,
    empty_rows: int,
) -> Outcome:
    atom = formula.response
    assert atom
    others = None
    levels: tuple[str, ...] = ()
    if atom.function == "cbind":
        values, others = _counts(atom, sample)
    elif test in COUNTING_TESTS:
        (values,) = _counts(atom, sample)
    else:
        factor = _two_levels(atom, sample) if test == "logistic" else _ordered_levels(atom, sample, table, variables)
        values = factor.codes.astype(float)
        levels = tuple(factor.levels)
    outcome = Outcome(
        test=test,
        values=values,
        others=others,
        frequencies=frequencies,
        offset=_offset(formula, sample),
        levels=levels,
        unused_levels=_unused_levels(atom, sample, table, variables) if levels else (),
        empty_rows=empty_rows,
    )
    _require_variation(outcome, atom)
    return outcome


def _counts(atom: Atom, sample: Sample) -> Floats:
    values = Transform(atom, sample).values
    whole = np.rint(values)  # a count may be computed, as share * trials
    is_valid = ((np.abs(values - whole) <= 1e-9) & (whole >= 0) & (whole < 1e12)).all(axis=0)
    if not is_valid.all():
        row = int(np.argmin(is_valid))
        shown = " and ".join(f"{value:.15g}" for value in values[:, row])
        remedy = (
            "Write cbind(events, trials - events), with whole numbers from 0 up."
            if len(values) > 1
            else "Counts are whole numbers from 0 up. For a rate, give the count and add offset(log(time)); "
            "for a measurement, use 'test: regression'."
        )
        raise refusal(
            f"'{atom.text}' is {shown} in row {sample.row_numbers[row]}, which is no count.",
            remedy,
            reason="not_a_count",
            column=atom.text,
        )
    return whole


def _as_factor(atom: Atom, sample: Sample) -> tuple[Factor, Floats | None]:
    """With its distinct numbers, if it is numeric."""
    column = sample.columns[atom.columns[0]]
    if atom.is_column and isinstance(column, Factor):
        return column, None
    values = column.values if atom.is_column and isinstance(column, Numeric) else Transform(atom, sample).values[0]
    is_one = values == 1
    if is_one.any() and not is_one.all() and (is_one | (values == 0)).all():  # the usual case needs no sorting
        return Factor(atom.text, is_one.astype(np.intp), ("0", "1")), np.array([0.0, 1.0])
    distinct, codes = np.unique(values, return_inverse=True)
    return Factor(atom.text, codes, tuple(f"{value:z.15g}" for value in distinct)), distinct


def _two_levels(atom: Atom, sample: Sample) -> Factor:
    factor, _ = _as_factor(atom, sample)
    if len(factor.levels) > 2:
        raise refusal(
            f"A logistic model needs a response of two values, but '{atom.text}' has {len(factor.levels):,}.",
            "For a share, write cbind(events, others). For ordered levels, use 'test: ordinal'. "
            "To join levels, give them one name under `levels`.",
            reason="level_count",
            column=atom.text,
        )
    return factor


def _ordered_levels(atom: Atom, sample: Sample, table: Table, variables: Variables) -> Factor:
    factor, numbers = _as_factor(atom, sample)
    name = atom.columns[0]
    if numbers is not None:
        if (numbers != np.rint(numbers)).any():
            raise refusal(
                f"'{atom.text}' holds {numbers[numbers != np.rint(numbers)][0]:.15g}, which is not a whole number.",
                "If its values are ordered categories, list its `levels` under `variables`. "
                "For a measurement, use 'test: regression'.",
                reason="not_a_count",
                column=atom.text,
            )
        return factor
    is_listed = variables.get(name, Variable()).levels or _is_ordered_in_file(name, table, by_codes=True)
    if not is_listed and any(number_in(level) is None for level in factor.levels):
        raise refusal(
            f"'{name}' holds words, and nothing says in which order they come.",
            "Under `variables`, list its `levels` from the lowest to the highest.",
            reason="no_order",
            column=name,
        )
    return factor


def _unused_levels(atom: Atom, sample: Sample, table: Table, variables: Variables) -> list[str]:
    name = atom.columns[0]
    column = sample.columns[name]
    if not atom.is_column or not isinstance(column, Factor):
        return []
    listed = with_unchosen_levels(sample, name, table, variables).factor(name).levels
    return [level for level in listed if level not in column.levels]


def _offset(formula: Formula, sample: Sample) -> Floats | None:
    if not formula.offsets:
        return None
    total: Floats = np.sum([Transform(atom, sample).values[0] for atom in formula.offsets], axis=0)
    if np.abs(total).max() > _LARGEST_OFFSET:
        row = int(np.abs(total).argmax())
        raise refusal(
            f"The offset is {total[row]:.6g} in row {sample.row_numbers[row]}, which is too large for a logarithm.",
            "An exposure enters by its logarithm, as in offset(log(time)).",
            reason="not_computable",
        )
    return total


def _require_variation(outcome: Outcome, atom: Atom) -> None:
    if len(outcome.levels) == 1:
        cause = f"'{atom.text}' is '{outcome.levels[0]}' in all analysed rows"
    elif not outcome.rarer_total:
        cause = f"'{atom.text}' has no event, or nothing but events, in the analysed rows"
    elif outcome.is_count and outcome.offset is None and not np.ptp(outcome.values):
        cause = f"'{atom.text}' is {outcome.values[0]:.0f} in all analysed rows"
    else:
        return
    raise refusal(
        f"{cause}, so nothing can be tested.", "Check the column and 'where'.", reason="no_variation", column=atom.text
    )
