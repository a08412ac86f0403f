"""Put a finished report into its folder, so that no failure loses the last one or a file of the user's.

A manifest in the folder names the files that we made, with their checksums. Nothing else is ever replaced or removed.
"""

import ctypes
import itertools
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from lmreport.checksums import checksum, file_checksum
from lmreport.errors import listing, refusal

MANIFEST = ".lmreport.json"


@dataclass(frozen=True)
class Manifest:
    key: str = ""  # empty while the files are being replaced
    formats: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    checksums: dict[str, list[str]] = field(default_factory=dict)  # two for a file that is being replaced
    families: list[str] = field(default_factory=list)  # the templates of its analyses

    def encoded(self) -> bytes:
        return json.dumps(vars(self), indent=1, sort_keys=True).encode()


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest(**json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Manifest()
    paths = map(PurePosixPath, (name for name in manifest.checksums if ".." in name or name.startswith("/")))
    return Manifest() if any(path.is_absolute() or ".." in path.parts for path in paths) else manifest


def is_published(folder: Path, manifest: Manifest, key: str, formats: Collection[str]) -> bool:
    if manifest.key != key or not set(formats) <= set(manifest.formats):
        return False
    try:  # with pathlib, this loop would take most of a run that has nothing to do
        return all(os.stat(f"{folder}/{name}").st_size == size for name, size in manifest.sizes.items())  # noqa: PTH116
    except OSError:
        return False


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """An empty folder on the outputs' file system. One process at a time has it, and with it the right to publish."""
    from filelock import FileLock

    out.mkdir(parents=True, exist_ok=True)
    stage = out / ".lmreport-unfinished"
    with FileLock(out / ".lmreport.lock"):
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def publish(
    folder: Path, files: Mapping[str, bytes], key: str, formats: Collection[str], families: Collection[str] = ()
) -> None:
    with staging(folder.parent) as stage:
        if os.path.lexists(folder) and not folder.is_dir():
            raise refusal(f"'{folder}' is a file, where the report's folder belongs.", "Move it away.")
        old = read_manifest(folder)
        found = {
            name: file_checksum(folder / name) for name in {*files, *old.checksums} if os.path.lexists(folder / name)
        }
        ours = {name for name, present in found.items() if present in old.checksums.get(name, ())}
        if old.key == key and ours == set(old.checksums):  # other formats of this very report stay
            files = {name: (folder / name).read_bytes() for name in ours - set(files)} | dict(files)
            formats = {*formats, *old.formats}
        sizes, checksums = {n: len(c) for n, c in files.items()}, {n: [checksum(c)] for n, c in files.items()}
        new = Manifest(key, sorted(formats), sizes, checksums, list(families))
        unchanged = {name for name in files if [found.get(name)] == checksums[name]}
        in_the_way = sorted(set(found) & set(files) - ours - unchanged)
        if foreign := [str(folder / name) for name in in_the_way if name not in old.checksums]:
            raise refusal(f"lmreport did not make {listing(foreign)}, and will not overwrite that.", "Move it away.")
        for name, content in {**files, MANIFEST: new.encoded()}.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_bytes(content)
            if name in unchanged:  # whatever is built from it is still current
                shutil.copystat(folder / name, stage / name)
        for name in in_the_way:
            _set_aside(folder / name)
        if not folder.exists():
            stage.rename(folder)
        elif unchanged == set(files) or not (_holds_only(folder, ours) and _exchange(stage, folder)):
            _replace_each(stage, folder, new, {name: found[name] for name in ours}, unchanged)


def _set_aside(edited: Path) -> None:
    """A file of ours that someone has changed, perhaps a PDF with notes in it."""
    names = (edited.with_stem(f"{edited.stem}.edited-{number}") for number in itertools.count(1))
    edited.rename(next(name for name in names if not os.path.lexists(name)))


def _holds_only(folder: Path, ours: set[str]) -> bool:
    known = {MANIFEST, *ours, *(str(parent) for name in ours for parent in PurePosixPath(name).parents)}
    paths = [folder, *folder.rglob("*")]
    return all(path.relative_to(folder).as_posix() in known and not path.is_symlink() for path in paths)


def _exchange(stage: Path, folder: Path) -> bool:
    """Swap two folders in one step. Only Linux can, and not on every file system."""
    if sys.platform != "linux" or not (rename := getattr(ctypes.CDLL(None), "renameat2", None)):
        return False
    shutil.copymode(folder, stage)
    at_fdcwd, rename_exchange = -100, 2
    return not rename(at_fdcwd, os.fsencode(stage), at_fdcwd, os.fsencode(folder), rename_exchange)


def _replace_each(stage: Path, folder: Path, new: Manifest, ours: dict[str, str], unchanged: set[str]) -> None:
    """Each file is whole at every moment, and meanwhile the manifest owns both its versions."""
    both = {name: [ours.get(name, ""), *new.checksums.get(name, [])] for name in {*ours, *new.checksums}}
    interim = stage / f"{MANIFEST}.interim"
    interim.write_bytes(Manifest(checksums={name: list(filter(None, sums)) for name, sums in both.items()}).encoded())
    changed = [name for name in new.checksums if name not in unchanged]
    for name in changed:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    interim.replace(folder / MANIFEST)
    for name in changed:
        (stage / name).replace(folder / name)
    for name in set(ours) - set(new.checksums):
        (folder / name).unlink()
        with suppress(OSError):  # it still holds other files
            (folder / name).parent.rmdir()
    (stage / MANIFEST).replace(folder / MANIFEST)
