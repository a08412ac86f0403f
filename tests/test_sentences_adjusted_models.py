"""Sentences on adjusted models stay true on awkward studies."""

import re

import numpy as np
import pandas as pd
import pytest
from published import published
from snapshots import readable

import lmreport
from lmreport.estimate import estimate
from lmreport.report.page import Source, fill
from lmreport.spec.file import parse_spec
from lmreport.spec.ids import is_plainly_id
from lmreport.spec.variable import Variable


def text_of(data, formula, **keys):
    return readable(lmreport.analyze(data, formula=formula, **keys)._repr_html_())


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def two_factors(n=48):
    rows = np.arange(n)
    return pd.DataFrame(
        {"a": np.array(["p", "q"])[rows % 2], "b": np.array(["u", "v", "w"])[rows % 3], "x": noise(n, 1), "y": noise(n)}
    )


@pytest.mark.parametrize(
    ("keys", "opening"),
    [
        ({}, "Averaged over the levels of b, and adjusted for x, mean y"),
        ({"sum_of_squares": 2}, "Setting aside its interaction with b, and adjusted for x, mean y"),
        ({"language": "zh"}, "取平均后，再校正 x，"),
    ],
)
def test_a_main_effect_names_the_covariate_that_it_is_adjusted_for(keys, opening):
    assert opening in text_of(two_factors(), "y ~ x + a * b", **keys)


def test_an_empty_cell_is_not_said_to_have_rows():
    data = two_factors().iloc[1:].query("not (a == 'q' and b == 'w')")
    assert "not every cell has rows, and those that do have 7 to 8." in text_of(data, "y ~ a * b")


def test_without_an_intercept_an_effect_size_is_about_zero_and_a_test_is_told_once():
    assert "how far its means lie from zero" in text_of(two_factors(), "y ~ 0 + b", test="anova")
    text = text_of(two_factors(), "y ~ 0 + x")
    assert next(line for line in text.splitlines() if line.startswith("Results.")).count("F(1, 47)") == 1
    assert "significantly better than that" not in text


def test_the_equation_gives_the_fitted_values_far_from_zero():
    year = np.arange(1947, 1963)
    y = 0.7165 * (year - 1900) + noise(16)
    line = next(
        line for line in text_of(pd.DataFrame({"t": year, "y": y}), "y ~ t").splitlines() if line.endswith("× t")
    )
    intercept, _, slope = line.replace(",", "").replace("−", "-").split()[2:5]
    assert float(intercept) + float(slope) * year == pytest.approx(np.polyval(np.polyfit(year, y, 1), year), abs=0.02)


def test_absorbed_effects_are_no_column_and_are_allowed_for():
    data = two_factors().assign(w=np.arange(48) % 5 + 1, z=noise(48, 2))
    text = text_of(data, "y ~ x + z", absorb=["b"], weights="w", as_written=True)
    assert "Fitted value | x | z |" in text
    assert "of the weighted variation in y that the absorbed effects leave" in text
    assert "its own predictors and the absorbed effects" in text


def test_a_treatment_in_a_split_plot_is_not_said_to_differ_from_block_to_block():
    text = text_of(published("machines"), "score ~ Machine + (1 | Worker/Machine)", detail="brief")
    assert "count as different groups" not in text


def fanning(seed, bend=0.0):
    x = np.exp(0.6 * noise(80, seed))
    return pd.DataFrame({"x": x, "y": 5 * x + bend * x**2 + x**2 * noise(80, seed + 1000)})


def test_unequal_variances_are_not_taken_for_a_bend():
    def analysis(data):
        return lmreport.analyze(data, formula="y ~ x", standard_errors="hc3").to_dict()

    def is_cautioned(found):
        return any(caution["code"] == "curvature" for caution in found["cautions"])

    straight = [analysis(fanning(seed)) for seed in range(20)]
    assert sum(found["diagnostics"]["p_curvature"] < 0.01 for found in straight) >= 5
    assert sum(map(is_cautioned, straight)) <= 1
    assert is_cautioned(analysis(fanning(0, bend=20)))


def test_under_a_safeguard_the_tests_as_written_are_marked_and_few_df_are_told():
    data = two_factors(60).assign(a=["p"] * 54 + ["q"] * 6)
    data["y"] *= np.where(data.a == "q", 12, 1)
    text = text_of(data, "y ~ a * b", detail="brief")
    assert "tests of the terms. These are the tests as written" in text
    assert "That is said of the tests as written, not of the findings." in text
    assert text.count("fewer than 4 df") == 2  # on page one and in Methods


def test_a_bootstrap_is_not_called_robust():
    text = text_of(pd.DataFrame({"y": np.exp(1.5 * noise(20, 3))}), "y ~ 1", null_value=1, detail="brief")
    assert "Valid test | Valid p" in text and "Robust" not in text


def test_a_brief_report_says_how_rows_are_numbered(tmp_path):
    two_factors().to_csv(tmp_path / "d.csv", index=False)
    file = parse_spec("{data: d.csv, detail: brief, analyses: [{id: a, formula: y ~ x}]}", tmp_path / "s.yaml")
    page = fill(Source("report", file.spec, estimate(file.spec, file.data_path)))
    assert "Row numbers are those of the data file." in readable(page.body)


def test_a_column_with_a_unit_is_a_quantity_whatever_its_name():
    assert not is_plainly_id("infant", {"infant": Variable(unit="per 1,000")})
    assert is_plainly_id("infant", {"infant": Variable(label="infant")})
    assert is_plainly_id("infant", {"infant": Variable(unit="per 1,000", type="categorical")})


@pytest.mark.parametrize(("request_", "is_advised"), [({"factor": "a"}, True), ({"factor": "a", "by": "b"}, False)])
def test_by_is_advised_only_where_it_is_still_open(request_, is_advised):
    text = text_of(two_factors().query("not (a == 'q' and b == 'w')"), "y ~ a * b", compare=[request_])
    assert "cannot be estimated from these data" in text
    assert ("(by) may still be possible" in text) == is_advised


def test_hc3_is_not_advised_where_a_lone_row_leaves_it_undefined():
    data = two_factors(120)
    data["y"] *= np.where(data.b == "u", 8, 1)
    data = data.drop(data.query("a == 'q' and b == 'w'").index[1:])
    text = text_of(data, "y ~ a * b", detail="brief")
    assert "A transformation of the outcome may even it out." in text and "hc3" not in text


def test_no_interval_is_promised_that_the_findings_lack():
    data = two_factors(60).assign(b=["u"] * 27 + ["v"] * 27 + ["w"] * 6)
    data["y"] *= np.where(data.b == "w", 12, 1)
    assert "the test as written, and may not hold for these data." in text_of(data, "y ~ b", test="anova")


@pytest.mark.parametrize(("language", "phrase"), [("en", "b is u, v, or w"), ("zh", "u、v 或 w")])
def test_three_choices_take_one_or(language, phrase):
    assert phrase in text_of(
        two_factors().assign(b=list("uvwz") * 12), "y ~ x", where={"b": ["u", "v", "w"]}, language=language
    )


def test_years_and_levels_read_as_authors_write_them():
    data = two_factors().assign(year=np.arange(1950, 1998), dose=["low", "high"] * 24)
    text = text_of(data, "y ~ year + dose", predict=[{"year": 1970, "dose": "low"}])
    assert "year = 1970" in text and "for dose “low” than for dose “high”" in text


def test_a_slope_that_loses_its_correlation_is_centred():
    data = pd.DataFrame({"g": np.repeat(list("abcdefghij"), 6), "x": np.tile(np.arange(20.0, 26), 10)})
    own = np.repeat(noise(10), 6)
    wiggle = np.tile([1, -1, 0, 0, -1, 1], 10) * np.repeat(noise(10, 1), 6)  # adds nothing to a group's line
    data["y"] = own * (data.x - 18) + wiggle
    advised = lmreport.analyze(data, formula="y ~ x + (x | g)").to_dict()["simpler_formula"]
    assert advised == "y ~ x + (scale(x) || g)"
    assert not lmreport.analyze(data, formula=advised).to_dict()["fit"]["singular"]


@pytest.mark.parametrize(("levels", "advice"), [(20, "(cluster: unit)"), (4, "(standard_errors: hc2)")])
def test_with_absorbed_effects_unequal_spread_leads_to_errors_that_hold(levels, advice):
    rows = np.arange(160)
    data = pd.DataFrame({"unit": rows * levels // 160, "a": np.array(["p", "q"])[rows % 2]})
    text = text_of(data.assign(y=noise(160) * (1 + 9 * (rows % 2))), "y ~ a", absorb=["unit"])
    assert advice in text and "hc3" not in text


def test_a_variance_of_zero_is_said_to_leave_the_degrees_of_freedom():
    data = pd.DataFrame({"ward": np.repeat(range(6), 8), "arm": np.repeat(["p", "q"], 24), "y": noise(48)})
    data["y"] -= 0.9 * data.groupby("ward").y.transform("mean")
    text = text_of(data, "y ~ arm + (1 | ward)")
    assert "F(1, 46)" in text and "may get too many degrees of freedom" in text and "played no part" in text
    text = text_of(data, "y ~ arm + (1 | ward)", df_method="kenward-roger")
    assert "F(1, 4)" in text and "too many degrees" not in text and "played no part" not in text


def test_contrasts_with_one_margin_share_its_sentence():
    keys = {"alternative": "greater", "null_value": -2}
    contrasts = [{"id": level, "of": {"b": {level: 1, "u": -1}}, **keys} for level in "vw"]
    assert "For “v” and “w”, non-inferiority was tested" in text_of(two_factors(), "y ~ b", contrasts=contrasts)


@pytest.mark.parametrize(("n", "shift", "is_said"), [(48, 10, True), (48, 1, False), (8, 10, False)])
def test_groups_that_share_no_value_of_the_covariate_are_compared_by_the_model_alone(n, shift, is_said):
    data = two_factors(n).assign(x=lambda d: 5 + d.x + shift * (d.a == "q"))  # 4 and 4 lie apart in 2 of 70 orders
    text = text_of(data, "y ~ a * log(x)")
    sentence = "Some levels of a do not overlap in x, so comparing them at an equal value rests on the model’s form"
    assert (sentence in text.split("Results.")[0]) == is_said
    assert (sentence in text.split("Results.")[-1]) == is_said


def test_curved_residuals_are_no_proof_of_a_wrong_model():
    text = text_of(two_factors().assign(y=lambda d: d.y + 3 * d.x**2), "y ~ x")
    assert "so the model may miss part of the relationship" in text


def apart_in_x():
    return two_factors().assign(x=lambda d: d.x + 10 * (d.a == "q"), id=np.arange(48) % 16)


@pytest.mark.parametrize(
    ("formula", "keys", "is_said"),
    [
        ("y ~ a + x", {"test": "regression"}, True),
        ("y ~ a + x", {"test": "regression", "focus": "a"}, True),
        ("y ~ a + x", {"test": "regression", "focus": "x"}, False),  # a is only a control
        ("y ~ a + x", {"test": "regression", "focus": "x", "compare": "a"}, True),
        ("y ~ a + x + (1 | id)", {}, True),
        ("y ~ a * b + x", {"test": "mmrm", "subject": "id", "occasion": "b"}, True),
    ],
)
def test_every_linear_model_says_when_its_groups_do_not_overlap(formula, keys, is_said):
    data = apart_in_x() if "(" in formula or "subject" in keys else apart_in_x().drop(columns="id")
    first_page, *_, paper = text_of(data, formula, **keys).split("Results.")
    assert ("do not overlap in x" in first_page) == ("do not overlap in x" in paper) == is_said


def test_a_subjects_covariate_counts_once_toward_the_chance_of_no_overlap():
    data = two_factors().assign(id=np.arange(48) % 6, x=lambda d: d.id + 10 * (d.a == "q"))
    assert "do not overlap" not in text_of(data, "y ~ a + x + (1 | id)")  # 3 and 3 lie apart in 2 of 20 orders


def test_no_factor_is_supposed_to_change_a_covariate():
    text = text_of(two_factors().rename(columns={"a": "sex", "x": "age"}), "y ~ sex + age")
    assert "The model holds age equal between groups." in text and "can itself change" not in text


def runners_in_shoes():
    times = [21.28, 23.21, 21.16, 23.19, 23.45, 23.52, 22.41, 24.49, 23.21, 24.27]
    times += [22.74, 24.95, 24.68, 24.31, 23.27, 25.55, 25.43, 26.39, 24.36, 26.44]
    return pd.DataFrame({"runner": np.repeat(list("ABCDE"), 4), "shoe": list("pqrs") * 5, "y": times})


def test_the_error_rate_of_one_comparison_is_not_passed_off_as_that_of_a_term():
    assert "would still be significant" not in text_of(runners_in_shoes(), "y ~ shoe + runner")
    text = text_of(runners_in_shoes(), "y ~ shoe + runner", compare="shoe")
    assert "15% of such studies. That estimate may be for a single comparison between levels" in text


def test_rows_may_share_a_subject_that_the_model_allows_for():
    assert "a batch that is not in the model, name that column" in text_of(runners_in_shoes(), "y ~ shoe + runner")
    text = text_of(runners_in_shoes(), "y ~ shoe", absorb=["runner"], as_written=True)
    assert "The errors of the 20 rows must be independent" in text
    assert "If some share a subject" not in text


def test_the_key_figure_says_that_its_intervals_hold_the_absorbed_effects_fixed():
    contrast = {"id": "c", "of": {"shoe": {"q": 1, "p": -1}}}
    text = text_of(runners_in_shoes(), "y ~ shoe", test="anova", absorb=["runner"], contrasts=[contrast])
    assert re.search(r"Figure 1\. .* the intervals leave out how much they vary\. .* Below: the contrast", text)


@pytest.mark.parametrize(
    ("function", "of", "step"), [("log2", np.log2, "doubling of x"), ("log10", np.log10, "tenfold increase in x")]
)
def test_the_slope_of_a_logarithm_is_told_in_its_own_step(function, of, step):
    x = np.exp(noise(40, 1))
    y = 5 * of(x) + noise(40)
    text = text_of(pd.DataFrame({"x": x, "y": y}), f"y ~ {function}(x)", as_written=True)
    size = re.search(rf"Mean y is (\d\.(\d+)) higher for each {step} ", text)
    assert float(size[1]) == round(np.polyfit(of(x), y, 1)[0], len(size[2]))
    assert ("That is, mean y" in text) == (function == "log10")


def test_the_slope_of_a_scaled_number_is_told_for_one_sd():
    data = two_factors().assign(x=lambda d: 20 * d.x)
    text = text_of(data, "scale(y) ~ scale(x)")
    assert "Mean standardized y is" in text
    assert f"for each additional SD ({data.x.std():.2f}) of x" in text


def test_the_ends_of_a_range_of_means_have_the_same_decimals():
    data = pd.DataFrame({"g": ["p"] * 200 + ["q"] * 40 + ["r"] * 6, "x": noise(246, 1), "y": noise(246)})
    data.y += data.g.map({"p": 5, "q": 7, "r": 9})
    ends = re.search(r"run from \d\.(\d+) for “p” to \d\.(\d+) for “r”", text_of(data, "y ~ g + x", as_written=True))
    assert len(ends[1]) == len(ends[2])


@pytest.mark.parametrize(("formula", "rows"), [("y ~ shoe + runner", 20), ("y ~ shoe", 8)])
def test_a_figure_without_bars_has_no_intervals_in_its_caption(formula, rows):
    text = text_of(runners_in_shoes()[:rows], formula, test="anova")
    assert "own 95% confidence interval" not in text
    assert "gets no bar" not in text
