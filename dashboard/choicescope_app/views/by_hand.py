"""Fit by hand: how far the sliders are from the best fit to the points, and a way there."""

from dataclasses import replace

import panel as pn
from markupsafe import Markup

from choicescope.criterion.models import FULL_MODEL, MODELS
from choicescope.criterion.teaching.observers import BestFit
from choicescope.parameters import number
from choicescope.words import listed
from choicescope_app.markup import help_tip, html
from choicescope_app.state import CRITERION_PARAMETERS, State
from choicescope_app.widgets.layout import Button, Text, box

GROUP_HELP = (
    "Move the sliders until the lines meet the points. The number is the root mean square distance "
    "between them, in error bars, over both plots that have points."
)
SUBJECT_HELP = (
    "Move the sliders to make this subject’s choices likelier. The loss is how much worse they "
    "do than the best fit, in log-likelihood, so 0 is best. Inside the 95% region, the choices "
    "cannot rule the sliders out: see how far σ_LTC and r can stray there, and how one makes up "
    "for the other."
)


def fit_by_hand(state: State) -> pn.Column:
    title, readout = Text(), Text(css_classes=["readout"])

    def introduce() -> None:
        model = _model(state)
        whole.visible = bool(model)
        tip = help_tip(GROUP_HELP if state.observed.choice is None else SUBJECT_HELP)
        title.show(html("Fit {} by hand{}", model, tip))

    def measure() -> None:
        if state.page == "explore" and (model := _model(state)):
            readout.show(distance(state, model))

    mover = Button(lambda: move_to_best(state), label="Best fit", css_classes=["small"])
    whole = box("by-hand", title, mover, readout)
    state.follow(["models", "observed"], introduce)
    state.follow([*CRITERION_PARAMETERS, "models", "observed", "page"], measure)
    return whole


def _model(state: State) -> str:
    """The shown model to fit: the one that was opened, or BFW, or the last. Empty if none."""
    wanted = state.observed.fitted_model, FULL_MODEL, *reversed(MODELS)
    fitted = state.observed.best_fits
    return next((name for name in wanted if name in state.models and name in fitted), "")


def distance(state: State, model: str) -> Markup:
    """In words, and as a bar that is full at the best fit."""
    best = state.observed.best_fits[model]
    misfit = state.observed.misfit(MODELS[model], state.criterion_values)
    if best.region is None:
        now, least = f"{misfit:.2f}", f"{best.misfit:.2f}"
        words = html("Off by <b>{}</b> error bars; at best {}", now, least)
        return _with_bar(words, best.misfit / misfit)
    loss = misfit - best.misfit
    rounded = round(loss, 1)
    place = _whereabouts(state, best, loss <= best.region) if rounded else "as good as the best fit"
    words = html("Loss <b>{}</b>, {}", number(rounded), place)
    # Half full at the edge of the region.
    return _with_bar(words, best.region / (best.region + loss) if loss > 0 else 1)


def _whereabouts(state: State, best: BestFit, inside: bool) -> str:
    if moved := [p.symbol for p in best.fixed if getattr(state, p.name) != best.values[p.name]]:
        return f"but the fit held {listed(moved)}"
    return html("<b>inside</b> the 95% region") if inside else "outside the 95% region"


def _with_bar(words: Markup, share: float) -> Markup:
    return html('{}<i style="--share: {}"></i>', words, f"{share:.0%}")


def move_to_best(state: State) -> None:
    if not (model := _model(state)):
        return
    observed = state.observed
    best = observed.best_fits[model]
    if observed.choice is not None and observed.fitted_model != model:
        observed = replace(observed, fitted_model=model, terms=best.terms)
    state.param.update(best.values, observed=observed, jumps=state.jumps + 1)
