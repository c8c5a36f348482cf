"""A figure that is built once, and whose data are then replaced as a slider moves."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    ColumnDataSource,
    CustomLabelingPolicy,
    FixedTicker,
    Glyph,
    GlyphRenderer,
    HoverTool,
    Label,
    Line,
    LinearColorMapper,
    LogScale,
    Quad,
    Range1d,
    Rect,
    Scatter,
    Segment,
    Span,
    Text,
    Title,
)
from bokeh.plotting import figure
from bokeh.transform import transform
from numpy.typing import ArrayLike

from choicescope.arrays import Floats, Ints
from choicescope.criterion.model import Model
from choicescope_app import theme
from choicescope_app.plots.caption import Caption

Tooltips = list[tuple[str, str]]

# As shares of an axis's usual span: the room left beyond the data, and the step by which it grows.
MARGIN, GROWTH = 0.015, 1 / 3
# A row of beads, which no live line looks like.
GHOST = {"line_alpha": 0.75, "line_width": 3.5, "line_dash": [0, 7], "line_cap": "round"}


class LivePlot:
    """Axes and glyphs. A subclass adds glyphs, and a method that `put`s a result in them."""

    reading: str
    """One sentence on how to read it. No plot can be made without one."""

    def __init__(
        self,
        title: str,
        x_label: str,
        y_label: str,
        x_range: tuple[float, float],
        y_range: tuple[float, float],
        **options: Any,
    ) -> None:
        self.figure = theme.style(
            figure(
                # Bokeh turns text into a title only while validation is on, and HoloViews turns
                # that off for all threads as it draws.
                title=Title(text=title),
                x_axis_label=x_label,
                y_axis_label=y_label,
                x_range=Range1d(*x_range),
                y_range=Range1d(*y_range),
                **{"tools": "", "height": 320} | options,
            )
        )
        self.caption = Caption(self.reading)
        self.caption.attach(self.figure)
        self.usual_range = y_range
        # Besides the curves and their ghosts, `make_room` keeps these in view.
        self.held: list[GlyphRenderer] = []
        self._curves: list[GlyphRenderer] = []
        self._ghosts: dict[GlyphRenderer, GlyphRenderer] = {}
        self._series: dict[Any, list[GlyphRenderer]] = {}

    def add(
        self,
        name: str,
        source: ColumnDataSource,
        glyph: Glyph,
        hover: HoverTool | None = None,
        legend: bool = True,
        **options: Any,
    ) -> GlyphRenderer:
        """Draw a glyph. Its name labels it in hovers, saved legends and saved numbers."""
        renderer = GlyphRenderer(
            # A user's model may have any name, and with a brace it could put HTML in a hover.
            name=name.replace("{", "(").replace("}", ")"),
            data_source=source,
            glyph=glyph,
            selection_glyph=None,
            nonselection_glyph=None,
            muted_glyph=None,
            visible=True,  # Bokeh is slow to read a default.
            tags=["legend"] * legend,
            **options,
        )
        self.figure.renderers.append(renderer)
        if hover:
            hover.renderers.append(renderer)
        return renderer

    def curve(
        self,
        name: str,
        source: ColumnDataSource,
        y: str,
        colour: str,
        hover: HoverTool | None = None,
        y_range_name: str = "default",
        **line: Any,
    ) -> GlyphRenderer:
        """Draw ``y`` over the source's ``x`` as a line that `pin` can leave a ghost of."""
        glyph = Line(**{"x": "x", "y": y, "line_color": colour, "line_width": 2} | line)
        self._curves.append(self.add(name, source, glyph, hover, y_range_name=y_range_name))
        return self._curves[-1]

    def hover(self, tooltips: Tooltips) -> HoverTool:
        """A hover to pass to `add`. ``$name`` is the glyph's name."""
        tool = HoverTool(tooltips=tooltips, renderers=[], line_policy="nearest")
        self.figure.add_tools(tool)
        return tool

    def guide(self, at: float, dimension: str = "width", **line: Any) -> Span:
        """A line of reference, across the plot's "width" or "height". A name puts it in legends."""
        look = {"line_color": theme.FAINT, "level": "underlay"} | line
        self.figure.add_layout(span := Span(location=at, dimension=dimension, **look))
        return span

    def label(self, x: float, y: float, text: str, **options: Any) -> Label:
        look = {"text_color": theme.GREY, "text_font": theme.FONT} | options
        self.figure.add_layout(label := Label(x=x, y=y, text=text, **look))
        return label

    def words(
        self, name: str, source: ColumnDataSource | None = None, **look: Any
    ) -> ColumnDataSource:
        """Write a source's ``text`` at its ``x`` and ``y``. The words may follow a slider."""
        source = source or columns("x", "y", "text")
        look = {"text_color": theme.INK, "text_font": {"value": theme.FONT}} | look
        self.add(name, source, Text(x="x", y="y", text="text", **look), legend=False)
        return source

    def show_only(self, series: Collection[Any], add: Callable[[Any], object]) -> None:
        """Hide all series but these. ``add`` draws one, the first time that it is wanted."""
        for one in series:
            if one not in self._series:
                before = len(self.figure.renderers)
                add(one)
                self._series[one] = self.figure.renderers[before:]
        for one, renderers in self._series.items():
            for renderer in renderers:
                if renderer.visible != (one in series):
                    renderer.visible = one in series

    def make_room(self, *values: ArrayLike) -> None:
        """Widen the usual vertical range until it holds the curves as drawn, and these values.

        It grows in large steps, so that it stays still through most of a slider's move.
        """
        drawn = [
            renderer.data_source.data[field]
            for renderer in (*self._curves, *self._ghosts.values(), *self.held)
            if renderer.visible
            for place in ("y", "y0", "y1", "y2", "bottom", "top")
            # Asking a glyph for a property that it lacks is slow.
            if place in renderer.glyph.properties()
            and isinstance(field := getattr(renderer.glyph, place), str)
        ]
        usual = np.array(self.usual_range, float)
        every = np.concatenate([np.ravel(part) for part in (usual.mean(), *drawn, *values)])
        if logarithmic := isinstance(self.figure.y_scale, LogScale):
            usual, every = np.log(usual), np.log(every[every > 0])
        every, span = every[np.isfinite(every)], np.ptp(usual)
        excess = np.array([usual[0] - every.min(), every.max() - usual[1]]) / span + MARGIN
        ends = usual + np.ceil(excess.clip(0) / GROWTH) * GROWTH * span * [-1, 1]
        start, end = np.exp(ends) if logarithmic else ends
        if (start, end) != (self.figure.y_range.start, self.figure.y_range.end):
            self.figure.y_range.update(start=start, end=end)

    def pin(self, pinned: bool = True) -> None:
        """Leave ghosts of the curves as they are now, or clear them."""
        for curve in self._curves:
            if pinned and curve.visible and curve not in self._ghosts:
                glyph = curve.glyph.clone(x="x", y="y", **GHOST)
                source = columns("x", "y")
                self._ghosts[curve] = self.add(
                    f"{curve.name}, pinned",
                    source,
                    glyph,
                    y_range_name=curve.y_range_name,
                    level="underlay",
                )
        for curve, ghost in self._ghosts.items():
            ghost.visible = pinned and curve.visible
            if ghost.visible:
                data = curve.data_source.data
                put(ghost.data_source, {"x": data[curve.glyph.x], "y": data[curve.glyph.y]})


class ModelPlot(LivePlot):
    """A line for each criterion model, all in one source, so that an update is one message."""

    marker_size = 0

    def __init__(self, *axes: Any, tooltips: Tooltips) -> None:
        super().__init__(*axes)
        self.source = columns("x")
        self._hover = self.hover([("", "$name"), *tooltips])

    def draw(self, lines: Mapping[Model, ArrayLike], others: Mapping[str, Any] = {}) -> None:
        """Show these models' lines, and hide the rest. ``others`` are more columns."""
        put(self.source, {model.name: line for model, line in lines.items()} | dict(others))
        self.show_only(lines, self.glyphs)

    def glyphs(self, model: Model) -> None:
        self.curve(model.name, self.source, model.name, model.colour, self._hover)
        if self.marker_size:
            markers = Scatter(x="x", y=model.name, marker=model.marker, size=self.marker_size)
            markers.update(fill_color=model.colour, line_color=None)
            self.add(model.name, self.source, markers)


def columns(*names: str) -> ColumnDataSource:
    """An empty source."""
    return ColumnDataSource({name: np.empty(0, np.float32) for name in names})


def put(source: ColumnDataSource, values: Mapping[str, Any]) -> None:
    """Send the columns that changed. If their length did, the source's others become blank."""
    new = {name: _column(column) for name, column in values.items()}
    lengths = {len(column) for column in new.values()}
    if lengths - {source.length}:
        blank = np.full(lengths.pop(), np.nan, np.float32)
        source.data = dict.fromkeys(source.data, blank) | new
    elif changed := {name: c for name, c in new.items() if _differ(c, source.data.get(name))}:
        source.data.update(changed)


def _differ(new: Any, old: Any) -> bool:
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        return new.tobytes() != old.tobytes()
    return type(new) is not type(old) or new != old


def _column(values: Any) -> Any:
    array = np.asarray(values)
    return array.astype(np.float32).ravel() if array.dtype.kind in "fiub" else list(values)


def frame(plots: Sequence[LivePlot], *values: ArrayLike) -> None:
    """Give plots one vertical range, which holds all these values."""
    every = np.concatenate([np.ravel(part) for part in values])
    known = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
    span = np.ptp(known) or abs(known[0]) or 1.0
    for plot in plots:
        plot.figure.y_range.update(start=known.min() - 0.08 * span, end=known.max() + 0.08 * span)


def ticks(axis: Any, labels: Mapping[Any, str]) -> None:
    """Put an axis's ticks at these places, with these words."""
    axis.update(ticker=FixedTicker(ticks=sorted(labels)), major_label_overrides=dict(labels))


def in_threes(axis: Any, gap: int = 2) -> None:
    """Of labels that come in threes, leave out the middle ones if any are within ``gap`` pixels."""
    axis.major_label_policy = CustomLabelingPolicy(
        args={"gap": gap},
        code="""const crowded = [...indices].some((i) => i > 0 && distance(i - 1, i) < gap)
        for (const i of indices) if (!crowded || i % 3 != 1) yield i""",
    )


class People:
    def __init__(self, plot: LivePlot, measure: str, limits: tuple[float, float]) -> None:
        """Bars end at the ``limits``, which the measure cannot pass."""
        self._limits, plot.caption.error = limits, "SE"
        self.source = columns("x", "y", "error", "low", "high", "label")
        hover = plot.hover([("Observed", "@label"), (measure, "@y{0.00} ± @error{0.00}")])
        bars = Segment(x0="x", x1="x", y0="low", y1="high", line_color=theme.PEOPLE)
        points = Scatter(x="x", y="y", size=6.5, fill_color="white", line_color=theme.PEOPLE)
        points.line_width = 1.5
        plot.held += [
            plot.add("observed", self.source, bars, level="annotation"),
            plot.add("observed", self.source, points, hover, level="annotation"),
        ]

    def show(self, x: Floats, y: Floats, error: Floats, labels: Sequence[str]) -> None:
        y, error = np.ravel(y), np.ravel(error)
        low, high = np.clip([y - error, y + error], *self._limits)
        bars = {"error": error, "low": low, "high": high}
        put(self.source, {"x": x, "y": y, "label": labels} | bars)


class Band:
    """A box at each place, so that a cell without trials leaves a gap."""

    def __init__(self, plot: LivePlot, places: Ints, width: float) -> None:
        self._sides = {"left": places - width / 2, "right": places + width / 2}
        boxes = Quad(left="left", right="right", bottom="bottom", top="top")
        boxes.update(fill_alpha=0.14, line_color=None)
        source = columns("left", "right", "bottom", "top")
        self._renderer = plot.add("band", source, boxes, level="underlay")
        plot.held.append(self._renderer)

    def show(self, model: Model, ends: Floats) -> None:
        """``ends`` holds the lower ends, then the upper ones."""
        bottom, top = np.reshape(ends, (2, -1))
        self._renderer.name = f"{model.name}, 95% band"
        self._renderer.glyph.fill_color = model.colour
        put(self._renderer.data_source, self._sides | {"bottom": bottom, "top": top})


class MapPlot(LivePlot):
    """A result over two sliders, with a mark where the sliders are."""

    def cells(
        self, name: str, centres: Floats, labels: list[str], colours: LinearColorMapper, digits: str
    ) -> None:
        """A square grid, whose values are then `put` in ``source``, row by row."""
        self.source = columns("x", "y", "value", "label")
        x, y = np.meshgrid(centres, centres)
        put(self.source, {"x": x, "y": y, "label": labels})
        # A slight overlap hides the seams.
        side = 1.04 * (centres[1] - centres[0]) if len(centres) > 9 else centres[1] - centres[0]
        cells = Rect(x="x", y="y", width=side, height=side, line_color=None)
        colours.name = name
        cells.fill_color = transform("value", colours)
        hover = self.hover([("", "@label"), (name, f"@value{{{digits}}}")])
        self.add(name, self.source, cells, hover, legend=False)
        self._mark = columns("x", "y")

    def mark(self, **look: Any) -> None:
        mark = self.add("sliders", self._mark, Scatter(x="x", y="y", **look), legend=False)
        mark.tags.append("outline")  # It is no datum, so the saved numbers leave it out.
