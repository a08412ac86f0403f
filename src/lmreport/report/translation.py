"""Translate templates before they are compiled.

A message is the template text between <t> and </t>, or the string in _("…"). A translation is template text too, so it
may reorder the values and use its own conditions.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

_MARKED = re.compile(r"<t>(.*?)</t>", re.DOTALL)
_CALLED = re.compile(r"""\b_\("((?:[^"\\]|\\.)*)"\)""")


def messages(source: str) -> Iterator[str]:
    yield from (" ".join(found[1].split()) for found in _MARKED.finditer(source))
    yield from (found[1] for found in _CALLED.finditer(source))


def translated(source: str, catalogue: Mapping[str, str]) -> str:
    def replace(found: re.Match[str]) -> str:
        message = " ".join(found[1].split())
        return catalogue.get(message, message) + "{#" + "\n" * found[1].count("\n") + "#}"  # keeps the line numbers

    return _MARKED.sub(replace, source)


@cache
def read_catalogue(templates: Path, language: str) -> dict[str, str]:
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    catalogue: dict[str, str] = {}
    for path in sorted((templates / "translations" / language).glob("*.po")):
        with path.open("rb") as file:
            catalogue |= {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy}
    return catalogue
