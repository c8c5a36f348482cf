"""The criterion models' views."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from bokeh.models import VStrip
from markupsafe import Markup

from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import XPattern
from choicescope.criterion.history import History
from choicescope.criterion.model import Model, Prediction
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import RUN_LENGTH, from_letters, sequence, to_letters
from choicescope.criterion.teaching.anatomy import Anatomy, lag_one_map, take_apart
from choicescope.criterion.teaching.observers import SliderFit, observers_rt
from choicescope.parameters import number
from choicescope_app import theme
from choicescope_app.markup import html
from choicescope_app.plots.criterion import TRIALS_SHOWN, HistoryPlot, LagPlot, TrajectoryPlot
from choicescope_app.plots.live import columns, put
from choicescope_app.plots.teaching import (
    CELL_VALUES,
    UNCERTAINTY_RANGE,
    DensityPlot,
    LagMap,
    SequencePlot,
    WeightPlot,
    XPatternPlot,
    value_at,
)
from choicescope_app.plots.x_pattern import observers_x_plot
from choicescope_app.state import CRITERION_PARAMETERS, State
from choicescope_app.views import View
from choicescope_app.widgets.files import card
from choicescope_app.widgets.layout import Text, box

if TYPE_CHECKING:
    from choicescope.criterion.subject import CriterionSubject

CRITERION = {*CRITERION_PARAMETERS, "models"}
SEQUENCE = {"sequence", "own", "observed"}
ONE_TRIAL = {"sigma_stm", "sigma_ltc", "r", "model", "trial"} | SEQUENCE
TERMS_WRITTEN = 2


def open_in_explore(state: State, fitted: "CriterionSubject") -> None:
    observed, values, models = SliderFit.of(fitted)
    state.param.update(values, observed=observed, models=models, page="explore")


def shown_models(state: State) -> list[Model]:
    return [model for name, model in MODELS.items() if name in state.models]


def shown_history(state: State, most: int = RUN_LENGTH) -> History:
    """The start of the loaded subject's trials, or else a run of the chosen sequence."""
    if state.observed.choice is not None:
        return state.observed.history.take(np.arange(min(most, len(state.observed.choice))))
    return chosen_history(state)


def chosen_history(state: State) -> History:
    return _history(state.sequence, state.own)


@lru_cache(maxsize=8)
def _history(kind: str, own: str) -> History:
    stimulus = from_letters(own) if kind == "own" else sequence(kind, runs=1)[0]
    return History.of(stimulus, np.ones(len(stimulus), int))


def shown_trial(state: State) -> int:
    """The chosen trial, or the last one of a sequence that is too short for it."""
    return min(state.trial, len(shown_history(state).stimulus))


def anatomy(state: State) -> Anatomy:
    model, history = MODELS[state.model], shown_history(state)
    return _taken_apart(model, history, shown_trial(state) - 1, **state.criterion_values)


@lru_cache(maxsize=1)
def _taken_apart(model: Model, history: History, trial: int, **values: float) -> Anatomy:
    """Kept, because three views draw from it in turn."""
    return take_apart(model, history, values, trial)


def predict(state: State, history: History) -> dict[Model, Prediction]:
    return _predicted(tuple(shown_models(state)), history, **state.criterion_values)


@lru_cache(maxsize=1)
def _predicted(
    models: tuple[Model, ...], history: History, **values: float
) -> dict[Model, Prediction]:
    """Kept, because the plots of people's points draw from the same predictions in turn."""
    return {model: model.predict(history, values) for model in models}


def trajectory(most: int = TRIALS_SHOWN) -> View:
    plot = TrajectoryPlot()

    def draw(state: State) -> None:
        history = shown_history(state, most)
        plot.show_stimuli(history.stimulus, state.observed.choice)
        plot.show(predict(state, history))

    return View(card(plot.figure), [plot], CRITERION | SEQUENCE, draw)


def by_history() -> View:
    return _over_people(HistoryPlot())


def by_lag() -> View:
    return _over_people(LagPlot())


def _over_people(plot: HistoryPlot | LagPlot) -> View:
    def draw(state: State) -> None:
        predictions = predict(state, state.observed.history).items()
        plot.compare(state.observed, {model: each.p_large for model, each in predictions})

    return View(card(plot.figure), [plot], CRITERION | {"observed"}, draw)


def trial_picker() -> View:
    """One model's trajectory, on which a click chooses the trial."""
    plot, chosen = TrajectoryPlot(), columns("x0", "x1")
    plot.figure.title.text = "The criterion (click a trial)"
    strip = VStrip(x0="x0", x1="x1", fill_color=theme.VISION, fill_alpha=0.3, line_color=None)
    plot.add("chosen trial", chosen, strip, level="underlay")

    def draw(state: State) -> None:
        model, history, trial = MODELS[state.model], shown_history(state), shown_trial(state)
        plot.show_stimuli(history.stimulus, state.observed.choice)
        plot.show({model: model.predict(history, state.criterion_values)})
        put(chosen, {"x0": [trial - 0.5], "x1": [trial + 0.5]})

    def tap(state: State, x: float, _: float) -> None:
        state.trial = _trial_at(x, shown_history(state))

    return View(card(plot.figure), [plot], ONE_TRIAL, draw, tap)


def densities() -> View:
    plot = DensityPlot()
    return View(card(plot.figure), [plot], ONE_TRIAL, lambda state: plot.show(anatomy(state)))


def weights() -> View:
    plot = WeightPlot()
    return View(card(plot.figure), [plot], ONE_TRIAL, lambda state: plot.show(anatomy(state)))


def worked_equation() -> View:
    words = Text()

    def draw(state: State) -> None:
        title = f"{state.model} on trial {shown_trial(state)}, in numbers"
        words.show(html("<h4>{}</h4>{}", title, equation(anatomy(state))))

    return View(box("cell worked", words), [], ONE_TRIAL, draw)


def editable_trajectory() -> View:
    """Every model's trajectory, on which a click moves that trial's stimulus."""

    def tap(state: State, x: float, y: float) -> None:
        if state.observed.choice is None:
            history = shown_history(state)
            stimulus = history.stimulus.copy()
            stimulus[_trial_at(x, history) - 1] = y
            state.param.update(sequence="own", own=to_letters(stimulus))

    return replace(trajectory(RUN_LENGTH), tap=tap)


def _trial_at(x: float, history: History) -> int:
    return min(max(round(x), 1), len(history.stimulus))


def p_large() -> View:
    plot = SequencePlot(
        "How likely “large” is",
        "p(L)",
        (-0.04, 1.04),
        reading="Each line is a model’s chance of saying “large” on that trial, so lines that "
        "part on the same stimulus show what the earlier ones did.",
    )
    plot.guide(0.5)
    return _along(plot, lambda prediction: prediction.p_large)


def uncertainty() -> View:
    title = "How uncertain the choice is (0 is a coin toss)"
    plot = SequencePlot(
        title,
        "Uncertainty",
        UNCERTAINTY_RANGE,
        reading="The nearer a model’s line is to 0, the closer that trial’s stimulus lies to its "
        "criterion, and the harder the choice is.",
    )
    return _along(plot, lambda prediction: prediction.uncertainty)


def _along(plot: SequencePlot, measure: Callable[[Prediction], Floats]) -> View:
    def draw(state: State) -> None:
        history = shown_history(state)
        lines = {model: measure(each) for model, each in predict(state, history).items()}
        plot.show(len(history.stimulus), lines)

    return View(card(plot.figure), [plot], CRITERION | SEQUENCE, draw)


def x_pattern() -> View:
    plot = XPatternPlot()

    def draw(state: State) -> None:
        history = state.observed.history
        predictions = predict(state, history).items()
        plot.show({m: XPattern(history, each).means(each.uncertainty) for m, each in predictions})

    return View(card(plot.figure), [plot], CRITERION | {"observed"}, draw)


def observers_x_pattern() -> View:
    plot = observers_x_plot(*observers_rt())
    # People's data follow no slider, and leave no ghosts.
    whose = card(plot.figure, lambda: "Means ± within-subject SE. Data of Lee, Lee, Choe and Lee.")
    return View(whose, [], set(), lambda _: None)


def lag_map() -> View:
    plot = LagMap()

    def draw(state: State) -> None:
        plot.show(_lag_one(state.sigma_stm), state.sigma_ltc, state.r)

    def tap(state: State, x: float, y: float) -> None:
        state.param.update(sigma_ltc=value_at(x), r=value_at(y))

    return View(card(plot.figure), [plot], {"sigma_stm", "sigma_ltc", "r"}, draw, tap)


@lru_cache(maxsize=8)
def _lag_one(sigma_stm: float) -> Floats:
    return lag_one_map(sigma_stm, CELL_VALUES, CELL_VALUES)


def equation(trial: Anatomy) -> Markup:
    """The criterion's equations, filled in with one trial's numbers."""
    if np.isnan(trial.criterion.mean):
        return html("<p>Nothing is remembered yet, so the observer guesses: p(L) = 0.5.</p>")
    if np.isnan(trial.measurement.mean):
        return html("<p>This trial’s stimulus is unknown, so there is no choice to predict.</p>")
    s, noise = number(trial.measurement.mean, 2), number(trial.measurement.sd)
    mean, sd = two(trial.criterion.mean), two(trial.criterion.sd)
    if np.isnan(trial.memory.mean):
        spread = number(trial.prior.sd)
        steps = [
            (
                "Criterion",
                _lines(
                    ("μ_cri = shift", mean) if trial.shift else ("μ_cri", "0"),
                    ("σ_cri = σ_LTC", spread),
                ),
            )
        ]
        sd = spread
    else:
        steps = _from_memory(trial)
    symbols = _fraction("s − μ_cri", "√(σ_stm² + σ_cri²)")
    numbers = _fraction(f"{s} − {_bracket(mean)}", f"√({noise}² + {sd}²)")
    choice = html("Φ {} = Φ {}", symbols, numbers)
    if trial.lapse:
        # Guesses dilute the choice that the criterion would give.
        q = two((trial.p_large - trial.lapse * trial.guess) / (1 - trial.lapse))
        mixed = f"p(L) = {two(1 - trial.lapse)} × {q} + {two(trial.lapse)} × {two(trial.guess)}"
        steps.append(("Choice", _lines((choice, q))))
        steps.append(("Lapses", _lines((mixed, two(trial.p_large)))))
    else:
        steps.append(("Choice", _lines((html("p(L) = {}", choice), two(trial.p_large)))))
    rows = Markup().join(html("<dt>{}</dt><dd>{}</dd>", *step) for step in steps)
    return html('<dl class="equation">{}</dl>', rows)


def _from_memory(trial: Anatomy) -> list[tuple[str, Markup]]:
    # The heaviest first: with r < 1 those are the oldest.
    used = [i for i in np.argsort(-trial.weights, kind="stable") if trial.weights[i] > 1e-9]
    terms = [
        f"{two(trial.weights[i])} × {_bracket(number(trial.remembered[i], 2))}"
        for i in used[:TERMS_WRITTEN]
    ]
    if len(used) > TERMS_WRITTEN:
        terms.append("…")
    total = " + ".join(terms)
    mean, sd, b = two(trial.memory.mean), two(trial.memory.sd), number(round(trial.trust, 4), 2)
    prior = number(trial.prior.sd)
    trust = html(
        "b = {} = {}",
        _fraction("σ_LTC²", "σ_LTC² + σ_rs²"),
        _fraction(f"{prior}²", f"{prior}² + {sd}²"),
    )
    if np.isinf(trial.prior.sd):
        trust = html("With a flat prior, b")
    centre = f"b μ_rs = {b} × {_bracket(mean)}"
    if trial.shift:
        centre = f"b μ_rs + shift = {b} × {_bracket(mean)} + {_bracket(two(trial.shift))}"
    criterion = (
        (f"μ_cri = {centre}", two(trial.criterion.mean)),
        (f"σ_cri = √b σ_rs = √{b} × {sd}", two(trial.criterion.sd)),
    )
    return [
        ("Memory", _lines((f"μ_rs = Σ β s = {total}", mean), ("σ_rs = σ_stm √(Σ β²)", sd))),
        ("Trust in it", _lines((trust, b))),
        ("Criterion", _lines(*criterion)),
    ]


def _lines(*lines: tuple[str, str]) -> Markup:
    return Markup().join(html("<div>{} =&nbsp;<b>{}</b></div>", *line) for line in lines)


def _fraction(above: str, below: str) -> Markup:
    return html('<span class="fraction"><span>{}</span><span>{}</span></span>', above, below)


def two(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _bracket(written: str) -> str:
    return f"({written})" if written.startswith("−") else written
