"""Simulated studies of two conditions, whose truth is known."""

import numpy as np
import pandas as pd

import choicescope as cs
from choicescope.criterion.simulate import simulate

NAMES = "sigma_stm", "sigma_ltc", "r"
# The SDs of the logarithms: between people, and between one person's two conditions.
BETWEEN, WITHIN = np.array([0.3, 0.5, 0.25]), np.array([0.1, 0.2, 0.1])


def quantities(values):
    """The parameters, and what is compared of them, written out from the definitions."""
    sigma_stm, sigma_ltc, r = values
    weights = [r**-lag / sum(r**-j for j in range(1, 10)) for lag in range(1, 10)]
    memory_variance = sigma_stm**2 * sum(w**2 for w in weights)
    return dict(zip(NAMES, values, strict=True)) | {
        "log_sigma_stm": np.log(sigma_stm),
        "memory_share": sigma_ltc**2 / (sigma_ltc**2 + memory_variance),
        "recency": weights[0],
    }


def study(typical, design, subjects, runs=8, seed=0):
    """BFW observers in the conditions A and B of the column "cond", whose values are ``typical``.

    ``design`` is "trials", "runs" or "subjects": what the condition changes with. A lone subject
    has exactly the typical values.
    """
    rng, tables = np.random.default_rng(seed), []
    for number in range(subjects):
        stimulus, run = cs.sequence("random", runs, seed=int(rng.integers(2**31)))
        stimulus *= rng.choice([0.5, 1], len(run))
        second = {
            "trials": rng.random(len(run)) < 0.5,
            "runs": run % 2 == 0,
            "subjects": np.full(len(run), number % 2 == 1),
        }[design]
        own = rng.normal(0, BETWEEN) + rng.normal(0, WITHIN, (2, 3)) if subjects > 1 else 0
        a, b = (
            simulate(
                "BFW", dict(zip(NAMES, v, strict=True)), stimulus, run, int(rng.integers(2**31))
            )
            for v in np.array(typical) * np.exp(own)
        )
        columns = {"run": run, "stimulus": stimulus, "choice": np.where(second, b, a), "rt": np.nan}
        cond = np.where(second, "B", "A")
        tables.append(pd.DataFrame({"subject": str(number + 1), **columns, "cond": cond}))
    table = pd.concat(tables, ignore_index=True)
    return cs.Trials(table.drop(columns="cond"), table[["cond"]])
