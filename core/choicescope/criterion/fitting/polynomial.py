"""BFW's log-likelihood as a polynomial, which costs the same to try for any number of trials.

The likelihood is evaluated at Chebyshev points in a box that holds nearly all of it, with any
optional terms at their best at each point. The box's axes are σ_stm, σ_LTC / σ_stm and r, since a
probit is 1 / σ_stm times a smooth function of the other two.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.chebyshev import chebgrid3d, chebpts1, chebvander

from choicescope.arrays import Bools, Floats
from choicescope.criterion.fitting import CriterionFit, resume
from choicescope.criterion.fitting.optimiser import maximise
from choicescope.criterion.history import History
from choicescope.criterion.memory import LEAK, SIGMA_LTC, SIGMA_STM
from choicescope.criterion.model import GUESS_BIAS, LAPSE

PARAMETERS = (SIGMA_STM, SIGMA_LTC, LEAK)
POINTS = (8, 10, 14)
# An axis runs from 0 to 1 as 1 / (1 + (value / middle) ** power), with σ_stm in strong stimuli.
MIDDLES, POWERS = np.array([(1, 0.6, 1), (0.5, 2, 1.5)], np.float32)[..., None]
# The box is cut down to where the log-likelihood is within this of its peak.
DEEPEST = 15
# The polynomial is for the root of this plus the loss, which tames the box's far corners.
CUSHION = 30
RULED_OUT = -1e6

_DEGREES = np.arange(max(POINTS), dtype=np.float32)[:, None]
_ACROSS = np.linspace(-1, 1, 33)


class Polynomials(NamedTuple):
    """The log-likelihoods of several sets of trials, each up to a constant.

    Attributes
    ----------
    coefficients : (sets, *POINTS)
        In single precision, which is plenty, and twice as fast.
    unit : (sets,)
        A strong stimulus.
    box : (sets, 3, 2)
        The ends of each axis.
    limits : (sets, 3, 2)
        The ends beyond which the likelihood counts as 0. Between these and the box it is level.
    start : (sets, 3)
        Logarithms of `PARAMETERS` that are finite, and near the peak.
    """

    coefficients: Floats
    unit: Floats
    box: Floats
    limits: Floats
    start: Floats

    @classmethod
    def of(cls, fit: CriterionFit, history: History, choice: Floats) -> Self:
        """For one set of trials, from its fit of BFW with all three parameters free."""
        box = _close_in(fit, history, choice)
        nodes = _nodes(box, history.unit)
        loglik = exact(fit, history, choice, nodes)
        coefficients = _interpolated(max(fit.log_likelihood, loglik.max()) - loglik)
        steep = _losses(coefficients)[:, [0, -1]] > DEEPEST / 2
        limits = np.where(steep, box, [0, 1])
        parts = coefficients, history.unit, box, limits, np.log(nodes[loglik.argmax()])
        return cls(*(np.array([part], np.float32) for part in parts))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __call__(self, logs: Floats) -> Floats:
        """The log-likelihood (sets, tries) at logarithms of `PARAMETERS` (sets, 3, tries)."""
        return np.where(self._basis(2, logs)[1], self.along(0, logs)(logs), RULED_OUT)

    def along(self, i: int, logs: Floats) -> Callable[[Floats], Floats]:
        """The same, but faster, for values that differ from these possible ones in parameter i."""
        # The second axis is a ratio, so σ_stm moves two.
        moving = [0, 1] if i == 0 else [i]
        first, *others = (axis for axis in (2, 1, 0) if axis not in moving)
        order = [0, *(1 + axis for axis in (*moving, *others, first))]
        flat = self.coefficients.transpose(order).reshape(len(logs), -1, POINTS[first])
        held = self._summed(flat @ self._basis(first, logs)[0], others, logs)[0]

        def log_likelihood(tried: Floats) -> Floats:
            root, inside = self._summed(held, moving, tried)
            # Between its points, a polynomial may rise above the fit, which no likelihood does.
            return np.where(inside, -np.maximum(root[:, 0] ** 2, CUSHION), RULED_OUT)

        return log_likelihood

    def _summed(self, terms: Floats, axes: list[int], logs: Floats) -> tuple[Floats, Bools]:
        """The terms (sets, terms, tries) summed over their last axes, and what is within limits."""
        inside = np.ones(logs[:, 0].shape, bool)
        for axis in reversed(axes):
            basis, within = self._basis(axis, logs)
            terms = np.einsum(
                "sijt,sjt->sit", terms.reshape(len(logs), -1, *basis.shape[1:]), basis
            )
            inside &= within
        return terms, inside

    def _basis(self, axis: int, logs: Floats) -> tuple[Floats, Bools]:
        """The Chebyshev polynomials (sets, degrees, tries), and what is within the limits."""
        against = np.log(self.unit)[:, None], logs[:, 0], 0
        power = POWERS[axis] * (logs[:, axis] - against[axis] - np.log(MIDDLES[axis]))
        place = 1 / (1 + np.exp(np.minimum(power, 50), dtype=np.float32))
        (first, last), (low, high) = self.box.T[:, axis, :, None], self.limits.T[:, axis, :, None]
        across = np.minimum(np.maximum(2 * (place - first) / (last - first) - 1, -1), 1)
        basis = np.cos(_DEGREES[: POINTS[axis]] * np.arccos(across)[:, None])
        return basis, (low <= place) & (place <= high)


def exact(
    fit: CriterionFit, history: History, choice: Floats, values: Floats, refit_terms: bool = True
) -> Floats:
    """The log-likelihood at each row of values of `PARAMETERS`."""
    likelihood, best, fixed = resume(fit, history, choice)
    space = likelihood.space
    # At chance, the terms are multiples of the stand-in for infinite noise.
    best[0, 0] = max(best[0, 0], 0.3)
    # Without guesses to both sides, one contrary choice at a low noise would leave no way uphill.
    for p, low, high in (LAPSE, 0.02, 1), (GUESS_BIAS, -0.8, 0.8):
        if p.name in space.names:
            column = best[:, space.names.index(p.name)]
            column.clip(low, high, out=column)
    starts, rows = (row.repeat(len(values), axis=0) for row in (space.values(best, fixed), fixed))
    own = [space.names.index(p.name) for p in PARAMETERS]
    starts[:, own] = rows[:, own] = values
    if refit_terms and np.isnan(rows).any():
        return maximise(likelihood, space.points(starts), rows, tolerance=0.03)[1]
    return likelihood(space.points(starts), rows)


def _close_in(fit: CriterionFit, history: History, choice: Floats) -> Floats:
    """A box that is tight around the peak, with the terms as they were fitted."""
    scored = np.flatnonzero(history.scored(choice))
    # Few trials cannot tell a small noise from none.
    least = np.clip(fit.values[SIGMA_STM.name] / history.unit, 20 / len(scored), 1.5) / 6
    box = np.array([[0, 1 / (1 + least ** POWERS[0, 0])], [0, 1], [0, 1]])
    # The first rounds need only some of many trials.
    strides = [4**k for k in range(8, 0, -1) if len(scored) // 4**k >= 100]
    while True:
        some = scored[:: strides.pop(0)] if strides else scored
        values = _nodes(box, history.unit)
        loglik = exact(fit, history.take(some), choice[some], values, refit_terms=False)
        kept = [
            np.flatnonzero(loss < DEEPEST) for loss in _losses(_interpolated(loglik.max() - loglik))
        ]
        ends = np.clip([(k[0] - 2, k[-1] + 2) for k in kept], 0, len(_ACROSS) - 1)
        share = ends / (len(_ACROSS) - 1)
        box = box[:, :1] + share * np.diff(box)
        if some is scored and np.diff(share).min() > 0.33:
            return box


def _nodes(box: Floats, unit: float) -> Floats:
    """The values (nodes, 3) of `PARAMETERS` at the box's Chebyshev points."""
    axes = [np.interp(chebpts1(n), [-1, 1], ends) for n, ends in zip(POINTS, box, strict=True)]
    noise, ratio, r = MIDDLES * (1 / np.transpose(list(product(*axes))) - 1) ** (1 / POWERS)
    return np.column_stack([noise * unit, noise * unit * ratio, r])


def _interpolated(loss: Floats) -> Floats:
    coefficients = np.sqrt(CUSHION + loss).reshape(POINTS)
    for n in POINTS:
        inverse = np.linalg.inv(chebvander(chebpts1(n), n - 1))
        coefficients = np.tensordot(coefficients, inverse, (0, 1))
    return coefficients


def _losses(coefficients: Floats) -> Floats:
    """The least loss (3, places) at each place across each axis."""
    loss = chebgrid3d(_ACROSS, _ACROSS, _ACROSS, coefficients) ** 2
    least = np.array([loss.min(axis=others) for others in ((1, 2), (0, 2), (0, 1))])
    # A dip of the polynomial below the best of its points may be false, so it is not the measure.
    return least - max(loss.min(), CUSHION)
