"""The second stage: from results to the files of a report. It never fits a model or opens the data."""

from collections.abc import Collection, Iterator

from lmreport.inputs.spec import Format
from lmreport.report.page import Source, fill
from lmreport.report.webpage import html_document
from lmreport.results.document import to_json


def report_files(source: Source, formats: Collection[Format]) -> Iterator[tuple[str, bytes]]:
    """Each file's path inside the report's folder, and its content."""
    yield "results.json", to_json(source.results)
    if set(formats) <= {"json"}:
        return
    page = fill(source)
    for figure in page.exhibits.figures.values():
        yield f"figures/{figure.name}.svg", figure.svg.encode()
    if "html" in formats:
        yield f"{source.name}.html", html_document(page).encode()
    if "pdf" in formats:
        from lmreport.report.pdf import pdf_document

        yield f"{source.name}.pdf", pdf_document(page)
