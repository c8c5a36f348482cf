"""What the choices say about each parameter: profile intervals, and the σ_LTC × r surface."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from choicescope.arrays import Floats, Ints
from choicescope.batch import Progress, run_batch
from choicescope.criterion.fitting import CriterionFit, as_reported, columns_of, resume
from choicescope.criterion.fitting.likelihood import LEAST_NOISE, MOST_OFFSET, Space
from choicescope.criterion.fitting.optimiser import maximise, search
from choicescope.criterion.history import History
from choicescope.criterion.memory import LEAK, SIGMA_LTC
from choicescope.criterion.model import TERMS
from choicescope.errors import InputError
from choicescope.normal import CRITICAL
from choicescope.parameters import number

# An interval ends where √(2 × the loss in log-likelihood) is within this of `CRITICAL`.
TOLERANCE = 1e-3


def profile_intervals(
    fit: CriterionFit, history: History, choice: Floats
) -> dict[str, tuple[float, float]]:
    """The least and the greatest value of each free parameter that lose at most 1.92.

    A ladder of values across the whole range brackets each end, and false position closes in.
    """
    likelihood, best, fixed = resume(fit, history, choice)
    space = likelihood.space
    columns = {p: i for p, i in columns_of(fit.model, space).items() if p.name not in fit.fixed}
    if not columns:
        return {}
    # A rung is a coordinate. It becomes a value at this noise, which is finite even at chance.
    noise = min(space.values(best, fixed)[0, 0], 10 * space.unit)

    def fixed_at(column: Ints, rung: Floats) -> Floats:
        rows = np.repeat(fixed, len(column), axis=0)
        for i in np.unique(column):
            axis = space.axes[i]
            rows[column == i, i] = axis.decode(rung[column == i]) * (noise if axis.relative else 1)
        return rows

    def excess(logliks: Floats) -> Floats:
        return np.sqrt(2 * np.maximum(fit.log_likelihood - logliks, 0)) - CRITICAL

    ladders = [_ladder(space, i, best[0, i]) for i in columns.values()]
    column = np.repeat(list(columns.values()), [len(ladder) for ladder in ladders])
    rungs = np.concatenate(ladders)
    rows = fixed_at(column, rungs)
    points, logliks = search(likelihood, [fit.model.fitted] * len(rows), rows, TOLERANCE, best)
    gaps = np.where(rungs == best[0, column], -CRITICAL, excess(logliks))

    # For each end, the last rung inside the interval and the next one out, or the same at a limit.
    pairs = []
    for i in columns.values():
        own = np.flatnonzero(column == i)
        first, last = own[gaps[own] <= 0][[0, -1]]
        pairs += [(first, max(first - 1, own[0])), (last, min(last + 1, own[-1]))]
    bracket = np.array(pairs)
    column, rungs, gaps, points = (
        column[bracket[:, 0]],
        rungs[bracket],
        gaps[bracket],
        points[bracket],
    )
    ends, open_ = rungs[:, 0].copy(), np.flatnonzero(bracket[:, 0] != bracket[:, 1])
    for attempt in range(40):
        if not len(open_):
            break
        share = gaps[open_, 0] / (gaps[open_, 0] - gaps[open_, 1])
        # False position can crawl, so later every other attempt halves the bracket.
        share = np.full(len(open_), 0.5) if attempt > 2 and attempt % 2 else share
        ends[open_] = rungs[open_, 0] + share * (rungs[open_, 1] - rungs[open_, 0])
        rows = fixed_at(column[open_], ends[open_]).repeat(2, axis=0)
        found, logliks = maximise(likelihood, np.concatenate(points[open_]), rows, TOLERANCE)
        better = 2 * np.arange(len(open_)) + (logliks[1::2] > logliks[::2])
        gap = excess(logliks[better])
        side = open_, (gap > 0).astype(int)
        rungs[side], gaps[side], points[side] = ends[open_], gap, found[better]
        open_ = open_[np.abs(gap) > 0.005]

    values = fixed_at(column, ends)[np.arange(len(ends)), column].reshape(-1, 2)
    intervals = {}
    for p, pair in zip(columns, values.tolist(), strict=True):
        # What is as small as the least noise that a fit tries stands for 0.
        if p.in_stimulus_units and p.low == 0 and min(pair) <= 1.001 * LEAST_NOISE * space.unit:
            pair[np.argmin(pair)] = 0
        reached = [*(as_reported(p, end, space.unit) for end in pair), fit.parameters[p.name]]
        intervals[p.name] = float(np.nanmin(reached)), float(np.nanmax(reached))
    return intervals


def _ladder(space: Space, column: int, estimate: float) -> Floats:
    """Coordinates from wall to wall, closer together near the estimate."""
    walls = np.array([space.low[column], space.high[column]])
    if column == 0:
        rungs = min(max(estimate, 0.1), 20) * np.array([0.3, 0.7, 1.4, 3, 10])
    elif walls[1] == MOST_OFFSET:
        rungs = estimate + np.outer([-1, 1], [0.3, 1, 4, 30])
    else:
        rungs = estimate + np.outer(walls - estimate, [0.15, 0.45, 0.8])
    return np.unique(np.clip([*rungs.ravel(), *walls, estimate], *walls))


def determined(fit: CriterionFit, unit: float) -> Iterator[str]:
    """A sentence per interval on what the choices do and do not determine."""
    for name, (low, high) in fit.intervals.items():
        p = fit.declared[name]
        scale = unit if p.in_stimulus_units else 1
        bounds = scale * np.array(fit.model.bounds.get(name, (-inf, inf)))
        least, most = np.clip(bounds, p.low, p.high)
        floor, ceiling = np.isclose([low, high], [least, most], atol=0)
        if floor and ceiling:
            yield f"{p.symbol} is not determined: any value fits."
        elif ceiling:
            yield f"{p.symbol} is at least {number(low)}; the choices set no upper limit."
        elif floor:
            yield f"{p.symbol} is at most {number(high)}, and may be {number(low)}."
        else:
            null = ", which includes 0" if name in TERMS and low < 0 < high else ""
            yield f"{p.symbol} lies between {number(low)} and {number(high)}{null}."


@dataclass(frozen=True, eq=False)
class Surface:
    """BFW's log-likelihood at each σ_LTC and r, with all else at its best.

    Attributes
    ----------
    sigma_ltc, r
        0, then values evenly spaced on a log scale, then ∞.
    loss : (r, sigma_ltc)
        How far the log-likelihood is below the fit's.
    """

    sigma_ltc: Floats
    r: Floats
    loss: Floats

    REGION = -np.log(0.05)
    """The loss that bounds the 95% region of the two together."""


def likelihood_surface(
    fit: CriterionFit,
    history: History,
    choice: Floats,
    steps: int = 25,
    progress: Progress | None = None,
) -> Surface:
    if not {SIGMA_LTC.name, LEAK.name} <= set(fit.parameters) - set(fit.fixed):
        raise InputError("The surface needs a fit of BFW in which σ_LTC and r are free.")
    likelihood, best, fixed = resume(fit, history, choice)
    space = likelihood.space
    noise = np.clip(space.values(best, fixed)[0, 0], 0.01 * space.unit, 10 * space.unit)
    sigma_ltc, r = (
        np.array([0, *np.geomspace(low, high, steps - 2), inf])
        for low, high in ((noise / 20, noise * 20), (1 / 4, 32))
    )

    def line(leak: float) -> Floats:
        rows = np.array([space.row({SIGMA_LTC.name: s, LEAK.name: leak}) for s in sigma_ltc])
        return maximise(likelihood, best.repeat(steps, axis=0), np.fmax(rows, fixed), TOLERANCE)[1]

    logliks = np.array(run_batch(line, r.tolist(), progress=progress))
    return Surface(sigma_ltc, r, np.maximum(fit.log_likelihood - logliks, 0))
