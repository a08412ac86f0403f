"""The results of one analysis and of one spec, and their two stored forms."""

from typing import Any

import msgspec

from lmreport.results import records as r
from lmreport.results.exhibits import Exhibits

FORMAT_VERSION = 1
_MOST_ATTACHED_EFFECTS = 20_000  # more would make a PDF too large to send, and no page prints them


class Analysis(r.Record):
    test: str
    n: int
    n_dropped: int
    formula: str
    family: str  # the template that explains it
    rows: r.Rows
    response: str
    predictors: list[str]
    variables: dict[str, r.Variable]
    settings: dict[str, str]
    cautions: list[r.Caution]
    test_was_chosen: bool = False
    headline: r.Headline | None = None
    focus: r.Headline | None = None  # without a headline: the term whose test is worked through
    fit: r.FitSummary | None = None
    versus: r.Versus | None = None
    coefficients: list[r.Coefficient] = []
    terms: list[r.TermTest] = []
    curves: list[r.TermTest] = []  # the joint test of all terms in one column, with its ends and any peak or trough
    predictions: list[r.Prediction] = []
    means: list[r.Mean] = []
    comparisons: list[r.Comparison] = []
    effect_sizes: list[r.EffectSize] = []
    variance_components: list[r.VarianceComponent] = []
    random_correlations: list[r.RandomCorrelation] = []
    group_effects: list[r.GroupEffect] = []
    groupings: list[r.Grouping] = []
    grouping_pairs: list[r.GroupingPair] = []
    shrinkage: r.Shrinkage | None = None
    simpler_formula: str | None = None
    mixed_formula: str | None = None
    factors: list[str] = []  # whose combinations `groups` describes
    within: list[str] = []
    groups: list[r.Group] = []
    differences: r.Group | None = None
    counts: list[r.Count] = []
    parallel_slopes: r.Versus | None = None
    routes: list[r.Route] = []
    diagnostics: r.Diagnostics | None = None
    working: dict[str, float] = {}  # the steps of the worked formulas
    exhibits: Exhibits = msgspec.field(default_factory=Exhibits)


class DataFile(r.Record):
    name: str
    sha256: str
    reading: dict[str, Any]
    labels: dict[str, str] = {}  # the file's own, for the columns used


class Results(r.Record):
    format_version: int
    alpha: float
    data: DataFile
    versions: dict[str, str]
    analyses: dict[str, Analysis]


def to_json(results: Results, *, for_pdf: bool = False) -> bytes:
    """results.json: every number, and none of the observations."""
    content = msgspec.to_builtins(results)
    for analysis in content["analyses"].values():
        analysis.pop("exhibits", None)
        if for_pdf and len(analysis.get("group_effects", ())) > _MOST_ATTACHED_EFFECTS:
            del analysis["group_effects"]
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def pack(results: Results) -> bytes:
    """All that rendering needs, exhibits included."""
    return msgspec.msgpack.encode(results, enc_hook=lambda array: array.tolist())


def unpack(packed: bytes) -> Results:
    return msgspec.msgpack.decode(packed, type=Results)
