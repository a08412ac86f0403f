"""A sentence names the test that was made, and the reason that holds for these data."""

import numpy as np
import pandas as pd
import pytest
from test_sentences_adjusted_models import noise, text_of

import lmreport


def ratings(rare):
    return pd.DataFrame(
        {
            "y": [1] * 30 + [2] * rare + [3] * (50 - rare),
            "x": noise(80, 1),
            "z": noise(80, 2),
            "site": np.tile(list("abcdefghijklmnopqrst"), 4),
        }
    )


@pytest.mark.parametrize(
    ("language", "caption", "legend"),
    [("en", "tests are of equivalence", "lie within the margins"), ("zh", "表中为等效性检验", "落在界值之内者")],
)
def test_a_familys_table_and_figure_say_that_it_tests_equivalence(language, caption, legend):
    data = pd.DataFrame({"u": noise(40, 1), "v": noise(40, 2), "arm": ["a", "b"] * 20})
    keys = {"outcomes": ["u", "v"], "language": language, "detail": "brief"}
    with_margin = text_of(data, "outcome ~ arm", margin=1, **keys)
    without = text_of(data, "outcome ~ arm", **keys)
    for words in (caption, legend):
        assert words in with_margin
        assert words not in without


@pytest.mark.parametrize(
    ("language", "words"), [("en", "needs 10 cases at every level, and “2” has 9."), ("zh", "至少有 10 例")]
)
def test_the_level_too_rare_to_test_proportional_odds_is_named(language, words):
    assert words in text_of(ratings(9), "y ~ x + z", test="ordinal", language=language)


def test_proportional_odds_are_tested_with_enough_independent_cases():
    assert "is not made" not in text_of(ratings(10), "y ~ x + z", test="ordinal")
    assert "needs independent rows, so" in text_of(ratings(10), "y ~ x + z + (1 | site)", test="ordinal")
    assert "That test allows for the clusters" in text_of(ratings(10), "y ~ x + z", test="ordinal", cluster="site")
    few = ratings(10).assign(site=np.arange(80) % 6)
    assert "the clusters are too few for it" in text_of(few, "y ~ x + z", test="ordinal", cluster="site")


def test_the_worked_sandwich_takes_the_coefficient_whose_usual_error_misleads():
    group = np.repeat(["a", "b", "c"], [60, 60, 8])
    data = pd.DataFrame({"g": group, "y": noise(128) * np.where(group == "c", 4, 1)})
    result = lmreport.analyze(data, formula="y ~ g", test="regression")
    means = data.groupby("g").y.mean()
    assert result.to_dict()["sandwich"]["steps"]["coefficient"]["estimate"] == pytest.approx(means.c - means.a)
