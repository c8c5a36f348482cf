"""Write the summary of the 18 ring-size observers that the dashboard draws.

Usage: python assets/summarise_observers.py maindata.mat
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import choicescope as cs
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.fitting.sampler import sample
from choicescope.criterion.models import MODELS
from choicescope.criterion.teaching.observers import Observed, ring_size_observers
from choicescope.export import to_json

TARGET = Path(__file__).parents[1] / "core/choicescope/criterion/teaching/observers.json"
CREDIT = (
    "Computed from the data of Heeseung Lee, Hyang-Jung Lee, Kyoung Whan Choe and Sang-Hun Lee, "
    "github.com/Heeseung-Lee/LeeLeeChoeLee2020, maindata.mat."
)


def best_fit(means: Observed, model: cs.Model) -> dict[str, Any]:
    """The values, within the sliders' spans, at which the model is nearest to the means."""
    names = [p.name for p in model.parameters]

    def misfit(values: list[float]) -> float:
        return means.misfit(model, dict(zip(names, values, strict=True)))

    spans = [p.span or (p.low, p.high) for p in model.parameters]
    best = differential_evolution(misfit, spans, popsize=8, seed=0).x.round(2).tolist()
    return {"values": dict(zip(names, best, strict=True)), "misfit": round(misfit(best), 4)}


def summarise(path: str | Path) -> dict[str, Any]:
    result = cs.fit(cs.read_trials(path), plain=True)
    subjects = result.subjects.values()
    observed = [Observed.of(each.subject) for each in subjects]
    group = {}
    for name in ("by_history", "part_correlations"):
        values = np.array([getattr(each, name) for each in observed])
        group[name] = values.mean(axis=0).round(4)
        group[f"{name}_error"] = (values.std(axis=0, ddof=1) / np.sqrt(len(values))).round(4)
    lags = np.array([each.part_correlations for each in observed])
    bfw = pd.DataFrame([dict(each.fits["BFW"].parameters) for each in subjects])
    relativist = lags[:, 0] < np.median(lags[:, 0])
    halves = {"all": bfw, "relativists": bfw[relativist], "absolutists": bfw[~relativist]}
    rt = cs.rt_analysis(result)
    assert rt, "The file must hold response times."
    pattern = rt.x_pattern("BFW").observed
    parts = [Polynomials.of(s.fits["BFW"], s.history, s.subject.choice) for s in subjects]
    everyone = np.arange(len(parts))
    (logs,) = sample(Polynomials.joined(parts), everyone, 0 * everyone, seed=0).newcomer(seed=0)
    means = replace(ring_size_observers(), **group)
    return {
        "credit": CREDIT,
        "group": group,
        "best_fits": {name: best_fit(means, model) for name, model in MODELS.items()},
        "rt_pattern": {"mean": pattern.mean.round(4), "error": pattern.error.round(4)},
        "median_bfw": {name: half.median().round(2).to_dict() for name, half in halves.items()},
        "newcomer": {"mean": logs.mean(axis=1).round(2), "sd": logs.std(axis=1).round(2)},
        "each": {"part_correlations": lags.round(3), "bfw": bfw.round(3).to_dict("list")},
    }


if __name__ == "__main__":
    TARGET.write_text(to_json(summarise(sys.argv[1])) + "\n", encoding="utf-8")
