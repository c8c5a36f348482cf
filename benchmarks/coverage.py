"""How often the 95% intervals of conditions and of the population hold the truth, in simulation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from tests.observers import KINDS, experiment
from tests.studies import NAMES, quantities, study

import choicescope as cs
from benchmarks.measure import Row

# Intervals of differences are a little cautious, and it takes many studies to say by how much.
STUDIES, STUDIES_OF_DIFFERENCES = 200, 1000
# What the condition changes with, the subjects, and each one's runs of 26 trials.
DESIGNS = {
    "One subject, 1,040 trials, interleaved": ("trials", 1, 40),
    "12 subjects, 416 trials, interleaved": ("trials", 12, 16),
    "Two groups of 12, 208 trials": ("subjects", 24, 8),
}


def run() -> Iterator[Row]:
    for name in DESIGNS:
        yield from known_truth(name)
    for name in DESIGNS:
        yield from no_difference(name)
    yield population()


def _typical(rng: np.random.Generator) -> np.ndarray:
    """Each study has values of its own, and its second condition differs from its first."""
    spread = [0.3, 0.5, 0.3]
    first = rng.normal(np.log([0.7, 0.8, 2.2]), spread)
    return np.exp([first, rng.normal(first, spread)])


def _shares(held: list[dict[str, bool]]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in pd.DataFrame(held).mean().items())


def _held(table: pd.DataFrame, truth: dict[str, float]) -> dict[str, bool]:
    rows = table.set_index("quantity").to_dict("index")
    return {n: rows[n]["low"] <= truth[n] <= rows[n]["high"] for n in rows if n in truth}


def known_truth(name: str) -> Iterator[Row]:
    differences, levels = [], []
    for seed in range(STUDIES_OF_DIFFERENCES):
        typical = _typical(np.random.default_rng([1, seed]))
        found = cs.fit(study(typical, *DESIGNS[name], seed), "BFW", by="cond").analyses["by"]
        a, b = map(quantities, typical)
        differences.append(_held(found.differences, {key: b[key] - a[key] for key in a}))
        for level, truth in ("A", a), ("B", b):
            levels.append(_held(found.fits[found.fits["level"] == level], truth))
    yield Row(f"{name}: differences", _shares(differences))
    yield Row(f"{name}: each level's values", _shares(levels))


def no_difference(name: str) -> Iterator[Row]:
    """Observers whom BFW does not describe, and a column that changes nothing."""
    design, subjects, runs = DESIGNS[name]
    held, claims, kinds = [], [], list(KINDS.values())
    for seed in range(STUDIES):
        rng = np.random.default_rng([2, seed])
        table = experiment([kinds[seed % len(kinds)]] * subjects, 26 * runs, seed).table
        cond = rng.integers(2, size=len(table)) if design == "trials" else table["subject"].map(int)
        trials = cs.Trials(table, pd.DataFrame({"cond": cond % 2}))
        differences = cs.fit(trials, "BFW", by="cond").analyses["by"].differences
        held.append(_held(differences, {"stimulus_history": 0, "choice_history": 0}))
        claims.append(differences["p"].min() < 0.05)
    yield Row(f"{name}: no difference", f"{_shares(held)}; one is claimed in {np.mean(claims):.1%}")


def population() -> Row:
    held = []
    for seed in range(STUDIES):
        values = _typical(np.random.default_rng([3, seed]))[0]
        trials = study([values, values], "subjects", 18, seed=seed)
        typical = cs.fit(trials, "BFW", population=True).analyses["population"].typical
        held.append(_held(typical, dict(zip(NAMES, values, strict=True))))
    return Row("A population of 18, 208 trials: typical values", _shares(held))
