"""What the HoloViews plots share. Each is drawn once per result, often on a job's thread."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from typing import Any, NamedTuple, ParamSpec, Self

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.core.properties import value
from bokeh.document import Document
from bokeh.models import HoverTool, LinearInterpolator, Plot
from bokeh.transform import transform
from holoviews.plotting.bokeh import BokehRenderer
from numpy.typing import ArrayLike

from choicescope.arrays import Floats
from choicescope.criterion.model import Model
from choicescope.parameters import Parameter, number
from choicescope_app import theme
from choicescope_app.plots.caption import Caption, Columns
from choicescope_app.plots.live import ticks

Arguments = ParamSpec("Arguments")

# By default HoloViews puts its own theme on the current document, which may be any visitor's.
_RENDERER = BokehRenderer.instance(theme=None, mode="server", webgl=False)
# It also keeps all plots' options in one table, which two threads must not write at once.
_DRAWING = threading.Lock()


@contextmanager
def _bokeh_alone() -> Iterator[None]:
    """A notebook may have chosen another backend, which it gets back."""
    with _DRAWING:
        chosen = hv.Store.current_backend
        # `set_current_backend` would also rebuild the options that a notebook completes.
        hv.Store.current_backend = "bokeh"
        try:
            yield
        finally:
            hv.Store.current_backend = chosen


def drawn(build: Callable[Arguments, Any]) -> Callable[Arguments, Plot]:
    """Turn a function that returns a HoloViews element into one that returns its figure.

    A glyph whose data have a ``label`` column shows it in a hover. An element's own label
    names it in saved legends and numbers.
    """

    @wraps(build)
    def figure(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Plot:
        # HoloViews measures the data's span even where the limits are given, and it may be ∞ − ∞.
        with _bokeh_alone(), np.errstate(invalid="ignore"):
            element = build(*arguments, **keywords).opts(
                default_tools=[], show_legend=False, width=520, height=340
            )
            plot = _RENDERER.get_plot(element, doc=Document())
            result = theme.style(plot.state)
            for part in plot.traverse(specs=[lambda part: "glyph_renderer" in part.handles]):
                _describe(part.handles["glyph_renderer"], part.current_frame)
        labelled = [r for r in result.renderers if "label" in r.data_source.data]
        result.tools = [HoverTool(tooltips="@label", renderers=labelled, limit=3)]
        return result

    # Help would otherwise promise the element.
    vars(figure)["__signature__"] = signature(build).replace(return_annotation=Plot)
    return figure


def _describe(renderer: Any, element: Any) -> None:
    in_legend = bool(element.label) and not isinstance(element, hv.Rectangles)
    renderer.update(name=element.label or None, tags=["legend"] * in_legend)
    if isinstance(element, hv.Contours) or element.group == "outline":
        # It is worked out from the other data, so the saved numbers leave it out.
        renderer.tags.append("outline")
    if colours := getattr(getattr(renderer.glyph, "fill_color", None), "transform", None):
        colours.name = element.vdims[0].label
    renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
    if isinstance(element, hv.Labels):
        renderer.glyph.text_font = value(theme.FONT)
    elif isinstance(element.data, pd.DataFrame):
        for name in {"label", "subject", "x_value", "y_value"} & set(element.data):
            renderer.data_source.data[name] = element.data[name].tolist()


def line(model: Model, x: ArrayLike, y: ArrayLike) -> hv.Curve:
    return hv.Curve((x, y), label=model.name).opts(color=model.colour, line_width=2)


def marks(model: Model, points: pd.DataFrame, **look: Any) -> hv.Points:
    """The model's marker at each ``x`` and ``y``."""
    own = {"color": model.colour, "marker": model.marker, "size": 8, "line_color": None}
    return hv.Points(points, ["x", "y"], [], label=model.name).opts(**own | look)


def people(points: pd.DataFrame, label: str = "observed") -> hv.Overlay:
    """Points at ``x`` and ``y``, with bars from ``low`` to ``high``."""
    dots = hv.Points(points, ["x", "y"], [], label=label).opts(
        size=6.5, fill_color="white", line_color=theme.PEOPLE, line_width=1.5
    )
    bars = hv.Segments((points["x"], points["low"], points["x"], points["high"]), label=label)
    return bars.opts(color=theme.PEOPLE) * dots


def zero() -> hv.Slope:
    return hv.Slope(0, 0).opts(color=theme.FAINT, line_width=1, level="underlay")


def diagonal() -> hv.Slope:
    return hv.Slope(1, 0).opts(color=theme.FAINT, line_width=1, level="underlay")


def axes(
    title: str,
    x: str,
    y: str,
    xlim: Iterable[float],
    ylim: Iterable[float],
    *,
    reading: str,
    columns: tuple[Columns, Columns] = ("", ""),
    error: str = "",
) -> dict:
    """The options of a whole plot. ``reading``, ``columns`` and ``error`` make its `Caption`."""
    # HoloViews takes a title for a format string, and it may hold the name of a user's model.
    title = title.replace("{", "{{").replace("}", "}}")
    return {
        "title": title,
        "xlabel": x,
        "ylabel": y,
        "xlim": tuple(xlim),
        "ylim": tuple(ylim),
        "hooks": [lambda plot, _: Caption(reading, *columns, error).attach(plot.state)],
    }


def titled(parameter: Parameter) -> str:
    """A plot cannot set a subscript, so only a plain symbol follows the meaning."""
    meaning = parameter.meaning.capitalize()
    return meaning if "_" in parameter.symbol else f"{meaning} {parameter.symbol}"


class Closed(NamedTuple):
    """An axis from 0 to ∞, ends included, that is logarithmic in its middle.

    Fits often lie on a limit, which a plain log axis would have to leave out.
    """

    middle: float
    steepness: float

    @classmethod
    def around(cls, values: ArrayLike) -> Self:
        values = np.asarray(values, float)
        logs = np.log(values[(values > 0) & np.isfinite(values)])
        low, middle, high = np.quantile(logs, [0.1, 0.5, 0.9]) if len(logs) else (-1, 0, 1)
        return cls(float(f"{np.exp(middle):.1g}"), 2.2 / np.clip(high - low, 1, 4))

    def value(self, place: Floats) -> Floats:
        return self.middle * (place / (1 - place)) ** (1 / self.steepness)

    def apply(self, figure: Plot) -> Plot:
        """Use it for both axes. The figure's data stay as they are, for whoever saves them."""
        places = np.linspace(0, 1, 201)
        values = [0, *self.value(places[1:-1]), self.value(np.array(1 - 1e-5)).item()]
        scale = LinearInterpolator(x=values, y=places.tolist(), clip=False)
        for renderer in figure.renderers:
            renderer.glyph.update(x=transform("x", scale), y=transform("y", scale))
        for extent in figure.x_range, figure.y_range:
            extent.update(start=-0.05, end=1.05)
        shown = [float(f"{v:.1g}") for v in self.value(np.array([0.25, 0.5, 0.75]))]
        inner = {1 / (1 + (self.middle / v) ** self.steepness): number(v) for v in shown}
        for axis in figure.axis:
            ticks(axis, {0: "0", **inner, 1: "∞"})
        return figure
