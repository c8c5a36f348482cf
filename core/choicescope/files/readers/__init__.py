"""Tell a file's format from its first bytes, never from its name, and read its tables."""

import gzip
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from choicescope import limits
from choicescope.errors import InputError
from choicescope.files.readers import grid, nested, spreadsheet

_EXPORT = "Export a table with a row per trial, as CSV."
_REFUSED = {
    rb"(?s)\x80[\x02-\x05]|\x93NUMPY|PK\x03\x04.*\.npy|\(dp\d|\(lp\d|ccopy_reg": (
        f"It is a pickle or a NumPy archive, and opening a pickle can run code. {_EXPORT} "
        "PsychoPy saves one beside each .psydat file."
    ),
    rb"# Created by Octave": "It is in Octave's own format. Save it with save('-v7', ...).",
    rb"(?i)\s*(<!doctype|<html|<\?xml|\{\\rtf|%PDF)": f"It is a web page or a document. {_EXPORT}",
    rb"version https://git-lfs|(\.\./)*\.git/annex|/annex/objects": (
        "It is only a Git pointer to the data. Download the file itself."
    ),
}


def read_sheets(data: bytes) -> list[grid.Sheet]:
    """The tables in a file: one, or for a workbook perhaps several."""
    if data.startswith(b"\x1f\x8b"):
        with _intact("gzip file"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED.most + 1)
        limits.UNPACKED.check(len(data))
    for start, reason in _REFUSED.items():
        if re.match(start, data[:200]):
            raise InputError(reason)
    if re.match(rb"MATLAB \d\.\d MAT-file", data):
        with _intact("MATLAB file"):
            return [nested.tabulate(nested.read_variables(data))]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with _intact("Excel workbook"):
            return spreadsheet.read_workbook(data)
    content = spreadsheet.decode(data)
    if content.lstrip().startswith("*** Header Start ***"):
        raise InputError("It is E-Prime's raw log. Export its .edat file as text with E-DataAid.")
    if re.match(r'\s*(\[\s*)?\{\s*"', content):
        with _intact("JSON file"):
            # JATOS saves a document on each line, one for each subject.
            documents = json.loads("[" + re.sub(r"(?<=[\]}])\n+(?=[\[{])", ",", content) + "]")
            return [nested.tabulate(documents if len(documents) > 1 else documents[0])]
    return [spreadsheet.read_delimited(content)]


@contextmanager
def _intact(kind: str) -> Iterator[None]:
    """Readers raise errors of every type on a damaged file, and Rust's panic is no Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"This {kind} is damaged, cut short or protected. Save it again, or export it as CSV."
        ) from error
