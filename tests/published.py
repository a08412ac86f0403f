from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]


def published(name):
    return pd.read_csv(ROOT / "tests" / "data" / f"{name}.csv")
