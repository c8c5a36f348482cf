"""The line of numbers under a lesson's plot, so that a reader can check what the text quotes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import hypot, isnan

from choicescope.accumulator.summary import typical_precision
from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import XPattern
from choicescope.criterion.teaching.observers import observers_halves
from choicescope_app.state import State
from choicescope_app.views import View, criterion
from choicescope_app.views.accumulator import simulated
from choicescope_app.views.criterion import two
from choicescope_app.views.lessons import usual_step
from choicescope_app.widgets.layout import Text, box


def under(make: Callable[[], View], read: Callable[[State], str]) -> Callable[[], View]:
    """A maker of the view with this readout under it."""

    def build() -> View:
        view, line = make(), Text(css_classes=["quoted"])

        def draw(state: State) -> None:
            view.draw(state)
            line.show(read(state))

        def readout(state: State) -> str:
            return " ".join(say(state) for say in (view.readout, read) if say)

        return replace(view, layout=box("keyed", view.layout, line), draw=draw, readout=readout)

    return build


def densities(state: State) -> str:
    trial = criterion.anatomy(state)
    if isnan(trial.criterion.mean):
        return "There is no criterion yet."
    spread = hypot(trial.measurement.sd, trial.criterion.sd)
    return f"Criterion {two(trial.criterion.mean)}. Total spread {two(spread)}."


def lags(state: State) -> str:
    curves = _model_lags(state) | {"people": state.observed.part_correlations}
    return f"{_at_lag(1, curves)} {_at_lag(2, curves)}"


def halves(state: State) -> str:
    return _at_lag(1, _model_lags(state) | observers_halves())


def _model_lags(state: State) -> dict[str, Floats]:
    observed = state.observed
    return {
        model.name: observed.diagnostics.part_correlations(prediction.p_large)
        for model, prediction in criterion.predict(state, observed.history).items()
    }


def _at_lag(lag: int, curves: Mapping[str, Floats]) -> str:
    values = (f"{name} {two(curve[lag - 1])}" for name, curve in curves.items())
    return f"Lag {lag}: {', '.join(values)}."


def x_pattern(state: State) -> str:
    history, said = state.observed.history, []
    for model, prediction in criterion.predict(state, history).items():
        small, _, large = XPattern(history, prediction).means(prediction.uncertainty)[:, -1]
        said.append(f"{model.name}, high criterion: L {two(large)}, S {two(small)}.")
    return " ".join(said)


def precision(state: State) -> str:
    paths, _ = simulated(state.accumulator, state.seed)
    streams = paths.memory_precision, paths.vision_precision
    memory, vision = (typical_precision(stream[-1:])[0] for stream in streams)
    return f"At the end: memory {memory:.2f}, vision {vision:.2f}."


def memory_weight(state: State) -> str:
    paths, summary = simulated(state.accumulator, state.seed)
    weight = summary.mean_memory_weight
    return f"Just before vision: {weight[paths.onset - 1]:.2f}. At the end: {weight[-1]:.2f}."


def weight_until_decision(state: State) -> str:
    paths, summary = simulated(state.accumulator, state.seed)
    step = usual_step(summary)
    vision = typical_precision(paths.vision.precision[step - 1 : step])[0]
    weight = summary.mean_memory_weight[paths.onset + step - 1]
    return f"At step {step}: memory’s weight {weight:.2f}, vision’s precision {vision:.2f}."


def decision(state: State) -> str:
    paths, summary = simulated(state.accumulator, state.seed)
    carried = state.carry_over * summary.mean_dv[paths.onset - 1]
    when = "As vision starts" if state.carry_over == 1 else "Just after the drop at step 0"
    return (
        f"{when}: mean evidence {two(carried)}, with {summary.p_early:.0%} of trials past a "
        "threshold."
    )
