"""The X pattern: a measure by stimulus and by third of the criterion."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import ColumnDataSource, Scatter, Segment

from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import BINS, LEVELS
from choicescope.criterion.model import Model
from choicescope_app import theme
from choicescope_app.plots.live import LivePlot, columns, frame, put, ticks

STATIC = "SC"

# The lines of S, M and L. None is dotted, as a ghost is.
DASHES: tuple[list[int], ...] = ([7, 4], [9, 3, 2, 3], [])


def fills(colour: str) -> tuple[str, str, str]:
    """The markers of S, M and L fill up as the stimulus grows."""
    return "white", theme.FAINT, colour


class XPlot(LivePlot):
    """A line per stimulus over thirds of the criterion, named at its right end."""

    reading = (
        "If the measure follows uncertainty, it falls for small stimuli (S) and rises for large "
        "ones (L) as the criterion rises, so their lines cross; M is medium."
    )
    DODGE = (-0.05, 0, 0.05)

    def __init__(self) -> None:
        super().__init__("", "", "", (-0.3, 2.45), (0, 1))
        ticks(self.figure.xaxis, dict(enumerate(BINS)))
        self.caption.x = {"Criterion, in thirds": dict(enumerate(BINS))}
        self.caption.error = "SE"
        self._hover = self.hover([("", "$name"), ("criterion", "@label"), ("mean", "@y")])
        self._sources: dict[tuple[Model | None, int], ColumnDataSource] = {}
        self._names = self.words("labels", text_baseline="middle")

    def draw(self, lines: Mapping[Model | None, Floats], error: Floats | None = None) -> None:
        """Models' cells as lines, or people's (None) with error bars."""
        self.show_only(lines, self._add_lines)
        for model, cells in lines.items():
            for level, y in enumerate(cells):
                half = np.zeros(3) if error is None else error[level]
                x = np.arange(3) + (0 if model else self.DODGE[level])
                values = {"x": x, "y": y, "low": y - half, "high": y + half, "label": BINS}
                put(self._sources[model, level], values)
        self._name_lines(next(iter(lines.values()))[:, -1])

    def _name_lines(self, ends: Floats) -> None:
        """Move the names apart where the lines end close together."""
        gap = 0.11 * (self.figure.y_range.end - self.figure.y_range.start)
        order = np.argsort(ends)[: np.isfinite(ends).sum()]
        steps = gap * np.arange(len(order))
        y = np.maximum.accumulate(ends[order] - steps) + steps
        y -= (y - ends[order]).sum() / max(len(y), 1)
        put(self._names, {"x": 0 * y + 2.17, "y": y, "text": [LEVELS[i] for i in order]})

    def _add_lines(self, model: Model | None) -> None:
        whose, colour = (model.name, model.colour) if model else ("observed", theme.PEOPLE)
        for level, dash in enumerate(DASHES):
            name = f"{whose}, {LEVELS[level]}"
            self._sources[model, level] = source = columns("x", "y", "low", "high", "label")
            width = 2.5 if model and model.name != STATIC else 1.2
            self.curve(name, source, "y", colour, self._hover, line_dash=dash, line_width=width)
            if model is None:
                bars = Segment(x0="x", x1="x", y0="low", y1="high", line_color=colour)
                points = Scatter(x="x", y="y", size=8, line_color=colour)
                points.fill_color = fills(colour)[level]
                for glyph in bars, points:
                    self.add(name, source, glyph)


def observers_x_plot(mean: Floats, error: Floats) -> XPlot:
    """The 18 observers' RTs, in seconds and of shape (level, bin)."""
    plot = XPlot()
    frame([plot], mean - error, mean + error)
    plot.draw({None: mean}, error)
    plot.figure.title.text = "Response times of the 18 observers"
    plot.figure.xaxis.axis_label = "Criterion of their own BFW fits, in thirds"
    plot.figure.yaxis.axis_label = "RT (s)"
    return plot
