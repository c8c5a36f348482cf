"""The criterion models. Every file here defines one, as ``MODEL``."""

from importlib import import_module
from pkgutil import iter_modules

from choicescope.criterion.model import Model

_found = (import_module(f"{__name__}.{file.name}").MODEL for file in iter_modules(__path__))
MODELS: dict[str, Model] = {m.name: m for m in sorted(_found, key=lambda m: m.rank)}

THESIS_MODELS = ("SC", "NBFW", "BLW", "BFW")
# It contains the others.
FULL_MODEL = "BFW"


def is_built_in(model: Model) -> bool:
    """Whether this is one of `MODELS`, or a copy that has come back from an executor."""
    ours = MODELS.get(model.name)
    return ours is not None and (ours.search_space, ours.held) == (model.search_space, model.held)
