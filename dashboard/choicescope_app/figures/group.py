"""A group of subjects: the thesis's Figures 2, 3 and 4."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import Plot

from choicescope.arrays import Floats
from choicescope.criterion.analysis.diagnostics import LEVELS
from choicescope.criterion.analysis.group import OBSERVED
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.model import Model
from choicescope.criterion.subject import CriterionSubject
from choicescope.parameters import Parameter, number
from choicescope.results import Result
from choicescope_app.figures.drawing import (
    Closed,
    axes,
    diagonal,
    drawn,
    line,
    marks,
    people,
    titled,
)
from choicescope_app.plots.criterion import HistoryPlot, LagPlot, SubjectPlots

GAINS = {"under 0.5": "#F0BC90", "to 1": "#E58E45", "to 1.5": "#C45400", "more": "#6B2D00"}


def _crowd(count: int) -> dict[str, float]:
    """Markers shrink and fade as they become many."""
    return {"size": float(np.clip(30 / count**0.3, 4, 9)), "alpha": min(3 / count**0.33, 0.9)}


@drawn
def subjects(result: CriterionResult) -> hv.Overlay:
    """Draw how far each model is behind each subject's best, by AIC.

    Parameters
    ----------
    result
        From `choicescope.fit`, with the criterion models.

    Returns
    -------
    Plot
    """
    rows = [{name: fit.aic for name, fit in s.fits.items()} for s in result.subjects.values()]
    aic = pd.DataFrame(rows, index=list(result.subjects))
    behind, models = aic.sub(aic.min(axis=1), axis=0), result.models
    jitter = np.linspace(-0.3, 0.3, len(behind))
    layers = []
    for place, model in enumerate(models):
        gaps = behind[model.name]
        points = pd.DataFrame({"x": place + jitter, "y": gaps.to_numpy(), "subject": gaps.index})
        points["label"] = [f"{name}: {gap:.1f} behind" for name, gap in gaps.items()]
        layers.append(marks(model, points, **_crowd(len(points))))
    top = max(behind.to_numpy().max(), 2)
    frame = axes(
        "Each subject, by model",
        "Model",
        "AIC behind their best model",
        (-0.5, len(models) - 0.5),
        (-0.04 * top, 1.05 * top),
        reading="Each point is a subject: at 0 this model is their best, and the higher the "
        "point, the worse the model does beside their best.",
        columns=({"Model": dict(enumerate(m.name for m in models))}, ""),
    )
    return hv.Overlay(layers).opts(**frame, xticks=list(enumerate(m.name for m in models)))


def pairs(result: CriterionResult) -> dict[str, Plot]:
    """Draw the parameter that each simpler model shares with BFW (Figure 2).

    Parameters
    ----------
    result
        From `choicescope.fit`, with the criterion models.

    Returns
    -------
    dict of str to Plot
        By the name of the simpler model.
    """
    fits, plots = next(iter(result.subjects.values())).fits, {}
    for name, rows in result.group.parameter_pairs().groupby("model", sort=False):
        fit = fits[str(name)]
        figure = _pairs(rows, fit.model, fit.declared[rows["parameter"].iloc[0]])
        plots[str(name)] = Closed.around(rows[["simple", "full"]]).apply(figure)
    return plots


@drawn
def _pairs(pairs: pd.DataFrame, model: Model, parameter: Parameter) -> hv.Overlay:
    points = pairs.rename(columns={"simple": "x", "full": "y"}).sort_values("gain")
    points = points.dropna(subset=["x", "y"])
    points["label"] = [
        f"{name}: {model.name} {number(x)}, BFW {number(y)}, gain {gain:z.2f}"
        for name, x, y, gain in points[["subject", "x", "y", "gain"]].to_numpy()
    ]
    dots = hv.Points(
        points, ["x", "y"], [("gain", "BFW’s gain in log-likelihood")], label="subjects"
    ).opts(
        color="gain",
        cmap=list(GAINS.values()),
        clim=(0, 2),
        line_color="white",
        line_width=0.5,
        **_crowd(len(pairs)),
    )
    frame = axes(
        titled(parameter),
        f"In {model.name}",
        "In BFW",
        (0, 1),
        (0, 1),
        reading="Each point is a subject: on the line both models give the same value, and the "
        "darker the point, the more BFW improves the fit.",
    )
    return (diagonal() * dots).opts(**frame)


def _split(table: pd.DataFrame, models: Sequence[Model]) -> tuple[Floats, Floats, dict]:
    """People's mean and SEM, and each model's mean."""
    mean, sem = (table[column].groupby(table["source"]).get_group for column in ("mean", "sem"))
    predicted = {model: mean(model.name).to_numpy() for model in models}
    return mean(OBSERVED).to_numpy(), sem(OBSERVED).to_numpy(), predicted


def history(result: CriterionSubject | CriterionResult) -> Plot:
    """Draw p(L) by the last three stimuli (Figure 3).

    Parameters
    ----------
    result
        A subject, who gets the best model's predictive band, or a whole result.

    Returns
    -------
    Plot
    """
    if not isinstance(result, Result):
        return SubjectPlots().show(result).history.figure
    mean, sem, predicted = _split(result.group.by_history(), result.models)
    plot = HistoryPlot()
    plot.show(mean, sem, {model: cells.reshape(3, 3, 3) for model, cells in predicted.items()})
    return plot.figure


@drawn
def levels(result: CriterionResult) -> hv.Overlay:
    """Draw p(L) by the current, 1-back and 2-back stimulus, each alone (Figure 3).

    Parameters
    ----------
    result
        From `choicescope.fit`, with the criterion models.

    Returns
    -------
    Plot
    """
    mean, sem, predicted = _split(result.group.by_level(), result.models)
    # A blank place after each lag breaks the lines there. A level that the task lacks does not.
    places = np.arange(12).reshape(3, 4)[:, :3].ravel()
    kept = np.insert(np.isfinite(mean), [3, 6, 9], True)
    lines = [
        line(model, np.arange(12)[kept], np.insert(values, [3, 6, 9], np.nan)[kept])
        for model, values in predicted.items()
    ]
    lags = ("now", "1 back", "2 back")
    names = [f"{level} {lag}" for lag in lags for level in LEVELS]
    points = pd.DataFrame({"x": places, "y": mean, "low": mean - sem, "high": mean + sem})
    points["label"] = [f"{n}: {m:.2f} ± {e:.2f}" for n, m, e in zip(names, mean, sem, strict=True)]
    words = [f"{level}\n{lag if level == 'M' else ''}" for lag in lags for level in LEVELS]
    frame = axes(
        "By each stimulus alone",
        "Stimulus",
        "p(L)",
        (-0.7, 10.7),
        (-0.03, 1.03),
        reading="“Large” should rise with the stimulus now (S small, M medium, L large), and where "
        "it falls with an earlier one, that stimulus repels; points are people ± SEM, and lines "
        "are models.",
        columns=(
            {
                "Lag": dict(zip(places[1::3], lags, strict=True)),
                "Stimulus": dict(zip(places, LEVELS * 3, strict=True)),
            },
            "",
        ),
        error="SE",
    )
    xticks = list(zip(places.tolist(), words, strict=True))
    return (hv.Overlay(lines) * people(points)).opts(**frame, xticks=xticks)


def lags(result: CriterionSubject | CriterionResult) -> Plot:
    """Draw the part-correlation of the choice with each earlier stimulus (Figure 4).

    Parameters
    ----------
    result
        A subject, who gets the best model's predictive band, or a whole result.

    Returns
    -------
    Plot
    """
    if isinstance(result, Result):
        return halves(result)["all"]
    return SubjectPlots().show(result).lags.figure


def halves(result: CriterionResult) -> dict[str, Plot]:
    """Draw the part-correlations of the group and of its two halves (Figure 4).

    Parameters
    ----------
    result
        From `choicescope.fit`, with the criterion models.

    Returns
    -------
    dict of str to Plot
        By group: "all", "relativists" and "absolutists". A half with nobody in it is left out.
    """
    table, plots = result.group.part_correlations(), {}
    for part, names in {"all": list(result.subjects), **result.group.halves}.items():
        if not names:
            continue
        plot = LagPlot()
        plot.show(*_split(table[table["group"] == part], result.models))
        # All parts share one scale.
        plot.make_room(table["mean"], table["mean"] - table["sem"], table["mean"] + table["sem"])
        plot.figure.title.text = f"{part.capitalize()} (n = {len(names):,})"
        plots[part] = plot.figure
    return plots
