"""A group of observers: the summaries behind the thesis's Figures 2, 3 and 4."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from choicescope.arrays import Floats, ratio
from choicescope.criterion.analysis import comparison
from choicescope.criterion.analysis.comparison import Ranking, RatioTest
from choicescope.criterion.analysis.diagnostics import LEVELS, Diagnostics
from choicescope.criterion.analysis.history_regression import FINDINGS, HistoryEffects
from choicescope.criterion.analysis.mean_history import (
    group_summary,
    has_habit,
    mean_effect,
    mean_weights,
)
from choicescope.criterion.fitting import CriterionFit
from choicescope.criterion.fitting.added_terms import in_words
from choicescope.criterion.history import LAGS
from choicescope.criterion.model import CHOICE_TERMS
from choicescope.criterion.models import MODELS, is_built_in
from choicescope.criterion.subject import CriterionSubject
from choicescope.export import html
from choicescope.mixed_model import MixedFit, Sums, mixed_model
from choicescope.results import Group
from choicescope.words import counted, sentence

OBSERVED = "observed"


def mean_and_sem(values: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, less missing values. NaN where too few are left."""
    n = np.isfinite(values).sum(axis=0)
    mean = ratio(np.nansum(values, axis=0), n)
    return mean, np.sqrt(ratio(np.nansum((values - mean) ** 2, axis=0), n * (n - 1)))


class CriterionGroup(Group[CriterionSubject]):
    """Summaries over subjects. A table's ``source`` is "observed" or the name of a model."""

    @property
    def _fits(self) -> list[dict[str, CriterionFit]]:
        return [result.fits for result in self.subjects.values()]

    @property
    def flagged(self) -> list[str]:
        """The subjects who clearly show something that the models as named leave out."""
        return [name for name, r in self.subjects.items() if r.check.flagged or r.check.offsets]

    @classmethod
    def _aligned(cls, subjects: dict[str, CriterionSubject]) -> dict[str, CriterionSubject]:
        """A model that has joined one subject's comparison joins everyone's."""
        for name in {name for subject in subjects.values() for name in subject.check.models}:
            subjects = {key: subject._joined_by(MODELS[name]) for key, subject in subjects.items()}
        return subjects

    @classmethod
    def _completed(cls, subjects: dict[str, CriterionSubject]) -> dict[str, CriterionSubject]:
        """A habit that is too weak to show one by one would add up to a lead for ATT or BLW."""
        effects = [subject.effects for subject in subjects.values() if not subject.plain]
        if len(effects) > 1 and has_habit(effects):
            subjects = {key: subject._given(CHOICE_TERMS) for key, subject in subjects.items()}
        return cls._aligned(subjects)

    @cached_property
    def ranking(self) -> Ranking:
        """The model with the lowest summed AIC, and whether its lead holds up over subjects."""
        return comparison.ranking(self._fits)

    @property
    def verdict(self) -> str:
        """What the past does to the group, and which model describes it, if one surely does."""
        results = list(self.subjects.values())
        if not results[0].plain:
            ranking = sentence(self.ranking.clause)
            return f"{group_summary(self._effects)} {ranking}{self._reservation()}"
        words = sentence(f"over {counted(len(results), 'subject')}, {self.ranking.clause}")
        if left_out := [result.check.flagged for result in results if result.check.flagged]:
            shown = in_words({name for names in left_out for name in names}, "or")
            words += f" These plain fits leave out {shown}, seen in {len(left_out)}."
        return words

    def _reservation(self) -> str:
        """A model of stimulus history can win on habits that are too weak to show one by one."""
        fits, winner = self._fits[0], self.ranking.winner
        beats_sc = winner and "SC" in self.ranking.p and is_built_in(fits[winner].model)
        if beats_sc and mean_effect("stimulus", self._effects).finding == "none":
            return f" {comparison.NO_PROOF}"
        return ""

    @property
    def _effects(self) -> list[HistoryEffects]:
        return [result.effects for result in self.subjects.values()]

    def history_weights(self) -> pd.DataFrame:
        """Average the weights of earlier stimuli and choices over subjects.

        Returns
        -------
        DataFrame
            Columns: source ("stimulus" or "choice"), lag, weight, and its 95% interval low to high.
        """
        return mean_weights(self._effects)

    def _subject_weights(self) -> list[dict[str, Any]]:
        subjects = self.subjects.values()
        return [{"subject": s.name} | row for s in subjects for row in s.effects._weights()]

    def on_uncertainty(
        self, signals: Iterable[Floats], models: Iterable[str]
    ) -> dict[str, MixedFit]:
        """Regress a signal on each model's uncertainty, in a linear mixed model.

        Parameters
        ----------
        signals
            Each subject's values on their scored trials, of shape (scored, ...).
        models
            Names of fitted models.

        Returns
        -------
        dict of str to MixedFit
        """
        sums: dict[str, list[Sums]] = {model: [] for model in models}
        unseen = np.True_
        for result, values in zip(self.subjects.values(), signals, strict=True):
            for model, each in sums.items():
                each.append(Sums.of(result.z_uncertainty(model)[result.scored], values, unseen))
            unseen = unseen & (each[-1].n == 0)
        return {model: mixed_model(each) for model, each in sums.items()}

    @property
    def has_rt(self) -> bool:
        """Whether any scored trial has a response time."""
        return any(np.isfinite(r.usable_rt[r.scored]).any() for r in self.subjects.values())

    @cached_property
    def rt_on_uncertainty(self) -> dict[str, dict[str, float]]:
        """Each model's slope of RT on uncertainty, with its test. Empty without RTs.

        A model whose uncertainty never varies, such as SC on two stimuli, has a slope of NaN.
        """
        if not self.has_rt:
            return {}
        rts = (result.usable_rt[result.scored, None] for result in self.subjects.values())
        models = [name for name, fit in self._fits[0].items() if fit.can_predict]
        keys = "standard_error", "log_likelihood", "aic", "p"
        return {
            model: {"slope_s_per_sd": fit.slope.item()} | {k: getattr(fit, k).item() for k in keys}
            for model, fit in self.on_uncertainty(rts, models).items()
        }

    def likelihood_ratio(self) -> dict[str, RatioTest]:
        """Test BFW against each model that holds one of its parameters.

        Returns
        -------
        dict of str to RatioTest
            The summed ``statistic`` and its ``p``, by the smaller model.
        """
        return self._tests

    @cached_property
    def _tests(self) -> dict[str, RatioTest]:
        return comparison.likelihood_ratio(list(self.subjects.values()), self.seed)

    def comparison(self, regression: bool = False, cross_validate: bool = False) -> pd.DataFrame:
        """Sum the subjects' comparisons.

        Parameters
        ----------
        regression, cross_validate
            Whether to add the regression's row, and the held-out log-likelihood.

        Returns
        -------
        DataFrame
            The columns of a subject's comparison, and the number of subjects that each ``wins``.
        """
        baselines = [result.regression for result in self.subjects.values() if regression]
        table = comparison.criteria(self._fits, self._tests, baselines)
        if cross_validate:
            each = pd.concat(result.comparison(True) for result in self.subjects.values())
            sums = each.groupby("model")["cross_validated"].sum()
            table["cross_validated"] = table["model"].map(sums)
        winners = [min(fits.values(), key=lambda fit: fit.aic).model.name for fits in self._fits]
        return table.assign(wins=[winners.count(name) for name in table["model"]])

    def parameter_pairs(self) -> pd.DataFrame:
        """Figure 2: the parameter that BFW shares with each simpler model, noise aside.

        Returns
        -------
        DataFrame
            Columns: subject, model, parameter, simple (that model's value), full (BFW's), and
            gain (BFW's in log-likelihood).
        """
        rows = []
        for model, (subject, result) in product(
            comparison.nested(self._fits), self.subjects.items()
        ):
            simple, full = result.fits[model], result.fits[comparison.FULL_MODEL]
            gain = full.log_likelihood - simple.log_likelihood
            rows += [
                (subject, model, p.name, simple.parameters[p.name], full.parameters[p.name], gain)
                for p in simple.model.reported[1:]
            ]
        columns = ["subject", "model", "parameter", "simple", "full", "gain"]
        return pd.DataFrame(rows, columns=columns)

    def by_history(self) -> pd.DataFrame:
        """Figure 3: p(L) by the current, 1-back and 2-back stimulus.

        Returns
        -------
        DataFrame
            Columns: source, current, back_1, back_2, mean, sem. An empty cell is NaN.
        """
        return _summary(self._cells, dict.fromkeys(["current", "back_1", "back_2"], LEVELS))

    def by_level(self) -> pd.DataFrame:
        """Figure 3: p(L) by each of those stimuli alone.

        Returns
        -------
        DataFrame
            Columns: source, lag (0, 1 or 2), level, mean, sem.
        """
        return _summary(self._each(Diagnostics.by_level), {"lag": range(3), "level": LEVELS})

    def history_error(self) -> pd.DataFrame:
        """Each model's mean squared error over the cells of `by_history`.

        Returns
        -------
        DataFrame
            Columns: model, mse_of_means (of the group's means), and mse with its sem (by subject).
        """
        rows, observed = [], self._cells[OBSERVED]
        for model in self.models:
            error = (self._cells[model] - observed).reshape(len(observed), -1)
            of_means = mean_and_sem(mean_and_sem(error)[0] ** 2)[0]
            by_subject = mean_and_sem(mean_and_sem(error.T**2)[0])
            rows.append((model, float(of_means), *map(float, by_subject)))
        return pd.DataFrame(rows, columns=["model", "mse_of_means", "mse", "sem"])

    @cached_property
    def halves(self) -> dict[str, list[str]]:
        """The relativists, whose lag-1 part-correlation is below the median, and the absolutists.

        A subject whom earlier stimuli attract is neither, and a relativist's value is below 0. In
        a group that is attracted, only those who are found to be repelled are split.
        """
        first = pd.Series(self._lags[OBSERVED][:, 0], list(self.subjects))
        attracted = mean_effect("stimulus", self._effects).finding == "attraction"
        kept = ["repulsion"] if attracted else ["repulsion", "none"]
        first = first[[e.stimulus.finding in kept for e in self._effects]].dropna()
        below = first < min(first.median(), 0) if len(first) else first < 0
        return {"relativists": list(first.index[below]), "absolutists": list(first.index[~below])}

    def part_correlations(self) -> pd.DataFrame:
        """Figure 4: the part-correlation of the choice with each earlier stimulus.

        Returns
        -------
        DataFrame
            Columns: group (all, relativists or absolutists), source, lag, mean, sem.
        """
        tables, names = {}, pd.Index(self.subjects)
        for group, members in {"all": list(names), **self.halves}.items():
            lags = {source: values[names.isin(members)] for source, values in self._lags.items()}
            tables[group] = _summary(lags, {"lag": LAGS.tolist()})
        return pd.concat(tables, names=["group"]).reset_index("group").reset_index(drop=True)

    @cached_property
    def _p_large(self) -> dict[str, list[Floats]]:
        results = self.subjects.values()
        predicted = {name: [r.prediction(name).p_large for r in results] for name in self.models}
        return {OBSERVED: [result.subject.choice for result in results], **predicted}

    @cached_property
    def _cells(self) -> dict[str, Floats]:
        return self._each(Diagnostics.by_history)

    @cached_property
    def _lags(self) -> dict[str, Floats]:
        return self._each(Diagnostics.part_correlations)

    def _each(self, measure: Callable[[Diagnostics, Floats], Floats]) -> dict[str, Floats]:
        """The measure by source, with a first axis of subjects."""
        diagnostics = [result.diagnostics for result in self.subjects.values()]
        return {
            source: np.array(list(map(measure, diagnostics, values)))
            for source, values in self._p_large.items()
        }

    def _entries(self) -> dict[str, Any]:
        tests = {name: test._asdict() for name, test in self.likelihood_ratio().items()}
        entries: dict[str, Any] = {"group": {"likelihood_ratio": tests}}
        if len(self.subjects) > 1:
            history = {source: mean_effect(source, self._effects)._asdict() for source in FINDINGS}
            history_weights = self.history_weights().to_dict("records")
            entries["group"]["history"] = history | {"weights": history_weights}
            entries["group"] |= {"best": self.ranking.winner, "ranking": self.ranking._asdict()}
        if self.rt_on_uncertainty:
            entries["group"]["rt_on_uncertainty"] = self.rt_on_uncertainty
        for name, fit in self._fits[0].items():
            if not is_built_in(fit.model):
                look = {key: getattr(fit.model, key) for key in ("description", "colour", "marker")}
                parameters = [asdict(p) for p in fit.model.reported]
                entries.setdefault("models", {})[name] = look | {"parameters": parameters}
        return entries

    def _repr_html_(self) -> str:
        return html(self.verdict, self.comparison())


def _summary(values: Mapping[str, Floats], axes: Mapping[str, Sequence]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([list(values), *axes.values()], names=["source", *axes])
    mean, sem = mean_and_sem(np.stack(list(values.values()), axis=1))
    return pd.DataFrame({"mean": mean.ravel(), "sem": sem.ravel()}, index).reset_index()
