"""Sentences about nested factors, weights, years and shifts stay true."""

import numpy as np
import pandas as pd
import pytest
from test_sentences_adjusted_models import noise, text_of, two_factors


@pytest.mark.parametrize(("language", "word"), [("en", "interaction"), ("zh", "交互作用")])
def test_a_nested_factor_is_no_interaction(language, word):
    data = two_factors().assign(b=lambda d: d.a + d.b)
    text = text_of(data, "y ~ a / b", compare=[{"factor": "a"}], language=language)
    assert word not in text
    assert "depend on other predictors" not in text


@pytest.mark.parametrize(("formula", "can_show"), [("y ~ a + b", False), ("y ~ a * b", True)])
def test_the_means_of_an_additive_model_are_no_evidence_against_an_interaction(formula, can_show):
    text = text_of(two_factors().assign(site=np.arange(48) // 4), formula, cluster="site")
    assert ("so the figure cannot show one" in text) != can_show
    assert ("the lines would be parallel" in text) == can_show


def test_without_an_intercept_the_means_that_are_tested_are_not_the_coefficients():
    assert "μ_j = 0 | its βs are 0 in sum-to-zero coding" in text_of(two_factors(), "y ~ 0 + b + a", test="anova")


def test_a_weighted_test_is_not_said_to_assume_one_variance():
    x = noise(200, 1)
    text = text_of(pd.DataFrame({"x": x, "y": noise(200), "w": 0.05 + x**4}), "y ~ x", weights="w")
    assert "to follow the weights, but" in text
    assert "not the same throughout" not in text
    assert "suggested unequal variances" not in text
    assert "one variance to serve" not in text


def test_ignored_subjects_are_not_said_to_shrink_every_p_value():
    data = two_factors().assign(subject=np.arange(48) % 2 + np.arange(48) // 6 * 2)
    text = text_of(data.assign(y=data.y + 5 * noise(16, 2)[data.subject]), "y ~ a + b", as_written=True)
    assert "p values and intervals do not hold" in text


def test_tables_print_years_without_a_comma():
    text = text_of(pd.DataFrame({"year": np.arange(1947, 1977), "y": noise(30)}), "y ~ year")
    rows = "".join(line for line in text.splitlines() if "|" in line)
    assert "| 1947 | 1976 |" in rows
    assert "1,9" not in rows


def test_a_currency_sign_stands_before_its_number():
    assert "additional $1 of x" in text_of(two_factors(), "y ~ x", variables={"x": {"unit": "$"}})


def test_a_negative_shift_is_added():
    text = text_of(two_factors(), "y ~ a", test="mann-whitney", null_value=-20)
    assert "are raised by 20." in text
    assert "after adding 20 to" in text
    assert "subtract" not in text


def test_typical_rows_differ_under_a_long_tail():
    data = pd.DataFrame({"x": [*range(1, 30), 1e5], "y": noise(30)})
    table = text_of(data, "y ~ x").split("Fitted value | Intercept | x |\n")[1]
    assert len(set(table.splitlines()[:3])) == 3


def test_a_group_without_scatter_has_a_mean_without_error():
    data = two_factors().assign(y=lambda d: d.y.where(d.b != "v", 0.3))
    keys = {"test": "anova", "standard_errors": "hc3", "compare": [{"factor": "b"}]}
    assert "× 10^−1" not in text_of(data, "y ~ b", **keys)


def test_the_paper_says_that_a_slope_is_an_average():
    assert "The slope of x, averaged over the levels of a, was" in text_of(two_factors(), "y ~ a * x")


def lots():
    rows = np.arange(36)
    lot = rows // 4
    return pd.DataFrame(
        {"supplier": np.array(["A", "B", "C"])[lot // 3], "lot": lot, "y": noise(9, 3)[lot] + noise(36)}
    )


@pytest.mark.parametrize("name", ["lot", "lot no"])
def test_nested_levels_are_said_to_be_fixed_and_the_advised_model_tests_against_them(name):
    data, quoted = lots().rename(columns={"lot": name}), f"`{name}`" if " " in name else name
    text = text_of(data, f"y ~ supplier / factor({quoted})")
    assert "count as fixed, so what is said of supplier holds for these very levels" in text
    assert "treated as fixed, so the results for supplier hold for those levels only" in text
    assert "a batch that is not in the model, name that column" in text
    formula = f"y ~ supplier + (1 | supplier:{quoted})"
    assert f"with the formula {formula}." in text
    means = data.groupby([name]).y.mean().to_numpy().reshape(3, 3)  # balanced, so F is that of the lots' means
    ratio = 3 * means.mean(axis=1).var(ddof=1) / means.var(axis=1, ddof=1).mean()
    assert f"= {ratio:.2f}" in text_of(data, formula, test="mixed")


@pytest.mark.parametrize("formula", ["y ~ a * b", "y ~ a / x", "y ~ a:b"])
def test_crossed_factors_and_separate_slopes_are_not_called_fixed_levels(formula):
    assert "as fixed" not in text_of(two_factors(), formula)


def test_a_lot_that_is_set_against_its_suppliers_last_is_not_said_to_read_like_the_others():
    text = text_of(lots(), "y ~ supplier / factor(lot)")
    assert "need not read in the same way" in text
    assert "need not read" not in text_of(two_factors().assign(c=np.arange(48) // 12), "y ~ a * b + factor(c)")


def test_the_methods_name_an_empty_cell():
    data = two_factors().query("not (a == 'q' and b == 'w')")
    assert "In a × b, the combination “q, w” had no observations." in text_of(data, "y ~ a * b")


def test_centred_coefficients_are_not_said_to_test_something_else_or_to_mean_nothing():
    data = two_factors().assign(z=noise(48, 2))
    text = text_of(data, "y ~ scale(x) * scale(z)")  # each coefficient's test is its term's
    assert "different questions" not in text
    assert "typical cases" not in text
    assert "no meaning" not in text_of(data, "y ~ I(x - 1) + I((x - 1)^2)")  # the first is the slope at 1
