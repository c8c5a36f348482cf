"""The precision-weighted accumulator: two streams of samples on frozen noise, and their sum."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from choicescope.accumulator.settings import FIRST_FRAME_COHERENCE, VISION_STEPS, Settings
from choicescope.arrays import Floats, Ints
from choicescope.parameters import SEED, Parameter

MEMORY, VISION = 0, 1
# From about here on, even in a browser, a loop over the steps beats NumPy's own accumulation.
MANY_TRIALS = 600


class Noise(NamedTuple):
    """Frozen draws, shaped (steps, trials). Reusing them makes a new setting morph each trial."""

    uniform: Floats
    normal: Floats

    def first(self, steps: int) -> "Noise":
        return Noise(self.uniform[:steps], self.normal[:steps])


def draw_noise(source: int, steps: int, trials: int, seed: int) -> Noise:
    """More steps extend the same trials."""
    uniform, normal = np.random.default_rng([seed, source]).spawn(2)
    shape = (steps, trials)
    return Noise(uniform.random(shape, np.float32), normal.standard_normal(shape, np.float32))


def precision(share: ArrayLike) -> Floats:
    """One over the binary entropy, in bits."""
    p = np.asarray(share, np.float64).clip(1e-10, 1 - 1e-10)
    return -1 / (p * np.log2(p) + (1 - p) * np.log2(1 - p))


def accumulate(values: NDArray[Any], operation: np.ufunc = np.add) -> NDArray[Any]:
    """Accumulate down the steps, in place."""
    if values.shape[1] < MANY_TRIALS:
        return operation.accumulate(values, dtype=values.dtype, out=values)
    previous = values[0]
    for row in values[1:]:
        previous = operation(previous, row, out=row)
    return values


@dataclass(frozen=True, eq=False)
class Stream:
    """Samples of ±1 plus unit noise, shaped (steps, trials).

    Attributes
    ----------
    probability
        The chance of +1: a number, or an array that broadcasts to the noise.
    first_share
        Stands in for the share of positive samples at the first step, when one says too little.
    """

    noise: Noise
    probability: float | Floats
    first_share: float | Floats

    @cached_property
    def samples(self) -> Floats:
        positive = self.noise.uniform < self.probability
        return self.noise.normal + (2 * positive.view(np.int8) - 1)

    @cached_property
    def precision(self) -> Floats:
        """From the share of each trial's samples so far that were above 0."""
        steps = len(self.samples)
        # Counting from one row of the table to the next gives the flat index at once.
        index = (self.samples > 0).astype(np.int32)
        index[1:] += steps + 1
        values = _precisions(steps).take(accumulate(index), mode="clip")
        values[0] = precision(self.first_share)
        return values


@lru_cache(maxsize=16)
def _precisions(steps: int) -> Floats:
    """The precision after n + 1 samples of which k were positive, at [n, k]."""
    return precision(np.arange(steps + 1) / np.arange(1, steps + 1)[:, None]).astype(np.float32)


TRIALS = Parameter(
    name="trials", symbol="N", meaning="trials", default=2500, low=1, high=200_000, whole=True
)
# Larger simulations are not kept, so that the caches hold some tens of megabytes at most.
CACHED_TRIALS = 2500


@dataclass(frozen=True, eq=False)
class Paths:
    """Simulated trials. Arrays are (steps, trials) unless noted, and computed when first read.

    Positive means the cued image. Rows from ``onset`` on have vision.
    """

    settings: Settings
    memory: Stream
    vision: Stream

    @property
    def onset(self) -> int:
        return self.settings.retrieval_steps

    @property
    def memory_precision(self) -> Floats:
        return self.memory.precision

    @cached_property
    def vision_precision(self) -> Floats:
        """During retrieval, the precision that the observer anticipates."""
        values = np.empty_like(self.memory_precision)
        values[: self.onset] = precision(self.settings.anticipated_coherence)
        values[self.onset :] = self.vision.precision
        return values

    @cached_property
    def memory_weight(self) -> Floats:
        total = self.memory_precision + self.vision_precision
        return np.divide(self.memory_precision, total, out=total)

    @cached_property
    def dv(self) -> Floats:
        """The decision variable. It runs on past the threshold."""
        return self._trace(self.memory.samples, self.vision.samples)

    @cached_property
    def memory_trace(self) -> Floats:
        """Memory's weighted part of the decision variable."""
        return self._trace(self.memory.samples, np.zeros_like(self.vision.samples))

    @cached_property
    def vision_trace(self) -> Floats:
        """Vision's weighted part of the decision variable."""
        return self.dv - self.memory_trace

    @property
    def choice(self) -> Ints:
        """(trials,): 1 for the cued image, −1 for the other, and 0 where a trial ends undecided."""
        return self.decisions[0]

    @property
    def decision_sample(self) -> Ints:
        """(trials,): the visual sample, counted from 1, that passed the threshold, or else 0."""
        return self.decisions[1]

    @cached_property
    def decisions(self) -> tuple[Ints, Ints]:
        return self.decide(self.settings.threshold)

    def decide(self, threshold: float) -> tuple[Ints, Ints]:
        """Find each trial's decision. The same paths serve any threshold.

        Parameters
        ----------
        threshold
            How far from 0 the decision variable must be.

        Returns
        -------
        choice, decision_sample
        """
        steps, trials = self._reach.shape
        waiting = (self._reach <= np.float32(threshold)).view(np.uint8)
        waited = waiting.sum(axis=0, dtype=np.min_scalar_type(steps)).astype(np.intp)
        decided = waited < steps
        passed = self.dv.take((self.onset + waited) * trials + np.arange(trials), mode="clip")
        return np.sign(passed).astype(np.int8) * decided, (waited + 1) * decided

    @cached_property
    def _reach(self) -> Floats:
        """The furthest that each trial has been from 0 since visual onset."""
        return accumulate(np.abs(self.dv[self.onset :]), np.maximum)

    def _trace(self, remembered: Floats, seen: Floats) -> Floats:
        # w m + (1 − w) v is v + w (m − v), which needs no second array.
        growth = remembered.copy()
        growth[self.onset :] -= seen
        growth *= self.memory_weight
        growth[self.onset :] += seen
        retrieved = accumulate(growth[: self.onset])[-1]
        growth[self.onset] += self.settings.carry_over * retrieved
        accumulate(growth[self.onset :])
        return growth


class EqualWeights(Paths):
    """A baseline: the same accumulator, blind to precision."""

    @cached_property
    def memory_weight(self) -> Floats:
        return np.broadcast_to(np.float32(0.5), self.memory.samples.shape)


def simulate(settings: Settings, trials: int = int(TRIALS.default), seed: int = 0) -> Paths:
    """Simulate trials of one condition.

    Parameters
    ----------
    settings
        The condition and the observer.
    trials
        How many.
    seed
        The same seed gives the same noise, whatever the settings.

    Returns
    -------
    Paths

    Examples
    --------
    >>> simulate(Settings(cue=0.8), trials=100).dv.shape
    (125, 100)
    """
    TRIALS.check(trials)
    SEED.check(seed)
    memory = _stream(MEMORY, settings.steps, trials, seed, settings.p_memory, settings.p_memory)
    vision = _stream(VISION, VISION_STEPS, trials, seed, settings.p_vision, FIRST_FRAME_COHERENCE)
    return Paths(settings, memory, vision)


def _stream(source: int, steps: int, trials: int, seed: int, p: float, first: float) -> Stream:
    if trials > CACHED_TRIALS:
        return Stream(draw_noise(source, steps, trials, seed), p, first)
    return _kept_stream(source, steps, trials, seed, p, first)


_kept_noise = lru_cache(maxsize=6)(draw_noise)


@lru_cache(maxsize=10)
def _kept_stream(source: int, steps: int, trials: int, seed: int, p: float, first: float) -> Stream:
    """A slider changes one stream at most, so the other is found here. A map needs eight."""
    # Whole hundreds of steps, so that a longer retrieval seldom needs new noise.
    noise = _kept_noise(source, 100 * math.ceil(steps / 100), trials, seed)
    return Stream(noise.first(steps), p, first)
