"""The estimates, tests and intervals of contrasts, on any fit."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from lmreport.arrays import Floats, Mask
from lmreport.copying import replace
from lmreport.errors import refusal
from lmreport.inference.adjustment import stepped
from lmreport.inference.contrast_steps import steps_of
from lmreport.inference.contrasts import Plan, lies_outside, lies_outside_levels, means_that_matter
from lmreport.inference.equivalence import of_both_sides
from lmreport.inference.fit import Fit
from lmreport.inference.grid import Functions, Setting
from lmreport.inference.infer import Values, estimate_each, is_estimable
from lmreport.inference.nulls import NAN, Hypothesis, t_test
from lmreport.inference.scale import Scale
from lmreport.results.contrasts import Contrast, Ratio
from lmreport.results.estimates import Headline
from lmreport.results.findings import Finding
from lmreport.results.records import ABSENT


class Reference(Struct, frozen=True):
    """Another null distribution than Student's. `revised` turns a contrast's t test into the test by it."""

    method: str
    revised: Callable[[Plan, Headline, Hypothesis], Headline]


class _Row(Struct, frozen=True, kw_only=True):
    plan: Plan
    setting: Setting
    estimate: float
    std_error: float
    df: float
    is_same_throughout: bool
    is_worked: bool

    def test(self, alpha: float, reference: Reference | None) -> Headline:
        def against(hypothesis: Hypothesis) -> Headline:
            test = t_test(self.estimate, self.std_error or NAN, self.df, hypothesis)
            return reference.revised(self.plan, test, hypothesis) if reference and self.std_error > 0 else test

        hypothesis = replace(self.plan.hypothesis, alpha=alpha)
        return of_both_sides(*map(against, hypothesis.at_margins())) if hypothesis.margin else against(hypothesis)


def contrasts(fit: Fit, plans: Sequence[Plan], alpha: float, reference: Reference | None = None) -> list[Contrast]:
    """All rows that name the same adjustment are one family."""
    rows = [row for number, plan in enumerate(plans) for row in _rows(fit, plan, number)]
    unadjusted = np.array([row.test(alpha, reference).p_value for row in rows])
    p_values = unadjusted.copy()
    levels = np.full(len(rows), alpha)
    methods = np.array([row.plan.adjust for row in rows], dtype=object)  # else as wide as the longest given
    for method in set(methods.tolist()) - {"none"}:
        family = (methods == method) & np.isfinite(unadjusted)
        if family.sum() > 1:
            p_values[family], levels[family] = stepped(method, unadjusted[family], alpha)
        else:
            methods[methods == method] = "none"
    columns = zip(rows, levels.tolist(), p_values.tolist(), unadjusted.tolist(), methods.tolist(), strict=True)
    return [
        _record(fit, row, row.test(level, reference), reference, p_value=p, p_unadjusted=own, adjust=adjust)
        for row, level, p, own, adjust in columns
    ]


def can_estimate(fit: Fit, functions: Functions) -> Mask:
    """Not a level that depends on effects which are fitted but not shown."""
    unknown = int(fit.absorbs)
    return np.asarray(is_estimable(fit.estimates, functions) & ~functions[:, :unknown].any(axis=1))


def estimated(fit: Fit, functions: Functions) -> Values:
    """A standard error that is only rounding error counts as 0, which leaves no test."""
    values = estimate_each(fit.estimates, functions, can_estimate(fit, functions))
    size: Floats = np.linalg.norm(np.abs(functions) @ np.abs(fit.estimates.covariance_root), axis=1)
    is_exact = np.isfinite(values.std_error) & (fit.is_perfect | (values.std_error <= 1e-12 * size))
    return replace(values, std_error=np.where(is_exact, 0.0, values.std_error))


def _rows(fit: Fit, plan: Plan, number: int) -> Iterator[_Row]:
    functions = plan.functions(fit.design)
    if not functions.any():
        raise refusal(
            f"The model sets the contrast '{plan.id}' to 0, whatever the data.",
            f"Add the term that it asks about to the formula, as in {' * '.join(each.column for each in plan.of)}.",
            "contrasts",
            number,
        )
    values = estimated(fit, functions)
    is_same = len(functions) > 1 and np.allclose(functions, functions[0], rtol=1e-9, atol=0)
    has_test = values.std_error > 0
    for k, setting in enumerate(plan.settings):
        yield _Row(
            plan=plan,
            setting=setting,
            estimate=float(values.estimate[k]),
            std_error=float(values.std_error[k]),
            df=float(values.df[k]),
            is_same_throughout=bool(is_same),
            is_worked=bool(has_test[k] and k == has_test.argmax()),
        )


def _record(
    fit: Fit,
    row: _Row,
    test: Headline,
    reference: Reference | None,
    *,
    p_value: float,
    p_unadjusted: float,
    adjust: str,
) -> Contrast:
    plan = row.plan
    setting = row.setting
    hypothesis = plan.hypothesis
    weightings = plan.weightings(fit.design, setting)
    asked = [(name, value) for name, value in setting.numbers.items()]
    asked += [(w.column, x) for w in weightings if not w.factor and w.described.kind == "weights" for x in w.places]
    levels = list(setting.levels.items())
    levels += [
        (w.factor, int(place))
        for w in weightings
        if w.factor
        for place, weight in zip(w.places, w.described.weights, strict=True)
        if weight
    ]
    given = {*setting.numbers, *(w.column for w in weightings)}
    beyond = {
        factor: lies_outside_levels(fit.design, factor, asked + means_that_matter(fit.design, factor, given))
        for factor in dict(levels)
    }
    return Contrast(
        id=plan.id,
        term=f"{plan.id} ({setting.name})" if len(plan.settings) > 1 else plan.id,
        at=setting.shown,
        estimate=row.estimate,
        std_error=row.std_error,
        df=NAN if reference else row.df,
        statistic=test.statistic,
        p_value=p_value,
        conf_low=test.conf_low if row.std_error > 0 else NAN,
        conf_high=test.conf_high if row.std_error > 0 else NAN,
        critical=test.critical,
        critical_low=test.critical_low if reference else ABSENT,
        method=reference.method if reference else fit.errors.method,
        of=[each.described for each in weightings],
        alternative=hypothesis.alternative,
        null_value=hypothesis.null_value,
        margin=hypothesis.margin or ABSENT,
        adjust=adjust,
        p_unadjusted=ABSENT if adjust == "none" else p_unadjusted,
        ratio=ratio_of(test, hypothesis, fit.scale),
        roles=setting.roles,
        is_extrapolation=lies_outside(fit.design, asked) or any(beyond[factor][level] for factor, level in levels),
        is_same_throughout=row.is_same_throughout,
        steps=steps_of(fit, plan, setting, row.std_error) if row.is_worked else None,
    )


def ratio_of(test: Headline | Finding, hypothesis: Hypothesis, scale: Scale) -> Ratio | None:
    if not scale.gives_ratios or math.isnan(test.estimate):
        return None
    margins = [-hypothesis.margin, hypothesis.margin] if hypothesis.margin else []
    differences = np.array([test.estimate, test.conf_low, test.conf_high, hypothesis.null_value, 1.0, *margins])
    estimate, low, high, null_value, base, *ends = scale.ratio(differences).tolist()
    return Ratio(
        estimate=estimate,
        std_error=test.std_error * estimate * math.log(base),  # the delta method
        conf_low=low,
        conf_high=high,
        alternative=hypothesis.alternative,
        null_value=null_value,
        margins=ends,
    )
