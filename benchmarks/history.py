"""The speed of the default fit, and of its drift estimate beside PsyTrack's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import psytrack
from tests.observers import Kind, experiment

import choicescope as cs
from benchmarks.measure import DATA, Row, timed
from choicescope.criterion.analysis.history_regression import history_regression
from choicescope.criterion.history import History, history_of


def psytrack_fit(history: History, choice: np.ndarray) -> None:
    """As its manual has it: each weight drifts, at a rate that is found from the evidence."""
    columns = {"s": history.stimulus, "last_s": history.back[0], "last_c": history.last_choice}
    inputs = {name: np.array(values, float)[:, None] for name, values in columns.items()}
    weights = {"bias": 1} | dict.fromkeys(inputs, 1)
    hyper = {"sigInit": 2**4, "sigma": [2**-5] * len(weights), "sigDay": None}
    psytrack.hyperOpt(
        {"y": choice + 1, "inputs": inputs}, hyper, weights, ["sigma"], hess_calc=None
    )


def run() -> Iterator[Row]:
    for trials in 208, 1000, 10_000:
        for name, kind in ("static", Kind()), ("drifting and repeating", Kind(0, 0.3, 0.8)):
            subject = experiment([kind], trials, seed=2027)
            seconds = timed(lambda subject=subject: cs.fit(subject).verdict)
            yield Row(f"The default fit and its verdict, {trials:,} trials, {name}", seconds)
        (one,) = subject.subjects.values()
        given = history_of(one), one.choice
        ours, theirs = (
            timed(partial(history_regression, *given)),
            timed(partial(psytrack_fit, *given), 1),
        )
        yield Row(f"History regression with drift, {trials:,} trials", ours, "PsyTrack", theirs)
    if DATA.is_dir():
        mouse = cs.read_trials(
            DATA / "as-saved/ibl-mouse.csv", stimulus="contrast", side="position=1"
        )
        yield Row("The default fit of a mouse, 10,310 trials", timed(lambda: cs.fit(mouse), 3))
