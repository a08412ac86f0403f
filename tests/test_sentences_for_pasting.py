"""What the Methods, the Results and the tables of a paper say where subsets, pairs or models are not all alike."""

import re

import numpy as np
import pandas as pd
import pytest
from test_sentences_adjusted_models import noise, text_of, two_factors
from test_sentences_of_paper_tables import table_of

MILLIMETRES = {"x": {"unit": "mm"}, "y": {"unit": "mm"}}


def with_untested_subset():
    data = two_factors()
    return data.assign(a=data.a.where(data.b != "w", "p"))


def three_groups_in_sites(spread=1.0):
    groups = np.tile(np.repeat(["p", "q", "r"], [8, 30, 30]), 2)
    y = noise(136) * np.where(groups == "p", spread, 1)
    return pd.DataFrame({"site": np.repeat(["one", "two"], 68), "g": groups, "y": y})


def test_a_row_without_an_id_is_no_further_level():
    data = two_factors().assign(site_id=lambda d: d.b.where(d.index > 1))
    assert "the 48 rows come from at least 3 " in text_of(data, "~ x + y", test="describe")


def test_the_subsets_that_are_compared_are_those_with_a_test():
    text = text_of(with_untested_subset(), "y ~ a", split="b")
    assert "We tested whether the effect differed between the levels of b that had a test" in text
    assert "significantly across the levels of b that had a test" in text


def test_the_results_say_why_a_subset_has_no_test():
    text = text_of(with_untested_subset(), "y ~ a", split="b")
    assert "No test was possible for “w”, where a had only one value." in text


def test_rows_that_share_a_site_are_not_called_one_subjects():
    site = np.repeat(np.arange(12), 10)
    data = pd.DataFrame({"site_id": site, "g": np.where(site < 6, "p", "q"), "y": noise(12)[site] + noise(120) / 9})
    others = {f"z{k}": np.tile(np.linspace(-1, 1, 10), 12) + noise(120, k) / 9 for k in range(4)}
    text = text_of(data.assign(**others), "outcome ~ g", outcomes=["z*", "y"])
    assert "y | Several rows have the same id, such as a subject’s or a site’s" in text


def test_the_methods_name_the_errors_of_the_model_of_all_subsets():
    text = text_of(three_groups_in_sites(spread=6), "y ~ g", test="anova", split="site")
    assert "y ~ g * site. For that we used heteroscedasticity-consistent (HC2) standard errors" in text


def test_a_simulated_p_value_is_marked_beside_its_statistic():
    data = pd.DataFrame({"site": np.repeat(list("abcdefgh"), 4), "x": noise(32, 1), "y": noise(32), "z": noise(32, 2)})
    text = text_of(data, "outcome ~ x", outcomes=["y", "z"], split="site")
    assert "† The p value comes from simulated studies" in text


def test_a_simulated_p_value_of_one_outcome_is_called_so_in_its_sentences():
    data = pd.DataFrame({"site": np.repeat(list("abcdefgh"), 4), "x": noise(32, 1), "y": noise(32)})
    text = text_of(data, "y ~ x", split="site")
    for lead in ("between", "across"):
        assert re.search(rf"significantly {lead} the sites, F\(7, [\d.]+\) = [\d.]+, simulated p ", text)
    assert "Because of the small size of one or more subsets, its p value came from simulated studies." in text
    assert "simulated p" not in text_of(three_groups_in_sites().query("g != 'p'"), "y ~ g", split="site")


def test_a_subset_that_lacks_a_level_is_named():
    data = three_groups_in_sites().query("site == 'one' or g != 'p'")
    text = text_of(data, "y ~ g", test="anova", split="site")
    assert text.count("For “two”, the levels of g that have data are not those of the other tests.") == 3


def test_a_coefficient_that_is_followed_to_another_response_names_it():
    data = two_factors().assign(y=lambda d: np.exp(d.y))
    text = table_of(data, {"raw": "y ~ x", "logged": "log(y) ~ x"})
    assert "The response is y in Model “raw”; log(y) in Model “logged”. For x, the models give" in text


def test_chance_gives_more_among_several_categories():
    text = text_of(two_factors(), "~ x + y + b", test="describe", by="a")
    assert "up to about 0.58 are common, and larger ones for more than two categories." in text  # 2 √(2/24)


def test_a_rough_rank_test_is_laid_to_its_small_group():
    data = three_groups_in_sites().drop(index=range(6))
    text = text_of(data, "y ~ g", test="kruskal-wallis", split="site", as_written=True)
    assert "With so few data in some group or condition, the p value is only rough for “one”." in text


def test_only_robust_tests_are_called_rough_for_their_df():
    data = two_factors().assign(school=np.repeat(np.arange(3), 16), z=noise(48, 2))
    text = text_of(data, "outcome ~ x", outcomes=["y", "z"], cluster="school")
    assert "A test with robust errors on fewer than 4 df is only rough" in text


def test_subsets_that_differ_in_every_outcome():
    data = two_factors().assign(y=lambda d: d.y + 9 * d.x * (d.b == "u"), z=lambda d: d.y + noise(48, 2))
    text = text_of(data, "outcome ~ x", outcomes=["y", "z"], split="b")
    assert "The effect varied significantly across the levels of b after adjustment for both outcomes (" in text


@pytest.mark.parametrize(("unit", "margin"), [("mm", "±2 mm was"), ("kg", "±2 (in each outcome’s own unit) was")])
def test_a_familys_margin_has_its_unit(unit, margin):
    variables = MILLIMETRES | {"y": {"unit": unit}}
    text = text_of(two_factors(), "outcome ~ a", outcomes=["x", "y"], margin=2, variables=variables)
    assert f"Equivalence within {margin}" in " ".join(text.split())


def test_an_interaction_of_factors_is_in_the_outcomes_unit():
    data = two_factors().query("b != 'w'")
    assert "x (mm) | 32 |" in text_of(data, "outcome ~ a * b", outcomes=["x", "y"], term="a:b", variables=MILLIMETRES)


def test_the_scale_of_a_split_has_the_responses_label():
    data = two_factors().assign(y=lambda d: d.y**2)
    text = text_of(data, "sqrt(y) ~ x", split="a", variables={"y": {"label": "yield"}})
    assert "Estimates are on the scale of sqrt(yield)." in text


def test_a_correlation_is_tested_by_its_coefficient():
    text = text_of(two_factors(), "y ~ x", test="pearson", split="a")
    assert "the correlation with x by Pearson’s coefficient" in text


def test_the_methods_name_the_pair_that_took_the_jackknife():
    x = noise(200, 1)
    data = pd.DataFrame({"x": x, "y": x * noise(200), "z": np.random.default_rng(3).uniform(size=200)})
    assert "For 1 pair (x with y) whose scatter was uneven" in text_of(data, "~ x + y + z", test="pearson")


def test_a_matrix_without_stars_has_no_note_on_them():
    assert "* p ≤" not in text_of(two_factors().assign(z=noise(48, 2)), "~ x + y + z", test="pearson")


def test_columns_name_their_factor_if_the_rows_have_the_same_levels():
    data = two_factors().assign(a=lambda d: d.a.map({"p": "town", "q": "farm"}), c=np.repeat(["town", "farm"], 24))
    assert "a | c “farm” | c “town” |" in text_of(data, "y ~ a * c")


def test_a_code_is_called_one():
    data = two_factors().assign(ascites=np.arange(48) % 4 // 3)
    assert "ascites was coded “1” in 12 of 48" in text_of(data, "~ ascites + x", test="describe")


def test_chinese_has_no_space_before_the_names_of_models():
    models = {name: {"formula": formula, "test": "logistic"} for name, formula in (("a", "a ~ x"), ("b", "a ~ x + y"))}
    assert "模型“a”和“b”" in table_of(two_factors(), models, language="zh")
