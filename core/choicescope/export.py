"""What users take away, as text: strict JSON, CSV that a spreadsheet cannot run, and HTML."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet reads as a formula. A signed number is none.
_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?\d+\.?\d*$)"


def to_json(document: Any) -> str:
    """Strict JSON, with "inf" for an infinite value and null for an undetermined one."""
    return json.dumps(_plain(document), allow_nan=False, indent=1)


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case None | str() | int() | float():
            return value
    # A spreadsheet's cell may hold a date, or pandas's own missing value.
    return None if pd.isna(value) else str(value)


def numbers(values: Mapping[str, float | str | None]) -> dict[str, float]:
    """With ∞ for "inf" and NaN for null, which undoes `to_json`."""
    return {name: math.nan if value is None else float(value) for name, value in values.items()}


def to_csv(table: "pd.DataFrame", separator: str = ",", missing: str = "") -> str:
    """CSV in which text that looks like a formula starts with an apostrophe."""
    safe = table.rename(columns=dict(zip(table, _inert(table.columns.to_series()), strict=True)))
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = _inert(safe[name])
    return safe.to_csv(index=False, sep=separator, na_rep=missing, lineterminator="\n")


def _inert(text: "pd.Series") -> "pd.Series":
    return text.astype("string[python]").str.replace(_FORMULA, "'", regex=True)


def rows_to_csv(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """As `to_csv`, for a small table that must do without pandas."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in [columns, *rows])
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return re.sub(_FORMULA, "'", value)
    return "" if value is None or math.isnan(value) else str(value)


def html(*parts: "str | pd.DataFrame") -> str:
    """Sentences and tables, with all text escaped. A long table shows its head and tail."""
    return "\n".join(
        f"<p>{escape(part)}</p>"
        if isinstance(part, str)
        else part.to_html(index=False, na_rep="", float_format="{:.6g}".format, max_rows=40)
        for part in parts
    )
