"""Simulate each test under its own assumptions: the false-positive rate, and the coverage of its intervals.

The rate comes from data without an effect, the coverage from data with one.
"""

import argparse
import math
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd
from timing import print_head, print_row

import lmreport

N, SHIFT = 36, 0.8
ROW = np.arange(N)
ARM, SITE, VISIT, ID = (ROW % 3 == 0) * 1.0, ROW % 3, ROW % 3, ROW // 3  # 12 against 24; three twelves; 12 subjects
X = np.linspace(-1.5, 1.5, N)[ROW * 7 % N]
SCORED = np.where(SITE == 2, 1.0, 0.0)
BETWEEN = SHIFT**2 * SCORED.var()


def noise(rng):
    return rng.normal(size=N)


def clustered(rng):
    return rng.normal(size=12)[ID] + noise(rng)


def bivariate(rng, effect):
    x, r = noise(rng), effect * 0.625
    return {"x": x, "y": r * x + math.sqrt(1 - r * r) * noise(rng)}


def counts(rng, effect):
    cells = rng.multinomial(200, np.array([1 + effect / 4, 1 - effect / 4, 1 - effect / 4, 1 + effect / 4]) / 4)
    return {"k": np.r_[cells, np.zeros(N - 4)], "a": ROW % 2, "b": ROW // 2 % 2}


def biserial(shift):
    return 2 * NormalDist().cdf(shift) - 1


def with_y(make):
    return lambda rng, effect: {"y": make(rng, effect)}


COMPARE, SUBJECT = {"compare": [{"factor": "site"}]}, {"subject": "id"}
ONE_WAY, PAIRS = with_y(lambda rng, e: e * SCORED + noise(rng)), [0, SHIFT, SHIFT]
WITHIN = with_y(lambda rng, e: e * SCORED + clustered(rng))
# name: formula, keys, data, the true estimate (a list is a family of comparisons), the true effect size
CASES = {
    "one-sample-t": ("y ~ 1", {}, with_y(lambda rng, e: e + noise(rng)), SHIFT, SHIFT),
    "paired-t": ("y ~ visit", SUBJECT | {"where": {"visit": [1, 2]}}, WITHIN, SHIFT, SHIFT / math.sqrt(2)),
    "student-t": ("y ~ arm", {}, with_y(lambda rng, e: e * ARM + noise(rng)), SHIFT, SHIFT),
    "welch-t": (
        "y ~ arm",
        {},
        with_y(lambda rng, e: e * ARM + (1 + 2 * ARM) * noise(rng)),
        SHIFT,
        SHIFT / math.sqrt(5),
    ),
    "anova, Tukey": ("y ~ site", COMPARE, ONE_WAY, PAIRS, BETWEEN / (1 + BETWEEN)),
    "anova, Dunnett": ("y ~ site", {"compare": [{"factor": "site", "adjust": "dunnett"}]}, ONE_WAY, PAIRS[:2], None),
    "anova, factorial": ("y ~ site * half", COMPARE, ONE_WAY, PAIRS, BETWEEN / (1 + BETWEEN)),
    "welch-anova": ("y ~ site", COMPARE, with_y(lambda rng, e: e * SCORED + (1 + SITE) * noise(rng)), PAIRS, None),
    "ancova": ("y ~ site + x", COMPARE, with_y(lambda rng, e: e * SCORED + X + noise(rng)), PAIRS, None),
    "repeated-anova": ("y ~ site", SUBJECT | COMPARE, WITHIN, PAIRS, None),
    "regression": ("y ~ x", {}, with_y(lambda rng, e: e * X + noise(rng)), SHIFT, 1 - 1 / (1 + SHIFT**2 * X.var())),
    "regression, HC3": (
        "y ~ x",
        {"standard_errors": "hc3"},
        with_y(lambda rng, e: e * X + np.exp(X) * noise(rng)),
        SHIFT,
        None,
    ),
    "pearson": ("y ~ x", {}, bivariate, 0.5, None),
    "spearman": ("y ~ x", {}, bivariate, 6 / math.pi * math.asin(0.25), None),
    "wilcoxon": ("y ~ 1", {}, with_y(lambda rng, e: e / 2 + noise(rng)), SHIFT / 2, biserial(SHIFT / math.sqrt(2))),
    "mann-whitney": ("y ~ arm", {}, with_y(lambda rng, e: e * ARM + noise(rng)), SHIFT, biserial(SHIFT / math.sqrt(2))),
    "kruskal-wallis": ("y ~ site", {}, ONE_WAY, None, 2 / 3 * biserial(SHIFT / math.sqrt(2)) ** 2),
    "friedman": ("y ~ site", SUBJECT, WITHIN, None, 3 / 4 * biserial(SHIFT / math.sqrt(2)) ** 2),
    "chi-square": ("~ a + b", {"count": "k"}, counts, None, SHIFT / 4),
    "mixed": ("y ~ x + (1 | id)", {}, with_y(lambda rng, e: e * X + clustered(rng)), SHIFT, 0.5),
    "mixed, Kenward–Roger": (
        "y ~ x + (1 | id)",
        {"df_method": "kenward-roger"},
        with_y(lambda rng, e: e * X + clustered(rng)),
        SHIFT,
        None,
    ),
}


def simulate(name, rounds, seed):
    formula, keys, make, truth, size = CASES[name]
    rng, outcomes = np.random.default_rng([seed, list(CASES).index(name)]), []
    fixed = {"arm": ARM, "site": np.array(list("abc"))[SITE], "half": ID % 2, "visit": VISIT, "id": ID, "x": X}

    def analysed(effect):
        return lmreport.analyze(
            pd.DataFrame(fixed | make(rng, effect)), formula=formula, test=name.partition(",")[0], **keys
        ).to_dict()

    def covers(row, value):
        return row["conf_low"] is not None and row["conf_low"] <= value <= row["conf_high"]

    for _ in range(rounds):
        null, shifted = analysed(0.0), analysed(SHIFT)
        p_value = (null.get("headline") or null["terms"][0])["p_value"]
        if isinstance(truth, list):
            is_covered = all(map(covers, shifted["comparisons"], truth))
        else:
            is_covered = truth and covers(shifted.get("headline") or shifted["focus"], truth)
        outcomes.append([p_value <= 0.05, bool(is_covered), bool(size and covers(shifted["effect_sizes"][0], size))])
    rate, coverage, size_coverage = (f"{100 * share:.1f}" for share in np.mean(outcomes, axis=0))
    return name, rate, coverage if truth else "", size_coverage if size else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("tests", nargs="*", default=list(CASES))
    options = parser.parse_args()
    print_head("Test", "False positives, %", "Interval covers, %", "Effect size's covers, %")
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for row in pool.map(partial(simulate, rounds=options.rounds, seed=options.seed), options.tests):
            print_row(*row)


if __name__ == "__main__":
    main()
