"""The exported R scripts are run, and the numbers in their objects compared with results.json."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import unsound
from exported import ROOT, awkward_study, files_of, write_spec
from random_studies import ANALYSES
from saved_files import weight_by

from lmreport.spec.file import read_spec

pytestmark = pytest.mark.skipif(not shutil.which("Rscript") and "CI" not in os.environ, reason="R is not installed")

EXAMPLES = sorted((ROOT / "analyses").glob("*.yaml"))
EXACT, OPTIMIZED, SIMULATED = 1e-6, 2e-4, 2e-2  # R's Tukey quantile has about eight digits
ITERATED, INTEGRATED = 2e-5, 3e-3  # R differences the likelihood of a model with random terms for its errors
TABLES = ("coefficients", "terms", "means", "comparisons", "predictions", "variance_components", "lack_of_fit")
TABLES += ("thresholds", "ratios", "average_effects")
MODELS = ("simple_regression", "regression", "factorial", "ancova", "repeated", "mixed", "mmrm", "outcome")


def run_in_r(specs, folder):
    """For each spec, our results and R's."""
    jobs, ours = [], {}
    for spec in specs:
        files, script = files_of(spec, "r"), folder / f"{spec.stem}.R"
        script.write_bytes(files[script.name])
        ours[spec.stem] = json.loads(files["results.json"])["analyses"]
        arguments = [str(read_spec(spec).data_path), str(spec)]
        jobs.append({"script": str(script), "arguments": arguments, "out": f"{script}.json"})
    (folder / "jobs.json").write_text(json.dumps(jobs))
    command = ["Rscript", Path(__file__).with_name("run_scripts.R"), folder / "jobs.json"]
    subprocess.run(command, check=True, timeout=300, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    return {name: (found, json.loads((folder / f"{name}.R.json").read_bytes())) for name, found in ours.items()}


def disagreements(ours, theirs):
    if "error" in theirs:
        yield theirs["error"]
        return
    for name, analysis in ours.items():
        if "collected" in analysis:  # a family
            own = [row["p_value"] for row in analysis["family"]]
            if own != pytest.approx([row["p_value"] for row in theirs["analyses"][name]["family"]], rel=20 * EXACT):
                yield f"{name}: the members' p values"
            continue
        pairs = list(paired_rows(analysis, theirs["analyses"][name]))
        assert pairs or analysis["family"] == "perfect" or theirs["analyses"][name].get("unrepeated") == "all"
        for table, row, other in pairs:
            for field, value in other.items():
                tolerance = tolerance_for(analysis, table, row, field)
                if field in row and tolerance and not is_close(row[field], value, tolerance, row, field):
                    yield f"{name} {table}.{field}: {row[field]} here, {value} in R"


def paired_rows(analysis, theirs):
    assert theirs["n"] == analysis["n"]
    if analysis["family"] in ("description", "correlation_matrix"):
        yield from paired_listed(analysis, theirs)
        return
    if "unrepeated" in theirs or "by_logistf" in theirs:
        rows = theirs.get("by_logistf") or theirs.get("coefficients", [])
        yield from (("by_package", row, other) for row, other in zip(analysis["coefficients"], rows, strict=bool(rows)))
    if "unrepeated" in theirs:
        return
    for table in ("headline", "versus"):
        if table in analysis and analysis["family"] != "perfect":
            yield table, analysis[table], theirs[table]
    if "fit" in theirs:
        yield "fit", analysis["fit"], theirs["fit"]
    for table in TABLES:
        is_optional = (
            table in ("coefficients", "terms") and "coefficients" not in theirs and analysis["family"] != "repeated"
        )
        if table in analysis and not is_optional and (table, analysis["family"]) != ("coefficients", "repeated"):
            key = {"terms": "statistic", "lack_of_fit": "statistic", "variance_components": "sd"}.get(table, "estimate")
            both = (in_order(rows, key) for rows in (analysis[table], theirs[table]))
            yield from ((table, row, other) for row, other in zip(*both, strict=True))
    yield from paired_findings(analysis, theirs)
    yield from paired_contrasts(analysis, theirs)


def paired_listed(analysis, theirs):
    """Of a Table 1 or a correlation matrix, whose rows R has in the same order."""
    others = {row["term"]: row for row in theirs.get("findings", [])}
    theirs = theirs | {"findings": [others[row["term"]] for row in analysis["findings"]]}
    for table in ("summaries", "shares", "standardized_differences", "correlations", "findings"):
        for row, other in zip(analysis.get(table, []), theirs.get(table, []), strict=True):
            assert row["term"] == other["term"]
            names = other.keys() - {"term", "group", "level"} - ({"mean"} if "date_origin" in row else set())
            yield table, row, {name: other[name] for name in names}


def paired_findings(analysis, theirs):
    """Without the object `findings`, they are the tests that the other tables hold."""
    safeguard = analysis.get("safeguard", {})
    if safeguard and analysis["family"] in MODELS:
        assert "sound" in theirs
    for table, findings in (("findings", analysis["findings"]), ("sound", safeguard.get("sound", []))):
        others = {row["term"]: row for row in theirs.get(table, [])}
        for row in findings if others else ():
            is_repeated = analysis["family"] == "outcome" or not row["method"].endswith("likelihood-ratio")
            if is_repeated and row["kind"] != "contrast":
                other = others.pop(row["term"])
                numbers = {name: other[name] for name in other.keys() - {"term"} if row.get(name) is not None}
                *tested, last_df = row["df"] if row["df"] and row["symbol"] != "χ²" else [None]
                yield table, row | {"df": last_df, "is_joint": sum(tested) > 1}, numbers
        assert not others


def paired_contrasts(analysis, theirs):
    """With a safeguard, the script also has the contrasts that the findings do not rest on."""
    safeguard = analysis.get("safeguard", {})
    tables = {"contrast_tests": analysis.get("contrasts", [])}
    if safeguard.get("is_applied") and analysis["family"] in MODELS:
        tables["contrasts_as_written"] = [row for row in safeguard["written"] if row["kind"] == "contrast"]
    elif safeguard and not safeguard["is_applied"]:
        tables["sound_contrasts"] = [row for row in safeguard["sound"] if row["kind"] == "contrast"]
    for table, rows in tables.items():
        for row in rows:
            (other,) = (each for each in theirs[table] if each["term"] == row["term"])
            fields = ("estimate", "std_error", "p_value", "conf_low", "conf_high")
            yield table, row | {"df": None}, {name: other.get(name) for name in fields}


def in_order(rows, key):
    """R names and orders the rows in its own way."""
    known = (row for row in rows if row.get(key) is not None)
    return sorted(known, key=lambda row: (float(f"{row[key]:.7g}"), row.get("conf_low") or 0))


def tolerance_for(analysis, table, row, field):
    """None where R is known to answer another question; docs/exports.md lists these."""
    if row.get("adjust") == "dunnett" and field in ("p_value", "conf_low", "conf_high"):
        return SIMULATED if (row["df"] or 0) % 1 == 0 or analysis["test"] in ("mixed", "mmrm") else None
    if row.get("method") in ("bootstrap", "simulated") and field in ("p_value", "conf_low", "conf_high"):
        return 5 * SIMULATED
    if analysis["family"] == "outcome":
        return tolerance_for_outcome(analysis, table)
    if analysis["test"] not in ("mixed", "mmrm"):
        return EXACT
    if analysis["fit"]["singular"] and field not in ("estimate", "sd", "sigma", "log_likelihood"):
        return None
    is_approximate = table == "terms" and row["df"] > 1 and analysis["settings"]["df_method"] == "satterthwaite"
    is_approximate |= row.get("is_joint", False) and row["method"] == "satterthwaite"
    return None if is_approximate and field in ("p_value", "den_df", "df") else OPTIMIZED


def tolerance_for_outcome(analysis, table):
    if "variance_components" in analysis:
        return INTEGRATED
    return OPTIMIZED if analysis["test"] in ("negative-binomial", "ordinal") or table == "by_package" else ITERATED


def is_close(ours, theirs, tolerance, row, field):
    if ours is None or theirs is None:
        return ours is theirs
    if field.startswith("p_"):  # a small p magnifies the error of its statistic; at few df, R has Tukey p to 1e-6
        return ours == pytest.approx(
            theirs, rel=20 * tolerance, abs={"dunnett": 1e-3, "tukey": 1e-6}.get(row.get("adjust"), 0)
        )
    scale = row.get("std_error") or 1e-2
    return np.allclose(ours, theirs, rtol=tolerance, atol=tolerance * scale)


def tidy_frame():
    rng, subject = np.random.default_rng(7), np.repeat(np.arange(23), 3)
    n = len(subject)
    x, z = rng.normal(size=n).round(1), rng.uniform(1, 5, n)
    y = x + 2 * rng.normal(size=23)[subject] + rng.normal(size=23)[subject] * z + rng.normal(size=n)
    columns = {"id": subject + 1, "visit": np.tile([1, 2, 3], 23), "arm": np.where(subject % 2, "new", "old")}
    columns |= {"site": rng.choice(["B", "a", "c"], n), "x": x, "z": z, "w": rng.uniform(1, 3, n), "k": subject % 5}
    frame = pd.DataFrame(columns | {"y": (y + 2 * (columns["site"] == "a")).round(1)})
    frame.loc[4, "y"] = np.nan
    return frame


def every_option(folder):
    tidy_frame().to_csv(folder / "options.csv", index=False)
    more = [
        ("regression", "y ~ x", {"alternative": "less", "null_value": 2}),
        ("regression", "y ~ x * arm + z", {"standard_errors": "hc3", "sum_of_squares": 2, "versus": "y ~ z"}),
        ("ancova", "y ~ x + site", {"standard_errors": "hc3", "sum_of_squares": 1, "compare": ["site"]}),
        ("regression", "y ~ x", {"standard_errors": "hc3", "weights": "w", "predict": [{"x": 1, "w": 2}]}),
        ("regression", "y ~ log(z) * factor(visit)", {"compare": ["visit"], "predict": [{"z": 2, "visit": 3}]}),
        ("welch-anova", "y ~ site", {"compare": ["site"]}),
        ("wilcoxon", "z ~ visit", {"subject": "id", "where": {"visit": [1, 3]}, "alternative": "greater"}),
        ("mann-whitney", "z ~ arm", {"null_value": 0.5}),
        ("spearman", "z ~ w", {"where": {"id": [1, 3, 4]}}),
        ("repeated-anova", "y ~ visit * arm", {"subject": "id", "compare": [{"factor": "arm", "by": "visit"}]}),
        ("mixed", "y ~ site * x + (1 | id)", {"sum_of_squares": 2}),
        ("mixed", "y ~ arm * visit + (1 | id)", {"sum_of_squares": 1}),
        ("mixed", "y ~ site + x + (1 | id)", {"sum_of_squares": 1, "weights": "w"}),
        ("mixed", "y ~ x + (site || id)", {"weights": "w", "versus": "y ~ x + (1 | id)"}),
    ]
    analyses = [{"test": test, "formula": formula, **keys} for test, formula, keys in [*ANALYSES, *more]]
    for analysis in analyses:  # the ids repeat
        analysis["as_written"] = "subject" not in analysis and analysis["test"] != "mixed"
    return write_spec(folder / "options.yaml", "options.csv", analyses, alpha=0.1)


def robust_errors(folder):
    frame = tidy_frame().assign(block=lambda rows: rows.k + 5 * (rows.arm == "new"), pair=lambda rows: rows.id // 2)
    frame.assign(again=(frame.id + 1) // 2, age=frame.id * 7 % 31).to_csv(folder / "robust.csv", index=False)
    asked = {"compare": ["site"], "versus": "y ~ x"}
    at = {"predict": [{"x": 1, "site": "a"}]}
    analyses = [
        {"formula": "y ~ x * site", "cluster": "id", **asked, **at},
        {"formula": "y ~ x * site", "cluster": "id", "weights": "w", "sum_of_squares": 2, **asked},
        {"formula": "y ~ x + site", "cluster": "id", "standard_errors": "cr1", "sum_of_squares": 1, **asked},
        {"formula": "y ~ x + site", "standard_errors": "hc2", "weights": "w", "as_written": True, **asked, **at},
        {"formula": "y ~ x", "cluster": "k", "alternative": "greater", "null_value": 0.5},
        {"formula": "y ~ site * z", "cluster": "arm"},
        {"formula": "y ~ 0 + site + x", "as_written": True},
        {"formula": "y ~ x + I(x^2) + k", "cluster": "id"},
        {"formula": "y ~ x + I(x^2) + k", "sum_of_squares": 1, "as_written": True},
        {"formula": "y ~ arm * (x + I(x^2))", "cluster": "id"},
        {"formula": "y ~ arm * poly(x, 2)", "sum_of_squares": 2, "as_written": True},
        {"formula": "y ~ x + site", "absorb": ["id", "visit"], **asked},
        {"formula": "y ~ x + site", "absorb": ["id", "visit"], "cluster": "pair", **asked},
        {"formula": "y ~ x + site", "absorb": ["id", "visit"], "cluster": "id", "weights": "w"},
        {"formula": "y ~ x + visit", "absorb": ["id"], "cluster": "id", "standard_errors": "cr1"},
        {"formula": "y ~ x + site", "absorb": ["id", "k"], "standard_errors": "classical"},
        {"formula": "y ~ x + site", "absorb": ["k"], "standard_errors": "hc2"},
        {"formula": "y ~ x + site", "absorb": ["k"], "standard_errors": "hc3"},
        {"formula": "y ~ x + arm:visit", "absorb": ["id", "visit"], "cluster": "id", "standard_errors": "cr1"},
        {"formula": "y ~ x * visit", "absorb": ["id", "visit"], "cluster": "id"},
        {"formula": "y ~ x + site + (1 | id)", "cluster": "pair", "weights": "w", "compare": ["site"]},
        {"formula": "y ~ x + arm + (1 | again)", "between": "arm", "as_written": True},
        {"formula": "y ~ arm * visit", "subject": "again", "between": "arm", "as_written": True},
        {"formula": "y ~ age + arm * visit", "subject": "id", "compare": ["visit"], "as_written": True},
        {"formula": "y ~ arm + factor(block)", "compare": ["arm"], "as_written": True},
    ]
    yield write_spec(folder / "robust.yaml", "robust.csv", analyses)


def safeguards(folder):
    studies = {
        unsound.small_arm_varies_more: [
            {"formula": "y ~ x * arm", "compare": ["arm"], "versus": "y ~ x", "predict": [{"x": 1, "arm": "k1"}]},
            {"formula": "y ~ x + arm", "as_written": True, "compare": ["arm"]},
            {"test": "anova", "formula": "y ~ arm", "compare": ["arm"], "predict": [{"arm": "k1"}]},
        ],
        unsound.trials: [
            {"formula": "y ~ condition + (1 | who)", "compare": ["condition"], "versus": "y ~ 1 + (1 | who)"}
        ],
        unsound.words: [{"formula": "y ~ condition + (1 | who) + (1 | item)", "compare": ["condition"]}],
        unsound.patients: [
            {"formula": "y ~ arm * condition + (condition | who) + (1 | item)", "compare": ["arm"]},
        ],
        unsound.visits: [{"formula": "y ~ age + arm * visit", "subject": "who", "compare": ["visit"]}],
        unsound.cells_of_mice: [{"formula": "y ~ diet + (1 | mouse)", "versus": "y ~ 1 + (1 | mouse)"}],
        unsound.four_mice_that_look_alike: [{"formula": "y ~ diet + (1 | mouse)", "compare": ["diet"]}],
        unsound.split_plot_in_two_blocks: [{"formula": "y ~ till * cv + (1 | block/till)", "compare": ["till"]}],
        unsound.panel: [
            {"formula": "y ~ law", "absorb": ["unit", "year"]},
        ],
    }
    for make, analyses in studies.items():
        make().to_csv(folder / f"{make.__name__}.csv", index=False)
        yield write_spec(folder / f"{make.__name__}.yaml", f"{make.__name__}.csv", analyses)
    few = {"formula": "invest ~ value", "cluster": "firm", "standard_errors": "cr1"}
    yield write_spec(folder / "firms.yaml", str(ROOT / "tests" / "data" / "grunfeld.csv"), [few])


def test_r_repeats_robust_errors_absorbed_effects_and_both_tests_of_each_safeguard(tmp_path):
    outcomes = run_in_r([*robust_errors(tmp_path), *safeguards(tmp_path)], tmp_path)
    assert [f"{name}: {found}" for name, both in outcomes.items() for found in disagreements(*both)] == []
    analyses = [analysis for ours, _ in outcomes.values() for analysis in ours.values()]
    assert len({analysis["safeguard"]["kind"] for analysis in analyses if "safeguard" in analysis}) == 10


def every_kind_of_file(folder):
    frame = tidy_frame().fillna(-99).assign(arm=lambda rows: rows.arm.map({"new": "新药", "old": "对照"}))
    days = pd.Timestamp("2024-01-20") + pd.to_timedelta(frame.index, "D")
    frame["dose"], frame["z"] = frame.visit / 2, frame.z * 1000
    typed = frame.assign(day=days.strftime("%d/%m/%Y"), site=" " + frame.site, z=frame.z.map("{:_.2f}".format))
    table = typed.to_csv(sep=";", decimal=",", index=False).replace(".", ",").replace("_", ".")
    (folder / "gbk.csv").write_text(f"导出\n\n{table}\nA note\n", encoding="gbk")
    frame["day"] = days
    frame.to_csv(folder / "utf16.tsv", sep="\t", index=False, encoding="utf-16")
    frame.set_index(["id", "visit"]).to_excel(folder / "sheet.xlsx", sheet_name="试验", startrow=2)  # merges the ids
    coded = frame.assign(site=frame.site.map({"B": 3, "a": 1, "c": 2}), day=days.date)
    labels = {"site": {1: "a", 2: "c", 3: "B"}}
    pyreadstat.write_sav(coded, folder / "spss.sav", variable_value_labels=labels)
    pyreadstat.write_dta(coded, folder / "stata.dta", variable_value_labels=labels)
    analyses = [
        {
            "formula": "y ~ arm + z + day",
            "where": {"site": ["a", "B"]},
            "predict": [{"arm": "新药", "z": 9, "day": "2024-02-01"}],
        },
        {"test": "anova", "formula": "y ~ site + dose"},
        {"formula": "y ~ dose", "subject": "id"},
    ]
    for name in ("gbk.csv", "utf16.tsv", "sheet.xlsx", "spss.sav", "stata.dta"):
        data = {"path": name, "missing": [-99]} | ({"encoding": "gbk"} if name == "gbk.csv" else {})
        yield write_spec((folder / name).with_suffix(".yaml"), data, analyses, as_written=True)
    frame.pivot(index="id", columns="visit", values="z").add_prefix("week ").to_csv(folder / "wide.csv", index=False)
    stack = {"columns": ["week 3", "week 1", "week 2"], "names_to": "visit", "values_to": "z", "subject": "row"}
    yield write_spec(
        folder / "wide.yaml", {"path": "wide.csv", "stack": stack}, [{"formula": "z ~ visit", "subject": "row"}]
    )


def files_with_more_than_data(folder):
    frame = tidy_frame().dropna()[["arm", "site", "y"]]
    rows = frame.to_csv(index=False, header=False)
    heads = {
        "qualtrics": 'arm,site,y\nWhich arm?,"Which\nsite?",How well?\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3),
        "joined": f"A title\narm,site,y\n\n,,kg\n{rows}arm,site,y",
    }
    for name, head in heads.items():
        (folder / f"{name}.csv").write_text(f"{head}\n{rows}")
        data = {"path": f"{name}.csv"} | ({"skip_rows": [4]} if name == "joined" else {})
        yield write_spec(folder / f"{name}.yaml", data, [{"formula": "~ arm + site"}, {"formula": "y ~ arm"}])
    monkey = pd.DataFrame([["arm", "Rate", None], ["Response", "site", "y"], *frame.to_numpy()])
    monkey.insert(0, "id", ["Respondent ID", None, *range(len(frame))])
    monkey.to_excel(folder / "monkey.xlsx", header=False, index=False)
    yield write_spec(folder / "monkey.yaml", "monkey.xlsx", [{"formula": "`Rate - y` ~ arm + `Rate - site`"}])
    (folder / "replicates.csv").write_text("WT,,KO,\n10,12,13,15\n11,9,12,16\n8,,14,\n")
    stack = {"columns": ["KO", "WT"], "names_to": "line", "values_to": "y"}
    yield write_spec(folder / "replicates.yaml", {"path": "replicates.csv", "stack": stack}, [{"formula": "y ~ line"}])


def files_with_units(folder):
    frame = tidy_frame().dropna()[["y", "z", "k", "visit"]]
    seconds = frame.visit.map({1: 5400, 2: 43200, 3: 129600})
    analyses = [
        {"formula": "y ~ time + share"},
        {"test": "anova", "formula": "y ~ time + dose", "where": {"time": ["01:30:00", "36:00:00"]}},
    ]
    variables = {"time": {"unit": "min"}}
    clock = frame.visit.map({1: "1:30 AM", 2: "12:00:00", 3: "1 days 12:00:00"})
    typed = frame.assign(time=clock, share=frame.z.map("{:.1%}".format), dose=(5 * frame.k).map("{}%".format))
    typed.to_csv(folder / "units.csv", index=False)
    yield write_spec(folder / "units_csv.yaml", "units.csv", analyses, variables=variables)
    book = openpyxl.Workbook()
    book.active.append(["y", "time", "share", "dose"])
    for number, row in enumerate(zip(frame.y, seconds / 86400, frame.z, frame.k / 20, strict=True), 2):
        book.active.append(row)
        for column, shown in zip("BCD", ["h:mm:ss", "0.0%", "0%"], strict=True):
            book.active[f"{column}{number}"].number_format = shown
    book.save(folder / "units.xlsx")
    yield write_spec(folder / "units_xlsx.yaml", "units.xlsx", analyses, variables=variables)
    spss = frame.assign(time=seconds, share=frame.k * 31 * 86400 + 13e9 // 86400 * 86400, dose=frame.k, n=frame.k + 1)
    pyreadstat.write_sav(spss, folder / "units.sav", variable_format={"time": "TIME8", "share": "MOYR8"})
    weight_by(folder / "units.sav", len(spss.columns))
    data = {"path": "units.sav", "weight_cases": True}
    yield write_spec(folder / "units_spss.yaml", data, analyses, variables=variables)
    stata = frame.assign(time=seconds * 1000.0, share=frame.k + 770.0, dose=frame.k)
    pyreadstat.write_dta(stata, folder / "units.dta", variable_format={"time": "%tcHH:MM:SS", "share": "%tm"})
    yield write_spec(folder / "units_stata.yaml", "units.dta", analyses, variables=variables)


def test_r_skips_the_same_rows_and_reads_the_same_units(tmp_path):
    outcomes = run_in_r([*files_with_more_than_data(tmp_path), *files_with_units(tmp_path)], tmp_path)
    assert len(outcomes) == 8
    assert [f"{name}: {found}" for name, both in outcomes.items() for found in disagreements(*both)] == []


def test_r_agrees_on_the_examples_on_every_option_and_on_every_kind_of_file(tmp_path):
    specs = [*EXAMPLES, every_option(tmp_path), awkward_study(tmp_path), *every_kind_of_file(tmp_path)]
    outcomes = run_in_r(specs, tmp_path)
    assert len(outcomes) == len(specs) > len(EXAMPLES) > 10
    assert [f"{name}: {found}" for name, both in outcomes.items() for found in disagreements(*both)] == []


def test_the_r_script_repeats_the_robust_test_of_lack_of_fit(tmp_path):
    unsound.small_arm_varies_more().assign(dose=[0, 1, 2] * 25).to_csv(tmp_path / "doses.csv", index=False)
    spec = write_spec(tmp_path / "doses.yaml", "doses.csv", [{"formula": "y ~ dose + arm"}])
    assert list(disagreements(*run_in_r([spec], tmp_path)["doses"])) == []


def test_the_r_script_repeats_the_exact_test_of_tied_ranks(tmp_path):
    columns = {"arm": list("aaabbb"), "y": [1, 1, 1, 3, 3, 3], "up": [0, 1, 1, 1, 1, 2], "rare": [0, 0, 0, 0, 1, 1]}
    pd.DataFrame(columns).to_csv(tmp_path / "tied.csv", index=False)
    analyses = [
        {"formula": "up ~ 1", "test": "wilcoxon"},
        {"formula": "y ~ arm", "test": "mann-whitney"},
        {"formula": "rare ~ arm", "test": "mann-whitney", "alternative": "greater", "alpha": 0.1},
        {"formula": "rare ~ up", "test": "spearman", "alpha": 0.25},
    ]
    ours, theirs = run_in_r([write_spec(tmp_path / "tied.yaml", "tied.csv", analyses)], tmp_path)["tied"]
    assert all(analysis["headline"]["is_exact"] for analysis in ours.values())
    assert list(disagreements(ours, theirs)) == []
