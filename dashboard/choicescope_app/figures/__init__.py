"""Every plot of a fit or a plan as a Bokeh figure, for notebooks, the pages and the report."""

from choicescope_app.figures.conditions import estimates_by, pooled, psychometric_by, weights_by
from choicescope_app.figures.group import halves, history, lags, levels, pairs, subjects
from choicescope_app.figures.past import drift, weights
from choicescope_app.figures.plan import accuracy, confusion, errors, estimates
from choicescope_app.figures.subject import (
    calibration,
    permutation,
    psychometric,
    surface,
    trajectory,
)

__all__ = [
    "accuracy",
    "calibration",
    "confusion",
    "drift",
    "errors",
    "estimates",
    "estimates_by",
    "halves",
    "history",
    "lags",
    "levels",
    "pairs",
    "permutation",
    "pooled",
    "psychometric",
    "psychometric_by",
    "subjects",
    "surface",
    "trajectory",
    "weights",
    "weights_by",
]
