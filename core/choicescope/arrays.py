"""Array types, and the arithmetic on arrays that allows for empty cells."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, with NaN where the denominator is 0: no data is not the same as zero."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))


def holm(p: Floats) -> Floats:
    """Holm's p-values, which bound the chance of any false positive however tests are related.

    NaN is not counted as a test.
    """
    flat = np.ravel(p)
    tests = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:tests]
    corrected = np.full(flat.shape, np.nan)
    corrected[order] = np.maximum.accumulate(flat[order] * np.arange(tests, 0, -1)).clip(max=1)
    return corrected.reshape(np.shape(p))
