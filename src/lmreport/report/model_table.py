"""What the template of a table of models is given."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup

from lmreport.findings.side_by_side.layout import decide
from lmreport.report.environment import gettext
from lmreport.report.exhibit_list import ExhibitList
from lmreport.report.names import verbatim
from lmreport.report.spelling import Spelling
from lmreport.report.view import View
from lmreport.results.document import Results
from lmreport.spec import Spec
from lmreport.spec.ids import ids_in
from lmreport.spec.model_table import TableSpec, sharing_rows

_MODEL = re.compile(r"\bmodel|模型", re.IGNORECASE)


def context(
    spec: Spec, results: Results, entry: TableSpec, exhibits: ExhibitList, of_analyses: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    """`of_analyses` has each analysis's own context, with its words for the variables."""
    _ = gettext(spec.language)
    table = results.tables[entry.id]
    spelling = Spelling(results.alpha, [], leading_zero=spec.language != "en")
    view = View(table, spelling)
    layout = decide(table, results.analyses, entry, ids_in(spec), results.alpha)
    first = of_analyses[entry.models[0]]

    def head(name: str) -> Markup:
        position = entry.models.index(name)
        return (
            verbatim(entry.labels[position]) if entry.labels else _("Model&nbsp;{number}").format(number=position + 1)
        )

    labels_say_model = bool(entry.labels) and all(_MODEL.search(label) for label in entry.labels or [])

    def called(name: str) -> Markup:
        if labels_say_model:
            return several([name])[0]
        return _("Model “{label}”").format(label=head(name)) if entry.labels else head(name)

    def several(names: Sequence[str]) -> list[Markup]:
        """What follows the word for models."""
        if entry.labels:
            return [_("“{label}”").format(label=head(name)) for name in names]
        return spanned([entry.models.index(name) + 1 for name in names])

    def spanned(numbers: Sequence[int]) -> list[Markup]:
        """Three or more neighbours are given by their first and last."""
        words: list[Markup] = []
        for _key, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            run = [number for _position, number in pairs]
            words += [_("{first}–{last}").format(first=run[0], last=run[-1])] if len(run) > 2 else map(Markup, run)
        return words

    positions = [list(of_analyses).index(name) + 1 for name in entry.models]
    sharing = [set(names) for _, names in sharing_rows(spec.tables) if set(names) & set(layout.narrowed)]
    is_linked = any(names != set(entry.models) or not entry.same_rows for names in sharing)
    # The frame tells one choice of rows, so it gets none where the models differ in their choices and rows.
    rows = first["a"].rows if layout.has_one_choice or layout.has_same_rows else SimpleNamespace(filtered=0)
    return first | {
        "template": "parts/side_by_side/section.html",
        "view": view,
        "a": SimpleNamespace(cautions=view.cautions, rows=rows),
        "limiting": first["limiting"] if layout.has_same_rows else [],
        "entry": entry,
        "layout": View(layout, spelling),
        "of": of_analyses,
        "positions": spanned(positions),
        "several": several,
        "labels_say_model": labels_say_model,
        "keeps_numbers": not entry.labels and positions == list(range(1, len(positions) + 1)),
        "is_linked": is_linked,
        "as_in": lambda name, row: of_analyses[name]["a"].of(row.record),  # with the digits of that model's section
        "head": head,
        "called": called,
        "figure": partial(exhibits.figure, entry.id, results.analyses[entry.models[0]]),  # the flow of rows
        "table": partial(exhibits.table, entry.id),
        "ref": partial(exhibits.reference, entry.id),
    }
