"""Sentences name the method behind their numbers, and claim no more than their intervals allow."""

import numpy as np
import pandas as pd
import pytest
from test_sentences_adjusted_models import noise, text_of, two_factors

import lmreport


def unbalanced():
    data = two_factors().drop([0, 2, 4, 6, 12, 18, 1, 5])
    return data.assign(y=data.y + (data.a == "q") + 2 * (data.b == "u"))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_paired_equivalence_test_names_its_bootstrap(sign):
    before = noise(40, 1)
    data = pd.DataFrame({"before": before, "after": before + sign * np.exp(1.5 * noise(40, 3))})
    text = text_of(data, "after - before ~ 1", margin=4)
    assert "came from a bootstrap" in text
    assert "That is the interval of the test as written" in text


@pytest.mark.parametrize("as_written", [False, True])
def test_a_correlation_under_the_jackknife_has_no_classical_band(as_written):
    x = noise(200, 1)
    text = text_of(pd.DataFrame({"x": x, "y": x + x * x * noise(200)}), "y ~ x", test="pearson", as_written=as_written)
    assert "jackknife" in text
    assert ("Shading is" in text) == as_written


@pytest.mark.parametrize(("ss_type", "adjusted_for"), [(1, []), (2, ["b"])])
def test_a_pair_of_levels_has_the_difference_that_its_type_tests(ss_type, adjusted_for):
    data = unbalanced()
    columns = pd.get_dummies(data[["a", *adjusted_for]], drop_first=True).assign(one=1).astype(float)
    expected = np.linalg.lstsq(columns, data.y, rcond=None)[0][0]
    result = lmreport.analyze(data, formula="y ~ a * b", sum_of_squares=ss_type, as_written=True)
    finding = result.findings.query("term == 'a'").iloc[0]
    assert finding.estimate == pytest.approx(expected)
    assert (finding.estimate / finding.std_error) ** 2 == pytest.approx(finding.statistic)


def test_a_logged_repeated_effect_has_its_ratio_and_names_its_scale():
    data = two_factors().assign(subject=np.arange(48) // 6)
    logs = 0.1 * data.y + (data.a == "q") * (0.3 + (data.b == "u"))
    text = text_of(data.assign(y=np.exp(logs)), "log(y) ~ a * b", subject="subject")
    percent = 100 * np.expm1(logs[data.a == "q"].mean() - logs[data.a == "p"].mean())
    assert f"the geometric mean of y was {percent:.1f}% higher" in text
    assert "The difference in mean log(y), " in text


def test_results_name_a_comparison_that_has_no_test():
    data = two_factors().query("not (a == 'q' and b == 'w')")
    text = text_of(data, "y ~ a * b", compare=[{"factor": "a", "by": "b"}], as_written=True)
    assert "The data allowed no test of “q” against “p” for “w”." in text
    assert "neither comparison between levels of a is significant" in text


@pytest.mark.parametrize(("f", "is_told"), [(2.0, False), (3.6, True), (8.0, False)])
def test_an_interval_from_zero_beside_a_significant_test_is_explained(f, is_told):
    """F(2, 27) is 3.35 at p = .05, and 4.24 at p = .025."""
    within = np.linspace(-1, 1, 10)
    shift = np.sqrt(f * within.var(ddof=1) / 10)
    data = pd.DataFrame({"g": np.repeat(list("uvw"), 10), "y": np.concatenate([within + k * shift for k in range(3)])})
    assert ("can start at 0 beside a significant test" in text_of(data, "y ~ g", test="anova")) == is_told


@pytest.mark.parametrize(("f", "verb"), [(1.4, "may differ"), (20, "differ")])
def test_groups_differ_only_if_the_interval_of_their_sd_leaves_out_zero(f, verb):
    within = np.linspace(-1, 1, 4)
    means = np.arange(6) * np.sqrt(f * within.var(ddof=1) / 4 / 3.5)
    data = pd.DataFrame({"litter": np.repeat(list("abcdef"), 4), "y": (means[:, None] + within).ravel()})
    assert f"The litters {verb} in their average y" in text_of(data, "y ~ 1 + (1 | litter)")


def test_nested_groups_with_labels_of_their_own_go_by_their_noun():
    rows = np.arange(48)
    data = pd.DataFrame({"litter": rows // 8, "pig": rows // 4, "y": noise(48) + 2 * noise(12, 1)[rows // 4]})
    assert "6 litters and 12 pigs" in text_of(data, "y ~ 1 + (1 | litter/pig)")
    assert "12 combinations of" in text_of(data.assign(pig=data.pig % 2), "y ~ 1 + (1 | litter/pig)")


def villages():
    """Three treated villages of eight. `case` never happens in them, and `flat` has the same mean in every village."""
    rows = np.arange(160)
    data = pd.DataFrame({"village": np.repeat(list("abcdefgh"), 20), "x": noise(160, 1), "y": noise(160, 2)})
    data["arm"] = np.where(rows < 60, "treated", "control")
    data["case"] = ((noise(160, 3) > 0.6) & (rows >= 60)).astype(int)
    data["fever"] = (noise(160, 4) > 0.3).astype(int)
    data["flat"] = data.y - data.groupby("village").y.transform("mean")
    data["even"] = rows % 4 + 1
    data["wild"] = np.rint(np.exp(1 + 1.2 * data.y + noise(8, 5)[rows // 20] / 2))
    return data


@pytest.mark.parametrize(
    ("response", "keys"),
    [
        ("case", {}),
        ("case", {"contrasts": [{"id": "c", "of": {"arm": {"treated": 1, "control": -1}}}]}),
        ("outcome", {"outcomes": ["case", "fever"]}),
    ],
)
def test_a_wald_interval_of_separated_data_is_not_what_the_data_allow(response, keys):
    text = text_of(villages(), f"{response} ~ arm", test="logistic", cluster="village", **keys)
    assert "still allow" not in text
    assert text.count("Wald’s test can miss an effect that separates the outcome") == 2
    assert "Firth’s penalty" in text
    assert "is only rough" in text


def test_a_curve_out_of_focus_still_has_its_test():
    text = text_of(villages(), "fever ~ arm + x + I(x^2)", test="logistic", focus="arm")
    assert "together gives" in text


def test_an_sd_between_groups_is_said_to_leave_out_the_predictors():
    data = villages().assign(y=lambda d: d.y + np.repeat(noise(8), 20))
    said = "SD leaves out what the fixed effects account for."
    assert f"That {said}" in text_of(data, "y ~ arm + (1 | village)")
    sloped = data.assign(y=data.y + data.x * np.repeat(3 * noise(8, 1), 20))
    assert f"Each {said}" in text_of(sloped, "y ~ x + (x || village)")
    assert said not in text_of(data, "y ~ 1 + (1 | village)")


def test_an_icc_does_not_rule_out_what_every_sd_allows():
    rows = np.arange(60)
    data = pd.DataFrame({"block": rows // 30, "plot": rows // 5})
    data["y"] = np.tile(np.linspace(-1, 1, 5), 12) + 0.3 * np.tile(np.linspace(-1, 1, 6), 2)[data["plot"]] * 2.3
    text = text_of(data.assign(y=data.y + 0.4 * data.block), "y ~ 1 + (1 | block/plot)")
    assert "It has no interval here" in text


def test_a_family_names_the_model_that_allows_for_overdispersion():
    text = text_of(villages(), "outcome ~ x + (1 | village)", test="poisson", outcomes=["wild", "even"])
    assert "(wild), we used a model that allows for overdispersion" in text
    assert "clustered" not in text


def test_a_family_says_what_a_singular_fit_does_to_its_test():
    text = text_of(villages(), "outcome ~ arm + (1 | village)", outcomes=["flat", "wild"])
    assert "may then get too many degrees of freedom" in text
    assert "The fit was singular for flat" in text


def test_a_family_says_that_it_counts_absorbed_levels_without_events():
    data = villages()
    text = text_of(data, "outcome ~ x", test="poisson", outcomes=["case", "even"], absorb="village", cluster="village")
    assert "Any village without a single event played no part in a test" in text


def test_a_correlation_that_could_be_anything_is_not_a_result():
    data = villages().assign(y=lambda d: d.y / 3 + np.repeat(noise(8), 20))
    assert "correlated at" not in text_of(data, "y ~ x + (x | village)")
    sloped = data.assign(y=data.y + data.x * np.repeat(noise(8, 6), 20))
    assert "correlated at" in text_of(sloped, "y ~ x + (x | village)")


def test_a_figure_of_some_groups_says_how_many_there_are():
    data = pd.DataFrame({"village": np.arange(240) // 3, "y": noise(240) + np.repeat(noise(80, 1), 3)})
    assert "of the 80 villages. Each group’s own estimate" in text_of(data, "y ~ 1 + (1 | village)")


def casks():
    cask, years = np.repeat(np.arange(20), 5), np.tile([0, 2, 5, 8, 12], 20)
    slope = -0.45 - 0.2 * (cask % 2) + 0.08 * noise(20, 2)[cask]
    y = 63 + 0.3 * noise(20, 1)[cask] + slope * years + 0.25 * noise(100, 3)
    return pd.DataFrame({"cask": cask, "wood": np.array(["a", "b"])[cask % 2], "years": years, "y": y})


def test_effects_that_are_shrunk_together_are_not_each_said_to_move_toward_zero():
    text = text_of(casks(), "y ~ years + (years | cask)")
    assert "a single one can move away from zero" in text
    assert "the further it is pulled toward zero" not in text
    assert "the further it is pulled toward zero" in text_of(casks(), "y ~ years + (0 + years | cask)")


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_types_one_and_two_of_a_mixed_model_are_not_called_comparisons_of_fits(kind):
    # For wood, lmerTest's Type II with centred years has F = 32.4. Without the interaction, lmer gives F = 13.2.
    text = text_of(casks(), "y ~ wood * years + (years | cask)", sum_of_squares=kind)
    assert "Refitting the model with and without a term" in text
    assert ("each row compares" in text) == (kind == 3)
    plain = text_of(casks().drop(columns="cask"), "y ~ wood * years", sum_of_squares=kind)
    assert "each row compares" in plain
    assert "Refitting the model" not in plain


@pytest.mark.parametrize("spread", [1, 4])
def test_an_equivalence_test_names_the_sd_of_its_effect_size(spread):
    first, second = noise(31, 1), spread * noise(9, 2)
    data = pd.DataFrame({"mint": ["a"] * 31 + ["b"] * 9, "y": np.r_[first, second]})
    text = text_of(data, "y ~ mint", test="student-t", margin=2)
    root = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    assert (f"the root of the two variances’ average, {root:.4g}" if spread > 1 else "difference in pooled SDs") in text
