"""RT or a recorded signal on uncertainty. The functions at the end take a result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bokeh.models import ColumnDataSource, Line, Plot, Scatter, Segment, VArea
from numpy.typing import ArrayLike

from choicescope.arrays import Floats
from choicescope.criterion.model import Model
from choicescope.signals.analysis import ALPHA, SignalResult
from choicescope.signals.recording import Recording
from choicescope_app import theme
from choicescope_app.plots.live import LivePlot, columns, frame, put, ticks
from choicescope_app.plots.x_pattern import STATIC

MOST_MARKERS = 60


def fitted(analysis: SignalResult, name: str) -> Model:
    return next(iter(analysis.result.subjects.values())).fit(name).model


def compared(analysis: SignalResult, model: str) -> list[str]:
    """A model and, where that was fitted, the static criterion."""
    return [model, STATIC] if STATIC in analysis.fits and model != STATIC else [model]


class Series(NamedTuple):
    name: str
    colour: str
    marker: str
    y: Floats
    error: Floats
    filled: ArrayLike = False


class SeriesPlot(LivePlot):
    """Means with standard errors: bands over time, or bars where there is one time point."""

    kind: str
    """What tells the series apart, which labels the axis where there is no time."""

    def __init__(self) -> None:
        super().__init__("", "", "", (0, 1), (0, 1))
        self.caption.error = "SE"
        self.guide(0)
        self.cursor = self.guide(0, "height", line_dash="dashed", visible=False)
        self._hover = self.hover([("", "@label"), ("value", "@y{%.3g} ± @error{%.2g}")])
        self._hover.formatters = {"@y": "printf", "@error": "printf"}
        self._sources: dict[str, ColumnDataSource] = {}

    def draw(self, series: Sequence[Series], recording: Recording) -> None:
        named = {one.name: one for one in series}
        self.show_only(named, lambda name: self._add(named[name]))
        over_time = len(recording.times) > 1
        for place, one in enumerate(series):
            x = recording.times if over_time else np.array([place])
            labels = [f"{one.name}, {recording.moment(i)}" for i in range(len(x))]
            low, high = one.y - one.error, one.y + one.error
            filled = np.broadcast_to(one.filled, x.shape)
            put(
                self._sources[one.name],
                {
                    "x": x,
                    "y": one.y,
                    "error": one.error,
                    "low": low,
                    "high": high,
                    "bar": np.full(len(x), np.nan) if over_time else x,
                    "size": np.where(filled | (len(x) <= MOST_MARKERS), 8, 0),
                    "fill": np.where(filled, 1, 0),
                    "label": labels if over_time else [one.name],
                },
            )
        axis, unit = self.figure.xaxis[0], recording.time_unit
        if over_time:
            first, last = recording.times[[0, -1]]
            margin = 0.03 * (last - first)
            self.figure.x_range.update(start=first - margin, end=last + margin)
            axis.axis_label = f"Time ({unit})" if unit else "Time"
        else:
            self.figure.x_range.update(start=-0.6, end=len(series) - 0.4)
            names = dict(enumerate(one.name for one in series))
            ticks(axis, names)
            axis.axis_label, self.caption.x = self.kind, {self.kind: names}

    def point_at(self, recording: Recording, time: int) -> None:
        self.cursor.update(location=recording.times[time], visible=len(recording.times) > 1)

    def _add(self, one: Series) -> None:
        source = columns("x", "y", "error", "low", "high", "bar", "size", "fill", "label")
        ink = {"line_color": one.colour, "line_width": 1.5}
        band = VArea(x="x", y1="low", y2="high", fill_color=one.colour, fill_alpha=0.14)
        self.add(one.name, source, band, legend=False)
        self.add(one.name, source, Segment(x0="bar", x1="bar", y0="low", y1="high", **ink))
        self.add(one.name, source, Line(x="x", y="y", **ink), self._hover)
        points = Scatter(x="x", y="y", size="size", marker=one.marker, **ink)
        points.update(fill_color=one.colour, fill_alpha="fill")
        self.add(one.name, source, points, self._hover)
        self._sources[one.name] = source


class SlopePlot(SeriesPlot):
    """Filled markers pass the correction for many tests."""

    kind = "Model"
    reading = (
        "Above 0, the measure is higher on trials that the model finds more uncertain; bars or "
        "bands are ± SE, and filled markers pass the correction for many tests."
    )

    def show(self, analysis: SignalResult, models: Sequence[str], channel: int = 0) -> None:
        series = []
        for name in models:
            model, fit = fitted(analysis, name), analysis.fits[name]
            slope, error = fit.slope[:, channel], fit.standard_error[:, channel]
            passed = analysis.p_corrected[name][:, channel] < ALPHA
            series.append(Series(name, model.colour, model.marker, slope, error, passed))
        self.draw(series, analysis.recording)
        self.figure.title.text = "Slope on uncertainty"
        self.figure.yaxis.axis_label = f"{analysis.recording.name} per SD"
        frame([self], 0, *_ends(series))


class HalvesPlot(SeriesPlot):
    """The mean signal on the more uncertain half of trials, in colour, and on the rest."""

    kind = "Uncertainty"
    reading = (
        "Colour is the mean ± SE on the half of the trials that the model finds more uncertain, "
        "and grey on the rest, so a gap means that the signal follows uncertainty."
    )

    def show(self, analysis: SignalResult, name: str, channel: int = 0) -> list[Floats]:
        """Draw, and return the ends of the error bars, for a range to share."""
        model, (mean, error) = fitted(analysis, name), analysis.halves(name, channel)
        series = [
            Series("low", theme.GREY, "circle", mean[0], error[0]),
            Series(f"high ({name})", model.colour, model.marker, mean[1], error[1], True),
        ]
        self.draw(series, analysis.recording)
        self.figure.title.text = f"High and low uncertainty, {name}"
        self.figure.yaxis.axis_label = analysis.recording.name
        frame([self], *_ends(series))
        return _ends(series)


def _ends(series: Sequence[Series]) -> list[Floats]:
    return [one.y + sign * np.nan_to_num(one.error) for one in series for sign in (-1, 1)]


def slope_figure(analysis: SignalResult, channel: int = 0) -> Plot:
    """Plot each model's slope on uncertainty or, over time, that of BFW beside SC.

    Parameters
    ----------
    analysis
        From `choicescope.analyse_signal`.
    channel
        The position of the channel, counted from 0.

    Returns
    -------
    bokeh.models.Plot
        Slopes ± one standard error. Filled markers pass the correction for many tests.
    """
    over_time = len(analysis.recording.times) > 1
    plot = SlopePlot()
    plot.show(
        analysis, compared(analysis, analysis.lead) if over_time else list(analysis.fits), channel
    )
    return plot.figure


def halves_figure(analysis: SignalResult, model: str | None = None, channel: int = 0) -> Plot:
    """Plot the mean signal on the more uncertain half of the trials, and on the rest.

    Parameters
    ----------
    analysis
        From `choicescope.analyse_signal`.
    model
        The fitted model whose uncertainty divides the trials. By default BFW, if it was fitted.
    channel
        The position of the channel, counted from 0.

    Returns
    -------
    bokeh.models.Plot
        Means ± one standard error.
    """
    plot = HalvesPlot()
    plot.show(analysis, model or analysis.lead, channel)
    return plot.figure
