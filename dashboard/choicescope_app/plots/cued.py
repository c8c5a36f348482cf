"""The accumulator's fits to people, beside the baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import (
    CustomJSTickFormatter,
    Scatter,
    Segment,
)

from choicescope.accumulator.family import CuedResult
from choicescope.accumulator.results import FAIR_BASELINES, MODELS, CuedSubject
from choicescope.accumulator.settings import MEMORY_GAIN
from choicescope.accumulator.task import BINS, CORRECT, WRONG, bin_centres, condition_name
from choicescope_app import theme
from choicescope_app.plots.live import LivePlot, People, columns, frame, put, ticks

# People have too few trials for the models' fine bins.
BINS_PER_POINT = 2
RESPONSES = ("wrong", "correct")


class _Comparison(LivePlot):
    """People as points, and a line for each model."""

    def __init__(self, *axes: Any, measure: str, limits: tuple[float, float]) -> None:
        super().__init__(*axes)
        self.source = columns("x", *MODELS)
        for name, model in reversed(MODELS.items()):
            hover = self.hover([("", "$name"), (measure, f"@{name}{{0.00}}")])
            width = 2.5 if name == "accumulator" else 1.5
            self.curve(model.description, self.source, name, model.colour, hover, line_width=width)
        self.people = People(self, measure, limits)


class ResponseTimePlot(_Comparison):
    """One condition's RT distributions, with errors below the axis."""

    reading = (
        "Correct responses pile up above 0 and wrong ones below, and a model fits well if its "
        "line runs through the points, which are the responses ± SE."
    )

    def __init__(self) -> None:
        axes = "Response time (s)", "wrong ← density → correct", (0, 1), (0, 1)
        super().__init__("Response times", *axes, measure="per second", limits=(-np.inf, np.inf))
        self.caption.y = "Density (negative for wrong responses)"
        self.figure.yaxis.formatter = CustomJSTickFormatter(
            code="return +Math.abs(tick).toFixed(2)"
        )
        self.guide(0)

    def show(self, subject: CuedSubject, condition: int) -> None:
        longest = subject.longest_rt
        sides = np.zeros((2, 1))
        sides[[WRONG, CORRECT], 0] = -1, 1
        value, error = subject.observed.density(longest, BINS_PER_POINT)
        lines = {k: sides * f.predicted.density(longest).value for k, f in subject.fits.items()}
        # All conditions share their axes.
        frame([self], [0, 0.1], sides * (value + error), *lines.values())
        self.figure.x_range.end = longest
        name, missed = condition_name(subject.signed_cues[condition]), subject.observed.missed
        self.figure.title.text = f"Response times: {name}"

        x = np.tile(bin_centres(longest, BINS // BINS_PER_POINT), 2)
        labels = [f"{name}, {missed[condition]:.0f} without a response"] * len(x)
        self.people.show(x, sides * value[condition], error[condition], labels)
        put(self.people.source, {"response": np.repeat(RESPONSES, len(x) // 2).tolist()})
        curves = {"x": np.tile(bin_centres(longest), (2, 1))}
        curves |= {model: line[condition] for model, line in lines.items()}
        # A blank point parts the wrong responses' line from the correct ones'.
        put(self.source, {k: np.column_stack([v, [np.nan] * 2]) for k, v in curves.items()})
        put(self.source, {"response": np.repeat(RESPONSES, BINS + 1).tolist()})


class AccuracyPlot(_Comparison):
    reading = (
        "Points are the share of correct answers ± SE after each kind of cue, and lines are the "
        "models; the more they differ between cues, the more the cue was used."
    )

    def __init__(self) -> None:
        axes = "Cue strength and congruence", "Share correct", (0, 1), (0, 1.02)
        super().__init__("Accuracy by cue", *axes, measure="correct", limits=(0, 1))
        self.guide(0.5)

    def show(self, subject: CuedSubject) -> None:
        names = [condition_name(cue) for cue in subject.signed_cues]
        x = np.arange(len(names), dtype=float)
        self.figure.x_range.update(start=-0.5, end=len(x) - 0.5)
        # Beyond three conditions there is room only for the first letters.
        labels = (n.replace(" ", "\n") if len(x) < 4 else n.replace(" ", "\n")[:8] for n in names)
        ticks(self.figure.xaxis, dict(enumerate(labels)))
        self.caption.x = {"Cue": dict(enumerate(names))}
        accuracy, error = subject.observed.accuracy
        self.people.show(x, accuracy, error, names)
        lines = {name: fit.predicted.accuracy.value for name, fit in subject.fits.items()}
        if len(x) == 1:  # A line needs two ends.
            x, lines = np.array([-0.3, 0.3]), {k: v.repeat(2) for k, v in lines.items()}
        put(self.source, {"x": x} | lines)


class CueEffectPlot(_Comparison):
    reading = (
        "Each point is how much more accurate responses of that speed were after a right cue than "
        "a wrong one, so a fall means that vision takes over; lines are the models."
    )

    def __init__(self, title: str = "The cue’s effect over time") -> None:
        axes = "Response time (s), in fifths", "Accuracy: right − wrong cue", (0, 1), (0, 1)
        super().__init__(title, *axes, measure="effect", limits=(-1, 1))
        self.guide(0)
        self._empty = self.label(0.05, 0.1, "Needs congruent and incongruent trials")

    def show(self, effect: pd.DataFrame) -> None:
        """Takes a subject's or a group's ``cue_effect``."""
        rt, value, error = effect[["rt", "observed", "error"]].to_numpy().T
        self._empty.visible = effect.empty
        self.figure.x_range.end = 1 if effect.empty else 1.1 * rt.max()
        frame([self], [0, 0.2], value - error, value + error, effect[list(MODELS)])
        self.people.show(rt, value, error, [f"around {time:.2f} s" for time in rt])
        put(self.source, {"x": rt} | {name: effect[name] for name in MODELS})


class _BySubject(LivePlot):
    """A point with a bar for each subject, in series of their own colours."""

    def __init__(self, *axes: Any, series: Mapping[str, str]) -> None:
        super().__init__(*axes)
        ticks(self.figure.xaxis, {})
        self.caption.x = "Subject"
        hover = self.hover(
            [("subject", "@label"), ("", "$name"), ("", "@y{0.00} (@low{0.00} to @high{0.00})")]
        )
        self._sources = {name: columns("x", "y", "low", "high", "label") for name in series}
        for (name, colour), source in zip(series.items(), self._sources.values(), strict=True):
            bars = Segment(x0="x", x1="x", y0="low", y1="high", line_color=colour, line_width=1.5)
            self.add(name, source, bars)
            self.add(
                name, source, Scatter(x="x", y="y", size=6, fill_color=colour, line_width=0), hover
            )

    def draw(self, series: str, rows: pd.DataFrame) -> None:
        """The rows have x, y, low and high, and their index holds the labels."""
        values = {name: rows[name].to_numpy(float) for name in ("x", "y", "low", "high")}
        names = list(rows.index)
        put(self._sources[series], values | {"label": names, "x_value": names})


class GainPlot(_BySubject):
    reading = (
        "Each point is a subject’s memory gain with its 95% interval: 0 ignores the cue, and 1 "
        "uses it as the paper’s observer does."
    )

    def __init__(self) -> None:
        series = {"subjects": "#9aa1a9", "this subject": theme.MEMORY, "group mean": theme.INK}
        axes = "", "Memory gain, 95% interval", (0, 1), (-0.05, MEMORY_GAIN.high + 0.05)
        super().__init__("Memory’s use of the cue", *axes, series=series)
        self.caption.y = "Memory gain"
        self.guide(1, line_color=theme.GREY, line_dash="dashed")
        self.label(4, 1.02, "the paper’s observer", x_units="screen")

    def show(self, result: CuedResult, subject: str = "") -> None:
        gains = {name: fitted.memory_gain for name, fitted in result.subjects.items()}
        rows = pd.DataFrame(gains, index=["y", "low", "high"]).T.sort_values("y")
        rows["x"] = np.arange(len(rows))
        several, gap = len(rows) > 1, max(len(rows) / 8, 1)
        mean = pd.DataFrame([result.group.memory_gain], ["all subjects"], ["y", "low", "high"])
        mean["x"] = at = len(rows) - 1 + gap
        self.figure.x_range.update(start=-1, end=at + gap if several else at)
        self.figure.xaxis.axis_label = "Subjects, in order of gain" if several else "This subject"
        ticks(self.figure.xaxis, {at: "mean"} if several else {})
        self.draw("subjects", rows[rows.index != subject])
        self.draw("this subject", rows[rows.index == subject])
        self.draw("group mean", mean)


class CuedPlots:
    """A subject's plots, built once. ``times`` is made anew for another number of conditions."""

    def __init__(self) -> None:
        self.times: list[ResponseTimePlot] = []
        self.summaries = AccuracyPlot(), CueEffectPlot(), GainPlot()

    def show(self, result: CuedResult, subject: CuedSubject) -> None:
        accuracy, effect, gain = self.summaries
        accuracy.show(subject)
        effect.show(subject.cue_effect)
        gain.show(result, subject.name)
        if len(self.times) != len(subject.signed_cues):
            self.times = [ResponseTimePlot() for _ in subject.signed_cues]
        for condition, plot in enumerate(self.times):
            plot.show(subject, condition)


class LeadPlot(_BySubject):
    reading = (
        "Each point is one subject against one baseline, and precision weighting wins where the "
        "whole bar, which spans the simulation’s noise, is above 0."
    )

    def __init__(self) -> None:
        baselines = (MODELS[name] for name in FAIR_BASELINES)
        series = {f"over {model.description}": model.colour for model in baselines}
        axes = "Subjects; bars span the noise", "worse ← lead in AIC → better", (0, 1), (0, 1)
        super().__init__("Does precision weighting beat the baselines?", *axes, series=series)
        self.caption.y, self.caption.error = "Lead in AIC", "noise"
        self.guide(0, line_color=theme.GREY)

    def show(self, result: CuedResult) -> None:
        order = sorted(result.subjects.values(), key=lambda s: s.leads["matched_diffusion"].aic)
        reach = [-10.0, 10.0]
        for shift, name in zip((-0.15, 0.15), FAIR_BASELINES, strict=True):
            aic, margin = np.array([(s.leads[name].aic, s.leads[name].margin) for s in order]).T
            low, high, x = aic - margin, aic + margin, np.arange(len(order)) + shift
            rows = {"x": x, "y": aic, "low": low, "high": high}
            self.draw(
                f"over {MODELS[name].description}", pd.DataFrame(rows, [s.name for s in order])
            )
            reach += [low.min(), high.max()]
        self.figure.x_range.update(start=-1, end=len(order))
        frame([self], reach)
