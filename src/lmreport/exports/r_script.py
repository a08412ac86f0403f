"""An R script that repeats a report's analyses. Its text is in templates/exports/r/."""

import re
import unicodedata
from functools import cache

import jinja2

from lmreport.data.tables.quantities import SECONDS_IN
from lmreport.exports.r_analysis import RAnalysis, as_fitted
from lmreport.exports.r_contrasts import RContrasts
from lmreport.exports.r_steps import RSteps
from lmreport.exports.r_syntax import literal
from lmreport.report.environment import CompiledTemplates
from lmreport.report.page import Source
from lmreport.resources import TEMPLATES
from lmreport.results.document import Results
from lmreport.results.records import flat_fields
from lmreport.spec.ids import ids_in

_ICONV_NAMES = {"utf-8": "UTF-8-BOM", "mac-roman": "MACINTOSH"}


def r_script(source: Source) -> bytes:
    spec = source.spec
    results = source.results
    templates = _templates()
    private = ids_in(spec)
    answered = [(entry, results.analyses[entry.id]) for entry in spec.analyses]
    analyses = [RAnalysis(spec, as_fitted(entry, result), result, private) for entry, result in answered]
    steps = RSteps(spec, results)
    context = {
        "source": source,
        "spec": spec,
        "file": results.data,
        "reading": results.data.reading,
        "private": private,
        "keys": spec.data,
        **_as_read(results),
        "preparation": results.preparation,
        "steps": steps,
        "has_rules": bool(spec.prepare) or any(entry.rule for entry in spec.analyses),
        "seconds_in": SECONDS_IN,
    }
    body = (
        templates.get_template("steps.R.jinja").render(context, has_accents=False, has_date_labels=False)
        if spec.prepare
        else ""
    )
    if spec.tables:
        from lmreport.exports.r_model_table import r_tables

        context |= r_tables(spec, results, analyses)
        body += templates.get_template("same_rows.R.jinja").render(context)
    level = templates.get_template("level.R.jinja")
    for number, r in enumerate(analyses, start=1):
        body += level.render(context, alpha=results.alpha_of(r.entry.id))
        body += steps.of(r.entry.id).taking_rows + _analysis(r, context | {"number": number})
    if spec.tables:
        body += level.render(context, alpha=results.alpha)
        body += templates.get_template("model_tables.R.jinja").render(context)
    script = templates.get_template("script.R.jinja").render(
        context,
        body=body,
        has_accents=unicodedata.normalize("NFD", body) != body,
        has_date_labels=bool(re.search(r"\d{4}[-/年]\d|\d[-/.]\d+[-/.]\d", body)) or "days_of(" in body,
    )
    return script.encode()


def _analysis(r: RAnalysis, context: dict[str, object]) -> str:
    if r.entry.is_family:
        from lmreport.exports.r_family import r_family

        return _templates().get_template("family.R.jinja").render(context | r_family(r), whole=r)
    template = _templates().get_template("analysis.R.jinja")
    return template.render(context, r=r, asked=RContrasts(r), a=flat_fields(r.result), entry=r.entry)


def _as_read(results: Results) -> dict[str, object]:
    """Of the data file itself, before any step."""
    if results.preparation:
        first = results.preparation.read_as[0]
        return {"suffix": first.suffix, "rows_read": first.rows, "units": first.reading["units"]}
    reading = results.data.reading
    return {
        "suffix": results.data.name.lower().rpartition(".")[2],
        "rows_read": reading.get("wide_rows") or next(iter(results.analyses.values())).setup.rows.read,
        "units": reading.get("units", {}),
    }


@cache
def _templates() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "exports" / "r"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=CompiledTemplates("r"),
    )
    made.filters.update(r=literal, iconv_name=_iconv_name, extract=lambda key, mapping: mapping[key])
    return made


def _iconv_name(codec: str) -> str:
    return _ICONV_NAMES.get(codec) or re.sub("-(?=[BL]E$)", "", codec.upper().replace("_", "-"))
