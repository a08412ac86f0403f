"""A response that is not a measurement: yes or no, a count, or one of several ordered levels."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats

COUNTING_TESTS = ("poisson", "negative-binomial")


class Outcome(Struct, frozen=True, kw_only=True, dict=True):
    test: str
    values: Floats  # events, counts, or positions among the levels
    others: Floats | None = None  # the trials without an event, if a row may have several trials
    frequencies: Floats | None = None
    offset: Floats | None = None
    levels: Sequence[str] = ()
    unused_levels: Sequence[str] = ()  # listed in the spec, but without a case
    empty_rows: int = 0  # they stand for no case, and are not among these

    @property
    def is_count(self) -> bool:
        return self.test in COUNTING_TESTS

    @property
    def can_show_spread(self) -> bool:
        """The variance of one yes or no, or of one rating, follows from its probabilities."""
        return self.is_count or (self.others is not None and bool((self.values + self.others).max() > 1))

    @cached_property
    def copies(self) -> Floats:
        return np.ones(len(self.values)) if self.frequencies is None else self.frequencies

    @cached_property
    def cases(self) -> Floats:
        return self.copies if self.others is None else self.copies * (self.values + self.others)

    @cached_property
    def split(self) -> int:
        """The first level that counts as high. Ordered levels are told as the probability of it or a later one."""
        if self.test != "ordinal":
            return 1
        below = np.cumsum(np.bincount(self.values.astype(np.intp), self.copies))
        return int(np.abs(below[:-1] - below[-1] / 2).argmin()) + 1

    @cached_property
    def events(self) -> Floats:
        """In all copies of each row."""
        return self.copies * (self.values >= self.split if self.test == "ordinal" else self.values)

    @cached_property
    def exposure(self) -> Floats:
        """What a row's events are a share or a rate of."""
        return self.cases * np.exp(self.offset) if self.is_count and self.offset is not None else self.cases

    @property
    def rarer_total(self) -> float:
        """The events, or the cases without one if those are fewer."""
        events = float(self.events.sum())
        return events if self.is_count else min(events, float(self.cases.sum()) - events)

    @property
    def observed(self) -> Floats:
        """Each row's share, rate or position."""
        return self.values if self.test == "ordinal" else self.events / self.exposure
