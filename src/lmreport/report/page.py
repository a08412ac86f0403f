"""Fill the templates: each analysis's finding and section, then the page around them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup
from msgspec import Struct

from lmreport.findings.lead import opens_with_comparisons
from lmreport.findings.outcome import is_probability
from lmreport.findings.template_choice import template_of
from lmreport.findings.verdict import leading
from lmreport.report import numbers
from lmreport.report.crossing import Crossing
from lmreport.report.decided import Decided
from lmreport.report.environment import environment, gettext
from lmreport.report.exhibit_list import ExhibitList
from lmreport.report.maths import typeset
from lmreport.report.names import Names, verbatim
from lmreport.report.reading import facts
from lmreport.report.scales import per_hundred
from lmreport.report.spelling import Spelling
from lmreport.report.told import Teller, Told
from lmreport.report.translation import localized
from lmreport.report.view import Shown, View
from lmreport.results.analysis import Analysis
from lmreport.results.document import Results
from lmreport.results.records import is_significant
from lmreport.spec import AnalysisSpec, Spec

_NAMING = ("name", "argument", "unit", "titled", "level", "term", "term_called", "column", "grouping", "one")
_LISTING = ("columns_of", "levels_of", "chosen", "conditions")
_COUNTING = ("counted", "plural", "noun", "subjects", "subject_noun", "is_named_by_unit", "is_symbol")
_IN_BODY = ("summary", "figure", "section")


class Source(Struct, frozen=True):
    """What a report is rendered from."""

    name: str
    spec: Spec
    results: Results
    spec_text: str = ""  # as it may be sent around: without paths or people's names
    own_templates: Path | None = None
    own_style: str = ""
    site: str = ""  # which file of a `data` pattern it is about, for the title
    has_pdf: bool = False  # beside the HTML, which then links to it
    has_index: bool = False  # likewise, in the folder above


@dataclass
class PageSection:
    """One analysis. Each of `parts` is finished HTML."""

    id: str
    view: Any
    parts: dict[str, Markup]
    marked: dict[str, Markup] = field(default_factory=dict)  # the parts before they were finished, with their markers

    @property
    def headings(self) -> dict[str, Markup]:
        return {key: heading for key, heading in self.parts.items() if key.startswith("heading-")}


class Page(Struct, frozen=True):
    source: Source
    title: Markup
    body: Markup
    sections: list[PageSection]
    exhibits: ExhibitList
    finished: Callable[[str], Markup]  # turns template HTML, such as a table's cell, into what the page shows


def fill(source: Source, layout: str = "report.html", only: str = "") -> Page:
    """`only` is the id of the one section to fill."""
    spec = source.spec
    results = source.results
    templates = environment(spec.language, source.own_templates)
    exhibits = ExhibitList(gettext(spec.language), partial(localized, language=spec.language))
    shared: dict[str, Any] = {
        "spec": spec,
        "version": results.versions["lmreport"],
        "rows_count_header": bool(results.data.reading.get("header_line")),
        "full": spec.detail == "full",
        "stands_alone": bool(only),
        **_level(results.alpha, spec.language),
    }
    told = Told(exhibits, [entry.id for entry in spec.analyses], source.own_templates)

    def context_of(entry: AnalysisSpec, analysis: Analysis, prefix: str) -> dict[str, Any]:
        context = shared | _context(source, entry, analysis, prefix, exhibits, told)
        if entry.is_family:
            from lmreport.report import family

            context |= family.context(entry, analysis, spec, context_of, templates)
        return context

    contexts = [context_of(entry, results.analyses[entry.id], entry.id) for entry in spec.analyses]
    if spec.tables:
        from lmreport.report import model_table

        of_analyses = {context["entry"].id: context for context in contexts}
        contexts += [model_table.context(spec, results, entry, exhibits, of_analyses) for entry in spec.tables]
    contexts = [context for context in contexts if only in ("", context["entry"].id)]
    sections = [PageSection(id=each["entry"].id, view=each.get("view", each["a"]), parts={}) for each in contexts]
    preparation = Markup()
    for is_summary in (True, False):  # in reading order, which numbers the figures and tables
        for section, context in zip(sections, contexts, strict=True):
            alpha = results.alpha_of(section.id)
            name = context.get("template") or f"analyses/{template_of(section.view.record, alpha)}.html"
            template = templates.get_template(name)
            template.render(context, is_summary=is_summary, keep=partial(_keep, section.parts))
        if is_summary and results.preparation:
            preparation = Markup(templates.get_template("parts/preparation/section.html").render(contexts[0]))
    titles = Counter(section.parts["title"] for section in sections)
    for section in sections:
        if titles[section.parts["title"]] > 1:
            section.parts["title"] += gettext(spec.language)(" ({id})").format(id=verbatim(section.id))
    kept: dict[str, Markup] = {}
    context = shared | {
        "sections": sections,
        "preparation": preparation,
        "has_several": len(sections) > 1,
        "figures_follow": len(sections) > 2,  # all findings then come before any figure, to stay on the first page
        "source": source,
        "results": results,
        "reading": list(facts(results.data.reading)),
        "joined_files": [(step, list(facts(step.read_as.reading))) for step in results.joined],
        "keep": partial(_keep, kept),
    }
    body = templates.get_template(layout).render(context)

    def finished(html: str) -> Markup:
        unmarked = re.sub(r"</?once\b[^>]*>", "", html)  # only the write-up reads these
        return Markup(_tidy(typeset(exhibits.resolved(unmarked)), spec.language))

    for section in sections:
        section.marked = section.parts
        section.parts = {name: finished(html) for name, html in section.parts.items() if name not in _IN_BODY}
    return Page(
        source=source,
        title=finished(kept["title"]),
        body=finished(body),
        sections=sections,
        exhibits=exhibits,
        finished=finished,
    )


def _context(
    source: Source, entry: AnalysisSpec, analysis: Analysis, prefix: str, exhibits: ExhibitList, told: Told
) -> dict[str, Any]:
    """`prefix` starts the names of its tables and figures."""
    spec = source.spec
    results = source.results
    alpha = results.alpha_of(entry.id)
    spelling = Spelling(alpha, analysis.observed.groups, leading_zero=spec.language != "en")
    spelling.align(analysis.findings)
    view = View(analysis, spelling)
    names = Names(analysis, spec.variables, results.data, spec.language, gettext(spec.language))
    return {
        "a": view,
        "h": view.focus or view.headline,
        "w": view.working,
        "opens_with_comparisons": opens_with_comparisons(analysis, entry),
        "f": View(own, spelling) if (own := leading(analysis)) else None,
        "decided": Decided(analysis, alpha, spelling),
        **_level(alpha, spec.language),
        "has_own_alpha": entry.id in results.own_alphas,
        "entry": entry.model_copy(update={"id": prefix}),
        "is_example": prefix != entry.id,
        "names_errors": "standard_errors" in entry.model_fields_set,
        "y": names.name(analysis.setup.response),
        **{method: getattr(names, method) for method in (*_NAMING, *_LISTING, *_COUNTING)},
        "amount": lambda value, text=analysis.setup.response: names.amount(value, text),
        "gap": lambda value, text=analysis.setup.response: names.gap(value, text),
        "scaled": per_hundred if is_probability(analysis) else lambda row: row,
        "answers": "parts/outcomes/" if analysis.outcomes.outcome else "parts/",
        "bare": names.bare,
        "design_row": names.design_row,
        "rejects": partial(is_significant, alpha=alpha),
        "figure": partial(exhibits.figure, prefix, analysis),
        "table": partial(exhibits.table, prefix),
        "ref": partial(exhibits.reference, prefix),
        "crossing": Crossing(exhibits, prefix, analysis, names),
        "teller": Teller(told, entry, analysis),
        **_prepared(source, analysis, names, spelling),
        "limiting": _limiting(source, entry, names, spelling),
    }


def _limiting(source: Source, entry: AnalysisSpec, names: Names, spelling: Spelling) -> list[dict[str, Any]]:
    if not source.spec.tables:
        return []
    from lmreport.findings.side_by_side.choices import limiting

    others = limiting(entry.id, source.spec.tables, source.results.analyses)
    return [{"a": View(other, spelling), **_prepared(source, other, names, spelling)} for other in others]


def _prepared(source: Source, analysis: Analysis, names: Names, spelling: Spelling) -> dict[str, Any]:
    if not analysis.setup.rows.selection:
        return {"prepared": None}
    from lmreport.report import preparation

    return preparation.context(source.spec, source.results, analysis, names, spelling)


def _keep(parts: dict[str, Markup], name: str, html: Markup) -> Markup:
    parts[name] = html.strip()
    return parts[name]


def _level(alpha: float, language: str) -> dict[str, Any]:
    return {
        "alpha": Shown(alpha, partial(_alpha, language=language)),
        "confidence": Markup(numbers.trimmed(100 * (1 - alpha), 10) + "%"),
    }


def _alpha(alpha: float, language: str) -> str:
    text = f"{alpha:.12f}".rstrip("0").ljust(4, "0")
    return text[1:] if language == "en" else text


def _tidy(html: str, language: str) -> str:
    """Drop the markers, and the spaces that the layout of a template leaves."""
    pieces = re.split(r"(<pre>.*?</pre>|<svg .*?</svg>)", html, flags=re.DOTALL)
    for k in range(0, len(pieces), 2):
        text = re.sub(r" (?=</(p|li|figcaption)>)", "", re.sub(r"[ \t\n]+", " ", pieces[k]))
        text = re.sub(r"\b([Mm]ean) <n>mean ", r"\1 <n>", text)  # a label such as "mean response time"
        pieces[k] = re.sub(r"</?[nz]>", "", localized(text, language))
    return "".join(pieces)
