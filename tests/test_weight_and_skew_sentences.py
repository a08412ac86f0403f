"""What is said of weights, skew, outliers, ranks and chosen levels."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_sentences_adjusted_models import noise, text_of, two_factors

from lmreport.figures.axes import numeric


def weighted():
    return pd.DataFrame({"x": noise(40, 1), "y": noise(40), "people": np.tile([4000, 6000], 20)})


@pytest.mark.parametrize(
    ("language", "words"), [("en", "an observation of weight 1."), ("zh", "针对的是权重为 1 的观测")]
)
def test_page_one_and_the_paper_say_which_weight_a_prediction_has(language, words):
    keys = {"weights": "people", "language": language}
    assert text_of(weighted(), "y ~ x", predict=[{"x": 0}], **keys).count(words) == 2
    assert words not in text_of(weighted(), "y ~ x", predict=[{"x": 0, "people": 5000}], **keys)


def test_the_residual_sd_is_given_at_the_mean_weight():
    data = weighted()
    line = np.polyfit(data.x, data.y, 1, w=np.sqrt(data.people))
    sd = np.sqrt((data.people * (data.y - np.polyval(line, data.x)) ** 2).sum() / 38 / 5000)
    assert f"{sd:.4f} at the mean weight of 5,000" in text_of(data, "y ~ x", weights="people")


def test_gauss_markov_is_not_claimed_where_the_variances_differ():
    x = noise(200, 1)
    text = text_of(pd.DataFrame({"x": x, "z": noise(200, 2), "y": noise(200) * x**2}), "y ~ x + z")
    assert "which may not hold for these data" in text
    assert "Gauss–Markov" not in text


@pytest.mark.parametrize(("spread", "is_harmless"), [(0.3, True), (1.1, False)])
def test_many_rows_do_not_excuse_any_skew(spread, is_harmless):
    data = pd.DataFrame({"y": stats.lognorm.ppf((np.arange(140) + 0.5) / 140, spread)})
    assert ("depend little on it" in text_of(data, "y ~ 1", alternative="greater")) == is_harmless


@pytest.mark.parametrize(("value", "is_cautioned"), [(5, False), (15, True)])
def test_a_gross_outlier_among_many_rows_gets_a_caution(value, is_cautioned):
    data = two_factors(200)
    data.loc[0, "y"] = value
    assert ("Check it for an error" in text_of(data, "y ~ a")) == is_cautioned


def test_a_rank_correlation_is_not_said_to_assume_an_oval_cloud():
    x = np.arange(60.0)
    y = np.concatenate([x[:3] + 100, x[3:-3], x[-3:] - 100])
    text = text_of(pd.DataFrame({"x": x, "y": y}), "y ~ x", test="spearman")
    assert "The ranks scatter less evenly" in text
    assert "oval" not in text


@pytest.mark.parametrize(("keys", "is_each"), [({"by": "b"}, True), ({"at": {"b": ["u", "v"]}}, False)])
def test_comparisons_at_some_levels_are_not_said_to_be_at_each(keys, is_each):
    methods = text_of(two_factors(), "y ~ a * b", compare=[{"factor": "a", **keys}]).partition("Methods.")[2]
    assert ("within each level of b" in methods) == is_each
    assert ("at chosen values of b" in methods) != is_each


def test_a_sequential_test_names_what_it_is_adjusted_for():
    assert "Adjusted only for a, mean y" in text_of(two_factors().iloc[1:], "y ~ a + b + x", sum_of_squares=1)


def test_a_letter_has_the_name_of_its_factor():
    data = two_factors().assign(diet=["A", "B"] * 24)
    assert "for diet “B” than for diet “A”" in text_of(data, "y ~ diet")


def test_the_signed_rank_results_count_the_values_once():
    assert "n = 48" not in text_of(two_factors(), "y ~ 1", test="wilcoxon").partition("Results.")[2]


def test_an_axis_of_years_has_no_commas():
    assert "1800" in numeric([[1790, 2000]]).labels
    assert "2,000" in numeric([[0, 3000]]).labels


def test_weight_one_does_not_pass_for_typical_where_the_weights_vary_widely():
    x = np.repeat([0.5, 1, 5, 10, 50, 100], 3)
    data = pd.DataFrame({"x": x, "y": x * (1 + noise(18) / 25), "w": x**-2})  # the mean weight is 0.84
    text = text_of(data, "y ~ 0 + x", weights="w", predict=[{"x": 75}])
    assert text.count("A lower weight would widen it") == text.count("weights in the data run from 0.0001 to 4.") == 2


def test_skew_that_outlasts_a_root_is_not_sent_back_to_the_raw_scale():
    data = pd.DataFrame({"x": noise(40, 1), "z": noise(40, 2), "y": np.exp(3 * noise(40))})
    assert stats.skew(data.y) > stats.skew(np.sqrt(data.y)) > 1
    text = text_of(data, "sqrt(y) ~ x + z")
    assert "Another transformation of the outcome may" in text and "or none" not in text


def test_the_safeguards_lenient_rule_is_not_called_more_than_chance():
    x = np.linspace(-2, 2, 60)
    text = text_of(pd.DataFrame({"x": x, "z": noise(60, 2), "y": noise(60) * x**2}), "y ~ x + z")
    assert "by enough to put the usual test in doubt" in text and "more than chance" not in text
