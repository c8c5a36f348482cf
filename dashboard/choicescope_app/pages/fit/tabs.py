"""The Fit page's tabs.

Any topic can be a sheet of its findings. Those in `LIVE_TABS` keep their plots and redraw them,
which is faster, and have controls of their own.
"""

import io
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import panel as pn
import param
from bokeh.models import Plot

from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.errors import InputError
from choicescope.export import to_csv
from choicescope.files.table import File
from choicescope.parameters import Parameter
from choicescope.results import Result
from choicescope.signals.analysis import (
    SignalResult,
    rt_analysis,
    signal_on_uncertainty,
    simulate_recording,
)
from choicescope.signals.read import read_signal
from choicescope.signals.recording import signal_columns
from choicescope_app.findings.generic import origin
from choicescope_app.findings.render import Html, as_html
from choicescope_app.findings.signals import anova, slopes
from choicescope_app.markup import html
from choicescope_app.pages.fit.analysis import Analysis
from choicescope_app.pages.fit.questions import PopulationSwitch
from choicescope_app.plots.criterion import SubjectPlots
from choicescope_app.plots.cued import CuedPlots
from choicescope_app.plots.live import frame
from choicescope_app.plots.signal_x import XPlots
from choicescope_app.plots.signals import HalvesPlot, SlopePlot, compared, slope_figure
from choicescope_app.views.criterion import open_in_explore
from choicescope_app.widgets.files import Dropper, card
from choicescope_app.widgets.inputs import Options, Slider
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import Text, box, button, grid, row, stack
from choicescope_app.widgets.sheet import Sheet, words

MOST_CHANNELS = 200
INVITATION = html(
    '<p class="lead">Does uncertainty show in something that you recorded?</p>'
    "<p>Choose a column of your file above, such as pupil size, or drop a second file with the "
    "same trials in the same order:</p><ul>"
    "<li>a table with the columns subject, trial and time, and one for each channel;</li>"
    "<li>a .npy or .mat array of trials × time points × channels;</li>"
    "<li>the <code>time-courses.csv</code> that <code>choicescope brain</code> wrote.</li></ul>"
)
KEY = "Bands and bars: SE. Filled slopes: corrected p < 0.05. Black: SC. Grey: low uncertainty."
NONE, SIMULATED, FILE = range(3)
TIME = Parameter(name="time", symbol="", meaning="Time", default=0, low=0, high=1, whole=True)
ROW_HEIGHT = 300


def tab(analysis: Analysis, name: str) -> pn.Column:
    """The tab of the topic that has this name. It is hidden until it is opened."""
    content = LIVE_TABS[name](analysis) if name in LIVE_TABS else _sheet(analysis, name)
    return box("tab", content, visible=False)


def _sheet(analysis: Analysis, name: str) -> pn.Column:
    def pick(subject: str) -> None:
        # A faded plot may still hold the subjects of an earlier file.
        if subject in analysis.result.subjects:
            analysis.param.update(subject=subject, tab=next(iter(analysis.topics)))

    def draw() -> None:
        work = partial(analysis.topics[name].findings, analysis.result, analysis.subject)
        sheet.draw(work, origin(analysis.result, analysis.subject if topic.per_subject else ""))

    topic = analysis.topics[name]
    sheet = Sheet(analysis.state, topic.doing, pick)
    analysis.follow(name, ["result", "subject"] if topic.per_subject else ["result"], draw)
    return sheet.layout


def _first_finding(analysis: Analysis) -> Html:
    topic = analysis.topics[analysis.tab]
    return as_html(topic.findings(analysis.result, analysis.subject)[0])


def _cards(analysis: Analysis, figures: Iterable[Plot]) -> list[pn.Column]:
    """For plots that follow the subject shown."""
    return [card(figure, lambda: origin(analysis.result, analysis.subject)) for figure in figures]


def _verdict_row(verdict: Text, label: str, act: Callable[[], None]) -> pn.Column:
    """The button stands beside the verdict or, on a phone, beneath it."""
    verdict.styles = {"flex": "1 1 22rem"}
    return row(verdict, button(label, act, primary=True))


def _subject(analysis: Analysis) -> pn.Column:
    """One subject's fits, and their choices over each model's prediction."""
    verdict, table, plots = words(), words(), SubjectPlots()
    # A glyph costs far more to add once its plot is on the page.
    plots.reserve([MODELS[name] for name in THESIS_MODELS])

    def draw() -> None:
        sentence, body, caption = _first_finding(analysis)
        verdict.show(sentence)
        table.show(body + caption)
        plots.show(analysis.fitted)

    def send() -> None:
        open_in_explore(analysis.state, analysis.fitted)

    analysis.follow("subject", ["result", "subject"], draw)
    cells = grid(table, *_cards(analysis, plots.figures))
    # The first row grows with its table, so that no term is ever out of sight.
    cells.styles = cells.styles | {"grid-template-rows": "minmax(min-content, 1fr)"}
    return box("tab", _verdict_row(verdict, "Open in Explore", send), cells)


def _cued(analysis: Analysis) -> pn.Column:
    """One subject of a cued task."""
    verdict, table, plots, times = words(), words(), CuedPlots(), grid(row_height=ROW_HEIGHT)

    def draw() -> None:
        sentence, body, _ = _first_finding(analysis)
        verdict.show(sentence)
        table.show(body)
        plots.show(analysis.result, analysis.fitted)
        if len(times) != len(plots.times):
            times.param.update(
                objects=_cards(analysis, (plot.figure for plot in plots.times)),
                styles=times.styles | {"--columns": str(min(len(plots.times), 3))},
            )

    def send() -> None:
        analysis.state.param.update(asdict(analysis.fitted.settings), page="accumulator")

    analysis.follow("cued", ["result", "subject"], draw)
    summaries = _cards(analysis, (plot.figure for plot in plots.summaries))
    below = grid(*summaries, columns=3, row_height=ROW_HEIGHT)
    top = _verdict_row(verdict, "Open in Accumulator", send)
    return stack(top, table, times, below)


def _rt(analysis: Analysis) -> pn.Column:
    """Does a model's uncertainty predict response times, which it was not fitted to?"""
    job = Job(analysis.state)
    content = box("tab", job)

    def start() -> None:
        result, content.objects = analysis.result, [job]
        job.start("Testing", lambda _: rt_analysis(result), show)

    def show(tests: SignalResult | None) -> None:
        content.extend(_rt_view(tests) if tests else [])

    analysis.follow("rt", ["result"], start)
    return content


def _rt_view(tests: SignalResult) -> list[pn.Column]:
    bins, table, pattern = Selection(model=tests.lead), Text(), XPlots()

    def cross(*_: object) -> None:
        table.show(as_html(anova(pattern.show(tests, bins.model))).body)

    bins.param.watch(cross, "model")
    cross()
    sentence, body, _ = as_html(slopes(tests, tests.lead))
    switch = Options(bins, "model", {name: name for name in tests.fits}, "Bin by the criterion of")
    whose = partial(origin, tests.result)
    crossing = card(pattern.observed.figure, whose), card(pattern.predicted.figure, whose)
    return [
        grid(box("stack cell", Text(sentence + body)), card(slope_figure(tests), whose)),
        grid(*crossing, box("stack cell", Text(switch.caption), switch, table), columns=3),
    ]


class Selection(param.Parameterized):
    model = param.String()
    channel = param.Integer()
    time = param.Integer()


class SignalView:
    """The plots, tables and controls of one `SignalResult`.

    It is drawn before it joins the page, since a glyph added to a plot in sight costs a repaint.
    """

    def __init__(self, tests: SignalResult) -> None:
        self._tests, recording = tests, tests.recording
        time, channel = tests.peak(tests.lead)
        self._place = place = Selection(model=tests.lead, time=time, channel=channel)
        self.controls = [Options(place, "model", {name: name for name in tests.fits}, "Model")]
        if len(recording.channels) > 1:
            self.controls.append(Options(place, "channel", _channels(tests), "Channel", "menu"))
        if last := len(recording.times) - 1:
            self.controls.append(Slider(place, replace(TIME, high=last), recording.moment))

        self._slopes, self._halves, self._x = SlopePlot(), [HalvesPlot(), HalvesPlot()], XPlots()
        self._finding, self._table, self._anova = Text(), Text(), Text()
        plots = self._slopes, *self._halves, self._x.observed, self._x.predicted
        self._cards = [card(plot.figure, self._origin) for plot in plots]
        key = box("stack cell", Text(KEY, css_classes=["note"]), self._anova)
        download = pn.widgets.FileDownload(
            callback=lambda: io.BytesIO(to_csv(tests.table()).encode()),
            filename="signal-tests.csv",
            label="All tests as CSV",
            margin=0,
        )
        self.content = [
            self._finding,
            grid(*self._cards, key, columns=3, row_height=255),
            self._table,
            row(download),
        ]
        place.param.watch(self._draw_all, ["model", "channel"])
        place.param.watch(self._draw_moment, "time")
        self._draw_all()

    def _origin(self) -> str:
        channels = self._tests.recording.channels
        channel = f" Channel {channels[self._place.channel]}." if len(channels) > 1 else ""
        return origin(self._tests.result) + channel

    def _draw_all(self, *_: object) -> None:
        tests, channel = self._tests, self._place.channel
        models = compared(tests, self._place.model)
        self._slopes.show(tests, models, channel)
        pairs = zip(self._halves, models, strict=False)
        frame(self._halves, *(plot.show(tests, model, channel) for plot, model in pairs))
        self._cards[2][0].visible = len(models) > 1
        self._draw_moment()

    def _draw_moment(self, *_: object) -> None:
        tests, time, channel = self._tests, self._place.time, self._place.channel
        self._slopes.point_at(tests.recording, time)
        self._anova.show(as_html(anova(self._x.show(tests, self._place.model, time, channel))).body)
        finding = slopes(tests, self._place.model, time, channel)
        # The cautions go above the plots, where they are seen.
        above = as_html(replace(finding, tables=(), notes=()))
        self._finding.show(above.body + above.sentence)
        self._table.show(as_html(replace(finding, cautions=())).body)


def _channels(tests: SignalResult) -> dict[int, str]:
    """Every channel, or of very many those with the strongest slopes."""
    strength = np.nan_to_num(np.abs(tests.fits[tests.lead].t)).max(axis=0)
    kept = np.sort(np.argsort(-strength, kind="stable")[:MOST_CHANNELS])
    return {channel: tests.recording.channels[channel] for channel in kept.tolist()}


def _test(result: Result, source: int | str, file: File) -> SignalResult:
    if isinstance(source, str):
        return signal_on_uncertainty(result, source)
    recording = read_signal(file, result.trials) if source == FILE else simulate_recording(result)
    return signal_on_uncertainty(result, recording)


class SignalTab(param.Parameterized):
    """Any recording on uncertainty, for one model beside the static criterion."""

    source = param.Parameter(default=NONE, doc="A column's name, or NONE, SIMULATED or FILE")
    file = param.Parameter()

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self._analysis, self._job, self._trials = analysis, Job(analysis.state), None
        self._menu = Options(self, "source", {}, "Signal", "menu")
        self._controls, self._content = grid(self._menu, columns=4, row_height=42), stack()
        simulate = button("Show a simulated recording", lambda: self.param.update(source=SIMULATED))
        dropper = Dropper(self._dropped, self._job.fail)
        self._invitation = stack(Text(INVITATION), dropper, row(simulate), max_width=640)
        self.layout = stack(self._controls, self._job, self._invitation, self._content)
        self.param.watch(self._start, ["source", "file"], onlychanged=False)
        analysis.follow("signal", ["result"], self._refitted)

    def _dropped(self, files: list[File]) -> None:
        if len(files) > 1:
            raise InputError("Drop one signal file, which holds all subjects.")
        self.param.update(source=FILE, file=files[0])

    def _refitted(self) -> None:
        # Another subject's file may have as many trials, so a recording must not outlive its own.
        if self._trials is not self._analysis.result.trials:
            self._trials = self._analysis.result.trials
            with param.discard_events(self):
                self.param.update(source=NONE, file=None)
        self._start()

    def _start(self, *_: object) -> None:
        result, source, file = self._analysis.result, self.source, self.file
        offered: dict[int | str, str] = {
            NONE: "Choose, or drop a file…",
            SIMULATED: "Simulated recording",
        }
        if file:
            offered[FILE] = file.name
        self._menu.offer(offered | {name: name for name in signal_columns(result.trials)})
        self._controls.objects, self._content.objects = [self._menu], []
        self._invitation.visible = source in (NONE, FILE)
        if source == NONE:
            self._job.cancel()
        else:
            self._job.start("Testing", lambda _: _test(result, source, file), self._show)

    def _show(self, tests: SignalResult) -> None:
        view = SignalView(tests)
        self._controls.objects, self._content.objects = [self._menu, *view.controls], view.content
        self._invitation.visible = False


LIVE_TABS: dict[str, Callable[[Analysis], pn.Column]] = {
    "subject": _subject,
    "cued": _cued,
    "group": lambda analysis: stack(PopulationSwitch(analysis).layout, _sheet(analysis, "group")),
    "rt": _rt,
    "signal": lambda analysis: SignalTab(analysis).layout,
}
