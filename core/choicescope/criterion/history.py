"""What an observer has seen and done, at each trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from choicescope.arrays import Bools, Floats, Ints
from choicescope.errors import InputError
from choicescope.subject import Subject

MEMORY_SPAN = 9
LAGS = np.arange(1, MEMORY_SPAN + 1)


@dataclass(frozen=True, eq=False)
class History:
    """Each trial's stimulus, and what came before it in its run. A model's rule is given one.

    A rule sees the trials in any order and in any portions, so it must take all that it needs
    to know of a trial from that trial's own column of these arrays.

    Attributes
    ----------
    stimulus : (trials,)
        NaN where unknown.
    back : (9, trials)
        The stimuli 1 to 9 trials back, and 0 where there is none.
    known : (9, trials)
        1 where ``back`` holds a stimulus, else 0.
    choices : (9, trials)
        The choices 1 to 9 trials back: +1 for "large", −1 for "small", 0 where there is none.
    last_outcome : (trials,)
        +1 after a reward, −1 after none, 0 where unknown.
    unit
        The size of a strong stimulus, outliers aside. A fit's limits scale with it.
    extras
        What `column` reads: each spare column at lags 0 to 9.
    offset : (trials,), optional
        What every model adds to Φ⁻¹ p(L), such as an estimate of the criterion's drift.
    gain : (trials,), optional
        What every model's sensitivity is multiplied by, as in a subject who learns.
    """

    stimulus: Floats
    back: Floats
    known: Floats
    choices: Ints
    last_outcome: Ints
    unit: float
    extras: Mapping[str, Floats] = field(default_factory=dict)
    offset: Floats | None = None
    gain: Floats | None = None

    @classmethod
    def of(
        cls,
        stimulus: Floats,
        run: Ints,
        choice: Floats | None = None,
        rewarded: Floats | None = None,
        extras: Mapping[str, Floats] | None = None,
    ) -> Self:
        """Work out the history of each trial of a sequence.

        Parameters
        ----------
        stimulus : (trials,)
            Centred on the boundary, and NaN where unknown.
        run : (trials,)
            A number that changes wherever a run starts. No history reaches across that.
        choice, rewarded : (trials,), optional
            1 or 0, and NaN where there is none.
        extras
            Any spare columns, each of shape (trials,), by name.

        Returns
        -------
        History
        """
        back = lagged(stimulus, run, LAGS)
        known = ~np.isnan(back)
        sizes = np.sort(np.abs(stimulus[np.abs(stimulus) > 0]))
        return cls(
            stimulus,
            np.where(known, back, 0.0),
            known.astype(float),
            lagged(signs(choice, len(run)), run, LAGS, missing=0),
            lagged(signs(rewarded, len(run)), run, LAGS[:1], missing=0)[0],
            float(sizes[(len(sizes) - 1) * 9 // 10]) if len(sizes) else 1.0,
            {name: lagged(v, run, np.append(0, LAGS)) for name, v in (extras or {}).items()},
        )

    def column(self, name: str, lag: int = 0) -> Floats:
        """Read a spare column of the file, such as pupil size, or "rt".

        Parameters
        ----------
        name
            The column's name.
        lag
            How many trials back, from 0 to 9.

        Returns
        -------
        ndarray of shape (trials,)
            NaN where the cell is empty, or the run had not begun.
        """
        if not 0 <= lag <= MEMORY_SPAN:
            raise InputError(f"A lag runs from 0 to {MEMORY_SPAN} trials back, not {lag}.")
        try:
            return self.extras[name][lag]
        except KeyError:
            raise InputError(
                f"The model reads the column {name!r}, which a simulation lacks."
            ) from None

    @property
    def last_choice(self) -> Ints:
        """The first row of `choices`."""
        return self.choices[0]

    @property
    def remembers(self) -> Bools:
        """The trials that have a known stimulus within reach of memory."""
        return self.known.sum(axis=0) > 0

    @cached_property
    def is_full(self) -> bool:
        """Whether every trial knows all nine earlier stimuli, as most do in a long run."""
        return bool(self.known.all())

    @cached_property
    def scorable(self) -> Bools:
        """The trials that a model predicts: their stimulus is known, and so is an earlier one."""
        return ~np.isnan(self.stimulus) & self.remembers

    def scored(self, choice: Floats) -> Bools:
        """Find the trials that count in a likelihood.

        Parameters
        ----------
        choice : (trials,)
            1 or 0, and NaN where there is none.

        Returns
        -------
        ndarray of bool
        """
        return self.scorable & ~np.isnan(choice)

    def take(self, trials: Bools | Ints | slice) -> Self:
        """Keep some of the trials, each with its history intact.

        Parameters
        ----------
        trials
            A mask, positions or a slice.

        Returns
        -------
        History
        """
        arrays = ("stimulus", "back", "known", "choices", "last_outcome")
        return replace(
            self,
            **{name: getattr(self, name)[..., trials] for name in arrays},
            extras={name: values[:, trials] for name, values in self.extras.items()},
            offset=None if self.offset is None else self.offset[trials],
            gain=None if self.gain is None else self.gain[trials],
        )


def history_of(subject: Subject) -> History:
    made = np.fmax(subject.choice, subject.unscored_choice)
    return History.of(subject.stimulus, subject.run, made, subject.rewarded, subject.extras)


def signs(binary: Floats | None, trials: int) -> Ints:
    """+1 for 1, −1 for 0, and 0 for what is unknown."""
    if binary is None:
        return np.zeros(trials, np.int8)
    return (binary == 1).astype(np.int8) - (binary == 0)


def lagged(values: np.ndarray, run: Ints, lags: Ints, missing: float = np.nan) -> np.ndarray:
    """The values some trials back in their run, or ``missing``. Shape (lags, trials)."""
    earlier = np.full((len(lags), len(values)), missing, np.result_type(values, missing))
    for row, lag in zip(earlier, lags.tolist(), strict=True):
        end = max(len(values) - lag, 0)
        np.copyto(row[lag:], values[:end], where=run[lag:] == run[:end])
    return earlier
