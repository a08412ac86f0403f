"""One step at a time: from a table to the next, with a record of what it did."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from msgspec import Struct

from lmreport.copying import replace
from lmreport.data.tables.cells import column_name
from lmreport.data.tables.stack import heading
from lmreport.errors import refusal, under_key
from lmreport.formula.rules import spell_rule, with_literals
from lmreport.formula.syntax import Quoted
from lmreport.preparation import columns
from lmreport.preparation.averaging import averaged
from lmreport.preparation.evaluation import Evaluation
from lmreport.preparation.joining import joined
from lmreport.preparation.stacking import stacked
from lmreport.preparation.table import PreparedTable
from lmreport.preparation.values import Labels, as_cells, is_missing
from lmreport.results.preparation import WITHHELD, AnyStep, Derived, Kept, Rule, Size
from lmreport.spec import Spec, Variable
from lmreport.spec.ids import copied_columns, ids_in, is_plainly_id, valued_columns
from lmreport.spec.rule_labels import id_literals
from lmreport.spec.usage import Action, used_columns


class Setting(Struct, frozen=True, kw_only=True):
    """What every step of one spec shares."""

    spec: Spec
    folder: Path  # from which paths are given
    private: frozenset[str]
    used: Collection[str]

    @classmethod
    def of(cls, spec: Spec, folder: Path) -> "Setting":
        return cls(spec=spec, folder=folder, private=ids_in(spec), used=used_columns(spec))


def advance(table: PreparedTable, action: Action, setting: Setting) -> tuple[PreparedTable, AnyStep]:
    step = action.step
    with under_key(*action.key):
        if step.keep:
            return kept(table, step.keep, action.number, setting)
        if step.average:
            return averaged(table, step.average, action.number)
        if step.join:
            return joined(table, step.join, action.number, setting.folder, setting.used)
        if not step.stack:
            return _derived(table, action, setting)
        stack = step.stack.model_copy(update={"columns": [heading(table, name) for name in step.stack.columns]})
        return stacked(table, stack, action.number, hides_columns=stack.names_to in setting.private)


def kept(table: PreparedTable, text: str, number: int, setting: Setting) -> tuple[PreparedTable, Kept]:
    evaluation = Evaluation(text, table)
    holds, is_unknown = evaluation.condition()
    evaluation.refuse_unlisted(holds)
    left = int(np.count_nonzero(holds))
    unknown = int(np.count_nonzero(is_unknown))
    if not left:
        lacking = f" ({unknown:,} of them lack a value that it needs)" if unknown else ""
        cause = f"None of the {table.n_rows:,} rows meets the rule '{text}'{lacking}."
        raise refusal(
            cause,
            "A rule says which rows to keep. Check its direction, its values and their units.",
            reason="none_left",
        )
    record = Kept(
        number=number,
        left=Size(rows=left),
        rule=_public(evaluation, setting),
        excluded=table.n_rows - left - unknown,
        unknown=unknown,
    )
    return table.take(holds), record


def _derived(table: PreparedTable, action: Action, setting: Setting) -> tuple[PreparedTable, Derived]:
    name = action.name
    if not name or name != column_name(name):
        raise refusal(f"'{name}' cannot be the name of a column.", "Give it a name without extra spaces.")
    evaluation = Evaluation(action.rule, table)
    node, kind = evaluation.typing.value(evaluation.tree)
    values = evaluation.values(node)
    evaluation.refuse_unlisted(~is_missing(values))
    missing = int(np.count_nonzero(is_missing(values)))
    if missing == table.n_rows:
        raise refusal(
            f"The rule '{action.rule}' gives no row a value.",
            "Check its columns, and their `missing`.",
            reason="none_left",
        )
    variable = table.variables.get(name, Variable())
    if name in table.headers:
        variable = columns.applied(variable, values)
    if isinstance(values, Labels) and name in setting.private and copied_columns(evaluation.tree):
        values = replace(values, is_ordered=True)  # so that the spelling of a withheld label changes no numbering
    is_from_id = any(is_plainly_id(source, table.variables) for source in valued_columns(evaluation.tree))
    if is_from_id and kind == "number" and name in setting.private and not variable.type:
        variable = variable.model_copy(update={"type": "id"})
    result = table.with_computed(name, as_cells(values, kind), variable)
    if copies := table.copies:
        is_stacked = not copies.stacked.isdisjoint(evaluation.kinds)
        names = copies.stacked | {name} if is_stacked else copies.stacked - {name}
        result = replace(result, copies=replace(copies, stacked=names))
    record = Derived(
        number=action.number,
        left=Size(rows=table.n_rows),
        name=name,
        replaces=name in table.headers,
        rule=_public(evaluation, setting, name),
        missing=missing,
        outside=evaluation.outside,
        short_sums=int(np.count_nonzero(evaluation.short_sums & ~is_missing(values))),
    )
    return result, record


def _public(evaluation: Evaluation, setting: Setting, name: str = "") -> Rule:
    hidden = id_literals(evaluation.tree, setting.private, setting.spec.variables, name)
    tree = with_literals(evaluation.tree, {each.literal.place: Quoted(WITHHELD) for each in hidden})
    return Rule(text=spell_rule(tree), kinds=dict(evaluation.kinds))
