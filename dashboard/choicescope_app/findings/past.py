"""What the past does to a subject or a group, from the history regression."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

from choicescope.batch import Progress
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.subject import CriterionSubject
from choicescope.words import stated_p
from choicescope_app.findings import Finding, Table, decimal, p_value

if TYPE_CHECKING:
    from bokeh.models import Plot

SOURCES = {"stimulus": "Earlier stimulus", "choice": "Earlier choice"}
UNITS = (
    "Weights are in probits, per strong stimulus or per choice, with 95% intervals. "
    "A positive one attracts or repeats."
)


def _figures() -> Any:
    return import_module("choicescope_app.figures")


def _interval(row: dict) -> str:
    return f"{decimal(row['weight'], 2)} [{decimal(row['low'], 2)}, {decimal(row['high'], 2)}]"


def _weights_table(weights: pd.DataFrame) -> Table:
    rows = []
    for source, words in SOURCES.items():
        lags = weights[weights["source"] == source].to_dict("records")
        rows.append({"Weight": words} | {f"Lag {row['lag']}": _interval(row) for row in lags})
    return Table(rows)


def subject_weights(_: CriterionResult, subject: CriterionSubject, __: Progress) -> list[Finding]:
    """The table alone, since the verdict beside it already has the sentences."""
    return [Finding("History", tables=[_weights_table(subject.effects.weights())], notes=[UNITS])]


def subject_history(
    result: CriterionResult, subject: CriterionSubject, progress: Progress
) -> Iterator[Finding]:
    effects = subject.effects

    def figures() -> list["Plot"]:
        return [*(_figures().weights(subject, name) for name in SOURCES), _figures().drift(subject)]

    caption = (
        "One regression holds all three, since each can pass for the others. The probability "
        f"that the criterion drifts is {min(effects.drift_probability, 0.99):.0%}"
        f"{' or more' if effects.drift_probability > 0.99 else ''}."
    )
    if effects.learning != "none":
        caption += (
            f" Sensitivity changes by {effects.trend:+.0%} of its mean over the experiment "
            f"({stated_p(effects.trend_p)})."
        )
    title = "What the past does"
    yield Finding(title, effects.summary, figures=figures, caption=caption, columns=3, height=320)
    yield from subject_weights(result, subject, progress)


def group_weights(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    yield Finding(
        "Mean weights of the history regression",
        tables=[_weights_table(result.group.history_weights())],
        notes=[UNITS],
    )


def group_history(result: CriterionResult, progress: Progress) -> Iterator[Finding]:
    def figures() -> list["Plot"]:
        return [_figures().weights(result, name) for name in SOURCES]

    yield Finding("What the past does", figures=figures, columns=2, height=330)
    yield from group_weights(result, progress)


def modulation(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    found = result.analyses["modulator"]
    rows = [
        {
            "Subject": row["subject"],
            "Weight of": f"the last {row['source']}",
            "Change per SD": _interval(row),
            "p": p_value(row["p"]),
        }
        for row in found.overall.to_dict("records")
    ]
    note = (
        "The column counts by its rank within each subject. The regression also lets it shift the "
        "choice and scale the current stimulus."
    )
    yield Finding(f"Modulation by {found.argument}", found.verdict, [Table(rows)], [note])


def modulation_by_subject(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    found = result.analyses["modulator"]
    rows: dict[str, dict[str, str]] = {}
    for row in found.table.drop(found.overall.index).to_dict("records"):
        cells = rows.setdefault(row["subject"], {"Subject": row["subject"]})
        cells[f"Last {row['source']}"] = _interval(row)
        cells[f"p, {row['source']}"] = p_value(row["p"])
    if rows:
        note = "Each is the change in that weight per SD. The p-values are not corrected."
        yield Finding("Modulation in each subject", tables=[Table([*rows.values()])], notes=[note])


def modulation_in_full(result: CriterionResult, progress: Progress) -> list[Finding]:
    return [*modulation(result, progress), *modulation_by_subject(result, progress)]
