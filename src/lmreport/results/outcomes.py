"""What a logistic, count or ordinal model adds to the results of any model."""

from typing import Annotated

from lmreport.results.digits import Count, Df, Digits, Observation, PValue, Share, Statistic, Times, TwoDecimals
from lmreport.results.estimates import Estimate, Multiple
from lmreport.results.mixed import VarianceComponent
from lmreport.results.model import Part
from lmreport.results.records import ABSENT, Record, Section

CASES_FOR_A_COLUMN = 5  # in the rarest level; with fewer, the test of proportional odds rejects far too often
SPARE_CLUSTERS = 5  # beyond that test's df; with fewer it could find next to nothing


class Tally(Record, frozen=True, kw_only=True):
    """What was observed in some rows. For ordered levels, an event is the level `Response.event` or a later one."""

    levels: list[str]
    cases: int
    events: int
    exposure: Observation = ABSENT  # only with an offset
    observed: float  # the share, the mean count or the rate
    sd: float = ABSENT  # of counts
    counts: list[int] = []  # at each ordered level


class Response(Record, frozen=True, kw_only=True):
    levels: list[str] = []  # none for counts, or for cbind(…)
    unused_levels: list[str] = []  # the spec lists them, and no analysed case has them
    event: str = ""  # the later of two levels; of ordered ones, the first that counts as high
    parts: list[str] = []  # of cbind(…)
    offsets: list[str] = []
    exposure: str = ""  # x, if the only offset is log(x)
    total: Tally
    overall: Estimate | None = None  # without terms: the probability or the rate
    empty_rows: int = 0  # they stand for no case
    separated_rows: int = 0  # the fixed part predicts them perfectly
    separated_cases: int = 0  # that those rows stand for
    nodes: int = 0  # of the quadrature; 1 for Laplace's method


class Threshold(Estimate, frozen=True, kw_only=True):
    below: str
    above: str


class LevelAverage(Estimate, frozen=True, kw_only=True):
    """The mean of the rows' probabilities or rates, were they all at one level."""

    variable: str
    level: str
    tally: Tally


class AverageEffect(Estimate, frozen=True, kw_only=True):
    """A difference of two of those means, or without a `level` the mean of the rows' slopes."""

    variable: str
    level: str | None = None
    reference: str | None = None


class CoefficientRatio(Multiple, frozen=True, kw_only=True):
    term: str
    parts: list[Part]
    p_value: PValue


class Checks(Record, frozen=True, kw_only=True):
    events_per_coefficient: Count = ABSENT
    dispersion: TwoDecimals = ABSENT  # Pearson's χ² for each df
    pearson: TwoDecimals = ABSENT
    pearson_df: int | None = None  # before any random terms; separated rows add none
    p_dispersion: PValue = ABSENT  # of so large a one
    zeros: Count = ABSENT
    expected_zeros: TwoDecimals = ABSENT
    p_zeros: PValue = ABSENT
    p_curvature: PValue = ABSENT
    p_proportional_odds: PValue = ABSENT
    largest_cook: TwoDecimals = ABSENT
    largest_cook_row: int | None = None


class ThreeTests(Record, frozen=True, kw_only=True):
    """Of the term that is worked through."""

    df: Df
    full: TwoDecimals  # the log-likelihood, with any penalty
    reduced: TwoDecimals
    likelihood_ratio: Statistic
    p_likelihood_ratio: PValue
    wald: Statistic
    p_wald: PValue
    score: Statistic
    p_score: PValue
    sets_terms_aside: bool = False  # both models lack some, as in a Type I or II test


class FittingStep(Record, frozen=True, kw_only=True):
    coefficient: Annotated[float, Digits.OBSERVED]  # the last keeps the digits of the others
    log_likelihood: TwoDecimals


class WorkedRatio(Record, frozen=True, kw_only=True):
    """Two settings of one variable, with all else at its mean and the group effects at zero."""

    variable: str
    levels: list[str] = []
    values: Annotated[list[float], Digits.OBSERVED] = []
    means: list[float]
    odds: list[float]
    difference: float  # on the link's scale
    ratio: Times
    ratio_of_means: Times
    population_ratio: Times = ABSENT  # after averaging over the groups


class Teaching(Record, frozen=True, kw_only=True):
    three_tests: ThreeTests | None = None
    followed: list[Part] = []  # the coefficient that the steps and the drawn likelihood are about
    steps: list[FittingStep] = []
    worked_ratio: WorkedRatio | None = None
    latent_icc: Share = ABSENT


class SoundModel(Record, frozen=True, kw_only=True):
    """What a safeguard fitted, so that it can be repeated."""

    test: str
    is_penalized: bool
    nodes: int
    column_df: list[float]  # of each column of the design, where they count groups
    theta: float = ABSENT
    variance_components: list[VarianceComponent] = []  # of a fuller model, less any effect of single rows


class OutcomeTables(Section, frozen=True, kw_only=True):
    outcome: Response | None = None
    tallies: list[Tally] = []  # for each combination of `factors`
    cluster_count: int | None = None
    thresholds: list[Threshold] = []
    ratios: list[CoefficientRatio] = []  # by the errors that the findings rest on
    has_profile_ratios: bool = False
    level_averages: list[LevelAverage] = []
    average_effects: list[AverageEffect] = []
    sound_model: SoundModel | None = None
    checks: Checks | None = None
    teaching: Teaching | None = None
