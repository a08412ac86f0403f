"""Time whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LMREPORT = str(Path(sys.executable).with_name("lmreport"))


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest single process
    output: str


def timed(*commands, cwd=None, timeout=None):
    """Run the commands side by side, and wait for all."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        limit = ["timeout", str(timeout)] if timeout else []
        running = [subprocess.Popen([*limit, *map(str, c)], cwd=cwd, stdout=output, stderr=errors) for c in commands]
        for process in running:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode, peak = os.waitstatus_to_exitcode(status), max(peak, usage.ru_maxrss)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if failed := [process for process in running if process.returncode]:
            raise subprocess.CalledProcessError(failed[0].returncode, failed[0].args, stderr=errors.read())
        return Run(seconds, peak / 1024, output.read())


def apart(work, *arguments):
    """Run in another process: a child's peak memory starts from its parent's, so this one must stay small."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments).result()


def print_row(*cells):
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
