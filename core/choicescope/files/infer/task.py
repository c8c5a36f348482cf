"""The choice and the stimulus, found together: a right pair gives a rising curve."""

import re

import numpy as np
import pandas as pd

from choicescope.arrays import Floats
from choicescope.errors import InputError
from choicescope.files import measures, names
from choicescope.files.infer.layout import Draft, check_repeats
from choicescope.files.infer.stimulus import SURE, Candidate, alike, candidates, readings
from choicescope.files.mapping import Mapping
from choicescope.files.measures import agreement
from choicescope.files.values import NO, RIGHT, WRONG, Column, larger


def guess_task(draft: Draft) -> None:
    table, given = draft.table, draft.given
    named = choice_columns(draft) if given.choice is None else list(filter(None, [given.choice]))
    # Without names, people put the response after what was shown.
    columns = named or [
        name
        for name in reversed(draft.free if given.choice is None and not given.correct else [])
        if not names.telling([name]) and table[name].few and _is_two_way(table[name])
    ]
    accuracy = given.correct or next(iter(accuracy_columns(draft)), "")
    found = _from_choices(draft, columns, bool(named), accuracy)
    if not named:
        found = [one for one in found if one.strength > SURE or given.stimulus]
        found = sorted(found + _from_accuracy(draft, accuracy), key=lambda one: one.flawless)
    if not found:
        raise InputError(_nothing_fits(draft, columns + accuracy_columns(draft)))
    best, stated = found[0], given.stimulus or given.side
    draft.set(**{role: text for role, text in _rising(draft, best).given.items() if text})
    doubt = len(found) > 1 and (best.strength > SURE or not named)
    if doubt or not best.named or not (named or (given.correct and stated)):
        for offer in (_rising(draft, one, surely=True) for one in found):
            choice = offer.choice or f"by {offer.correct}, as there is no choice"
            draft.offers[f"Stimulus {offer.stimulus_in_words}; choice {choice}"] = offer
    _guess_unknown(draft)
    if draft.mapping.choice:
        choices = measures.choices(table, draft.mapping.choice)
        # Text among the numbers is refused here, as the likelier cause of any odd curve.
        values = measures.stimuli(table, draft.mapping, ~np.isnan(choices))
        if not _check_parts(draft, values, choices) and not draft.offers:
            _check_curve(draft, best.mapping, values, choices)
        check_repeats(draft, values, choices)
        _guess_centre(draft, values, choices)
        _guess_feedback(draft, values - (draft.mapping.centre or 0) + (given.centre or 0), choices)


def choice_columns(draft: Draft) -> list[str]:
    """The columns named as a choice, without those that few rows fill or that hold no keys."""
    table = draft.table
    found = [name for name in names.CHOICE.among(draft.free) if table[name].few]
    if plain := [name for name in found if re.fullmatch(r"(?i)choice(_\d)?", name)]:
        return plain
    found = [name for name in found if len(table[name].answers) >= 2] or found
    filled = {name: table[name].filled.sum() for name in found}
    found = [name for name in found if filled[name] > max(filled.values()) / 5]
    return [name for name in found if _is_two_way(table[name])] or found


def accuracy_columns(draft: Draft) -> list[str]:
    found = [name for name in names.CORRECT.among(draft.free) if draft.table[name].few]
    labels = {name: set(list(draft.table[name].answers)[:2]) for name in found}
    return names.CORRECT.plainest(n for n in found if {"right"} != labels[n] <= RIGHT | WRONG)


def _is_two_way(column: Column) -> bool:
    """Whether two values stand out, so that the rest are misses."""
    counts = [*column.answers.values(), 0, 0, 0]
    return 0 < counts[1] >= 2 * counts[2] and sum(counts[2:]) <= sum(counts) / 4


def _from_choices(draft: Draft, columns: list[str], named: bool, accuracy: str) -> list[Candidate]:
    """The likely readings of each likely column of choices."""
    each: dict[bytes, list[Candidate]] = {}
    for choice in (_with_large(draft, text) for text in columns[:6]):
        found = readings(candidates(draft, Mapping(choice=choice)), named)
        others = [one for one in found if accuracy not in (one.mapping.side or "")]
        unsigned = (c.graded and c.strength < SURE + 1 and not (c.values < 0).any() for c in others)
        if accuracy and draft.given.side is None and all(unsigned):
            signed = candidates(draft, Mapping(choice=choice, side=accuracy, correct=accuracy))
            signed = [c for c in signed if c.strength > SURE and (c.gain > 2 or not c.graded)]
            found = sorted(signed, key=lambda one: -one.gain) or found
        if found:
            each.setdefault(pd.factorize(found[0].choice)[0].tobytes(), found)
    # A column of correct answers follows the stimulus far better than any choice does.
    most = max((found[0].strength for found in each.values()), default=0)
    bar = min(0.7 * most, max(0.2 * most, SURE + 1))
    return [one for found in each.values() if found[0].strength >= bar for one in found]


def _from_accuracy(draft: Draft, accuracy: str) -> list[Candidate]:
    """With the side of each trial, accuracy gives the choice. No curve can then check the side."""
    found = candidates(draft, Mapping(choice="", correct=accuracy)) if accuracy else []
    found = [one for one in found if one.named and (one.values < 0).any()]
    return sorted(found, key=lambda one: not (one.mapping.stimulus and one.mapping.side))


def _with_large(draft: Draft, text: str) -> str:
    name, value, _ = draft.table.match(text)
    pair = sorted(list(draft.table[name].answers)[:2], reverse=True)
    if not pair:
        raise InputError(f"{name!r} is empty, so there are no choices to fit.")
    large = larger(pair) if len(pair) == 2 else "1" if pair[0] in NO else None
    return f"{name}={value or large or pair[0]}"


def _rising(draft: Draft, one: Candidate, surely: bool = False) -> Mapping:
    """Keys such as f and j take their meaning from the curve, and in an offer all labels do."""
    if one.mapping.choice and one.evidence < 0 and "=" not in (draft.given.choice or ""):
        name, large, small = measures.pair(draft.table, one.mapping.choice)
        if small and (surely or not larger([large, small])):
            return one.mapping | Mapping(choice=f"{name}={small}")
    return one.mapping


def _guess_unknown(draft: Draft) -> None:
    """A value far outside a subject's others may be a code, or an easy trial."""
    table, mapping = draft.table, draft.mapping
    groups = measures.groups(measures.subjects(table, mapping)[0]).values()
    for name in filter(None, (mapping.stimulus, mapping.minus) if mapping.unknown is None else ()):
        values = measures.numbers(table, name, np.zeros(len(table), bool))
        parts = [values[rows] for rows in groups if len(rows) >= 50] or [values]
        if far := tuple(sorted({f"{x:.15g}" for part in parts for x in measures.strays(part)})):
            draft.set(unknown=far)
            draft.ask(
                f"{name!r} has {', '.join(far[:6])}, far outside its other values. Is that a code?",
                {"Yes, for no stimulus": Mapping(unknown=far), "No": Mapping(unknown=())},
            )


def _check_parts(draft: Draft, values: Floats, choice: Floats) -> bool:
    """Ask if the curve rises for only some values of another column, and say whether it did."""
    known, where = np.isfinite(values + choice), draft.mapping.where or ()
    trend = -1 if agreement(values, choice) < measures.FALLING else 1
    spare = [n for n in draft.free if not any(role.rank(n) for role in names.NO_STIMULUS)]
    for name in spare if draft.given.where is None else ():
        counts = draft.table[name].counts(known) if draft.table[name].few else {}
        slopes = {}
        for text in [text for text in counts if counts[text] >= 30 and 2 <= len(counts) <= 6]:
            rows = known & draft.table[name].among([text])
            x, y = values[rows], choice[rows]
            # Any curve is flat over a narrow range, and among errors alone it falls without fail.
            if x.std() > values[known].std() / 2 and not alike(np.sign(x - x.mean()), y, 0.98):
                slopes[text] = agreement(x, y) * trend / np.sqrt(counts[text])
        top = max(slopes, key=lambda text: slopes[text], default="")
        for text, slope in slopes.items():
            error = np.sqrt(1 / counts[text] + 1 / counts[top])
            if slopes[top] > 0.2 and slope < min(slopes[top] / 4, slopes[top] - 4 * error):
                kept = f"{name}={top}", f"{name}!={text}"
                draft.ask(
                    f"The curve rises where {name!r} is {top}, but not {text}. Is it one task?",
                    {f"No, keep {rows}": Mapping(where=(*where, rows)) for rows in kept}
                    | {"Yes": Mapping(where=where)},
                )
                draft.asked_about = name
                return True
    return False


def _check_curve(draft: Draft, best: Mapping, values: Floats, choice: Floats) -> None:
    table, given, words = draft.table, draft.given, best.stimulus_in_words
    name, *labels = measures.pair(table, draft.mapping.choice or "")
    pair, open_ended = list(filter(None, labels)), "=" not in (given.choice or "")
    # The project's own table says which answer is "large", however noisy its observer.
    own = (name.lower(), (best.stimulus or "").lower()) == ("choice", "stimulus")
    own = own and (len(pair) < 2 or bool(larger(pair)))
    rise = agreement(values, choice)
    bend = agreement(np.abs(values - pd.Series(values).mean()), choice)
    each = {f'{t} is "large"': Mapping(choice=f"{name}={t}") for t in pair}
    if open_ended and len(table[name].answers) > 2 and not _is_two_way(table[name]):
        counts = ", ".join(f"{text} ({n:,})" for text, n in list(table[name].counts().items())[:6])
        draft.ask(
            f"{name!r} has more than two common values: {counts}. The models need two answers. "
            'Say which is "large": the commonest other is then "small", and the rest are misses.',
            {f'{t} is "large"': Mapping(choice=f"{name}={t}") for t in table[name].answers},
        )
    elif (bent := abs(bend) > max(4, 1.2 * abs(rise))) or (abs(rise) < SURE and not own):
        answers = {text: best | answer for text, answer in each.items()}
        if set(pair) <= RIGHT | WRONG:
            answers[f"{name} is accuracy"] = best | Mapping(choice="", correct=name)
        for other in accuracy_columns(draft)[:1]:
            answers[f"The keys vary, so go by {other}"] = best | Mapping(choice="", correct=other)
        how = "is U-shaped, as in detection, against" if bent else "hardly follows"
        if open_ended or not (given.stimulus or given.side):
            draft.ask(f"{name!r} {how} {words}. Are these the choice and the stimulus?", answers)
    elif open_ended and rise < (measures.FALLING if own else -2):
        draft.ask(
            f"The curve falls: {name}={pair[0]} gets rarer with the stimulus ({words}). Is it the "
            "other answer that means the positive side?",
            dict(list(each.items())[::-1][: 1 + (rise >= measures.FALLING)]),
        )


def _guess_centre(draft: Draft, values: Floats, choice: Floats) -> None:
    """Centre a stimulus whose boundary is plain, and ask about any other that needs it."""
    name, shown = draft.mapping.stimulus or draft.mapping.side, values[np.isfinite(values)]
    if not len(shown) or (low := shown.min()) == (high := shown.max()):
        raise InputError(f"The stimulus {name!r} never varies.")
    if not 1e-30 < high - low < 1e30:
        raise InputError(f"{name!r} spans {high - low:g}, too far from 1. Use another unit.")
    if draft.mapping.side or draft.given.centre is not None:
        if not low < 0 < high:
            raise InputError(
                f"{name!r} lies wholly on one side of {draft.given.centre or 0:g}. Give a centre "
                "within its range, or a column with both sides."
            )
        return
    x, y = (part[np.isfinite(values + choice)] for part in (values, choice))
    turn = np.nan  # Where a straight line through the choices crosses one half.
    if abs(agreement(x, y)) > SURE:
        turn = x.mean() + (0.5 - y.mean()) * x.var() / np.cov(x, y)[0, 1]
    mean, spread = shown.mean(), shown.std()
    usual = float(f"{mean:.4g}") if spread > abs(mean) / 100 else float(mean)
    if low < 0 < high:
        off = abs(mean) > spread * max(0.35, 4 / np.sqrt(len(shown)))
        sure = not (off and abs(turn - mean) < abs(turn) / 2)
        centres, doubt = [usual, 0.0], f"but it and the choices centre near {usual:g}"
    else:
        levels, middle = np.unique(shown), float(f"{low / 2 + high / 2:.12g}")
        even = np.allclose(levels + levels[::-1], 2 * middle, rtol=0, atol=(high - low) / 100)
        standards = [draft.table[n].numbers for n in names.STANDARD.among(draft.free)]
        fixed = [float(s[0]) for s in standards if (s == s[0]).all() and low < s[0] < high]
        sure = even and len(levels) <= 30 and abs(turn - middle) < 0.15 * (high - low)
        sure = sure or bool(fixed) or len(levels) == 2
        centres, doubt = fixed or [middle if even else usual], "wholly on one side of 0"
        draft.set(centre=centres[0])
    if not sure:
        draft.ask(
            f"{name!r} runs from {low:g} to {high:g}, {doubt}. Where is the boundary between the "
            "categories? Give its exact value as the centre or, for a strength, name the side.",
            {f"At {centre:g}": Mapping(centre=centre) for centre in centres},
        )


def _guess_feedback(draft: Draft, values: Floats, choice: Floats) -> None:
    """A column named "correct" may hold the correct answer, so see that it marks right choices."""
    for name in accuracy_columns(draft) if draft.mapping.correct is None else ():
        right = np.sign(values) * (choice - 0.5) * np.sign(agreement(values, choice))
        follows = agreement(measures.accuracy(draft.table, name), right)
        if name == "rewarded" or follows > max(SURE, 0.3 * np.sqrt(np.isfinite(right).sum())):
            draft.set(correct=name)
            return


def _nothing_fits(draft: Draft, outcomes: list[str]) -> str:
    """What is lacking, and the columns with a few values each."""
    table, text = draft.table, "No column holds choices between two answers."
    if outcomes:
        text = "No column holds a signed stimulus, or a side with two values."
    if outcomes and set(table[name := table.match(outcomes[0]).column].answers) <= RIGHT | WRONG:
        text += f" If {name!r} means correct or wrong, add each trial's side or its choice."
    lines = [text, "Name the right columns if they are among these:"]
    for name in table.names[:40]:
        values = [text[:20] for text in Column(table[name].cells.head(5000)).counts()]
        ending = ", …" if len(values) > 4 else " (never varies)" if len(values) == 1 else ""
        lines.append(f"  {name[:40]}: {', '.join(values[:4]) or 'empty'}{ending}")
    return "\n".join(lines)
