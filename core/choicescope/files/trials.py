"""From a table and a mapping to trials, with an account of every row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from choicescope.arrays import Bools, Floats, Ints
from choicescope.errors import InputError
from choicescope.files import copies, lags, measures, names
from choicescope.files.infer import guess
from choicescope.files.mapping import UNITS, Mapping, OpenQuestions
from choicescope.files.measures import FALLING, agreement
from choicescope.files.table import Source, Table, read_table
from choicescope.trials import ABSENT, ONSETS, UNSCORED, Reading, Trials
from choicescope.words import tallied

_MOST_NAMED = 8


def read_trials(source: Source | Sequence[Source], **columns: Any) -> Trials:
    """Read trials from files as experiment software saves them.

    Parameters
    ----------
    source
        A path, a DataFrame or a ``File`` held in memory, or a list of them. A file may be
        delimited text, Excel, MATLAB or JSON, and may be compressed with gzip.
    **columns
        What the columns mean, as "Your data" in the manual explains. Each is guessed when left
        out, except ``rt_window``. An empty one, such as ``rt=""``, says that there is none.

        stimulus, minus, centre, unknown
            The signed stimulus is stimulus − minus − centre, unless it is a code for unknown.
        side, choice
            ``"COL=VALUE"``: the rows whose stimulus is positive, and the answer for "large".
        correct
            Accuracy or feedback. It gives a lacking choice or, if it is ``side`` too, the side.
        subject, within, run, trial
            The subject, a group that numbers its own, marks of runs, and the trial number.
        rt, rt_unit, rt_window
            The response times, ``"s"`` or ``"ms"``, and the least and most seconds to score.
        where
            One or more of ``"COL"``, ``"COL=VALUE"`` and ``"COL!=VALUE"``: the rows to keep.
        copies
            ``"drop"`` or ``"keep"``: what to do with rows that repeat earlier ones.
        cue, congruent, coherence
            The columns of a cued task.

    Returns
    -------
    Trials
        A row per trial in ``.table``, the spare columns in ``.extras``, and in ``.source`` what
        was understood and what became of each row.

    Raises
    ------
    InputError
        If the source cannot be used, or leaves a question open. The message gives the remedy.

    Examples
    --------
    >>> table = pd.DataFrame({"size": [9, 12, 8, 11], "key": ["f", "j", "f", "j"]})
    >>> trials = read_trials(table, stimulus="size", centre=10, choice="key=j")
    >>> trials.table["stimulus"].tolist()
    [-1.0, 2.0, -2.0, 1.0]
    """
    given = Mapping.of(**columns)
    table = read_table(source)
    mapping, questions, problem = guess(table, given)
    if problem:
        raise InputError(problem)
    if questions:
        raise OpenQuestions(questions)
    return build(table, mapping)


def build(table: Table, mapping: Mapping, twice: Sequence[int] = ()) -> Trials:
    """The trials that a complete mapping finds in a table, without the rows known as copies."""
    fates, wanted = {"copies of other rows": np.array(twice, int)}, np.ones(len(table), bool)
    for condition in mapping.where or ():
        fates[f"outside {condition}"] = np.flatnonzero(~table.meets(condition))
        wanted &= table.meets(condition)
    _check_sheets(chosen := table.take(wanted), mapping)
    frame = _values(chosen, mapping, np.flatnonzero(wanted), fates)
    if not mapping.cue and not wanted.all():
        frame = pd.concat([frame, _left_out(table, chosen, mapping, wanted)]).sort_index()
    frame = frame.drop(list(twice))
    source = table.take(rows := frame.index.to_numpy())
    subject, titles = measures.subjects(source, mapping)
    new = measures.new_runs(source, mapping.run or (), subject)
    run = subject * len(table) + pd.Series(new).groupby(subject).cumsum().to_numpy()
    if (found := copies.find(source, mapping, frame, subject, run)).any():
        return build(table, mapping, [*twice, *rows[found]])  # They may have cut a run in two.
    keep = lags.needed(wanted[rows], run)
    gaps = lags.gaps(source, mapping, run)[keep]
    frame, rows, subject, run = frame[keep], rows[keep], subject[keep], run[keep]
    if UNSCORED in frame and frame[UNSCORED].isna().all():
        del frame[UNSCORED]
    numbered = pd.Series(measures.steps(run.astype(float), subject) != 0).groupby(subject).cumsum()
    frame.insert(0, "run", numbered.to_numpy())
    frame.insert(0, "subject", np.array(titles, object)[subject])
    aside = {} if mapping.cue else _coded_otherwise(frame, subject, titles)
    unfitted = np.isin(titles, list(aside))[subject]
    fates["of subjects set aside"] = rows[unfitted]
    frame.loc[unfitted, "correct" if mapping.cue else "choice"] = np.nan
    cautions = list(aside.values())[:_MOST_NAMED]
    if not mapping.cue and agreement(frame.stimulus.to_numpy(), frame.choice.to_numpy()) < FALLING:
        cautions.append('The curve falls, so the other answer may be the one that is "large".')
    # The source's own run labels stay, since they name its scans. So does a cued task's target,
    # which tells whether coherence follows the image.
    spent = replace(mapping, subject=None, within=None, side=None if mapping.cue else mapping.side)
    used = [*table.used(spent), *frame.columns.drop("run")]
    extras = table.take(rows).frame.drop(columns=used, errors="ignore")
    extras = extras.astype(dict.fromkeys(extras.select_dtypes("category"), object)).infer_objects()
    frame, extras, absent = lags.spaced(frame, extras, run, gaps)
    reading = Reading(
        files=table.files,
        meanings=_meanings(chosen, mapping),
        subjects=len(pd.unique(subject)),
        runs=len(pd.unique(run)),
        trials=len(frame),
        left_out=table.left_out | _tally(fates, np.delete(np.arange(len(table)), rows)),
        unscored=_tally(fates, rows) | ({ABSENT: int(gaps.sum())} if gaps.any() else {}),
        notes=table.notes,
        cautions=tuple(cautions),
        command=mapping.command(table.files) if table.files else "",
        python=mapping.python(table.files),
        put_back=tuple(np.flatnonzero(absent | np.repeat(~wanted[rows], gaps + 1)).tolist()),
        set_aside=aside,
    )
    return Trials(frame, extras, reading)


def _tally(fates: dict[str, Ints], rows: Ints) -> dict[str, int]:
    """How many of these rows met each fate. A row counts under the first that it met."""
    counts = {}
    for reason, own in fates.items():
        met = np.isin(rows, own)
        counts[reason], rows = int(met.sum()), rows[~met]
    return {reason: count for reason, count in counts.items() if count}


def _values(table: Table, mapping: Mapping, rows: Ints, fates: dict[str, Ints]) -> pd.DataFrame:
    """The rows that are trials, indexed by their position among all rows."""
    values, unused, reason = (_cued_values if mapping.cue else _plain_values)(table, mapping)
    outcome = values["correct" if mapping.cue else "choice"]
    if mapping.rt_window and not mapping.rt:
        raise InputError("An RT window needs a column of response times. Name it.")
    low, high = mapping.rt_window or (0, np.inf)
    outside = (values["rt"] < low) | (values["rt"] > high)
    fates[reason], fates["missed"] = rows[unused], rows[np.isnan(outcome)]
    fates["outside the RT window"] = rows[outside]
    if mapping.cue:
        unused |= outside  # It is no part of the next trial's history, and is no miss.
    else:
        fates["of unknown stimulus"] = rows[np.isnan(values["stimulus"])]
        values[UNSCORED][outside] = outcome[outside]
    outcome[outside] = values["rt"][outside] = np.nan
    if unused.all():
        raise InputError(f"No row is left as a trial: {tallied(_tally(fates, rows))}.")
    return pd.DataFrame(values, rows)[~unused]


def _left_out(table: Table, chosen: Table, mapping: Mapping, wanted: Bools) -> pd.DataFrame:
    """The trials that conditions leave out, with their choices if those are coded like the rest."""
    frame = lags.seen(table, mapping, wanted)
    others = table.take(frame.index.to_numpy())
    with suppress(InputError):
        codes = [set(measures.pair(t, mapping.choice)) for t in (chosen, others) if mapping.choice]
        if len(others) and (not codes or codes[1] <= {*codes[0], None}):
            values = pd.DataFrame(_plain_values(others, mapping)[0], frame.index)
            return frame.join(values.filter(["rewarded"])).assign(**{UNSCORED: values.choice})
    return frame


def _plain_values(table: Table, mapping: Mapping) -> tuple[dict[str, Floats], Bools, str]:
    correct = measures.accuracy(table, mapping.correct) if mapping.correct else np.nan
    choice = measures.choices(table, mapping.choice) if mapping.choice else np.array(correct)
    answered = ~np.isnan(choice)
    rt = measures.response_times(table, mapping, answered)
    if mapping.rt and not mapping.choice:
        answered &= rt > 0  # Software scores a miss as an error, and only its RT gives it away.
    stimulus = measures.stimuli(table, mapping, answered)
    if not mapping.choice:
        side = measures.signs(table, mapping.side, answered) if mapping.side else np.sign(stimulus)
        choice = np.where(answered & (np.abs(side) == 1), (side > 0) == (correct == 1), np.nan)
    elif mapping.rt:
        # Software may leave a miss at one of the answers, and then only a code as its RT shows it.
        coded = answered & table[mapping.rt].filled & ~(rt > 0)
        # An RT of 0 can be real, so it is a code only if the choice was left at 0 too.
        zero = table[table.match(mapping.choice).column].among(["0"])
        coded &= (rt != 0) | zero[coded].all()
        if coded.sum() >= 3 and np.ptp(choice[coded]) == 0:
            choice[coded], answered[coded] = np.nan, False
    values = {"stimulus": stimulus, "choice": choice, "rt": np.where(answered, rt, np.nan)}
    saved = table[UNSCORED].flag(["1"], ["0"]) if UNSCORED in table.names else np.nan * choice
    if mapping.correct:
        values["rewarded"] = np.where(answered | ~np.isnan(saved), correct, np.nan)
    empty = np.isnan(stimulus) & np.isnan(choice)
    values[UNSCORED] = saved
    return values, empty & ~lags.aborted(table, mapping, empty), "with no stimulus and no choice"


def _cued_values(table: Table, mapping: Mapping) -> tuple[dict[str, Floats], Bools, str]:
    assert mapping.cue and mapping.coherence and mapping.rt
    if mapping.correct:
        outcome = measures.accuracy(table, mapping.correct)
    else:
        outcome = measures.choices(table, mapping.choice or "")
    rt = measures.response_times(table, mapping, ~np.isnan(outcome))
    answered = rt > 0  # Software scores a miss as an error, and only its RT gives it away.
    cue = measures.shares(table, mapping.cue, answered)
    if mapping.congruent:
        congruent = measures.congruence(table, mapping.congruent, answered & (cue != 0.5))
    else:
        congruent = (cue >= 0.5).astype(float)
    if mapping.side and not mapping.correct:
        outcome = (1 + (2 * outcome - 1) * measures.signs(table, mapping.side, answered)) / 2
    elif not mapping.correct:
        outcome = 1 - np.abs(outcome - np.where(np.isnan(congruent), 1, congruent))
    values = {
        "cue": np.maximum(cue, 1 - cue).round(12),
        "congruent": np.where(cue == 0.5, 1.0, congruent),
        "coherence": measures.shares(table, mapping.coherence, answered),
        "correct": np.where(answered, outcome, np.nan),
        "rt": np.where(answered, rt, np.nan),
    }
    for onset in ONSETS:
        for name in (name for name in table.names if names.words(name) == names.words(onset)):
            times = measures.numbers(table, name, answered)
            times = times * measures.seconds_per_unit(table, mapping, name)
            values[onset] = np.where(times >= 0, times, np.nan)
    unknown = np.isnan(values["cue"] + values["congruent"] + values["coherence"])
    return values, unknown, "with no cue, congruence or coherence"


def _check_sheets(table: Table, mapping: Mapping) -> None:
    """A file that names or codes its choices otherwise would pass for one of misses."""
    sheets = measures.groups(table.sheet) if len(table.sheets) > 1 else {}
    outcome = mapping.choice or mapping.correct
    for text in filter(None, (mapping.stimulus, mapping.minus, mapping.side, outcome, mapping.cue)):
        filled = usable = table[name := table.match(text).column].filled
        if sheets and text in (mapping.choice, mapping.side) and text != mapping.correct:
            usable = ~np.isnan(measures.choices(table, text))
        for sheet, rows in sheets.items():
            if not (count := filled[rows].sum()) or usable[rows].sum() < 0.75 * count - 5:
                problem = "has other values than the rest in" if count else "has nothing in"
                raise InputError(f"{table.sheets[sheet]!r} {problem} {name!r}. Read it on its own.")


def _coded_otherwise(frame: pd.DataFrame, subject: Ints, titles: list[str]) -> dict[str, str]:
    """The subjects who are coded unlike the rest, and why they cannot be fitted."""
    values, aside = frame[["stimulus", "choice"]].to_numpy().T, {}
    each = {titles[code]: values[:, rows] for code, rows in measures.groups(subject).items()}
    others_rise = any(agreement(*own) > -FALLING for own in each.values())
    for name, (stimulus, choice) in each.items():
        shown, missed = stimulus[np.isfinite(stimulus)], np.isnan(choice)
        if others_rise and agreement(stimulus, choice) < FALLING:
            aside[name] = f"The curve falls for {name}. If keys were swapped, read them apart."
        elif len(shown) >= 10 and np.ptp(shown) > 0 and not shown.min() < 0 < shown.max():
            aside[name] = f"All stimuli of {name} lie on one side of 0. Give them their own centre."
        elif others_rise and missed.sum() > 20 and len(np.unique(choice[~missed])) == 1:
            aside[name] = f"{name} has one answer and misses. If coded otherwise, read them apart."
    return aside


def _meanings(table: Table, mapping: Mapping) -> dict[str, str]:
    """Where each role came from."""
    roles = "cue congruent coherence stimulus choice correct subject within run trial"
    said = {role: getattr(mapping, role) for role in roles.split()}
    if not mapping.cue:
        said["stimulus"] = mapping.stimulus_in_words
        said["choice"] = "the stimulus's side if correct, else the other"
    if mapping.choice:
        name, large, small = measures.pair(table, mapping.choice)
        meaning = "the cued image" if mapping.cue and not mapping.side else "large"
        said["choice"] = f"{name}, where {large} is {meaning}"
        if small:
            said["choice"] += f" and {small} is not"
        if others := [text for text in table[name].counts() if text not in (large, small)]:
            said["choice"] += f"; misses: {', '.join(others[:_MOST_NAMED])}"
    by_file = mapping.subject is None and len(table.sheets) > 1
    said["subject"] = "by file name" if by_file else mapping.subject
    said["run"] = " and ".join(mapping.run or ())
    if mapping.rt:
        scales = measures.seconds_per_unit(table, mapping, mapping.rt)
        units = " or ".join(unit for unit, scale in UNITS.items() if scale in scales)
        said["RT"] = f"{mapping.rt}, in {units}"
    return {role: text for role, text in said.items() if text}
