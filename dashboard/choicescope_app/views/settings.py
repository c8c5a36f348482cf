"""Settings in words: under a saved picture, and in the key to the ghosts."""

from collections.abc import Collection

from markupsafe import Markup

from choicescope.accumulator.settings import OBSERVER_SETTINGS
from choicescope.criterion.model import TERMS
from choicescope.criterion.models import MODELS
from choicescope.parameters import Parameter, number
from choicescope_app.markup import html, text
from choicescope_app.state import (
    CRITERION_PARAMETERS,
    DEFAULTS,
    DESIGN_PARAMETERS,
    PARAMETERS,
    State,
    from_query,
)
from choicescope_app.widgets.layout import Text


def pinned_state(state: State) -> State:
    """The state that the ghosts are drawn from."""
    return State(observed=state.observed, **from_query(state.pinned)[0])


def phrases(state: State, names: Collection[str], brief: bool = False) -> dict[str, str]:
    """Each of the named settings that bears on what is drawn. ``brief`` gives symbols alone."""

    def written(p: Parameter, value: float) -> str:
        return f"{p.symbol if brief else f'{p.meaning} {p.symbol}'.strip()} = {number(value)}"

    said = {"model": state.model, "trial": f"trial {state.trial}"}
    unused = _unused(state, names)
    for name, parameter in (PARAMETERS | DESIGN_PARAMETERS).items():
        if name not in unused:
            said[name] = written(parameter, getattr(state, name))
    if state.observed.choice is None or "observed" not in names:
        said["sequence"] = f"sequence {state.own if state.sequence == 'own' else state.sequence}"
    if not brief and (state.observed.choice is not None or "sequence" not in names):
        terms = (written(TERMS[name], value) for name, value in state.observed.terms.items())
        said["observed"] = ", ".join([*terms, f"on the trials of {state.observed.label}"])
    said["congruent"] = "congruent" if state.congruent else "incongruent"
    said["seed"] = f"noise seed {state.seed}"
    return {name: words for name, words in said.items() if name in names}


def _unused(state: State, names: Collection[str]) -> set[str]:
    """The parameters of criterion models that are not drawn."""
    shown = state.models if "models" in names else [state.model] if "model" in names else MODELS
    return CRITERION_PARAMETERS.keys() - {p.name for m in shown for p in MODELS[m].parameters}


def congruence(state: State) -> dict[str, str]:
    return {"Congruence": phrases(state, ["congruent"])["congruent"]}


def in_words(state: State, names: Collection[str]) -> str:
    said = phrases(state, names)
    return f"Settings: {', '.join(said.values())}." if said else ""


def ghosts_in_words(state: State, names: Collection[str]) -> str:
    now, then = phrases(state, names), phrases(pinned_state(state), names)
    changed = [words for name, words in then.items() if words != now.get(name)]
    return f"Pinned (dotted): {', '.join(changed) or 'the same settings'}."


# The key leaves these out while they are at their defaults.
_MINOR = {"sequence", "seed", *(p.name for p in OBSERVER_SETTINGS)}


def ghost_key(state: State, names: Collection[str]) -> Text:
    """The values that were pinned, with those that have changed since in bold."""
    key, pin, then = Text(css_classes=["ghosts"], visible=False), {}, {}

    def read_pin() -> None:
        nonlocal pin, then
        key.visible = bool(names) and state.pinned is not None
        if key.visible:
            pinned = pinned_state(state)
            then = phrases(pinned, names, brief=True)
            pin = {name: getattr(pinned, name) for name in then}
            write()

    def write() -> None:
        if not key.visible:
            return
        now, entries = phrases(state, names, brief=True), []
        for name, words in then.items():
            if words != now.get(name, words):
                entries.append(html("<b>{}</b>", words))
            elif name not in _MINOR or pin[name] != DEFAULTS[name]:
                entries.append(text(words))
        spans = Markup().join(html("<span>{}</span>", entry) for entry in entries)
        key.show(
            html('<div class="legend"><span><i class="ghost"></i>Pinned</span>{}</div>', spans)
        )

    state.follow(["pinned", "observed"], read_pin)
    if names:
        state.follow(names, write)
    return key
