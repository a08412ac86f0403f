"""The report as PDF/A-3, with its spec and its numbers attached."""

import datetime
import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import weasyprint
from weasyprint.text.fonts import FontConfiguration

from lmreport import typeface
from lmreport.report.page import Page
from lmreport.report.webpage import font_face, html_document, stylesheet
from lmreport.results.document import to_json

SPEC_ATTACHMENT, RESULTS_ATTACHMENT = "spec.yaml", "results.json"
_NO_DATE = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)  # the real one would change the bytes of every build
# When only its last space overflows the line, WeasyPrint 70 breaks a run of text after its first word.
_SPACE_BEFORE_TAG = re.compile(r" (?=<(?:i|a|code|span)[ >])(?<=[^<>]{20} )")
_ONLY_DATA = weasyprint.URLFetcher(allowed_protocols=["data"])


def pdf_document(page: Page) -> bytes:
    html, fonts = _SPACE_BEFORE_TAG.sub("<span> </span>", html_document(page, styled=False)), _fonts()
    numbers = to_json(page.source.results, for_pdf=True)
    files = {SPEC_ATTACHMENT: page.source.spec_text.encode(), RESULTS_ATTACHMENT: numbers}
    attachments = [
        weasyprint.Attachment(
            string=content, name=name, description=name, created=_NO_DATE, modified=_NO_DATE, relationship=role
        )
        for (name, content), role in zip(files.items(), ("Source", "Data"), strict=True)
    ]
    with _refusing_missing_glyphs():
        content: bytes = weasyprint.HTML(string=html, url_fetcher=_ONLY_DATA).write_pdf(
            font_config=fonts,
            stylesheets=[_parsed(stylesheet(page))],
            attachments=attachments,
            pdf_variant="pdf/a-3b",
            pdf_identifier=hashlib.sha256(html.encode()).hexdigest()[:32].encode(),
        )
    return content


@cache
def _fonts() -> Any:
    fonts = FontConfiguration()
    faces = "".join(font_face(face, face.path.as_uri()) for face in typeface.FACES)
    weasyprint.CSS(string=faces, font_config=fonts, url_fetcher=weasyprint.URLFetcher(allowed_protocols=["file"]))
    return fonts


@lru_cache(maxsize=4)
def _parsed(style: str) -> Any:
    return weasyprint.CSS(string=style, font_config=_fonts(), url_fetcher=_ONLY_DATA)


@contextmanager
def _refusing_missing_glyphs() -> Iterator[None]:
    """WeasyPrint only logs a character that no font has, and prints an empty box."""
    missing: dict[str, None] = {}

    def note(record: logging.LogRecord) -> bool:
        if ".notdef" in (message := record.getMessage()):
            missing[message.partition('"')[2].rpartition('"')[0]] = None
        return ".notdef" not in message

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield
    finally:
        logger.removeFilter(note)
    if missing:
        raise typeface.missing_glyphs(missing)
