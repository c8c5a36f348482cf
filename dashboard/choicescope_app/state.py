"""One visitor's state: the settings, and those settings as a link."""

import logging
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any
from urllib.parse import parse_qsl, urlencode

import param

from choicescope.accumulator import settings as accumulator
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.criterion.simulate import OBSERVERS, RUN_LENGTH, RUNS, SEQUENCES
from choicescope.criterion.teaching.look_alikes import HABITS
from choicescope.criterion.teaching.observers import ring_size_observers
from choicescope.parameters import Parameter

PAGES = ("explore", "criterion", "accumulator", "learn", "task", "fit", "plan")
CRITERION_PARAMETERS = {p.name: p for model in MODELS.values() for p in model.parameters}
ACCUMULATOR_PARAMETERS = {p.name: p for p in accumulator.PARAMETERS}
PARAMETERS = CRITERION_PARAMETERS | ACCUMULATOR_PARAMETERS | {p.name: p for p in HABITS}
DESIGN_PARAMETERS = {
    name: Parameter(
        name=name, symbol="", meaning=words, default=n, low=low, high=high, span=span, whole=True
    )
    for name, words, n, low, high, span in (
        ("runs", "runs", RUNS, 1, 200, (1, 40)),
        ("run_length", "trials in a run", RUN_LENGTH, 2, 2000, (5, 200)),
        ("observers", "simulated observers per model", OBSERVERS, 1, 1000, (10, 200)),
    )
}
TRIAL = Parameter(
    name="trial", symbol="", meaning="Trial", default=5, low=1, high=RUN_LENGTH, whole=True
)
MOST_ANSWERS = 6
FAULT = (
    "Something could not be shown, through a fault in choicescope. Change the last setting back, "
    "or press Reset. The server's terminal has the details, or else the browser's console."
)


def setting(parameter: Parameter) -> param.Number:
    kind = param.Integer if parameter.whole else param.Number
    return kind(default=parameter.default, bounds=(parameter.low, parameter.high))


class Settings(param.Parameterized):
    """All that a link holds: these, and a number for each model parameter."""

    page = param.Selector(objects=list(PAGES))
    models = param.ListSelector(default=list(THESIS_MODELS), objects=list(MODELS))
    model = param.Selector(default="BFW", objects=list(THESIS_MODELS), doc="The one taken apart")
    sequence = param.Selector(objects=[*SEQUENCES, "own"])
    own = param.String(default="SSSSSSLLLLLLMMMMMMSLSLSLSL", regex=rf"\A[SML]{{2,{RUN_LENGTH}}}\Z")
    trial = setting(TRIAL)
    criterion_tab = param.Selector(objects=["trial", "sequence", "x-pattern", "map"])
    accumulator_tab = param.Selector(objects=["streams", "conditions", "decisions", "grid"])
    lesson = param.String(doc="The name of the open lesson; empty for the list of them")
    step = param.Selector(objects=["predict", "try", "explain"])
    answer = param.Integer(default=0, bounds=(0, MOST_ANSWERS), doc="The prediction; 0 for none")
    congruent = param.Boolean(default=True)
    seed = param.Integer(default=0, bounds=(0, 10**9))
    large_type = param.Boolean(default=False)
    pinned = param.String(default=None, doc="The settings of the ghost curves, as a link's query")


for _parameter in (PARAMETERS | DESIGN_PARAMETERS).values():
    Settings.param.add_parameter(_parameter.name, setting(_parameter))

SETTINGS = tuple(name for name in Settings.param if name != "name")


class State(Settings):
    """The settings, and what a visitor has that no link can hold."""

    observed = param.Parameter(doc="The people whose points the plots show, as an `Observed`")
    upload = param.Parameter(doc="A list of `File`s that another page hands to the Fit page")
    subject = param.Parameter(doc="The `SubjectResult` that the Fit page shows, if any")
    fit_tab = param.String(doc="The Fit page's open tab; empty for its first")
    tried = param.Dict(default={}, doc="The settings with which the open lesson was last seen")
    jumps = param.Integer(doc="Counts the presets, resets and steps through the history")
    notice = param.String(doc="Plain text for the bar under the header")

    def __init__(self, **values: Any) -> None:
        super().__init__(**{"observed": ring_size_observers()} | values)

    def follow(self, names: Iterable[str], act: Callable[[], None]) -> None:
        """Act now, and once for each batch of changes to the named settings."""
        self.param.watch(lambda *_: self.attempt(act), list(names))
        self.attempt(act)

    def attempt(self, act: Callable[[], None]) -> bool:
        """Whether ``act`` worked. A fault in one part must not keep the others from following."""
        try:
            act()
        except Exception as error:
            self.report(error)
            return False
        return True

    def report(self, error: BaseException) -> None:
        """The details go to the log, and only a sentence to the visitor."""
        logging.getLogger(__name__).error("A page failed", exc_info=error)
        self.notice = FAULT

    @property
    def criterion_values(self) -> dict[str, float]:
        """The sliders, and the terms of any fit that was opened."""
        return {name: getattr(self, name) for name in CRITERION_PARAMETERS} | self.observed.terms

    @property
    def accumulator(self) -> accumulator.Settings:
        values = {name: getattr(self, name) for name in ACCUMULATOR_PARAMETERS}
        return accumulator.Settings(congruent=self.congruent, **values)


DEFAULTS = {name: Settings.param[name].default for name in SETTINGS}
# How one looks at the models, as opposed to what they are set to.
VIEWING = ("page", "criterion_tab", "accumulator_tab", "lesson", "large_type", "pinned")
# The reader's way through a lesson, and the settings that the lesson's plots are drawn with.
PROGRESS = ("step", "answer")
MODEL_DEFAULTS = {name: DEFAULTS[name] for name in SETTINGS if name not in (*VIEWING, *PROGRESS)}


def reset() -> dict[str, Any]:
    """The changes that put all back as it began, except for where the visitor is."""
    start = {name: DEFAULTS[name] for name in (*MODEL_DEFAULTS, *PROGRESS, "pinned")}
    return start | {"observed": ring_size_observers(), "tried": {}}


def to_query(settings: Settings, without: tuple[str, ...] = ()) -> str:
    values = {name: getattr(settings, name) for name in SETTINGS if name not in without}
    changed = {name: _write(value) for name, value in values.items() if value != DEFAULTS[name]}
    if changed.keys() >= {"lesson", "step"} and changed.keys().isdisjoint(MODEL_DEFAULTS):
        # With no setting at all, the link would mean the lesson's own.
        changed["seed"] = _write(settings.seed)
    return urlencode(changed, safe=",")


def from_query(query: str) -> tuple[dict[str, Any], str]:
    """The usable settings in a query, and a sentence on any that are not."""
    values, refused = {}, []
    for name, written in parse_qsl(query, keep_blank_values=True):
        try:
            values[name] = read_setting(name, written)
        except ValueError:
            # Mailers and social sites add names of their own, which are no slip of the author's.
            if get_close_matches(name.lower(), SETTINGS, cutoff=0.75):
                refused.append(f"{name[:30]}={written[:30]}")
    problem = f"The link's {', '.join(refused[:5])} cannot be used, so the default applies."
    return values, problem if refused else ""


def from_link(query: str) -> dict[str, Any]:
    """The state that a link opens. One that sets no model leaves a lesson its own settings."""
    values, problem = from_query(query)
    settings = DEFAULTS | values
    tried = values if values.keys().isdisjoint(MODEL_DEFAULTS) else settings
    return settings | {"tried": tried, "notice": problem}


def read_setting(name: str, written: str) -> Any:
    """A setting's value from its text. Raises ValueError if that is no value of the setting."""
    if name not in SETTINGS:
        raise ValueError(f"There is no setting {name!r}.")
    value: Any
    match Settings.param[name]:
        case param.Boolean():
            value = bool(["0", "1"].index(written))
        case param.Integer():
            value = int(written)
        case param.Number():
            value = float(written)
        case param.ListSelector():
            value = list(dict.fromkeys(written.split(","))) if written else []
        case _:
            value = written
    Settings(**{name: value})
    return value


def _write(value: Any) -> str:
    match value:
        case list():
            return ",".join(value)
        case int():
            return str(int(value))
        case float():
            return f"{value:.6g}"
    return str(value)
