"""The section on preparing the data: the flow from the rows read to those analysed, and the derived variables."""

from collections.abc import Iterator, Sequence
from typing import Literal

from lmreport.findings.family import lacks_outcomes
from lmreport.findings.preparation import Amount, StepTeller, ToldStep
from lmreport.findings.rule_phrases import Phrase
from lmreport.results.analysis import Analysis
from lmreport.results.family import Family
from lmreport.results.matrix import CorrelationMatrix
from lmreport.results.preparation import Derived, Size
from lmreport.results.records import Record

_MOST_STAGES = 7  # in one diagram, so that it fits a page; an analysis's branch counts as one
_MOST_LOSSES = 22  # likewise; a box is as tall as two
_MOST_COLUMNS_NAMED = 3


class Loss(Record, frozen=True, kw_only=True):
    """On the way to an analysis, averaging and stacking stand among these, with what they leave."""

    kind: Literal["for_reason", "by_rule", "unjudged", "lacking", "unshared", "incomplete", "averaged", "stacked"]
    amount: Amount
    reason: str = ""
    phrase: Phrase | None = None
    columns: list[str] = []
    their_rows: int = 0  # if the amount is of people who have several


class Stage(Record, frozen=True, kw_only=True):
    kind: Literal["read", "combined", "left", "averaged", "stacked", "analysed", "analysed_in"]
    amount: Amount
    losses: list[Loss] = []  # on the way to it
    met: Phrase | None = None  # a rule that left out no row
    names: list[str] = []
    count: int = 0  # of files, or of stacked columns
    analyses: list[int] = []


class Diagram(Record, frozen=True, kw_only=True):
    name: str
    stages: list[Stage]
    branches: list[Stage]  # from the last stage, if the analyses differ in their rows
    is_continued: bool


class Section(Record, frozen=True, kw_only=True):
    diagrams: list[Diagram]
    joins: list[ToldStep]
    derived: list[ToldStep]
    scores: list[ToldStep]
    has_item_labels: bool
    lacks_outcomes: bool  # the members of a family lose further rows
    drops_subjects: bool  # likewise
    keeps_untested: bool  # a family's count includes subsets that have no test
    has_pairwise_rows: bool  # a matrix's pairs lose further rows


def section(teller: StepTeller, analyses: Sequence[Analysis]) -> Section:
    told = list(teller.steps())
    files = teller.account.files
    first = Stage(kind="combined" if files > 1 else "read", amount=teller.amount(teller.account.read), count=files)
    stages = [first, *filter(None, (_stage(step) for step in told if not step.only_for))]
    ends = _ends(teller, analyses, [step for step in told if step.only_for])
    scores = [step for step in told if step.items]
    diagrams = _diagrams([*stages, *ends], []) if len(ends) == 1 else _diagrams(stages, ends)
    changes_rows = any(stage.losses or stage.kind in ("averaged", "stacked") for stage in (*stages, *ends))
    members = [row for each in analyses if isinstance(each.details, Family) for row in each.details.family]
    return Section(
        diagrams=list(diagrams) if changes_rows else [],
        joins=[step for step in told if step.kind == "joined" and step.names],
        derived=[step for step in told if isinstance(step.step, Derived)],
        scores=scores,
        has_item_labels=any(item.label for score in scores for item in score.items),
        lacks_outcomes=any(map(lacks_outcomes, analyses)),
        drops_subjects=any("incomplete_subjects" in row.cautions for row in members),
        keeps_untested=any(row.failure and row.subset for row in members),
        has_pairwise_rows=any(map(_has_pairwise_rows, analyses)),
    )


def _has_pairwise_rows(analysis: Analysis) -> bool:
    matrix = analysis.details
    return isinstance(matrix, CorrelationMatrix) and any(pair.n < analysis.setup.n for pair in matrix.correlations)


def _stage(told: ToldStep) -> Stage | None:
    if told.kind == "averaged":
        losses = [Loss(kind="lacking", amount=told.unknown, columns=told.by)] if told.unknown else []
        return Stage(kind="averaged", amount=told.left, losses=losses, names=told.by)
    if told.kind == "stacked":
        return Stage(kind="stacked", amount=told.left, count=len(told.names))
    if told.kind != "kept":
        return None
    losses = []
    if told.excluded:
        kind: Literal["for_reason", "by_rule"] = "for_reason" if told.reason else "by_rule"
        losses.append(
            Loss(kind=kind, amount=told.excluded, reason=told.reason, phrase=told.phrase, their_rows=told.their_rows)
        )
    if told.unknown:
        losses.append(Loss(kind="unjudged", amount=told.unknown, phrase=told.phrase))
    return Stage(kind="left", amount=told.left, losses=losses, met=None if losses else told.phrase)


def _ends(teller: StepTeller, analyses: Sequence[Analysis], own_steps: Sequence[ToldStep]) -> list[Stage]:
    """Analyses that leave out the same rows for the same reasons share one."""
    ends: list[Stage] = []
    for number, (entry, analysis) in enumerate(zip(teller.spec.analyses, analyses, strict=True), start=1):
        selection = analysis.setup.rows.selection
        amount = teller.amount(Size(rows=analysis.setup.n, people=selection.people if selection else 0))
        losses = [loss for step in own_steps if entry.id in step.only_for for loss in _on_the_way(step)]
        losses += _losses(teller, analysis, teller.size(entry.id))
        if alike := next((end for end in ends if end.amount == amount and end.losses == losses), None):
            alike.analyses.append(number)
        else:
            ends.append(Stage(kind="analysed_in", amount=amount, losses=losses, analyses=[number]))
    return ends if len(ends) > 1 else [Stage(kind="analysed", amount=ends[0].amount, losses=ends[0].losses)]


def _on_the_way(told: ToldStep) -> Iterator[Loss]:
    if stage := _stage(told):
        yield from stage.losses
    if told.kind == "averaged":
        yield Loss(kind="averaged", amount=told.left, columns=told.by)
    elif told.kind == "stacked":
        yield Loss(kind="stacked", amount=told.left, columns=told.names)


def _losses(teller: StepTeller, analysis: Analysis, before: Size) -> Iterator[Loss]:
    rows = analysis.setup.rows
    rule = rows.selection.rule if rows.selection else None
    unknown = rows.selection.unknown if rows.selection else 0
    phrase = teller.phraser.of_condition(rule.text) if rule else teller.phraser.of_choices(rows.where)
    if amount := teller.lost(rows.filtered - unknown, before):
        yield Loss(kind="by_rule", amount=amount, phrase=phrase)
    if amount := teller.lost(unknown, before):
        yield Loss(kind="unjudged", amount=amount, phrase=phrase)
    dropped = list(rows.dropped)
    for columns in [dropped] if len(dropped) > _MOST_COLUMNS_NAMED else [[name] for name in dropped]:
        if amount := teller.lost(sum(rows.dropped[name] for name in columns), before):
            yield Loss(kind="lacking", amount=amount, columns=columns)
    if amount := teller.lost(rows.unshared, before):
        yield Loss(
            kind="lacking" if rows.unshared_lacking else "unshared", amount=amount, columns=rows.unshared_lacking
        )
    if amount := teller.lost(rows.incomplete_rows, before):
        yield Loss(kind="incomplete", amount=amount)


def _pages(pending: list[tuple[Stage, bool]]) -> Iterator[list[tuple[Stage, bool]]]:
    page: list[tuple[Stage, bool]] = []
    for each in pending:
        losses = sum(max(len(stage.losses), 2) for stage, _ in [*page, each])
        if page and (len(page) == _MOST_STAGES or losses > _MOST_LOSSES):
            yield page
            page = []
        page.append(each)
    yield page


def _diagrams(stages: list[Stage], branches: list[Stage]) -> Iterator[Diagram]:
    """One that is continued begins with the stage at which the last ended."""
    start = stages[0]
    pending = [*((stage, False) for stage in stages[1:]), *((branch, True) for branch in branches)]
    for number, shown in enumerate(_pages(pending), start=1):
        trunk = [start, *(stage for stage, is_branch in shown if not is_branch)]
        yield Diagram(
            name="flow" if number == 1 else f"flow-{number}",
            stages=trunk,
            branches=[stage for stage, is_branch in shown if is_branch],
            is_continued=number > 1,
        )
        start = Stage(kind="left", amount=trunk[-1].amount)
