"""Delimited text, in any usual encoding, separator and decimal mark, and Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.errors import InputError
from choicescope.files import names
from choicescope.files.readers import grid
from choicescope.files.values import is_word

_ALIGNED = r"\s+"
# In order of trust: a comma may be a decimal mark, and a space may be part of a cell.
_SEPARATORS = ("\t", ";", "|", ",", " ", _ALIGNED)
_SAMPLE = 2_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

# One cell of a jsPsych file can hold a whole page of HTML.
csv.field_size_limit(max(csv.field_size_limit(), _SAMPLE))


def decode(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=limits.UNPACKED.most, include_encodings=_ENCODINGS)
    text = data.decode(found["encoding"] or "utf-8", "backslashreplace")
    if "\0" in text:
        raise InputError("It is not text, an Excel workbook or a MATLAB file. Save it as CSV.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_delimited(text: str) -> grid.Sheet:
    sample = text[:_SAMPLE]
    separator = _separator(sample)
    rows, ends = _rows(sample, separator)
    limits.check_shape(text.count("\n") - grid.HEAD, max(map(len, rows), default=0) - 1)
    header, start = grid.find_header(rows)
    data = [row for row in rows[start:] if row]
    if header and separator != "," and _has_row_names(header, data):
        header = ["", *header]
    width = max(map(len, [header, *data]))
    skipped = ends[start - 1] if start else 0
    body = _parse(text.split("\n", skipped)[-1], separator, header, data, width, skipped)
    # Cells that slid into the next column would still look like data.
    if separator == _ALIGNED:
        counts = body.notna().sum(axis=1)
        short = counts.between(1, (len(header) or counts.median()) - 1)
        alike = (counts >= 2) & body[0].isin(body[0][~short])
        if (slid := short & (alike | pd.to_numeric(body[0], errors="coerce").notna())).any():
            raise _uneven(body.index[slid][0], "fewer")
    spilled = body[0][body.iloc[:, len(header) or width :].notna().any(axis=1)].astype(str)
    if len(spilled := spilled[~spilled.str.startswith("#")]):
        raise _uneven(spilled.index[0], "more")
    return grid.tidy(body, header, rows[: start - bool(header)])


def _rows(sample: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    aligned = separator == _ALIGNED
    lines = (" ".join(line.split()) if aligned else line for line in io.StringIO(sample))
    delimiter = " " if aligned else separator
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows = [(row, reader.line_num) for row in islice(reader, grid.HEAD)]
    return [row for row, _ in rows], [end for _, end in rows]


def _separator(sample: str) -> str:
    """Of those that split nearly all rows, the one that finds a header, or the most trusted."""
    unquoted = re.sub(r'"[^"]*"', "x", sample)
    fitting = {}
    for separator in _SEPARATORS:
        rows = [row for row in _rows(unquoted, separator)[0] if any(row) and row[0][:1] != "#"]
        widths = [len(row) for row in rows[len(rows) // 3 :]]
        if separator == " " and (len(set(widths)) > 1 or not all(row[0] for row in rows)):
            continue  # These blanks line columns up, and mark no empty cells.
        if sum(width > 1 for width in widths) > 0.7 * len(widths):
            fitting[separator] = names.telling(grid.find_header(_rows(sample, separator)[0])[0])
    return max(fitting, key=lambda separator: fitting[separator], default=",")


def _has_row_names(header: list[str], data: list[list[str]]) -> bool:
    """R starts each row with its name, and gives that column no header."""
    return (
        all(len(row) == len(header) + 1 for row in data)
        and any(row[-1] for row in data)
        and len({row[0] for row in data}) == len(data)
    )


def _parse(
    text: str, separator: str, header: list[str], data: list[list[str]], width: int, skipped: int
) -> pd.DataFrame:
    decimal_comma = re.compile(r"\s*-?(0,\d+|\d+,(\d\d?|\d{4,}))\s*")
    commas = separator != "," and any(decimal_comma.fullmatch(c) for row in data for c in row)
    verbatim = [i for i, name in enumerate(header) if names.SUBJECT.rank(name)]
    # Only a shortcut: other spellings of a miss are found later, more slowly.
    empty = [""] if separator == _ALIGNED else ["", "NA", "NaN", "nan", "n/a", "None", "null"]
    # Among words, "None" may be a condition.
    worded = {*verbatim, *(i for row in data[:50] for i, cell in enumerate(row) if is_word(cell))}
    gaps: dict[Any, list[str]] = {i: [""] if i in worded else empty for i in range(width)}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                names=range(width),
                decimal="," if commas else ".",
                dtype=dict.fromkeys(verbatim, str),
                na_values=gaps,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=separator != " ",
            )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _uneven(skipped + int(line[1]), "more") from None
        raise InputError("A quotation mark is never closed. Is the file cut short?") from None
    return body.set_axis(range(skipped + 1, skipped + 1 + len(body)))


def _uneven(row: int, amount: str) -> InputError:
    return InputError(
        f"Row {row} has {amount} cells than the table has columns, so it is unclear which is "
        "which. Save it with a separator, such as a tab, that no cell holds and that marks "
        "empty cells."
    )


def read_workbook(data: bytes) -> list[grid.Sheet]:
    """The sheet that looks most like trials, and any others with the same columns."""
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        _check_archive(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, rows = [], 0
    for name in book.sheet_names:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        limits.check_shape(rows := rows + len(cells), len(cells[0]) if cells else 0)
        with suppress(InputError):  # A sheet of notes or a chart holds no table.
            sheets.append(replace(grid.from_cells(pd.DataFrame(cells, dtype=object)), name=name))
    if not sheets:
        raise InputError("None of its sheets has rows of data.")
    longest = max(len(sheet.frame) for sheet in sheets)
    best = max(
        (sheet for sheet in sheets if len(sheet.frame) >= min(longest, 20)),
        key=lambda sheet: (names.telling(sheet.frame.columns), len(sheet.frame)),
    )
    alike = [s for s in sheets if 2 * len(set(s.frame) & set(best.frame)) > best.frame.shape[1]]
    if others := [repr(sheet.name) for sheet in sheets if sheet not in alike]:
        note = f"Sheets with other columns were not read: {', '.join(others)}."
        alike[0] = replace(alike[0], notes=(note,))
    return alike


def _check_archive(archive: zipfile.ZipFile) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("It is an archive, but no .xlsx workbook. Unpack it, or save it as CSV.")
    limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        # The reader sets aside memory for every cell up to the furthest one.
        xml = archive.read(name)
        letters = set(re.findall(rb' r="([A-Z]+)\d+"[^>/]*>', xml))
        rows = max(map(int, re.findall(rb'row r="(\d+)"[^>/]*>(?!</)', xml)), default=0)
        columns = [np.polyval([c - ord("@") for c in word[:5]], 26) for word in letters]
        limits.check_shape(rows, int(max(columns, default=0)))
