"""The steps of `prepare`: their numbers, their slips, and what a report says of them."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from exported import ROOT
from prepared import one_file_each, problem_of, results_of, study, text_of, trials
from ruamel.yaml import YAML

import lmreport
from lmreport.errors import UserError
from lmreport.spec.file import parse_spec

MEAN = {"test": "one-sample-t", "formula": "rt ~ 1", "as_written": True}
PAIRED = {"formula": "rt ~ condition", "subject": "participant"}
CELLS = {"average": {"of": ["rt"], "by": ["participant", "condition"]}}
EXAMPLE = ROOT / "analyses" / "exam_anxiety.yaml"


def first(spec):
    return results_of(spec)["analyses"]["a1"]


def test_the_example_has_the_numbers_of_r_and_psych():
    found = results_of(EXAMPLE)
    steps = found["preparation"]["steps"]
    assert [(step["excluded"], step["unknown"]) for step in steps[1:4]] == [(10, 0), (5, 3), (20, 0)]
    score = steps[4]["reliability"]
    assert [score["estimate"], score["conf_low"], score["conf_high"]] == pytest.approx(
        [0.83244210482, 0.795567068852, 0.864619561281], rel=1e-9
    )
    assert score["item_rest"] == pytest.approx(
        [0.63303949591, 0.530614814943, 0.651460213998, 0.633217096194, 0.636623070453, 0.541294815498], rel=1e-9
    )
    assert found["analyses"]["groups"]["headline"]["statistic"] == pytest.approx(-3.5291331102, rel=1e-9)


def test_the_example_accounts_for_everyone():
    text = text_of(EXAMPLE)
    assert "260 participants · 10 participants excluded: did not finish the questionnaire · 250 participants" in text
    assert "We excluded 5 participants (2.0% of 250; under 18), keeping those for which age ≥ 18." in text
    assert "We also excluded 3 participants for which a missing value left that open." in text
    assert "the mean of q1, q2, 6 − q3, q4, 6 − q5, and q6, given at least 5 of them" in text


@pytest.mark.parametrize(("items", "opposed"), [("a, b, c", ["c"]), ("c, a, b", ["c"]), ("a, b, 6 - c", [])])
def test_an_item_that_runs_against_the_others_is_named(tmp_path, items, opposed):
    rng = np.random.default_rng(2)
    answers = np.clip(np.round(3 + rng.normal(size=(80, 1)) + rng.normal(0, 0.6, (80, 3))), 1, 5)
    data = {"a": answers[:, 0], "b": answers[:, 1], "c": 6 - answers[:, 2]}
    analyses = [{"formula": "score ~ 1"}, {"formula": "a ~ 1"}]
    spec = study(tmp_path, data, analyses, prepare=[{"derive": {"score": f"row_mean({items})"}}])
    with_score, without = (
        [c["names"][1:] for c in analysis["cautions"] if c["code"] == "opposed_item"]
        for analysis in results_of(spec)["analyses"].values()
    )
    assert (with_score, without) == ([opposed] if opposed else [], [])
    assert ("In the score score, c runs against the other items" in text_of(spec)) == bool(opposed)


@pytest.mark.parametrize("seed", range(3))
def test_steps_agree_with_pandas_in_any_order_of_rows_and_files(tmp_path, seed):
    data = trials(seed)
    data.loc[[3, 40], "rt"] = np.nan
    kept = data[data.correct & (data.rt > 400)]
    means = kept.groupby(["participant", "condition"]).rt.mean().unstack().dropna()
    steps = [{"keep": "correct & rt > 400"}, CELLS]
    shuffled = data.sample(frac=1, random_state=seed)
    for source in ("data.csv", one_file_each(tmp_path, shuffled)):
        found = results_of(study(tmp_path, shuffled, PAIRED, data=source, prepare=steps))
        assert found["analyses"]["a1"]["headline"]["estimate"] == pytest.approx((means.hard - means.easy).mean())
        rule = found["preparation"]["steps"][0]
        assert rule["left"] == {"rows": len(kept), "people": kept.participant.nunique()}
        assert rule["excluded"] + rule["unknown"] + len(kept) == found["preparation"]["read"]["rows"] == 96
        assert rule["unknown"] == (data.correct & data.rt.isna()).sum()


def test_a_missing_value_is_not_said_to_fail_a_list(tmp_path):
    data = {"rt": [1, 2, 4, 8, 9], "site": ["a", "a", "b", "c", None]}
    step = results_of(study(tmp_path, data, MEAN, prepare=[{"keep": 'site %in% c("a", "b")'}]))["preparation"]["steps"][
        0
    ]
    assert (step["excluded"], step["unknown"]) == (1, 1)


def test_missing_codes_apply_before_the_steps_and_not_again(tmp_path):
    data = {"before": [10, 20, 30, -9, 15, 12], "rt": [1, 11, 33, 5, 99, 12]}
    steps = [{"derive": {"rt": "rt - before", "twice": "2 * rt"}}]
    source = {"path": "data.csv", "missing": [-9]}
    found = first(study(tmp_path, data, MEAN, data=source, prepare=steps, variables={"rt": {"missing": [99, 0]}}))
    assert (found["n"], found["headline"]["estimate"]) == (4, (-9 - 9 + 3 + 0) / 4)


@pytest.mark.parametrize(
    "step", [{"keep": "age >= 18"}, {"derive": {"old": "age > 40"}}, {"average": {"of": ["age", "rt"], "by": "pair"}}]
)
def test_a_likely_missing_code_stops_a_step(tmp_path, step):
    data = {"age": [*range(20, 50), 999, 999], "rt": np.sqrt(np.arange(32)), "pair": np.arange(32) // 2}
    assert "`missing: [999]`" in problem_of(study(tmp_path, data, MEAN, prepare=[step])).remedy
    assert first(study(tmp_path, data, MEAN, prepare=[{"keep": "age != 999"}, step]))["n"] in (15, 30)
    assert first(study(tmp_path, data, MEAN, prepare=[step], variables={"age": {"missing": []}}))["n"] in (16, 32)


def test_a_value_that_its_levels_lack_stops_a_step(tmp_path):
    data = {"q": [1, 2, 3, 9, 2, 1], "rt": [1, 2, 4, 8, 9, 3]}
    variables = {"q": {"levels": [1, 2, 3]}}
    for step in ({"derive": {"rt": "9 - q"}}, {"keep": "q > 1"}, {"derive": {"rt": "ifelse(q == 1, 0, rt)"}}):
        problem = problem_of(study(tmp_path, data, MEAN, prepare=[step], variables=variables))
        assert (problem.line, problem.cause) == (5, "Column 'q' holds '9', which its `levels` lack.")
    for step in ({"keep": "q < 4"}, {"derive": {"rt": "ifelse(q == 9, NA, rt)"}}):
        assert first(study(tmp_path, data, MEAN, prepare=[step], variables=variables))["n"] == 5


def test_a_second_download_is_not_one_more_participant(tmp_path):
    source = one_file_each(tmp_path, trials())
    (tmp_path / "raw" / "SecretA (1).csv").write_bytes((tmp_path / "raw" / "SecretA.csv").read_bytes())
    assert "is a copy of 'raw/SecretA.csv'" in problem_of(study(tmp_path, None, MEAN, data=source)).cause


def test_text_in_rows_that_are_left_out_does_no_harm(tmp_path):
    data = {"status": [*["real"] * 5, "preview"], "rt": [1, 2, 3, 4, 6, "test"], "x": [2, 1, 4, 3, 5, "asdf"]}
    steps = [{"keep": 'status == "real"'}, {"derive": {"rt": "rt * 2"}}]
    assert first(study(tmp_path, data, {"formula": "rt ~ x", "test": "regression"}, prepare=steps))["n"] == 5


def test_a_slip_has_its_line(tmp_path):
    trials().to_csv(tmp_path / "data.csv", index=False)
    lines = ["data: data.csv", "prepare:", "  - keep: rt > 0", "  - derive:", "      a: rt + 1", "      b: {}"]
    lines += ["analyses:", "  - id: a", "    formula: rt ~ 1", "    where: {}"]
    for rules, line, words in [
        (("rt / (trial - 1)", "rt > 0"), 6, "divides by zero in row 2 and 11 more"),
        (("rt", 'group == "Old"'), 10, "Did you mean 'old'?"),
        (("rt", "rt < 5"), 10, "None of the 96 rows meets the rule"),
        (("rt +", "rt > 0"), 6, "ends where a value should follow"),
        (("rt", "trail > 1"), 10, "Did you mean 'trial'?"),
    ]:
        (tmp_path / "s.yaml").write_text("\n".join(lines).format(*rules))
        problem = problem_of(tmp_path / "s.yaml")
        assert (problem.line, words in str(problem)) == (line, True), problem


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{keep: a > 1, derive: {b: a}}", "in one step"),
        ("{reason: young}", "does nothing"),
        ("{derive: {s: row_mean(a, b)}}", "Put quotes around the rule"),
        ("{kepe: a > 1}", "Did you mean 'keep'?"),
        ("{join: {path: x.csv}}", "`by` is missing"),
    ],
)
def test_a_malformed_step(tmp_path, step, words):
    with pytest.raises(UserError, match=re.escape(words)):
        parse_spec(f"data: d.csv\nprepare: [{step}]\nanalyses: [{{id: a, formula: y ~ 1}}]", tmp_path / "s.yaml")


def test_like_labels_stop_a_rule_that_would_miss_one(tmp_path):
    data = {"rt": [1, 2, 4, 8, 9], "sex": ["F", "F", "f", "M", "M"]}
    problem = problem_of(study(tmp_path, data, MEAN, prepare=[{"keep": 'sex == "F"'}]))
    assert (problem.file, problem.line) == ("data.csv", 4)
    assert first(study(tmp_path, data, MEAN, prepare=[{"keep": 'sex %in% c("F", "f")'}]))["n"] == 3


def test_only_constant_columns_come_through_an_average(tmp_path):
    between = {"formula": "rt ~ group * condition", "subject": "participant"}
    assert first(study(tmp_path, trials(), between, prepare=[CELLS]))["n"] == 24
    problem = problem_of(study(tmp_path, trials(), {"formula": "rt ~ trial", "test": "regression"}, prepare=[CELLS]))
    assert "'trial' varies within the cells" in problem.cause


def test_a_row_is_named_where_a_user_finds_it(tmp_path):
    data = trials()
    data.loc[[19, 21], "rt"] += 9000
    analysis = {"formula": "rt ~ group", "test": "anova", "as_written": True}
    assert "The average that begins with row 19 of the data" in text_of(
        study(tmp_path, data, analysis, prepare=[CELLS])
    )
    data.loc[21, "rt"] = 0
    files = one_file_each(tmp_path, data)
    assert "Row 5 of file 3 (in the order of their names)" in text_of(study(tmp_path, None, analysis, data=files))
    zero = problem_of(study(tmp_path, None, analysis | {"formula": "log(rt) ~ group"}, data=files))
    assert "in row 7 of 'raw/SecretC.csv'" in zero.cause


@pytest.mark.parametrize(
    ("analysis", "changes", "test"),
    [
        (PAIRED, {}, "paired-t"),
        (PAIRED | {"formula": "rt ~ condition * group"}, {}, "repeated-anova"),
        (PAIRED | {"where": {"correct": ["TRUE"], "trial": [1, 2, 3, 4, 5, 6]}}, {"where": None}, "paired-t"),
        ({"formula": "rt ~ group", "where": "trial > 2"}, {"where": None}, "welch-t"),
        ({"formula": "rt ~ group * condition"}, {"subject": "participant"}, "repeated-anova"),
    ],
)
def test_the_offered_average_gives_a_valid_analysis(tmp_path, analysis, changes, test):
    with pytest.raises(UserError) as raised:
        results_of(study(tmp_path, trials(), analysis))
    message = str(raised.value)
    assert ("remove `where`" in message) == ("where" in changes)
    assert ("`subject: participant`" in message) == ("subject" in changes)
    pasted = YAML(typ="safe").load(re.search("`(prepare: .*?)`", message)[1])
    found = first(study(tmp_path, trials(), analysis | changes, **pasted))
    assert (found["test"], found["n"]) == (test, 12 if test == "welch-t" else 24)


JOIN = {"path": "people.csv", "by": "participant"}
BY_AGE = {"formula": "rt ~ age", "test": "regression"}
FOUR = {"participant": ["01", "02", "03", "04"], "rt": [1, 3, 2, 7]}


def joined(folder, people, **keys):
    (folder / "people.csv").write_text(people)
    return study(folder, FOUR, BY_AGE, prepare=[{"join": JOIN | keys}])


def test_a_joined_file_is_read_in_its_own_way(tmp_path):
    found = results_of(joined(tmp_path, "participant;age\n4;7,5\n3;2,5\n9;1\n2;3,5\n1;1,5\n"))
    assert [row["estimate"] for row in found["analyses"]["a1"]["coefficients"]] == pytest.approx([-0.5, 1])
    assert found["preparation"]["steps"][0]["unused"] == 1


@pytest.mark.parametrize(
    ("people", "words"),
    [
        ("participant,age\n1,5\n2,6\n2,7\n3,1\n4,2\n", "participant '2' stands twice in 'people.csv', in rows 3 and 4"),
        ("participant,age\n1,5\n2,6\n4,2\n", "participant '03', in row 4, has no match in 'people.csv'."),
        ("Participant,age\n1,5\n", "Did you mean 'Participant'?"),
        ("participant,age,rt\n1,5,1\n2,6,1\n3,1,1\n4,2,1\n", "Both the data and 'people.csv' have a column 'rt'"),
        ("participant,age\n4,5\n3,6\n2,7\n1,old\n", "people.csv:5: Column 'age' holds 'old'"),
    ],
)
def test_slips_of_a_join(tmp_path, people, words):
    assert words in str(problem_of(joined(tmp_path, people)))


def test_rows_without_a_match_may_stay(tmp_path):
    spec = joined(tmp_path, "participant,age\n1,5\n2,6\n4,2\n", unmatched="missing")
    assert first(spec)["rows"]["dropped"] == {"age": 1}
    assert "That file had no match for 1 participant." in text_of(spec)


def test_files_whose_columns_differ_are_named(tmp_path):
    source = one_file_each(tmp_path, trials())
    odd = tmp_path / "raw" / "SecretA.csv"
    odd.write_text(odd.read_text().replace("rt", "RT"))
    cause = problem_of(study(tmp_path, None, MEAN, data=source)).cause
    assert "'raw/SecretA.csv' differ from those of 'raw/SecretB.csv': it lacks 'rt' and adds 'RT'" in cause


def test_files_of_one_name_go_by_their_folders(tmp_path):
    for site, values in {"lund": "1\n2\n4", "oslo": "5\n6\n9"}.items():
        (tmp_path / site).mkdir()
        (tmp_path / site / "d.csv").write_text(f"rt\n{values}\n")
    found = first(study(tmp_path, None, {"formula": "rt ~ site"}, data={"path": "*/d.csv", "combine": "site"}))
    assert [group["levels"] for group in found["groups"]] == [["lund/d"], ["oslo/d"]]


def test_derived_columns_can_be_stacked(tmp_path):
    wide = {"a": [1, 2, 3, 4], "b": [3, 3, 8, -1], "age": [20, 30, 40, 55]}
    stack = {"columns": ["a", "later"], "names_to": "time", "values_to": "rt", "subject": "who"}
    keys = {"prepare": [{"derive": {"later": "2 * b"}}, {"stack": stack}], "variables": {"b": {"missing": [-1]}}}
    found = first(study(tmp_path, wide, {"formula": "rt ~ time", "subject": "who"}, **keys))
    assert found["headline"]["estimate"] == pytest.approx((5 + 4 + 13) / 3)
    assert (
        "count each row of the file several times"
        in problem_of(study(tmp_path, wide, {"formula": "age ~ 1"}, **keys)).cause
    )
    assert first(study(tmp_path, wide, {"formula": "age ~ 1", "where": 'time == "a"'}, **keys))["n"] == 4


def test_the_unit_of_times_comes_through_an_average(tmp_path):
    data = {"who": list("aabbcc"), "rt": ["0:30:00", "1:30:00", "2:00:00", "2:00:00", "5:00:00", "7:00:00"]}
    found = results_of(study(tmp_path, data, MEAN, prepare=[{"average": {"of": "rt", "by": "who"}}]))
    assert (found["analyses"]["a1"]["headline"]["estimate"], found["data"]["reading"]["units"]) == (3, {"rt": "hours"})


def test_people_who_go_with_their_trials_are_counted(tmp_path):
    steps = [{"keep": 'participant != "SecretB"', "reason": "withdrew"}, {"keep": "trial > 2"}, CELLS]
    text = text_of(study(tmp_path, trials(), PAIRED, prepare=steps))
    assert "We excluded 1 participant (8.3% of 12; withdrew)" in text


def test_a_long_flow_goes_on_in_another_figure(tmp_path):
    steps = [{"keep": f"rt != {value}"} for value in trials().rt[:9]]
    text = text_of(study(tmp_path, trials(), MEAN, prepare=steps))
    assert "From the rows read to those analysed, continued." in text
    assert "Analysed · 87 rows]" in text


def test_rules_and_steps_in_python():
    data = trials()
    model = lmreport.fit("rt ~ condition", data, where='group == "old" & trial > 2')
    assert model.n == 36
    result = lmreport.analyze(data, prepare=[{"keep": "correct", "reason": "errors"}, CELLS], **PAIRED)
    assert result.n == 24
    assert result.preparation.steps[0].excluded == (~data.correct).sum()
    assert "excluded: errors" in result._repr_html_()
    speed = lmreport.fit("speed ~ 1", data, prepare=[{"derive": {"speed": "1000 / rt"}}])
    assert speed.coefficients.estimate[0] == pytest.approx((1000 / data.rt).mean())
    assert "where trial > 2" in repr(lmreport.analyze(pd.DataFrame(data), where="trial > 2", **MEAN))


def test_a_spec_without_steps_does_not_load_them(tmp_path):
    spec = study(tmp_path, trials(), MEAN)
    code = f"import exported, pathlib, sys; exported.files_of(pathlib.Path({str(spec)!r}), 'html'); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "tests", capture_output=True, text=True, check=True)
    assert "lmreport.render" in run.stdout
    assert "lmreport.preparation" not in run.stdout


def test_a_sum_that_lacks_items_says_how_often(tmp_path):
    data = {"a": [1, 2, None, None, 5, 3], "b": [2, None, 3, None, 4, 3], "c": [1, 2, 4, 4, 5, 2]}
    rules = {"total": "row_sum(a, b, c, at_least = 2)", "whole": "row_sum(a, b, c)"}
    rules["mean"] = "row_mean(a, b, c, at_least = 2)"
    text = text_of(study(tmp_path, data, [{"formula": f"{name} ~ 1"} for name in rules], prepare=[{"derive": rules}]))
    told = re.findall(r"In (\d) of the 6 rows, the sum for (\w+) counted a missing item as 0", text)
    assert told == [("2", "total")] * 2  # in the section on preparing, and in the Methods
