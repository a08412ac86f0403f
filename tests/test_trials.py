"""What a trial's paper needs: tipping points, a level of its own, non-inferiority of shares, and the worked page."""

import re

import pandas as pd
import pytest
from exported import source_of, write_spec
from published import ROOT
from pytest import approx
from random_studies import prose
from test_docs import blocks

import lmreport
from lmreport.copying import replace
from lmreport.estimate import estimate
from lmreport.exports.write_up.manuscript import Paragraph, manuscript_of
from lmreport.report.page import Source, fill
from lmreport.spec.file import parse_spec
from lmreport.workflow.leads import Leads
from lmreport.workflow.news import changed_conclusions, moved

FEV = pd.read_csv(ROOT / "tests" / "data" / "fev_data.csv")
LAST = {"id": "last", "of": {"ARMCD": {"TRT": 1, "PBO": -1}}, "at": {"AVISIT": ["VIS4"]}}
MMRM = {"formula": "FEV1 ~ FEV1_BL + ARMCD * AVISIT", "subject": "USUBJID", "occasion": "AVISIT"}


def tipped(data=FEV, contrast=None, **keys):
    return lmreport.analyze(data, **MMRM | {"contrasts": [LAST | (contrast or {})], "tipping_point": "last"} | keys)


def shifts(result):
    return {row["level"]: row["shift"] for row in result.to_dict()["visits"]["tipping_points"]}


def text_of(result):
    return " ".join(prose(result._repr_html_()).split())


def written(source):
    manuscript = manuscript_of(fill(source))
    text = " ".join(re.sub("<[^>]*>", "", block.text) for block in manuscript.blocks if isinstance(block, Paragraph))
    return " ".join(prose(text).split()), [table.name for table in manuscript.tables]


def test_tipping_points_are_those_of_a_search_in_r():
    """From mmrm's fit, with each subject's pull computed from its V, and uniroot."""
    assert shifts(tipped()) == approx({"TRT": -5.4738864, "PBO": 4.4409776}, rel=1e-4)


def test_tipping_points_ignore_the_order_of_rows_and_the_direction_of_the_contrast():
    reverse = {"of": {"ARMCD": {"PBO": 1, "TRT": -1}}}
    assert shifts(tipped(FEV.sample(frac=1, random_state=1), reverse)) == approx(shifts(tipped()), rel=1e-6)


def test_a_visit_may_be_a_number():
    at_four = {"at": {"VISITN": [4]}}
    numbered = tipped(contrast=at_four, formula="FEV1 ~ FEV1_BL + ARMCD * VISITN", occasion="VISITN")
    assert shifts(numbered) == approx(shifts(tipped()), rel=1e-6)


@pytest.mark.parametrize(
    ("contrast", "sign", "words"),
    [
        ({"alternative": "greater", "null_value": -3}, -1, "non-inferiority would no longer be shown"),
        ({"alternative": "less", "null_value": 3}, -1, "non-inferiority would be shown"),
        ({"margin": 9}, 1, "equivalence would no longer be shown"),
        ({"margin": 6}, -1, "equivalence would be shown"),
        ({"margin": 1}, None, "no shift of one arm’s missing values changed the verdict"),
    ],
)
def test_the_shift_runs_against_the_verdict(contrast, sign, words):
    result = tipped(contrast=contrast)
    shift = shifts(result)["TRT"]
    assert (None if pd.isna(shift) else shift / abs(shift)) == sign
    assert words in text_of(result)


def test_a_shift_names_a_transformed_scale():
    assert re.search(r"on average 0\.\d+ in log\(FEV1\)", text_of(tipped(formula="log(FEV1) ~ ARMCD * AVISIT")))


def test_without_missing_values_nothing_tips():
    seen_last = FEV.USUBJID[(FEV.AVISIT == "VIS4") & FEV.FEV1.notna()]
    assert "No value was missing for the tipping-point" in text_of(tipped(FEV[FEV.USUBJID.isin(seen_last)]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tipping_point": "first"}, "none is 'first'"),
        ({"contrast": {"at": {}}}, "at one visit"),
        ({"contrast": {"adjust": "holm"}}, "adjusted together"),
        ({"formula": "FEV1 ~ ARMCD * (AVISIT + SEX)"}, "averages over the levels of 'SEX'"),
        ({"formula": "FEV1 ~ FEV1_BL * AVISIT", "contrast": {"of": {"FEV1_BL": "slope"}}}, "not groups of subjects"),
        ({"split": "SEX"}, "A family has no tipping points"),
    ],
)
def test_a_tipping_point_needs_arms_at_one_visit(keys, message):
    with pytest.raises(lmreport.UserError, match=message):
        tipped(**keys)


def test_subgroups_count_and_weight_subjects():
    result = lmreport.analyze(FEV, **MMRM, contrasts=[LAST], split="RACE").to_dict()
    counts = FEV.dropna(subset="FEV1").groupby("RACE").USUBJID.nunique()
    members = {row["subset"]: row for row in result["family"]}
    assert {race: row["n_subjects"] for race, row in members.items()} == counts.to_dict()
    average = sum(counts[race] * row["estimate"] for race, row in members.items()) / counts.sum()
    assert result["heterogeneity"][0]["average"]["estimate"] == approx(average)


def cured(counts=(30, 70, 35, 65), **keys):
    table = pd.DataFrame({"arm": ["a", "a", "b", "b"], "cured": ["no", "yes"] * 2, "n": counts})
    return lmreport.analyze(table, **{"formula": "~ arm + cured", "count": "n"} | keys)


@pytest.mark.parametrize("counts", [(30, 70, 35, 65), (0, 20, 3, 22), (9, 0, 4, 8)])
@pytest.mark.parametrize(("alternative", "end"), [("greater", "conf_low"), ("less", "conf_high")])
def test_the_test_of_shares_is_at_its_limit_at_the_end_of_the_usual_interval(counts, alternative, end):
    usual = next(size for size in cured(counts).to_dict()["effect_sizes"] if size["name"] == "risk_difference")
    keys = {"alternative": alternative, "null_value": usual[end], "alpha": 0.025, "as_written": True}
    (finding,) = cured(counts, **keys).to_dict()["findings"]
    assert (finding["p_value"], finding[end]) == approx((0.025, usual[end]))


def test_shares_at_the_null_value_give_one_half():
    assert cured(alternative="greater", null_value=-0.05).to_dict()["findings"][0]["p_value"] == approx(0.5)


@pytest.mark.parametrize(
    ("alternative", "null_value", "words"),
    [
        ("greater", -0.2, "A shortfall of 20 percentage points or more was ruled out"),
        ("greater", -0.07, "A shortfall of 7 percentage points or more was not ruled out"),
        ("less", 0.1, "An excess of 10 percentage points or more was ruled out"),
        ("less", 0, "This was not significantly below 0 percentage points"),
    ],
)
def test_verdicts_on_shares(alternative, null_value, words):
    text = text_of(cured(alternative=alternative, null_value=null_value))
    assert words in text
    assert not re.search("Pearson|chi-square|counts expected", text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"alternative": "greater", "null_value": -10}, "10 percentage points as 0.1"),
        ({"null_value": -0.1}, "needs a direction"),
        ({"alternative": "less", "formula": "~ cured"}, "not 2 × 2"),
    ],
)
def test_refusals_of_shares(keys, message):
    with pytest.raises(lmreport.UserError, match=message):
        cured(**keys)


def test_an_analysis_keeps_its_own_level(tmp_path):
    """R's t.test gives p = 0.0606 and, at 90%, the interval 0.468 to 6.932."""
    analysis = {"formula": "len ~ supp", "as_written": True}
    data = str(ROOT / "analyses" / "data" / "toothgrowth.csv")
    source = source_of(write_spec(tmp_path / "a.yaml", data, [analysis, analysis | {"alpha": 0.1}]))
    usual, own = (each.findings[0] for each in source.results.analyses.values())
    assert (usual.significant, own.significant) == (False, True)
    assert (own.conf_low, own.conf_high) == approx((-6.932, -0.468), abs=1e-3)
    first, second = (prose(section.parts["finding"]) for section in fill(source).sections)
    assert "95%" in first and "90%" not in first
    assert "90%" in second and "95%" not in second and "This analysis tests at" in second
    text, _ = written(source)
    assert "In analysis 2, the significance level was α = .10." in text
    assert "Unless stated otherwise, the significance level was α = .05." in text


def test_a_table_of_models_has_one_level(tmp_path):
    analyses = [{"formula": "y ~ x"}, {"formula": "y ~ x + z", "alpha": 0.1}]
    with pytest.raises(lmreport.UserError, match="all columns of a table share one level"):
        source_of(write_spec(tmp_path / "a.yaml", "a.csv", analyses, tables=[{"id": "t", "models": ["a1", "a2"]}]))


def test_the_index_has_the_margin_in_the_unit_of_the_estimate(tmp_path):
    (tmp_path / "t.csv").write_text("arm,cured,n\na,no,30\na,yes,70\nb,no,35\nb,yes,65\n")
    analysis = {"formula": "~ arm + cured", "count": "n", "alternative": "greater", "null_value": -0.2}
    source = source_of(write_spec(tmp_path / "a.yaml", "t.csv", [analysis]))
    lead = Leads("a1", source.spec, source.results).overview().lead
    assert (lead.estimate.value, lead.null.value) == approx((-5, -20))
    assert written(source)[1] == ["a1-counts-crossed"]


def test_a_new_level_is_news():
    def results(is_significant, **keys):
        finding = {"kind": "term", "term": "x", "p_value": 0.04, "significant": is_significant}
        return {"alpha": 0.05, "analyses": {"a": {"findings": [finding]}}, **keys}

    both = results(True), results(False, own_alphas={"a": 0.025})
    assert [(change.kind, change.alpha) for change in changed_conclusions(*both)] == [("not_significant", "0.025")]
    assert [(change.kind, change.analysis, change.new) for change in moved(*both)] == [("alpha", "a", "0.025")]


def test_worked_page():
    page = "docs/studies/trial.md"
    file = parse_spec(blocks(page, "yaml")[0], ROOT / "analyses" / "trial.yaml")
    source = Source("trial", file.spec, estimate(file.spec, file.data_path))
    text, tables = written(source)
    for quoted in ("3 patients", "5.0 percentage points, 95% CI [1.6, 8.4]", "5.39 percentage points"):
        assert quoted in text and quoted in (ROOT / page).read_text(encoding="utf-8")
    assert "one-sided 97.5% CI [1.6, ∞)" in text
    assert "with a margin of 3 percentage points" in text
    assert "TRUE" not in text
    assert "95.00%" not in prose(fill(source).body)
    counts = [name for name in tables if re.search("inclusion|attendance", name)]
    assert counts == ["primary-inclusion", "primary-attendance-crossed"]
    captions = {table.name: table.grid.caption for table in manuscript_of(fill(source)).tables}
    assert not any("Based on" in captions[name] for name in counts)
    assert any("Based on" in caption for caption in captions.values())
    chinese, _ = written(replace(source, spec=file.spec.model_copy(update={"language": "zh"})))
    assert "临界点" in chinese
