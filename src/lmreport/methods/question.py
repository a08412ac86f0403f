"""One analysis, checked against its data and ready to be fitted."""

from dataclasses import dataclass

import numpy as np

from lmreport.arrays import Floats
from lmreport.inference.marginal import Request
from lmreport.inference.nulls import Hypothesis
from lmreport.inference.predictions import Point
from lmreport.inputs.columns import Sample
from lmreport.inputs.design import Design
from lmreport.inputs.formula import Formula
from lmreport.inputs.spec import AnalysisSpec
from lmreport.inputs.subjects import Subjects
from lmreport.inputs.transforms import Transform
from lmreport.results.records import Rows


@dataclass(frozen=True)
class Question:
    spec: AnalysisSpec
    test: str
    formula: Formula
    hypothesis: Hypothesis
    rows: Rows
    design: Design
    response: Transform | None
    weights: Floats | None  # precisions, or for chi-square the counts
    subjects: Subjects | None
    points: list[Point]
    requests: list[Request]
    smaller: Formula | None

    @property
    def alpha(self) -> float:
        return self.hypothesis.alpha

    @property
    def sample(self) -> Sample:
        return self.design.sample

    @property
    def y(self) -> Floats:
        assert self.response
        return np.asarray(self.response.values[0])

    @property
    def magnitudes(self) -> Floats:
        assert self.response
        return self.response.magnitude()
