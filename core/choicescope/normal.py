"""The standard normal distribution: from SciPy, or from the standard library in a browser."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from choicescope.arrays import Floats

# A 95% interval reaches this many standard errors to each side.
CRITICAL = NormalDist().inv_cdf(0.975)
# Further out, the tail's area is about to underflow, and its series is exact to rounding.
FAR_TAIL = 30.0
# How far the table of `rough_cdf` reaches to each side, and its rows in one SD.
TABLE_REACH, ROWS_PER_SD = 6, 256


def cdf(z: ArrayLike) -> Floats:
    """Φ(z), without SciPy."""
    x = np.multiply(z, -math.sqrt(0.5))
    return np.fromiter(map(math.erfc, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape) / 2


def rough_cdf(z: Floats) -> Floats:
    """Φ(z) within 10⁻⁶, for a picture of many values. In a browser, `cdf` is too slow for that."""
    values, rises = _table()
    place = (z.clip(-TABLE_REACH, TABLE_REACH) + TABLE_REACH) * ROWS_PER_SD
    row = place.astype(np.intp)
    return values.take(row) + rises.take(row) * (place - row)


@cache
def _table() -> tuple[Floats, Floats]:
    values = cdf(np.linspace(-TABLE_REACH, TABLE_REACH, 2 * TABLE_REACH * ROWS_PER_SD + 1))
    return values, np.diff(values, append=1)


def log_cdf(z: ArrayLike) -> Floats:
    """log Φ(z), without SciPy. The far tail is 26.2.12 of Abramowitz and Stegun (1964)."""
    size = np.abs(z, dtype=float)
    tail = cdf(-np.minimum(size, 38.0))
    with np.errstate(all="ignore"):
        u = 1 / size**2
        series = -u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u * (1 - 9 * u))))
        far = np.log1p(series) - size**2 / 2 - np.log(size * math.sqrt(2 * math.pi))
        below = np.where(size > FAR_TAIL, far, np.log(tail))
    return np.where(np.greater(z, 0), np.log1p(-tail), below)


try:
    from scipy.special import log_ndtr, ndtr
except ModuleNotFoundError:
    log_ndtr, ndtr = log_cdf, cdf

__all__ = ["CRITICAL", "log_ndtr", "ndtr", "rough_cdf"]
