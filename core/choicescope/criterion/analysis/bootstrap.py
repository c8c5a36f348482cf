"""The null distribution of a likelihood ratio, by parametric bootstrap.

No χ² will do: the smaller model lies on a limit of the larger, and near σ_LTC = 0 the larger one's
r is not identified. So choices are simulated from the fit of the smaller model, and both models are
refitted. A refit is the best of a grid of points, on the quadratic approximation to the likelihood
around that fit, which makes all replicates one matrix product.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import ndtr

from choicescope.arrays import Floats
from choicescope.criterion.fitting import CriterionFit, fixed_row, resume
from choicescope.criterion.history import History
from choicescope.criterion.model import GUESS_BIAS, LAPSE, lapsed

# The replicates of one subject. In a group each subject has a share, but no fewer than the second.
REPLICATES, FEWEST_REPLICATES = 2000, 200
SUMS = 9999
# A fit lies nearer a limit than the truth does, and there the ratios are smaller. Simulating from
# it made them up to 6% too small, which adds up in a group, so they are all taken this much larger.
ALLOWANCE = 1.1
# A longer experiment is stood in for by this many of its trials, with their weights scaled up.
MOST_TRIALS = 1000
# The grid along each coordinate: across its whole range, and close around the fit.
ACROSS, AROUND = 11, np.outer([-1, 1], [0, 0.015, 0.04]).ravel()


def null_ratios(
    full: CriterionFit,
    simple: CriterionFit,
    history: History,
    choice: Floats,
    replicates: int,
    rng: np.random.Generator,
) -> Floats:
    """Twice the full model's gain in log-likelihood, in each simulation of the simple one."""
    scored = np.flatnonzero(history.scored(choice))
    kept = np.sort(rng.permutation(scored)[:MOST_TRIALS])
    likelihood, fit, held = resume(simple, history.take(kept), np.ones(len(kept)))
    space = likelihood.space
    fixed = fixed_row(full.model, full.fixed, space)[None]

    # The noise and the terms act almost linearly, so they are refitted by projection.
    free = np.flatnonzero(np.isnan(fixed[0]))
    shaping = [i for i in free if 0 < i < len(space.arguments)]
    linear = [
        i for i in free if i not in shaping and space.parameters[i] not in (LAPSE, GUESS_BIAS)
    ]
    axes = [
        np.unique(np.clip([*np.linspace(low, high, ACROSS), *(at + AROUND)], low, high))
        for at, low, high in zip(
            fit[0, shaping], space.low[shaping], space.high[shaping], strict=True
        )
    ]
    grid = fit.repeat(np.prod([len(axis) for axis in axes]), axis=0)
    grid[:, shaping] = list(product(*axes))
    in_simple = (np.isnan(held) | (grid == fit))[:, shaping].all(axis=1)
    nudged = fit + 1e-4 * (np.abs(fit) + 0.05) * np.eye(fit.size)[linear]
    z, *others = likelihood.probits(np.vstack([fit, nudged, grid]), fixed)

    lapse, lean = (simple.values.get(p.name, 0) for p in (LAPSE, GUESS_BIAS))
    p = np.clip(lapsed(ndtr(z), lapse, lean), 1e-9, 1 - 1e-9)
    sd = np.sqrt(p * (1 - p))
    information = (1 - lapse) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / sd
    moves = np.clip(others - z, -10, 10) * information * np.sqrt(len(scored) / len(kept))
    basis = np.linalg.qr(moves[: len(linear)].T).Q
    moves = moves[len(linear) :]
    moves -= moves @ basis @ basis.T

    surprise = ((rng.random((replicates, len(z))) < p) - p) / sd
    gains = surprise.astype(np.float32) @ moves.T.astype(np.float32) - np.vecdot(moves, moves) / 2
    return 2 * (gains.max(axis=1) - gains[:, in_simple].max(axis=1))


def bootstrap_p(statistic: float, ratios: Sequence[Floats], rng: np.random.Generator) -> float:
    """How often a sum of one replicate per subject reaches the statistic, to one or two digits."""
    sums = ratios[0] if len(ratios) == 1 else sum(rng.choice(each, SUMS) for each in ratios)
    p = (1 + np.count_nonzero(ALLOWANCE * sums >= statistic - 1e-4)) / (1 + np.size(sums))
    return float(f"{p:.2g}" if p >= 0.01 else f"{max(p, 0.001):.1g}")
