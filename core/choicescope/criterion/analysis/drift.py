"""Probit regression whose intercept may drift.

    Φ⁻¹ p(L)_t = x_t · β + d_t

d is a stationary AR(1) process, and β has a normal prior. The precision of d is tridiagonal, so
a Newton step costs one banded solve. Each step is that of expectation propagation (Minka 2001):
Laplace's method alone underrates a fast drift, and in a long experiment takes the rest of it for
repetition. The result is an average over a grid of the drift's SD and time constant, and over no
drift, weighted by evidence.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.special import log_ndtr, softmax

from choicescope.arrays import Floats, Ints
from choicescope.batch import checkpoint
from choicescope.criterion.fitting.likelihood import density_ratio

# The grid's range: the SD in probits, and the time constant in trials.
SDS, TIME_CONSTANTS = (0.1, 1.6), (12, 768)
# With more trials than this, the misfit of a rough grid would pass for history. So the grid is made
# twice as fine, and the drift may also start afresh in each run.
LONG = 500
# The prior odds of that against a smooth drift.
AFRESH_ODDS = 0.3
# Of drift against none. At even odds, a subject without drift leans towards seeming to alternate.
PRIOR_ODDS = 0.5
# The grid is explored outward from its best cell, until the log evidence has fallen this far.
WORTH_EXPLORING = 2.5
TOLERANCE, MOST_STEPS = 0.05, 50

_Cell = tuple[int, int, bool]
"""The places of an SD and a time constant in the grid, and whether the drift starts afresh."""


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
    """

    mean: Floats
    covariance: Floats
    p_drift: float
    drift_sd: float
    drift: Floats
    error: Floats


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
    regression = _Regression(x, 1 / prior_sd**2, sign)
    static = regression.mode(
        None, _Mode(0, np.zeros(len(x)), np.eye(len(x)), *np.zeros((3, len(sign))))
    )
    fineness = 2 if len(sign) > LONG else 1
    sds = np.geomspace(*SDS, 4 * fineness + 1)
    times = np.geomspace(*TIME_CONSTANTS, 3 * fineness + 1)
    # A drift that is slower than the experiment is only an intercept.
    times = times[: max(2, np.count_nonzero(times < 1.2 * len(sign)))]
    # A fast drift is hard to tell from repetition, so the prior leans to slower ones.
    of_time = np.sqrt(times) / np.sqrt(times).sum()
    modes: dict[_Cell, _Mode] = {}

    def precision(cell: _Cell) -> _Precision:
        i, j, afresh = cell
        # At its slowest, a drift that starts afresh is a lean that holds for the run.
        time = 1e5 if afresh and j == len(times) - 1 else times[j]
        return _Precision.of(sds[i], trial / time + 30 * afresh * run)

    def likeliest(cells: Iterable[_Cell]) -> _Cell:
        return max(cells, key=lambda cell: modes[cell].log_evidence)

    def explore(starts: set[_Cell], origin: _Mode) -> None:
        modes.update({cell: regression.mode(precision(cell), origin) for cell in sorted(starts)})
        frontier = starts
        while frontier:
            i, j, afresh = cell = likeliest(frontier)
            frontier.remove(cell)
            if modes[cell].log_evidence < modes[likeliest(modes)].log_evidence - WORTH_EXPLORING:
                return
            for k, m in (i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1):
                near = k, m, afresh
                if near not in modes and 0 <= k < len(sds) and 0 <= m < len(times):
                    modes[near] = regression.mode(precision(near), modes[cell])
                    frontier.add(near)

    explore({(2 * fineness, fineness, False)}, static)
    i, j, _ = best = likeliest(modes)
    drifts = modes[best].log_evidence > static.log_evidence
    if drifts and len(sign) > LONG and run[0] != run[-1]:
        explore({(i, j, True), (i, len(times) - 1, True)}, modes[best])

    every = [static, *modes.values()]
    log_evidence = np.array([mode.log_evidence for mode in every])
    odds = [of_time[j] / len(sds) * (AFRESH_ODDS if afresh else 1) for _, j, afresh in modes]
    log_evidence[1:] += np.log(PRIOR_ODDS) + np.log(odds)
    weight = softmax(log_evidence)
    betas = np.array([mode.beta for mode in every])
    mean = weight @ betas
    between = ((betas - mean).T * weight) @ (betas - mean)
    best = likeliest(modes)
    return Posterior(
        mean,
        np.tensordot(weight, [mode.covariance for mode in every], 1) + between,
        float(1 - weight[0]),
        float(sds[best[0]]),
        weight @ np.array([mode.drift for mode in every]),
        regression.error(precision(best), modes[best]),
    )


class _Regression(NamedTuple):
    x: Floats
    prior_precision: Floats
    sign: Floats

    def mode(self, prior: _Precision | None, start: _Mode) -> _Mode:
        """Newton's method from an earlier result. Each step eliminates the drift first."""
        x, (_, beta, _, drift, slope, curvature) = self.x, start
        probit = beta @ x + drift
        for _ in range(MOST_STEPS):
            checkpoint()
            # How unsure the other trials leave the drift on each one.
            doubt = 1 / (1 / prior.variance(curvature) - curvature) if prior else np.zeros(1)
            log_evidence, slope, curvature = self._parabolas(probit, slope, doubt)
            weighted = x * curvature
            hessian = weighted @ x.T + np.diag(self.prior_precision)
            gradient = x @ slope - self.prior_precision * beta
            log_evidence -= float(self.prior_precision @ beta**2) / 2
            gain = 0.0
            if prior:
                pull = prior.times(drift)
                pivots, factors, _ = dpttrf(prior.diagonal + curvature, prior.beside)
                sides = np.vstack([weighted, slope - pull]).T
                solved = dpttrs(pivots, factors, sides, overwrite_b=True)[0].T
                absorbed, alone = solved[:-1], solved[-1]
                hessian -= weighted @ absorbed.T
                gradient -= weighted @ alone
                log_evidence += (prior.log_determinant - np.log(pivots).sum() - drift @ pull) / 2
                gain = (slope - pull) @ alone / 2
            covariance = np.linalg.inv(hessian)
            step = covariance @ gradient
            gain += float(gradient @ step) / 2
            beta = beta + step
            if prior:
                drift = drift + alone - step @ absorbed
            before, probit = probit, beta @ x + drift
            slope = slope - curvature * (probit - before)
            if gain < TOLERANCE:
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
        log_p = log_ndtr(z)
        ratio = density_ratio(z, log_p)
        pull, bend = self.sign * ratio / spread, ratio * (z + ratio) / (1 + doubt)
        curvature = bend / (1 - bend * doubt)
        shift = from_others + doubt * pull - probit
        height = log_p + (doubt * pull**2 + np.log1p(curvature * doubt)) / 2
        height -= shift * (pull + curvature * shift / 2)
        return height.sum(), pull + curvature * shift, curvature

    def error(self, prior: _Precision, mode: _Mode) -> Floats:
        """The standard error of the drift plus the intercept, on each trial."""
        pivots, factors, _ = dpttrf(prior.diagonal + mode.curvature, prior.beside)
        through_beta = -dpttrs(pivots, factors, (self.x * mode.curvature).T)[0]
        through_beta[:, 0] += 1
        of_beta = np.vecdot(through_beta @ mode.covariance, through_beta)
        return np.sqrt(prior.variance(mode.curvature) + of_beta)
