"""Sentences on models, contrasts and families that an option or a kind of term would make untrue."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from random_studies import prose
from snapshots import readable
from test_outcomes import run, text

import lmreport
from lmreport.errors import UserError

TREATED = {"arm": {"new": 1, "old": -1}}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    n = 240
    x = rng.uniform(1, 9, n)
    own = np.repeat(rng.normal(size=(40, 2)), 6, axis=0)
    return pd.DataFrame(
        {
            "person": np.repeat([f"p{k}" for k in range(40)], 6),
            "item": list("abcdef") * 40,
            "kind": list("uvw") * 80,
            "arm": np.repeat(["old", "new"], 120),
            "sex": rng.choice(["F", "M"], n),
            "site": rng.choice(["A", "B"], n),
            "x": x,
            "y": own[:, 0] + 0.3 * own[:, 1] * x + np.tile(rng.normal(size=6), 40) + rng.normal(size=n),
            "a": rng.normal(10, 1, n),
            "b": rng.normal(10, 1, n),
            "event": (rng.random(n) < x / 10).astype(int),
            "count": rng.poisson(np.exp(2 - 0.1 * (x - 5) ** 2)),
        }
    )


def brief(data, formula, **keys):
    return text(data, formula, detail="brief", **keys)


@pytest.mark.parametrize(("response", "test"), [("a", "regression"), ("count", "poisson")])
def test_two_clusters_give_no_joint_test(data, response, test):
    told = brief(data, f"{response} ~ kind + x", test=test, cluster="site")
    assert told.count("The 2 clusters are too few for a valid test of kind") == 2
    with pytest.raises(UserError, match="2 clusters of 'site' are too few"):
        run(data, f"{response} ~ kind", test=test, cluster="site")


def test_a_curve_behind_a_link_is_given_its_peak(data):
    _, linear, square = (row["estimate"] for row in run(data, "count ~ x + I(x^2)", test="poisson")["coefficients"])
    assert f"peak near x = {round(-linear / (2 * square), 1):g}," in brief(data, "count ~ x + I(x^2)", test="poisson")


@pytest.mark.parametrize("function", ["log", "log10"])
def test_the_ratio_of_any_logarithm_is_for_a_doubling(data, function):
    ratio = math.exp(run(data, "event ~ log2(x)", test="logistic")["coefficients"][1]["estimate"])
    assert f"for each doubling of x is {ratio:.2f}" in brief(data, f"event ~ {function}(x)", test="logistic")


def test_a_slope_without_an_intercept_says_so(data):
    assert brief(data, "event ~ 0 + x", test="logistic").count("has no intercept") == 2
    assert "has no intercept" not in brief(data, "event ~ 0 + arm + x", test="logistic")


def test_the_null_of_a_main_effect_or_a_higher_interaction_claims_no_equal_probabilities(data):
    def with_tables(formula, **keys):
        return readable(lmreport.analyze(data, formula=formula, test="logistic", as_written=True, **keys)._repr_html_())

    told = with_tables("event ~ arm * sex", focus="arm")
    assert "the main effect of arm is 0" in told
    assert "the same at every level" not in told
    assert "Ratios of ratios are 1" in with_tables("event ~ arm * sex")
    assert "Ratios of ratios are 1" not in with_tables("event ~ arm * sex * site")


def test_one_correlation_among_three_random_effects_is_named(data):
    centred = data.assign(x=data.x - 5)
    assert "“Intercept” and “x” correlated" in brief(centred, "y ~ x + (x | person) + (1 | item)")


def test_a_correlation_that_could_be_anything_is_not_quoted(data):
    formula = "y ~ x + (x | person) + (1 | item)"
    (pair,) = run(data, formula)["random_correlations"]
    assert (pair["conf_low"], pair["conf_high"]) == (-1, 1)
    assert "correlated at" not in brief(data, formula)


def test_a_clustered_error_is_not_credited_to_the_random_effects(data):
    assert "Ignoring the groups" in text(data, "y ~ arm + (1 | person)")
    assert "Ignoring the groups" not in text(data, "y ~ arm + (1 | person)", cluster="person")


def test_a_contrast_of_plain_counts_has_no_rate_and_no_family_of_one(data):
    told = brief(data, "count ~ arm", test="poisson", contrasts=[{"id": "gain", "of": TREATED, "adjust": "holm"}])
    assert "log mean count" in told
    assert "rate ratio" not in told
    assert "1 tests" not in told


def test_a_family_against_another_null_value_finds_no_difference_significant(data):
    told = text(data, "outcome ~ arm", outcomes=["a", "b"], null_value=-1, alternative="greater", adjust="none")
    assert "the difference between “old” and “new” was significantly above −1 in both tests" in told
    assert "no effects at all" not in told


def test_a_shifted_probability_of_superiority_is_defined_with_its_shift(data):
    assert "less the shift" in brief(data, "outcome ~ arm", outcomes=["a", "b"], test="mann-whitney", null_value=1)


@pytest.mark.parametrize(("response", "keys"), [("event", {"test": "logistic"}), ("outcome", {"outcomes": ["a", "b"]})])
def test_an_interaction_without_a_main_effect_says_so(data, response, keys):
    assert brief(data, f"{response} ~ x + x:arm", **keys).count("no term for arm alone") == 2
    assert "no term for" not in brief(data, f"{response} ~ x * arm", **keys)


def test_a_ratio_of_geometric_means_is_defined_before_it_is_given(data):
    told = brief(data, "log(outcome) ~ arm", outcomes=["a", "b"])
    assert told.index("A ratio is the geometric mean for") < told.index("(ratio ")
    assert "Ratios are of" not in told


def test_the_divisor_of_maximum_likelihood_is_not_put_down_to_the_groups(data):
    few = data.head(24).assign(a=lambda rows: rows.a - rows.groupby("person").a.transform("mean"))
    said = text(few, "a ~ x + (1 | person)", estimation="ml")
    assert "estimated as zero" in said and "Ignoring the groups" not in said
    assert "Ignoring the groups" in text(data, "y ~ arm + (1 | person)", estimation="ml")


def test_only_a_predictor_that_varies_within_and_between_groups_mixes_those_differences(data):
    assert "also differ in x and sex for other reasons" in text(data, "y ~ arm + kind + x + sex + (1 | person)")
    assert "also differ in" not in text(data, "y ~ arm + kind + (1 | person)")


def test_a_difference_of_slopes_has_its_unit(data):
    variables = {"a": {"unit": "kg"}, "x": {"label": "age", "unit": "years"}}
    said = text(data, "a ~ arm * x", variables=variables)
    assert re.search(r"minus the first is \S+ kg for each additional year of age", said)
    assert re.search(r"difference in slope = \S+ kg for each additional year of age", said)
    said = text(data, "a ~ x * b", variables=variables)
    assert re.search(r"for each additional year of age, changes by \S+ kg for each increase of 1 in b", said)


def test_comparisons_beside_a_contrast_are_called_adjusted_in_the_results(data):
    contrast = {"id": "planned", "of": {"kind": {"v": 1, "u": -1}}}
    said = text(data, "a ~ kind + x", compare=["kind"], contrasts=[contrast])
    assert "These comparisons were adjusted by Tukey’s method." in said


def test_a_step_from_welchs_test_says_that_it_pools_the_variances(data):
    def table(test):
        models = {"crude": {"formula": "y ~ arm", "test": test, "as_written": True}, "mixed": "y ~ arm + (1 | person)"}
        return prose(lmreport.side_by_side(data, models)._repr_html_())

    assert "has one residual variance for all groups" in table("welch-t")
    assert "has one residual variance for all groups" not in table("regression")


def test_a_figure_of_subjects_says_why_it_leaves_some_out():
    rng = np.random.default_rng(0)
    who, visit = np.divmod(np.arange(103 * 2), 2)
    y = rng.normal(size=103)[who] + rng.normal(size=who.size)
    rows = pd.DataFrame({"who": who, "arm": np.where(who % 2, "a", "b"), "visit": np.where(visit, "v2", "v1"), "y": y})
    said = text(rows, "y ~ arm * visit", test="repeated-anova", subject="who")
    assert "To stay legible, the figure has only 100 lines and leaves out 3." in said
