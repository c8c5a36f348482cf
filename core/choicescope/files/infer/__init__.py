"""Guess what a user left out of a mapping. Structure decides, and names spare a question."""

import numpy as np

from choicescope.errors import InputError
from choicescope.files import measures, names
from choicescope.files.infer import layout, runs, task
from choicescope.files.infer.layout import Draft
from choicescope.files.mapping import Mapping, Question
from choicescope.files.table import Table
from choicescope.files.values import larger


def guess(table: Table, given: Mapping) -> tuple[Mapping, tuple[Question, ...], str]:
    """The likeliest mapping, the questions that it leaves, and any problem that cut it short."""
    draft = Draft(table, table, given, mapping=given)
    try:
        layout.guess_where(draft)
        for condition in draft.mapping.where or ():
            draft.table = draft.table.take(draft.table.meets(condition))
            if not len(draft.table):
                raise InputError(f"No row meets the condition {condition!r}.")
        layout.guess_subject(draft)
        if draft.mapping.subject and given.within is None:
            layout.check_names(draft)
        (guess_cued if is_cued(draft) else task.guess_task)(draft)
        guess_rt(draft)
        runs.guess_runs(draft)
    except InputError as error:
        return draft.mapping, (), str(error)
    return draft.mapping, tuple(draft.questions), ""


def guess_rt(draft: Draft) -> None:
    table, mapping = draft.table, draft.mapping
    counts = {name: np.sum(table[name].numbers > 0) for name in names.RT.among(draft.free)}
    found = [name for name, count in counts.items() if count > max(counts.values()) / 2]
    # PsychoPy names it after the keyboard that gave the choice.
    device = (mapping.choice or "").partition("=")[0].rpartition(".")[0]
    own = [name for name in found if name == f"{device}.rt"]
    found = own or [name for name in found if name.lower() == "rt"] or names.RT.plainest(found)
    draft.pick("rt", found, "the response time")
    if mapping.cue and not draft.mapping.rt:
        raise InputError("A cued task is fitted to response times, but no column has them.")


def is_cued(draft: Draft) -> bool:
    given = draft.given
    if given.cue is not None or given.stimulus:
        return bool(given.cue)
    if {"stimulus", "choice"} <= {name.lower() for name in draft.table.names}:
        return False
    cues, free = _cues(draft), draft.free
    signed = any((draft.table[name].numbers < 0.5).any() for name in cues)
    congruent = given.congruent or names.CONGRUENT.among(free)
    sides = set(names.SIDE.among(free)) - set(task.accuracy_columns(draft))
    # With a side and no congruence, such a cue is the prior of an ordinary task.
    return bool(cues and (congruent or (signed and not sides)))


def _cues(draft: Draft) -> list[str]:
    """The columns of probabilities, or of percentages, that are named as a cue."""
    found = []
    for name in names.CUE.among(draft.free):
        values = draft.table[name].numbers
        values = values[~np.isnan(values)]
        values = values / 100 if (values >= 5).all() else values
        if ((values >= 0) & (values <= 1)).all() and (values % 1 > 0).any():
            found.append(name)
    return names.CUE.plainest(found)


def guess_cued(draft: Draft) -> None:
    draft.pick("cue", _cues(draft), "the cue's strength")
    draft.pick("coherence", names.COHERENCE.plainest(draft.free), "the coherence")
    found = [n for n in names.CONGRUENT.among(draft.free) if len(draft.table[n].counts()) <= 3]
    draft.pick("congruent", names.CONGRUENT.plainest(found), "the congruence")
    cue = measures.shares(draft.table, draft.mapping.cue or "", np.zeros(len(draft.table), bool))
    # A cue given as the chance of the target, 0.2 or 0.8, has the congruence in it.
    if not draft.mapping.congruent and not (cue < 0.5).any():
        raise InputError("A cued task needs a column that says whether the cue was congruent.")
    if not draft.mapping.coherence:
        raise InputError("A cued task needs a column of coherence, from 0 to 1.")
    if not draft.mapping.choice:
        draft.pick("correct", task.accuracy_columns(draft), "the accuracy")
    if not draft.mapping.correct and (draft.mapping.choice or "").count("=") == 0:
        _guess_choice(draft)


def _guess_choice(draft: Draft) -> None:
    """A choice tells the accuracy beside the target, or if it says "the cued image"."""
    table, given = draft.table, draft.given.choice
    found = [table.resolve(given)] if given else task.choice_columns(draft)
    if not found:
        raise InputError("A cued task needs a column of accuracy, or one of choices.")
    name = found[0]
    pair = list(table[name].answers)[:2]
    first = next((text for text in pair if text in ("cued", "cue")), None)
    value = first or (larger(pair) if len(pair) == 2 else None) or pair[0]
    draft.set(choice=f"{name}={value}")
    targets = [n for n in names.SIDE.among(draft.free) if set(table[n].counts()) == set(pair)]
    if draft.given.side is None and len(targets) == 1:
        draft.set(side=f"{targets[0]}={value}")
    elif not draft.given.side and not first and "cue" not in names.words(name):
        answers = {f"{target} is the target": f"{target}={value}" for target in targets}
        draft.ask(
            f"There is no accuracy. What does {name!r} say?",
            {text: Mapping(choice=f"{name}={value}", side=side) for text, side in answers.items()}
            | {f"{text} is the cued image": Mapping(choice=f"{name}={text}") for text in pair}
            | {f"{value} is correct": Mapping(correct=f"{name}={value}")},
        )
