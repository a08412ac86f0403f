"""Build many reports while watching the memory, then time a run that has nothing to do."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from batch_study import BUILD, start

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def memory_mb(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6
    return 0


def seconds(command: list[str], study: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=study, check=True, capture_output=True)
    return time.perf_counter() - began


def measure(study: Path, reports: int, formats: str) -> None:
    start(study, reports)
    build, began, samples = [*BUILD, "--formats", formats], time.perf_counter(), []
    with psutil.Popen(build, cwd=study) as process:
        while process.poll() is None:
            samples.append(memory_mb(process))
            time.sleep(0.25)
    peaks = [round(max(samples[len(samples) * k // 4 : len(samples) * (k + 1) // 4], default=0)) for k in range(4)]
    print(f"{reports} reports in {time.perf_counter() - began:.0f} s; peak MB in each quarter: {peaks}")
    commands = {
        "snakemake --version": [*SNAKEMAKE, "--version"],
        "lmreport build": build,
        "snakemake": [*SNAKEMAKE, "--cores", "2", "--config", f"lmreport_formats={formats}"],
    }
    best = {name: min(seconds(command, study) for _ in range(3)) for name, command in commands.items()}
    for name, taken in best.items():
        print(f"{name}: {taken:.2f} s, {taken / best['snakemake --version']:.1f} times Snakemake's start")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1000)
    parser.add_argument("--formats", default="html,pdf")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), **vars(parser.parse_args()))
