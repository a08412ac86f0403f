"""What the report of a family says, lists and draws."""

import math
from collections import Counter

from lmreport.findings.family_estimand import Estimand, estimand
from lmreport.findings.sandwich import ENOUGH_DF
from lmreport.results.analysis import Analysis
from lmreport.results.digits import Count, Share
from lmreport.results.family import Family, Heterogeneity, Member
from lmreport.results.records import Record

MOST_LISTED = 100  # rows of the table; of more members, it has those with the smallest p values
SHORT_LIST = 30
_MOST_IN_FOREST = 80
_MOST_TOLD = 3  # with their numbers, on page one
_MOST_IN_PAPER = 8
_MOST_NAMED = 12
_STEPS_WORKED = 6
_REMEDIES = {  # for each kind of safeguard that does more than correct for a small sample
    **dict.fromkeys(("row_variances", "own_variances", "uneven_spread"), "variances"),
    **dict.fromkeys(("absorbed_units", "group_sandwich", "subject_covariance"), "clusters"),
    **dict.fromkeys(("group_covariance", "visit_covariance"), "clusters"),
    "skew": "bootstrap",
    "small_groups": "simulated_welch",
    **dict.fromkeys(("separation", "sparse_events"), "penalty"),
    **dict.fromkeys(("small_counts", "few_for_score"), "exact"),
    "extra_spread": "dispersion",
    "spread_in_groups": "fuller_model",
    "missing_slopes": "slopes",
    "separate_variances": "separate_variances",
    "spread_and_variances": "spread_and_variances",
    **dict.fromkeys(("zero_variance", "few_subjects"), "kenward_roger"),
    "rank_spread": "ranks",
    "uneven_scatter": "jackknife",
}
_BY_METHOD = {  # where the method of a member's finding tells more
    ("variances", "hc2"): "hc2",
    ("variances", "welch"): "welch",
    ("clusters", "cr2"): "cr2",
    ("slopes", "kenward-roger"): "slopes_by_kenward_roger",
    ("separate_variances", "kenward-roger"): "separate_by_kenward_roger",
    ("exact", "simulated"): "simulated_tables",
}
_OF_GROUPS = ("student-t", "welch-t", "anova", "welch-anova")


class Some(Record, frozen=True, kw_only=True):
    """Members that a sentence names."""

    named: list[Member]
    others: int = 0
    count: int


class Group(Record, frozen=True, kw_only=True):
    key: str  # the code of a caution, the cause of a failure or the kind of a safeguard
    members: Some


class Constant(Record, frozen=True, kw_only=True):
    """Members in whose rows one column does not vary."""

    column: str
    members: Some


class GroupCount(Record, frozen=True, kw_only=True):
    """Of one grouping, over the members."""

    grouping: str
    fewest: int
    most: int
    varies: bool


class AdjustmentStep(Record, frozen=True, kw_only=True):
    member: Member
    rank: int
    p_value: float
    factor: Count
    product: float
    p_adjusted: float


class Differing(Record, frozen=True, kw_only=True):
    """Whether the effect differs between the subsets."""

    only: Heterogeneity | None  # if there is just one outcome
    tested_count: int
    listed: list[Heterogeneity]
    significant: list[Heterogeneity]
    significant_count: int
    is_in_all: bool  # of several outcomes, it differs
    has_two: bool  # outcomes
    is_adjusted: bool  # for the number of outcomes
    first: Heterogeneity
    untested_count: int
    has_mixed_verdicts: bool  # that no test of their difference bears out
    has_several: bool  # subsets with a test
    is_of_ranks: bool
    is_of_odds: bool  # while the members, tables of counts, have no odds ratios
    is_by_likelihood: bool  # for every outcome, and without a remedy
    is_on_fishers_scale: bool  # Cochran's Q is
    is_on_arcsine_scale: bool
    omits_subsets: bool  # that have no test of their own
    remedies: list[str]  # that its models took in place of the usual test
    has_one_remedy: bool  # for every outcome
    is_simulated: bool
    simulated: dict[str, bool]  # for each outcome
    symbols_differ: bool
    is_shortened: bool


class FamilySection(Record, frozen=True, kw_only=True):
    estimand: Estimand
    of_outcomes: bool
    of_subsets: bool
    of_both: bool
    outcome_count: int
    drops_subjects: bool
    is_adjusted: bool
    count: int
    has_two: bool  # tests
    significant: Some
    told: list[Member]  # on page one
    in_paper: list[Member]
    higher: Some  # of the significant ones
    lower: Some
    has_directions: bool
    best: Member
    gained_count: int  # significant only without the adjustment
    expected: Count  # false findings without it
    roughly_expected: Count
    expects_any: bool
    risk: Share
    fewest: int
    most: int
    sizes_differ: bool
    group_counts: list[GroupCount]
    listed: list[Member]
    is_shortened: bool
    has_marks: bool
    symbols_differ: bool  # a safeguard may give a member another statistic
    lacking: Some  # an estimate, since their levels are not those of the rest
    of_other_levels: Some  # likewise, where no test has an estimate
    lacks_intervals: bool  # some exact test has an estimate without one
    lacks_outcomes: bool  # some rows do
    has_others: bool  # that are not significant
    others_have_intervals: bool
    controls_discoveries: bool
    shows_adjusted: bool
    failed: Some
    unexplained: Some  # those of them that the paper gives no cause for
    failures: list[Group]
    constants: list[Constant]  # the other failures
    concerned: dict[str, Some]  # by each caution
    doubts: list[Group]
    safeguards: list[Group]
    rough: Some  # with robust errors on very few df
    ignores_zero_variances: bool  # a singular member has Satterthwaite's df
    has_wald_on_separated: bool
    remedies: list[str]  # of the listed members
    steps: list[AdjustmentStep]
    is_forest: bool
    drawn: list[Member]  # those that the picture names
    differing: Differing | None
    example: Member
    asked: list[Member]  # those with other answers
    counts_subjects: bool
    has_repeated_rows: bool  # so that a bare n would be taken for people


def decide(analysis: Analysis, alpha: float) -> FamilySection:
    family = analysis.details
    assert isinstance(family, Family)
    collected = family.collected
    rows = family.family
    known = [row for row in rows if not row.failure]
    by_p = sorted(known, key=_strength)
    significant = [row for row in by_p if row.significant]
    shown = listed(family)
    of_members = [each for each in analysis.cautions if each.code != "opposed_item"]  # that one names items
    concerned = {each.code: some([rows[int(k)] for k in each.names]) for each in of_members}
    is_adjusted = family.multiplicity.adjust != "none" and len(known) > 1
    sizes = [row.n_subjects or row.n for row in known]
    constants = _grouped([(row.failed_column, row) for row in rows if _has_constant(row)])
    what = estimand(analysis, family, alpha)
    return FamilySection(
        estimand=what,
        outcome_count=len(family.outcome_columns),
        drops_subjects="incomplete_subjects" in concerned,
        of_outcomes=bool(family.outcome_columns) and not family.split,
        of_subsets=bool(family.split) and not family.outcome_columns,
        of_both=bool(family.split and family.outcome_columns),
        is_adjusted=is_adjusted,
        shows_adjusted=is_adjusted or any(math.isfinite(row.p_calibrated) for row in shown),
        controls_discoveries=family.multiplicity.adjust == "fdr",
        has_others=len(significant) < len(known),
        others_have_intervals=all(_has_interval(row) for row in known if not row.significant),
        lacks_outcomes=lacks_outcomes(analysis),
        count=len(known),
        has_two=len(known) == 2,
        significant=some(significant),
        told=significant if len(significant) <= _MOST_TOLD else [],
        in_paper=significant if len(significant) <= _MOST_IN_PAPER else [],
        higher=some([row for row in significant if row.estimate > row.null_value]),
        lower=some([row for row in significant if row.estimate < row.null_value]),
        has_directions=math.isnan(collected.margin) and all(math.isfinite(row.estimate) for row in significant),
        best=by_p[0],
        gained_count=family.multiplicity.unadjusted_count - len(significant),
        expected=len(known) * alpha,
        roughly_expected=float(f"{len(known) * alpha:.2g}"),
        expects_any=len(known) * alpha >= 1,
        risk=min(-math.expm1(len(known) * math.log1p(-alpha)), 1 - 1e-9),  # never certain
        fewest=min(sizes),
        most=max(sizes),
        sizes_differ=min(sizes) < max(sizes),
        group_counts=_group_counts(analysis, known),
        listed=shown,
        is_shortened=len(shown) < len(known),
        has_marks=any(row.safeguard for row in shown),
        symbols_differ=len({row.symbol for row in shown}) > 1,
        lacking=some([row for row in known if row.lacks_levels and collected.measure != "none"]),
        of_other_levels=some([row for row in known if row.lacks_levels and what.subject == "levels"]),
        lacks_intervals=any(row.safeguard == "small_counts" and math.isfinite(row.estimate) for row in known),
        failures=_grouped([(row.failure, row) for row in rows if row.failure and not _has_constant(row)]),
        constants=[Constant(column=group.key, members=group.members) for group in constants],
        failed=some([row for row in rows if row.failure]),
        unexplained=some([row for row in rows if row.failure and not _has_constant(row)]),
        concerned=concerned,
        doubts=[Group(key=code, members=members) for code, members in concerned.items() if code == "doubtful_tests"],
        safeguards=_grouped([(_remedy(row, analysis), row) for row in known if row.safeguard]),
        rough=some([row for row in known if row.method in ("hc2", "cr2") and row.df[-1] < ENOUGH_DF]),
        ignores_zero_variances=any("singular" in row.cautions and row.method == "satterthwaite" for row in known),
        has_wald_on_separated=any(map(_is_wald_on_separated, known)),
        remedies=[_remedy(row, analysis) for row in shown if row.safeguard],
        steps=_steps(known, family.multiplicity.adjust),
        is_forest=collected.measure != "none" and len(known) <= _MOST_IN_FOREST,
        drawn=significant[:_MOST_IN_PAPER] if len(known) > _MOST_IN_FOREST else known,
        differing=_differing(family, analysis),
        counts_subjects=any(row.n_subjects for row in known),
        has_repeated_rows="subject" in analysis.setup.settings or bool(analysis.worked[0].analysis.random.groupings),
        example=rows[family.example],
        asked=[row for row in shown if row.answers],
    )


def listed(family: Family) -> list[Member]:
    """The members that the page has room for."""
    known = [row for row in family.family if not row.failure]
    return known if len(known) <= MOST_LISTED else sorted(known, key=_strength)[:SHORT_LIST]


def _group_counts(analysis: Analysis, known: list[Member]) -> list[GroupCount]:
    names = [grouping.name for grouping in analysis.worked[0].analysis.random.groupings]
    counts = {name: {row.n_groups[name] for row in known if name in row.n_groups} for name in names}
    return [
        GroupCount(grouping=name, fewest=min(own), most=max(own), varies=len(own) > 1)
        for name, own in counts.items()
        if own
    ]


def _strength(row: Member) -> tuple[float, float]:
    return row.p_adjusted, row.p_value


def _is_wald_on_separated(row: Member) -> bool:
    is_separated = "separated" in row.cautions or row.safeguard == "separation"
    return is_separated and not row.method.endswith("likelihood-ratio")


def _has_interval(row: Member) -> bool:
    """One that shows what the data allow."""
    return not (math.isnan(row.conf_low) or _is_wald_on_separated(row))


def _has_constant(row: Member) -> bool:
    """Its own outcome needs no naming, and would give each such member a line."""
    return row.failure == "no_variation" and row.failed_column not in ("", row.outcome)


def _remedy(row: Member, analysis: Analysis) -> str:
    return _named_remedy(row.safeguard, row.method, analysis.setup.test)


def _remedy_of_model(row: Heterogeneity, analysis: Analysis) -> str:
    """The model of all subsets has its own safeguard, which need not be that of any member."""
    if not row.model:
        return ""
    safeguard = analysis.worked[1 + row.worked].analysis.safeguard
    if safeguard and safeguard.is_applied:
        return _named_remedy(safeguard.kind, row.errors, row.model.test)
    return row.errors if row.errors in ("hc2", "cr2") else ""


def _named_remedy(safeguard: str, method: str, test: str) -> str:
    remedy = _REMEDIES.get(safeguard, "small_sample")
    if remedy == "bootstrap" and test in _OF_GROUPS:
        return "bootstrapped_welch"
    return _BY_METHOD.get((remedy, method), remedy)


def lacks_outcomes(analysis: Analysis) -> bool:
    """Whether some outcome that has all its tests has them on fewer rows than there are."""
    family, n = analysis.details, analysis.setup.n
    if not (isinstance(family, Family) and family.outcome_columns):
        return False
    used: Counter[str] = Counter()
    for row in family.family:
        used[row.outcome] += n if row.failure else row.n
    return min(used.values()) < n


def some(rows: list[Member]) -> Some:
    named = rows if len(rows) <= _MOST_NAMED else rows[:_MOST_IN_PAPER]
    return Some(named=named, others=len(rows) - len(named), count=len(rows))


def _grouped(keyed: list[tuple[str, Member]]) -> list[Group]:
    keys = Counter(key for key, _ in keyed)
    return [Group(key=key, members=some([row for own, row in keyed if own == key])) for key, _ in keys.most_common()]


def _steps(known: list[Member], adjust: str) -> list[AdjustmentStep]:
    count = len(known)
    steps = []
    for rank, row in enumerate(sorted(known, key=lambda row: row.p_decisive)[:_STEPS_WORKED], start=1):
        factor = {"holm": count + 1 - rank, "fdr": count / rank}.get(adjust, count)
        steps.append(
            AdjustmentStep(
                member=row,
                rank=rank,
                p_value=row.p_decisive,
                factor=factor,
                product=factor * row.p_decisive,
                p_adjusted=row.p_adjusted,
            )
        )
    return steps


def _differing(family: Family, analysis: Analysis) -> Differing | None:
    if not family.heterogeneity:
        return None
    tested = [row for row in family.heterogeneity if row.method != "untested"]
    by_p = sorted(tested, key=lambda row: (row.p_adjusted, row.p_value))
    significant = [row for row in by_p if row.significant]
    verdicts = {row.significant for row in family.family if not row.failure}
    remedies = [_remedy_of_model(row, analysis) for row in tested]
    test = analysis.setup.test
    return Differing(
        only=None if family.outcome_columns else family.heterogeneity[0],
        tested_count=len(tested),
        listed=tested if len(tested) <= MOST_LISTED else by_p[:SHORT_LIST],
        significant=significant if len(significant) <= _MOST_NAMED else [],
        significant_count=len(significant),
        is_in_all=len(significant) == len(family.heterogeneity) > 1,
        has_two=len(family.heterogeneity) == 2,
        is_adjusted=family.multiplicity.adjust != "none" and len(tested) > 1,
        first=(tested or family.heterogeneity)[0],
        has_several=family.heterogeneity[0].subset_count > 1,
        is_of_ranks=any(row.method == "ranks" for row in tested),
        is_of_odds=test == "chi-square" and any(row.model and row.model.test == "logistic" for row in tested),
        is_by_likelihood=not any(remedies) and {row.errors for row in tested} == {"likelihood-ratio"},
        is_on_fishers_scale=family.collected.measure == "correlation",
        is_on_arcsine_scale=family.collected.measure in ("chance", "rank_share"),
        omits_subsets=any(row.subset_count < len(family.subsets) for row in tested),
        remedies=list(filter(None, dict.fromkeys(remedies))),
        has_one_remedy=len(set(remedies)) == 1,
        is_simulated=any(row.errors == "simulated" for row in tested),
        simulated={row.outcome: row.errors == "simulated" for row in tested},
        symbols_differ=len({row.symbol for row in tested}) > 1,
        is_shortened=len(tested) > MOST_LISTED,
        untested_count=len(family.heterogeneity) - len(tested),
        has_mixed_verdicts=len(verdicts) > 1 and len(significant) < len(family.heterogeneity),
    )
