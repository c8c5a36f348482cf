"""People's choices summarised for the plots, and the thesis's 18 public observers."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from choicescope.arrays import Floats, ratio
from choicescope.criterion.analysis.diagnostics import Diagnostics
from choicescope.criterion.fitting import CriterionFit
from choicescope.criterion.history import History, history_of
from choicescope.criterion.model import TERMS, Model
from choicescope.criterion.models import FULL_MODEL, MODELS, THESIS_MODELS
from choicescope.criterion.simulate import RUN_LENGTH, m_sequences
from choicescope.normal import CRITICAL
from choicescope.parameters import Parameter

if TYPE_CHECKING:
    from choicescope.criterion.subject import CriterionSubject
    from choicescope.trials import Subject

# Two curves are one if no trial's p(L) differs by more than this.
SAME_CURVE = 1e-3
# The loss in log-likelihood at the edge of a 95% region, by the number of free parameters: χ² / 2.
REGION = (0, 1.921, 2.996, 3.907, 4.744, 5.535, 6.296, 7.034, 7.754, 8.459)


@dataclass(frozen=True)
class BestFit:
    """Where fitting one model by hand should end.

    Attributes
    ----------
    values, terms
        The sliders that the fit determines, and its bias, lapses and so on.
    misfit
        `Observed.misfit` there.
    region
        How much more misfit is still inside the 95% region. None for a group.
    fixed
        The sliders that the fit was told to hold.
    """

    values: dict[str, float]
    misfit: float
    terms: dict[str, float] = field(default_factory=dict)
    region: float | None = None
    fixed: tuple[Parameter, ...] = ()


@dataclass(frozen=True, eq=False)
class Observed:
    """The signatures of history in one subject or a group, and the sequence behind them.

    Attributes
    ----------
    by_history, by_history_error : (3, 3, 3)
    part_correlations, part_correlations_error : (9,)
        A group's mean and SEM, or one subject's value and its standard error.
    choice : (trials,)
        None for a group.
    fitted_model, terms
        The model whose fit was put on the sliders, if any, and that fit's bias, lapses and so on.
    best_fits
        By the model's name.
    """

    label: str
    history: History
    diagnostics: Diagnostics
    by_history: Floats
    by_history_error: Floats
    part_correlations: Floats
    part_correlations_error: Floats
    choice: Floats | None = None
    fitted_model: str = ""
    terms: dict[str, float] = field(default_factory=dict)
    best_fits: dict[str, BestFit] = field(default_factory=dict)

    @classmethod
    def of(cls, subject: "Subject", history: History | None = None) -> Self:
        """One subject, with the history of their trials unless another is given."""
        history = history or history_of(subject)
        scored = history.scored(subject.choice)
        diagnostics = Diagnostics(history, scored)
        share, count = diagnostics.by_history(subject.choice), diagnostics.cell_counts
        # Half a trial more on each side, so that a unanimous cell does not look certain.
        smoothed = (share * count + 0.5) / (count + 1)
        return cls(
            f"Subject {subject.name}",
            history,
            diagnostics,
            share,
            np.sqrt(ratio(smoothed * (1 - smoothed), count)),
            diagnostics.part_correlations(subject.choice),
            np.sqrt(ratio(1, history.known[:, scored].sum(axis=1))),
            subject.choice,
        )

    def misfit(self, model: Model, values: Mapping[str, float]) -> float:
        """What a fit makes least. For a subject, that is the negative log-likelihood.

        A group's means have no likelihood, so theirs is the root mean square distance from the
        model to the points of both plots, in error bars.
        """
        if self.choice is not None:
            return -model.log_likelihood(self.history, self.choice, values)
        p_large = model.predict(self.history, values).p_large
        cells = self.diagnostics.by_history(p_large) - self.by_history
        lags = self.diagnostics.part_correlations(p_large) - self.part_correlations
        distances = np.append(cells / self.by_history_error, lags / self.part_correlations_error)
        return float(np.sqrt(np.nanmean(distances**2)))


class SliderFit(NamedTuple):
    """A subject's fit as the sliders hold it, where a strong stimulus is 1.

    The models share their sliders, so the values are those of the fullest model's fit. ``models``
    names those whose curve at these values is their own fit.
    """

    observed: Observed
    values: dict[str, float]
    models: list[str]

    @classmethod
    def of(cls, fitted: "CriterionSubject") -> Self:
        history, unit = fitted.history, fitted.history.unit
        scaled = replace(
            history, stimulus=history.stimulus / unit, back=history.back / unit, unit=1.0
        )
        observed = Observed.of(fitted.subject, scaled)
        # A user's own model has no sliders.
        fits = [fit for name, fit in fitted.fits.items() if fit.model is MODELS.get(name)]
        if not fits:
            return cls(observed, {}, [])
        # BFW holds the thesis's other models, but no other.
        lead = FULL_MODEL if fitted.best in THESIS_MODELS else fitted.best
        fits.sort(key=lambda fit: (fit.model.name != lead, -len(fit.model.reported)))

        best = {fit.model.name: best_fit(fit, unit) for fit in fits}
        values = {p.name: p.default for fit in fits for p in fit.model.parameters}
        for each in reversed(best.values()):
            values |= each.values
        fullest = fits[0].model.name
        terms = best[fullest].terms

        def is_drawn(fit: CriterionFit) -> bool:
            drawn, own = (
                fit.model.predict(scaled, values | terms),
                fitted.prediction(fit.model.name),
            )
            return np.allclose(drawn.p_large, own.p_large, rtol=0, atol=SAME_CURVE, equal_nan=True)

        observed = replace(observed, fitted_model=fullest, terms=terms, best_fits=best)
        return cls(observed, values, [fit.model.name for fit in fits if is_drawn(fit)])


def best_fit(fit: CriterionFit, unit: float) -> BestFit:
    def rescaled(p: Parameter) -> float:
        return fit.values[p.name] / (unit if p.in_stimulus_units else 1)

    return BestFit(
        values={p.name: rescaled(p) for p in fit.model.parameters if _determines(fit, p)},
        misfit=-fit.log_likelihood,
        terms={name: rescaled(TERMS[name]) for name in fit.terms},
        region=REGION[fit.free],
        fixed=tuple(p for p in fit.model.parameters if p.name in fit.fixed),
    )


def _determines(fit: CriterionFit, p: Parameter) -> bool:
    return p.name in fit.values and not np.isnan(fit.parameters.get(p.name, 0))


@cache
def ring_size_summary() -> dict[str, Any]:
    """Summary figures of the thesis's 18 public observers, with their credit."""
    return json.loads((files(__package__) / "observers.json").read_text(encoding="utf-8"))


@cache
def ring_size_observers() -> Observed:
    """The 18 observers' means, on one run of each of the m-sequences that they saw."""
    stimulus = m_sequences().ravel()
    history = History.of(stimulus, np.arange(len(stimulus)) // RUN_LENGTH)
    means = ring_size_summary()["group"]
    group: dict[str, Any] = {name: np.array(values, float) for name, values in means.items()}
    best = {name: BestFit(**fit) for name, fit in ring_size_summary()["best_fits"].items()}
    diagnostics = Diagnostics(history, history.scorable)
    return Observed("18 observers", history, diagnostics, **group, best_fits=best)


def typical_observers() -> dict[str, dict[str, float]]:
    """The median BFW parameters of "all" 18 observers, the "relativists" and the "absolutists"."""
    return {
        group: {name: float(value) for name, value in values.items()}
        for group, values in ring_size_summary()["median_bfw"].items()
    }


def observers_lags() -> Floats:
    """Each observer's part-correlations. Shape (18, 9)."""
    return np.array(ring_size_summary()["each"]["part_correlations"])


def observers_halves() -> dict[str, Floats]:
    """The mean part-correlations of each half of the observers, split on lag 1."""
    lags = observers_lags()
    pushed = lags[:, 0] < np.median(lags[:, 0])
    return {"relativists": lags[pushed].mean(axis=0), "absolutists": lags[~pushed].mean(axis=0)}


def observers_rt() -> tuple[Floats, Floats]:
    """Mean RT and its within-subject SE, by stimulus and third of each one's BFW criterion."""
    pattern = ring_size_summary()["rt_pattern"]
    return np.array(pattern["mean"]), np.array(pattern["error"])


def observers_bfw() -> dict[str, Floats]:
    """Each observer's BFW parameters, by name."""
    fits = ring_size_summary()["each"]["bfw"]
    return {name: np.array(values, float) for name, values in fits.items()}


@dataclass(frozen=True)
class LagEffect:
    """The lag-1 part-correlation, and the ends of its 95% interval."""

    effect: float
    low: float
    high: float

    @classmethod
    def of(cls, observed: Observed) -> Self:
        effect, error = observed.part_correlations[0], observed.part_correlations_error[0]
        return cls(effect, *np.clip(effect + CRITICAL * error * np.array([-1, 1]), -1, 1))

    @property
    def finding(self) -> str:
        if self.high < 0:
            return "After a large ring you said “small” more often, and the reverse."
        if self.low > 0:
            return "After a large ring you said “large” more often, and likewise for small."
        return "These trials cannot yet tell whether the last ring sways you."

    @property
    def caution(self) -> str:
        """The interval, and what it makes of the thesis's median split."""
        others = observers_lags()[:, 0]
        inside = np.sum((self.low <= others) & (others <= self.high))
        if self.low > 0:
            kind = "makes you neither a relativist nor an absolutist: the last ring attracts you"
        elif self.high < np.median(others):
            kind = "puts you with the relativists, the half whom the last ring pushes most"
        elif self.low > np.median(others):
            kind = "puts you with the absolutists, the half whom the last ring pushes least"
        else:
            kind = (
                "leaves open whether you are a relativist, whom the last ring pushes hard, "
                "or an absolutist, whom it pushes little"
            )
        effect, low, high = (f"{x:.2f}".replace("-", "−") for x in astuple(self))
        return (
            f"Your lag-1 effect is {effect}, with a 95% interval from {low} to {high}. That takes "
            f"in {inside} of the {len(others)} observers, and {kind}. To halve the interval takes "
            "four times the trials."
        )
