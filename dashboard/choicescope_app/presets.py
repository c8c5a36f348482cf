"""Ready-made settings: typical observers, and the papers' figures."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from choicescope.criterion.teaching.observers import typical_observers
from choicescope_app.state import State, reset

_TYPICAL = typical_observers()

OBSERVERS: dict[str, dict[str, Any]] = {
    "The median observer": _TYPICAL["all"],
    "A relativist: judges against the last few rings": _TYPICAL["relativists"],
    "An absolutist: a firmer standard, like the default": _TYPICAL["absolutists"],
}


def _figure(page: str, **settings: Any) -> dict[str, Any]:
    return {"page": page} | settings


FIGURES = {
    # The median observer's long-term prior is too flat to see, and hides how BFW differs from NBFW.
    "Lee 2017, Fig. 1C: one trial": _figure("criterion", criterion_tab="trial"),
    "Lee 2017, Fig. 1D: blocks of stimuli": _figure(
        "criterion", criterion_tab="sequence", sequence="blocks"
    ),
    "Lee 2017, Fig. 3: p(L) by history": _figure("explore", **_TYPICAL["all"]),
    "Lee 2017, Fig. 4: the effect of each lag": _figure(
        "criterion", criterion_tab="map", **_TYPICAL["all"]
    ),
    "Lee 2017, Fig. 4B, C: relativist and pinned absolutist": _figure(
        "criterion",
        criterion_tab="map",
        models=["BFW"],
        pinned=urlencode(_TYPICAL["absolutists"] | {"models": "BFW"}),
        **_TYPICAL["relativists"],
    ),
    "Lee 2017, Fig. 5C, D: the X pattern": _figure(
        "criterion", criterion_tab="x-pattern", models=["BFW"], **_TYPICAL["all"]
    ),
    # The authors' script restarts the decision variable as vision begins. Their text does not.
    "Khoudary et al. 2022: four conditions": _figure(
        "accumulator", accumulator_tab="conditions", carry_over=0
    ),
}
PRESETS = OBSERVERS | FIGURES


def preset_changes(name: str, state: State) -> dict[str, Any]:
    """A figure sets everything. An observer changes only who is observing."""
    if name in FIGURES:
        return reset() | FIGURES[name]
    changes = dict(OBSERVERS[name])
    if state.observed.fitted_model:
        # The points stay, but a fit's bias and lapses were the last observer's.
        changes["observed"] = replace(state.observed, fitted_model="", terms={})
    if state.page == "learn":
        # A lesson would put its own settings back.
        changes["page"] = "explore"
    return changes
