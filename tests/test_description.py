"""Table 1. Expected values come from exact arithmetic, or from Python's own statistics."""

import csv
import io
import json
import math
import statistics

import numpy as np
import pandas as pd
import pytest
from exported import files_of, write_spec
from pytest import approx
from snapshots import readable

import lmreport
from lmreport.errors import UserError

TRIAL = pd.DataFrame(
    {
        "arm": ["a"] * 6 + ["b"] * 6 + [None],
        "age": [31, 45, 38, 52, 47, None, 40, 58, 49, 61, 55, 44, 70],
        "sex": list("fffmmffmmmmff"),
        "site": list("xxyyzzxxxxyzx"),
        "smoker": [0, 0, 0, 1, 1, 0, 1, 1, 1, 0, None, 1, 0],
    }
)
VISITS = pd.DataFrame(
    {
        "patient": np.repeat(["Ann", "Bob", "Cyd", "Dee", "Eve", "Flo"], [4, 1, 2, 1, 3, 2]),
        "visit": [1, 2, 3, 4, 1, 1, 2, 1, 1, 2, 3, 1, 2],
        "arm": ["a", None, None, None, "a", "a", "a", "b", "b", "b", "b", "b", "b"],
        "age": [30, 30, 30, 30, 40, None, 50, 20, 25, None, None, 60, 60],
        "score": np.arange(13.0) * 1.5,
    }
)


def described(data, formula, **keys):
    return lmreport.analyze(data, test="describe", formula=formula, **keys)


def rows(result, table, term):
    return [row for row in result.to_dict()[table] if row["term"] == term]


def difference(result, term):
    return result.standardized_differences.set_index("term").estimate[term]


def text(result):
    return readable(result._repr_html_()).replace("\xa0", " ")


def refused(data, formula, **keys):
    with pytest.raises(UserError) as caught:
        described(data, formula, **keys)
    return str(caught.value)


def test_each_variable_uses_all_its_own_values():
    result = described(TRIAL, "~ age + sex", by="arm")
    overall, first, second = rows(result, "summaries", "age")
    ages = [31, 45, 38, 52, 47]
    assert (first["n"], first["n_missing"], second["n"], overall["n"]) == (5, 1, 6, 11)
    assert (first["mean"], first["sd"]) == approx((statistics.mean(ages), statistics.stdev(ages)))
    quartiles = statistics.quantiles([40, 58, 49, 61, 55, 44], method="inclusive")
    assert [second[name] for name in ("lower_quartile", "median", "upper_quartile")] == approx(quartiles)
    assert [row["count"] for row in rows(result, "shares", "sex")] == [6, 6, 4, 2, 2, 4]
    assert (result.n, result.n_dropped) == (12, 1)
    assert "We excluded 1 of 13 observations because of missing data (arm)." in text(result)


def test_standardized_differences_of_two_groups():
    result = described(TRIAL, "~ age + sex + site + smoker", by="arm")
    first, second = [31, 45, 38, 52, 47], [40, 58, 49, 61, 55, 44]
    spread = math.sqrt((statistics.variance(first) + statistics.variance(second)) / 2)
    assert difference(result, "age") == approx((statistics.mean(second) - statistics.mean(first)) / spread)
    assert difference(result, "sex") == approx(math.sqrt(1 / 2))
    assert difference(result, "smoker") == approx((4 / 5 - 1 / 3) / math.sqrt((2 / 9 + 4 / 25) / 2))
    p, q = np.array([1 / 3, 1 / 3]), np.array([1 / 6, 1 / 6])
    covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
    assert difference(result, "site") == approx(math.sqrt((p - q) @ np.linalg.solve(covariance, p - q)))


def test_several_groups_give_the_largest_difference_and_several_tables():
    data = pd.DataFrame(
        {"g": np.repeat(list("abcdefg"), 3), "x": np.repeat([5, 0, 1, 2, 3, 2, -4], 3) + [-1.5, 0, 1.5] * 7}
    )
    result = described(data, "~ x", by="g")
    assert rows(result, "standardized_differences", "x") == [{"term": "x", "estimate": approx(6), "pair": ["a", "g"]}]
    assert "by g, continued" in text(result)


def test_groups_without_a_common_category_lie_infinitely_far_apart():
    data = pd.DataFrame({"g": list("aaaabbbb"), "kind": list("xxyyzzzz"), "same": ["k"] * 8, "flat": [2.5] * 8})
    result = described(data, "~ kind + same + flat", by="g")
    assert result.standardized_differences.estimate.tolist() == [math.inf, 0, 0]
    assert "∞: two groups have no value in common." in text(result)


def test_skew_within_groups_chooses_the_median_unless_the_spec_chooses():
    even = np.linspace(-1, 1, 40)
    data = pd.DataFrame(
        {"g": ["a"] * 36 + ["b"] * 4, "skewed": np.exp(4 * even[::-1]), "apart": np.r_[even[:36], 50:54]}
    )
    assert described(data, "~ skewed + apart", by="g").characteristics.form.tolist() == ["median", "mean"]
    assert described(data, "~ skewed + apart", summary="mean").characteristics.form.tolist() == ["mean", "mean"]
    chosen = described(data, "~ skewed + apart", by="g", summary={"apart": "both"})
    assert chosen.characteristics.form.tolist() == ["median", "both"]
    assert "skewed, median (Q1, Q3)" in text(chosen)
    assert "skewness beyond" not in text(chosen)


def test_codes_are_counted_unless_they_are_declared_amounts():
    data = TRIAL.assign(stage=[1, 2, 3] * 4 + [1])
    page = text(described(data, "~ smoker + stage"))
    assert "smoker: 1, n (%) | 6 (50.0%)" in page
    assert "stage, n (%)" in page
    assert "stage, mean (SD)" in text(described(data, "~ stage", variables={"stage": {"type": "numeric"}}))


def test_listed_levels_that_nobody_has():
    variables = {"sex": {"levels": ["m", "f", "other"]}, "arm": {"levels": ["a", "b", "c"]}}
    result = described(TRIAL, "~ sex", by="arm", variables=variables)
    assert [(row["level"], row["count"]) for row in rows(result, "shares", "sex")[:3]] == [
        ("m", 6),
        ("f", 6),
        ("other", 0),
    ]
    assert difference(result, "sex") == approx(math.sqrt(1 / 2))
    assert "No one in this sample is in the group c." in text(result)
    assert described(TRIAL, "~ sex", where={"sex": "f"}, variables=variables).shares.level.tolist() == ["f"]


def test_a_subject_counts_once():
    result = described(VISITS, "~ age", by="arm", subject="patient")
    assert result.sizes.n.tolist() == [6, 3, 3]
    assert result.summaries["mean"].tolist() == approx([37.5, 40, 35])
    assert "The sample comprised 6 patients" in text(result)
    assert "Ann" not in text(result) + json.dumps(result.to_dict())


def test_long_data_do_not_pass_silently():
    assert "subject: patient" in refused(VISITS, "~ age")
    assert "'score' changes between the rows of one 'patient'" in refused(VISITS, "~ score", subject="patient")
    assert described(VISITS, "~ score", where={"visit": 1}).sizes.n.tolist() == [6]
    first = [{"derive": {"start": "group_first(score, patient)"}}]
    assert described(VISITS, "~ start", subject="patient", prepare=first).summaries["mean"][0] == approx(8.75)
    assert text(described(VISITS, "~ age", as_written=True)).count("the 13 rows come from 6 patients") == 2


def test_an_id_of_clusters_is_no_sign_of_repeated_people():
    data = TRIAL.assign(site_id=TRIAL.site)
    assert described(data, "~ age").cautions.code.tolist() == ["counts_rows"]
    assert described(data.assign(patient=range(13)), "~ age").cautions.empty
    assert "subject: patient" in refused(VISITS.assign(id=range(13)), "~ age")


def test_subjects_in_several_groups_have_no_overall_column():
    result = described(VISITS, "~ score", by="visit", subject="patient")
    assert result.sizes.n.tolist() == [6, 4, 2, 1]
    assert "Overall" not in text(result)
    assert "Groups with too few values take no part" in text(result)
    restarting = pd.DataFrame({"mouse": [1, 2, 3] * 2, "diet": list("aaabbb"), "mass": [20.5, 21, 22, 25, 26, 27]})
    assert "between: diet" in refused(restarting, "~ mass", by="diet")
    for keys in ({}, {"subject": "mouse"}):
        assert described(restarting, "~ mass", by="diet", between="diet", **keys).sizes.n.tolist() == [6, 3, 3]


def test_counts_give_the_table_of_the_cases_in_any_order():
    counts = [3, 0, 1, 2, 5, 1, 1, 4, 0, 2, 1, 7, 2]
    formula = "~ age + sex + site + smoker"
    cases = described(TRIAL.loc[TRIAL.index.repeat(counts)].sample(frac=1, random_state=1), formula, by="arm")
    counted = described(TRIAL.assign(k=counts), formula, by="arm", count="k")
    for table in ("sizes", "summaries", "shares", "standardized_differences"):
        pd.testing.assert_frame_equal(getattr(counted, table), getattr(cases, table))


def test_dates_get_their_median():
    data = pd.DataFrame({"seen": ["2024-01-01", "2024-01-11", "2024-01-21", "2024-01-31", "2024-03-01"]})
    assert "seen, median (Q1, Q3) | 2024-01-21 (2024-01-11, 2024-01-31)" in text(described(data, "~ seen"))


@pytest.mark.parametrize("values", [[f"Secret {k}" for k in range(13)], ["Secret about my own health", *[None] * 12]])
def test_free_text_is_refused_unquoted(values):
    data = TRIAL.assign(remark=values)
    for message in (refused(data, "~ age + remark"), refused(data, "~ age", by="remark")):
        assert "free text" in message
        assert "Secret" not in message


def test_small_groups_give_individuals_away():
    data = TRIAL.assign(arm=TRIAL.arm.fillna("c"))
    assert described(data, "~ age", by="arm").cautions.code.tolist() == ["shows_individuals"]
    assert "individuals: false" in refused(data, "~ age", by="arm", individuals=False)


@pytest.mark.parametrize(
    ("formula", "keys", "words"),
    [
        ("age ~ arm", {}, "name the groups with the key 'by'"),
        ("~ age * arm", {}, "does not suit"),
        ("~ age + arm", {"by": "arm"}, "Remove it from the formula"),
        ("~ patient", {}, "is an id"),
        ("~ age", {"by": "patient"}, "is an id"),
        ("~ age", {"by": "amr"}, "no column 'amr'"),
        ("~ age", {"weights": "score"}, "'weights' does not apply"),
        ("~ age", {"adjust": "fdr"}, "'adjust' does not apply"),
        ("~ age", {"summary": {"aeg": "mean"}}, "not a variable of the formula"),
        ("~ arm", {"summary": {"arm": "mean"}, "subject": "patient"}, "no mean or median"),
    ],
)
def test_mistakes(formula, keys, words):
    assert words in refused(VISITS, formula, **keys)


def test_the_files_hold_numbers_and_named_values(tmp_path):
    TRIAL.to_csv(tmp_path / "trial.csv", index=False)
    analyses = [{"test": "describe", "formula": "~ age + site", "by": "arm"}]
    files = files_of(write_spec(tmp_path / "trial.yaml", "trial.csv", analyses), "csv", "values", "latex")
    table = list(csv.DictReader(io.StringIO(files["tables/a1-description.csv"].decode("utf-8-sig"))))
    assert float(table[1]["SD"]) == approx(statistics.stdev([31, 45, 38, 52, 47]), rel=1e-14)
    assert [table[-1][name] for name in ("Category", "Group", "Count")] == ["z", "b", "1"]
    assert "42.6~(8.2)" in files["tables/a1-description.tex"].decode()
    assert "{a1.summaries.age-in-a.mean}{42.6}" in files["values.tex"].decode()


def test_the_methods_count_the_people_who_are_left(tmp_path):
    data = {"patient": list("aabbccddeeffgg"), "arm": [*"xxxxxxyyyyyy", None, None]}
    pd.DataFrame(data | {"age": np.repeat([31, 45, 38, 52, 47, 40, 58], 2)}).to_csv(tmp_path / "d.csv", index=False)
    entry = {"test": "describe", "formula": "~ age", "by": "arm", "subject": "patient"}
    page = files_of(write_spec(tmp_path / "s.yaml", "d.csv", [entry]), "html")["s.html"].decode()
    assert "The description rests on 12 observations of 6 patients." in readable(page)
