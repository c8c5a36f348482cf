"""What the columns of a table mean, and the questions that a guess leaves open."""

import math
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from choicescope.errors import InputError, unknown

UNITS = {"s": 1.0, "ms": 0.001}


def _option(form: str | tuple[str, ...], meaning: str, **parsing: Any) -> Any:
    return field(default=None, metadata={"metavar": form, "help": meaning, **parsing})


@dataclass(frozen=True, kw_only=True)
class Mapping:
    """Each field is a keyword of ``read_trials`` and an option of the command.

    None leaves a field to be guessed. An empty one says that the table has no such column.
    """

    stimulus: str | None = _option("COL", "the stimulus, or its strength if there is a side")
    minus: str | None = _option("COL", "a standard or second stimulus, to subtract")
    centre: float | None = _option("X", "the stimulus at the category boundary", type=float)
    unknown: tuple[str, ...] | None = _option("X", "a code for no stimulus", action="append")
    side: str | None = _option("COL=VALUE", "the positive side, or the column of --correct")
    choice: str | None = _option("COL=VALUE", 'the choice, and its value for "large"')
    correct: str | None = _option("COL", "accuracy or feedback")
    cue: str | None = _option("COL", "in a cued task, the cue's strength")
    congruent: str | None = _option("COL", "in a cued task, whether the cue was right")
    coherence: str | None = _option("COL", "in a cued task, the share of frames with the target")
    subject: str | None = _option("COL", "the subject")
    within: str | None = _option("COL", "a group that numbers its subjects on its own")
    run: tuple[str, ...] | None = _option(
        "COL", "a label of the run, or a trial number that falls between runs", action="append"
    )
    trial: str | None = _option("COL", "a trial number, whose gaps are trials not in the file")
    rt: str | None = _option("COL", "the response time")
    rt_unit: str | None = _option("s|ms", "the unit of the response time")
    rt_window: tuple[float, float] | None = _option(
        ("LOW", "HIGH"), "score only responses within these seconds", type=float, nargs=2
    )
    where: tuple[str, ...] | None = _option(
        "COL[=VALUE]", "keep rows where COL is filled, =VALUE or !=VALUE", action="append"
    )
    copies: str | None = _option("drop|keep", "what to do with rows that repeat earlier ones")

    def __post_init__(self) -> None:
        if self.centre is not None and not math.isfinite(self.centre):
            raise InputError(f"The centre must be a finite number, not {self.centre}.")
        for code in self.unknown or ():
            _number("unknown", code)
        if self.rt_unit and self.rt_unit not in UNITS:
            raise unknown("unit of time", self.rt_unit, UNITS)
        if self.copies not in (None, "drop", "keep"):
            raise InputError(f"copies must be 'drop' or 'keep', not {self.copies!r}.")
        if (window := self.rt_window) and not (len(window) == 2 and 0 <= window[0] < window[1]):
            raise InputError("The RT window is two times in seconds, the shorter one first.")

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """From what users pass: ("key", "j") for "key=j", and one run column for a list."""
        valid = [option.name for option in fields(cls)]
        values: dict[str, Any] = {}
        for name, value in columns.items():
            if name not in valid:
                raise unknown("keyword", name, valid)
            if value is None:
                continue
            if name in ("run", "where", "unknown"):
                items = value.items() if isinstance(value, dict) else value
                listed = [value] if isinstance(value, str | int | float) else items
                values[name] = tuple(filter(None, map(_text, listed)))
            elif name == "rt_window":
                values[name] = tuple(_number(name, end) for end in np.ravel(value).tolist())
            else:
                values[name] = _number(name, value) if name == "centre" else _text(value)
        return cls(**values)

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not left to be guessed."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def stimulus_in_words(self) -> str:
        words = " − ".join(filter(None, (self.stimulus or "±1", self.stimulus and self.minus)))
        if self.stimulus and self.centre:
            words += f" {'+' if self.centre < 0 else '−'} {abs(self.centre):g}"
        if self.side and self.side == self.correct:
            return f"{words}, on the side of the choice where {self.side}, else the other"
        return f"{words}, positive where {self.side}" if self.side else words

    def __or__(self, other: Self) -> Self:
        """This mapping, with all that the other one gives."""
        return replace(self, **other.given)

    def options(self) -> str:
        """As options for a POSIX shell or PowerShell."""
        words = []
        for name, value in self.given.items():
            option = "--" + name.replace("_", "-")
            if name == "rt_window":
                words += [option, *map(_text, value)]
                continue
            for text in (value or [""]) if isinstance(value, tuple) else [_text(value)]:
                # Alone, an empty word gets lost and one with a dash reads as an option.
                words += [f"{option}={text}"] if text[:1] in ("", "-") else [option, text]
        return shlex.join(words)

    def keywords(self) -> str:
        """As keywords of ``read_trials``."""
        listed = {n: list(v) if isinstance(v, tuple) else v for n, v in self.given.items()}
        if self.rt_window and math.isinf(self.rt_window[1]):
            listed["rt_window"][1] = "inf"
        return ", ".join(f"{name}={value!r}" for name, value in listed.items())

    def command(self, files: Sequence[str]) -> str:
        """The command that repeats the import, and fits."""
        paths = [f"./{file}" if file.startswith("-") else file for file in files]
        return f"choicescope fit {shlex.join(paths)} {self.options()}"

    def python(self, files: Sequence[str]) -> str:
        """The line of Python that repeats the import."""
        source = repr(files[0] if len(files) == 1 else list(files)) if files else "table"
        return f"trials = cs.read_trials({source}, {self.keywords()})"


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}.") from None


def _text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "=".join(map(_text, value))
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


class Question(NamedTuple):
    """What the table cannot say, and answers in words, each with the mapping that gives it."""

    text: str
    answers: dict[str, Mapping]


@dataclass(eq=False)
class OpenQuestions(InputError):
    """The import stops rather than guess. The message has the keywords that settle it."""

    questions: Sequence[Question]

    def __str__(self) -> str:
        return self.spelled(Mapping.keywords)

    def spelled(self, spell: Callable[[Mapping], str]) -> str:
        lines = []
        for text, answers in self.questions:
            lines += [text, *(f"  {words}:  {spell(answer)}" for words, answer in answers.items())]
        return "\n".join(lines)
