"""The views that only lessons show."""

import numpy as np

from choicescope.accumulator.settings import VISION_STEPS
from choicescope.accumulator.summary import Summary
from choicescope.criterion.teaching.look_alikes import HABITS, apparent_effects, habitual_runs
from choicescope.criterion.teaching.observers import observers_halves
from choicescope_app.plots.accumulator import MemoryWeightPlot
from choicescope_app.plots.lessons import ApparentEffectPlot, HabitPlot, add_halves
from choicescope_app.state import State
from choicescope_app.views import View, criterion
from choicescope_app.views.accumulator import ACCUMULATOR, simulated
from choicescope_app.widgets.files import card

HABIT = {parameter.name for parameter in HABITS}


def halves() -> View:
    view = criterion.by_lag()
    add_halves(view.plots[0], observers_halves())
    return view


def habits() -> View:
    plot = HabitPlot()

    def draw(state: State) -> None:
        plot.show(habitual_runs(state.repetition, state.drift_sd))

    return View(card(plot.figure), [plot], HABIT, draw)


def apparent_effect() -> View:
    plot = ApparentEffectPlot()

    def draw(state: State) -> None:
        plot.show(apparent_effects(habitual_runs(state.repetition, state.drift_sd)))

    return View(card(plot.figure), [plot], HABIT, draw)


def usual_step(summary: Summary) -> int:
    """The visual step nearest the mean decision time, or the last if no trial is decided."""
    return round(np.nan_to_num(summary.mean_decision_sample, nan=VISION_STEPS))


def weight_until_decision() -> View:
    plot = MemoryWeightPlot()
    plot.figure.title.text = "How much memory counts, until the average decision"

    def draw(state: State) -> None:
        paths, summary = simulated(state.accumulator, state.seed)
        weight = summary.mean_memory_weight[paths.onset :].copy()
        weight[usual_step(summary) :] = np.nan
        plot.draw(0, weight=weight)

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)
