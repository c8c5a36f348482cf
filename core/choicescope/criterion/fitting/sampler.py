"""Draws from the posterior of BFW's parameters in a population, in one condition or several.

A cell is one subject's trials at one level. The logarithm of each of its parameters is

    prior centre + the level's effect + the subject's effect + the cell's own,

each normal. The subjects' effects are there only if a subject has several cells. Then the cells'
share one spread, and otherwise each level has its own. A lone subject has only the levels' effects.

The sampler is Metropolis within Gibbs, in many chains at once. It alternates moves that change the
cells' values with exact draws that leave them alone (Yu and Meng 2011). So it mixes well both where
single subjects say much, as of σ_stm, and where they say little, as of r.
"""

from dataclasses import dataclass
from math import exp
from typing import NamedTuple, Self

import numpy as np

from choicescope.arrays import Bools, Floats, Ints
from choicescope.batch import Progress, checkpoint, unwatched
from choicescope.criterion.fitting.polynomial import PARAMETERS, Polynomials
from choicescope.errors import InputError
from choicescope.parameters import generator

# The priors: of a typical value's logarithm, with each σ in strong stimuli, and of a spread.
TYPICAL_SD, SPREAD_SD = 1.5, 1.0
CHAINS, WARM_UP = 40, 50
# Sampling goes on until every typical value and spread has this effective sample.
EFFECTIVE = 1500
MOST_SWEEPS, THINNING = 3000, 3


class Draws(NamedTuple):
    """Logarithms of σ_stm, σ_LTC and r.

    Attributes
    ----------
    typical, spread : (levels, 3, draws)
        The mean over people, and their SD about it.
    cells : (cells, 3, draws)
    effective
        The least effective sample of any typical value or spread.
    """

    typical: Floats
    spread: Floats
    cells: Floats
    effective: float

    def newcomer(self, seed: int) -> Floats:
        """The logarithms (levels, 3, draws) of a person of whom nothing else is known."""
        return generator(seed).normal(self.typical, self.spread)


class Interval(NamedTuple):
    """A posterior's median and central 95%, and whether it owes more to the prior than to data."""

    low: float
    median: float
    high: float
    rests_on_prior: bool

    @classmethod
    def of(cls, draws: Floats, prior: Floats) -> Self:
        """From draws of each. The data say more if they at least halve the variance."""
        low, median, high = np.quantile(draws, [0.025, 0.5, 0.975]).tolist()
        return cls(low, median, high, bool(np.var(draws) > np.var(prior) / 2))

    @classmethod
    def of_parameters(cls, logs: Floats, prior: Floats) -> dict[str, Self]:
        """By name, from draws (3, draws) of the logarithms."""
        intervals = {}
        for p, own, before in zip(PARAMETERS, logs, prior, strict=True):
            low, median, high, rests_on_prior = cls.of(own, before)
            intervals[p.name] = cls(exp(low), exp(median), exp(high), rests_on_prior)
        return intervals


def prior_centre(unit: float) -> Floats:
    """The prior's typical logarithms, as a column."""
    return np.log([unit, unit, 2.0])[:, None]


def prior_draws(levels: int, seed: int) -> tuple[Floats, Floats]:
    """Typical values, in strong stimuli, and spreads. Each is (levels, 3, draws)."""
    typical, spread = generator(seed).standard_normal((2, levels, 3, 4000))
    return prior_centre(1) + TYPICAL_SD * typical, SPREAD_SD * np.abs(spread)


def sample(
    likelihood: Polynomials,
    subject: Ints,
    level: Ints,
    seed: int,
    progress: Progress = unwatched,
    needed: int = EFFECTIVE,
) -> Draws:
    """Sample until the chains agree. Each cell's subject and level are numbered from 0."""
    chains = _Chains(likelihood, subject, level, generator(seed))
    for _ in range(WARM_UP):
        chains.sweep(tuning=True)
    kept, effective = [], 0.0
    for sweep in range(1, MOST_SWEEPS + 1):
        chains.sweep()
        if sweep % THINNING == 0:
            kept.append(chains.state())
        if sweep % 48 == 0:
            # The first part of a longer run is more warm-up.
            recent = kept[len(kept) // 8 :]
            effective = _effective(np.array([[typical, spread] for typical, spread, _ in recent]))
            progress(min(int(effective), needed), needed)
            if effective >= needed:
                typical, spread, cells = (np.concatenate(x, -1) for x in zip(*recent, strict=True))
                return Draws(typical, spread, cells, effective)
    raise InputError(
        f"The sampler did not converge: its effective sample is {effective:.0f}, of the "
        f"{needed:,} needed, so there is no estimate to show. Look for subjects whose fits "
        "are unlike all others', and leave them out."
    )


def _effective(draws: Floats) -> float:
    """From the spread of the chains' means, which also grows if they have not met.

    The first axis is the sweep, and the last the chain.
    """
    between, total = draws.mean(axis=0).var(axis=-1, ddof=1), draws.var(axis=(0, -1))
    return float(CHAINS * np.min(total[between > 0] / between[between > 0]))


def _sums(values: Floats, group: Ints) -> Floats:
    """Add up the rows of each group."""
    places = (group[:, None] * CHAINS + np.arange(CHAINS)).ravel()
    return np.bincount(places, values.ravel()).reshape(-1, CHAINS).astype(float, copy=False)


@dataclass(eq=False)
class _Effects:
    """Normal effects with a mean of 0, in groups that share an SD."""

    of_cell: Ints
    group: Ints
    values: Floats  # (3, effects, chains)
    sd: Floats  # (3, groups, chains)

    def __post_init__(self) -> None:
        self.step, self.sd_step = (np.full_like(x[..., :1], 0.1) for x in (self.values, self.sd))


class _Chains:
    def __init__(
        self, likelihood: Polynomials, subject: Ints, level: Ints, rng: np.random.Generator
    ) -> None:
        self._likelihood, self._rng, self._tuning = likelihood, rng, False
        self._centre = prior_centre(float(np.median(likelihood.unit)))
        self._logs = np.repeat(likelihood.start[..., None], CHAINS, axis=-1)
        self._loglik = likelihood(self._logs)
        start = (self._logs - self._centre).swapaxes(0, 1)

        def effects(of_cell: Ints, group: Ints, sd: float) -> _Effects:
            sds = np.full((3, group.max() + 1, CHAINS), sd)
            return _Effects(of_cell, group, np.zeros((3, len(group), CHAINS)), sds)

        levels, subjects, cells = (
            np.arange(n) for n in (level.max() + 1, subject.max() + 1, len(level))
        )
        self._levels = effects(level, 0 * levels, TYPICAL_SD)
        self._random: list[_Effects] = []
        # Pairs of effects, each in blocks within which one can take over from the other.
        self._pairs: list[tuple[_Effects, Ints, _Effects, Ints]] = []
        if len(subjects) == 1:
            self._levels.values[:, level] = start
            return
        paired = len(subjects) < len(cells)
        # Paired data hardly tell the levels' spreads apart, so several would only add their priors.
        own = effects(cells, 0 * level if paired else level, SPREAD_SD)
        own.values[:] = start
        self._random.append(own)
        self._pairs.append((self._levels, levels, own, level))
        if paired:
            shared = effects(subject, 0 * subjects, SPREAD_SD)
            self._random.append(shared)
            self._pairs += [
                (shared, subjects, own, subject),
                (self._levels, 0 * levels, shared, 0 * subjects),
            ]

    def state(self) -> tuple[Floats, Floats, Floats]:
        """Each chain's typical values, spreads and cells."""
        typical = self._levels.values.swapaxes(0, 1) + self._centre
        variance = sum((e.sd.swapaxes(0, 1) ** 2 for e in self._random), 0 * typical)
        return typical, np.sqrt(variance), self._logs.copy()

    def sweep(self, tuning: bool = False) -> None:
        checkpoint()
        self._tuning = tuning
        # σ_LTC has a long tail, and so needs a second turn.
        for i in 0, 1, 2, 1:
            self._along = self._likelihood.along(i, self._logs)
            for effects in *self._random, self._levels:
                self._move(i, effects)
            for pair in self._pairs:
                self._trade(i, *pair)
            for effects in self._random:
                self._draw_sd(i, effects)
                self._stretch(i, effects)

    def _move(self, i: int, effects: _Effects) -> None:
        old = effects.values[i]
        new = self._propose(old, effects.sd[i, effects.group], effects.step[i])
        taken = self._accept(i, (new - old)[effects.of_cell], effects.of_cell, effects.step[i])
        np.copyto(old, new, where=taken)

    def _stretch(self, i: int, effects: _Effects) -> None:
        """Scale an SD together with its effects."""
        values, sd, group = effects.values[i], effects.sd[i], effects.group
        factor = self._propose(sd, SPREAD_SD, effects.sd_step[i]) / sd
        change = (values * (factor[group] - 1))[effects.of_cell]
        factor[~self._accept(i, change, group[effects.of_cell], effects.sd_step[i])] = 1
        values *= factor[group]
        sd *= np.abs(factor)

    def _propose(self, values: Floats, sd: Floats | float, step: Floats) -> Floats:
        """A step that keeps the normal prior, so that only the likelihood has to judge it."""
        noise = self._rng.standard_normal(values.shape)
        share = np.minimum(step / sd, 1)
        return np.sqrt(1 - share**2) * values + share * sd * noise

    def _accept(self, i: int, change: Floats, block: Ints, step: Floats) -> Bools:
        """Try a change of parameter i in every cell, and keep or drop it block by block."""
        logs = self._logs.copy()
        logs[:, i] += change
        loglik = self._along(logs)
        gain = _sums(loglik - self._loglik, block)
        taken = gain > -self._rng.standard_exponential(gain.shape)
        np.copyto(self._logs[:, i], logs[:, i], where=taken[block])
        np.copyto(self._loglik, loglik, where=taken[block])
        if self._tuning:
            step *= np.exp(taken.mean(axis=1, keepdims=True) - 0.4)
            np.minimum(step, 2 * TYPICAL_SD, out=step)
        return taken

    def _trade(self, i: int, one: _Effects, block: Ints, other: _Effects, its_block: Ints) -> None:
        """Add to one kind of effect what is taken from another, which leaves the cells alone."""
        first, second = (1 / e.sd[i, e.group] ** 2 for e in (one, other))
        precision = _sums(first, block) + _sums(second, its_block)
        pull = _sums(second * other.values[i], its_block) - _sums(first * one.values[i], block)
        shift = self._rng.normal(pull / precision, 1 / np.sqrt(precision))
        one.values[i] += shift[block]
        other.values[i] -= shift[its_block]

    def _draw_sd(self, i: int, effects: _Effects) -> None:
        """Draw an SD from its effects under a flat prior, and let the real prior judge that."""
        sd, squares = effects.sd[i], _sums(effects.values[i] ** 2, effects.group)
        freedom = np.bincount(effects.group)[:, None] - 1
        new = np.sqrt(squares / self._rng.chisquare(freedom, sd.shape))
        gain = (sd**2 - new**2) / (2 * SPREAD_SD**2)
        np.copyto(sd, new, where=gain > -self._rng.standard_exponential(sd.shape))
