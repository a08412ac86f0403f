"""Sentences on generalized models that hold only for the model, or the test, that they speak of."""

import numpy as np
import pandas as pd
import pytest
from published import published
from scipy import optimize, special, stats
from test_outcomes import near, run, table, text


def counts():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"kind": list("abcde") * 12, "time": rng.uniform(1, 3, 60)})
    return frame.assign(y=rng.negative_binomial(6, 6 / (6 + 4 * frame.time)))


def test_the_false_findings_of_extra_spread_are_those_of_the_tests_own_df():
    result = run(counts(), "y ~ kind + offset(log(time))", test="poisson")
    assert result["safeguard"]["kind"] == "extra_spread"
    rate = stats.chi2.sf(stats.chi2.isf(0.05, 4) / result["checks"]["dispersion"], 4)
    assert result["safeguard"]["error_rate"] == near(rate)


def test_a_count_for_an_exposure_is_not_called_a_rate():
    told = text(counts(), "y ~ kind + offset(log(time))", test="poisson", predict=[{"kind": "a", "time": 2}])
    assert "Predictions of the mean count" in told
    assert "Predictions of the rate" not in told


def test_with_separation_each_table_says_whether_the_findings_rest_on_it():
    told = text(table(12, 0, 6, 6), "y ~ arm", compare=["arm"])
    assert "The findings rest on none of them" in told
    assert "profile likelihood. These are the tests as written" not in told
    assert "Levels were compared by penalized likelihood-ratio tests" in told


def test_an_ordinal_report_owns_up_to_unequal_odds_and_to_its_threshold():
    data = pd.DataFrame({"arm": list("aaabbb"), "y": [1, 2, 3] * 2, "n": [20, 80, 20, 50, 15, 55]})
    told = text(data, "y ~ arm", test="ordinal", count="n")
    assert "A score test spoke against proportional odds" in told
    assert "less the threshold, gives its fitted value" in told
    assert "The rarer outcome" not in told


def test_methods_name_the_wald_intervals_within_an_interaction():
    told = text(published("birthwt"), "low ~ factor(smoke) * lwt")
    assert "had Wald intervals" in told
    assert "give the levels of any other factors equal weight" in told


def test_a_fuller_model_is_told_apart_from_the_one_as_written():
    rng = np.random.default_rng(2)
    group = np.repeat(range(14), 24)
    arm = np.arange(group.size) % 2
    mean = np.exp(1.5 + rng.normal(0, 0.4, 14)[group] + (arm - 0.5) * rng.normal(0, 1.2, 14)[group])
    data = pd.DataFrame({"nest": group, "arm": arm, "y": rng.negative_binomial(2, 2 / (2 + mean))})
    told = text(data, "y ~ arm + (1 | nest)", test="poisson")
    assert "quadrature for the model as written, and by Laplace’s approximation for the model of the findings" in told
    assert "its numbers differ from those of the findings" in told
    assert "the gap is not tested" in told and "more than chance explains" not in told


def test_a_penalized_report_says_what_the_penalty_and_the_separated_rows_change():
    data = pd.DataFrame({"arm": list("ab") * 6, "dose": list("uuvvww") * 2, "y": [0, 0, 3, 5, 6, 9, 0, 0, 2, 6, 5, 7]})
    told = text(data.assign(others=12 - data.y), "cbind(y, others) ~ arm + dose", test="logistic")
    assert "the penalized likelihood-ratio test would not reject" in told
    assert "not at the likelihood’s maximum" in told
    assert "Where an estimate would be infinite" in told
    assert "so they add no degrees of freedom" in told


def test_a_sandwichs_df_are_no_count_and_a_terms_test_is_not_its_coefficients():
    told = text(published("birthwt"), "low ~ age * lwt", standard_errors="hc3")
    assert "say how well the rows or clusters determine it" in told
    assert "need not be that of its coefficient" in told


ARMS = {"arm": {"b": 1, "a": -1}}


def test_the_low_end_of_a_wide_ratio_is_not_rounded_to_zero():
    told = text(table(3, 1, 1, 5), "y ~ arm", estimation="ml", contrasts=[{"id": "c", "of": ARMS}])
    low = 15 * np.exp(-stats.norm.isf(0.025) * np.sqrt(1 / 3 + 1 + 1 + 1 / 5))
    assert f"odds ratio of 15 (95% CI {low:.2f} to" in told


def test_a_ratio_is_tested_against_one():
    told = text(table(10, 30, 30, 10), "y ~ arm", contrasts=[{"id": "c", "of": ARMS, "alternative": "less"}])
    assert "The ratio is significantly below 1" in told and "The ratio was significantly below 1" in told


def test_a_difference_of_probabilities_stays_within_100_points():
    assert run(table(11, 1, 1, 11), "y ~ arm", estimation="ml")["average_effects"][0]["conf_high"] == 1


def sites():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"site": np.repeat(range(8), 3), "x": rng.normal(size=24), "area": 2.0})
    return data.assign(y=rng.poisson(6, 24) * (data.site > 0), z=rng.poisson(6, 24), high=data.site % 2)


def test_few_groups_are_no_reason_to_change_a_test_within_them():
    assert not run(sites(), "z ~ x + (1 | site)", test="poisson").get("safeguard")
    assert run(sites(), "z ~ high + (1 | site)", test="poisson")["safeguard"]["kind"] == "few_units"


def test_the_rows_of_an_absorbed_level_without_events_are_not_called_analysed():
    told = text(sites(), "y ~ x", test="poisson", absorb=["site"], cluster="site")
    assert "That leaves 21 to analyse" in told and "Summary of the 21 analysed rows" in told


def test_the_methods_name_the_clusters_before_they_count_them():
    told = text(sites().query("site < 4"), "z ~ x", test="poisson", cluster="site")
    assert "degrees of freedom. There were 4 clusters. A test with fewer than 4 df" in told


def test_a_rate_is_per_unit_and_a_number_is_no_count_of_a_number():
    variables = {"area": {"unit": "ha"}, "z": {"label": "number of nests"}}
    assert "nests per ha" in text(sites(), "z ~ x + offset(log(area))", test="poisson", variables=variables)
    assert "the mean number of nests" in text(sites(), "z ~ x", test="poisson", variables=variables)


def ticks():
    """The counts vary less than Poisson's within an arm, but more across the arms."""
    return pd.DataFrame({"arm": np.repeat(["a", "b", "c"], 12), "y": [5, 6, 7] * 4 + [1, 2] * 6 + [0] * 12})


def test_the_penalty_of_a_negative_binomial_model_is_not_told_as_that_of_a_table():
    told = text(ticks(), "y ~ arm", test="negative-binomial")
    assert "half a case to each count" not in told
    assert "Its weights are simpler than those above" in told
    assert "Its weights are simpler" not in text(ticks(), "y ~ arm", test="poisson")


def test_an_infinite_theta_does_not_make_the_test_that_of_a_poisson_model():
    data = ticks().query("arm != 'c'")
    poisson = 2 * (72 * np.log(6 / 3.75) + 18 * np.log(1.5 / 3.75))
    assert run(data, "y ~ arm", test="negative-binomial")["terms"][0]["statistic"] < poisson - 1
    told = text(data, "y ~ arm", test="negative-binomial")
    assert "the fit was that of a Poisson model" not in told
    assert "afresh, so they can differ from that model’s" in told


def test_unequal_odds_put_the_probabilities_in_doubt_too():
    data = pd.DataFrame({"arm": list("aaabbb"), "y": [1, 2, 3] * 2, "n": [20, 80, 20, 50, 15, 55]})
    told = text(data, "y ~ arm", test="ordinal", count="n")
    assert "can differ from the observed shares in size and order" in told
    assert "the estimated probabilities can miss the observed shares" in told


def test_the_band_of_the_fit_is_not_promised_to_hold_for_clusters():
    data = published("birthwt").assign(clinic=lambda rows: np.arange(len(rows)) % 20)
    assert "The band does not allow for clusters" in text(data, "low ~ lwt", cluster="clinic")
    assert "The band does not allow" not in text(data, "low ~ lwt")


def test_the_false_findings_beside_a_fuller_model_are_those_of_the_tests_own_df():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"plot": np.repeat(range(12), 20), "kind": list("abcde") * 48})
    data["y"] = rng.negative_binomial(5, 5 / (5 + 10 * np.exp(rng.normal(0, 0.3, 12)[data["plot"]])))
    safeguard = run(data, "y ~ kind + (1 | plot)", test="poisson")["safeguard"]
    assert safeguard["kind"] == "spread_in_groups"
    inflation = 1 + 10 / 5  # of the variance, in truth
    assert safeguard["error_rate"] == pytest.approx(stats.chi2.sf(stats.chi2.isf(0.05, 4) / inflation, 4), abs=0.08)


def test_the_false_findings_with_few_groups_are_those_of_the_tests_own_df():
    """With large counts, Wald's test is that of the 12 groups' log means, with their variance divided by 12, not 8."""
    rng = np.random.default_rng(4)
    plot = np.repeat(range(12), 4)
    data = pd.DataFrame({"plot": plot, "kind": np.array(list("abcd"))[plot % 4]})
    data["y"] = rng.poisson(100 * np.exp(rng.normal(0, 0.5, 12)[plot]))
    safeguard = run(data, "y ~ kind + (1 | plot)", test="poisson")["safeguard"]
    assert safeguard["kind"] == "few_units"
    assert safeguard["error_rate"] == near(stats.f.sf(stats.chi2.isf(0.05, 3) / 3 * 8 / 12, 3, 8))


def test_clustered_ratings_have_their_proportional_odds_tested():
    rng = np.random.default_rng(5)
    site = np.repeat(range(16), 25)
    arm = (site < 8).astype(float)
    y = np.digitize(rng.normal(0, 0.4, 16)[site] + rng.logistic(size=400) * (1 + 2 * arm), [-1, 1])

    def shares(free):
        """With an intercept and a slope for each cut."""
        below = special.expit(free[:2, None] - free[2:, None] * arm)
        return np.diff(below, axis=0, prepend=0, append=1)

    def loss(tied):
        return -np.log(shares(tied[[0, 1, 2, 2]])[y, range(400)]).sum()

    best = optimize.minimize(loss, [-1, 1, 0], method="Nelder-Mead", options={"xatol": 1e-9}).x[[0, 1, 2, 2]]
    scores = np.array([np.log(shares(best + step) / shares(best - step)) / 2e-6 for step in 1e-6 * np.eye(4)])
    information = np.einsum("aki,bki,ki->ab", scores, scores, shares(best))
    pulls = np.array([0, 0, 1, -1]) @ np.linalg.solve(information, scores[:, y, range(400)])
    data = pd.DataFrame({"site": site, "arm": np.where(arm, "b", "a"), "y": y})
    result = run(data, "y ~ arm", test="ordinal", cluster="site")
    assert result["checks"]["p_proportional_odds"] == near(stats.ttest_1samp(np.bincount(site, pulls), 0).pvalue, 1e-3)
    assert "A score test spoke against proportional odds" in text(data, "y ~ arm", test="ordinal", cluster="site")


def test_a_listed_level_without_cases_is_named():
    data = pd.DataFrame({"arm": list("aaaabbbb"), "y": ["none", "mild", "bad", "worst"] * 2})
    data["n"] = [9, 8, 7, 0, 5, 8, 12, 0]
    levels = {"y": {"levels": ["none", "mild", "fair", "bad", "worst"]}}
    told = text(data, "y ~ arm", count="n", variables=levels)
    assert "No analysed case had y “fair” or “worst”, so the model had only the other 3 levels" in told
    assert "The model uses them all" not in told
    assert "No analysed case" not in text(data, "y ~ arm", variables={"y": {"levels": list(data.y[:4])}})


def test_overdispersed_shares_tell_rows_from_cases_and_name_the_scaling():
    dead = [2, 14, 6, 11, 3, 18, 9, 17, 12, None]
    data = pd.DataFrame({"arm": list("aaaaabbbbb"), "dead": dead, "n": 20})
    told = text(data, "cbind(dead, n - dead) ~ arm")
    assert "We analysed 180 cases in 9 rows of counts" in told
    assert "We excluded 1 of 10 rows of counts" in told
    assert "The 9 rows of counts must be independent" in told
    assert "come from the profile likelihood, scaled by the dispersion" in told
    assert "the likelihood-ratio test would not reject" not in told
    as_written = text(data, "cbind(dead, n - dead) ~ arm", as_written=True)
    assert "The 180 cases must be independent" in as_written
    assert "profile likelihood, scaled" not in as_written


def test_a_sandwich_on_separated_rows_is_not_called_robust_throughout():
    data = table(24, 0, 20, 4).assign(site=np.arange(48) % 12)
    told = text(data, "y ~ arm", cluster="site")
    assert told.count("their part of the variance is the model’s own") == 2
    assert "a Wald test can miss such an effect" in told.partition("Results.")[2]
    assert "is not robust" not in text(data, "y ~ arm")


@pytest.mark.parametrize(
    ("divisor", "described", "words"),
    [
        ("1000", {"label": "stay", "unit": "days"}, "1,000 days"),
        ("365.25", {"unit": "days"}, "365.25 days"),
        ("1e5", {"label": "stay"}, "100,000 units of stay"),
    ],
)
def test_a_rate_for_a_divided_exposure_is_per_that_many(divisor, described, words):
    told = text(counts(), f"y ~ kind + offset(log(time / {divisor}))", test="poisson", variables={"time": described})
    told = " ".join(told.split())
    assert f"The estimated rate of y per {words}" in told
    assert "per unit of" not in told


@pytest.mark.parametrize(("cured", "differ"), [([2] * 8, False), ([0, 0, 1, 1, 3, 3, 4, 4], True)])
def test_odds_ratios_are_called_conditional_only_if_the_groups_differ(cured, differ):
    rows = [(s, arm, int(k < count + (arm == "b"))) for s, count in enumerate(cured) for arm in "ab" for k in range(5)]
    told = text(pd.DataFrame(rows, columns=["s", "arm", "y"]), "y ~ arm + (1 | s)", test="logistic")
    assert ("Odds ratios hold the effect" in told) == ("ratios are conditional" in told) == differ


def converging():
    """Subjects differ much more in the first arm."""
    rng = np.random.default_rng(2)
    s, arm = np.repeat(range(40), 24), np.tile([0, 1], 480)
    eta = 1 + 0.5 * arm + rng.normal(0, 1.5, 40)[s] * (1 - 0.8 * arm) + rng.normal(0, 0.4, 40)[s] * arm
    return pd.DataFrame(
        {"s": s, "arm": arm, "y": (rng.logistic(size=960) < eta) * 1, "n": rng.poisson(np.exp(eta / 2))}
    )


@pytest.mark.parametrize(("fixed", "random"), [("arm", "arm"), ("factor(arm)", "arm"), ("arm", "factor(arm)")])
@pytest.mark.parametrize(("response", "test", "inverse"), [("y", "logistic", special.expit), ("n", "poisson", np.exp)])
def test_an_average_takes_the_variance_that_a_random_slope_gives_its_level(fixed, random, response, test, inverse):
    result = run(converging(), f"{response} ~ {fixed} + ({random} | s)", test=test, as_written=True)
    first, slope = (row["sd"] for row in result["variance_components"])
    correlation = result["random_correlations"][0]["correlation"]
    sds = [first, np.sqrt(first**2 + slope**2 + 2 * correlation * first * slope)]
    links = np.cumsum([row["estimate"] for row in result["coefficients"]])
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    expected = [weights @ inverse(link + sd * z) / weights.sum() for link, sd in zip(links, sds, strict=True)]
    assert [row["estimate"] for row in result["level_averages"]] == near(expected)
    if test == "logistic":
        assert result["teaching"]["worked_ratio"]["population_ratio"] == near(
            np.exp(np.diff(special.logit(expected))[0])
        )
