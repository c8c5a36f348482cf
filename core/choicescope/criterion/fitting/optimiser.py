"""Maximise the log-likelihood: a coarse grid, Newton's method from its peaks, then the limits."""

from collections.abc import Sequence
from itertools import product
from math import inf, prod
from typing import Any

import numpy as np

from choicescope.arrays import Bools, Floats, Ints
from choicescope.criterion.fitting.likelihood import HAIR, Likelihood, Space
from choicescope.criterion.model import LAPSE, Model

TOLERANCE = 1e-5
MOST_STEPS = 200
FIRST_RADIUS = 0.3


def maximise(
    likelihood: Likelihood, starts: Floats, fixed: Floats, tolerance: float = TOLERANCE
) -> tuple[Floats, Floats]:
    """Take each row to a local maximum. Returns the points and their log-likelihoods.

    A row stops once a full Newton step promises less than the tolerance.
    """
    low, high = likelihood.space.low, likelihood.space.high
    ends, logliks = starts.copy(), np.empty(len(starts))
    rows, x, radius = np.arange(len(starts)), starts, np.full(len(starts), FIRST_RADIUS)
    loglik, gradient, curvature = likelihood.derivatives(x, fixed)
    for _ in range(MOST_STEPS):
        ends[rows], logliks[rows] = x, loglik
        # Steps are measured against the coordinate itself where that is large, as 1/σ can be.
        scale = np.maximum(np.abs(x) * 2, 1)
        g, h = gradient * scale, curvature * scale[:, None] * scale[:, :, None]
        below, above = (low - x) / scale, (high - x) / scale
        free = np.isnan(fixed) & (np.where(g > 0, above, -below) > HAIR)
        step, promise = _step(g, h, free, radius)
        going = (promise > tolerance) & (radius > 1e-9)
        if not going.any():
            break
        inside = np.minimum(np.maximum(step, below), above)
        if (walled := inside != step).any():
            # Stop at the wall, and let the other coordinates make the best of that.
            to_wall = inside * walled
            rest, _ = _step(g - np.vecdot(h, to_wall[:, None]), h, free & ~walled, radius)
            step = np.where(walled, step, rest)
        trial = np.minimum(np.maximum(x + step * scale, low), high)
        length = np.abs((trial - x) / scale).max(axis=1)
        if not going.all():
            state: list[Any] = [rows, x, trial, fixed, radius, length, loglik, gradient, curvature]
            rows, x, trial, fixed, radius, length, loglik, gradient, curvature = (
                array[going] for array in state
            )
        new_loglik, new_gradient, new_curvature = likelihood.derivatives(trial, fixed)
        better = new_loglik > loglik
        radius = np.where(better, np.maximum(radius, 2 * length), np.minimum(radius, length) / 4)
        x = np.where(better[:, None], trial, x)
        loglik = np.where(better, new_loglik, loglik)
        gradient = np.where(better[:, None], new_gradient, gradient)
        curvature = np.where(better[:, None, None], new_curvature, curvature)
    return ends, logliks


def _step(g: Floats, h: Floats, free: Bools, radius: Floats) -> tuple[Floats, Floats]:
    """The Newton step of the free coordinates, and the gain that it promises.

    Along each principal direction the step goes uphill, and no further than the radius.
    """
    bend, directions = np.linalg.eigh(np.where(free[:, None] & free[:, :, None], h, 0))
    slope = np.vecdot(directions.mT, (g * free)[:, None])
    steepness, bend = np.abs(slope), np.abs(bend) + 1e-12
    move = slope / np.maximum(bend, steepness / (radius[:, None] + 1e-12))
    promise = np.vecdot(slope, slope / np.maximum(bend, steepness)) / 2
    return np.vecdot(directions, move[:, None]) * free, promise


MOST_PEAKS = 6
FEW_TRIALS = 64


def search(
    likelihood: Likelihood,
    models: Sequence[Model],
    fixed: Floats,
    tolerance: float = TOLERANCE,
    hint: Floats | None = None,
) -> tuple[Floats, Floats]:
    """The best point under each row of fixed values and its model, and its log-likelihood.

    A hint is a point, as a single row, from which every row also sets out.
    """
    starts, owner = _starts(likelihood, models, fixed)
    if hint is not None:
        starts = np.vstack([starts, hint.repeat(len(fixed), axis=0)])
        owner = np.concatenate([owner, np.arange(len(fixed))])
    points, logliks = maximise(likelihood, starts, fixed[owner], tolerance)
    best = best_of_each(logliks, owner)
    return points[best], logliks[best]


def best_of_each(logliks: Floats, owner: Ints) -> Ints:
    """For owners 0, 1, 2 and so on, the row with the greatest log-likelihood."""
    order = np.lexsort((-logliks, owner))
    return order[np.searchsorted(owner[order], np.arange(owner.max() + 1))]


def _starts(likelihood: Likelihood, models: Sequence[Model], fixed: Floats) -> tuple[Floats, Ints]:
    space = likelihood.space
    ticks = [_ticks(space, model, row) for model, row in zip(models, fixed, strict=True)]
    shapes = [tuple(len(axis) for axis in axes) for axes in ticks]
    sizes = [prod(shape) for shape in shapes]
    owner = np.repeat(np.arange(len(fixed)), sizes)
    grid = np.array([point for axes in ticks for point in product(*axes)])
    if sample := likelihood.sample():
        _fit_noise(sample, grid, fixed[owner])
    logliks = _fit_noise(likelihood, grid, fixed[owner])
    # Few trials make a rugged likelihood, and further starts cheap.
    chosen, for_few_trials = [], int((2 * FEW_TRIALS / likelihood.trials) ** 2)
    for shape, size, end in zip(shapes, sizes, np.cumsum(sizes), strict=True):
        own = logliks[end - size : end]
        order = np.lexsort((-own, ~(peaks := _peaks(own.reshape(shape)).ravel())))
        chosen.append(end - size + order[: max(min(peaks.sum(), MOST_PEAKS), for_few_trials)])
    rows = np.concatenate(chosen)
    starts, owner = grid[rows], owner[rows]
    if likelihood.trials < FEW_TRIALS:
        # So few choices may also be explained with next to no noise.
        sharp = np.minimum(starts * [100, *[1] * (len(space.axes) - 1)], space.high)
        starts, owner = np.vstack([starts, sharp]), np.tile(owner, 2)
    if LAPSE in space.parameters:
        starts, owner = np.vstack([starts, with_more_lapses(space, starts)]), np.tile(owner, 2)
    return starts, owner


def with_more_lapses(space: Space, points: Floats) -> Floats:
    """The points with less noise and more lapses: the other account of the same errors."""
    other = points.copy()
    other[:, 0] = np.minimum(4 * points[:, 0], space.high[0])
    other[:, space.names.index(LAPSE.name)] = 0.4
    return other


def _ticks(space: Space, model: Model, fixed: Floats) -> list[list[float]]:
    """The grid's coordinates along each axis. The noise and the terms get one each."""
    ticks = [[min(max(1.0, space.low[0]), space.high[0])]]
    for i, p in enumerate(space.parameters[1:], start=1):
        spread = i < len(space.arguments) and np.isnan(fixed[i])
        ticks.append(space.ticks(model, i).tolist() if spread else [0.01 if p is LAPSE else 0])
    return ticks


def _fit_noise(likelihood: Likelihood, grid: Floats, fixed: Floats) -> Floats:
    """Move each point to about its best noise, in place, and estimate the log-likelihood there."""
    space, logliks, rows = likelihood.space, np.empty(len(grid)), np.arange(len(grid))
    for _ in range(12):
        loglik, slope, bend = likelihood.along_gain(grid[rows], fixed[rows])
        change = np.isnan(fixed[rows, 0]) * slope / (np.abs(bend) + 1e-12)
        change = np.minimum(np.maximum(change, -0.9), 9)
        gain = change * (slope - change * np.abs(bend) / 2)
        logliks[rows] = loglik + gain
        grid[rows, 0] = np.clip(grid[rows, 0] * (1 + change), space.low[0], space.high[0])
        rows = rows[gain * np.abs(change) > 0.3]
        if not len(rows):
            break
    return logliks


def _peaks(logliks: Floats) -> Bools:
    """Where no neighbour along any axis is higher."""
    peak = np.ones(logliks.shape, bool)
    for axis in np.flatnonzero(np.array(logliks.shape) > 1):
        along, marks = logliks.swapaxes(0, axis), peak.swapaxes(0, axis)
        marks[1:] &= along[1:] >= along[:-1]
        marks[:-1] &= along[:-1] >= along[1:]
    return peak


# A difference in log-likelihood that is none.
NOTHING = 1e-7


def optima(
    likelihood: Likelihood, models: Sequence[Model], fixed: Floats
) -> tuple[Floats, Floats, Bools]:
    """Each row's best point, its log-likelihood, and the coordinates that do not matter there."""
    points, logliks = search(likelihood, models, fixed)
    _respect_nesting(likelihood, points, logliks, fixed)
    points, logliks, idle = _settle(likelihood, points, logliks, fixed)
    if idle.any() and _escape(likelihood, points, logliks, fixed, idle):
        _respect_nesting(likelihood, points, logliks, fixed)
        return _settle(likelihood, points, logliks, fixed)
    return points, logliks, idle


def _escape(
    likelihood: Likelihood, points: Floats, logliks: Floats, fixed: Floats, idle: Bools
) -> bool:
    """Search again from both ends of each idle coordinate, in place. Say whether that helped.

    On a limit where a coordinate does not matter, it still decides whether the way inward is up.
    """
    row, column = np.nonzero(idle)
    starts, row = _on_walls(likelihood, points[row], column), row.repeat(2)
    helped = False
    for i, point, loglik in zip(row, *maximise(likelihood, starts, fixed[row]), strict=True):
        if loglik > logliks[i] + TOLERANCE:
            points[i], logliks[i], helped = point, loglik, True
    return helped


def _on_walls(likelihood: Likelihood, points: Floats, column: Ints) -> Floats:
    """Each point twice: with its column at the lower limit, then at the upper."""
    moved, space = points.repeat(2, axis=0), likelihood.space
    moved[::2][np.arange(len(points)), column] = space.low[column]
    moved[1::2][np.arange(len(points)), column] = space.high[column]
    return moved


def _respect_nesting(
    likelihood: Likelihood, points: Floats, logliks: Floats, fixed: Floats
) -> None:
    """Let a model take over the optimum of a special case that did as well, in place."""
    space, free = likelihood.space, np.isnan(fixed)
    contains = (free[:, None] | (fixed[:, None] == fixed)).all(axis=2)
    np.fill_diagonal(contains, False)
    for row in np.argsort(free.sum(axis=1)):
        rivals = np.where(contains[row], logliks, -inf)
        case = rivals.argmax()
        lead = rivals[case] - logliks[row]
        if lead > -NOTHING:
            start = space.points(space.values(points[[case]], fixed[[case]]))
            found = (
                maximise(likelihood, start, fixed[[row]])
                if lead > 1e-4
                else (start, rivals[[case]])
            )
            points[row], logliks[row] = found[0][0], found[1][0]


def _settle(
    likelihood: Likelihood, points: Floats, logliks: Floats, fixed: Floats
) -> tuple[Floats, Floats, Bools]:
    """Move coordinates to a limit where that loses nothing, and mark those that do not matter."""
    space, (rows, d) = likelihood.space, points.shape
    row, column = np.nonzero(np.isnan(fixed))
    points, logliks, idle = points.copy(), logliks.copy(), np.zeros((rows, d), bool)
    walls = np.column_stack([space.low, space.high])[column]
    while len(row):
        tried = _on_walls(likelihood, points[row], column)
        there = likelihood(tried, fixed[row].repeat(2, axis=0)).reshape(-1, 2)
        harmless = there > logliks[row, None] - NOTHING
        idle[row, column] = harmless.all(axis=1) & (column > 0)
        on_wall = (points[row, column, None] == walls).any(axis=1)
        movable = np.flatnonzero(harmless.any(axis=1) & ~on_wall & ~idle[row, column])
        if not len(movable):
            break
        # One move per row at a time, since two harmless moves may do harm together.
        for k in movable[np.unique(row[movable], return_index=True)[1]]:
            points[row[k]], logliks[row[k]] = tried[2 * k + there[k].argmax()], there[k].max()
    return points, logliks, idle
