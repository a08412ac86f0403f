"""Where the usual test would mislead, the findings rest on one that holds. Expected values are R's."""

import re

import numpy as np
import pandas as pd
import pytest
import unsound
from hypothesis import given, settings
from hypothesis import strategies as st
from published import published
from pytest import approx
from random_studies import prose
from scipy import stats

import lmreport
from lmreport.analyses.safeguards.zero_variance import worst_rate


def analysed(data, **keys):
    return lmreport.analyze(data, **keys).to_dict()


def finding(result, term):
    (found,) = (row for row in result["findings"] if row["term"] == term)
    return found


def advised_formula(data, **keys):
    with pytest.raises(lmreport.UserError) as refusal:
        lmreport.analyze(data, **keys)
    return re.search(r"formula: (.*\))", str(refusal.value))[1]


def test_unequal_variances_give_estimatrs_errors_while_the_model_stays_as_written():
    result = analysed(unsound.small_arm_varies_more(), formula="y ~ x + arm", compare="arm")
    found = finding(result, "arm")
    assert found["method"] == "hc2"
    assert (found["p_value"], found["conf_low"], found["df"][1]) == approx((0.2906657195, -1.842326483, 21.49265817))
    assert result["comparisons"][0]["std_error"] == approx(0.583006183)
    assert result["coefficients"][2]["p_value"] == approx(0.09407634138)


def test_a_sound_test_stays_the_finding():
    result = analysed(unsound.small_arm_varies_more(spread=1), formula="y ~ x + arm")
    assert "safeguard" not in result
    assert finding(result, "arm")["p_value"] == approx(result["coefficients"][2]["p_value"])


@pytest.mark.parametrize("keys", [{"as_written": True}, {"standard_errors": "classical"}])
def test_a_plan_can_keep_the_test_but_not_hide_the_doubt(keys):
    result = lmreport.analyze(unsound.small_arm_varies_more(), formula="y ~ x + arm", alpha=0.1, **keys)
    assert finding(result.to_dict(), "arm")["p_value"] == approx(0.09407634138)
    paper = prose(result._repr_html_()).partition("Results.")[2]
    assert "the test of arm is not significant (p = .291" in paper


def test_a_missing_slope_gives_the_test_of_the_subjects_own_differences():
    found = finding(analysed(unsound.trials(), formula="y ~ condition + (1 | who)"), "condition")
    assert (found["method"], found["p_value"]) == ("cr2", approx(0.4838491872))


def test_crossed_items_get_their_slopes():
    result = analysed(unsound.words(), formula="y ~ condition + (1 | who) + (1 | item)")
    assert result["safeguard"]["formula"].endswith("+ (1 | who:condition) + (1 | item:condition)")
    found = finding(result, "condition")
    assert (found["std_error"], found["p_value"]) == approx((0.3716889221, 0.7295446628), rel=1e-4)


@pytest.mark.parametrize("random", ["(1 | who)", "(condition | who)"])
def test_a_small_group_that_varies_more_gets_its_own_variances_beside_crossed_items(random):
    result = analysed(unsound.patients(), formula=f"y ~ arm * condition + {random} + (1 | item)")
    for term, expected in {"arm": (0.37834286, 7.1091549), "arm:condition": (0.31759127, 7.9904629)}.items():
        found = finding(result, term)
        assert (found["p_value"], found["df"][1]) == approx(expected, rel=1e-5)


def test_the_formula_with_separate_variances_can_be_used_as_it_is_printed():
    result = lmreport.analyze(unsound.patients(), formula="y ~ arm + (1 | who) + (1 | item)")
    formula = re.search(r"separate variances by arm, (y ~ .*?\))\.", prose(result._repr_html_()))[1]
    assert "ratios compare typical" not in prose(result._repr_html_())
    again = analysed(unsound.patients(), formula=formula)
    assert "safeguard" not in again
    assert finding(again, "arm")["p_value"] == approx(finding(result.to_dict(), "arm")["p_value"])


def test_a_variance_of_zero_does_not_turn_four_mice_into_thirty_degrees_of_freedom():
    data = unsound.four_mice_that_look_alike()
    pooled = stats.f_oneway(*(rows.y for _, rows in data.groupby("diet")))
    result = lmreport.analyze(data, formula="y ~ diet + (1 | mouse)")
    found = finding(result.to_dict(), "diet")
    assert pooled.pvalue < 0.05
    assert (found["method"], found["p_value"]) == ("kenward-roger", approx(stats.f.sf(pooled.statistic, 1, 2)))
    assert "Degrees of freedom came from Satterthwaite" not in prose(result._repr_html_())
    as_written = analysed(data, formula="y ~ diet + (1 | mouse)", as_written=True)
    assert finding(as_written, "diet")["p_value"] == approx(pooled.pvalue)


def test_a_variance_of_zero_in_the_fuller_model_leaves_two_blocks_their_two_degrees_of_freedom():
    """R: anova(lmer(y ~ till * cv + (1 | block/till) + (1 | block:cv)), ddf = "Kenward-Roger"), and emmeans."""
    data = unsound.split_plot_in_two_blocks()
    result = lmreport.analyze(data, formula="y ~ till * cv + (1 | block/till)", compare=["till"])
    values = result.to_dict()
    assert values["safeguard"]["kind"] == "missing_slopes"
    assert finding(values, "till")["p_value"] == approx(0.02498, rel=0.02)
    assert [row["p_value"] for row in values["comparisons"]] == approx([0.1081, 0.0689, 0.0228], abs=1e-4)
    text = prose(result._repr_html_())
    assert "The fuller model was tested by Kenward and Roger’s method" in text
    assert "Degrees of freedom came from Satterthwaite" not in text
    assert "adds that to the standard errors" not in text  # those of tillage shrink
    assert "estimated as zero. That SD" not in text


def test_a_family_names_the_method_that_counts_its_groups():
    data = unsound.four_mice_that_look_alike().assign(z=lambda rows: 2 * rows.y)
    result = lmreport.analyze(data, formula="outcome ~ diet + (1 | mouse)", outcomes=["y", "z"])
    assert "we used Kenward and Roger’s correction for small samples" in prose(result._repr_html_())


def test_a_variance_of_zero_among_enough_groups_keeps_its_test():
    result = analysed(published("dyestuff2"), formula="Yield ~ 1 + (1 | Batch)")
    assert result["fit"]["singular"] and "safeguard" not in result


@pytest.mark.parametrize(("df", "group_df", "residual_df"), [(1, 1, 60), (1, 2, 28), (3, 4, 12), (1, 10, 100)])
def test_the_rate_of_a_test_that_pools_a_zero_variance_is_the_simulated_one(df, group_df, residual_df):
    rng = np.random.default_rng(0)
    effect, between, within = (rng.chisquare(each, 200_000) / each for each in (df, group_df, residual_df))
    pooled_df = group_df + residual_df
    critical = stats.f.isf(0.05, df, [pooled_df, group_df])
    rates = []
    for ratio in np.geomspace(1, 300, 20):
        pooled = (group_df * ratio * between + residual_df * within) / pooled_df
        is_singular = ratio * between < within
        rates.append(
            np.where(is_singular, ratio * effect / pooled > critical[0], effect / between > critical[1]).mean()
        )
    assert worst_rate(df, group_df, pooled_df, 0.05) == approx(max(rates), abs=0.004)


def test_groups_of_equal_size_keep_one_variance():
    assert "safeguard" not in analysed(unsound.patients(1, 12, 12), formula="y ~ arm + (1 | who) + (1 | item)")


def test_a_model_that_has_its_slopes_needs_no_other():
    assert "safeguard" not in analysed(published("sleepstudy"), formula="Reaction ~ Days + (Days | Subject)")


def test_groups_of_subjects_keep_their_own_variances():
    found = finding(analysed(unsound.visits(), formula="y ~ arm * visit", subject="who"), "arm")
    assert (found["p_value"], found["df"][1]) == approx((0.9655596641, 15.46666667))


def test_absorbed_units_whose_errors_persist_are_clustered():
    found = finding(analysed(unsound.panel(), formula="y ~ law", absorb=["unit", "year"]), "law")
    assert (found["method"], found["std_error"], found["p_value"]) == (
        "cr2",
        approx(0.3805155634),
        approx(0.3920097811),
    )


def test_weights_do_not_hide_errors_that_persist():
    data = unsound.panel().assign(w=np.random.default_rng(1).uniform(1, 3, 240))
    assert analysed(data, formula="y ~ law", absorb=["unit", "year"], weights="w")["findings"][0]["method"] == "cr2"


def test_past_the_limit_of_cr2_errors_that_persist_stop_the_analysis(monkeypatch):
    monkeypatch.setattr("lmreport.limits.ABSORBED_DENSE_LEVELS", 2)
    with pytest.raises(lmreport.UserError, match="`cluster: unit` and `standard_errors: cr1`"):
        lmreport.analyze(unsound.panel(), formula="y ~ law", absorb=["unit", "year"])


def test_cr1_with_few_clusters_is_doubted():
    result = analysed(published("grunfeld"), formula="invest ~ value", cluster="firm", standard_errors="cr1")
    assert result["findings"][0]["method"] == "cr1"
    assert result["cautions"][0]["code"] == "doubtful_test"


def test_with_few_groups_versus_is_an_f_test():
    result = analysed(unsound.cells_of_mice(), formula="y ~ diet + (1 | mouse)", versus="y ~ 1 + (1 | mouse)")
    assert finding(result, "versus")["p_value"] == approx(0.9906404527, rel=1e-5)
    assert result["versus"]["symbol"] == "χ²"


@pytest.mark.parametrize("test", [None, "anova", "regression", "mann-whitney"])
def test_rows_of_one_mouse_stop_the_test_and_the_advice_is_the_test_of_their_means(test):
    formula = advised_formula(unsound.cells_of_mice(), formula="y ~ diet", test=test)
    assert analysed(unsound.cells_of_mice(), formula=formula)["findings"][0]["p_value"] == approx(
        0.9906404527, rel=1e-5
    )


def test_rows_without_an_id_are_not_counted_as_one_mouse():
    data = unsound.cells_of_mice()
    cells = data.mouse.value_counts().max()
    data["mouse"] = data.mouse.mask(~data.duplicated("mouse") | (data.mouse == data.mouse[0]))
    with pytest.raises(lmreport.UserError, match=f"Up to {cells - 1} rows belong to the same 'mouse'"):
        lmreport.analyze(data, formula="y ~ diet")


def test_one_mouse_in_a_group_is_no_replicate():
    with pytest.raises(lmreport.UserError, match="just one 'mouse'"):
        lmreport.analyze(unsound.cells_of_mice(mice=2), formula="y ~ diet")


def test_as_written_goes_on_with_a_caution():
    result = analysed(unsound.cells_of_mice(), formula="y ~ diet", as_written=True)
    assert "repeated_id" in [caution["code"] for caution in result["cautions"]]


def test_ignored_pairing_gets_a_caution_unless_the_ids_start_again():
    def codes(**keys):
        result = analysed(published("sleep"), formula="extra ~ group", test="welch-t", **keys)
        return [caution["code"] for caution in result["cautions"]]

    assert "ignored_pairing" in codes()
    assert "ignored_pairing" not in codes(between="group")


def test_the_advice_for_trials_is_the_test_of_the_subjects_own_differences():
    formula = advised_formula(unsound.trials(), formula="y ~ condition", subject="who")
    result = analysed(unsound.trials(), formula=formula, as_written=True)
    assert result["findings"][0]["p_value"] == approx(0.4838491872, rel=1e-4)


def test_error_strata_point_to_random_terms():
    with pytest.raises(lmreport.UserError, match=re.escape("(1 | Block/Variety)")):
        lmreport.analyze(published("sleep"), formula="extra ~ group + Error(Block/Variety)")


def test_a_singular_fit_keeps_the_error_term_of_its_design():
    data = unsound.trials(slope_sd=0, seed=2)
    data["y"] -= data.groupby(["who", "condition"]).y.transform("mean") - data.groupby("who").y.transform("mean")
    result = analysed(data, formula="y ~ condition + (1 | who) + (1 | who:condition)")
    assert result["fit"]["singular"] and not result.get("simpler_formula")


def test_codes_are_asked_about_and_as_numbers_get_a_test_of_their_line():
    teeth = published("toothgrowth")
    with pytest.raises(lmreport.UserError, match="'dose' holds only 1, 2, 3"):
        lmreport.analyze(teeth.replace({"dose": {0.5: 1, 1: 2, 2: 3}}), formula="len ~ dose")
    result = analysed(teeth, formula="len ~ dose")
    assert result["lack_of_fit"][0]["statistic"] == approx(11.23191)
    assert "lack_of_fit" in [caution["code"] for caution in result["cautions"]]


def test_a_number_beside_repeated_measures_is_afexs_centred_covariate():
    result = analysed(unsound.visits(), formula="y ~ age + arm * visit", subject="who", as_written=True)
    expected = {"arm": 0.88553372789, "age": 0.6158950741, "visit": 0.04774651437, "arm:visit": 0.47094931571}
    assert {row["term"]: row["p_value"] for row in result["terms"]} == approx(expected | {"age:visit": 0.25669849312})


def test_ids_that_start_again_are_different_people():
    data = unsound.visits(spread=1)
    restarted = data.assign(who=unsound.named(np.arange(120) // 3 % 30))
    keys = {"formula": "y ~ arm * visit", "subject": "who"}
    expected = [row["p_value"] for row in analysed(data, **keys)["findings"]]
    assert [row["p_value"] for row in analysed(restarted, between="arm", **keys)["findings"]] == approx(expected)


def test_a_mean_over_a_nested_factor_averages_the_levels_that_it_has():
    drugs = pd.DataFrame(
        {"route": list("aaaaabbbbbb"), "drug": list("ppqqqrrsstt"), "y": [1, 3, 4, 6, 8, 2, 4, 7, 9, 0, 2]}
    )
    for formula in ("y ~ route / drug", "y ~ route + drug"):
        means = analysed(drugs, formula=formula, compare="route")["means"]
        assert [row["estimate"] for row in means] == approx([(2 + 6) / 2, (3 + 8 + 1) / 3])


def test_a_ratios_error_is_the_delta_methods():
    (row,) = analysed(published("toothgrowth"), formula="log10(len) ~ supp", test="anova", compare="supp")[
        "comparisons"
    ]
    assert row["ratio"]["std_error"] == approx(np.log(10) * 10 ** row["estimate"] * row["std_error"])


def test_a_predictor_that_is_all_zero_is_named():
    with pytest.raises(lmreport.UserError, match="'zero' has the same value"):
        lmreport.analyze(published("sleep").assign(zero=0), formula="extra ~ 0 + zero")


@pytest.mark.parametrize("scatter", [0, 1e-15, 1e-13, 1e-12, 1e-11, 1e-9])
@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "y ~ visit", "subject": "who"},
        {"formula": "y ~ visit + (1 | who)"},
        {"formula": "y ~ visit", "absorb": "who"},
    ],
)
def test_a_fit_that_is_all_but_perfect_gives_a_result_or_a_remedy(keys, scatter):
    data = unsound.visits()
    data["y"] = data.age + scatter * data.y
    try:
        assert analysed(data, **keys)["n"] == 120
    except lmreport.UserError as error:
        assert all(problem.remedy for problem in error.problems)


STUDIES = [
    (unsound.small_arm_varies_more, {"formula": "y ~ x + arm"}),
    (unsound.trials, {"formula": "y ~ condition + (1 | who)"}),
    (unsound.words, {"formula": "y ~ condition + (1 | who) + (1 | item)"}),
    (unsound.visits, {"formula": "y ~ arm * visit", "subject": "who"}),
    (unsound.panel, {"formula": "y ~ law", "absorb": ["unit", "year"]}),
]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(STUDIES), st.integers(0, 1000), st.sampled_from([1e-6, 1e6]))
def test_row_order_units_and_labels_change_no_conclusion(study, seed, unit):
    make, keys = study
    data = make(seed)
    other = data.sample(frac=1, random_state=seed).assign(y=lambda d: d.y * unit).replace({"k0": "z"})
    before, after = (analysed(each, **keys)["findings"] for each in (data, other))
    assert [row["method"] for row in after] == [row["method"] for row in before]
    assert [row["p_value"] for row in after] == approx([row["p_value"] for row in before], rel=1e-4)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(("make", "keys"), STUDIES)
def test_the_report_sets_both_tests_side_by_side(make, keys, language):
    text = prose(lmreport.analyze(make(), language=language, **keys)._repr_html_())
    assert {"en": "Why the test as written is in doubt", "zh": "原定检验为何存疑"}[language] in text


@pytest.mark.parametrize(("treatments", "blocks"), [(3, 3), (3, 4), (4, 3)])
def test_comparisons_in_small_blocks_seldom_show_unequal_variances_that_are_not_there(treatments, blocks):
    """The rule allows 12% by chance, and 80 trials add a standard error of 4 points."""
    rng = np.random.default_rng(3)
    plan = pd.DataFrame([(f"t{i}", f"b{j}") for i in range(treatments) for j in range(blocks)], columns=["t", "b"])
    keys = {"formula": "y ~ t + b", "test": "anova", "compare": ["t"]}
    taken = ["safeguard" in analysed(plan.assign(y=rng.normal(size=len(plan))), **keys) for _ in range(80)]
    assert np.mean(taken) < 0.24
