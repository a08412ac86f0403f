"""Results as templates see them: every number knows its spelling, so one value reads the same everywhere."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from markupsafe import Markup
from msgspec import Struct

from lmreport.report.spelling import Fields, Spelling


class Shown(float):
    """A float that prints as the report spells it."""

    spell: Callable[[float], str]

    def __new__(cls, value: float, spell: Callable[[float], str]) -> Self:
        shown = super().__new__(cls, value)
        shown.spell = spell
        return shown

    def __html__(self) -> Markup:
        return Markup(self.spell(float(self)))

    def __abs__(self) -> "Shown":
        return Shown(abs(float(self)), self.spell)


class Count(int):
    def __html__(self) -> str:
        return f"{self:,}"


class View:
    """A record whose fields are wrapped when they are first read."""

    def __init__(self, record: Struct, spelling: Spelling) -> None:
        self.record, self._spelling = record, spelling
        self._fields = {name: getattr(record, name) for name in record.__struct_fields__}

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name)
        value = self._wrapped(self._fields[name], name, self._fields)
        setattr(self, name, value)
        return value

    def _wrapped(self, value: Any, name: str, record: Fields) -> Any:
        match value:
            case Struct():
                return View(value, self._spelling)
            case bool():
                return value
            case int() if not name.endswith("df"):
                return Count(value)
            case float() | int():
                return Shown(value, partial(self._spelling.spell, name=name, record=record))
            case list():
                return [self._wrapped(item, name, record) for item in value]
            case dict():  # its keys name the numbers, unless they are the user's columns or the types of tests
                is_named = name not in ("at", "p_other_types")
                return {key: self._wrapped(item, key if is_named else name, {}) for key, item in value.items()}
        return value
