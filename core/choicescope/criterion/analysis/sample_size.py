"""How many trials until a true model wins often enough, allowing for simulation noise."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple, Self

import numpy as np

from choicescope.arrays import Bools
from choicescope.words import listed

TARGET = 0.8
FEASIBLE_TRIALS = 20_000
DRAWS = 2000


class TrialsNeeded(NamedTuple):
    """An estimate and its 95% interval.

    The fewest trials tried stand for that many or fewer, and ∞ for more than were tried.
    """

    trials: float
    low: float
    high: float

    @classmethod
    def of(cls, sizes: Sequence[int], won: Bools) -> Self:
        """``won`` says whether the true model won, by observer (rows) and size (columns)."""
        # A Bayesian bootstrap, with half an observer who always wins and half who never does,
        # so that a few unanimous observers do not look certain.
        outcomes = np.vstack([won, np.ones(len(sizes)), np.zeros(len(sizes))])
        weights = np.random.default_rng(0).dirichlet([*np.ones(len(won)), 0.5, 0.5], DRAWS)
        excess = weights @ outcomes - TARGET
        # The rising curve that fits the shares best passes the target where this sum is least.
        too_few = np.cumsum(np.pad(excess, [(0, 0), (1, 0)]), axis=1).argmin(axis=1)
        needed = np.where(too_few == 0, sizes[0], inf)
        between = np.flatnonzero((too_few > 0) & (too_few < len(sizes)))
        pair = np.add.outer([-1, 0], too_few[between])
        (below, above), (fewer, more) = excess[between, pair], np.take(sizes, pair)
        needed[between] = np.ceil(fewer * (more / fewer) ** (below / (below - above)))
        return cls(*np.quantile(needed, [0.5, 0.025, 0.975], method="nearest").tolist())


class Tried(NamedTuple):
    """The shortest and the longest experiment that were simulated."""

    fewest: int
    most: int

    def written(self, trials: float) -> str:
        if trials == self.fewest:
            return f"{self.fewest:,} or fewer"
        if trials == inf:
            return f"over {self.most:,}"
        rounded = float(f"{trials:.2g}")
        return f"{np.clip(rounded, self.fewest, self.most):,.0f}"

    def interval(self, low: float, high: float) -> str:
        if low == high:
            return self.written(low)
        if low == self.fewest:
            return "any number" if high == inf else f"{self.written(high)} or fewer"
        return f"{self.written(low)} " + ("or more" if high == inf else f"to {self.written(high)}")


def answer(needed: Mapping[str, TrialsNeeded], tried: Tried) -> str:
    """How many trials it takes to recover every model, in a sentence."""
    (fewest, most), written = tried, tried.written
    trials, low, high = np.max(list(needed.values()), axis=0)
    hardest = listed(name for name, each in needed.items() if each.trials == trials)
    goal = f"{TARGET:.0%} recovery"
    # A search that was cut short says nothing of what is feasible.
    kind = "feasible number" if most > FEASIBLE_TRIALS / 2 else "number"
    if high == fewest:
        return f"{fewest:,} trials per person are enough for {goal} of every model."
    if trials == fewest:
        return (
            f"{fewest:,} trials per person are probably enough for {goal} of every model, though "
            f"simulation noise allows that it takes {written(high)}."
        )
    if low == inf:
        return f"No {kind} of trials (up to {most:,} per person) gives {goal} of {hardest}."
    if trials == inf:
        return (
            f"Probably no {kind} of trials (up to {most:,} per person) gives {goal} of {hardest}, "
            f"though simulation noise allows that it takes {written(low)}."
        )
    if high == inf:
        return (
            f"It may take about {written(trials)} trials per person for {goal} of {hardest}, the "
            f"hardest, but simulation noise allows that no {kind} (up to {most:,}) will do."
        )
    return (
        f"It takes about {written(trials)} trials per person for {goal} of every model (95% "
        f"interval: {tried.interval(low, high)}). The hardest to recover is {hardest}."
    )
