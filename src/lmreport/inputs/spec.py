"""What a spec may say. docs/spec.md is its manual."""

import datetime
import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

Test = Literal[
    "one-sample-t", "paired-t", "student-t", "welch-t", "anova", "welch-anova", "ancova", "repeated-anova",
    "regression", "pearson", "spearman", "wilcoxon", "mann-whitney", "kruskal-wallis", "friedman", "chi-square",
    "mixed",
]  # fmt: skip
Alternative = Literal["two-sided", "greater", "less"]
Adjustment = Literal["tukey", "holm", "bonferroni", "dunnett", "none"]
Format = Literal["json", "html", "pdf", "csv", "latex", "docx", "values", "r", "figures-pdf", "figures-png"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Mark = Literal[".", ","]
Value = str | int | float


def _value(given: Any) -> Value:
    """A cell's value as YAML, Python or numpy gives it."""
    if hasattr(given, "dtype") and getattr(given, "ndim", None) == 0:
        given = str(given) if given.dtype.kind in "Mf" and given.dtype.name != "float64" else given.item()
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, datetime.date):
        return given.isoformat()
    if isinstance(given, str):
        return unicodedata.normalize("NFC", given)
    if isinstance(given, numbers.Integral):
        return int(given)
    if isinstance(given, numbers.Real) and math.isfinite(given):
        return float(given)
    raise ValueError("must be one finite number, label or date. Put quotes around a label such as 'null'.")


def _text(given: object) -> object:
    return str(_value(given)) if isinstance(given, str | numbers.Real | datetime.date) else given


def _listed(given: object) -> object:
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return given if several else [given]


def _distinct(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        if str(value) in seen:
            raise ValueError(f"lists '{value}' twice. Remove one.")
        seen.add(str(value))
    return values


def _file_name_part(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(?<!\.)", name) or len(name.encode()) > 100:
        raise ValueError(
            f"becomes part of file names, so it cannot be '{name}'. "
            "Use a short name of letters, digits, '_' and, inside it, '-' or '.'."
        )
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"cannot be '{name}'. Use a name such as utf-8, utf-16, gbk or windows-1252.") from None
    return name


def _path(path: str) -> str:
    if not path.strip() or re.search(r"[\0-\x1f]", path):
        raise ValueError("must name a file. Give its path from the spec's folder, with '/' between folders.")
    return path


def _shorthand(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def _spellings(meanings: Mapping[str, object]) -> BeforeValidator:
    return BeforeValidator(lambda given: meanings.get(given, given) if isinstance(given, str) else given)


T = TypeVar("T")
Listed = Annotated[list[T], BeforeValidator(_listed)]  # one item may stand for a list of one
Text = Annotated[str, BeforeValidator(_text)]
Cell = Annotated[Value, PlainValidator(_value)]
FilePath = Annotated[str, AfterValidator(_path)]
RowNumber = Annotated[int, Field(ge=1, lt=10**10)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        """A known key without a value counts as not given."""
        if not isinstance(given, Mapping):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}


class Stack(Entry):
    """Columns that hold one measurement on several occasions."""

    columns: Annotated[Listed[Text], Field(min_length=2), AfterValidator(_distinct)]
    names_to: Text
    values_to: Text
    subject: Text | None = None  # the name of a new column that numbers the wide rows, for a file without ids


class DataSource(Entry):
    path: FilePath
    sheet: Cell | None = None  # a name or, if no sheet has that name, a position from 1
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    separator: Annotated[Literal[",", ";", "tab", "|", "space"], _spellings({"\t": "tab", " ": "space"})] | None = None
    decimal: Mark | None = None
    header_row: RowNumber | None = None
    last_row: RowNumber | None = None
    missing: Listed[Cell] = []
    stack: Stack | None = None


class Variable(Entry):
    label: Text | None = None
    unit: Text | None = None
    type: Literal["numeric", "categorical", "date"] | None = None
    levels: Annotated[Listed[Cell], Field(min_length=1), AfterValidator(_distinct)] | None = None
    missing: Listed[Cell] = []  # beside those of the whole file
    date_order: DateOrder | None = None
    show_labels: bool = False

    @model_validator(mode="after")
    def _levels_are_categorical(self) -> "Variable":
        if self.levels and self.type in ("numeric", "date"):
            raise ValueError(f"has `levels`, which `type: {self.type}` cannot have. Remove one of the two.")
        return self


class Compare(Entry):
    factor: Text
    by: Listed[Text] = []
    adjust: Adjustment = "tukey"


class AnalysisSpec(Entry):
    id: Annotated[Text, AfterValidator(_file_name_part)]
    title: Text | None = None
    notes: Text | None = None  # Markdown
    test: Test | None = None
    formula: Text
    alternative: Alternative = "two-sided"
    null_value: float = 0.0
    subject: Text | None = None
    count: Text | None = None
    weights: Text | None = None
    where: dict[Text, Annotated[Listed[Cell], Field(min_length=1)]] = {}
    predict: Listed[dict[Text, Cell]] = []
    compare: Listed[Annotated[Compare, _shorthand("factor")]] = []
    versus: Text | None = None
    sum_of_squares: Annotated[Literal[1, 2, 3], _spellings({"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3})] = 3
    standard_errors: Literal["classical", "hc3"] = "classical"
    estimation: Literal["reml", "ml"] = "reml"
    df_method: Literal["satterthwaite", "kenward-roger"] = "satterthwaite"


class Spec(Entry):
    title: Text | None = None
    authors: Listed[Text] = []
    description: Text | None = None  # Markdown
    notes: Text | None = None  # Markdown
    language: Literal["en", "zh"] = "en"
    detail: Literal["full", "brief"] = "full"
    paper: Literal["a4", "letter"] = "a4"
    stylesheet: FilePath | None = None
    formats: Listed[Format] = []
    data: Annotated[DataSource, _shorthand("path")]
    alpha: float = Field(0.05, gt=0, lt=1)
    variables: dict[Text, Variable] = {}
    analyses: Listed[AnalysisSpec] = Field(min_length=1)
