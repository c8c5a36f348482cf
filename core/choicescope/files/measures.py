"""Each row's stimulus, choice, accuracy, times, subject and run, as a mapping defines them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from choicescope import limits
from choicescope.arrays import Bools, Floats, Ints
from choicescope.errors import InputError, unknown
from choicescope.files import names
from choicescope.files.mapping import UNITS, Mapping
from choicescope.files.table import Table
from choicescope.files.values import NO, RIGHT, WRONG, YES, Column, label, printable

FALLING = -3.5
"""An `agreement` below this is no noisy observer's."""
CONGRUENT = YES | {"congruent", "con", "cong", "c", "valid", "neutral", "match"}
INCONGRUENT = NO | {"incongruent", "inc", "incon", "incong", "i", "ic", "invalid", "mismatch"}
_RUN_IN_NAME = re.compile(
    r"(?i)[-_ .]*(?<![a-z])(run|block|blk|session|sess|ses|day|part)[-_ ]?\d+(?![a-z\d])"
)


def numbers(table: Table, name: str, needed: Bools) -> Floats:
    """A column's numbers. On the rows that need one, anything but a number or a gap is refused."""
    column = table[name]
    finite = np.abs(column.levels) < 1e100
    table.refuse(column.filled & ~finite & needed, name, "which is no number. Correct or empty it.")
    values = np.where(finite, column.levels, np.nan)
    # 999 stands for a gap where it dwarfs every other value.
    nines = np.isin(np.abs(values), (99, 999, 9999))
    if nines.any() and (largest := np.nanmax(np.abs(values[~nines]), initial=0)):
        values[nines & (np.abs(values) > 10 * largest)] = np.nan
    return values


def strays(values: Floats) -> list[float]:
    """The few values that lie far outside all others, unless they come as a pair of ±."""
    if not len(known := np.sort(values[np.isfinite(values)])):
        return []
    distance = np.abs(known - known[len(known) // 2])
    outer = np.sort(distance)[len(known) * 3 // 4 :]
    edge = outer[1:][(outer[1:] > 5 * outer[:-1]) & (outer[:-1] > 0)].min(initial=np.inf)
    far = set(known[distance >= edge].tolist())
    return [x for x in far if not x or -x not in far]


def pair(table: Table, choice: str) -> tuple[str, str, str | None]:
    """The column of a choice, and its labels for "large" and for "small"."""
    name, large, negated = table.match(choice)
    counts, answers = table[name].counts(), table[name].answers
    if large is None or negated:
        raise InputError(f'Say which value of {name!r} stands for "large", as COL=VALUE.')
    if large not in counts and len(counts) > 1:
        raise unknown(f"value in {name!r} that is", large, list(counts)[:10])
    return name, large, next((text for text in answers if text != large), None)


def choices(table: Table, choice: str) -> Floats:
    """1 for "large", 0 for "small" and NaN for a miss."""
    name, large, small = pair(table, choice)
    return table[name].flag([large], [small] if small else [])


def signs(table: Table, side: str, answered: Bools) -> Floats:
    """+1 on the side named and −1 on any other. What never got an answer is no side."""
    name, positive, _ = pair(table, side)
    return 2 * table[name].flag([positive], list(table[name].counts(answered))) - 1


def stimuli(table: Table, mapping: Mapping, answered: Bools, strict: bool = True) -> Floats:
    """The signed stimulus, which is 0 at the category boundary."""
    size: Floats = np.ones(len(table))
    if mapping.stimulus:
        columns = filter(None, (mapping.stimulus, mapping.minus))
        shown = np.array([numbers(table, name, answered & strict) for name in columns])
        coded = np.isin(shown, np.array(mapping.unknown or (), float)).any(axis=0)
        # Where only one of a left and a right stimulus is ever given, the other was not shown.
        if (apart := np.isnan(shown[0]) != np.isnan(shown[-1])).mean() > 0.5:
            shown[:, apart] = np.nan_to_num(shown[:, apart])
        size = np.where(coded, np.nan, np.subtract.reduce(shown) - (mapping.centre or 0))
    if not mapping.side:
        return size
    if mapping.choice and mapping.side == mapping.correct:
        # The side is the choice if that was correct, and else the other.
        sign = 1 - 2 * np.abs(choices(table, mapping.choice) - accuracy(table, mapping.side))
    else:
        sign = signs(table, mapping.side, answered)
    return np.where(size == 0, 0, size * sign)  # A stimulus of no strength needs no side.


def accuracy(table: Table, correct: str) -> Floats:
    """1 for correct, 0 for wrong and NaN for anything else."""
    name, value, _ = table.match(correct)
    known = table[name].flag(RIGHT, WRONG) if value is None else choices(table, correct)
    if value is None and np.mean(np.isnan(known) & table[name].filled) > 0.25:
        raise InputError(f"Say which value of {name!r} stands for correct, as COL=VALUE.")
    return known


def congruence(table: Table, congruent: str, needed: Bools) -> Floats:
    """1 where the cue was right, 0 where it was wrong and NaN where that is unknown."""
    name, value, _ = table.match(congruent)
    words = (CONGRUENT, INCONGRUENT) if value is None else ([value], list(table[name].counts()))
    known = table[name].flag(*words)
    problem = "which is not understood. Say which value is congruent, as COL=VALUE."
    table.refuse(table[name].filled & np.isnan(known) & needed, name, problem)
    return known


def shares(table: Table, name: str, needed: Bools) -> Floats:
    """Values from 0 to 1, also where they are written as percentages."""
    values = numbers(table, name, needed)
    values = values / 100 if np.sum(values > 1) > np.sum(values <= 1) else values
    table.refuse((values < 0) | (values > 1), name, "which is no share from 0 to 1.")
    return values


def _ungrouped(times: Floats) -> Floats:
    """1.234 among whole milliseconds has a mark between its thousands."""
    broken, hundreds = times[times > np.floor(times)], np.unique(times[times >= 100])
    marked = len(broken) and 1 < broken.min() <= broken.max() < 30
    if marked and len(hundreds) > 2 and hundreds[-1] < 1000:
        return np.where(np.abs(times) < 30, times * 1000, times)
    return times


def seconds_per_unit(table: Table, mapping: Mapping, name: str) -> Floats:
    """For each row, since one subject or file may be in seconds and the next in milliseconds."""
    times = _ungrouped(table[name].numbers)
    unit = mapping.rt_unit if name == mapping.rt else None
    if unit or not (times > 30).any():
        return np.full(len(table), UNITS[unit or "s"])
    owner = subjects(table, mapping)[0] * len(table.sheets) + table.sheet
    usual = pd.Series(times).where(times > 0).groupby(owner).transform("median")
    return np.where(usual > 30, UNITS["ms"], UNITS["s"])


def response_times(table: Table, mapping: Mapping, answered: Bools) -> Floats:
    """In seconds, and NaN where there was no answer."""
    if not mapping.rt:
        return np.full(len(table), np.nan)
    times = numbers(table, mapping.rt, answered)
    times = times if mapping.rt_unit == "s" else _ungrouped(times)
    # Negative times as varied and as long as the rest carry a sign. One value is a code.
    negative, positive = -times[times < 0], times[times > 0]
    if len(np.unique(negative)) > 5 and np.median(negative) > np.median([0, *positive[:999]]) / 2:
        times = np.abs(times)
    # So is 9999, and a deadline: a longest time that comes far too often for its neighbours.
    levels, counts = np.unique(times[times > 0], return_counts=True)
    coded = (times < 0) | np.isin(times, (9999, 99999))
    if len(levels) > 10 and counts[-1] >= (3 if levels[-1] > 1.5 * levels[-2] else 10 * counts[-2]):
        coded |= times == levels[-1]
    scale = seconds_per_unit(table, mapping, mapping.rt)
    return np.where(answered & ~coded, times * scale, np.nan)


def agreement(x: Floats, y: Floats) -> float:
    """The correlation in standard errors: how surely y rises (or, below 0, falls) with x."""
    known = np.isfinite(x) & np.isfinite(y)
    if known.sum() < 3:
        return 0.0
    x, y = x[known], y[known]
    x = x / (np.abs(x).max() or 1)  # So that no unit overflows.
    x, y = x - x.mean(), y - y.mean()
    spread = np.sqrt((x @ x) * (y @ y))
    return float(np.sqrt(len(x)) * (x @ y) / spread) if spread > 1e-9 else 0.0


def subject_of_file(stem: str) -> str:
    """The subject that a file's name gives: s01_run2 and sub-01_task-x are s01 and sub-01."""
    bids = re.search(r"(?<![a-z])sub-[a-zA-Z\d]+(?=_)", stem)
    return bids[0] if bids else _RUN_IN_NAME.sub("", stem).strip("-_ .") or "1"


def subjects(table: Table, mapping: Mapping) -> tuple[Ints, list[str]]:
    """Each row's subject as a position in a list of names."""
    if mapping.subject == "":
        return np.zeros(len(table), int), ["1"]
    titles = [subject_of_file(sheet) for sheet in table.sheets]
    codes = table.sheet
    if mapping.subject:
        given, distinct = table[mapping.subject].distinct
        limits.SUBJECTS.check(len(distinct) // 2)  # One subject may be both 1.0 and "1".
        spelled = [f"{x:.15g}" if isinstance(x, float) else printable(x) for x in distinct.tolist()]
        own = _filled_down(table, mapping.subject, np.where(given < 0, np.nan, given))
        codes = np.where(np.isnan(own), table.sheet, own + len(titles)).astype(int)
        titles += spelled
    as_spelled = mapping.within and mapping.within == mapping.subject
    if mapping.within and not as_spelled:
        named = subject_of_file if mapping.within == table.file_column else label
        group = table[mapping.within].cells.ffill().to_numpy()
        codes, pairs = pd.MultiIndex.from_arrays([group, codes]).factorize()
        titles = [f"{named(own)} {titles[code]}" for own, code in pairs]
    codes, used = pd.factorize(codes)
    spellings = pd.Series(titles)[used]
    keys = spellings if as_spelled else spellings.str.casefold()
    limits.SUBJECTS.check(keys.nunique())
    return pd.factorize(keys)[0][codes], list(spellings[~keys.duplicated()])


def _filled_down(table: Table, column: str, codes: Floats) -> Floats:
    """Fill the gaps that merged cells leave, and those with one label on both sides."""
    if not np.isnan(codes).any():
        return codes
    groups = pd.Series(codes).groupby(table.stretch)
    above, below = groups.ffill().to_numpy(), groups.bfill().to_numpy()
    if (codes[1:] == codes[:-1]).any():
        table.refuse(np.abs(above - below) > 0, column, "between two others. Fill it in.")
    return np.where(np.isnan(above), below, above)


def groups(codes: Ints) -> dict[int, Ints]:
    """The positions of each code."""
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return {int(codes[rows[0]]): rows for rows in parts if len(rows)}


def steps(values: Floats, subject: Ints) -> Floats:
    """The change from the subject's last known value, and NaN where there is none."""
    known: Bools | Ints = np.abs(values) < 1e100
    if (subject[1:] < subject[:-1]).any():
        known = np.flatnonzero(known)[np.argsort(subject[known], kind="stable")]
    step, change = np.full(len(values), np.nan), np.diff(values[known], prepend=np.nan)
    change[1:][np.diff(subject[known]) != 0] = np.nan
    step[known] = change
    return step


def starts(table: Table, name: str, subject: Ints) -> Bools:
    """The rows at which a column says that a new run starts."""
    column = table[name]
    if column.numeric and name != "run":
        step = steps(column.numbers, subject)
        if names.COUNTER.rank(name) or np.mean(step > 0) > 0.6:
            return step < 0  # It counts trials, so only a fall starts a run.
    return changes(column, subject)


def changes(column: Column, subject: Ints) -> Bools:
    return np.abs(steps(np.where(column.filled, column.codes, np.nan), subject)) > 0


def new_runs(table: Table, columns: Iterable[str], subject: Ints) -> Bools:
    """The rows that start a run: by any of these columns, or as a new subject or file does."""
    new = steps(table.stretch.astype(float), subject) != 0
    for name in columns:
        new |= starts(table, name, subject)
    return new
