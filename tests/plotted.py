"""The numbers that a plot shows."""

import io

import pandas as pd

from choicescope_app.plots import tidy


def numbers(figure):
    """With the places on the axes as x and y."""
    return pd.DataFrame(tidy.points(figure))


def saved_csv(figure):
    return pd.read_csv(io.StringIO(tidy.as_csv(figure)))
