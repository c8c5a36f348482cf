"""Which rows are trials, and whose they are."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from choicescope.arrays import Bools, Floats, Ints
from choicescope.files import lags, measures, names
from choicescope.files.mapping import Mapping, Question
from choicescope.files.table import Table
from choicescope.files.values import YES

MOST_ANSWERS = 10
_PRACTICE = re.compile(
    r"prac|(?<![a-z])train(ing)?(?![a-z])|warm.?up|demo(?!g)|example|tutorial|(ü|ue)bung"
)
_SCREEN = re.compile(
    r"instr|fix|feedback|welcome|consent|debrief|break|pause|\b(rest|iti|isi|end|blank)\b|survey"
    r"|preload|fullscreen|call-function|browser|continue|^flow\."
)
_PLACEHOLDER = re.compile(r"(?i)0*[01]|me|you|test|anon\w*|subject|participant|student|simulated")


@dataclass
class Draft:
    """A guess under way. ``offers`` are readings of columns whose names do not speak for them."""

    whole: Table
    table: Table
    given: Mapping
    mapping: Mapping
    questions: list[Question] = field(default_factory=list)
    offers: dict[str, Mapping] = field(default_factory=dict)
    asked_about: str = ""

    def set(self, **guessed: Any) -> None:
        self.mapping = replace(self.mapping, **guessed)

    def ask(self, text: str, answers: dict[str, Mapping]) -> None:
        self.questions.append(Question(text, dict(list(answers.items())[:MOST_ANSWERS])))

    def pick(self, role: str, candidates: list[str], what: str) -> None:
        """Take the first candidate for a role that is open, and ask if it has a rival."""
        if not candidates or role in self.mapping.given:
            return
        self.set(**{role: candidates[0]})
        if len(candidates) > 1:
            answers = {name: Mapping.of(**{role: name}) for name in candidates}
            self.ask(f"Which column is {what}?", answers)

    @property
    def free(self) -> list[str]:
        """The columns that hold something and have no role yet."""
        taken = self.table.used(self.mapping) | {self.table.file_column, self.asked_about}
        return [n for n in self.table.names if n not in taken and self.table[n].filled.any()]


def guess_where(draft: Draft) -> None:
    if draft.given.where is not None:
        return
    table, given = draft.table, draft.given.choice
    columns = [table.match(given).column] if given else names.CHOICE.plainest(table.names)
    columns = [name for name in columns if table[name].few]
    answered = np.ones(len(table), bool)
    if columns:
        fullest = max((table[name] for name in columns), key=lambda column: column.filled.sum())
        answered = fullest.among(list(fullest.answers)[:2])
    draft.set(where=(*_loop(draft, answered), *_phases(draft, answered)) or None)


def check_repeats(draft: Draft, stimulus: Floats, choice: Floats) -> None:
    """With a row for each screen of a trial, the other screens would pass for misses."""
    table, answered = draft.table, ~np.isnan(choice)
    blank = np.isfinite(stimulus) & ~answered
    many = draft.given.where is None and blank.sum() >= max(0.8 * answered.sum(), 20)
    if not many or lags.echoes(stimulus, answered)[blank].any(axis=1).mean() < 0.85:
        return
    where = draft.mapping.where or ()
    marks = {name: table[name].counts(answered) for name in draft.free if table[name].few}
    conditions = [f"{name}={next(iter(own))}" for name, own in marks.items() if len(own) == 1]
    conditions = [text for text in conditions if table.meets(text)[blank].mean() < 0.5]
    conditions.append(table.match(draft.mapping.choice or "").column)
    draft.ask(
        f"{blank.sum():,} rows have no answer, and repeat the stimulus of a row that has one. "
        "Which rows are the trials?",
        {f"Those with {text}": Mapping(where=(*where, text)) for text in conditions[:3]}
        | {"All": Mapping(where=where)},
    )


def _loop(draft: Draft, answered: Bools) -> list[str]:
    """PsychoPy numbers the rows of each loop in a column of its own."""
    table = draft.table
    loops = names.LOOP.among(table.names)
    main = [name for name in loops if not _PRACTICE.search(name.lower())]
    practice = tuple(f"{name}=" for name in loops if name not in main)
    if not main:
        return [text for text in practice if (answered & table.meets(text)).any()]
    main.sort(key=lambda n: (-(table[n].filled & answered).sum(), table[n].filled.sum()))
    rest = answered & ~table[main[0]].filled
    if rivals := [name for name in main if (table[name].filled & rest).sum() > 2]:
        answers = {name: Mapping(where=(name,)) for name in [main[0], *rivals]}
        draft.ask("Which loop holds the trials?", {"All": Mapping(where=practice)} | answers)
    return [] if table[main[0]].filled.all() else main[:1]


def _phases(draft: Draft, answered: Bools) -> list[str]:
    table = draft.table
    conditions: list[str] = []
    for name in table.names:
        if name == table.file_column and len(table.files) > 1:
            continue  # The user chose these files, whatever they are called.
        if names.PRACTICE.rank(name) and len(table[name].counts()) <= 2:
            unwanted = [text for text in table[name].counts() if text in YES | {"practice"}]
        elif not table[name].numeric and table[name].few and not names.SUBJECT.rank(name):
            unwanted = _unwanted(table, name, answered)
        else:
            continue
        out = table[name].among(unwanted)
        if not unwanted or not (answered & ~out).any():
            continue
        wanted = list(table[name].counts(~out))
        if len(wanted) == 1 and not (answered & ~table[name].filled).any():
            own = [f"{name}={wanted[0]}"]
        else:
            own = [f"{name}!={text}" for text in unwanted]
        if (answered & out).sum() > (answered & ~out).sum():
            draft.ask(
                f"Most answers are in rows that {name!r} marks as practice. Do they count?",
                {"No": Mapping(where=(*conditions, *own)), "Yes": Mapping(where=(*conditions,))},
            )
        conditions += own
    return conditions


def _unwanted(table: Table, name: str, answered: Bools) -> list[str]:
    """Practice, and screens. "feedback" is a condition, not a screen, if its rows are answered."""
    answers, phase, found = table[name].counts(answered), names.PHASE.rank(name), []
    for text, count in table[name].counts().items():
        if (_PRACTICE.search if phase else _PRACTICE.match)(text) and len(text) < 40:
            rows = table[name].among([text])[answered]
            # Practice comes in stretches, unlike a picture of a train.
            if np.sum(rows[1:] & ~rows[:-1]) <= max(10, rows.sum() / 4):
                found.append(text)
        elif phase and _SCREEN.search(text) and answers.get(text, 0) < max(count / 2, 3):
            found.append(text)
    return found


def guess_subject(draft: Draft) -> None:
    table = draft.table
    found = [
        name
        for name in names.SUBJECT.among(draft.free)
        if names.SUBJECT.rank(name) == 2 or in_one_stretch_each(table[name].codes)
    ]
    found = [name for name in found if name == "subject"] or names.SUBJECT.plainest(found)
    # Columns that split the rows alike, as a name and a number do, are no rivals.
    splits = {pd.factorize(table[name].codes)[0].tobytes(): name for name in reversed(found)}
    varied = [name for name in found if name in splits.values() and table[name].codes.any()]
    draft.pick("subject", varied or found[:1], "the subject")


def in_one_stretch_each(codes: Ints) -> bool:
    return bool(1 + np.count_nonzero(np.diff(codes)) == len(pd.unique(codes)) <= len(codes) / 10)


def check_names(draft: Draft) -> None:
    """A name may stand for several people: each group or file may number its subjects from 1."""
    table, column = draft.table, draft.mapping.subject or ""
    subject, titles = measures.subjects(table, draft.mapping)
    _, spellings = measures.subjects(table, draft.mapping | Mapping(within=column))
    twins = [title for title in spellings if title not in titles]
    doubts = {column: f"{twins[0]!r} and another subject differ only in capitals"} if twins else {}
    for name in (n for n in draft.free if table[n].few and not names.RUN.rank(n)):
        group, pairs = table[name].codes, subject * len(table) + table[name].codes
        apart = group.min() == 0 and (names.GROUP.rank(name) or in_one_stretch_each(group))
        crossed = apart and len(pd.unique(pairs)) > max(len(titles), group.max() + 1)
        if crossed and in_one_stretch_each(pairs):
            doubts[name] = f"A subject comes under several values of {name!r}"
    for name, doubt in doubts.items():
        answers = {"No": Mapping(subject=column, within=name), "Yes": Mapping(within="")}
        draft.ask(f"{doubt}. Is it one person?", answers)
    if table.file_column:
        _check_namesakes(draft, table.file_column, subject, titles)


def _check_namesakes(draft: Draft, file_column: str, subject: Ints, titles: list[str]) -> None:
    """Files that hold the same run of one name: a class's, two groups', or a workbook's sheets."""
    table = draft.table
    runs = {name: table[name].codes for name in table.names if names.RUN.rank(name) == 2}
    held = pd.DataFrame(runs | {"_": subject, "sheet": table.sheet}).drop_duplicates()
    several = held.groupby("sheet")["_"].nunique().max() > 1
    foldered = len({PurePath(file).name for file in table.files}) < len(table.files)
    for code in held["_"][held.drop(columns="sheet").duplicated()].unique():
        title, own = titles[code], [table.sheets[i] for i in np.unique(held.sheet[held._ == code])]
        unlike = len({measures.subject_of_file(sheet) for sheet in own}) > 1
        in_names = all(re.search(rf"(?<!\d){re.escape(title)}(?!\d)", sheet) for sheet in own)
        vague = not in_names and (len(table.files) == 1 or _PLACEHOLDER.fullmatch(title))
        if unlike and (several or foldered or (vague and not draft.given.subject)):
            only = (*(draft.mapping.where or ()), f"{file_column}={own[0]}")
            answers = {
                "Yes, with more runs": Mapping(within=""),
                "No": Mapping.of(**{"within" if several or foldered else "subject": file_column}),
                f"Read only {own[0]}": Mapping(where=only),
            }
            draft.ask(f"{own[0]!r} and {own[1]!r} both hold {title!r}. Is it one person?", answers)
            return
