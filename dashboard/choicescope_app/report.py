"""One HTML file that holds a whole analysis, and loads nothing."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import NamedTuple

from bokeh.embed import components
from bokeh.models import Plot
from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader

from choicescope.batch import Progress, unwatched
from choicescope.errors import unknown
from choicescope.results import Result
from choicescope_app import markup, theme
from choicescope_app.findings import Finding, generic, presentation, several, topics
from choicescope_app.findings.render import as_html
from choicescope_app.plots.caption import caption, notes
from choicescope_app.plots.tidy import as_csv

# Of more subjects than this, only those who are asked for are shown in detail.
MOST_DETAILED = 3


class Part(NamedTuple):
    """A heading, which may be empty, the findings under it, and what their plots rest on."""

    heading: str
    findings: list[Finding]
    origin: str = ""


def report(result: Result, detail: Sequence[str] = (), progress: Progress = unwatched) -> str:
    """Write a result's findings, figures and methods as one page that needs no network.

    Parameters
    ----------
    result
        From `choicescope.fit` or `Result.from_json`.
    detail
        The subjects to show in full, of a group of more than three. A smaller one is shown whole.
    progress
        Called with the steps done and their total, in each part. It cancels the work by raising.

    Returns
    -------
    str
        The HTML, to be saved as UTF-8.

    Examples
    --------
    >>> import choicescope as cs
    >>> report(cs.fit(cs.simulate_trials(), "SC")).splitlines()[0]
    '<!DOCTYPE html>'
    """
    subjects = result.subjects
    if strangers := [name for name in detail if name not in subjects]:
        raise unknown("fitted subject", strangers[0], list(subjects)[:100])
    detailed = list(subjects if len(subjects) <= MOST_DETAILED else dict.fromkeys(detail))
    return _document(
        generic.files(result) or "Report", _parts(result, detailed, progress), progress
    )


def _parts(result: Result, detailed: Sequence[str], progress: Progress) -> list[Part]:
    def about(subject: str | None) -> list[Finding]:
        wanted = [t for t in topics(result).values() if t.per_subject == (subject is not None)]
        return [found for t in wanted for found in t.findings(result, subject or "", progress)]

    shown, whole = presentation(result.family), Part("", about(None), generic.origin(result))
    each = [Part(f"Subject {name}", about(name), generic.origin(result, name)) for name in detailed]
    sources = [shown.methods(result, bool(detailed))]
    if several(result):
        sources.append(Finding("Every subject", tables=[shown.every_subject(result)]))
    body = [whole, *each] if several(result) else [*each, whole]
    return [Part("", [generic.data(result)]), *body, Part("Methods and sources", sources)]


def _header(figure: Plot, origin: str) -> dict[str, object]:
    """All that a plot's help and buttons need, since a report has no server to ask."""
    return {
        "id": figure.id,
        "tip": markup.help_tip(caption(figure).reading),
        "notes": [*notes(figure), origin],
        "csv": as_csv(figure),
    }


def _document(title: str, parts: Sequence[Part], progress: Progress) -> str:
    figures, saved = {}, []
    for part in parts:
        for finding in part.findings:
            figures[finding] = finding.figures()
            saved += [_header(figure, part.origin) for figure in figures[finding]]
            progress(1, 1)
    every = [figure for drawn in figures.values() for figure in drawn]
    for figure in every:
        figure.update(sizing_mode="stretch_both", width=None, height=None)
        figure.title.visible = False
    script, slots = components(every, theme=theme.type_sizes(False)) if every else ("", [])
    # Only the raw scripts: the rest would be links to whatever Panel has registered.
    bokeh = Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw
    loader = PackageLoader("choicescope_app", "static")
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["text"] = markup.text
    return templates.get_template("report.html").render(
        title=title,
        version=version("choicescope"),
        parts=parts,
        as_html=as_html,
        figures=figures,
        slots=dict(zip(every, slots, strict=True)),
        bokeh=";\n".join(bokeh),
        script=script,
        saved=saved,
        saving=(files("choicescope_app") / "widgets" / "save.js").read_text("utf-8"),
    )
