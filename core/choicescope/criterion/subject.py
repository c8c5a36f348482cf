"""One subject's fits, and every analysis that rests on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from choicescope.arrays import Bools, Floats
from choicescope.batch import Progress, run_batch
from choicescope.criterion.analysis import comparison
from choicescope.criterion.analysis.calibration import CALIBRATION_BINS, calibration, psychometric
from choicescope.criterion.analysis.comparison import REGRESSION, baseline
from choicescope.criterion.analysis.diagnostics import (
    Diagnostics,
    PermutationTest,
    permutation_test,
)
from choicescope.criterion.analysis.history_regression import HistoryEffects, history_regression
from choicescope.criterion.fitting import CriterionFit, Specification, fit_models
from choicescope.criterion.fitting.added_terms import Check, check, fair_fits, in_words
from choicescope.criterion.fitting.intervals import (
    Surface,
    determined,
    likelihood_surface,
    profile_intervals,
)
from choicescope.criterion.history import History, history_of
from choicescope.criterion.model import (
    CHOICE_TERMS,
    FEEDBACK,
    TERMS,
    Model,
    Prediction,
    chosen_terms,
)
from choicescope.criterion.models import FULL_MODEL, att, is_built_in
from choicescope.criterion.validation import column_problem
from choicescope.errors import InputError, unknown
from choicescope.results import SubjectResult
from choicescope.trials import Subject
from choicescope.words import sentence

FEWEST_TRIALS = 10
# An RT this many interquartile ranges above the upper quartile is a break, not a decision.
WILD_RT = 6
SAVED_COLUMNS = ("run", "stimulus", "choice", "rt", "rewarded", "unscored_choice")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CriterionSubject(SubjectResult[CriterionFit]):
    """One subject's fits of the criterion models, and the analyses that rest on them.

    Attributes
    ----------
    subject
        The trials, as arrays.
    check
        What the subject shows that the models as named leave out.
    plain
        Whether the fits leave it out too. If not, they have the terms in ``check.terms``.
    """

    subject: Subject
    check: Check
    plain: bool
    _effects: HistoryEffects | None = None

    @cached_property
    def effects(self) -> HistoryEffects:
        """What the past does to this subject, from the history regression."""
        return self._effects or history_regression(history_of(self.subject), self.subject.choice)

    @cached_property
    def history(self) -> History:
        """What the models know of each trial, with any drift and learning that they allow for."""
        history, offsets = history_of(self.subject), self.check.offsets
        return _with_offsets(history, self.effects, offsets) if offsets else history

    @cached_property
    def scored(self) -> Bools:
        """The trials that count in the likelihood."""
        return self.history.scored(self.subject.choice)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """p(L) by history and lag part-correlations, for the choices or any prediction."""
        return Diagnostics(self.history, self.scored)

    @cached_property
    def usable_rt(self) -> Floats:
        """The RTs, with NaN for a wild one: 0 or less, or far beyond the upper quartile."""
        rt = np.where(np.isfinite(self.subject.rt) & (self.subject.rt > 0), self.subject.rt, np.nan)
        if np.isnan(rt).all():
            return rt
        lower, upper = np.nanquantile(rt, [0.25, 0.75])
        # The second limit is for a coarse clock, on which both quartiles may be the same.
        return np.where(rt > max(upper + WILD_RT * (upper - lower), 2 * upper), np.nan, rt)

    @property
    def added_terms(self) -> tuple[str, ...]:
        """The terms that the fits have because the subject needs them."""
        return () if self.plain else self.check.terms

    @property
    def allowed_for(self) -> tuple[str, ...]:
        """All that makes the fits fair: the added terms, and any drift or learning."""
        return *self.added_terms, *self.check.offsets

    @property
    def specification(self) -> Specification:
        """The models, terms and fixed values that were asked for."""
        fits = [fit for name, fit in self.fits.items() if name not in self.check.models]
        terms = {name for fit in fits for name in fit.terms} - set(self.added_terms)
        fixed = {name: value for fit in fits for name, value in fit.fixed.items()}
        return Specification(tuple(fit.model for fit in fits), chosen_terms(terms), fixed)

    @property
    def counts(self) -> dict[str, int]:
        """The trials, and those answered, answered "large" and scored."""
        choice = self.subject.choice
        return {
            "trials": len(choice),
            "answered": int(np.isfinite(choice).sum()),
            "large": int(np.nansum(choice)),
            "scored": int(self.scored.sum()),
        }

    @property
    def at_chance(self) -> bool:
        """Whether the choices fail to rise with the stimulus, so that "large" may be mistaken."""
        return self.fits[self.best].at_chance

    @property
    def verdict(self) -> str:
        """What the past does to the subject, and then which model describes it best by AIC."""
        ranking = comparison.verdict(self.fits)
        if self.at_chance or (self.plain and not self.check.flagged):
            return sentence(ranking)
        if self.plain:
            shown = f"{in_words(self.check.flagged)}, which this subject shows"
            return f"{sentence(ranking)} These plain fits leave out {shown}."
        allowing = f"allowing for {in_words(self.allowed_for)}, " if self.allowed_for else ""
        return f"{self.effects.summary} {sentence(allowing + ranking)}{self._reservation()}"

    def _reservation(self) -> str:
        """Why the winner should not be believed, if it should not."""
        best = self.fits[self.best]
        if (lead := best.aic - self.regression.aic) > comparison.CLEAR and len(self.fits) > 1:
            by = f"by {lead:.1f} AIC, so none is complete"
            return f" But the baseline regression beats every model, {by}."
        static = self.fits.get("SC", best)
        leads = static.aic - best.aic >= comparison.CLOSE and is_built_in(best.model)
        if leads and not self.effects.stimulus.found:
            return f" {comparison.NO_PROOF}"
        modelled = "attraction" if self.best == att.MODEL.name else "repulsion"
        if leads and modelled != self.effects.stimulus.finding:
            return f" But {self.best} is a model of {modelled}, so do not trust its lead."
        return ""

    def fair(self) -> Self:
        if not self.plain:
            return self
        if self.check.fits:
            check = replace(self.check, fits={})
            fair = replace(self, fits=self.check.fits, check=check, plain=False)
        else:
            fits, check = _fair(self.specification, self.subject, self.history, self.effects)
            fair = replace(self, fits=fits, check=check, plain=False, _effects=self.effects)
        return fair.with_intervals() if self._has_intervals else fair

    @property
    def _has_intervals(self) -> bool:
        return any(fit.intervals for fit in self.fits.values())

    def _joined_by(self, model: Model) -> Self:
        """With a model that joined another subject's comparison, so that the group can sum it."""
        if model.name in self.fits:
            return self
        wanted = replace(self.specification, models=(model,))
        fits = self.fits | fair_fits(wanted, self.added_terms, self.history, self.subject.choice)
        joined = replace(self, fits=fits, check=replace(self.check, models=(model.name,)))
        return joined.with_intervals() if self._has_intervals else joined

    def _given(self, terms: Iterable[str]) -> Self:
        """With terms that the subject's group needs."""
        asked = self.specification
        more = [name for name in terms if name not in (*asked.terms, *self.added_terms)]
        if not more:
            return self
        check = replace(self.check, terms=(*self.added_terms, *more))
        every = replace(asked, models=tuple(fit.model for fit in self.fits.values()))
        fits = fair_fits(every, check.terms, self.history, self.subject.choice)
        refitted = replace(self, fits=fits, check=check, _effects=self.effects)
        return refitted.with_intervals() if self._has_intervals else refitted

    def with_intervals(self, progress: Progress | None = None) -> Self:
        fits = run_batch(self._with_intervals, list(self.fits.values()), progress=progress)
        return replace(self, fits=dict(zip(self.fits, fits, strict=True)))

    def _with_intervals(self, fit: CriterionFit) -> CriterionFit:
        if fit.intervals or not fit.model.has_rule:
            return fit
        return replace(fit, intervals=profile_intervals(fit, self.history, self.subject.choice))

    def _refitted(
        self, history: History, choice: Floats, terms: Iterable[str] = ()
    ) -> CriterionFit:
        """BFW on some of the choices, with this subject's terms and any more."""
        asked = self.specification
        fixed = {name: value for name, value in asked.fixed.items() if name in TERMS}
        wanted = Specification.of(FULL_MODEL, [*asked.terms, *self.added_terms, *terms], fixed)
        return fit_models(wanted, history, choice)[FULL_MODEL]

    def prediction(self, model: str) -> Prediction:
        """Predict every trial from a fit.

        Parameters
        ----------
        model
            The name of a fitted model.

        Returns
        -------
        Prediction
            The arrays ``criterion``, ``criterion_sd``, ``p_large`` and ``uncertainty``.
        """
        fit = self.fit(model)
        return fit.saved_prediction or fit.model.predict(self.history, fit.values)

    def log_likelihood(self, model: str, values: Mapping[str, float] | None = None) -> float:
        """Score the subject's choices at any values of a fitted model's parameters.

        Parameters
        ----------
        model
            The name of a fitted model.
        values
            By name. A parameter or term that is left out keeps its fitted value.

        Returns
        -------
        float

        Examples
        --------
        >>> import choicescope as cs
        >>> subject = cs.fit(cs.simulate_trials()).subjects["1"]
        >>> subject.log_likelihood("BFW", {"r": 0.5}) < subject.log_likelihood("BFW")
        True
        """
        fit, values = self.fit(model), values or {}
        if strangers := set(values) - {*fit.values, *TERMS}:
            raise unknown(f"{model} parameter", min(strangers), fit.values)
        return fit.model.log_likelihood(self.history, self.subject.choice, {**fit.values, **values})

    def z_uncertainty(self, model: str) -> Floats:
        """Z-score a fit's uncertainty over the scored trials, as a regressor for any signal.

        Parameters
        ----------
        model
            The name of a fitted model.

        Returns
        -------
        ndarray of shape (trials,)
            NaN on a trial that is not scored, and 0 throughout if the uncertainty is constant.
        """
        z = np.full(len(self.scored), np.nan)
        u = self.prediction(model).uncertainty[self.scored]
        z[self.scored] = (u - u.mean()) / u.std(ddof=1) if u.std() > 1e-9 else 0
        return z

    def determined(self, model: str) -> list[str]:
        """Say what the choices do and do not determine.

        Parameters
        ----------
        model
            The name of a fitted model.

        Returns
        -------
        list of str
            A sentence per free parameter, from its 95% interval.
        """
        return list(determined(self._with_intervals(self.fit(model)), self.history.unit))

    def surface(self, steps: int = 25, progress: Progress | None = None) -> Surface:
        """Map BFW's log-likelihood over σ_LTC × r, with all else at its best.

        Parameters
        ----------
        steps
            The number of values along each axis.
        progress
            Called with the steps done and their total.

        Returns
        -------
        Surface
            ``sigma_ltc``, ``r``, and the ``loss`` in log-likelihood at each pair.
        """
        fit = self.fit(FULL_MODEL)
        return likelihood_surface(fit, self.history, self.subject.choice, steps, progress)

    def psychometric(self) -> pd.DataFrame:
        """Tabulate the share of "large" by stimulus, observed and under each model.

        Returns
        -------
        DataFrame
            Columns: stimulus, one per model, trials, observed, and its 95% interval low to high.
        """
        p_large = {name: self.prediction(name).p_large[self.scored] for name in self.fits}
        stimulus, choice = self.subject.stimulus[self.scored], self.subject.choice[self.scored]
        return psychometric(stimulus, choice, p_large)

    def calibration(self, model: str, bins: int = CALIBRATION_BINS) -> pd.DataFrame:
        """Tabulate the share of "large" against a model's prediction.

        Parameters
        ----------
        model
            The name of a fitted model.
        bins
            The number of bins of equal count.

        Returns
        -------
        DataFrame
            Columns: predicted, trials, observed, and its 95% interval low to high.
        """
        p_large = self.prediction(model).p_large[self.scored]
        return calibration(self.subject.choice[self.scored], p_large, bins)

    def permutation_test(
        self, shuffles: int = 1999, seed: int = 0, progress: Progress | None = None
    ) -> PermutationTest:
        """Test whether choices are independent of earlier stimuli, given the current one.

        Earlier choices, drift and learning make them dependent too. `effects` tells these apart.

        Parameters
        ----------
        shuffles, seed
            How often to shuffle the choices, and from which random seed.
        progress
            Called with the steps done and their total.

        Returns
        -------
        PermutationTest
            The ``statistic``, its ``p``, its values in the shuffles, and a ``summary``.
        """
        if shuffles < 1:
            raise InputError("A permutation test needs at least 1 shuffle.")
        stimulus, choice = self.subject.stimulus[self.scored], self.subject.choice[self.scored]
        return permutation_test(self.diagnostics, stimulus, choice, shuffles, seed, progress)

    @cached_property
    def regression(self) -> CriterionFit:
        """The probit regression that serves as a baseline."""
        wanted = baseline(self.fits.values())
        return fit_models(wanted, self.history, self.subject.choice)[REGRESSION.name]

    def comparison(
        self, cross_validate: bool = False, progress: Progress | None = None
    ) -> pd.DataFrame:
        """Compare the models with each other and with the regression.

        Parameters
        ----------
        cross_validate
            Whether to add each model's log-likelihood on held-out runs.
        progress
            Called with the steps done and their total.

        Returns
        -------
        DataFrame
            Columns: model, free, log_likelihood, aic, bic, delta_aic and delta_bic (from the best
            model), statistic and p (of the test against BFW) and, if asked for, cross_validated.
        """
        tests = comparison.likelihood_ratio([self])
        table = comparison.criteria([self.fits], tests, [self.regression])
        if cross_validate:
            fits, subject = [*self.fits.values(), self.regression], self.subject
            scores = comparison.cross_validate(
                fits, self.history, subject.choice, subject.run, progress
            )
            table["cross_validated"] = table["model"].map(scores)
        return table

    def trial_table(self) -> pd.DataFrame:
        subject, tables = self.subject, []
        shared = {name: getattr(subject, name) for name in ("run", "stimulus", "choice", "rt")}
        for name in (name for name, fit in self.fits.items() if fit.can_predict):
            prediction = self.prediction(name)
            columns = {
                "subject": subject.name,
                "model": name,
                "trial": 1 + np.arange(len(subject.run)),
                **shared,
                "scored": self.scored,
                **vars(prediction),
                "uncertainty": prediction.uncertainty,
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def _records(self) -> list[dict[str, object]]:
        flagged = " ".join([*self.check.flagged, *self.check.offsets])
        return [row | {"flagged": flagged} for row in super()._records()]

    def _entry(self, trials: bool) -> dict[str, Any]:
        subject, check, entry = self.subject, self.check, super()._entry(trials)
        entry["part_correlations"] = self.diagnostics.part_correlations(subject.choice)
        refits = {name: fit._entry() for name, fit in check.fits.items()}
        entry["check"] = vars(check) | {"fits": refits}
        entry["history"] = self.effects._entry(trials)
        if trials:
            columns = {name: getattr(subject, name) for name in SAVED_COLUMNS}
            entry["data"] = {name: v for name, v in columns.items() if not np.isnan(v).all()}
            if subject.extras:
                entry["extras"] = subject.extras
            # JSON cannot hold the rule of a user's model, so it holds what the rule predicts.
            for name, fit in self.fits.items():
                if fit.can_predict and not is_built_in(fit.model):
                    entry["fits"][name]["prediction"] = vars(self.prediction(name))
        return entry


def fit_subject(
    specification: Specification, subject: Subject, plain: bool
) -> CriterionSubject | str:
    """The subject's result, or the reason why there can be none."""
    history = history_of(subject)
    if reason := unusable(subject, history, specification):
        return reason
    effects = None if plain else history_regression(history, subject.choice)
    if effects:
        fits, found = _fair(specification, subject, history, effects)
    else:
        fits = fit_models(specification, history, subject.choice)
        found = check(specification, fits, history, subject.choice)
    return CriterionSubject(
        name=subject.name, subject=subject, fits=fits, check=found, plain=plain, _effects=effects
    )


def _fair(
    asked: Specification, subject: Subject, history: History, effects: HistoryEffects
) -> tuple[dict[str, CriterionFit], Check]:
    """Give every model what the regression found, and then any bias or lapses that are left."""
    shown = {"drift": effects.drift, "learning": effects.learning != "none"}
    offsets = tuple(name for name, found in shown.items() if found)
    history, choice = _with_offsets(history, effects, offsets), subject.choice
    needed = CHOICE_TERMS if effects.choice.seen else ()
    flagged = {name: effects.choice.p for name in needed if name not in asked.terms}
    fits = fair_fits(asked, flagged, history, choice)
    found = check(asked, fits, history, choice)
    terms = (*found.terms, *flagged)
    if found.terms:
        fits = fair_fits(asked, terms, history, choice)
    joining = {}
    if effects.stimulus.finding == "attraction" and len(fits) > 1 and att.MODEL.name not in fits:
        joining = fair_fits(replace(asked, models=(att.MODEL,)), terms, history, choice)
    return fits | joining, Check(found.flagged | flagged, terms, offsets, tuple(joining))


def _with_offsets(history: History, effects: HistoryEffects, offsets: tuple[str, ...]) -> History:
    return replace(
        history,
        offset=effects.course.drift if "drift" in offsets else None,
        gain=effects.course.gain if "learning" in offsets else None,
    )


def unusable(subject: Subject, history: History, specification: Specification) -> str | None:
    scored = history.scored(subject.choice)
    if scored.sum() < FEWEST_TRIALS:
        return (
            f"Only {scored.sum()} of {len(scored)} trials can be scored, and a fit needs "
            f"{FEWEST_TRIALS}. A trial needs a stimulus, a choice and an earlier trial in its run."
        )
    if np.ptp(subject.choice[scored]) == 0:
        return "Every scored choice is the same, so there is no criterion to find."
    if np.ptp(subject.stimulus[scored]) == 0:
        return "Every scored stimulus is the same, so the noise cannot be measured."
    if FEEDBACK.name in specification.terms and not history.last_outcome[scored].any():
        return "The feedback term needs to know which trials were rewarded. Add a rewarded column."
    misfits = (column_problem(m, history.take(scored)) for m in specification.models if m.columns)
    return next(filter(None, misfits), None)
