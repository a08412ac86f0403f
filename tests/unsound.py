"""Seeded studies without an effect, in which the usual test would mislead."""

import numpy as np
import pandas as pd


def named(codes, prefix="k"):
    return np.char.add(prefix, np.asarray(codes).astype(str))


def small_arm_varies_more(seed=1, spread=3.0):
    rng = np.random.default_rng(seed)
    arm = np.repeat([0, 1], [60, 15])
    x = rng.normal(size=arm.size)
    return pd.DataFrame({"arm": named(arm), "x": x, "y": x + rng.normal(size=arm.size) * np.where(arm, spread, 1)})


def trials(seed=1, subjects=16, slope_sd=0.8):
    rng = np.random.default_rng(seed)
    who = np.repeat(range(subjects), 24)
    condition = np.tile(np.repeat([0, 1], 12), subjects)
    own = rng.normal(size=subjects)[who] + (condition - 0.5) * rng.normal(0, slope_sd, subjects)[who]
    return pd.DataFrame({"who": named(who), "condition": named(condition), "y": own + rng.normal(size=who.size)})


def words(seed=1):
    rng = np.random.default_rng(seed)
    who, item = np.divmod(np.arange(20 * 16), 16)
    condition = (who + item) % 2
    slopes = rng.normal(0, 0.6, 20)[who] + rng.normal(0, 1.0, 16)[item]
    y = rng.normal(size=20)[who] + rng.normal(size=16)[item] + (condition - 0.5) * slopes + rng.normal(size=who.size)
    return pd.DataFrame({"who": named(who), "item": named(item), "condition": named(condition), "y": y})


def patients(seed=1, controls=24, cases=8):
    """All read the same words, and the few patients vary more in every respect."""
    rng = np.random.default_rng(seed)
    who, item = np.divmod(np.arange((controls + cases) * 16), 16)
    arm = who >= controls
    condition = (who + item) % 2
    levels, slopes = rng.normal(size=(2, controls + cases))[:, who]
    y = np.where(arm, 3, 1) * (levels + (condition - 0.5) * slopes) + rng.normal(size=16)[item]
    columns = {"who": who, "item": item, "arm": arm * 1, "condition": condition}
    return pd.DataFrame({name: named(codes) for name, codes in columns.items()}).assign(y=y + rng.normal(size=len(y)))


def visits(seed=1, spread=3.0):
    rng = np.random.default_rng(seed)
    who, visit = np.divmod(np.arange(40 * 3), 3)
    arm = who >= 30
    y = np.where(arm, spread, 1) * (rng.normal(size=40)[who] + rng.normal(size=who.size))
    age = rng.integers(20, 70, 40)[who]
    return pd.DataFrame({"who": named(who), "visit": named(visit), "arm": named(arm * 1), "age": age, "y": y})


def cells_of_mice(seed=1, mice=12, mouse_sd=1.0):
    rng = np.random.default_rng(seed)
    mouse = np.repeat(range(mice), 8)
    y = rng.normal(0, mouse_sd, mice)[mouse] + rng.normal(size=mouse.size)
    return pd.DataFrame({"mouse": named(mouse), "diet": named(mouse % 2), "y": y})


def four_mice_that_look_alike():
    return cells_of_mice(18, mice=4, mouse_sd=0.4)


def split_plot_in_two_blocks():
    """The whole plots' variance is estimated as zero, and the cultivars' effects differ between the blocks."""
    block, till, cultivar = np.unravel_index(np.arange(18), (2, 3, 3))
    y = [6.56, 7.52, 7.13, 7.09, 7.79, 7.51, 6.16, 7.09, 6.71]
    y += [7.38, 7.82, 7.07, 7.66, 8.61, 7.07, 6.65, 7.37, 6.62]
    return pd.DataFrame({"block": named(block), "till": named(till), "cv": named(cultivar), "y": y})


def panel(seed=1, persistence=0.8):
    rng = np.random.default_rng(seed)
    unit, year = np.divmod(np.arange(24 * 10), 10)
    errors = rng.normal(size=(24, 10))
    for k in range(1, 10):
        errors[:, k] += persistence * errors[:, k - 1]
    return pd.DataFrame(
        {"unit": named(unit), "year": year, "law": 1.0 * ((unit < 12) & (year > 4)), "y": errors.ravel()}
    )
