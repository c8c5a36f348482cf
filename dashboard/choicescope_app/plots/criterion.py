"""The criterion along a sequence, and people's choices over each model's prediction."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np
from bokeh.models import LinearAxis, Scatter, VArea

from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import LEVELS
from choicescope.criterion.history import LAGS
from choicescope.criterion.model import Model, Prediction
from choicescope.criterion.teaching.observers import Observed
from choicescope_app import theme
from choicescope_app.plots.live import (
    Band,
    LivePlot,
    ModelPlot,
    People,
    columns,
    in_threes,
    put,
    ticks,
)

if TYPE_CHECKING:
    from choicescope.criterion.subject import CriterionSubject
    from choicescope.curve import Curve

HEADROOM = 1.7
TRIALS_SHOWN = 40


class TrajectoryPlot(ModelPlot):
    reading = (
        "Each line is a model’s boundary between “small” and “large”, shaded ± its SD, so a "
        "stimulus (a dot) above the line tends to be called large."
    )

    def __init__(self) -> None:
        super().__init__(
            "Where the criterion sits, trial by trial",
            "Trial (dots are the stimuli)",
            "Criterion ± SD",
            (0, 1),
            (-HEADROOM, HEADROOM),
            tooltips=[("trial", "@x"), ("criterion", "@$name{0.00}")],
        )
        self.caption.x, self.caption.y = "Trial", "Criterion or stimulus"
        self.caption.error = "SD"
        self.guide(0)
        self.stimuli = columns("x", "y", "fill", "label")
        dots = Scatter(x="x", y="y", size=7, fill_alpha="fill")
        dots.update(fill_color=theme.GREY, line_color=theme.GREY)
        hover = self.hover([("trial", "@x"), ("stimulus", "@y{0.[00]} @label")])
        self.add("stimulus", self.stimuli, dots, hover, level="annotation")

    def show_stimuli(self, stimulus: Floats, choice: Floats | None = None) -> None:
        """Set the sequence, with the choices made if there were any. Only its start is shown."""
        stimulus = stimulus[:TRIALS_SHOWN]
        trial = np.arange(1, len(stimulus) + 1)
        if choice is None:
            fill, labels, key = np.full(len(trial), 0.45), [""] * len(trial), "dots are the stimuli"
        else:
            choice = choice[: len(stimulus)]
            fill, key = np.nan_to_num(choice, nan=0.25), "stimuli called large ● and small ○"
            labels = [{0: "called small", 1: "called large"}.get(c, "missed") for c in choice]
        put(self.stimuli, {"x": trial, "y": stimulus, "fill": fill, "label": labels})
        put(self.source, {"x": trial})
        reach = HEADROOM * (float(np.nan_to_num(np.abs(stimulus)).max()) or 1)
        self.figure.x_range.update(start=0.3, end=len(trial) + 0.7)
        self.usual_range = -reach, reach
        self.figure.xaxis.axis_label = f"Trial ({key})"

    def show(self, predictions: Mapping[Model, Prediction]) -> None:
        # A band may be infinite; it need only leave the plot.
        widest = 100 * self.usual_range[1]
        lines: dict[Model, Floats] = {}
        bands: dict[str, Floats] = {}
        for model, prediction in predictions.items():
            lines[model] = mean = prediction.criterion[:TRIALS_SHOWN]
            sd = np.minimum(prediction.criterion_sd[:TRIALS_SHOWN], widest)
            bands |= {f"{model.name} low": mean - sd, f"{model.name} high": mean + sd}
        self.draw(lines, bands)
        self.make_room()

    def glyphs(self, model: Model) -> None:
        band = VArea(x="x", y1=f"{model.name} low", y2=f"{model.name} high")
        band.update(fill_color=model.colour, fill_alpha=0.03 if model.name == "SC" else 0.08)
        self.add(model.name, self.source, band, level="underlay")
        super().glyphs(model)


# A blank place after each current stimulus breaks the lines there.
PLACES = np.arange(30).reshape(3, 10)[:, :9].reshape(3, 3, 3)
CELLS = [f"now {a}, 1 back {b}, 2 back {c}" for a, b, c in product(LEVELS, repeat=3)]
LABELS = np.insert(CELLS, [9, 18, 27], "")


def spread(cells: Floats) -> Floats:
    """Values of shape (3, 3, 3), laid out along the axis."""
    line = np.full(len(LABELS), np.nan)
    line[PLACES.ravel()] = cells.ravel()
    return line


class HistoryPlot(ModelPlot):
    reading = (
        "S, M and L are a ring’s or other stimulus’s size (small, medium, large), read upwards "
        "from now to 2 back: where points (people ± SE) and lines (models) fall within a block, "
        "larger earlier stimuli lower p(L), the share of “large”."
    )

    def __init__(self) -> None:
        super().__init__(
            "How often “large” is chosen, by history",
            "",
            "p(L)",
            (-0.8, 28.8),
            (-0.03, 1.03),
            tooltips=[("stimuli", "@label"), ("p(L)", "@$name{0.00}")],
        )
        self.guide(0.5)
        self.people = People(self, "p(L)", (0, 1))
        put(self.source, {"x": np.arange(len(LABELS)), "label": LABELS.tolist()})

        self.figure.add_layout(LinearAxis(), "below")
        self.figure.add_layout(LinearAxis(), "below")
        theme.style(self.figure)
        two_back, one_back, now = self.figure.xaxis
        for axis, places in (
            (two_back, PLACES),
            (one_back, PLACES[..., 1]),
            (now, PLACES[:, 1, 1]),
        ):
            ticks(axis, {int(x): LEVELS[i % 3] for i, x in enumerate(places.flat)})
            axis.update(major_tick_out=0, major_label_standoff=3)
        in_threes(two_back)
        one_back.update(axis_line_color=None, major_label_text_color=theme.INK)
        now.update(axis_line_color=None, major_label_text_color=theme.INK)
        now.update(major_label_text_font_style="bold")
        now.axis_label = "Stimulus 2 back (top), 1 back and now"
        self.caption.x = {
            f"Stimulus {when}": {int(x): LEVELS[cell[i]] for cell, x in np.ndenumerate(PLACES)}
            for i, when in enumerate(("now", "1 back", "2 back"))
        }

    def show(self, mean: Floats, error: Floats, predicted: Mapping[Model, Floats]) -> None:
        """Draw people and models from their cells, each of shape (3, 3, 3)."""
        self.people.show(PLACES.ravel().astype(float), mean, error, CELLS)
        # Lines pass over empty cells, or a design with no M would leave nothing to join.
        x = np.flatnonzero(np.isfinite(spread(mean)) | (LABELS == ""))
        lines = {model: spread(cells)[x] for model, cells in predicted.items()}
        self.draw(lines, {"x": x, "label": LABELS[x].tolist()})

    def compare(self, observed: Observed, p_large: Mapping[Model, Floats]) -> None:
        """Draw people, and what each model's p(L) on their trials comes to."""
        predicted = {m: observed.diagnostics.by_history(p) for m, p in p_large.items()}
        self.show(observed.by_history, observed.by_history_error, predicted)


class LagPlot(ModelPlot):
    reading = (
        "Below 0, a large stimulus that many trials back makes “large” less likely now, and above "
        "0 more likely; points are people ± SE, and lines are models."
    )
    marker_size = 8

    def __init__(self) -> None:
        super().__init__(
            "How the past sways the choice",
            "Lag (trials back)",
            "Part-correlation",
            (0.6, LAGS[-1] + 0.4),
            (-0.45, 0.1),
            tooltips=[("lag", "@x"), ("part-correlation", "@$name{0.000}")],
        )
        self.guide(0)
        self.people = People(self, "part-correlation", (-1, 1))
        put(self.source, {"x": LAGS})
        ticks(self.figure.xaxis, {int(lag): str(lag) for lag in LAGS})

    def show(self, mean: Floats, error: Floats, predicted: Mapping[Model, Floats]) -> None:
        self.people.show(LAGS.astype(float), mean, error, [f"lag {lag}" for lag in LAGS])
        self.draw(predicted)
        self.make_room()

    def compare(self, observed: Observed, p_large: Mapping[Model, Floats]) -> None:
        """Draw people, and what each model's p(L) on their trials comes to."""
        predicted = {m: observed.diagnostics.part_correlations(p) for m, p in p_large.items()}
        self.show(observed.part_correlations, observed.part_correlations_error, predicted)


class SubjectPlots:
    """Three plots that are built once, so that another subject shows at once."""

    def __init__(self) -> None:
        self.trajectory, self.history, self.lags = TrajectoryPlot(), HistoryPlot(), LagPlot()
        self.figures = [plot.figure for plot in (self.trajectory, self.history, self.lags)]
        self._history_band = Band(self.history, PLACES.ravel(), width=1)
        self._lag_band = Band(self.lags, LAGS, width=0.6)

    def reserve(self, models: Sequence[Model]) -> None:
        """Add the models' glyphs, empty, before there is a subject."""
        for plot in self.history, self.lags:
            plot.draw(dict.fromkeys(models, plot.source.data["x"] * np.nan))
        self.trajectory.show(dict.fromkeys(models, Prediction(*np.empty((3, 0)))))

    def show(self, result: "CriterionSubject") -> Self:
        """The bands are those of the best model, if a saved result holds its predictions."""
        observed, best = Observed.of(result.subject, result.history), result.fits[result.best].model
        fits = {name: fit for name, fit in result.fits.items() if fit.can_predict}
        predictions = {fit.model: result.prediction(name) for name, fit in fits.items()}
        p_large = {model: prediction.p_large for model, prediction in predictions.items()}
        self.trajectory.show_stimuli(result.subject.stimulus, result.subject.choice)
        self.trajectory.show(predictions)
        self.history.compare(observed, p_large)
        expected = p_large.get(best, np.full(len(result.scored), np.nan))
        self._history_band.show(best, observed.diagnostics.history_band(expected))
        self.lags.compare(observed, p_large)
        self._lag_band.show(best, observed.diagnostics.lag_band(expected))
        self.lags.make_room()
        return self


class PsychometricPlot(LivePlot):
    reading = (
        "Each point is the share of such answers at one level, with its error bar, and the "
        "steeper they rise, the better the levels were told apart."
    )

    def __init__(self) -> None:
        super().__init__("Choices should rise with the stimulus", "", "", (-1, 1), (-0.03, 1.03))
        self.guide(0.5)
        self._boundary = self.guide(0, "height")
        self.people = People(self, "share", (0, 1))
        self.joined = self.curve("observed", self.people.source, "y", theme.FAINT)

    def show(self, curve: "Curve", cued: bool) -> None:
        boundary = 0.5 if cued else 0
        reach = 1.08 * np.abs(curve.x - boundary).max(initial=0) or 1
        self.figure.x_range.update(start=boundary - reach, end=boundary + reach)
        self._boundary.location = boundary
        self.figure.title.text, self.figure.xaxis.axis_label, self.figure.yaxis.axis_label = (
            ("Accuracy by cue", "The cue's probability of the target", "Share correct")
            if cued
            else ("Choices should rise with the stimulus", "Stimulus, centred", "Share of “large”")
        )
        labels = [f"{count:,.0f} trials" for count in curve.trials]
        self.people.show(curve.x, curve.share, curve.error, labels)
