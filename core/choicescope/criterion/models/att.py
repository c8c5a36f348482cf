"""ATT: the percept is drawn towards working memory. The thesis's own models can only repel."""

from math import inf

import numpy as np

from choicescope.arrays import Floats
from choicescope.criterion.history import History
from choicescope.criterion.memory import GRID, LEAK, SIGMA_STM, working_memory
from choicescope.criterion.model import Belief, Model
from choicescope.parameters import Parameter

PULL = Parameter(
    name="a",
    symbol="a",
    meaning="attraction",
    default=0.3,
    low=0,
    high=inf,
    span=(0, 1.5),
    help="How far what is seen is drawn towards the remembered rings: raise it, and ATT’s part- "
    "correlations rise above 0, opposite to the other models’.",
)


def rule(history: History, sigma_stm: Floats, a: Floats, r: Floats) -> Belief:
    # To draw the percept towards memory is to push the criterion away, which the plots can show.
    remembered, _ = working_memory(history, r)
    return Belief(history.stimulus, sigma_stm**2, -a * remembered, np.zeros_like(a))


MODEL = Model(
    name="ATT",
    description="attraction to working memory",
    parameters=(SIGMA_STM, PULL, LEAK),
    rule=rule,
    grid={"a": (0.02, 0.15, 0.5, 2), "r": GRID["r"]},
    colour="#E69F00",
    marker="circle",
    rank=6,
)
