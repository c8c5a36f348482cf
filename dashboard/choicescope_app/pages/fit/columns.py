"""What the import made of a file's columns: one line, which unfolds into menus and a curve."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from markupsafe import Markup

from choicescope.curve import Curve, psychometric
from choicescope.errors import InputError
from choicescope.files import names, values
from choicescope.files.infer import guess
from choicescope.files.mapping import UNITS, Mapping, OpenQuestions, Question
from choicescope.files.table import Table
from choicescope.files.trials import build
from choicescope.trials import Reading, Trials
from choicescope_app.markup import html
from choicescope_app.plots.criterion import PsychometricPlot
from choicescope_app.widgets.files import card
from choicescope_app.widgets.layout import Text, box, stack

MOST_VALUES = 50
LONGEST_LABEL = 80


@dataclass(frozen=True, eq=False)
class Import:
    """How far a table got towards trials, with what the user has said of its columns."""

    table: Table
    given: Mapping
    mapping: Mapping
    questions: tuple[Question, ...] = ()
    trials: Trials | None = None
    problem: str = ""

    @property
    def settled(self) -> bool:
        return self.trials is not None and not self.questions

    @property
    def name(self) -> str:
        first, *others = self.table.files
        name = PurePath(first).name
        return f"{name} and {len(others)} more" if others else name


def import_table(table: Table, given: Mapping) -> Import:
    mapping, questions, problem = guess(table, given)
    try:
        trials = None if problem else build(table, mapping)
        return Import(table, given, mapping, questions, trials, problem)
    except OpenQuestions as asked:
        return Import(table, given, mapping, (*questions, *asked.questions))
    except InputError as error:
        return Import(table, given, mapping, questions, problem=str(error))


class ImportView:
    """``retry`` is called with all that the user has said, each time they say more."""

    def __init__(
        self, retry: Callable[[Table, Mapping], None], refuse: Callable[[str], None]
    ) -> None:
        self._retry, self._refuse = retry, refuse
        self._import: Import
        self._in_menus = False
        self._plot: PsychometricPlot | None = None
        self._line, self._form = Text(act=self._act), Text(act=self._act)
        self._account, self._beside = Text(), box("beside-menus", self._form)
        self._details = box("import", self._beside, self._account, visible=False)
        self.layout = stack(self._line, self._details, visible=False)

    def show(self, shown: Import) -> None:
        """Folded once nothing is needed from the user, unless they are at work in the menus."""
        if not (self._in_menus and shown.table is self._import.table and shown.settled):
            self._details.visible = not shown.settled
        self._import = shown
        self.layout.visible = True
        self._draw()

    def _act(self, name: str, value: str) -> None:
        table, given = self._import.table, self._import.given
        self._in_menus = name not in self._answers
        if name == "fold":
            self._details.visible = not self._details.visible
            self._draw()
        elif name == "again":
            self._retry(table, Mapping())
        elif name in self._answers:
            self._retry(table, given | self._answers[name])
        elif name in self._menus:
            try:
                self._retry(table, self._menus.changed(name, value))
            except InputError as error:
                self._refuse(str(error))

    def _draw(self) -> None:
        shown = self._import
        reading = shown.trials.source if shown.trials else None
        self._line.show(self._summary(reading) + self._doubts(reading))
        self._menus = Menus(shown.table, shown.given, shown.mapping)
        if not self._details.visible:
            return
        again = Markup('<button name="again">Guess again</button>') if shown.given.given else ""
        self._form.show(self._menus.markup + again)
        self._account.show(_account(reading, shown.settled) if reading else "")
        if self._plot is None:
            self._plot = PsychometricPlot()
            self._beside.append(card(self._plot.figure, height=290))
        curve = psychometric(shown.trials) if shown.trials else Curve(*np.empty((4, 0)))
        self._plot.show(curve, bool(shown.mapping.cue))

    def _summary(self, reading: Reading | None) -> Markup:
        words = "not fitted yet"
        if reading and self._import.settled:
            roles = [role for role in ("stimulus", "choice", "cue") if role in reading.meanings]
            out = sum(reading.left_out.values())
            size = f"{reading.size} (rows left out: {out:,})" if out else reading.size
            words = " · ".join([size, *(f"{r}: {reading.meanings[r]}" for r in roles)])
        return html(
            '<button name="fold" class="summary" aria-expanded="{}">{} <b>{}</b> {}</button>',
            str(self._details.visible).lower(),
            "▾" if self._details.visible else "▸",
            self._import.name,
            words,
        )

    def _doubts(self, reading: Reading | None) -> Markup:
        """What stays in sight when the rest is folded."""
        shown = self._import
        self._answers: dict[str, Mapping] = {}
        lines = Markup("<br>").join(shown.problem.splitlines())
        parts = [html("<p>{}</p>", lines)] if lines else []
        for question in shown.questions:
            buttons = Markup()
            for words, answer in question.answers.items():
                self._answers[name := f"answer {len(self._answers)}"] = answer
                buttons += html('<button name="{}">{}</button>', name, words)
            parts.append(html("<p>{}</p><p>{}</p>", question.text, buttons))
        if shown.settled and reading:
            parts += [html("<p>{}</p>", caution) for caution in reading.cautions]
        whole = html('<div class="problem doubts" role="alert">{}</div>', Markup().join(parts))
        return whole if parts else Markup()


def _account(reading: Reading, settled: bool) -> Markup:
    counts = html("<p>{}</p>", " ".join([*reading.counts, *reading.notes]))
    if not settled:
        return counts
    lines = Markup('<pre class="repeat">{}</pre>' * 2).format(reading.command, reading.python)
    # As an entity, the _ of a column such as σ_stm starts no subscript, and can be copied.
    return counts + lines.replace("_", Markup("&#95;"))


class Menus:
    """Shows ``mapping``, of which the user has set ``given`` and the rest is guessed.

    Each menu knows the mapping that each of its options gives.
    """

    def __init__(self, table: Table, given: Mapping, mapping: Mapping) -> None:
        self._table, self._given, self._mapping = table, given, mapping
        self._changes: dict[str, Callable[[str], dict[str, Any]]] = {}
        rows = (self._cued() if mapping.cue else self._plain()) | self._shared()
        cells = (
            html("<span>{}</span><div>{}</div>", title, Markup().join(parts))
            for title, parts in rows.items()
        )
        self.markup = html('<div class="mapping">{}</div>', Markup().join(cells))

    def __contains__(self, name: str) -> bool:
        return name in self._changes

    def changed(self, name: str, value: str) -> Mapping:
        """What the user has set, once this control has this value."""
        return replace(self._given, **self._changes[name](value))

    def _plain(self) -> dict[str, list[Markup]]:
        mapping = self._mapping
        # A side or a centre belongs to the stimulus in sight, which must not be guessed anew.
        held = {"stimulus": mapping.stimulus or "", "minus": mapping.minus}
        centre = self._number(
            "Centre", mapping.centre, "0", lambda x: held | {"side": mapping.side, "centre": x}
        )
        rows = {
            "Stimulus": [
                self._column("Stimulus", "stimulus", centre=None, minus=None, unknown=None),
                _word("centred on"),
                centre,
            ],
            "Minus": [
                self._column("Minus", "minus", **held, centre=None),
                _word("a standard or second stimulus"),
            ],
            "Unknown": [self._codes(held), _word("codes for no stimulus")],
            "Side": self._valued("Side", "side", "positive if", **held),
            "Choice": self._valued("Choice", "choice", "“large” if"),
            "Accuracy": [self._column("Accuracy", "correct")],
        }
        if names.CUE.among(self._table.names) or not mapping.choice:
            rows["Cue"] = [self._column("Cue", "cue", stimulus=None), _word("if it is a cued task")]
        return rows

    def _cued(self) -> dict[str, list[Markup]]:
        rows = {
            "Cue": [self._column("Cue", "cue")],
            "Congruence": [self._column("Congruence", "congruent")],
            "Coherence": [self._column("Coherence", "coherence")],
            "Accuracy": [self._column("Accuracy", "correct")],
        }
        if not self._mapping.correct:
            words = "an image if" if self._mapping.side else "cued image if"
            rows["Choice"] = self._valued("Choice", "choice", words)
            rows["Target"] = self._valued("Target", "side", "that image if")
        return rows

    def _shared(self) -> dict[str, list[Markup]]:
        mapping = self._mapping
        low, high = mapping.rt_window or (0, math.inf)
        units = {unit: {"rt_unit": unit} for unit in UNITS}
        gaps = [] if mapping.cue else [_word("whose gaps keep their lags")]
        rows = {
            "Subject": [
                self._column("Subject", "subject"),
                _word("numbered within"),
                self._column("Within", "within", subject=mapping.subject),
            ],
            "Run": [self._listed("Run", "run", i) for i in range(len(mapping.run or ()) + 1)],
            "Trial": [self._column("Trial", "trial"), *gaps],
            "RT": [self._column("RT", "rt", rt_unit=None, rt_window=None)],
        }
        if mapping.rt:
            options: dict[str, Any] = {"s or ms": {"rt_unit": None}, **units}
            rows["RT"] += [_word("in"), self._menu("RT unit", options, mapping.rt_unit)]
            rows["Score RTs"] = [
                self._number("Shortest RT", low or None, "0", lambda x: _window(x, high)),
                _word("to"),
                self._number("Longest RT", high, "∞", lambda x: _window(low, x)),
                _word("s"),
            ]
        conditions = range(len(mapping.where or ()) + 1)
        rows["Keep rows"] = [part for i in conditions for part in self._condition(i)]
        copies = {"(guess)": {"copies": None}} | {way: {"copies": way} for way in ("drop", "keep")}
        rows["Repeated rows"] = [self._menu("Repeated rows", copies, mapping.copies)]
        return rows

    def _column(self, title: str, role: str, **also: Any) -> Markup:
        current = getattr(self._mapping, role)
        by_file = role == "subject" and not current and self._mapping.subject is None
        options: dict[str, Any] = {"(by file name)": {role: None}} if by_file else {}
        options |= {name or "(none)": also | {role: name} for name in ["", *self._table.names]}
        return self._menu(title, options, current and self._table.match(current).column)

    def _valued(self, title: str, role: str, words: str, **also: Any) -> list[Markup]:
        parts = [self._column(title, role, **also)]
        if current := getattr(self._mapping, role):
            name, value, _ = self._table.match(current)
            options = {text: also | {role: f"{name}={text}"} for text in self._values(name)}
            if value is None and name == self._mapping.correct:
                return [*parts, _word("the choice if correct, else the other")]
            parts += [_word(words), self._menu(f"{title} value", options, value)]
        return parts

    def _listed(self, title: str, role: str, position: int) -> Markup:
        """One of several columns. The last menu is there to add another."""
        items = getattr(self._mapping, role) or ()
        blank = (
            "(and…)"
            if items and position == len(items)
            else "(all)"
            if role == "where"
            else "(none)"
        )
        options = {
            name or blank: self._put(role, position, name) for name in ["", *self._table.names]
        }
        current = self._table.match(items[position]).column if items[position:] else None
        return self._menu(f"{title} {position + 1}", options, current)

    def _condition(self, position: int) -> list[Markup]:
        parts = [self._listed("Keep rows", "where", position)]
        for condition in (self._mapping.where or ())[position : position + 1]:
            name, value, negated = self._table.match(condition)
            tests = {"is filled": name, "is (empty)": f"{name}="}
            for verb, sign in {"is": "=", "is not": "!="}.items():
                tests |= {f"{verb} {text}": name + sign + text for text in self._values(name)}
            options = {words: self._put("where", position, test) for words, test in tests.items()}
            verb = "is not" if negated else "is"
            current = None if value is None else f"{verb} {value or '(empty)'}"
            parts.append(self._menu(f"Condition {position + 1}", options, current))
        return parts

    def _put(self, role: str, position: int, item: str) -> dict[str, Any]:
        items = getattr(self._mapping, role) or ()
        return {role: tuple(filter(None, (*items[:position], item, *items[position + 1 :])))}

    def _values(self, name: str) -> list[str]:
        return sorted(list(self._table[name].counts())[:MOST_VALUES])

    def _menu(self, title: str, options: dict[str, Any], current: str | None) -> Markup:
        changes = list(options.values())
        tags = (
            html(
                '<option value="{}" {}>{}</option>',
                i,
                "selected" if o == current else "",
                o[:LONGEST_LABEL],
            )
            for i, o in enumerate(options)
        )
        self._changes[title] = lambda value: changes[int(value)]
        return html('<select name="{0}" aria-label="{0}">{1}</select>', title, Markup().join(tags))

    def _number(
        self, title: str, current: float | None, blank: str, change: Callable[[Any], dict[str, Any]]
    ) -> Markup:
        self._changes[title] = lambda text: change(_read(title, text) if text.strip() else None)
        return _box(
            title, "" if current is None or math.isinf(current) else f"{current:.12g}", blank
        )

    def _codes(self, held: dict[str, Any]) -> Markup:
        def change(text: str) -> dict[str, Any]:
            codes = (_read("Unknown", word.rstrip(",")) for word in text.replace(";", " ").split())
            return held | {"unknown": tuple(f"{code:.15g}" for code in codes)}

        self._changes["Unknown"] = change
        return _box("Unknown", " ".join(self._mapping.unknown or ()), "none")


def _read(title: str, text: str) -> float:
    if math.isnan(number := values.number(text)):
        raise InputError(f"{title}: {text[:LONGEST_LABEL]!r} is no number.")
    return number


def _box(title: str, shown: str, blank: str) -> Markup:
    tag = '<input name="{0}" aria-label="{0}" value="{1}" placeholder="{2}" inputmode="decimal">'
    return html(tag, title, shown, blank)


def _word(text: str) -> Markup:
    return html("<small>{}</small>", text)


def _window(low: float | None, high: float | None) -> dict[str, Any]:
    window = (low or 0.0, math.inf if high is None else high)
    return {"rt_window": None if window == (0, math.inf) else window}
