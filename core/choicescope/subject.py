"""One subject's trials as plain arrays, which is all that a model needs of them."""

from dataclasses import dataclass, field

from choicescope.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Subject:
    """One subject's trials, in the order shown. Every array has shape (trials,).

    Attributes
    ----------
    run
        A number that changes wherever a new run starts.
    stimulus
        Centred on the category boundary. NaN where unknown.
    choice
        1 for "large", 0 for "small". NaN where missed or excluded.
    rt
        In seconds. NaN where unknown.
    rewarded
        1 or 0 where feedback is known, else NaN.
    unscored_choice
        The choice of an excluded trial, which only later trials' history holds. Else NaN.
    extras
        Any spare columns that were asked for, by name.
    """

    name: str
    run: Ints
    stimulus: Floats
    choice: Floats
    rt: Floats
    rewarded: Floats
    unscored_choice: Floats
    extras: dict[str, Floats] = field(default_factory=dict)
