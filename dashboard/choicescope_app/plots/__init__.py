"""Results in, figure out, and from a figure the numbers that it shows. No model arithmetic."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from bokeh.models import GlyphRenderer, Plot

_PLACES = ("x", "y", "x0", "x1", "y0", "y1", "y2", "left", "right", "bottom", "top", "xs", "ys")
_VALUES = ("fill_color", "text")
_COLUMNS = ("series", "label", *_PLACES, "value", "text")
_RENAMED = {"fill_color": "value", "xs": "x", "ys": "y"}


def numbers(figure: Plot) -> tuple[list[str], list[dict[str, Any]]]:
    """The names of the columns, and a row for each point of each visible glyph, under its name.

    Where a column holds places on a warped axis, its twin ``NAME_value`` is given instead.
    """
    rows, columns = {}, set()
    for renderer in figure.renderers:
        series = renderer.name or type(renderer.glyph).__name__
        for point in _points(renderer) if renderer.visible else ():
            row = {name: value for name, value in point.items() if not _is_blank(value)}
            if row.keys() - {"label", "x"}:
                rows[series, frozenset(row.items())] = {"series": series} | row
                columns |= {"series", *point}
    return [name for name in _COLUMNS if name in columns], list(rows.values())


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, float | np.floating) and np.isnan(value))


def _points(renderer: GlyphRenderer) -> Iterator[dict[str, Any]]:
    data, glyph = renderer.data_source.data, renderer.glyph
    if "image" in data:
        for position, image in enumerate(data["image"]):
            down, across = (np.indices(image.shape) + 0.5).reshape(2, -1)
            x, y, width, height = (data[name][position] for name in ("x", "y", "dw", "dh"))
            x, y = x + width * across / image.shape[1], y + height * down / image.shape[0]
            yield from _rows({"x": x, "y": y, "value": image.ravel()})
        return
    fields = {place: _field(getattr(glyph, place, None)) for place in (*_PLACES, *_VALUES)}
    shown = {
        _RENAMED.get(place, place): data.get(f"{field}_value", data[field])
        for place, field in fields.items()
        if field in data
    }
    for row in _rows(shown | ({"label": data["label"]} if "label" in data else {})):
        if fields["xs"] in data:
            yield from (row | point for point in _rows({"x": row["x"], "y": row["y"]}))
        else:
            yield row


def _rows(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values()))


def _field(spec: object) -> object:
    """The column that a property reads, in whichever way Bokeh lets that be written."""
    return spec.get("field") if isinstance(spec, dict) else getattr(spec, "field", spec)
