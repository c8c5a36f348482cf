"""The log-likelihood of one subject's choices, in the coordinates that a fit searches."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import combinations_with_replacement
from math import inf
from typing import NamedTuple, Self

import numpy as np

from choicescope.arrays import Floats, Ints
from choicescope.batch import checkpoint
from choicescope.criterion.history import History
from choicescope.criterion.model import (
    GUESS_BIAS,
    LAPSE,
    TERMS,
    TINY,
    Guesses,
    Model,
    finite,
    log_probability,
    shifted,
    shifts,
)
from choicescope.normal import ndtr
from choicescope.parameters import Parameter

# The noise that a fit can reach, in multiples of `History.unit`. The upper limit is reported as ∞.
LEAST_NOISE, MOST_NOISE = 1e-4, 1e9
# The largest signed parameter, in multiples of the noise. Φ is 1 long before.
MOST_OFFSET = 1e6
# A coordinate this near a wall counts as on it.
HAIR = 1e-11


class Axis(NamedTuple):
    """How a coordinate maps to a parameter. A ``relative`` one gives multiples of the noise."""

    low: float
    high: float
    decode: Callable[[Floats], Floats]
    encode: Callable[[Floats], Floats]
    relative: bool = False


def _odds(share: Floats) -> Floats:
    return (share + TINY**2) / (1 - share + TINY**2)


def _limits(p: Parameter, bounds: tuple[float, float] | None, unit: float) -> tuple[float, float]:
    """The range of a fit. For a parameter in stimulus units, it is in multiples of the unit."""
    scale = unit if p.in_stimulus_units else 1.0
    low, high = bounds or (-inf, inf)
    return max(low, p.low / scale), min(high, p.high / scale)


def _noise_axis(p: Parameter, bounds: tuple[float, float] | None, unit: float) -> Axis:
    scale = 1.0 if p.in_stimulus_units else unit
    least, most = (min(max(v / scale, LEAST_NOISE), MOST_NOISE) for v in _limits(p, bounds, unit))
    return Axis(1 / most, 1 / least, lambda x: unit / x, lambda value: unit / value)


def _axis(p: Parameter, bounds: tuple[float, float] | None, unit: float) -> Axis:
    # A multiple of the noise could not stay within a limit other than 0 or ∞.
    limited = any(0 < abs(end) < inf for end in (p.low, p.high))
    if bounds or p == LAPSE or (limited if p.in_stimulus_units else p.low != 0):
        low, high = np.clip(_limits(p, bounds, unit), -MOST_OFFSET, MOST_OFFSET)
        scale = unit if p.in_stimulus_units else 1.0
        low = TINY if low == p.low == 0 and p != LAPSE else low
        return Axis(low, high, lambda x: x * scale, lambda value: value / scale)
    if p.low != 0:
        return Axis(-MOST_OFFSET, min(p.high, MOST_OFFSET), np.positive, np.positive, relative=True)
    if p.in_stimulus_units:
        # A spread, as its share of the variance that it and the noise have together.
        return Axis(0, 1, lambda x: np.sqrt(_odds(x)), lambda v: v**2 / (1 + v**2), relative=True)
    return Axis(
        0,
        1 - 1 / (1 + p.high),
        lambda x: (x + TINY) / (1 - x + TINY),
        lambda value: value / (1 + value),
    )


class Space:
    """Every argument of a model's rule, and any optional terms, as the columns of an array.

    The noise comes first, as a precision, in which the likelihood is concave. Terms come last.
    Points and values have shape (rows, columns). So has ``fixed``, which holds a value wherever the
    row may not change it, and NaN elsewhere. Models that share a rule differ only in that.
    """

    def __init__(self, model: Model, terms: Sequence[str], unit: float) -> None:
        noise, *others = *model.parameters, *model.held
        self.arguments = (noise, *sorted(others, key=lambda p: p.name))
        self.parameters = (*self.arguments, *(TERMS[name] for name in terms))
        self.names = [p.name for p in self.parameters]
        self.unit = unit
        self.axes = [
            _noise_axis(noise, model.bounds.get(noise.name), unit),
            *(_axis(p, model.bounds.get(p.name), unit) for p in self.parameters[1:]),
        ]
        self.low, self.high = np.array([axis[:2] for axis in self.axes]).T
        self._relative = np.array([axis.relative for axis in self.axes])

    def row(self, values: Mapping[str, float]) -> Floats:
        """The values in the order of the columns, finite, with NaN for those left out."""
        return np.array([finite(p, values.get(p.name, np.nan), self.unit) for p in self.parameters])

    def values(self, points: Floats, fixed: Floats) -> Floats:
        """The parameters at the points. ``fixed`` broadcasts against them."""
        values, free = np.empty_like(points), np.isnan(fixed)
        for i, axis in enumerate(self.axes):
            values[..., i] = axis.decode(points[..., i])
        noise = np.where(free[..., :1], values[..., :1], fixed[..., :1])
        return np.where(free, np.where(self._relative, values * noise, values), fixed)

    def points(self, values: Floats) -> Floats:
        """The points in the box that are nearest to the values."""
        points = np.empty_like(values)
        for i, axis in enumerate(self.axes):
            points[:, i] = axis.encode(values[:, i] / (values[:, 0] if axis.relative else 1))
        # Rounding, or a stand-in for 0 or ∞, leaves a point a hair's breadth from its wall.
        points = np.where(points < self.low + HAIR, self.low, points)
        return np.where(points > self.high - HAIR, self.high, points)

    def ticks(self, model: Model, column: int) -> Floats:
        """The coordinates along one axis from which a search for the model sets out."""
        p, axis = self.parameters[column], self.axes[column]
        if p.name in model.grid:
            scale = self.unit if p.in_stimulus_units and not axis.relative else 1.0
            return axis.encode(np.array([finite(p, v, 1.0) for v in model.grid[p.name]]) * scale)
        if axis.high == MOST_OFFSET or axis.low == -MOST_OFFSET:
            return np.clip(np.linspace(-1, 1, 5), axis.low, axis.high)
        return np.linspace(axis.low, axis.high, 7)


# Work goes in pieces that stay in the processor's cache, whatever the number of rows and trials.
BLOCK_TRIALS = 1024
BLOCK_CELLS = 56_000
LOG_ROOT_TAU = np.log(2 * np.pi) / 2


def density_ratio(z: Floats, log_p: Floats) -> Floats:
    """φ(z) / p. With no lapses this is m = d log p / dz, and d² log p / dz² = −m (z + m)."""
    # The cap matters only where z is so negative that rounding swamps the difference.
    return np.exp(np.minimum(-0.5 * z * z - LOG_ROOT_TAU - log_p, 30))


class _Block(NamedTuple):
    history: History
    sign: Floats
    counts: Floats
    shifts: Floats


class Likelihood:
    """A rule, with optional terms, on the trials that count. Points lie in its `Space`.

    ``counts`` says how many like trials each one stands for.
    """

    def __init__(
        self,
        model: Model,
        terms: Sequence[str],
        history: History,
        choice: Floats,
        counts: Floats | None = None,
    ) -> None:
        self.space = Space(model, terms, history.unit)
        self._rule = model.rule
        # The columns before this one act on the probit, and the rest on the guesses.
        self._lapse = len(self.space.names) - (LAPSE.name in terms) - (GUESS_BIAS.name in terms)
        scored = np.flatnonzero(history.scored(choice))
        weights = np.ones(len(choice)) if counts is None else counts
        self.trials = int(weights[scored].sum())
        shifting = self.space.names[len(self.space.arguments) : self._lapse]

        def block(trials: Ints) -> _Block:
            some = history.take(trials)
            return _Block(some, 2 * choice[trials] - 1, weights[trials], shifts(some, shifting))

        # Trials with a full history go together, since they are the cheapest to predict.
        by_history = scored[np.argsort(history.known.min(axis=0)[scored], kind="stable")]
        starts = range(0, len(scored), BLOCK_TRIALS)
        self._blocks = [block(np.sort(by_history[i : i + BLOCK_TRIALS])) for i in starts]
        self._sample = block(scored[:: len(starts)]) if len(starts) > 2 else None

    def sample(self) -> Self | None:
        """On a block of trials from all over the experiment, if that saves much."""
        if self._sample is None:
            return None
        sample = copy(self)
        sample._blocks = [self._sample]
        return sample

    def __call__(self, points: Floats, fixed: Floats) -> Floats:
        """The log-likelihood of each row."""

        def total(z: Floats, guesses: Guesses | None, counts: Floats) -> Floats:
            return np.vecdot(log_probability(z, guesses), counts)

        return self._sum(total, self.space.values(points, fixed)[:, None])[:, 0]

    def probits(self, points: Floats, fixed: Floats) -> Floats:
        """Φ⁻¹ of the probability of each choice, lapses aside, in one block of trials."""
        assert self.trials <= BLOCK_TRIALS
        return self._sum(lambda z, *_: z[:, 0], self.space.values(points, fixed)[:, None])

    def along_gain(self, points: Floats, fixed: Floats) -> Floats:
        """The log-likelihood, slope and curvature in a factor on all probits. Shape (3, rows)."""

        def sums(z: Floats, guesses: Guesses | None, counts: Floats) -> Floats:
            log_p = log_probability(z, guesses)
            slope = density_ratio(z, log_p) * z
            terms = log_p, slope, slope * (z * z + slope)
            return np.concatenate([np.vecdot(term, counts) for term in terms], axis=1)

        return self._sum(sums, self.space.values(points, fixed)[:, None]).T

    def derivatives(self, points: Floats, fixed: Floats) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood (rows,), gradient (rows, d) and negative Hessian (rows, d, d).

        Only the probit is differenced. It is smooth and cheap, and the chain rule does the rest.
        It is linear in the terms. How the rule's arguments change their slopes is left out of the
        Hessian, since that all but cancels near an optimum, and would nearly double the work.
        """
        rows, d = points.shape
        varied = np.flatnonzero(np.isnan(fixed[:, : self._lapse]).any(axis=0))
        offsets, first, second = _stencil(d, tuple(varied.tolist()), len(self.space.arguments))
        step = 1e-4 * (np.abs(points) + 0.05)
        step[points + 2 * step > self.space.high] *= -1
        step[:, self._lapse :] = 1

        def sums(z: Floats, guesses: Guesses | None, counts: Floats) -> Floats:
            centre, jacobian = z[:, :1], first @ z
            log_p = log_probability(centre, guesses)
            density = density_ratio(centre, log_p)
            slope = density if guesses is None else density * (1 - guesses.lapse)
            moments = np.vecdot(z, slope * counts)
            gradient = moments @ first.T
            curvature = (jacobian * (counts * slope * (centre + slope))) @ jacobian.mT
            curvature -= (moments @ second).reshape(-1, d, d)
            if guesses is not None:
                k, (sign, lapse, bias) = self._lapse, guesses
                # d log p by the lapse rate and by the guess bias, then every pair that has one.
                half = np.exp(-log_p) / 2
                by_lapse, by_lean = (1 + bias * sign - 2 * ndtr(centre)) * half, sign * half
                own = np.concatenate([by_lapse, lapse * by_lean], axis=1)[:, : d - k]
                gradient[:, k:] = np.vecdot(own, counts)
                cross = np.concatenate([jacobian[:, :k] * slope, own], axis=1) @ (own * counts).mT
                cross[:, :, 0] += np.vecdot(jacobian, density * counts)
                cross[:, k + 1 :, 0] -= np.vecdot(by_lean, counts)
                cross[:, k, 1:] -= np.vecdot(by_lean, counts)
                curvature[:, :, k:], curvature[:, k:] = cross, cross.mT
            loglik = np.vecdot(log_p, counts)
            return np.concatenate([loglik, gradient, curvature.reshape(-1, d * d)], axis=1)

        values = self.space.values(points[:, None] + offsets * step[:, None], fixed[:, None])
        total = self._sum(sums, values)
        curvature = total[:, d + 1 :].reshape(rows, d, d) / (step[:, None] * step[:, :, None])
        return total[:, 0], total[:, 1 : d + 1] / step, curvature

    def _sum(
        self, reduce: Callable[[Floats, Guesses | None, Floats], Floats], values: Floats
    ) -> Floats:
        """Add up, over blocks of trials, what ``reduce`` makes of the probits of the choices.

        Values have shape (rows, variants, d), and the probits (rows, variants, trials).
        """
        _, variants, d = values.shape
        rows = max(1, BLOCK_CELLS // (variants * len(self._blocks[0].sign)))
        names, own = self.space.names, len(self.space.arguments)
        parts = []
        for start in range(0, len(values), rows):
            some = values[start : start + rows]
            sets = some.reshape(-1, d)
            arguments = dict(zip(names[:own], sets.T[:, :, None], strict=False))
            terms = sets[:, own : self._lapse]
            rates = [some[:, :1, k : k + 1] for k in range(self._lapse, d)]
            total = np.zeros(1)
            for history, sign, counts, moves in self._blocks:
                checkpoint()
                z = shifted(self._rule(history, **arguments), history, terms, moves).probit * sign
                guesses = Guesses(sign, *rates) if rates else None
                total = total + reduce(z.reshape(len(some), variants, -1), guesses, counts)
            parts.append(total)
        return np.concatenate(parts)


@cache
def _stencil(d: int, varied: tuple[int, ...], curved: int) -> tuple[Floats, Floats, Floats]:
    """One-sided differences along some of d axes, so that none leaves the box.

    Returns the offsets (n, d), and the weights of first (d, n) and second (n, d²) derivatives.
    Only the first ``curved`` axes get second derivatives.
    """
    axes, pairs = (
        np.eye(d),
        list(combinations_with_replacement([i for i in varied if i < curved], 2)),
    )
    offsets = np.vstack([np.zeros(d), axes[list(varied)], *(axes[i] + axes[j] for i, j in pairs)])
    at, single = np.eye(len(offsets)), {i: k for k, i in enumerate(varied, start=1)}
    first, second = np.zeros((d, len(offsets))), np.zeros((d, d, len(offsets)))
    for k, (i, j) in enumerate(pairs, start=1 + len(varied)):
        second[i, j] = second[j, i] = at[k] - at[single[i]] - at[single[j]] + at[0]
    for i, k in single.items():
        first[i] = at[k] - at[0] - second[i, i] / 2
    return offsets, first, second.reshape(d * d, -1).T
