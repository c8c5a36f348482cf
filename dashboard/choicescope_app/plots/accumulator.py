"""The accumulator: its steps and decisions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    Line,
    LinearColorMapper,
    Range1d,
    Scatter,
    VArea,
)
from bokeh.palettes import interp_palette

from choicescope.accumulator.settings import VISION_STEPS
from choicescope.accumulator.simulate import Paths
from choicescope.accumulator.summary import Summary
from choicescope.arrays import Floats
from choicescope_app import theme
from choicescope_app.plots.live import LivePlot, MapPlot, columns, put, ticks

SINGLE_TRIALS = 12
DV_RANGE = (-42, 70)
TRACE_RANGE = (-40, 70)
PRECISION_RANGE = (0.95, 3.7)
SHARE_SCALES = (0.06, 0.2, 1)
THRESHOLD: dict[str, Any] = {"name": "threshold", "line_color": theme.INK, "line_dash": "dashed"}


def images(congruent: bool, noun: str = "") -> tuple[str, str]:
    """What to call the cued image and the other, so that nobody takes errors for accuracy."""
    cued, other = ("correct", "wrong") if congruent else ("wrong", "correct")
    return f"cued{noun} ({cued})", f"other{noun} ({other})"


class DecisionPlot(LivePlot):
    reading = (
        "Evidence builds from memory, and from step 0 from vision too; from then on, the first "
        "dashed threshold that a trial reaches picks its image, though the lines (thin for single "
        "trials, thick for the mean) are drawn on past that decision."
    )

    def __init__(self) -> None:
        super().__init__(
            "Evidence in a trial",
            "Steps from visual onset",
            "Decision variable ± SD",
            (0, VISION_STEPS),
            DV_RANGE,
        )
        self.caption.y, self.caption.error = "Decision variable", "SD"
        self.mean = columns("x", "mean", "low", "high")
        band = VArea(x="x", y1="low", y2="high", fill_color=theme.COMBINED, fill_alpha=0.12)
        self.held.append(self.add("mean", self.mean, band))
        # All trials are one broken line, which paints faster than many.
        self.trials = columns("x", "y", "trial")
        trials = Line(x="x", y="y", line_color=theme.COMBINED, line_alpha=0.3, line_width=0.8)
        self.add("single trials", self.trials, trials)
        hover = self.hover(
            [("step", "@x"), ("mean", "@mean{0.0}"), ("± SD", "@low{0.0} to @high{0.0}")]
        )
        self.curve("mean", self.mean, "mean", theme.COMBINED, hover, line_width=3)

        self.guide(0, "height", line_color=theme.GREY)
        self.label(0, 2, "← vision starts", x_offset=5, y_units="screen")
        self._thresholds = [self.guide(0, level="annotation", **THRESHOLD) for _ in range(2)]
        # The evidence fans out from 0, and seldom comes to these two places.
        look = {"x_offset": 5, "text_color": theme.INK, "background_fill_color": "white"}
        self._cued = self.label(0, 0, "", text_baseline="top", **look)
        self._other = self.label(0, 20, "", y_units="screen", **look)

    def show(self, paths: Paths, summary: Summary) -> None:
        steps = np.arange(len(paths.dv)) + 1 - paths.onset
        mean, sd = summary.mean_dv, summary.sd_dv
        put(self.mean, {"x": steps, "mean": mean, "low": mean - sd, "high": mean + sd})
        traces = np.vstack([paths.dv[:, :SINGLE_TRIALS], [np.nan] * SINGLE_TRIALS]).T.ravel()
        trial, x = np.meshgrid(np.arange(SINGLE_TRIALS) + 1, [*steps, np.nan], indexing="ij")
        put(self.trials, {"x": x, "y": traces, "trial": trial})
        self.figure.x_range.start = -paths.onset
        for side, line in zip((1, -1), self._thresholds, strict=True):
            line.location = side * paths.settings.threshold
        self.make_room([line.location for line in self._thresholds])
        cued, other = images(paths.settings.congruent)
        self._cued.update(text=f"↑ {cued}", y=self.figure.y_range.end)
        self._other.text = f"↓ {other}"


class StepPlot(LivePlot):
    """Curves over retrieval and vision, all in one source."""

    def __init__(
        self,
        title: str,
        measure: str,
        y_range: tuple[float, float],
        curves: dict[str, str],
        **options: Any,
    ) -> None:
        super().__init__(
            title, "Steps from visual onset", measure, (0, VISION_STEPS), y_range, **options
        )
        self.guide(0, "height", line_color=theme.GREY)
        self.source = columns("x", *curves)
        hover = self.hover([("step", "@x"), *((name, f"@{name}{{0.00}}") for name in curves)])
        for name, colour in curves.items():
            self.curve(name, self.source, name, colour, hover)

    def draw(self, onset: int, *levels: float, **curves: Floats) -> None:
        """The axis also holds the ``levels``."""
        put(self.source, {"x": np.arange(onset + VISION_STEPS) + 1 - onset} | curves)
        self.figure.x_range.start = -onset
        self.make_room(levels)


class TracePlot(StepPlot):
    """One trial: what memory and vision each add, and their sum."""

    reading = (
        "Memory’s and vision’s evidence add up to the combined line, and from step 0 the first "
        "dashed threshold that it reaches decides: the cued image above, the other below."
    )

    def __init__(self, title: str = "One trial: memory and vision add up to a decision") -> None:
        curves = {"memory": theme.MEMORY, "vision": theme.VISION, "combined": theme.COMBINED}
        super().__init__(title, "Evidence", TRACE_RANGE, curves)
        self.guide(0)
        self._thresholds = [self.guide(0, **THRESHOLD) for _ in range(2)]
        self._decision = columns("x", "y")
        dot = Scatter(x="x", y="y", size=11, fill_color=theme.COMBINED, line_color="white")
        self.add("decision", self._decision, dot)
        look = {"text_baseline": "top", "x_offset": 7, "text_color": theme.COMBINED}
        self._words = self.words("outcome", **look)

    def show(self, paths: Paths) -> None:
        """The first of the trials."""
        dv, choice, step = paths.dv[:, 0], paths.choice[0], int(paths.decision_sample[0])
        memory, vision = paths.memory_trace[:, 0], paths.vision_trace[:, 0]
        levels = paths.settings.threshold, -paths.settings.threshold
        self.draw(paths.onset, *levels, memory=memory, vision=vision, combined=dv)
        for level, line in zip(levels, self._thresholds, strict=True):
            line.location = level
        reached = dv[paths.onset + step - 1] if choice else np.nan
        put(self._decision, {"x": [step], "y": [reached]})
        cued, other = images(paths.settings.congruent, " image")
        outcome = (
            f"{cued if choice > 0 else other} chosen at step {step}" if choice else "undecided"
        )
        put(self._words, {"x": [0], "y": [self.figure.y_range.end], "text": [outcome]})


class PrecisionPlot(StepPlot):
    reading = (
        "A stream is more precise the better its samples agree so far, and the higher of the two "
        "lines has more say in the decision."
    )

    def __init__(self) -> None:
        curves = {"memory": theme.MEMORY, "vision": theme.VISION}
        title = "How precise each stream seems"
        super().__init__(title, "Precision", PRECISION_RANGE, curves, y_axis_type="log")
        marks = (1, 1.5, 2, 3, 5, 10, 100, 1e4, 1e6, 1e8)
        ticks(self.figure.yaxis, {value: f"{value:g}" for value in marks})
        look = {"text_font_style": "bold", "text_align": "right", "text_baseline": "top"}
        self._names = [
            self.label(VISION_STEPS, 1, name, text_color=colour, y_offset=-18 * row, **look)
            for row, (name, colour) in enumerate(curves.items())
        ]

    def show(self, onset: int, memory: Floats, vision: Floats) -> None:
        self.draw(onset, memory=memory, vision=vision)
        for name in self._names:
            name.y = self.figure.y_range.end


class MemoryWeightPlot(StepPlot):
    reading = (
        "The line is memory’s share of the weight at each step, averaged over trials: above 0.5 "
        "memory counts for more than vision."
    )

    def __init__(self) -> None:
        curves = {"weight": theme.MEMORY}
        super().__init__("How much memory counts", "Memory’s weight", (0.15, 0.85), curves)
        self.guide(0.5)
        self.label(VISION_STEPS, 0.83, "memory leads", text_align="right", text_baseline="top")
        self.label(VISION_STEPS, 0.17, "vision leads", text_align="right")


class TimesPlot(LivePlot):
    """The two choices' decision times, back to back."""

    reading = (
        "Choices of the cued image pile up above the middle and those of the other image below "
        "it, so a larger area is a commoner choice, and further left is faster."
    )

    def __init__(self) -> None:
        super().__init__(
            "When each choice is made",
            "Steps from visual onset",
            "Share of trials per step",
            (0, VISION_STEPS),
            (0, 0),
        )
        self.source = columns("x", "cued", "other")
        # The other choice's axis points down.
        self._down = self.figure.extra_y_ranges["down"] = Range1d()
        hover = self.hover([("step", "@x"), ("cued", "@cued{0.0%}"), ("other", "@other{0.0%}")])
        for name, colour, axis in ("cued", theme.CUED, "default"), ("other", theme.OTHER, "down"):
            area = VArea(x="x", y1=0, y2=name, fill_color=colour, fill_alpha=0.25)
            self.add(name, self.source, area, y_range_name=axis)
            self.curve(name, self.source, name, colour, hover, axis, line_width=1.5)
        self._words = self.words("note", text_align="right", text_baseline="middle")

    def show(self, summary: Summary, congruent: bool) -> None:
        cued, other = summary.cued_times, summary.other_times
        put(self.source, {"x": np.arange(VISION_STEPS) + 1, "cued": cued, "other": other})
        # Step 1 can tower over the rest, so it may leave the plot, and is written out.
        reach = next(r for r in SHARE_SCALES if r >= max(cued[1:].max(), other[1:].max()))
        if reach != self.figure.y_range.end:
            self.figure.y_range.update(start=-reach, end=reach)
            self._down.update(start=reach, end=-reach)
            ticks(
                self.figure.yaxis,
                {reach * i / 2: f"{reach * abs(i) / 2:.0%}" for i in range(-2, 3)},
            )
        names = images(congruent, " image")
        words = [
            f"{names[0]}: {summary.p_cued:.0%} in all, {cued[0]:.0%} at step 1",
            f"{names[1]}: {summary.p_other:.0%} in all, {other[0]:.0%} at step 1",
        ]
        heights = [0.8 * reach, -0.8 * reach]
        put(self._words, {"x": [VISION_STEPS] * 2, "y": heights, "text": words})


class ConditionMap(MapPlot):
    """One of the accumulator's outcomes, written out for each cue strength and coherence."""

    def __init__(
        self,
        title: str,
        measure: str,
        levels: Sequence[float],
        highest: float,
        colour: str,
        reading: str,
    ) -> None:
        self.reading = reading
        half = (levels[1] - levels[0]) / 2
        reach = (levels[0] - half, levels[-1] + half)
        super().__init__(title, "Coherence h", "Cue strength c", reach, reach)
        labels = [f"c {cue}, h {coherence}" for cue in levels for coherence in levels]
        palette = interp_palette(["#fbfbfd", colour], 64)
        colours = LinearColorMapper(palette=palette, low=0, high=highest, nan_color="white")
        self.cells(measure, np.array(levels), labels, colours, "0.[000]")
        for axis in self.figure.axis:
            ticks(axis, {level: str(level) for level in levels})
        put(self.source, {"text": [""] * len(labels)})
        centred = {"text_align": "center", "text_baseline": "middle"}
        self.words(f"{measure}, in words", self.source, text_font_style="bold", **centred)
        self.mark(size=58, fill_color=None, line_color=theme.INK, line_width=2)

    def show(self, values: Floats, pattern: str, cue: float, coherence: float) -> None:
        words = ["–" if np.isnan(value) else format(value, pattern) for value in values.flat]
        put(self.source, {"value": values, "text": words})
        put(self._mark, {"x": [coherence], "y": [cue]})
