"""All that the section of a table of models reads."""

from collections.abc import Mapping, Sequence
from typing import Literal

from lmreport.findings import cautions
from lmreport.findings.side_by_side import coefficients, facts, notes
from lmreport.findings.side_by_side.choices import choice_of
from lmreport.findings.side_by_side.followed import followed, has_shared_level
from lmreport.results.analysis import Analysis
from lmreport.results.findings import Finding
from lmreport.results.model_table import ModelTable, Step, TabledModel
from lmreport.results.records import Record
from lmreport.spec.model_table import TableSpec

Scale = Literal["coefficient", "odds_ratio", "rate_ratio", "ratio_of_means", "log_odds", "log_rate", "log_mean"]
_POOLING = ("classical", "likelihood-ratio", "boundary-likelihood-ratio", "satterthwaite", "kenward-roger")
_OF_LEAST_SQUARES = ("anova", "ancova", "regression")


class Column(Record, frozen=True, kw_only=True):
    model: TabledModel
    kind: str  # of model
    scale: Scale
    errors: str
    weights: str  # the column
    is_by_grouping: bool  # its clusters are a grouping of its random terms
    step: Step | None
    test: Finding | None


class Compared(Record, frozen=True, kw_only=True):
    larger: str
    smaller: str
    test: Finding
    is_at_boundary: bool
    is_conservative: bool  # variances lie at the edge of their range, and nothing allows for it
    pools_variances: bool  # which the smaller model, a Welch's test, keeps apart


class Untested(Record, frozen=True, kw_only=True):
    kind: str  # the obstacle
    steps: list[Step]


class Lacking(Record, frozen=True, kw_only=True):
    model: str
    name: str  # a column


class Given(Record, frozen=True, kw_only=True):
    cell: coefficients.Cell
    scale: str  # unless the one before has the same


class OfResponse(Record, frozen=True, kw_only=True):
    column: Column  # the first that has it
    models: list[str]


class Size(Record, frozen=True, kw_only=True):
    n: int
    models: list[str]


class Layout(Record, frozen=True, kw_only=True):
    columns: list[Column]
    has_one_response: bool
    has_one_kind: bool
    has_one_scale: bool
    has_one_choice: bool  # of rows, by `where`
    has_same_rows: bool
    has_cases: bool  # some rows stand for several
    sizes: list[Size]
    names_errors: bool  # in a row
    common_errors: str  # for the note, unless they are classical
    shows_intervals: bool
    shows_errors: bool
    shows_p_values: bool
    has_ratios: bool
    lines: list[coefficients.Line]
    followed: coefficients.Line | None
    follows_shared_level: bool
    followed_in: list[Given]
    followed_responses: list[OfResponse]  # if the models that have the coefficient differ in them
    held: list[facts.Held]
    spreads: list[facts.Spread]
    measures: list[facts.Measure]
    notes: list[notes.Note]
    compared: list[Compared]
    untested: list[Untested]
    untested_nested: list[Untested]  # a reader looks for their test
    methods: list[str]  # of the steps' tests
    lacking: list[Lacking]  # for which rows were dropped
    narrowed: list[str]  # the models that have given up rows to `same_rows`
    cautioned: list[str]
    doubted: list[str]  # their intervals are as specified, though the data speak against them


def decide(
    table: ModelTable, analyses: Mapping[str, Analysis], entry: TableSpec, ids: frozenset[str], alpha: float
) -> Layout:
    """The levels of `ids` are numbered anew in each model, so they get no rows."""
    models = table.models
    setups = {model.name: analyses[model.name].setup for model in models}
    numbered = {each.columns[0] for setup in setups.values() for each in setup.variables.values() if each.levels}
    hidden = {*entry.controls, *numbered.intersection(ids)}
    columns = [_column(model, table, analyses[model.name], entry) for model in models]
    lines = coefficients.lines(models, setups, entry, hidden)
    measures = facts.measures(models)
    lacking = {name: model for model, setup in setups.items() for name, count in setup.rows.dropped.items() if count}
    tabled = {name: analyses[name] for name in setups}
    line = followed(lines, tabled)
    errors = {column.errors for column in columns}
    return Layout(
        columns=columns,
        has_one_response=_are_alike([_response(analyses[model.name]) for model in models]),
        has_one_kind=_are_alike([column.kind for column in columns]),
        has_one_scale=_are_alike([column.scale for column in columns]),
        has_one_choice=_are_alike([choice_of(analyses[model.name]) for model in models]),
        has_same_rows=_are_alike([model.rows_as for model in models]),
        has_cases=any(model.cases != model.n for model in models),
        sizes=[
            Size(n=n, models=[model.name for model in models if model.n == n])
            for n in dict.fromkeys(model.n for model in models)
        ],
        names_errors=len(errors) > 1,
        common_errors=columns[0].errors if len(errors) == 1 and errors != {"classical"} else "",
        shows_intervals="interval" in entry.show,
        shows_errors="std_error" in entry.show,
        shows_p_values="p_value" in entry.show,
        has_ratios=entry.ratios and any(analyses[model.name].outcomes.outcome for model in models),
        lines=lines,
        followed=line,
        follows_shared_level=line is not None and has_shared_level(line, tabled),
        followed_in=_given(line, columns) if line else [],
        followed_responses=_responses(line, columns, analyses) if line else [],
        held=facts.held(models, analyses, hidden),
        spreads=facts.spreads(models, analyses),
        measures=measures,
        notes=notes.of_coefficients(models, analyses, lines, has_ratios=entry.ratios) + notes.of_fit(models, measures),
        compared=[_compared(column.step, column.test, table) for column in columns if column.step and column.test],
        untested=_untested(table.steps),
        untested_nested=_untested([step for step in table.steps if step.larger]),
        methods=list(dict.fromkeys(_method(finding) for finding in table.findings)),
        lacking=[Lacking(model=model, name=name) for name, model in lacking.items()],
        narrowed=[name for name, setup in setups.items() if setup.rows.unshared],
        cautioned=[model.name for model in models if cautions.shown(analyses[model.name], alpha)],
        doubted=[model.name for model in models if notes.is_doubtful(analyses[model.name])],
    )


def _responses(
    line: coefficients.Line, columns: Sequence[Column], analyses: Mapping[str, Analysis]
) -> list[OfResponse]:
    having = [column for cell, column in zip(line.cells, columns, strict=True) if cell.kind == "tested"]
    responses = [_response(analyses[column.model.name]) for column in having]
    alike: dict[int, list[Column]] = {}
    for column, response in zip(having, responses, strict=True):
        alike.setdefault(responses.index(response), []).append(column)
    found = [OfResponse(column=same[0], models=[each.model.name for each in same]) for same in alike.values()]
    return found if len(found) > 1 else []


def _given(line: coefficients.Line, columns: Sequence[Column]) -> list[Given]:
    given = []
    last = ""
    for cell, column in zip(line.cells, columns, strict=True):
        if cell.kind == "tested":
            scale = "" if column.scale == last else column.scale
            given.append(Given(cell=cell, scale=scale))
            last = column.scale
    return given


def _untested(steps: Sequence[Step]) -> list[Untested]:
    return [
        Untested(kind=kind, steps=[step for step in steps if step.obstacle == kind])
        for kind in dict.fromkeys(step.obstacle for step in steps if step.obstacle)
    ]


def _column(model: TabledModel, table: ModelTable, analysis: Analysis, entry: TableSpec) -> Column:
    step = next((step for step in table.steps if step.name == model.name), None)
    is_profiled = model.has_profile_intervals and model.errors == "wald"
    return Column(
        model=model,
        kind="least_squares" if model.test in _OF_LEAST_SQUARES else model.test.replace("-", "_"),
        scale=_scale(model, analysis, entry),
        errors="profile" if is_profiled else model.errors.replace("-", "_"),
        weights=analysis.setup.settings.get("weights", ""),
        is_by_grouping=any(model.clusters and each.name == model.clusters.name for each in analysis.random.groupings),
        step=step,
        test=next((finding for finding in table.findings if step and finding.term == step.term), None),
    )


def _scale(model: TabledModel, analysis: Analysis, entry: TableSpec) -> Scale:
    if not (outcome := analysis.outcomes.outcome):
        return "coefficient"
    if model.test in ("logistic", "ordinal"):
        return "odds_ratio" if entry.ratios else "log_odds"
    if outcome.offsets:
        return "rate_ratio" if entry.ratios else "log_rate"
    return "ratio_of_means" if entry.ratios else "log_mean"


def _response(analysis: Analysis) -> object:
    """With the event, since odds are those of one level."""
    outcome = analysis.outcomes.outcome
    return analysis.setup.response, outcome.event if outcome and analysis.setup.test == "logistic" else ""


def _compared(step: Step, test: Finding, table: ModelTable) -> Compared:
    smaller = step.reference if step.larger == step.name else step.name
    model = next(each for each in table.models if each.name == smaller)
    is_welch = model.errors == "welch" or model.test.startswith("welch")
    return Compared(
        larger=step.larger,
        smaller=smaller,
        test=test,
        is_at_boundary=test.method == "boundary-likelihood-ratio",
        is_conservative=bool(step.variances_added) and test.method == "likelihood-ratio",
        pools_variances=is_welch and test.method in _POOLING,
    )


def _method(finding: Finding) -> str:
    return "student" if (finding.method, finding.symbol) == ("classical", "t") else finding.method.replace("-", "_")


def _are_alike(values: Sequence[object]) -> bool:
    return all(value == values[0] for value in values)
