"""The numbers that a figure shows, as a tidy table: a row for each point of each series."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from bokeh.models import GlyphRenderer, MultiLine, Patch, Plot, Text

from choicescope.export import rows_to_csv
from choicescope_app.plots.caption import Columns, caption

Part = dict[str, list[Any]]
Row = dict[str, Any]

# The properties in which glyphs keep a place's two ends, on each axis.
_ENDS = {
    "x": [("x0", "x1"), ("left", "right")],
    "y": [("y0", "y1"), ("y1", "y2"), ("bottom", "top")],
}
# Columns of a source that say which point a row is.
_KEYS = ("subject", "trial", "response")
_MEASURES = {"y", "y low", "y high", "shade"}


def as_csv(figure: Plot) -> str:
    """`points`, with columns named for the axes and the shading, and categories in words."""
    rows, about = points(figure), caption(figure)
    shade = next(filter(None, map(_shade_name, figure.renderers)), "value")
    x = _name_axis(rows, "x", about.x or figure.xaxis[-1].axis_label or "x", about.error)
    y = _name_axis(rows, "y", about.y or figure.yaxis[-1].axis_label or "y", about.error)
    constants = about.constants()
    for row in rows:
        row |= constants
        if about.error and "95%" not in row["series"] and "y low" in row:
            row["y −"], row["y +"] = row.pop("y low"), row.pop("y high", None)
    headings = {key: key for key in ("series", *constants, *_KEYS)}
    headings |= x | y | {"shade": shade, "note": "note"}
    used = [key for key in headings if any(key in row for row in rows)]
    return rows_to_csv([headings[key] for key in used], [[*map(row.get, used)] for row in rows])


def _name_axis(rows: list[Row], axis: str, columns: Columns, error: str) -> dict[str, str]:
    """The heading of each of an axis's keys. Categories are added to the rows, in words."""
    if isinstance(columns, str):
        ends = {"−": f"− {error}", "+": f"+ {error}", "low": "95% low", "high": "95% high"}
        return {axis: columns} | {f"{axis} {k}": f"{columns} {end}" for k, end in ends.items()}
    for heading, words in columns.items():
        for row in rows:
            if axis in row:
                row[f"{axis}: {heading}"] = _nearest(words, row[axis])
    return {f"{axis}: {heading}": heading for heading in columns}


def _nearest(words: Mapping[float, str], place: float) -> str:
    return words[min(words, key=lambda known: abs(known - place))]


def points(figure: Plot) -> list[Row]:
    """What the visible glyphs show, without the words written among them.

    A series' line, markers and bars share their rows, in which the bars' ends are "y low" and
    "y high". Where a column holds places on a warped axis, its twin ``NAME_value`` is given.
    """
    parts: list[Part] = []
    for renderer in figure.renderers:
        if not renderer.visible or isinstance(renderer.glyph, Text) or "outline" in renderer.tags:
            continue
        for part in _parts(renderer):
            if same := next((other for other in parts if _agree(part, other)), None):
                same.update(part)
            elif part:
                parts.append(part)
    return [row for part in parts for row in _rows(part)]


def _agree(one: Part, other: Part) -> bool:
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[key] == other[key] for key in shared)


def _rows(part: Part) -> Iterator[Row]:
    """All but the blank points, which break a line."""
    lines = zip(*part.values(), strict=True)
    # A curve that is cut off at the frame repeats its ends. Points with notes are each someone's.
    for cells in lines if "note" in part else dict.fromkeys(lines):
        row = {key: cell for key, cell in zip(part, cells, strict=True) if cell not in (None, "")}
        placed = "x" in row or "x" not in part
        if placed and (_MEASURES & row.keys() or not _MEASURES & part.keys()):
            yield row


def _parts(renderer: GlyphRenderer) -> Iterator[Part]:
    """A glyph's columns. Each line of several is a part of its own."""
    data, glyph = renderer.data_source.data, renderer.glyph
    kept = {key: data[key] for key in _KEYS if key in data}
    if "label" in data:
        kept["note"] = data["label"]
    if isinstance(glyph, MultiLine):
        found = [
            {"x": x, "y": y} | {key: [column[i]] * len(x) for key, column in kept.items()}
            for i, (x, y) in enumerate(zip(data["xs"], data["ys"], strict=True))
        ]
    elif isinstance(glyph, Patch):
        # A band, drawn out along one edge and back along the other.
        (x, _), (out, back) = np.reshape([data["x"], data["y"]], (2, 2, -1))
        low, high = np.sort([out, back[::-1]], axis=0)
        found = [{"x": x, "y low": low, "y high": high}]
    else:
        drawn = _places(renderer, "x") | _places(renderer, "y")
        if _shade_name(renderer):
            drawn["shade"] = _column(renderer, "fill_color")
        found = [drawn | kept] if drawn else []
    for columns in found:
        part = {key: [*map(_cell, column)] for key, column in columns.items()}
        yield part | {"series": [renderer.name] * len(next(iter(part.values())))}


def _places(renderer: GlyphRenderer, axis: str) -> dict[str, Any]:
    """Where each point is on an axis or, for a bar or a band, where it ends."""
    for names in _ENDS[axis]:
        low, high = (_column(renderer, name) for name in names)
        if low is None or high is None:
            continue
        if np.array_equal(low, high, equal_nan=np.asarray(low).dtype.kind == "f"):
            return {axis: low}
        if "left" in names or _shade_name(renderer):
            middle = (np.asarray(low) + high) / 2
            return {axis: renderer.data_source.data.get(f"{axis}_value", middle)}
        if "bottom" in names and not np.any(low):
            return {axis: high}
        return {f"{axis} low": low, f"{axis} high": high}
    singles = (_column(renderer, name) for name in (("x",) if axis == "x" else ("y", "top")))
    return next(({axis: column} for column in singles if column is not None), {})


def _column(renderer: GlyphRenderer, name: str) -> Any:
    """The column that a property reads, in whichever way Bokeh lets that be written."""
    spec, data = getattr(renderer.glyph, name, None), renderer.data_source.data
    field = spec.get("field") if isinstance(spec, dict) else getattr(spec, "field", spec)
    return data.get(f"{field}_value", data.get(field))


def _shade_name(renderer: GlyphRenderer) -> str | None:
    """What a glyph's colour stands for, which is the name of its colour mapper."""
    colours = getattr(getattr(renderer.glyph, "fill_color", None), "transform", None)
    return getattr(colours, "name", None)


def _cell(value: Any) -> Any:
    """None for a blank, and no more digits than a live plot's float32 holds."""
    if isinstance(value, str) or value is None:
        return value
    if math.isnan(value):
        return None
    return int(value) if float(value).is_integer() else float(f"{value:.7g}")
