"""McNemar's test. Expected values are R's: binom.test, mcnemar.test and exact2x2::mcnemarExactDP."""

import numpy as np
import pandas as pd
import pytest
from exported import write_spec
from pytest import approx
from random_studies import prose
from scipy import stats
from snapshots import readable

import lmreport
from lmreport.commands.verification.claim import Claim, recompute
from lmreport.commands.verification.inputs import find_inputs
from lmreport.errors import UserError
from lmreport.inference.nulls import Hypothesis
from lmreport.inference.paired_shares import Changes, exact_test
from lmreport.spec.file import read_spec

ORDER = {"when": {"levels": ["before", "after"]}}


def wide(neither, gained, lost, both, answers=("no", "yes")):
    no, yes = answers
    return pd.DataFrame({"before": [no, no, yes, yes], "after": [no, yes, no, yes], "n": [neither, gained, lost, both]})


def long(*counts, **keys):
    pairs = wide(*counts, **keys)
    pairs = pairs.loc[pairs.index.repeat(pairs.n)].reset_index(drop=True).rename_axis("voter").reset_index()
    return pairs.melt("voter", ["before", "after"], "when", "agrees")


def analyze(data, variables=None, **keys):
    return lmreport.analyze(data, formula="agrees ~ when", subject="voter", variables=ORDER | (variables or {}), **keys)


@pytest.mark.parametrize(
    ("gained", "lost", "pairs", "p_value", "low", "high"),
    [
        (16, 4, 100, 0.0118179321, 0.0234758228, 0.216573612),
        (9, 2, 40, 0.0654296875, -0.00982173268, 0.352348137),
        (3, 5, 12, 0.7265625, -0.622349623, 0.361842118),
        (7, 0, 30, 0.015625, 0.0333296147, 0.422822909),
        (0, 0, 25, 1, -0.137185172, 0.137185172),
        (6, 2, 8, 0.2890625, -0.301721739, 0.936291854),
        (10, 0, 10, 0.001953125, 0.338015465, 1),
        (150, 86, 1600, 3.71593614e-05, 0.0205919259, 0.0594350933),
        (0, 3, 1000, 0.25, -0.00873272205, 0.00161283536),
    ],
)
def test_p_value_and_interval(gained, lost, pairs, p_value, low, high):
    test = exact_test(Changes(gained=gained, lost=lost, pairs=pairs), Hypothesis(0.05))
    assert test.p_value == approx(p_value, rel=1e-8)
    assert (test.conf_low, test.conf_high) == approx((low, high), abs=6e-5)  # where uniroot stops


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_interval_and_the_critical_values_agree_with_p(alternative):
    for gained, lost in np.random.default_rng(1).integers(0, 13, (30, 2)).tolist():
        test = exact_test(Changes(gained=gained, lost=lost, pairs=24), Hypothesis(0.1, alternative))
        is_above = alternative != "less" and gained >= test.critical
        is_below = alternative != "greater" and gained <= test.critical_low
        assert (test.p_value <= 0.1) == (not test.conf_low <= 0 <= test.conf_high) == (is_above or is_below)
        assert test.conf_low <= test.estimate <= test.conf_high


def test_huge_counts_give_the_normal_interval():
    found = lmreport.analyze(wide(5e9, 2e9, 1e9, 2e9), formula="~ before + after", test="mcnemar", count="n").headline
    margin = stats.norm.ppf(0.975) * ((0.3 - 0.1**2) / 1e10) ** 0.5
    assert (0.1 - found.conf_low, found.conf_high - 0.1) == approx((margin, margin), rel=1e-3)


@pytest.mark.parametrize("answers", [("no", "yes"), (0, 1), (False, True), (1, 2)])
def test_two_answers_twice_choose_it_in_any_row_order(answers):
    result = analyze(long(50, 16, 4, 30, answers=answers).sample(frac=1, random_state=1))
    (finding,) = result.findings.itertuples()
    assert (result.test, finding.method, finding.term) == ("mcnemar", "exact", "when")
    assert (finding.estimate, finding.p_value) == approx((0.12, 0.0118179321))
    odds = result.effect_sizes.iloc[0]
    assert (odds.estimate, odds.conf_low, odds.conf_high) == approx((4, 1.290353, 16.441659), rel=1e-5)


def test_a_measurement_keeps_the_t_test():
    data = long(5, 6, 1, 3, answers=(0, 1))
    assert analyze(data, {"agrees": {"type": "numeric"}}).test == "paired-t"
    assert analyze(data, null_value=0.1).test == analyze(data.assign(agrees=data.agrees.cumsum())).test == "paired-t"


def test_a_report_of_the_first_release_is_verified_with_its_t_test(tmp_path):
    long(5, 6, 1, 3, answers=(0, 1)).to_csv(tmp_path / "d.csv", index=False)
    file = read_spec(write_spec(tmp_path / "s.yaml", "d.csv", [{"formula": "agrees ~ when", "subject": "voter"}]))
    stored = {"versions": {"lmreport": "0.1.0"}, "analyses": {}, "data": {"sha256": ""}}
    claim = Claim(pdf=tmp_path / "s.pdf", spec_text="", spec=file.spec, results=stored)
    _, results = recompute(claim, find_inputs(claim, file.data_path))
    assert results.analyses["a1"].setup.test == "paired-t"


def test_repeated_answers_are_sent_to_a_model_that_takes_them():
    data = pd.concat([long(20, 16, 4, 10), long(10, 10, 10, 20)])
    with pytest.raises(UserError, match="use `test: logistic` with the formula") as raised:
        analyze(data)
    formula = raised.value.problems[0].remedy.rpartition("formula: ")[2]
    assert "when" in list(lmreport.analyze(data, formula=formula, test="logistic").findings.term)


def test_a_table_of_pairs_gives_the_same():
    result = lmreport.analyze(wide(50, 16, 4, 30), formula="~ before + after", test="mcnemar", count="n")
    assert (result.headline.p_value, result.headline.conf_low) == approx((0.0118179321, 0.02348), rel=1e-3)
    text = prose(result._repr_html_())
    assert "Among 100 pairs, the share with “yes” is 12.0 percentage points higher for after than for before" in text
    assert "= 7.20" in text and "= 6.05" in text


def test_a_column_with_one_answer_takes_the_order_of_the_levels():
    data = pd.DataFrame({"before": ["well"] * 8, "after": ["ill"] * 8})
    variables = {"before": {"levels": ["well", "ill"]}}
    found = lmreport.analyze(data, formula="~ before + after", test="mcnemar", variables=variables).headline
    assert (found.estimate, found.p_value) == (1, 2 / 2**8)


@pytest.mark.parametrize(
    ("counts", "keys", "english", "chinese"),
    [
        (
            (50, 4, 16, 30),
            {},
            "12.0 percentage points lower for “after” than for “before”: 34.0% against 46.0%",
            "低 12.0",
        ),
        ((10, 0, 0, 15), {}, "In every pair the two answers are the same. The shares do not differ", "两次结果都一致"),
        ((500, 3, 0, 497), {}, "here 3. With so few, no split between the two directions is significant", "仅 3 对"),
        (
            (20, 9, 2, 9),
            {"alternative": "greater"},
            "is significantly higher by McNemar’s exact test, p = .033",
            "较高",
        ),
        ((20, 9, 2, 9), {"alternative": "less"}, "lies on the other side of 0", "尚不能认为"),
        ((20, 7, 0, 3), {}, "would be 0 or infinite", "无穷大"),
        ((0, 9, 0, 0), {"individuals": False, "detail": "brief"}, "100% against 0%", "100% 和 0%"),
    ],
)
def test_sentences(counts, keys, english, chinese):
    assert english in prose(analyze(long(*counts), **keys)._repr_html_())
    assert chinese in prose(analyze(long(*counts), language="zh", **keys)._repr_html_())


def test_incomplete_pairs_are_left_out_and_counted():
    data = long(50, 16, 4, 30).drop(0)
    data.loc[1, "agrees"] = None
    result = analyze(data)
    assert result.headline.estimate == approx(12 / 98)
    assert "We excluded 2 subjects (2 recorded observations) for lacking" in prose(result._repr_html_())


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"agrees": "yes"}, {"test": "mcnemar"}, "are the same, so nothing can be tested"),
        ({"agrees": ["a", "b", "c"] * 10}, {"test": "mcnemar"}, "takes two possible answers"),
        ({"when": ["a", "b", "c"] * 10}, {"test": "mcnemar", "variables": {}}, "compares two levels"),
        ({"n": 1}, {"test": "mcnemar", "count": "n"}, "needs both answers in one row"),
        ({}, {"test": "mcnemar", "subject": None}, "never pairs by row order"),
        ({}, {"test": "mcnemar", "formula": "~ agrees + when"}, "each row is one pair"),
        ({}, {"test": "mcnemar", "formula": "~ agrees"}, "does not suit"),
        ({}, {"test": "mcnemar", "null_value": 0.1}, "does not apply"),
    ],
)
def test_refusals(change, keys, message):
    keys = {"formula": "agrees ~ when", "subject": "voter", "variables": ORDER} | keys
    with pytest.raises(UserError, match=message):
        lmreport.analyze(long(5, 6, 1, 3).assign(**change), **keys)


def test_subsets_are_compared_by_their_errors_under_a_common_change():
    """With no change overall, Q is the sum of the subsets' McNemar statistics: 2 × 8² / 10."""
    data = pd.concat([wide(10, 9, 1, 5).assign(clinic="north"), wide(10, 1, 9, 5).assign(clinic="south")])
    keys = {"formula": "~ before + after", "test": "mcnemar", "split": "clinic"}
    counted = lmreport.analyze(data, count="n", **keys)
    data = data.reset_index(drop=True)
    for result in (counted, lmreport.analyze(data.loc[data.index.repeat(data.n)], **keys)):
        assert result.heterogeneity.statistic[0] == approx(12.8)
        assert "north | 25 |" in readable(result._repr_html_())  # pairs, not rows of counts
