"""A student's own parameters, from a run or two, with the 18 observers as the prior."""

import numpy as np

from choicescope.arrays import Floats
from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.fitting.sampler import Interval
from choicescope.criterion.history import History
from choicescope.criterion.teaching.observers import ring_size_summary
from choicescope.parameters import generator

TRIES = 40_000
# The tries spread this much wider than the prior, to reach a student who is unlike the 18.
WIDER = 2.5


def estimate(history: History, choice: Floats) -> dict[str, Interval]:
    """BFW's parameters by name, always finite. The stimuli are the rings' −1, 0 and 1."""
    (fit,) = fit_models(Specification.of("BFW"), history, choice).values()
    likelihood, rng = Polynomials.of(fit, history, choice), generator(0)
    mean, sd = (np.array(ring_size_summary()["newcomer"][key])[:, None] for key in ("mean", "sd"))
    noise = rng.standard_normal((3, TRIES))
    tries = mean + WIDER * sd * noise
    log_weight = likelihood(tries[None])[0] - (WIDER**2 - 1) * (noise**2).sum(axis=0) / 2
    weight = np.exp(log_weight - log_weight.max())
    draws = rng.choice(tries, TRIES, p=weight / weight.sum(), axis=1)
    return Interval.of_parameters(draws, prior=mean + sd * noise)
