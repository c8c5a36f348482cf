"""An observer with no memory for stimuli, whose habits can pass for one."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from choicescope.arrays import Floats
from choicescope.parameters import Parameter

REPETITION = Parameter(
    name="repetition",
    symbol="",
    meaning="pull to repeat the last choice",
    default=0,
    low=-1,
    high=1,
    help="Above 0 the observer tends to repeat the last choice, and below 0 to alternate: watch "
    "the last ring seem to attract or to repel.",
)
DRIFT_SD = Parameter(
    name="drift_sd",
    symbol="",
    meaning="drift of the criterion",
    default=0,
    low=0,
    high=1.5,
    help="This is how far the criterion wanders by itself: watch the last ring seem to repel once "
    "the last choice is allowed for.",
)
HABITS = (REPETITION, DRIFT_SD)
ANALYSES = ("nothing else", "last choice", "last choice and drift")
# Enough that chance moves an effect by less than 0.005.
RUNS, LENGTH = 1000, 100
TIME_CONSTANT = 50


class Runs(NamedTuple):
    """Each is (trials, runs). A choice is +1 for "large", and the criterion holds both habits."""

    stimulus: Floats
    drift: Floats
    criterion: Floats
    choice: Floats


@cache
def _frozen() -> tuple[Floats, Floats, Floats]:
    """Random stimuli, their measurements with unit noise, and an AR(1) drift with unit SD."""
    rng = np.random.default_rng(0)
    stimulus = rng.choice([-1.0, 0.0, 1.0], (LENGTH, RUNS))
    noise, drift = rng.standard_normal((2, LENGTH, RUNS))
    kept = np.exp(-1 / TIME_CONSTANT)
    for trial in range(1, LENGTH):
        drift[trial] = kept * drift[trial - 1] + np.sqrt(1 - kept**2) * drift[trial]
    return stimulus, stimulus + noise, drift


@lru_cache(maxsize=2)
def habitual_runs(repetition: float, drift_sd: float) -> Runs:
    stimulus, measurement, drift = _frozen()
    criterion, choice, last = drift_sd * drift, np.empty_like(drift), np.zeros(RUNS)
    for trial in range(LENGTH):
        criterion[trial] -= repetition * last
        last = choice[trial] = np.where(measurement[trial] > criterion[trial], 1.0, -1.0)
    return Runs(stimulus, drift, criterion, choice)


def apparent_effects(runs: Runs) -> Floats:
    """What the last stimulus seems to add to p(L), in a regression for each of `ANALYSES`.

    Each also holds the current stimulus. The last is told the drift, which a fit has to estimate.
    """
    columns = runs.stimulus[:-1], runs.stimulus[1:], runs.choice[:-1], runs.drift[1:]
    x = np.reshape(columns, (len(columns), -1))
    gram, moments = x @ x.T, x @ runs.choice[1:].ravel() / 2
    return np.array([np.linalg.solve(gram[:k, :k], moments[:k])[0] for k in (2, 3, 4)])
