"""BMBU (Lee, Lee, Choe and Lee): a boundary inferred from a prior and ever noisier memories."""

from math import inf

from choicescope.arrays import Floats
from choicescope.criterion.history import LAGS, History
from choicescope.criterion.model import Belief, Model
from choicescope.parameters import Parameter

SPAN = 7

SIGMA_M = Parameter(
    name="sigma_m",
    symbol="σ_m",
    meaning="sensory noise",
    default=1.0,
    low=0,
    high=inf,
    span=(0.1, 3),
    in_stimulus_units=True,
    help="How blurred a ring is to BMBU: raise it, and its choices sink towards a coin toss.",
)
KAPPA = Parameter(
    name="kappa",
    symbol="κ",
    meaning="growth of memory noise",
    default=0.5,
    low=0,
    high=5,
    help="How much more blurred a memory gets with each trial: at 0 the last seven rings sway "
    "BMBU alike, and as it rises the older ones drop out first.",
)
MU_0 = Parameter(
    name="mu_0",
    symbol="μ_0",
    meaning="prior mean",
    default=0.0,
    low=-inf,
    high=inf,
    span=(-2, 2),
    in_stimulus_units=True,
    help="The size that BMBU expects of a ring: raise it, and the criterion rises, so that "
    "“large” is chosen less often, most of all when σ_0 is small.",
)
SIGMA_0 = Parameter(
    name="sigma_0",
    symbol="σ_0",
    meaning="prior spread",
    default=2.0,
    low=0,
    high=inf,
    span=(0.05, 20),
    log=True,
    in_stimulus_units=True,
    help="How much BMBU expects rings to vary: raise it, and the criterion follows recent rings "
    "further, and μ_0 matters less.",
)


def rule(history: History, sigma_m: Floats, kappa: Floats, mu_0: Floats, sigma_0: Floats) -> Belief:
    precision = (1 + kappa) ** (-2.0 * LAGS[:SPAN]) / sigma_m**2
    total = precision @ history.known[:SPAN]
    # The observer shrinks the percept towards μ_0 by a. Undoing that on both sides of the
    # comparison puts the criterion on the stimulus's scale, and leaves the factor 1 / (a T).
    factor = (sigma_0**2 + sigma_m**2) / (sigma_0**2 * total + 1)
    criterion = mu_0 + factor * (precision @ history.back[:SPAN] - total * mu_0)
    return Belief(history.stimulus, sigma_m**2, criterion, factor**2 * total)


MODEL = Model(
    name="BMBU",
    description="Bayesian model of boundary updating",
    parameters=(SIGMA_M, KAPPA, MU_0, SIGMA_0),
    rule=rule,
    grid={
        "kappa": (0, 0.1, 0.25, 0.41, 0.6, 1, 2, 5),
        "mu_0": (-5, -1.5, -0.5, -0.15, 0.15, 0.5, 1.5, 5),
        "sigma_0": (0, 0.8, 1.6, 3.5, 10),
    },
    bounds={"mu_0": (-5, 5)},
    own_terms=("bias",),
    colour="#CC79A7",
    marker="star",
    rank=5,
)
