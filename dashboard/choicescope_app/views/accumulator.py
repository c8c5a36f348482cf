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
    images,
)
from choicescope_app.state import ACCUMULATOR_PARAMETERS, State
from choicescope_app.views import View
from choicescope_app.views.settings import phrases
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
# In each cell of the maps. With as many as the other plots have, a slider would lag in a browser.
MAP_TRIALS = 500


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
        readout.show(_outcomes(summary, state.congruent))

    def in_words(state: State) -> str:
        _, summary = simulated(state.accumulator, state.seed)
        cued, other = images(state.congruent, " image")
        return (
            f"Of {TRIALS.default:,} trials: {cued} {summary.p_cued:.1%}, {other} "
            f"{summary.p_other:.1%}, undecided {summary.p_undecided:.1%}. Mean decision time "
            f"{number(summary.mean_decision_sample)} steps."
        )

    layout = box("beside", card(plot.figure), readout)
    return View(layout, [plot], ACCUMULATOR, draw, readout=in_words)


def _outcomes(summary: Summary, congruent: bool) -> str:
    def share(words: str, value: float, colour: str, verdict: str = "") -> str:
        bar = (
            '<div><dt>{0}</dt><dd>{1} <small class="{3}">{3}</small>'
            '<i style="--share: {1}; --colour: {2}"></i></dd></div>'
        )
        return html(bar, words, f"{value:.1%}", colour, verdict)

    return html(
        '<dl class="outcomes">{}{}{}<div><dt>Decision time</dt><dd>{} <small>steps</small></dd>'
        "</div></dl>",
        share("Cued image", summary.p_cued, theme.CUED, "correct" if congruent else "wrong"),
        share("Other image", summary.p_other, theme.OTHER, "wrong" if congruent else "correct"),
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

    def in_words(_: State) -> str:
        return f"This condition: {', '.join(phrases(State(**fixed), fixed).values())}."

    return View(card(plot.figure), [plot], ACCUMULATOR - set(fixed), draw, readout=in_words)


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
        plot.show(simulated(state.accumulator, state.seed)[1], state.congruent)

    return View(card(plot.figure), [plot], ACCUMULATOR, draw)


def accuracy_map() -> View:
    plot = ConditionMap(
        "How often the target is chosen",
        "Accuracy",
        LEVELS,
        1,
        "#a59be0",
        reading="Each cell is the share of trials on which the correct image is chosen, where an "
        "undecided trial counts as wrong, and the ring marks the sliders.",
    )
    return _over_conditions(plot, "p_correct", ".0%")


def time_map() -> View:
    plot = ConditionMap(
        "How many steps a decision takes",
        "Mean steps",
        LEVELS,
        60,
        "#f0b94a",
        reading="Each cell is the mean number of steps from visual onset to a decision, without "
        "the undecided trials, so darker is slower, and the ring marks the sliders.",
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
    return sweep(settings, LEVELS, LEVELS, MAP_TRIALS, seed)
