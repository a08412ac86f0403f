"""Numbers written out here are R's, from the function named beside them. The rest is exact arithmetic or scipy."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, special, stats

from lmreport.inference.distributions.contingency import conditional_p, fisher_p
from lmreport.inference.distributions.dunnett import dunnett_quantile, dunnett_tail
from lmreport.inference.distributions.noncentral import (
    f_noncentrality_interval,
    hedges_correction,
    t_noncentrality_interval,
)
from lmreport.inference.distributions.normality import shapiro_wilk
from lmreport.inference.distributions.pairwise_order import kth_difference, kth_walsh_average
from lmreport.inference.distributions.rank_sums import mann_whitney_pmf, signed_rank_pmf, spearman_pmf
from lmreport.inference.distributions.studentized_range import range_quantile, range_tail

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def product_correlation(loadings):
    matrix = np.outer(loadings, loadings)
    np.fill_diagonal(matrix, 1)
    return matrix


@pytest.mark.parametrize(
    ("q", "k", "df", "p"),
    [  # nested integrate(), since ptukey() has no digits in the far tail
        (3.5, 3, 12, 0.06999548527519),
        (5, 4, 0.7, 0.4003615737595),
        (6, 300, 2.5, 0.5807425624818),
        (15, 10, 45, 3.536852735519e-12),
        (1e4, 5, 8.5, 3.349965130122e-29),
        (60, 100, 2000, 2.261464986781e-277),
        (50, 20, np.inf, 1.577032788527e-271),
    ],
)
def test_range_tail(q, k, df, p):
    assert_allclose(range_tail(np.array([q]), k, df), p, rtol=1e-9)


def test_range_tail_at_the_edges():
    assert_allclose(range_tail(np.array([-1, 0, np.inf, np.nan]), 4, 0.5), [1, 1, 0, np.nan], rtol=0)
    assert np.isnan(range_tail(np.ones(2), 4, np.array([0, np.nan]))).all()
    assert range_tail(np.array([]), 4, 5).size == 0
    assert_allclose(range_tail(np.array([1e200]), 2, 1), 2 * math.sqrt(2) / math.pi / 1e200, rtol=1e-12)  # Cauchy


@pytest.mark.parametrize("k", [2, 3, 100])
def test_range_tail_falls_and_lies_between_unadjusted_and_bonferroni(k):
    q, df = np.geomspace(1e-3, 1e3, 80), np.array([[0.01], [1], [7.5], [1e4], [1e10], [1e12], [np.inf]])
    p, single = range_tail(q, k, df), 2 * special.stdtr(df, -q / np.sqrt(2))
    assert ((single <= p) & (p <= np.minimum(math.comb(k, 2) * single, 1))).all()
    assert (np.diff(p) < 1e-9).all()
    assert_allclose(p[-3, q < 10], p[-1, q < 10], rtol=1e-6)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999999])
@pytest.mark.parametrize(("k", "count"), [(2, 5), (4, 20), (100, 400)])
def test_range_quantile_inverts_the_tail(level, k, count):
    df = np.append(np.geomspace(0.04, 1e9, count), np.inf)
    assert_allclose(range_tail(range_quantile(level, k, df), k, df), 1 - level, rtol=1e-7)


def test_range_quantile_agrees_with_scipy():
    assert_allclose(range_quantile(0.95, 3, 12), stats.studentized_range.ppf(0.95, 3, 12), rtol=1e-9)


@pytest.mark.parametrize(
    ("correlation", "t", "df", "p", "error"),
    [  # mvtnorm::pmvt(), which is itself good to about 1e-6
        (product_correlation([0.5, 0.7, -0.9]), 2.3, 9, 0.1113513, 2e-6),
        (linalg.toeplitz((-0.7) ** np.arange(5)), 1, 12, 0.7448131, 1e-4),
        (linalg.toeplitz((-0.7) ** np.arange(5)), -2.5, 12, 0.0939809, 2e-5),
    ],
)
def test_dunnett_tail(correlation, t, df, p, error):
    assert_allclose(dunnett_tail(np.array([t]), correlation, df), p, rtol=0, atol=error)
    assert_allclose(dunnett_quantile(1 - p, correlation, df), abs(t), rtol=2e-4)


@pytest.mark.parametrize("m", [1, 2, 200])
def test_independent_comparisons_follow_sidak(m):
    t = np.array([0.1, 2, 4, 10, 36])
    assert_allclose(dunnett_tail(t, np.eye(m), np.inf), -np.expm1(m * np.log1p(-2 * special.ndtr(-t))), rtol=1e-9)


@pytest.mark.parametrize("rho", [-0.9999, -0.3, 0.5, 0.98])
def test_two_comparisons_follow_owens_t(rho):
    t, slope = np.array([0.1, 1, 2, 5, 20]), math.sqrt((1 - rho) / (1 + rho))
    exact = 4 * (special.owens_t(t, slope) + special.owens_t(t, 1 / slope))
    assert_allclose(dunnett_tail(t, np.array([[1, rho], [rho, 1]]), np.inf), exact, rtol=1e-8)


@pytest.mark.parametrize("k", [3, 5])
def test_singular_matrix_of_all_pairs_gives_the_range(k):
    contrasts = np.array([a - b for a, b in itertools.combinations(np.eye(k), 2)])
    t = np.array([0, 0.5, 1.5, 2.5, 4, 8, 100])
    p, exact = dunnett_tail(t, contrasts @ contrasts.T / 2, 15), range_tail(t * np.sqrt(2), k, 15)
    assert_allclose(p, exact, rtol=0, atol=1e-4)
    assert_allclose(p, exact, rtol=1e-3)


def test_repeated_comparisons_count_once():
    assert_allclose(dunnett_quantile(0.95, product_correlation([1.0, -1, 1]), 7), stats.t.ppf(0.975, 7))


@pytest.mark.parametrize(
    ("interval", "arguments", "ends"),
    [  # uniroot() on pt(), pf() and pchisq()
        (t_noncentrality_interval, (2.5, 10), (0.214564023897, 4.691230883466)),
        (t_noncentrality_interval, (-6, 2.5), (-11.3001605042846, -0.7868480977891)),
        (t_noncentrality_interval, (0, 3), (-1.959963984540, 1.959963984540)),
        (f_noncentrality_interval, (5, 3, 20), (0.97383032678, 35.23916098573)),
        (f_noncentrality_interval, (1.2, 2, 30), (0, 10.98715343618)),
        (f_noncentrality_interval, (0.001, 2, 30), (0, 0)),
        (f_noncentrality_interval, (0, 2, 30), (0, 0)),
        (f_noncentrality_interval, (15 / 3, 3, float("inf")), (2.264856560453, 31.561798686014)),  # χ² = 15
    ],
)
def test_noncentrality_interval(interval, arguments, ends):
    assert_allclose(interval(*arguments, 0.95), ends, rtol=1e-7)


@pytest.mark.parametrize("df", [1, 12, 1e7])
def test_only_the_error_estimate_is_uncertain_when_the_statistic_is_huge(df):
    variances = stats.chi2.ppf([0.025, 0.975], df) / df
    assert_allclose(t_noncentrality_interval(1e8, df, 0.95), 1e8 * np.sqrt(variances), rtol=1e-9)
    assert_allclose(f_noncentrality_interval(1e15, 3, df, 0.95), 3e15 * variances, rtol=1e-9)


@pytest.mark.parametrize(("f", "df1", "df2"), [(1e6, 1, 1), (4e5, 3, 50), (2000, 100, 1e5), (2e4, 100, 1e5)])
def test_limiting_form_meets_the_noncentral_f(f, df1, df2):
    ends = f_noncentrality_interval(f, df1, df2, 0.9)
    assert_allclose(stats.ncf.cdf(f, df1, df2, ends), [0.95, 0.05], rtol=1e-6)


@seeded
@given(st.floats(0, 1e300), st.floats(1, 1e4), st.floats(0.5, 1e8), st.floats(0.01, 0.99999))
def test_intervals_are_finite_and_ordered(statistic, df1, df2, level):
    low, high = t_noncentrality_interval(statistic, df2, level)
    assert -10 < low <= high < math.inf
    low, high = f_noncentrality_interval(statistic, df1, df2, level)
    assert 0 <= low <= high < math.inf


@pytest.mark.parametrize("half", [1, 5, 400, 5000, 5001, 20_000])
def test_hedges_correction(half):
    ratio = Fraction(4 ** (half - 1), math.comb(2 * half - 2, half - 1))  # the gamma ratio, times sqrt(pi)
    assert_allclose(hedges_correction(2 * half), float(ratio) / math.sqrt(math.pi * half), rtol=1e-10)


def test_rank_sum_tails():  # psignrank() and pwilcox()
    signed, u = signed_rank_pmf(49), mann_whitney_pmf(49, 45)
    assert_allclose([signed[-1], signed[:301].sum()], [2.0**-49, 7.517642351296e-04], rtol=1e-11)
    assert_allclose([u[-1], u[:701].sum()], [6.691768641365e-28, 1.052265496135e-03], rtol=1e-11)


@pytest.mark.parametrize("n", [2, 3, 4, 7])
def test_spearman_pmf_counts_permutations(n):
    sums = Counter(sum((i - r) ** 2 for i, r in enumerate(order)) for order in itertools.permutations(range(n)))
    expected = sorted((1 - 6 * total / (n**3 - n), count / math.factorial(n)) for total, count in sums.items())
    assert_allclose(np.transpose(spearman_pmf(*[np.arange(1.0, n + 1)] * 2)), expected, atol=1e-15)


@pytest.mark.parametrize(
    "shape",
    [
        lambda z: z,
        lambda z: z.round(1),
        lambda z: np.sign(z),
        lambda z: z * 0 + 0.1,
        lambda z: 1e15 + z,
        lambda z: z * np.exp(40 * z),
    ],
)
@pytest.mark.parametrize("sizes", [(1, 1), (900, 700), (3, 40_000)])
def test_pairwise_order_statistics_are_exact(shape, sizes):
    generator = np.random.default_rng(1)
    x, y = (np.sort(shape(generator.normal(size=size))) for size in sizes)
    differences = np.sort(np.subtract.outer(x, y), axis=None)
    averages = np.sort(np.add.outer(x, x)[np.triu_indices(x.size)] / 2)
    for pairs, kth in (differences, lambda k: kth_difference(x, y, k)), (averages, lambda k: kth_walsh_average(x, k)):
        tie_start = int(np.searchsorted(pairs, pairs[pairs.size // 2]))
        ranks = [*np.linspace(0, pairs.size - 1, 7).astype(int), tie_start, max(tie_start - 1, 0)]
        assert [kth(k) for k in ranks] == pairs[ranks].tolist()


@pytest.mark.parametrize(
    ("cells", "p"),
    [  # fisher.test()
        ((3, 1, 1, 3), 0.4857142857143),
        ((1, 9, 11, 3), 0.00275945618522),
        ((5000, 5200, 5100, 4900), 0.005101804017269),
        ((200, 3, 5, 180), 1.716009234782e-100),
        ((2, 10**6, 15, 2 * 10**6), 0.07143467005894),
        ((0, 0, 4, 2), 1),
        ((10**6, 0, 0, 10**6), 0),
    ],
)
def test_fisher_p(cells, p):
    assert_allclose(fisher_p(np.reshape(cells, (2, 2))), p, rtol=1e-10)


@pytest.mark.parametrize(
    "table",
    [[[3, 0], [1, 3]], [[2, 1], [1, 2]], [[1, 2], [0, 5]], [[2, 0, 1], [0, 2, 0], [0, 1, 2]], [[2, 0, 1], [0, 3, 1]]],
)
def test_exact_conditional_p_counts_permutations(table):
    table = np.array(table)
    rows, columns = (np.repeat(index.ravel(), table.ravel()).tolist() for index in np.indices(table.shape))

    def statistic(labels):
        cells = Counter(zip(rows, labels, strict=True))
        return sum(Fraction(count**2, rows.count(i) * columns.count(j)) for (i, j), count in cells.items())

    result = conditional_p(table)
    assert (result.exact, result.draws) == (True, None)
    as_extreme = [statistic(labels) >= statistic(columns) for labels in set(itertools.permutations(columns))]
    assert_allclose(result.p_value, np.mean(as_extreme))


@pytest.mark.parametrize("counts", [[1, 6], [3, 3], [3, 4], [5, 0, 2], [2, 2, 2], [4, 1, 1, 0]])
def test_exact_one_way_p_counts_assignments(counts):
    assignments = itertools.product(range(len(counts)), repeat=sum(counts))
    as_extreme = [(np.bincount(labels) ** 2).sum() >= np.square(counts).sum() for labels in assignments]
    assert_allclose(conditional_p(np.array(counts)).p_value, np.mean(as_extreme))


@pytest.mark.parametrize(
    ("table", "p"),
    [  # chisq.test(simulate.p.value = TRUE), with far more draws
        ([[12, 5, 9, 7], [8, 14, 6, 10], [4, 9, 13, 6], [11, 7, 5, 12]], 0.0572),
        ([[4, 1, 2, 0, 3], [1, 5, 0, 2, 1], [2, 0, 4, 1, 2], [0, 3, 1, 4, 2], [2, 1, 1, 2, 5]], 0.0321),
        ([20, 31, 25, 14, 29, 22, 35, 24], 0.0912),
    ],
)
def test_simulated_conditional_p(table, p):
    result = conditional_p(np.array(table))
    assert not result.exact
    assert result.draws >= 20_000
    assert abs(result.p_value - p) < 4 * math.sqrt(p * (1 - p) / result.draws)
    assert conditional_p(np.flip(table).T) == result


@pytest.mark.parametrize("size", [10**4, 10**8, 10**10])
@pytest.mark.parametrize("rows", [2, 3])
def test_large_counts_approach_chi_square(size, rows):
    table = size + math.isqrt(size) * np.array([[2, -1], [0, 1], [-1, 1]])[:rows]
    assert_allclose(conditional_p(table).p_value, stats.chi2_contingency(table, correction=False).pvalue, atol=0.006)


def test_empty_rows_and_columns_are_ignored():
    assert conditional_p(np.array([[3, 0, 1], [0, 0, 0], [1, 0, 3]])) == conditional_p(np.array([[3, 1], [1, 3]]))
    assert conditional_p(np.array([[3, 1], [0, 0]])).p_value == 1


@pytest.mark.parametrize(
    ("n", "w", "p"),
    [  # shapiro.test()
        (3, 0.9544981667104, 0.5894503108866),
        (4, 0.9251372819935, 0.5661223254052),
        (5, 0.8905670015626, 0.3599623435004),
        (6, 0.9305989219293, 0.5847349714656),
        (11, 0.9473360580283, 0.6101251712671),
        (12, 0.9550742749994, 0.7118912953665),
        (50, 0.9788546039272, 0.5047307778242),
        (5000, 0.9531779211309, 2.678645922290e-37),
    ],
)
@pytest.mark.parametrize("unit", [1, -1e-300, 1e300])
def test_shapiro_wilk(n, w, p, unit):
    i = np.arange(1, n + 1)
    assert_allclose(shapiro_wilk(unit * (np.sqrt(i) + 3 * np.sin(i))), (w, p), rtol=1e-9)


@seeded
@given(st.lists(st.integers(0, 9), min_size=3, max_size=15).filter(lambda values: len(set(values)) > 1))
def test_shapiro_wilk_ignores_order_and_origin(values):
    x = np.array(values, dtype=float)
    w, p = shapiro_wilk(x)
    assert 0 < w <= 1
    assert 0 <= p <= 1
    assert_allclose(shapiro_wilk(x[::-1] + 1e15), (w, p), atol=1e-12)
