"""The signatures of history in choices, and whether a model reproduces them."""

from typing import NamedTuple

import numpy as np

from choicescope.arrays import Bools, Floats, Ints, ratio
from choicescope.batch import Progress, run_batch
from choicescope.criterion.history import LAGS, History
from choicescope.criterion.model import Prediction
from choicescope.normal import CRITICAL
from choicescope.parameters import generator

LEVELS = ("S", "M", "L")


def levels(values: Floats, stimulus: Floats) -> Ints:
    """0, 1 or 2 for S, M or L. Of graded stimuli, M is the third nearest the boundary."""
    edge = np.nanquantile(np.abs(stimulus), 1 / 3, method="lower")
    return 1 + ((values >= edge) & (values > 0)) - ((values <= -edge) & (values < 0))


class Diagnostics:
    """p(L) by history and lag part-correlations, on the scored trials of one sequence.

    All that depends on the sequence alone is worked out once, so that each new prediction costs
    little. Methods take choices or p(L), of shape (trials,).
    """

    def __init__(self, history: History, scored: Bools) -> None:
        self._scored = scored
        past = history.take(scored)
        triple = levels(np.vstack([past.stimulus, past.back[:2]]), history.stimulus)
        self._level = np.where(np.vstack([np.ones(len(past.stimulus)), past.known[:2]]), triple, 3)
        self._has_triple = past.known[:2].all(axis=0)
        self._cell = np.ravel_multi_index(tuple(triple[:, self._has_triple]), (3, 3, 3))
        self.cell_counts = np.bincount(self._cell, minlength=27).reshape(3, 3, 3)

        self._known = past.known
        self._count = past.known.sum(axis=1, keepdims=True)
        current, back = self._centred(past.stimulus), self._centred(past.back)
        slope = np.nan_to_num(ratio((current * back).sum(axis=1), (current**2).sum(axis=1)))
        residual = back - slope[:, None] * current
        length = np.linalg.norm(residual, axis=1)
        # Where the current stimulus determines the earlier one, only rounding error is left.
        length[length <= 1e-9 * np.linalg.norm(past.back, axis=1)] = 0
        self._residual = ratio(residual, length[:, None])

    def by_history(self, values: Floats) -> Floats:
        """The mean by current, 1-back and 2-back level. Shape (3, 3, 3); NaN in an empty cell."""
        sums = np.bincount(self._cell, values[self._scored][self._has_triple], minlength=27)
        return ratio(sums.reshape(3, 3, 3), self.cell_counts)

    def by_level(self, values: Floats) -> Floats:
        """The mean by the current, 1-back and 2-back level, each alone. Shape (lag, level)."""
        sums = [np.bincount(level, values[self._scored], minlength=4) for level in self._level]
        return ratio(sums, [np.bincount(level, minlength=4) for level in self._level])[:, :3]

    def history_band(self, p_large: Floats) -> Floats:
        """Where `by_history` falls for at least 95% of choices drawn from p(L). Shape (2, 3, 3, 3).

        The count in a cell is taken as binomial, which errs on the wide side.
        """
        p = np.clip(self.by_history(p_large), 1e-9, 1 - 1e-9)
        ends = [
            _binomial_band(int(n), float(q))
            for n, q in zip(self.cell_counts.flat, p.flat, strict=True)
        ]
        return np.transpose(ends).reshape(2, 3, 3, 3)

    def lag_band(self, p_large: Floats) -> Floats:
        """Where `part_correlations` falls for 95% of choices drawn from p(L). Shape (2, 9)."""
        q, centre = p_large[self._scored], self.part_correlations(p_large)
        mean, spread = ratio(self._known @ q, self._count[:, 0]), self._spread(q)
        # How far the correlation moves when one choice turns from 0 to 1.
        through_spread = ratio(centre * (0.5 - mean), spread)[:, None] * self._known
        sd = ratio(np.sqrt((self._residual - through_spread) ** 2 @ (q * (1 - q))), spread)
        return centre + np.outer([-1, 1], CRITICAL * sd)

    @property
    def lag_residuals(self) -> Floats:
        """What each earlier stimulus adds to the current one, at unit length. Shape (9, scored)."""
        return np.nan_to_num(self._residual)

    def part_correlations(self, values: Floats) -> Floats:
        """The correlation with what each earlier stimulus adds to the current one. Shape (9,).

        For p(L), this is the value expected of choices drawn from it. For choices, the variance
        of the draws, q(1 − q), is zero, which leaves the ordinary correlation.
        """
        q = values[self._scored]
        return ratio(self._residual @ q, self._spread(q))

    def _spread(self, q: Floats) -> Floats:
        draws = (1 - ratio(1, self._count[:, 0])) * (self._known @ (q * (1 - q)))
        return np.sqrt((self._centred(q) ** 2).sum(axis=1) + draws)

    def _centred(self, values: Floats) -> Floats:
        """For each lag, the values less their mean over the trials that have that lag, else 0."""
        total = (values * self._known).sum(axis=1, keepdims=True)
        return (values - total / np.maximum(self._count, 1)) * self._known


def _binomial_band(n: int, p: float) -> Floats:
    """The 2.5% and 97.5% points of the share of successes in n trials."""
    if np.isnan(p):
        return np.full(2, np.nan)
    k = np.arange(n)
    log_ratios = np.log((n - k) / (k + 1) * p / (1 - p))
    log_pmf = np.cumsum(np.append(n * np.log1p(-p), log_ratios))
    return np.searchsorted(np.cumsum(np.exp(log_pmf)), [0.025, 0.975]) / n


BINS = ("low", "middle", "high")


def equal_bins(values: Floats, bins: int) -> Floats:
    """Each trial's share in each of some bins of equal count, lowest first. Shape (bins, trials).

    Tied trials have the same shares: the average over all the orders that they could come in.
    """
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    last = np.cumsum(counts)
    edges = np.linspace(0, len(values), bins + 1)[:, None]
    below = np.clip((edges - (last - counts)) / counts, 0, 1)
    return np.diff(below, axis=0)[:, tie]


def binned_means(shares: Floats, values: Floats) -> Floats:
    """Means of values (trials, ...) in bins (..., trials), less missing values. NaN if empty."""
    known = np.isfinite(values)
    return ratio(
        np.tensordot(shares, np.where(known, values, 0), axes=1),
        np.tensordot(shares, known, axes=1),
    )


class XPattern:
    """Trials binned by stimulus level and, within each level, into thirds by the criterion.

    Parameters
    ----------
    included : (trials,), optional
        The trials to bin, such as those that were answered. A trial with no history never counts.
    """

    def __init__(
        self, history: History, prediction: Prediction, included: Bools | None = None
    ) -> None:
        usable = history.scorable if included is None else history.scorable & included
        self.shares = np.zeros((len(LEVELS), len(BINS), len(usable)))
        if not usable.any():
            return
        level = levels(history.stimulus, history.stimulus)
        # Criteria that differ by rounding error alone are tied.
        unit = np.nanmax(np.abs(history.stimulus)) or 1.0
        criterion = np.round(prediction.criterion / unit, 9)
        for index, shares in enumerate(self.shares):
            trials = usable & (level == index)
            shares[:, trials] = equal_bins(criterion[trials], len(BINS))

    def means(self, values: Floats) -> Floats:
        """The mean of values (trials, ...) in each cell. Shape (level, bin, ...)."""
        return binned_means(self.shares, values)


SHUFFLED_AT_ONCE = 200_000


class PermutationTest(NamedTuple):
    """The statistic, its p-value, and its values in the shuffles."""

    statistic: float
    p: float
    null: Floats

    @property
    def summary(self) -> str:
        test = f"(p = {self.p:.2g}, {len(self.null):,} shuffles)"
        if self.p >= 0.05:
            return f"Choices show no link to earlier stimuli {test}."
        return (
            f"Choices are linked to earlier stimuli {test}. Earlier choices, drift or learning "
            "can make such a link too: the history regression tells them apart."
        )


def permutation_test(
    diagnostics: Diagnostics,
    stimulus: Floats,
    choice: Floats,
    shuffles: int,
    seed: int,
    progress: Progress | None = None,
) -> PermutationTest:
    """Test whether choices are exchangeable among trials with the same stimulus.

    Choices are shuffled among trials with the same stimulus, or among four neighbours where it is
    graded. The statistic adds up the squared covariance with each lag's residual, over the lag.
    """
    order = np.argsort(stimulus, kind="stable")
    stratum = np.searchsorted(stimulus[order], stimulus[order]) // 4
    means = ratio(np.bincount(stratum, choice[order]), np.bincount(stratum))
    surprise, residuals = choice[order] - means[stratum], diagnostics.lag_residuals[:, order]
    rng = generator(seed)

    def statistic(values: Floats) -> Floats:
        return (values @ residuals.T) ** 2 @ (1 / LAGS)

    def shuffled(count: int) -> Floats:
        return statistic(surprise[np.argsort(stratum + rng.random((count, len(stratum))))])

    at_once = max(1, SHUFFLED_AT_ONCE // len(stratum))
    counts = [min(at_once, shuffles - done) for done in range(0, shuffles, at_once)]
    null = np.concatenate(run_batch(shuffled, counts, progress=progress))
    observed = float(statistic(surprise))
    return PermutationTest(
        observed, float((1 + (null > observed - 1e-12).sum()) / (1 + shuffles)), null
    )
