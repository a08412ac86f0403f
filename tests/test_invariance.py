"""Row order, units and labels must not change a conclusion."""

import numpy as np
import pytest
from random_studies import ANALYSES, random_study

import lmreport


def p_values(data, keys):
    try:
        result = lmreport.analyze(data, **keys).to_dict()
    except lmreport.UserError:
        return [-2]
    rows = [result.get("headline"), result.get("versus"), *result.get("terms", []), *result.get("comparisons", [])]
    return [-1 if row["p_value"] is None else row["p_value"] for row in rows if row]


@pytest.mark.parametrize("seed", range(3 * len(ANALYSES)))
def test_conclusions_stay(seed):
    data, keys = random_study(seed)
    expected = pytest.approx(p_values(data, keys), rel=1e-4, abs=1e-9)
    assert p_values(data.sample(frac=1, random_state=np.random.default_rng(seed)), keys) == expected
    assert p_values(data.assign(site="实验 " + data.site, id=data.id.str[::-1]), keys) == expected
    rescaled = (
        keys | {"null_value": 1000 * keys["null_value"]} if keys["test"] != "pearson" and "null_value" in keys else keys
    )
    assert p_values(data.assign(y=1000 * data.y, x=1000 * data.x), rescaled) == expected
