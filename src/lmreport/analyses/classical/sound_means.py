"""Which test of means holds on these data: the one as written, Welch's, or Welch's against simulated studies."""

from typing import Literal

import numpy as np
from msgspec import Struct

from lmreport.analyses.classical import doubts
from lmreport.analyses.classical.guard import guarded
from lmreport.analyses.question import Question
from lmreport.arrays import Floats
from lmreport.copying import replace
from lmreport.inference.contrast_tests import Reference
from lmreport.inference.contrasts import Plan, Weighting
from lmreport.inference.effect_sizes import without_interval
from lmreport.inference.moments import Moments, moments_of
from lmreport.inference.null_studies import (
    draw_count,
    normal_studies,
    resampled_studies,
    residuals_of,
    tolerated_rate,
)
from lmreport.inference.nulls import Hypothesis
from lmreport.inference.simulated import share_reaching, simulated_t_test
from lmreport.results.analysis import Analysis
from lmreport.results.estimates import Headline
from lmreport.results.working import Evidence

_METHODS = {"own_variances": "welch", "skew": "bootstrap", "small_groups": "simulated"}
# Below these sizes Welch's approximation is tried on simulated studies.
_SMALL_OF_TWO = 6
_SMALL_OF_SEVERAL = 30


class Remedy(Struct, frozen=True, kw_only=True):
    kind: Literal["own_variances", "skew", "small_groups"]
    error_rate: float  # of the test as written
    evidence: Evidence
    studies: list[Moments] = []

    @property
    def method(self) -> str:
        return _METHODS[self.kind]

    def t_test(self, test: Headline, hypothesis: Hypothesis) -> Headline:
        """Given Welch's test, or that of one mean."""
        if not self.studies:
            return test
        if self.studies[0].between_df:
            return simulated_t_test(test, np.stack([each.welch_t()[0] for each in self.studies]), hypothesis)
        # One outlier can skew a sample of a symmetric population, so no tail may be shorter than Student's.
        return _no_shorter_than(test, simulated_t_test(test, self.studies[0].pooled_t()[0][None], hypothesis))

    @property
    def for_contrasts(self) -> Reference | None:
        def revised(plan: Plan, test: Headline, hypothesis: Hypothesis) -> Headline:
            (weighting,) = plan.of
            assert isinstance(weighting, Weighting)
            groups = weighting.places.astype(int)
            weights = np.array(weighting.described.weights)
            statistics = [
                each.means[:, groups] @ weights / np.sqrt((each.variances / each.sizes)[:, groups] @ weights**2)
                for each in self.studies
            ]
            drawn = simulated_t_test(test, np.stack(statistics), hypothesis)
            # A small group whose SD comes out low is simulated with too little weight, which Welch's df allow for.
            return _no_shorter_than(test, drawn) if self.kind == "small_groups" else drawn

        return Reference(self.method, revised) if self.studies else None

    def f_test(self, welch: Headline) -> Headline:
        """Welch's df vary between studies, so these are compared by their p values."""
        if not self.studies:
            return welch
        p_values = np.stack([each.p_values(is_pooled=False) for each in self.studies])
        return replace(welch, df=[], p_value=share_reaching(-p_values, -welch.p_value))

    def guarded(self, written: Analysis, sound: Analysis, question: Question, test: Headline) -> Analysis:
        """`test` is the sound one."""
        evidence = self.evidence
        if self.studies:  # an effect size's interval comes from the distribution that is in doubt
            sound = replace(sound, effect_sizes=list(map(without_interval, sound.effect_sizes)))
        if self.studies and test.symbol == "t":
            evidence = replace(evidence, critical_low=test.critical_low, critical=test.critical)
        return guarded(written, sound, question, self.kind, evidence, self.error_rate)


def remedy_for(
    groups: list[Floats], hypothesis: Hypothesis, *, is_pooled: bool, is_t: bool, of_contrast: float | None = None
) -> Remedy | None:
    """None where the test as written is sound, or where no other is defined.

    `of_contrast` is the error rate of a contrast, if pooling is shown to put that off.
    """
    observed = moments_of(groups)
    if observed.sizes.min() < 2 or not (is_t or observed.variances.all()):
        return None
    unequal = _own_variances(observed, hypothesis) if is_pooled and observed.between_df else None
    if of_contrast is not None:
        evidence = Evidence(sd_ratio=float(observed.variances.max() / observed.variances.min()) ** 0.5)
        unequal = Remedy(kind="own_variances", error_rate=of_contrast, evidence=evidence)
    simulated = _simulation(groups, observed, hypothesis, is_pooled=is_pooled and not unequal)
    if unequal and simulated:
        evidence = replace(
            unequal.evidence, skewness=simulated.evidence.skewness, draw_count=simulated.evidence.draw_count
        )
        return Remedy(kind=simulated.kind, error_rate=unequal.error_rate, evidence=evidence, studies=simulated.studies)
    return unequal or simulated


def _own_variances(observed: Moments, hypothesis: Hypothesis) -> Remedy | None:
    alpha = hypothesis.alpha
    rate = float(doubts.pooled_error_rate(observed, alpha, is_one_sided=hypothesis.alternative != "two-sided"))
    least = float(observed.variances.min())
    most = float(observed.variances.max())
    # A few equal values are weak evidence that their group has no spread, and Welch's test would rely on it.
    if not doubts.is_shown_off(rate, alpha, doubts.p_of_spreads(observed)) or (rate < alpha and not least):
        return None
    evidence = Evidence(sd_ratio=(most / least) ** 0.5) if least else Evidence(has_constant_group=True)
    return Remedy(kind="own_variances", error_rate=rate, evidence=evidence)


def _simulation(groups: list[Floats], observed: Moments, hypothesis: Hypothesis, *, is_pooled: bool) -> Remedy | None:
    alpha = hypothesis.alpha
    draws = draw_count(alpha)
    if not draws:
        return None
    residuals = residuals_of(groups)
    if doubts.is_skewed(observed, residuals, alpha):
        studies = resampled_studies(observed, residuals, draws)
        rate = _error_rate(studies[:1] if is_pooled else studies, hypothesis, is_pooled=is_pooled)
        can_gain_power = len(groups) == 2 and hypothesis.alternative != "two-sided"
        if doubts.is_off(rate, alpha, draws) and (rate > alpha or can_gain_power):
            evidence = Evidence(skewness=residuals.skewness, draw_count=draws)
            return Remedy(kind="skew", error_rate=rate, evidence=evidence, studies=studies)
    if is_pooled or observed.sizes.min() >= (_SMALL_OF_TWO if len(groups) == 2 else _SMALL_OF_SEVERAL):
        return None
    studies = normal_studies(observed, draws)
    rate = _error_rate(studies, hypothesis, is_pooled=False)
    if rate <= tolerated_rate(alpha, draws):
        return None
    return Remedy(kind="small_groups", error_rate=rate, evidence=Evidence(draw_count=draws), studies=studies)


def _error_rate(studies: list[Moments], hypothesis: Hypothesis, *, is_pooled: bool) -> float:
    sides = ("greater", "less") if hypothesis.margin else (hypothesis.alternative,)
    p_values = (each.p_values(is_pooled=is_pooled, alternative=side) for each in studies for side in sides)
    return max(float(np.mean(each <= hypothesis.alpha)) for each in p_values)


def _no_shorter_than(test: Headline, drawn: Headline) -> Headline:
    return replace(
        drawn,
        p_value=max(drawn.p_value, test.p_value),
        conf_low=min(drawn.conf_low, test.conf_low),
        conf_high=max(drawn.conf_high, test.conf_high),
        critical_low=min(drawn.critical_low, test.critical_low),
        critical=max(drawn.critical, test.critical),
    )
