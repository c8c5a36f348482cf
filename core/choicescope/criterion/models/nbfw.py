"""NBFW (Lee 2017): BFW with no long-term criterion."""

from math import inf

from choicescope.criterion.memory import GRID, LEAK, SIGMA_LTC, SIGMA_STM
from choicescope.criterion.model import Model
from choicescope.criterion.models import bfw

MODEL = Model(
    name="NBFW",
    description="non-Bayesian, full working memory",
    parameters=(SIGMA_STM, LEAK),
    rule=bfw.rule,
    held={SIGMA_LTC: inf},
    grid=GRID,
    colour="#0072B2",
    marker="triangle",
    rank=2,
)
