"""Which templates a report depends on, so that a change to another one does not rebuild it."""

from functools import cache
from pathlib import Path

from lmreport.checksums import digest, file_checksum
from lmreport.resources import TEMPLATES

_NOT_IN_REPORTS = ("index.html", "starter/")


@cache
def templates_key(own: Path | None, language: str, families: tuple[str, ...]) -> str:
    """All of them count, except other languages' translations and the analyses that nothing used mentions."""
    files = [(path.relative_to(root).as_posix(), path) for root in (TEMPLATES, own) if root for path in _files_in(root)]
    wanted = (*(f"analyses/{family}.html" for family in families), f"translations/{language}/")
    skipped = ("analyses/", "translations/", *_NOT_IN_REPORTS)
    used = [file for file in files if file[0].startswith(wanted) or not file[0].startswith(skipped)]
    for _, path in used:  # grows while it is read, by what each one extends or includes
        source = path.read_bytes()
        used += [file for file in files if file not in used and f'{file[0]}"'.encode() in source.replace(b"'", b'"')]
    return digest([(name, file_checksum(path)) for name, path in used])


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())
