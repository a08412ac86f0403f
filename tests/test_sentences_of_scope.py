"""A sentence claims no more than its number holds for: a setting, a tangent, a centre, a tie."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_sentences_adjusted_models import noise, text_of

import lmreport
from lmreport.findings.extremes import lowest_and_highest
from lmreport.report import numbers

BOTH = ("language", "words")


def three_lines():
    x = np.exp(noise(60, 1))
    group = np.tile([0, 1, 2], 20)
    return pd.DataFrame({"x": x, "g": np.array(["p", "q", "r"])[group], "y": group * (2 + np.log(x)) + noise(60)})


@pytest.mark.parametrize(BOTH, [("en", "not averages over the observed values"), ("zh", "并非对各观测值的平均")])
def test_comparisons_at_the_log_of_a_mean_are_not_called_averages(language, words):
    text = text_of(three_lines(), "y ~ log(x) * g", compare="g", language=language)
    assert text.count(words) == 3  # on page one, under the means and in the paper
    assert "These are their averages" not in text


@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ log(x) + g"])
def test_comparisons_that_are_averages_need_no_such_word(formula):
    assert "not averages over" not in text_of(three_lines(), formula, compare="g", detail="brief")


@pytest.mark.parametrize(BOTH, [("en", "over a whole step the curve bends"), ("zh", "不等于整段增量上的变化")])
def test_a_tangent_is_not_called_the_change_over_a_long_step(language, words):
    x = noise(120, 1)
    data = pd.DataFrame({"x": x, "fine": 100 * x, "y": (x + noise(120) > 0).astype(int)})
    assert words in text_of(data, "y ~ x", language=language, detail="brief")
    assert words not in text_of(data, "y ~ fine", language=language, detail="brief")


@pytest.mark.parametrize(BOTH, [("en", "does not describe their median"), ("zh", "不能代表其中位数")])
def test_signed_ranks_of_lopsided_values_are_not_taken_for_their_median(language, words):
    normal = stats.norm.ppf((np.arange(201) + 0.5) / 201)
    data = pd.DataFrame({"skewed": np.exp(normal), "even": normal})
    keys = {"test": "wilcoxon", "null_value": 1.02, "language": language, "detail": "brief"}
    assert text_of(data, "skewed ~ 1", **keys).count(words) == 2
    assert words not in text_of(data, "even ~ 1", **keys)


def tied_shares():
    events = np.array([4, 10, 16, 16])
    return pd.DataFrame({"g": ["p", "q", "r", "s"], "yes": events, "no": 20 - events})


@pytest.mark.parametrize(BOTH, [("en", "highest for “r” and “s” (80.0%)"), ("zh", "“r”和“s”最高")])
def test_all_levels_of_a_tie_are_named(language, words):
    assert words in text_of(tied_shares(), "cbind(yes, no) ~ g", language=language, detail="brief")


def test_a_family_names_all_levels_of_a_tie():
    y = np.tile([0.0, 1, 2, 3, 4], 3) + np.repeat([0, 9, 9], 5)
    data = pd.DataFrame({"g": np.repeat(["p", "q", "r"], 5), "u": y, "v": noise(15)})
    text = text_of(data, "outcome ~ g", test="anova", outcomes=["u", "v"], compare="g", detail="brief")
    assert "highest with “q” and “r”" in text


def test_equal_levels_have_no_highest():
    assert lowest_and_highest(list(pd.DataFrame({"estimate": [0.3, 0.1 + 0.2]}).itertuples())) == ([], [])


@pytest.mark.parametrize(BOTH, [("en", "Contrasts had Wald tests"), ("zh", "对比采用 Wald 检验")])
def test_the_methods_say_that_contrasts_are_not_tested_by_likelihood(language, words):
    contrasts = [{"id": "ends", "of": {"g": {"s": 1, "p": -1}}}]
    assert words in text_of(tied_shares(), "cbind(yes, no) ~ g", contrasts=contrasts, language=language, detail="brief")


def test_spread_that_leaves_the_errors_alone_is_said_to():
    random = np.random.default_rng(0)
    nest = np.repeat(np.arange(30), 6)
    means = np.exp(2.5 + random.normal(size=30)[nest] + 0.25 * random.normal(size=180))
    data = pd.DataFrame({"nest": nest, "x": random.normal(size=30)[nest], "y": random.poisson(means)})
    text = text_of(data, "y ~ x + (1 | nest)", test="poisson", detail="brief")
    assert "more than it allows. Allowing for that was not found to widen" in text


def test_an_interval_is_in_one_notation():
    x = 1e4 * noise(40, 1)
    errors = noise(40) - np.polyval(np.polyfit(x, noise(40), 1), x)
    text = text_of(pd.DataFrame({"x": x, "y": 0.3 * errors - 9.5e-5 * x}), "y ~ x", detail="brief")
    assert "−0.0000950" in text
    assert "10" in numbers.fixed(9.5e-5, 7, beside=[8.1e-5, 9.9e-5]).split("<sup>")[0]


def test_a_tiny_share_of_variance_is_not_zero_in_the_table():
    y = np.tile([0.0, 1.0, 2.0, 3.0], 4) + np.repeat([0, 0.01, 5, 5.01], 4)
    data = pd.DataFrame({"a": np.repeat(["p", "q", "p", "q"], 4), "b": np.repeat(["u", "v"], 8), "y": y})
    text = " ".join(text_of(data, "y ~ a + b", detail="brief").replace("|", " ").split())
    assert ".987 < 0.001 0.000" in text


def test_the_chinese_row_number_keeps_its_note_outside():
    x = noise(60, 1)
    text = text_of(pd.DataFrame({"x": x, "y": (x + noise(60) > 0).astype(int)}), "y ~ x", language="zh", detail="brief")
    assert "所在行号为" in text


def test_a_tangent_over_a_short_step_is_called_a_slope_too():
    # The counts are 64 × (9/8)^x, so their mean slope is 72.33 × ln(9/8) = 8.52, and their mean change 72.33/8 = 9.04.
    data = pd.DataFrame({"x": [0, 1, 2] * 200, "y": [64, 72, 81] * 200})
    text = text_of(data, "y ~ x", test="poisson", as_written=True, detail="brief")
    assert re.search(r"average slope of the .* is 8\.5", text)
    assert "average change" not in text


def switches():
    rows = np.arange(60)
    columns = {"u": rows % 6 == 0, "v": rows % 5 == 0, "other": rows % 6 == 1}
    return pd.DataFrame(columns).astype(int).assign(y=noise(60))


@pytest.mark.parametrize(
    ("formula", "rows"),
    [("y ~ u * v", ["0 0 0", "1 0 0", "1 1 1"]), ("y ~ u + other", ["0 0", "1 0", "0 1"]), ("y ~ u", ["0", "1"])],
)
def test_made_up_rows_show_each_rare_switch_and_no_impossible_pair(formula, rows):
    table = text_of(switches(), formula, test="regression").partition("Rows of the design matrix")[2]
    shown = [line.strip("| ").split(" | ")[2:] for line in table.splitlines()[:8] if " | 1 | " in line]
    assert [" ".join(row) for row in shown] == rows


def test_a_product_of_switches_is_told_without_slopes_and_increases():
    text = text_of(switches(), "y ~ u * v", test="regression")
    assert "The difference in mean y, u 1 minus 0, changes by" in text
    assert "the coefficient of u changes when v is 1 rather than 0" in text


def test_captions_of_averages_name_only_what_the_model_has():
    data = switches().assign(y=lambda d: (d.y > 0).astype(int), x=noise(60, 1))
    alone, sloped, both = (text_of(data, f"y ~ {terms}", detail="brief") for terms in ("u", "x", "u + x"))
    assert "keep their other values" not in alone
    assert "keep their other values" in both
    assert "Differences in the probability" in alone
    assert "Slopes of the probability" in sloped
    assert "Differences and slopes of the probability" in both


def test_terms_out_of_focus_are_not_counted_in_the_paper():
    data = switches().assign(y=lambda d: (d.y > 0).astype(int))
    assert "further term" not in text_of(data, "y ~ u + v", focus="u", detail="brief")


@pytest.mark.parametrize(("formula", "is_gap"), [("y ~ arm", True), ("y ~ 1", False), ("log(y) ~ arm", False)])
def test_a_family_gives_differences_of_percentages_in_points(formula, is_gap):
    rows = np.arange(40)
    data = pd.DataFrame({"arm": np.tile(["a", "b"], 20), "site": rows // 20, "y": 7 + noise(40), "z": 7 + noise(40, 1)})
    variables = {"y": {"unit": "%"}, "z": {"unit": "%"}}
    for written, keys in ((formula, {"split": "site"}), (formula.replace("y", "outcome"), {"outcomes": ["y", "z"]})):
        page = lmreport.analyze(data, formula=written, variables=variables, detail="brief", **keys)._repr_html_()
        assert ("Difference (percentage points)" in page) is is_gap
        assert ("estimates are in percentage points" in page) is is_gap
