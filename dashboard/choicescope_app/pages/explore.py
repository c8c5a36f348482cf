"""The Explore page: both model families at a glance."""

import panel as pn

from choicescope_app.state import State
from choicescope_app.views import accumulator, criterion, ghost_key, keep_live
from choicescope_app.views.by_hand import fit_by_hand
from choicescope_app.views.controls import (
    accumulator_sliders,
    criterion_sliders,
    fit_key,
    models_heading,
    people_key,
)
from choicescope_app.views.experiments import experiments
from choicescope_app.widgets.inputs import model_list
from choicescope_app.widgets.layout import box, grid, stack


def page(state: State) -> pn.Column:
    shown = [
        criterion.trajectory(),
        criterion.by_history(),
        criterion.by_lag(),
        accumulator.decision(),
    ]
    keep_live(state, shown, lambda _: state.page == "explore")
    controls = [
        stack(criterion_sliders(state), fit_by_hand(state), fit_key(state)),
        stack(models_heading("Criterion models"), model_list(state), people_key(state)),
        box("foot", accumulator_sliders(state)),
    ]
    plots = grid(*(view.layout for view in shown))
    plots.styles |= {"--rows": "minmax(230px, 1fr)"}
    content = box("content", plots, ghost_key(state, shown))
    return box("page live explore", experiments(state), box("sidebar", *controls), content)
