"""Sound and unsound designs for least squares, repeated measures and mixed models.

`make(rng, effect)` gives a study. An effect of 0 is the null hypothesis.
"""

import numpy as np
import pandas as pd


def named(codes):
    return np.char.add("k", np.asarray(codes, dtype=int).astype(str))


def cells(spread):
    a = np.repeat([0, 0, 1, 1], [36, 36, 9, 9])
    b = np.repeat([0, 1, 0, 1], [36, 36, 9, 9])

    def make(rng, effect):
        y = 0.65 * spread * effect * a + rng.normal(size=a.size) * np.where(a, spread, 1)
        return pd.DataFrame({"a": named(a), "b": named(b), "y": y})

    return make


def arms(small_sd, large_sd=1.0):
    arm = np.repeat([0, 1], [75, 25])
    shift = 2.5 * np.hypot(small_sd / 5, large_sd / 75**0.5)

    def make(rng, effect):
        x = rng.normal(size=arm.size)
        y = x + shift * effect * arm + rng.normal(size=arm.size) * np.where(arm, small_sd, large_sd)
        return pd.DataFrame({"arm": named(arm), "x": x, "y": y})

    return make


def line(n, fans):
    def make(rng, effect):
        x = rng.gamma(5, 0.2, n)
        slope = (8.5 if fans else 5.6) / n**0.5
        return pd.DataFrame({"x": x, "y": slope * effect * x + rng.normal(size=n) * (x if fans else 1)})

    return make


def visits(spread):
    who, visit = np.divmod(np.arange(48 * 3), 3)
    arm = who >= 36

    def make(rng, effect):
        noise = np.where(arm, spread, 1) * (rng.normal(size=48)[who] + rng.normal(size=who.size))
        y = 0.65 * spread * effect * arm * visit + noise
        return pd.DataFrame({"who": named(who), "visit": named(visit), "arm": named(arm), "y": y})

    return make


def trials(subjects, slope_sd):
    who = np.repeat(range(subjects), 40)
    condition = np.tile(np.repeat([0, 1], 20), subjects)
    shift = 2.7 * np.sqrt((slope_sd**2 + 0.1) / subjects)

    def make(rng, effect):
        slopes = shift * effect + rng.normal(0, slope_sd, subjects)[who]
        y = rng.normal(size=subjects)[who] + (condition - 0.5) * slopes + rng.normal(size=who.size)
        return pd.DataFrame({"who": named(who), "condition": named(condition), "y": y})

    return make


def words(slope_sd):
    who, item = np.divmod(np.arange(24 * 20), 20)
    condition = (who + item) % 2

    def make(rng, effect):
        slopes = (
            (0.24 + 0.45 * slope_sd) * effect + rng.normal(0, slope_sd, 24)[who] + rng.normal(0, slope_sd, 20)[item]
        )
        y = (
            rng.normal(size=24)[who]
            + rng.normal(size=20)[item]
            + (condition - 0.5) * slopes
            + rng.normal(size=who.size)
        )
        return pd.DataFrame({"who": named(who), "item": named(item), "condition": named(condition), "y": y})

    return make


def patients(controls, cases, spread):
    who, item = np.divmod(np.arange((controls + cases) * 16), 16)
    arm = who >= controls

    def make(rng, effect):
        own = np.where(arm, spread, 1) * (rng.normal(size=controls + cases)[who] + rng.normal(size=who.size))
        shift = 2.7 * np.sqrt(1 / controls + spread**2 / cases)
        y = shift * effect * arm + own + rng.normal(size=16)[item]
        return pd.DataFrame({"who": named(who), "item": named(item), "arm": named(arm), "y": y})

    return make


def clinics(rng, effect):
    clinic = np.repeat(range(4), rng.integers(5, 40, 4))
    y = 2.5 * effect * (clinic % 2) + rng.normal(0, 0.5, 4)[clinic] + rng.normal(size=clinic.size)
    return pd.DataFrame({"clinic": named(clinic), "arm": named(clinic % 2), "y": y})


def piglets(rng, effect):
    """The slope of birth weight is the same in all litters, so a fit with a random one is mostly singular."""
    litter = np.repeat(range(9), rng.integers(4, 12, 9))
    weight = rng.normal(1.4, 0.3, litter.size)
    y = 1.3 * effect * (litter < 3) + 2 * weight + rng.normal(0, 0.6, 9)[litter] + rng.normal(size=litter.size)
    return pd.DataFrame({"litter": named(litter), "diet": named(litter < 3), "weight": weight, "y": y})


def panel(rng, effect):
    unit, year = np.divmod(np.arange(30 * 12), 12)
    errors = rng.normal(size=(30, 12))
    for k in range(1, 12):
        errors[:, k] += 0.7 * errors[:, k - 1]
    law = 1.0 * ((unit < 15) & (year > 5))
    return pd.DataFrame({"unit": named(unit), "year": year, "law": law, "y": effect * law + errors.ravel()})


def litters(rng, effect):
    litter = np.repeat(range(8), 5)
    y = 2.2 * effect * (litter % 2) + rng.normal(size=8)[litter] + rng.normal(size=40)
    return pd.DataFrame({"litter": named(litter), "diet": named(litter % 2), "y": y})


TRIALS = {"formula": "y ~ condition + (1 | who)"}
WORDS = {"formula": "y ~ condition + (1 | who) + (1 | item)"}
PATIENTS = {"formula": "y ~ arm + (1 | who) + (1 | item)"}
VISITS = {"formula": "y ~ arm * visit", "subject": "who"}
SCENARIOS = {
    "Two-way ANOVA, unbalanced, sound": (cells(1), {"formula": "y ~ a * b"}, "a"),
    "Two-way ANOVA, small cells with twice the SD": (cells(2), {"formula": "y ~ a * b"}, "a"),
    "ANCOVA, sound": (arms(1), {"formula": "y ~ x + arm"}, "arm"),
    "ANCOVA, small arm with twice the SD": (arms(2), {"formula": "y ~ x + arm"}, "arm"),
    "ANCOVA, large arm with twice the SD": (arms(1, 2), {"formula": "y ~ x + arm"}, "arm"),
    "Regression, 120 rows, sound": (line(120, fans=False), {"formula": "y ~ x"}, "x"),
    "Regression, 120 rows, SD grows with x": (line(120, fans=True), {"formula": "y ~ x"}, "x"),
    "Regression, 30 rows, SD grows with x": (line(30, fans=True), {"formula": "y ~ x"}, "x"),
    "Absorbed units, errors persist": (panel, {"formula": "y ~ law", "absorb": ["unit", "year"]}, "law"),
    "Repeated measures, sound": (visits(1), VISITS, "arm:visit"),
    "Repeated measures, small arm with twice the SD": (visits(2), VISITS, "arm:visit"),
    "Mixed, 20 subjects, sound": (trials(20, 0), TRIALS, "condition"),
    "Mixed, 20 subjects, slope missing": (trials(20, 0.5), TRIALS, "condition"),
    "Mixed, 8 subjects, slope missing": (trials(8, 0.5), TRIALS, "condition"),
    "Mixed with crossed items, sound": (words(0), WORDS, "condition"),
    "Mixed with crossed items, slopes missing": (words(0.5), WORDS, "condition"),
    "Mixed with crossed items, 24 and 8 subjects alike": (patients(24, 8, 1), PATIENTS, "arm"),
    "Mixed with crossed items, 24 and 8 subjects with twice the SD": (patients(24, 8, 2), PATIENTS, "arm"),
    "Mixed, 6 and 3 subjects with twice the SD": (patients(6, 3, 2), {"formula": "y ~ arm + (1 | who)"}, "arm"),
    "Mixed by ML, 5 subjects, slope missing": (trials(5, 0.5), {**TRIALS, "estimation": "ml"}, "condition"),
    "Mixed by ML, 8 subjects, slope missing": (trials(8, 0.5), {**TRIALS, "estimation": "ml"}, "condition"),
    "Mixed, 4 clinics, often a singular fit": (clinics, {"formula": "y ~ arm + (1 | clinic)"}, "arm"),
    "Mixed, 9 litters with a needless slope": (piglets, {"formula": "y ~ diet + weight + (weight | litter)"}, "diet"),
    "Mixed, `versus` with 8 groups": (
        litters,
        {"formula": "y ~ diet + (1 | litter)", "versus": "y ~ 1 + (1 | litter)"},
        "versus",
    ),
}
