"""Measure and break the text of figures: escaped HTML with <i>, <sub> and <sup>."""

import html
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from matplotlib.ft2font import FT2Font, LoadFlags

from lmreport import typeface

SIZE = 9.0
HAT = "ˆ"  # set over the letter before it


class Run(NamedTuple):
    text: str
    is_italic: bool
    rise: float  # in ems; raised and lowered text is smaller

    @property
    def scale(self) -> float:
        return 0.72 if self.rise else 1.0

    @property
    def width(self) -> float:
        return (self.text != HAT) * self.scale * sum(_advance(character, self.is_italic) for character in self.text)


@lru_cache(maxsize=4096)
def runs(markup: str) -> tuple[Run, ...]:
    return tuple(_runs(markup))


def width(markup: str, size: float = SIZE) -> float:
    return size * sum(run.width for run in runs(markup))


def has_chinese(text: str) -> bool:
    return bool(re.search(r"[\u2e80-\uffef]", text))


def shortened(markup: str, room: float, size: float = SIZE) -> str:
    """Cut from the middle, since long labels often differ only at the end."""
    if (needed := width(markup, size)) <= room:
        return markup
    text = "".join(run.text for run in runs(markup))
    keep = max(2, int(len(text) * (room - size) / needed))
    return html.escape(text[: keep - keep // 3] + "…" + text[len(text) - keep // 3 :])


def wrapped(markup: str, room: float, size: float = SIZE, most: int = 2) -> list[str]:
    lines = [""]
    for word in re.findall(r"[\u2e80-\uffef] ?|[^ \u2e80-\uffef]+ ?", markup):
        if lines[-1] and len(lines) < most and width(lines[-1] + word.rstrip(), size) > room:
            lines.append("")
        lines[-1] += word
    return [shortened(line.rstrip(), room, size) for line in lines]


def _runs(markup: str) -> Iterator[Run]:
    is_italic, rise = False, 0.0
    for piece in re.split(r"(<[^>]*>)", markup):
        if piece in ("<i>", "</i>"):
            is_italic = piece == "<i>"
        elif piece.startswith(("<su", "</su")):
            rise = {"<sub>": -0.2, "<sup>": 0.4}.get(piece, 0.0)
        elif piece and not piece.startswith("<"):
            yield Run(re.sub(r"[\x00-\x1f]", " ", html.unescape(piece)), is_italic, rise)


@cache
def _advance(character: str, is_italic: bool) -> float:
    font = _font(is_italic)
    if not font.get_char_index(ord(character)):
        return 1.0  # as wide as a Chinese character
    return float(font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM)


@cache
def _font(is_italic: bool) -> FT2Font:
    return FT2Font(str((typeface.ITALIC if is_italic else typeface.REGULAR).path))
