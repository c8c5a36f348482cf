"""The criterion models close up: one trial's parts, a sequence, and one observer among others."""

from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.models import (
    ColorBar,
    ColumnDataSource,
    FixedTicker,
    GlyphRenderer,
    LinearAxis,
    LinearColorMapper,
    MultiLine,
    Range1d,
    Scatter,
    Segment,
    VArea,
    VBar,
)
from bokeh.palettes import interp_palette

from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import BINS
from choicescope.criterion.fitting.sampler import Interval
from choicescope.criterion.history import LAGS
from choicescope.criterion.model import Model
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import LETTERS
from choicescope.criterion.teaching.anatomy import Anatomy
from choicescope.criterion.teaching.observers import Observed
from choicescope.parameters import Parameter, number
from choicescope_app import theme
from choicescope_app.plots.criterion import LagPlot
from choicescope_app.plots.live import LivePlot, MapPlot, ModelPlot, columns, in_threes, put, ticks
from choicescope_app.plots.x_pattern import DASHES, fills

REACH = 3.2
# The density that fills a row. A taller curve is scaled down to it.
ROW = 0.8
ROWS = ("Measurement", "Criterion", "Remembered\nstimuli", "Long-term\nprior")
NAMES = {value: letter for letter, value in LETTERS.items()}


class DensityPlot(LivePlot):
    """Four densities, one above the other, in the order in which the model uses them."""

    reading = (
        "Read upwards: the prior and the remembered stimuli combine into the criterion, and the "
        "further the measurement lies to its right, the likelier “large” is."
    )

    def __init__(self) -> None:
        super().__init__(
            "What goes into this choice",
            "Stimulus size",
            "Density",
            (-REACH, REACH),
            (0, len(ROWS) * ROW),
        )
        ticks(self.figure.xaxis, {x: number(x) for x in (-10, -5, -3, -2, 2, 3, 5, 10)} | NAMES)
        ticks(self.figure.yaxis, {(i + 0.35) * ROW: name for i, name in enumerate(ROWS)})
        self.figure.yaxis.update(
            axis_line_color=None, major_tick_line_color=None, major_label_text_color=theme.INK
        )
        self.guide(0, "height")
        hover = self.hover([("", "$name"), ("size", "@x{0.00}"), ("density", "@y{0.00}")])
        self._sources, glyphs = [columns("x", "y") for _ in ROWS], []
        colours = theme.INK, theme.INK, theme.MEMORY, theme.GREY
        for row, source, colour in zip(ROWS, self._sources, colours, strict=True):
            name = row.replace("\n", " ")
            self.figure.extra_y_ranges[name] = Range1d()
            area = VArea(x="x", y1=0, y2="y", fill_color=colour, fill_alpha=0.14)
            self.add(name, source, area, y_range_name=name)
            glyphs.append((area, self.curve(name, source, "y", colour, hover, name).glyph))
        self._area, self._line = glyphs[1]

        self._words = self.words("note", text_align="right")

    def show(self, trial: Anatomy) -> None:
        normals = trial.measurement, trial.criterion, trial.memory, trial.prior
        # A strong bias puts the criterion far beyond the stimuli.
        farthest = np.nanmax([0, *(abs(normal.mean) for normal in normals)])
        reach = REACH * np.ceil((farthest + 1) / REACH)
        self.figure.x_range.update(start=-reach, end=reach)
        for i, (normal, scale) in enumerate(
            zip(normals, self.figure.extra_y_ranges.values(), strict=True)
        ):
            x, density = normal.density(-reach, reach)
            put(self._sources[i], {"x": x, "y": density})
            height = float(np.fmax(ROW, 1.05 * density.max()))
            scale.update(start=-i * height, end=(len(ROWS) - i) * height)
        self._area.fill_color = self._line.line_color = trial.model.colour

        notes = [
            f"p(L) = {trial.p_large:.2f}" if np.isfinite(trial.p_large) else "unknown",
            "none yet" if np.isnan(trial.criterion.mean) else "",
            "none" if np.isnan(trial.memory.mean) else "",
            "flat" if np.isinf(trial.prior.sd) else "",
        ]
        heights = (np.arange(len(ROWS)) + 0.5) * ROW
        put(self._words, {"x": [reach] * len(ROWS), "y": heights, "text": notes})


class WeightPlot(LivePlot):
    reading = (
        "Each bar is the share that the stimulus from that many trials back has in the remembered "
        "average, and together they add up to 1."
    )

    def __init__(self) -> None:
        super().__init__(
            "How much each memory counts",
            "Lag, with the stimulus above its bar",
            "Memory weight β",
            (0.4, LAGS[-1] + 0.6),
            (0, 1.15),
        )
        ticks(self.figure.xaxis, {int(lag): str(lag) for lag in LAGS})
        ticks(self.figure.yaxis, {0: "0", 0.5: "0.5", 1: "1"})
        self.caption.x = "Lag"
        self.source = columns("x", "y", "text")
        hover = self.hover([("lag", "@x"), ("stimulus", "@text"), ("weight", "@y{0.000}")])
        bars = VBar(x="x", top="y", width=0.7, line_color=None)
        bars.update(fill_color=theme.MEMORY, fill_alpha=0.75)
        self.add("weight", self.source, bars, hover)
        self.words("stimulus", self.source, text_align="center", y_offset=-3)
        # Unseen itself, this leaves the ghost of the bars.
        self.curve("weight", self.source, "y", theme.MEMORY, line_alpha=0)

    def show(self, trial: Anatomy) -> None:
        names = ["" if np.isnan(s) else NAMES.get(s, number(s, 2)) for s in trial.remembered]
        put(self.source, {"x": LAGS, "y": trial.weights, "text": names})


UNCERTAINTY_RANGE = (-0.72, 0.03)
# The width of a model's panel: three thirds and a gap.
PANEL = 4


class SequencePlot(ModelPlot):
    marker_size = 6

    def __init__(
        self, title: str, measure: str, y_range: tuple[float, float], reading: str
    ) -> None:
        self.reading = reading
        tooltips = [("trial", "@x"), (measure, "@$name{0.00}")]
        super().__init__(title, "Trial", measure, (0, 1), y_range, tooltips=tooltips)
        self.figure.yaxis.ticker.desired_num_ticks = 3

    def show(self, trials: int, lines: Mapping[Model, Floats]) -> None:
        put(self.source, {"x": np.arange(1, trials + 1)})
        self.figure.x_range.update(start=0.3, end=trials + 0.7)
        self.draw(lines)


class XPatternPlot(LivePlot):
    """A panel for each model, side by side on one axis, with lines for S, M and L."""

    reading = (
        "Higher is harder: as a model’s criterion rises, small rings (S) get easier and large "
        "ones (L) harder, so their lines cross, and medium ones (M) peak between."
    )

    def __init__(self) -> None:
        super().__init__(
            "Which ring is harder, by criterion",
            "",
            "Uncertainty (0 is a coin toss)",
            (0, 1),
            UNCERTAINTY_RANGE,
        )
        self.figure.add_layout(LinearAxis(), "below")
        theme.style(self.figure)
        self._bins, self._names = self.figure.xaxis
        in_threes(self._bins, gap=6)
        self._names.update(axis_line_color=None, major_tick_line_color=None, major_tick_out=0)
        self._names.update(major_label_text_color=theme.INK, major_label_text_font_style="bold")
        self._names.axis_label = "Criterion, in thirds of the trials"
        self._hover = self.hover([("", "$name"), *((f"with {s}", f"@{s}{{0.000}}") for s in "SML")])
        self._sources: dict[Model, ColumnDataSource] = {}
        self._shown: list[Model] | None = None
        self._pinned: list[GlyphRenderer] = []
        self._letters = self.words("stimulus", text_baseline="top", text_align="center", y_offset=8)

    def show(self, means: Mapping[Model, Floats]) -> None:
        """Each model's mean uncertainty, of shape (level, bin)."""
        if list(means) != self._shown:
            self._arrange(list(means))
        places, heights = [], []
        for i, (model, (small, medium, large)) in enumerate(means.items()):
            x = PANEL * i + np.arange(1, 4)
            put(self._sources[model], {"x": x, "S": small, "M": medium, "L": large})
            # Each letter stands under its line's lower end, and M beside its peak.
            places += [x[2], x[1] + 0.6, x[0]]
            heights += [small[2], medium[1], large[0]]
        put(self._letters, {"x": places, "y": heights, "text": ["S", "M", "L"] * len(means)})
        # A ghost stays in its model's panel, wherever that has moved to.
        for curve, ghost in self._ghosts.items():
            ghost.visible = curve.visible and ghost in self._pinned
            put(ghost.data_source, {"x": curve.data_source.data["x"]})

    def pin(self, pinned: bool = True) -> None:
        super().pin(pinned)
        self._pinned = [ghost for ghost in self._ghosts.values() if ghost.visible]

    def _arrange(self, models: list[Model]) -> None:
        self._shown = models
        self.show_only(models, self._add_model)
        self.figure.x_range.update(start=0.2, end=PANEL * max(len(models), 1) - 0.2)
        panels = {PANEL * i: model for i, model in enumerate(models)}
        thirds = {x + 1 + j: name for x in panels for j, name in enumerate(BINS)}
        self.caption.x = {"Criterion, in thirds": thirds}
        ticks(self._bins, thirds)
        ticks(self._names, {x + 2: model.name for x, model in panels.items()})

    def _add_model(self, model: Model) -> None:
        source = self._sources[model] = columns("x", "S", "M", "L")
        for level, dash, fill in zip("SML", DASHES, fills(model.colour), strict=True):
            name = f"{model.name}, {level}"
            self.curve(name, source, level, model.colour, line_dash=dash)
            markers = Scatter(x="x", y=level, marker=model.marker, size=10, line_width=1.5)
            markers.update(fill_color=fill, line_color=model.colour)
            self.add(name, source, markers, self._hover)


OTHERS = "#aab1b9"
# A log axis over these values, with a place beyond each end for 0 and ∞.
SPAN, LIMIT = (0.05, 20), 1.7


class LagsAmongPlot(LagPlot):
    """A subject's lag curve and fit, over the curves of others. Shape (others, 9)."""

    reading = (
        "Below 0, a large ring that many trials back made you less likely to say “large”; the "
        "points are you, the coloured line is your fit, and grey lines are other people."
    )

    def __init__(self, others: Floats) -> None:
        super().__init__()
        self.figure.title.text = "How earlier rings sway you"
        self._others = others
        xs, labels = [LAGS.tolist()] * len(others), _labels(len(others))
        source = ColumnDataSource({"xs": xs, "ys": others.tolist(), "label": labels})
        lines = MultiLine(xs="xs", ys="ys", line_color=OTHERS, line_alpha=0.6)
        self.add("other observers", source, lines, self.hover([("", "@label")]))

    def compare(self, observed: Observed, p_large: Mapping[Model, Floats]) -> None:
        super().compare(observed, p_large)
        self.make_room(self._others)


class ParametersAmongPlot(LivePlot):
    """A column per parameter: the values of others, and beside them a fit with its interval."""

    reading = (
        "In each column, the open point is your fitted value with its 95% interval, and the grey "
        "dots are those of the 18 observers."
    )

    def __init__(self, parameters: Sequence[Parameter], others: Mapping[str, Floats]) -> None:
        super().__init__(
            "Your fit among the 18",
            "Parameter of BFW",
            "Value (log scale)",
            (-0.5, len(parameters) - 0.5),
            (-LIMIT - 0.12, LIMIT + 0.12),
        )
        self._names, self.caption.y = [p.name for p in parameters], "Value"
        ticks(
            self.figure.xaxis, {i: p.meaning.replace(" ", "\n") for i, p in enumerate(parameters)}
        )
        marks = np.array([0, 0.1, 0.3, 1, 3, 10, np.inf])
        ticks(
            self.figure.yaxis, dict(zip(_height(marks).tolist(), map(number, marks), strict=True))
        )
        for limit in (-LIMIT, LIMIT):
            self.guide(limit, line_dash="dotted")
        hover = self.hover([("", "@label")])

        values, crowd = np.array([others[p.name] for p in parameters]), columns("x", "y", "label")
        # Side by side, so that equal values can be counted.
        x = np.arange(len(values))[:, None] + np.linspace(-0.36, 0.1, values.shape[1])
        names = _labels(values.shape[1]) * len(values)
        labels = [f"{name}: {number(float(v))}" for name, v in zip(names, values.flat, strict=True)]
        put(crowd, {"x": x, "label": labels} | _heights(y=values))
        put(crowd, {"x_value": np.repeat(self._names, values.shape[1])})
        dots = Scatter(x="x", y="y", size=6, fill_color=OTHERS, line_color="white")
        self.add("other observers", crowd, dots, hover)

        self.source = columns("x", "y", "low", "high", "label")
        look = {"line_color": theme.PEOPLE, "line_width": 1.5}
        self.add("you", self.source, Segment(x0="x", x1="x", y0="low", y1="high", **look))
        self.add(
            "you", self.source, Scatter(x="x", y="y", size=9, fill_color="white", **look), hover
        )

    def show(self, estimates: Mapping[str, Interval]) -> None:
        own = (estimates[name] for name in self._names)
        rows = [(each.median, each.low, each.high) for each in own]
        y, low, high = np.transpose(rows)
        labels = ["You: {} (95% interval {} to {})".format(*map(number, row)) for row in rows]
        x = np.arange(len(rows)) + 0.26
        heights = _heights(y=y, low=low, high=high)
        put(self.source, {"x": x, "x_value": self._names, "label": labels} | heights)


def _heights(**values: Floats) -> dict[str, Floats]:
    """Columns to draw, and beside them the values to save."""
    saved = {f"{name}_value": column for name, column in values.items()}
    return {name: _height(column) for name, column in values.items()} | saved


def _height(values: Floats) -> Floats:
    within = np.log10(np.clip(values, *SPAN))
    return np.select([values == 0, values == np.inf], [-LIMIT, LIMIT], within)


def _labels(count: int) -> list[str]:
    return [f"Observer {i + 1}" for i in range(count)]


# The lag map's axes run from 0 to ∞, with v at v / (1 + v).
CELLS = 24
CENTRES = (np.arange(CELLS) + 0.5) / CELLS
CELL_VALUES = CENTRES / (1 - CENTRES)
STRONGEST_LAG = -0.55


def place(value: float) -> float:
    return 1 - 1 / (1 + value)


def value_at(position: float) -> float:
    """The round value at a place on the lag map, or at the nearest edge."""
    return np.inf if position >= 1 else float(f"{max(position, 0) / (1 - position):.2g}")


class LagMap(MapPlot):
    reading = (
        "The darker a place, the harder the last stimulus pushes the choice away at those values; "
        "the diamond marks the sliders, and on three edges BFW becomes a simpler model."
    )

    def __init__(self) -> None:
        super().__init__(
            "BFW’s part-correlation at lag 1",
            "Long-term spread",
            "Memory leak",
            (-0.09, 1.09),
            (-0.02, 1.14),  # With room for the name of the top edge.
        )
        labels = [
            f"σ_LTC {number(s, 2)}, r {number(r, 2)}" for r in CELL_VALUES for s in CELL_VALUES
        ]
        palette = interp_palette([theme.COMBINED, "#9a8fd6", "#f7f6fc"], 64)
        colours = LinearColorMapper(palette=palette, low=STRONGEST_LAG, high=0)
        self.cells("part-correlation", CENTRES, labels, colours, "0.000")
        across, up = np.meshgrid(CELL_VALUES, CELL_VALUES)
        put(self.source, {"x_value": across, "y_value": up})
        bar = ColorBar(color_mapper=colours, width=10, padding=8, major_tick_line_color=None)
        bar.update(ticker=FixedTicker(ticks=[-0.5, -0.4, -0.3, -0.2, -0.1, 0]), label_standoff=4)
        bar.update(major_label_text_font=theme.FONT, major_label_text_color=theme.GREY)
        self.figure.add_layout(bar, "right")
        for axis in self.figure.axis:
            ticks(axis, {place(v): number(v) for v in (0, 0.25, 0.5, 1, 2, 4, 10, np.inf)})
            axis.axis_line_color = None

        upright = {"angle": np.pi / 2}
        for name, (x0, y0, x1, y1), look in (
            ("SC", (0, 0, 0, 1), upright | {"x_offset": -6}),
            ("NBFW", (1, 0, 1, 1), upright | {"x_offset": 7, "text_baseline": "top"}),
            ("BLW", (0, 1, 1, 1), {"y_offset": 6}),
        ):
            colour, edge = MODELS[name].colour, columns()
            put(edge, {"x": [0]})
            line = Segment(x0=x0, y0=y0, x1=x1, y1=y1, line_color=colour, line_width=4)
            self.add(name, edge, line, legend=False)
            bold = {"text_color": colour, "text_align": "center", "text_font_style": "bold"}
            self.label((x0 + x1) / 2, (y0 + y1) / 2, name, level="overlay", **bold, **look)
        bfw = MODELS["BFW"]
        self.mark(marker=bfw.marker, size=22, fill_color=bfw.colour, line_color="white")

    def show(self, effect: Floats, sigma_ltc: float, r: float) -> None:
        """``effect`` is over `CELL_VALUES`, of shape (r, σ_LTC)."""
        put(self.source, {"value": effect})
        put(self._mark, {"x": [place(sigma_ltc)], "y": [place(r)]})
