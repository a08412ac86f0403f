"""The design of a model: which columns its terms give, and their values on the data or at any other setting."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce

import numpy as np
from msgspec import Struct

from lmreport import limits
from lmreport.arrays import Floats, Ints, Mask
from lmreport.data.columns import Factor, Sample
from lmreport.design.centring import Layout, Part, centring
from lmreport.design.transforms import Transform
from lmreport.errors import refusal
from lmreport.formula.terms import Atom, Term, Terms, term_name
from lmreport.models.matrix import ANY, ModelMatrix, combine, is_nested


class DesignColumn(Struct, frozen=True):
    term: Term  # empty for the intercept
    positions: tuple[int, ...]  # for each of the term's atoms: the level, or the column of a polynomial


def is_factor(atom: Atom, sample: Sample) -> bool:
    return atom.is_forced_factor or (atom.is_column and isinstance(sample.columns[atom.columns[0]], Factor))


def _numeric_parts(layouts: Sequence[Layout], values: Mapping[Atom, Floats]) -> tuple[list[Floats], Ints]:
    """The distinct products of numeric variables, and each column's position among them."""
    products = list(dict.fromkeys(layout.parts for layout in layouts if layout.parts))
    position = {parts: i for i, parts in enumerate(products)}
    numeric = [reduce(np.multiply, (values[atom][k] for atom, k in parts)) for parts in products]
    return numeric, np.array([position.get(layout.parts, ANY) for layout in layouts], dtype=np.intp)


class Design:
    """Dummy coding by R's rules. In the working basis, a numeric variable is centred if that leaves the model as is."""

    def __init__(self, terms: Terms, sample: Sample, *, centre: bool = True) -> None:
        self.terms = terms
        self.sample = sample
        self.intercept = terms.intercept
        self.factors: dict[Atom, Factor] = {}
        self.numerics: dict[Atom, Transform] = {}
        for atom in terms.atoms:
            if is_factor(atom, sample):
                self.factors[atom] = sample.factor(atom.columns[0])
            else:
                self.numerics[atom] = Transform(atom, sample)
        self._refuse_constants()
        self.positions = self._positions()
        self.columns = [DesignColumn((), ())] * self.intercept + [
            DesignColumn(term, backwards[::-1])  # the first variable varies fastest
            for term, ranges in self.positions.items()
            for backwards in itertools.product(*ranges[::-1])
        ]
        self.layouts = [self._layout(column) for column in self.columns]
        levels = [[dict(layout.levels).get(atom, ANY) for atom in self.factors] for layout in self.layouts]
        self._column_levels = np.array(levels, dtype=np.intp).reshape(self.p, len(self.factors))
        means = {
            atom: np.average(transform.values, axis=1, weights=sample.frequencies)
            for atom, transform in self.numerics.items()
            if centre
        }
        sizes = {atom: len(factor.levels) for atom, factor in self.factors.items()}
        self.centres, self.to_user = centring(self.layouts, sizes, means)

    @property
    def p(self) -> int:
        return len(self.columns)

    def columns_of(self, *terms: Term) -> Ints:
        spans = [self._spans[term] for term in set(terms) if term in self._spans]
        return np.sort(np.fromiter(itertools.chain(*spans), dtype=np.intp))

    def higher_terms(self, term: Term) -> list[Term]:
        """Those that contain it."""
        own = set(term)
        return [other for other in (self._products if term else self.terms.terms) if own < set(other)]

    def sharing_columns(self, atom: Atom) -> set[Atom]:
        """The other variables that are made from one of its columns of the data."""
        return {other for column in atom.columns for other in self._users[column]} - {atom}

    @cached_property
    def _users(self) -> dict[str, list[Atom]]:
        users: dict[str, list[Atom]] = {}
        for atom in self.terms.atoms:
            for column in atom.columns:
                users.setdefault(column, []).append(atom)
        return users

    @cached_property
    def _spans(self) -> dict[Term, list[int]]:
        spans: dict[Term, list[int]] = {}
        for j, column in enumerate(self.columns):
            spans.setdefault(column.term, []).append(j)
        return spans

    @cached_property
    def _products(self) -> list[Term]:
        return [term for term in self.terms.terms if len(term) > 1]

    def nesting_factors(self, term: Term) -> list[Atom]:
        """The factors of a product that keep all their levels, as `a` does in a / b."""
        ranges = zip(term, self.positions[term], strict=True)
        return [atom for atom, kept in ranges if len(term) > 1 and atom in self.factors and kept.start == 0]

    def absorbing(self, columns: Iterable[str]) -> list[str]:
        """The absorbed factors within whose levels these columns are all constant."""
        own = [self.sample.columns[name] for name in columns]
        values = [each.codes if isinstance(each, Factor) else each.values for each in own]
        factors = map(self.sample.factor, self.sample.absorbed)
        return [factor.name for factor in factors if all(is_nested(factor.codes, each) for each in values)]

    def lacking_absorbed_terms(self) -> list[Term]:
        """Without them a factor keeps all its levels in a product, and it is arbitrary which columns are aliased."""
        margins = (
            tuple(other for other in term if other != atom)
            for term in self.terms.terms
            for atom in self.nesting_factors(term)
        )
        return list(filter(self.is_absorbed, dict.fromkeys(margins)))

    def is_absorbed(self, atoms: Iterable[Atom]) -> bool:
        return bool(self.absorbing(name for atom in atoms for name in atom.columns))

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        return combine([factor.codes for factor in self.factors.values()], self.sample.n)

    @cached_property
    def matrix(self) -> ModelMatrix:
        return self._matrix(self._centred_values)

    @cached_property
    def user_matrix(self) -> ModelMatrix:
        return self._matrix({atom: transform.values for atom, transform in self.numerics.items()})

    @cached_property
    def coarseness(self) -> Floats:
        ratio = {
            (atom, k): 1 + abs(centre[k]) / (math.sqrt(values @ values / len(values)) or 1)
            for atom, centre in self.centres.items()
            for k, values in enumerate(self._centred_values[atom])
        }
        return np.array([max((ratio.get(part, 1.0) for part in layout.parts), default=1.0) for layout in self.layouts])

    def functions(
        self, shares: Mapping[Atom, Floats], values: Mapping[Atom, Floats], *, centred: bool = True
    ) -> Floats:
        """Rows for settings: each factor as shares of its levels (rows × levels), each numeric as values."""
        rows = self.patterns(shares)
        columns = self._centred(values) if centred else values
        rows = rows * np.ones((max((v.shape[1] for v in columns.values()), default=1), 1))
        for j, layout in enumerate(self.layouts):
            for atom, k in layout.parts:
                rows[:, j] *= columns[atom][k]
        return rows

    def values_of(self, column: str) -> Floats:
        """A numeric column that the terms use."""
        return next(each.sources[column].values for each in self.numerics.values() if column in each.sources)

    def columns_using(self, names: Iterable[str]) -> Ints:
        """Those that depend on one of these columns of the data."""
        atoms = {atom for name in names for atom in self._users.get(name, [])}
        return self.columns_of(*(term for atom in atoms for term in [(atom,), *self.higher_terms((atom,))]))

    def matrix_at(
        self, rows: Ints | slice, columns: Ints, levels: Mapping[Atom, int], numbers: Mapping[str, Floats | float]
    ) -> ModelMatrix:
        """These rows of these columns, had the rows these levels and numbers."""
        cell, cell_levels = self.cells
        cell = cell[rows]
        layouts = [self.layouts[j] for j in columns]
        values: dict[Atom, Floats] = {}
        for atom in {atom for layout in layouts for atom, _ in layout.parts}:
            transform = self.numerics[atom]
            own = {name: numbers.get(name, column.values[rows]) for name, column in transform.sources.items()}
            if own.keys() & numbers.keys():
                changed = transform.at({name: np.broadcast_to(each, len(cell)) for name, each in own.items()})
                values |= self._centred({atom: changed})
            else:
                values[atom] = self._centred_values[atom][:, rows]
        factors = list(dict.fromkeys(atom for layout in layouts for atom, _ in layout.levels))
        places = [self._factor_places[atom] for atom in factors]
        chosen = np.array([levels.get(atom, ANY) for atom in factors], dtype=np.intp)
        cell_levels = np.where(chosen == ANY, cell_levels[:, places], chosen)
        return ModelMatrix(cell, cell_levels, self._column_levels[columns][:, places], *_numeric_parts(layouts, values))

    def patterns(self, shares: Mapping[Atom, Floats]) -> Floats:
        """The factors' part of `functions`. A factor that is not given has its levels weighted equally."""
        given = sorted((self._factor_places[atom], atom) for atom in shares if atom in self.factors)
        rows = np.delete(self._equal_shares, [k for k, _ in given], axis=0).prod(axis=0, keepdims=True)
        for k, atom in given:
            rows = rows * np.column_stack([shares[atom], shares[atom].sum(axis=1)])[:, self._column_levels[:, k]]
        return np.asarray(rows)

    @cached_property
    def _factor_places(self) -> dict[Atom, int]:
        return {atom: k for k, atom in enumerate(self.factors)}

    def columns_with(self, parts: tuple[Part, ...]) -> Mask:
        """Those whose numeric part is just this product."""
        chosen = np.zeros(self.p, dtype=bool)
        chosen[self._by_parts.get(parts, [])] = True
        return chosen

    @cached_property
    def _by_parts(self) -> dict[tuple[Part, ...], list[int]]:
        found: dict[tuple[Part, ...], list[int]] = {}
        for j, layout in enumerate(self.layouts):
            found.setdefault(layout.parts, []).append(j)
        return found

    @cached_property
    def _equal_shares(self) -> Floats:
        """Factors × columns."""
        shares = np.array([1 / len(factor.levels) for factor in self.factors.values()])
        return np.where(self._column_levels == ANY, 1.0, shares).T.copy()

    @cached_property
    def _centred_values(self) -> dict[Atom, Floats]:
        return self._centred({atom: transform.values for atom, transform in self.numerics.items()})

    def _centred(self, values: Mapping[Atom, Floats]) -> dict[Atom, Floats]:
        return {atom: v - self.centres[atom][:, None] if atom in self.centres else v for atom, v in values.items()}

    def _matrix(self, values: Mapping[Atom, Floats]) -> ModelMatrix:
        return ModelMatrix(*self.cells, self._column_levels, *_numeric_parts(self.layouts, values))

    def _layout(self, column: DesignColumn) -> Layout:
        pairs: list[Part] = list(zip(column.term, column.positions, strict=True))
        return Layout(tuple(p for p in pairs if p[0] in self.factors), tuple(p for p in pairs if p[0] in self.numerics))

    def _positions(self) -> dict[Term, list[range]]:
        """A factor loses its first level where the rest of its term lies within an earlier term."""
        positions: dict[Term, list[range]] = {}
        constant_is_covered = self.intercept
        count = int(self.intercept)
        for term in self.terms.terms:
            ranges = []
            for atom in term:
                if atom in self.numerics:
                    ranges.append(range(len(self.numerics[atom].values)))
                    continue
                margin = set(term) - {atom}
                is_covered = any(margin <= set(earlier) for earlier in positions) if margin else constant_is_covered
                constant_is_covered = constant_is_covered or not margin
                ranges.append(range(is_covered, len(self.factors[atom].levels)))
            positions[term] = ranges
            count += math.prod(map(len, ranges))
            if count > limits.DESIGN_COLUMNS:
                sizes = {atom.text: len(self.factors[atom].levels) for atom in term if atom in self.factors}
                raise refusal(
                    f"With '{term_name(term)}' the design has {count:,} columns; the limit is "
                    f"{limits.DESIGN_COLUMNS:,}." + "".join(f" '{n}' has {k:,} levels." for n, k in sizes.items()),
                    "An id column used as a factor is the usual cause: make it the 'subject', or a grouping (1 | id).",
                    reason="too_large",
                )
        return positions

    def _refuse_constants(self) -> None:
        constant = [atom for atom, factor in self.factors.items() if len(factor.levels) < 2]
        constant += [
            atom
            for atom, transform in self.numerics.items()
            if transform.is_constant and (self.intercept or not transform.values.any())
        ]
        if constant:
            raise refusal(
                f"'{constant[0].text}' has the same value in every analysed row, so it can explain nothing.",
                "Remove it from the formula, or check 'where' and the missing values.",
                reason="no_variation",
                column=constant[0].text,
            )
