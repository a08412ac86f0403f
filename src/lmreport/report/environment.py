"""The Jinja environment of one language and one study."""

import math
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from lmreport.report import numbers
from lmreport.report.names import verbatim
from lmreport.report.translation import read_catalogue, translated
from lmreport.resources import TEMPLATES


class _Loader(jinja2.FileSystemLoader):
    """A study's own templates come first. Under "lmreport/" they can reach, and so extend, the packaged ones."""

    def __init__(self, own: Path | None, language: str) -> None:
        super().__init__([own, TEMPLATES] if own else [TEMPLATES])
        self._packaged, self._catalogue = jinja2.FileSystemLoader(TEMPLATES), read_catalogue(TEMPLATES, language)

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        read = self._packaged.get_source if template.startswith("lmreport/") else super().get_source
        source, path, is_current = read(environment, template.removeprefix("lmreport/"))
        return translated(source, self._catalogue), path, is_current


@cache
def cache_folder() -> Path:
    """Jinja's private temporary folder for this user. All in it can be made again."""
    return Path(jinja2.FileSystemBytecodeCache().directory)


@cache
def gettext(language: str) -> Callable[[str], Markup]:
    catalogue = read_catalogue(TEMPLATES, language)
    return lambda message: Markup(catalogue.get(message, message))


@cache
def environment(language: str, own_templates: Path | None = None) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=_Loader(own_templates, language),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(cache_folder()), f"lmreport-{language}-%s.cache"),
    )
    _ = gettext(language)

    def listed(items: Sequence[Any]) -> Markup:
        *first, last = [*items] or [""]
        joint = _("{first} and {last}") if len(first) < 2 else _("{first}, and {last}")
        return joint.format(first=_(", ").join(first), last=last) if first else Markup("{}").format(last)

    made.globals.update(_=_, m=Markup("<m>{}</m>").format, language=language, round_step=_round_step)
    made.tests["known"] = lambda value: value is not None and math.isfinite(value)
    made.filters.update(
        added=_added,
        apa=_without_leading_zeros if language == "en" else Markup,
        as_given=lambda value: Markup(numbers.trimmed(value, 10)),
        html=Markup("{}").format,
        listed=listed,
        markdown=_markdown,
        operand=_operand,
        percent=lambda share: Markup(numbers.percent(share)),
        relation=_relation,
        shell_word=lambda word: verbatim(shlex.quote(word)),
        verbatim=verbatim,
        verbatim_html=lambda html: Markup("<n>{}</n>").format(Markup(re.sub("</?n>", "", str(html)))),
    )
    return made


def _without_leading_zeros(html: str) -> Markup:
    """APA style, for what cannot exceed 1. A line must not break after the bare point."""
    return Markup(re.sub(r"(−?)<z>0</z>(\.\d+)", r'<span class="whole">\1\2</span>', str(html)))


def _relation(value: Any) -> Markup:
    """Makes "= .03" of .03, and leaves "< .001" as it is."""
    text = Markup("{}").format(value)
    return text if text.startswith(("&lt;", "&gt;")) else "=\xa0" + text


def _operand(value: Any) -> Markup:
    """In parentheses if a sign or a power of ten would be misread."""
    text = Markup("{}").format(value)
    return Markup("({})").format(text) if re.search("^−|×", text) else text


def _added(value: Any) -> Markup:
    return Markup("{} {}").format("−" if value < 0 else "+", abs(value))


def _round_step(values: Sequence[float]) -> float:
    """A round number near a fifth of the values' range."""
    fifth = (max(values) - min(values)) / 5 or 1.0
    unit = 10.0 ** numbers.magnitude(fifth)
    return unit * max(size for size in (1, 2, 5) if size * unit <= fifth * 1.001)


def _markdown(text: str) -> Markup:
    from markdown_it import MarkdownIt

    # Raw HTML stays text, and images are off because they would be fetched.
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(text))
