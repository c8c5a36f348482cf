"""BFW (Lee 2017): the long-term criterion and working memory, weighed by their precisions."""

from choicescope.arrays import Floats
from choicescope.criterion.history import History
from choicescope.criterion.memory import GRID, LEAK, SIGMA_LTC, SIGMA_STM, working_memory
from choicescope.criterion.model import Belief, Model


def rule(history: History, sigma_stm: Floats, sigma_ltc: Floats, r: Floats) -> Belief:
    remembered, squared_weights = working_memory(history, r)
    memory_variance = sigma_stm**2 * squared_weights
    b = sigma_ltc**2 / (sigma_ltc**2 + memory_variance)
    # (1 − b)² σ_LTC² + b² σ_rs² reduces to b σ_rs², which stays exact as σ_LTC grows.
    return Belief(history.stimulus, sigma_stm**2, b * remembered, b * memory_variance)


MODEL = Model(
    name="BFW",
    description="Bayesian, full working memory",
    parameters=(SIGMA_STM, SIGMA_LTC, LEAK),
    rule=rule,
    grid=GRID,
    colour="#D55E00",
    marker="diamond",
    rank=4,
)
