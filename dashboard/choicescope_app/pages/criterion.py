"""The Criterion page: the across-trial models, close up."""

from typing import Any

import panel as pn

from choicescope.criterion.models import MODELS
from choicescope_app.markup import html
from choicescope_app.state import State
from choicescope_app.views import Arranged, Tab, criterion, only_if, showing, tabbed
from choicescope_app.views.controls import (
    criterion_sliders,
    fit_key,
    model_switch,
    models_heading,
    people_key,
    sequence_chooser,
    trial_stepper,
)
from choicescope_app.widgets.inputs import model_list
from choicescope_app.widgets.layout import Text, box, heading, stack, with_sidebar

# Room for the widest ticks, so that the trials of stacked plots line up.
LEFT_BORDER = 72


def _one_trial() -> Arranged:
    parts = (
        criterion.trial_picker,
        criterion.weights,
        criterion.densities,
        criterion.worked_equation,
    )
    shown = [make() for make in parts]
    return shown, box("grid fill anatomy", *(view.layout for view in shown))


def _stacked() -> Arranged:
    shown = [criterion.editable_trajectory(), criterion.p_large(), criterion.uncertainty()]
    for view in shown:
        view.plots[0].figure.min_border_left = LEFT_BORDER
    shown[0].plots[0].figure.yaxis.ticker.desired_num_ticks = 3
    shown[1].plots[0].figure.xaxis.update(axis_label="", name="Trial")
    return shown, box("grid fill stacked", *(view.layout for view in shown))


TABS = {
    "trial": Tab(
        "One trial",
        _one_trial,
        "Rings are S (−1), M (0) or L (1). The choice is “large” if the measurement’s draw exceeds "
        "the criterion’s.",
    ),
    "sequence": Tab(
        "Along a sequence",
        _stacked,
        "Click in the first plot to move that trial’s stimulus. Blocks tell the models apart best.",
    ),
    "x-pattern": Tab(
        "The X pattern",
        showing(criterion.x_pattern, criterion.observers_x_pattern),
        "Small (S), medium (M) and large (L) rings, split by where the criterion stood. People’s "
        "RTs cross on S and L too, but lack the peak on M, as Lee (2017) also found. Points are "
        "means ± within-subject SE, from the data of Lee, Lee, Choe and Lee.",
    ),
    "map": Tab(
        "Map of the models",
        showing(criterion.lag_map, criterion.by_lag),
        "Darker is a stronger push away from the last stimulus, in the ring task and with no bias "
        "or lapses. The diamond marks the sliders: click to move it.",
    ),
}


def page(state: State) -> pn.Column:
    def on(tabs: set[str], *parts: Any) -> pn.Column:
        return only_if(state, ["criterion_tab"], lambda: state.criterion_tab in tabs, stack(*parts))

    about = Text()
    state.follow(
        ["model"], lambda: about.show(html("<small>{}</small>", MODELS[state.model].description))
    )
    controls = [
        stack(criterion_sliders(state), fit_key(state)),
        on({"trial"}, models_heading("Criterion model"), model_switch(state), about),
        on(
            set(TABS) - {"trial"},
            models_heading("Criterion models"),
            model_list(state),
            on({"map"}, people_key(state)),
        ),
        on(
            {"trial", "sequence"},
            heading("Sequence"),
            sequence_chooser(state),
            on({"trial"}, trial_stepper(state)),
        ),
    ]
    return with_sidebar(controls, *tabbed(state, "criterion", TABS), live=True)
