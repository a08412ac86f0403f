"""Absorbed parts of an interaction, levels without events, spread that passes for a variance, and tied points."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from random_studies import prose
from scipy import stats

import lmreport
from lmreport.inference.distributions import unconditional


def text_of(data, **keys):
    return prose(lmreport.analyze(data, **keys)._repr_html_())


def counties():
    rng = np.random.default_rng(5)
    county, year = np.divmod(np.arange(120), 6)
    is_treated, is_late = county < 8, year > 2
    return pd.DataFrame(
        {
            "county": county,
            "year": year,
            "group": np.where(is_treated, "treated", "control"),
            "period": np.where(is_late, "late", "early"),
            "late": is_late.astype(int),
            "y": rng.normal(size=20)[county] + year / 4 + 2 * is_treated * is_late + rng.normal(size=120),
        }
    )


def double_difference(data):
    means = data.groupby(["group", "period"]).y.mean().unstack()
    changes = means.late - means.early
    return changes["treated"] - changes["control"]


ABSORBED = {"absorb": ["county", "year"], "cluster": "county"}


def test_a_difference_in_differences_may_have_its_parts_absorbed():
    data = counties()
    expected = double_difference(data)
    result = lmreport.analyze(data, formula="y ~ period * group", **ABSORBED)
    assert result.findings.set_index("term").estimate["period:group"] == approx(expected)
    text = prose(result._repr_html_())
    assert f"“late” minus “early”, changes by {expected:.2f} from “control” to “treated”" in text
    assert "The effect of group alone is part of the absorbed effects" in text
    assert "Observed mean y by period and group, without any adjustment" in text
    assert "what other predictors already hold" not in text and "Each of the 3 tests" not in text


@pytest.mark.parametrize("formula", ["y ~ period * group - group", "y ~ period:group"])
def test_a_product_of_factors_gets_its_absorbed_parts(formula):
    data = counties()
    result = lmreport.analyze(data, formula=formula, **ABSORBED)
    assert result.coefficients.estimate.dropna().tolist() == approx([double_difference(data)])
    assert "what other predictors already hold" not in prose(result._repr_html_())


def test_absorbed_parts_add_nothing_to_the_aic_of_counts():
    data = counties().assign(y=lambda d: np.round(np.exp(2 + d.y / 3)))
    result = lmreport.analyze(data, formula="y ~ period * group", test="poisson", **ABSORBED)
    fit = result.to_dict()["fit"]
    assert fit["aic"] == approx(-2 * fit["log_likelihood"] + 2 * (20 + 5 + 1))
    assert "for “late” against “early” is multiplied by" in prose(result._repr_html_())


def test_overdispersed_counts_compare_a_group_without_events_by_the_penalized_likelihood():
    visits = [2, 9, 3, 14, 4, 8] * 2 + [0] * 6
    data = pd.DataFrame({"visits": visits, "habitat": np.repeat(["open", "scrub", "walled"], 6)})
    result = lmreport.analyze(data, formula="visits ~ habitat", test="poisson", compare="habitat")
    assert result.comparisons.query("level == 'walled'").p_value.max() < 0.05
    text = prose(result._repr_html_())
    assert "tests of the penalized likelihood ratio over the dispersion" in text
    assert "No event was observed for “walled”" in text


def test_the_rates_of_a_model_without_an_intercept_are_not_drawn_as_ratios():
    data = pd.DataFrame({"visits": [3, 5, 4, 9, 8, 11, 1, 2, 2], "habitat": np.repeat(list("abc"), 3)})
    text = text_of(data, formula="visits ~ 0 + habitat", test="poisson")
    assert "each level’s own odds or rate" in text and "The dashed line is no difference" not in text


def test_the_exact_test_of_two_shares_at_no_difference_is_barnards():
    table = np.array([[17.0, 4], [16, 0]])
    expected = stats.barnard_exact(table.T[::-1], alternative="greater", n=256).pvalue
    assert unconditional.p_of_greater(table[::-1], 0) == approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"compare": [{"factor": "group", "at": {"late": [1]}}]},
        {"contrasts": [{"id": "gap", "of": {"group": {"treated": 1, "control": -1}}, "at": {"late": 1}}]},
    ],
)
def test_groups_that_are_absorbed_are_not_compared(keys):
    with pytest.raises(lmreport.UserError, match="'group' is part of the absorbed effects of 'county'"):
        lmreport.analyze(counties(), formula="y ~ late + late:group", absorb=["county"], cluster="county", **keys)


def test_spread_between_rows_does_not_pass_for_a_variance_between_groups():
    rng = np.random.default_rng(2)
    counts = pd.DataFrame({"pen": np.repeat(range(20), 6), "x": np.repeat(rng.normal(size=20), 6)})
    counts["eggs"] = rng.negative_binomial(1, 1 / 16, 120)
    keys = {"formula": "eggs ~ x + (1 | pen)", "versus": "eggs ~ x"}

    def versus(**more):
        return lmreport.analyze(counts, **keys, **more).findings.set_index("term").loc["versus"]

    assert versus(test="poisson", as_written=True).p_value < 1e-6
    assert versus(test="poisson").p_value == approx(versus(test="negative-binomial").p_value)
    text = text_of(counts, test="poisson", **keys)
    assert "With overdispersion allowed for in both, the model did not fit significantly better" in text
    assert "With overdispersion allowed for, the SD of the random effects" in text and "extended" not in text


def test_a_test_of_random_terms_that_no_safeguard_reaches_says_so():
    rng = np.random.default_rng(1)
    subject, item = np.divmod(np.arange(240), 12)
    x = rng.normal(size=240)
    y = rng.normal(size=20)[subject] * (1 + x) + rng.normal(size=12)[item] + rng.normal(size=240)
    data = pd.DataFrame({"y": y, "x": x, "subject": subject, "item": item})
    text = text_of(data, formula="y ~ x + (1 | subject) + (1 | item)", versus="y ~ 1 + (1 | subject)")
    assert "That comparison is of the two models as written" in text


def test_separated_groups_are_compared_by_the_penalized_likelihood():
    """In a saturated model Firth's penalty adds half a case to each cell."""
    leaks = pd.DataFrame({"arm": list("aabb"), "leak": [1, 0, 1, 0], "n": [8, 30, 0, 22]})
    row = lmreport.analyze(leaks, formula="leak ~ arm", count="n", compare="arm").comparisons.iloc[0]
    cells = leaks.n.to_numpy().reshape(2, 2) + 0.5
    assert row.estimate == approx(math.log(cells[1, 0] / cells[1, 1] * cells[0, 1] / cells[0, 0]))
    assert row.p_value == approx(stats.chi2_contingency(cells, correction=False, lambda_=0).pvalue)
    assert row.conf_high < 0


def test_a_level_without_events_gets_no_ratio():
    birds = [9, 14, 4, 7, 0, 0]
    data = pd.DataFrame({"birds": birds * 3, "gear": list("aabbcc") * 3, "season": ["summer", "winter"] * 9})
    text = text_of(data, formula="birds ~ season * gear", test="poisson", focus="season:gear")
    assert "No ratio can be estimated for “c”, where every case had the same outcome" in text
    assert ") for “c”" not in text


def test_welchs_g_is_corrected_by_the_df_of_its_sd():
    """With equal variances those are 4 / (1/10 + 1/2)."""
    large, small = (stats.zscore(np.arange(n), ddof=1) for n in (11, 3))
    data = pd.DataFrame({"y": [*large, *small + 2], "g": list("a" * 11 + "b" * 3)})
    size = lmreport.analyze(data, formula="y ~ g", test="welch-t", as_written=True).effect_sizes.iloc[0]
    df = 20 / 3
    assert size.estimate == approx(2 * math.gamma(df / 2) / math.gamma((df - 1) / 2) / math.sqrt(df / 2))
    welch = stats.ttest_ind(small + 2, large, equal_var=False)
    assert stats.nct.sf(welch.statistic, welch.df, size.conf_low * welch.statistic / 2) == approx(0.025)


def test_a_figure_of_tied_ratings_tells_how_it_shows_them():
    ratings = pd.DataFrame({"x": [1, 1, 1, 2, 2, 3, 3, 3] * 2, "y": [1, 1, 2, 2, 2, 3, 3, 2] * 2})
    told = "Where observations coincide, the point is larger."
    assert told in text_of(ratings, formula="y ~ x", test="spearman")
    assert told not in text_of(ratings + np.linspace(0, 0.5, 16)[:, None], formula="y ~ x", test="spearman")


def test_the_peak_of_a_logged_response_is_named_as_such():
    x = np.linspace(8, 34, 30)
    data = pd.DataFrame({"x": x, "y": np.exp(3 - (x - 22) ** 2 / 200 + np.tile([-0.05, 0.05], 15))})
    assert "the fitted mean of log(y) peaked at" in text_of(data, formula="log(y) ~ x + I(x^2)")


def test_a_ratio_along_a_wide_scale_is_for_a_step_that_shows():
    metres = np.tile([50, 450], 20)
    data = pd.DataFrame({"metres": metres, "nests": np.where(metres == 50, 16, 1)})
    text = text_of(data, formula="nests ~ metres", test="poisson")
    assert "for each increase of 100 in metres" in text and "The ratio of means for that step is 0.50" in text


def test_a_ratio_within_a_level_has_one_interval_under_a_penalty():
    cells = {"strain": list("aabb") * 2, "spray": list("uvuv") * 2, "dead": [1] * 4 + [0] * 4}
    data = pd.DataFrame(cells | {"n": [20, 30, 12, 15, 10, 0, 18, 15]})
    keys = {"formula": "dead ~ spray * strain", "count": "n", "compare": [{"factor": "spray", "by": "strain"}]}
    result = lmreport.analyze(data, **keys)
    within = next(each for each in result.to_dict()["findings"] if each["term"] == "spray:strain")["differences"]
    assert [each["conf_low"] for each in within] == approx(result.comparisons.conf_low.tolist())
    assert within[0]["conf_low"] > 0


def test_a_clustered_test_of_several_ratios_shows_hotellings_factor():
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"ward": np.repeat(range(15), 20), "kind": rng.choice(list("abc"), 300)})
    result = lmreport.analyze(data.assign(y=rng.integers(2, size=300)), formula="y ~ kind", cluster="ward")
    df = result.to_dict()["findings"][0]["df"][1]
    text = prose(result._repr_html_())
    assert f"k = {df / (df + 1):.4f}" in text and "tested jointly by the approximate Hotelling" in text


def ponds():
    area = np.array([0.1, 0.2, 0.3, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 2.2, 3, 4, 5, 7, 9, 60])
    return pd.DataFrame({"x": np.sqrt(area), "y": 4 + 2.6 * np.sqrt(area) + np.resize([0.6, -0.4, 0.1, -0.7], 17)})


@pytest.mark.parametrize(("formula", "x"), [("y ~ x", 1.2), ("y ~ 0 + x", 0)])
def test_a_prediction_interval_keeps_the_df_of_the_pooled_variance(formula, x):
    keys = {"formula": formula, "predict": [{"x": x}]}
    robust, usual = (
        lmreport.analyze(ponds(), standard_errors=errors, **keys).predictions.iloc[0] for errors in ("hc2", "classical")
    )
    assert robust.pred_high - robust.pred_low == approx(usual.pred_high - usual.pred_low, rel=0.02)


def test_robust_errors_do_not_explain_away_a_missing_intercept():
    assert "the fit is forced through zero" in text_of(ponds(), formula="y ~ 0 + x", standard_errors="hc2")


def test_a_constant_group_does_not_make_outliers_of_the_other():
    data = pd.DataFrame({"y": [5] * 4 + [2, 3, 3, 4, 4, 4, 4, 5], "g": list("a" * 4 + "b" * 8)})
    assert lmreport.analyze(data, formula="y ~ g").to_dict()["diagnostics"]["p_outlier"] > 0.1


def test_a_bound_near_zero_keeps_a_digit_beside_another_null_value():
    data = pd.DataFrame({"y": stats.zscore(np.arange(9), ddof=1) * 3 - stats.t.isf(0.05, 8) + 0.002})
    assert "0.002" in text_of(data, formula="y ~ 1", alternative="less", null_value=5)


def test_a_one_sided_family_gives_its_direction_in_the_results():
    data = pd.DataFrame({"g": list("ab") * 6, "u": np.arange(12) % 5, "v": np.arange(12) % 2 * -9 + np.arange(12) % 3})
    text = text_of(data, formula="outcome ~ g", outcomes=["u", "v"], alternative="greater")
    assert "Only an estimate above 0 could be significant" in text


def test_a_simulated_test_is_explained_with_its_own_p_beside_a_contrast():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"g": np.repeat(list("abcdefg"), 3), "y": rng.normal(size=21) + np.repeat(range(7), 3) / 2})
    keys = {"formula": "y ~ g", "test": "welch-anova"}
    sentences = [
        text_of(data, **keys, **more).partition("at least as extreme as in the data:")[2][:12]
        for more in ({}, {"contrasts": [{"id": "ab", "of": {"g": {"a": 1, "b": -1}}}]})
    ]
    assert "p" in sentences[0] and sentences[0] == sentences[1]


@pytest.mark.parametrize("test", ["logistic", "regression"])
@pytest.mark.parametrize("keys", [{"compare": "arm"}, {"contrasts": [{"id": "c", "of": {"arm": {"c": 1, "a": -1}}}]}])
def test_a_level_of_one_cluster_is_not_compared(test, keys):
    rng = np.random.default_rng(1)
    clinic = np.repeat(range(11), 20)
    data = pd.DataFrame({"clinic": clinic, "arm": np.array(list("aaaaabbbbbc"))[clinic], "x": rng.normal(size=220)})
    with pytest.raises(lmreport.UserError, match="A single 'clinic' decides"):
        lmreport.analyze(
            data.assign(y=rng.integers(2, size=220)), formula="y ~ arm + x", test=test, cluster="clinic", **keys
        )


def test_an_empty_cell_of_an_interaction_is_counted_in_cases():
    cells = {"strain": list("aabb") * 2, "spray": list("uvuv") * 2, "dead": [1] * 4 + [0] * 4}
    data = pd.DataFrame(cells | {"n": [20, 30, 12, 15, 10, 0, 18, 15]})
    assert "30 of the cases was predicted perfectly" in text_of(data, formula="dead ~ spray * strain", count="n")


def test_a_cell_of_one_row_does_not_hide_unequal_variances_elsewhere():
    sizes = [20, 4, 20, 4, 8, 1]
    spreads = [1, 6, 1, 6, 1, 0]
    y = np.concatenate([np.linspace(-sd, sd, n) for n, sd in zip(sizes, spreads, strict=True)])
    data = pd.DataFrame({"soil": np.repeat(list("aabbcc"), sizes), "way": np.repeat(list("uvuvuv"), sizes), "y": y})
    keys = {"formula": "y ~ soil * way", "compare": [{"factor": "way", "by": "soil"}]}
    assert "a cell of one row alone decides an estimate" in text_of(data, **keys)
    assert lmreport.analyze(data.query("soil != 'c'"), **keys).findings.method[0] == "hc2"


def test_a_simulated_contrast_of_small_groups_is_no_bolder_than_welchs():
    sizes = [14, 4, 7, 3]
    y = np.concatenate([np.linspace(-sd, sd, n) - k for k, (n, sd) in enumerate(zip(sizes, [1, 1, 3, 1], strict=True))])
    data = pd.DataFrame({"g": np.repeat(list("abcd"), sizes), "y": y})
    contrast = {"id": "ends", "of": {"g": {"d": 1, "a": -1}}}
    finding = lmreport.analyze(data, formula="y ~ g", test="welch-anova", contrasts=[contrast]).findings.iloc[0]
    assert finding.method == "simulated"
    assert finding.p_value >= stats.ttest_ind(y[-3:], y[:14], equal_var=False).pvalue * (1 - 1e-9)


@pytest.mark.parametrize(("formula", "is_told"), [("y ~ arm * before", True), ("y ~ arm + before", False)])
def test_a_contrast_at_a_mean_that_one_arm_does_not_reach_says_so(formula, is_told):
    before = np.concatenate([np.linspace(8, 22, 20), np.linspace(19, 23, 8)])
    data = pd.DataFrame({"arm": np.repeat(list("ab"), [20, 8]), "before": before, "y": before + np.arange(28) % 3})
    text = text_of(data, formula=formula, contrasts=[{"id": "gap", "of": {"arm": {"b": 1, "a": -1}}}])
    assert ("outside the range of the data that bear on it" in text) == is_told
