"""Any number of files as one table, whose columns have no meaning yet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.arrays import Bools, Ints
from choicescope.errors import InputError, unknown
from choicescope.files import File
from choicescope.files.mapping import Mapping
from choicescope.files.readers import grid, read_sheets
from choicescope.files.values import Column, label, printable

Source: TypeAlias = str | PurePath | File | pd.DataFrame


class Match(NamedTuple):
    """``COL``, ``COL=VALUE`` or ``COL!=VALUE``, taken apart."""

    column: str
    value: str | None = None
    negated: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of all files, indexed by their number in the file. A DataFrame is no named file.

    ``sheet`` is each row's position among ``sheets``, the short names of files and worksheets.
    ``stretch`` changes with the sheet and at a repeated header. Of several sheets,
    ``file_column`` names each row's. ``left_out`` counts the rows that were not data, by reason.
    """

    frame: pd.DataFrame
    files: tuple[str, ...]
    sheets: tuple[str, ...]
    sheet: Ints
    stretch: Ints
    file_column: str | None
    left_out: dict[str, int]
    notes: tuple[str, ...]
    _columns: dict[str, Column] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> Column:
        name = self.resolve(name)
        if name not in self._columns:
            self._columns[name] = Column(self.frame[name])
        return self._columns[name]

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def used(self, mapping: Mapping) -> set[str]:
        """The columns that have a role, apart from those that mark runs or rows."""
        roles = replace(mapping, rt_unit=None, trial=None, copies=None).given.values()
        return {self.match(text).column for text in roles if isinstance(text, str) and text}

    def resolve(self, name: str) -> str:
        """The column that a user means, who need not mind its case."""
        if name in self.frame:
            return name
        alike = [own for own in self.names if own.casefold() == name.strip().casefold()]
        if len(alike) != 1:
            raise unknown("column", name, self.names[:100])
        return alike[0]

    def match(self, text: str) -> Match:
        """Take ``COL=VALUE`` apart, though either may hold an equals sign."""
        if text in self.frame or "=" not in text:
            return Match(self.resolve(text))
        signs = list(re.finditer("!?=", text))
        sign = next((sign for sign in signs if text[: sign.start()] in self.frame), signs[0])
        return Match(self.resolve(text[: sign.start()]), label(text[sign.end() :]), sign[0] != "=")

    def meets(self, condition: str) -> Bools:
        column, value, negated = self.match(condition)
        return self[column].filled if value is None else self[column].among([value]) != negated

    def take(self, rows: Bools | Ints) -> "Table":
        if (rows := np.arange(len(self))[rows]).size == len(self):
            return self
        frame, sheet, stretch = self.frame.iloc[rows], self.sheet[rows], self.stretch[rows]
        return replace(self, frame=frame, sheet=sheet, stretch=stretch, _columns={})

    def refuse(self, rows: Bools, column: str, problem: str) -> None:
        """Stop at the first of these rows, if there is any, and say where it is."""
        if rows.any():
            first = int(rows.argmax())
            cell = self[column].cells.iloc[first]
            value = "nothing" if pd.isna(cell) else repr(printable(cell)[:40])
            file = f" of {self.sheets[self.sheet[first]]!r}" if len(self.sheets) > 1 else ""
            raise InputError(
                f"Row {self.frame.index[first]}{file} has {value} in {column!r}, {problem}"
            )


def read_table(source: Source | Sequence[Source]) -> Table:
    """The sources' rows one after another, without titles, totals and repeated headers."""
    sources = [source] if isinstance(source, Source) else list(source)
    if not sources:
        raise InputError("There is no file to read.")
    limits.BYTES.check(sum(map(_size, sources)))
    sheets: list[grid.Sheet] = []
    seen: dict[bytes, str] = {}
    spelling: dict[str, str] = {}  # A column's name may differ in case from file to file.
    for position, one in enumerate(sources, 1):
        if isinstance(one, pd.DataFrame):
            found = [replace(grid.from_frame(one), name=str(position))]
        else:
            found = _read(load(one), seen, len(sources))
        for sheet in found:
            own = [spelling.setdefault(name.casefold(), name) for name in sheet.frame.columns]
            frame = sheet.frame.set_axis(own, axis=1) if len(set(own)) == len(own) else sheet.frame
            sheets.append(replace(sheet, frame=frame))
        limits.check_shape(sum(len(sheet.frame) for sheet in sheets), len(spelling))
    return _joined(sheets, tuple(seen.values()))


def _size(source: Source) -> int:
    if isinstance(source, str | PurePath) and Path(source).is_file():
        return Path(source).stat().st_size
    return len(source.data) if isinstance(source, File) else 0


def load(source: str | PurePath | File) -> File:
    """A file in memory, if it is within the limit. A pipe does not tell its size beforehand."""
    if not isinstance(source, File):
        try:
            with Path(source).open("rb") as stream:
                source = File(str(Path(source)), stream.read(limits.BYTES.most + 1))
        except OSError as error:
            raise InputError(f"Cannot read {source}. {error.strerror}.") from None
    limits.BYTES.check(len(source.data))
    return source


def _read(file: File, seen: dict[bytes, str], files: int) -> list[grid.Sheet]:
    name = printable(file.name)
    try:
        if file.data in seen:
            raise InputError(f"It is a copy of {seen[file.data]}. Give each file once.")
        seen[file.data] = file.name
        sheets = read_sheets(file.data)
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    stem = PurePath(name.removesuffix(".gz")).stem
    if len(sheets) == 1:
        return [replace(sheets[0], name=stem)]
    prefix = f"{stem} " if files > 1 else ""
    return [replace(sheet, name=prefix + printable(sheet.name)) for sheet in sheets]


def _joined(sheets: list[grid.Sheet], files: tuple[str, ...]) -> Table:
    stems = [sheet.name for sheet in sheets]
    if len(set(stems)) < len(stems) == len(files):  # Their folders may tell them apart.
        folders = [printable(PurePath(file).parent.name) for file in files]
        stems = [f"{folder} {stem}".strip() for folder, stem in zip(folders, stems, strict=True)]
    titles = tuple(grid.distinct(stems))
    position = np.repeat(np.arange(len(sheets)), [len(sheet.frame) for sheet in sheets])
    frame, file_column = pd.concat([sheet.frame for sheet in sheets]), None
    if len(sheets) > 1:
        file_column = grid.distinct([*map(str.casefold, frame.columns), "file"])[-1]
        frame = frame.assign(**{file_column: np.array(titles, object)[position]})
    left_out = sum((Counter(sheet.left_out) for sheet in sheets), Counter())
    notes = tuple(dict.fromkeys(note for sheet in sheets for note in sheet.notes))
    pasted = np.concatenate([sheet.headers_above for sheet in sheets])
    stretch = pasted * len(sheets) + position
    return Table(frame, files, titles, position, stretch, file_column, dict(left_out), notes)
