"""Which of a study's reports are out of date, judged by content alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from lmreport.checksums import digest, file_checksum
from lmreport.errors import refusal, suggestion
from lmreport.workflow import places
from lmreport.workflow.history import read_entry
from lmreport.workflow.publish import is_published, read_manifest
from lmreport.workflow.tasks import (
    ANALYSES,
    Outline,
    Task,
    beside,
    find_tasks,
    read_outline,
    report_key,
    software_key,
    specs_in,
)

_OUTLINES = places.STATE / "outlines.json"


def study_tasks(formats: Sequence[str] | None) -> list[Task]:
    """Parsing a thousand specs takes seconds, so their outlines are kept."""
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads(_OUTLINES.read_bytes())
    kept = {}

    def read(path: Path) -> Outline:
        before = file_checksum(path)
        key = digest(software_key(), before)
        outline = msgspec.convert(known[key], Outline) if key in known else read_outline(path)
        if key in known or file_checksum(path) == before:
            kept[key] = vars(outline)
        return outline

    tasks = find_tasks(specs_in(ANALYSES), formats, read)
    if kept.keys() != known.keys():
        places.write(_OUTLINES, json.dumps(kept).encode())
    return tasks


def current_names(tasks: Sequence[Task]) -> set[str]:
    checksum_once = cache(file_checksum)

    def is_current(task: Task) -> bool:
        if task.problem or not (outline := task.outline):
            return False
        style = checksum_once(beside(task.spec, outline.stylesheet)) if outline.stylesheet else ""
        manifest = read_manifest(folder := places.OUTPUTS / task.name)
        key = report_key(task, outline, checksum_once(task.data_path), style, manifest.families)
        is_recorded = read_entry(places.history(task.name)).key == key
        return is_recorded and is_published(folder, manifest, key, task.formats)

    return {task.name for task in tasks if is_current(task)}


def selected(tasks: Sequence[Task], names: Sequence[str]) -> list[Task]:
    """A name is that of a report or of a spec, or a spec's path."""
    if not names:
        return list(tasks)
    known = {name for task in tasks for name in _names_of(task)}
    for name in names:
        if name not in known:
            raise refusal(f"There is no report '{name}'.", suggestion(name, (task.name for task in tasks)))
    return [task for task in tasks if _names_of(task).intersection(names)]


def _names_of(task: Task) -> set[str]:
    return {task.name, task.spec, Path(task.spec).name, Path(task.spec).stem}


def encode_tasks(tasks: Sequence[Task]) -> list[dict[str, Any]]:
    return [asdict(task) for task in tasks]


def decode_tasks(entries: Sequence[dict[str, Any]]) -> list[Task]:
    return msgspec.convert(entries, list[Task])
