"""Choices in bins, beside what the models predict of them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, ratio
from choicescope.criterion.analysis.diagnostics import binned_means, equal_bins
from choicescope.normal import CRITICAL

MOST_LEVELS = 15
CALIBRATION_BINS = 10


def psychometric(stimulus: Floats, choice: Floats, p_large: Mapping[str, Floats]) -> pd.DataFrame:
    """The share of "large" at each stimulus, or in ten bins where there are many, by each model."""
    distinct = np.unique(stimulus)
    few = len(distinct) <= MOST_LEVELS
    shares = (
        (stimulus == distinct[:, None]).astype(float)
        if few
        else equal_bins(stimulus, CALIBRATION_BINS)
    )
    return _binned(shares, choice, {"stimulus": stimulus, **p_large})


def calibration(choice: Floats, p_large: Floats, bins: int = CALIBRATION_BINS) -> pd.DataFrame:
    """The share of "large" against the mean prediction, in bins of equal count."""
    # Predictions that differ by rounding error alone are tied.
    return _binned(equal_bins(p_large.round(9), bins), choice, {"predicted": p_large})


def _binned(shares: Floats, choice: Floats, others: Mapping[str, Floats]) -> pd.DataFrame:
    """A row per bin, with Wilson's 95% interval around the observed share."""
    n, p, z = shares.sum(axis=1), binned_means(shares, choice), CRITICAL
    margin = z * np.sqrt(np.maximum(n * p * (1 - p), 0) + z**2 / 4)
    low, high = (ratio(n * p + z**2 / 2 + side * margin, n + z**2) for side in (-1, 1))
    means = {name: binned_means(shares, values) for name, values in others.items()}
    return pd.DataFrame({**means, "trials": n, "observed": p, "low": low, "high": high})
