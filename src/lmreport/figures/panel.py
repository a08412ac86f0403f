"""A pair of axes, and what is drawn between them. Margins follow from the measured text, so nothing is clipped."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lmreport.arrays import Floats
from lmreport.figures import lettering
from lmreport.figures.axes import Axis
from lmreport.figures.lettering import SIZE
from lmreport.figures.sheet import GREY, INK, PAPER, FigureSheet, Pen

_LINE = 10.0
_SLANT = 40.0
_LONGEST = 150.0
_LARGEST_POINT = 16
_GRAIN = 1.5  # points: half a millimetre, and less than half of a dot


class Panel:
    """One pair of axes, in the part of the sheet between `left` and `right`."""

    def __init__(
        self,
        sheet: FigureSheet,
        x: Axis,
        y: Axis,
        left: float = 0,
        right: float | None = None,
        *,
        top: float = 6,
        heading: str = "",
        floor: float = 0,
        ceiling: float | None = None,
    ) -> None:
        self.sheet = sheet
        self.heading = heading
        self._in_print = sheet.printed.panels[len(sheet.panels)] if sheet.printed else self
        sheet.panels.append(self)
        self.x_axis = x
        self.y_axis = y
        right = right or sheet.width
        ceiling = ceiling or sheet.height
        self.top = ceiling - top - (_LINE + 2 if heading else 0)
        tall = self.top - floor
        self._y_size = min(SIZE, max(6.0, (tall - 30) / len(y.ticks) - 1)) if y.is_categorical else SIZE
        self._y_lines = 2 if (tall - 30) / max(len(y.ticks), 1) > 2 * _LINE else 1
        y_labels = [lettering.wrapped(label, _LONGEST, self._y_size, self._y_lines) for label in y.labels]
        y_title = lettering.wrapped(y.title, tall - 8, most=4) if y.title else []
        widest = max((lettering.width(line, self._y_size) for lines in y_labels for line in lines), default=0)
        self.left = left + widest + 9 + (_LINE + 1) * len(y_title)
        self.right = right - 10
        room = (self.right - self.left) / max(len(x.ticks), 1) - 4
        words = (word for label in x.labels for word in label.split())
        is_slanted = x.is_categorical and any(lettering.width(w) > room for w in words)
        is_slanted |= x.is_categorical and any(lettering.width(label) > 1.7 * room for label in x.labels)
        x_labels = [
            [lettering.shortened(t, 70)] if is_slanted else lettering.wrapped(t, max(room, 70 * (not x.is_categorical)))
            for t in x.labels
        ]
        depth = max(
            (lettering.width(lines[0]) * 0.65 + 6 if is_slanted else _LINE * len(lines) for lines in x_labels),
            default=0,
        )
        x_title = lettering.wrapped(x.title, right - left - 6, most=3) if x.title else []
        self.bottom = floor + depth + 7 + (_LINE + 1) * len(x_title)
        if is_slanted:
            self.left = max(self.left, left + lettering.width(x_labels[0][0]) * 0.77 - room / 2)
        self._draw_x(x_labels, is_slanted=is_slanted)
        self._draw_y(y_labels)
        for k, line in enumerate(x_title[::-1]):
            half = lettering.width(line) / 2
            sheet.text(min((self.left + self.right) / 2, right - half - 2), floor + 3 + k * _LINE, line)
        for k, line in enumerate(y_title):
            half = lettering.width(line) / 2
            sheet.text(left + 8 + k * _LINE, min((self.bottom + self.top) / 2, self.top - half), line, angle=90)
        if heading:
            sheet.text(
                (self.left + self.right) / 2, self.top + 7, lettering.shortened(heading, self.right - self.left + 16)
            )

    def x(self, values: ArrayLike) -> Floats:
        share = (np.asarray(values, dtype=float) - self.x_axis.low) / (self.x_axis.high - self.x_axis.low)
        return np.asarray(self.left + np.clip(share, 0, 1) * (self.right - self.left))

    def y(self, values: ArrayLike) -> Floats:
        share = (np.asarray(values, dtype=float) - self.y_axis.low) / (self.y_axis.high - self.y_axis.low)
        return np.asarray(self.bottom + np.clip(share, 0, 1) * (self.top - self.bottom))

    def at(self, x: float, y: float) -> tuple[float, float]:
        return float(self.x(x)), float(self.y(y))

    def lines(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        self.sheet.lines(self.x(x), self.y(y), pen)

    def segments(self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, pen: Pen) -> None:
        a, b, c, d = np.broadcast_arrays(*(np.atleast_1d(np.asarray(v, dtype=float)) for v in (x0, y0, x1, y1)))
        self.lines(np.column_stack([a, c]), np.column_stack([b, d]), pen)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, opacity: float) -> None:
        along, lower, upper = np.broadcast_arrays(x, low, high)
        self.lines(np.r_[along, along[::-1]], np.r_[lower, upper[::-1]], Pen(colour, 0, opacity=opacity))

    def markers(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 5, shape: int = 0) -> None:
        xs, ys = np.broadcast_arrays(np.atleast_1d(self.x(x)), self.y(y))
        self.sheet.markers(xs, ys, colour, size, shape)

    def points(self, x: ArrayLike, y: ArrayLike, colour: str = GREY, shape: int = 0, *, among: int = 0) -> None:
        """Observations: smaller and lighter the more there are."""
        xs, ys = self._as_printed(np.reshape(x, (*np.shape(x), 1)), np.reshape(y, (*np.shape(y), 1)))
        count = max(xs.size, among)
        size, opacity = (3.6, 0.9) if count <= 80 else (2.6, 0.75) if count <= 400 else (1.6, 0.65)
        self.sheet.markers(xs.ravel(), ys.ravel(), colour, size, shape, opacity)

    def tied_points(self, x: ArrayLike, y: ArrayLike, colour: str = GREY, shape: int = 0, *, among: int = 0) -> None:
        """One point for each place, with an area that grows with its observations."""
        xs, ys = self._as_printed(np.reshape(x, (-1, 1)), np.reshape(y, (-1, 1)))
        places, counts = np.unique(np.column_stack([xs, ys]), axis=0, return_counts=True)
        single = min(3.2, 2 * _LARGEST_POINT / np.sqrt(max(xs.size, among)))  # the largest holds a quarter of all
        sizes = np.clip(np.round(single * np.sqrt(counts), 1), 1.6, _LARGEST_POINT)
        for size in np.unique(sizes).tolist():
            chosen = places[sizes == size]
            self.sheet.markers(chosen[:, 0], chosen[:, 1], colour, size, shape, 0.55)

    def traces(self, x: ArrayLike, y: ArrayLike, pen: Pen) -> None:
        """Lines through observations, one in each row."""
        self.sheet.lines(*self._as_printed(x, y), pen)

    def stems(self, x: ArrayLike, start: ArrayLike, end: ArrayLike, pen: Pen) -> None:
        """An upright line for each observation."""
        along, low, high = np.broadcast_arrays(x, start, end)
        self.traces(np.column_stack([along, along]), np.column_stack([low, high]), pen)

    def _as_printed(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """No finer than print shows, and sorted by place: the file then tells no more than the page.

        The last axis runs along a line. Exact places, or the order of the rows, would give people's records back.
        So would a second grid, and a phone's figure therefore takes its places from the printed one.
        """
        printed = self._in_print
        xs, ys = np.broadcast_arrays(printed.x(x), printed.y(y))
        xs, ys = ((np.round(places / _GRAIN) * _GRAIN).reshape(-1, places.shape[-1]) for places in (xs, ys))
        order = np.lexsort([*ys.T, *xs.T])
        xs = self.left + (xs - printed.left) * (self.right - self.left) / (printed.right - printed.left)
        ys = self.bottom + (ys - printed.bottom) * (self.top - self.bottom) / (printed.top - printed.bottom)
        return xs[order], ys[order]

    def across(self, y: float, pen: Pen) -> None:
        self.lines([self.x_axis.low, self.x_axis.high], [y, y], pen)

    def upright(self, x: float, pen: Pen) -> None:
        self.lines([x, x], [self.y_axis.low, self.y_axis.high], pen)

    def note(self, x: float, y: float, markup: str, colour: str = INK, align: float = 0.5) -> None:
        """Text at a place on the sheet, moved sideways if it would leave the panel."""
        width = lettering.width(markup)
        left = max(self.left + 2, min(x - align * width, self.right + 8 - width))
        backing = Pen(PAPER, 0, opacity=0.8)
        self.sheet.line([left - 1, left + width, left + width, left - 1], [y - 3, y - 3, y + 7, y + 7], backing)
        self.sheet.text(left, y, markup, 0, colour)

    def _draw_x(self, labels: list[list[str]], *, is_slanted: bool) -> None:
        places = self.x(self.x_axis.ticks)
        room = self.right - self.left
        needed = 11 * len(labels) if is_slanted else sum(lettering.width(lines[0]) + 3 for lines in labels)
        every = max(1, math.ceil(needed / room))
        self.sheet.line([self.left, self.right], [self.bottom] * 2, Pen(width=0.6))
        self.sheet.lines(places[:, None], np.array([self.bottom, self.bottom - 3]), Pen(width=0.6))
        taken = -math.inf
        for place, lines in list(zip(places.tolist(), labels, strict=True))[::every]:
            half = lettering.width(lines[0]) / 2
            if not self.x_axis.is_categorical and place - half < taken + 2:  # a log axis crowds its ticks
                continue
            taken = place + half
            for k, line in enumerate(lines):
                if is_slanted:
                    self.sheet.text(place + 3, self.bottom - 9, line, 1, angle=_SLANT)
                else:
                    place = min(place, self.sheet.width - lettering.width(line) / 2 - 1)
                    self.sheet.text(place, self.bottom - 12 - k * _LINE, line)

    def _draw_y(self, labels: list[list[str]]) -> None:
        places = self.y(self.y_axis.ticks)
        size = self._y_size
        if labels and not self.y_axis.is_categorical:
            self.sheet.line([self.left] * 2, [self.bottom, self.top], Pen(width=0.6))
            self.sheet.lines(np.array([self.left - 3, self.left]), places[:, None], Pen(width=0.6))
        every = max(1, math.ceil(len(labels) * size / (self.top - self.bottom)))
        for place, lines in list(zip(places.tolist(), labels, strict=False))[::every]:
            for k, line in enumerate(lines):
                self.sheet.text(
                    self.left - 5, place - size / 3 + _LINE * ((len(lines) - 1) / 2 - k), line, 1, size=size
                )


def jitter(count: int) -> Floats:
    """Golden-ratio steps, which keep neighbours apart without randomness."""
    return np.asarray((np.arange(count) * 0.618034 + 0.5) % 1 - 0.5, dtype=float)
