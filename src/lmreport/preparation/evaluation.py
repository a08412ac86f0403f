"""The value of a rule in every row of a table."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from lmreport.arrays import Floats, Mask
from lmreport.copying import replace
from lmreport.data.tables.categories import match
from lmreport.data.tables.cells import MISSING, clean, spelled
from lmreport.data.tables.dates import read_date
from lmreport.data.tables.numerals import is_number
from lmreport.errors import UserError, refusal, suggestion
from lmreport.formula.rule_types import Kind, Typing, constants
from lmreport.formula.rules import COMPARISONS, OF_GROUPS, SCORES, columns_in, literals_in, nodes_in, parse_rule
from lmreport.formula.syntax import Apply, Name, Node, Number, Quoted
from lmreport.preparation import arithmetic, columns
from lmreport.preparation.groups import Groups
from lmreport.preparation.lags import earlier_rows
from lmreport.preparation.table import PreparedTable, gathered
from lmreport.preparation.values import EPOCH, Labels, Values, as_labels, in_common, is_missing
from lmreport.spec import Value

Rows = Mask | None  # those whose values matter; None for all
_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "-": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "log": lambda values, base=None: np.log(values) if base is None else np.log(values) / np.log(base),
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
}
_TRUTHS = ("truth", "TRUE", "FALSE", "&", "|", "!", "is", "among", "same", "%in%", "is.na", *COMPARISONS)
_TRUE = Apply("TRUE", ())


class Evaluation:
    def __init__(self, text: str, table: PreparedTable) -> None:
        self.tree = parse_rule(text)
        self.outside = 0
        self.short_sums = np.zeros(table.n_rows, dtype=bool)  # rows where a row_sum lacks an item
        self._text = text
        self._table = table
        self.kinds: dict[str, Kind] = {name: _kind_of(table, name) for name in columns_in(self.tree)}
        self.typing = Typing(self.kinds.__getitem__)
        self._named = [value for node in nodes_in(self.tree) for value in _singled_out(node)]
        self._doubts_lists = False

    def condition(self) -> tuple[Mask, Mask]:
        """The rows where the rule holds, and those of the others where a missing value left it open."""
        node = self.typing.condition(self.tree)
        truths = self.numbers(node)
        holds = truths == 1
        if any(isinstance(each, Apply) and each.head in ("among", "%in%") for each in nodes_in(node)):
            self._doubts_lists = True  # in R's notation a missing value is in no list, which is not to say it failed
            truths = self.numbers(node)
        return holds, np.isnan(truths) & ~holds

    def refuse_unlisted(self, rows: Rows = None) -> None:
        texts = [each.text for each in literals_in(self.tree) if isinstance(each, Quoted)]
        for name in self.kinds:
            columns.refuse_unlisted(self._table, name, rows, [*texts, *self._named])

    def numbers(self, node: Node, rows: Rows = None) -> Floats:
        values = self.values(node, rows)
        assert not isinstance(values, Labels)
        return values

    def values(self, node: Node, rows: Rows = None) -> Values:
        with np.errstate(all="ignore"):
            return self._values(node, rows)

    def _values(self, node: Node, rows: Rows) -> Values:
        n = self._table.n_rows
        match node:
            case Quoted(text):
                return Labels(np.zeros(n, dtype=np.intp), [clean(text)])
            case Number() | Apply(_, ()):
                return np.broadcast_to(np.array(constants(node)[0], dtype=float), n)
            case Apply("day", (Quoted(text),)):
                return np.broadcast_to(_days(text), n)
            case Apply("number" | "date", (Name(name),)):
                return columns.numbers(self._table, name, rows, self._named)
            case Apply("truth", (Name(name),)):
                return columns.truths(self._table, name)
            case Apply("label", (Name(name),)):
                return columns.labels(self._table, name, self._named)
            case Apply(head, arguments) if head in _ARITHMETIC:
                return self._computed(head, arguments, rows)
            case Apply(head, (left, right)) if head in COMPARISONS:
                return arithmetic.compared(head, self.numbers(left, rows), self.numbers(right, rows))
            case Apply("&" | "|" as head, (left, right)):
                return self._logical(float(head == "|"), left, right, rows)
            case Apply("!", (inner,)):
                return 1 - self.numbers(inner, rows)
            case Apply("is" | "among" | "%in%" as head, (subject, listed)):
                return self._membership(head, subject, listed, rows)
            case Apply("same", sides):
                first, second = in_common([self._labels(side, rows) for side in sides])
                return np.where(is_missing(first) | is_missing(second), np.nan, first.codes == second.codes)
            case Apply(head, (inner, *by)) if head in OF_GROUPS:
                return self._of_groups(head, inner, by)
            case Apply("lagged", (inner, time, Number(periods), *by)):
                earlier = earlier_rows(self._groups(by).codes, self.numbers(time), int(periods), self._place)
                return gathered(self.numbers(inner), earlier, np.nan)
            case Apply(head, (Number(needed), *items)) if head in SCORES:
                return self._score(head, needed, items, rows)
        return self._function(node, rows)

    def _function(self, node: Node, rows: Rows) -> Values:
        match node:
            case Apply("is.na", (inner,)):
                return is_missing(self._values(inner, rows)).astype(float)
            case Apply("factor", (inner,)):
                return self._labels(inner, rows)
            case Apply("ifelse", (test, yes, no)):
                return self._choice(self.numbers(test, rows), yes, no, rows)
            case Apply("round", (inner, Number(digits))):
                return arithmetic.rounded(self.numbers(inner, rows), int(digits))
            case Apply("pmin" | "pmax" as head, (skips, *parts)):
                choices = {"pmin": (np.minimum, np.fmin), "pmax": (np.maximum, np.fmax)}
                return reduce(choices[head][skips == _TRUE], (self.numbers(part, rows) for part in parts))
            case Apply("scale", (inner,)):
                centred = Apply("+", (inner, Apply("-", (Apply("group_mean", (inner,)),))))
                return self._computed("/", (centred, Apply("group_sd", (inner,))), rows)
        assert isinstance(node, Apply)
        return self._cut(rows, *node.arguments)

    def _labels(self, node: Node, rows: Rows) -> Labels:
        return as_labels(self._values(node, rows), is_truth=isinstance(node, Apply) and node.head in _TRUTHS)

    def _computed(self, head: str, arguments: Sequence[Node], rows: Rows) -> Floats:
        given = [self.numbers(argument, rows) for argument in arguments]
        values = _ARITHMETIC[head](*given)
        has_failed = ~np.isfinite(values) if rows is None else ~np.isfinite(values) & rows
        if has_failed.any():
            has_failed = reduce(np.logical_and, map(np.isfinite, given), has_failed)
        if not has_failed.any():
            return values
        row = int(has_failed.argmax())
        count = int(has_failed.sum())
        fault = {"/": "divides by zero", "^": "has a power that cannot be computed"}.get(
            head, "gives too large a number"
        )
        if head.isalnum():
            fault = f"takes {head}({spelled(float(given[0][row]))})"
        place = self._place(row) + f" and {count - 1:,} more" * (count > 1)
        example = "ifelse(b != 0, a / b, NA)" if head == "/" else "ifelse(x > 0, log(x), NA)"
        remedy = f"Correct the cells, leave such rows out with an earlier `keep`, or say what they get: {example}."
        raise refusal(f"The rule '{self._text}' {fault} in {place}.", remedy, reason="not_computable")

    def _logical(self, deciding: float, left: Node, right: Node, rows: Rows) -> Floats:
        """One side that is `deciding` settles it, even if the other is unknown or cannot be computed."""
        first = self.numbers(left, rows)
        second = self.numbers(right, _within(rows, first != deciding))
        return np.where((first == deciding) | (second == deciding), deciding, first * second)

    def _choice(self, test: Floats, yes: Node, no: Node, rows: Rows) -> Values:
        first = self._values(yes, _within(rows, test == 1))
        second = self._values(no, _within(rows, test == 0))
        if isinstance(first, Labels) or isinstance(second, Labels):
            first, second = in_common([as_labels(first), as_labels(second)])
            return replace(first, codes=np.select([test == 1, test == 0], [first.codes, second.codes], MISSING))
        return np.select([test == 1, test == 0], [first, second], np.nan)

    def _membership(self, head: str, subject: Node, listed: Node, rows: Rows) -> Floats:
        values = self._values(subject, rows)
        items = listed.arguments if isinstance(listed, Apply) and listed.head == "c" else (listed,)
        if isinstance(values, Labels):
            is_in = np.append(self._chosen(subject, values, items), False)[values.codes]
        else:
            wanted = [value for item in items for value in _numbers_of(item)]
            is_in = np.isin(values, wanted)
            for fraction in (value for value in wanted if value % 1):
                is_in |= arithmetic.snapped(values, fraction) == fraction
        if Apply("NA", ()) in items:
            return np.asarray(is_in | is_missing(values), dtype=float)
        return np.where(is_missing(values), np.nan if head == "is" or self._doubts_lists else 0, is_in)

    def _chosen(self, subject: Node, values: Labels, items: Sequence[Node]) -> Mask:
        """Which of the labels the items name. A range may have gaps; any other item must name one."""
        name = next(iter(columns_in(subject)), self._text)
        given = {str(value): value for item in items for value in map(_as_value, constants(item)) if value is not None}
        chosen = np.zeros(len(values.labels), dtype=np.bool_)
        while given:  # a label takes one value at a time, but the rule may spell it in two ways
            positions = np.array(match(values.labels, [*given.values()], values.stored), dtype=np.intp)
            if not (met := set(positions[positions != MISSING].tolist())):
                break
            chosen |= positions != MISSING
            given = {text: value for i, (text, value) in enumerate(given.items()) if i not in met}
        for item in items:
            if len(named_values := constants(item)) == 1 and str(value := _as_value(named_values[0])) in given:
                raise _no_such_label(name, given[str(value)], values, self.kinds.get(name))
        columns.refuse_lookalikes(self._table, name, values, chosen)
        return chosen

    def _score(self, head: str, needed: float, items: Sequence[Node], rows: Rows) -> Floats:
        total = np.zeros(self._table.n_rows)
        count = np.zeros(self._table.n_rows)
        for item in items:
            values = self.numbers(item, rows)
            is_known = ~np.isnan(values)
            total += np.where(is_known, values, 0)
            count += is_known
        if head == "row_sum":
            self.short_sums |= _within(rows, (count >= needed) & (count < len(items)))
        return np.where(count >= needed, total / count if head == "row_mean" else total, np.nan)

    def _place(self, row: int) -> str:
        return self._table.row_name(int(self._table.row_numbers[row]))

    def _groups(self, by: Sequence[Node]) -> Groups:
        keys = [self._labels(each, None) for each in by]
        for each, key in zip(by, keys, strict=True):
            columns.refuse_lookalikes(self._table, next(iter(columns_in(each)), self._text), key)
        return Groups.of([key.codes for key in keys], self._table.n_rows)

    def _of_groups(self, head: str, inner: Node, by: Sequence[Node]) -> Values:
        groups = self._groups(by)
        values = self._values(inner, None)
        if head == "group_count":
            return groups.spread(groups.count(~is_missing(values)))
        if head == "group_first":
            first = np.append(groups.first(~is_missing(values)), MISSING)[groups.codes]
            if isinstance(values, Labels):
                return replace(values, codes=gathered(values.codes, first, MISSING))
            return gathered(values, first, np.nan)
        assert not isinstance(values, Labels)
        summaries = {
            "group_mean": groups.mean,
            "group_sd": groups.sd,
            "group_median": groups.median,
            "group_sum": groups.total,
        }
        return groups.spread(summaries[head](values))

    def _cut(self, rows: Rows, inner: Node, breaks: Node, labels: Node, lowest: Node, right: Node) -> Labels:
        values = self.numbers(inner, rows)
        ends = arithmetic.even_breaks(values, int(breaks.value)) if isinstance(breaks, Number) else _numbers_of(breaks)
        sides = {"right": right == _TRUE, "includes_end": lowest == _TRUE}
        codes = arithmetic.intervals(values, ends, **sides)
        self.outside += int(np.count_nonzero(_within(rows, (codes == MISSING) & ~np.isnan(values))))
        given = [clean(str(_as_value(label))) for label in constants(labels) if label is not None]
        names = given or arithmetic.interval_labels(ends, **sides)
        distinct = list(dict.fromkeys(names))  # two intervals may share a label
        return Labels(np.array([*map(distinct.index, names), MISSING])[codes], distinct, is_ordered=True)


def _kind_of(table: PreparedTable, name: str) -> Kind:
    try:
        return columns.kind_of(table, name)
    except UserError as error:
        if name in table.headers:
            raise
        (problem,) = error.problems
        hint = f'If it is a label, write "{name}".'
        if name.upper() in ("TRUE", "FALSE", "T", "F"):
            hint = "Write truth values as TRUE and FALSE."
        raise UserError(replace(problem, remedy=f"{problem.remedy} {hint}")) from None


def _singled_out(node: Node) -> list[float]:
    """The numbers that a comparison names. The 9 of `9 - x` says nothing about a code 9."""
    if not (isinstance(node, Apply) and node.head in (*COMPARISONS, "%in%")):
        return []
    literals = (each for side in node.arguments if not columns_in(side) for each in literals_in(side))
    return [sign * each.value for each in literals if isinstance(each, Number) for sign in (1, -1)]


def _within(rows: Rows, others: Mask) -> Mask:
    return others if rows is None else rows & others


def _days(text: str) -> float:
    if (moment := read_date(text)) is None:
        raise refusal(f'"{text}" is not a date.', 'Write it as "2024-01-31".')
    return float((np.datetime64(moment) - EPOCH) / np.timedelta64(1, "D"))


def _numbers_of(node: Node) -> list[float]:
    match node:
        case Apply("day", (Quoted(text),)):
            return [_days(text)]
    return [float(value) for value in constants(node) if value is not None]


def _as_value(constant: str | float | bool | None) -> Value | None:
    if isinstance(constant, bool):
        return str(constant).upper()
    return int(constant) if isinstance(constant, float) and constant.is_integer() else constant


def _no_such_label(name: str, value: Value, values: Labels, kind: Kind | None) -> UserError:
    if value in ("", "NA"):
        return refusal(f"'{value}' is no label of '{name}': such cells are missing.", f"Write is.na({name}).")
    remedy = suggestion(str(value), values.labels[:1000]) if values.labels else "The column is empty."
    if kind == "number" and not is_number(value):
        return refusal(f"'{name}' holds numbers, but is compared with the text '{value}'.", "Compare it with a number.")
    if (
        not isinstance(value, str)
        and values.labels
        and not any(map(is_number, [*values.labels, *values.stored.values()]))
    ):
        return refusal(f"'{name}' holds text, but is compared with the number {value}.", remedy)
    return refusal(f"No row has '{value}' in column '{name}'.", remedy, reason="absent_level", column=name)
