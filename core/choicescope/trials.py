"""The project's own table of trials, which every file becomes and every fit reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, Ints
from choicescope.errors import InputError, unknown
from choicescope.subject import Subject
from choicescope.words import counted, tallied

# A cued task's optional columns: when the signal starts, stops and starts again.
ONSETS = ("signal1_onset", "noise2_onset", "signal2_onset")
# The optional column for choices that later trials remember, but that no fit scores.
UNSCORED = "unscored_choice"
ABSENT = "not in the file"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the import understood. All of it is plain text, and some of it is the user's.

    Attributes
    ----------
    meanings
        For each role, such as "stimulus", where it came from.
    left_out, unscored
        By reason, the rows that are no trials, and the trials that are only history.
    notes, cautions
        What the import took for granted, and what it found suspect.
    command, python
        What repeats the import. A DataFrame has no command.
    put_back
        The positions of trials that only keep the lags true: those that the file lacks, and
        those that a condition left out.
    set_aside
        For each subject who is not to be fitted, the reason.
    """

    files: tuple[str, ...]
    meanings: dict[str, str]
    subjects: int
    runs: int
    trials: int
    left_out: dict[str, int]
    unscored: dict[str, int]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    command: str
    python: str
    put_back: tuple[int, ...] = field(default=(), repr=False)
    set_aside: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> str:
        return f"{counted(self.trials, 'trial')} of {counted(self.subjects, 'subject')}"

    @property
    def counts(self) -> list[str]:
        """Sentences that account for every row."""
        kept = self.trials - self.unscored.get(ABSENT, 0)
        rows = counted(kept + sum(self.left_out.values()), "row")
        kinds = {"complete": self.trials - sum(self.unscored.values())} | self.unscored
        lines = [
            f"Read {rows}, and kept {self.size} in {counted(self.runs, 'run')}.",
            f"Trials: {tallied(kinds)}.",
        ]
        return [*lines, f"Left out: {tallied(self.left_out)}."] if self.left_out else lines

    def __str__(self) -> str:
        meanings = (f"  {role}: {text}" for role, text in self.meanings.items())
        return "\n".join([*self.counts, *meanings, *self.notes, *self.cautions])


@dataclass(frozen=True, eq=False)
class Trials:
    """Trials of any number of subjects.

    Attributes
    ----------
    table
        A row per trial, with ``subject`` (text), ``run``, ``stimulus``, ``choice``, ``rt`` and,
        where feedback is known, ``rewarded``. The choices of excluded trials are in
        ``unscored_choice``. A cued task has ``cue``, ``congruent``, ``coherence`` and ``correct``
        in place of ``stimulus`` and ``choice``.
    extras
        The source's other columns, such as pupil size, row for row with ``table``.
    source
        How the trials were read, unless they were simulated.
    """

    table: pd.DataFrame
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
    source: Reading | None = None

    @property
    def cued(self) -> bool:
        """Whether this is a cued task, for the accumulator."""
        return "cue" in self.table

    @cached_property
    def rows(self) -> dict[str, Ints]:
        """Each subject's row positions, with subjects ordered by their first row."""
        groups = self.table.groupby("subject", sort=False, observed=True).indices
        ordered = sorted(groups.items(), key=lambda group: group[1][0])
        return {str(name): np.asarray(rows) for name, rows in ordered}

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """Each subject's trials as arrays."""
        run = pd.factorize(self.table["run"])[0]
        columns = self.table.reindex(columns=["stimulus", "choice", "rt", "rewarded", UNSCORED])
        values = columns.to_numpy(float).T
        return {
            name: Subject(name, _stretches(run[rows]), *values[:, rows])
            for name, rows in self.rows.items()
        }

    def column(self, name: str) -> Floats:
        """Read a column of numbers: a spare one, such as pupil size, or "rt".

        Parameters
        ----------
        name
            As in the file.

        Returns
        -------
        ndarray of shape (trials,)
            Row for row with ``table``, and NaN where a cell is empty.
        """
        from choicescope.files.values import Column  # Only a rare fit needs the file readers.

        if name not in self.extras:
            if name == "rt" and "rt" in self.table:
                return self.table[name].to_numpy(float)
            has_rt = "rt" in self.table and self.table["rt"].notna().any()
            if known := [*self.extras.columns, *(["rt"] if has_rt else [])]:
                raise unknown("spare column", name, known)
            raise InputError(f"There is no column {name!r}. Add it to the file of trials.")
        column = Column(self.extras[name])
        if (column.filled & np.isnan(column.numbers)).any() or not column.filled.any():
            raise InputError(
                f"The column {name!r} must hold numbers, with missing ones left empty."
            )
        return column.numbers

    def levels(self, name: str) -> "pd.Categorical[str]":
        """Read a spare column of conditions or groups, or "run".

        Parameters
        ----------
        name
            As in the file.

        Returns
        -------
        Categorical
            Text, row for row with ``table``, and missing where a cell is empty. The categories
            are sorted, by value if all are numbers. Spellings that differ in case are one.
        """
        from choicescope.files.values import label, number, printable

        columns = {"run": self.table["run"], **self.extras}
        if not isinstance(name, str):
            raise InputError("Name one column. To cross two, join them in a new column.")
        if name not in columns:
            raise unknown("spare column", name, columns)
        codes, distinct = pd.factorize(columns[name])
        spellings: dict[str, str] = {}
        texts = []
        for text in map(printable, distinct):
            # "none" is no answer in a column of choices, but it is a dose or a cue here.
            key = label(text) or ("none" if text.casefold() == "none" else "")
            texts.append(spellings.setdefault(key, text if np.isnan(number(key)) else key))
        found = [text for key, text in spellings.items() if key]
        ordered = sorted(found, key=str if np.isnan([*map(number, found)]).any() else number)
        places = pd.Index(ordered).get_indexer(pd.Index([*texts, ""]))
        return pd.Categorical.from_codes(places[codes], pd.Index(ordered))

    @cached_property
    def constants(self) -> pd.DataFrame:
        """The spare columns that keep one value within each subject, with a row per subject."""
        if self.extras.empty:
            return pd.DataFrame(index=list(self.rows))
        by_subject = self.extras.groupby(self.table["subject"].astype(str).to_numpy(), sort=False)
        return by_subject.first().loc[:, by_subject.nunique().max() == 1]

    def subjects_with(self, columns: Iterable[str]) -> dict[str, Subject]:
        """Give each subject's trials as arrays, with some spare columns.

        Parameters
        ----------
        columns
            Names that `column` takes.

        Returns
        -------
        dict of str to Subject
        """
        values = {name: self.column(name) for name in dict.fromkeys(columns)}
        return {
            name: replace(subject, extras={key: v[self.rows[name]] for key, v in values.items()})
            for name, subject in self.subjects.items()
        }


def _stretches(labels: Ints) -> Ints:
    """Number the stretches of equal labels from 1, so that a label used again starts a new run."""
    return 1 + np.cumsum(np.diff(labels, prepend=labels[:1]) != 0)
