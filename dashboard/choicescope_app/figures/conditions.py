"""The levels of a condition side by side, and subjects drawn toward their population."""

from itertools import cycle
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.palettes import Viridis256, linear_palette

from choicescope.criterion.analysis.conditions import COMPARED, Conditions
from choicescope.criterion.analysis.history_regression import LAG_NAMES
from choicescope.criterion.analysis.population import QUANTITIES
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.models import FULL_MODEL
from choicescope.errors import InputError
from choicescope.parameters import number
from choicescope_app import theme
from choicescope_app.figures.drawing import axes, drawn, people, zero
from choicescope_app.figures.past import WEIGHTS


class Look(NamedTuple):
    colour: str
    marker: str


def looks(found: Conditions) -> dict[str, Look]:
    """Each level's colour and marker. The colours run in the levels' order, as sessions do."""
    colours = linear_palette(Viridis256[25:185], len(found.levels))
    markers = cycle(("circle", "square", "triangle", "diamond"))
    return dict(zip(found.levels, map(Look, colours, markers), strict=True))


def _answer(result: CriterionResult, option: str) -> Any:
    if option not in result.analyses:
        raise InputError(f"This plot needs a result that was fitted with {option}=.")
    return result.analyses[option]


def _points(points: pd.DataFrame, level: str, look: Look, bars: bool = True) -> hv.Overlay:
    dots = hv.Points(points, ["x", "y"], [], label=level)
    layers = [dots.opts(color=look.colour, marker=look.marker, size=7)]
    if bars:
        ends = points["x"], points["low"], points["x"], points["high"]
        layers.insert(0, hv.Segments(ends, label=level).opts(color=look.colour))
    return hv.Overlay(layers)


def _span(*values: pd.Series) -> tuple[float, float]:
    every = np.concatenate(values)
    low, high = np.min(every[np.isfinite(every)]), np.max(every[np.isfinite(every)])
    margin = 0.06 * (high - low) or 0.5
    return low - margin, high + margin


@drawn
def psychometric_by(result: CriterionResult) -> hv.Overlay:
    """Draw the psychometric curve of each level of a condition.

    Parameters
    ----------
    result
        From `choicescope.fit`, with ``by``.

    Returns
    -------
    Plot
    """
    found, layers = _answer(result, "by"), []
    table = found.psychometric.rename(columns={"stimulus": "x", "observed": "y"})
    for level, look in looks(found).items():
        points = table[table["level"] == level].copy()
        points["label"] = [f"{level}: {p.y:.2f} at {number(p.x)}" for p in points.itertuples()]
        curve = hv.Curve((points["x"], points[FULL_MODEL]), label=f"{level}, {FULL_MODEL}")
        # Binomial bars would leave out how a group's subjects differ.
        layers += [curve.opts(color=look.colour), _points(points, level, look, found.lone)]
    frame = axes(
        "Choices by stimulus",
        "Stimulus",
        "p(L)",
        _span(table["x"]),
        (-0.03, 1.03),
        reading="Points are the choices at each level, and lines are BFW’s fits; a steeper curve "
        "means less noise.",
    )
    return hv.Overlay(layers).opts(**frame)


@drawn
def weights_by(result: CriterionResult, source: str = "stimulus") -> hv.Overlay:
    """Draw each level's weights of the history regression by lag, with 95% intervals.

    Parameters
    ----------
    result
        From `choicescope.fit`, with ``by``.
    source
        "stimulus" or "choice". Both plots have one scale.

    Returns
    -------
    Plot
    """
    found, layers = _answer(result, "by"), [zero()]
    table = found.weights[found.weights["source"] == source].rename(columns={"weight": "y"})
    apart = np.linspace(-1, 1, len(found.levels)) * min(0.04 * len(found.levels), 0.3)
    for (level, look), shift in zip(looks(found).items(), apart, strict=True):
        points = table[table["level"] == level].assign(x=np.arange(len(LAG_NAMES)) + 1 + shift)
        points["label"] = [f"{level}, lag {p.lag}: {p.y:.2f}" for p in points.itertuples()]
        joined = hv.Curve((points["x"], points["y"]), label=level).opts(
            color=look.colour, line_width=1
        )
        layers += [joined, _points(points, level, look)]
    reach = 1.1 * max(found.weights[["low", "high"]].abs().to_numpy().max(), 0.2)
    title, meaning = WEIGHTS[source]
    lags = dict(enumerate(LAG_NAMES, start=1))
    frame = axes(
        title,
        "Lag (trials back)",
        meaning,
        (0.5, len(lags) + 0.5),
        (-reach, reach),
        reading="At each level, a weight above 0 pulls the present choice towards that earlier "
        "trial, and one below 0 pushes it away; bars are 95% intervals.",
        columns=({"Lag": lags}, "Weight"),
    )
    return hv.Overlay(layers).opts(**frame, xticks=list(lags.items()))


@drawn
def estimates_by(result: CriterionResult, quantity: str = "memory_share") -> hv.Overlay:
    """Draw each subject's own estimate at each level, joined where it is the same subject.

    Parameters
    ----------
    result
        From `choicescope.fit`, with ``by``.
    quantity
        "log_sigma_stm", "memory_share", "recency", "stimulus_history" or "choice_history".

    Returns
    -------
    Plot
    """
    found = _answer(result, "by")
    places, cells = dict(enumerate(found.levels)), found.cells
    # Subjects stand a little apart, since many share a value on a limit.
    order, subjects = pd.factorize(cells["subject"])
    apart = np.linspace(-0.15, 0.15, len(subjects) + 2)[1 + order]
    points = cells[["subject", "level"]].assign(
        x=pd.Index(found.levels).get_indexer(cells["level"]) + apart, y=cells[quantity]
    )
    points = points[np.isfinite(points["y"])]
    points["label"] = [f"{p.subject}, {p.level}: {p.y:.2f}" for p in points.itertuples()]
    following = points.groupby("subject")[["x", "y"]].shift(-1)
    steps = np.column_stack([points[["x", "y"]], following])[following["x"].notna()]
    layers = [hv.Segments(steps, group="outline").opts(color=theme.FAINT)] if len(steps) else []
    for level, look in looks(found).items():
        layers.append(_points(points[points["level"] == level], level, look, bars=False))
    words = COMPARED[quantity].removeprefix("the ").capitalize()
    bounded = quantity in QUANTITIES
    frame = axes(
        words,
        found.argument,
        "Logarithm of the noise" if quantity == "log_sigma_stm" else words,
        (-0.5, len(places) - 0.5),
        (-0.05, 1.05) if bounded or points.empty else _span(points["y"]),
        reading="Each point is one subject’s own estimate at that level, and a line joins a "
        "subject’s estimates.",
        columns=({found.argument: places}, ""),
    )
    return hv.Overlay(layers).opts(**frame, xticks=list(places.items()))


@drawn
def pooled(result: CriterionResult, quantity: str = "memory_share") -> hv.Overlay:
    """Draw each subject's estimate drawn toward the group, beside their own fit of BFW.

    Parameters
    ----------
    result
        From `choicescope.fit`, with ``population=True``.
    quantity
        "sigma_stm", "memory_share" or "recency".

    Returns
    -------
    Plot
    """
    found = _answer(result, "population")
    points = found.subjects[found.subjects["quantity"] == quantity].sort_values("median")
    points = points.rename(columns={"median": "y"}).assign(x=np.arange(len(points)))
    points["label"] = [
        f"{p.subject}: {number(p.y)} ({number(p.low)} to {number(p.high)})"
        for p in points.itertuples()
    ]
    alone = points[["x"]].assign(y=points["alone"])[np.isfinite(points["alone"])]
    typical = found.typical.set_index("quantity").loc[quantity]
    ends = (-1, len(points))
    band = hv.Area((ends, [typical["low"]] * 2, [typical["high"]] * 2), "x", ["low", "high"])
    layers = (
        band.relabel("typical, 95%").opts(color=theme.FAINT, alpha=0.5, line_alpha=0)
        * hv.Points(alone, label="fitted alone").opts(marker="x", size=7, color=theme.GREY)
        * people(points, "drawn toward the group")
    )
    names = dict(enumerate(points["subject"]))
    title = "Sensory noise" if quantity == "sigma_stm" else QUANTITIES[quantity].capitalize()
    frame = axes(
        title,
        "Subjects, in order",
        title,
        ends,
        _span(points["low"], points["high"]) if quantity == "sigma_stm" else (-0.05, 1.05),
        reading="Circles are subjects drawn toward the group, with 95% intervals; crosses are "
        "their fits alone, and the band holds the typical value.",
        columns=({"Subject": names}, ""),
    )
    return layers.opts(**frame, xticks=[(-2, "")])
