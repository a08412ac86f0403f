"""What reports say of robust errors, clusters and absorbed effects. Expected values are R's."""

import numpy as np
import pytest
import unsound
from published import published
from pytest import approx
from random_studies import prose

import lmreport


def firms():
    data = published("grunfeld")
    large = data.groupby("firm").value.transform("mean") > 500
    return data.assign(size=np.where(large, "large", "small"), treated=np.where(data.firm == "IBM", "yes", "no"))


def report(data, **keys):
    result = lmreport.analyze(data, **keys)
    return result.to_dict(), " ".join(prose(result._repr_html_()).split())


def test_the_worked_sandwich_goes_from_cr0_to_cr2():
    result, text = report(firms(), formula="invest ~ value + capital", absorb=["firm", "year"], cluster="firm")
    steps = result["sandwich"]["steps"]
    assert steps["plain_sum"] ** 0.5 == approx(0.01040363151)
    errors = steps["coefficient"]
    assert (errors["usual_error"], errors["std_error"], errors["df"]) == approx(
        (0.01293303375, 0.02051562014, 2.353090675)
    )
    first_page, _, rest = text.partition("What is absorbed")
    methods = rest.partition("Methods.")[2]
    assert "clustered by firm (CR2, 11 clusters)" in first_page and "absorbs the effects of 11 firms" in first_page
    assert "There were 11 clusters" in methods and "fixed effects for 11 firms" in methods


def test_a_mixed_models_pulls_are_those_of_generalized_least_squares():
    result, _ = report(firms(), formula="invest ~ value + (1 | firm)", cluster="firm")
    assert result["sandwich"]["steps"]["plain_sum"] ** 0.5 == approx(0.02372291471, rel=1e-4)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("keys", [{"cluster": "firm"}, {"absorb": ["firm"]}])
def test_no_label_of_a_cluster_or_an_absorbed_level_appears(keys, language):
    result = lmreport.analyze(firms(), formula="log(invest) ~ log(value)", language=language, **keys)
    shown = result._repr_html_() + str(result.to_dict())
    assert [name for name in firms().firm.unique() if len(name) > 3 and name in shown] == []


def test_a_joint_test_with_too_few_clusters_is_named_and_has_no_finding():
    keys = {"formula": "invest ~ value + factor(year)", "test": "regression", "versus": "invest ~ value"}
    result, text = report(firms(), cluster="firm", **keys)
    assert [finding["term"] for finding in result["findings"]] == ["value"]
    for part in (text.partition("Data All 220")[0], text.partition("Results.")[2]):
        assert "The 11 clusters are too few for a valid test of year" in part
        assert "valid test of the whole model" in part and "valid test of the model against" in part


@pytest.mark.parametrize("errors", ["cr1", "cr2"])
def test_one_treated_cluster_gives_no_test_of_the_treatment(errors):
    result, text = report(firms(), formula="invest ~ value + treated", cluster="firm", standard_errors=errors)
    assert [finding["term"] for finding in result["findings"]] == ["value"]
    assert "no valid test or interval for treated" in text and "parallel_slopes" not in result
    with pytest.raises(lmreport.UserError, match="A single 'firm' decides"):
        lmreport.analyze(firms(), formula="invest ~ value + treated", cluster="firm", compare="treated")


@pytest.mark.parametrize("test", ["anova", "regression"])
@pytest.mark.parametrize("errors", ["cr1", "cr2"])
def test_two_clusters_that_are_the_two_groups_are_refused(test, errors):
    with pytest.raises(lmreport.UserError, match="too few to test any term"):
        lmreport.analyze(firms(), formula="invest ~ size", test=test, cluster="size", standard_errors=errors)


def test_singletons_are_counted_and_change_no_estimate():
    data = firms().assign(w=lambda rows: rows.year - 1930)
    alone = data.assign(firm=data.firm.where(data.index > 2, data.index.astype(str)))
    keys = {"formula": "invest ~ value", "absorb": ["firm"], "cluster": "firm", "weights": "w"}
    result, text = report(alone, **keys)
    assert result["absorbed"] == [{"column": "firm", "count": 14, "singletons": 3}]
    assert "Of the 14 firms, 3 have just one row" in text
    assert result["findings"][0]["estimate"] == approx(report(data[3:], **keys)[0]["findings"][0]["estimate"])


def test_a_safeguard_works_out_its_sandwich_once():
    result, text = report(unsound.small_arm_varies_more(), formula="y ~ x + arm")
    assert result["sandwich"]["steps"]["coefficient"]["std_error"] == approx(0.583006183)
    assert text.count("HC2 divides each square") == 1


def test_a_line_that_fits_is_reported_too():
    data = unsound.visits(spread=1).groupby("who").head(1).drop(columns="who").assign(dose=np.arange(40) % 4 * 10)
    _, text = report(data, formula="y ~ dose", test="regression")
    assert "The 4 values of dose allow a test of lack of fit" in text and "no clear departure from the line" in text


def test_differences_within_absorbed_levels_are_of_means():
    data = firms().assign(era=lambda rows: np.where(rows.year > 1944, "late", "early"))
    _, text = report(data, formula="invest ~ era", absorb=["firm"], cluster="firm", compare="era")
    assert "Differences in mean invest" in text and "mean rank" not in text and "each cell’s own" not in text


def test_restarting_ids_and_a_covariate_are_explained():
    data = unsound.visits(spread=1).assign(who=unsound.named(np.arange(120) // 3 % 30))
    _, text = report(data, formula="y ~ age + arm * visit", subject="who", between="arm")
    assert "Each subject has one value of age" in text and "may start again at each level of arm" in text
    assert "unique only within each level of arm" in text.partition("Methods.")[2]


def test_lines_beside_absorbed_effects_do_not_compare_groups_that_have_no_term():
    """The gap between the lines would change with the origin of the number."""
    result = lmreport.analyze(firms(), formula="invest ~ capital + capital:size", absorb=["firm"])
    assert prose(result._repr_html_()).count("It does not show how invest itself differs by size.") == 2
