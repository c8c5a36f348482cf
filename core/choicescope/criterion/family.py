"""The criterion models as a family: each subject's task, and loading a subject from JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np

from choicescope.criterion.analysis.conditions import Conditions
from choicescope.criterion.analysis.group import CriterionGroup
from choicescope.criterion.analysis.history_regression import HistoryEffects
from choicescope.criterion.analysis.modulation import Modulation
from choicescope.criterion.analysis.population import Population
from choicescope.criterion.fitting import CriterionFit, Specification
from choicescope.criterion.fitting.added_terms import Check
from choicescope.criterion.model import TERMS, Model, Prediction
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.criterion.subject import CriterionSubject, fit_subject
from choicescope.errors import InputError
from choicescope.export import numbers
from choicescope.families import Family, Options, SubjectTask
from choicescope.parameters import Parameter
from choicescope.results import Result
from choicescope.trials import Subject, Trials

CriterionResult: TypeAlias = Result[CriterionSubject, CriterionGroup]


def _tasks(trials: Trials, options: Options) -> dict[str, SubjectTask]:
    models = THESIS_MODELS if options.models is None else options.models
    specification = Specification.of(models, options.terms, options.fixed)
    subjects = trials.subjects_with(name for m in specification.models for name in m.columns)
    fit = partial(_fit, specification, options.plain, options.intervals)
    return {name: partial(fit, subject) for name, subject in subjects.items()}


def _fit(
    specification: Specification, plain: bool, intervals: bool, subject: Subject, _: Callable
) -> CriterionSubject | str:
    found = fit_subject(specification, subject, plain)
    return found.with_intervals() if intervals and not isinstance(found, str) else found


def _load(
    document: dict[str, Any], trials: Trials, own: Sequence[Model]
) -> Iterator[CriterionSubject]:
    if trials.table.empty:
        raise InputError(
            "This result holds no trials. Fit the file of trials again or, in Python, pass the "
            "trials that were fitted as well."
        )
    entries, declared = document["subjects"], document.get("models", {})
    given = {model.name: model for model in own}
    models = {}
    for name, fit in entries[0]["fits"].items():
        if name in given:
            models[name] = given[name]
        elif name in MODELS and name not in declared:
            models[name] = MODELS[name]
        else:
            models[name] = ModelWithoutRule.of(name, declared.get(name, {}), fit["parameters"])
    subjects = trials.subjects_with(name for model in models.values() for name in model.columns)
    for entry in entries:
        if (name := entry["subject"]) not in subjects:
            raise InputError(f"The trials have no subject {name!r}. Pass those that were fitted.")
        yield _subject(entry, subjects[name], models, document["plain"])


def _subject(
    entry: dict[str, Any], subject: Subject, models: Mapping[str, Model], plain: bool
) -> CriterionSubject:
    def fits(entries: Mapping[str, Any]) -> dict[str, CriterionFit]:
        return {
            name: _saved_fit(fit, models[name], entry["scored"]) for name, fit in entries.items()
        }

    check, history = entry["check"], entry.get("history", {})
    added = {key: tuple(check.get(key, ())) for key in ("terms", "offsets", "models")}
    result = CriterionSubject(
        name=subject.name,
        subject=subject,
        fits=fits(entry["fits"]),
        check=Check(check["flagged"], fits=fits(check["fits"]), **added),
        plain=plain,
        # JSON without the trials has no drift by trial either, so that is found again.
        _effects=HistoryEffects._from_entry(history) if "course" in history else None,
    )
    lags = result.diagnostics.part_correlations(subject.choice)
    same_lags = np.allclose(lags, np.array(entry["part_correlations"], float), equal_nan=True)
    if not (same_lags and result.counts.items() <= entry.items()):
        raise InputError(f"Subject {subject.name}'s trials are not those that were fitted.")
    return result


def _saved_fit(entry: Mapping[str, Any], model: Model, scored: int) -> CriterionFit:
    arrays = {name: np.array(values, float) for name, values in entry.get("prediction", {}).items()}
    fit = CriterionFit._from_entry(
        entry,
        model=model,
        scored=scored,
        values=numbers(entry["values"]),
        saved_prediction=Prediction(**arrays) if arrays else None,
    )
    lacking = model.has_rule and any(p.name not in fit.values for p in model.parameters)
    if lacking or fit.parameters.keys() != fit.declared.keys():
        raise InputError(f"The result's {model.name} has other parameters than this model has.")
    return fit


class ModelWithoutRule(Model):
    """A user's model as JSON holds it. Its fits can be shown, but not found again."""

    has_rule = False

    def __post_init__(self) -> None:
        """There is no rule to check."""

    @classmethod
    def of(cls, name: str, declaration: Mapping[str, Any], reported: Iterable[str]) -> Self:
        """Release 0.1 saved no declaration, only the names of the reported parameters."""
        declared = {entry["name"]: entry for entry in declaration.get("parameters", ())}
        return cls(
            name=name,
            parameters=tuple(_saved(n, declared.get(n, {})) for n in reported if n not in TERMS),
            rule=partial(_no_rule, name),
            description=declaration.get("description", "a model of your own"),
            **{key: declaration[key] for key in ("colour", "marker") if key in declaration},
        )


def _saved(name: str, entry: Mapping[str, Any]) -> Parameter:
    known: dict[str, Any] = {
        "name": name,
        "symbol": name,
        "meaning": name,
        "default": 0,
        "low": -inf,
        "high": inf,
    }
    known |= entry
    # JSON holds ∞ as text, and a tuple as a list.
    known |= {
        key: float(known[key]) for key in ("default", "low", "high") if isinstance(known[key], str)
    }
    known["span"] = tuple(known["span"]) if known.get("span") else None
    return Parameter(**known)


def _no_rule(name: str, *_: object, **__: object) -> NoReturn:
    raise InputError(
        f"This needs the rule of {name}, which a saved result does not hold. In Python, pass "
        "that model to Result.from_json, as models=[...]."
    )


FAMILY = Family(
    name="criterion",
    tasks=_tasks,
    load=_load,
    group=CriterionGroup,
    analyses={"by": Conditions, "population": Population, "modulator": Modulation},
)
