"""BLW (Lee 2017): BFW with a memory of one stimulus."""

from math import inf

from choicescope.criterion.memory import GRID, LEAK, SIGMA_LTC, SIGMA_STM
from choicescope.criterion.model import Model
from choicescope.criterion.models import bfw

MODEL = Model(
    name="BLW",
    description="Bayesian, limited working memory",
    parameters=(SIGMA_STM, SIGMA_LTC),
    rule=bfw.rule,
    held={LEAK: inf},
    grid=GRID,
    colour="#009E73",
    marker="inverted_triangle",
    rank=3,
)
