"""The task and the observer of Khoudary, Peters and Bornstein (2022)."""

from dataclasses import dataclass

import numpy as np

from choicescope.arrays import Floats
from choicescope.errors import InputError
from choicescope.parameters import Parameter

VISION_STEPS = 100
# What the observer takes the coherence to be at the first frame, before any is counted.
FIRST_FRAME_COHERENCE = 0.65

CUE = Parameter(
    name="cue",
    symbol="c",
    meaning="cue strength",
    default=0.65,
    low=0.5,
    high=1,
    span=(0.5, 0.95),
    help="How often the cue is right: raise it, and memory drives the evidence towards the cued "
    "image before vision starts, which speeds congruent trials and misleads on incongruent "
    "ones.",
)
COHERENCE = Parameter(
    name="coherence",
    symbol="h",
    meaning="coherence",
    default=0.65,
    low=0.5,
    high=1,
    span=(0.5, 0.95),
    help="The share of frames that show the correct image: at 0.5 vision is useless, so the "
    "cue alone tips the choice, and as it rises the evidence turns more steeply towards that "
    "image once vision starts.",
)
THRESHOLD = Parameter(
    name="threshold",
    symbol="θ",
    meaning="threshold",
    default=10,
    low=0,
    high=100,
    span=(1, 30),
    help="How much evidence a decision needs: lower it, and decisions come sooner, but noise "
    "makes more of them.",
)
ANTICIPATED = Parameter(
    name="anticipated_coherence",
    symbol="h₀",
    meaning="anticipated coherence",
    default=0.8,
    low=0.5,
    high=1,
    span=(0.5, 0.95),
    help="How clear the observer expects the frames to be: raise it, and memory gets less "
    "weight, and builds less evidence, before vision starts.",
)
RETRIEVAL = Parameter(
    name="retrieval_steps",
    symbol="n",
    meaning="retrieval steps",
    default=25,
    low=1,
    high=100,
    span=(1, 60),
    whole=True,
    help="The steps between the cue and the first frame: add more, and memory has a longer head "
    "start towards the cued image.",
)
CARRY_OVER = Parameter(
    name="carry_over",
    symbol="k",
    meaning="carry-over",
    default=1,
    low=0,
    high=1,
    help="The share of memory’s head start that is kept when vision starts: at 0 the evidence "
    "drops back to zero there.",
)
MEMORY_GAIN = Parameter(
    name="memory_gain",
    symbol="gₘ",
    meaning="memory gain",
    default=1,
    low=0,
    high=2,
    help="How strongly memory reflects the cue: at 0 the cue is ignored, and above 1 it acts as "
    "a stronger cue would.",
)
VISUAL_GAIN = Parameter(
    name="visual_gain",
    symbol="gᵥ",
    meaning="visual gain",
    default=1,
    low=0,
    high=10,
    span=(0, 3),
    help="How strongly vision reflects the frames: at 0 they tell nothing, and above 1 they act "
    "as more coherent ones would.",
)
OBSERVER_SETTINGS = (THRESHOLD, ANTICIPATED, RETRIEVAL, CARRY_OVER, MEMORY_GAIN, VISUAL_GAIN)
PARAMETERS = (CUE, COHERENCE, *OBSERVER_SETTINGS)

# What turns the model's steps into a person's responses.
STEP = Parameter(
    name="step_duration", symbol="Δt", meaning="seconds per step", default=0.03, low=0.015, high=0.3
)
NON_DECISION = Parameter(
    name="non_decision_time",
    symbol="t_0",
    meaning="non-decision time in seconds",
    default=0.3,
    low=0,
    high=3,
)
WAIT = Parameter(
    name="wait", symbol="t_w", meaning="wait before accumulating", default=0, low=0, high=3
)
LAPSE = Parameter(
    name="lapse", symbol="λ", meaning="lapse share", default=0.02, low=0.002, high=0.5
)
# The SD of the non-decision time, in seconds. It also smooths the simulated likelihood.
NON_DECISION_SD = 0.1
FITTED = (MEMORY_GAIN, VISUAL_GAIN, THRESHOLD, NON_DECISION, WAIT, STEP, CARRY_OVER, LAPSE)

# The diffusion models that the accumulator is compared with.
DRIFT = Parameter(name="drift", symbol="v", meaning="drift", default=0.5, low=-15, high=15)
CUE_DRIFT = Parameter(
    name="cue_drift", symbol="v_c", meaning="drift per unit of cue", default=0, low=-30, high=30
)
BOUND = Parameter(name="bound", symbol="B", meaning="bound", default=1, low=0.3, high=10)
DIFFUSION_FITTED = (DRIFT, CUE_DRIFT, BOUND, NON_DECISION)


def delivered(offered: float | Floats, gain: float) -> Floats:
    """The chance that a sample shows an image, given the chance that cue or stream offers."""
    return np.clip(0.5 + gain * (offered - 0.5), 0, 1)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One condition of the task, and the observer who does it.

    Attributes
    ----------
    congruent
        Whether the target is the cued image.
    carry_over
        The share of the decision variable that survives visual onset.
    memory_gain, visual_gain
        Scale how far memory's samples favour the cued image, and vision's the target. The paper's
        observer has 1 for both.
    """

    cue: float = CUE.default
    coherence: float = COHERENCE.default
    congruent: bool = True
    threshold: float = THRESHOLD.default
    anticipated_coherence: float = ANTICIPATED.default
    retrieval_steps: int = int(RETRIEVAL.default)
    carry_over: float = CARRY_OVER.default
    memory_gain: float = MEMORY_GAIN.default
    visual_gain: float = VISUAL_GAIN.default

    def __post_init__(self) -> None:
        for parameter in PARAMETERS:
            parameter.check(getattr(self, parameter.name))
        # A slider or a link gives 25.0, which cannot index.
        object.__setattr__(self, "retrieval_steps", int(self.retrieval_steps))

    @property
    def steps(self) -> int:
        return self.retrieval_steps + VISION_STEPS

    @property
    def p_memory(self) -> float:
        return float(delivered(self.cue, self.memory_gain))

    @property
    def p_vision(self) -> float:
        """The chance that a visual sample shows the cued image."""
        p_target = float(delivered(self.coherence, self.visual_gain))
        return p_target if self.congruent else 1 - p_target


@dataclass(frozen=True, kw_only=True)
class Observer:
    """What a fit reports. It estimates all but the step duration.

    Attributes
    ----------
    wait
        The part of the non-decision time that comes first. It sets which stretch of the stream
        is sampled, so it matters only where the signal comes and goes.
    """

    memory_gain: float = MEMORY_GAIN.default
    visual_gain: float = VISUAL_GAIN.default
    threshold: float = THRESHOLD.default
    non_decision_time: float = NON_DECISION.default
    wait: float = WAIT.default
    step_duration: float = STEP.default
    carry_over: float = CARRY_OVER.default
    lapse: float = LAPSE.default

    def __post_init__(self) -> None:
        for parameter in FITTED:
            parameter.check(getattr(self, parameter.name))
        if self.wait > self.non_decision_time:
            raise InputError("wait is a part of non_decision_time, and cannot exceed it.")
