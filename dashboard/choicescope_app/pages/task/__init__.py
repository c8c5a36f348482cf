"""Be the observer: do the ring task, and see your own fit among those of the 18 observers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import param
from markupsafe import Markup
from panel.custom import JSComponent

import choicescope as cs
from choicescope.criterion.history import history_of
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import RUN_LENGTH, RUNS
from choicescope.criterion.subject import CriterionSubject
from choicescope.criterion.teaching import ring_task
from choicescope.criterion.teaching.observers import (
    LagEffect,
    Observed,
    observers_bfw,
    observers_lags,
)
from choicescope.criterion.teaching.ring_task import LARGEST
from choicescope.files import File
from choicescope.model_fit import Fit
from choicescope.parameters import number
from choicescope.trials import Subject, Trials
from choicescope_app import theme
from choicescope_app.markup import html, swatch, table
from choicescope_app.plots.teaching import OTHERS, LagsAmongPlot, ParametersAmongPlot
from choicescope_app.state import State
from choicescope_app.views.criterion import open_in_explore
from choicescope_app.widgets.files import card
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import Text, box, grid

Rows = Sequence[Mapping[str, Any]]

STYLE, SCREENS = (
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("ring.css", "ring.html")
)
OUTLINE = {
    "practiceTrials": ring_task.PRACTICE_TRIALS,
    "runLength": RUN_LENGTH,
    "fullSet": RUNS * RUN_LENGTH,
    "largest": LARGEST,
}

BFW = MODELS["BFW"]
# Most of a run. Fewer leave the longer lags with hardly a trial.
FEWEST_TRIALS = 20
KEY = html(
    '<p class="legend"><span class="you">{}You <small>± SE by lag, 95% interval by parameter'
    "</small></span><span>{}Your BFW fit <small>{}</small></span>"
    "<span>{}18 observers "
    "<small>data of Lee, Lee, Choe and Lee</small></span></p>",
    swatch(theme.PEOPLE, "circle", line=False),
    swatch(BFW.colour, BFW.marker),
    BFW.description,
    swatch(OTHERS, "circle"),
)


def page(state: State) -> pn.Column:
    results = Results(state)

    def open_in_fit(rows: Rows) -> None:
        file = File("ring-task.csv", ring_task.trials_csv(rows).encode())
        state.param.update(upload=[file], page="fit")

    task = RingTask({"results": results.show, "explore": results.explore, "fit": open_in_fit})
    return box("page", task, results.layout, stylesheets=[STYLE])


class RingTask(JSComponent):
    """The task's screens. The browser times the rings and keeps the trials; this end keeps nothing.

    ``actions`` maps the name of a button to what it does with the trials.
    """

    screens = param.String(default=SCREENS)
    outline = param.Dict(default=OUTLINE)

    _esm = "ring.js"

    def __init__(self, actions: Mapping[str, Callable[[Rows], None]]) -> None:
        super().__init__(
            sizing_mode="stretch_width", margin=0, css_classes=["observer"], stylesheets=[STYLE]
        )
        self._actions = actions

    def _handle_msg(self, message: list[Any]) -> None:
        match message:
            case ["plan", code, practice]:
                self._send_msg(["plan", _plan(code, practice)])
            case ["download", rows]:
                self._send_msg(["download", ring_task.trials_csv(rows)])
            case [action, rows]:
                with pn.io.hold():
                    self._actions[action](rows)


def _plan(code: str, practice: ring_task.Practice) -> dict[str, Any]:
    """The next practice ring or, after the last, all that the runs need."""
    seed = int(code, 36)
    if len(practice) < ring_task.PRACTICE_TRIALS:
        return {"after": len(practice), "size": ring_task.next_practice_size(practice, seed)}
    return {
        "after": len(practice),
        "difference": ring_task.run_difference(practice),
        "sequences": ring_task.run_order(seed).tolist(),
    }


class Results:
    def __init__(self, state: State) -> None:
        self._state, self._job = state, Job(state)
        self._too_few = Text(visible=False)
        self._words = Text(stylesheets=[STYLE])
        self._lags = LagsAmongPlot(observers_lags())
        self._parameters = ParametersAmongPlot(BFW.parameters, observers_bfw())
        plots = grid(card(self._lags.figure), card(self._parameters.figure))
        self._found = box("tab", self._words, plots, Text(KEY, stylesheets=[STYLE]), visible=False)
        self.layout = box("content", self._job, self._too_few, self._found)

    def show(self, rows: Rows) -> None:
        self._found.visible = False
        if trials := self._enough(rows):
            self._job.start("Fitting", lambda _: _fit(trials, intervals=True), self._draw)

    def explore(self, rows: Rows) -> None:
        if trials := self._enough(rows):
            self._job.start(
                "Fitting", lambda _: _fit(trials), partial(open_in_explore, self._state)
            )

    def _enough(self, rows: Rows) -> Trials | None:
        """The trials, or None and a word on what they lack."""
        self._job.cancel()
        trials = Trials(
            pd.DataFrame(rows, columns=ring_task.COLUMNS).astype({"choice": float, "rt": float})
        )
        (subject,) = trials.subjects.values()
        lack = _lack(subject)
        self._too_few.show(html('<div class="welcome"><h3>Not enough yet</h3>{}</div>', lack))
        self._too_few.visible = bool(lack)
        return None if lack else trials

    def _draw(self, result: CriterionSubject) -> None:
        observed, fit = Observed.of(result.subject), result.fit(BFW.name)
        effect = LagEffect.of(observed)
        self._words.show(
            html(
                '<div class="findings"><div><p class="lead">{}</p><p>{}</p>'
                '<p class="note">Below 0, an earlier ring pushes your choice away from its size: '
                "a large one makes “small” more likely.</p></div>"
                '<div>{}<p class="note">Each σ is in units of the step between sizes.</p>'
                '<p class="note">{}</p></div></div>',
                effect.finding,
                effect.caution,
                _parameter_table(fit),
                result.verdict,
            )
        )
        self._lags.compare(observed, {BFW: result.prediction(BFW.name).p_large})
        self._parameters.show(fit)
        self._found.visible = True


def _fit(trials: Trials, intervals: bool = False) -> CriterionSubject:
    return next(iter(cs.fit(trials, intervals=intervals).subjects.values()))


def _lack(subject: Subject) -> str:
    choices = subject.choice[history_of(subject).scored(subject.choice)]
    if len(choices) < FEWEST_TRIALS:
        return (
            f"A first look needs {FEWEST_TRIALS} answers that follow another ring in the same run, "
            f"and you have {len(choices)}. One whole run will do it, and takes under a minute."
        )
    if np.ptp(choices) == 0:
        return (
            f"You called every ring {'large' if choices[0] else 'small'}, which leaves no "
            "criterion to find. Try another run: about half of the rings deserve each answer."
        )
    return ""


def _parameter_table(fit: Fit) -> Markup:
    medians = {name: number(float(np.median(each)), 2) for name, each in observers_bfw().items()}
    rows = [
        {
            "BFW": f"{p.symbol}, {p.meaning}",
            "You": number(fit.parameters[name], 2),
            "95% interval": " to ".join(number(end, 2) for end in fit.intervals[name]),
            "Median of the 18": medians.get(name, ""),
        }
        for name, p in fit.declared.items()
    ]
    return table(rows[0], (row.values() for row in rows))
