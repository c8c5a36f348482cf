"""Whether a subject's choices look as the models say, and which values fit them."""

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import Plot
from bokeh.palettes import interp_palette

from choicescope.arrays import Floats
from choicescope.batch import Progress
from choicescope.criterion.analysis.diagnostics import PermutationTest
from choicescope.criterion.fitting import CriterionFit
from choicescope.criterion.fitting.intervals import Surface
from choicescope.criterion.models import FULL_MODEL
from choicescope.criterion.subject import CriterionSubject
from choicescope.curve import Curve
from choicescope.parameters import number
from choicescope_app import theme
from choicescope_app.figures.drawing import axes, diagonal, drawn, marks, people
from choicescope_app.plots.criterion import PsychometricPlot, SubjectPlots
from choicescope_app.plots.live import columns, put

SHARES = (-0.03, 1.03)


def trajectory(subject: CriterionSubject) -> Plot:
    """Draw each model's criterion over a subject's first trials.

    Parameters
    ----------
    subject
        One of ``result.subjects``.

    Returns
    -------
    Plot
    """
    return SubjectPlots().show(subject).trajectory.figure


def psychometric(subject: CriterionSubject) -> Plot:
    """Draw the share of "large" by stimulus, observed and under each model.

    Parameters
    ----------
    subject
        One of ``result.subjects``.

    Returns
    -------
    Plot
    """
    table, models = subject.psychometric(), [fit.model for fit in subject.fits.values()]
    plot, source = PsychometricPlot(), columns("x")
    x, share, low, high, trials = (
        table[name].to_numpy() for name in ("stimulus", "observed", "low", "high", "trials")
    )
    plot.show(Curve(x=x, share=share, error=(high - low) / 2, trials=trials), cued=False)
    put(plot.people.source, {"low": low, "high": high})
    plot.joined.visible = False
    plot.figure.title.text = "Psychometric curve"
    put(source, {"x": x} | {model.name: table[model.name] for model in models})
    hover = plot.hover([("", "$name"), ("p(L)", "@$name{0.00}")])
    for model in models:
        plot.curve(model.name, source, model.name, model.colour, hover)
    return plot.figure


@drawn
def calibration(subject: CriterionSubject, model: str | None = None) -> hv.Overlay:
    """Draw the share of "large" against what a model predicts.

    Parameters
    ----------
    subject
        One of ``result.subjects``.
    model
        The name of a fitted model. By default, the best.

    Returns
    -------
    Plot
    """
    shown = subject.fit(model or subject.best).model
    points = subject.calibration(shown.name).rename(columns={"predicted": "x", "observed": "y"})
    points["label"] = [
        f"predicted {p.x:.2f}, observed {p.y:.2f}, {p.trials:,.0f} trials"
        for p in points.itertuples()
    ]
    frame = axes(
        f"Calibration of {shown.name}",
        "Predicted p(L)",
        "Share of “large”",
        SHARES,
        SHARES,
        reading="Trials are grouped by the model’s prediction, and a well calibrated model leaves "
        "each group’s point, with its 95% interval, on the line.",
    )
    return (diagonal().opts(color=shown.colour, line_width=2) * people(points)).opts(**frame)


@drawn
def permutation(test: PermutationTest) -> hv.Overlay:
    """Draw a permutation test's statistic among those of its shuffles.

    Parameters
    ----------
    test
        From ``subject.permutation_test()``.

    Returns
    -------
    Plot
    """
    # On a root scale, so that the shuffles stay visible beside a far larger effect.
    null, observed = np.sqrt(test.null), np.sqrt(test.statistic)
    reach = 1.08 * max(null.max(), observed) or 1.0
    counts, edges = np.histogram(null, bins=50, range=(0, reach))
    columns = {"x0": edges[:-1], "y0": 0.0, "x1": edges[1:], "y1": counts.astype(float)}
    boxes = pd.DataFrame(columns | {"label": [f"{count:,} shuffles" for count in counts]})
    top = 1.15 * counts.max()
    side = "right" if observed > reach / 2 else "left"
    layers = [
        hv.Rectangles(boxes, vdims=[], label="shuffled").opts(color=theme.FAINT, line_color=None),
        hv.VLines([observed], label="observed").opts(color=theme.INK, line_width=2),
        hv.Labels([(observed, 0.95 * top, " observed ")]).opts(
            text_align=side, text_color=theme.INK
        ),
    ]
    frame = axes(
        "Permutation test",
        "Effect of history, √statistic",
        "Shuffles",
        (0, reach),
        (0, top),
        reading="The grey pile is what shuffled choices give by chance, so a line far to its "
        "right means that the order of the trials matters.",
    )
    return hv.Overlay(layers).opts(**frame)


DEEPEST = 10
SHADES = list(interp_palette(["#E8853A", "#F6C399", "#FCEBDC", "#FFFFFF"], 64))


def surface(subject: CriterionSubject, progress: Progress | None = None) -> Plot:
    """Draw BFW's log-likelihood over σ_LTC × r.

    Parameters
    ----------
    subject
        One of ``result.subjects``.
    progress
        Called with the steps done and their total.

    Returns
    -------
    Plot
    """
    return _surface(subject.surface(progress=progress), subject.fit(FULL_MODEL))


@drawn
def _surface(surface: Surface, fit: CriterionFit) -> hv.Overlay:
    across, up = _places(surface.sigma_ltc), _places(surface.r)
    x, y = _edges(across), _edges(up)
    row, column = np.indices(surface.loss.shape).reshape(2, -1)
    cells = pd.DataFrame({"x0": x[column], "y0": y[row], "x1": x[column + 1], "y1": y[row + 1]})
    cells["loss"] = surface.loss.ravel()
    cells["x_value"], cells["y_value"] = surface.sigma_ltc[column], surface.r[row]
    cells["label"] = [
        f"σ_LTC {number(s)}, r {number(r)}: {loss:.1f} below the best"
        for s, r, loss in zip(surface.sigma_ltc[column], surface.r[row], cells["loss"], strict=True)
    ]
    shades = hv.Rectangles(
        cells, vdims=[("loss", "Log-likelihood below the best")], label="loss"
    ).opts(
        color="loss",
        cmap=SHADES,
        clim=(0, DEEPEST),
        line_color="loss",
        line_width=0.5,
    )
    # The outer cells reach the frame, so that the outline does too.
    padded = np.pad(surface.loss, 1, mode="edge")
    mesh = hv.QuadMesh((np.r_[x[0], across, x[-1]], np.r_[y[0], up, y[-1]], padded))
    outline = hv.operation.contours(mesh, levels=[Surface.REGION])
    best = pd.DataFrame(
        {
            "x": [np.clip(fit.parameters["sigma_ltc"], across[0], across[-1])],
            "y": [np.clip(fit.parameters["r"], up[0], up[-1])],
            "x_value": [fit.parameters["sigma_ltc"]],
            "y_value": [fit.parameters["r"]],
        }
    )
    layers = (
        shades
        * outline.relabel("95% region").opts(cmap=[theme.INK])
        * marks(fit.model, best, size=14, color=theme.INK)
    )
    frame = axes(
        "Which values fit the choices",
        "Long-term spread (0 is SC, ∞ is NBFW)",
        "Memory leak r (∞ is BLW)",
        x[[0, -1]],
        y[[0, -1]],
        reading="The darker a place, the better BFW fits with those two values; the diamond is "
        "the best fit, and the line bounds the 95% region.",
        columns=("Long-term spread", "Memory leak r"),
    )
    return layers.opts(**frame, logx=True, logy=True, xticks=_ticks(across), yticks=_ticks(up))


def _places(values: Floats) -> Floats:
    """The values, with 0 and ∞ one step beyond the others."""
    step = values[2] / values[1]
    return np.r_[values[1] / step, values[1:-1], values[-2] * step]


def _edges(places: Floats) -> Floats:
    half = np.sqrt(places[1] / places[0])
    return np.r_[places / half, places[-1] * half]


def _ticks(places: Floats) -> list[tuple[float, str]]:
    round_ = np.outer(10.0 ** np.arange(-12, 13), [1, 3]).ravel()
    inner = round_[(round_ > places[2]) & (round_ < places[-3])]
    return [(places[0], "0"), *((v, number(v)) for v in inner), (places[-1], "∞")]
