"""MATLAB files and JSON: nested variables, laid out as a table with a row per trial."""

import io
import math
import struct
import warnings
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.errors import InputError
from choicescope.files import names
from choicescope.files.readers import grid

_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _COLUMN, _PAGE = "cell number", "matrix row or column", "matrix page"


def read_variables(data: bytes) -> dict[str, Any]:
    """Structs become dicts, cell and struct arrays lists, and matrices squeezed arrays.

    A cell array with several rows and columns is an array of objects. What only MATLAB can
    open, such as a function handle, is None.
    """
    if data[512:516] == b"\x89HDF":
        import h5py

        with h5py.File(io.BytesIO(data)) as file:
            variables = _Hdf5().read(file)
    else:
        from scipy.io import loadmat

        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(io.BytesIO(_unpacked(data)))
        variables = {key: _plain(value) for key, value in loaded.items() if key[:2] != "__"}
    if all(value is None for value in variables.values()):
        raise InputError(
            "It holds no arrays, cells or structs. Only MATLAB can open a table object: "
            "export it with writetable(T, 'trials.csv')."
        )
    return variables


def _unpacked(data: bytes) -> bytes:
    """The same file uncompressed, since SciPy would unpack it without any limit."""
    order = "<" if data[126:128] == b"IM" else ">"
    parts, position, total = [data[:128]], 128, 0
    while position < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        part = data[position : position + 8 + size]
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            part = stream.decompress(part[8:], limits.UNPACKED.most + 1 - total)
            limits.UNPACKED.check(total + len(part))
            if not stream.eof:
                raise EOFError
        _check(memoryview(part), order)
        parts.append(part)
        position, total = position + 8 + size, total + len(part)
    return b"".join(parts)


def _check(data: memoryview, order: str) -> list[memoryview | None]:
    """The elements in some data, with None for a matrix.

    SciPy trusts their tags, and a damaged one can crash the whole process.
    """
    elements: list[memoryview | None] = []
    position = 0
    while position < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        start, position = position + 8, position + 8 + size + -size % 8
        if kind >> 16:  # Up to four bytes are kept in the tag itself.
            kind, size, start, position = kind & 0xFFFF, kind >> 16, start - 4, start
        if start + size > len(data) or (kind not in _NUMBERS and kind != _MATRIX):
            raise EOFError
        body = data[start : start + size]
        elements.append(None if kind == _MATRIX else body)
        if kind == _MATRIX and size:
            flags, shape, *rest = _check(body, order)
            bits = struct.unpack_from(f"{order}I", flags or b"")[0]
            form, imaginary = bits & 0xFF, bits >> 11 & 1
            if form <= 3:  # Cells, structs and objects
                limits.check_size(np.frombuffer(shape or b"", f"{order}u4").tolist())
            elif form <= 15 and (None in rest or len(rest) != 2 + 2 * (form == 5) + imaginary):
                raise EOFError
    return elements


def _plain(value: Any) -> Any:
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        structs = [{k: _plain(one[k]) for k in value.dtype.names} for one in value.ravel("F")]
        return structs[0] if len(structs) == 1 else structs
    if value.dtype == object:
        return _cells([_plain(cell) for cell in value.flat], value.shape)
    return _squeezed(value)


def _cells(items: list[Any], shape: tuple[int, ...]) -> Any:
    if sum(length > 1 for length in shape) < 2:
        return items[0] if len(items) == 1 else items
    return np.fromiter(items, object).reshape(shape).squeeze()


def _squeezed(array: np.ndarray) -> Any:
    if array.size == 0 or array.dtype.kind not in "biufU":
        return None
    text = array.item(0)
    if array.size == 1 and isinstance(text, str) and len(text) >= 20 and len(set(text)) <= 5:
        return np.array(list(text))  # A letter for each trial.
    return array.item() if array.size == 1 else array.squeeze()


class _Hdf5:
    """Reads version 7.3, and counts the bytes before it unpacks them."""

    unpacked = 0

    def read(self, node: Any) -> Any:
        import h5py

        kind = node.attrs.get("MATLAB_class", b"")
        if node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs:
            return None
        if isinstance(node, h5py.Group):
            # Links and outside storage would read other files of this computer.
            own = [key for key in node if isinstance(node.get(key, getlink=True), h5py.HardLink)]
            fields = {key: self.read(node[key]) for key in own if not key.startswith("#")}
            return None if "MATLAB_sparse" in node.attrs else fields
        if node.external or node.is_virtual:
            return None
        self.unpacked += 1000 + math.prod(node.shape) * node.dtype.itemsize
        limits.UNPACKED.check(self.unpacked)
        array = node[()].T
        if array.dtype == object:
            return _cells([self.read(node.file[link]) for link in array.flat], array.shape)
        if kind in (b"char", "char"):
            rows = [row.astype("<u2").tobytes().decode("utf-16-le") for row in array]
            array = np.array(rows)
        return _squeezed(array)


def tabulate(variables: Any) -> grid.Sheet:
    """The variables that have a value for each trial, side by side.

    The choices set the layout. Cells of them are subjects, unless their name says runs. A
    matrix of them has a run in each column, and a subject in each page.
    """
    leaves = _leaves(variables, "")
    anchor = _anchor(leaves)
    parts = _parts(leaves, anchor)
    frames = {name: _frame(part, 0) for name, part in parts.items()}
    frame = pd.concat(frames, names=["variable"]).reset_index(0, drop=len(parts) == 1)
    read = {anchor, *parts, *frame.columns, *(name.rpartition("_")[0] for name in frame.columns)}
    unread = [n for n, leaf in leaves.items() if _size(leaf) >= 20 and not read & {n, _last(n)}]
    notes = [f"Variables of another size were not read: {', '.join(unread)}."] if unread else []
    outer: list[str] = [name for name in (_CELL, _PAGE) if name in frame]
    inner = [n for n in frame.columns if n.startswith((_CELL, _COLUMN)) and n not in outer]
    path = names.words(anchor).split()
    if any(names.RUN.rank(word.removesuffix("s")) for word in path) or any(
        names.SUBJECT.rank(_last(name)) == 2 for name in frame.columns
    ):
        outer, inner = [], outer + inner
    short = [_last(name) for name in frame.columns]
    frame = frame.rename(columns=lambda n: _last(n) if short.count(_last(n)) == 1 else n)
    for role, levels in {"subject": outer, "run": inner}.items():
        if levels:
            name = f"{role} number" if role in frame else role
            frame[name] = frame.groupby(levels).ngroup() + 1
            kinds = {"cell or struct" if level.startswith(_CELL) else level for level in levels}
            notes.append(f"Each {' and '.join(sorted(kinds))} was numbered as a {role}.")
    sheet = grid.from_frame(frame.drop(columns=outer + inner))
    return replace(sheet, notes=tuple(notes))


def _parts(leaves: dict[str, Any], anchor: str) -> dict[str, dict[str, Any]]:
    """The structs with the same choices, or the matrices of one width. Most files have one part."""
    field, shape = anchor.partition(".")[2], getattr(leaves[anchor], "shape", ())
    parts: dict[str, dict[str, Any]] = {}
    for name, leaf in leaves.items():
        top, _, rest = name.partition(".")
        if names.CHOICE.rank(_last(anchor)):
            if field and _size(leaves.get(f"{top}.{field}")) >= 10:
                parts.setdefault(top, {})[rest] = leaf
        elif len(shape) == 2 and getattr(leaf, "shape", ())[1:] == shape[1:] and len(leaf) >= 20:
            parts[name] = {name: leaf}
    return parts if len(parts) > 1 else {"": leaves}


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _leaves(value: Any, path: str) -> dict[str, Any]:
    """Arrays, single values, and lists of what is longer than one value, by dotted name."""
    if isinstance(value, np.ndarray) and value.dtype == object and any(map(_long, value.flat)):
        value = value.tolist()
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        records = [item if isinstance(item, dict) else {} for item in value]
        keys = dict.fromkeys(key for record in records for key in record)
        limits.check_shape(len(records), len(keys))
        value = {key: [record.get(key) for record in records] for key in keys}
        if _are_trials(value):
            for key, items in value.items():
                value[key] = np.fromiter((str(x)[:100] if _long(x) else x for x in items), object)
    if isinstance(value, dict):
        parts = (_leaves(item, f"{path}.{key}".lstrip(".")) for key, item in value.items())
        return {name: leaf for part in parts for name, leaf in part.items()}
    if isinstance(value, list) and not any(map(_long, value)):
        value = np.fromiter(value, object)
    return {} if value is None else {path: value}


def _long(value: Any) -> bool:
    return isinstance(value, list | dict | np.ndarray)


def _are_trials(fields: dict[str, list[Any]]) -> bool:
    """Whether records are single trials, though some field may hold a list or a survey."""
    choices = names.CHOICE.plainest(fields)
    return any(2 * sum(map(_long, fields[key])) < len(fields[key]) for key in choices)


def _size(value: Any) -> int:
    return sum(map(_size, value)) if isinstance(value, list) else int(np.size(value))


def _anchor(leaves: dict[str, Any]) -> str:
    """The variable that holds the choices, or failing that the largest."""
    sizes = {name: _size(leaf) for name, leaf in leaves.items() if _long(leaf)}
    if not sizes:
        raise InputError("It holds no variable with a value for each trial.")
    enough = min(20, max(sizes.values()))
    return max(sizes, key=lambda n: (sizes[n] >= enough and names.CHOICE.rank(_last(n)), sizes[n]))


def _frame(leaves: dict[str, Any], depth: int) -> pd.DataFrame:
    name = _anchor(leaves)
    anchor = leaves[name]
    if isinstance(anchor, list):
        limits.SUBJECTS.check(len(anchor))
        parts, rows = {}, 0
        for i, cell in enumerate(anchor):
            if _long(cell):
                own = {key: _item(leaf, i, len(anchor)) for key, leaf in leaves.items()}
                parts[i] = _frame(_leaves(own, ""), depth + 1)
                limits.check_shape(rows := rows + len(parts[i]), parts[i].shape[1])
        level = f"{_CELL} {depth}" if depth else _CELL
        return pd.concat(parts, names=[level]).reset_index(level).reset_index(drop=True)
    arrays = {key: leaf for key, leaf in leaves.items() if isinstance(leaf, np.ndarray)}
    twins = {key: leaf for key, leaf in arrays.items() if leaf.shape == anchor.shape}
    if 1 < anchor.ndim <= 3 and len(twins) > 1 and names.CHOICE.rank(_last(name)):
        columns = _unrolled(twins, anchor.shape)
    elif anchor.ndim > 2:
        raise InputError(f"{name!r} has {anchor.ndim} dimensions. Save a row per trial.")
    elif anchor.ndim == 2 and anchor.dtype == object:
        return grid.from_cells(pd.DataFrame(anchor)).frame
    else:
        columns = _side_by_side(arrays, max(anchor.shape))
    labels = (key for key in leaves if names.SUBJECT.rank(_last(key)) or names.RUN.rank(_last(key)))
    return pd.DataFrame(columns | {key: leaves[key] for key in labels if not _long(leaves[key])})


def _item(leaf: Any, position: int, length: int) -> Any:
    """A cell's own part of a variable. One that all cells share goes to each of them."""
    listed = isinstance(leaf, list) or np.ndim(leaf) == 1
    return leaf[position] if listed and len(leaf) == length else leaf


def _unrolled(matrices: dict[str, np.ndarray], shape: tuple[int, ...]) -> dict[str, Any]:
    """Trials lie along the longest axis, if it is the first or is much the longer."""
    limits.check_shape(math.prod(shape), len(matrices))
    trials = int(np.argmax(shape))
    if trials and 2 * shape[0] > shape[trials]:
        raise InputError(
            f"Its matrices are {' × '.join(map(str, shape))}, so it is unclear which way the "
            "trials run. Save them as vectors, with one more for the run."
        )
    others = [index for axis, index in enumerate(np.indices(shape)) if axis != trials]
    matrices = matrices | dict(zip((_COLUMN, _PAGE), others, strict=False))
    return {key: np.moveaxis(matrix, trials, 0).ravel("F") for key, matrix in matrices.items()}


def _side_by_side(arrays: dict[str, np.ndarray], trials: int) -> dict[str, Any]:
    """Vectors, and the columns of matrices: named by a list of as many words, or numbered."""
    fitting = {key: a for key, a in arrays.items() if a.ndim <= 2 and trials in a.shape}
    limits.check_shape(trials, sum(array.size // max(trials, 1) for array in fitting.values()))
    headers = {
        len(a): [word.strip() for word in a]
        for a in arrays.values()
        if a.ndim == 1 and all(isinstance(word, str) for word in a) and names.telling(a[:99]) >= 2
    }
    columns = {}
    for key, array in fitting.items():
        if array.ndim == 1:
            columns[key] = array
            continue
        matrix = array.T if len(array) == trials else array
        prefix = f"{key}_" if len(fitting) > 1 else ""
        numbered = [f"{prefix}{i + 1}" for i in range(len(matrix))]
        columns |= dict(zip(headers.pop(len(matrix), numbered), matrix, strict=True))
    return columns
