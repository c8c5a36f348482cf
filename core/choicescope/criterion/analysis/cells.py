"""A subject's trials at each level of a condition, with the history running through all of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from choicescope.arrays import Floats, Ints
from choicescope.criterion.analysis.history_regression import HistoryEffects, history_regression
from choicescope.criterion.fitting import CriterionFit, Specification
from choicescope.criterion.fitting.added_terms import check
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.model import CHOICE_TERMS
from choicescope.criterion.subject import CriterionSubject, unusable

# With fewer scored trials, the history regression has about as many weights as choices.
FEWEST_TRIALS = 30


class Cell(NamedTuple):
    """One subject at one level. ``trials`` holds the scored stimuli, choices and BFW's p(L)."""

    subject: str
    level: str
    fit: CriterionFit
    effects: HistoryEffects
    likelihood: Polynomials
    trials: Floats


def cells_of(subject: CriterionSubject, codes: Ints, levels: Sequence[str]) -> list[Cell]:
    """The levels at which the subject can be fitted. ``codes`` is each trial's place in them."""
    # An estimate of learning would take up a difference between early and late sessions.
    history, choices = replace(subject.history, gain=None), {}
    for code, level in enumerate(levels):
        own = replace(
            subject.subject, choice=np.where(codes == code, subject.subject.choice, np.nan)
        )
        enough = history.scored(own.choice).sum() >= FEWEST_TRIALS
        if enough and not unusable(own, history, Specification((), subject.specification.terms)):
            choices[level] = own.choice
    effects = {level: history_regression(history, choice) for level, choice in choices.items()}
    fits = {level: subject._refitted(history, choice) for level, choice in choices.items()}

    # Opposite biases at two levels cancel in the whole. What any level needs, all get.
    more: set[str] = set()
    for level, fit in fits.items() if len(fits) > 1 and not subject.plain else ():
        asked = Specification((fit.model,), fit.terms)
        more.update(check(asked, {level: fit}, history, choices[level]).terms)
        if effects[level].choice.seen:
            more.update(set(CHOICE_TERMS) - set(fit.terms))

    cells = []
    for level, choice in choices.items():
        fit = subject._refitted(history, choice, more) if more else fits[level]
        trials = np.array(
            [history.stimulus, choice, fit.model.predict(history, fit.values).p_large]
        )
        likelihood, scored = Polynomials.of(fit, history, choice), history.scored(choice)
        cells.append(Cell(subject.name, level, fit, effects[level], likelihood, trials[:, scored]))
    return cells
