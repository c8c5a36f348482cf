"""The thesis's models taken apart: one trial's parts, and the lag-1 effect over σ_LTC and r."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from choicescope.arrays import Floats
from choicescope.criterion.history import LAGS, History
from choicescope.criterion.memory import LEAK, SIGMA_LTC, SIGMA_STM, working_memory
from choicescope.criterion.model import GUESS_BIAS, LAPSE, Model, finite
from choicescope.criterion.models import bfw, nbfw
from choicescope.criterion.teaching.observers import ring_size_observers
from choicescope.normal import rough_cdf

# A density without spread is drawn this narrow.
NARROWEST = 1e-3


class Normal(NamedTuple):
    mean: float
    sd: float

    def density(self, low: float, high: float, points: int = 81) -> tuple[Floats, Floats]:
        """Places from low to high, close together where the mass is, and the density there."""
        sd = max(self.sd, NARROWEST)
        start, stop = np.clip([self.mean - 4.5 * sd, self.mean + 4.5 * sd], low, high)
        x = np.concatenate([[low], np.linspace(start, stop, points), [high]])
        return x, np.exp(-0.5 * ((x - self.mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))


@dataclass(frozen=True, eq=False)
class Anatomy:
    """All that goes into one choice. What a model or a trial lacks is NaN.

    Attributes
    ----------
    remembered, weights : (9,)
        The stimuli 1 to 9 trials back, NaN where there is none, and their weights β.
    trust
        b, the share of the way from the long-term criterion to memory that the criterion goes.
    shift, lapse, guess
        How far added terms move the criterion, the share of guesses, and p(L) of a guess.
    """

    model: Model
    prior: Normal
    remembered: Floats
    weights: Floats
    memory: Normal
    trust: float
    criterion: Normal
    measurement: Normal
    p_large: float
    shift: float
    lapse: float
    guess: float


def take_apart(model: Model, history: History, values: Mapping[str, float], trial: int) -> Anatomy:
    """The trial at this index, under SC, NBFW, BLW or BFW."""
    one = history.take(np.array([trial]))
    given = {p: values.get(p.name, p.default) for p in model.parameters} | dict(model.held)
    whole = model.predict(one, values)
    one, own = replace(one, offset=None), {p.name: value for p, value in given.items()}
    criterion = Normal(whole.criterion.item(), whole.criterion_sd.item())
    memory = Normal(np.nan, np.nan)
    weights: Floats = np.zeros(len(LAGS))
    if LEAK in given and one.known.any():
        alone = nbfw.MODEL.predict(one, own)
        memory = Normal(alone.criterion.item(), alone.criterion_sd.item())
        # A stimulus of 1 at one lag alone is remembered as that lag's weight.
        each = replace(one, back=np.diag(one.known.ravel()))
        leak = np.full((1, 1), finite(LEAK, given[LEAK], one.unit))
        weights = working_memory(each, leak)[0].ravel()
    return Anatomy(
        model=model,
        prior=Normal(0.0, given[SIGMA_LTC]),
        remembered=np.where(one.known, one.back, np.nan).ravel(),
        weights=weights,
        memory=memory,
        trust=(criterion.sd / memory.sd) ** 2,
        criterion=criterion,
        measurement=Normal(one.stimulus.item(), given[SIGMA_STM]),
        p_large=whole.p_large.item(),
        shift=criterion.mean - model.predict(one, own).criterion.item(),
        lapse=values.get(LAPSE.name, 0),
        guess=(1 + values.get(GUESS_BIAS.name, 0)) / 2,
    )


def lag_one_map(sigma_stm: float, sigma_ltc: Floats, r: Floats) -> Floats:
    """Shape (r, σ_LTC). Both must be finite and above 0."""
    observed = ring_size_observers()
    history = observed.history.take(observed.history.scorable)
    noise = np.asarray(finite(SIGMA_STM, sigma_stm, history.unit))
    q = rough_cdf(bfw.rule(history, noise, sigma_ltc[:, None, None], r[:, None]).probit)
    # As `Diagnostics.part_correlations`, but for one lag, which here every trial has.
    draws = (1 - 1 / q.shape[-1]) * (q * (1 - q)).sum(axis=-1)
    spread = np.sqrt(q.shape[-1] * q.var(axis=-1) + draws)
    return (q @ observed.diagnostics.lag_residuals[0] / spread).T
