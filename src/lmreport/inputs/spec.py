"""What a spec may say. docs/spec.md is its manual."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Test = Literal[
    "one-sample-t", "paired-t", "student-t", "welch-t", "anova", "welch-anova", "ancova", "repeated-anova",
    "regression", "pearson", "spearman", "wilcoxon", "mann-whitney", "kruskal-wallis", "friedman", "chi-square",
    "mixed",
]  # fmt: skip
Alternative = Literal["two-sided", "greater", "less"]
Adjustment = Literal["tukey", "holm", "bonferroni", "dunnett", "none"]
Format = Literal["json", "html", "pdf", "csv", "latex", "docx", "values", "r", "figures-pdf", "figures-png"]
Value = str | int | float


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Stack(Entry):
    """Columns that hold one measurement on several occasions."""

    columns: list[str]
    names_to: str
    values_to: str
    subject: str | None = None  # the name of a new column that numbers the wide rows, for a file without ids


class DataSource(Entry):
    path: str
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[Value] = []
    stack: Stack | None = None


class Variable(Entry):
    label: str | None = None
    unit: str | None = None
    type: Literal["numeric", "categorical", "date"] | None = None
    levels: list[Value] | None = None
    show_labels: bool = False


class Compare(Entry):
    factor: str
    by: list[str] = []
    adjust: Adjustment = "tukey"


class AnalysisSpec(Entry):
    id: str
    title: str | None = None
    notes: str | None = None  # Markdown
    test: Test | None = None
    formula: str
    alternative: Alternative = "two-sided"
    null_value: float = 0.0
    subject: str | None = None
    count: str | None = None
    weights: str | None = None
    where: dict[str, list[Value]] = {}
    predict: list[dict[str, Value]] = []
    compare: list[Compare] = []
    versus: str | None = None
    sum_of_squares: Literal[1, 2, 3] = 3
    standard_errors: Literal["classical", "hc3"] = "classical"
    estimation: Literal["reml", "ml"] = "reml"
    df_method: Literal["satterthwaite", "kenward-roger"] = "satterthwaite"


class Spec(Entry):
    title: str | None = None
    authors: list[str] = []
    description: str | None = None  # Markdown
    notes: str | None = None  # Markdown
    language: Literal["en", "zh"] = "en"
    detail: Literal["full", "brief"] = "full"
    paper: Literal["a4", "letter"] = "a4"
    stylesheet: str | None = None
    formats: list[Format] = []
    data: DataSource
    alpha: float = Field(0.05, gt=0, lt=1)
    variables: dict[str, Variable] = {}
    analyses: list[AnalysisSpec] = Field(min_length=1)
