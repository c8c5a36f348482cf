"""What the past does: the weights of earlier stimuli and choices, and drift over the experiment."""

import holoviews as hv
import numpy as np
import pandas as pd

from choicescope.criterion.analysis.history_regression import LAG_NAMES, Z_95
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.subject import CriterionSubject
from choicescope.results import Result
from choicescope_app import theme
from choicescope_app.figures.drawing import axes, drawn, people, zero

# A title, and the axis that says what each direction means.
WEIGHTS = {
    "stimulus": ("Earlier stimuli", "repel ← weight → attract"),
    "choice": ("Earlier choices", "alternate ← weight → repeat"),
}
MOST_POINTS = 600


@drawn
def weights(result: CriterionSubject | CriterionResult, source: str = "stimulus") -> hv.Overlay:
    """Draw the weights of the history regression by lag, with their 95% intervals.

    Parameters
    ----------
    result
        One of ``result.subjects``, or a whole result for the mean over its subjects.
    source
        "stimulus" or "choice". Both plots have one scale.

    Returns
    -------
    Plot
    """
    title, meaning = WEIGHTS[source]
    if isinstance(result, Result):
        table, title = result.group.history_weights(), f"{title}, group mean"
    else:
        table = result.effects.weights()
    reach = 1.1 * max(table[["low", "high"]].abs().to_numpy().max(), 0.2)
    points = table[table["source"] == source].rename(columns={"weight": "y"})
    points["x"] = np.arange(1, len(points) + 1)
    points["label"] = [
        f"lag {p.lag}: {p.y:.2f} ({p.low:.2f} to {p.high:.2f})" for p in points.itertuples()
    ]
    frame = axes(
        title,
        "Lag (trials back)",
        meaning,
        (0.5, len(points) + 0.5),
        (-reach, reach),
        reading="Above 0, that earlier trial pulls the present choice towards itself, and below 0 "
        "it pushes the choice away; bars are 95% intervals.",
        columns=({"Lag": dict(enumerate(LAG_NAMES, start=1))}, "Weight"),
    )
    return (zero() * people(points)).opts(**frame, xticks=list(enumerate(LAG_NAMES, start=1)))


@drawn
def drift(subject: CriterionSubject) -> hv.Overlay:
    """Draw a subject's lean towards "large" over the experiment, with its 95% band.

    Parameters
    ----------
    subject
        One of ``result.subjects``.

    Returns
    -------
    Plot
    """
    effects = subject.effects
    trials = len(effects.course.drift)
    shown = np.unique(np.linspace(0, trials - 1, MOST_POINTS).round().astype(int))
    lean, margin = (
        effects.intercept + effects.course.drift[shown],
        Z_95 * effects.course.error[shown],
    )
    points = pd.DataFrame({"x": shown + 1, "y": lean, "low": lean - margin, "high": lean + margin})
    points["label"] = [f"trial {p.x:,}: {p.y:.2f}" for p in points.itertuples()]
    band = hv.Area(points.drop(columns="label"), "x", ["low", "high"], label="95% band")
    curve = hv.Curve(points, "x", "y", label="lean").opts(color=theme.INK, line_width=1.5)
    reach = 1.1 * max(points[["low", "high"]].abs().to_numpy().max(), 0.5)
    title = "The lean drifts" if effects.drift else "No clear drift"
    frame = axes(
        title,
        "Trial",
        "small ← lean, in probits → large",
        (0, trials + 1),
        (-reach, reach),
        reading="Above 0, the subject leans towards “large” at that point of the experiment, "
        "whatever the stimulus; the band is the 95% interval.",
        columns=("", "Lean towards “large”, in probits"),
    )
    return (band.opts(color=theme.FAINT, alpha=0.5, line_alpha=0) * zero() * curve).opts(**frame)
