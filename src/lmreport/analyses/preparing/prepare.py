"""From an analysis's keys and a table to a Question."""

from collections.abc import Mapping

import numpy as np

from lmreport.analyses import catalogue
from lmreport.analyses.preparing import categories, contrasts, kinds, outcomes, requests, rules, units
from lmreport.analyses.preparing.rows import rows_of
from lmreport.analyses.preparing.schedule import scheduled
from lmreport.analyses.preparing.settings import Predictors
from lmreport.analyses.preparing.subjects import complete_subjects
from lmreport.analyses.question import Question
from lmreport.arrays import Floats, Mask
from lmreport.copying import replace
from lmreport.data.columns import Numeric, Sample
from lmreport.data.sample import select_sample
from lmreport.data.tables import Table
from lmreport.design.fixed import Design
from lmreport.design.transforms import Transform
from lmreport.errors import refusal, under_key
from lmreport.formula.terms import term_name
from lmreport.spec import AnalysisSpec, Variable
from lmreport.spec.ids import is_plainly_id
from lmreport.spec.usage import usage


def prepare(
    spec: AnalysisSpec,
    table: Table,
    variables: Mapping[str, Variable],
    alpha: float,
    private: frozenset[str],
    *,
    individuals: bool = True,
    seeks_ids: bool = True,
    usual_test: str = "",
    left_out: Mask | None = None,
) -> Question:
    """`usual_test` counts as named by the spec, unless that or the response calls for another.

    `left_out` marks the rows of the table that `same_rows` takes away.
    """
    if usual_test and not spec.test:
        spec = spec.model_copy(update={"test": outcomes.chosen_test(spec, table, variables) or usual_test})
    used = usage(spec)
    formula = used.formula
    in_file = kinds.kinds_in_file(spec, used, table, variables)
    categorical = [
        atom.is_forced_factor or (atom.is_column and in_file[atom.columns[0]] != "numeric")
        for atom in formula.fixed.atoms
    ]
    test = spec.test or outcomes.chosen_test(spec, table, variables) or catalogue.choose(formula, categorical, spec)
    rules.check_formula(spec, test, formula)
    outcomes.check_keys(spec, test, formula)
    is_of_outcome = test in catalogue.OUTCOME_TESTS
    sample = select_sample(table, kinds.wanted(spec, test, used, table, variables), variables, spec.chosen)
    own_rows = sample.n
    if left_out is not None:
        sample = sample.take(~left_out[sample.positions])
    selected_rows = sample.n
    if is_of_outcome:
        sample = outcomes.with_cases(sample, formula, weights_of(spec, sample), spec.absorb)
        sample = replace(sample, frequencies=weights_of(spec, sample))
    sample = units.with_distinct_units(spec, used, sample)
    complete_rows = sample.n
    subjects = None
    if not spec.test and categorical == [True] and len(sample.factor(formula.fixed.columns[0]).levels) == 2:
        test = test if spec.compare or spec.contrasts or spec.focus else catalogue.for_two_levels(test)
    rules.check_keys(spec, test)
    rules.check_ids(formula, sample, [name for name in private if is_plainly_id(name, variables)])
    kinds.ask_about_codes(spec, used, sample, variables)
    rules.check_errors(spec, test, formula)
    rules.check_levels(test, formula, sample)
    expected = None
    if test == "chi-square":
        sample, expected = categories.counted(spec, used, sample, table, variables, private)
    schedule = None
    if test == "mmrm":
        sample, schedule = scheduled(spec, formula, sample, table, variables)
    elif spec.subject:
        sample, subjects = complete_subjects(spec, sample, formula)
    if test == "mcnemar":
        sample = categories.with_two_answers(formula, sample, table, variables)
    points = requests.points(spec, formula, sample, private)
    labelled = sample
    sample = replace(sample.without_labels(private), shows_extremes=individuals, absorbed=spec.absorb)
    with under_key("formula"):
        is_measured = not is_of_outcome and test != "mcnemar"
        response = Transform(formula.response, sample) if formula.response and is_measured else None
        outcome = None
        if is_of_outcome:
            empty_rows = selected_rows - sample.n
            answers = labelled if outcomes.is_yes_or_no(formula, labelled) else sample
            outcome = outcomes.read(test, formula, answers, table, variables, sample.frequencies, empty_rows)
        design = Design(formula.fixed, sample)
        while lacking := design.lacking_absorbed_terms():  # the model stays the same
            spec = spec.model_copy(update={"formula": " + ".join([spec.formula, *map(term_name, lacking)])})
            used = usage(spec)
            formula = used.formula
            design = Design(formula.fixed, sample)
        rules.check_response(response, sample.n)
    rules.check_sidedness(spec, test, design)
    predictors = Predictors(design, labelled)
    rows = replace(
        rows_of(spec, sample, private, formula.fixed.columns),
        incomplete_subjects=subjects.incomplete if subjects else 0,
        incomplete_rows=complete_rows - sample.n,
        unshared=own_rows - selected_rows,
    )
    compared = requests.comparisons(spec, predictors)
    planned = contrasts.plans(spec, predictors, used, alpha)
    rules.check_absorbed(design, compared, planned)
    return Question(
        spec=spec,
        test=test,
        usage=used,
        hypothesis=contrasts.hypothesis(spec, alpha),
        rows=rows,
        design=design,
        response=response,
        outcome=outcome,
        weights=weights_of(spec, sample),
        subjects=subjects,
        expected=expected,
        schedule=schedule,
        points=points,
        requests=compared,
        contrasts=planned,
        smaller=requests.smaller(spec, formula),
        repeated_ids=units.repeated_ids(spec, used, sample, table, variables, private) if seeks_ids else [],
    )


def weights_of(spec: AnalysisSpec, sample: Sample) -> Floats | None:
    column = sample.columns.get(spec.count or spec.weights or "")
    if not isinstance(column, Numeric):
        return None
    values = column.values
    is_valid = (values >= 0) & (values == np.floor(values)) & (values < 1e15) if spec.count else values > 0
    if not is_valid.all():
        row = int(np.argmin(is_valid))
        raise refusal(
            f"'{column.name}' is {values[row]:.15g} in {sample.place(row)}.",
            "Counts are whole numbers from 0 up." if spec.count else "Weights must be above 0.",
            "count" if spec.count else "weights",
        )
    return values
