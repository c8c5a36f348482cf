"""From the bytes of a user's file to trials.

``readers`` turn each format into rows and columns, and ``table`` joins the files. ``infer`` finds
the ``mapping``, which says what the columns mean, or else asks. ``measures`` applies the mapping,
``copies`` finds repeated rows, ``lags`` keeps each trial's distance from the last, and ``trials``
builds the result. ``names`` and ``values`` know how people write headers and cells.
"""

from typing import NamedTuple


class File(NamedTuple):
    """A file in memory, such as an upload. Its name may name the subject, but never the format."""

    name: str
    data: bytes
