"""What a report says of subjects, groupings and centred numbers is true of the model that was fitted."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_sentences_adjusted_models import noise, text_of

import lmreport

BOTH = ("language", "words")
SLOPE = [{"id": "slope", "of": {"x": "slope"}}]


def visits():
    """Twelve people in two arms, at four times. `id` starts again in each arm, and `person` does not."""
    person, time = np.divmod(np.arange(48), 4)
    return pd.DataFrame(
        {
            "person": [f"p{k}" for k in person],
            "id": person % 6,
            "arm": np.where(person < 6, "a", "b"),
            "time": np.array(["t1", "t2", "t3", "t4"])[time],
            "x": 10 + noise(48, 1),
            "z": 5 + noise(48, 2),
            "y": 10 + noise(12, 3)[person] + noise(48),
        }
    )


def numbers():
    return visits()[["x", "z", "y"]]


@pytest.mark.parametrize("term", ["I(x - 8)", "I(x / 10)", "I(2 * (8 - x))", "scale(x - 8)", "x + I(x * z)"])
def test_a_shifted_or_rescaled_number_is_not_called_curved(term):
    assert "is curved in" not in text_of(numbers(), f"y ~ {term}", contrasts=SLOPE, detail="brief")


@pytest.mark.parametrize("term", ["I(10 / x)", "I(x * x)", "I((x - 8)^2)", "I(log(x) - 2)", "x + x:I(x - 8)"])
def test_a_curve_is_still_called_one(term):
    assert "is curved in x" in text_of(numbers(), f"y ~ {term}", contrasts=SLOPE, detail="brief")


def test_the_slope_of_a_rescaled_number_is_per_unit_of_the_number():
    data = numbers()
    slope = np.polyfit(data.x, data.y, 1)[0]
    text = text_of(data, "y ~ I((x - 8) / 10)", contrasts=SLOPE, standard_errors="classical")
    assert f"slope | {slope:.2f}".replace("-", "−") in text


@pytest.mark.parametrize(
    "keys", [{}, {"contrasts": [{"id": "did", "of": {"arm": {"b": 1, "a": -1}, "late": {"yes": 1, "no": -1}}}]}]
)
def test_no_figure_promises_means_that_absorbed_effects_leave_open(keys):
    data = visits().assign(late=lambda rows: np.where(rows.time > "t2", "yes", "no"))
    text = text_of(data, "y ~ arm:late + x", absorb=["person", "time"], cluster="person", **keys)
    assert "The model’s estimate of y" not in text


@pytest.mark.parametrize(BOTH, [("en", "normal score"), ("zh", "正态得分")])
def test_a_residual_judged_within_its_group_is_not_called_standardized(language, words):
    group = np.repeat([0, 1], 30)
    even = pd.DataFrame({"g": np.array(["p", "q"])[group], "x": noise(60, 1), "y": noise(60)})
    even.loc[0, "y"] = 9
    uneven = even.assign(y=even.y * (1 + 7 * group))
    assert words in text_of(uneven, "y ~ g + x", language=language)
    assert words not in text_of(even, "y ~ g + x", language=language)


@pytest.mark.parametrize(
    ("formula", "keys", "is_exact"),
    [
        ("y ~ x + z", {"standard_errors": "classical"}, True),
        ("y ~ x + z", {"cluster": "person"}, False),
        ("y ~ x + z + (1 | person)", {}, False),
    ],
)
def test_variance_inflation_is_claimed_only_for_the_errors_that_it_describes(formula, keys, is_exact):
    text = text_of(numbers() if is_exact else visits().drop(columns="id"), formula, **keys)
    assert ("inflates a coefficient’s variance" in text) == is_exact
    assert ("would inflate a coefficient’s classical least-squares variance" in text) != is_exact


def test_ids_that_start_again_are_not_taken_for_subjects():
    keys = {"test": "repeated-anova", "subject": "id", "between": "arm"}
    text = text_of(visits(), "y ~ arm * time", **keys)
    assert "Each line is one subject." in text
    assert "It needs the same between" in text
    assert "It needs the same" not in text_of(visits(), "y ~ arm * time", test="repeated-anova", subject="person")


def test_the_ratio_of_a_shifted_logarithm_names_the_shift():
    assert "geometric means of y + 1." in text_of(visits(), "log(y + 1) ~ time + (1 | person)", compare="time")


@pytest.mark.parametrize("response", ["y", "high"])
def test_each_crossed_grouping_must_be_independent(response):
    data = visits().assign(item=lambda rows: rows.time, high=lambda rows: (rows.y > 10).astype(int))
    text = text_of(data, f"{response} ~ x + (1 | person) + (1 | item)")
    assert "The 12 people and 4 items must be independent" in text


def test_a_nested_grouping_need_not_be_independent():
    data = visits().assign(school=np.arange(48) // 12)
    assert "The 4 schools must be independent" in text_of(data, "y ~ x + (1 | school) + (1 | person)")


def test_an_interaction_of_crossed_groupings_is_no_nesting():
    part, operator = np.divmod(np.arange(60) // 2, 3)
    data = pd.DataFrame({"part": part, "operator": operator, "y": 3 * noise(10, 1)[part] + operator + noise(60)})
    text = text_of(data, "y ~ 1 + (1 | part) + (1 | operator) + (1 | part:operator)")
    assert "fully crossed" in text
    assert "The groups are nested" not in text
    assert "count as different groups" not in text
    assert "count as different groups" not in text_of(data, "y ~ 1 + (1 | part) + (1 | operator:part)")
    assert "The 3 labels of operator recur" in text_of(data, "y ~ 1 + (1 | part/operator)")


def wards(count):
    ward = np.arange(5 * count) // 5
    arm = np.array(["a", "b"])[ward % 2]
    return pd.DataFrame({"ward": ward, "arm": arm, "y": 3 * noise(count, 1)[ward] + noise(5 * count)})


def test_an_f_test_by_maximum_likelihood_is_not_said_to_hold_with_few_groups():
    data = wards(6)
    keys = {"formula": "y ~ arm + (1 | ward)", "estimation": "ml"}
    safeguard = lmreport.analyze(data, **keys).to_dict()["safeguard"]
    means = data.groupby("ward").y.mean()
    assert safeguard["sound"][0]["p_value"] == pytest.approx(stats.ttest_ind(means[::2], means[1::2]).pvalue)
    # In a balanced design, ML's t is the exact one times √(6/4), and is read on 6 df in place of 4.
    assert safeguard["error_rate"] == pytest.approx(2 * stats.t.sf(stats.t.isf(0.025, 6) / 1.5**0.5, 4), rel=1e-4)
    text = text_of(data, versus="y ~ 1 + (1 | ward)", **keys)
    assert "maximum likelihood underestimates the variances" in text
    assert "rests on one that does" not in text
    assert "underestimates" not in text_of(wards(40), **keys)


def learners():
    """Six rats on ten days, each with a slope of its own."""
    rat, day = np.divmod(np.arange(60), 10)
    return pd.DataFrame({"rat": rat, "day": day, "y": 8 * noise(6, 1)[rat] + noise(6, 2)[rat] * day + noise(60)})


@pytest.mark.parametrize(BOTH, [("en", "fuller model was fitted by REML"), ("zh", "模型改用 REML 拟合")])
def test_slopes_added_to_a_fit_by_maximum_likelihood_are_tested_by_reml(language, words):
    data = learners()
    keys = {"formula": "y ~ day + (1 | rat)", "estimation": "ml", "language": language}
    # In a balanced design the exact test is Student's, of each rat's own slope. ML would read a larger t on 6 df.
    exact = stats.ttest_1samp([np.polyfit(own.day, own.y, 1)[0] for _, own in data.groupby("rat")], 0)
    (finding,) = lmreport.analyze(data, **keys).to_dict()["findings"]
    assert finding["p_value"] == pytest.approx(exact.pvalue, rel=1e-4)
    assert finding["df"] == pytest.approx([1, 5], rel=1e-4)
    assert words in text_of(data, **keys)
    assert words in text_of(data, **keys, as_written=True)
    assert words not in text_of(data, **{**keys, "estimation": "reml"})


def test_separate_variances_added_to_a_fit_by_maximum_likelihood_are_tested_by_reml():
    ward = np.arange(90) // 10
    own = np.array([0.5, -0.4, 0.9, -0.8, 0.1, -0.3, 12, -4, 5])
    data = pd.DataFrame({"ward": ward, "arm": np.where(ward < 6, "a", "b"), "y": own[ward] + 0.3 * noise(90)})
    result = lmreport.analyze(data, formula="y ~ arm + (1 | ward)", estimation="ml").to_dict()
    assert result["safeguard"]["kind"] == "separate_variances"
    means = data.groupby("ward").y.mean()
    welch = stats.ttest_ind(means[:6], means[6:], equal_var=False)
    assert result["findings"][0]["p_value"] == pytest.approx(welch.pvalue, rel=1e-3)


def test_a_doubt_about_maximum_likelihood_does_not_cite_a_key_that_the_spec_lacks():
    text = text_of(wards(6), "y ~ arm + (1 | ward)", estimation="ml")
    assert "The findings rest on the former" in text
    assert "asks for the findings as written" not in text


@pytest.mark.parametrize(BOTH, [("en", "Type III here means with x centred"), ("zh", "此处的 III 型检验在交互项中")])
def test_a_verdict_by_type_iii_says_that_numbers_were_centred(language, words):
    assert words in text_of(visits(), "y ~ arm * x + (1 | person)", sum_of_squares=2, language=language)
    assert words not in text_of(visits(), "y ~ arm * x + (1 | person)", language=language)
    assert words not in text_of(visits(), "y ~ arm + x + (1 | person)", sum_of_squares=2, language=language)


def test_a_mixed_r_squared_does_not_depend_on_the_scale_of_the_weights():
    data = wards(12).assign(w=25.0, x=noise(60, 2))
    plain, weighted = (
        lmreport.analyze(data, formula="y ~ x + (1 | ward)", **keys).to_dict()["fit"] for keys in ({}, {"weights": "w"})
    )
    for share in ("marginal_r_squared", "conditional_r_squared"):
        assert weighted[share] == pytest.approx(plain[share])


@pytest.mark.parametrize(BOTH, [("en", "also had added random slopes"), ("zh", "还加入了随机斜率")])
def test_separate_variances_do_not_hide_added_slopes(language, words):
    subject, item, primed = np.unravel_index(np.arange(528), (22, 12, 2))
    level = np.where(subject < 6, 8, 1) * noise(22, 1)[subject]
    y = level + primed * 2 * noise(12, 2)[item] + noise(12, 3)[item] + noise(528)
    arm, prime = np.where(subject < 6, "a", "b"), np.where(primed, "p", "q")
    data = pd.DataFrame({"subject": subject, "item": item, "arm": arm, "prime": prime, "y": y})
    assert words in text_of(data, "y ~ arm + prime + (1 | subject) + (1 | item)", language=language)


def test_groups_with_slopes_in_calendar_years_get_an_sd_within_the_data():
    lake, year = np.divmod(np.arange(120), 12)
    y = 8 * noise(10, 1)[lake] + noise(10, 2)[lake] * (year - 5.5) + noise(120)
    text = text_of(pd.DataFrame({"lake": lake, "year": year + 2008, "y": y}), "y ~ year + (year | lake)")
    # Balanced lines: the variance between the lakes' own lines, less the noise in their two coefficients.
    own = np.array([np.polyval(np.polyfit(year[:12], row, 1), year[:12]) for row in y.reshape(10, 12)])
    residual = np.sum((y - own.ravel()) ** 2) / 100
    sd = (own.var(axis=0, ddof=1).mean() - residual * 2 / 12) ** 0.5
    assert text.count(f"the random effects together have an SD of {sd:.3g}") == 2
    assert "a residual plus the random effects" in text
    assert "2,01" not in text


def test_with_two_conditions_normality_is_that_of_the_differences():
    before, gain = noise(30, 1), np.exp(noise(30))
    data = pd.DataFrame({"id": np.arange(60) % 30, "t": np.repeat(["a", "b"], 30), "y": np.r_[before, before + gain]})
    found = lmreport.analyze(data, formula="y ~ t", test="repeated-anova", subject="id").to_dict()["diagnostics"]
    assert found["skewness"] == pytest.approx(stats.skew(gain))
    assert found["p_shapiro"] == pytest.approx(stats.shapiro(gain).pvalue, rel=1e-4)


def test_no_simpler_model_is_advised_that_gives_the_same_singular_fit():
    block, whole, split = np.unravel_index(np.arange(18), (3, 2, 3))
    errors = noise(18).reshape(6, 3)
    y = (errors - 0.99 * errors.mean(axis=1, keepdims=True)).ravel()
    data = pd.DataFrame({"block": block, "a": np.where(whole, "p", "q"), "b": np.array([*"uvw"])[split], "y": y})
    text = text_of(data, "y ~ a * b + (1 | block/a)")
    assert "The fit is singular" in text
    assert "simpler model" not in text


def test_a_correction_for_few_groups_does_not_hide_unequal_variances():
    data = wards(6)
    data["y"] += np.where(data.arm == "a", 5, 0) * np.tile([-2, -1, 0, 1, 2], 6) + 9 * noise(6, 2)[data.ward]
    cautions = [
        {line for line in text_of(data, "y ~ arm + (1 | ward)", **keys).splitlines() if line.startswith("Caution")}
        for keys in ({}, {"versus": "y ~ 1 + (1 | ward)"})
    ]
    assert cautions[0] and cautions[0] == cautions[1]


@pytest.mark.parametrize("as_written", [False, True])
def test_a_comparison_in_the_fuller_model_is_not_said_of_the_models_as_written(as_written):
    port, row = np.divmod(np.arange(72), 12)
    x = noise(72, 1)
    y = noise(6, 2)[port] + 2 * noise(6, 3)[port] * x + 0.3 * (row % 2) + 0.2 * noise(72)
    data = pd.DataFrame({"port": port, "x": x, "turn": np.where(row % 2, "night", "day"), "y": y})
    text = text_of(data, "y ~ x + turn + (1 | port)", versus="y ~ x + (1 | port)", as_written=as_written)
    assert text.count("With the random effects of both extended, the model fit") == (0 if as_written else 2)
    assert ("both had the extended random effects" in text) is not as_written
    assert "The model fitted significantly better" not in text


@pytest.mark.parametrize(("formula", "pools_visits"), [("y ~ arm", True), ("y ~ time", False)])
def test_an_mmrm_says_when_its_summary_counts_rows(formula, pools_visits):
    keys = {"test": "mmrm", "subject": "person", "occasion": "time", "individuals": False}
    text = text_of(visits(), formula, **keys)
    assert ("counts rows, and SE ignores how they are grouped" in text) is pools_visits
    assert ("each group’s own 95% confidence" in text) is not pools_visits


def test_z_has_only_the_cases_that_the_table_of_x_shows():
    data = visits().assign(x=np.tile([1, 1, 1, 1, 1, 1, 1, 9], 6))  # its three quartiles are one case
    lines = text_of(data, "y ~ x + (1 | person)").splitlines()
    start = next(k for k, line in enumerate(lines) if "Rows of the design matrix" in line)
    x_rows = [line for line in lines[start : start + 6] if line.strip("| ").endswith("| 1 | 1")]
    assert len([line for line in lines if line.lstrip("| ").startswith("#1 | 1 | 0")]) == len(x_rows) == 1


def test_type_one_of_repeated_measures_says_that_covariates_come_first():
    person = np.arange(48) // 4
    age = np.where(person < 6, 0, 3) + noise(12, 5)[person]
    data = visits().assign(age=age, y=2 * age + noise(48))
    means = data.y.to_numpy().reshape(12, 4).mean(axis=1)
    assert stats.ttest_ind(means[:6], means[6:]).pvalue < 0.01  # arm, entered first as the formula has it
    keys = {"test": "repeated-anova", "subject": "person"}
    assert "Type I here takes covariates before factors" in text_of(data, "y ~ time * arm + age", **keys)
    assert "Covariates were entered before factors" in text_of(data, "y ~ time * arm + age", sum_of_squares=1, **keys)
    assert "before factors" not in text_of(data, "y ~ time * arm", **keys)


def crossover():
    person, period = np.divmod(np.arange(36), 2)
    first = person < 10
    return pd.DataFrame(
        {
            "person": person,
            "sequence": np.where(first, "TR", "RT"),
            "period": np.array(["one", "two"])[period],
            "drug": np.where(first == (period == 0), "test", "reference"),
        }
    )


def rows_of_z(text):
    rows = [line.strip("| ").split(" | ") for line in text.splitlines()]
    return [row for row in rows if row[0] in ("#1", "#2")]


def test_z_keeps_a_subject_in_one_arm():
    rows = rows_of_z(text_of(visits(), "y ~ arm * time + (0 + arm || person)"))
    assert {tuple(row) for row in rows} == {("#1", "1", "0", "0", "0"), ("#2", "0", "0", "0", "1")}


def test_z_gives_a_subject_no_more_rows_than_any_has():
    data = crossover().assign(x=noise(36, 1), y=noise(36))
    assert [row[0] for row in rows_of_z(text_of(data, "y ~ x + (1 | person)"))] == ["#1", "#1", "#2", "#2"]


def test_the_figure_of_a_crossover_has_a_place_only_for_cells_that_exist():
    data = crossover().assign(y=noise(36), site=["u", "u", "v", "v"] * 9)
    said = "sequence and period together fix the level of drug."
    assert said in text_of(data, "y ~ sequence + period + drug + (1 | person)")
    assert "together fix" not in text_of(data, "y ~ sequence + period + site + (1 | person)")


def test_an_icc_does_not_allow_the_zero_that_the_sd_rules_out():
    between = noise(18, 1) / noise(18, 1).std(ddof=1) * np.sqrt(2.75)
    within = noise(18, 2) / np.sqrt(np.mean(noise(18, 2) ** 2))
    y = np.column_stack([between + within, between - within]).ravel()
    assert stats.f_oneway(*y.reshape(18, 2)).pvalue < 0.025  # so the exact interval of the ICC lies above 0
    text = text_of(crossover().assign(y=y), "y ~ 1 + (1 | person)")
    assert "It has no interval here" in text


@pytest.mark.parametrize(("random", "is_zero"), [("(x || person)", True), ("(0 + arm || person)", False)])
def test_effects_that_take_nothing_from_each_other_are_not_said_to(random, is_zero):
    data = visits().assign(x=np.tile([-3, -1, 1, 3], 12))
    scatter = np.tile([1, -1, -1, 1], 12) * np.repeat(noise(12), 4)  # every person's own slope is exactly 0
    text = text_of(data.assign(y=scatter + 3 * np.repeat(noise(12, 3), 4)), f"y ~ arm + x + {random}")
    assert "borrows from the others" not in text
    assert ("is pulled all the way to zero" in text) == is_zero


def test_correlated_effects_are_said_to_borrow():
    data = visits().assign(x=np.tile([0, 1.5, 3, 4.5], 12))
    y = data.y + 2 * np.repeat(noise(12, 7), 4) * data.x + 2 * np.repeat(noise(12, 8), 4)
    assert "borrows from the others" in text_of(data.assign(y=y), "y ~ x + (x | person)")


@pytest.mark.parametrize(("keys", "has_epsilon"), [({}, True), ({"focus": "arm"}, False)])
def test_page_one_explains_epsilon_only_where_it_gives_one(keys, has_epsilon):
    text = text_of(visits(), "y ~ arm * time", test="repeated-anova", subject="person", as_written=True, **keys)
    assert ("has the Greenhouse–Geisser correction" in text) == has_epsilon


@pytest.mark.parametrize("as_written", [False, True])
def test_the_methods_say_that_the_model_of_the_findings_is_singular(as_written):
    person, item = np.divmod(np.arange(192), 16)
    primed = (person + item) % 2
    scatter = noise(192)
    cells = [item, primed]
    scatter -= pd.Series(scatter).groupby(cells).transform("mean").to_numpy()  # leaves no variance for item:prime
    y = 2 * noise(12, 1)[person] + noise(16, 2)[item] + scatter
    slopes = noise(12, 3).reshape(6, 2)
    y += 2 * (slopes - slopes.mean(axis=0)).ravel()[person] * (primed - 0.5)
    data = pd.DataFrame({"person": person, "item": item, "prime": np.array(["no", "yes"])[primed], "y": y})
    text = text_of(data, "y ~ prime + (1 | person) + (1 | item)", as_written=as_written)
    assert ("The fit of the fuller model was singular." in text) != as_written
    assert ("was not singular" in text) == as_written
