"""SHA-256 checksums, by which every change is noticed."""

import hashlib
import json
from pathlib import Path


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*values: object) -> str:
    """The checksum of anything that JSON can hold."""
    return checksum(json.dumps(values).encode())


def file_checksum(path: Path) -> str:
    """Empty for what cannot be read as an ordinary file. Whoever needs the file reports that."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def folder_checksum(folder: Path, pattern: str) -> str:
    """Of the names and contents of the files in and below a folder, apart from hidden ones."""
    paths = sorted(path for path in folder.rglob(pattern) if not path.name.startswith(".") and path.is_file())
    return digest([(path.relative_to(folder).as_posix(), file_checksum(path)) for path in paths])
