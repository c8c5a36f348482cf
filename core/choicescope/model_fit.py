"""One model's fit to one subject, in the shape that every family shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import log
from typing import Any, ClassVar, Self

from choicescope.export import numbers
from choicescope.parameters import BaseModel, Parameter


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """One model at its best for one subject.

    Attributes
    ----------
    model
        The model, with its name, description, colour and marker.
    parameters
        By name: 0 or ∞ on a limit, and NaN where the trials do not determine the value.
    log_likelihood
        The natural logarithm, summed over the scored trials.
    scored
        The number of trials in the likelihood.
    fixed
        The parameters that were given, not fitted.
    intervals
        The ends of the 95% interval of each parameter that has one.
    notes
        What a reader should know about the values, in sentences.
    """

    SCORES: ClassVar[tuple[str, ...]] = ("log_likelihood", "aic", "bic")

    model: BaseModel
    parameters: dict[str, float]
    log_likelihood: float
    scored: int
    fixed: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def declared(self) -> dict[str, Parameter]:
        """The declaration of each of `parameters`, with its symbol and meaning."""
        return {p.name: p for p in self.model.parameters if p.name in self.parameters}

    @property
    def free(self) -> int:
        """The number of fitted parameters."""
        return len(self.parameters) - len(self.fixed)

    @property
    def deviance(self) -> float:
        """−2 times the log-likelihood that the fit maximised."""
        return -2 * self.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Lower is better."""
        return self.deviance + 2 * self.free

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        return self.deviance + self.free * log(self.scored)

    @property
    def scores(self) -> dict[str, float]:
        """The log-likelihood and the criteria by which this family's models are compared."""
        return {name: getattr(self, name) for name in self.SCORES}

    def _record(self) -> dict[str, object]:
        row: dict[str, object] = {"model": self.model.name, "scored": self.scored, **self.scores}
        for name, value in self.parameters.items():
            row[name] = value
            if name in self.intervals:
                row[f"{name}_low"], row[f"{name}_high"] = self.intervals[name]
        return row | {"notes": " ".join(self.notes)}

    def _entry(self) -> dict[str, Any]:
        optional = {"fixed": self.fixed, "intervals": self.intervals}
        entry = {"parameters": self.parameters, **self.scores, "notes": self.notes}
        return entry | {key: values for key, values in optional.items() if values}

    @classmethod
    def _from_entry(cls, entry: Mapping[str, Any], **others: Any) -> Self:
        intervals = entry.get("intervals", {})
        return cls(
            parameters=numbers(entry["parameters"]),
            log_likelihood=float(entry["log_likelihood"]),
            fixed=numbers(entry.get("fixed", {})),
            intervals={name: (float(low), float(high)) for name, (low, high) in intervals.items()},
            notes=tuple(entry["notes"]),
            **others,
        )
