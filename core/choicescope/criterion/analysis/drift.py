"""Probit regression whose intercept may drift.

    Φ⁻¹ p(L)_t = x_t · β + d_t

d is a stationary AR(1) process, and β has a normal prior. The precision of d is tridiagonal, so
a Newton step costs one banded solve. Each step is that of expectation propagation (Minka 2001):
Laplace's method alone underrates a fast drift, and in a long experiment takes the rest of it for
repetition. The result is an average over a grid of the drift's SD and time constant, and over no
drift, weighted by evidence.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.special import softmax

from choicescope.arrays import Floats, Ints
from choicescope.batch import checkpoint
from choicescope.criterion.fitting.likelihood import density_ratio
from choicescope.criterion.model import log_probability

# The grid's range: the SD in probits, and the time constant in trials.
SDS, TIME_CONSTANTS = (0.1, 1.6), (12, 768)
# With more trials than this, a quick drift can pass for repetition in the average, since the prior
# makes light of it. So the rivals are kept too.
SHORT = 400
# With more trials than this, the misfit of a rough grid would pass for history. So the grid is made
# twice as fine, and may be again each time that the trials grow fivefold.
LONG, GROWTH = 500, 5
# The drift may then also start afresh in each run, with these prior odds against a smooth drift.
AFRESH_ODDS = 0.3
# From the second refinement on, the grid also has drifts that are twice as quick. Up to this many
# trials their SD is limited, since a strong one together with alternation would fit too well.
VERY_LONG, FAINT = 5000, 0.6
# The prior odds of drift. At even odds, a subject without it leans towards seeming to alternate.
PRIOR_ODDS = 0.5
# The grid is explored outward from its best cell, until the log evidence has fallen this far.
WORTH_EXPLORING = 2.5
# A peak of this many cells needs no finer ones.
ENOUGH_CELLS = 8
TOLERANCE, MOST_STEPS = 0.05, 50

_Cell = tuple[int, int, bool]
"""The places of an SD and a time constant in the grid, and whether the drift starts afresh."""


class Rivals(NamedTuple):
    """The regression under each drift that was tried, and under none.

    ``shortfall`` is twice the log evidence by which each falls short of the best.
    """

    means: Floats
    covariances: Floats
    shortfall: Floats


class Posterior(NamedTuple):
    """What the choices say of the coefficients and the drift.

    Attributes
    ----------
    mean, covariance
        Of β.
    p_drift
        The probability that there is any drift.
    drift_sd
        The likeliest SD of the drift, if there is any.
    drift, error : (trials,)
        The mean of d, and the standard error of d plus the intercept.
    rivals
        None in a short experiment.
    """

    mean: Floats
    covariance: Floats
    p_drift: float
    drift_sd: float
    drift: Floats
    error: Floats
    rivals: Rivals | None


class _Mode(NamedTuple):
    log_evidence: float
    beta: Floats
    covariance: Floats
    drift: Floats
    # Each trial's likelihood, as a parabola in its probit around this point.
    slope: Floats
    curvature: Floats


class _Precision(NamedTuple):
    """The tridiagonal precision of the drift's prior."""

    diagonal: Floats
    beside: Floats
    log_determinant: float

    @classmethod
    def of(cls, sd: float, clock: Floats) -> "_Precision":
        """``clock`` is each trial's time, in time constants."""
        kept = np.exp(-np.diff(clock))
        step = 1 / (sd**2 * (1 - kept**2))
        diagonal = np.append(1 / sd**2, step) + np.append(kept**2 * step, 0)
        return cls(diagonal, -kept * step, np.log(step).sum() - 2 * np.log(sd))

    def times(self, d: Floats) -> Floats:
        product = self.diagonal * d
        product[1:] += self.beside * d[:-1]
        product[:-1] += self.beside * d[1:]
        return product

    def solver(self, curvature: Floats) -> tuple[Callable[[Floats], Floats], float]:
        """With the trials' curvature added: division of each row by it, and its log determinant."""
        pivots, factors, _ = dpttrf(self.diagonal + curvature, self.beside)
        return lambda rows: dpttrs(pivots, factors, rows.T)[0].T, np.log(pivots).sum()

    def variance(self, curvature: Floats) -> Floats:
        """The drift's variance on each trial, once the trials have added their curvature."""
        diagonal = self.diagonal + curvature
        forward = dpttrf(diagonal, self.beside)[0]
        backward = dpttrf(diagonal[::-1], self.beside[::-1])[0][::-1]
        return 1 / (forward + backward - diagonal)


def probit_with_drift(
    x: Floats, prior_sd: Floats, sign: Floats, trial: Ints, run: Ints
) -> Posterior:
    """Fit choices (±1) on regressors (k, trials), the first being the intercept.

    ``trial`` is each choice's place in the experiment, so that the drift goes on over gaps.
    ``run`` counts up wherever a run starts.
    """
    regression = _Regression(np.ascontiguousarray(x), 1 / prior_sd**2, sign)
    grid = _Grid(regression, trial, run)
    grid.explore({grid.middle}, grid.static)
    i, j, _ = best = grid.likeliest(grid.modes)
    drifts = grid.modes[best].log_evidence > grid.static.log_evidence
    if drifts and len(sign) > LONG and run[0] != run[-1]:
        grid.explore({(i, j, True), (i, len(grid.times) - 1, True)}, grid.modes[best])

    every = [grid.static, *grid.modes.values()]
    log_evidence = np.array([mode.log_evidence for mode in every])
    weight = softmax(log_evidence + np.log([1, *map(grid.odds, grid.modes)]))
    betas = np.array([mode.beta for mode in every])
    covariances = np.array([mode.covariance for mode in every])
    mean = weight @ betas
    between = ((betas - mean).T * weight) @ (betas - mean)
    rivals = Rivals(betas, covariances, 2 * (log_evidence.max() - log_evidence))
    best = grid.likeliest(grid.modes)
    return Posterior(
        mean,
        np.tensordot(weight, covariances, 1) + between,
        float(1 - weight[0]),
        float(grid.sds[best[0]]),
        weight @ np.array([mode.drift for mode in every]),
        regression.error(grid.precision(best), grid.modes[best]),
        rivals if len(sign) > SHORT else None,
    )


class _Grid:
    """The drifts that may be tried, and the regression under those that have been."""

    def __init__(self, regression: "_Regression", trial: Ints, run: Ints) -> None:
        self._regression, self._trial, self._run = regression, trial, run
        k, trials = regression.x.shape
        fineness = 2 ** max(math.ceil(math.log(trials / LONG, GROWTH)), 0)
        self._longest_stride = max(fineness // 2, 1)
        self.middle = 2 * fineness, fineness, False
        self.sds = np.geomspace(*SDS, 4 * fineness + 1)
        quickest, slowest = TIME_CONSTANTS
        if fineness > 2:
            quickest //= 2
        steps = round(fineness * math.log(slowest / quickest, 4))
        times = np.geomspace(quickest, slowest, steps + 1)
        # A drift that is slower than the experiment is only an intercept.
        self.times = times[: max(2, np.count_nonzero(times < 1.2 * trials))]
        # A fast drift is hard to tell from repetition, so the prior leans to slower ones.
        self._of_time = np.sqrt(self.times) / np.sqrt(self.times).sum()
        too_quick = (self.times < 0.99 * TIME_CONSTANTS[0]) & (trials <= VERY_LONG)
        barred = np.outer(self.sds > FAINT, too_quick)
        self._allowed = {(i, j) for i, j in np.argwhere(~barred).tolist()}
        self.static = regression.mode(
            None, _Mode(0, np.zeros(k), np.eye(k), *np.zeros((3, trials)))
        )
        self.modes: dict[_Cell, _Mode] = {}
        # How many cells each one stands for, among those that start afresh and those that do not.
        self._area: dict[bool, int] = {}

    def odds(self, cell: _Cell) -> float:
        """Its prior odds against no drift."""
        _, j, afresh = cell
        share = self._area[afresh] * self._of_time[j] / len(self.sds)
        return PRIOR_ODDS * share * (AFRESH_ODDS if afresh else 1)

    def precision(self, cell: _Cell) -> _Precision:
        i, j, afresh = cell
        # At its slowest, a drift that starts afresh is a lean that holds for the run.
        time = 1e5 if afresh and j == len(self.times) - 1 else self.times[j]
        return _Precision.of(self.sds[i], self._trial / time + 30 * afresh * self._run)

    def likeliest(self, cells: Iterable[_Cell]) -> _Cell:
        return max(cells, key=lambda cell: self.modes[cell].log_evidence)

    def explore(self, starts: set[_Cell], origin: _Mode) -> None:
        """Long strides find the peak. Shorter ones fill it in, until enough cells lie on it."""
        stride, earlier = self._longest_stride, set(self.modes)
        for i, j, afresh in sorted(starts):
            cell = i - i % stride, j - j % stride, afresh
            self.modes[cell] = self._regression.mode(self.precision(cell), origin)
        while 0 < self._spread(self.modes.keys() - earlier, stride) < ENOUGH_CELLS and stride > 1:
            stride //= 2
        self._area[afresh] = stride**2

    def _spread(self, frontier: set[_Cell], stride: int) -> int:
        """Try the neighbours of each cell on the peak, and count those cells."""
        modes, seen = self.modes, []
        while frontier:
            i, j, afresh = cell = self.likeliest(frontier)
            frontier.remove(cell)
            if not self._on_peak(cell):
                break
            seen.append(cell)
            for k, m in (i + stride, j), (i - stride, j), (i, j + stride), (i, j - stride):
                near = k, m, afresh
                if near not in modes and (k, m) in self._allowed:
                    modes[near] = self._regression.mode(self.precision(near), modes[cell])
                    frontier.add(near)
        return sum(map(self._on_peak, seen))

    def _on_peak(self, cell: _Cell) -> bool:
        best = self.modes[self.likeliest(self.modes)]
        return self.modes[cell].log_evidence >= best.log_evidence - WORTH_EXPLORING


class _Regression(NamedTuple):
    x: Floats
    prior_precision: Floats
    sign: Floats

    def mode(self, prior: _Precision | None, start: _Mode) -> _Mode:
        """Newton's method from an earlier result. Each step eliminates the drift first."""
        x, (_, beta, covariance, drift, slope, curvature) = self.x, start
        probit = beta @ x + drift
        solve: Callable[[Floats], Floats] = np.zeros_like
        pull: Floats = np.zeros(len(drift))
        # In a long experiment the covariance is most of the work, and the start's will do at first.
        borrowed = int(bool(prior) and len(drift) > LONG)
        for steps in range(MOST_STEPS):
            checkpoint()
            # How unsure the other trials leave the drift on each one.
            doubt = 1 / (1 / prior.variance(curvature) - curvature) if prior else np.zeros(1)
            log_evidence, slope, curvature = self._parabolas(probit, slope, doubt)
            log_evidence -= float(self.prior_precision @ beta**2) / 2
            if prior:
                (solve, log_determinant), pull = prior.solver(curvature), prior.times(drift)
                log_evidence += float(prior.log_determinant - log_determinant - drift @ pull) / 2
            if steps >= borrowed:
                weighted = x * curvature
                hessian = weighted @ (x - solve(weighted)).T + np.diag(self.prior_precision)
                covariance = np.linalg.inv(hessian)
            alone = solve(slope - pull)
            gradient = x @ (slope - curvature * alone) - self.prior_precision * beta
            step = covariance @ gradient
            gain = float((slope - pull) @ alone + gradient @ step) / 2
            beta, drift = beta + step, drift + alone - solve(curvature * (step @ x))
            before, probit = probit, beta @ x + drift
            slope = slope - curvature * (probit - before)
            if steps >= borrowed and gain < TOLERANCE:
                break
        log_evidence += gain - np.linalg.slogdet(hessian)[1] / 2
        return _Mode(log_evidence, beta, covariance, drift, slope, curvature)

    def _parabolas(
        self, probit: Floats, slope: Floats, doubt: Floats
    ) -> tuple[float, Floats, Floats]:
        """The summed height, and each slope and curvature, of the trials' log-likelihoods.

        Each parabola is matched over the range of probits that the other trials allow.
        """
        from_others, spread = probit - doubt * slope, np.sqrt(1 + doubt)
        z = self.sign * from_others / spread
        log_p = log_probability(z)
        ratio = density_ratio(z, log_p)
        pull, bend = self.sign * ratio / spread, ratio * (z + ratio) / (1 + doubt)
        curvature = bend / (1 - bend * doubt)
        shift = from_others + doubt * pull - probit
        height = log_p + (doubt * pull**2 + np.log1p(curvature * doubt)) / 2
        height -= shift * (pull + curvature * shift / 2)
        return height.sum(), pull + curvature * shift, curvature

    def error(self, prior: _Precision, mode: _Mode) -> Floats:
        """The standard error of the drift plus the intercept, on each trial."""
        solve, _ = prior.solver(mode.curvature)
        through_beta = -solve(self.x * mode.curvature).T
        through_beta[:, 0] += 1
        of_beta = np.vecdot(through_beta @ mode.covariance, through_beta)
        return np.sqrt(prior.variance(mode.curvature) + of_beta)
