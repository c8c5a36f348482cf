"""Does a model's uncertainty, fitted to choices alone, predict RT or a signal that it never saw?"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from choicescope.arrays import Bools, Floats, Ints, holm, ratio
from choicescope.criterion.analysis.diagnostics import (
    BINS,
    LEVELS,
    XPattern,
    binned_means,
    equal_bins,
)
from choicescope.criterion.analysis.group import CriterionGroup
from choicescope.criterion.models import FULL_MODEL
from choicescope.criterion.subject import WILD_RT, CriterionSubject
from choicescope.errors import InputError, unknown
from choicescope.export import html
from choicescope.limits import check_size
from choicescope.mixed_model import MixedFit
from choicescope.parameters import generator
from choicescope.results import Result
from choicescope.signals.recording import Recording, check_count
from choicescope.words import counted


def fitted_models(result: Result, *needed: str) -> list[str]:
    """The names of the fitted models, among which the needed ones must be."""
    if not isinstance(result, Result) or not isinstance(result.group, CriterionGroup):
        raise InputError(
            "This needs a fit of the criterion models, which a cued task does not have."
        )
    fits = next(iter(result.subjects.values())).fits
    models = [name for name, fit in fits.items() if fit.can_predict]
    for name in needed:
        if name not in models:
            raise unknown("fitted model", name, models)
    return models


def lead_model(models: Collection[str]) -> str:
    """The model to show first: BFW, or else the last that was fitted."""
    return FULL_MODEL if FULL_MODEL in models else list(models)[-1]


def z_by_row(result: Result, model: str) -> Floats:
    """A model's z-scored uncertainty, for every row of the table of trials."""
    z = np.full(len(result.trials.table), np.nan)
    for name, subject in result.subjects.items():
        z[result.trials.rows[name]] = subject.z_uncertainty(model)
    return z


class Effect(NamedTuple):
    """An F-test. ``p_corrected`` allows for a lack of sphericity (Greenhouse–Geisser)."""

    f: float
    df: int
    df_error: int
    p: float
    p_corrected: float
    subjects: int


def repeated_measures_anova(cells: Floats) -> list[Effect]:
    """The two main effects and the interaction, from means of shape (subjects, rows, columns).

    A row that is empty for everyone is dropped, and then any subject who has an empty cell.
    The list is empty if that leaves fewer than two subjects or rows.
    """
    cells = cells[:, ~np.isnan(cells).all(axis=(0, 2))]
    cells = cells[~np.isnan(cells).any(axis=(1, 2))]
    subjects, rows, columns = cells.shape
    if min(subjects, rows) < 2:
        return []
    (mean_row, row), (mean_column, column) = _contrasts(rows), _contrasts(columns)
    flat = cells.reshape(subjects, -1)
    effects = []
    for contrasts in np.kron(row, mean_column), np.kron(mean_row, column), np.kron(row, column):
        scores = flat @ contrasts
        # Bins that hold the same trials differ by rounding error, which is no effect.
        scores[np.abs(scores) < 1e-11 * np.abs(flat).max()] = 0
        effects.append(_effect(scores))
    return effects


def _contrasts(levels: int) -> list[Floats]:
    """An orthonormal basis, split into the mean and the differences between levels."""
    return np.split(np.linalg.qr(np.ones((levels, 1)), mode="complete").Q, [1], axis=1)


def _effect(scores: Floats) -> Effect:
    subjects, df = scores.shape
    df_error = df * (subjects - 1)
    covariance = np.atleast_2d(np.cov(scores.T))
    f = float(ratio(subjects * (scores.mean(axis=0) ** 2).sum(), np.trace(covariance)))
    epsilon = ratio(np.trace(covariance) ** 2, df * (covariance**2).sum())
    p, corrected = (float(fdtrc(e * df, e * df_error, f)) for e in (1, epsilon))
    return Effect(f, df, df_error, p, corrected, subjects)


ALPHA = 0.05
FEW_SUBJECTS = 5
MOST_TESTS = 1_000_000
EFFECTS = ("stimulus", "criterion", "interaction")


class Means(NamedTuple):
    """Cell means and their standard errors.

    In a group, the error is over subjects, with each one's overall level taken out (Cousineau
    and Morey), as suits differences between cells. For one subject it is over trials.
    """

    mean: Floats
    error: Floats


class Pattern(NamedTuple):
    """The X pattern. Arrays have shape (stimulus level, criterion bin).

    ``predicted`` holds what each model's regression on uncertainty expects in the same bins.
    """

    observed: Means
    predicted: dict[str, Floats]
    anova: dict[str, Effect]

    def table(self) -> pd.DataFrame:
        """The observed means, with a row per stimulus level."""
        return pd.DataFrame(
            {"stimulus": LEVELS} | dict(zip(BINS, self.observed.mean.T, strict=True))
        )


@dataclass(frozen=True, eq=False, repr=False)
class SignalResult:
    """A recording regressed on each model's uncertainty. Fits have shape (times, channels).

    ``wild`` counts the RTs that were left out.
    """

    result: Result
    recording: Recording
    uncertainty: dict[str, Floats]
    fits: dict[str, MixedFit]
    wild: int = 0

    @cached_property
    def counts(self) -> dict[str, int]:
        """The scored trials that have a signal, for each subject who has any."""
        return {s.subject.name: len(rows) for s, _, rows in self._used(self.recording.values)}

    @property
    def method(self) -> str:
        trials = f"{sum(self.counts.values()):,} trials"
        wild = (
            f" {counted(self.wild, 'wild RT')} left out: 0 or less, or more than "
            f"{WILD_RT} interquartile ranges above the subject's upper quartile and twice that "
            "quartile."
            if self.wild
            else ""
        )
        if len(self.counts) == 1:
            return (
                f"Regression on {trials} of one subject. Its standard error allows for the "
                f"dependence between trials (Bartlett).{wild}"
            )
        return (
            f"Linear mixed model on {trials} of {len(self.counts)} subjects, each with a random "
            "intercept and slope. The p-value is from a t test on the spread of the subjects' "
            f"slopes (Hartung–Knapp), not from the slope over its standard error.{wild}"
        )

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the tests."""
        recording = self.recording
        applies = {
            "This signal is simulated: nothing in it was recorded.": recording.simulated,
            "These regions were chosen for their slopes, so their p-values are too small and "
            "favour the model that found them. Report the whole-brain table.": recording.selected,
            "Nothing can be tested: the signal is empty or constant on the scored trials.": (
                not self.tests
            ),
            "With so few subjects the group test has little power. Also analyse each alone.": (
                1 < len(self.counts) < FEW_SUBJECTS
            ),
        }
        return [words for words, holds in applies.items() if holds]

    @property
    def lead(self) -> str:
        return lead_model(self.fits)

    @property
    def tests(self) -> int:
        """The time points and channels that have a signal."""
        return int(np.isfinite(self.fits[self.lead].aic).sum())

    @cached_property
    def p_corrected(self) -> dict[str, Floats]:
        """Each model's p-values, corrected over all time points and channels."""
        return {model: holm(fit.p) for model, fit in self.fits.items()}

    def table(self) -> pd.DataFrame:
        """Tabulate every test.

        Returns
        -------
        DataFrame
            A row per model, time point and channel.
        """
        recording = self.recording
        index = pd.MultiIndex.from_product(
            [list(self.fits), recording.times.tolist(), recording.channels],
            names=["model", "time", "channel"],
        )
        columns = {
            field.name: np.ravel([getattr(fit, field.name) for fit in self.fits.values()])
            for field in fields(MixedFit)
        }
        columns["p_corrected"] = np.ravel(list(self.p_corrected.values()))
        return pd.DataFrame(columns | {"signal": recording.name}, index).reset_index()

    def comparison(self, time: int = 0, channel: int = 0) -> pd.DataFrame:
        """Compare the models at one time point and channel.

        Parameters
        ----------
        time, channel
            Positions along the recording's axes.

        Returns
        -------
        DataFrame
            A row per model. ``delta_aic`` counts from the best.
        """
        rows = [
            {"model": model, "p_corrected": self.p_corrected[model][time, channel]}
            | {name: values[time, channel] for name, values in vars(fit).items()}
            for model, fit in self.fits.items()
        ]
        table = pd.DataFrame(rows)
        return table.assign(delta_aic=table["aic"] - table["aic"].min())

    def peak(self, model: str, channel: int | None = None) -> tuple[int, int]:
        """Find the strongest evidence of a slope.

        Parameters
        ----------
        model
            The name of a fitted model.
        channel
            The position of the channel to search. By default all are searched.

        Returns
        -------
        time, channel
            int
        """
        strength = np.nan_to_num(np.abs(self.fits[model].t), nan=-1)
        if channel is None:
            channel = int(strength.max(axis=0).argmax())
        return int(strength[:, channel].argmax()), channel

    def halves(self, model: str, channel: int = 0) -> Means:
        """Average the signal on the less and on the more uncertain half of trials.

        Parameters
        ----------
        model
            The name of a fitted model.
        channel
            The channel's position.

        Returns
        -------
        Means
            Of shape (2, times).
        """
        signal, z = self.recording.values[:, :, channel], self.uncertainty[model]
        binned = [
            (equal_bins(z[rows].round(9), 2), signal[rows]) for *_, rows in self._used(signal)
        ]
        return _means(binned, (2, len(self.recording.times)))

    def x_pattern(self, model: str, time: int = 0, channel: int = 0) -> Pattern:
        """Average the signal by stimulus, and by thirds of a model's criterion.

        Parameters
        ----------
        model
            The name of a fitted model.
        time, channel
            Positions along the recording's axes.

        Returns
        -------
        Pattern
            The ``observed`` and ``predicted`` means, and the ``anova``.
        """
        signal = self.recording.values[:, time, channel]
        slopes = np.nan_to_num([fit.slope[time, channel] for fit in self.fits.values()])
        explained = np.transpose(list(self.uncertainty.values())) * slopes
        binned, predicted = [], []
        for subject, used, rows in self._used(signal):
            bins = XPattern(subject.history, subject.prediction(model), used)
            shares = bins.shares.reshape(9, -1)[:, used]
            binned.append((shares, signal[rows]))
            predicted.append(binned_means(shares, signal[rows].mean() + explained[rows]))
        cells = np.reshape([binned_means(*pair) for pair in binned], (-1, 3, 3))
        by_model = _mean(np.reshape(predicted, (-1, 3, 3, len(slopes)))).transpose(2, 0, 1)
        return Pattern(
            Means(*(field.reshape(3, 3) for field in _means(binned, (9,)))),
            dict(zip(self.fits, by_model, strict=True)),
            dict(zip(EFFECTS, repeated_measures_anova(cells), strict=False)),
        )

    def _used(self, signal: Floats) -> Iterator[tuple[CriterionSubject, Bools, Ints]]:
        """Each subject's scored trials that have this signal, as a mask and as rows."""
        present = np.isfinite(signal).reshape(len(signal), -1).sum(axis=1) > 0
        for name, subject in self.result.subjects.items():
            rows = self.result.trials.rows[name]
            if (used := subject.scored & present[rows]).any():
                yield subject, used, rows[used]

    def __repr__(self) -> str:
        return f"{self.recording.name}. {self.method}\n{self.table()}"

    def _repr_html_(self) -> str:
        return html(f"{self.recording.name}. {self.method}", self.table())


def signal_on_uncertainty(
    result: Result, recording: Recording | str, models: Sequence[str] | None = None
) -> SignalResult:
    """Regress every time point and channel of a signal on each model's uncertainty.

    Parameters
    ----------
    result
        A fit of the criterion models.
    recording
        From `read_signal`, or the name of a column of the trials' file, such as "pupil".
    models
        Names of fitted models. By default all of them.

    Returns
    -------
    SignalResult

    Examples
    --------
    >>> import choicescope as cs
    >>> result = cs.fit(cs.simulate_trials(subjects=8))
    >>> tests = cs.signal_on_uncertainty(result, cs.simulate_recording(result))
    >>> time, channel = tests.peak("BFW")
    >>> tests.recording.channels[channel]
    'effect planted at 5 s'
    """
    every = fitted_models(result, *models or ())
    if isinstance(recording, str):
        recording = Recording.per_trial(recording, result.trials.column(recording))
    check_count(recording.name, len(recording.values), len(result.trials.table))
    if (tests := recording.values[0].size) > MOST_TESTS:
        raise InputError(
            f"{recording.name} has {tests:,} time points × channels, and the limit is "
            f"{MOST_TESTS:,}. Keep fewer of either."
        )
    uncertainty = {model: z_by_row(result, model) for model in models or every}
    scored = (result.trials.rows[name][s.scored] for name, s in result.subjects.items())
    fits = result.group.on_uncertainty((recording.values[rows] for rows in scored), uncertainty)
    return SignalResult(result, recording, uncertainty, fits)


def _mean(values: Floats) -> Floats:
    """The mean over the first axis, of the values that are not missing."""
    return binned_means(np.ones(len(values)), values)


def _means(binned: Sequence[tuple[Floats, Floats]], shape: tuple[int, ...]) -> Means:
    """From each subject's shares (cells, trials) and values (trials, ...)."""
    cells = np.reshape([binned_means(*pair) for pair in binned], (-1, *shape))
    if len(binned) == 1:
        shares, values = binned[0]
        level = _mean(values)
        variance = binned_means(shares, (values - level) ** 2) - (cells[0] - level) ** 2
        count = shares @ np.isfinite(values)
    else:
        within = cells - _mean(cells.swapaxes(0, 1))[:, None]
        filled = np.isfinite(_mean(cells)).sum(axis=0)
        variance = _mean((within - _mean(within)) ** 2) * ratio(filled, filled - 1)
        count = np.isfinite(cells).sum(axis=0)
    return Means(_mean(cells), np.sqrt(ratio(variance.clip(0), (count - 1).clip(0))))


def rt_analysis(result: Result) -> SignalResult | None:
    """Regress response times on each fitted model's uncertainty (Lee 2017, Figure 5).

    Wild RTs are left out, and counted in the result's ``wild``.

    Parameters
    ----------
    result
        A fit of the criterion models.

    Returns
    -------
    SignalResult or None
        None if no scored trial has an RT.

    Examples
    --------
    >>> import choicescope as cs
    >>> list(cs.rt_analysis(cs.fit(cs.simulate_trials(), "SC,BFW")).comparison()["model"])
    ['SC', 'BFW']
    """
    fitted_models(result)
    if not result.group.has_rt:
        return None
    rt, wild = np.full(len(result.trials.table), np.nan), 0
    for name, subject in result.subjects.items():
        rt[result.trials.rows[name]] = subject.usable_rt
        left_out = np.isnan(subject.usable_rt) & ~np.isnan(subject.subject.rt)
        wild += int(left_out[subject.scored].sum())
    return replace(signal_on_uncertainty(result, Recording.per_trial("RT (s)", rt)), wild=wild)


TIMES = np.arange(13.0)
PEAK = 5.0
CHANNELS = ("effect planted at 5 s", "no effect")


def simulate_recording(
    result: Result, model: str | None = None, effect: float | None = None, seed: int = 0
) -> Recording:
    """Make up two channels that respond to every stimulus. The first also follows uncertainty.

    Parameters
    ----------
    result
        A fit of the criterion models.
    model
        Whose uncertainty to plant. By default BFW's.
    effect
        The mean slope at the peak, in SDs of the noise per SD of uncertainty. By default it is
        0.25, or more where the trials are too few to show that.
    seed
        The same seed gives the same recording.

    Returns
    -------
    Recording
    """
    model = model or lead_model(fitted_models(result))
    shape = len(result.trials.table), len(TIMES), len(CHANNELS)
    check_size(shape)
    effect = max(0.25, 8 / np.sqrt(shape[0])) if effect is None else effect
    rng = generator(seed)
    response = (TIMES / PEAK * np.exp(1 - TIMES / PEAK)) ** 6
    values = rng.normal(size=shape)
    for time in range(1, len(TIMES)):
        values[:, time] = 0.6 * values[:, time - 1] + 0.8 * values[:, time]
    for name, subject in result.subjects.items():
        size, gain = rng.normal(1, 0.2, (2, len(CHANNELS)))
        z = np.nan_to_num(subject.z_uncertainty(model))
        amplitude = size + np.outer(z, effect * gain * [1, 0])
        values[result.trials.rows[name]] += response[:, None] * amplitude[:, None]
    return Recording("Simulated signal", values, CHANNELS, TIMES, "s", simulated=True)
