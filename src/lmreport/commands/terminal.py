"""Progress, shown only to a person."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(**totals: int) -> Iterator[Callable[[str], None]]:
    """A bar for each keyword, and a function that advances the bar it is given the name of."""
    if not sys.stderr.isatty() or not any(totals.values()):
        yield lambda name: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False) as bars:
        ids = {name: bars.add_task(name, total=total) for name, total in totals.items()}
        yield lambda name: bars.advance(ids[name])
