"""How the past shapes a perceptual decision: models, fits and the files they read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from choicescope.criterion.analysis.mean_history import history_weights as history_weights
    from choicescope.criterion.analysis.recovery import recover as recover
    from choicescope.criterion.experiment import simulate_trials as simulate_trials
    from choicescope.criterion.model import Belief as Belief
    from choicescope.criterion.model import Model as Model
    from choicescope.criterion.models import MODELS as MODELS
    from choicescope.criterion.simulate import sequence as sequence
    from choicescope.errors import InputError as InputError
    from choicescope.files.trials import read_trials as read_trials
    from choicescope.fitting import fit as fit
    from choicescope.parameters import Parameter as Parameter
    from choicescope.results import Result as Result
    from choicescope.signals.analysis import rt_analysis as rt_analysis
    from choicescope.signals.analysis import signal_on_uncertainty as signal_on_uncertainty
    from choicescope.signals.analysis import simulate_recording as simulate_recording
    from choicescope.signals.fmri.brain import brain_on_uncertainty as brain_on_uncertainty
    from choicescope.signals.fmri.events import write_events as write_events
    from choicescope.signals.read import read_signal as read_signal
    from choicescope.trials import Trials as Trials

# Each name is imported on first use, so that a command's help waits for no library.
_HOMES = {
    "Belief": "criterion.model",
    "InputError": "errors",
    "MODELS": "criterion.models",
    "Model": "criterion.model",
    "Parameter": "parameters",
    "Result": "results",
    "Trials": "trials",
    "brain_on_uncertainty": "signals.fmri.brain",
    "fit": "fitting",
    "history_weights": "criterion.analysis.mean_history",
    "read_signal": "signals.read",
    "read_trials": "files.trials",
    "recover": "criterion.analysis.recovery",
    "rt_analysis": "signals.analysis",
    "sequence": "criterion.simulate",
    "signal_on_uncertainty": "signals.analysis",
    "simulate_recording": "signals.analysis",
    "simulate_trials": "criterion.experiment",
    "write_events": "signals.fmri.events",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
