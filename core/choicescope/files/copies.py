"""Find the rows that a file holds twice, because it was saved again or they were pasted again."""

from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from choicescope.arrays import Bools, Floats, Ints
from choicescope.files import measures
from choicescope.files.mapping import Mapping, OpenQuestions, Question
from choicescope.files.table import Table

_BASE = np.uint64(0x9E3779B97F4A7C15)  # Any large odd number keeps hashes apart.


def find(table: Table, mapping: Mapping, frame: pd.DataFrame, subject: Ints, run: Ints) -> Bools:
    """A file or run that was saved again, perhaps longer, or else rows that were written again."""
    if mapping.copies == "keep":
        return np.zeros(len(table), bool)
    answered = frame["correct" if mapping.cue else "choice"].notna().to_numpy()
    trial = hash_pandas_object(frame, index=False).to_numpy()
    labels = np.column_stack([subject, *(table[name].codes for name in mapping.run or ())])
    place = hash_pandas_object(pd.DataFrame(labels), index=False).to_numpy()
    keys = trial + place
    # A few trials can be the same by chance, but hardly with their RTs, even under another name.
    timed = answered & (len(table.sheets) > 1 and frame.rt.nunique() > 4)
    twice = _saved_again(trial, table.sheet * len(table) + subject, timed, 5)
    twice |= _saved_again(keys, run, answered & ~twice, 5 if mapping.rt else 20)
    triples = (keys[2:] * _BASE + keys[1:-1]) * _BASE + keys[:-2]  # In most files, none recurs.
    if not twice.any() and not np.diff(np.sort(triples)).all():
        twice = _pasted(frame, keys, place)
        if twice.any() and frame.rt.isna().all() and not mapping.copies:
            first, count = table.frame.index[twice][0], twice.sum()
            text = f"From row {first} on, {count:,} rows repeat earlier ones. Are they a copy?"
            answers = {"Yes": Mapping(copies="drop"), "No": Mapping(copies="keep")}
            raise OpenQuestions([Question(text, answers)])
    if mapping.trial:
        again = np.flatnonzero(answered & (measures.steps(table[mapping.trial].numbers, run) == 0))
        now, before = (table.frame.iloc[rows].map(str).to_numpy() for rows in (again, again - 1))
        twice[again] |= (now == before).all(axis=1)
    return twice


def _saved_again(keys: np.ndarray, part: Ints, answered: Bools, least: int) -> Bools:
    """The parts of at least so many answers that begin a longer part, or equal an earlier one."""
    keys, parts = keys[answered], measures.groups(part[answered]).items()
    saves = sorted((keys[rows].tobytes(), -code) for code, rows in parts if len(rows) >= least)
    return np.isin(part, [-code for (a, code), (b, _) in pairwise(saves) if b.startswith(a)])


def _pasted(frame: pd.DataFrame, keys: np.ndarray, place: np.ndarray) -> Bools:
    """RTs prove a copy. Without them, the design may have shown a sequence again."""
    if "cue" in frame or frame.rt.notna().any():
        return _repeats(keys, _surprise(frame.rt.to_numpy()))
    stimulus, choice = frame.stimulus.to_numpy(), frame.choice.to_numpy()
    surprise = _surprise(hash_array(stimulus) * _BASE + hash_array(choice))
    twice = _repeats(keys, surprise)
    # Nobody answers all of such a sequence alike, unless they never err.
    if twice.any() and (choice == (stimulus < 0))[stimulus != 0].any():
        shown = _repeats(hash_array(stimulus) + place, surprise)
        unbroken = np.diff(twice).sum() <= np.diff(shown).sum() + 1
        return twice & (unbroken and twice.sum() > 0.8 * shown.sum())
    return np.zeros_like(twice)


def _surprise(values: np.ndarray) -> Floats:
    """−log of each value's chance, given the one before, since a staircase repeats itself."""
    now = pd.factorize(values, use_na_sentinel=False)[0]
    before = np.roll(now, 1)
    pair = pd.factorize(before * len(now) + now)[0]
    alike, after, both = (np.bincount(codes)[codes] for codes in (now, before, pair))
    # A row and its copy say nothing of chance, so neither is counted.
    return np.log(np.maximum(after - 1, 1) / (np.maximum(both - 2, 0) + alike / len(now)))


def _repeats(keys: np.ndarray, surprise: Floats) -> Bools:
    """The stretches that repeat earlier ones for too long to be chance."""
    bar = 20 + 2 * np.log(len(keys))
    width = int(bar / (surprise.mean() + 1e-9)) + 1
    # One polynomial hash for each window of rows, all from the same running sum.
    power = np.cumprod(np.full(len(keys), _BASE))
    sums = np.cumsum(np.insert(keys * power, 0, 0))
    windows = (sums[width:] - sums[:-width]) * power[width - 1 :][::-1]
    found = np.zeros(len(keys), bool)
    if np.diff(np.sort(windows)).all():
        return found
    _, first, window = np.unique(windows, return_index=True, return_inverse=True)
    back = np.arange(len(window)) - first[window]
    for own in np.split(np.arange(len(back)), np.flatnonzero(np.diff(back)) + 1):
        distance, length = back[own[0]], len(own) + width - 1
        if distance and surprise[own[0] :][:length].sum() > bar:
            # Next to its original, a copy is no longer than that, whatever else happens to match.
            found[own[0] :][: length - length % distance or length] = True
    return found
