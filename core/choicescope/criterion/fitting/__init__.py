"""Maximum-likelihood fits of criterion models to one subject's choices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import copysign, inf, isinf, nan
from typing import Any

import numpy as np

from choicescope.arrays import Bools, Floats
from choicescope.criterion.fitting.likelihood import LEAST_NOISE, MOST_NOISE, Likelihood, Space
from choicescope.criterion.fitting.optimiser import optima
from choicescope.criterion.history import History
from choicescope.criterion.memory import LEAK, SIGMA_LTC, SIGMA_STM, share_and_recency
from choicescope.criterion.model import TERMS, Model, Prediction, chosen_terms
from choicescope.criterion.models import FULL_MODEL, MODELS
from choicescope.errors import InputError, unknown
from choicescope.model_fit import Fit
from choicescope.parameters import Parameter, number


@dataclass(frozen=True, kw_only=True, eq=False)
class CriterionFit(Fit):
    """A criterion model's `Fit`.

    Attributes
    ----------
    values
        What `Model.predict` and the sliders take. None is NaN.
    saved_prediction
        From JSON, where it stands in for the rule of a user's own model.
    """

    model: Model
    values: dict[str, float]
    saved_prediction: Prediction | None = None

    @property
    def terms(self) -> tuple[str, ...]:
        """The optional terms among the parameters."""
        return tuple(name for name in self.parameters if name in TERMS)

    @property
    def declared(self) -> dict[str, Parameter]:
        """The declaration of each reported parameter, with its symbol and meaning."""
        return {p.name: p for p in (*self.model.reported, *(TERMS[name] for name in self.terms))}

    @property
    def at_chance(self) -> bool:
        """Whether the noise is infinite, so that the stimulus plays no part."""
        return next(iter(self.parameters.values())) == inf

    @property
    def can_predict(self) -> bool:
        """False only for a user's model from JSON that holds neither its rule nor predictions."""
        return self.model.has_rule or self.saved_prediction is not None

    @property
    def memory(self) -> dict[str, float]:
        """``memory_share`` and ``recency``, in BFW and its special cases. NaN if undetermined."""
        model, full = self.model.fitted, MODELS[FULL_MODEL]
        if not (model is full or full.contains(model)):
            return {}
        values = {p.name: value for p, value in model.held.items()} | self.values
        own = (np.array(values[p.name]) for p in (SIGMA_STM, SIGMA_LTC, LEAK))
        found = {name: float(value) for name, value in share_and_recency(*own).items()}
        if self.at_chance:
            return dict.fromkeys(found, nan)
        return found if found["memory_share"] > 1e-9 else {"memory_share": 0.0, "recency": nan}

    def _record(self) -> dict[str, object]:
        return super()._record() | self.memory

    def _entry(self) -> dict[str, Any]:
        return super()._entry() | {"values": self.values}


@dataclass(frozen=True, eq=False)
class Specification:
    """What to fit: the models, the terms that all of them get, and the parameters to fix."""

    models: tuple[Model, ...]
    terms: tuple[str, ...] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        models: str | Iterable[str | Model],
        terms: str | Iterable[str] = (),
        fixed: Mapping[str, float] | None = None,
    ) -> "Specification":
        """Look up and check the names. To fix a term is to include it."""
        fixed = dict(fixed or {})
        chosen: dict[str, Model] = {}
        for model in map(find_model, _several(models)):
            if chosen.setdefault(model.name, model) is not model:
                raise InputError(f"Two of the models are called {model.name}. Rename one.")
        if taken := chosen.keys() & {"Probit", "observed"}:
            raise InputError(f"In tables, {min(taken)!r} is something else. Rename that model.")
        if not chosen:
            raise InputError(f"No model was chosen. Choose from: {', '.join(MODELS)}.")
        declared = {p.name: p for model in chosen.values() for p in model.reported} | TERMS
        for name, value in fixed.items():
            if name not in declared:
                raise unknown("parameter", name, declared)
            fixed[name] = float(declared[name].check(value))
            noiseless = value == 0 and any(m.reported[0].name == name for m in chosen.values())
            if noiseless or (declared[name].low < 0 and isinf(value)):
                raise InputError(
                    f"With {name} = {number(value)}, one contrary choice is impossible, and no "
                    "likelihood is left to fit. Fix it at a less extreme value."
                )
        names = [*_several(terms), *(name for name in fixed if name in TERMS)]
        return cls(tuple(chosen.values()), chosen_terms(names), fixed)


def _several(names: str | Model | Iterable) -> Iterable:
    if isinstance(names, Model):
        return [names]
    return [name.strip() for name in names.split(",") if name] if isinstance(names, str) else names


def find_model(model: str | Model) -> Model:
    if isinstance(model, Model):
        return model
    by_name = {name.casefold(): found for name, found in MODELS.items()}
    if str(model).casefold() not in by_name:
        raise unknown("model", model, MODELS)
    return by_name[model.casefold()]


def fit_models(
    specification: Specification, history: History, choice: Floats, counts: Floats | None = None
) -> dict[str, CriterionFit]:
    """Fit each model. Those that differ only in what they hold are rows of one search."""
    searches: dict[tuple, list[Model]] = {}
    for model in specification.models:
        searches.setdefault(model.search_space, []).append(model)
    fits, given = {}, specification.fixed
    for models in searches.values():
        likelihood = Likelihood(models[0].fitted, specification.terms, history, choice, counts)
        fixed = np.array([fixed_row(model, given, likelihood.space) for model in models])
        best = optima(likelihood, [model.fitted for model in models], fixed)
        for model, *found in zip(models, *best, strict=True):
            fits[model.name] = _report(model, given, likelihood, *found)
    return {model.name: fits[model.name] for model in specification.models}


def columns_of(model: Model, space: Space) -> dict[Parameter, int]:
    """The column of each parameter that a fit of the model reports."""
    own = (*model.fitted.parameters, *space.parameters[len(space.arguments) :])
    return {model.reported_as.get(p, p): space.names.index(p.name) for p in own}


def fixed_row(model: Model, fixed: Mapping[str, float], space: Space) -> Floats:
    """What the model holds and what the user fixed, as a row with NaN for all that is free."""
    columns = columns_of(model, space)
    given = {space.names[i]: fixed[p.name] for p, i in columns.items() if p.name in fixed}
    return space.row({p.name: value for p, value in model.fitted.held.items()} | given)


def resume(
    fit: CriterionFit, history: History, choice: Floats, more_terms: Iterable[str] = ()
) -> tuple[Likelihood, Floats, Floats]:
    """A fit's likelihood, with its point and fixed values as rows. Added terms start at 0."""
    model, terms = fit.model.fitted, chosen_terms([*fit.terms, *more_terms])
    likelihood = Likelihood(model, terms, history, choice)
    space = likelihood.space
    fixed = fixed_row(fit.model, fit.fixed, space)
    values = np.where(np.isnan(fixed), space.row(dict.fromkeys(terms, 0.0) | fit.values), fixed)
    return likelihood, space.points(values[None]), fixed[None]


def as_reported(p: Parameter, value: float, unit: float) -> float:
    """The value, with 0 and ∞ in place of their stand-ins."""
    size = abs(value) / (unit if p.in_stimulus_units else 1)
    return 0.0 if size < 1e-7 else copysign(inf, value) if size > MOST_NOISE / 1e4 else value


def _report(
    model: Model,
    fixed: Mapping[str, float],
    likelihood: Likelihood,
    point: Floats,
    loglik: float,
    idle: Bools,
) -> CriterionFit:
    space, columns = likelihood.space, columns_of(model, likelihood.space)
    # Rounding can take a value on a limit just beyond it.
    limits = np.array([(p.low, p.high) for p in space.parameters]).T
    found = space.values(point, fixed_row(model, fixed, space)).clip(*limits).tolist()
    shown = [as_reported(p, v, space.unit) for p, v in zip(space.parameters, found, strict=True)]
    parameters = {
        p.name: fixed.get(p.name, nan if idle[i] else shown[i]) for p, i in columns.items()
    }
    # With infinite noise, the others are multiples of its stand-in, and only make sense beside it.
    usable = dict(zip(space.names, found if shown[0] == inf else shown, strict=True))
    own = [*(p.name for p in model.parameters), *space.names[len(space.arguments) :]]
    given = {name: fixed[name] for name in parameters if name in fixed}
    free = {p: (parameters[p.name], i) for p, i in columns.items() if p.name not in fixed}
    return CriterionFit(
        model=model,
        parameters=parameters,
        values={name: usable[name] for name in own},
        log_likelihood=float(loglik),
        scored=likelihood.trials,
        fixed=given,
        notes=tuple(_notes(model, free, space, point)),
    )


def _notes(
    model: Model, free: Mapping[Parameter, tuple[float, int]], space: Space, point: Floats
) -> Iterable[str]:
    for p, (value, i) in free.items():
        stated = f"{p.symbol} = {number(value)}"
        if i == 0 and value == inf:
            yield f"{stated}: the choices do not rise with the stimulus. Is “large” the right key?"
            return
        if i == 0 and value < 1.001 * LEAST_NOISE * space.unit:
            yield f"{stated}, the least tried: performance is perfect, as far as noise goes."
        elif np.isnan(value):
            yield f"{p.symbol} is undetermined: it makes no difference at this fit."
        elif case := _special_case(model, p, value):
            yield f"{stated}: this observer is {case}."
        elif p == LEAK and value < 1:
            yield f"{stated} is below 1: older stimuli weigh more than recent ones."
        elif p.name not in TERMS and point[i] in (space.low[i], space.high[i]):
            yield f"{stated} is on a limit of its range."


def _special_case(model: Model, p: Parameter, value: float) -> str | None:
    """The name of the model that this one becomes when the parameter has the value."""
    cases: Sequence[Model] = [m for m in MODELS.values() if m.fitted.held.get(p) == value]
    cases = [case for case in cases if model.contains(case)]
    return min(cases, key=lambda case: len(case.fitted.held)).name if cases else None
