"""Whose `where` holds for a model."""

from collections.abc import Mapping

from lmreport.results.analysis import Analysis
from lmreport.spec.model_table import TableSpec, sharing_rows


def choice_of(analysis: Analysis) -> object:
    """Equal for analyses that `where` limits alike, and None if it leaves out no row."""
    rows = analysis.setup.rows
    return (rows.where, rows.selection and rows.selection.rule, rows.filtered) if rows.filtered else None


def limiting(name: str, tables: list[TableSpec], analyses: Mapping[str, Analysis]) -> list[Analysis]:
    """The other models whose `where` this one takes on through `same_rows`, one for each choice of rows."""
    sharing = next((names for _, names in sharing_rows(tables) if name in names), [])
    if not sharing or not analyses[name].setup.rows.unshared:
        return []
    choices = [None, choice_of(analyses[name])]
    others = []
    for other in sharing:
        if (choice := choice_of(analyses[other])) not in choices:
            choices.append(choice)
            others.append(analyses[other])
    return others
