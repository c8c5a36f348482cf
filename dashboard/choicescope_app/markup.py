"""The one way into HTML. Text is escaped unless it is already `Markup`."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from choicescope.parameters import BaseModel

_SUBSCRIPT = re.compile(r"(?<=[σμβ])_([A-Za-z0-9]+)")
_MARKERS = {
    "square": "M-4-4h8v8h-8z",
    "triangle": "M0-5l5 9h-10z",
    "inverted_triangle": "M0 5l5-9h-10z",
    "diamond": "M0-6l4.5 6L0 6l-4.5-6z",
    "hex": "M-5 0l2.5-4.3h5L5 0 2.5 4.3h-5z",
}


def text(words: object) -> Markup:
    """Words as HTML, with true subscripts in symbols such as σ_stm."""
    return Markup(_SUBSCRIPT.sub(r"<sub>\1</sub>", str(escape(words))))


def html(template: str, *words: object) -> Markup:
    """Fill the ``{}`` of our own template with anyone's words."""
    return Markup(template).format(*map(text, words))


def help_tip(sentence: str) -> Markup:
    """A question mark that shows a sentence when it is pointed at, touched or tabbed to.

    The sentence opens under the mark's line, as wide as the component. Keep the mark out of a
    ``<label>``, which would take its tap.
    """
    # Not a button, since Safari gives a tapped button no focus.
    tip = '<span class="help" tabindex="0" role="note" aria-label="{}"><span>{}</span></span>'
    return html(tip, sentence.replace("_", " "), sentence)


def swatch(colour: str, marker: str = "", line: bool = True) -> Markup:
    """A legend's sample of a line, with its marker."""
    return html(
        '<svg class="swatch" viewBox="-13 -7 26 14" fill="{0}" aria-hidden="true">'
        '<path d="{1}" stroke="{0}" stroke-width="2"/><path d="{2}"/></svg>',
        colour,
        "M-13 0h26" if line else "",
        _MARKERS.get(marker, "M-4 0a4 4 0 108 0a4 4 0 10-8 0") if marker else "",
    )


def model_name(model: BaseModel | None, name: str | None = None) -> Markup:
    """A name after its model's swatch or, without a model, after a gap of that width."""
    if model is None:
        return html("{}{}", swatch("none"), name)
    return html("{}<b>{}</b>", swatch(model.colour, model.marker), name or model.name)


def key(models: Iterable[BaseModel], people: str = "") -> Markup:
    """The legend of plots that stand without a table of the models."""
    point = html("{}{}", swatch("white", "circle", line=False), people) if people else ""
    entries = Markup().join(html("<span>{}</span>", model_name(model)) for model in models)
    return html('<span class="models">{}<span class="people">{}</span></span>', entries, point)


def table(
    columns: Iterable[str], rows: Iterable[Iterable[object]], highlight: int | None = None
) -> Markup:
    """A table of cells that are already formatted, with one row highlighted if asked."""
    head = Markup().join(html("<th>{}</th>", name) for name in columns)
    body = Markup().join(
        html(
            '<tr class="{}">{}</tr>',
            "best" if position == highlight else "",
            Markup().join(html("<td>{}</td>", cell) for cell in row),
        )
        for position, row in enumerate(rows)
    )
    whole = '<div class="scroll"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>'
    return html(whole, head, body)
