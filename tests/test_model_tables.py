"""Models side by side: nesting, the tests of steps, rows, and what may be compared."""

import json

import numpy as np
import pandas as pd
import pytest
from exported import files_of, write_spec
from random_studies import prose
from scipy import stats
from tabled import DATA, OVER_VISITS, each, model, table_of

import lmreport
from lmreport.spec.file import parse_spec
from lmreport.workflow.changes import differences, parse_results
from lmreport.workflow.stages import _estimation_key

RATE = "visits ~ x + offset(log(time))"


def words(table):
    return " ".join(repr(table).split())


@pytest.mark.parametrize(
    ("first", "second", "obstacle"),
    [
        ("y ~ x", "y ~ x + patchy", "other_rows"),
        (model("y ~ x", where="visit < 3"), model("y ~ x + z", where="visit > 2"), "other_rows"),  # of one size
        ("y ~ x", "fanned ~ x + z", "other_response"),
        (model("days ~ x", test="poisson"), model("days ~ x + z", test="negative-binomial"), "other_family"),
        (model("rare ~ x", test="regression"), "rare ~ x + z", "other_family"),
        ("y ~ x", model("y ~ x + z", weights="time"), "other_weights"),
        (model(RATE, test="poisson"), model("visits ~ x + z", test="poisson"), "other_offset"),
        ("level ~ x + (1 | unit)", model("level ~ x + z", **OVER_VISITS), "other_dependence"),
        ("y ~ x", "y ~ z + site", "not_nested"),
        ("y ~ x", "y ~ I(x + z / 10000) + site", "not_nested"),
        ("level ~ x + (1 | unit)", model("level ~ x + z", as_written=True), "not_nested"),
        ("y ~ x + z", "y ~ total + I(x - z)", "same_space"),
        ("y ~ x + site", model("y ~ x", absorb="site"), "same_space"),
        ("y ~ x", model("y ~ x", absorb="site", cluster="ward"), "absorbed_effects"),
        ("level ~ (1 | unit)", model("level ~ (x | unit)", cluster="ward"), "clustered_variances"),
        ("total ~ x", "total ~ x + z", "perfect_fit"),
    ],
)
def test_a_step_without_a_test_says_why(first, second, obstacle):
    table = table_of([first, second])
    assert table.to_dict()["findings"] == []
    assert list(table.steps.obstacle) == [obstacle]
    assert "No test compares Model 2 with Model 1: " in prose(table._repr_html_())


@pytest.mark.parametrize(
    ("smaller", "larger", "versus"),
    [
        ("y ~ total", model("y ~ x + z"), "y ~ I(x + z)"),
        ("y ~ poly(x, 2)", model("y ~ x + I(x^2) + z"), "y ~ x + I(x^2)"),
        (model("y ~ x", absorb="site"), model("y ~ x * site"), "y ~ x + site"),
        ("y ~ x + site", model("y ~ x + z", absorb="site"), "y ~ x"),
        ("fanned ~ z", model("fanned ~ z + x"), "fanned ~ z"),
        ("level ~ x + (1 | ward)", model("level ~ x + arm + (1 | ward)"), "level ~ x + (1 | ward)"),
        ("level ~ (1 | ward:unit)", model("level ~ x + (1 | unit)"), "level ~ (1 | unit)"),
        ("level ~ x + (1 | unit)", model("level ~ x + (x | unit)"), "level ~ x + (1 | unit)"),
    ],
)
def test_a_step_is_the_test_of_versus_however_the_models_are_written(smaller, larger, versus):
    (found,) = table_of([smaller, larger]).to_dict()["findings"]
    findings = lmreport.analyze(DATA, versus=versus, **larger).to_dict()["findings"]
    (expected,) = [finding for finding in findings if finding["kind"] == "versus"]
    assert found["method"] == expected["method"]
    assert [found["p_value"], *found["df"]] == pytest.approx([expected["p_value"], *expected["df"]], rel=1e-6)


def test_a_number_lies_inside_its_own_categories():
    (found,) = table_of([model("y ~ dose", test="regression"), model("y ~ factor(dose)", test="anova")]).to_dict()[
        "findings"
    ]
    line = np.sum((DATA.y - np.polyval(np.polyfit(DATA.dose, DATA.y, 1), DATA.dose)) ** 2)
    means = np.sum((DATA.y - DATA.groupby("dose").y.transform("mean")) ** 2)
    assert found["statistic"] == pytest.approx((line - means) / means * (len(DATA) - 3))


def test_each_model_is_tested_against_the_nearest_that_is_nested():
    steps = table_of(["y ~ x + z + site", "y ~ x", "y ~ x + z", "y ~ x + site"]).steps
    assert list(zip(steps.reference, steps.larger, strict=True)) == [("m1", "m1"), ("m2", "m3"), ("m2", "m4")]


def test_a_t_test_is_a_step_from_one_mean():
    table = table_of(["y ~ 1", model("y ~ arm", alternative="greater")])
    new, old = (DATA.y[DATA.arm == arm] for arm in ("new", "old"))
    assert table.findings.p_value[0] == pytest.approx(stats.ttest_ind(old, new, equal_var=False).pvalue)
    assert "the test and the interval of arm: old are one-sided" in words(table)


@pytest.mark.parametrize(
    "own",
    [
        model("y ~ arm", margin=0.5),
        model("y ~ x", null_value=0.3, alternative="less"),
        model("I(exp(2 * y)) ~ arm", where="unit < 5", alternative="greater"),
        model("y ~ visit", subject="unit", where={"visit": [1, 2]}),
        model("y ~ 1", null_value=1),
        model("fanned ~ x + z"),
        model("days ~ x + z", test="poisson"),
        model("rare ~ x + arm"),
        model("level ~ x + (1 | unit)", df_method="kenward-roger"),
    ],
    ids=lambda own: own["formula"],
)
def test_a_column_has_the_intervals_of_its_findings(own):
    rows = table_of([own, "time ~ x"]).to_dict()["models"][0]["coefficients"]
    findings = [each for each in lmreport.analyze(DATA, **own).to_dict()["findings"] if each["estimate"] is not None]
    assert findings
    for finding in findings:
        (row,) = [row for row in rows if row["estimate"] == pytest.approx(finding["estimate"])]
        fields = ("conf_low", "conf_high", "p_value")
        assert [row[field] for field in fields] == pytest.approx([finding[field] for field in fields])


def test_the_differences_of_skewed_groups_are_bootstrapped_too():
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"g": np.repeat(list("abc"), [8, 20, 60]), "y": np.exp(1.5 * rng.normal(size=88))})
    column = table_of(["y ~ 1", "y ~ g"], data).to_dict()["models"][1]
    asked = lmreport.analyze(data, formula="y ~ g", contrasts=[{"id": "c", "of": {"g": {"a": -1, "c": 1}}}])
    assert column["errors"] == "bootstrap"
    assert column["coefficients"][2]["conf_low"] == pytest.approx(asked.contrasts.conf_low[0])


def test_a_term_that_one_cluster_decides_has_no_interval_and_no_step():
    table = table_of(each("y ~ x", "y ~ x + alone", cluster="ward"), DATA.assign(alone=(DATA.ward == 0).map(str)))
    assert table.to_dict()["models"][1]["coefficients"][2]["conf_low"] is None
    assert list(table.steps.obstacle) == ["undefined"]


def test_levels_line_up_and_each_model_shows_its_own_reference():
    models = [model("y ~ site", where={"site": ["b", "c"]}), "y ~ 0 + site", "y ~ x:site + site + x + total + z"]
    lines = [line.split() for line in repr(table_of(models)).splitlines()]
    a, b = (next(line for line in lines if line[:1] == [level]) for level in "ab")
    assert (a[2], b[1]) == ("Reference", "Reference")
    assert float(a[1].replace("−", "-")) == pytest.approx(DATA.y[DATA.site == "a"].mean(), abs=0.01)
    assert ["z", "Aliased"] in lines


def test_a_mixture_says_each_scale_and_compares_no_aic_across_them():
    models = ["y ~ x", "y ~ x + z", "cured ~ x", "cured ~ x + z", model(RATE, test="poisson")]
    text = words(table_of(models, controls=["z"], intercept=False))
    assert "Estimates Coefficients Coefficients Odds ratios Odds ratios Rate ratios x " in text
    assert "Adjusted for z No Yes No Yes No" in text
    assert "AIC, among Models 1 and 2" in text
    assert "AIC, among Models 3 and 4" in text


def test_other_rows_are_said_and_leave_nothing_comparable():
    table = table_of(["y ~ x", "y ~ x + patchy"])
    assert list(table.cautions.code) == ["drifting_rows"]
    assert "(not comparable)" in words(table)
    assert not any(line.startswith("AIC ") and line[4] == " " for line in repr(table).splitlines())


def test_the_order_of_rows_and_the_units_do_not_matter():
    models = ["y ~ total", "y ~ x + z + patchy:site"]
    other = DATA.sample(frac=1, random_state=1).assign(x=lambda d: d.x * 1e6 + 1e9, y=lambda d: d.y / 1e4)
    first, second = (table_of(models, data, same_rows=True).findings.p_value[0] for data in (DATA, other))
    assert first == pytest.approx(second, rel=1e-7)


def test_a_paired_test_gives_up_whole_pairs():
    chosen = {"visit": [1, 2]}
    table = table_of([model("y ~ visit", subject="unit", where=chosen), model("y ~ patchy")], same_rows=True)
    whole = DATA[DATA.visit < 3].groupby("unit").patchy.count() == 2
    assert list(table.models.n) == [2 * whole.sum()] * 2


def shared_study(folder, **keys):
    DATA.to_csv(folder / "d.csv", index=False)
    tables = [
        {"id": "one", "models": ["a1", "a2"], "same_rows": True, "labels": ["<b>crude", "=1+1"]},
        {"id": "two", "models": ["a2", "a3"], "same_rows": True},
    ]
    analyses = each("y ~ x", "y ~ x + patchy", "y ~ x + patchy + gappy", "y ~ z")
    return write_spec(folder / "s.yaml", "d.csv", analyses, tables=tables, detail="brief", **keys)


@pytest.mark.parametrize("steps", [[], [{"keep": "time > 1.1"}]])
def test_same_rows_holds_for_the_analyses_themselves_and_is_in_their_methods(tmp_path, steps):
    files = files_of(shared_study(tmp_path, prepare=steps), "html")
    results = json.loads(files["results.json"])
    kept = DATA[DATA.time > 1.1] if steps else DATA
    common = kept.dropna()
    assert [analysis["n"] for analysis in results["analyses"].values()] == [len(common)] * 3 + [len(kept)]
    slope = np.polyfit(common.x, common.y, 1)[0]
    assert results["analyses"]["a1"]["findings"][0]["estimate"] == pytest.approx(slope)
    page = files["s.html"].decode()
    assert f"we excluded {len(kept) - len(common)} that lacked a value of patchy or gappy" in page
    assert "<b>crude" not in page


def test_the_exports_hold_the_table(tmp_path):
    files = files_of(shared_study(tmp_path, language="zh"), "csv", "latex", "docx", "values")
    (tmp_path / "t.csv").write_bytes(files["tables/two-models.csv"])
    rows = pd.read_csv(tmp_path / "t.csv")
    table = json.loads(files["results.json"])["tables"]["two"]
    slope = table["models"][1]["coefficients"][1]
    assert list(rows[rows.iloc[:, 1] == "x"].iloc[1, [3, 5, 6]]) == pytest.approx(
        [slope[k] for k in ("estimate", "conf_low", "conf_high")], rel=1e-14
    )
    assert rows.iloc[-1, -1] == pytest.approx(table["findings"][0]["p_value"], rel=1e-14)
    assert "比较对象" in files["tables/two-models.tex"].decode()
    values = next(content for name, content in files.items() if name.endswith("values.tex")).decode()
    assert "two.models.a3.coefficients.gappy.conf_low" in values
    assert "two.findings.a3-vs-a2.p" in values


def test_diff_names_the_table(tmp_path):
    content = files_of(shared_study(tmp_path), "json")["results.json"]
    old, new = parse_results(content, "old"), parse_results(content, "new")
    new["tables"]["two"]["models"][1]["coefficients"][1]["estimate"] += 1
    assert [str(each).partition(":")[0] for each in differences(old, new)] == [
        "two, models, a3, coefficients, x, estimate"
    ]


SPEC = """data: d.csv
analyses:
  - {id: a, formula: y ~ x}
  - {id: b, formula: y ~ x + z}
  - {id: ranks, formula: y ~ arm, test: mann-whitney}
  - {id: first, formula: ~ x + arm, test: describe}
  - {id: matrix, formula: ~ x + y + z, test: pearson}
  - {id: sites, formula: y ~ x, split: site}
tables:
  - {id: fine, models: [a, b]}
  - """


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("{id: t, models: [a, rank]}", "No analysis has the id 'rank'. Did you mean 'ranks'?"),
        ("{id: t, models: [a, a]}", "`models` lists 'a' twice."),
        ("{id: t, models: a}", "`models` must list at least 2."),
        ("{id: A, models: [a, b]}", "The id 'A' is already used on line 3."),
        ("{id: fine, models: [a, b]}", "The id 'fine' is already used on line 10."),
        ("{id: t, models: [a, ranks]}", "The test of 'ranks' is 'mann-whitney', which has no coefficients"),
        ("{id: t, models: [a, first]}", "The test of 'first' is 'describe'"),
        ("{id: t, models: [a, matrix]}", "The test of 'matrix' is 'pearson'"),
        ("{id: t, models: [a, sites]}", "'sites' is a family of models"),
        ("{id: t, models: [a, b], labels: [one]}", "`labels` lists 1, and `models` 2."),
        ("{id: t, models: [a, b], controls: [y]}", "No model of this table has the predictor 'y'."),
        ("{id: t, models: [a, b], same_row: true}", "Did you mean 'same_rows'?"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(tmp_path, table, message):
    with pytest.raises(lmreport.UserError) as error:
        parse_spec(SPEC + table, tmp_path / "s.yaml")
    (problem,) = error.value.problems
    assert message in str(problem)
    assert problem.line == 11


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (["y ~ x", "~ arm + site"], "The test of 'm2' is 'chi-square'"),
        ([model("y ~ x", where="visit < 3"), model("y ~ x", where="visit > 2")], "No row can be used by all"),
        (["y ~ arm + x", model("y ~ x", where={"arm": "new"})], "'m1' cannot be fitted to the rows that the models"),
    ],
)
def test_what_only_the_data_show_is_refused_too(models, message):
    with pytest.raises(lmreport.UserError, match=message):
        table_of(models, same_rows=True)


def test_only_what_changes_a_number_refits(tmp_path):
    def key(table):
        return _estimation_key(parse_spec(SPEC + table, tmp_path / "s.yaml").spec)

    plain = key("{id: t, models: [a, b]}")
    assert key("{id: t, models: [a, b], title: Both, labels: [A, B], controls: z}") == plain
    assert plain not in (key("{id: t, models: [b, a]}"), key("{id: t, models: [a, b], same_rows: true}"))


def test_a_model_names_the_where_that_it_takes_on_from_another(tmp_path):
    DATA.to_csv(tmp_path / "d.csv", index=False)
    analyses = [*each("y ~ x"), model("y ~ x + z", where="visit < 3"), *each("y ~ z")]
    tables = [{"id": "both", "models": ["a1", "a2"], "same_rows": True}, {"id": "apart", "models": ["a1", "a3"]}]
    spec = write_spec(tmp_path / "s.yaml", "d.csv", analyses, tables=tables, detail="brief")
    text = prose(files_of(spec, "html")["s.html"].decode())
    assert text.count("This limited the analysis to rows where visit < 3.") == 1
    assert text.count("These results are for the rows where visit < 3, since the models") == 2  # a1, and its table
    assert "Model 2 is for the rows where visit < 3, and all models use the same rows." in text
