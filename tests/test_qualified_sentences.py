"""Sentences that are true only with a qualification: sides, an origin, a unit, a weighting or a lost group."""

import re

import numpy as np
import pandas as pd
import pytest
from snapshots import readable

import lmreport


def text_of(data, **keys):
    return readable(lmreport.analyze(data, **keys)._repr_html_()).replace("\xa0", " ")


@pytest.fixture
def data():
    rng = np.random.default_rng(6)
    x = np.linspace(1, 10, 120)
    exposure = np.round(3000 / x**2)
    arm = np.resize(["old", "new"], 120)
    return pd.DataFrame(
        {
            "x": x,
            "arm": arm,
            "site": np.resize(["north", "north", "south", "south", "west", "west"], 120),
            "girl": np.repeat(np.arange(30), 4),
            "level": 50 + rng.normal(size=120),
            "fan": np.exp(2 * x + rng.normal(size=120) * (x - 5.5) ** 2 / 10),
            "exposure": exposure,
            "deaths": rng.poisson(exposure * np.exp(-2 + 0.3 * x + 0.1 * x * (arm == "old"))),
        }
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "With no real effect, the usual test"),
        ({"null_value": 2}, ". The usual test would reject a true null hypothesis"),
        ({"null_value": 2, "alternative": "less"}, ". The usual test would reject a true null"),
        ({"alternative": "greater"}, "With no real effect, the usual test"),
    ],
)
def test_an_error_rate_says_which_test_it_is_of(data, keys, words):
    assert words in text_of(data, formula="log(fan) ~ x", **keys)


def test_intervals_that_a_safeguard_overrules_say_so(data):
    text = text_of(data, formula="log(fan) ~ x")
    assert "%). That interval belongs to the test as written" in text
    assert "Unlike the findings, these intervals assume" in text
    assert "Unlike the findings" not in text_of(data, formula="log(fan) ~ x", as_written=True)


def test_a_flat_outcome_is_not_called_curved_for_lack_of_an_intercept(data):
    text = text_of(data, formula="level ~ 0 + x + I(x^2)")
    assert "varies significantly" not in text and "The relation with x is curved" not in text
    assert "the curve in x differs significantly from zero" in text
    assert "Its departure from a straight line through the origin was significant" in text


def test_a_parabola_is_not_said_to_allow_a_straight_line(data):
    text = text_of(data.assign(y=data.x**2 + data.level - 50), formula="y ~ 0 + x + I(x^2)")
    assert "might still fit" not in text
    assert "This test does not judge a straight line with an intercept." in text


def test_the_slope_of_a_dummy_is_drawn_over_its_whole_step(data):
    text = text_of(data.assign(new=(data.arm == "new").astype(int)), formula="level ~ new + x", test="regression")
    assert "Over a step of 1 to the right" in text


def test_a_factor_in_place_of_the_intercept_frees_the_curve(data):
    assert "(the whole curve)" in text_of(data, formula="level ~ 0 + arm + x + I(x^2)")


def test_an_averaged_hypothesis_names_its_covariate(data):
    words = "Averaged over the levels of site, and adjusted for x, mean level is the same at every level of arm."
    assert words in text_of(data, formula="level ~ x + arm * site")


def test_a_group_without_a_complete_row_is_named(data):
    data.loc[data.site == "west", "level"] = np.nan
    words = "No complete row was left where site is “west”"
    assert text_of(data, formula="level ~ site").count(words) == 3
    assert words not in text_of(data, formula="level ~ site", where={"site": ["north", "south"]})


def test_an_id_without_a_complete_row_is_not_named(data):
    data.loc[data.site == "west", "level"] = np.nan
    result = lmreport.analyze(data, formula="level ~ x + (1 | site)", variables={"site": {"type": "id"}})
    assert "'west'" not in str(result.to_dict())


@pytest.mark.parametrize(
    "keys", [{"formula": "level ~ arm + (1 | girl)"}, {"formula": "level ~ arm", "cluster": "girl"}]
)
def test_a_groups_own_error_admits_that_it_ignores_clusters(data, keys):
    text = text_of(data, **keys)
    assert "SE ignores how they are grouped" in text and "30 girls" in text


def test_a_figure_beside_absorbed_effects_says_what_it_leaves_out(data):
    data["treated"] = data.girl % 2
    text = text_of(data, formula="level ~ x + x:treated", absorb=["girl"])
    assert "no term for treated alone, so the figure shows only what an interaction adds" in text


def test_rates_along_a_curve_have_their_units_and_weights(data):
    units = {"x": {"label": "age", "unit": "years"}, "exposure": {"unit": "person-years"}}
    formula = "deaths ~ arm * x + I(x^2) + offset(log(exposure))"
    text = text_of(data, formula=formula, test="poisson", variables=units)
    assert "for “old” against “new” is multiplied by" in text and "for each additional year of age" in text
    assert "The ratio of one term of a curve does not describe the whole curve." in text
    assert "weight the cases equally, not by exposure" in text
    assert "per person-year" in text


def test_a_ratio_along_log2_is_for_a_doubling(data):
    assert "for each doubling of x" in text_of(data, formula="deaths ~ log2(x)", test="negative-binomial")


def test_the_ratio_of_a_shifted_logarithm_names_what_it_is_of(data):
    contrasts = [{"id": "gap", "of": {"arm": {"new": 1, "old": -1}}}, {"id": "rise", "of": {"x": "slope"}}]
    text = text_of(data, formula="log(deaths + 1) ~ arm + x", contrasts=contrasts)
    assert text.count("For deaths + 1, that is a ratio of geometric means of") == 2
    assert text.count("Taken back to deaths + 1, that is a factor of") == 2
    assert "That is a ratio of geometric means" in text_of(data, formula="log(level) ~ arm + x", contrasts=contrasts)
    assert "That is for deaths + 1." in text_of(data, formula="log(deaths + 1) ~ arm", null_value=0.1)


def test_an_upper_bound_beyond_zero_is_signed_after_a_fall():
    """-1 + qt(0.95, 4) * sqrt(2 / 3) is 0.74."""
    data = {"y": [1, 2, 3, 2, 3, 4], "arm": ["new"] * 3 + ["old"] * 3}
    contrasts = [{"id": "gap", "of": {"arm": {"new": 1, "old": -1}}, "alternative": "less"}]
    text = text_of(pd.DataFrame(data), formula="y ~ arm", test="anova", contrasts=contrasts)
    assert "lower for “new” than for “old” (one-sided 95% CI for the difference: +0.74 or less)" in text


@pytest.mark.parametrize(("origin", "is_far"), [(0, False), (40, True)])
def test_the_spread_of_intercepts_far_from_the_data_is_called_an_extrapolation(origin, is_far):
    rng = np.random.default_rng(1)
    girl, age = np.repeat(np.arange(30), 6), np.tile(np.arange(6) / 2, 30)
    y = rng.normal(size=30)[girl] + rng.normal(size=30)[girl] * age + rng.normal(size=180) / 2
    text = text_of(pd.DataFrame({"y": y, "girl": girl, "age": age + origin}), formula="y ~ age + (age | girl)")
    assert text.count("The observed values of age lie well away from 0") == 2 * is_far
    assert re.search(r"The two random effects correlated at \S+, 95% CI \[", text)


def test_a_negative_binomial_safeguard_names_the_slopes_that_it_adds():
    rng = np.random.default_rng(2)
    nest, fed = np.repeat(np.arange(20), 20), np.resize([0, 1], 400)
    mean = np.exp(2 + rng.normal(size=20)[nest] / 2 + rng.normal(size=20)[nest] * (fed - 0.5))
    data = pd.DataFrame({"calls": rng.poisson(mean * rng.gamma(3, 1 / 3, 400)), "nest": nest, "fed": fed == 1})
    text = text_of(data, formula="calls ~ fed + (1 | nest)", test="poisson", detail="brief")
    assert "The data also suggest that the effects differ between nests." in text
    assert "The findings therefore rest on the negative binomial model with random slopes added." in text
    assert "and the data indicated that the effects varied between nests, estimates" in text


def test_few_groups_qualify_the_sentences_of_a_logistic_model():
    rng = np.random.default_rng(3)
    clinic = np.repeat(np.arange(5), 40)
    chance = np.array([0.2, 0.6, 0.4, 0.3, 0.7])[clinic]
    data = pd.DataFrame({"y": rng.binomial(1, chance), "clinic": clinic, "arm": clinic > 2, "x": rng.normal(size=200)})
    text = text_of(data, formula="y ~ arm + x + (1 | clinic)", detail="brief")
    assert "F(1, 3) =" in text and "F(1, 197) =" in text
    assert "Any others had the residual degrees of freedom" in text
    assert "The SD between clinics was estimated as" in text and "differed" not in text
    assert "fewer than 4 df for its error is only rough" in text_of(data, formula="y ~ arm", cluster="clinic")


def test_a_paragraph_says_once_how_its_rates_are_weighted(data):
    formula = "deaths ~ arm + site + offset(log(exposure))"
    results = text_of(data, formula=formula, test="poisson").partition("Results.")[2]
    assert results.count("Adjusted for") == 2 and results.count("weight the cases equally") == 1


@pytest.mark.parametrize("test", ["welch-t", "mann-whitney"])
def test_an_effect_sizes_interval_says_its_sides_only_beside_a_one_sided_test(data, test):
    one_sided = text_of(data, formula="level ~ arm", test=test, alternative="greater")
    assert re.search(r"Effect size: [^(]*\(two-sided 95% CI", one_sided)
    assert re.search(r", two-sided 95% CI \[", one_sided)
    assert "two-sided 95%" not in text_of(data, formula="level ~ arm", test=test)
