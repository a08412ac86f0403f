"""Time every test on small and large data, with few and many groups, to find what is out of line."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import LMREPORT, print_head, print_row, timed

import lmreport

COMPARE = {"compare": [{"factor": "g"}]}
ANALYSES = {
    "one-sample-t": {"formula": "y ~ 1"},
    "paired-t": {"formula": "y - x ~ 1"},
    "student-t": {"formula": "y ~ arm"},
    "welch-t": {"formula": "y ~ arm"},
    "anova": {"formula": "y ~ g", **COMPARE},
    "anova, factorial": {"formula": "y ~ g * arm"},
    "welch-anova": {"formula": "y ~ g", **COMPARE},
    "ancova, Dunnett": {"formula": "y ~ x + g", "compare": [{"factor": "g", "adjust": "dunnett"}]},
    "repeated-anova": {"formula": "y ~ g * visit", "subject": "id"},
    "regression": {"formula": "y ~ x", "predict": [{"x": 1}]},
    "regression, HC3": {"formula": "y ~ x * g", "standard_errors": "hc3"},
    "pearson": {"formula": "y ~ x"},
    "spearman": {"formula": "y ~ x"},
    "wilcoxon": {"formula": "y ~ 1"},
    "mann-whitney": {"formula": "y ~ arm"},
    "kruskal-wallis": {"formula": "y ~ g", **COMPARE},
    "friedman": {"formula": "y ~ visit", "subject": "id"},
    "chi-square": {"formula": "~ g + arm"},
    "mixed": {"formula": "y ~ x + arm + (x | id)"},
    "mixed, Kenward–Roger": {"formula": "y ~ x + g + (1 | id)", "df_method": "kenward-roger", **COMPARE},
}
SIZES = [(100, 3), (100_000, 3), (100_000, 100), (1_000_000, 3), (1_000_000, 100)]


def table(n, groups):
    rng, subject = np.random.default_rng(n + groups), np.arange(n) // 5
    x, own = rng.normal(size=n), rng.normal(size=(2, n // 5))[:, subject]
    y = own[0] + (0.5 + own[1] / 2) * x + subject % groups / groups + rng.normal(size=n)
    columns = {"y": y.round(4), "x": x.round(4), "id": subject, "visit": np.arange(n) % 5}
    return pd.DataFrame(columns).assign(g="g" + pd.Series(subject % groups).astype(str), arm=rng.choice(["a", "b"], n))


def seconds(interface, root, file, data, keys, language):
    if interface == "api":
        start = time.perf_counter()
        lmreport.analyze(data, language=language, **keys)._repr_html_()
        return time.perf_counter() - start
    spec = {"data": f"../{file}", "language": language, "analyses": [{"id": "a", **keys}]}
    (root / "analyses" / "one.yaml").write_text(json.dumps(spec))
    arguments = ["render", "analyses/one.yaml", "--out", "rendered"] if interface == "render" else ["build", "one"]
    return timed([LMREPORT, *arguments], cwd=root).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interface", choices=["api", "render", "build"], default="render")
    parser.add_argument("--language", choices=["en", "zh"], default="en")
    parser.add_argument("--file", choices=["csv", "xlsx"], default="csv")
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "study"
        if options.interface != "api":
            timed([LMREPORT, "init", root])
        tables = {f"d{n}-{k}.{options.file}": table(n, k) for n, k in SIZES if n <= options.most_rows}
        for file, data in tables.items() if options.interface != "api" else ():
            (data.to_csv if options.file == "csv" else data.to_excel)(root / file, index=False)
        print_head("Seconds", *(f"{n:,} rows, {k} groups" for n, k in SIZES[: len(tables)]))
        for name, keys in ANALYSES.items():
            keys = {"test": name.partition(",")[0], **keys}
            print_row(
                name, *(seconds(options.interface, root, *item, keys, options.language) for item in tables.items())
            )


if __name__ == "__main__":
    main()
