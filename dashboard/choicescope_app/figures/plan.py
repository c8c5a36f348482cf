"""What a planned experiment would recover."""

from collections.abc import Callable, Sequence
from itertools import product

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import Plot

from choicescope.criterion.analysis.recovery import Recovery
from choicescope.criterion.analysis.sample_size import TARGET
from choicescope.criterion.model import Model
from choicescope.errors import unknown
from choicescope.parameters import Parameter, number
from choicescope_app import theme
from choicescope_app.figures.drawing import Closed, axes, diagonal, drawn, line, marks, titled

SHADES = ["#F6F7F9", "#E3E8F0", "#CAD3E2", "#AEBBD2", "#8FA1BF", "#5A6F96", "#46597D", "#33415C"]


def _matrix(
    table: pd.DataFrame, words: Callable[[float], str], *titles: str, reading: str
) -> hv.Overlay:
    """Cells shaded from 0 to 1, each with its value, and the first row on top."""
    title, across, up, shade = titles
    table = table.iloc[::-1]
    y, x = np.indices(table.shape, float).reshape(2, -1)
    values = table.to_numpy(float).ravel()
    cells = pd.DataFrame({"x0": x - 0.5, "y0": y - 0.5, "x1": x + 0.5, "y1": y + 0.5})
    cells["value"] = values
    texts = [words(value) for value in values]
    places = product(table.index, table.columns)
    cells["label"] = [f"{a}, {b}: {text}" for (a, b), text in zip(places, texts, strict=True)]
    boxes = hv.Rectangles(cells, vdims=[("value", shade)]).opts(
        color="value", cmap=SHADES, clim=(0, 1), line_color="white", line_width=2
    )
    ink = np.where(values >= 5 / len(SHADES), "white", theme.INK)
    labels = hv.Labels((x, y, texts, ink), vdims=["words", "ink"])
    height, width = table.shape
    return (boxes * labels.opts(text_color="ink")).opts(
        **axes(
            title,
            across,
            up,
            (-0.5, width - 0.5),
            (-0.5, height - 0.5),
            reading=reading,
            columns=({across: dict(enumerate(table.columns))}, {up: dict(enumerate(table.index))}),
        ),
        xticks=list(enumerate(table.columns)),
        yticks=list(enumerate(table.index)),
    )


@drawn
def confusion(plan: Recovery, trials: int | None = None) -> hv.Overlay:
    """Draw how often each true model is taken for each other.

    Parameters
    ----------
    plan
        From `choicescope.recover`.
    trials
        One of ``plan.sizes``. By default, that of the design itself.

    Returns
    -------
    Plot
    """
    wins = plan.confusion(trials)
    return _matrix(
        wins,
        "{:.0%}".format,
        "Which model wins",
        "Winner by AIC",
        "True model",
        "Share of observers",
        reading="Each row shows which model won for observers simulated from one true model, so a "
        "dark diagonal means that the design tells the models apart.",
    )


@drawn
def errors(plan: Recovery) -> hv.Overlay:
    """Draw each parameter's median error, by the number of trials.

    Parameters
    ----------
    plan
        From `choicescope.recover`.

    Returns
    -------
    Plot
    """

    def words(error: float) -> str:
        return f"{error:.0%}" if error < 10 else ">999%" if error >= 10 else "–"

    symbols = {p.name: p.symbol.replace("_", "") for m in plan.models for p in m.reported}
    summary = plan.summary()
    summary["row"] = summary["model"] + " " + summary["parameter"].map(symbols)
    table = summary.pivot(index="row", columns="trials", values="median_error")
    table = table.loc[summary["row"].unique()].rename(columns="{:,}".format)
    return _matrix(
        table,
        words,
        "Median error",
        "Trials",
        "Parameter",
        "Median error",
        reading="Each cell is how far a fitted value typically lies from the true one, as a share "
        "of it, so paler is better.",
    )


@drawn
def accuracy(plan: Recovery) -> hv.Overlay:
    """Draw how often the true model wins, by the number of trials.

    Parameters
    ----------
    plan
        From `choicescope.recover`.

    Returns
    -------
    Plot
    """
    table = plan.accuracy(longer=True)
    sizes = table["trials"].unique()
    layers = [hv.Slope(0, TARGET).opts(color=theme.GREY, line_dash="dashed", line_width=1)]
    for model in plan.models:
        rows = table[table["model"] == model.name]
        points = rows.rename(columns={"trials": "x", "aic": "y"})
        points["label"] = [
            f"{model.name}, {p.x:,} trials: {p.y:.0%} by AIC, {p.bic:.0%} by BIC"
            for p in points.itertuples()
        ]
        layers += [line(model, points["x"], points["y"]), marks(model, points)]
    reach = (sizes.min() / 1.2, sizes.max() * 1.2)
    return hv.Overlay(layers).opts(
        **axes(
            "The true model wins",
            "Trials",
            "Share of observers",
            reach,
            (-0.03, 1.03),
            reading="Each line is how often observers simulated from that model are best fitted by "
            "it, as the experiment gets longer, and ends once it is surely above the dashed 80%.",
        ),
        logx=True,
        xticks=[(size, f"{size:,}") for size in sizes.tolist()],
    )


def estimates(plan: Recovery, trials: int | None = None) -> dict[str, Plot]:
    """Draw fitted against true values.

    Parameters
    ----------
    plan
        From `choicescope.recover`.
    trials
        One of ``plan.sizes``. By default, that of the design itself.

    Returns
    -------
    dict of str to Plot
        By parameter. One plot, "noise", holds every model's noise.
    """
    size, models = trials or plan.sizes[0], plan.models
    if size not in plan.sizes:
        raise unknown("experiment of size", size, plan.sizes)
    shared: dict[str, list[Parameter]] = {}
    for model in models:
        for position, p in enumerate(model.reported):
            shared.setdefault(p.name if position else "noise", []).append(p)
    table = plan.estimates[plan.estimates["trials"] == size]
    plots = {}
    for name, alike in shared.items():
        rows = table[table["parameter"].isin([p.name for p in alike])]
        plots[name] = _estimates(rows, models, alike[0])
        if alike[0].low >= 0:
            Closed.around(rows[["true", "fitted"]]).apply(plots[name])
    plots["noise"].title.text = "Noise"
    return plots


@drawn
def _estimates(
    estimates: pd.DataFrame, models: Sequence[Model], parameter: Parameter
) -> hv.Overlay:
    points = estimates.rename(columns={"true": "x", "fitted": "y"}).dropna(subset="y")
    points["label"] = [
        f"{name}: true {number(x)}, fitted {number(y)}"
        for name, x, y in points[["model", "x", "y"]].to_numpy()
    ]
    layers = [
        marks(model, points[points["model"] == model.name], size=7, alpha=0.7)
        for model in models
        if model.name in set(points["model"])
    ]
    values = points[["x", "y"]].to_numpy()
    reach = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=1) * np.array([-1, 1])
    return hv.Overlay([diagonal(), *layers]).opts(
        **axes(
            titled(parameter),
            "True",
            "Fitted",
            reach,
            reach,
            reading="Each point is a simulated observer, and the closer the points lie to the "
            "line, the better the design recovers this parameter.",
        )
    )
