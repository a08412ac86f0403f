"""What the classical tests estimate, and what their reports say of it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from random_studies import ANALYSES, prose, random_study
from scipy import stats

import lmreport
from lmreport.inference.distributions.rank_sums import tied_mann_whitney_pmf
from lmreport.inference.effect_sizes import chi_square_share, eta_and_omega
from lmreport.inference.nulls import Hypothesis
from lmreport.inference.ranks import RankSum

VALUES = pd.DataFrame({"y": [5.2, 4.1, 3.3, 2.8, 3.9, 4.4, 2.5, 3.6]})
RATINGS = pd.DataFrame(
    {"arm": ["a"] * 300 + ["b"] * 300, "y": np.repeat([1, 2, 3, 4, 5] * 2, [30, 60, 135, 45, 30, 15, 30, 150, 60, 45])}
)
WITH_INTERVAL = ("one-sample-t", "paired-t", "student-t", "welch-t", "pearson", "spearman", "wilcoxon", "mann-whitney")
SEEDS = [seed for seed in range(8 * len(ANALYSES)) if ANALYSES[seed % len(ANALYSES)][0] in WITH_INTERVAL]


def text_of(data, **keys):
    return prose(lmreport.analyze(data, **keys)._repr_html_())


def agrees(finding):
    return finding.significant == (not finding.conf_low <= finding.get("null_value", 0) <= finding.conf_high)


def test_effect_sizes_are_measured_from_the_null_value():
    keys = {"formula": "y ~ 1", "null_value": 3}
    assert lmreport.analyze(VALUES, **keys).effect_sizes.estimate[0] == approx(0.7362401196, rel=1e-6)  # R's effectsize
    assert lmreport.analyze(VALUES, test="wilcoxon", **keys).effect_sizes.estimate[0] == approx((32 - 4) / 36)
    shifted = RATINGS.assign(y=RATINGS.y + 2 * (RATINGS.arm == "b"))
    for test in ("student-t", "welch-t", "mann-whitney"):
        plain = lmreport.analyze(RATINGS, formula="y ~ arm", test=test).effect_sizes
        moved = lmreport.analyze(shifted, formula="y ~ arm", test=test, null_value=2).effect_sizes
        assert moved.iloc[0].tolist() == approx(plain.iloc[0].tolist())


@pytest.mark.parametrize(
    ("keys", "english", "chinese"),
    [
        ({"formula": "y ~ 1", "null_value": 2.5}, "This differed significantly from 2.5", "与 2.5 相比"),
        ({"formula": "y ~ arm", "null_value": -1}, "This differed significantly from −1", "与 −1 相比"),
        ({"formula": "y ~ x", "test": "pearson", "null_value": -0.5}, "significantly from −0.5", "与 −0.5 相比"),
        ({"formula": "y ~ 1", "test": "wilcoxon", "null_value": 2}, "lay above 2 and 45 below", "个高于 2"),
    ],
)
def test_the_results_paragraph_names_the_null_value(keys, english, chinese):
    data = RATINGS.assign(x=np.arange(600) % 7)
    assert english in text_of(data, **keys).rpartition("Results.")[2]
    assert chinese in text_of(data, **keys, language="zh").rpartition("α")[2]


def test_a_rank_test_of_ratings_leads_with_the_chance():
    result = lmreport.analyze(RATINGS, formula="y ~ arm", test="mann-whitney")
    chance = stats.mannwhitneyu(RATINGS.y[300:], RATINGS.y[:300]).statistic / 300**2
    finding = result.findings.iloc[0]
    assert (result.headline.estimate, finding.estimate) == (0, approx(chance))
    assert finding.significant and finding.conf_low > 0.5
    assert "The shift from" not in prose(result._repr_html_())


def test_a_signed_rank_test_of_ratings_gives_no_empty_interval():
    data = pd.DataFrame({"y": np.repeat([-1, 0, 1], [20, 240, 60])})
    text = text_of(data, formula="y ~ 1", test="wilcoxon")
    assert "60 lie above 0 and 20 below" in text and "share of the sum is 0.750" in text
    assert "CI 0 to 0" not in text and "is estimated at" not in text


@pytest.mark.parametrize("seed", SEEDS)
def test_an_interval_never_contradicts_its_p_value(seed):
    data, keys = random_study(seed)
    try:
        findings = lmreport.analyze(data, **keys).findings
    except lmreport.UserError as error:
        assert error.problems
        return
    for _, finding in findings.iterrows():
        assert agrees(finding) or np.isnan(finding.conf_low + finding.conf_high)


@pytest.mark.parametrize(("test", "n"), [("pearson", 8), ("spearman", 7), ("spearman", 20), ("mann-whitney", 12)])
def test_they_agree_also_right_at_alpha(test, n):
    rng = np.random.default_rng(4)
    x = np.arange(n) % 2 if test == "mann-whitney" else rng.normal(size=n)
    data = pd.DataFrame({"x": x, "y": x + rng.normal(size=n)})
    keys = {"formula": "y ~ x", "test": test, "as_written": True}
    p_value = lmreport.analyze(data, **keys).headline.p_value
    for factor in (0.999, 1.001):
        finding = lmreport.analyze(data, **keys, alpha=p_value * factor).findings.iloc[0]
        assert finding.significant == (factor > 1) and agrees(finding)


@pytest.mark.parametrize(("f", "df"), [(0.001, 2), (0.3, 3), (1.0, 60), (4.0, 150), (30.0, 2)])
def test_a_share_lies_in_an_interval_that_has_width(f, df):
    for size in [*eta_and_omega(f, df, 400, 0.05), chi_square_share("rank_epsilon_sq", f * df, df, 999, 0.05)]:
        assert size.conf_low <= size.estimate <= size.conf_high
        assert size.conf_high > 0.005


def test_other_programs_are_quoted_two_sided():
    keys = {"formula": "y ~ 1", "test": "wilcoxon", "null_value": 3, "alternative": "less"}
    p_value = stats.wilcoxon(VALUES.y - 3, method="asymptotic").pvalue
    text = text_of(VALUES, **keys).replace("\xa0", " ")
    assert f"SPSS prints a two-sided p = {f'{p_value:.4f}'[1:]}"[:-1] in text
    assert "smaller of the two rank sums" not in text


def test_a_two_by_two_table_is_told_in_counts():
    data = pd.DataFrame({"ht": ["no", "no", "yes", "yes"], "low": ["no", "yes"] * 2, "n": [125, 52, 5, 7]})
    text = text_of(data, formula="~ ht + low", count="n")
    assert "Of the 12 cases with ht “yes”, 7 (58.3%) had low “yes”, against 52 of the 177 (29.4%)" in text


def test_equal_means_have_no_direction():
    data = pd.DataFrame({"arm": list("aaaabbbb"), "y": [1, 2, 3, 4, 4, 1, 3, 2]})
    assert "Mean y is the same for “b” as for “a”" in text_of(data, formula="y ~ arm")


def exact_doubts(data, **keys):
    """The caution's sentence on the first page and in the Results, if there is one."""
    first, _, results = text_of(data, **keys).replace(" )", ")").replace(" ,", ",").rpartition("Results.")
    return ["".join(part.split("significant result rests on a")[1:][-1:])[:190] for part in (first, results)]


def test_tied_signed_ranks_that_are_significant_only_by_approximation_say_so():
    changes = pd.DataFrame({"y": [0] * 15 + [1] * 5 + [2, -1]})
    keys = {"formula": "y ~ 1", "test": "wilcoxon", "as_written": True}
    # Of the 128 sets of signs, 7 have at most one of the six tied ranks negative, and 7 mirror those.
    assert all("is not significant (p = .109)" in told for told in exact_doubts(changes, **keys, alpha=0.1))
    assert all("(p = .055)" in told for told in exact_doubts(changes, **keys, alternative="greater"))
    assert not any(exact_doubts(changes, **keys) + exact_doubts(changes, **keys, alpha=0.2))


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_the_exact_p_with_ties_counts_every_deal(alternative):
    ranks = stats.rankdata([0, 0, 0, 0, 1, 2, 0, 1, 1, 3])
    excess = np.array([sum(deal) for deal in itertools.combinations(ranks, 4)]) - 22
    own = ranks[6:].sum() - 22
    as_extreme = {"two-sided": abs(excess) >= abs(own), "less": excess <= own, "greater": excess >= own}
    null = RankSum(24, 1.0, tied_mann_whitney_pmf(ranks[:6], ranks[6:]), step=0.5, side=alternative)
    test = null.test("U", own + 12, Hypothesis(alternative=alternative, null_value=0, alpha=0.05))
    assert test.p_value == approx(as_extreme[alternative].mean())


def test_three_against_three_with_ties_is_significant_only_by_approximation():
    scores = pd.DataFrame({"arm": list("aaabbb"), "y": [1, 1, 1, 3, 3, 3]})  # 2 of the 20 deals
    keys = {"formula": "y ~ arm", "test": "mann-whitney", "as_written": True}
    assert all("(p = .100)" in told for told in exact_doubts(scores, **keys))


@pytest.mark.parametrize(
    ("y", "keys", "exact"),
    [
        ([0] * 6 + [1] * 4 + [2], {}, 2 / 32),
        ([0] * 15 + [1] * 5 + [2, -1], {"alternative": "greater"}, 7 / 128),
        ([1, 1, 1, 3, 3, 3], {"formula": "y ~ arm", "test": "mann-whitney"}, 2 / 20),
        # Both ones among the last three: 4 of the 20 deals.
        (
            [0, 0, 0, 0, 1, 1],
            {"formula": "y ~ arm", "test": "mann-whitney", "alternative": "greater", "alpha": 0.1},
            0.2,
        ),
        ([1, 1, 1, 1, 0, 0], {"formula": "y ~ arm", "test": "mann-whitney", "alternative": "less", "alpha": 0.1}, 0.2),
    ],
)
def test_the_exact_test_overrules_a_significant_approximation(y, keys, exact):
    data = pd.DataFrame({"y": y, "arm": ["a"] * 3 + ["b"] * (len(y) - 3)})
    result = lmreport.analyze(data, **{"formula": "y ~ 1", "test": "wilcoxon"} | keys)
    finding, text = result.findings.iloc[0], prose(result._repr_html_())
    assert finding.p_value == approx(exact) and not finding.significant and agrees(finding)
    assert "exact permutation test, because" in text and "no ties" not in text and "significant result" not in text


def test_an_interval_from_zero_is_explained_beside_an_exact_p_value():
    groups = pd.DataFrame({"blood": ["A", "B", "O", "AB"], "n": [19, 8, 12, 1]})  # χ²(3) = 8.62, so p is above α/2
    text = text_of(groups, formula="~ blood", count="n", expected={"A": 0.28, "B": 0.29, "O": 0.34, "AB": 0.09})
    assert "can start at 0 beside a significant test" in text.rpartition("Results.")[2]


def test_comparisons_after_friedmans_test_are_said_to_allow_for_ties():
    scores = pd.DataFrame({"judge": np.repeat(range(4), 3), "tea": list("abc") * 4, "y": [1, 1, 2, 1, 2, 3] * 2})
    result = lmreport.analyze(scores, formula="y ~ tea", test="friedman", subject="judge", compare="tea")
    assert result.comparisons.std_error[0] == approx((2 * 7 / 8 / 4) ** 0.5)  # the ranks' SS is 7, on 8 df
    assert "standard errors also corrected for any ties" in prose(result._repr_html_())


def test_the_centre_of_tied_values_is_not_said_to_move_in_whole_steps():
    text = text_of(pd.DataFrame({"y": [0] * 5 + [1] * 6}), formula="y ~ 1", test="wilcoxon")
    assert "centre, 0.5" in text and "whole steps" not in text  # the average of 0 and 1


def test_a_rank_test_that_allows_unequal_spread_is_not_of_equal_distributions():
    days = pd.DataFrame({"g": ["a"] * 30 + ["b"] * 12 + ["c"] * 4, "y": [4, 5, 6] * 14 + [3, 15, 22, 40]})
    for as_written in (False, True):
        page = lmreport.analyze(days, formula="y ~ g", test="kruskal-wallis", as_written=as_written)._repr_html_()
        assert ("has the same distribution" in page, "than the rest" in page) == (as_written, not as_written)


def test_an_interval_of_a_ratio_that_overflows_is_not_given_as_zero_to_infinity():
    values = [105.8, 146.6, 146.3, 155.4, 129.7, 145.5, 152.8, 157.7, 196.7, 112.5, 44.9, 23.6, 38.4, 85.2, 40.9, 14.4]
    mice = pd.DataFrame({"dose": np.repeat(list("abcd"), [7, 3, 4, 2]), "y": values})
    compare = {"factor": "dose", "adjust": "dunnett"}
    text = text_of(mice, formula="log2(y) ~ dose", test="anova", compare=compare, alpha=0.001)
    assert "CI too wide to give as ratios" in text and "∞" not in text


@pytest.mark.parametrize(("response", "told"), [("log10(y)", "10.0 mg."), ("log10(y + 1)", "10.0.")])
def test_a_null_value_taken_back_from_a_logarithm_has_its_unit(response, told):
    text = text_of(VALUES, formula=f"{response} ~ 1", null_value=1, variables={"y": {"unit": "mg"}})
    assert f"against a null value of {told}" in text


@pytest.mark.parametrize("formula", ["y ~ 1", "y - x ~ 1", "y ~ arm"])
def test_a_paired_test_of_equivalence_names_the_unit_of_its_effect_size(formula):
    text = text_of(VALUES.assign(x=np.arange(8), arm=list("ab") * 4), formula=formula, margin=5)
    assert ("Its unit is the SD of the differences" in text) == ("x" in formula)


@pytest.mark.parametrize("keys", [{}, {"alternative": "greater"}, {"null_value": 1}, {"margin": 2}])
def test_the_advice_to_keep_incomplete_pairs_says_where_the_hypothesis_goes(keys):
    y = [5.2, 4.1, 3.3, 2.8, 3.9, 4.4, 2.5, 3.6, 4.9, 4.6, 3.1, 3.5, 4.2, 5.3, 2.4, None]
    data = pd.DataFrame({"id": list(range(8)) * 2, "visit": ["a"] * 8 + ["b"] * 8, "y": y})
    design = {"formula": "y ~ visit", "subject": "id"}
    assert ("goes into an entry of" in text_of(data, **design, test="paired-t", **keys)) == bool(keys)
    contrast = {"id": "change", "of": {"visit": {"b": 1, "a": -1}}, **keys}
    assert lmreport.analyze(data, **design, test="mmrm", occasion="visit", contrasts=[contrast]).findings.size
