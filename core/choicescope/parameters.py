"""Parameters and models are declared once. Sliders, limits, options and legends follow."""

import math
from dataclasses import dataclass, field

import numpy as np

from choicescope.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A named quantity of a model.

    Attributes
    ----------
    name, symbol, meaning
        As in code, as in the literature (what follows ``_`` is a subscript), and in plain words.
    default
        Where a slider starts, and the value of a parameter that is left out.
    low, high
        The values allowed, ends included. Either may be infinite.
    span
        The stretch that a slider covers, where that is less than ``low`` to ``high``.
    log
        Ratios matter, not differences. The ends of such a slider are ``low`` and ``high``.
    whole
        Only whole numbers are allowed.
    in_stimulus_units
        The value scales with the unit of the stimulus.
    help
        One sentence for its slider: what it means, and what to watch as it moves.

    Examples
    --------
    >>> Parameter(name="weight", symbol="w", meaning="pull", default=0.3, low=-1, high=1).check(0.5)
    0.5
    """

    name: str
    symbol: str
    meaning: str
    default: float
    low: float
    high: float
    span: tuple[float, float] | None = None
    log: bool = False
    whole: bool = False
    in_stimulus_units: bool = False
    help: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise InputError(f"{self.name!r} cannot name a parameter. Use letters, digits and _.")
        self.check(self.default)

    @property
    def allowed(self) -> str:
        """The values allowed, in words."""
        kind = "whole number" if self.whole else "number"
        return f"a {kind} from {number(self.low)} to {number(self.high)}"

    def check(self, value: float) -> float:
        """Refuse a value that is not allowed.

        Parameters
        ----------
        value
            Any number.

        Returns
        -------
        float
            The same value.
        """
        if not self.low <= value <= self.high or (self.whole and value % 1):
            raise InputError(f"{self.name} ({self.meaning}) must be {self.allowed}, not {value}.")
        return value


@dataclass(frozen=True, kw_only=True, eq=False)
class BaseModel:
    """What every model has, whatever its family: enough to list it, and to draw it.

    Attributes
    ----------
    name, description
        As in code and tables, and in a few plain words.
    colour, marker
        Its look in every plot: a CSS colour, and the name of a Bokeh marker.
    """

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    colour: str = "#56B4E9"
    marker: str = "hex"


def number(value: float, digits: int = 3) -> str:
    """A value as people write it: significant digits, a true minus, ∞, and – for undetermined."""
    if math.isnan(value):
        return "–"
    text = "∞" if math.isinf(value) else f"{float(f'{abs(value):.{digits}g}'):g}"
    return f"−{text}" if value < 0 else text


SEED = Parameter(
    name="seed", symbol="seed", meaning="random seed", default=0, low=0, high=math.inf, whole=True
)


def generator(seed: int) -> np.random.Generator:
    """The generator for a seed that a user gave."""
    SEED.check(seed)
    return np.random.default_rng(seed)
