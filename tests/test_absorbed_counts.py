"""Poisson regression with absorbed effects, against fixest and against the model with every dummy."""

import numpy as np
import pandas as pd
import pytest
import test_exports_r
from exported import write_spec
from random_studies import prose
from tabled import DATA

import lmreport
from lmreport.errors import UserError

# Two units never have an event.
PANEL = DATA.assign(days=DATA.days.where(DATA.unit > 1, 0), lone=1 * ((DATA.unit == 7) & (DATA.visit > 2)))
INFORMATIVE = PANEL[PANEL.groupby("unit").days.transform("sum") > 0]
FORMULA = "days ~ x + site + offset(log(time))"
KEYS = {"test": "poisson", "absorb": ["unit", "visit"]}
FIELDS = ["estimate", "std_error", "df", "p_value"]


@pytest.mark.parametrize("errors", [{"cluster": "unit"}, {"cluster": "ward"}, {"standard_errors": "hc3"}])
def test_the_estimates_and_errors_are_those_of_the_model_with_dummies(errors):
    absorbed = lmreport.analyze(PANEL, formula=FORMULA, **KEYS, **errors)
    dummies = lmreport.analyze(
        INFORMATIVE, formula=FORMULA + " + factor(unit) + factor(visit)", test="poisson", **errors
    )
    expected = dummies.coefficients.set_index("term").loc[absorbed.coefficients.term]
    assert len(expected) == 3
    np.testing.assert_allclose(absorbed.coefficients[FIELDS], expected[FIELDS], rtol=1e-6)
    for field in ("log_likelihood", "aic", "residual_df"):
        assert absorbed.to_dict()["fit"][field] == pytest.approx(dummies.to_dict()["fit"][field])


@test_exports_r.pytestmark
def test_the_script_repeats_it_with_fixest(tmp_path):
    PANEL.to_csv(tmp_path / "panel.csv", index=False)
    asked = {"versus": "days ~ x + offset(log(time))", "compare": [{"factor": "site", "adjust": "holm"}]}
    ways = [
        {"cluster": "unit", "standard_errors": "cr1", **asked},
        {"cluster": "unit", "sum_of_squares": 1},
        {"cluster": "unit", "absorb": ["unit"]},
        {"standard_errors": "hc2"},
        {"standard_errors": "hc3"},
        {"formula": "days ~ x + factor(dose)", "versus": "days ~ x + dose", "cluster": "unit"},
    ]
    spec = write_spec(tmp_path / "counts.yaml", "panel.csv", [{"formula": FORMULA, **KEYS, **way} for way in ways])
    ours, theirs = test_exports_r.run_in_r([spec], tmp_path)["counts"]
    assert list(test_exports_r.disagreements(ours, theirs)) == []


@pytest.mark.parametrize("absorb", [["unit", "visit"], []])
def test_a_term_that_one_cluster_decides_has_no_finding(absorb):
    frame = PANEL if absorb else PANEL.assign(lone=1 * (PANEL.unit == 7))
    found = lmreport.analyze(frame, formula="days ~ x + lone", test="poisson", absorb=absorb, cluster="unit")
    assert list(found.findings.term) == ["x"]
    assert "decided_alone" in list(found.cautions.code)


@pytest.mark.parametrize(
    ("formula", "keys", "words"),
    [
        (FORMULA, {}, "Add 'cluster'"),
        (FORMULA, {"test": "negative-binomial", "cluster": "unit"}, "'test: poisson' with 'cluster'"),
        ("days ~ x + arm", {"cluster": "unit"}, "'arm' follows from"),
        ("days ~ x + none", {"cluster": "unit"}, "did not converge"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, keys, words):
    frame = PANEL.assign(none=1 * (PANEL.days == 0))
    with pytest.raises(UserError, match=words):
        lmreport.analyze(frame, formula=formula, **KEYS | keys)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_report_gives_ratios_but_no_rates_and_counts_the_rows_left_out(language):
    found = lmreport.analyze(
        PANEL, formula=FORMULA, **KEYS, cluster="unit", compare=[{"factor": "site"}], language=language
    )
    stored = found.to_dict()
    assert not stored.keys() & {"means", "level_averages", "average_effects"}
    assert len(found.comparisons) == 3
    left_out = len(PANEL) - len(INFORMATIVE)
    assert {"en": f"about the ratios ({left_out} observations)", "zh": f"（{left_out} 个观测）"}[
        language
    ] in found._repr_html_()


def test_the_design_rows_say_how_the_absorbed_effects_are_averaged():
    """Weighted by the counts, the units' levels 2 and 200 have a geometric mean of 191, where the plain one is 20."""
    data = pd.DataFrame({"unit": np.repeat(range(8), 4), "arm": list("aabb") * 8})
    data["y"] = np.where(data.unit % 2, 200, 2) + np.tile([1, -1, 0, 0, 0, 0, 1, -1], 4)
    page = lmreport.analyze(data, formula="y ~ arm", test="poisson", absorb=["unit"], cluster="unit")._repr_html_()
    assert f"<td>{(2 * np.log(2) + 200 * np.log(200)) / 202:.3f}</td>" in page
    assert "That mean is weighted by the fitted counts" in prose(page)
