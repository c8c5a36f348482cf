"""What a plot would save as CSV."""

import pandas as pd

from choicescope_app import plots


def numbers(figure):
    columns, rows = plots.numbers(figure)
    return pd.DataFrame(rows, columns=columns)
