"""History effects over subjects: their means, and the tables that users take away."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from choicescope.arrays import Floats
from choicescope.criterion.analysis.history_regression import (
    ALPHA,
    FINDINGS,
    LAG_NAMES,
    VERBS,
    Z_95,
    HistoryEffects,
    could_be_missed,
)
from choicescope.words import counted, listed, sentence, stated_p

if TYPE_CHECKING:
    from choicescope.results import Result

# A subject's weight is off by this much, in standard errors, since the drift that is found takes
# too much or too little of the choices' runs. That does not average out in a group. A habit that
# fades slowly errs the most, towards attraction.
BIAS_ALLOWED = {"stimulus": (-0.4, 0.7), "choice": (-0.5, 0.5)}


class Estimate(NamedTuple):
    """A weight with its 95% interval, and its p-value against 0."""

    weight: float
    low: float
    high: float
    p: float

    @classmethod
    def of(cls, pairs: ArrayLike, bias: tuple[float, float] = (0, 0)) -> "Estimate":
        """From each subject's weight and standard error. Several subjects count as a sample.

        Their test and interval hold even if all weights share a bias, in standard errors,
        anywhere in the range ``bias``.
        """
        weights, errors = np.transpose(pairs)
        centre = mean = float(np.mean(weights))
        n = len(weights)
        if n == 1:
            reach, p = Z_95 * errors[0], 2 * ndtr(-abs(mean) / errors[0])
        else:
            sem = max(weights.std(ddof=1) / np.sqrt(n), 1e-12)
            least, most = np.multiply(bias, errors.mean())
            centre, slack = mean - (least + most) / 2, (most - least) / 2

            def beyond(size: Floats | float) -> Floats:
                return stdtr(n - 1, (slack - size) / sem) + stdtr(n - 1, (-slack - size) / sem)

            # The more slack there is, the nearer the reach comes to that of a one-sided test.
            reaches = slack + sem * stdtrit(n - 1, np.linspace(1 - ALPHA / 2, 1 - ALPHA))
            reach, p = np.interp(ALPHA, beyond(reaches), reaches), beyond(abs(centre))
        return cls(mean, float(centre - reach), float(centre + reach), float(p))


class MeanEffect(NamedTuple):
    """What one kind of history does on average, and the number of subjects with each finding."""

    finding: str
    p: float
    subjects: dict[str, int]


def mean_effect(source: str, effects: Sequence[HistoryEffects]) -> MeanEffect:
    each = [getattr(found, source) for found in effects]
    mean = Estimate.of(
        [(effect.fading, effect.fading_error) for effect in each], BIAS_ALLOWED[source]
    )
    finding = FINDINGS[source][int(mean.weight > 0)] if mean.p < ALPHA else "none"
    counts = Counter(effect.finding for effect in each)
    return MeanEffect(finding, mean.p, {name: counts[name] for name in (*FINDINGS[source], "none")})


def has_habit(effects: Sequence[HistoryEffects]) -> bool:
    """Whether a group alternates or repeats, even if a drift could explain the repetition."""
    pairs = [(found.choice.fading, found.choice.fading_error) for found in effects]
    return Estimate.of(pairs, (BIAS_ALLOWED["choice"][0], 0)).p < ALPHA


def mean_weights(effects: Sequence[HistoryEffects]) -> pd.DataFrame:
    rows = []
    for source in FINDINGS:
        each = [getattr(found, source) for found in effects]
        for i, lag in enumerate(LAG_NAMES):
            pairs = [(e.weights[i], e.errors[i]) for e in each]
            weight, low, high, _ = Estimate.of(pairs, BIAS_ALLOWED[source])
            rows.append((source, lag, weight, low, high))
    return pd.DataFrame(rows, columns=["source", "lag", "weight", "low", "high"])


def group_summary(effects: Sequence[HistoryEffects]) -> str:
    stimulus, choice = (mean_effect(source, effects) for source in FINDINGS)
    verb = VERBS.get(stimulus.finding, "show no effect")
    words = f"over {counted(len(effects), 'subject')}, earlier stimuli {verb} "
    if stimulus.finding == "none":
        last = mean_weights(effects).iloc[0]
        words += f"on average ({could_be_missed(max(-last['low'], last['high']))})"
    else:
        words += f"on average ({stated_p(stimulus.p)})"
    if choice.finding != "none":
        words += f", and choices {VERBS[choice.finding]} ({stated_p(choice.p)})"
    counts = stimulus.subjects | choice.subjects
    each = (effect for found in effects for effect in (found.stimulus, found.choice))
    counts |= Counter(effect.label for effect in each if not effect.found)
    counts["drift"] = sum(e.drift for e in effects)
    counts["learning"] = sum(e.learning == "improvement" for e in effects)
    seen = [f"{name} in {count}" for name, count in counts.items() if count and name != "none"]
    return sentence(words) + (f" One by one, there is {listed(seen)}." if seen else "")


def history_weights(result: "Result") -> pd.DataFrame:
    """Tabulate the weights of earlier stimuli and choices in each subject's history regression.

    Parameters
    ----------
    result
        A fit of the criterion models.

    Returns
    -------
    DataFrame
        Columns: subject, source ("stimulus" or "choice"), lag, weight, and its 95% interval low
        to high. A weight is in probits, per strong stimulus or per choice of ±1, and a positive
        one attracts or repeats. The group's means are in ``result.group.history_weights()``.

    Examples
    --------
    >>> import choicescope as cs
    >>> weights = cs.history_weights(cs.fit(cs.simulate_trials("BLW", runs=40)))
    >>> weights.query("high < 0")[["source", "lag"]].values.tolist()[0]
    ['stimulus', '1']
    """
    return pd.DataFrame(result.group._subject_weights())
