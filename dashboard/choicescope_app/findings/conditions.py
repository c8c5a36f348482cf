"""What differs between conditions, and what is typical of the population."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from choicescope.batch import Progress
from choicescope.criterion.analysis.conditions import COMPARED, Conditions
from choicescope.criterion.analysis.history_regression import ALPHA, FINDINGS
from choicescope.criterion.analysis.population import QUANTITIES, SYMBOLS, Population
from choicescope.criterion.family import CriterionResult
from choicescope.parameters import number
from choicescope.words import counted
from choicescope_app.findings import Finding, Table, decimal, p_value
from choicescope_app.markup import html, swatch

if TYPE_CHECKING:
    from bokeh.models import Plot

# Of more levels than this, the table has only the differences that are clear.
MOST_IN_FULL = 3
PRIOR = "† rests on the prior more than on the data."
MEANINGS = (
    "Memory’s share is how far the criterion follows remembered stimuli, and recency is the last "
    "stimulus’s part of that memory. Both run from 0 to 1."
)


def _stated(row: Mapping[Any, Any]) -> str:
    written = number if row["quantity"] in SYMBOLS else decimal
    median, low, high = (written(row[key], 2) for key in ("median", "low", "high"))
    return f"{median} ({low} to {high}){'†' if row['rests_on_prior'] else ''}"


def _wide(table: pd.DataFrame, key: str) -> Table:
    """A row for each value of the key, and a column for each quantity."""
    rows: dict[str, dict[str, str]] = {}
    for row in table.to_dict("records"):
        name = QUANTITIES[row["quantity"]]
        heading = name if row["quantity"] in SYMBOLS else name.capitalize()
        rows.setdefault(row[key], {key.capitalize(): row[key]})[heading] = _stated(row)
    return Table(list(rows.values()))


def _prior_note(*tables: pd.DataFrame) -> list[str]:
    return [PRIOR] if any(table["rests_on_prior"].any() for table in tables) else []


def _attracted(result: CriterionResult) -> list[str]:
    count = sum(s.effects.stimulus.finding == "attraction" for s in result.subjects.values())
    if not count:
        return []
    return [
        f"Earlier stimuli attract {counted(count, 'subject')}. BFW can only repel, so it gives "
        "their memory almost no share. Read their history from the weights."
    ]


def _design(found: Conditions) -> str:
    subjects = counted(found.cells["subject"].nunique(), "subject")
    changes = f"{found.argument} changes {found.design}"
    if found.lone:
        within = found.design == "from trial to trial"
        return f"{changes}.{' History runs through all levels.' if within else ''}"
    if found.paired:
        several = (found.cells["subject"].value_counts() > 1).sum()
        return (
            f"{changes}, so the comparison is paired. Of {subjects}, {several} have several levels."
        )
    return f"{changes}, so the comparison is unpaired, over {subjects}."


def differences(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    found: Conditions = result.analyses["by"]
    shown, notes = found.differences, [_design(found)]
    if len(found.levels) > MOST_IN_FULL:
        shown = shown[shown["p"] < ALPHA]
        listing = "Only clear differences are listed" if len(shown) else "No difference is clear"
        notes.append(f"{listing}. The JSON has all of them.")
    rows = [
        {
            "Difference in": COMPARED[row["quantity"]].removeprefix("the ")
            + (", as a logarithm" if row["quantity"] == "log_sigma_stm" else ""),
            "Levels": f"{row['second']} − {row['first']}",
            "Estimate": decimal(row["estimate"], 2) + ("†" if row["rests_on_prior"] else ""),
            "95% interval": f"{decimal(row['low'], 2)} to {decimal(row['high'], 2)}",
            "p": p_value(row["p"]),
        }
        for row in shown.to_dict("records")
    ]
    notes.append("Each p allows for all the comparisons, by Holm’s method. The intervals do not.")
    notes.append("More noise alone makes both weights smaller. A side bias is not compared.")
    tables, notes = [Table(rows)] if rows else [], [*notes, *_prior_note(shown)]
    yield Finding(f"By {found.argument}", found.verdict, tables, notes, found.left_out)

    whose = "the subject’s" if found.lone else "the typical person’s"
    notes = [f"These are {whose} values, with 95% intervals.", MEANINGS, *_prior_note(found.fits)]
    yield Finding("BFW at each level", "", [_wide(found.fits, "level")], notes, _attracted(result))


def conditions(result: CriterionResult, progress: Progress) -> Iterator[Finding]:
    from choicescope_app.figures import conditions as figures

    def curves() -> list["Plot"]:
        weights = [figures.weights_by(result, source) for source in FINDINGS]
        return [figures.psychometric_by(result), *weights]

    found = result.analyses["by"]
    looks = figures.looks(found).items()
    entries = (html("<span>{}{}</span>", swatch(*look), level) for level, look in looks)
    key = html('<span class="models">{}</span>', Markup().join(entries))
    first, second = differences(result, progress)
    yield first
    yield Finding("The levels together", figures=curves, caption=key, columns=3, height=300)
    yield second
    yield Finding(
        "Each subject’s own estimates",
        figures=lambda: [figures.estimates_by(result, name) for name in COMPARED],
        caption="Recency is not drawn where memory has no share, nor noise where it is infinite.",
        columns=3,
        height=270,
    )


def typical(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    found: Population = result.analyses["population"]
    spreads = {row["quantity"]: _stated(row) for row in found.spread.to_dict("records")}
    rows = [
        {
            "BFW": QUANTITIES[row["quantity"]],
            "Typical": _stated(row),
            "Spread between people": spreads.get(row["quantity"], ""),
        }
        for row in found.typical.to_dict("records")
    ]
    notes = [
        "A spread is the SD of the logarithm: at 0.3, two people in three are within 30% or so.",
        MEANINGS,
        *_prior_note(found.typical, found.spread),
    ]
    yield Finding("The population", found.verdict, [Table(rows)], notes, _attracted(result))


def each_subject(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    table = result.analyses["population"].subjects
    notes = ["† rests on the group more than on that subject’s own choices."]
    yield Finding("Each subject, drawn toward the group", "", [_wide(table, "subject")], notes)


def population(result: CriterionResult, progress: Progress) -> Iterator[Finding]:
    from choicescope_app.figures.conditions import pooled

    yield from typical(result, progress)
    yield Finding(
        "Each subject, drawn toward the group",
        figures=lambda: [pooled(result, n) for n in ("sigma_stm", "memory_share", "recency")],
        caption="Circles are drawn toward the group, with 95% intervals. Crosses are the fits "
        "alone. The band holds the typical value. The CSV of fits has every subject’s numbers.",
        columns=3,
        height=280,
    )
