"""What reports say and draw of contrasts, margins, `focus` and letters."""

import json

import numpy as np
import pandas as pd
import pytest
from contrast_cases import CASES, JUICE, TRIAL
from exported import files_of, source_of, write_spec
from published import ROOT, published
from random_studies import prose, random_study
from ruamel.yaml import YAML
from scipy import stats
from test_privacy import built, trial
from test_translation import english_words, words_in

import lmreport
from lmreport import limits
from lmreport.copying import replace
from lmreport.data.tables import read_table
from lmreport.estimate import estimate
from lmreport.findings.quantities import quantity
from lmreport.report.page import fill
from lmreport.runs import plain_text
from lmreport.spec.file import parse_spec
from lmreport.workflow.shareable import revealed


@pytest.fixture
def spec_of(tmp_path):
    def written(data, name, report=None, **changes):
        variables, analyses = CASES[data]
        path = str(ROOT / "tests" / "data" / f"{data}.csv")
        return write_spec(tmp_path / "s.yaml", path, [analyses[name] | changes], variables=variables, **report or {})

    return written


def text_of(page, part):
    return " ".join(plain_text(page.sections[0].parts[part].replace("</li>", " ").replace("</p>", " ")).split())


SENTENCES = [
    ("plantgrowth", "pooled", "Mean weight is 0.06 g higher for the average of “trt1” and “trt2” than for “ctrl”"),
    ("plantgrowth", "pooled", "(90% CI for the difference: −0.85 to 0.10). The whole interval lies within the margin"),
    ("plantgrowth", "pooled", "The weighted sum (−0.33 × “ctrl” − 0.66 × “trt1” + 1 × “trt2”) of mean weight is 0.79"),
    ("plantgrowth", "pooled", "The weights on group add up to 0.01, not to 0"),
    ("plantgrowth", "welch", "for each step of group in the order ctrl, trt1, trt2"),
    ("plantgrowth", "logged", "That is a ratio of geometric means of 1.102 (90% CI 1.020 to 1.190)."),
    ("plantgrowth", "no_worse", "The data rule out a shortfall of 1 g or more"),
    ("sleep", "paired", "The interval reaches beyond the margin of ±2 hours, so equivalence is not shown"),
    ("toothgrowth", "trends", "adjusted for 3 tests by Holm’s method"),
    ("toothgrowth", "at", "In mean len, “VC” is 5.9 lower than “OJ” for dose 1 mg/day"),
    ("prestige", "curved", "It is taken outside the range of the data"),
    ("prestige", "moderated", "is significantly below 0 where education is from 8.2 years to 13.62 years"),
    ("obrienkaiserlong", "gain", "The change in mean score from “pre” to “post” is 2.16 higher for the average of"),
    ("fev_data", "absorbed", "Mean FEV1 for “VIS4” is not estimable"),
]


@pytest.mark.parametrize(("data", "name", "sentence"), SENTENCES)
def test_page_one_says(spec_of, data, name, sentence):
    assert sentence in text_of(fill(source_of(spec_of(data, name, {"detail": "brief"}))), "finding")


@pytest.mark.parametrize(("data", "name"), [(data, name) for data in CASES for name in CASES[data][1]])
def test_a_chinese_report_has_no_english_and_its_results_hold_every_contrast(spec_of, data, name):
    source = source_of(spec_of(data, name, {"language": "zh"}))
    page = fill(source)
    own = words_in(f"{published(data).to_csv()} {CASES[data]} ab") | {"year", "point", "hour"}
    assert english_words(page.body) - own == set()
    results = page.sections[0].parts["results"]
    tested = (finding for finding in page.sections[0].view.findings if finding.kind == "contrast")
    assert all(finding.statistic.__html__() in results for finding in tested)


def test_a_difference_that_is_not_significant_is_not_called_equivalent(spec_of):
    page = fill(source_of(spec_of("plantgrowth", "same", margin=0.5)))
    assert "so equivalence is not shown" in text_of(page, "finding")
    assert "Equivalence within ±0.5 g was not shown" in text_of(page, "results")
    assert "significant" not in text_of(page, "finding") + text_of(page, "results")


def test_an_interval_is_never_rounded_onto_its_margin(spec_of):
    assert "−0.914 to 0.17" in text_of(fill(source_of(spec_of("plantgrowth", "same", margin=0.91))), "finding")


def test_a_contrast_is_worked_on_means_and_on_coefficients(spec_of):
    text = "".join(prose(fill(source_of(spec_of("plantgrowth", "pooled"))).body).split())
    assert "−1×5.03+0.5×4.66+0.5×5.53=0.06" in text
    assert "Lβ=0.5β1+0.5β2" in text


def test_focus_leaves_the_other_terms_to_the_table(spec_of):
    page = fill(source_of(spec_of("fev_data", "plain", focus="ARMCD")))
    finding = text_of(page, "finding")
    assert "mean FEV1 is 4.30 percentage points higher for “TRT”" in finding.partition(". ")[0]
    assert finding.count("F(") == text_of(page, "results").count("F(") == 1
    assert "FEV1_BL" in str(page.exhibits.tables["a1-terms"].rows)
    assert page.sections[0].view.focus.term == "ARMCD"


def test_focus_keeps_a_significant_interaction_that_qualifies_it(spec_of):
    finding = text_of(fill(source_of(spec_of("toothgrowth", "at", focus="supp", compare=None))), "finding")
    assert finding.index("3.70 lower") < finding.index("the interaction is significant")
    assert "levels of dose, F" not in finding


@pytest.mark.parametrize("individuals", [True, False])
def test_a_trial_leads_with_the_arms_over_time(spec_of, individuals):
    source = source_of(spec_of("fev_data", "last_visit", {"individuals": individuals}))
    analysis = source.results.analyses["a1"]
    picture = analysis.exhibits.lead
    ((placebo, treated),) = picture.curves
    assert (picture.across, picture.series) == ("AVISIT", "ARMCD")
    assert treated.y[-1] - placebo.y[-1] == pytest.approx(analysis.findings[0].estimate)
    figures = fill(source).exhibits.figures
    assert all(label in figures["a1-key"].svg for label in ("VIS1", "PBO", "TRT"))
    assert ("a1-subjects" in figures) == individuals


def test_subjects_lines_have_their_own_values_and_groups():
    data = published("fev_data").dropna()[:120]
    lines = lmreport.analyze(data, formula=TRIAL).exhibits.trajectories
    drawn = {(series, *(y for y in line if y == y)) for series, line in zip(lines.series_of, lines.y, strict=True)}
    assert drawn == {(int(rows.ARMCD.iloc[0] == "TRT"), *rows.FEV1) for _, rows in data.groupby("USUBJID")}


def test_a_model_without_the_interaction_says_that_its_settings_are_alike():
    asked = {"id": "c", "of": JUICE, "at": {"dose": [1, 2]}}
    result = lmreport.analyze(published("toothgrowth"), formula="len ~ supp + dose", contrasts=asked)
    assert "it is the same by assumption" in repr(result)


def test_a_moderator_of_zeros_and_ones_has_two_lines_and_no_region():
    data = published("prestige").assign(mostly_women=lambda d: 1 * (d.women > 50))
    result = lmreport.analyze(data, formula="prestige ~ education * mostly_women")
    assert (result.exhibits.lead.series_labels, result.region) == (["0", "1"], None)


def test_a_link_scale_has_no_unit(spec_of):
    analysis = source_of(spec_of("plantgrowth", "welch")).results.analyses["a1"]
    of_odds = quantity(
        replace(analysis, setup=replace(analysis.setup, test="logistic")), analysis.answers.contrasts[0].of
    )
    assert (of_odds.measure, of_odds.unit) == ("log_odds", "none")


def test_tables_and_named_values_carry_contrasts_and_letters(spec_of):
    files = files_of(spec_of("plantgrowth", "pooled"), "values", "json", "html")
    values = YAML(typ="safe").load(files["values.yml"])["lmr"]["s"]["a1"]
    assert (values["estimate"], values["contrasts"]["same"]["p_value"]) == ("0.06", ".016")
    assert values["findings"]["contrast-same"]["conf_low"] == "−0.85"
    assert "trt2 (a), ctrl (ab), and trt1 (b). Levels that share a letter were not shown to differ" in values["results"]
    assert b"same,-0.371" in files["tables/a1-contrasts.csv"].replace(b"-0.370999999999", b"-0.371")
    assert b"ab" in files["tables/a1-letters-1.csv"]


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("patient", {"formula": "score ~ patient * arm"}),
        ("patient", {"formula": "score ~ factor(patient) * arm"}),
        ("number", {"formula": "score ~ number * arm", "test": "anova", "as_written": True}),
    ],
)
def test_an_ids_labels_in_contrasts_reach_no_output(tmp_path, column, keys):
    table = trial(id_column="patient")
    first, second = table[column].unique()[[3, 7]].tolist()
    name = "factor(patient)" if "factor" in keys["formula"] else column
    asked = {
        "compare": {"factor": "arm", "at": {name: first}},
        "contrasts": [
            {"id": "two", "of": {name: {first: 1, second: -1}}},
            {"id": "there", "of": {"arm": {"drug": 1, "placebo": -1}}, "at": {name: [first, second]}},
        ],
    }
    analyses = [{"id": "a", **keys, **asked}]
    text, file, shared = built(tmp_path, table, variables={column: {"type": "id"}}, analyses=analyses)
    assert "SECRET" not in text and f"{first}" not in shared and f"{second}" not in shared
    again = revealed(parse_spec(shared, tmp_path / "s.yaml").spec, read_table(file.data_path, file.spec.data), tmp_path)
    results = (estimate(spec, file.data_path).analyses["a"].answers for spec in (file.spec, again))
    assert len({tuple(row.estimate for row in (*each.contrasts, *each.comparisons)) for each in results}) == 1


ARM = {"arm": {"new": 1, "old": -1}}
SITES = {"site": {"north": 2, "south": -1}}
AWKWARD = [
    {"formula": "y ~ arm * site", "contrasts": [{"id": "a", "of": ARM, "by": "site", "adjust": "holm"}]},
    {"formula": "y ~ x * z", "contrasts": [{"id": "a", "of": {"x": "slope"}, "by": "z"}]},
    {"formula": "y ~ x * log(z) + site", "focus": "z", "contrasts": [{"id": "site", "of": SITES, "margin": 1}]},
    {"formula": "y ~ arm * visit", "subject": "id", "contrasts": [{"id": "a", "of": ARM | {"visit": "linear"}}]},
    {"formula": "y ~ x + arm * visit + (1 | id)", "compare": [{"factor": "arm", "at": {"visit": 2}, "letters": True}]},
    {"formula": "log(z) ~ site", "contrasts": [{"id": "a", "of": SITES, "alternative": "less", "null_value": 1}]},
    {"formula": "y ~ arm * x", "cluster": "id", "contrasts": [{"id": "a", "of": ARM, "by": "x"}]},
    {"formula": "y ~ x", "absorb": "id", "contrasts": [{"id": "a", "of": {"x": "slope"}, "margin": 1}]},
    {"formula": "y ~ arm", "margin": 1},
    {"formula": "y - x ~ 1", "margin": 1},
    {"formula": "y - x ~ 1", "alternative": "less", "null_value": 1},
    {"formula": "y ~ x", "contrasts": [{"id": "x", "of": {"x": {1: 1, 0: -1}}}], "focus": "x"},
    {"formula": "y ~ 0 + site + poly(z, 2)", "contrasts": [{"id": "a", "of": {"z": "slope"}, "by": "z"}]},
]


@pytest.mark.parametrize("seed", range(4 * len(AWKWARD)))
def test_an_awkward_study_is_reported_or_refused(seed):
    data, _ = random_study(seed)
    keys = AWKWARD[seed % len(AWKWARD)] | {"individuals": seed % 3 > 0, "language": ["en", "zh"][seed % 2]}
    uses_id = "id" in keys.values() or "| id" in keys["formula"]
    try:
        result = lmreport.analyze(data if uses_id else data.drop(columns="id"), **keys)
    except lmreport.UserError as error:
        assert all(problem.remedy for problem in error.problems)
        return
    text = prose(result._repr_html_())
    assert "Person" not in text + json.dumps(result.to_dict())
    assert not {"nan", "None", "inf"} & words_in(text.replace("None of", ""))


def test_a_perfect_fit_has_a_value_but_no_test():
    data = pd.DataFrame({"x": np.arange(8.0), "y": 2 * np.arange(8.0) + 1})
    result = lmreport.analyze(data, formula="y ~ x", contrasts={"id": "c", "of": {"x": "slope"}})
    assert "is 2, but the data give it no standard error" in repr(result)
    assert result.findings.empty


def parts_of(tmp_path, data, language="en", **analysis):
    """Page one, Methods and Results."""
    data.to_csv(tmp_path / "d.csv", index=False)
    page = fill(source_of(write_spec(tmp_path / "s.yaml", "d.csv", [analysis], language=language, detail="brief")))
    return [text_of(page, part) for part in ("finding", "methods", "results")]


@pytest.mark.parametrize(("other", "is_beyond"), [("short", True), ("wide", False)])
def test_a_contrast_beyond_the_data_of_a_level_that_it_weighs_says_so(tmp_path, other, is_beyond):
    x = np.tile(np.arange(10.0), 3)
    data = pd.DataFrame({"x": x, "g": np.repeat(["long", "short", "wide"], 10), "y": x + np.sin(np.arange(30))})
    contrast = {"id": "gap", "of": {"g": {"long": 1, other: -1}}, "at": {"x": [8]}}
    finding, _, _ = parts_of(tmp_path, data.query("g != 'short' or x < 6"), formula="y ~ g * x", contrasts=[contrast])
    assert ("taken outside the range of the data" in finding) == is_beyond


def test_a_fit_through_zero_is_cautioned_about_its_intercept_and_not_a_curve(tmp_path):
    data = pd.DataFrame({"x": np.arange(30.0), "y": 50 - np.arange(30) + np.sin(np.arange(30))})
    data.to_csv(tmp_path / "d.csv", index=False)
    page = fill(source_of(write_spec(tmp_path / "s.yaml", "d.csv", [{"formula": "y ~ 0 + x"}])))
    text = " ".join(str(page).split())
    assert "can even reverse a slope’s sign" in text
    assert "curve with the" not in text


def test_a_logged_test_of_non_inferiority_gives_ratios_and_its_own_interval(tmp_path):
    data = published("plantgrowth").query("group != 'trt1'")
    control, treated = (np.log(rows.weight) for _, rows in data.groupby("group"))
    lowest = np.exp(stats.ttest_ind(treated, control, equal_var=False, alternative="greater").confidence_interval().low)
    keys = {"formula": "log(weight) ~ group", "alternative": "greater", "null_value": -0.2231}
    finding, methods, results = parts_of(tmp_path, data, **keys)
    assert "the margin is 0.80" in finding and "against a null value of 0.80" in results
    for text in (finding, results):
        assert "0.2231 on the log scale" in text
        assert f"{lowest:.3f}" in text and "two-sided" not in text.partition("Hedges")[0]
    assert "is a ratio of 0.80" in methods
    assert all("0.80" in text and "对数" in text for text in parts_of(tmp_path, data, "zh", **keys))


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        ({"formula": "log2(y) ~ group", "test": "welch-t"}, "the ratio of geometric means is"),
        ({"formula": "log2(y) ~ group", "subject": "ID"}, "the ratio of geometric means is"),
        ({"formula": "log2(y) ~ 1", "where": {"group": [1]}}, "the geometric mean is"),
    ],
)
def test_any_logged_null_value_is_taken_back(tmp_path, keys, sentence):
    data = published("sleep").assign(y=lambda d: d.extra + 5)
    finding, _, results = parts_of(tmp_path, data, alternative="less", null_value=-1, **keys)
    assert sentence in finding
    assert sentence.replace(" is", " was") in results
    assert all("against a null value of 0.5" in text for text in (finding, results))


def test_a_logged_margin_is_a_ratio_in_the_paper_with_its_interval_in_brackets(spec_of):
    page = fill(source_of(spec_of("plantgrowth", "logged", {"detail": "brief"})))
    assert "±0.2231 on the log scale" in text_of(page, "methods")
    assert "the margins are 0.80" in text_of(page, "methods")
    assert "a ratio of geometric means of 1.102, 90% CI [1.020, 1.190]." in text_of(page, "results")


@pytest.mark.parametrize(
    ("labels", "event"), [((0, 1), "grew "), (("no", "yes"), "grew "), (("little", "much"), "grew “much”")]
)
def test_a_contrast_of_log_odds_names_the_event(tmp_path, labels, event):
    data = published("toothgrowth").assign(grew=lambda d: np.where(d.len > 18, labels[1], labels[0]))
    keys = {"test": "logistic", "formula": "grew ~ supp", "contrasts": [{"id": "c", "of": JUICE}]}
    finding, _, results = parts_of(tmp_path, data, **keys)
    assert f"log odds of {event}" in finding and f"log odds of {event}" in results
    assert "grew =" not in finding


def test_the_coefficients_covariance_is_not_called_v(spec_of):
    text = "".join(prose(fill(source_of(spec_of("plantgrowth", "pooled"))).body).split())
    assert "LVar(" in text and "LVL" not in text


@pytest.mark.parametrize(("language", "words"), [("en", "too large to check"), ("zh", "设计过大")])
def test_an_mmrm_says_when_it_is_too_large_for_the_sandwich(tmp_path, monkeypatch, language, words):
    data = published("fev_data")[:200]
    keys = {"test": "mmrm", "formula": "FEV1 ~ ARMCD * AVISIT", "subject": "USUBJID", "occasion": "AVISIT"}
    assert words not in "".join(parts_of(tmp_path, data, language, **keys))
    monkeypatch.setattr(limits, "WHITENED_CELLS", 10)
    finding, methods, _ = parts_of(tmp_path, data, language, **keys)
    assert words in finding and words in methods


def grown():
    return published("toothgrowth").assign(grew=lambda d: 1 * (d.len > d.groupby("dose").len.transform("median")))


@pytest.mark.parametrize(("language", "words"), [("en", "by assumption"), ("zh", "模型假定")])
@pytest.mark.parametrize(("test", "y"), [("regression", "len"), ("logistic", "grew")])
@pytest.mark.parametrize("sign", "+*")
def test_comparisons_say_when_their_settings_are_alike_by_assumption(tmp_path, language, words, test, y, sign):
    keys = {
        "test": test,
        "formula": f"{y} ~ supp {sign} log(dose)",
        "compare": {"factor": "supp", "at": {"dose": [1, 2]}},
    }
    finding, _, results = parts_of(tmp_path, grown(), language, **keys)
    assert (words in finding) == (words in results) == (sign == "+")


@pytest.mark.parametrize("doses", [[1], [1, 2]])
@pytest.mark.parametrize(
    ("test", "y", "opening"), [("ancova", "len", "In mean len, “VC”"), ("logistic", "grew", "For the probability of")]
)
def test_comparisons_at_chosen_values_come_first_with_their_intervals(tmp_path, test, y, opening, doses):
    keys = {"test": test, "formula": f"{y} ~ supp * dose", "compare": {"factor": "supp", "at": {"dose": doses}}}
    finding, _, results = parts_of(tmp_path, grown(), **keys)
    for text in (finding, results):
        assert text.startswith(opening) and text.count(opening) == 1
        assert text.partition("). ")[0].count("95% CI") >= len(doses)
