"""What releases corrected. A PDF from before a correction still verifies, and the verdict names the correction."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from lmreport.spec import AnalysisSpec
from lmreport.workflow.changes import Json

Change = Literal["changed", "added", "removed"]


class Correction(Struct, frozen=True):
    """Whatever it covers goes unconfirmed, so `fields`, `changes` and `applies` should be as narrow as the fault.

    A field is a place as `diff` prints it, with dots for commas: "effect_sizes.*partial_eta_sq.conf_*". A table's name
    is followed by a row's label. Each step may hold wildcards, and a last step "**" stands for all below.
    """

    release: str  # the first that has it right
    sentence: str
    fields: tuple[str, ...]
    changes: tuple[Change, ...] = ("changed",)  # "added" is what the PDF lacks, and "removed" what only it has
    # Given an analysis's entry in the spec and its recomputed results. Without it: all analyses, and `data`.
    applies: Callable[[AnalysisSpec, Json], bool] | None = None


class ReadingChange(Struct, frozen=True):
    """Other data enter the fit, so nothing is left to confirm. It explains a failure, and never excuses one."""

    release: str
    sentence: str


CORRECTIONS: tuple[Correction, ...] = (
    Correction(
        release="0.2.0",
        sentence="The powers of a number are tested together, also in interactions and in the type asked for.",
        fields=("curves.**", "focus.**", "terms.*.slopes.**"),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: "curves" in analysis,
    ),
    Correction(
        release="0.2.0",
        sentence="The term that is worked through is the design's main question, not a covariate.",
        fields=("focus.**",),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: any(row.get("numbers") for row in analysis.get("terms", ())),
    ),
    Correction(
        release="0.2.0",
        sentence="Partial η² and ω² come from the sums of squares, also under robust errors.",
        fields=("effect_sizes.*partial_*.**",),
        applies=lambda entry, analysis: entry.standard_errors == "hc3",
    ),
    Correction(
        release="0.2.0",
        sentence="A regression gives its adjusted R² with the interval of the population's share.",
        fields=("effect_sizes.adj_r_squared",),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="The standard error of a ratio or of a change in percent is the delta method's.",
        fields=(
            "*.*.change.std_error",
            "comparisons.*.ratio.std_error",
            "predictions.*.geometric_mean.std_error",
            "predictions.*.new_value.std_error",
        ),
    ),
    Correction(
        release="0.2.0",
        sentence="Ids that repeat, tests whose error rate is off and codes used as numbers get a caution.",
        fields=tuple(
            f"cautions.{code}"
            for code in ("repeated_id", "ignored_pairing", "doubtful_test", "unchecked_spread", "lack_of_fit")
        ),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="Where a number has few values, the test of its line replaces the caution about curvature.",
        fields=("cautions.curvature",),
        changes=("removed",),
        applies=lambda entry, analysis: "lack_of_fit" in analysis,
    ),
    Correction(
        release="0.2.0",
        sentence="Where the errors are robust, a bend gets a caution only if a robust test confirms it.",
        fields=("cautions.curvature", "diagnostics.p_curvature_robust"),
        changes=("added", "removed"),
        applies=lambda entry, analysis: "p_curvature_robust" in str(analysis.get("diagnostics")),
    ),
    Correction(
        release="0.2.0",
        sentence="Where groups differ in spread, normality and outliers are judged by each group's own spread.",
        fields=(
            *(f"diagnostics.{name}" for name in ("skewness", "excess_kurtosis", "*shapiro*", "p_outlier")),
            "diagnostics.largest_residual*",
            "cautions.non_normal",
            "cautions.outlier",
        ),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: analysis.get("diagnostics", {}).get("is_by_group", False),
    ),
    Correction(
        release="0.2.0",
        sentence="Levene's test is corrected where many small groups made it reject too often.",
        fields=("diagnostics.p_levene", "diagnostics.is_levene_corrected", "cautions.unequal_variance"),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: analysis.get("diagnostics", {}).get("is_levene_corrected", False),
    ),
    Correction(
        release="0.2.0",
        sentence="The test of parallel slopes uses robust errors where the model with separate slopes needs them.",
        fields=("parallel_slopes.**", "cautions.unequal_slopes"),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: analysis.get("parallel_slopes", {}).get("is_robust", False),
    ),
    Correction(
        release="0.2.0",
        sentence="The test of parallel slopes uses the errors that the findings rest on.",
        fields=("parallel_slopes", "parallel_slopes.**", "cautions.unequal_slopes"),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: analysis.get("safeguard", {}).get("is_applied", False),
    ),
    Correction(
        release="0.2.0",
        sentence="A suggested formula has the random terms that the design calls for.",
        fields=("simpler_formula", "mixed_formula"),
    ),
    Correction(
        release="0.2.0",
        sentence="A mean over a nested factor averages the levels that it has.",
        fields=("means.**", "comparisons.**", "cautions.not_estimable"),
        changes=("changed", "removed"),
        applies=lambda entry, analysis: any(row["kind"] == "aliased" for row in analysis.get("coefficients", ())),
    ),
    Correction(
        release="0.2.0",
        sentence="Small expected counts and small groups in Welch's ANOVA get a safeguard in place of a caution.",
        fields=(
            "cautions.small_expected",
            "cautions.welch_small_groups",
            "working.simulated_error_rate",
            "working.p_simulated",
        ),
        changes=("removed",),
    ),
    Correction(
        release="0.2.0",
        sentence="Welch's ANOVA as written has its effect size, also with small groups.",
        fields=("effect_sizes", "effect_sizes.**"),
        changes=("added",),
        applies=lambda entry, analysis: analysis["test"] == "welch-anova" and "safeguard" in analysis,
    ),
    Correction(
        release="0.2.0",
        sentence="The interval of a share of variance or of a table's effect size has width, and holds its estimate.",
        fields=tuple(
            f"effect_sizes.{name}.conf_high" for name in ("*_sq", "r_squared", "kendalls_w", "cramers_v", "cohens_w")
        ),
    ),
    Correction(
        release="0.2.0",
        sentence="The intervals of ε² and of Kendall's W allow for ranks varying less as the effect grows.",
        fields=("effect_sizes.rank_epsilon_sq.conf_*", "effect_sizes.kendalls_w.conf_*"),
    ),
    Correction(
        release="0.2.0",
        sentence="The interval of a difference of mean ranks ends where ranks can.",
        fields=("comparisons.*.conf_*",),
        applies=lambda entry, analysis: analysis["test"] in ("kruskal-wallis", "friedman"),
    ),
    Correction(
        release="0.2.0",
        sentence="The interval of a rank-biserial correlation agrees with its test.",
        fields=("effect_sizes.rank_biserial.conf_*",),
    ),
    Correction(
        release="0.2.0",
        sentence="Near α, the interval of a correlation agrees with its test.",
        fields=("effect_sizes.pearson_r.conf_*", "effect_sizes.spearman_rho.conf_*"),
        applies=lambda entry, analysis: analysis["effect_sizes"][0]["conf_low"] != analysis["headline"]["conf_low"],
    ),
    Correction(
        release="0.2.0",
        sentence="Hedges' g of Welch's test is corrected by the df of its SD, and its interval is not shrunk.",
        fields=("effect_sizes.hedges_g.*",),
        applies=lambda entry, analysis: analysis["test"] == "welch-t",
    ),
    Correction(
        release="0.2.0",
        sentence="A gain in likelihood that is only rounding error counts as none.",
        fields=("versus.statistic", "versus.p_value", "versus.p_boundary"),
        applies=lambda entry, analysis: analysis.get("versus", {}).get("statistic") == 0,
    ),
    Correction(
        release="0.2.0",
        sentence="Effect sizes are measured from the null value.",
        fields=("effect_sizes.hedges_g.*", "effect_sizes.rank_biserial.*", "working.win_share"),
        applies=lambda entry, analysis: entry.null_value != 0,
    ),
    Correction(
        release="0.2.0",
        sentence="In a test of equal shares, a listed category that nobody chose counts with zero.",
        fields=tuple(
            f"{table}.**"
            for table in ("headline", "counts", "effect_sizes", "variables", "routes", "working", "cautions")
        ),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: any(
            len(cell["levels"]) == 1 and not cell["observed"] for cell in analysis.get("counts", ())
        ),
    ),
    Correction(
        release="0.2.0",
        sentence="A 2 × 2 table has a risk difference and a risk ratio, and the routes of its logistic model.",
        fields=("effect_sizes.risk_*", "routes.logistic_score", "routes.odds_ratio", "routes.log_odds_error"),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="A row that holds a quarter of the residual sum of squares gets a caution in a large sample too.",
        fields=("cautions.outlier",),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="A factor of two levels has its difference under Types I and II, and its ratio in repeated measures.",
        fields=("terms.*.effect", "terms.*.change", "terms.*.extremes"),
        changes=("added",),
        applies=lambda entry, analysis: (
            analysis["test"] == "repeated-anova" or analysis.get("settings", {}).get("sum_of_squares", "3") != "3"
        ),
    ),
    Correction(
        release="0.2.0",
        sentence="A weighted fit has the range and the mean of its weights, and the residual SD at that mean.",
        fields=("fit.least_weight", "fit.greatest_weight", "fit.mean_weight", "fit.sigma_at_mean_weight"),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="A rank test that is significant only by its approximation gets a caution.",
        fields=("cautions.exact_disagrees",),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="The R² of a weighted mixed model takes the rows' own residual variances.",
        fields=("fit.marginal_r_squared", "fit.conditional_r_squared"),
        applies=lambda entry, analysis: analysis["test"] == "mixed" and bool(entry.weights),
    ),
    Correction(
        release="0.2.0",
        sentence="Repeated measures in two conditions have their normality judged by the differences.",
        fields=(
            *(f"diagnostics.{name}" for name in ("skewness", "excess_kurtosis", "shapiro_w", "p_shapiro")),
            "cautions.non_normal",
            "cautions.non_normal.**",
        ),
        changes=("changed", "added", "removed"),
        applies=lambda entry, analysis: (
            analysis["test"] == "repeated-anova" and analysis.get("working", {}).get("condition_count") == 2
        ),
    ),
    Correction(
        release="0.2.0",
        sentence="A linear model whose groups do not overlap in a covariate gets a caution.",
        fields=("cautions.no_overlap", "cautions.no_overlap.**"),
        changes=("added",),
    ),
    Correction(
        release="0.2.0",
        sentence="A mixed model names the predictors that vary both within and between its groups.",
        fields=("within_and_between", "within_and_between.**"),
        changes=("added",),
    ),
)

READING_CHANGES = (
    ReadingChange(
        release="0.2.0",
        sentence="Percentages, times and a survey's extra header rows are read differently, "
        "and a missing code such as 999 has to be declared.",
    ),
)
