"""What a paper's tables, and the sentences beside them, say of each of their rows and columns."""

import re

import numpy as np
import pandas as pd
import prepared
import pytest
from snapshots import readable
from test_sentences_adjusted_models import noise, text_of, two_factors

import lmreport


def table_of(data, models, **keys):
    return readable(lmreport.side_by_side(data, models, **keys)._repr_html_())


def spread_in_one_site():
    """In site one the small group is far wider than the others."""
    groups = np.repeat(["p", "q", "r"], [10, 40, 40])
    even = np.concatenate([np.linspace(-1, 1, n) for n in (10, 40, 40)])
    sites = {"one": even * np.where(groups == "p", 20, 1) + 0.1, "two": even + 0.01 * noise(90)}
    return pd.concat(pd.DataFrame({"site": site, "g": groups, "y": y}) for site, y in sites.items())


def test_a_family_names_each_members_statistic_and_its_rank_test():
    text = text_of(spread_in_one_site(), "y ~ g", test="kruskal-wallis", split="site")
    assert "n | Test | Statistic | df" in text
    assert "one† | 90 | F | " in text
    assert "two | 90 | H | " in text
    assert "we used a rank test with the Brunner–Munzel variance" in text


def test_a_missing_predictor_is_not_laid_to_the_outcomes():
    data = two_factors()
    text = text_of(data.assign(a=data.a.where(data.index > 11)), "outcome ~ a", outcomes=["x", "y"])
    assert "For x and y, many rows are lost because the outcome or another variable is missing" in text


def test_a_familys_adjusted_means_are_called_estimated():
    data = two_factors().assign(y=lambda d: d.y + 3 * (d.b == "u"), z=noise(48, 2))
    text = text_of(data, "outcome ~ b + x", outcomes=["y", "z"], term="b", compare=["b"])
    assert "For y, the estimated mean was highest with “u”" in text


def test_tables_of_counts_are_said_to_be_compared_by_their_odds_ratios():
    data = two_factors(240).assign(event=lambda d: np.where(d.y > 0, "yes", "no"))
    text = text_of(data, "~ a + event", test="chi-square", split="b")
    assert "whether odds ratios differed between the levels of b in one logistic model" in text


def test_a_factor_is_held_whether_it_is_absorbed_or_has_dummies():
    models = {"crude": "y ~ x", "dummies": "y ~ x + b", "within": {"formula": "y ~ x", "absorb": "b"}}
    text = table_of(two_factors(), models, controls=["b"])
    assert "Adjusted for b | No | Yes | Yes |" in text
    assert "Fixed effects: b (levels) | No | 3 | 3 |" in text


@pytest.mark.parametrize(("other", "subject"), [("b", "For “q” against “p”"), ("c", "For a “q” against “p”")])
def test_a_followed_level_names_its_factor_if_a_later_model_has_another_such_level(other, subject):
    data = two_factors().assign(c=np.repeat(["p", "q"], 24))
    assert subject in table_of(data, {"crude": "y ~ a", "adjusted": f"y ~ a + {other}"})


def test_a_count_whose_overall_quartiles_coincide_has_its_mean_too():
    children = [0] * 12 + [1] * 6 + [2, 4] + [0] * 38 + [1, 3]
    data = pd.DataFrame({"g": np.repeat(["home", "work"], [20, 40]), "children": children})
    text = text_of(data, "~ children", test="describe", by="g", variables={"children": {"type": "numeric"}})
    assert re.search(r"Mean \(SD\) \| 0\.27 .* \| 0\.60 .* \| 0\.10 ", text)  # 16/60, 12/20 and 4/40


def test_chance_is_mentioned_for_two_groups_of_which_one_is_tiny():
    data = two_factors().assign(g=np.repeat(["few", "many"], [6, 42]))
    text = text_of(data, "~ x + y", test="describe", by="g")
    assert "With a group of only 6, chance alone often gives more than 0.1." in text


@pytest.mark.parametrize("has_all_tests", [True, False])
def test_the_rows_of_an_untested_subset_are_not_counted_as_analysed(has_all_tests):
    data = two_factors().assign(y=lambda d: d.y.where(d.index > 0))
    if not has_all_tests:
        data.loc[data.b == "w", "a"] = "p"
    text = text_of(data, "y ~ a", split="b", language="zh")
    assert ("最终纳入分析 47" in " ".join(text.split())) == has_all_tests


def test_a_worked_subset_is_joined_to_the_rule_and_not_given_the_whole_tables_open_rows():
    data = two_factors().assign(x=lambda d: d.x.where(d.index > 5))
    text = text_of(data, "y ~ a", split="b", where="x > -9")
    assert re.search(r"Keeping those where x > −9, and b is \w leaves out 34\. That leaves 14 ", text)
    assert "For 6 of the others, a missing value left that open." in text


def test_rows_that_lack_two_columns_are_not_told_as_the_second_ones_total():
    data = two_factors().assign(z=noise(48, 2))
    data.loc[0:3, "x"] = data.loc[2:6, "z"] = np.nan  # z lacks 5
    assert "missing data (4 for x and another 3 for z)" in text_of(data, "y ~ x + z")


def flow_of(folder, data, analysis):
    return prepared.text_of(prepared.study(folder, data, analysis, prepare=[{"keep": "x > -1"}]))


def test_the_flow_says_whom_a_familys_tests_still_leave_out(tmp_path):
    data = two_factors().assign(person=lambda d: d.index // 2, site=lambda d: np.where(d.index < 24, "n", "s"))
    analysis = {"id": "a", "test": "paired-t", "formula": "y ~ a", "subject": "person", "split": "site"}
    text = flow_of(tmp_path, data, analysis)
    assert "the count still includes the subjects that lack a condition" in text
    assert "without a test" not in text


def test_the_flow_says_that_it_counts_an_untested_subset(tmp_path):
    data = two_factors().assign(y=lambda d: d.y.where(d.b != "w", 1))
    text = flow_of(tmp_path, data, {"id": "a", "formula": "y ~ a", "split": "b"})
    assert "The rows of a subset without a test are still counted." in text


@pytest.mark.parametrize("has_gaps", [True, False])
def test_the_flow_says_when_a_matrixs_pairs_have_fewer_rows(tmp_path, has_gaps):
    data = two_factors().assign(z=noise(48, 2))
    data.loc[: 9 if has_gaps else -1, "z"] = np.nan
    text = flow_of(tmp_path, data, {"id": "a", "test": "pearson", "formula": "~ x + y + z"})
    assert ("each pair also leaves out the rows that lack one" in text) == has_gaps


def test_a_matrix_says_why_it_adjusts_more_pairs_than_it_tests():
    data = two_factors().assign(z=lambda d: 100 - d.x)
    text = text_of(data, "~ x + y + z", test="pearson", adjust="fdr")
    assert "of the 2 correlations tested" in text
    assert re.search(r"of the 3 pairs by [^.]*\. That number includes any pair whose points lay exactly on a", text)
    assert "exactly on a line, with" not in text_of(data, "~ x + y + z", test="pearson", adjust="none")


def test_a_matrix_names_the_pair_whose_usual_test_is_in_doubt():
    x = np.linspace(-1, 1, 120)
    data = pd.DataFrame({"x": x, "y": x**2 * np.resize([1, -1], 120), "z": np.resize([1, 2, 3, 4.5, 6], 120)})
    text = text_of(data, "~ x + y + z", test="pearson")
    assert "The data put the usual test in doubt for 1 pair (x with y), and there the verdict" in text


def test_cochrans_q_of_correlations_is_said_to_be_on_fishers_scale():
    data = two_factors(90)
    z = np.array([np.arctanh(rows.x.corr(rows.y)) for _, rows in data.groupby("b")])
    text = text_of(data, "y ~ x", test="pearson", split="b", as_written=True)
    assert f"(2) = {27 * np.sum((z - z.mean()) ** 2):.2f}" in text
    assert "The correlations were compared on Fisher’s scale." in text


def test_a_familys_comparisons_have_units_and_mark_another_test():
    variables = {"y": {"label": "mass", "unit": "g"}, "z": {"unit": "cm"}}
    text = text_of(
        spread_in_one_site(), "y ~ g", test="anova", split="site", compare=["g"], variables={"y": variables["y"]}
    )
    assert "The outcome is mass (g)." in text
    assert "one† | q − p | " in text
    assert "two | q − p | " in text
    data = two_factors().assign(z=noise(48, 2))
    text = text_of(data, "outcome ~ b", outcomes=["y", "z"], compare=["b"], variables=variables, as_written=True)
    assert "mass (g) | v − u | " in text
    assert "z (cm) | v − u | " in text
    text = text_of(data, "outcome ~ b", test="kruskal-wallis", outcomes=["y", "z"], compare=["b"], variables=variables)
    assert "(cm) | v − u" not in text


@pytest.mark.parametrize(
    ("keys", "method"), [({}, "restricted maximum likelihood (REML)"), ({"estimation": "ml"}, "maximum likelihood")]
)
def test_a_family_of_mixed_models_names_its_estimation(keys, method):
    data = two_factors().assign(z=noise(48, 2), person=lambda d: d.index // 4)
    text = text_of(data, "outcome ~ a + (1 | person)", outcomes=["y", "z"], **keys)
    assert f"The models were fitted by {method}." in text


def test_a_table_doubts_a_model_that_ignores_its_groups_also_in_the_paper(tmp_path):
    data = two_factors().assign(patient=lambda d: d.index // 4)
    data = data.assign(w=noise(12, 3)[data.patient], y=0.1 * data.y + noise(12, 4)[data.patient])
    analyses = [
        {"id": "plain", "formula": "y ~ w", "as_written": True, "standard_errors": "classical"},
        {"id": "mixed", "formula": "y ~ w + (1 | patient)"},
    ]
    spec = prepared.study(tmp_path, data, analyses, tables=[{"id": "both", "models": ["plain", "mixed"]}])
    text = " ".join(prepared.text_of(spec).split())
    assert text.count("For Model 1 the tests and intervals are kept as specified") == 2


def test_logistic_models_of_subsets_name_the_test_of_their_difference():
    data = two_factors(240).assign(event=lambda d: np.where(d.y > 0, "yes", "no"))
    assert "For that we used a likelihood-ratio test." in text_of(data, "event ~ a", test="logistic", split="b")


def test_a_family_of_mmrms_names_its_estimation():
    data = two_factors(120).assign(z=noise(120, 2), person=lambda d: d.index // 3, arm=lambda d: d.person % 2)
    keys = {"test": "mmrm", "subject": "person", "occasion": "b", "outcomes": ["y", "z"], "term": "b"}
    assert "fitted by restricted maximum likelihood (REML)." in text_of(data, "outcome ~ factor(arm) + b", **keys)


def test_equal_odds_ratios_are_not_called_an_equal_difference_in_shares():
    """The odds ratio is 4 in both sites, while the shares differ by 0.029 in one and by 0.333 in the other."""
    cells = {("p", "a"): (10, 1000), ("p", "b"): (40, 1000), ("q", "a"): (100, 200), ("q", "b"): (200, 100)}
    rows = [
        {"site": site, "arm": arm, "event": event, "n": n}
        for (site, arm), counts in cells.items()
        for event, n in zip(("yes", "no"), counts, strict=True)
    ]
    data = pd.DataFrame(rows).assign(again=lambda d: d.event)
    keys = {"test": "chi-square", "count": "n", "split": "site"}
    text = text_of(data, "~ arm + event", **keys)
    assert "The odds ratio does not differ significantly between the sites" in text
    assert "the odds ratio for the association of arm and event did not vary significantly" in text
    text = text_of(data, "~ arm + outcome", outcomes=["event", "again"], **keys)
    assert "For no outcome did the odds ratio vary significantly across the sites after adjustment" in text


def test_a_family_of_mixed_models_counts_its_groups():
    data = two_factors().assign(patient=lambda d: d.index // 4, z=lambda d: d.x.where(d.index > 7))
    text = text_of(data, "outcome ~ a + (1 | patient)", outcomes=["y", "z"])
    assert "Each test’s observations came from 10 to 12 patients." in text


def test_a_familys_slope_has_both_units(tmp_path):
    data = two_factors().assign(y=lambda d: d.y + 5 * d.x, z=noise(48, 2))
    variables = {"y": {"unit": "kg"}, "x": {"unit": "km"}}

    def told(formula, outcomes):
        analyses = [{"id": "each", "test": "regression", "formula": formula, "outcomes": outcomes}]
        return " ".join(prepared.text_of(prepared.study(tmp_path, data, analyses, variables=variables)).split())

    assert re.search(r"y \(slope [\d.]+ kg per 1 km, ", told("outcome ~ x", ["y", "z"]))
    assert re.search(r"x \(slope [\d.]+ kg per 1 km, ", told("y ~ outcome", ["x", "z"]))
    assert re.search(r"y \(slope [\d.]+, ", told("scale(outcome) ~ x", ["y", "z"]))


def test_a_family_of_one_outcome_names_it():
    text = text_of(two_factors(), "outcome ~ x", outcomes=["y"])
    assert "For y, we tested the slope on x by linear regression" in text
    assert "and 48 observations." in text
    assert "1 outcome" not in text


def test_a_continued_table_1_is_cited_in_all_its_parts():
    data = two_factors(120).assign(ward=lambda d: [f"ward {k % 12}" for k in d.index])
    text = text_of(data, "~ x", test="describe", by="ward")
    assert re.search(r"comprised 120 observations \(Table 1(, | and )Table 2", text)


def test_a_label_that_says_model_gets_no_second_one():
    text = table_of(two_factors(), {"a": "y ~ x", "b": "y ~ x + a"}, labels=["Crude model", "Model B"])
    assert "in “Crude model” and " in text
