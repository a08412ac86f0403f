"""Fit seeded random designs here and in lme4. Fail if our log-likelihood is ever the lower by more than 1e-4.

    python tests/benchmarks/mixed_versus_lme4.py [SEED [COUNT]]

Needs Rscript on PATH, with lmerTest, pbkrtest and jsonlite. Where both reach the same maximum, it also compares
Kenward-Roger's tests and, off the boundary, Satterthwaite's tests and the groups' effects.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lmreport.errors import UserError
from lmreport.models.mixed import RandomTerm, fit_mixed

SHORTFALL = 1e-4
DISAGREEMENT = 2e-3  # lmerTest differentiates numerically

# Each term is a grouping and its columns. `f1` and `f2` code a factor of three levels.
STRUCTURES = [
    ["g: 1"],
    ["g: 1 x"],
    ["g: 1 x z"],
    ["g: 1", "g: x"],
    ["g: 1", "g: x", "g: z"],
    ["g: 1 f1 f2"],
    ["g: 1", "g: f1 f2"],
    ["g: 1", "room: 1"],
    ["g: 1 x", "room: 1"],
    ["g: 1", "room: 1 x"],
    ["g: 1 x", "room: 1", "desk: 1"],
    ["g: 1", "item: 1"],
    ["g: 1 x", "item: 1 z"],
    ["g: 1", "g: x", "item: 1", "day: 1"],
    ["g: 1", "room: 1", "item: 1"],
    ["g: 1 x", "room: 1", "day: 1 z"],
]


@dataclass
class Design:
    data: pd.DataFrame
    terms: list[RandomTerm]
    reml: bool
    weighted: bool

    @property
    def formula(self):
        random = (f"(0 + {' + '.join(term.names)} | {term.grouping})" for term in self.terms)
        return "y ~ x + z + between + " + " + ".join(random)

    def fit(self):
        fixed, weights = self.data[["one", "x", "z", "between"]].to_numpy(), self.data.w.to_numpy()
        response = self.data.y.to_numpy()
        return fit_mixed(fixed, response, self.terms, reml=self.reml, weights=weights if self.weighted else None)


def random_rows(rng):
    n_groups = rng.choice([4, 5, 6, 8, 12, 20, 40])
    sizes = 1 + rng.poisson(rng.choice([2, 5, 12]) * rng.gamma(*[(0.6, 1 / 0.6), (10, 0.1)][rng.integers(2)], n_groups))
    g = np.repeat(np.arange(n_groups), sizes)
    n = len(g)
    room, level = 3 * g + rng.integers(3, size=n), rng.integers(3, size=n)
    columns = {"one": 1.0, "x": rng.normal(rng.choice([0, 3]), size=n), "z": rng.choice([-0.5, 0.5], n)}
    columns |= {"f1": 1.0 * (level == 1), "f2": 1.0 * (level == 2), "between": rng.normal(size=n_groups)[g]}
    columns |= {"g": g, "room": room, "desk": 2 * room + rng.integers(2, size=n), "w": rng.lognormal(0, 0.7, n)}
    return pd.DataFrame(columns | {"item": rng.integers(rng.integers(4, 25), size=n), "day": rng.integers(4, size=n)})


def random_term(data, description):
    grouping, names = description.replace(" 1", " one").split(": ")
    codes, labels = pd.factorize(data[grouping])
    return RandomTerm(grouping, codes, len(labels), data[names.split()].to_numpy(), tuple(names.split()))


def random_effects(rng, term):
    sds = rng.choice([0, 0.02, 0.3, 1, 1, 2, 10], term.width)
    loadings = rng.choice([0, 0.7, -0.7, 0.99, -0.99], term.width)
    shared, own = rng.normal(size=(term.n_groups, 1)), rng.normal(size=(term.n_groups, term.width))
    return (term.columns * (sds * (loadings * shared + np.sqrt(1 - loadings**2) * own))[term.codes]).sum(axis=1)


def random_design(seed, index):
    rng = np.random.default_rng([seed, index])
    while True:
        data = random_rows(rng)
        terms = [random_term(data, description) for description in STRUCTURES[index % len(STRUCTURES)]]
        if all(term.n_groups * term.width + 6 < len(data) for term in terms):
            break
    reml, weighted = bool(rng.random() < 0.6), bool(rng.random() < 0.25)
    noise = rng.normal(size=len(data)) / (np.sqrt(data.w) if weighted else 1)
    data["y"] = 5 + data.x + noise + sum(random_effects(rng, term) for term in terms)
    return Design(data, terms, reml, weighted)


def ask_lme4(designs):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, design in enumerate(designs):
            design.data.to_csv(folder / f"{index}.csv", index=False)
        rows = [(d.formula, str(d.reml).upper(), str(d.weighted).upper()) for d in designs]
        table = pd.DataFrame(rows, columns=["formula", "reml", "weighted"])
        table.to_csv(folder / "designs.tsv", sep="\t", index_label="name")
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        return [json.loads((folder / f"{index}.json").read_text()) for index in range(len(designs))]


def inference(estimates):
    """Standard errors, their df, and the df and F of the test of all slopes."""
    functions, root = np.eye(len(estimates.coefficients)), estimates.covariance_root
    df, scale = estimates.df.of_joint_test(functions[1:])
    slopes = estimates.coefficients[1:]
    statistic = scale * slopes @ np.linalg.solve(root[1:] @ root[1:].T, slopes) / len(slopes)
    return np.array([*np.linalg.norm(root, axis=1), *estimates.df.of_each(functions), df, statistic])


def disagreements(fit, theirs):
    if "modes" in theirs:
        modes, sds = (np.sort(np.concatenate(own, axis=None)) for own in zip(*fit.group_effects(), strict=True))
        yield "modes", np.abs(modes - theirs["modes"]).max() / np.abs(modes).max()
        yield "conditional SDs", np.abs(sds / theirs["conditional_sds"] - 1).max()
    for method in {"satterthwaite", "kenward-roger"} & set(theirs):
        differences = np.abs(inference(fit.estimates(method)) / theirs[method] - 1)
        has_joint_test = min(theirs[method][-2:]) > 0  # pbkrtest can give a negative df or F
        yield method, differences.max() if has_joint_test else differences[:-2].max()


def main(seed=0, count=200):
    designs = [random_design(seed, index) for index in range(count)]
    counts, differences, failures = Counter(), defaultdict(list), []
    for index, (design, theirs) in enumerate(zip(designs, ask_lme4(designs), strict=True)):
        label = f"design {index}, {design.formula}"
        try:
            fit = design.fit()
        except UserError as error:
            counts["refused"] += 1
            print(f"{label}: {error.problems[0].cause} lme4's σ is {theirs.get('sigma')}.")
            if "converge" in str(error):
                failures.append(f"{label}: no convergence")
            continue
        if "error" in theirs:
            counts["lme4 failed"] += 1
            continue
        gain = fit.log_likelihood - theirs["log_likelihood"]
        counts["higher" if gain > SHORTFALL else "lower" if gain < -SHORTFALL else "equal"] += 1
        counts["singular"] += fit.singular
        if gain < -SHORTFALL:
            failures.append(f"{label}: log-likelihood lower by {-gain:.2g}")
        if abs(gain) < 1e-8:
            for name, difference in disagreements(fit, theirs):
                differences[name].append(difference)
                if not difference < DISAGREEMENT:
                    failures.append(f"{label}: {name} off by {difference:.2g}")
    print(f"Seed {seed}: {dict(counts)}")
    for name, values in sorted(differences.items()):
        print(f"{name}: largest relative difference {max(values):.1e} in {len(values)} fits")
    return "\n".join(failures) or 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
