"""The largest |Z_j| under any correlation matrix, by quasi-Monte Carlo on fixed points.

Given what the other tests do not share with Z_j, test j is the largest exactly when |Z_j| passes a threshold T_j.
So P(max |Z| > w) is the sum over j of the mean of P(|Z| > max(w, T_j)). One sample of thresholds serves every w,
the far tail included, and the matrix may be singular.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from lmreport.arrays import Floats, Ints
from lmreport.inference.distributions.largest_t import LAST_NORMAL
from lmreport.inference.distributions.numerics import Curve

# Primes p, each with a primitive root, for which p - 1 suits the FFT.
_LATTICES = ((786433, 10), (331777, 5), (163841, 3), (65537, 3), (40961, 3), (12289, 11), (3457, 7))
_BINS_PER_UNIT = 512
_EDGES = np.arange(LAST_NORMAL * _BINS_PER_UNIT + 1) / _BINS_PER_UNIT
_VALUES_AT_ONCE = 2**16


def sampled_multiplier(correlation: Floats, similar: Floats, similar_multiplier: Curve) -> Curve:
    """P(max |Z_j| > w) / P(|Z| > w).

    A similar matrix with a known answer is sampled at the same points, and its error is taken out.
    """
    matrices = (correlation, similar)
    roots = [_square_root(matrix) for matrix in matrices]
    counts = np.zeros((2, _EDGES.size))
    for normals in _normal_points(len(correlation), _most_points(correlation, similar)):
        for tally, matrix, root in zip(counts, matrices, roots, strict=True):
            bins = np.minimum(_thresholds(root @ normals, matrix), LAST_NORMAL) * _BINS_PER_UNIT
            tally += np.bincount(bins.astype(np.intp).ravel(), minlength=_EDGES.size)
    single = 2 * special.ndtr(-_EDGES)
    tail = _tail(counts[0]) / _tail(counts[1]) * similar_multiplier(_EDGES) * single
    # The tail at 0 must be 1. Its error is taken out where p is large, which leaves the far tail alone.
    tail /= 1 + (tail[0] - 1) * tail / tail[0]
    multiplier = tail / single
    return lambda w: np.interp(w, _EDGES, multiplier)


def _tail(counts: Floats) -> Floats:
    """The sum of P(|Z| > max(w, T)) over the binned thresholds T, at each edge w, up to a constant."""
    from_above = counts * special.ndtr(-_EDGES - 0.5 / _BINS_PER_UNIT)
    return np.asarray((np.cumsum(counts) - counts) * special.ndtr(-_EDGES) + np.cumsum(from_above[::-1])[::-1])


def _thresholds(sample: Floats, correlation: Floats) -> Floats:
    """For each test (row) and point (column), the least Z_j that would make it the largest in size."""
    z = sample.astype(np.float32)
    between = correlation - np.eye(len(z))
    slopes, up, down = np.array([correlation, 1 / (1 - between), -1 / (1 + between)], dtype=np.float32)[..., None]
    thresholds = np.empty(z.shape)
    for j in range(len(z)):
        unshared = z - slopes[j] * z[j]
        thresholds[j] = np.maximum((unshared * up[j]).max(axis=0), (unshared * down[j]).max(axis=0))
    return np.maximum(thresholds, 0)


def _square_root(correlation: Floats) -> Floats:
    """The symmetric root: unlike eigenvectors, it barely moves when rounding moves the matrix."""
    values, vectors = np.linalg.eigh(correlation)
    return np.asarray((vectors * np.sqrt(np.where(values > 1e-13, values, 0))) @ vectors.T)


def _most_points(correlation: Floats, similar: Floats) -> float:
    """Few dimensions need fewer points, and so does a close likeness; many dimensions can afford fewer."""
    dimensions = len(correlation)
    affordable = 2e5 if dimensions <= 4 else min(1.7e7 / dimensions, 1.7e9 / dimensions**2)
    return affordable / 4 if np.abs(correlation - similar).mean() < 0.01 else affordable


def _normal_points(dimensions: int, most: float) -> Iterator[Floats]:
    """Standard normal points from a shifted lattice, in blocks of columns."""
    size, root = next((lattice for lattice in _LATTICES if lattice[0] <= most), _LATTICES[-1])
    generator = _lattice_generator(size, root, dimensions)[:, None]
    shift = np.random.default_rng(1).integers(size, size=(dimensions, 1))
    scores = special.ndtri((np.arange(size) + 0.5) / size)
    block = max(_VALUES_AT_ONCE // dimensions, 1)
    for start in range(0, size, block):
        yield scores[(generator * np.arange(start, min(start + block, size)) + shift) % size]


def _lattice_generator(size: int, root: int, dimensions: int) -> Ints:
    """Nuyens and Cools' component-by-component search for an evenly spread rank-1 lattice."""
    powers = np.ones(1, dtype=np.int64)
    while powers.size < size // 2:
        powers = np.concatenate([powers, powers * pow(root, powers.size, size) % size])
    powers = powers[: size // 2]  # the other half mirrors these
    kernel = (powers / size - 0.5) ** 2 - 1 / 12
    spectrum = np.fft.rfft(kernel)
    product = np.ones(powers.size)
    chosen = [0]
    for _ in range(dimensions - 1):
        product *= 1 + 6 / dimensions * np.roll(kernel, -chosen[-1])
        errors = np.fft.irfft(spectrum * np.fft.rfft(product - 1).conj(), powers.size)
        # Equally good components differ by rounding alone, which must not choose between them.
        chosen.append(int(np.argmax(errors <= errors.min() + 1e-11)))
    return powers[chosen]
