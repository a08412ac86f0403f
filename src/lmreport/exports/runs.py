"""A report's finished HTML as runs of styled text, from which every export writes its own markup."""

import html
import re
from functools import lru_cache
from typing import NamedTuple

_ACCENT = re.compile(r'<span class="accent[^"]*">(.)</span>')
_COMBINING = {"ˆ": "\u0302", "¯": "\u0304"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_ON_ONE_LINE = '<span class="whole">'
_RISES = {"<sub>": -1, "<sup>": 1, "</sub>": 0, "</sup>": 0}


class Run(NamedTuple):
    text: str
    is_italic: bool = False
    rise: int = 0  # −1 for a subscript, 1 for a superscript


@lru_cache(maxsize=4096)
def runs(markup: str) -> tuple[Run, ...]:
    """Neighbours differ in style. Paragraphs and list items run together."""
    markup = _ACCENT.sub(lambda found: _COMBINING[found[1]], str(markup))
    markup = re.sub(r"(?: *</?(?:p|li|ul|div)\b[^>]*> *)+", " ", markup).strip()
    found: list[Run] = []
    is_italic, rise, spans = False, 0, list[str]()
    for piece in re.split(r"(<[^>]*>)", markup):
        if piece in ("<i>", "</i>"):
            is_italic = piece == "<i>"
        elif piece.startswith(("<span", "</span")):
            spans = spans[:-1] if piece == "</span>" else [*spans, piece]
        elif piece.startswith("<"):
            rise = _RISES.get(piece, rise)
        elif text := _UNPRINTABLE.sub(" ", html.unescape(piece)):
            text = text.replace(" ", "\xa0") if _ON_ONE_LINE in spans else text
            continues = found and found[-1][1:] == (is_italic, rise)
            found.append(Run(found.pop().text + text if continues else text, is_italic, rise))
    return tuple(found)


def plain_text(markup: str) -> str:
    marks = {-1: "_", 0: "", 1: "^"}
    return "".join(marks[run.rise] + run.text for run in runs(markup)).replace("\xa0", " ")
