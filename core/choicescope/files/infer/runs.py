"""Where a run starts, what numbers the trials, and what any other column that cuts the rows is."""

from itertools import product

import numpy as np
import pandas as pd

from choicescope.arrays import Bools, Ints
from choicescope.files import measures, names
from choicescope.files.infer.layout import Draft, in_one_stretch_each
from choicescope.files.mapping import Mapping
from choicescope.files.values import Column


def guess_runs(draft: Draft) -> None:
    table = draft.table
    subject, _ = measures.subjects(table, draft.mapping)
    # A date may be each trial's own time, and E-Prime's Block may number the trials.
    labels = [n for n in names.RUN.among(draft.free) if n == "run" or not table[n].counts_rows]
    labels = [n for n in labels if names.RUN.rank(n) == 2 or _in_stretches(table[n])]
    counters = [n for n in names.COUNTER.among(draft.free) if table[n].numeric and n not in labels]
    spare = [n for n in draft.free if n not in labels + counters and not names.BOOKKEEPING.rank(n)]
    counters += [name for name in spare if draft.whole[name].counts_rows]
    if draft.given.run is None:
        trusted = names.COUNTER.among(counters) if "run" in labels else counters
        _take_runs(draft, labels, trusted, subject)
    new = measures.new_runs(table, draft.mapping.run or (), subject)
    if draft.given.trial is None and not draft.mapping.cue:
        _guess_trial(draft, counters, subject, new)
    layouts = _layouts(draft, spare, subject, new)
    text = "A column cuts the rows into stretches. Is it a subject, a run or neither?"
    if draft.offers:
        text = "Which is the stimulus, and which the choice? If no guess is right, name them."
        offers = list(draft.offers.items())[: 2 if layouts else None]
        pairs = product(layouts.items(), offers)
        layouts = {f"{words}; {more}": offer | rest for (more, rest), (words, offer) in pairs}
    if answers := layouts or draft.offers:
        draft.ask(text, answers)


def _take_runs(draft: Draft, labels: list[str], counters: list[str], subject: Ints) -> None:
    """Every label that changes, and a trial number if it falls where they do not."""
    table, found, doubt = draft.table, [], ""
    new, codes = measures.new_runs(table, (), subject), {n: table[n].codes for n in labels}
    for name in labels + counters:
        starts = measures.starts(table, name, subject)
        if not (starts & ~new).any() and not (starts.any() and name in labels):
            continue
        keys = pd.DataFrame({"": subject, name: table[name].codes})
        short = int(starts.sum()) * 4 > len(table) + 40
        if name in labels:
            # Short runs are believed if each comes once, or between the longer ones' changes.
            orderly = not short or not keys.assign(_=new.cumsum())[starts].duplicated().any()
        else:
            rises = pd.Series(np.diff(draft.whole[name].numbers)).loc[lambda step: step > 0]
            even = rises.value_counts(normalize=True).max() > 0.4
            # Numbers that start again also come again, unlike 1, 10, 100, 2 when sorted as text.
            orderly = not short and bool(even and keys.assign(**codes).duplicated().any())
        if orderly:
            found.append(name)
            new |= starts
        elif name in labels or keys.assign(**codes).duplicated().mean() < 0.1:
            doubt = doubt or f"{name!r} is out of order"
    draft.set(run=tuple(found) or None)
    loops = names.LOOP.among(counters)  # An outer loop's number stays for many trials.
    steps = {n: measures.steps(table[n].numbers, subject) for n in counters if n not in loops}
    repeated = [n for n, step in steps.items() if np.mean(step == 0) > 0.4 and 1 in step]
    if doubt := doubt or ("" if draft.mapping.cue else _sorting(draft, subject, new)):
        draft.ask(
            f"{doubt}, and history needs the rows in the order shown. Sort the file by trial, and "
            "read it again.",
            {"The rows are in the order shown": Mapping(run=tuple(found))},
        )
    elif repeated:
        draft.ask(
            f"Most rows repeat the {repeated[0]!r} of the row before. Keep one row for each trial, "
            "by a condition or in the file itself. If they are several subjects', name the column.",
            {"Each row is a trial": Mapping(run=tuple(found), trial="")},
        )


def _guess_trial(draft: Draft, counters: list[str], subject: Ints, new: Bools) -> None:
    """The plainest trial number says where rows are missing, or are repeated."""
    steps = {name: measures.steps(draft.table[name].numbers, subject)[~new] for name in counters}
    steps.pop("trial_index", None)  # jsPsych's index counts fixations too.
    by_one = [n for n, s in steps.items() if np.sum(s == 1) > np.sum((s == 2) | (s <= 0))]
    rising = by_one + [name for name, step in steps.items() if np.sum(step > 0) > np.sum(step <= 0)]
    for name in sorted(rising, key=lambda name: not names.COUNTER.rank(name))[:1]:
        step = steps[name]
        if names.COUNTER.rank(name) and name in by_one and ((step > 1) | (step == 0)).any():
            draft.set(trial=name)
        elif (step > 1).any() and (np.diff(draft.whole[name].numbers) > 1).any():
            draft.ask(
                f"{name!r} counts the rows, but skips numbers. Were trials left out there?",
                {"Yes": Mapping(trial=name), "No": Mapping(trial="")},
            )


def _layouts(draft: Draft, spare: list[str], subject: Ints, new: Bools) -> dict[str, Mapping]:
    """What the columns that cut the rows into stretches may be. Empty if that is plain."""
    table, mapping = draft.table, draft.mapping
    runs = mapping.run or ()
    cuts = {n: measures.changes(table[n], subject) for n in spare if _in_stretches(table[n])}
    found = [n for n in sorted(cuts, key=lambda n: -cuts[n].sum()) if cuts[n].any()]
    # Only a session or a file may hold runs that nothing has marked yet.
    marked = draft.given.run is not None or not all(map(names.SESSION.rank, runs))
    finer = [name for name in found if not marked and (cuts[name] & ~new).any()][:1]
    # A subject's rows are together in a file, or else the trial or run number starts again.
    later = [measures.steps(table[n].codes * 1.0, subject) > 0 for n in runs if names.RUN.rank(n)]
    restarts = new & ~np.any(later, axis=0)
    pooled = mapping.subject is None and subject.max() + 1 == len(table.sheets)
    by_file = table.sheet * len(table)
    owners = [
        name
        for name in found
        if pooled and name not in runs and not names.CONDITION.rank(name)
        if in_one_stretch_each(table[name].codes + (by_file if name in finer else 0))
        or restarts[cuts[name]].all()
    ][:2]
    as_now = Mapping(subject=(table.file_column or "") if owners else None, run=runs)
    layouts = {
        f"subjects by {name}, runs by {run}": Mapping(subject=name, run=(*runs, run))
        for name, run in product(owners, finer)
        if (cuts[run] & ~cuts[name]).any()
    }
    layouts |= {f"runs by {name}": as_now | Mapping(run=(*runs, name)) for name in finer}
    layouts |= {f"subjects by {name}": Mapping(subject=name, run=runs) for name in owners}
    for name in (owners or finer)[:1]:
        layouts[f"{name} is no subject, and starts no further runs"] = as_now
        parts = [f"{name}={text}" for text in table[name].counts()]
        layouts |= {f"only {p}": Mapping(where=(*(mapping.where or ()), p)) for p in parts[:4]}
    return layouts


def _in_stretches(column: Column) -> bool:
    """Whether it keeps its values for long, unlike a flag that is raised now and then."""
    codes = pd.factorize(column.cells.iloc[:5000])[0]
    lengths = np.diff(np.flatnonzero(np.diff(codes[codes >= 0], prepend=-1, append=-1)))
    long = 0 < 10 * len(lengths) <= lengths.sum() and np.sort(lengths)[len(lengths) // 4] >= 5
    return long and not (np.abs(column.numbers) % 1 > 0).any()  # A fraction is a setting.


def _sorting(draft: Draft, subject: Ints, new: Bools) -> str:
    """Which measure, if any, moves only one way in a subject's rows or in each of their runs."""
    table, mapping = draft.table, draft.mapping
    # A strength with a side or a standard of its own may well be blocked.
    shown = mapping.side or (None if mapping.minus else mapping.stimulus)
    for text in filter(None, (shown, mapping.choice, mapping.correct, mapping.rt)):
        column = table[name := table.match(text).column]
        values = column.levels if np.isfinite(column.levels).any() else column.codes * 1.0
        step = measures.steps(values, subject)
        for moves in (step, np.where(new, 0, step)):
            up, down = (np.bincount(subject, way) for way in (moves > 0, moves < 0))
            for code in np.flatnonzero(np.maximum(up, down) > 20 * np.minimum(up, down)):
                counts = pd.Series(values[subject == code]).value_counts()
                if counts.sum() >= 30 and counts.iloc[1:].sum() >= 10:
                    return f"The rows are sorted by {name!r}"
    return ""
