"""The accumulator's views."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from choicescope.accumulator.settings import Settings
from choicescope.accumulator.simulate import TRIALS, Paths, simulate
from choicescope.accumulator.summary import Grid, Summary, summarise, sweep, typical_precision
from choicescope.parameters import number
from choicescope_app import theme
from choicescope_app.markup import html, swatch
from choicescope_app.plots.accumulator import (
    ConditionMap,
    DecisionPlot,
    MemoryWeightPlot,
    PrecisionPlot,
    TimesPlot,
    TracePlot,
)
from choicescope_app.state import ACCUMULATOR_PARAMETERS, State
from choicescope_app.views import View
from choicescope_app.widgets.files import card
from choicescope_app.widgets.layout import Text, box

ACCUMULATOR = {*ACCUMULATOR_PARAMETERS, "congruent", "seed"}

# Those of the figure in Khoudary, Peters and Bornstein (2022).
CONDITIONS: dict[str, dict[str, Any]] = {
    "Weak cue, useless vision": {"cue": 0.65, "coherence": 0.5, "congruent": True},
    "Strong cue, useless vision": {"cue": 0.8, "coherence": 0.5, "congruent": True},
    "Strong cue, vision agrees": {"cue": 0.8, "coherence": 0.65, "congruent": True},
    "Strong cue, vision disagrees": {"cue": 0.8, "coherence": 0.65, "congruent": False},
}
LEVELS = (0.5, 0.65, 0.8, 0.95)


@lru_cache(maxsize=2)
def simulated(settings: Settings, seed: int) -> tuple[Paths, Summary]:
    """Kept, because several views in sight draw from one simulation."""
    paths = simulate(settings, seed=seed)
    return paths, summarise(paths)


def decision() -> View:
    plot, readout = DecisionPlot(), Text()

    def draw(state: State) -> None:
        paths, summary = simulated(state.accumulator, state.seed)
        plot.show(paths, summary)
        readout.show(_outcomes(summary))

    return View(box("beside", card(plot.figure), readout), [plot], ACCUMULATOR, draw)


def _outcomes(summary: Summary) -> str:
    def share(words: str, value: float, colour: str) -> str:
        bar = '<div><dt>{0}</dt><dd>{1}<i style="--share: {1}; --colour: {2}"></i></dd></div>'
        return html(bar, words, f"{value:.1%}", colour)

    return html(
        '<dl class="outcomes">{}{}{}<div><dt>Decision time</dt><dd>{} <small>steps</small></dd>'
        "</div></dl>",
        share("Cued image", summary.p_cued, theme.CUED),
        share("Other image", summary.p_other, theme.OTHER),
        share("Undecided", summary.p_undecided, theme.GREY),
        number(summary.mean_decision_sample),
    )


def key() -> Text:
    """The legend of the streams' plots."""
    lines = [
        (swatch(theme.MEMORY), "memory"),
        (swatch(theme.VISION), "vision"),
        (swatch(theme.COMBINED), "combined"),
        (Markup("<i></i>"), "thresholds: cued image above, other below"),
    ]
    entries = Markup().join(html("<span>{}{}</span>", *line) for line in lines)
    return Text(html('<div class="legend">{}</div>', entries))


def traces() -> View:
    plot = TracePlot()

    def draw(state: State) -> None:
        plot.show(simulate(state.accumulator, trials=1, seed=state.seed))

    return View(box("keyed", card(plot.figure), key()), [plot], ACCUMULATOR, draw)


def condition(name: str) -> View:
    fixed = CONDITIONS[name]
    plot = TracePlot(name)
    values = f"c = {fixed['cue']}, h = {fixed['coherence']}"
    plot.label(0, 3, values, x_offset=7, y_units="screen")

    def draw(state: State) -> None:
        plot.show(simulate(replace(state.accumulator, **fixed), trials=1, seed=state.seed))

    return View(card(plot.figure), [plot], ACCUMULATOR - set(fixed), draw)


def precision() -> View:
    plot = PrecisionPlot()

    def draw(state: State) -> None:
        paths, _ = simulated(state.accumulator, state.seed)
        memory, vision = map(typical_precision, (paths.memory_precision, paths.vision_precision))
        plot.show(paths.onset, memory, vision)

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)


def memory_weight() -> View:
    plot = MemoryWeightPlot()

    def draw(state: State) -> None:
        paths, summary = simulated(state.accumulator, state.seed)
        plot.draw(paths.onset, weight=summary.mean_memory_weight)

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)


def decision_times() -> View:
    plot = TimesPlot()

    def draw(state: State) -> None:
        plot.show(simulated(state.accumulator, state.seed)[1])

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)


def accuracy_map() -> View:
    plot = ConditionMap(
        "How often the target is chosen",
        "accuracy",
        LEVELS,
        1,
        "#a59be0",
        reading="Each cell is the share of trials on which the correct image is chosen, at that "
        "cue strength and coherence, and the ring marks the sliders.",
    )
    return _over_conditions(plot, "p_correct", ".0%")


def time_map() -> View:
    plot = ConditionMap(
        "How many steps a decision takes",
        "steps",
        LEVELS,
        60,
        "#f0b94a",
        reading="Each cell is the mean number of steps from visual onset to a decision, so darker "
        "is slower, and the ring marks the sliders.",
    )
    return _over_conditions(plot, "mean_decision_sample", ".1f")


def _over_conditions(plot: ConditionMap, outcome: str, pattern: str) -> View:
    def draw(state: State) -> None:
        # The map holds every cue and coherence, so those two sliders only move its mark.
        grid = _sweep(replace(state.accumulator, cue=0.5, coherence=0.5), state.seed)
        plot.show(getattr(grid, outcome), pattern, state.cue, state.coherence)

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)


@lru_cache(maxsize=32)
def _sweep(settings: Settings, seed: int) -> Grid:
    return sweep(settings, LEVELS, LEVELS, int(TRIALS.default), seed)
