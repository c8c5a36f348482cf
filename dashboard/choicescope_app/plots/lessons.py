"""The plots that only lessons show."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import Line, Scatter, VBar

from choicescope.arrays import Floats
from choicescope.criterion.history import LAGS
from choicescope.criterion.teaching.look_alikes import ANALYSES, LENGTH, Runs
from choicescope_app import theme
from choicescope_app.plots.live import LivePlot, columns, put, ticks


class HabitPlot(LivePlot):
    reading = (
        "The line is the criterion of an observer who remembers no ring, so only drift and the "
        "last choice move it."
    )

    def __init__(self) -> None:
        super().__init__(
            "An observer who remembers no ring",
            "Trial (rings called large ● and small ○)",
            "Criterion",
            (0, LENGTH + 1),
            (-2.2, 2.2),
        )
        self.guide(0)
        self.source = columns("x", "y", "stimulus", "fill")
        hover = self.hover([("trial", "@x"), ("criterion", "@y{0.00}")])
        self.curve("criterion", self.source, "y", theme.INK, hover)
        rings = Scatter(x="x", y="stimulus", size=6, fill_alpha="fill")
        rings.update(fill_color=theme.GREY, line_color=theme.GREY)
        self.add("stimulus", self.source, rings)

    def show(self, runs: Runs) -> None:
        """The first of the runs."""
        rings = {"stimulus": runs.stimulus[:, 0], "fill": runs.choice[:, 0] > 0}
        put(self.source, {"x": np.arange(LENGTH) + 1, "y": runs.criterion[:, 0]} | rings)
        self.make_room()


class ApparentEffectPlot(LivePlot):
    reading = (
        "Each bar is what one analysis makes of the last ring, whose true effect is 0, so any "
        "height is an illusion."
    )

    def __init__(self) -> None:
        super().__init__(
            "What the last ring seems to do",
            "What the analysis allows for",
            "Change in p(L) after an L",
            (-0.6, len(ANALYSES) - 0.4),
            (-0.18, 0.18),
        )
        names = {float(x): name for x, name in enumerate(ANALYSES)}
        ticks(self.figure.xaxis, {x: name.replace(" and", "\nand") for x, name in names.items()})
        self.caption.x = {"Allows for": names}
        self.guide(0, line_color=theme.GREY)
        self.label(-0.57, 0.175, "seems to attract", text_baseline="top")
        self.label(-0.57, -0.175, "seems to repel")
        self.source = columns("x", "y")
        bars = VBar(x="x", top="y", width=0.5, fill_color=theme.MEMORY, line_color=None)
        self.add("apparent effect", self.source, bars, self.hover([("p(L)", "@y{+0.000}")]))
        # Unseen itself, this leaves the ghost of the bars.
        self.curve("apparent effect", self.source, "y", theme.MEMORY, line_alpha=0)
        self._values = self.words("value", text_align="center", text_font_style="bold", y_offset=-4)

    def show(self, effects: Floats) -> None:
        x, written = np.arange(len(effects)), [f"{e:z.2f}".replace("-", "−") for e in effects]
        put(self.source, {"x": x, "y": effects})
        put(self._values, {"x": x, "y": effects.clip(0), "text": written})


def add_halves(plot: LivePlot, halves: Mapping[str, Floats]) -> None:
    """Draw each half's mean part-correlations on a plot of lags, with its name at lag 1."""
    for name, means in halves.items():
        source = columns("x", "y")
        put(source, {"x": LAGS, "y": means})
        line = Line(x="x", y="y", line_color=theme.GREY, line_dash="dashed")
        plot.add(name, source, line, plot.hover([("", "$name"), ("mean", "@y{0.00}")]))
        plot.label(0.7, means[0], name, text_baseline="top", y_offset=-2)
