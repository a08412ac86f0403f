"""What random studies brought to light, each in the smallest study that shows it."""

import numpy as np
import pandas as pd
import pytest
from random_studies import prose

import lmreport
from lmreport.figures.outcomes import log_axis
from lmreport.inference.nulls import null_curve, without_estimate


def rows(n=40):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.uniform(1, 5, size=(n, 4)), columns=["y", "x", "z", "m"])
    return data.assign(arm=["new", "old"] * (n // 2), cured=rng.integers(2, size=n))


def text_of(data, **keys):
    return prose(lmreport.analyze(data, **keys)._repr_html_())


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "cured ~ {x}"},
        {"formula": "y ~ {x} + z + arm", "focus": "{x}"},
        {"formula": "y ~ {x} * arm", "contrasts": [{"id": "c", "of": {"{name}": "slope"}}]},
        {"formula": "y ~ {x} * arm", "compare": [{"factor": "arm", "by": "{name}"}]},
        {"formula": "log(outcome) ~ arm", "outcomes": ["{name}", "m"]},
    ],
)
def test_a_name_that_needs_backticks_gives_the_same_finding(keys):
    def filled(value, **names):
        if isinstance(value, dict):
            return {filled(key, **names): filled(each, **names) for key, each in value.items()}
        return [filled(each, **names) for each in value] if isinstance(value, list) else value.format(**names)

    def finding(name, spelled):
        return str(lmreport.analyze(rows().rename(columns={"x": name}), **filled(keys, name=name, x=spelled)))

    assert finding("base line", "`base line`").replace("base line", "base_line") == finding("base_line", "base_line")


def test_an_axis_of_ratios_spans_more_than_a_float_holds():
    axis = log_axis(-4e8, 9e8, "")
    assert "10<sup>400,000,000</sup>" in axis.labels
    assert axis.labels[axis.ticks.index(0)] == "1"


def test_a_family_tells_of_an_item_that_runs_against_its_score():
    data = rows().assign(a=lambda d: d.y + d.x / 9, b=lambda d: d.y + d.z / 9, c=lambda d: 6 - d.y + d.m / 9)
    steps = [{"derive": {"score": "row_mean(a, b, c)"}}]
    text = text_of(data, formula="outcome ~ arm", outcomes=["score", "m"], prepare=steps)
    assert "In the score score, c runs against the other items" in text


@pytest.mark.parametrize(
    ("outcomes", "sentences"),
    [
        (
            ["y"],
            [
                "For y, the test is of",
                "There is only one test, and it is not statistically significant: y (",
                "There was one test, of",
                "It was not statistically significant. That test was for y (",
            ],
        ),
        (["y", "m"], ["neither test is statistically significant", "not statistically significant in either test"]),
    ],
)
def test_a_family_of_one_or_two_counts_them_in_words(outcomes, sentences):
    text = text_of(rows(), formula="outcome ~ arm", outcomes=outcomes)
    assert [sentence for sentence in sentences if sentence not in text] == []


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"prepare": [{"keep": 'arm == "new"'}]}, "a step has left its rows out"),
        ({"variables": {"arm": {"missing": ["old"]}}}, "It is declared as `missing`"),
    ],
)
def test_a_label_that_is_gone_is_not_taken_for_a_slip(keys, remedy):
    with pytest.raises(lmreport.UserError, match=f"No row has 'old' in column 'arm'.*{remedy}"):
        lmreport.analyze(rows(), formula="y ~ x", where={"arm": ["old"]}, **keys)


def test_ranks_are_no_remedy_for_pairs_that_never_differ():
    data = pd.DataFrame({"y": [1, 1, 2, 2, 4, 4], "who": list("aabbcc"), "when": ["pre", "post"] * 3})
    with pytest.raises(lmreport.UserError, match=r"no spread\. Check the data\.$"):
        lmreport.analyze(data, formula="y ~ when", test="paired-t", subject="who")


def test_rows_that_stacking_made_are_not_called_a_wrong_id():
    data = rows(8).assign(who=list("aabbccdd"))
    steps = [{"stack": {"columns": ["x", "z"], "names_to": "item", "values_to": "answer"}}]
    with pytest.raises(lmreport.UserError, match="since `stack` has made several rows of row 1"):
        lmreport.analyze(data, formula="answer ~ arm", test="paired-t", subject="who", prepare=steps)


def test_a_name_with_a_full_stop_ends_a_sentence_with_one():
    page = lmreport.analyze(rows().rename(columns={"arm": "arm no."}), test="describe", formula="~ y", by="arm no.")
    assert "by arm no.<" in page._repr_html_() and "no.." not in page._repr_html_()


def test_no_verdict_on_the_subsets_covers_an_outcome_that_has_none():
    data = rows().assign(m=lambda d: d.m.where(d.arm == "new"))
    finding = str(lmreport.analyze(data, formula="outcome ~ x", outcomes=["y", "m"], split="arm"))
    assert "same in all. For 1 of the outcomes, the levels of arm could not be compared." in finding


def test_a_familys_contrast_is_of_the_transformed_outcome():
    contrasts = [{"id": "c", "of": {"x": "slope"}}]
    result = lmreport.analyze(rows(), formula="log(outcome) ~ x", outcomes=["y", "m"], contrasts=contrasts, term="c")
    assert "change in mean log(outcome)" in str(result)


def test_a_lone_contrast_is_not_adjusted_by_any_method():
    result = lmreport.analyze(rows(), formula="y ~ x", contrasts=[{"id": "c", "of": {"x": "slope"}, "adjust": "fdr"}])
    assert "for each increase of 1 in x" in str(result) and "intervals are adjusted" not in str(result)


def test_an_ordinal_prediction_far_beyond_the_data_has_its_row():
    data = rows().assign(grade=lambda d: (d.x + d.y) // 3)
    page = lmreport.analyze(data, formula="grade ~ x", test="ordinal", predict=[{"x": 1e6}])._repr_html_()
    assert "(extrapolated)" in page


def test_the_word_outcome_is_not_taken_for_a_name():
    text = text_of(rows(), formula="y ~ arm + outcome", outcomes=["x", "z"], term="arm")
    assert "The model also includes the variable in question." in text


def test_a_column_in_backticks_is_described_once():
    page = lmreport.analyze(rows().rename(columns={"x": "x 1"}), formula="y ~ `x 1` + I(`x 1`^2)")._repr_html_()
    assert page.count("<tr") == lmreport.analyze(rows(), formula="y ~ x + I(x^2)")._repr_html_().count("<tr")


def test_ordinal_models_with_clusters_stand_side_by_side():
    data = rows().assign(grade=lambda d: (d.x + d.y) // 3, herd=np.arange(40) // 2)
    keys = {"test": "ordinal", "cluster": "herd"}
    models = {"small": keys | {"formula": "grade ~ x"}, "large": keys | {"formula": "grade ~ x + z"}}
    page = lmreport.side_by_side(data, models)._repr_html_()
    assert "Inference in every model: Clustered." in page and "larger model’s clustered standard errors" in page


def test_an_outcome_model_has_no_sums_of_squares_to_compare():
    data = rows().assign(grade=lambda d: (d.x + d.y) // 3, herd=np.arange(40) // 2)
    text = text_of(data, formula="grade ~ x + z", versus="grade ~ 1", test="ordinal", cluster="herd")
    assert "compared with the smaller model" in text and "lower the residual sum of squares" not in text


@pytest.mark.parametrize(("kind", "is_of_average"), [(1, False), (3, True)])
def test_only_type_three_tests_a_familys_average_effect(kind, is_of_average):
    keys = {"test": "anova", "outcomes": ["y", "m"], "term": "arm", "sum_of_squares": kind}
    assert ("of its average" in str(lmreport.analyze(rows(), formula="outcome ~ arm * cured", **keys))) == is_of_average


def test_estimates_on_one_side_are_not_counted_on_the_other():
    data = pd.DataFrame({f"m{k}": rows().y + k for k in range(9)})
    assert "The mean was above 0 in all of them." in text_of(data, formula="outcome ~ 1", outcomes=["m*"])


def test_a_null_value_may_be_more_than_a_ratio_holds():
    result = lmreport.analyze(rows(), formula="log(outcome) ~ arm", outcomes=["y", "m"], null_value=1000)
    assert "both tests are statistically significant" in str(result)


@pytest.mark.parametrize("test", ["welch-t", "regression"])
@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_a_familys_shuffles_hold_no_effect_whatever_the_null_value(test, alternative):
    """Moving one arm and the null value together changes no p value."""

    def adjusted(shift):
        data = rows(20)
        data[["y", "m"]] = data[["y", "m"]].add((data.arm == "old") * (2 + shift), axis=0)
        keys = {"test": test, "alternative": alternative, "null_value": shift}
        return list(lmreport.analyze(data, formula="outcome ~ arm", outcomes=["y", "m"], **keys).findings.p_value)

    assert adjusted(-3) == pytest.approx(adjusted(0))


def test_a_constant_that_is_scaled_is_not_blamed_on_one_row():
    with pytest.raises(lmreport.UserError, match="'x' has the same value in every analysed row"):
        lmreport.analyze(rows().assign(x=0.1), formula="y ~ scale(x) + z")


def test_a_familys_further_contrasts_name_their_settings_in_chinese():
    keys = {"outcomes": ["y", "m"], "term": "x", "contrasts": [{"id": "c", "of": {"x": "slope"}, "by": "z"}]}
    page = lmreport.analyze(rows(), formula="outcome ~ x * z", language="zh", **keys)._repr_html_()
    assert "均数 − SD" in page and "z = mean" not in page


def test_a_test_that_nothing_could_reject_has_a_null_curve():
    test = without_estimate("F", 0.2, [2.0, 0.003], 0.99, np.inf)
    assert np.isfinite(null_curve(test).density).all()
