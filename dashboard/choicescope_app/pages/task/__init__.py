"""Be the observer: do the ring task, and see your own fit among those of the 18 observers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import param
from markupsafe import Markup
from panel.custom import JSComponent

from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.fitting.sampler import Interval
from choicescope.criterion.history import history_of
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import RUN_LENGTH, RUNS
from choicescope.criterion.teaching import ring_task
from choicescope.criterion.teaching.observers import (
    LagEffect,
    Observed,
    best_fit,
    observers_bfw,
    observers_lags,
)
from choicescope.criterion.teaching.own_fit import estimate
from choicescope.criterion.teaching.ring_task import LARGEST
from choicescope.files import File
from choicescope.parameters import number
from choicescope.subject import Subject
from choicescope.words import listed
from choicescope_app import theme
from choicescope_app.markup import html, swatch, table
from choicescope_app.plots.teaching import OTHERS, LagsAmongPlot, ParametersAmongPlot
from choicescope_app.state import State
from choicescope_app.widgets.files import card
from choicescope_app.widgets.layout import Text, box, grid

Rows = Sequence[Mapping[str, Any]]
Estimates = Mapping[str, Interval]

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
        self._state = state
        self._too_few = Text(visible=False)
        self._words = Text(stylesheets=[STYLE])
        self._lags = LagsAmongPlot(observers_lags())
        self._parameters = ParametersAmongPlot(BFW.parameters, observers_bfw())
        plots = grid(card(self._lags.figure), card(self._parameters.figure))
        self._found = box("tab", self._words, plots, Text(KEY, stylesheets=[STYLE]), visible=False)
        self.layout = box("content", self._too_few, self._found)

    def show(self, rows: Rows) -> None:
        subject = self._enough(rows)
        if subject:
            self._draw(subject)
        self._found.visible = bool(subject)

    def explore(self, rows: Rows) -> None:
        if subject := self._enough(rows):
            observed = Observed.of(subject)
            # Fitting by hand aims at the likeliest values, which owe nothing to the prior.
            fits = fit_models(Specification((BFW,)), observed.history, subject.choice)
            best = {BFW.name: best_fit(fits[BFW.name], unit=1)}
            observed = replace(observed, fitted_model=BFW.name, best_fits=best)
            values = _medians(estimate(observed.history, subject.choice))
            self._state.param.update(values, observed=observed, models=[BFW.name], page="explore")

    def _enough(self, rows: Rows) -> Subject | None:
        """The trials, or None and a word on what they lack."""
        subject = ring_task.subject_of(rows)
        lack = _lack(subject)
        self._too_few.show(html('<div class="welcome"><h3>Not enough yet</h3>{}</div>', lack))
        self._too_few.visible = bool(lack)
        return None if lack else subject

    def _draw(self, subject: Subject) -> None:
        observed = Observed.of(subject)
        effect, estimates = LagEffect.of(observed), estimate(observed.history, subject.choice)
        self._words.show(
            html(
                '<div class="findings"><div><p class="lead">{}</p><p>{}</p>'
                '<p class="note">Below 0, an earlier ring pushes your choice away from its size: '
                "a large one makes “small” more likely.</p></div>"
                '<div>{}<p class="note">Each σ is in units of the step between sizes.</p>'
                '<p class="note">{} {}</p></div></div>',
                effect.finding,
                effect.caution,
                _parameter_table(estimates),
                _prior_note(estimates),
                _key_note(subject),
            )
        )
        p_large = BFW.predict(observed.history, _medians(estimates)).p_large
        self._lags.compare(observed, {BFW: p_large})
        self._parameters.show(estimates)


def _medians(estimates: Estimates) -> dict[str, float]:
    return {name: each.median for name, each in estimates.items()}


def _prior_note(estimates: Estimates) -> str:
    borrowed = [p.symbol for p in BFW.parameters if estimates[p.name].rests_on_prior]
    balance = (
        f"for {listed(borrowed)} the estimate still rests more on them than on you"
        if borrowed
        else "each estimate now rests more on you than on them"
    )
    return f"The 18 observers are the prior, and {balance}."


def _key_note(subject: Subject) -> str:
    answered = ~np.isnan(subject.choice)
    if np.cov(subject.stimulus[answered], subject.choice[answered])[0, 1] > 0:
        return ""
    return "Your choices do not rise with the stimulus, so BFW fits badly. Did you swap the keys?"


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


def _parameter_table(estimates: Estimates) -> Markup:
    rows = []
    for p in BFW.parameters:
        own, others = estimates[p.name], float(np.median(observers_bfw()[p.name]))
        interval = f"{number(own.low, 2)} to {number(own.high, 2)}"
        rows.append(
            [f"{p.symbol}, {p.meaning}", number(own.median, 2), interval, number(others, 2)]
        )
    return table(["BFW", "You", "95% interval", "Median of the 18"], rows)
