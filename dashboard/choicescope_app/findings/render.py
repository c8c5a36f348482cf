"""A finding's words and tables as HTML, and as text for a terminal."""

from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from choicescope_app import markup
from choicescope_app.findings import Cell, Finding, Table
from choicescope_app.markup import html, model_name


class Html(NamedTuple):
    """The parts that a layout places around the title and figures. Any may be empty."""

    sentence: Markup
    body: Markup
    caption: Markup


def as_html(finding: Finding) -> Html:
    body = Markup().join(map(_html_table, finding.tables))
    if finding.notes:
        body += html('<ul class="note">{}</ul>', _each("<li>{}</li>", finding.notes))
    return Html(
        _each('<p class="lead">{}</p>', finding.sentence.split("\n\n")),
        body + _each('<p class="notice">{}</p>', finding.cautions),
        _each('<div class="caption">{}</div>', [finding.caption]),
    )


def _each(template: str, words: Iterable[str]) -> Markup:
    return Markup(" ").join(html(template, each) for each in words if each)


def _html_table(table: Table) -> Markup:
    rows = [
        [cell if isinstance(cell, str) else _each("<span>{}</span>", cell) for cell in row.values()]
        for row in table.rows
    ]
    for row, model in zip(rows, table.models, strict=False):
        row[table.swatch_in] = model_name(model, row[table.swatch_in])
    shown = markup.table(table.rows[0], rows, table.highlight)
    if any(isinstance(cell, tuple) for cell in table.rows[0].values()):
        return html('<div class="fits">{}</div>', shown)
    return shown


def as_text(finding: Finding) -> str:
    """The title, with all else indented under it."""
    tables = [line for table in finding.tables for line in _text_table(table)]
    lines = [finding.sentence, *tables, *finding.notes, *finding.cautions]
    return "\n".join([printable(finding.title), *(f"  {printable(x)}" for x in lines if x), ""])


def printable(text: str) -> str:
    """Text from a file, without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _text_table(table: Table) -> list[str]:
    """Names and phrases go to the left, and numbers to the right."""
    columns = []
    for position, (heading, first) in enumerate(table.rows[0].items()):
        cells = [printable(heading), *(_text_cell(row[heading]) for row in table.rows)]
        pad = str.ljust if position == 0 or isinstance(first, tuple) else str.rjust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _text_cell(cell: Cell) -> str:
    return printable(cell if isinstance(cell, str) else "  ".join(cell))
