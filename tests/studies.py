"""Temporary studies, driven through the real commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

SPEC = "title: {title}\ndata: {data}\nanalyses:\n  - {{id: slope, formula: y ~ x}}\n"
RISING = "x,y\n1,1.2\n2,1.9\n3,3.3\n4,3.8\n5,5.1\n6,6.3\n"
FLAT = RISING + "7,0.5\n8,1.1\n"


def run(folder, *arguments, module="lmreport", **environment):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def build(folder, *arguments):
    return run(folder, "build", "--formats", "json", *arguments)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def add_report(study, name, data=RISING, title="A trend"):
    write(study / f"analyses/{name}.yaml", SPEC.format(title=title, data=json.dumps(f"data/{name}.csv")))
    if data:
        write(study / f"analyses/data/{name}.csv", data)


def rows_in(study, name):
    return json.loads((study / "outputs" / name / "results.json").read_bytes())["analyses"]["slope"]["n"]


def contents(folder: Path):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def times(folder: Path):
    return {path.name: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}
