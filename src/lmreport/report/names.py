"""The user's words for variables, levels and terms, as escaped HTML inside <n>…</n>."""

import datetime
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape

from lmreport.formula.syntax import OPERANDS
from lmreport.report import nouns
from lmreport.results.analysis import Analysis
from lmreport.results.document import DataFile
from lmreport.runs import plain_text
from lmreport.spec import Variable
from lmreport.spec.outcomes import OUTCOME

_ANSWERS = ("yes", "no", "true", "false", "y", "n")
# These do not say of what.
_DEGREES = ("low", "medium", "high", "absent", "present", "低", "中", "高", "是", "否", "有", "无")
_YEAR = re.compile(r"(\w+ )?year( of \w+)?|年份|年度", re.IGNORECASE)
_MONEY = re.compile(r"([A-Z]{0,2}[$£€¥])((?:/.+| per .+)?)")
_SHORT_NAME = 6  # letters
_CONTROL = re.compile(r"[\x00-\x1f]")
_LETTER = re.compile(r"[A-Z]")
_NUMBER = re.compile(r"[-+]?[0-9.]+")
_POWER = re.compile(r"I\(([\w.]+|`[^`]+`|\w*\([^()]*\))\^(\d+)\)")  # of a column, a function or a bracket
_PIECE = re.compile(rf"\w+\(|{OPERANDS}|-")


def is_a_count(label: str) -> bool:
    """Whether a label already says that it counts something."""
    return plain_text(label).lower().startswith(("number of ", "count of "))


def is_answer(level: str) -> bool:
    """Such a level says nothing without its variable's name."""
    return level.casefold() in _ANSWERS


def verbatim(text: object) -> Markup:
    return Markup(f"<n>{escape(_CONTROL.sub(' ', str(text)))}</n>")


def _as_year(value: Any) -> Markup:
    return Markup(re.sub(r"^([12]),(?=\d{3}(?!,))", r"\1", escape(value)))


class Names:
    def __init__(
        self,
        analysis: Analysis,
        declared: Mapping[str, Variable],
        file: DataFile,
        language: str,
        _: Callable[[str], Markup],
    ) -> None:
        self._variables = analysis.setup.variables
        self._is_family = analysis.family == "family"
        self._declared = declared
        self._file = file
        self._language = language
        self._ = _
        self._predictors = analysis.setup.predictors
        self._terms = {row.term: row.variables for row in analysis.model.terms}
        self._nested_in = {tuple(row.variables): row.nested_in for row in analysis.model.terms}
        self._groupings = {grouping.name: grouping.columns for grouping in analysis.random.groupings}
        # Where no pig's label recurs in another litter, the groups of litter:pig are the pigs.
        self._counted_columns = {
            grouping.name: grouping.columns[-1:] if grouping.last_labels == grouping.n_groups else grouping.columns
            for grouping in analysis.random.groupings
        }

    def name(self, text: str) -> Markup:
        """A variable of the formula, or any column."""
        variable = self._variables.get(text)
        if not variable or not variable.function:
            return verbatim(self._label(variable.columns[0] if variable else text))
        labels = [self._label(column) for column in variable.columns]
        if variable.function == "difference":
            return verbatim(" − ".join(labels))
        if text.startswith((f"cbind({variable.columns[0]},", f"cbind(`{variable.columns[0]}`,")):
            return verbatim(labels[0])
        if variable.function == "poly" and len(labels) == 1:
            return verbatim(labels[0])
        if variable.is_simple and variable.function == "scale":
            return self._("standardized {name}").format(name=verbatim(labels[0]))
        if variable.is_simple:
            return verbatim(labels[0] if variable.function in ("I", "(") else f"{variable.function}({labels[0]})")
        if power := _POWER.fullmatch(text):
            return self._expression(power[1], variable.columns) + Markup("<sup>{}</sup>").format(power[2])
        return self._expression(text[1:] if variable.function == "I" else text, variable.columns)

    def argument(self, text: str) -> Markup:
        """Of log(y + 1), y + 1."""
        return self._expression(text[text.index("(") + 1 : -1], self._variables[text].columns)

    def unit(self, text: str) -> Markup:
        """Empty for a transformed variable. A difference has its columns' unit if they agree."""
        variable = self._variables.get(text)
        if variable and variable.date_origin:
            return self._("days")
        if variable and variable.function not in ("", "difference"):
            return Markup()
        units = {self._unit_of(column) for column in (variable.columns if variable else [text])}
        return verbatim(unit) if len(units) == 1 and (unit := units.pop()) else Markup()

    def titled(self, text: str) -> Markup:
        """For an axis or a table's head."""
        variable = self._variables.get(text)
        unit = Markup() if variable and variable.date_origin else self.unit(text)
        if plain_text(self.name(text)).endswith(f" {plain_text(unit)}"):  # as in "number of visits"
            return self.name(text)
        return self._("{name} ({unit})").format(name=self.name(text), unit=unit) if unit else self.name(text)

    def amount(self, value: Any, text: str) -> Markup:
        variable = self._variables.get(text)
        unit = self.unit(text)
        if variable and variable.date_origin and isinstance(value, float):
            day = datetime.datetime.fromisoformat(variable.date_origin) + datetime.timedelta(float(value))
            return Markup(day.date().isoformat())
        if self._is_year(text):
            return _as_year(value)
        if value in (1, verbatim("1")) and str(escape(value)) in ("1", "<n>1</n>"):  # but 1.0 days
            unit = verbatim(singular) if (singular := nouns.singular_unit(plain_text(unit))) else unit
        space = "" if unit.startswith(("<n>%", "<n>‰", "<n>°<")) else "\xa0×\xa0" if unit[3:4].isdigit() else "\xa0"
        return Markup("{}{}{}").format(value, space, unit) if unit else Markup("{}").format(value)

    def bare(self, value: Any, text: str) -> Any:
        """For a table, whose head has the unit."""
        return _as_year(value) if self._is_year(text) and isinstance(value, float) and math.isfinite(value) else value

    def design_row(self, values: Sequence[Any], columns: Sequence[Sequence[Any]]) -> list[Any]:
        return [
            self.bare(value, parts[0].variable) if len(parts) == 1 else value
            for value, parts in zip(values, columns, strict=True)
        ]

    def gap(self, value: Any, text: str) -> Markup:
        """A difference or a spread. Of percentages it is in points, since "5% higher" would read as a ratio."""
        if self.unit(text) in (verbatim("%"), verbatim("percent")):
            return self._("{value} percentage points").format(value=value)
        return self.amount(value, text)

    def one(self, text: str, is_bare: bool = False) -> Markup:
        """One unit, as in "for each additional mile". Empty where the singular is not certain.

        Bare, it has no "1" before it, as in "per km".
        """
        unit = plain_text(self.unit(text))
        if singular := nouns.singular_unit(unit):
            word = verbatim(singular)
            return word if is_bare else self._("{singular_unit}").format(singular_unit=word)
        if unit in ("%", "percent"):
            return self._("percentage point")
        if money := _MONEY.fullmatch(unit):
            return verbatim(f"{money[1]}1{money[2]}")
        is_symbol = unit and (unit in ("s", "ms") or not re.search(r"s\b|^\d", unit))
        if not is_symbol:
            return Markup()
        return self.unit(text) if is_bare else self.amount(1, text)

    def is_symbol(self, text: str) -> bool:
        """Whether `one` is a number with a symbol, such as "1 ft", which cannot follow "each additional"."""
        return bool(self.one(text)) and self.one(text) == self.amount(1, text)

    def is_named_by_unit(self, text: str) -> bool:
        """Whether "for each additional child" needs no "of fertility". Chinese always starts with the name."""
        unit = plain_text(self.unit(text))
        is_shared = any(self.unit(other) == self.unit(text) for other in self._predictors if other != text)
        is_own_name = plain_text(self.name(text)).casefold() in (unit, nouns.singular_unit(unit))
        return self._language == "en" and not is_shared and (nouns.is_counted(unit) or is_own_name)

    def has_noun(self, text: str) -> bool:
        """Whether `counted` can say "97 patients"."""
        return self._forms(text) is not None

    def subjects(self, count: int, text: str) -> Markup:
        """As `counted`, for a column that is known to hold subjects."""
        if self._forms(text):
            return self.counted(count, text)
        return self._("1 subject") if count == 1 else self._("{count} subjects").format(count=f"{int(count):,}")

    def subject_noun(self, text: str) -> Markup:
        """As `noun`, for a column that is known to hold subjects."""
        return self.noun(text) if self._forms(text) else self._("subject")

    def counted(self, count: int, text: str) -> Markup:
        """As in "97 patients", or else "97 levels of X". `text` is a column, a variable or a grouping."""
        number = f"{int(count):,}"
        if forms := self._forms(text):
            measure = nouns.measure_word(forms[1]) + " " if self._language == "zh" else ""
            return Markup("{} {}{}").format(number, measure, verbatim(forms[count != 1]))
        if len(columns := self._columns(text)) > 1:
            return self._("{count} combinations of {names}").format(count=number, names=self._crossed(columns))
        if count == 1:
            return self._("1 level of {name}").format(name=self.name(columns[0]))
        return self._("{count} levels of {name}").format(count=number, name=self.name(columns[0]))

    def plural(self, text: str) -> Markup:
        """As in "patients", or else "levels of X"."""
        if forms := self._forms(text):
            return verbatim(forms[1])
        if len(columns := self._columns(text)) > 1:
            return self._("combinations of {names}").format(names=self._crossed(columns))
        return self._("levels of {name}").format(name=self.name(columns[0]))

    def noun(self, text: str) -> Markup:
        """As in "each patient", or else "each level of X"."""
        if forms := self._forms(text):
            return verbatim(forms[0])
        if len(columns := self._columns(text)) > 1:
            return self._("combination of {names}").format(names=self._crossed(columns))
        return self._("level of {name}").format(name=self.name(columns[0]))

    def level(self, text: str, level: str, again: bool = False, is_shared: bool = False) -> Markup:
        """In a sentence: a word needs quotation marks; a code, or a word that is ambiguous, its variable's name.

        `again` is for a sentence that has just named the variable. Only "month 6" is then not worth shortening.
        `is_shared` says that a factor outside this analysis has such a level too.
        """
        quoted = Markup("“{}”").format(verbatim(level))
        if _NUMBER.fullmatch(level) or level.startswith("#"):
            amount = self.amount(verbatim(level), text)
            if again and self.unit(text):
                return amount
            if again and len(plain_text(self.name(text))) > _SHORT_NAME:
                return quoted
            return self._("{name} {level}").format(name=self.name(text), level=amount)
        if again:
            return quoted
        is_shared |= sum(level in self._variables[other].levels for other in self._predictors) > 1
        if is_shared or _LETTER.fullmatch(level) or level.casefold() in _ANSWERS + _DEGREES:
            return self._("{name} {level}").format(name=self.name(text), level=quoted)
        return quoted

    def term(self, variables: Sequence[str]) -> Markup:
        outer = self._nested_in.get(tuple(variables), [])
        if outer and (inner := [text for text in variables if text not in outer]):
            return self._("{inner} within {outer}").format(inner=self.term(inner), outer=self.term(outer))
        return Markup(" × ").join(map(self.name, variables))

    def term_called(self, name: str) -> Markup:
        """A term as the formula spells it, such as a:b, with each factor named even where one is nested."""
        variables = self._terms.get(name)
        return Markup(" × ").join(map(self.name, variables)) if variables else verbatim(name)

    def column(self, parts: Sequence[Any]) -> Markup:
        """A column of the design, and so its coefficient."""
        return Markup(" × ").join(map(self._part, parts)) or self._("Intercept")

    def grouping(self, name: str) -> Markup:
        return Markup(" : ").join(map(self.name, self._groupings[name]))

    def columns_of(self, variables: Sequence[str]) -> list[str]:
        """A curve lists its terms, and each of those stands for its own variables."""
        texts = [text for name in variables for text in self._terms.get(name, [name])]
        return list(dict.fromkeys(column for text in texts for column in self._variables[text].columns))

    def chosen(self, column: str, values: Sequence[str]) -> list[Markup]:
        """The values of `where`. A code that `levels` renames goes by its name."""
        new_names = {str(code): name for code, name in self._declared.get(column, Variable()).new_names.items()}
        return [verbatim(value if value in new_names.values() else new_names.get(value, value)) for value in values]

    def levels_of(self, text: str) -> list[Markup]:
        return [verbatim(level) for level in self._variables[text].levels]

    def conditions(self, factors: Sequence[str]) -> list[tuple[str, ...]]:
        """Every combination of levels, the last factor's varying fastest."""
        return list(itertools.product(*(self._variables[text].levels for text in factors)))

    def _expression(self, text: str, columns: Sequence[str]) -> Markup:
        """With labels for the columns, and true minus signs."""

        def worded(piece: re.Match[str]) -> str:
            column = piece["name"] or piece["quoted"]
            return self._label(column) if column in columns else piece[0].replace("-", "−")

        return verbatim(_PIECE.sub(worded, text))

    def _is_year(self, text: str) -> bool:
        return not self.unit(text) and bool(_YEAR.fullmatch(plain_text(self.name(text))))

    def _columns(self, text: str) -> list[str]:
        return self._counted_columns.get(text, [text])

    def _crossed(self, columns: Sequence[str]) -> Markup:
        *first, last = map(self.name, columns)
        return self._("{first} and {last}").format(first=self._(", ").join(first), last=last)

    def _forms(self, text: str) -> tuple[str, str] | None:
        """The singular and the plural of a factor's levels, if they are declared or certain."""
        text, *others = self._columns(text)
        variable = self._variables.get(text)
        if others or (variable and variable.function and not variable.levels):
            return None
        column = variable.columns[0] if variable else text
        label = self._label(column)
        if plural := self._declared.get(column, Variable()).plural:
            singular = plural if self._language == "zh" else nouns.singular_unit(plural)
            return singular or label, plural
        has_answers = variable and any(map(is_answer, variable.levels))
        if has_answers or not (forms := nouns.forms(label)):
            return None
        return (forms[0], forms[0]) if self._language == "zh" else forms

    def _part(self, part: Any) -> Markup:
        if part.level is not None:
            return self._("{factor}: {level}").format(factor=self.name(part.variable), level=verbatim(part.level))
        if part.degree:
            return self._("{name}, degree {degree}").format(name=self.name(part.variable), degree=part.degree)
        return self.name(part.variable)

    def _unit_of(self, column: str) -> str | None:
        """As declared or, for the numbers of a column of percentages or times, as they were read."""
        variable = self._variables.get(column)
        read = None if variable and variable.levels else self._file.reading["units"].get(column)
        translated = {
            "milliseconds": self._("milliseconds"),
            "seconds": self._("seconds"),
            "minutes": self._("minutes"),
            "hours": self._("hours"),
            "days": self._("days"),
            "weeks": self._("weeks"),
        }
        return self._declared.get(column, Variable()).unit or translated.get(read or "", read)

    def _label(self, column: str) -> str:
        if self._is_family and column == OUTCOME:
            return plain_text(self._("the variable in question"))
        return self._declared.get(column, Variable()).label or self._file.labels.get(column) or column
