"""One analysis in R's terms: what the script's templates need to know about it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct

from lmreport.data.tables.dates import read_date
from lmreport.exports.r_syntax import literal, plain_names, renamed, spec_values, with_fixed_variables
from lmreport.formula.syntax import Apply, Name, Node, parse, spell
from lmreport.formula.terms import parse_formula
from lmreport.results.analysis import Analysis
from lmreport.results.data import VariableSummary
from lmreport.results.estimates import Prediction
from lmreport.results.findings import Finding, Safeguard
from lmreport.spec import AnalysisSpec, Spec, Variable
from lmreport.spec.usage import Usage, usage

_UNSCALED = Apply("=", (Name("scale"), Name("FALSE")))
_ROWS_FOR_ESTIMATR = 2_000


def as_fitted(entry: AnalysisSpec, result: Analysis) -> AnalysisSpec:
    """With the absorbed parts of its products, where the formula lacked them."""
    return entry.model_copy(update={"formula": result.setup.formula}) if entry.absorb else entry


class RAnalysis(Struct, frozen=True, dict=True):
    spec: Spec
    entry: AnalysisSpec
    result: Analysis
    private: frozenset[str]

    @cached_property
    def _usage(self) -> Usage:
        return usage(self.entry)

    @cached_property
    def names(self) -> dict[str, str]:
        """For each column that the analysis uses, its name in R."""
        return plain_names(self._usage.analysed)

    @property
    def is_tabled(self) -> bool:
        return any(self.entry.id in table.models for table in self.spec.tables)

    @property
    def shares_rows(self) -> bool:
        return any(self.entry.id in table.models for table in self.spec.tables if table.same_rows)

    def code(self, text: str) -> str:
        """A formula, or one of its variables."""
        return spell(renamed(parse(text), self.names))

    def column(self, text: str) -> str:
        """The column behind a variable such as factor(dose)."""
        variable = self.result.setup.variables.get(text)
        return self.names[variable.columns[0] if variable else text]

    @property
    def factors(self) -> list[str]:
        return [text for text in self.result.setup.predictors if self.result.setup.variables[text].levels]

    @property
    def has_numeric_interaction(self) -> bool:
        return any(text not in self.factors for term in self._terms if len(term) > 1 for text in term)

    @property
    def counts_numbers(self) -> bool:
        """Whether a mean or an SD of a predictor has to allow for frequencies."""
        return bool(self.entry.count) and len(self.factors) < len(self.result.setup.predictors)

    @property
    def columns(self) -> dict[str, str]:
        return {text: self.column(text) for text in self.factors}

    @property
    def unit(self) -> str | None:
        """The id that `between` speaks of."""
        return next((self.names[name] for name in self._usage.units), None)

    def groups(self, grouping: str) -> str:
        return f"with(lapply(d, factor), droplevels({self.code(grouping)}))"

    @property
    def errors(self) -> str:
        return "cr2" if self.entry.cluster and self.entry.standard_errors == "classical" else self.entry.standard_errors

    @property
    def safeguard(self) -> Safeguard | None:
        """One that gives the model other errors. A one-way ANOVA has those of the classical tests."""
        return None if self.result.family == "one_way" else self.result.safeguard

    @property
    def is_safeguarded(self) -> bool:
        return bool(self.safeguard and self.safeguard.is_applied)

    @property
    def suits_estimatr(self) -> bool:
        """It keeps a matrix of clusters by clusters, and one of rows by rows for each cluster."""
        return self.errors == "cr2" and not self.entry.absorb and self.result.setup.n <= _ROWS_FOR_ESTIMATR

    @property
    def has_redundant_effects(self) -> bool:
        """fixest counts them as parameters, unless it is asked for the exact rank, which is slow."""
        fit = self.result.model.fit
        absorbed = self.result.setup.absorbed
        return bool(fit and fit.absorbed_df < sum(factor.count - 1 for factor in absorbed))

    def kind(self, column: str) -> str:
        """How a column is read: as a number, a date, a factor, or the id of a subject or a group."""
        uses = [variable for variable in self.result.setup.variables.values() if column in variable.columns]
        if any(variable.date_origin for variable in uses):
            return "date"
        if any(not variable.levels for variable in uses) or column in (self.entry.count, self.entry.weights):
            return "number"
        return "factor" if uses and column not in self.private else "id"

    def variable(self, column: str) -> VariableSummary:
        return next(
            v for v in self.result.setup.variables.values() if v.columns == [column] and (v.levels or v.date_origin)
        )

    def declared(self, column: str) -> Variable:
        return self.spec.variables.get(column, Variable())

    def given(self, column: str, values: list[object], *key: str | int) -> str:
        return spec_values(values, key, is_private=column in self.private)

    def renaming(self, column: str) -> str:
        """The arguments of the script's `rename`: the codes, and their new names."""
        new_names = self.declared(column).new_names
        key = ("variables", column, "levels")
        names = self.given(column, list(new_names.values()), *key)
        if column in self.private:
            return f"from_spec({', '.join(map(literal, key))}, keys = TRUE), {names}"
        return f"{self.given(column, list(new_names))}, {names}"

    def point(self, prediction: Prediction) -> dict[str, str]:
        return {self.names[column]: self.value(column, value) for column, value in prediction.at.items()}

    def value(self, column: str, value: float | str) -> str:
        if column in self.private and isinstance(value, str):
            return f"levels(d${self.names[column]})[{value.removeprefix('#')}]"
        origin = self.kind(column) == "date" and self.variable(column).date_origin
        if origin and (moment := read_date(str(value))):
            return literal((moment - datetime.fromisoformat(origin)) / timedelta(days=1))
        return literal(float(value) if self.kind(column) == "number" else value)

    @cached_property
    def _terms(self) -> list[list[str]]:
        return sorted((row.variables for row in self.result.model.terms), key=len)

    def positions(self, terms: list[str]) -> list[int]:
        """In `fixed_part`."""
        names = [":".join(term) for term in self._terms]
        return [names.index(term) + 1 for term in terms]

    def set_aside(self, curve: Finding) -> list[str]:
        """The terms that a curve's test is not adjusted for: its own, and but for Type III those that contain it."""
        model = self.result.model
        kept = next(row.adjusted_for for row in model.curves if row.variables == curve.variables)
        return [row.term for row in model.terms if row.term not in kept] if kept else curve.variables

    @property
    def fixed_part(self) -> str:
        """Term by term, as the tests of terms take it."""
        return "~ " + "0 + " * (not self._usage.formula.fixed.intercept) + self._sum(self._terms)

    @property
    def between_part(self) -> str:
        within = set(self.result.observed.within)
        return self._sum([term for term in self._terms if not within & set(term)]) or "1"

    def _sum(self, terms: list[list[str]]) -> str:
        products = ([spell(renamed(self._centred(parse(text)), self.names)) for text in term] for term in terms)
        return " + ".join(map(":".join, products))

    @property
    def centred_formula(self) -> str:
        return self._changed(self._centred)

    def with_factor(self, text: str) -> str:
        """The formula with a number as categories."""
        return self._changed(lambda node: Apply("factor", (node,)) if spell(node) == text else node)

    def _centred(self, node: Node) -> Node:
        return Apply("scale", (node, _UNSCALED)) if spell(node) in self.result.setup.centred else node

    def _changed(self, change: Callable[[Node], Node]) -> str:
        *left, right = parse(self.entry.formula).arguments  # type: ignore[union-attr]
        return spell(renamed(Apply("~", (*left, with_fixed_variables(right, change))), self.names))

    def right_side(self, text: str) -> str:
        """A safeguard's formula may group by the rows themselves."""
        *_, right = parse(text).arguments  # type: ignore[union-attr]
        return spell(renamed(right, {".row": ".row"} | self.names))

    @property
    def centred_columns(self) -> str:
        """The fixed part with every number centred."""
        variables = self.result.setup.variables
        scaled = {text: f"scale({self.code(text)})" for text, variable in variables.items() if not variable.levels}
        terms = (":".join(scaled.get(text) or self.code(text) for text in term) for term in self._terms)
        return "~ " + " + ".join([str(int(self._usage.formula.fixed.intercept)), *terms])

    @property
    def has_firth(self) -> bool:
        return self.result.setup.test in ("logistic", "poisson") and not self._usage.formula.random

    @property
    def averaged_columns(self) -> dict[str, bool]:
        """For each column with an average effect, whether that is a slope."""
        return {self.names[row.variable]: row.level is None for row in self.result.outcomes.average_effects}

    def offsets_at(self, prediction: Prediction) -> list[str]:
        offsets = self._usage.formula.offsets
        return [self.code(atom.text) for atom in offsets if prediction.at.keys() >= set(atom.columns)]

    def splits_factor(self, text: str) -> bool:
        """lme4's || keeps the correlations among the columns of one term; lmreport's removes them all."""
        atoms = (atom for term in parse_formula(text).random if not term.correlated for atom in term.effects.atoms)
        return any(self.result.setup.variables[atom.text].levels or atom.function == "poly" for atom in atoms)
