"""The R scripts of logistic, count and ordinal models."""

import numpy as np
import pandas as pd
import test_exports_r
from exported import write_spec
from scipy.special import expit
from test_exports_r import disagreements, run_in_r

pytestmark = test_exports_r.pytestmark


def outcomes():
    rng = np.random.default_rng(3)
    n = 180
    unit = np.repeat(np.arange(15), 12)
    frame = pd.DataFrame({"unit": unit, "task": np.tile(np.arange(12), 15), "arm": np.where(unit % 2, "new", "old")})
    frame = frame.assign(site=rng.choice(list("abc"), n), x=rng.normal(1, 1, n).round(2), time=rng.uniform(1, 3, n))
    plain = 0.5 * frame.x - 0.6 * (frame.site == "b") + 0.4 * (frame.arm == "new") - 0.4
    grouped = plain + rng.normal(0, 0.9, 15)[unit] + rng.normal(0, 0.7, 12)[frame.task]
    sloped = plain + rng.normal(0, 0.8, 15)[unit] + rng.normal(0, 0.8, 15)[unit] * (frame.x - 1)
    is_ill = unit < 5
    varied = np.where(is_ill, np.array([-2, -1, 0.3, 1, 2])[unit % 5], (unit % 4 - 1.5) * 0.3)
    return frame.assign(
        n=rng.integers(0, 4, n),
        cured=np.where(rng.random(n) < expit(plain), "yes", "no"),
        rare=((rng.random(n) < 0.08) & (frame.site != "c")).astype(int),
        hits=rng.binomial(8, expit(plain)),
        loose=rng.binomial(8, expit(plain + rng.normal(0, 1.2, n))),
        visits=rng.poisson(np.exp(plain) * frame.time),
        days=rng.negative_binomial(2, 2 / (2 + 4 * np.exp(plain))),
        uneven=rng.poisson(8 * np.exp(rng.normal(0, np.where(frame.site == "a", 1.0, 0.05)))),
        rating=np.digitize(plain + rng.logistic(size=n), [-1, 0.3, 1.5]),
        solved=(rng.random(n) < expit(grouped)).astype(int),
        right=rng.binomial(8, expit(grouped)),
        sloped=rng.binomial(8, expit(sloped)),
        seizures=rng.negative_binomial(3, 3 / (3 + 3 * np.exp(grouped))),
        liking=np.digitize(grouped + rng.logistic(size=n), [-1, 0.3, 1.5]),
        health=np.where(is_ill, "ill", "well"),
        falls=rng.poisson(np.exp(1 + varied / 2) * frame.time),
        tremors=rng.negative_binomial(3, 3 / (3 + 5 * np.exp(varied))),
        pain=np.digitize(varied + rng.logistic(size=n), [-1, 0.3, 1.5]),
        absences=lambda made: made.days * (made.site != "c"),
    )


ASKED = {"compare": ["site"], "predict": [{"x": 1, "site": "b"}]}
CONTRASTS = {
    "contrasts": [{"id": "b", "of": {"site": {"a": -0.5, "b": 1, "c": -0.5}}}, {"id": "up", "of": {"x": "slope"}}]
}
WITHOUT_GROUPS = [
    ("logistic", "cured ~ x * site", {"versus": "cured ~ x", **ASKED, **CONTRASTS}),
    (
        "logistic",
        "cured ~ arm * site",
        {"count": "n", "sum_of_squares": 2, "compare": [{"factor": "arm", "by": "site"}]},
    ),
    ("logistic", "cured ~ 1", {}),
    ("logistic", "cured ~ x + I(x^2)", {"standard_errors": "hc3"}),
    ("logistic", "rare ~ x + site", {"versus": "rare ~ x", **ASKED}),
    ("logistic", "rare ~ x + arm", {}),
    ("logistic", "cured ~ x + arm", {"estimation": "firth", "count": "n"}),
    ("logistic", "cbind(hits, 8 - hits) ~ log(time) + arm", {"estimation": "firth"}),
    ("logistic", "cbind(loose, 8 - loose) ~ x + site", ASKED | CONTRASTS),
    ("poisson", "visits ~ x + site + offset(log(time))", ASKED | {"predict": [{"x": 1, "site": "a", "time": 2}]}),
    ("poisson", "rare ~ site + offset(log(time))", {"compare": ["site"]}),
    ("poisson", "uneven ~ site", {"compare": ["site"]}),
    ("poisson", "days ~ x", {"standard_errors": "hc2", "count": "n"}),
    ("negative-binomial", "days ~ x + arm", {"versus": "days ~ x"}),
    ("negative-binomial", "days ~ x", {"where": {"task": [1]}}),
    ("negative-binomial", "hits ~ arm", {"as_written": True}),
    ("ordinal", "rating ~ x + site", {"count": "n", "versus": "rating ~ x", **ASKED}),
    ("ordinal", "rating ~ x", {"estimation": "firth"}),
    ("logistic", "cured ~ scale(x) * site + poly(time, 3)", {"count": "n", **CONTRASTS}),
    ("logistic", "cured ~ x * site + time", {"count": "n", "compare": [{"factor": "site", "by": "x"}]}),
    ("ordinal", "rating ~ x * arm + site", {"sum_of_squares": 1}),
    ("logistic", "cured ~ x * arm", {"count": "n", "sum_of_squares": 2, "standard_errors": "hc3"}),
    ("poisson", "uneven ~ site", {"count": "n", "compare": ["site"]}),
    ("poisson", "absences ~ site + x", {"compare": [{"factor": "site", "adjust": "none"}]}),
    ("logistic", "rare ~ site * arm", {"compare": [{"factor": "site", "by": "arm", "adjust": "holm"}, "arm"]}),
]
WITH_GROUPS = [
    ("logistic", "cured ~ x + site", {"cluster": "unit", "versus": "cured ~ x", **ASKED}),
    ("poisson", "days ~ x", {"cluster": "unit", "standard_errors": "cr1"}),
    ("ordinal", "rating ~ x", {"cluster": "unit"}),
    ("logistic", "solved ~ x + arm + (1 | unit)", {"versus": "solved ~ x + arm", "compare": ["arm"]}),
    ("logistic", "solved ~ arm + (1 | unit) + (1 | task)", {"versus": "solved ~ (1 | unit) + (1 | task)"}),
    ("logistic", "cbind(sloped, 8 - sloped) ~ x + (1 | unit)", {"predict": [{"x": 2}]}),
    ("logistic", "cbind(right, 8 - right) ~ arm + (1 | unit)", {}),
    ("poisson", "seizures ~ arm + (1 | unit)", {"versus": "seizures ~ (1 | unit)"}),
    ("poisson", "visits ~ x + offset(log(time)) + (1 | task)", {"count": "n"}),
    ("logistic", "solved ~ x + (1 | unit)", {"cluster": "unit"}),
    ("ordinal", "liking ~ arm + (1 | unit)", {"compare": ["arm"]}),
    ("poisson", "visits ~ scale(x) * arm + offset(log(time)) + (1 | task)", {"count": "n", "sum_of_squares": 2}),
    ("poisson", "falls ~ health + offset(log(time)) + (1 | unit)", {"compare": ["health"]}),
    ("poisson", "tremors ~ health + (1 | unit)", {}),
    ("ordinal", "pain ~ health + (1 | unit)", {}),
    ("logistic", "cbind(right, 8 - right) ~ arm + (arm | task) + (1 | unit)", {"as_written": True}),
    ("poisson", "days ~ x + (1 | unit) + (1 | task)", {"versus": "days ~ x + (1 | unit)"}),
    ("poisson", "seizures ~ arm + (1 | unit)", {"versus": "seizures ~ arm"}),
    (
        "logistic",
        "cbind(loose, 8 - loose) ~ x + (1 | unit) + (1 | task)",
        {"versus": "cbind(loose, 8 - loose) ~ x + (1 | task)"},
    ),
]


def test_r_repeats_the_models_their_safeguards_and_their_answers(tmp_path):
    outcomes().to_csv(tmp_path / "data.csv", index=False)
    specs = []
    for name, cases in (("plain", WITHOUT_GROUPS), ("grouped", WITH_GROUPS)):
        analyses = [{"test": test, "formula": formula, **keys} for test, formula, keys in cases]
        specs.append(write_spec(tmp_path / f"{name}.yaml", "data.csv", analyses))
    found = run_in_r(specs, tmp_path)
    assert [f"{name}: {each}" for name, both in found.items() for each in disagreements(*both)] == []
    analyses = [analysis for ours, _ in found.values() for analysis in ours.values()]
    assert len({analysis["safeguard"]["kind"] for analysis in analyses if "safeguard" in analysis}) == 10
    unrepeated = [
        name for _, theirs in found.values() for name, each in theirs["analyses"].items() if "unrepeated" in each
    ]
    assert unrepeated == ["a18", "a3"]
