"""Tables as CSV: at full precision, and safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
from markupsafe import escape

from lmreport.exports.typeset_table import cell_html
from lmreport.report.page import Page
from lmreport.results.family import Family
from lmreport.results.records import Record
from lmreport.runs import plain_text

# Where Excel's list separator is a semicolon, a cell also starts after each one.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])""")
_SIGNS = "-=+@＝＋－＠"
_QUOTED = '",;\r\n'
_STARTS_WITH_SIGN = re.compile(rf"\0\s*[{_SIGNS}]")  # in labels that each follow a NUL
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def csv_files(page: Page) -> Iterator[tuple[str, bytes]]:
    @cache
    def text(markup: str) -> str:
        return plain_text(page.finished(markup))

    def value(cell: Any) -> object:
        return _number(cell) if isinstance(cell, int | float) else "" if cell is None else _inert(text(escape(cell)))

    whole = dict(_whole_tables(page))
    yield from ((f"tables/{name}.csv", content) for name, content in whole.items())
    for table in (table for table in page.exhibits.tables.values() if table.name not in whole):
        names, *rows = table.data or [table.heads, *table.rows]
        spans = (head if isinstance(head, tuple) else ("", head) for head in names)
        heads = [f"{cell_html(title, page)} {cell_html(part, page)}" for title, *parts in spans for part in parts]
        yield (
            f"tables/{table.name}.csv",
            _csv([_inert(plain_text(head)) for head in heads], (map(value, row) for row in rows)),
        )


def _whole_tables(page: Page) -> Iterator[tuple[str, bytes]]:
    """Those of which the page shows a part at most."""
    for name, analysis in page.source.results.analyses.items():
        if effects := analysis.random.group_effects:
            columns = _labels(effects, "grouping", "group", "term") | _numbers(effects, "estimate", "conditional_sd")
            yield f"{name}-group-effects", _by_columns(columns)
        if isinstance(analysis.details, Family):
            yield f"{name}-family", _by_columns(_members(analysis.details))


def _members(family: Family) -> dict[str, list[str]]:
    rows = family.family
    columns = _labels(rows, "outcome", "subset") | _numbers(rows, "n", "estimate", "std_error", "conf_low", "conf_high")
    for size in ("n_subjects", "n_cases"):
        if any(getattr(row, size) for row in rows):
            columns |= _numbers(rows, size)
    if family.collected.ratio:
        for name, field in (("ratio", "estimate"), ("ratio_low", "conf_low"), ("ratio_high", "conf_high")):
            columns[name] = _number_cells([getattr(row.ratio, field, math.nan) for row in rows])
    columns |= _labels(rows, "symbol") | _numbers(rows, "statistic")
    for place, name in enumerate(("df", "den_df")):
        columns[name] = _number_cells([row.df[place] if place < len(row.df) else math.nan for row in rows])
    columns |= _numbers(rows, "p_value", "p_calibrated", "p_adjusted", "significant")
    return columns | _labels(rows, "method", "failure")


def _by_columns(columns: dict[str, list[str]]) -> bytes:
    """There may be millions of cells."""
    lines = map(",".join, zip(*columns.values(), strict=True))
    return _csv(list(columns), ()) + "\r\n".join([*lines, ""]).encode()


def _labels(rows: Sequence[Record], *names: str) -> dict[str, list[str]]:
    return {name: _label_cells(list(map(attrgetter(name), rows))) for name in names}


def _numbers(rows: Sequence[Record], *names: str) -> dict[str, list[str]]:
    return {name: _number_cells(list(map(attrgetter(name), rows))) for name in names}


def _label_cells(labels: list[str]) -> list[str]:
    joined = "\0".join(["", *labels])
    may_be_formula = any(sign in joined for sign in _SIGNS) and _STARTS_WITH_SIGN.search(joined)
    if not may_be_formula and not any(mark in joined for mark in _QUOTED):
        return labels
    cells = {label: _csv([_inert(label)], ()).decode("utf-8-sig")[:-2] for label in set(labels)}
    return [cells[label] for label in labels]


def _number_cells(numbers: list[float]) -> list[str]:
    """msgspec writes the shortest exact digits, as Python does, in a tenth of the time."""
    return msgspec.json.encode(numbers)[1:-1].decode().replace("null", "").split(",")


def _number(number: float) -> object:
    """As in results.json, what is undefined or infinite has no value."""
    return int(number) if isinstance(number, int) else float(number) if math.isfinite(number) else ""


def _inert(text: str) -> str:
    """An apostrophe keeps a spreadsheet from reading the text as a formula."""
    return text if _NUMERAL.fullmatch(text) else _FORMULA.sub("'", text)


def _csv(heads: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(heads)
    writer.writerows(rows)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel takes the system's code page
