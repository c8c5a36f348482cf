"""Can an experiment recover the parameters and tell the models apart? Simulate it and refit."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, Ints, ratio
from choicescope.batch import Progress, run_batch
from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.history import History
from choicescope.criterion.model import Model
from choicescope.criterion.models import THESIS_MODELS
from choicescope.criterion.simulate import OBSERVERS, play
from choicescope.criterion.subject import FEWEST_TRIALS
from choicescope.errors import InputError, unknown
from choicescope.export import html
from choicescope.parameters import Parameter, generator
from choicescope.words import sentence

MULTIPLES = (1, 2, 4)
SPREAD = 2.0
MOST_REFITTED = 200_000_000
CRITERIA = ("aic", "bic")


@dataclass(frozen=True, eq=False)
class Recovery:
    """Simulated observers, refitted. ``trials`` is the size of an experiment.

    Attributes
    ----------
    estimates
        Columns: trials, model, observer, parameter, true, fitted (by the model that was true).
    winners
        Columns: trials, model, observer, and the model that won by aic and by bic.
    models
        The models that were simulated and fitted.
    """

    estimates: pd.DataFrame
    winners: pd.DataFrame
    models: tuple[Model, ...]

    @property
    def sizes(self) -> list[int]:
        """The numbers of trials that were tried, from the fewest."""
        return self.winners["trials"].unique().tolist()

    def confusion(self, trials: int | None = None, criterion: str = "aic") -> pd.DataFrame:
        """Tabulate how often each model is taken for each other.

        Parameters
        ----------
        trials
            One of `sizes`. By default the design itself.
        criterion
            "aic" or "bic".

        Returns
        -------
        DataFrame
            The share of each true model's observers (rows) that each model wins (columns).
        """
        trials = self.sizes[0] if trials is None else trials
        if trials not in self.sizes:
            raise unknown("experiment of size", trials, self.sizes)
        if criterion not in CRITERIA:
            raise unknown("criterion", criterion, CRITERIA)
        rows = self.winners[self.winners["trials"] == trials]
        models = rows["model"].unique()
        shares = pd.crosstab(rows["model"], rows[criterion], normalize="index")
        shares = shares.reindex(index=models, columns=models, fill_value=0.0)
        return shares.rename_axis(index="true", columns="chosen")

    def accuracy(self) -> pd.DataFrame:
        """Tabulate how often the true model wins.

        Returns
        -------
        DataFrame
            Columns: trials, model, aic, bic.
        """
        right = {name: self.winners[name] == self.winners["model"] for name in CRITERIA}
        groups = self.winners.assign(**right).groupby(["trials", "model"], sort=False)
        return groups[list(CRITERIA)].mean().reset_index()

    def summary(self) -> pd.DataFrame:
        """How well each parameter comes back.

        Returns
        -------
        DataFrame
            Columns: trials, model, parameter, correlation (of ranks), median_error (as a share of
            the true value), on_limit (the share of fits at 0, at ∞ or undetermined).
        """
        keys = ["trials", "model", "parameter"]
        groups = self.estimates.groupby(keys, sort=False)
        rows = [(*key, *_quality(rows["true"], rows["fitted"])) for key, rows in groups]
        return pd.DataFrame(rows, columns=[*keys, "correlation", "median_error", "on_limit"])

    @property
    def verdict(self) -> str:
        """How often the true model wins at each size."""
        if len(self.models) == 1:
            return (
                f"{self.models[0].name} is the only model, so it always wins. "
                "Add another to see whether the design tells them apart."
            )
        shares = self.accuracy().groupby("trials", sort=False)["aic"].mean()
        first, *more = (f"{share:.0%} with {size:,}" for size, share in shares.items())
        rest = "".join(f", {text}" for text in more)
        return sentence(
            f"the share of observers whose true model wins by AIC is {first} trials{rest}"
        )

    def _repr_html_(self) -> str:
        return html(self.verdict, self.confusion().reset_index(), self.summary())


def _quality(true: pd.Series, fitted: pd.Series) -> tuple[float, float, float]:
    known = fitted.notna()
    a, b = (ranks - ranks.mean() for ranks in (true[known].rank(), fitted[known].rank()))
    correlation = ratio(a @ b, np.sqrt((a @ a) * (b @ b)))
    # An undetermined value is as far off as can be.
    error = ((fitted.fillna(np.inf) - true) / true.replace(0, np.nan)).abs().dropna()
    on_limit = (~np.isfinite(fitted) | (fitted == 0)).mean()
    return float(correlation), error.median() if len(error) else np.nan, on_limit


class _Observer(NamedTuple):
    multiple: int
    model: Model
    number: int
    values: dict[str, float]
    seed: int


def recover(
    stimulus: Floats,
    run: Ints,
    values: Mapping[str, float] | None = None,
    *,
    models: str | Iterable[str | Model] = THESIS_MODELS,
    observers: int = OBSERVERS,
    multiples: Sequence[int] = MULTIPLES,
    spread: float = SPREAD,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Recovery:
    """Simulate each model's observers on the sequence, and on multiples of it, and fit all models.

    Parameters
    ----------
    stimulus, run
        The design, as `sequence` gives it, or a subject's.
    values
        The centre of the observers' parameters. Those left out have their defaults, scaled to a
        strong stimulus. SC's σ_total is drawn as σ_stm is.
    models
        Names from `MODELS`, or a `Model` of your own.
    observers
        How many to simulate for each model.
    multiples
        How many times over the design is done.
    spread
        The factor within which an observer's parameters lie of ``values``.
    seed, executor, progress
        As for `fit`.

    Returns
    -------
    Recovery

    Examples
    --------
    >>> import choicescope as cs
    >>> cs.recover(*cs.sequence(runs=4), models="SC,BLW", observers=3, multiples=[1, 2]).sizes
    [104, 208]
    """
    specification, history = Specification.of(models), History.of(stimulus, run)
    values = values or {}
    declared = {p.name: p for model in specification.models for p in model.parameters}
    if strangers := set(values) - set(declared):
        raise unknown("parameter", min(strangers), declared)
    if observers < 1 or min(multiples, default=0) < 1 or not 1 <= spread <= 100:
        raise InputError("Observers and multiples must be 1 or more, and the spread 1 to 100.")
    if history.scorable.sum() < FEWEST_TRIALS:
        raise InputError(
            f"The design needs {FEWEST_TRIALS} trials that are not first in their run."
        )
    if observers * len(specification.models) * sum(multiples) * max(len(run), 200) > MOST_REFITTED:
        raise InputError(
            f"That is over {MOST_REFITTED:,} trials. Take fewer observers or multiples."
        )
    centres = {
        p: p.check(values.get(name, p.default * (history.unit if p.in_stimulus_units else 1)))
        for name, p in declared.items()
    }
    rng = generator(seed)
    people = [
        (model, number, _draw(model, centres, spread, history.unit, rng))
        for model, number in product(specification.models, range(1, observers + 1))
    ]
    cases = [
        _Observer(multiple, *person, int(rng.integers(2**32)))
        for multiple, person in product(sorted(set(multiples)), people)
    ]
    # Several observers make a task, so that an executor's overhead stays small.
    size = max(1, 4000 // len(run))
    tasks = [cases[i : i + size] for i in range(0, len(cases), size)]
    done = run_batch(partial(_refit, specification, stimulus, run), tasks, executor, progress)
    keys = ["trials", "model", "observer"]
    return Recovery(
        pd.DataFrame(
            [r for rows, _ in done for r in rows], columns=[*keys, "parameter", "true", "fitted"]
        ),
        pd.DataFrame([r for _, rows in done for r in rows], columns=[*keys, *CRITERIA]),
        specification.models,
    )


def _draw(
    model: Model,
    centres: Mapping[Parameter, float],
    spread: float,
    unit: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """One observer. A signed parameter varies by addition, and any other by a factor."""
    values = {}
    for p in model.fitted.parameters:
        change = rng.uniform(-1, 1) * np.log(spread)
        # Python's own floats overflow to ∞, which is a valid value, without a warning.
        factor, scale = float(np.exp(change)), unit if p.in_stimulus_units else 1
        value = centres[p] + change * scale if p.low < 0 else centres[p] * factor
        values[p.name] = float(np.clip(value, p.low, p.high))
    return values


def _refit(
    specification: Specification, stimulus: Floats, run: Ints, observers: Sequence[_Observer]
) -> tuple[list[tuple], list[tuple]]:
    estimates, winners = [], []
    for multiple, model, number, values, seed in observers:
        stimuli = np.tile(stimulus, multiple)
        runs = np.add.outer(np.arange(multiple) * (np.ptp(run) + 1), run).ravel()
        history, choice, _ = play(model.fitted, values, stimuli, runs, generator(seed))
        fits = fit_models(specification, history, choice)
        key, own = (len(runs), model.name, number), fits[model.name].parameters
        estimates += [
            (*key, name, true, own[name]) for name, true in zip(own, values.values(), strict=True)
        ]
        winners.append((*key, *(min(fits, key=lambda m: getattr(fits[m], c)) for c in CRITERIA)))
    return estimates, winners
