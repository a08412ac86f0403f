"""Sentences on contrasts, comparisons and scores stay true on awkward studies."""

import re

import numpy as np
import pandas as pd
import pytest
from snapshots import readable

import lmreport


def text_of(data, formula, **keys):
    return readable(lmreport.analyze(data, formula=formula, **keys)._repr_html_()).replace("\xa0", " ")


def arms(n=120):
    rows = np.arange(n)
    draw = np.random.default_rng(0).normal
    data = pd.DataFrame({"arm": np.array(["p", "q"])[rows % 2], "site": np.array(list("uvwxz"))[rows % 5]})
    return data.assign(x=draw(size=n), y=20 + draw(size=n))


def gain(**keys):
    return [{"id": "gain", "of": {"arm": {"q": 1, "p": -1}}} | keys]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"null_value": 0.5}, "significantly different from 0.5 on the log scale"),
        ({"margin": 0.2}, "the margin of ±0.2 on the log scale"),
    ],
)
def test_a_bound_that_follows_a_ratio_names_its_scale(keys, said):
    assert said in text_of(arms(), "log(y) ~ arm + site", test="anova", contrasts=gain(**keys))


def test_a_geometric_mean_is_not_headed_as_a_ratio():
    text = text_of(arms(), "log(y) ~ site", test="anova", contrasts=[{"id": "u", "of": {"site": {"u": 1}}}])
    assert "| Antilog |" in text
    assert "| Ratio |" not in text


def test_a_summary_names_the_significant_settings_and_counts_the_untested():
    data = arms(240).query("not (arm == 'q' and site == 'z')")
    data = data.assign(y=data.y + 5 * ((data.arm == "q") & (data.site == "v")))
    text = text_of(data, "y ~ arm * site", test="anova", contrasts=gain(by="site", adjust="bonferroni"))
    assert "That is so for “v”. It cannot be tested at 1 further setting." in text
    assert "The terms of the model. Their tests and intervals are not adjusted for multiplicity." in text
    assert "The contrast’s intervals are adjusted." in text
    assert "Each interval is at the level at which that method decided its test." in text


def test_a_safeguard_names_settings_by_label_and_methods_claim_no_other_errors():
    data = arms().assign(site=lambda d: np.where(d.site == "u", "yes", "no"))
    data = data.assign(y=np.where(data.site == "yes", 8 * (data.y - 20), data.y - 20))
    keys = {"contrasts": gain(by="site"), "variables": {"site": {"label": "rural"}}}
    text = text_of(data, "y ~ arm * site", test="anova", **keys)
    assert "the contrast “gain” (rural = yes)" in text
    assert "with its standard errors" not in text


def test_methods_give_the_level_of_a_test_of_non_inferiority():
    text = text_of(arms(), "y ~ arm + x", test="ancova", contrasts=gain(alternative="greater", null_value=-1))
    assert "Non-inferiority was tested with a margin of 1, by a one-sided test at level α." in text


def test_comparisons_at_chosen_values_open_with_their_intervals():
    text = text_of(arms(), "y ~ arm * x", test="ancova", compare=[{"factor": "arm", "at": {"x": [-1, 1]}}])
    opening = next(line for line in text.splitlines() if line.startswith("In mean y, "))
    assert opening.count("95% CI for the difference: ") == 2
    assert "compared at chosen values of x" in text
    assert "level of x" not in text


def test_kenward_and_roger_are_not_called_robust():
    rows = np.arange(64)
    data = pd.DataFrame({"id": rows // 4, "visit": rows % 4, "arm": np.array(["p", "q"])[rows // 32]})
    data["y"] = np.random.default_rng(1).normal(size=64)
    keys = {"test": "mmrm", "subject": "id", "occasion": "visit", "contrasts": gain()}
    text = text_of(data, "y ~ arm * visit", **keys)
    assert "The findings therefore rest on Kenward and Roger’s method." in text
    assert "robust one" not in text
    assert "the subjects were few for estimating this covariance" in text


def test_the_results_of_a_t_test_name_the_margin_of_non_inferiority():
    text = text_of(arms(), "y ~ arm", test="welch-t", alternative="less", null_value=2, variables={"y": {"unit": "g"}})
    assert "If lower values are better, non-inferiority was shown at the margin of 2 g." in text


def test_the_remedy_for_equivalence_to_another_value_works():
    data = arms().assign(y=lambda d: d.y + 80)
    with pytest.raises(lmreport.UserError, match="y - 100 ~ 1"):
        lmreport.analyze(data, formula="y ~ 1", margin=1, null_value=100)
    assert "equivalence is shown" in text_of(data, "y - 100 ~ 1", margin=1)


def test_advice_on_a_reversed_item_does_not_presume_five_points():
    data = arms()
    rated = np.clip(np.round(4 + data.x), 1, 7)
    data = data.assign(q1=rated, q2=np.clip(rated + (data.y > 20), 1, 7), q3=8 - rated)
    text = text_of(data, "score ~ arm", prepare=[{"derive": {"score": "row_mean(q1, q2, q3)"}}])
    assert "from the sum of its scale’s two ends" in text


def test_weights_may_be_spelled_as_people_write_them():
    def estimate(weights):
        contrasts = [{"id": "gain", "of": {"arm": weights}}]
        return lmreport.analyze(arms(), formula="y ~ arm + x", contrasts=contrasts).contrasts.estimate[0]

    assert estimate({"q": "+.5", "p": "-5e-1"}) == pytest.approx(estimate({"q": 1, "p": -1}) / 2)


def test_simple_effects_are_named_once_and_not_repeated_by_their_interaction():
    data = arms().query("site in ['u', 'v']")
    results = text_of(data, "y ~ arm * site", contrasts=gain(by="site")).split("Results.")[1]
    assert "For “v”, it was" in results
    assert "The difference in mean y, “q” minus “p”, was" not in results
    assert "The difference in mean y, “q” minus “p”, was" in text_of(data, "y ~ arm * site").split("Results.")[1]


def test_a_tiny_share_of_variance_is_not_called_zero():
    data = pd.DataFrame({"a": list("ppqq") * 4, "b": list("uv") * 8, "y": np.repeat([0.0, 10, 20, 30], 4)})
    data["y"] += 0.1 * (data.a == "q") + 30 * (data.b == "v")
    assert "partial η^2 < .001" in text_of(data, "y ~ a + b", as_written=True)


def test_a_verdict_after_a_ratio_names_the_estimate_that_it_is_about():
    data = arms().assign(y=lambda d: np.exp(0.5 * d.x) * d.y)
    contrast = {"id": "scale", "of": {"x": "slope"}, "alternative": "less", "null_value": 1}
    text = text_of(data, "log(y) ~ x", contrasts=[contrast])
    slope = np.polyfit(data.x, np.log(data.y), 1)[0]
    for verb in ("is", "was"):
        told = re.search(rf"The estimate of ([\d.]+) {verb} significantly below 1 ", text)
        assert float(told[1]) == pytest.approx(slope, abs=1e-3)
    assert "This was significantly below 1" not in text
    assert "is about the estimate on the log scale" in text


@pytest.mark.parametrize(
    ("language", "words"), [("en", "That leaves out “z”, which could not be compared."), ("zh", "不含无法比较的“z”")]
)
def test_an_order_by_letters_names_the_level_that_it_lacks(language, words):
    data = arms().assign(y=lambda d: d.y + 9 * (d.site == "z"))
    keys = {"test": "anova", "compare": [{"factor": "site", "letters": True}], "language": language}
    assert text_of(data.query("arm == 'p' or site != 'z'"), "y ~ arm * site", **keys).count(words) == 2
    assert words not in text_of(data, "y ~ arm * site", **keys)
