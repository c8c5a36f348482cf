"""Observers whose history effects are known, written without any of the product's models."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import choicescope as cs

RUN = 100


class Kind(NamedTuple):
    """Weights are in probits. ``modulation`` is the change in ``choice`` per SD of the pupil.

    Each older choice pulls ``fading`` times as much as the one after it.
    """

    stimulus: float = 0
    choice: float = 0
    drift: float = 0
    time_constant: float = 50
    learns: bool = False
    slope: float = 1.5
    bias: float = 0
    lapse: float = 0
    jumps: float = 0
    modulation: float = 0
    afresh: bool = False
    fading: float = 0

    @property
    def truth(self):
        return {
            "stimulus": ["none", "attraction", "repulsion"][int(np.sign(self.stimulus))],
            "choice": ["none", "repetition", "alternation"][int(np.sign(self.choice))],
            "drift": bool(self.drift or self.jumps),
            "learning": "improvement" if self.learns else "none",
        }


KINDS = {
    "static": Kind(),
    "drifting": Kind(drift=0.8),
    "learning": Kind(learns=True, slope=2.5),
    "alternating": Kind(choice=-0.35),
    "repeating": Kind(choice=0.35),
    "attracted": Kind(stimulus=0.5),
    "repelled": Kind(stimulus=-0.5),
    "repelled and repeating": Kind(stimulus=-0.5, choice=0.35),
    "repelled and drifting": Kind(stimulus=-0.6, drift=0.8),
    "learning and drifting": Kind(learns=True, slope=2.5, drift=0.8),
    # No model of ours describes these.
    "biased, with lapses": Kind(slope=4, bias=0.5, lapse=0.15),
    "a new bias in each run": Kind(jumps=0.7),
    "a new drift in each run": Kind(drift=1, afresh=True),
}
SEQUENCES = ("random", "blocked", "staircase")


def found(effects):
    return {
        "stimulus": effects.stimulus.finding,
        "choice": effects.choice.finding,
        "drift": effects.drift,
        "learning": effects.learning,
    }


def observe(kind, trials, rng, sequence="random"):
    """Blocks of 20 have four in five stimuli on one side. The staircase is two down, one up."""
    kept = np.exp(-1 / kind.time_constant)
    drift, level, streak, pupil, rows = kind.drift * rng.normal(), 1.0, 0, 0.0, []
    normals, uniforms = rng.normal(size=(trials, 4)).tolist(), rng.random((trials, 4)).tolist()
    for t, ((step, noise, jump, new_pupil), (size, side, block, guess)) in enumerate(
        zip(normals, uniforms, strict=True)
    ):
        if t % RUN == 0:
            last_stimulus, last_choice, run_bias = 0, 0, kind.jumps * jump
            drift = kind.drift * jump if kind.afresh else drift
        if t % 20 == 0:
            p_right = (0.8 if block < 0.5 else 0.2) if sequence == "blocked" else 0.5
        strength = level if sequence == "staircase" else (0.2, 0.5, 1)[int(3 * size)]
        stimulus = strength if side < p_right else -strength
        drift = kept * drift + kind.drift * (1 - kept**2) ** 0.5 * step
        slope = kind.slope * (1 - 0.9 * np.exp(-3 * t / trials)) if kind.learns else kind.slope
        past = kind.stimulus * last_stimulus + (kind.choice + kind.modulation * pupil) * last_choice
        choice = 1 if slope * stimulus + past + drift + run_bias + kind.bias + noise > 0 else -1
        if guess < kind.lapse:
            choice = 1 if guess < kind.lapse / 2 else -1
        streak = streak + 1 if choice * stimulus > 0 else 0
        if streak != 1:
            level, streak = (0.85 * level if streak else min(level / 0.85, 2)), 0
        last_stimulus, last_choice, pupil = stimulus, choice + kind.fading * last_choice, new_pupil
        rows.append((t // RUN, stimulus, float(choice > 0), pupil))
    return pd.DataFrame(rows, columns=["run", "stimulus", "choice", "pupil"])


def experiment(kinds, trials, seed=0, sequence="random"):
    """A subject of each kind, named 1, 2 and so on."""
    rng = np.random.default_rng(seed)
    tables = [
        observe(kind, trials, rng, sequence).assign(subject=str(number))
        for number, kind in enumerate(kinds, start=1)
    ]
    table = pd.concat(tables, ignore_index=True)
    return cs.Trials(table.drop(columns="pupil"), table[["pupil"]])
