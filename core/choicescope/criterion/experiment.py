"""A simulated experiment, as a table of trials."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from choicescope.criterion.fitting import find_model
from choicescope.criterion.model import FEEDBACK, TERMS, Model
from choicescope.criterion.simulate import MOST_TRIALS, RUN_LENGTH, RUNS, play, sequence
from choicescope.errors import InputError, unknown
from choicescope.parameters import generator
from choicescope.trials import Trials


def simulate_trials(
    model: str | Model = "BFW",
    values: Mapping[str, float] | None = None,
    *,
    subjects: int = 1,
    kind: str = "m-sequence",
    runs: int = RUNS,
    length: int = RUN_LENGTH,
    seed: int = 0,
) -> Trials:
    """Simulate an experiment on observers who share their parameters.

    The models say nothing of time. These response times are made up, and rise with uncertainty.

    Parameters
    ----------
    model
        A name from `MODELS`, or a `Model` of your own.
    values
        Parameters and optional terms, by name. One that is left out has its default.
    subjects
        How many observers. Each gets a sequence of their own.
    kind, runs, length, seed
        As for `sequence`.

    Returns
    -------
    Trials

    Examples
    --------
    >>> simulate_trials("NBFW", {"r": 3}, subjects=2).table.shape
    (416, 5)
    """
    model, values, rng = find_model(model), values or {}, generator(seed)
    names = [*(p.name for p in model.parameters), *TERMS]
    if strangers := set(values) - set(names):
        raise unknown(f"{model.name} parameter", min(strangers), names)
    if subjects < 1 or subjects * runs * length > MOST_TRIALS:
        raise InputError(f"Simulate at least 1 subject, and at most {MOST_TRIALS:,} trials in all.")
    each = []
    for _ in range(subjects):
        stimulus, run = sequence(kind, runs, length, int(rng.integers(2**32)))
        history, choice, rewarded = play(model, values, stimulus, run, rng)
        uncertainty = model.predict(history, values).uncertainty
        level, slope = rng.normal([-0.6, 0.5], [0.15, 0.1])
        rt = 0.2 + rng.lognormal(level + slope * uncertainty, 0.2)
        columns = {"run": run, "stimulus": stimulus, "choice": choice, "rt": rt.round(3)}
        feedback = {"rewarded": rewarded} if values.get(FEEDBACK.name) else {}
        each.append(columns | feedback)
    subject = pd.Series(range(1, subjects + 1)).astype(str).repeat(runs * length)
    joined = {name: np.concatenate([one[name] for one in each]) for name in each[0]}
    return Trials(pd.DataFrame({"subject": subject.array, **joined}))
