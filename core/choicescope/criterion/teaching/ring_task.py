"""The ring task as a visitor does it: the staircase, what to show next, and the trials.

The staircase is Bayesian, in the manner of QUEST (Watson and Pelli 1983), over BFW observers. Easy
rings move the criterion far, and a staircase that ignored this would blame the errors that follow
on noise. Sizes are shares of the middle ring's radius.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from choicescope.arrays import Bools, Floats
from choicescope.criterion.history import History
from choicescope.criterion.model import lapsed
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import m_sequences
from choicescope.criterion.teaching.observers import ring_size_observers
from choicescope.export import rows_to_csv
from choicescope.normal import ndtr
from choicescope.subject import Subject

LAPSE = 0.04
SMALLEST, LARGEST = 0.002, 0.25

# The observers considered, a row each: every noise, from a near-absolutist to a relativist.
_NOISES = np.geomspace(SMALLEST / 2, 3, 80)
_KINDS = np.array([(0.2, 2), (1, 2), (5, 3)])  # σ_LTC / σ_stm, and r
_NOISE = np.tile(_NOISES, len(_KINDS))[:, None]
_SPREAD, _LEAK = np.repeat(_KINDS, len(_NOISES), axis=0).T[..., None]
_LOG_PRIOR = -0.5 * (np.log(_NOISE[:, 0] / 0.04) / 1.2) ** 2


def difference_for(accuracy: float, size: Floats, choice: Floats) -> float:
    """The difference that should give this accuracy on the S and L rings of an m-sequence.

    ``size`` holds the signed sizes shown so far, and ``choice`` is NaN where it is not to count.
    """
    history = History.of(size, np.zeros(len(size), int))
    scored = history.scored(choice)
    log_posterior = _LOG_PRIOR + np.log(_p_choice(history.take(scored), choice[scored])).sum(axis=1)
    posterior = np.exp(log_posterior - log_posterior.max())
    difference = np.exp(np.average(np.log(_thresholds(accuracy)), weights=posterior))
    return float(np.clip(difference, SMALLEST, LARGEST))


@cache
def _thresholds(accuracy: float) -> Floats:
    """The difference that each observer needs. Only its ratio to the noise matters."""
    runs = ring_size_observers().history
    rings = runs.take(runs.scorable & (runs.stimulus != 0))
    right = _p_choice(rings, rings.stimulus > 0).mean(axis=1).reshape(len(_KINDS), -1)
    return np.concatenate([_NOISES / np.interp(-accuracy, -kind, _NOISES) for kind in right])


def _p_choice(history: History, choice: Floats | Bools) -> Floats:
    """The probability of each choice. Shape (observers, trials)."""
    belief = MODELS["BFW"].rule(history, sigma_stm=_NOISE, sigma_ltc=_SPREAD * _NOISE, r=_LEAK)
    return lapsed(ndtr(np.where(choice, 1, -1) * belief.probit), LAPSE)


# Plain rings that teach the task, and whose answers do not count.
WARM_UP = (-0.1, 0.1, 0.1, -0.1)
PRACTICE_TRIALS = 40
# Rings that are easier than the runs' say more about the noise.
PRACTICE_ACCURACY, RUN_ACCURACY = 0.85, 0.7
COLUMNS = ["subject", "run", "stimulus", "choice", "rt", "size_difference"]

Practice = Sequence[tuple[float, int]]
"""Each practice ring's signed size, and the choice: 1 for "large"."""


def next_practice_size(practice: Practice, seed: int) -> float:
    """How much larger than the middle ring the next one is, as a share of its radius."""
    if len(practice) < len(WARM_UP):
        return WARM_UP[len(practice)]
    # Independent tosses, so that feedback gives no hint of the next ring.
    side = np.random.default_rng([seed, len(practice)]).choice([-1, 1])
    return float(side * _difference(PRACTICE_ACCURACY, practice))


def run_difference(practice: Practice) -> float:
    """By how much the S and L rings of the runs differ from the middle one."""
    return _difference(RUN_ACCURACY, practice)


def _difference(accuracy: float, practice: Practice) -> float:
    size, choice = np.array(practice, float).T
    choice[: len(WARM_UP)] = np.nan
    return round(difference_for(accuracy, size, choice), 4)


def run_order(seed: int) -> Floats:
    """Every m-sequence once, a row each."""
    return np.random.default_rng(seed).permutation(m_sequences())


def trials_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """The project's table. A missed ring has None for its choice and its RT."""
    return rows_to_csv(COLUMNS, [[*map(row.get, COLUMNS)] for row in rows])


def subject_of(rows: Sequence[Mapping[str, Any]]) -> Subject:
    """The same rows as arrays. The task numbers its runs in order, and gives no feedback."""
    measures = ("run", "stimulus", "choice", "rt")
    run, stimulus, choice, rt = np.array(
        [[row[name] for name in measures] for row in rows], float
    ).T
    none = np.full(len(rt), np.nan)
    return Subject(str(rows[0]["subject"]), run.astype(int), stimulus, choice, rt, none, none)
