"""Simulate sound and unsound designs: false findings and power, by the test as written and by default.

The scenarios are in the files scenarios_*.py.
"""

import argparse
import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from timing import print_head, print_row

import lmreport

SCENARIOS = {
    name: scenario
    for path in sorted(Path(__file__).parent.glob("scenarios_*.py"))
    for name, scenario in importlib.import_module(path.stem).SCENARIOS.items()
}


def is_significant(findings, term):
    return next((row for row in findings if row["term"] == term), findings[0])["significant"]


def outcomes(name, effect, rounds, seed):
    """The shares of studies that are significant as written, significant by default, and safeguarded."""
    make, keys, term = SCENARIOS[name]
    rng = np.random.default_rng([seed, effect, *name.encode()])
    found = []
    for _ in range(rounds):
        try:
            result = lmreport.analyze(make(rng, effect), **keys).to_dict()
        except lmreport.UserError as error:  # a small trial can lose so many that nothing can be fitted
            print(f"Left out of '{name}': {error}", file=sys.stderr)
            continue
        written = result["safeguard"]["written"] if "safeguard" in result else result["findings"]
        found.append([is_significant(written, term), is_significant(result["findings"], term), "safeguard" in result])
    return 100 * np.mean(found, axis=0)


def simulate(name, rounds, seed):
    false_written, false_default, guarded = outcomes(name, 0, rounds, seed)
    power_written, power_default, _ = outcomes(name, 1, rounds // 4, seed)
    return (
        name,
        f"{false_written:.1f}",
        f"{false_default:.1f}",
        *(f"{x:.0f}" for x in (guarded, power_written, power_default)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("starts", nargs="*", help="the beginnings of scenarios' names")
    options = parser.parse_args()
    names = [name for name in SCENARIOS if name.startswith(tuple(options.starts) or "")]
    print_head("Design", "False, as written", "False, default", "Safeguarded", "Power, as written", "Power, default")
    with ProcessPoolExecutor(options.cores) as pool:
        for row in pool.map(partial(simulate, rounds=options.rounds, seed=options.seed), names):
            print_row(*row)


if __name__ == "__main__":
    main()
