"""The typed columns that an analysis works on."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats, Ints, Mask
from lmreport.copying import replace

Kind = Literal["numeric", "categorical", "either"]


class Numeric(Struct, frozen=True):
    name: str
    values: Floats
    date_origin: str | None = None  # for a column of dates: the ISO date from which `values` count days
    is_private: bool = False  # as categories, its values are numbered

    def take(self, rows: Mask | Ints) -> Self:
        return replace(self, values=self.values[rows])

    def numbered(self) -> Self:
        return replace(self, is_private=True)


@dataclass(frozen=True)
class Numbered(Sequence[str]):
    """The labels #1, #2 and so on, spelled only when they are read. There may be millions."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return (f"#{number}" for number in self.numbers)

    def __getitem__(self, index: Any) -> Any:
        return Numbered(self.numbers[index]) if isinstance(index, slice) else f"#{self.numbers[index]}"


class Factor(Struct, frozen=True):
    name: str
    codes: Ints  # positions in `levels`
    levels: Sequence[str]

    def take(self, rows: Mask | Ints) -> Self:
        """The chosen rows, without the levels that none of them has."""
        codes = self.codes[rows]
        present = np.bincount(codes, minlength=len(self.levels)) > 0
        if present.all():
            return replace(self, codes=codes)
        levels = tuple(compress(self.levels, present.tolist()))
        return replace(self, codes=(np.cumsum(present) - 1)[codes], levels=levels)

    def numbered(self) -> Self:
        return replace(self, levels=Numbered(range(1, len(self.levels) + 1)))


Column = Numeric | Factor


class Sample(Struct, frozen=True):
    """The complete rows of one analysis: no value is missing or infinite, and every level occurs."""

    columns: dict[str, Column]
    row_numbers: Ints  # as a user finds them: the file's line or the sheet's row, else the position from 1
    n_read: int
    n_filtered: int  # left out by `where`
    dropped: dict[str, int]  # rows left out for a missing value, each under the first used column that lacks it
    shows_extremes: bool = True
    taken: Ints | None = None  # its rows' positions in the table, if it lacks some
    row_name: Callable[[int], str] = "row {}".format  # from its number
    chosen: Mask | None = None  # the table's rows that `where` keeps, if not all
    frequencies: Floats | None = None  # how many cases each row stands for, in a model of the cases
    lost_levels: dict[str, list[str]] = {}  # of each factor: those without a complete row
    absorbed: Sequence[str] = ()  # the columns whose effects every model of these rows has

    @property
    def n(self) -> int:
        return len(self.row_numbers)

    @property
    def positions(self) -> Ints:
        return np.arange(self.n) if self.taken is None else self.taken

    def place(self, row: int) -> str:
        """For a message, as in "row 17"."""
        return self.row_name(int(self.row_numbers[row]))

    def factor(self, name: str) -> Factor:
        """A column as categories, also if the formula uses it as a number elsewhere."""
        column = self.columns[name]
        if isinstance(column, Factor):
            return column
        values, codes = np.unique(column.values, return_inverse=True)
        factor = Factor(name, codes, tuple(f"{value:.15g}" for value in values))
        return factor.numbered() if column.is_private else factor

    def without_labels(self, private: Collection[str]) -> Self:
        hidden = {name: column.numbered() for name, column in self.columns.items() if name in private}
        return replace(self, columns=self.columns | hidden)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.frequencies))

    def sd(self, values: Floats) -> float:
        if self.frequencies is None:
            return float(values.std(ddof=1)) if len(values) > 1 else math.nan
        df = float(self.frequencies.sum()) - 1
        return math.sqrt(self.frequencies @ (values - self.mean(values)) ** 2 / df) if df else math.nan

    def quantiles(self, values: Floats, shares: Sequence[float]) -> Floats:
        """The nearest of the values themselves."""
        if self.frequencies is None:
            return np.quantile(values, shares, method="nearest")
        order = np.argsort(values)
        ends = np.cumsum(self.frequencies[order])
        ranks = np.round(np.multiply(shares, ends[-1] - 1))
        return np.asarray(values[order][np.searchsorted(ends, ranks, side="right")])

    def span(self, values: Floats) -> tuple[float, float]:
        """From where to where a curve runs: the range, or if extremes are not to be shown the middle 90%."""
        low, high = (values.min(), values.max()) if self.shows_extremes else np.quantile(values, [0.05, 0.95])
        return float(low), float(high)

    def take(self, rows: Mask | Ints) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(
            self,
            columns=columns,
            row_numbers=self.row_numbers[rows],
            taken=self.positions[rows],
            frequencies=None if self.frequencies is None else self.frequencies[rows],
        )
