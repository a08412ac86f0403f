"""Bring the .po files in templates/translations in line with the messages in the templates and the source.

A new message arrives empty, and a reworded one keeps its old translation, marked fuzzy. Translate the first and check
the second, then remove its mark; tests/test_translation.py fails until then.
"""

from difflib import get_close_matches
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po

from lmreport.report.translation import messages
from lmreport.resources import PACKAGE, TEMPLATES

SOURCES = {  # a message that occurs twice belongs to the first catalogue that has it
    "parts": sorted(TEMPLATES.glob("parts/*.html")),
    "analyses": sorted(TEMPLATES.glob("analyses/*.html")),
    "page": sorted([*TEMPLATES.glob("*.html"), *TEMPLATES.glob("exports/**/*.*")])
    + sorted(path for path in PACKAGE.rglob("*.py") if path.name != "translation.py"),
}


def extracted() -> dict[str, dict[str, str]]:
    """For each catalogue, its messages in reading order, each with the name of its file."""
    catalogues: dict[str, dict[str, str]] = {name: {} for name in SOURCES}
    for name, paths in SOURCES.items():
        for path in paths:
            for message in messages(path.read_text(encoding="utf-8")):
                if not any(message in catalogue for catalogue in catalogues.values()):
                    catalogues[name][message] = path.name
    return catalogues


def stored(folder: Path) -> dict[str, Message]:
    found = {}
    for path in sorted(folder.glob("*.po")):
        with path.open("rb") as file:
            found |= {str(message.id): message for message in read_po(file) if message.id}
    return found


def update(folder: Path) -> None:
    old, catalogues = stored(folder), extracted()
    obsolete = [text for text in old if not any(text in catalogue for catalogue in catalogues.values())]
    for name, wanted in catalogues.items():
        catalog = Catalog()
        for text, file_name in wanted.items():
            nearest = [text] if text in old else get_close_matches(text, obsolete, n=1)
            message = catalog.add(text, old[nearest[0]].string if nearest else "", locations=[(file_name, 0)])
            is_fuzzy = bool(nearest) and (text not in old or old[text].fuzzy)
            message.flags = {"fuzzy"} if is_fuzzy else set()  # Babel would take Jinja's tags for Python's formats
            if is_fuzzy or not message.string:
                print(f"{folder.name}/{name}.po: {text}")
        with (folder / f"{name}.po").open("wb") as file:  # Babel's own header holds dates
            file.write(b'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n')
            write_po(file, catalog, width=0, omit_header=True, include_lineno=False)


if __name__ == "__main__":
    for language in sorted((TEMPLATES / "translations").iterdir()):
        update(language)
