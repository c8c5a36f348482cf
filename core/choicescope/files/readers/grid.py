"""Find the table in a grid of cells: its header, its rows of data, and its numbers."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from statistics import median

import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.arrays import Bools, Floats, Ints
from choicescope.errors import InputError
from choicescope.files import names
from choicescope.files.values import Column, is_word, label, number, printable

HEAD = 200
"""The header is looked for in this many rows."""

_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average|median|sd|std|count)\b:?", re.I)


@dataclass(frozen=True, eq=False)
class Sheet:
    """One table of a file. ``headers_above`` counts, for each row, the header's repeats so far."""

    frame: pd.DataFrame
    left_out: dict[str, int]
    headers_above: Ints
    name: str = ""
    notes: tuple[str, ...] = ()


def find_header(rows: Sequence[Sequence[str]]) -> tuple[list[str], int]:
    """The header (empty if there is none), and the position of the first row of data."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise InputError("It is empty.")
    usual = median(len(cells) for cells in filled if cells)
    wide = [i for i, cells in enumerate(filled) if len(cells) >= min(usual, max(2, usual / 2))]
    best, header = (0, 0), None
    for i in wide[:60]:
        text = [cell for cell in filled[i] if is_word(cell)]
        score = (names.telling(text) if text else 0, len(text))
        if score > best and (score[0] >= 2 or 2 * len(text) > len(filled[i])):
            # A word that comes again further down its column is a value, not a name.
            below = [row for row in rows[i + 1 :] if row != rows[i]]
            again = {
                a.strip() for row in below for a, b in zip(rows[i], row, strict=False) if a == b
            }
            if 2 * len(again.intersection(text)) < len(text):
                best, header = score, i
        if score[0] >= 3 and header == i and len(filled[i]) >= usual:
            break
    if header is None:
        return [], next(i for i in wide if not is_word(filled[i][0]) or len(filled[i]) >= usual)
    return list(rows[header]), header + 1


def from_cells(cells: pd.DataFrame) -> Sheet:
    """The table in a spreadsheet's cells."""
    head = cells.head(HEAD).astype(object).fillna("").map(str).to_numpy().tolist()
    header, start = find_header(head)
    body = cells.iloc[start:].set_axis(range(start + 1, len(cells) + 1))
    return tidy(body, header, head[: start - bool(header)])


def from_frame(frame: pd.DataFrame) -> Sheet:
    """The table in a DataFrame, whose named index counts as columns."""
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    named = not isinstance(frame.columns, pd.RangeIndex)
    return tidy(frame.set_axis(range(1, len(frame) + 1)), list(map(str, frame)) if named else [])


def tidy(body: pd.DataFrame, header: list[str], above: Sequence[list[str]] = ()) -> Sheet:
    """Name the columns, leave out the rows that are not data, and read numbers as numbers."""
    limits.check_shape(*body.shape)
    header = [printable(cell) for cell in header] + [""] * (body.shape[1] - len(header))
    body = body.set_axis(distinct(header), axis=1)
    columns = {key: Column(_plain(cells)) for key, cells in body.items()}
    counted = {key: column for key, column in columns.items() if _mostly_numbers(column)}
    filled = sum((column.filled for column in columns.values()), np.zeros(len(body), int))
    numbers = sum((~np.isnan(c.numbers) for c in counted.values()), np.zeros(len(body), int))
    worded = np.any([c.filled & np.isnan(c.numbers) for c in counted.values()], axis=0)
    echoes = [c.among([label(key)]) for key, c in columns.items() if not c.numeric]
    repeated = np.sum(echoes, axis=0) >= np.maximum(2, filled - 1)
    header_cells = [label(key) for key in columns]
    named = sum(c.among(header_cells) for c in columns.values() if not c.numeric)
    if (shuffled := (named >= 2) & worded & (numbers == 0) & ~repeated).any():
        raise InputError(
            f"Row {body.index[shuffled][0]} is a header with its columns in another order. "
            "Give the files that were pasted together as separate files."
        )
    lone = (filled == 1) & (len(columns) > 2)
    if lone.any():  # An aborted trial may hold only its subject, as the other rows do.
        lone &= ~(body.iloc[:, 0].duplicated(keep=False) & body.iloc[:, 0].notna()).to_numpy()
    remarks = (numbers == 0) & (worded | lone) & ~repeated
    for column in (column for column in columns.values() if not column.numeric):
        # People put totals and means under a table. A word that is common is a value.
        rare = [text for text, n in column.counts().items() if n < 5 and _SUMMARY.fullmatch(text)]
        remarks[-5:] |= column.among(rare)[-5:]
    keep = (filled > 0) & ~repeated & ~remarks
    if not keep.any():
        raise InputError("It has no rows of data.")
    frame = pd.DataFrame(
        {
            key: _typed(str(key), column, keep, key in counted)
            for (key, column), given in zip(columns.items(), header, strict=True)
            if given or column.filled[keep].any()
        }
    )
    titles = sum(any(map(str.strip, row)) for row in above) + remarks.sum()
    left_out = {"titles or notes": int(titles), "repeated headers": int(repeated.sum())}
    return Sheet(frame.set_axis(body.index[keep]), left_out, np.cumsum(repeated)[keep])


def distinct(header: Iterable[str]) -> list[str]:
    """A column without a name goes by its position, and a name used again gets a number."""
    taken: dict[str, None] = {}
    for position, given in enumerate(header, 1):
        base = given.lstrip("#% ") or str(position)
        spellings = chain([base], (f"{base}_{n}" for n in count(2)))
        taken[next(name for name in spellings if name not in taken)] = None
    return list(taken)


def _plain(cells: pd.Series) -> pd.Series:
    """Real numbers or text: dates, truth values and nested lists become text."""
    if cells.dtype == object:
        cells = cells.mask(cells.map(lambda cell: isinstance(cell, str) and not cell))
        cells = cells.infer_objects()
    if cells.dtype.kind in "iuf" or isinstance(cells.dtype, pd.StringDtype):
        return cells
    return cells.astype(object).map(str, na_action="ignore").astype(object)


def _mostly_numbers(column: Column) -> bool:
    sample = [] if column.numeric else column.cells[column.filled].head(HEAD).tolist()
    return sum(math.isnan(number(str(cell))) for cell in sample) <= len(sample) / 2


def _typed(name: str, column: Column, keep: Bools, counted: bool) -> Floats | pd.Categorical:
    # Subjects 007 and 7 are two people, and NA may be someone's initials.
    if counted and (column.numeric or not names.SUBJECT.rank(name)):
        numbers = column.numbers[keep]
        if not (column.filled[keep] & np.isnan(numbers)).any():
            return numbers
    codes, distinct = column.distinct  # As categories, text need not be compared again.
    return pd.Categorical.from_codes(codes[keep], distinct.astype(object))
