"""A family in R's terms: a function for each way in which it tests, and a loop over its members."""

import math
from typing import Any

from lmreport.exports.r_analysis import RAnalysis, as_fitted
from lmreport.exports.r_contrasts import RContrasts
from lmreport.findings.family_entries import entry_of
from lmreport.results.analysis import Worked
from lmreport.results.family import Family
from lmreport.results.records import flat_fields


def r_family(whole: RAnalysis) -> dict[str, Any]:
    family = whole.result.details
    assert isinstance(family, Family)
    tested = [row for row in family.family if not row.failure]
    modelled = [row for row in family.heterogeneity if row.method == "interaction"]
    used = {row.worked for row in tested} | {row.worked for row in modelled}
    compared = [row for row in family.heterogeneity if row.method == "estimates"]
    has_errors = all(math.isfinite(row.std_error) for row in tested if not row.lacks_levels)
    return {
        "family": family,
        "tested": tested,
        "ways": {k + 1: _way(whole, family, worked) for k, worked in enumerate(whole.result.worked[1:]) if k in used},
        "modelled": modelled,
        "compares_estimates": bool(compared) and has_errors and whole.result.setup.test != "repeated-anova",
    }


def _way(whole: RAnalysis, family: Family, worked: Worked) -> dict[str, Any]:
    entry = as_fitted(entry_of(whole.entry, family, worked), worked.analysis)
    r = RAnalysis(whole.spec, entry, worked.analysis, whole.private)
    columns = {text: r.column(text) for text in worked.analysis.setup.predictors}
    return {"r": r, "asked": RContrasts(r), "a": flat_fields(worked.analysis), "worked": worked, "columns": columns}
