"""Findings on a page, worked out by a job."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from bokeh.models import Plot, TapTool

from choicescope.batch import Progress, run_batch
from choicescope_app.findings import Finding
from choicescope_app.findings.render import as_html
from choicescope_app.markup import html
from choicescope_app.state import State
from choicescope_app.widgets.files import card
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import STYLES, Text, box, button, grid, stack

Work = Callable[[Progress], Sequence[Finding]]


def words(content: str = "") -> Text:
    """`Text` that may hold the tables and captions of results."""
    return Text(content, stylesheets=STYLES)


class Sheet:
    """Earlier findings fade until the new ones come, so they are never taken for them.

    ``pick`` is called with the name of a subject whose point is clicked.
    """

    def __init__(self, state: State, doing: str, pick: Callable[[str], None] | None = None) -> None:
        self.job, self._doing, self._pick = Job(state), doing, pick
        self._again = button("Run again", lambda: self.draw(self._work, self._origin))
        self._again.visible = False
        self._body = box("stack", styles={"gap": "1.6rem"})
        self.layout = stack(self.job, self._again, self._body)
        self.job.param.watch(self._offer_again, "doing")

    def draw(self, work: Work, origin: str) -> None:
        """``work`` runs on a thread, as does the drawing of the figures, which loads HoloViews.

        ``origin`` says what the findings rest on, under a saved picture.
        """

        def with_figures(progress: Progress) -> list[tuple[Finding, Sequence[Plot]]]:
            findings = work(progress)
            figures = run_batch(lambda finding: finding.figures(), findings, progress=progress)
            return list(zip(findings, figures, strict=True))

        self._work, self._origin = work, origin
        self._body.styles = self._body.styles | {"opacity": "0.35"}
        self.job.start(self._doing, with_figures, self._show)

    def _offer_again(self, _: object) -> None:
        self._again.visible = not self.job.doing and not self.job.problem

    def _show(self, drawn: Sequence[tuple[Finding, Sequence[Plot]]]) -> None:
        self._again.visible = False
        self._body.param.update(
            objects=[self._section(*each, titled=i > 0) for i, each in enumerate(drawn)],
            styles=self._body.styles | {"opacity": "1"},
        )

    def _section(self, finding: Finding, figures: Sequence[Plot], titled: bool) -> pn.Column:
        sentence, body, caption = as_html(finding)
        if titled:
            sentence = html("<h2>{}</h2>{}", finding.title, sentence)
        pickable = [f for f in figures if self._pick and _offer_picks(f, self._pick)]
        if pickable:
            caption += html('<div class="caption">Click a point to see that fit.</div>')
        cells: list[Any] = [words(body)] if body else []
        # These may still be saved, faded, while the next are worked out.
        origin = self._origin
        cells += [card(figure, lambda: origin) for figure in figures]
        table = grid(*cells, columns=finding.columns, row_height=1)
        table.styles = table.styles | {"--rows": f"minmax({finding.height}px, auto)"}
        return stack(words(sentence), table, words(caption))


def _offer_picks(figure: Plot, pick: Callable[[str], None]) -> bool:
    """Let a click pick any point that stands for a subject. Says whether there is one."""
    subjects = [r for r in figure.renderers if "subject" in r.data_source.data]
    if subjects:
        figure.add_tools(TapTool(renderers=subjects))
    for renderer in subjects:
        _on_pick(renderer.data_source, pick)
    return bool(subjects)


def _on_pick(source: Any, pick: Callable[[str], None]) -> None:
    def picked(_: str, before: list[int], rows: list[int]) -> None:
        if rows:
            with pn.io.hold():
                # Cleared, so that the same point can be clicked again.
                source.selected.indices = []
                pick(source.data["subject"][max(rows)])

    source.selected.on_change("indices", picked)
