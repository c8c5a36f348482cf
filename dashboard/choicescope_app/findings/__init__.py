"""Results as sentences, tables and figures, written once for the page, the report and the terminal.

A model family is presented by the module here that has its name, or else by `generic`. The terminal
loads no plotting library, so a finding imports one only when its figures are asked for.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pandas as pd

from choicescope.batch import Progress, unwatched
from choicescope.families import Family
from choicescope.parameters import BaseModel, number
from choicescope.results import Result

if TYPE_CHECKING:
    from bokeh.models import Plot

Cell: TypeAlias = str | tuple[str, ...]
"""Plain text. The second column may hold phrases instead, between which a line can break."""

SMALLEST_P = 1e-4


@dataclass(frozen=True, eq=False)
class Table:
    """Formatted cells, by heading. ``models`` gives each row a swatch, in column ``swatch_in``."""

    rows: Sequence[Mapping[str, Cell]]
    models: Sequence[BaseModel | None] = ()
    highlight: int | None = None
    swatch_in: int = 0

    @classmethod
    def of(cls, values: pd.DataFrame) -> Self:
        """A tidy table under its own column names, with three significant digits."""
        return cls(
            [
                {str(k): number(v) if isinstance(v, float) else str(v) for k, v in row.items()}
                for row in values.to_dict("records")
            ]
        )


@dataclass(frozen=True, eq=False)
class Finding:
    """A sentence, and the tables and figures behind it.

    Attributes
    ----------
    sentence
        Plain text, in which a blank line starts a paragraph.
    notes, cautions
        Plain text under the tables. A caution stands out.
    figures
        Makes new figures at each call. It may import HoloViews, so a page calls it in a job.
    caption
        Explains the figures, so the terminal leaves it out. It may be `Markup`.
    columns, height
        The tables take the first cell of a grid, and each figure another, this many pixels high.
    """

    title: str
    sentence: str = ""
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()
    figures: Callable[[], Sequence["Plot"]] = tuple
    caption: str = ""
    columns: int = 1
    height: int = 0


def always(_: Result) -> bool:
    return True


def several(result: Result) -> bool:
    return len(result.subjects) > 1


@dataclass(frozen=True, eq=False)
class Topic:
    """A tab of the Fit page and a part of the report or, without a label, of the terminal alone.

    Attributes
    ----------
    work
        Gives the findings, from the result, the subject if ``per_subject``, and a progress.
    doing
        What the page says while it works.
    offered
        Whether a result has this topic.
    flag
        The option with which `choicescope fit` prints it, or None for never. One subject needs no
        "full". With "" it always comes straight after the verdict.
    """

    name: str
    work: Callable[..., Iterable[Finding]]
    label: str = ""
    doing: str = "Working"
    per_subject: bool = False
    offered: Callable[[Result], bool] = always
    flag: str | None = None

    def findings(
        self, result: Result, subject: str = "", progress: Progress = unwatched
    ) -> list[Finding]:
        if self.per_subject:
            return list(self.work(result, result.subjects[subject], progress))
        return list(self.work(result, progress))


@dataclass(frozen=True, eq=False)
class Presentation:
    """How a family's results are shown.

    Attributes
    ----------
    methods
        Takes the result, and whether any subject is shown in detail.
    every_subject
        A row for each subject of a group.
    refused
        The options of the commands that this family has no use for.
    options_of
        The keywords that a result was fitted with, if the Fit page's options apply to this family.
    """

    topics: Sequence[Topic]
    methods: Callable[[Result, bool], Finding]
    every_subject: Callable[[Result], Table]
    refused: tuple[str, ...] = ()
    options_of: Callable[[Result], dict[str, Any]] | None = None


def presentation(family: Family) -> Presentation:
    module = f"{__name__}.{family.name}"
    return import_module(module if find_spec(module) else f"{__name__}.generic").PRESENTATION


def topics(result: Result) -> dict[str, Topic]:
    """What the page and the report show of this result, in order and by name."""
    every = presentation(result.family).topics
    return {topic.name: topic for topic in every if topic.label and topic.offered(result)}


def plain_note(result: Result) -> list[str]:
    """The line that says that a result is plain, if it is."""
    if not result.plain:
        return []
    return ["These are plain fits: nothing was added for bias, lapses, choice history or drift."]


def paragraphs(parts: Iterable[Iterable[str]]) -> str:
    """A paragraph for each part that has any sentences."""
    return "\n\n".join(filter(None, map(" ".join, parts)))


def decimal(value: float, places: int = 1) -> str:
    """A fixed number of decimals, with a true minus. Nothing for a missing value."""
    return "" if math.isnan(value) else f"{value:z.{places}f}".replace("-", "−")


def p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return f"< {SMALLEST_P:g}" if p < SMALLEST_P else number(p, 2)
