"""A model can win by standing in for a side bias or lapses. So every model is given those terms."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, chdtri

from choicescope.arrays import Floats
from choicescope.criterion.fitting import CriterionFit, Specification, fit_models, resume
from choicescope.criterion.fitting.optimiser import maximise, with_more_lapses
from choicescope.criterion.history import History
from choicescope.criterion.model import BIAS, CHOICE_TERMS, GUESS_BIAS, LAPSE, chosen_terms
from choicescope.words import listed

WORDS = {
    BIAS.name: "a side bias",
    LAPSE.name: "lapses",
    GUESS_BIAS.name: "one-sided guesses",
    **dict.fromkeys(CHOICE_TERMS, "earlier choices"),
    "drift": "drift",
    "learning": "changing sensitivity",
}
# The terms that are found by trying them. The history regression finds the rest.
TRIED = (BIAS.name, LAPSE.name, GUESS_BIAS.name)
# What a term must gain in log-likelihood: that of p = 0.01 in a likelihood-ratio test.
PRICE = float(chdtri(1, 0.01)) / 2
# A rough fit of all the terms together that gains less than this ends the check.
WORTH_A_LOOK = PRICE - 0.5
# The check needs log-likelihoods only to about this, and lapses make ridges that are slow going.
ROUGH = 0.05


@dataclass(frozen=True, eq=False)
class Check:
    """What the subject clearly shows, beyond the terms that were asked for.

    Attributes
    ----------
    flagged
        The p-value of each term that the choices call for.
    terms
        The terms that fair fits add: those flagged, any that one model has built in, and any that
        the subject's group needs.
    offsets
        Which of "drift" and "learning" fair fits take over from the history regression.
    models
        Those that have joined the comparison, as ATT does where there is attraction.
    fits
        The fair fits that JSON from release 0.1 holds beside its plain ones. Otherwise empty.
    """

    flagged: dict[str, float] = field(default_factory=dict)
    terms: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    fits: dict[str, CriterionFit] = field(default_factory=dict)


def in_words(terms: Collection[str], last: str = "and") -> str:
    return listed(dict.fromkeys(words for name, words in WORDS.items() if name in terms), last)


def check(
    specification: Specification, fits: Mapping[str, CriterionFit], history: History, choice: Floats
) -> Check:
    """Find the terms that a fair comparison of these fits still needs."""
    missing = [name for name in TRIED if name not in specification.terms]
    p_values: dict[str, float] = {}
    for fit in fits.values():
        if missing and not any(other.model.contains(fit.model) for other in fits.values()):
            for name, p in _test(fit, missing, history, choice).items():
                p_values[name] = min(p, p_values.get(name, 1))
    flagged = {name: p_values[name] for name in missing if name in p_values}
    built_in = {name for fit in fits.values() for name in fit.model.own_terms if len(fits) > 1}
    terms = tuple(name for name in missing if name in flagged or name in built_in)
    return Check(flagged, terms)


def fair_fits(
    specification: Specification, terms: Collection[str], history: History, choice: Floats
) -> dict[str, CriterionFit]:
    """Every model with the terms added, except those whose work it can do by itself."""
    fair: dict[str, CriterionFit] = {}
    for own in {model.own_terms for model in specification.models}:
        models = tuple(model for model in specification.models if model.own_terms == own)
        more = chosen_terms({*specification.terms, *(set(terms) - set(own))})
        fair |= fit_models(replace(specification, models=models, terms=more), history, choice)
    return {model.name: fair[model.name] for model in specification.models}


def _test(
    fit: CriterionFit, missing: list[str], history: History, choice: Floats
) -> dict[str, float]:
    """The terms with the best penalised log-likelihood, and the p-value of dropping each."""
    likelihood, point, fixed = resume(fit, history, choice, missing)
    space, lapse = likelihood.space, likelihood.space.names.index(LAPSE.name)
    starts = np.vstack([point, with_more_lapses(space, point)])
    starts[0, lapse] = max(starts[0, lapse], 0.01)
    ends, logliks = maximise(likelihood, starts, fixed.repeat(2, axis=0), ROUGH)
    if logliks.max() < fit.log_likelihood + WORTH_A_LOOK:
        return {}

    def whole(terms: Collection[str]) -> tuple[str, ...]:
        """Without lapses there are no guesses to be biased."""
        lapses = LAPSE.name in {*terms, *fit.terms}
        return tuple(name for name in terms if lapses or name != GUESS_BIAS.name)

    sets = sorted({whole(terms) for k in (1, 2, 3) for terms in combinations(missing, k)} - {()})
    rows = np.fmax(fixed, [space.row(dict.fromkeys({*missing} - {*terms}, 0)) for terms in sets])
    starts = np.tile([starts[0], ends[logliks.argmax()]], (len(sets), 1))
    logliks = maximise(likelihood, starts, rows.repeat(2, axis=0), ROUGH)[1]
    best = {(): fit.log_likelihood} | dict(
        zip(sets, logliks.reshape(-1, 2).max(axis=1), strict=True)
    )
    chosen = max(best, key=lambda terms: best[terms] - PRICE * len(terms))
    p_values = {}
    for name in chosen:
        rest = whole([other for other in chosen if other != name])
        p_values[name] = float(chdtrc(len(chosen) - len(rest), 2 * (best[chosen] - best[rest])))
    return p_values
