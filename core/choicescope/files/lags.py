"""Keep each trial at its true distance from those before it, whatever became of their rows."""

import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.arrays import Bools, Floats, Ints
from choicescope.files import measures
from choicescope.files.mapping import Mapping
from choicescope.files.table import Table

SPAN = 9  # No model looks further back.


def aborted(table: Table, mapping: Mapping, empty: Bools) -> Bools:
    """Of the rows with no stimulus and no choice, those that were trials, and no other screens."""
    if not 0 < empty.mean() < 0.45:  # Screens that come with every trial are half of all rows.
        return np.zeros_like(empty)
    screens = np.zeros_like(empty)  # They hold what no trial does, such as words of their own.
    for column in (table[name] for name in table.names):
        if (column.few and not column.numeric) or not column.filled[~empty].any():
            screens |= column.filled & ~np.isin(column.codes, column.codes[~empty])
    if mapping.stimulus:
        screens |= table[mapping.stimulus].filled & np.isnan(table[mapping.stimulus].levels)
    return empty & ~screens


def echoes(stimulus: Floats, answered: Bools) -> Bools:
    """Whether each row repeats the stimulus of the answered row before it, and of the one after."""
    shown = pd.Series(np.where(answered, stimulus, np.nan))
    return np.column_stack([shown.shift().ffill(), shown.shift(-1).bfill()]) == stimulus[:, None]


def seen(table: Table, mapping: Mapping, wanted: Bools) -> pd.DataFrame:
    """The stimuli of the trials that conditions leave out, indexed by position."""
    answered = table[table.match(mapping.choice or mapping.correct or "").column].filled
    stimulus = measures.stimuli(table, mapping, answered & wanted)
    trials = np.isfinite(stimulus)
    echo = pd.DataFrame(echoes(stimulus, answered))
    for condition in mapping.where or ():
        # Another screen or sample of the same trial repeats its stimulus.
        out = trials & ~table.meets(condition)
        kinds = echo.loc[out].groupby(table[table.match(condition).column].codes[out])
        trials[out] = (kinds.transform("mean").max(axis=1) < 0.85) | (kinds.transform("size") < 10)
    stimulus[np.isin(stimulus, measures.strays(stimulus))] = np.nan  # Left out for being a code.
    return pd.DataFrame({"stimulus": stimulus})[trials & ~wanted]


def needed(wanted: Bools, run: Ints) -> Bools:
    """The wanted trials and, in runs that others interrupt, those that they remember."""
    if wanted.all():
        return wanted
    place = pd.Series(run).groupby(run).cumcount()
    marks = place.where(wanted).groupby(run)
    ahead = marks.bfill() - place
    interrupted = ((ahead > 0) & marks.ffill().notna()).groupby(run).transform("any")
    return wanted | (interrupted & (ahead <= SPAN)).to_numpy()


def gaps(table: Table, mapping: Mapping, run: Ints) -> Ints:
    """How many trials the trial number skips before each row, as far as a model can tell."""
    if not mapping.trial or mapping.cue:
        return np.zeros(len(table), int)
    number = measures.numbers(table, mapping.trial, np.zeros(len(table), bool))
    # A row without a number, such as an aborted trial's, fills a gap already.
    place = np.where(np.isnan(number), np.nan, pd.Series(run).groupby(run).cumcount())
    return np.nan_to_num(measures.steps(number - place, run)).clip(0, SPAN).astype(int)


def spaced(
    frame: pd.DataFrame, extras: pd.DataFrame, run: Ints, gaps: Ints
) -> tuple[pd.DataFrame, pd.DataFrame, Bools]:
    """Both tables with a row in each gap, which holds only what its whole run shares."""
    frame, extras = frame.reset_index(drop=True), extras.reset_index(drop=True)
    if not gaps.any():
        return frame, extras, np.zeros(len(frame), bool)
    limits.check_shape(len(frame) + int(gaps.sum()), extras.shape[1])
    rows = np.repeat(np.arange(len(frame)), gaps + 1)
    absent = np.append(np.diff(rows) == 0, False)
    varied = extras.columns[extras.groupby(run).nunique().max() > 1]
    frame, extras = (part.iloc[rows].reset_index(drop=True) for part in (frame, extras))
    for part, columns in ((frame, frame.columns[2:]), (extras, varied)):
        part[columns] = part[columns].mask(pd.Series(absent), axis=0)
    return frame, extras, absent
