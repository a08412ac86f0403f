"""Processes that have the libraries loaded and take one report after another."""

import gc
import importlib
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from typing import Any

from lmreport.workflow.tasks import Task, explained

_idle: list[Any] = []
_started: list[Any] = []


def outcomes(stage: str, tasks: Sequence[Task], cores: int, *arguments: object) -> Iterator[tuple[Task, str]]:
    """Call a function of `stages` for each task, in workers. Each comes back with its problem, or an empty text."""
    with ThreadPoolExecutor(cores) as threads:
        try:
            yield from zip(tasks, threads.map(lambda task: _in_worker(stage, task, arguments), tasks), strict=True)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def outcome(stage: str, task: Task, *arguments: object) -> str:
    """The same for one task, in this process."""
    if task.problem:
        return task.problem
    try:
        load(task.formats if stage.startswith("render") else ())
        getattr(importlib.import_module("lmreport.workflow.stages"), stage)(task, *arguments)
    except Exception as error:
        return explained(error, task.spec)
    return ""


def warm_up(formats: Iterable[str], count: int = 1) -> None:
    """Let workers load their libraries while this process does something else."""
    for _ in range(count):
        _idle.append(worker := _new_worker())
        worker.submit(load, tuple(formats))


def stop() -> None:
    _idle.clear()
    while _started:
        _started.pop().shutdown(kill_workers=True)


_loaded: set[str] = set()


def load(formats: Sequence[str]) -> None:
    """Modules live as long as the process, so the garbage collector need not look at them, now or later."""
    modules = ["lmreport.workflow.stages"]
    modules += ["lmreport.render"] if set(formats) - {"json"} else []
    modules += ["lmreport.report.pdf"] if "pdf" in formats else []
    if _loaded.issuperset(modules):
        return
    gc.disable()
    try:
        _loaded.update(importlib.import_module(name).__name__ for name in modules)
    finally:
        gc.freeze()
        gc.enable()


def use_one_thread() -> None:
    """Reports run side by side and fits use one thread, so the idle threads of BLAS would only cost time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _in_worker(stage: str, task: Task, arguments: tuple[object, ...]) -> str:
    if task.problem:
        return task.problem
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _new_worker()
    try:
        problem: str = worker.submit(outcome, stage, task, *arguments).result()
    except BrokenExecutor:
        return f"{task.spec}: The process that built '{task.name}' was ended, perhaps for lack of memory. Run again."
    _idle.append(worker)
    return problem


def _new_worker() -> Any:
    """A pool of one, so that a crash fails only the report that caused it."""
    from loky import ProcessPoolExecutor

    _started.append(worker := ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),)))
    return worker


def _serve(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # ends without a traceback
    threading.Thread(target=end_with_parent, daemon=True).start()
