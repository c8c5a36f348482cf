"""The Accumulator page: the within-trial model, close up."""

from functools import partial

import panel as pn

from choicescope.accumulator.settings import OBSERVER_SETTINGS
from choicescope.accumulator.simulate import TRIALS
from choicescope.parameters import number
from choicescope_app.markup import html
from choicescope_app.state import State
from choicescope_app.views import Arranged, Tab, accumulator, only_if, showing, tabbed
from choicescope_app.views.controls import accumulator_sliders, new_noise
from choicescope_app.widgets.inputs import Slider
from choicescope_app.widgets.layout import Text, box, folded, with_sidebar

MANY = f"{TRIALS.default:,} trials"
TASK = html(
    "<small>A cue predicts one of two images, with probability c. Memory samples that "
    "prediction from the start. Vision joins at step 0, and a share h of its frames show the "
    "target. Congruent means that the cue was right.</small>"
)


def _conditions() -> Arranged:
    makers = (partial(accumulator.condition, name) for name in accumulator.CONDITIONS)
    shown, plots = showing(*makers)()
    # The key takes some of their height.
    plots.styles |= {"--rows": "minmax(230px, 1fr)"}
    return shown, box("tab", plots, accumulator.key())


TABS = {
    "streams": Tab(
        "Two streams",
        showing(accumulator.traces, accumulator.precision, accumulator.memory_weight),
        f"Precision and weight average {MANY}. A stream counts by its precision: how well its "
        "samples agree so far. The first few often agree by chance, hence the jolt as each starts.",
    ),
    "conditions": Tab(
        "Four conditions",
        _conditions,
        "The conditions of Figure 2 in Khoudary, Peters and Bornstein (2022), here on one draw of "
        "noise.",
    ),
    "decisions": Tab(
        "Decisions",
        showing(accumulator.decision, accumulator.decision_times, columns=1),
        f"{MANY}. With a strong cue, memory alone often crosses the threshold. Those trials "
        "end at step 1.",
    ),
    "grid": Tab(
        "Cue × coherence",
        showing(accumulator.accuracy_map, accumulator.time_map),
        f"Each cell has {accumulator.MAP_TRIALS:,} trials, so it may differ a little "
        "from Decisions. The ring marks the sliders. An undecided trial counts as wrong, and has "
        "no decision time.",
    ),
}


def page(state: State) -> pn.Column:
    changed = Text()

    def describe() -> None:
        values = {p: getattr(state, p.name) for p in OBSERVER_SETTINGS}
        moved = [f"{p.meaning} {number(v)}" for p, v in values.items() if v != p.default]
        changed.show(html("<small>Changed: {}</small>", ", ".join(moved)) if moved else "")

    state.follow([p.name for p in OBSERVER_SETTINGS], describe)
    sliders = accumulator_sliders(state)
    more = folded("The observer’s settings", *(Slider(state, p) for p in OBSERVER_SETTINGS))
    controls = [
        Text(TASK),
        only_if(state, ["accumulator_tab"], lambda: state.accumulator_tab != "conditions", sliders),
        box("stack foot", new_noise(state), more, changed),
    ]
    return with_sidebar(controls, *tabbed(state, "accumulator", TABS), live=True)
