"""The parameters and the working memory that the thesis's four models share."""

from math import inf

import numpy as np

from choicescope.arrays import Floats
from choicescope.criterion.history import LAGS, History
from choicescope.parameters import Parameter

SIGMA_STM = Parameter(
    name="sigma_stm",
    symbol="σ_stm",
    meaning="sensory noise",
    default=1.0,
    low=0,
    high=inf,
    span=(0.1, 3),
    in_stimulus_units=True,
    help="How blurred a ring is, seen or remembered: raise it, and choices sink towards a coin "
    "toss, while the Bayesian criteria trust memory less and move less.",
)
SIGMA_LTC = Parameter(
    name="sigma_ltc",
    symbol="σ_LTC",
    meaning="long-term spread",
    default=1.0,
    low=0,
    high=inf,
    span=(0.05, 20),
    log=True,
    in_stimulus_units=True,
    help="How unsure the long-term prior is of the boundary: raise it, and the Bayesian criteria "
    "follow recent rings further, so that a large ring makes the next seem smaller, while "
    "SC only gets noisier (BFW is SC at 0, and NBFW at ∞).",
)
LEAK = Parameter(
    name="r",
    symbol="r",
    meaning="memory leak",
    default=2.0,
    low=0,
    high=inf,
    span=(0.25, 40),
    log=True,
    help="How many times more a remembered ring counts than the one before it: at 1 the last "
    "nine sway the choice alike, below 1 the older ones sway it more, and above 1 the sway "
    "gathers at lag 1 (BFW is BLW at ∞).",
)

# The likelihood can peak on both sides of r = 1, and at a σ_LTC barely above 0.
GRID = {
    "sigma_ltc": (0.03, 0.15, 0.35, 0.7, 1.4, inf),
    "r": (0, 0.3, 0.6, 0.85, 1.1, 1.5, 2.3, 5, inf),
}


def working_memory(history: History, r: Floats) -> tuple[Floats, Floats]:
    """Weigh the remembered stimuli, with β ∝ r^−lag over the lags that are known.

    Parameters
    ----------
    history
        Of trials that all remember a stimulus.
    r : (sets, 1)
        The leak ratio.

    Returns
    -------
    mean, squared_weights
        Σ β s and Σ β². Both broadcast to (sets, trials).
    """
    weight = r**-LAGS
    # Where one column serves all trials, so does each variance that a rule works out from it.
    known = history.known[:, :1] if history.is_full else history.known
    share = 1 / (weight @ known)
    return weight @ history.back * share, weight**2 @ known * share**2


def share_and_recency(sigma_stm: Floats, sigma_ltc: Floats, r: Floats) -> dict[str, Floats]:
    """Memory's share b of the criterion, and the last stimulus's weight β₁, at a full history.

    Both lie between 0 and 1 where σ_LTC and r are 0 or ∞, so they can be averaged and compared.
    """
    weights = np.clip(r, 1e-9, 1e9)[..., None] ** -LAGS
    weights /= weights.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = 1 / (1 + np.divide(sigma_stm, sigma_ltc) ** 2 * (weights**2).sum(axis=-1))
    return {"memory_share": share, "recency": weights[..., 0]}
