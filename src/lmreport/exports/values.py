"""Every reported value under a name, spelled as in the report, as finished HTML."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from lmreport.copying import replace
from lmreport.exports.names import distinct_keys, label_of
from lmreport.exports.typeset_table import ROWS_TYPESET
from lmreport.report.page import Page, PageSection
from lmreport.report.view import Shown, View, Whole
from lmreport.results.analysis import Analysis
from lmreport.results.family import Family
from lmreport.results.records import flat_fields

Tree = dict[str, "str | Tree"]

_UNREPORTED = {"exhibits", "group_effects", "routes", "cautions", "safeguard", "shrinkage", "grouping_pairs", "request"}
_UNREPORTED |= {"decimals", "quantile_decimals", "worked", "example", "answers"}
LEADING = ("estimate", "std_error", "conf_low", "conf_high", "statistic", "df", "p_value", "p")
_SENTENCES = ("title", "finding", "methods", "results")
_LINK = '<a href="#[^"]*">[^<]*</a>'
_TABLE_IN_REPORT = re.compile(
    rf" ?[(（]{_LINK}(?:[^<()（）]{{1,6}}{_LINK})*[)）]"
)  # a manuscript numbers its own tables


def named_values(page: Page) -> Tree:
    keys = distinct_keys([[section.id] for section in page.sections])
    p = str(page.finished("<m>p</m>"))
    return {key: _analysis(section, p) for key, section in zip(keys, page.sections, strict=True)}


def _analysis(section: PageSection, p: str) -> Tree:
    sentences = {name: _TABLE_IN_REPORT.sub("", section.parts[name]) for name in _SENTENCES}
    view = _with_named_members(section.view)
    leading = _record(view.findings[0], p) if view.findings else {}
    return {**sentences, **{name: leading[name] for name in LEADING if name in leading}, **_record(view, p)}


def _with_named_members(view: View) -> View:
    """A family has no one finding to lead with, and only the members that its table lists get names."""
    analysis = view.record
    if not (isinstance(analysis, Analysis) and isinstance(family := analysis.details, Family)):
        return view
    from lmreport.findings.family import listed

    heterogeneity = sorted(family.heterogeneity, key=lambda row: (math.isnan(row.p_value), row.p_value))
    details = replace(family, family=listed(family), heterogeneity=heterogeneity, outcome_columns=[])
    return view.of(replace(analysis, findings=[], details=details))


def _record(view: View, p: str) -> Tree:
    tree: Tree = {}
    for name, given in flat_fields(view.record).items():
        is_absent = given is None or isinstance(given, str) or given != given  # only nan differs from itself
        if name not in _UNREPORTED and not is_absent and (value := _value(getattr(view, name), name, p)):
            tree[name] = value
    if isinstance(p_value := tree.get("p_value"), str):
        tree["p"] = f"{p}\xa0{p_value}" if p_value.startswith("&") else f"{p}\xa0=\xa0{p_value}"
    return tree


def _value(value: Any, name: str, p: str) -> "str | Tree":
    match value:
        case Shown() | Whole() if not math.isnan(value):
            return str(value.__html__())
        case View():
            return _record(value, p)
        case [Shown() | Whole(), *_] if name == "df":
            return ", ".join(str(df.__html__()) for df in value)
        case [View(), *_]:
            return _keyed(_rows(value), p)
        case dict():
            return _keyed({(key,): item for key, item in value.items()}, p)
    return ""


def _rows(rows: list[View]) -> dict[tuple[str, ...], View]:
    """A comparison that is asked for twice is told apart by its adjustment."""
    taken: Counter[int] = Counter()
    labelled = []
    for row in rows:
        taken[request := getattr(row.record, "request", 0)] += 1
        if taken[request] <= ROWS_TYPESET and (label := tuple(label_of(row.record))):
            labelled.append((label, row))
    uses = Counter(label for label, _ in labelled)
    return {
        (*label, row.adjust) if uses[label] > 1 and hasattr(row, "adjust") else label: row for label, row in labelled
    }


def _keyed(items: Mapping[Any, Any], p: str) -> Tree:
    values = (_value(item, "", p) for item in items.values())
    return {key: value for key, value in zip(distinct_keys(list(items)), values, strict=True) if value}
