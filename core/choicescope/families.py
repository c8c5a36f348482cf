"""The model families: what one must provide, and the list of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from choicescope.errors import InputError, unknown
from choicescope.trials import Trials

if TYPE_CHECKING:
    from choicescope.results import Analysis, Group, SubjectResult

# By name, the column of trials that calls for a family, and the module that holds its `FAMILY`.
# The first that matches is used. A module is imported only when its family is needed.
FAMILIES = {
    "accumulator": ("cue", "choicescope.accumulator.family"),
    "criterion": ("stimulus", "choicescope.criterion.family"),
}

SubjectTask: TypeAlias = Callable[[Callable[[], None]], "SubjectResult | str"]
"""Fits one subject, calling its argument between steps. Gives the result, or why there is none."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `choicescope.fit` was asked for. A family refuses what it cannot honour."""

    models: str | Iterable[Any] | None = None
    terms: str | Iterable[str] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)
    plain: bool = False
    intervals: bool = False
    seed: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """Models that are fitted to one kind of task, and compared with each other.

    Attributes
    ----------
    tasks
        Gives each subject's task, by name. A task must be picklable, to reach an executor.
    load
        Gives the subjects of a JSON document, from it, its trials and any models of the user's.
    group
        Summarises the subjects.
    analyses
        The further questions that it can answer, by their keyword in `choicescope.fit`.
    steps
        The steps of a task, which calls back between them. A fit of seconds has several.
    """

    name: str
    tasks: Callable[[Trials, Options], dict[str, SubjectTask]]
    load: Callable[[dict[str, Any], Trials, Sequence[Any]], Iterable["SubjectResult"]]
    group: type["Group"]
    analyses: Mapping[str, type["Analysis"]] = field(default_factory=dict)
    steps: int = 1

    @property
    def slow(self) -> bool:
        """Whether a subject takes long enough to be worth a process, or showing on arrival."""
        return self.steps > 1

    def check(self, questions: Iterable[str]) -> None:
        """Refuse a question that it cannot answer."""
        if refused := [option for option in questions if option not in self.analyses]:
            raise InputError(
                f"The {self.name} models cannot answer the option {refused[0]!r}. Leave it out."
            )


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise unknown("model family", name, FAMILIES)
    return import_module(FAMILIES[name][1]).FAMILY


def family_for(trials: Trials) -> Family:
    """The family that fits trials with these columns."""
    for name, (column, _) in FAMILIES.items():
        if column in trials.table:
            return family_named(name)
    columns = " or ".join(column for column, _ in FAMILIES.values())
    raise InputError(f"The trials need a column called {columns}. Read them with read_trials.")
