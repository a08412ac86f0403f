"""The commands."""

import sys
import traceback
from pathlib import Path
from typing import cast

import cyclopts

from lmreport.errors import UserError

app = cyclopts.App(name="lmreport")


@app.command
def render(*specs: Path, out: Path, formats: str = "json,html,pdf") -> int:
    """Build the reports of some specs without a scheduler."""
    from lmreport.estimate import estimate
    from lmreport.inputs.spec import Format
    from lmreport.inputs.spec_file import read_spec
    from lmreport.render import report_files
    from lmreport.report.page import Source

    status = 0
    for path in specs:
        try:
            file = read_spec(path)
            with file.locating():
                source = Source(path.stem, file.spec, estimate(file.spec, file.data_path), file.text)
                for name, content in report_files(source, cast(list[Format], formats.split(","))):
                    (out / path.stem / name).parent.mkdir(parents=True, exist_ok=True)
                    (out / path.stem / name).write_bytes(content)
        except Exception as error:
            print(error if isinstance(error, UserError) else f"{path}: {traceback.format_exc(-3)}", file=sys.stderr)
            status = 1
    return status


def main() -> None:
    app()
