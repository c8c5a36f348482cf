"""The X pattern of RT or a recorded signal, observed and predicted."""

from bokeh.models import Plot

from choicescope.signals.analysis import Pattern, SignalResult
from choicescope_app.plots.live import frame
from choicescope_app.plots.signals import compared, fitted
from choicescope_app.plots.x_pattern import XPlot


class XPlots:
    """The observed X pattern beside the predicted one, on one scale."""

    def __init__(self) -> None:
        self.observed, self.predicted = XPlot(), XPlot()

    def show(self, analysis: SignalResult, model: str, time: int = 0, channel: int = 0) -> Pattern:
        pattern, recording = analysis.x_pattern(model, time, channel), analysis.recording
        (mean, error), names = pattern.observed, compared(analysis, model)
        lines = [pattern.predicted[name] for name in names]
        frame([self.observed, self.predicted], mean, mean - error, mean + error, *lines)
        self.observed.draw({None: mean}, error)
        self.predicted.draw({fitted(analysis, name): pattern.predicted[name] for name in names})
        at = f" at {recording.moment(time)}" if len(recording.times) > 1 else ""
        self.observed.figure.title.text = f"Observed X pattern{at}"
        self.predicted.figure.title.text = f"Predicted by {' and '.join(names)}"
        for plot in self.observed, self.predicted:
            plot.figure.xaxis.axis_label = f"{model}'s criterion"
            plot.figure.yaxis.axis_label = recording.name
        return pattern


def x_figures(
    analysis: SignalResult, model: str | None = None, time: int = 0, channel: int = 0
) -> tuple[Plot, Plot]:
    """Plot the signal by stimulus and by third of the criterion: the X pattern.

    Parameters
    ----------
    analysis
        From `choicescope.analyse_signal`.
    model
        The fitted model whose criterion divides the trials. By default BFW, if it was fitted.
    time, channel
        The positions of the time point and of the channel, counted from 0.

    Returns
    -------
    observed, predicted : bokeh.models.Plot
        The means ± one standard error, and what the model and SC predict, on one scale.
    """
    plots = XPlots()
    plots.show(analysis, model or analysis.lead, time, channel)
    return plots.observed.figure, plots.predicted.figure
