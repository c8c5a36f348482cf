"""Can an experiment recover the parameters and tell the models apart? Simulate it and refit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, Ints, ratio
from choicescope.batch import Progress, run_batch, unwatched
from choicescope.criterion.analysis.sample_size import FEASIBLE_TRIALS, TrialsNeeded, Tried, answer
from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.history import History
from choicescope.criterion.model import Model
from choicescope.criterion.models import THESIS_MODELS, is_built_in
from choicescope.criterion.simulate import OBSERVERS, play
from choicescope.criterion.subject import FEWEST_TRIALS
from choicescope.errors import InputError, unknown
from choicescope.export import html
from choicescope.parameters import Parameter, generator

MULTIPLES = (1, 2, 4)
SPREAD = 2.0
LONGEST_SEARCH = 200_000
MOST_REFITTED = 200_000_000
KEYS = ("trials", "model", "observer")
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
    longer
        As ``winners``, for the longer experiments that were tried to find `trials_needed`.
    """

    estimates: pd.DataFrame
    winners: pd.DataFrame
    models: tuple[Model, ...]
    longer: pd.DataFrame

    @property
    def sizes(self) -> list[int]:
        """The numbers of trials in the multiples of the design, from the fewest."""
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

    def accuracy(self, longer: bool = False) -> pd.DataFrame:
        """Tabulate how often the true model wins.

        Parameters
        ----------
        longer
            Whether to include the experiments that only some models needed.

        Returns
        -------
        DataFrame
            Columns: trials, model, aic, bic.
        """
        winners = self._every if longer else self.winners
        right = {name: winners[name] == winners["model"] for name in CRITERIA}
        groups = winners.assign(**right).groupby(["trials", "model"], sort=False)
        return groups[list(CRITERIA)].mean().reset_index()

    def trials_needed(self) -> pd.DataFrame:
        """Estimate how many trials it takes for each model to win 80% of its observers by AIC.

        Returns
        -------
        DataFrame
            Columns: model, trials, and the 95% interval of simulation noise, low to high. The
            first of `sizes` stands for that many or fewer, and ∞ for more than were tried.
        """
        rows = [(name, *needed) for name, needed in _trials_needed(self._every).items()]
        return pd.DataFrame(rows, columns=["model", *TrialsNeeded._fields])

    @property
    def tried(self) -> Tried:
        """The fewest and the most trials that any observer did."""
        return Tried(self.sizes[0], int(self._every["trials"].max()))

    @property
    def _every(self) -> pd.DataFrame:
        return pd.concat([self.winners, self.longer])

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
        """How many trials it takes, and how often the worst model is recovered at each size."""
        if len(self.models) == 1:
            return (
                f"{self.models[0].name} is the only model, so it always wins. "
                "Add another to see whether the design tells them apart."
            )
        shares = self.accuracy().groupby("trials", sort=False)["aic"].min()
        first, *more = (f"{share:.0%} with {size:,}" for size, share in shares.items())
        rest = "".join(f", {text}" for text in more)
        needed = answer(_trials_needed(self._every), self.tried)
        return f"{needed} Recovery of the worst model is {first} trials{rest}."

    def _repr_html_(self) -> str:
        return html(
            self.verdict, self.trials_needed(), self.confusion().reset_index(), self.summary()
        )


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
    most_trials: int = FEASIBLE_TRIALS,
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
    most_trials
        The longest experiment that is feasible. Until a model is surely recovered, its observers
        go on doubling their trials up to this. With 0, only the multiples are tried.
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
    if not 0 <= most_trials <= LONGEST_SEARCH:
        raise InputError(f"The most trials must be from 0 to {LONGEST_SEARCH:,}.")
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
    refit = partial(_refit, specification, stimulus, run)
    # Several observers make a task, so that an executor's overhead stays small.
    size = max(1, 4000 // len(run))
    most = int(most_trials) // len(run) if len(specification.models) > 1 else 0
    ladder = [*sorted(set(multiples)), *_longer(max(multiples), most)]
    estimates: list[tuple] = []
    winners: list[tuple] = []
    for step, multiple in enumerate(ladder):
        if multiple not in multiples:
            needed = _trials_needed(pd.DataFrame(winners, columns=[*KEYS, *CRITERIA]))
            people = [person for person in people if needed[person[0].name].high == np.inf]
        cases = [_Observer(multiple, *person, int(rng.integers(2**32))) for person in people]
        tasks = [cases[i : i + size] for i in range(0, len(cases), size)]
        report = partial(_part_of, progress or unwatched, step, len(ladder))
        for own, won in run_batch(refit, tasks, executor, report):
            estimates += own if multiple in multiples else []
            winners += won
    every = pd.DataFrame(winners, columns=[*KEYS, *CRITERIA])
    asked = every["trials"] <= max(multiples) * len(run)
    return Recovery(
        pd.DataFrame(estimates, columns=[*KEYS, "parameter", "true", "fitted"]),
        every[asked],
        specification.models,
        every[~asked],
    )


def _longer(multiple: int, most: int) -> Iterator[int]:
    while multiple < most:
        multiple = min(2 * multiple, most)
        yield multiple


def _part_of(progress: Progress, step: int, steps: int, done: int, total: int) -> None:
    progress(step * total + done, steps * total)


def _trials_needed(winners: pd.DataFrame) -> dict[str, TrialsNeeded]:
    needed = {}
    for name, rows in winners.groupby("model", sort=False):
        won = rows.pivot(index="observer", columns="trials", values="aic") == name
        needed[str(name)] = TrialsNeeded.of([*map(int, won.columns)], won.to_numpy(bool))
    return needed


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
    # A user's rule may read earlier choices, which differ between repeats of the design.
    simulate = _counted if all(map(is_built_in, specification.models)) else _trial_by_trial
    estimates, winners = [], []
    for observer in observers:
        multiple, model, number, values, _ = observer
        fits = fit_models(specification, *simulate(observer, stimulus, run))
        key, own = (multiple * len(run), model.name, number), fits[model.name].parameters
        estimates += [
            (*key, name, true, own[name]) for name, true in zip(own, values.values(), strict=True)
        ]
        winners.append((*key, *(min(fits, key=lambda m: getattr(fits[m], c)) for c in CRITERIA)))
    return estimates, winners


def _trial_by_trial(
    observer: _Observer, stimulus: Floats, run: Ints
) -> tuple[History, Floats, Floats]:
    """The history and the choice of every trial, each of which counts once."""
    multiple, model, _, values, seed = observer
    stimuli = np.tile(stimulus, multiple)
    runs = np.add.outer(np.arange(multiple) * (np.ptp(run) + 1), run).ravel()
    history, choice, _ = play(model.fitted, values, stimuli, runs, generator(seed))
    return history, choice, np.ones(len(choice))


def _counted(observer: _Observer, stimulus: Floats, run: Ints) -> tuple[History, Floats, Floats]:
    """Each choice on each trial of the design, and its count. Any multiple then fits as fast."""
    multiple, model, _, values, seed = observer
    history = History.of(stimulus, run)
    p_large = model.fitted.predict(history, values).p_large
    large = (generator(seed).random((multiple, len(run))) < p_large).sum(axis=0)
    counts = np.column_stack([multiple - large, large]).astype(float)
    trial, choice = np.nonzero(counts)
    return history.take(trial), choice.astype(float), counts[trial, choice]
