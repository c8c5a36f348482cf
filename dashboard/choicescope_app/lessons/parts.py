"""What a lesson can show. Lesson files hold these names, so none may change or go."""

from collections.abc import Callable
from functools import partial
from typing import Any

from choicescope_app.lessons import readouts
from choicescope_app.lessons.readouts import under
from choicescope_app.state import PARAMETERS, State
from choicescope_app.views import View, accumulator, controls, criterion, lessons
from choicescope_app.widgets.inputs import Slider, congruence_switch, model_list

PLOTS: dict[str, Callable[[], View]] = {
    "trial": criterion.trial_picker,
    "weights": criterion.weights,
    "densities": under(criterion.densities, readouts.densities),
    "equation": criterion.worked_equation,
    "trajectory": criterion.trajectory,
    "p_large": criterion.p_large,
    "uncertainty": criterion.uncertainty,
    "history": criterion.by_history,
    "lags": under(criterion.by_lag, readouts.lags),
    "halves": under(lessons.halves, readouts.halves),
    "x_pattern": under(criterion.x_pattern, readouts.x_pattern),
    "map": criterion.lag_map,
    "habits": lessons.habits,
    "apparent_effect": lessons.apparent_effect,
    "traces": accumulator.traces,
    "precision": under(accumulator.precision, readouts.precision),
    "memory_weight": under(accumulator.memory_weight, readouts.memory_weight),
    "weight_until_decision": under(lessons.weight_until_decision, readouts.weight_until_decision),
    "decision": under(accumulator.decision, readouts.decision),
    "decision_times": accumulator.decision_times,
    "accuracy_map": accumulator.accuracy_map,
    "time_map": accumulator.time_map,
}
# The plots that draw a line for each model, and those that also draw people.
WITH_PEOPLE = {"history", "lags", "halves"}
WITH_MODELS = {"trajectory", "p_large", "uncertainty", *WITH_PEOPLE}

CONTROLS: dict[str, Callable[[State], Any]] = {
    **{name: partial(Slider, parameter=parameter) for name, parameter in PARAMETERS.items()},
    "models": model_list,
    "model": controls.model_switch,
    "sequence": controls.sequence_chooser,
    "trial": controls.trial_stepper,
    "congruent": congruence_switch,
    "seed": controls.new_noise,
}
# What a control or a plot lets the reader set, besides any setting of its own name.
ALSO_SETS = {"sequence": {"own"}, "map": {"sigma_ltc", "r"}}
