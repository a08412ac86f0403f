"""A sentence names the test that was made: its null value, its members, its variable."""

import numpy as np
import pandas as pd
import pytest
from prepared import study
from prepared import text_of as text_of_spec
from test_families import wide
from test_sentences_adjusted_models import noise, text_of, two_factors


def growth():
    x = np.tile(np.arange(10.0), 6)
    return pd.DataFrame({"x": x, "g": np.repeat(["p", "q"], 30), "y": x**2 + noise(60)})


def test_a_difference_in_slope_beside_a_common_bend_has_a_meaning():
    text = text_of(growth(), "y ~ g * x + I(x^2)")
    assert "is how much the coefficient of g: q changes for each increase of 1 in x" in text


def test_a_difference_in_slope_beside_a_difference_in_bend_has_none():
    assert "belongs to g: q × x, which shapes the fit together" in text_of(growth(), "y ~ g * (x + I(x^2))")


def test_a_scaled_wald_statistic_shows_its_factor():
    assert "The factor k allows for C" in text_of(two_factors(), "y ~ b", test="anova", standard_errors="hc2")
    assert "The factor k" not in text_of(two_factors(), "y ~ b", test="anova", standard_errors="hc3")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"alternative": "greater", "null_value": -9}, "is significantly above −9 at 5 of the 5"),
        ({"alternative": "less", "null_value": 9}, "is significantly below 9 at 5 of the 5"),
        ({"null_value": 9}, "is significantly different from 9 at 5 of the 5"),
    ],
)
def test_a_count_of_settings_names_the_null_value(keys, words):
    data = two_factors(60).assign(site=list("cdefg") * 12)
    contrast = {"id": "gap", "of": {"a": {"q": 1, "p": -1}}, "by": "site", **keys}
    assert words in text_of(data, "y ~ a * site", contrasts=[contrast], detail="brief")


def predictors():
    data = two_factors().assign(first=noise(48, 2), second=noise(48, 3))
    data.loc[:3, "second"] = np.nan
    return data


def test_a_family_of_predictors_speaks_of_no_single_member():
    text = text_of(predictors(), "y ~ a * outcome", outcomes=["first", "second"], detail="brief")
    assert "We centred the variable in question at the mean" in text
    assert "lacked its own variable" in text


def test_a_family_of_predictors_warns_of_a_missing_main_effect():
    text = text_of(predictors(), "y ~ x:outcome + x", outcomes=["first", "second"], term="x:outcome", detail="brief")
    assert "The model has no term for the variable in question alone" in text


def test_a_family_does_not_call_a_nested_term_an_interaction():
    text = text_of(predictors(), "y ~ a / outcome", outcomes=["first", "second"], detail="brief")
    assert "the test is of the relation with the variable in question within a" in text


@pytest.mark.parametrize(
    ("language", "phrases"),
    [
        ("en", ["For 2 of 3 levels of b, we tested", "Averaged over 2 levels of b", "used, a has only one value"]),
        ("zh", ["中的 2 个采用", "a 只有一个取值"]),
    ],
)
def test_a_subset_that_lacks_a_group_is_not_counted_as_tested(language, phrases):
    data = two_factors().query("b != 'w' or a == 'p'")
    text = text_of(data, "y ~ a", split="b", language=language, detail="brief")
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_an_offset_goes_by_its_label():
    data = two_factors().assign(n=np.arange(48) % 5, t=np.arange(48) % 7 + 1)
    text = text_of(data, "n ~ a + offset(log(t / 7))", test="poisson", variables={"t": {"label": "follow-up"}})
    assert "Each row’s offset, log(follow-up/7)," in text


@pytest.mark.parametrize(("rule", "has_figure"), [("x > -99", False), ("x > 0", True)])
def test_the_flow_is_drawn_only_if_rows_are_lost(tmp_path, rule, has_figure):
    text = text_of_spec(study(tmp_path, two_factors(), {"id": "t", "formula": "y ~ a"}, prepare=[{"keep": rule}]))
    assert ("From the rows read to those analysed" in text) == has_figure
    assert ("These steps leave out no row" in text) != has_figure


@pytest.mark.parametrize("formula", ["y ~ b + x", "event ~ b + x"])
def test_comparisons_with_a_control_name_it(formula):
    data = two_factors(96).replace({"b": {"u": "placebo"}}).assign(event=np.repeat(["no", "yes"], 48))
    text = text_of(data, formula, compare=[{"factor": "b", "adjust": "dunnett"}])
    assert "neither comparison with “placebo” is significant" in text
    assert "Each level was compared with “placebo” only." in text


def test_a_count_of_comparisons_says_within_what_they_were_adjusted():
    text = text_of(two_factors(), "y ~ a * b", compare=[{"factor": "b", "by": "a", "adjust": "holm"}])
    assert "By Holm’s method within each level of a, " in text


@pytest.mark.parametrize(("place", "count"), [(9, 0), (15, 2)])
def test_a_comparison_beyond_the_data_says_so_on_the_first_page_and_in_the_paper(place, count):
    text = text_of(growth(), "y ~ g * x", compare=[{"factor": "g", "at": {"x": [0, place]}}])
    assert text.count("go beyond the range of the data") == count
    assert text.count("The results for x 15 go beyond") == count


def test_the_interval_of_a_weighted_model_does_not_claim_one_variance():
    data = growth().assign(w=np.tile([1.0, 2.0, 4.0], 20))
    text = text_of(data, "y ~ x + I(x^2)", weights="w", standard_errors="hc2")
    assert "This interval assumes independent errors whose variances follow the weights." in text


def test_the_paper_says_that_a_test_could_not_have_been_significant():
    text = text_of(pd.DataFrame({"y": [1.0, 2.5, 3.0, 4.5, 7.0]}), "y ~ 1", test="wilcoxon")
    assert "no possible outcome of this test could have been significant" in text


def test_a_paired_test_of_logarithms_gives_the_ratio():
    # The pairs' ratios are 1, 2, 4 and 2, with a geometric mean of 2.
    data = pd.DataFrame({"who": list("abcd") * 2, "when": list("ppppqqqq"), "y": [3, 4, 5, 7, 3, 8, 20, 14]})
    assert "the ratio of geometric means is 2.0" in text_of(data, "log(y) ~ when", subject="who")


def organs():
    """The two outcomes grow as the square and the cube of the length, but for their noise."""
    data = two_factors().assign(length=np.linspace(1, 9, 48))
    return data.assign(u=data.length**2 * np.exp(data.x / 20), v=data.length**3 * np.exp(data.y / 20))


def family_text(formula, data=None, **keys):
    return text_of(organs() if data is None else data, formula, outcomes=["u", "v"], detail="brief", **keys)


def test_a_family_keeps_the_slope_of_one_logarithm_on_another():
    text = family_text("log(outcome) ~ log(length)", null_value=1)
    assert "The null value is 1." in text
    assert "ratio" not in text.split("Glossary")[0]
    assert "A ratio is the factor" in family_text("log(outcome) ~ log2(length)")


def test_a_picture_of_means_is_not_called_one_of_differences():
    assert "Estimates of the mean, with" in family_text("outcome ~ 1", null_value=30)


def test_a_family_of_rank_tests_says_what_its_pairs_differ_in():
    assert "Difference in mean rank" in family_text("outcome ~ b", test="kruskal-wallis", compare="b")
    assert "on the scale of sqrt(outcome)" in family_text("sqrt(outcome) ~ b", test="anova", compare="b")


def test_the_table_of_a_family_says_that_its_tests_are_one_sided():
    assert "The tests are one-sided, for an estimate below 0." in family_text("outcome ~ a", alternative="less")


def test_the_results_of_a_family_keep_its_two_adjustments_apart():
    text = family_text("outcome ~ length + a", term="length", adjust="none")
    assert "Without adjustment for multiple testing, the slope" in text
    assert "The model also included a." in text


def test_a_family_of_paired_tests_counts_subjects():
    data = organs().assign(patient=np.arange(48) // 2)
    assert "and 24 patients each" in family_text("outcome ~ a", data, test="paired-t", subject="patient")


def test_a_family_of_counts_has_rate_ratios_only_with_an_offset():
    data = organs().assign(u=np.arange(48) % 5, v=np.arange(48) % 7)
    assert "rate ratio" not in family_text("outcome ~ a", data, test="poisson").lower()
    assert "rate ratio" in family_text("outcome ~ a + offset(log(length))", data, test="poisson")


def test_a_family_of_tables_names_its_groups_and_says_why_an_interval_is_absent():
    data = organs().assign(u=np.arange(48) < 3, v=np.arange(48) % 3 == 0)
    text = family_text("~ a + outcome", data, test="chi-square")
    assert "the share with the event for “q” minus that for “p”" in text
    assert "exact test is shown without an interval" in text
    assert "these data give no" not in text


def test_a_family_without_estimates_singles_out_no_member_as_lacking_one():
    data = organs().assign(u=np.array([*"klm"])[np.arange(48) // 16], v=np.arange(48) % 3 == 0)
    assert "There is no estimate" not in family_text("~ a + outcome", data, test="chi-square")


def test_a_chinese_yes_or_no_comes_with_its_variable():
    data = two_factors().replace({"a": {"p": "否", "q": "是"}}).rename(columns={"a": "吸烟"})
    assert "吸烟“是”" in text_of(data, "y ~ 吸烟", language="zh")


def crossing():
    data = two_factors(96)
    return data.assign(y=data.y + 9 * ((data.a == "q") == (data.b == "u")))


def test_a_comparison_beyond_one_level_s_data_says_so():
    data = growth().query("g == 'p' or x <= 5")
    text = text_of(data, "y ~ g * x", compare=[{"factor": "g", "at": {"x": [5, 8]}}])
    assert text.count("The results for x 8 go beyond the range of the data for at least one level of g") == 2


@pytest.mark.parametrize(("formula", "count"), [("y ~ a * b", 2), ("y ~ a + b", 0)])
def test_comparisons_across_an_interaction_are_called_averages(formula, count):
    text = text_of(crossing(), formula, compare=["b"])
    assert text.count("The comparisons between levels of b are averages over a.") == count


def test_requested_simple_effects_are_told_once_in_each_place():
    text = text_of(crossing(), "y ~ a * b", compare=[{"factor": "a", "by": "b"}])
    page, paper = text.split("For your paper")
    assert "The difference in mean y" in page
    assert "every comparison between levels of a is significant: for " in page
    assert "The difference in mean y" not in paper
    assert paper.count("CI for the difference") == 3


@pytest.mark.parametrize(("formula", "count"), [("y ~ g * x", 1), ("y ~ g + x", 0)])
def test_the_paper_says_where_an_effect_within_an_interaction_holds(formula, count):
    assert text_of(growth(), formula).split("For your paper")[1].count("This is at the mean of x.") == count


def test_a_line_that_misses_the_origin_is_not_said_to_bend():
    text = text_of(growth().assign(y=lambda data: 50 - data.x + noise(60)), "y ~ 0 + x")
    assert "Try an intercept, " in text
    assert "or only the lack of an intercept" in text
    assert "The residuals bend" not in text


@pytest.mark.parametrize(("formula", "has_several"), [("y ~ x", False), ("y ~ g + x", True)])
def test_an_error_rate_among_several_tests_is_not_called_the_worst(formula, has_several):
    data = growth().assign(y=lambda data: noise(60) * np.where(data.x == 9, 30, 1))
    text = text_of(data, formula)
    assert "would still be significant" in text
    assert ("Some of the tests can be further off than that" in text) == has_several
    assert "most affected" not in text  # the whole model's test can be worse off than any term's


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + I(x^2)"])
def test_a_weighted_regression_is_called_so_in_the_methods(formula):
    assert "by weighted least squares" in text_of(growth().assign(w=lambda data: 1 + data.x), formula, weights="w")


def test_a_model_of_one_term_has_one_row_of_both_tests():
    data = growth().assign(y=lambda data: noise(60) * np.where(data.x == 9, 30, 1))
    table = text_of(data, "y ~ 0 + x").split("Each test as written, beside")[1].split("Intervals and effect size")[0]
    assert "the whole model" not in table


def uneven_groups():
    """Of the two outcomes, only v differs in its spread, and most in the smallest group."""
    group = np.repeat([*"klm"], [20, 20, 8])
    return pd.DataFrame({"g": group, "u": noise(48), "v": noise(48) * np.where(group == "m", 9, 1)})


def test_a_family_names_the_test_and_the_adjustment_that_a_safeguard_gives_one_member():
    keys = {"test": "anova", "compare": [{"factor": "g", "letters": True}]}
    method = "the Games–Howell method"
    assert method in text_of(uneven_groups(), "v ~ g", **keys)
    text = family_text("outcome ~ g", uneven_groups(), **keys)
    assert f"Comparisons between levels of g were adjusted by {method}." in text
    assert text.count("For u, the comparisons between levels of g were adjusted by Tukey’s method instead.") == 3
    assert "in doubt (v), we used Welch’s version of the test" in text


def test_a_family_of_regressions_names_its_robust_errors():
    data = organs().assign(u=lambda rows: rows.x * rows.length**3)
    assert "we used heteroscedasticity-consistent (HC2) standard errors" in family_text("outcome ~ length", data)


@pytest.mark.parametrize(
    ("formula", "keys", "sentence"),
    [
        ("y ~ log(outcome)", {}, "A slope is the change for each increase of 1 in log(variable)."),
        ("y ~ log(outcome)", {"test": "pearson"}, "Each variable is analysed as log(variable)."),
        ("log(outcome + 1) ~ a", {}, "The geometric means are those of outcome + 1."),
        ("I(outcome - length) ~ 1", {}, "Each outcome is analysed as I(outcome - length)."),
        ("log(outcome) ~ 1", {"test": "wilcoxon", "null_value": 2}, "Each outcome is analysed as log(outcome)."),
        ("sqrt(outcome) ~ a", {}, "confidence intervals. Estimates are on the scale of sqrt(outcome)."),
        ("log(outcome) ~ a", {}, "Estimates of the ratio for “q” versus “p”"),
        ("outcome ~ length", {"test": "spearman"}, "u (rank correlation"),
        ("outcome ~ length", {"null_value": 1}, "testing, the slope on length was significantly different from 1"),
        ("outcome ~ a", {"margin": 50}, "The dashed lines are the margins of equivalence."),
        ("outcome ~ a", {"adjust": "none"}, "at least one false finding is up to 9.8%"),
    ],
)
def test_a_family_says_what_its_estimates_are_of(formula, keys, sentence):
    assert sentence in family_text(formula, **keys)


def test_a_logarithm_to_any_base_has_the_outcomes_own_geometric_means():
    assert "geometric means are those of" not in family_text("log(outcome, 3) ~ a")


def test_slopes_that_share_a_null_value_are_drawn_as_they_are():
    assert "for one SD" in family_text("y ~ outcome")
    assert "for one SD" not in family_text("y ~ outcome", null_value=1)


def test_a_family_names_its_event_and_promises_no_interval_that_it_lacks():
    data = organs().assign(u=np.where(np.arange(48) < 3, "yes", "no"), v=np.where(np.arange(48) % 3, "yes", "no"))
    text = family_text("~ a + outcome", data, test="chi-square")
    assert "The event is “yes”." in text
    assert "its interval shows" not in text


def test_a_family_of_mixed_logistic_models_has_conditional_odds_ratios():
    data = organs().assign(u=np.arange(48) % 3 == 0, v=np.arange(48) % 5 < 2, patient=np.arange(48) // 4)
    assert "conditional on the random effects" in family_text("outcome ~ a + (1 | patient)", data, test="logistic")
    assert "conditional on" not in family_text("outcome ~ a", data, test="logistic")


def test_the_flow_says_that_members_of_a_family_lose_further_rows(tmp_path):
    data = organs().assign(u=lambda rows: rows.u.where(rows.index % 8 > 0))
    analysis = {"id": "f", "formula": "outcome ~ a", "outcomes": ["u", "v"]}
    for rows, is_said in ((data, True), (organs(), False)):
        text = text_of_spec(study(tmp_path, rows, analysis, prepare=[{"keep": "length > 2"}]))
        assert ("each test also leaves out the rows that lack its own" in text) is is_said


def test_a_family_says_which_of_its_numbers_are_calibrated():
    text = text_of(wide(150, seed=0, share=0.15, draw="lognormal"), "outcome ~ arm", outcomes=["m*"])
    assert "Holm’s method. They start from p values that were calibrated by permutation. The intervals are" in text
    assert "Calibrated p" in text


@pytest.mark.parametrize(("count", "words"), [(2, "for every variable: "), (8, "for all 8 variables, most of all")])
def test_a_table_1_in_which_every_variable_differs_says_so(count, words):
    columns = {f"v{k}": np.arange(20.0) ** (1 + k / 20) for k in range(count)}
    data = pd.DataFrame(columns).assign(g=np.repeat(["p", "q"], 10))
    assert words in text_of(data, "~ " + " + ".join(columns), test="describe", by="g")
