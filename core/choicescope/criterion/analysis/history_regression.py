"""What the past does to a subject: earlier stimuli, earlier choices, drift and learning.

They look alike in choices (Fründ, Wichmann and Macke 2014; Gupta and Brody 2022). Without earlier
choices, an alternator seems repelled by the last stimulus. Without drift, a drifter seems both to
repeat and to be repelled. So all of them go into one probit regression.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, ndtr, ndtri

from choicescope.arrays import Floats
from choicescope.criterion.analysis.drift import Posterior, probit_with_drift
from choicescope.criterion.history import History
from choicescope.words import listed, stated_p

ALPHA = 0.05
# These two are stricter, so that a static subject's whole verdict is right nine times in ten.
ALPHA_LEARNING, DRIFT_PROBABILITY = 0.01, 0.8
Z_95 = float(ndtri(0.975))

# The lags that have a weight each. The last five share one.
LAG_NAMES = ("1", "2", "3", "4", "5–9")
POOLED = np.eye(5)[[0, 1, 2, 3, 4, 4, 4, 4, 4]].T
# History fades, so the test of a finding counts the first lags most. A test of all lags at once
# gets the rest of the error rate, and catches an effect of any other shape.
FADING, SHARE_OF_FADING = np.array([1, 0.3, 0.1, 0, 0]), 0.9
# No drift that fits may explain a finding away, so its p is at least this share of the p under the
# least favourable drift. The shares hold false findings near 5% in simulation. A drift mimics
# earlier choices directly, and earlier stimuli only through them.
SHARE_OF_RIVALS = {"stimulus": 0.2, "choice": 0.5}
# What a negative and a positive weight are called.
FINDINGS = {"stimulus": ("repulsion", "attraction"), "choice": ("alternation", "repetition")}
VERBS = {
    "repulsion": "repel",
    "attraction": "attract",
    "alternation": "alternate",
    "repetition": "repeat",
}
OR_DRIFT = "but a quick drift could look the same"
# By lag, the standard errors by which a weight must go against a finding to be mentioned.
CONTRARY = np.array([Z_95, 3, 3, 3, 3])

# The SD of each coefficient's prior, in probits. The priors are wide for any real subject, and
# matter only where the design cannot tell two regressors apart.
PRIORS: dict[str, list[float]] = {
    "intercept": [3],
    "slope": [30],
    "stimulus": [1, 0.5, 0.3, 0.3, 0.15],
    "choice": [0.7, 0.25, 0.2, 0.2, 0.08],
    "trend": [1, 0.3, 0.2],
    "shape": [1, 1, 0.5, 0.5],
    "modulation": [0.5, 0.5, 0.5, 0.5],
}
_ENDS = np.cumsum([len(sds) for sds in PRIORS.values()])
PLACES = {
    name: slice(end - len(PRIORS[name]), end) for name, end in zip(PRIORS, _ENDS, strict=True)
}
# In strong stimuli. A larger one would decide the weights by itself.
LARGEST = 4
LEAST_GAIN = 0.05


class Effect(NamedTuple):
    """One kind of history.

    Attributes
    ----------
    finding
        "repulsion" or "attraction"; "alternation" or "repetition"; or "none".
    p
        Against no effect at any lag.
    weights, errors : (5,)
        By lag, with their standard errors: in probits per strong stimulus, or per choice of ±1.
    fading, fading_error
        The sum of the first three weights that the test looks at most, and its standard error.
    apparent
        What the finding would be, if no drift could explain it away.
    """

    finding: str
    p: float
    weights: Floats
    errors: Floats
    fading: float
    fading_error: float
    apparent: str = "none"

    @property
    def found(self) -> bool:
        return self.finding != "none"

    @property
    def seen(self) -> bool:
        """Whether it is found, or else would be but for a drift that could explain it."""
        return self.found or self.apparent != "none"

    @property
    def label(self) -> str:
        """The finding for a table, where one that a drift could explain is "possible"."""
        return f"possible {self.apparent}" if self.seen and not self.found else self.finding

    @property
    def _evidence(self) -> str:
        """The p-value of a finding, and any lag that clearly goes against it."""
        positive = self.finding in (names[1] for names in FINDINGS.values())
        against = (-1 if positive else 1) * self.weights / self.errors > CONTRARY
        lags = [name for name, contrary in zip(LAG_NAMES, against, strict=True) if contrary]
        return stated_p(self.p) + (f"; the reverse at lag {listed(lags)}" if lags else "")


def could_be_missed(weight: float) -> str:
    """How far from 0.5 the largest lag-1 weight in the 95% interval would move p(L)."""
    return f"a shift in p(L) of up to {ndtr(weight) - 0.5:.2f} could be missed"


class Course(NamedTuple):
    """How the subject changes over the experiment. Each is (trials,).

    Attributes
    ----------
    drift, error
        The lean towards "large" in probits, about its mean, and the standard error of their sum.
    gain
        The sensitivity to the stimulus, as a multiple of its mean.
    """

    drift: Floats
    error: Floats
    gain: Floats


@dataclass(frozen=True, eq=False)
class HistoryEffects:
    """The findings of one subject's history regression.

    Attributes
    ----------
    stimulus, choice
        The `Effect` of earlier stimuli, and of earlier choices.
    drift_probability, drift_sd
        The probability that the criterion drifts, and the drift's SD in probits if it does.
    trend, trend_p
        The overall rise in sensitivity, as a share of its mean, and the p-value of that.
    intercept
        The mean lean towards "large", in probits.
    course
        The drift and the sensitivity, trial by trial.
    """

    stimulus: Effect
    choice: Effect
    drift_probability: float
    drift_sd: float
    trend: float
    trend_p: float
    intercept: float
    course: Course = field(repr=False)

    @property
    def drift(self) -> bool:
        """Whether the criterion clearly drifts."""
        return self.drift_probability > DRIFT_PROBABILITY

    @property
    def learning(self) -> str:
        """Whether sensitivity clearly changes: "improvement", "decline" or "none"."""
        if self.trend_p >= ALPHA_LEARNING:
            return "none"
        return "improvement" if self.trend > 0 else "decline"

    @property
    def summary(self) -> str:
        """The findings in a few short sentences."""
        stimulus, choice = self.stimulus, self.choice
        if stimulus.found:
            said = [f"Earlier stimuli {VERBS[stimulus.finding]} ({stimulus._evidence})."]
        elif stimulus.seen:
            said = [f"Earlier stimuli may {VERBS[stimulus.apparent]}, {OR_DRIFT}."]
        else:
            missed = could_be_missed(abs(stimulus.weights[0]) + Z_95 * stimulus.errors[0])
            said = [f"Earlier stimuli show no effect ({missed})."]
        if choice.found:
            said.append(f"The subject {VERBS[choice.finding]}s choices ({choice._evidence}).")
        elif choice.seen:
            said.append(f"The subject may {VERBS[choice.apparent]} choices, {OR_DRIFT}.")
        if self.drift:
            said.append("The criterion drifts.")
        if self.learning != "none":
            rising = self.learning == "improvement"
            said.append("The subject is learning." if rising else "Sensitivity falls over time.")
        return " ".join(said)

    def weights(self) -> pd.DataFrame:
        """Tabulate the weights of earlier stimuli and choices.

        Returns
        -------
        DataFrame
            Columns: source ("stimulus" or "choice"), lag, weight, and its 95% interval low to high.
        """
        return pd.DataFrame(self._weights())

    def _weights(self) -> list[dict[str, Any]]:
        return [
            {"source": source, "lag": lag, "weight": w, "low": w - Z_95 * e, "high": w + Z_95 * e}
            for source, effect in (("stimulus", self.stimulus), ("choice", self.choice))
            for lag, w, e in zip(LAG_NAMES, effect.weights, effect.errors, strict=True)
        ]

    def _entry(self, trials: bool) -> dict[str, Any]:
        entry = vars(self) | {name: getattr(self, name)._asdict() for name in (*FINDINGS, "course")}
        if not trials:
            del entry["course"]
        return entry | {"drift": self.drift, "learning": self.learning, "weights": self._weights()}

    @classmethod
    def _from_entry(cls, entry: Mapping[str, Any]) -> Self:
        def arrays(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: np.array(v, float) if isinstance(v, list) else v for k, v in values.items()}

        numbers = "drift_probability", "drift_sd", "trend", "trend_p", "intercept"
        return cls(
            stimulus=Effect(**arrays(entry["stimulus"])),
            choice=Effect(**arrays(entry["choice"])),
            course=Course(**arrays(entry["course"])),
            **{name: float(entry[name]) for name in numbers},
        )


def history_regression(history: History, choice: Floats) -> HistoryEffects:
    x = _regressors(history, choice)
    posterior, scored = _regress(x, history, choice), np.flatnonzero(history.scored(choice))
    mean, trend = posterior.mean, PLACES["trend"]

    # The straight line that comes closest to the psychometric function, in probits.
    s, shape = x["slope"][0], mean[PLACES["shape"]] @ x["shape"]
    slope = mean[PLACES["slope"]].item() + shape @ s / (s @ s)
    gain = np.maximum(1 + mean[trend] @ _trends(len(scored)) / slope, LEAST_GAIN)
    z = mean[trend][0] / np.sqrt(posterior.covariance[trend, trend][0, 0])
    course = posterior.drift, posterior.error, gain
    return HistoryEffects(
        stimulus=_effect("stimulus", posterior),
        choice=_effect("choice", posterior),
        drift_probability=posterior.p_drift,
        drift_sd=posterior.drift_sd,
        trend=float(mean[trend][0] / slope),
        trend_p=float(2 * ndtr(-abs(z))),
        intercept=float(mean[0]),
        # Rounded, so that JSON holds them exactly in a few digits.
        course=Course(*(np.interp(np.arange(len(choice)), scored, v).round(4) for v in course)),
    )


def modulated_weights(history: History, choice: Floats, last_value: Floats) -> dict[str, Floats]:
    """How the last trial's value of something changes the weight of its stimulus and its choice.

    Gives each change per SD, and its standard error. The values count by their ranks, so that no
    outlier decides. They may also shift the choice or scale the stimulus, so both get a term.
    """
    x = _regressors(history, choice)
    ranks = pd.Series(last_value[history.scored(choice)]).rank()
    scores = np.nan_to_num(ndtri((ranks.to_numpy() - 0.5) / max(ranks.count(), 1)))
    scores /= scores.std() or 1
    x["modulation"] = scores * np.vstack([x[k][0] for k in (*FINDINGS, "slope", "intercept")])
    posterior, place = _regress(x, history, choice), PLACES["modulation"]
    found = np.column_stack([posterior.mean, np.sqrt(posterior.covariance.diagonal())])[place]
    return dict(zip(FINDINGS, found, strict=False))


def _regressors(history: History, choice: Floats) -> dict[str, Floats]:
    past = history.take(history.scored(choice))
    s, back = (np.clip(v / history.unit, -LARGEST, LARGEST) for v in (past.stimulus, past.back))
    # Where the psychometric function is no probit, as with lapses, its misfit would be put down
    # to whatever predicts the current stimulus: in blocks or a staircase, to the earlier ones.
    near = np.clip(s, -1.5, 1.5)
    shapes = [np.tanh(1.5 * s) - near, np.tanh(4 * s) - near, np.sign(s) - near, np.abs(near)]
    return {
        "intercept": np.ones((1, len(s))),
        "slope": s[None],
        "stimulus": POOLED @ back,
        "choice": POOLED @ past.choices,
        "trend": _trends(len(s)) * s,
        "shape": np.array(shapes) - np.mean(shapes, axis=1, keepdims=True),
    }


def _trends(trials: int) -> Floats:
    """Three polynomials in the root of time, since people learn fastest at first."""
    curves = legvander(2 * np.sqrt(np.linspace(0, 1, trials)) - 1, 3)
    # Made orthogonal, so that each has a mean of 0 and the first carries the overall change.
    basis, triangle = np.linalg.qr(curves)
    return (basis * np.sign(triangle.diagonal())).T[1:] * np.sqrt(trials / 3)


def _regress(x: Mapping[str, Floats], history: History, choice: Floats) -> Posterior:
    scored = np.flatnonzero(history.scored(choice))
    priors = np.concatenate([PRIORS[name] for name in x])
    run = np.cumsum(~history.known.any(axis=0), dtype=int)[scored]
    regressors = np.vstack(list(x.values()))
    return probit_with_drift(regressors, priors, 2 * choice[scored] - 1, scored, run)


def _effect(source: str, posterior: Posterior) -> Effect:
    place = PLACES[source]
    weights, covariance = posterior.mean[place], posterior.covariance[place, place]
    errors = np.sqrt(covariance.diagonal())
    fading, error = float(FADING @ weights), float(np.sqrt(FADING @ covariance @ FADING))
    p_fading, p_any = _tests(weights, covariance)
    p = min(p_fading, p_any, 1.0)
    clearest = fading if p_fading < ALPHA else weights[np.abs(weights / errors).argmax()]
    apparent = FINDINGS[source][int(clearest > 0)] if p < ALPHA else "none"
    if rivals := posterior.rivals:
        each = _tests(rivals.means[:, place], rivals.covariances[:, place, place], rivals.shortfall)
        p = max(p, min(*each, 1.0) * SHARE_OF_RIVALS[source])
    return Effect(apparent if p < ALPHA else "none", p, weights, errors, fading, error, apparent)


def _tests(weights: Floats, covariance: Floats, shortfall: Floats | float = 0) -> list[float]:
    """The p-values of the fading sum and of all lags, each over its share of the error rate.

    Of several fits, the one counts that fits best without the effect, as in a profile likelihood.
    """
    fading = (weights @ FADING) ** 2 / (covariance @ FADING @ FADING)
    every = np.vecdot(weights, np.linalg.solve(covariance, weights[..., None])[..., 0])
    return [
        float(chdtrc(1, np.min(fading + shortfall)) / SHARE_OF_FADING),
        float(chdtrc(len(FADING), np.min(every + shortfall)) / (1 - SHARE_OF_FADING)),
    ]
