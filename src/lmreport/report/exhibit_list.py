"""The numbered figures and tables of one report. Templates add them; the page and the exports read them."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup, escape

from lmreport.figures.catalogue import FIGURES
from lmreport.figures.sheet import Sheet
from lmreport.report.maths import typeset
from lmreport.results.document import Analysis

ROWS_SHOWN = 110
_LINE = 95  # digits that fit across a page


@dataclass(frozen=True)
class Figure:
    name: str
    number: int
    caption: str
    sheet: Sheet
    svg: str


@dataclass(frozen=True)
class Table:
    """Heads, cells and the caption are template HTML or numbers. A head that is a tuple spans several columns."""

    name: str
    number: int
    caption: str
    heads: list[Any]
    rows: list[list[Any]]
    analysis: str  # its id


@dataclass
class ExhibitList:
    _: Callable[[str], Markup]
    localized: Callable[[str], str]
    figures: dict[str, Figure] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)

    def figure(
        self, prefix: str, analysis: Analysis, name: str, kind: str, caller: Callable[[], str], **words: Any
    ) -> Markup:
        lettered = {key: _lettered(value, self.localized) for key, value in words.items()}
        sheet, caption = FIGURES[kind](analysis, **lettered), caller()
        figure = Figure(f"{prefix}-{name}", len(self.figures) + 1, caption, sheet, sheet.svg())
        self.figures[figure.name] = figure
        opening = f'<svg role="img" aria-label="{escape(plain(Markup(self.localized(caption))))}" '
        label = self._("Figure {number}.").format(number=figure.number)
        return Markup(
            f'<figure id="figure-{figure.number}">{figure.svg.replace("<svg ", opening, 1)}'
            f"<figcaption><b>{label}</b> {caption}</figcaption></figure>"
        )

    def table(
        self, prefix: str, name: str, heads: Sequence[Any], caller: Callable[[Callable[..., str]], str]
    ) -> Markup:
        """The caller adds rows through its argument and gives the caption. A head of None drops its column."""
        rows: list[list[Any]] = []

        def add_row(*cells: Any) -> str:
            kept = (cell for head, cell in zip(heads, cells, strict=True) if head is not None)
            rows.append([part for cell in kept for part in (cell if isinstance(cell, tuple) else (cell,))])
            return ""

        caption = caller(add_row)
        table = Table(
            f"{prefix}-{name}", len(self.tables) + 1, caption, [h for h in heads if h is not None], rows, prefix
        )
        self.tables[table.name] = table
        return Markup("".join(self._table_html(table)))

    def reference(self, prefix: str, name: str) -> Markup:
        """Stands for "Figure 3" or "Table 2" until `resolved` knows the number."""
        return Markup("<ref>{}-{}</ref>").format(prefix, name)

    def resolved(self, page: str) -> str:
        def link(found: re.Match[str]) -> str:
            name = html.unescape(found[1])
            if name in self.figures:
                number = self.figures[name].number
                return f'<a href="#figure-{number}">{self._("Figure&nbsp;{number}").format(number=number)}</a>'
            number = self.tables[name].number
            return f'<a href="#table-{number}">{self._("Table&nbsp;{number}").format(number=number)}</a>'

        return re.sub(r"<ref>(.*?)</ref>", link, page)

    def _table_html(self, table: Table) -> Iterator[str]:
        shown = table.rows[:ROWS_SHOWN]
        columns = [_aligned(column) for column in zip(*shown, strict=True)]
        is_text = [not any(isinstance(cell, int | float) for cell in column) for column in zip(*shown, strict=True)]
        caption = table.caption
        if len(shown) < len(table.rows):
            more = self._(" The first {shown} of {all} rows; the file {file} holds them all.")
            caption += more.format(shown=len(shown), all=f"{len(table.rows):,}", file=f"tables/{table.name}.csv")
        label = self._("Table {number}.").format(number=table.number)
        size = (
            " long" * (len(shown) > 14) + " wide" * (len(columns) > 7) + " tight" * (_narrowest(table, columns) > _LINE)
        )
        yield f'<div class="table{size}" id="table-{table.number}"><p class="caption"><b>{label}</b> {caption}</p>'
        yield '<div class="scroll"><table><thead><tr>'
        position = 0
        for head in table.heads:
            span = len(head) - 1 if isinstance(head, tuple) else 1
            style = (
                f' colspan="{span}" class="span"'
                if span > 1
                else ' class="text"' * any(is_text[position : position + 1])
            )
            yield f"<th{style}>{escape(head[0] if isinstance(head, tuple) else head)}</th>"
            position += span
        yield "</tr></thead><tbody>"
        yield from (f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
        yield "</tbody></table></div></div>"


def plain(markup: object) -> str:
    """Template HTML or a number, as text."""
    text = re.sub(r"<sup>(.*?)</sup>", r"^\1", typeset(str(escape(markup))))
    return " ".join(html.unescape(re.sub(r"<ref>.*?</ref>|<[^>]*>", "", text)).split())


def _narrowest(table: Table, columns: Sequence[Sequence[str]]) -> int:
    """About how many digits wide the table is when its text wraps at every space."""
    heads = [h for head in table.heads for h in ([""] * (len(head) - 1) if isinstance(head, tuple) else [head])]
    texts = (
        re.sub(r"<[^>]*>", "", " ".join([head, *cells])) for head, cells in zip(map(str, heads), columns, strict=False)
    )
    return sum(2 + max(map(len, html.unescape(text).split(" "))) for text in texts)


def _aligned(cells: Sequence[Any]) -> list[str]:
    """Numbers are set flush right, each padded for the decimals it lacks: digits are half an em wide."""
    texts = [str(escape("" if cell is None else cell)) for cell in cells]
    if not any(isinstance(cell, int | float) for cell in cells):
        return [f'<td class="text">{text}</td>' for text in texts]
    tails = [re.search(r"(\.\d+)?(%?)$", "" if "<sup>" in text else text) for text in texts]
    widths = [len(tail[1]) / 2 - 0.25 if tail and tail[1] else 0.0 for tail in tails]
    pads = [0.0 if "<sup>" in text else max(widths) - width for text, width in zip(texts, widths, strict=True)]
    return [
        f'<td style="padding-right:{0.5 + pad}em">{text}</td>' if pad else f"<td>{text}</td>"
        for text, pad in zip(texts, pads, strict=True)
    ]


def _lettered(value: Any, localized: Callable[[str], str]) -> Any:
    """A figure's words, escaped and with their formulas set."""
    if isinstance(value, list | tuple):
        return [_lettered(item, localized) for item in value]
    if isinstance(value, str):
        return re.sub(r"</?[nz]>", "", localized(typeset(str(escape(value))))).replace("&nbsp;", " ").strip()
    return value
