"""Stimulus sequences, and simulated observers who respond to them."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import product

import numpy as np

from choicescope.arrays import Floats, Ints
from choicescope.criterion.fitting import find_model
from choicescope.criterion.history import LAGS, MEMORY_SPAN, History, lagged
from choicescope.criterion.model import Model
from choicescope.errors import InputError, unknown
from choicescope.parameters import generator

RUNS = 8
RUN_LENGTH = 26
# Simulated observers for each model, in a plan.
OBSERVERS = 50
BLOCK_LENGTH = 10
MOST_TRIALS = 10_000_000
# Trials that are simulated together.
STRETCH = 4096


@cache
def m_sequences() -> Floats:
    """All ternary m-sequences of period 3³ − 1, starting at M, M. Shape (8, 26)."""
    found = []
    for taps, third in product(product(range(3), repeat=3), (1, 2)):
        digits = [0, 0, third]
        while len(digits) < RUN_LENGTH + 2:
            digits.append(int(np.dot(taps, digits[-3:])) % 3)
        if len({tuple(digits[i : i + 3]) for i in range(RUN_LENGTH)} - {(0, 0, 0)}) == RUN_LENGTH:
            found.append(digits[:RUN_LENGTH])
    return np.array([0.0, 1.0, -1.0])[np.array(found)]


def _m_sequence(length: int, rng: np.random.Generator) -> Floats:
    return np.resize(rng.choice(m_sequences()), length)


def _random(length: int, rng: np.random.Generator) -> Floats:
    return rng.choice([-1.0, 0.0, 1.0], length)


def _blocks(length: int, rng: np.random.Generator) -> Floats:
    return np.resize(np.repeat(rng.permutation([-1.0, 0.0, 1.0]), BLOCK_LENGTH), length)


def _drift(length: int, rng: np.random.Generator) -> Floats:
    return rng.choice([-1.0, 1.0]) * np.linspace(-1, 1, length)


SEQUENCES: dict[str, Callable[[int, np.random.Generator], Floats]] = {
    "m-sequence": _m_sequence,
    "random": _random,
    "blocks": _blocks,
    "drift": _drift,
}


LETTERS = {"S": -1.0, "M": 0.0, "L": 1.0}


def from_letters(letters: str) -> Floats:
    """The stimuli of a run that is written out, such as "SSML"."""
    return np.array([LETTERS[letter] for letter in letters])


def to_letters(stimulus: Floats) -> str:
    """The letter nearest to each stimulus."""
    return "".join(min(LETTERS, key=lambda letter: abs(LETTERS[letter] - s)) for s in stimulus)


def sequence(
    kind: str = "m-sequence", runs: int = RUNS, length: int = RUN_LENGTH, seed: int = 0
) -> tuple[Floats, Ints]:
    """Make an experiment's sequence of stimuli.

    Parameters
    ----------
    kind
        "m-sequence" (in which no stimulus predicts another), "random", "blocks" or "drift".
    runs, length
        The number of runs, and of trials in each.
    seed
        The same seed gives the same sequence.

    Returns
    -------
    stimulus, run : ndarray of shape (runs × length,)
        Stimuli from −1 to 1, and run numbers from 1.

    Examples
    --------
    >>> sequence("blocks", runs=2, length=3)[1].tolist()
    [1, 1, 1, 2, 2, 2]
    """
    if kind not in SEQUENCES:
        raise unknown("sequence", kind, SEQUENCES)
    if runs < 1 or length < 2:
        raise InputError("An experiment needs at least 1 run of at least 2 trials.")
    if runs * length > MOST_TRIALS:
        raise InputError(f"An experiment can have at most {MOST_TRIALS:,} trials.")
    rng = generator(seed)
    stimulus = np.concatenate([SEQUENCES[kind](length, rng) for _ in range(runs)])
    return stimulus, np.repeat(np.arange(1, runs + 1), length)


def simulate(
    model: str | Model, values: Mapping[str, float], stimulus: Floats, run: Ints, seed: int = 0
) -> Floats:
    """Choices, 1 for "large" and 0 for "small", with NaN where the stimulus is unknown.

    With a feedback term, a choice is rewarded if right, and at random on the boundary.
    """
    return play(find_model(model), values, stimulus, run, generator(seed))[1]


def play(
    model: Model, values: Mapping[str, float], stimulus: Floats, run: Ints, rng: np.random.Generator
) -> tuple[History, Floats, Floats]:
    """One observer's history, their choices, and whether each was rewarded.

    A choice may depend on earlier ones. With the random draws held, a stretch of trials is
    predicted again until its choices stop changing. Those up to the first change are settled.
    """
    draw, toss = rng.random((2, len(run)))
    right = np.where(stimulus == 0, toss < 0.5, stimulus > 0)
    history = History.of(stimulus, run)
    choice, outcome = np.zeros((2, len(run)), np.int8)
    answered = ~np.isnan(stimulus)
    start = 0
    while start < len(run):
        now = slice(start, start + STRETCH)
        near = slice(max(start - MEMORY_SPAN, 0), now.stop)
        skip = start - near.start
        history.choices[:, now] = lagged(choice[near], run[near], LAGS, missing=0)[:, skip:]
        history.last_outcome[now] = lagged(outcome[near], run[near], LAGS[:1], missing=0)[0, skip:]
        large = draw[now] < model.predict(history.take(now), values).p_large
        new = np.where(large, 1, -1) * answered[now]
        changed = np.flatnonzero(new != choice[now])
        choice[now], outcome[now] = new, np.where(large == right[now], 1, -1) * answered[now]
        start += changed[0] + 1 if len(changed) else STRETCH
    return history, np.where(answered, choice > 0, np.nan), np.where(answered, outcome > 0, np.nan)
