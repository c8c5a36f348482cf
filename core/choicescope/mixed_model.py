"""A linear mixed model with one regressor, fitted to many channels at once.

In each channel y = β₀ + β₁x + u₀ + u₁x + ε, with ε ~ N(0, σ²) and each subject's (u₀, u₁) ~
N(0, σ²Ψ). Given Ψ, the best β and σ² have closed forms, so the search is over Ψ alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from choicescope.arrays import Bools, Floats, ratio

# A sum of squares this small beside the one it was taken from is rounding error.
ROUNDING = 1e-13


class Sums(NamedTuple):
    """One subject's sums over trials of a regressor x and a signal y.

    The fields broadcast to the shape of one trial's signal. ``lagged`` is what the dependence
    between trials adds to the variance of ``xy``.
    """

    n: Floats
    x: Floats
    xx: Floats
    y: Floats
    xy: Floats
    yy: Floats
    lagged: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, alone: Bools | np.bool = np.True_) -> "Sums":
        """Sum x (trials,) and y (trials, ...), leaving out the values of y that are missing.

        ``alone`` marks where this may be the only subject. Elsewhere ``lagged`` is not needed.
        """
        y = np.asarray(y, float)
        powers = np.vander(x, 3, increasing=True).T
        known = np.isfinite(y)
        lagged = np.zeros(y.shape[1:] if alone.any() else ())
        if (needed := alone & known.any(axis=0)).any():
            blocks = np.array_split(y[:, needed], 1 + needed.sum() // 256, axis=1)
            lagged[needed] = np.concatenate([_lagged(x, block) for block in blocks])
        if known.all():
            of_x = powers.sum(axis=1)
        else:
            y, of_x = np.where(known, y, 0), np.tensordot(powers, known, axes=1)
        n, sum_x, sum_xx = of_x
        sum_y, sum_xy = np.tensordot(powers[:2], y, axes=1)
        return cls(n, sum_x, sum_xx, sum_y, sum_xy, np.einsum("i...,i...->...", y, y), lagged)

    def plus(self, other: "Sums") -> "Sums":
        """The sums over both sets of trials."""
        return Sums(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def _lagged(x: Floats, y: Floats) -> Floats:
    """Bartlett's sum of x's autocovariance times the residuals', under a flat-top taper."""
    known, x = np.isfinite(y), x - x.mean()
    pair = np.broadcast_arrays(y, x[:, None])
    y, own = (np.where(known, v - v.mean(axis=0, where=known), 0) for v in pair)
    residual = y - own * np.nan_to_num(ratio(_dot(own, y), _dot(own, own)))
    lags = np.arange(1, math.isqrt(len(x)) + 1)
    taper = np.minimum(2 - 2 * lags / (len(lags) + 1), 1)
    products = [(x[k:] @ x[:-k]) * _dot(residual[k:], residual[:-k]) for k in lags]
    return 2 * taper @ products / len(x)


class Lines(NamedTuple):
    """Each subject's own regression of y on x, z-scored over that subject's trials.

    Attributes
    ----------
    weight : (2, subjects, channels)
        The diagonal of X'X: the number of trials n, and n − 1, or 0 where x is constant.
    estimate : (2, subjects, channels)
        Intercept and slope. 0 where the weight is.
    residual : (channels,)
        The squared residuals, summed over all subjects.
    inflation : (channels,)
        The factor by which the dependence between trials raises a lone slope's variance.
    """

    weight: Floats
    estimate: Floats
    residual: Floats
    inflation: Floats

    @classmethod
    def of(cls, sums: Sums) -> "Lines":
        """From sums whose fields have shape (subjects, channels)."""
        n = np.maximum(sums.n, 1)
        mean = sums.y / n
        spread = sums.xx - sums.x**2 / n
        varies = (spread > ROUNDING * sums.xx) & (n > 1)
        zz = (n - 1) * varies
        slope = varies * (sums.xy - sums.x * mean) / np.sqrt(np.where(varies, spread * zz, 1))
        residual = (sums.yy - n * mean**2 - zz * slope**2).sum(axis=0)
        residual[residual <= ROUNDING * sums.yy.sum(axis=0)] = 0
        independent = (spread / n).sum(axis=0) * residual
        # A factor below 1 is mostly chance.
        inflation = 1 + np.fmax(ratio(sums.lagged.sum(axis=0), independent), 0)
        return cls(np.stack([sums.n, zz]), np.stack([mean, slope]), residual, inflation)

    def take(self, channels: Bools) -> "Lines":
        """The channels where a mask is true."""
        return Lines(*(field.compress(channels, axis=-1) for field in self))


_BLOCK = 30_000  # Subjects × channels at a time, which keeps the work in the processor's cache.
_TOLERANCE = 1e-8
_MOST_STEPS = 500


@dataclass(frozen=True, eq=False)
class MixedFit:
    """Maximum-likelihood estimates, each in the shape of one trial's signal.

    They are NaN where the data do not determine them, as in a channel that is flat or empty.

    Attributes
    ----------
    slope, standard_error
        In the signal's units per standard deviation of the regressor.
    slope_sd
        How much the true slope differs between subjects. It may be exactly 0.
    t, df, p
        The two-sided test of a zero slope. In a group it rests on the scatter of the subjects'
        own slopes, so t is near ``slope / standard_error`` but not equal to it.
    """

    slope: Floats
    standard_error: Floats
    slope_sd: Floats
    log_likelihood: Floats
    aic: Floats
    t: Floats
    df: Floats
    p: Floats


def mixed_model(subjects: Sequence[Sums]) -> MixedFit:
    """Fit a random intercept and slope per subject, with x z-scored within each subject.

    Where only one subject has data, this is a regression whose error allows for dependent trials.
    """
    shape = np.shape(subjects[0].y)
    estimates = np.full((8, math.prod(shape)), np.nan)
    flat = [[_flat(field, shape) for field in sums] for sums in subjects]
    width = max(1, _BLOCK // len(subjects))
    for start in range(0, estimates.shape[1], width):
        block = slice(start, start + width)
        fields = (np.stack([f[block] for f in field]) for field in zip(*flat, strict=True))
        lines = Lines.of(Sums(*fields))
        noisy = lines.residual > 0
        estimates[:, block][:, noisy] = _fit(lines.take(noisy))
    return MixedFit(*estimates.reshape(8, *shape))


def _flat(field: Floats, shape: tuple[int, ...]) -> "Floats | np.flatiter":
    """A field in one dimension, without copying one that is the same in many channels."""
    return np.ravel(field) if np.shape(field) == shape else np.broadcast_to(field, shape).flat


class _Point(NamedTuple):
    """The model at one Ψ per channel. Matrices have shape (2, 2, channels)."""

    psi: Floats
    deviance: Floats
    gradient: Floats
    beta_covariance: Floats  # In units of σ².
    slope: Floats
    variance: Floats


def _fit(lines: Lines) -> Floats:
    """The fields of `MixedFit`, in its order."""
    trials = lines.weight[0].sum(axis=0)
    subjects, sloped = (lines.weight > 0).sum(axis=1)
    # Where x never varies, slopes of exactly 0 give the likelihood of a model without any.
    weight = np.where(sloped > 0, lines.weight, lines.weight[0])
    best = _search(lines._replace(weight=weight), subjects)
    error = np.sqrt(best.variance * best.beta_covariance[1, 1])

    alone = subjects == 1
    freedom = (trials - 2) / lines.inflation
    error = np.where(alone, error * np.sqrt(ratio(trials, freedom)), error)
    t, df = np.where(alone, [best.slope / error, freedom], _hartung_knapp(lines, best.psi[1, 1]))
    slope_sd = np.where(alone, np.nan, np.sqrt(best.variance * np.abs(best.psi[1, 1])))
    parameters = np.where(alone, 2 + sloped, np.where(sloped > 0, 6, 3))
    slope, error, slope_sd, t, df = np.where(
        sloped > 0, [best.slope, error, slope_sd, t, df], np.nan
    )
    aic, p = best.deviance + 2 * parameters, 2 * stdtr(df, -np.abs(t))
    return np.stack([slope, error, slope_sd, -best.deviance / 2, aic, t, df, p])


def _hartung_knapp(lines: Lines, psi: Floats) -> tuple[Floats, Floats]:
    """t and df of a test on the subjects' slopes, weighted as the model weighs them.

    It is exact when subjects have equally many trials. A Wald z is too generous with few
    subjects, and a Wald t is too cautious when the variance of slopes is near zero.
    """
    slopes, trials = lines.estimate[1], lines.weight[1]
    subjects = (trials > 0).sum(axis=0)
    # An estimate of zero is often too low, and would let the longest recordings decide alone.
    psi = psi + ratio(subjects, trials.sum(axis=0))
    weight = trials / (1 + trials * psi)
    share = weight / weight.sum(axis=0)
    mean = _dot(share, slopes)
    t = ratio(mean, np.sqrt(ratio(_dot(share, (slopes - mean) ** 2), subjects - 1)))
    # Subjects with few trials count for less than one each (Kish's effective sample).
    return t, 1 / _dot(share, share) - 1


def _search(lines: Lines, subjects: Floats) -> _Point:
    """Fisher scoring, projected onto the valid Ψ, so that a variance of zero is reached exactly.

    One step is nearly enough when subjects have equally many trials. Otherwise a step can
    overshoot, so each channel adapts its step length, and leaves the loop once it has converged.
    """
    present = lines.weight > 0
    centre = lines.estimate.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
    deviation = (lines.estimate - centre) * present
    within = lines.residual / lines.weight[0].sum(axis=0)
    here = _evaluate(lines, np.einsum("asc,bsc->abc", deviation, deviation) / (subjects * within))
    best = _Point(*(field.copy() for field in here))
    channels, length = np.arange(len(subjects)), np.ones(len(subjects))
    for _ in range(_MOST_STEPS):
        metric = here.beta_covariance * subjects
        step = _product(_product(metric, here.gradient), metric) / subjects
        psi = _nearest_valid(here.psi - length * step, metric)
        promised = (here.gradient * (here.psi - psi)).sum(axis=(0, 1))
        there = _evaluate(lines, psi)
        gained = here.deviance - there.deviance
        for kept, old, new in zip(best, here, there, strict=True):
            kept[..., channels] = np.where(gained > 0, new, old)
        going = promised > _TOLERANCE
        if not going.any():
            break
        # The lowest point of the parabola that has the promised slope and the gain found.
        length = length[going] / np.clip(2 - 2 * gained[going] / promised[going], 0.5, 10)
        channels, subjects, lines = channels[going], subjects[going], lines.take(going)
        here = _Point(*(field.take(channels, axis=-1) for field in best))
    return best


def _evaluate(lines: Lines, psi: Floats) -> _Point:
    """Each subject's intercept and slope have the precision W = (Ψ + (X'X)⁻¹)⁻¹ / σ²."""
    (n, s), (a, b) = lines.weight, lines.estimate
    first, second, both = 1 + n * psi[0, 0], 1 + s * psi[1, 1], n * s * psi[0, 1]
    determinant = first * second - both * psi[0, 1]
    w00, w01, w11 = n * second / determinant, -both / determinant, s * first / determinant
    precision = _symmetric(w00.sum(axis=0), w01.sum(axis=0), w11.sum(axis=0))
    covariance = _inverse(precision)
    pull = np.stack([_dot(w00, a) + _dot(w01, b), _dot(w01, a) + _dot(w11, b)])
    beta = (covariance * pull).sum(axis=1)
    a, b = a - beta[0], b - beta[1]
    za, zb = w00 * a + w01 * b, w01 * a + w11 * b
    trials = n.sum(axis=0)
    variance = (lines.residual + _dot(za, a) + _dot(zb, b)) / trials
    deviance = trials * (1 + np.log(2 * np.pi * variance)) + np.log(determinant).sum(axis=0)
    gradient = precision - _symmetric(_dot(za, za), _dot(za, zb), _dot(zb, zb)) / variance
    return _Point(psi, deviance, gradient, covariance, beta[1], variance)


def _nearest_valid(psi: Floats, metric: Floats) -> Floats:
    """Set to zero any negative eigenvalue that Ψ has relative to the metric."""
    (a, b), (c, d) = _product(psi, _inverse(metric))
    middle, gap = (a + d) / 2, np.sqrt(np.maximum((a - d) ** 2 / 4 + b * c, 0))
    high, low = np.maximum(middle + gap, 0), np.minimum(middle - gap, 0)
    return (psi - low * metric) * np.nan_to_num(ratio(high, high - low))


# NumPy's own routines are slow on stacks of matrices as small as 2 × 2.


def _symmetric(first: Floats, both: Floats, second: Floats) -> Floats:
    return np.array([[first, both], [both, second]])


def _inverse(m: Floats) -> Floats:
    return _symmetric(m[1, 1], -m[0, 1], m[0, 0]) / (m[0, 0] * m[1, 1] - m[0, 1] ** 2)


def _product(left: Floats, right: Floats) -> Floats:
    return np.einsum("abc,bdc->adc", left, right)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("sc,sc->c", left, right)
