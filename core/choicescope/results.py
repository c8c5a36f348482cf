"""What a fit gives, in one shape for every model family, and its form as JSON."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import nan
from typing import Any, Generic, Self, TypeVar

import pandas as pd

from choicescope.batch import Progress, run_batch, unwatched
from choicescope.errors import InputError, unknown
from choicescope.export import html, to_json
from choicescope.families import Family, family_named
from choicescope.model_fit import Fit
from choicescope.parameters import SEED, BaseModel
from choicescope.trials import Trials
from choicescope.words import not_fitted

FORMAT = 1
_DAMAGE = ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError
# How the JSON of a result starts.
SAVED_RESULT = r'\s*\{\s*"format": ?\d+,\s*"(family|seed|subjects)"'


F = TypeVar("F", bound=Fit)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubjectResult(ABC, Generic[F]):
    """One subject's fits. Each family adds the analyses that rest on its own.

    Attributes
    ----------
    name
        The subject's name in the trials.
    fits
        A `Fit` for each model, by name.
    """

    name: str
    fits: dict[str, F]

    @property
    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The number of trials, and of each kind of trial."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """What the fits say, in a few sentences."""

    @property
    def best(self) -> str:
        """The name of the model with the lowest AIC."""
        return min(self.fits, key=lambda name: self.fits[name].aic)

    def fit(self, model: str) -> F:
        """Look up one model's fit.

        Parameters
        ----------
        model
            The name of a model that was fitted.

        Returns
        -------
        Fit
        """
        if model not in self.fits:
            raise unknown("fitted model", model, self.fits)
        return self.fits[model]

    def fair(self) -> Self:
        """Give every model the terms that this subject needs.

        Returns
        -------
        SubjectResult
            The fair fits: this very result, unless it is plain.
        """
        return self

    def with_intervals(self, progress: Progress | None = None) -> Self:
        """Find the 95% intervals that the fits do not have yet.

        Parameters
        ----------
        progress
            Called with the steps done and their total. It cancels the work by raising.

        Returns
        -------
        SubjectResult
            The same fits, with their ``intervals``.
        """
        return self

    def table(self) -> pd.DataFrame:
        """Tabulate the fits.

        Returns
        -------
        DataFrame
            A row per model, with a column per score, parameter and end of an interval.
        """
        return _table(self._records())

    def trial_table(self) -> pd.DataFrame:
        """Tabulate what each model says of each trial, in a family that predicts single trials.

        Returns
        -------
        DataFrame
            A row per model and trial.
        """
        raise InputError("These models make no prediction for each trial, so there is no table.")

    def _check_whole(self) -> None:
        """Raise if the parts of a loaded subject do not agree."""
        self._records()
        self._entry(trials=False)

    def _records(self) -> list[dict[str, Any]]:
        return [{"subject": self.name, **fit._record()} for fit in self.fits.values()]

    def _entry(self, trials: bool) -> dict[str, Any]:
        """The subject in JSON. If ``trials`` is true, their columns may go under "data"."""
        fits = {name: fit._entry() for name, fit in self.fits.items()}
        summary = {"subject": self.name, **self.counts, "verdict": self.verdict, "best": self.best}
        return summary | {"fits": fits}

    def __repr__(self) -> str:
        return f"<SubjectResult {self.name!r}: {self.verdict}>"

    def _repr_html_(self) -> str:
        return html(self.verdict, self.table())


S = TypeVar("S", bound=SubjectResult)


class Group(ABC, Generic[S]):
    """What the subjects' fits say together. Each family adds its own summaries."""

    def __init__(self, subjects: Mapping[str, S], seed: int = 0) -> None:
        self.subjects, self.seed = subjects, seed
        self.models = list(next(iter(subjects.values())).fits)

    @property
    @abstractmethod
    def verdict(self) -> str:
        """What the fits say of the group, in a few sentences."""

    @classmethod
    def _aligned(cls, subjects: dict[str, S]) -> dict[str, S]:
        """The subjects, each with a fit of every model that any of them has."""
        return subjects

    @classmethod
    def _completed(cls, subjects: dict[str, S]) -> dict[str, S]:
        """The aligned subjects, with any refits that only the whole group shows the need for."""
        return cls._aligned(subjects)

    @property
    def rt_on_uncertainty(self) -> dict[str, dict[str, float]]:
        """Each model's slope of RT on uncertainty, in a family that predicts uncertainty."""
        return {}

    def _subject_weights(self) -> list[dict[str, Any]]:
        """The rows of `choicescope.history_weights`, in a family that has them."""
        raise InputError("These models have no history regression, and so no weights.")

    def _entries(self) -> dict[str, Any]:
        """The family's keys at the top of the JSON. The verdict joins those under "group"."""
        return {"group": {}}


G = TypeVar("G", bound=Group)


@dataclass(frozen=True, eq=False)
class Analysis(ABC):
    """A question that is put to a whole result, by a keyword of `choicescope.fit`.

    Attributes
    ----------
    argument
        The keyword's value, such as the name of a column.
    """

    argument: Any

    @classmethod
    @abstractmethod
    def of(cls, result: "Result", argument: Any, progress: Progress) -> Self:
        """Work out the answer."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The answer in a sentence or two."""

    @property
    def _columns(self) -> tuple[str, ...]:
        """The spare columns that it rests on, which are saved with the trials."""
        return ()

    def _record(self, subject: str, model: str) -> dict[str, float]:
        """What it adds to that row of the result's table."""
        return {}

    @abstractmethod
    def _entries(self) -> dict[str, Any]:
        """Its keys at the top of the result's JSON."""

    @classmethod
    @abstractmethod
    def _from_document(cls, document: Mapping[str, Any]) -> Self | None:
        """The answer that a result's JSON holds, if it holds one."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[S, G]):
    """The fits of every subject, from `choicescope.fit` or from `Result.from_json`.

    Attributes
    ----------
    family
        The model family, whose ``name`` is "criterion" or "accumulator".
    trials
        What was fitted. They are empty if the result comes from JSON that holds none.
    subjects
        A `SubjectResult` for each subject, by name, in order of appearance.
    skipped
        Why any other subject could not be fitted, by name.
    plain
        Whether the models are exactly as named, and not the fair fits.
    seed
        The seed of whatever is simulated.
    analyses
        The answer to each further question, by its keyword in `choicescope.fit`.

    Examples
    --------
    >>> import choicescope as cs
    >>> result = cs.fit(cs.simulate_trials(subjects=2), "SC,BFW")
    >>> result.table()[["subject", "model"]].values.tolist()
    [['1', 'SC'], ['1', 'BFW'], ['2', 'SC'], ['2', 'BFW']]
    """

    family: Family
    trials: Trials
    subjects: dict[str, S]
    skipped: dict[str, str] = field(default_factory=dict)
    plain: bool = False
    seed: int = 0
    analyses: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def group(self) -> G:
        """The summaries over subjects."""
        group: Any = self.family.group(self.subjects, self.seed)
        return group

    @property
    def models(self) -> list[Any]:
        """The models that were fitted."""
        return [fit.model for fit in next(iter(self.subjects.values())).fits.values()]

    @property
    def pending(self) -> list[str]:
        """The subjects whom an interim result has not reached."""
        done = self.subjects.keys() | self.skipped.keys()
        return [name for name in self.trials.rows if name not in done]

    @property
    def verdict(self) -> str:
        """The subject's verdict, or the group's where there are several."""
        first, *others = self.subjects.values()
        return self.group.verdict if others else first.verdict

    @property
    def rt_on_uncertainty(self) -> dict[str, dict[str, float]]:
        """Each model's slope of RT on uncertainty, with its test. Empty without RTs."""
        return self.group.rt_on_uncertainty

    def fair(self) -> Self:
        """Give every model the terms that each subject needs.

        Returns
        -------
        Result
            What `choicescope.fit` gives by default: this very result, unless it is plain.
        """
        if not self.plain:
            return self
        subjects = {name: subject.fair() for name, subject in self.subjects.items()}
        fair = replace(
            self, subjects=self.family.group._completed(subjects), plain=False, analyses={}
        )
        return fair.asking(self.questions)

    @property
    def questions(self) -> dict[str, Any]:
        """What `analyses` answer, by keyword of `choicescope.fit`."""
        return {option: found.argument for option, found in self.analyses.items()}

    def asking(self, questions: Mapping[str, Any], progress: Progress = unwatched) -> Self:
        """Put further questions to these fits, without fitting again.

        Parameters
        ----------
        questions
            By keyword of `choicescope.fit`, such as ``{"modulator": "pupil"}``.
        progress
            Called with the steps done and their total. It cancels the work by raising.

        Returns
        -------
        Result
            The same fits, whose `analyses` answer these questions and no others.
        """
        if questions == self.questions:
            return self
        self.family.check(questions)
        kept = {k: self.analyses[k] for k, v in self.questions.items() if questions.get(k) == v}
        kinds = self.family.analyses
        analyses = {k: kept.get(k) or kinds[k].of(self, v, progress) for k, v in questions.items()}
        return replace(self, analyses=analyses)

    def with_intervals(self, progress: Progress | None = None) -> Self:
        """Find the 95% intervals that the fits do not have yet.

        Parameters
        ----------
        progress
            Called with the subjects done and their total. It cancels the work by raising.

        Returns
        -------
        Result
            The same fits, with their ``intervals``.
        """
        found = run_batch(lambda s: s.with_intervals(), [*self.subjects.values()], None, progress)
        return replace(self, subjects=dict(zip(self.subjects, found, strict=True)))

    def table(self) -> pd.DataFrame:
        """Tabulate the fits.

        Returns
        -------
        DataFrame
            A row per subject and model, with a column per score, parameter and end of an interval.
            Last come the spare columns that are constant within each subject, such as a group.
        """
        rows = [row for subject in self.subjects.values() for row in subject._records()]
        for row, analysis in product(rows, self.analyses.values()):
            row |= analysis._record(row["subject"], row["model"])
        table = _table(rows)
        constants = self.trials.constants.rename(columns={n: f"{n}_in_file" for n in table})
        return table.join(constants, on="subject")

    def trial_table(self) -> pd.DataFrame:
        """Tabulate what each criterion model says of each trial.

        Returns
        -------
        DataFrame
            A row per subject, model and trial, with the criterion, its SD, p(L) and uncertainty.
        """
        return pd.concat([s.trial_table() for s in self.subjects.values()], ignore_index=True)

    def to_json(self, trials: bool = True) -> str:
        """Write the result as strict JSON, which `from_json` loads.

        Parameters
        ----------
        trials
            Whether to include the trials, in a family that needs them to load.

        Returns
        -------
        str
        """
        own = self.group._entries()
        for analysis in self.analyses.values():
            own |= analysis._entries()
        document = {
            "format": FORMAT,
            "family": self.family.name,
            "plain": self.plain,
            "seed": self.seed,
            "subjects": [self._entry(subject, trials) for subject in self.subjects.values()],
            "skipped": self.skipped,
        }
        return to_json(document | own | {"group": {"verdict": self.verdict} | own["group"]})

    def _entry(self, subject: S, trials: bool) -> dict[str, Any]:
        """A subject in JSON. With the trials go the columns that the table and analyses need."""
        entry, extras = subject._entry(trials), self.trials.extras
        if "data" in entry:
            rows = self.trials.rows[subject.name]
            needed = [n for found in self.analyses.values() for n in found._columns if n in extras]
            columns = {name: each[subject.name] for name, each in self.trials.constants.items()}
            columns |= {name: extras[name].to_numpy()[rows] for name in needed}
            if columns:
                entry["extras"] = columns | entry.get("extras", {})
        return entry

    @classmethod
    def from_json(
        cls, text: str | bytes, trials: Trials | None = None, models: Sequence[BaseModel] = ()
    ) -> Self:
        """Load what `to_json` wrote, without fitting.

        Parameters
        ----------
        text
            The JSON, from this release or an earlier one.
        trials
            Those that were fitted, if the JSON was written without them.
        models
            Any models of your own among the fits. Without them the fits and their predictions
            load, but nothing can be refitted.

        Returns
        -------
        Result

        Raises
        ------
        InputError
            If the text is no result, or the trials are not those that were fitted.
        """
        try:
            document = _upgraded(json.loads(text))
            family = family_named(document["family"])
            trials = trials or _saved_trials(document["subjects"])
            subjects: dict[str, Any] = {s.name: s for s in family.load(document, trials, models)}
            if not subjects:
                raise InputError("This result holds no subject. Fit the trials again.")
            skipped = {str(name): str(why) for name, why in document["skipped"].items()}
            saved = {key: kind._from_document(document) for key, kind in family.analyses.items()}
            analyses = {option: found for option, found in saved.items() if found}
            plain, seed = document["plain"], int(document["seed"])
            result = cls(family, trials, subjects, skipped, plain, seed, analyses)
            result._check_whole()
            return result
        except InputError:
            raise
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise InputError(
                "This is not a result in whole JSON: it may be cut short. Save it again."
            ) from None
        except _DAMAGE as error:
            raise InputError(
                "This is not a result as choicescope wrote it: a part is missing or was changed. "
                "Save it again, or fit the trials again."
            ) from error

    def _check_whole(self) -> None:
        """Use each part of a loaded result, so that one that is damaged fails now and not later."""
        names = [model.name for model in self.models]
        SEED.check(self.seed)
        for subject in self.subjects.values():
            if list(subject.fits) != names or not isinstance(subject.name, str):
                raise ValueError("The subjects do not match.")
            subject._check_whole()

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table().drop(columns='notes').to_string(max_rows=40)}"

    def _repr_html_(self) -> str:
        return html(self.verdict, self.table(), *not_fitted(self.skipped))


def is_saved_result(text: str | bytes) -> bool:
    """Whether this is a result, even one that is cut short, as opposed to a file of trials."""
    head = text[:100]
    if re.match(
        SAVED_RESULT, head if isinstance(head, str) else head.decode("utf-8-sig", "replace")
    ):
        return True
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(document, dict) and {"format", "subjects"} <= document.keys()


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """The document, with the keys that release 0.1 did not write."""
    if document["format"] != FORMAT:
        raise InputError(
            f"This result has format {document['format']!r}, not {FORMAT}. "
            "Update choicescope, or fit the trials again."
        )
    # There, only the accumulator's results had a seed, and only the others had terms to add.
    if "seed" in document:
        return {"family": "accumulator", "plain": False} | document
    return {"family": "criterion", "plain": True, "seed": 0} | document


def _saved_trials(entries: Sequence[dict[str, Any]]) -> Trials:
    entries = [entry for entry in entries if "data" in entry]
    if not entries:
        return Trials(pd.DataFrame({"subject": []}))
    tables = [pd.DataFrame({"subject": e["subject"], **e["data"]}) for e in entries]
    parts = zip(entries, tables, strict=True)
    extras = pd.concat([pd.DataFrame(e.get("extras", {}), t.index, dtype=object) for e, t in parts])
    table = pd.concat(tables, ignore_index=True)
    extras = extras.where(extras.notna(), nan).infer_objects().reset_index(drop=True)
    return Trials(table.assign(rt=table.get("rt", nan)), extras)


def _table(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    words = [name for name in ("flagged", "notes") if name in table]
    return table[[*table.columns.drop(words), *words]]
