"""Accuracy against exact rational arithmetic, and designs that lack rank."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmreport


def exact_fit(columns, y, weights=None):
    """Gauss–Jordan on the normal equations, in fractions. Gives the coefficients and their standard errors."""
    x = [[Fraction(v) for v in column] for column in columns]
    y, p = [Fraction(v) for v in y], len(x)
    w = [Fraction(v) for v in (np.ones(len(y)) if weights is None else weights)]

    def dot(a, b):
        return sum(i * j * k for i, j, k in zip(a, b, w, strict=True))

    rows = [[*(dot(a, b) for b in (*x, y)), *(Fraction(i == j) for j in range(p))] for i, a in enumerate(x)]
    for i in range(p):
        rows[i] = [v / rows[i][i] for v in rows[i]]
        rows = [r if k == i else [v - r[i] * u for v, u in zip(r, rows[i], strict=True)] for k, r in enumerate(rows)]
    variance = (dot(y, y) - sum(row[p] * dot(a, y) for row, a in zip(rows, x, strict=True))) / (len(y) - p)
    return [float(row[p]) for row in rows], [float(variance * row[p + 1 + i]) ** 0.5 for i, row in enumerate(rows)]


def test_polynomial_with_large_residuals():
    x = np.arange(25.0)
    y = sum(x**k for k in range(7)) + np.random.default_rng(1).integers(-(10**7), 10**7, 25)
    table = lmreport.fit("y ~ x + " + " + ".join(f"I(x^{k})" for k in range(2, 7)), pd.DataFrame({"x": x, "y": y}))
    estimates, errors = exact_fit([x**k for k in range(7)], y)
    assert table.coefficients.estimate.tolist() == approx(estimates, rel=1e-13)
    assert table.coefficients.std_error.tolist() == approx(errors, rel=1e-11)


@pytest.mark.parametrize("formula", ["y ~ t * g", "y ~ g / t", "y ~ 0 + g + g:t"])
def test_time_stamps_are_not_collinear_with_the_intercept(formula):
    rng = np.random.default_rng(2)
    t, g, w = 1.7e12 + rng.integers(0, 900, 20), np.tile([0.0, 1.0], 10), rng.integers(1, 5, 20)
    y = (t - 1.7e12) / 100 + g + rng.normal(size=20)
    columns = {
        "y ~ t * g": [t**0, t, g, t * g],
        "y ~ g / t": [t**0, g, t * (1 - g), t * g],
        "y ~ 0 + g + g:t": [1 - g, g, t * (1 - g), t * g],
    }[formula]
    data = pd.DataFrame({"y": y, "t": t, "g": np.where(g, "b", "a"), "w": w})
    table, (estimates, errors) = (
        lmreport.fit(formula, data, weights="w").coefficients,
        exact_fit(columns, y, w.tolist()),
    )
    assert table.estimate.tolist() == approx(estimates, rel=1e-10)
    assert table.std_error.tolist() == approx(errors, rel=1e-10)


def test_many_rows_are_reduced_in_blocks():
    rng, n = np.random.default_rng(3), 60_000
    data = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    data["y"] = data.x + rng.normal(size=n)
    b, c = data.g == "b", data.g == "c"
    full = np.column_stack([np.ones(n), data.z, data.x, b, c, data.x * b, data.x * c])
    expected = np.linalg.lstsq(full, data.y)[0]
    assert lmreport.fit("y ~ z + x * g", data).coefficients.estimate.tolist() == approx(expected, abs=1e-12)


def test_an_aliased_column_gets_no_number():
    rng = np.random.default_rng(4)
    data = pd.DataFrame(rng.normal(size=(12, 3)).round(2) + 1000, columns=["y", "a", "b"])
    data["gap"] = (data.a - data.b).round(2)
    result = lmreport.analyze(data, formula="y ~ a + b + gap").to_dict()
    estimates, _ = exact_fit([np.ones(12), data.a, data.b], data.y)
    assert [row["estimate"] for row in result["coefficients"]] == [*map(approx, estimates), None]
    assert "aliased" in [caution["code"] for caution in result["cautions"]]


def test_an_empty_cell_costs_a_df_and_the_means_that_need_it():
    cells = [cell for cell in itertools.product("abc", "xy") if cell != ("c", "y")] * 2
    data = pd.DataFrame(cells, columns=["f", "g"]).assign(y=[1, 4, 2, 8, 5, 3, 6, 2, 10, 9])
    result = lmreport.analyze(data, formula="y ~ f * g", compare=[{"factor": "f"}]).to_dict()
    assert [row["df"] for row in result["terms"]] == [2, 1, 1]
    assert result["settings"]["sum_of_squares"] == "2"
    assert [row["estimate"] for row in result["means"]] == [approx(3.5), approx(5.5), None]
    assert [row["estimate"] for row in result["comparisons"]] == [approx(2), None, None]


def test_a_perfect_fit_is_reported_without_tests():
    data = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.7], "y": [0.3, 0.6, 0.9, 2.1]})
    result = lmreport.analyze(data, formula="y ~ x").to_dict()
    assert [row["estimate"] for row in result["coefficients"]] == [0, approx(3)]
    assert result["headline"]["statistic"] is None
    assert result["cautions"][0]["code"] == "perfect_fit"
