"""A study of many small reports, for the benchmarks of batches."""

import random
import subprocess
import sys
from pathlib import Path

BUILD = [sys.executable, "-m", "lmreport", "build"]


def start(study: Path, reports: int) -> None:
    subprocess.run([sys.executable, "-m", "lmreport", "init", study], check=True, stdout=subprocess.DEVNULL)
    (study / "analyses/example.yaml").unlink()
    for i in range(reports):
        (study / f"analyses/r{i}.yaml").write_text(f"data: data/r{i}.csv\nanalyses: [{{id: a, formula: y ~ x}}]\n")
    write_data(study, reports, seed=0)


def write_data(study: Path, reports: int, seed: int) -> None:
    chance = random.Random(seed)
    for i in range(reports):
        rows = "".join(f"{x},{x + chance.gauss(0, 5):.2f}\n" for x in range(20))
        (study / f"analyses/data/r{i}.csv").write_text("x,y\n" + rows)
