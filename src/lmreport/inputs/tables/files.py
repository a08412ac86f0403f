"""From a file's name to its reader."""

from dataclasses import replace
from pathlib import Path

from lmreport.errors import refusal
from lmreport.inputs.spec import DataSource
from lmreport.inputs.tables.delimited import read_delimited
from lmreport.inputs.tables.table import Table


def read_table(path: Path, source: DataSource) -> Table:
    try:
        table = read_delimited(path, source)
    except OSError as error:
        raise refusal(f"'{source.path}' cannot be opened: {error.strerror}.", "Check the path.", "data") from None
    return replace(table, file=source.path, reading=replace(table.reading, missing=tuple(map(str, source.missing))))
