"""What the steps of `prepare` did, with every row accounted for."""

from typing import Any

from lmreport.results.digits import Bounded
from lmreport.results.records import Record

WITHHELD = "(withheld)"  # stands in a rule for the label of an id


class Rule(Record, frozen=True, kw_only=True):
    text: str
    kinds: dict[str, str]  # of the columns that it reads


class Size(Record, frozen=True, kw_only=True):
    rows: int
    people: int = 0  # 0 if they cannot be counted


class OpposedItem(Record, frozen=True, kw_only=True):
    item: str
    correlation: Bounded  # with the sum of the items that agree


class Reliability(Record, frozen=True, kw_only=True):
    """Cronbach's α from the items' pairwise covariances, with Feldt's interval."""

    items: list[str]
    n: int
    estimate: Bounded
    conf_low: Bounded
    conf_high: Bounded
    item_rest: list[float]  # each item's correlation with the sum of the others
    opposed: list[OpposedItem]
    has_repeats: bool = False  # some people count several times


class StepResult(Record, frozen=True, kw_only=True, tag_field="step"):
    number: int  # in the spec, from 0
    left: Size


class Kept(StepResult, frozen=True, kw_only=True, tag="keep"):
    rule: Rule
    excluded: int
    unknown: int  # also left out
    takes_people: bool = False  # whoever loses a row loses all


class Derived(StepResult, frozen=True, kw_only=True, tag="derive"):
    name: str
    replaces: bool  # a column of that name
    rule: Rule
    missing: int
    outside: int  # values that lay in none of the intervals of a cut
    short_sums: int = 0  # rows in which a row_sum took a missing item as 0
    reliability: Reliability | None = None


class Averaged(StepResult, frozen=True, kw_only=True, tag="average"):
    of: dict[str, str]  # with their kinds
    by: list[str]
    unplaced: int  # rows left out because they lack one of `by`
    skipped: dict[str, int]  # missing values
    fewest: int  # rows in a cell
    most: int


class FileReading(Record, frozen=True, kw_only=True):
    reading: dict[str, Any]
    rows: int
    suffix: str
    files: list[int] = []  # of those combined, the ones read in this way, from 1


class Joined(StepResult, frozen=True, kw_only=True, tag="join"):
    name: str
    sha256: str
    read_as: FileReading
    by: list[str]
    columns: dict[str, str]  # those in use, with their kinds
    unmatched: int  # rows that found no key
    unused: int  # rows of the other file that no row matched


class Stacked(StepResult, frozen=True, kw_only=True, tag="stack"):
    columns: list[str]
    kind: str
    names_to: str
    values_to: str


AnyStep = Kept | Derived | Averaged | Joined | Stacked


class Preparation(Record, frozen=True, kw_only=True):
    read: Size
    files: int
    read_as: list[FileReading]
    names_folders: bool = False  # the combined files' stems are not distinct
    who: list[str] = []  # the id by which people are counted, and the groups in which it starts again
    steps: list[AnyStep] = []


class RowPlace(Record, frozen=True, kw_only=True):
    """Where a user finds a row of the prepared table."""

    row: int
    file: int = 0  # among those combined, from 1
    is_average: bool = False  # the row is the first of those averaged


class Selection(Record, frozen=True, kw_only=True):
    """How one analysis got its rows from the prepared table."""

    rule: Rule | None = None  # its `where`
    unknown: int = 0  # of the filtered rows
    people: int = 0  # analysed
    steps: list[int] = []  # the positions of those in `Preparation.steps` that bear on it
    influential: RowPlace | None = None
    outlying: RowPlace | None = None
