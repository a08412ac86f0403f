"""Where a classical test would mislead, the finding rests on one that holds."""

import itertools
import json
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from exported import files_of, write_spec
from published import ROOT
from pytest import approx
from random_studies import prose
from scipy import stats
from snapshots import readable

import lmreport
from lmreport.inference.moments import moments_of
from lmreport.inference.null_studies import resampled_studies, residuals_of

DESIGNS = runpy.run_path(str(ROOT / "tests" / "benchmarks" / "scenarios_classical.py"))
groups, lognormal, line = (DESIGNS[name] for name in ("groups", "lognormal", "line"))


def drawn(make, effect=1):
    return make(np.random.default_rng(1), effect)


def by_group(test, **keys):
    return {"formula": "y ~ g", "test": test, **keys}


SKEWED = drawn(groups([120, 12], 0.3, errors=lognormal))
UNEVEN = drawn(groups([40, 10], 1.7, [1, 4]))
THREE = drawn(groups([30, 30, 10], 2.8, [1, 1, 4]))
FAN = drawn(line(100, 1, 2))
PAIRS = pd.DataFrame({"y": np.random.default_rng(1).exponential(size=15), "x": 0.0})
WOUNDS = pd.DataFrame({"g": np.repeat(list("ab"), [31, 14]), "h": ["yes"] * 4 + ["no"] * 41})
COMPARED = {"compare": ["g", {"factor": "g", "adjust": "holm"}, {"factor": "g", "adjust": "none"}]}
CASES = {
    "student": ("own_variances", UNEVEN, by_group("student-t", alternative="greater", null_value=0.2)),
    "anova": ("own_variances", THREE, by_group("anova", compare=["g"], predict=[{"g": "g02"}], versus="y ~ 1")),
    "welch": ("skew", SKEWED, by_group("welch-t", null_value=0.1)),
    "one_sided": ("skew", SKEWED, by_group("welch-t", alternative="less", null_value=1)),
    "one_sample": ("skew", PAIRS, {"formula": "y ~ 1", "null_value": 0.5}),
    "paired": ("skew", PAIRS, {"formula": "y - x ~ 1", "null_value": 1.8}),
    "skewed_three": ("skew", drawn(groups([60, 60, 8], 0.5, errors=lognormal)), by_group("welch-anova", **COMPARED)),
    "small": ("small_groups", drawn(groups([4] * 7, 2)), by_group("welch-anova", **COMPARED)),
    "two_in_a_group": ("small_groups", drawn(groups([12, 12, 4, 2], 3)), by_group("welch-anova", **COMPARED)),
    "mann_whitney": ("rank_spread", UNEVEN.round(1), by_group("mann-whitney", null_value=0.5)),
    "kruskal": ("rank_spread", THREE, by_group("kruskal-wallis", compare=["g"])),
    "pearson": ("uneven_scatter", FAN, {"formula": "y ~ x", "test": "pearson", "null_value": 0.1}),
    "shares": (
        "few_for_score",
        WOUNDS,
        {"formula": "~ g + h", "alternative": "less", "null_value": 0.1, "alpha": 0.025},
    ),
    "counts": ("small_counts", pd.DataFrame({"g": list("aaaabbbb"), "h": list("uuuvuvvv")}), {"formula": "~ g + h"}),
}


def analyzed(name, data=None, **more):
    _, frame, keys = CASES[name]
    return lmreport.analyze(frame if data is None else data, **keys | more)


@pytest.mark.parametrize("name", CASES)
def test_the_finding_is_replaced_unless_the_spec_keeps_it(name):
    found, kept = analyzed(name).to_dict(), analyzed(name, as_written=True).to_dict()
    assert found["safeguard"]["kind"] == kept["safeguard"]["kind"] == CASES[name][0]
    assert found["headline"] == kept["headline"]
    assert found["findings"] == found["safeguard"]["sound"] == kept["safeguard"]["sound"]
    assert kept["findings"][0]["p_value"] == approx(kept["headline"]["p_value"])
    assert kept["cautions"][0]["code"] == "doubtful_test"


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("keys", [{}, {"language": "zh"}, {"as_written": True, "detail": "brief"}], ids=str)
def test_the_report_tells_of_it(name, keys):
    text = prose(analyzed(name, **keys)._repr_html_())
    assert "nan" not in text.split() and "= —" not in text
    if "language" not in keys:
        assert ("therefore rest on" in text) == ("as_written" not in keys)
        assert "Why the test as written is in doubt" in text


@pytest.mark.parametrize("name", [name for name in CASES if name not in ("counts", "shares", "pearson")])
def test_order_labels_units_and_signs_change_nothing(name):
    _, data, keys = CASES[name]
    other = data.sample(frac=1, random_state=2).assign(y=lambda rows: -1000 * rows.y)
    if "g" in data:
        other["g"] = other.g.map(lambda label: f"g{99 - int(label[1:])}")
    scaled = {"null_value": keys.get("null_value", 0) * (1000 if "g" in data else -1000), "predict": []}
    first, second = analyzed(name), analyzed(name, other, **scaled)
    assert second.findings.p_value.tolist() == approx(first.findings.p_value.tolist(), rel=1e-6)
    if "compare" in keys:
        assert sorted(second.comparisons.p_value) == approx(sorted(first.comparisons.p_value), rel=1e-6)


@pytest.mark.parametrize("name", ["welch", "one_sample", "pearson", "student"])
def test_the_interval_holds_just_what_the_test_does_not_reject(name):
    finding = analyzed(name).findings.iloc[0]
    for end in filter(np.isfinite, (finding.conf_low, finding.conf_high)):
        step = 1e-6 * (end - finding.estimate)
        inside, outside = (analyzed(name, null_value=end + each).findings.significant[0] for each in (-step, step))
        assert (inside, outside) == (False, True)


@pytest.mark.parametrize("name", ["small", "skewed_three"])
def test_simulated_comparisons_agree_with_their_intervals(name):
    rows = analyzed(name, alpha=0.2).comparisons.query("adjust != 'holm'")
    assert (rows.p_value <= 0.2).any()
    assert ((rows.conf_low > 0) | (rows.conf_high < 0)).tolist() == (rows.p_value <= 0.2).tolist()


def test_unequal_variances_give_welchs_test():
    first, second = (part.y for _, part in UNEVEN.groupby("g"))
    expected = stats.ttest_ind(second - 0.2, first, equal_var=False, alternative="greater")
    finding = analyzed("student").findings.iloc[0]
    assert (finding.method, finding.p_value, finding.df) == ("welch", approx(expected.pvalue), [approx(expected.df)])


def test_a_new_observation_has_the_spread_of_its_own_group():
    values = THREE.y[THREE.g == "g02"]
    margin = stats.t.ppf(0.975, 9) * values.std() * np.sqrt(1.1)
    assert analyzed("anova").predictions.pred_high[0] == approx(values.mean() + margin)


def test_the_variance_of_ranks_is_brunner_and_munzels():
    first, second = (part.y for _, part in UNEVEN.round(0).groupby("g"))
    finding = analyzed("mann_whitney", UNEVEN.round(0), null_value=0).findings.iloc[0]
    chance = stats.mannwhitneyu(second, first).statistic / 400
    expected = stats.brunnermunzel(first, second)
    wald = finding.statistic / np.sqrt(4 * chance * (1 - chance))
    assert (finding.estimate, wald) == approx((chance, expected.statistic))
    assert 2 * stats.t.sf(abs(wald), finding.df[0]) == approx(expected.pvalue)


def test_a_mere_shift_is_no_difference_in_spread():
    data = drawn(groups([600, 150], 1.5))
    assert lmreport.analyze(data, **by_group("mann-whitney")).findings.method[0] == "classical"


def test_the_jackknife_leaves_out_each_row():
    z = [np.arctanh(FAN.drop(index=row).corr().x["y"]) for row in FAN.index]
    t = (np.arctanh(FAN.corr().x["y"]) - np.arctanh(0.1)) / np.sqrt(99 * np.var(z))
    assert analyzed("pearson").findings.statistic[0] == approx(t)


def test_a_ceiling_does_not_hide_a_plain_effect():
    data = pd.DataFrame({"y": [5] * 18 + [4, 3]})
    finding = lmreport.analyze(data, formula="y ~ 1", null_value=3).findings.iloc[0]
    assert finding.method == "bootstrap" and finding.p_value < 0.001 and 4 < finding.conf_low < 4.85


def test_a_large_group_is_drawn_in_blocks_with_the_right_moments():
    values = np.random.default_rng(3).exponential(size=20_000)
    (studies,) = resampled_studies(moments_of([values]), residuals_of([values]), 9999)
    means = studies.means[:, 0] * np.sqrt(len(values))
    assert (means.mean(), means.std(), studies.variances.mean()) == approx((0, 1, 1), abs=0.04)
    assert np.corrcoef(means, studies.variances[:, 0])[0, 1] == approx(2 / np.sqrt(8), abs=0.04)  # γ / √(κ − 1)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_repeats_the_test_that_holds(tmp_path):
    names = [name for name in CASES if name != "one_sided"]
    lines = []
    for name in names:
        _, data, keys = CASES[name]
        data.to_csv(tmp_path / f"{name}.csv", index=False)
        files = files_of(write_spec(tmp_path / f"{name}.yaml", f"{name}.csv", [keys]), "r")
        (tmp_path / f"{name}.R").write_bytes(files[f"{name}.R"])
        lines.append(f'found[["{name}"]] <- run("{name}")')
    driver = """
        run <- function(name) {
          script <- list2env(list(commandArgs = function(...) paste0(name, c(".csv", ".yaml"))))
          capture.output(source(paste0(name, ".R"), script, encoding = "UTF-8"))
          with(script$results$a1, list(p = sound_test$p.value, ends = c(sound_test$conf.int),
            pairs = unlist(lapply(mget(ls(pattern = "^comparisons")), `[[`, "p.value"), use.names = FALSE)))
        }
        found <- list()
    """
    ending = 'jsonlite::write_json(found, "found.json", digits = NA)'
    (tmp_path / "driver.R").write_text("\n".join([driver, *lines, ending]))
    subprocess.run(["Rscript", "driver.R"], cwd=tmp_path, check=True, timeout=200)
    for name, theirs in json.loads((tmp_path / "found.json").read_text()).items():
        ours = analyzed(name)
        finding = ours.findings.iloc[0]
        is_simulated = finding.method in ("bootstrap", "simulated")
        slack = 0.025 if is_simulated else 1e-5
        tail = finding.p_value / 2
        noise = 2 * np.sqrt(2 * tail * (1 - tail) / 10_000)  # the SE of the difference between two simulations
        assert theirs["p"] == [approx(finding.p_value, abs=3 * noise if is_simulated else slack)], name
        assert sorted(theirs["pairs"]) == approx(sorted(ours.comparisons.get("p_value", [])), abs=slack), name
        if theirs["ends"]:
            ends = [finding.conf_low, finding.conf_high]
            assert list(map(float, theirs["ends"])) == approx(ends, rel=0.1 if is_simulated else 1e-6, abs=slack), name


def test_a_few_rare_values_do_not_shrink_a_correlations_error():
    data = pd.DataFrame({"falls": [1] * 3 + [0] * 17, "frail": [1] * 10 + [0] * 10})
    finding = lmreport.analyze(data, formula="falls ~ frail", test="spearman").findings.iloc[0]
    assert finding.p_value == approx(stats.spearmanr(data.falls, data.frail).pvalue)
    assert not finding.significant


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("y", [[1, 2, 2, 3, 3], [1, 1, 1, 2, 5], [4, 4, 4, 2, 1]])
def test_a_few_tied_ranks_get_their_exact_correlation_test_where_only_t_is_significant(y, alternative):
    x = [1, 2, 3, 4, 5]
    reach = {"two-sided": np.abs, "greater": np.positive, "less": np.negative}[alternative]
    every = reach([stats.spearmanr(order, y).statistic for order in itertools.permutations(x)])
    data = pd.DataFrame({"x": x, "y": y})
    exact = np.mean(every >= every[0] - 1e-9)
    by_t = stats.spearmanr(x, y, alternative=alternative).pvalue
    keys = {"formula": "y ~ x", "test": "spearman", "alternative": alternative}
    finding = lmreport.analyze(data, **keys).findings.iloc[0]
    assert finding.p_value == approx(exact if by_t < 0.05 < round(exact, 9) else by_t)
    assert finding.significant == (finding.conf_low > 0 or finding.conf_high < 0)
    written = lmreport.analyze(data, as_written=True, **keys)
    assert written.findings.p_value[0] == approx(by_t)
    assert ("exact permutation test of the same ranks" in prose(written._repr_html_())) == (
        by_t < 0.05 < round(exact, 9)
    )


@pytest.mark.parametrize(("adjust", "count"), [("none", 1), ("tukey", 6)])
def test_a_group_of_two_gets_no_wider_an_interval_than_t_on_one_df(adjust, count):
    steps = np.linspace(-0.5, 0.5, 12)
    y = [*(4 + steps), *(4.6 + 0.7 * steps), 4.1, 4.9, 5.2, 7.8, 5.1, 6.3]
    data = pd.DataFrame({"y": y, "g": np.repeat(list("abcd"), [12, 12, 4, 2])})
    result = lmreport.analyze(data, **by_group("welch-anova", compare=[{"factor": "g", "adjust": adjust}]))
    row = result.comparisons.query("level == 'd' and reference == 'a'").iloc[0]
    welch = stats.ttest_ind(y[-2:], y[:12], equal_var=False)
    assert result.findings.method[0] == "simulated"
    assert row.conf_high == approx(1.7 + stats.t.isf(0.025 / count, 1) * 1.7 / welch.statistic)
    assert row.p_value <= count * 2 * stats.t.sf(welch.statistic, 1) + 1e-9


def test_intervals_of_mean_ranks_stay_within_what_ranks_allow():
    scores = [0] * 7 + [1] + [4] * 7 + [3] + [2] * 8 + [3] * 12 + [0, 4, 1, 0]
    data = pd.DataFrame({"y": scores, "g": np.repeat(list("abcd"), [8, 8, 20, 4])})
    rows = lmreport.analyze(data, **by_group("kruskal-wallis", compare="g")).comparisons
    row = rows.query("level == 'd' and reference == 'b'").iloc[0]
    assert (row.conf_low, row.conf_high) == (2.5 - 36.5, 38.5 - 4.5)  # the means of the lowest and highest ranks
    ordered = pd.DataFrame({"y": [1, 2, 3] * 4, "g": list("abc") * 4, "taster": np.repeat(range(4), 3)})
    assert (
        lmreport.analyze(ordered, **by_group("friedman", subject="taster", compare="g")).comparisons.conf_high.max()
        == 2
    )


@pytest.mark.parametrize(
    ("keys", "is_labelled"),
    [
        ({"alternative": "less"}, True),
        ({"margin": 3}, True),
        ({"test": "mann-whitney", "alternative": "less"}, True),
        ({}, False),
    ],
)
def test_the_two_routes_label_a_one_sided_p(keys, is_labelled):
    page = lmreport.analyze(UNEVEN, **by_group("welch-t") | keys)._repr_html_()
    assert ("p, one-sided" in readable(page)) == is_labelled


def test_margins_of_a_ratio_share_their_decimals():
    page = lmreport.analyze(SKEWED, formula="log(y + 9) ~ g", margin=0.22314)._repr_html_()
    assert "the margins are 0.80 and 1.25" in prose(page)


def test_a_family_states_the_shares_that_it_tests_against():
    data = pd.DataFrame({"cross": list("AABB"), "colour": ["red", "white"] * 2, "n": [70, 30, 25, 15]})
    result = lmreport.analyze(data, formula="~ colour", count="n", expected={"red": 3, "white": 1}, split="cross")
    assert "The expected shares were 75.0% for “red” and 25.0% for “white”" in prose(result._repr_html_())
