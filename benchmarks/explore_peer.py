"""Explore's plots as Panel's guides would have them, for comparison."""

from functools import partial

import holoviews as hv
import numpy as np
import panel as pn
from panel.io.server import get_server

from choicescope.accumulator.settings import Settings
from choicescope.accumulator.simulate import simulate
from choicescope.criterion.history import LAGS, History
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.criterion.simulate import sequence
from choicescope.criterion.teaching.observers import ring_size_observers

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False  # Canvas is the faster without a GPU.

PEOPLE = ring_size_observers()
RUN = History.of(*sequence(runs=1))
FOUR = [MODELS[name] for name in THESIS_MODELS]


def lines(x: np.ndarray, ys: list[np.ndarray]) -> hv.Path:
    """All four models as one element, since each element costs time."""
    paths = [{"x": x, "y": y, "colour": m.colour} for m, y in zip(FOUR, ys, strict=True)]
    return hv.Contours(paths, vdims="colour").opts(color="colour", line_width=2, show_legend=False)


def trajectory(data: float) -> hv.Overlay:
    x, fits = np.arange(1, 26), [m.predict(RUN, {"sigma_stm": data}) for m in FOUR]
    bands = [
        {
            "x": np.r_[x, x[::-1]],
            "y": np.r_[(p.criterion - p.criterion_sd)[1:], (p.criterion + p.criterion_sd)[:0:-1]],
            "colour": m.colour,
        }
        for m, p in zip(FOUR, fits, strict=True)
    ]
    area = hv.Polygons(bands, vdims="colour").opts(color="colour", alpha=0.1, show_legend=False)
    return area * lines(x, [p.criterion[1:] for p in fits])


def over_people(summary: str, x: np.ndarray, data: float) -> hv.Path:
    p_large = (m.predict(PEOPLE.history, {"sigma_stm": data}).p_large for m in FOUR)
    return lines(x, [getattr(PEOPLE.diagnostics, summary)(p).ravel() for p in p_large])


def points(summary: str, x: np.ndarray) -> hv.Overlay:
    y, error = getattr(PEOPLE, summary).ravel(), getattr(PEOPLE, f"{summary}_error").ravel()
    return hv.Scatter((x, y)) * hv.ErrorBars((x, y, error))


def page() -> pn.Row:
    slider = pn.widgets.FloatSlider(start=0.1, end=3, value=1, step=0.01)
    pipe = hv.streams.Pipe(data=slider.value)
    slider.param.watch(lambda event: pipe.send(event.new), "value")

    def live(draw, still, y_range):
        look = {"width": 540, "height": 400, "ylim": y_range, "toolbar": None, "shared_axes": False}
        return (hv.DynamicMap(draw, streams=[pipe]) * still).opts(**look)

    cells, dv = np.arange(27), simulate(Settings()).dv
    summaries = ("by_history", cells, (0, 1)), ("part_correlations", LAGS, (-0.45, 0.1))
    plots = [
        live(trajectory, hv.Scatter(RUN.stimulus), (-1.7, 1.7)),
        *(live(partial(over_people, s, x), points(s, x), limits) for s, x, limits in summaries),
        (hv.Path((np.arange(125), dv[:, :12])) * hv.Curve(dv.mean(axis=1))).opts(width=540),
    ]
    return pn.Row(slider, pn.GridBox(*plots, ncols=2))


if __name__ == "__main__":
    server = get_server(page, address="127.0.0.1")
    print(f"http://localhost:{server.port}", flush=True)
    server.start()
    server.io_loop.start()
