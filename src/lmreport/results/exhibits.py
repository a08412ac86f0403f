"""Observations and curves to draw. They come from the data, so they stay out of results.json."""

import math
from typing import Annotated

from lmreport.results.digits import Digits
from lmreport.results.model import Part
from lmreport.results.records import Record

_MOSTLY_DISTINCT = 0.8


class Curve(Record, frozen=True, kw_only=True):
    x: list[float]
    y: list[float]
    conf_low: list[float] = []
    conf_high: list[float] = []
    pred_low: list[float] = []
    pred_high: list[float] = []

    @property
    def is_known(self) -> bool:
        """Not so where each height depends on an effect that is absorbed or aliased."""
        return any(map(math.isfinite, self.y))


class Scatter(Record, frozen=True, kw_only=True):
    """The response against one numeric column, with a curve for each level of `series`."""

    column: str
    x: list[float]
    y: list[float]
    adjusted: list[float] = []  # y with the other predictors held fixed; empty if there are none
    series: str = ""
    series_of: list[int] = []
    curves: list[Curve] = []
    marks: list[float] = []  # the x of each prediction

    @property
    def has_ties(self) -> bool:
        """So many rows share their place, as ratings do, that plain points would hide them."""
        return len(set(zip(self.x, self.y, self.series_of or self.x, strict=True))) < _MOSTLY_DISTINCT * len(self.x)


class NullCurve(Record, frozen=True, kw_only=True):
    x: list[float]
    density: list[float]
    is_discrete: bool = False


class ResidualPoints(Record, frozen=True, kw_only=True):
    fitted: list[float]
    standardized: list[float]
    cook: list[float]  # in descending order, which links them to no row
    quantiles: Curve


class Excerpt(Record, frozen=True, kw_only=True):
    """A few rows and columns of a design matrix, for typical cases."""

    levels: list[list[str]]
    fitted: Annotated[list[float], Digits.FITTED] = []
    columns: list[list[Part]]
    values: Annotated[list[list[float]], Digits.OBSERVED]
    columns_left_out: int = 0
    column_groups: list[str] = []  # for Z: the group that each column belongs to


class Pull(Record, frozen=True, kw_only=True):
    """Each group's own estimates and its predicted effects: groups × effects."""

    own: list[list[float]]
    shrunk: list[list[float]]


class Caterpillar(Record, frozen=True, kw_only=True):
    grouping: str
    effect: list[Part]
    quantiles: Curve


class LeadPicture(Record, frozen=True, kw_only=True):
    """The model's means over the variables of the question that the report leads with."""

    across: str
    series: str = ""
    series_labels: list[str] = []
    panel: str = ""
    panel_labels: list[str] = []
    curves: list[list[Curve]]  # panels × series
    is_ordered: bool  # lines may join the levels along the axis
    moderated: Curve | None = None  # the contrast along the moderator of the results' `region`


class Trajectories(Record, frozen=True, kw_only=True):
    """Some subjects' own values. Shorter rows end in nan."""

    across: list[str]  # one number, or factors whose combinations `x` counts
    x: list[list[float]]
    y: list[list[float]]
    series: str
    series_of: list[int]
    unit: str
    left_out: int  # subjects
    is_averaged: bool  # a subject has several values at some place


class Profile(Record, frozen=True, kw_only=True):
    """An outcome along one variable, with a curve for each level or typical value of `series`."""

    across: str
    series: str
    series_values: Annotated[list[float], Digits.OBSERVED]
    curves: list[Curve]  # probabilities or rates, averaged over the rows
    links: list[Curve]  # Xβ, with the other predictors at their means
    observed: list[Curve]


class OutcomePictures(Record, frozen=True, kw_only=True):
    profile: Profile | None = None
    likelihood: list[Curve] = []  # less its maximum, and then Wald's parabola
    calibration: Curve | None = None
    quantiles: Curve | None = None
    frequencies: list[Curve] = []  # of counts: observed, then expected


class Exhibits(Record, frozen=True, kw_only=True):
    shown: int = 0  # how many rows are drawn, if not all
    points: list[list[float]] = []  # for each group
    ranks: list[list[float]] = []
    profiles: list[list[float]] = []  # subjects × conditions
    scatters: list[Scatter] = []
    model_scatter: Scatter | None = None
    fitted: Curve | None = None  # for each group, the model's mean
    sums: list[list[int]] = []  # for each group, the coefficients that add up to that mean
    clusters: dict[str, list[float]] = {}  # the responses in some groups of a mixed model
    lead: LeadPicture | None = None
    trajectories: Trajectories | None = None
    null: NullCurve | None = None
    residuals: ResidualPoints | None = None
    design: Excerpt | None = None
    random_design: Excerpt | None = None
    covariance: list[list[float]] = []
    pull: Pull | None = None
    caterpillars: list[Caterpillar] = []
    outcome: OutcomePictures | None = None
