"""The differences between each two levels of a condition, with their intervals and p-values."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from choicescope.arrays import Floats, holm
from choicescope.criterion.analysis.cells import Cell
from choicescope.criterion.analysis.history_regression import FINDINGS
from choicescope.criterion.fitting.sampler import Interval
from choicescope.criterion.memory import share_and_recency
from choicescope.normal import CRITICAL

COLUMNS = ["first", "second", "quantity", "estimate", "low", "high", "p", "rests_on_prior"]


def differences_between(
    levels: Mapping[str, list[Cell]], typical: Floats, prior: Floats
) -> pd.DataFrame:
    """From each level's cells, and its draws (levels, 3, draws) of posterior and prior."""
    return _corrected(pd.DataFrame(_differences(levels, typical, prior)))


def _compared(logs: Floats) -> dict[str, Floats]:
    return {"log_sigma_stm": logs[0], **share_and_recency(*np.exp(logs))}


def _differences(
    levels: Mapping[str, list[Cell]], typical: Floats, prior: Floats
) -> Iterator[dict[str, Any]]:
    """BFW's come from the posterior, and the regression's from each subject's own weights."""
    after, before = ([_compared(logs) for logs in draws] for draws in (typical, prior))
    for (i, first), (j, second) in combinations(enumerate(levels), 2):
        found: dict[str, tuple[float, ...]] = {}
        for name in after[i]:
            low, median, high, rests_on_prior = Interval.of(
                after[j][name] - after[i][name], before[j][name] - before[i][name]
            )
            # The draws are too few for a small p, so it is that of a normal with the same end.
            error = (median - low if median > 0 else high - median) / CRITICAL
            found[name] = median, low, high, 2 * ndtr(-abs(median) / error), rests_on_prior
        for source in FINDINGS:
            found[f"{source}_history"] = *_t_test(source, levels[first], levels[second]), False
        for name, values in found.items():
            yield dict(zip(COLUMNS, (first, second, name, *values), strict=True))


def _t_test(source: str, first: list[Cell], second: list[Cell]) -> tuple[float, ...]:
    """The difference in a lag-1 weight, the ends of its interval, and its p-value."""
    one, other = (
        {cell.subject: getattr(cell.effects, source) for cell in cells} for cells in (first, second)
    )
    gaps = np.array(
        [other[name].weights[0] - one[name].weights[0] for name in one if name in other]
    )
    if len(one) == 1:
        (a,), (b,) = one.values(), other.values()
        mean, variance, freedom = gaps[0], a.errors[0] ** 2 + b.errors[0] ** 2, np.inf
    elif len(gaps) >= max(min(len(one), len(other)) / 2, 2):
        mean, variance, freedom = gaps.mean(), gaps.var(ddof=1) / len(gaps), len(gaps) - 1
    else:  # Welch's test
        a, b = (np.array([e.weights[0] for e in each.values()]) for each in (one, other))
        parts, sizes = np.array([(x.var(ddof=1) / len(x), len(x)) for x in (a, b)]).T
        mean, variance = b.mean() - a.mean(), parts.sum()
        freedom = variance**2 / np.sum(parts**2 / (sizes - 1))
    error = max(np.sqrt(variance), 1e-12)
    reach = stdtrit(freedom, 0.975) * error
    return mean, mean - reach, mean + reach, 2 * stdtr(freedom, -abs(mean) / error)


def _corrected(differences: pd.DataFrame) -> pd.DataFrame:
    """With Holm's p-values."""
    return differences.assign(p=holm(differences["p"].to_numpy()))
