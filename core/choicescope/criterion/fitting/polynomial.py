"""BFW's log-likelihood as a polynomial, which costs the same to try for any number of trials.

The likelihood is evaluated once, at Chebyshev points in a box around the fit, with any optional
terms at their best at each point. The box's axes are σ_stm, σ_LTC / σ_stm and r, since a probit is
1 / σ_stm times a smooth function of the other two.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from choicescope.arrays import Floats
from choicescope.criterion.fitting import CriterionFit, resume
from choicescope.criterion.fitting.intervals import profile_intervals
from choicescope.criterion.fitting.optimiser import maximise
from choicescope.criterion.history import History
from choicescope.criterion.memory import LEAK, SIGMA_LTC, SIGMA_STM

PARAMETERS = (SIGMA_STM, SIGMA_LTC, LEAK)
POINTS = (7, 10, 14)
# An axis is made finite as 1 / (1 + (value / middle) ** power).
MIDDLES, POWERS = np.array([[1], [0.6], [1]]), np.array([[0.5], [2], [1.5]])
# The box holds the values within this many standard errors, by the profile likelihood.
REACH = 4.5
# Where the choices allow any smaller noise, the box ends at this share of the greatest.
LEAST_SHARE = 0.1
# The polynomial is for the root of this plus the loss, which tames the box's far corners.
CUSHION = 10
RULED_OUT = -1e6


class Polynomials(NamedTuple):
    """The log-likelihoods of several sets of trials, each up to a constant.

    Attributes
    ----------
    coefficients : (sets, *POINTS)
    unit : (sets,)
        A strong stimulus, in which the box's first axis is measured.
    box : (sets, 3, 2)
        The ends of each axis. Beyond them the likelihood is level.
    limits : (sets, 3, 2)
        The logarithms of `PARAMETERS` beyond which the likelihood counts as 0.
    start : (sets, 3)
        Logarithms that are finite, and near the fit.
    """

    coefficients: Floats
    unit: Floats
    box: Floats
    limits: Floats
    start: Floats

    @classmethod
    def of(cls, fit: CriterionFit, history: History, choice: Floats) -> Self:
        """For one set of trials, from its fit of BFW with all three parameters free."""
        intervals, unit = profile_intervals(fit, history, choice, REACH), history.unit
        limits = np.array([intervals[p.name] for p in PARAMETERS])
        most = min(limits[0, 1] / unit, 1000)
        noise = np.array([max(limits[0, 0] / unit, LEAST_SHARE * min(most, 1)), most])
        spanned = np.array([noise, limits[1] / unit / noise[::-1], limits[2]])
        box = 1 / (1 + (spanned / MIDDLES) ** POWERS)

        nodes = [chebpts1(count) for count in POINTS]
        axes = [np.interp(x, [-1, 1], ends) for x, ends in zip(nodes, box, strict=True)]
        values = MIDDLES * (1 / np.transpose(list(product(*axes))) - 1) ** (1 / POWERS)
        values[0] *= unit
        values[1] *= values[0]
        loglik = at_best_terms(fit, history, choice, values.T)
        coefficients = np.sqrt(CUSHION + loglik.max() - loglik).reshape(POINTS)
        for x in nodes:
            inverse = np.linalg.inv(chebvander(x, len(x) - 1))
            coefficients = np.tensordot(coefficients, inverse, (0, 1))

        best = values[:, loglik.argmax()]
        with np.errstate(divide="ignore"):
            parts = coefficients, unit, box, np.log(limits), np.log(np.clip(best, *limits.T))
        return cls(*(np.array([part], np.float32) for part in parts))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __call__(self, logs: Floats) -> Floats:
        """The log-likelihood (sets, tries) at logarithms of `PARAMETERS` (sets, 3, tries)."""
        axes = logs.astype(np.float32)
        inside = ((self.limits[..., :1] <= axes) & (axes <= self.limits[..., 1:])).all(axis=1)
        axes[:, 1] -= axes[:, 0]
        axes[:, 0] -= np.log(self.unit)[:, None]
        finite = 1 / (1 + np.exp(np.minimum(_POWERS * (axes - _LOG_MIDDLES), 50)))
        first, last = self.box[..., :1], self.box[..., 1:]
        angle = np.arccos(np.clip(2 * (finite - first) / (last - first) - 1, -1, 1))
        noise, ratio, leak = (
            np.cos(_DEGREES[:n] * angle[:, i, None]) for i, n in enumerate(POINTS)
        )
        partly = self.coefficients.reshape(len(logs), -1, POINTS[2]) @ leak
        partly = np.einsum("sijt,sjt->sit", partly.reshape(len(logs), *POINTS[:2], -1), ratio)
        return np.where(inside, -(np.einsum("sit,sit->st", partly, noise) ** 2), RULED_OUT)


# Single precision is plenty, and twice as fast.
_POWERS, _LOG_MIDDLES = POWERS.astype(np.float32), np.log(MIDDLES, dtype=np.float32)
_DEGREES = np.arange(max(POINTS), dtype=np.float32)[:, None]


def at_best_terms(fit: CriterionFit, history: History, choice: Floats, values: Floats) -> Floats:
    """The exact log-likelihood at each row of values of `PARAMETERS`."""
    likelihood, best, fixed = resume(fit, history, choice)
    points, rows = best.repeat(len(values), axis=0), fixed.repeat(len(values), axis=0)
    rows[:, [likelihood.space.names.index(p.name) for p in PARAMETERS]] = values
    if np.isnan(rows).any():
        return maximise(likelihood, points, rows, tolerance=0.01)[1]
    return likelihood(points, rows)
