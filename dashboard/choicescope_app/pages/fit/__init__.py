"""The Fit page: drop a file, and see its fit."""

from functools import cache, partial

import panel as pn
import param

from choicescope.files.table import read_table
from choicescope_app.markup import html
from choicescope_app.pages.fit.analysis import Analysis
from choicescope_app.pages.fit.questions import question_menus
from choicescope_app.pages.fit.sidebar import (
    FitOptions,
    SubjectPicker,
    Upload,
    download_buttons,
    example,
)
from choicescope_app.pages.fit.tabs import tab
from choicescope_app.state import State
from choicescope_app.widgets.inputs import Options
from choicescope_app.widgets.job import threads_of
from choicescope_app.widgets.layout import Button, Text, box, button, with_sidebar

PREPARE_AFTER_MS = 600
WELCOME = html(
    '<div class="welcome"><h3>Drop a file of trials to see its fit</h3>'
    "<p>Use the file that your experiment wrote. It needs a stimulus and a choice on each row, "
    "in the order shown. A cued task needs the cue, its congruence, the accuracy and the response "
    "time instead.</p><p>With no file at hand, try the simulated example. Its Signal "
    "tab has a simulated recording too.</p>"
    "<p><small>Your file is held in memory while this page is open, and is written nowhere."
    "</small></p></div>"
)


def page(state: State) -> pn.Column:
    analysis = Analysis(state)
    options, tabs, upload = FitOptions(analysis), Tabs(analysis), Upload(analysis)
    controls = [
        _sidebar_fold(analysis),
        upload.controls,
        SubjectPicker(analysis).layout,
        question_menus(analysis),
        download_buttons(analysis),
        options.layout,
    ]
    status = [upload.report, analysis.job, _resume_button(analysis), _earlier_fit(analysis)]
    if document := pn.state.curdoc:
        pn.state.onload(lambda: document.add_timeout_callback(tabs.prepare, PREPARE_AFTER_MS))
    state.follow(["upload"], lambda: upload.read(state.upload) if state.upload else None)
    return with_sidebar(controls, *status, tabs.bar, tabs.body)


class Tabs:
    """A tab for each topic of the result, built when it is first opened."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._built = analysis, cache(partial(tab, analysis))
        self.bar = Options(analysis, "tab", {}, "Views of the fit", look="tabs", visible=False)
        self._welcome = Text(WELCOME)
        self.body = box("tab", self._welcome)
        analysis.job.param.watch(self._invite, "doing")
        analysis.param.watch(self._offer, "topics", precedence=1)
        analysis.param.watch(self._open, "tab", precedence=1)
        analysis.state.follow(["fit_tab"], self._return)

    def prepare(self) -> None:
        """Load the reader and the likeliest tab's plots while the visitor looks for their file."""
        threads_of(self._analysis.state).submit(_load_reader)
        if self._analysis.result is None:
            self.body.append(self._built("subject"))

    def _invite(self, _: object) -> None:
        self._welcome.visible = not self._analysis.pending

    def _offer(self, _: object) -> None:
        topics = self._analysis.topics
        self.bar.offer({name: topic.label for name, topic in topics.items()})
        self.bar.visible = len(topics) > 1

    def _open(self, _: object) -> None:
        """Other tabs are taken off the page, since Bokeh lays out even a hidden plot."""
        opened = self._built(self._analysis.tab)
        opened.visible = True
        self.body.objects = [opened]
        name, first = self._analysis.tab, next(iter(self._analysis.topics))
        self._analysis.state.fit_tab = "" if name == first else name

    def _return(self) -> None:
        """Follow Back and Forward."""
        topics, name = self._analysis.topics, self._analysis.state.fit_tab
        if topics:
            self._analysis.tab = name if name in topics else next(iter(topics))


def _sidebar_fold(analysis: Analysis) -> Button:
    """On an upright screen the sidebar is above the fit, so a new file's fit folds it away."""

    def show(shut: bool) -> None:
        holds = "Data, downloads and options" if analysis.has_options else "Data and downloads"
        fold.param.update(
            label=f"{'▸' if shut else '▾'} {holds}",
            css_classes=["fold", "upright", "shut" if shut else "open"],
            visible=True,
        )

    def shut_if_new(event: param.parameterized.Event) -> None:
        if event.new is not event.old:
            show(shut=True)

    fold = button("", lambda: show(shut="open" in fold.css_classes))
    fold.visible = False
    analysis.param.watch(shut_if_new, "source")
    return fold


def _resume_button(analysis: Analysis) -> Button:
    """Offered when a fit was cancelled with subjects left."""
    resume = button("", analysis.fit)
    resume.visible = False

    def offer(*_: object) -> None:
        left = len(analysis.pending)
        resume.label = f"Resume: {left} left to fit"
        resume.visible = left > 0 and not analysis.job.doing

    analysis.param.watch(offer, ["result", "latest"])
    analysis.job.param.watch(offer, "doing")
    return resume


def _earlier_fit(analysis: Analysis) -> Text:
    """A fit must not be taken for that of a later file, whose name stands above it."""
    words = Text(visible=False)

    def say_whose(*_: object) -> None:
        if analysis.result is None:
            return
        # A fast fit is over too soon for the words to be read.
        brief = analysis.job.doing and not analysis.latest.family.slow
        behind = analysis.behind and not brief
        words.visible = behind or analysis.unsettled
        said = '<p class="lead">Below is the earlier fit, of {}.</p>'
        words.show(html(said, analysis.source.file))

    analysis.param.watch(say_whose, ["latest", "unsettled", "result"])
    analysis.job.param.watch(say_whose, "doing")
    return words


@cache
def _load_reader() -> None:
    """The first file that a server reads costs more than any later one."""
    read_table(example())
