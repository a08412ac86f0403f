"""Sentences that once misled or stumbled."""

import re

import numpy as np
import pandas as pd
import pytest
from published import ROOT, published
from snapshots import readable

import lmreport
from lmreport.estimate import estimate
from lmreport.report.page import Source, fill
from lmreport.spec import Spec


def text_of(data, **keys):
    return readable(lmreport.analyze(data, **keys)._repr_html_())


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_a_polynomial_has_its_variables_name():
    text = text_of(published("prestige"), formula="prestige ~ poly(income, 2) + education")
    assert "income, curve of degree 2 |" in text and not re.search(r"poly\(.*\|", text)


def test_a_list_of_levels_names_its_factor_once():
    text = text_of(published("airquality"), formula="Ozone ~ Month", test="kruskal-wallis", variables=LONG_MONTH)
    assert re.search(r"By month of the year, .* was 18 for “5” \(.*, 23 for “6” \(", text)


LONG_MONTH = {"Month": {"label": "month of the year", "type": "categorical"}}


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ x", "a transformation or a squared term"),
        ("y ~ x + I(x^2) + z", "a transformation, a further power, or an interaction"),
    ],
)
def test_advice_on_a_bend_is_new_to_the_formula(rng, formula, advice):
    x = np.linspace(0, 4, 80)
    data = pd.DataFrame({"x": x, "z": rng.normal(size=80), "y": np.exp(x) + rng.normal(0, 0.1, 80)})
    assert f"Try {advice}." in repr(lmreport.analyze(data, formula=formula))


def test_a_row_number_says_that_it_counts_the_header():
    entries = [{"id": "a", "formula": "Ozone ~ Wind + Temp"}, {"id": "b", "formula": "Temp ~ Wind", "test": "poisson"}]
    spec = Spec.model_validate({"data": {"path": "airquality.csv"}, "analyses": entries})
    text = readable(fill(Source("air", spec, estimate(spec, ROOT / "tests/data/airquality.csv"))).body)
    assert "Caution. Row 118 of the data (counting the header)" in text  # the 117th day, with 168 ppb
    assert re.search(r"reached at row \d+ \(counting the header\)", text)
    assert "row numbers count from the top, header included" in text
    assert "header" not in text_of(published("airquality"), formula="Ozone ~ Wind")


def test_a_probability_has_one_decimal():
    data = pd.DataFrame({"g": ["a", "a", "b", "b"], "y": ["yes", "no"] * 2, "n": [6903, 3097, 5011, 4989]})
    text = text_of(data, formula="y ~ g", test="logistic", count="n")
    assert "g | a | 69.0 |" in text and "69.03" not in text


def test_the_interval_of_a_share_of_ranks_is_called_approximate():
    text = text_of(published("plantgrowth"), formula="weight ~ group", test="kruskal-wallis")
    assert "(approximate 95% CI 0." in text and ", approximate 95% CI [" in text


def test_slopes_are_tested_as_the_advised_model_would_test_them():
    data = published("anorexia")
    result = lmreport.analyze(data, formula="Postwt ~ Prewt + Treat")
    advised = lmreport.analyze(data, formula="Postwt ~ Prewt * Treat").findings.set_index("term")
    assert result.to_dict()["parallel_slopes"]["p_value"] == pytest.approx(advised.p_value["Prewt:Treat"])
    assert "The slopes differ" not in repr(result)
    assert "p = .007" in repr(lmreport.analyze(data, formula="Postwt ~ Prewt + Treat", as_written=True)).replace(
        "\xa0", " "
    )


def test_many_events_do_not_hide_a_group_without_any():
    data = pd.DataFrame({"g": ["a"] * 60 + ["b"] * 20, "y": ["yes", "no"] * 30 + ["no"] * 20})
    text = text_of(data, formula="y ~ g")
    assert "Enough events" not in text and "the outcome never varies" in text


def test_a_clustered_count_model_gives_its_clusters(rng):
    data = pd.DataFrame({"site": np.repeat(list("abcdefghijkl"), 8), "x": rng.normal(size=96), "y": rng.poisson(3, 96)})
    text = text_of(data, formula="y ~ x", test="poisson", cluster="site")
    assert "clustered by site (12 clusters)" in text and "There were 12 clusters." in text
    assert "12 sites, with 8 each." in text_of(data, formula="y ~ x + (1 | site)", test="poisson", detail="brief")


def test_a_null_hypothesis_lists_no_aliased_coefficient(rng):
    cells = [(a, b) for a in "pqr" for b in "uvw" if (a, b) != ("r", "v")] * 4
    data = pd.DataFrame(cells, columns=["a", "b"]).assign(y=rng.normal(size=32))
    assert "β_5 = β_7 = β_8 = 0" in text_of(data, formula="y ~ a * b")


def test_checks_say_that_they_are_poissons(rng):
    data = pd.DataFrame({"g": ["a", "b"] * 100, "y": rng.negative_binomial(1, 0.15, 200)})
    data["site"] = np.repeat(list("abcdefghij"), 20)
    text = text_of(data, formula="y ~ g + (1 | site)", test="poisson")
    assert "checks below are of the Poisson model" in text and "That is the Poisson model as written" in text


@pytest.mark.parametrize(("alternative", "bound"), [("greater", "17.6% or more"), ("less", "24.1% or less")])
def test_a_one_sided_slope_has_a_one_sided_percentage(alternative, bound):
    """100 * expm1(confint(lm(log(damage) ~ distance), level = 0.9)[2, ]) in R."""
    result = lmreport.analyze(published("fire_damage"), formula="log(damage) ~ distance", alternative=alternative)
    assert f"one-sided 95% CI for the change: {bound}" in repr(result)
