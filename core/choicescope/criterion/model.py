"""What a criterion model is, the terms that any may add, and the choice rule that all share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import ClassVar, NamedTuple

import numpy as np

from choicescope.arrays import Floats
from choicescope.criterion.history import MEMORY_SPAN, History
from choicescope.criterion.validation import check_declaration, check_rule
from choicescope.errors import unknown
from choicescope.normal import FAR_TAIL, log_ndtr, ndtr
from choicescope.parameters import BaseModel, Parameter


def _offset(name: str, symbol: str, meaning: str) -> Parameter:
    return Parameter(
        name=name,
        symbol=symbol,
        meaning=meaning,
        default=0.0,
        low=-inf,
        high=inf,
        span=(-1, 1),
        in_stimulus_units=True,
    )


BIAS = _offset("bias", "bias", "shift of the criterion, which favours “small” if positive")
PREVIOUS_CHOICE = _offset("previous_choice", "pull", "pull to repeat the previous choice")
OLDER_CHOICES = _offset("older_choices", "older pull", "pull to repeat older choices")
# The share of that pull at each lag from 2 to 9.
OLDER_SHARES = 0.7 ** np.arange(MEMORY_SPAN - 1)
FEEDBACK = _offset("feedback", "feedback", "more pull after a reward, and less after none")
LAPSE = Parameter(
    name="lapse", symbol="λ", meaning="share of guesses", default=0.0, low=0, high=0.9
)
GUESS_BIAS = Parameter(
    name="guess_bias",
    symbol="guess bias",
    meaning="lean of guesses, from all “small” to all “large”",
    default=0.0,
    low=-1,
    high=1,
)
TERMS = {p.name: p for p in (BIAS, PREVIOUS_CHOICE, OLDER_CHOICES, FEEDBACK, LAPSE, GUESS_BIAS)}
# With the last choice alone, earlier stimuli would stand in for a habit that fades slowly.
CHOICE_TERMS = (PREVIOUS_CHOICE.name, OLDER_CHOICES.name)
# A term that splits another brings that one along.
SPLITS = {FEEDBACK.name: PREVIOUS_CHOICE.name, GUESS_BIAS.name: LAPSE.name}


def chosen_terms(names: Iterable[str]) -> tuple[str, ...]:
    """The terms, and those that they need, in the standard order."""
    chosen = set(names)
    if strangers := chosen - set(TERMS):
        raise unknown("term", min(strangers), TERMS)
    chosen |= {SPLITS[name] for name in chosen if name in SPLITS}
    return tuple(name for name in TERMS if name in chosen)


def lapsed(p: Floats, lapse: Floats | float, lean: Floats | float = 0) -> Floats:
    """The probability of a choice, when a share of the trials are guesses that lean towards it."""
    return lapse * (1 + lean) / 2 + (1 - lapse) * p


class Guesses(NamedTuple):
    """The sign of each trial's choice, and each row's lapse rate and guess bias."""

    sign: Floats
    lapse: Floats
    bias: Floats = np.zeros(1)


def log_probability(z: Floats, guesses: Guesses | None = None) -> Floats:
    """The log-probability of choices whose probits are z."""
    if guesses is None:
        # The first is a third faster, but would underflow in the far tail.
        return np.log(ndtr(z)) if z.min(initial=0) > -FAR_TAIL else log_ndtr(z)
    return np.log(lapsed(ndtr(z), guesses.lapse, guesses.bias * guesses.sign) + 1e-100)


# Stand-ins for 0 and ∞, so that a rule needs no special case at a limit.
TINY, HUGE = 1e-12, 1e12


def finite(parameter: Parameter, value: float, unit: float) -> float:
    """The value, with a stand-in for ∞, and for 0 where that is its lower limit."""
    scale = unit if parameter.in_stimulus_units else 1.0
    return min(max(float(value), (TINY if parameter.low == 0 else -HUGE) * scale), HUGE * scale)


class Belief(NamedTuple):
    """The two normal draws that a choice compares. It is "large" if the measurement is greater.

    Each field is a number or an array that broadcasts to (sets, trials).

    Attributes
    ----------
    measurement, measurement_variance
        The mean and variance of the percept.
    criterion, criterion_variance
        The mean and variance of the criterion.
    """

    measurement: Floats
    measurement_variance: Floats
    criterion: Floats
    criterion_variance: Floats

    @property
    def spread(self) -> Floats:
        """The SD of the difference between the two draws."""
        return np.sqrt(self.measurement_variance + self.criterion_variance)

    @property
    def probit(self) -> Floats:
        """Φ⁻¹ of p(L)."""
        return (self.measurement - self.criterion) / self.spread


def shifts(history: History, terms: Iterable[str]) -> Floats:
    """How far a value of 1 in each term moves the criterion. Shape (terms, trials)."""
    last = history.last_choice
    moves = {
        BIAS.name: 1,
        PREVIOUS_CHOICE.name: -last,
        OLDER_CHOICES.name: -OLDER_SHARES @ history.choices[1:],
        FEEDBACK.name: -last * history.last_outcome,
    }
    rows = [np.full(len(last), moves.get(name, 0), float) for name in terms]
    return np.reshape(rows, (len(rows), len(last)))


def shifted(belief: Belief, history: History, values: Floats, moves: Floats) -> Belief:
    """With the criterion moved by the terms, and with the history's offset and gain.

    The terms' values have shape (sets, terms), and ``moves`` is from `shifts`.
    """
    criterion = belief.criterion
    if history.gain is not None:
        percept = criterion + history.gain * (belief.measurement - criterion)
        belief = belief._replace(measurement=percept)
    if len(moves):
        criterion = criterion + np.dot(values, moves)
    if history.offset is not None:
        criterion = criterion - history.offset * belief.spread
    return Belief(*belief[:2], criterion, belief.criterion_variance)


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model along a sequence. Every array has shape (trials,).

    The criterion is NaN on a trial with no history, where p(L) is a coin toss.
    """

    criterion: Floats
    criterion_sd: Floats
    p_large: Floats

    @property
    def uncertainty(self) -> Floats:
        """0 for a coin toss, and log 0.5 for a sure choice."""
        return np.log(1.5 - np.maximum(self.p_large, 1 - self.p_large))


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(BaseModel):
    """A rule for the criterion, and its parameters. It is checked when it is made.

    Parameters
    ----------
    name, description
        As in tables, and in a few plain words.
    parameters
        In any order. One must be the sensory noise, which is found by trying the rule, and is
        moved to the front.
    rule
        Takes a `History` and the parameters by name, and returns a `Belief`. Each parameter is
        an array of shape (sets, 1), so that one call tries many sets of values.
    held
        Arguments of the rule that this model holds constant.
    grid
        Values from which a fit sets out, by name, where the default spread will not do. One in
        stimulus units is a multiple of the noise, unless it has finite limits or ``bounds``.
    bounds
        Limits of a fit that are narrower than the parameter's own, by name. One in stimulus
        units is a multiple of `History.unit`.
    fitted_as, reported_as
        Where choices cannot tell the parameters apart: the model that is fitted in this one's
        place, and what its parameters then mean.
    own_terms
        Optional terms whose work the model can do by itself.
    colour, marker, rank
        Its look in plots, and its place in lists and legends.

    Attributes
    ----------
    columns
        The spare columns that the rule reads through `History.column`.

    Examples
    --------
    >>> import choicescope as cs
    >>> from choicescope.criterion.memory import SIGMA_STM
    >>> pull = cs.Parameter(name="pull", symbol="w", meaning="pull", default=0, low=-1, high=1)
    >>> def rule(history, pull, sigma_stm):
    ...     return cs.Belief(history.stimulus, sigma_stm**2, -pull * history.choices[1], 0)
    >>> model = cs.Model(
    ...     name="Echo", description="the choice 2 back", parameters=(pull, SIGMA_STM), rule=rule
    ... )
    >>> list(cs.fit(cs.simulate_trials(model), [model], plain=True).subjects["1"].fits)
    ['Echo']
    """

    has_rule: ClassVar[bool] = True

    rule: Callable[..., Belief]
    held: Mapping[Parameter, float] = field(default_factory=dict)
    grid: Mapping[str, Sequence[float]] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    fitted_as: "Model | None" = None
    reported_as: Mapping[Parameter, Parameter] = field(default_factory=dict)
    own_terms: tuple[str, ...] = ()
    rank: int = 100
    columns: tuple[str, ...] = field(default=(), init=False)

    def __post_init__(self) -> None:
        check_declaration(self, TERMS)
        given = {p: p.default for p in self.parameters} | dict(self.held)
        noise, columns = check_rule(self, {p.name: finite(p, v, 1) for p, v in given.items()})
        others = (p for p in self.parameters if p is not noise)
        object.__setattr__(self, "parameters", (noise, *others))
        object.__setattr__(self, "columns", columns)

    @property
    def fitted(self) -> "Model":
        """The form in which the model is fitted."""
        return self.fitted_as or self

    @property
    def reported(self) -> tuple[Parameter, ...]:
        """The parameters that a fit reports."""
        return tuple(self.reported_as.get(p, p) for p in self.fitted.parameters)

    @cached_property
    def search_space(self) -> tuple:
        """Equal for models that differ only in what they hold, so that one search serves all."""
        own = self.fitted
        arguments = frozenset((*own.parameters, *own.held))
        return own.rule, own.parameters[0], arguments, frozenset(own.bounds.items())

    def contains(self, other: "Model") -> bool:
        """Say whether another model is this one with more of its parameters held.

        Parameters
        ----------
        other
            Any model.

        Returns
        -------
        bool
        """
        more_held = self.fitted.held.items() < other.fitted.held.items()
        return more_held and self.search_space == other.search_space

    def predict(self, history: History, values: Mapping[str, float]) -> Prediction:
        """Predict every trial.

        Parameters
        ----------
        history
            From `History.of`, or a fitted subject's ``history``.
        values
            By name. A parameter that is left out has its default. Optional terms count, and
            other models' parameters are ignored.

        Returns
        -------
        Prediction
            The criterion, its SD, p(L) and the uncertainty of each trial.
        """
        remembers = history.remembers
        belief = self._belief(history.take(remembers), values)
        criterion, sd, probit = np.full((3, len(remembers)), np.nan)
        criterion[remembers] = np.ravel(belief.criterion)
        sd[remembers] = np.sqrt(belief.criterion_variance).ravel()
        probit[remembers] = belief.probit.ravel()
        p_large = lapsed(ndtr(probit), values.get(LAPSE.name, 0), values.get(GUESS_BIAS.name, 0))
        return Prediction(criterion, sd, np.where(remembers, p_large, 0.5))

    def log_likelihood(
        self, history: History, choice: Floats, values: Mapping[str, float]
    ) -> float:
        """Sum the log-probability of the choices on the scored trials.

        Parameters
        ----------
        history, values
            As for `predict`.
        choice : (trials,)
            1 for "large", 0 for "small", and NaN where there is none.

        Returns
        -------
        float
        """
        scored = history.scored(choice)
        sign = 2 * choice[scored] - 1
        z = sign * self._belief(history.take(scored), values).probit
        lapse, lean = (np.asarray(values.get(p.name, 0)) for p in (LAPSE, GUESS_BIAS))
        return float(log_probability(z, Guesses(sign, lapse, lean) if lapse else None).sum())

    def _belief(self, history: History, values: Mapping[str, float]) -> Belief:
        """The draws on trials that all have a history. Fields broadcast to (1, trials)."""
        own = {p: p.check(values.get(p.name, p.default)) for p in self.parameters}
        terms = {p: p.check(values[p.name]) for p in TERMS.values() if p.name in values}
        arguments = {
            p.name: np.full((1, 1), finite(p, value, history.unit))
            for p, value in (own | dict(self.held)).items()
        }
        belief = self.rule(history, **arguments)
        sizes = np.array([[finite(p, value, history.unit) for p, value in terms.items()]])
        return shifted(belief, history, sizes, shifts(history, [p.name for p in terms]))
