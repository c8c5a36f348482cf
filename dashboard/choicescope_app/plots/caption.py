"""What a figure needs beside it to be understood, on the page and once it is saved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bokeh.models import Plot

from choicescope.criterion.models import MODELS

Columns = str | Mapping[str, Mapping[Any, str]]
"""What an axis is called in saved numbers. An axis of categories instead has one column or more,
each with its words by place, and a point gets those of the nearest place."""


@dataclass
class Caption:
    """It stays in Python until the plot is saved, so it costs a slider nothing.

    Attributes
    ----------
    reading
        One sentence on how to read the plot.
    x, y
        By default, the axes' labels.
    error
        What the bars and bands reach on either side, such as "SD". Without it they are 95%
        intervals, as is any series whose name says so.
    settings
        Gives the lines that say what the plot was drawn from, and any readout beside it.
    constants
        Gives the columns of saved numbers that are the same on every row.
    """

    reading: str
    x: Columns = ""
    y: Columns = ""
    error: str = ""
    settings: Callable[[], Sequence[str]] = tuple
    constants: Callable[[], Mapping[str, str]] = dict

    def attach(self, figure: Plot) -> None:
        figure._caption = self


def caption(figure: Plot) -> Caption:
    """Only a `LivePlot`, or a figure with `figures.drawing.axes`, has one."""
    return figure._caption


def notes(figure: Plot) -> list[str]:
    """The paragraphs under a saved picture."""
    about = caption(figure)
    series = {(r.name or "").partition(",")[0] for r in figure.renderers if r.visible}
    spelled = [f"{name}: {model.description}." for name, model in MODELS.items() if name in series]
    return [*filter(None, [about.reading, " ".join(spelled), *about.settings()])]
