"""One-way ANOVA, classical and Welch's: a model with k − 1 dummies."""

import math

import numpy as np

from lmreport.arrays import Floats
from lmreport.inference import effect_sizes, terms
from lmreport.inference.marginal import unadjusted_error_rate
from lmreport.inference.nulls import f_test
from lmreport.methods import describe, linear, pictures, unequal_variances
from lmreport.methods.question import Question
from lmreport.methods.routes import Routes
from lmreport.results.document import Analysis
from lmreport.results.records import Headline


def run(question: Question) -> Analysis:
    model = linear.fit_question(question)
    if model.least_squares.is_perfect:
        return linear.perfect_fit(question, model)
    analysis, is_welch, alpha = describe.start(question, "one_way"), question.test == "welch-anova", question.alpha
    parts = describe.add_groups(analysis, question.design.factors, question.y, alpha)
    if is_welch:
        unequal_variances.require_variances(analysis, "anova", positive=True)
        model = unequal_variances.with_own_variances(model)

    origin = float(question.y.mean())
    sizes, means = np.array([len(part) for part in parts], float), np.array([(part - origin).mean() for part in parts])
    variances = np.array([group.sd**2 for group in analysis.groups])
    classical, sums = _classical(sizes, means, variances, alpha)
    welch, steps = _welch(sizes, means, variances, alpha) if (variances > 0).all() else (None, {})
    test, other = (welch, classical) if is_welch and welch else (classical, welch)
    analysis.headline = test
    k = len(parts)
    analysis.working = sums | {"pair_count": k * (k - 1) // 2}
    analysis.working["naive_error_rate"] = unadjusted_error_rate(k, classical.df[1], alpha)
    analysis.working["independent_error_rate"] = 1 - (1 - alpha) ** (k * (k - 1) / 2)
    if other:
        analysis.working |= {"other_statistic": other.statistic, "other_df": other.df[1], "p_other": other.p_value}

    linear.add_model(analysis, question, model, pools_variance=not is_welch)
    linear.add_requests(analysis, question, model)
    pictures.add_fitted_groups(analysis, model, alpha)
    fit = model.least_squares
    analysis.terms = terms.term_tests(model, 3, alpha, mean_square=math.nan if is_welch else fit.sigma**2)
    routes = Routes(analysis, fit.relative_error)
    if is_welch:
        analysis.working |= steps
        weighted = linear.fit_model(question.design, question.y, 1 / variances[fit.matrix.cell])
        routes.exact("weighted_f", steps["weighted_statistic"], linear.overall_test(weighted, alpha).statistic)
        analysis.effect_sizes = effect_sizes.eta_and_omega(test.statistic, k - 1, classical.df[1], alpha)[1:]
    else:
        routes.exact("between_ss", sums["between_ss"], fit.model_ss, unit=fit.sigma**2)
        routes.exact("within_ss", sums["within_ss"], fit.residual_ss, unit=0)
        analysis.effect_sizes = effect_sizes.eta_and_omega(test.statistic, k - 1, test.df[1], alpha)
    routes.same_test(test, linear.overall_test(model, alpha))
    return analysis


def _classical(sizes: Floats, means: Floats, variances: Floats, alpha: float) -> tuple[Headline, dict[str, float]]:
    k, n = len(sizes), int(sizes.sum())
    between = float(sizes @ (means - sizes @ means / n) ** 2)
    within = float(np.nansum((sizes - 1) * variances))
    sums = {"between_ss": between, "within_ss": within, "between_ms": between / (k - 1), "within_ms": within / (n - k)}
    return f_test(sums["between_ms"] / sums["within_ms"], k - 1, n - k, alpha), sums


def _welch(sizes: Floats, means: Floats, variances: Floats, alpha: float) -> tuple[Headline, dict[str, float]]:
    k, weights = len(sizes), sizes / variances
    weighted = float(weights @ (means - weights @ means / weights.sum()) ** 2) / (k - 1)
    imbalance = float(np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)))
    correction = 1 + 2 * (k - 2) * imbalance / (k * k - 1)
    steps = {"weighted_statistic": weighted, "imbalance": imbalance, "correction": correction}
    return f_test(weighted / correction, k - 1, (k * k - 1) / (3 * imbalance), alpha), steps
