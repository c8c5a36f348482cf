"""The plots of a cued task."""

import numpy as np
import pytest

import cued
from choicescope_app.plots.cued import AccuracyPlot, GainPlot, ResponseTimePlot
from plotted import saved_csv


def test_plots_hold_the_subjects_trials():
    subject, table = cued.result().subjects[cued.NAME], cued.trials().table[:400]
    congruent = table.query("cue == 0.8 and congruent == 1")
    answered = congruent[congruent["rt"] <= subject.longest_rt]
    accuracy, times = AccuracyPlot(), ResponseTimePlot()
    accuracy.show(subject)
    assert accuracy.people.source.data["y"][2] == pytest.approx(answered["correct"].mean())
    times.show(subject, 2)
    density = times.people.source.data["y"]
    assert density.sum() / np.abs(density).sum() == pytest.approx(
        2 * answered["correct"].mean() - 1
    )
    assert (times.people.source.data["high"] >= density).all() and density.max() > 1
    saved = saved_csv(times.figure).groupby("response")["Density (negative for wrong responses)"]
    assert saved.max()["wrong"] <= 0 <= saved.min()["correct"]
    gain = GainPlot()
    gain.show(cued.result(), cued.NAME)
    shown = gain.figure.select(name="this subject")[0].data_source.data
    assert [shown[name][0] for name in ("y", "low", "high")] == pytest.approx(subject.memory_gain)
