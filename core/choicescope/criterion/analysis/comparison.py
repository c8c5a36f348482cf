"""Which model to believe: information criteria, likelihood-ratio tests and cross-validation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from choicescope.arrays import Bools, Floats, Ints
from choicescope.batch import Progress, run_batch
from choicescope.criterion.analysis.bootstrap import (
    FEWEST_REPLICATES,
    REPLICATES,
    bootstrap_p,
    null_ratios,
)
from choicescope.criterion.fitting import CriterionFit, Specification, fit_models, resume
from choicescope.criterion.history import History
from choicescope.criterion.memory import SIGMA_STM
from choicescope.criterion.model import BIAS, Belief, Model, chosen_terms
from choicescope.criterion.models import FULL_MODEL
from choicescope.parameters import Parameter, generator
from choicescope.words import listed, stated_p

if TYPE_CHECKING:
    from choicescope.criterion.subject import CriterionSubject

NOISE = replace(SIGMA_STM, name="sigma", symbol="σ", meaning="noise, or 1 / the slope")
WEIGHTS = tuple(
    Parameter(
        name=f"w_{lag}",
        symbol=f"w_{lag}",
        meaning=f"weight in the criterion of the stimulus {lag} back",
        default=0.0,
        low=-inf,
        high=inf,
    )
    for lag in (1, 2, 3)
)


def rule(history: History, sigma: Floats, **weights: Floats) -> Belief:
    criterion = np.hstack([weights[p.name] for p in WEIGHTS]) @ history.back[: len(WEIGHTS)]
    return Belief(history.stimulus, sigma**2, criterion, np.zeros_like(sigma))


REGRESSION = Model(
    name="Probit",
    description="regression on the current and three past stimuli",
    parameters=(NOISE, *WEIGHTS),
    rule=rule,
    grid={p.name: (0,) for p in WEIGHTS},
    colour="#999999",
)


def baseline(fits: Collection[CriterionFit]) -> Specification:
    """The regression with the terms that the fits have. Its intercept is the bias term."""
    terms = chosen_terms([BIAS.name, *(name for fit in fits for name in fit.terms)])
    fixed = {name: value for fit in fits for name, value in fit.fixed.items() if name in terms}
    return Specification((REGRESSION,), terms, fixed)


# A lead in AIC below this decides nothing, and one below the second is weak.
CLOSE, CLEAR = 2, 6
# Two fits whose log-likelihoods differ by less are the same fit.
SAME = 1e-4
MOST_FOLDS = 10
ALPHA = 0.05
NO_PROOF = "A lead over SC is, by itself, no proof that earlier stimuli matter."
AT_CHANCE = "the choices do not rise with the stimulus, so no model explains them"


class RatioTest(NamedTuple):
    statistic: float
    p: float


def likelihood_ratio(subjects: Sequence["CriterionSubject"], seed: int = 0) -> dict[str, RatioTest]:
    """BFW against each model that holds one of its parameters, summed over the subjects."""
    tests, rng = {}, generator(seed)
    replicates = max(REPLICATES // len(subjects), FEWEST_REPLICATES)
    for name in nested([subject.fits for subject in subjects]):
        pairs = [(s.fits[FULL_MODEL], s.fits[name]) for s in subjects]
        statistic = max(2 * sum(a.log_likelihood - b.log_likelihood for a, b in pairs), 0.0)
        ratios = [
            null_ratios(*pair, s.history, s.subject.choice, replicates, rng)
            for pair, s in zip(pairs, subjects, strict=True)
        ]
        tests[name] = RatioTest(statistic, bootstrap_p(statistic, ratios, rng))
    return tests


def nested(observers: Sequence[Mapping[str, CriterionFit]]) -> list[str]:
    """The models that are BFW with one more of its parameters held."""
    if FULL_MODEL not in observers[0]:
        return []
    return [n for n in observers[0] if all(_one_more(f[FULL_MODEL], f[n]) for f in observers)]


def _one_more(full: CriterionFit, special: CriterionFit) -> bool:
    return (
        full.model.contains(special.model)
        and len(full.parameters) == len(special.parameters) + 1
        and full.fixed == special.fixed
        and full.terms == special.terms
    )


def criteria(
    observers: Sequence[Mapping[str, CriterionFit]],
    tests: Mapping[str, RatioTest],
    baselines: Sequence[CriterionFit] = (),
) -> pd.DataFrame:
    """A row per model, summed over the observers, and one for their baselines if given."""
    by_model = {name: [fits[name] for fits in observers] for name in observers[0]}
    rows = by_model | {fit.model.name: list(baselines) for fit in baselines[:1]}
    table = pd.DataFrame({"model": list(rows)})
    for column in ("free", "log_likelihood", "aic", "bic"):
        table[column] = [sum(getattr(fit, column) for fit in fits) for fits in rows.values()]
    for column in ("aic", "bic"):
        table[f"delta_{column}"] = table[column] - table[column][: len(by_model)].min()
    table[list(RatioTest._fields)] = [tests.get(name, (np.nan, np.nan)) for name in rows]
    return table


def verdict(fits: Mapping[str, CriterionFit]) -> str:
    """Which model wins one subject by AIC, as a clause that can end a sentence."""
    best, rivals, reduced = _ranked([fits])
    if fits[best].at_chance:
        return AT_CHANCE
    leads = {name: fits[name].aic - fits[best].aic for name in rivals}
    if not leads:
        return f"{best} fits best{reduced}" if reduced else f"only {best} was fitted"
    if close := [name for name, lead in leads.items() if lead < CLOSE]:
        behind = [name for name in leads if name not in close]
        rest = f", while {behind[0]} is {leads[behind[0]]:.1f} behind" if behind else ""
        return f"we cannot tell {best} from {listed(close, 'or')}: they lie within 2 AIC{rest}"
    second, lead = next(iter(leads.items()))
    weak = ", which is weak evidence" if lead < CLEAR else ""
    return f"{best} fits best, {lead:.1f} AIC ahead of {second}{weak}{reduced}"


class Ranking(NamedTuple):
    """The model with the lowest summed AIC, and how its lead holds up over subjects.

    Attributes
    ----------
    p
        By rival: a paired t-test of the lead, with the subjects as a sample.
    wins
        By rival: the number of subjects in whom the leader has the lower AIC.
    winner
        The leader, if it beats every rival clearly and in most subjects. Otherwise None.
    """

    leader: str
    p: dict[str, float]
    wins: dict[str, int]
    winner: str | None
    clause: str


def ranking(observers: Sequence[Mapping[str, CriterionFit]]) -> Ranking:
    """A sum alone would let a few subjects decide."""
    best, rivals, reduced = _ranked(observers)
    p, wins, n = {}, {}, len(observers)
    for name in rivals:
        leads = np.array([fits[name].aic - fits[best].aic for fits in observers])
        error = max(leads.std(ddof=1) / np.sqrt(n), SAME) if n > 1 else inf
        p[name] = float(2 * stdtr(max(n - 1, 1), -leads.mean() / error))
        wins[name] = int(np.count_nonzero(leads > 0))
    doubtful = [name for name in rivals if p[name] >= ALPHA or 2 * wins[name] <= n]
    if all(fits[best].at_chance for fits in observers):
        return Ranking(best, p, wins, None, AT_CHANCE)
    if not rivals:
        clause = f"{best} fits best{reduced}" if reduced else f"only {best} was fitted"
        return Ranking(best, p, wins, best, clause)
    closest = max(doubtful or rivals, key=lambda name: p[name])
    evidence = (
        f"it beats {closest} in {wins[closest]} of {n} subjects; a t-test of its mean lead gives "
        f"{stated_p(p[closest])}"
    )
    if doubtful:
        unsure = f"{best} leads in summed AIC, but not surely over {listed(doubtful, 'or')}"
        return Ranking(best, p, wins, None, f"no model is a sure winner: {unsure} ({evidence})")
    return Ranking(best, p, wins, best, f"{best} fits best ({evidence}){reduced}")


def _ranked(observers: Sequence[Mapping[str, CriterionFit]]) -> tuple[str, list[str], str]:
    """The best model by summed AIC, its rivals in order, and a clause on those that are none."""
    best, *others = sorted(observers[0], key=lambda name: sum(f[name].aic for f in observers))
    # A larger model that has turned into the winner is no rival.
    twins = [name for name in others if all(_reduces(f[name], f[best]) for f in observers)]
    verb = "reduces" if len(twins) == 1 else "reduce"
    reduced = f"; {listed(twins)} {verb} to {best}" if twins else ""
    return best, [name for name in others if name not in twins], reduced


def _reduces(larger: CriterionFit, smaller: CriterionFit) -> bool:
    same = abs(larger.log_likelihood - smaller.log_likelihood) < SAME
    return same and larger.model.contains(smaller.model)


def folds(run: Ints, scored: Bools) -> Ints:
    """Each scored trial's fold, and −1 for the rest.

    A fold is a run, or every tenth run where there are more. A single run is cut into fifths.
    """
    fold, rank = np.full(len(run), -1), np.unique(run[scored], return_inverse=True)[1]
    fold[scored] = rank % MOST_FOLDS if rank.any() else np.arange(len(rank)) * 5 // len(rank)
    return fold


def cross_validate(
    fits: Sequence[CriterionFit],
    history: History,
    choice: Floats,
    run: Ints,
    progress: Progress | None = None,
) -> dict[str, float]:
    """Each model's log-likelihood, with every fold predicted by a fit to the others."""
    fixed = {name: value for fit in fits for name, value in fit.fixed.items()}
    specifications = [
        Specification(tuple(fit.model for fit in fits if fit.terms == terms), terms, fixed)
        for terms in {fit.terms for fit in fits}
    ]
    fold = folds(run, history.scored(choice))
    work = partial(_held_out, specifications, history, choice)
    scores = run_batch(work, [fold == k for k in range(fold.max() + 1)], progress=progress)
    return {name: sum(score[name] for score in scores) for name in scores[0]}


def _held_out(
    specifications: Sequence[Specification], history: History, choice: Floats, test: Bools
) -> dict[str, float]:
    scores = {}
    for specification in specifications:
        for name, fit in fit_models(specification, history, np.where(test, np.nan, choice)).items():
            likelihood, point, fixed = resume(fit, history, np.where(test, choice, np.nan))
            scores[name] = float(likelihood(point, fixed)[0])
    return scores
