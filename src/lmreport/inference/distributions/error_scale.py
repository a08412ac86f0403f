"""The law of s = sqrt(chi-square / df): an estimated standard deviation, in units of the true one."""

import numpy as np
from scipy import special

from lmreport.arrays import Floats

_STIRLING_FROM = 50.0


def log_density(log_s: Floats, df: Floats | float) -> Floats:
    """The log density of log s, less `log_peak(df)`."""
    return df * (log_s - np.expm1(2 * log_s) / 2)


def log_peak(df: Floats) -> Floats:
    """The log density of log s at its mode, 0."""
    half = df / 2
    direct = half * np.log(half) - half - special.gammaln(half)
    inverse = 1 / np.maximum(half, _STIRLING_FROM)
    stirling = np.log(half / (2 * np.pi)) / 2 - inverse / 12 + inverse**3 / 360 - inverse**5 / 1260
    return np.asarray(np.log(2) + np.where(half < _STIRLING_FROM, direct, stirling))


def log_span(df: Floats | float, drop: float) -> tuple[Floats, Floats]:
    """Values of log s outside which the log density is more than `drop` below its peak."""
    x = np.asarray(drop / df)
    return -x - np.minimum(np.sqrt(x), 0.5), np.log1p(2 * x + 2 * np.sqrt(x)) / 2
