"""The fits of a cued task: each model's, each subject's, and what they say of the group."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, isnan, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from choicescope.accumulator.settings import (
    DIFFUSION_FITTED,
    FITTED,
    LAPSE,
    MEMORY_GAIN,
    VISUAL_GAIN,
    Settings,
)
from choicescope.accumulator.task import Counts
from choicescope.arrays import Floats
from choicescope.model_fit import Fit
from choicescope.parameters import BaseModel
from choicescope.results import Group, SubjectResult

MODELS = {
    name: BaseModel(name=name, description=words, parameters=parameters, colour=colour, marker="")
    for name, words, parameters, colour in (
        ("accumulator", "precision weighting", FITTED, "#332288"),
        ("equal_weights", "equal weights", FITTED, "#56B4E9"),
        ("matched_diffusion", "matched diffusion", (*DIFFUSION_FITTED, LAPSE), "#999933"),
        ("diffusion", "plain diffusion", DIFFUSION_FITTED, "#B9BEC4"),
    )
}
# A verdict rests on these. Plain diffusion can lose just for lacking the others’ allowances.
FAIR_BASELINES = ("equal_weights", "matched_diffusion")
BASELINES = (*FAIR_BASELINES, "diffusion")
QUANTILES = 5
RECOVERY = (
    "Simulated subjects of 400 trials give back both gains, the threshold, the non-decision time "
    "and the wait. Carry-over and the lapse share are not recovered reliably."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class CuedFit(Fit):
    """A `Fit` of choices and RTs. Only memory gain has an interval.

    Attributes
    ----------
    log_likelihood, log_likelihood_missed
        Of the responses, with RT densities per second, and of the trials without one by the
        deadline. The fit maximises their sum.
    predicted
        The counts that the model expects.
    seed_sd
        The SD of that sum between the seeds of the simulation. 0 for an exact likelihood.
    """

    SCORES = ("log_likelihood", "log_likelihood_missed", "seed_sd", "aic")

    log_likelihood_missed: float
    predicted: Counts
    seed_sd: float = 0.0

    @property
    def free(self) -> int:
        return sum(not isnan(value) for value in self.parameters.values()) - len(self.fixed)

    @property
    def deviance(self) -> float:
        return -2 * (self.log_likelihood + self.log_likelihood_missed)

    def _entry(self) -> dict[str, Any]:
        return super()._entry() | {
            "intervals": self.intervals,
            "predicted": self.predicted._asdict(),
        }


class Lead(NamedTuple):
    """How far precision weighting's AIC is below a baseline's, and the seed-to-seed SD of that.

    Attributes
    ----------
    sampling
        For a sum over subjects, half the width of its 95% t interval.
    """

    aic: float
    seed_sd: float
    sampling: float = 0.0

    @classmethod
    def summed(cls, leads: Sequence["Lead"]) -> "Lead":
        """Subjects are a sample, so that a few of them cannot decide for the group."""
        each, n = [lead.aic for lead in leads], len(leads)
        sampling = stdtrit(n - 1, 0.975) * np.std(each, ddof=1) * sqrt(n) if n > 1 else 0
        return cls(sum(each), hypot(*(lead.seed_sd for lead in leads)), float(sampling))

    @property
    def margin(self) -> float:
        """The least that counts as a result: two SDs, the sampling error, and AIC's usual 2."""
        return max(2 * self.seed_sd, self.sampling, 2)

    @property
    def sign(self) -> int:
        return int(np.sign(self.aic)) if abs(self.aic) > self.margin else 0

    def sentence(self, baseline: str) -> str:
        verb = ("cannot be told from", "fits better than", "fits worse than")[self.sign]
        return (
            f"{verb} {MODELS[baseline].description} "
            f"(AIC differs by {abs(self.aic):,.1f}; up to {self.margin:.1f} is noise)"
        )


def verdict_of(leads: dict[str, Lead]) -> str:
    return " and ".join(leads[name].sentence(name) for name in FAIR_BASELINES)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CuedSubject(SubjectResult[CuedFit]):
    """A subject's fits by model, with the subject's data in the form of their predictions.

    Attributes
    ----------
    late, longest_rt
        How many responses came after the deadline, and that deadline. In ``observed`` and in the
        likelihood they are misses.
    coherence, coherence_by_image
        The mean over trials, and whether the fit used it throughout because each image had its own.
    signed_cues
        (conditions,): cue strength above one half, negative where the cue misleads.
    """

    trials: int
    late: int
    longest_rt: float
    coherence: float
    coherence_by_image: bool
    signed_cues: Floats
    observed: Counts

    @property
    def counts(self) -> dict[str, int]:
        """A trial is left out if it lacks a predictor or just one of choice and RT."""
        answered = int(self.observed.responses.sum()) + self.late
        missed = int(self.observed.missed.sum()) - self.late
        return {
            "trials": self.trials,
            "answered": answered,
            "missed": missed,
            "left_out": self.trials - answered - missed,
        }

    @property
    def census(self) -> str:
        """The counts in words."""
        counts, expected = self.counts, self.fits["accumulator"].predicted.missed.sum()
        words = (
            f"{counts['trials']:,} trials: {counts['answered']:,} answered, {counts['missed']:,} "
            "without a response"
        )
        if counts["left_out"]:
            words += f", {counts['left_out']:,} left out as incomplete"
        return (
            f"{words}. By {self.longest_rt:.2f} s, the deadline of the fit, "
            f"{counts['missed'] + self.late:,} had no response (precision weighting expects "
            f"{expected:,.0f})."
        )

    @property
    def memory_gain(self) -> tuple[float, float, float]:
        """The estimate under precision weighting, and the ends of its 95% interval."""
        fit = self.fits["accumulator"]
        return fit.parameters[MEMORY_GAIN.name], *fit.intervals[MEMORY_GAIN.name]

    @property
    def leads(self) -> dict[str, Lead]:
        ours = self.fits["accumulator"]
        return {
            name: Lead(fit.aic - ours.aic, 2 * hypot(fit.seed_sd, ours.seed_sd))
            for name, fit in self.fits.items()
            if name in BASELINES
        }

    @property
    def verdict(self) -> str:
        return f"{gain_sentence(*self.memory_gain)} Precision weighting {verdict_of(self.leads)}."

    @property
    def cue_effect(self) -> pd.DataFrame:
        """The cue's effect on accuracy by quantile of ``rt``: ``observed``, its standard ``error``,
        and a column per model. Empty unless the cue was right on some trials and wrong on others.
        """
        starts, rt = self.observed.quantile_bins(self.longest_rt, QUANTILES)
        observed, error = self.observed.cue_effect(self.signed_cues, starts)
        models = {
            name: fit.predicted.cue_effect(self.signed_cues, starts).value
            for name, fit in self.fits.items()
        }
        return pd.DataFrame({"rt": rt, "observed": observed, "error": error} | models).dropna()

    @property
    def settings(self) -> Settings:
        """The fitted observer at the subject's strongest cue and mean coherence."""
        values = self.fits["accumulator"].parameters
        return Settings(
            cue=0.5 + float(np.abs(self.signed_cues).max()),
            coherence=max(self.coherence, 0.5),
            threshold=values["threshold"],
            carry_over=values["carry_over"],
            memory_gain=float(np.nan_to_num(values["memory_gain"], nan=MEMORY_GAIN.default)),
            visual_gain=float(np.nan_to_num(values["visual_gain"], nan=VISUAL_GAIN.default)),
        )

    def _records(self) -> list[dict[str, object]]:
        first = {"subject": self.name, "model": "", **self.counts}
        return [first | row for row in super()._records()]

    def _entry(self, trials: bool) -> dict[str, Any]:
        """No trials are needed to load it: the counts are all that its plots show."""
        return super()._entry(trials) | {
            "late": self.late,
            "longest_rt": self.longest_rt,
            "coherence": self.coherence,
            "coherence_by_image": self.coherence_by_image,
            "signed_cues": self.signed_cues,
            "observed": self.observed._asdict(),
        }


class CuedGroup(Group[CuedSubject]):
    """Memory gain, and the accumulator's lead over each baseline, across subjects."""

    @property
    def memory_gain(self) -> tuple[float, float, float]:
        """The mean over subjects and the ends of its 95% t interval, which needs two of them."""
        gains = pd.Series([subject.memory_gain[0] for subject in self.subjects.values()]).dropna()
        if len(gains) < 2:
            return nan, nan, nan
        mean, reach = gains.mean(), stdtrit(len(gains) - 1, 0.975) * gains.sem()
        low, high = np.clip([mean - reach, mean + reach], MEMORY_GAIN.low, MEMORY_GAIN.high)
        return float(mean), float(low), float(high)

    @property
    def leads(self) -> dict[str, Lead]:
        """The accumulator's lead over each baseline, summed over subjects."""
        subjects = self.subjects.values()
        return {name: Lead.summed([s.leads[name] for s in subjects]) for name in BASELINES}

    @property
    def scores(self) -> dict[str, dict[str, int]]:
        """For how many subjects precision weighting is better than each baseline, or is not."""
        return {
            name: {
                word: sum(s.leads[name].sign == sign for s in self.subjects.values())
                for word, sign in {"better": 1, "within_noise": 0, "worse": -1}.items()
            }
            for name in BASELINES
        }

    @property
    def cue_effect(self) -> pd.DataFrame:
        """The mean of the subjects' cue effects, quantile by quantile, with its standard error."""
        quantiles = pd.concat(s.cue_effect for s in self.subjects.values()).groupby(level=0)
        return quantiles.mean().assign(error=quantiles["observed"].sem())

    @property
    def verdict(self) -> str:
        gain = gain_sentence(*self.memory_gain, whose="Mean memory gain")
        total = f"Summed over {len(self.subjects)} subjects, precision weighting"
        return f"{gain} {total} {verdict_of(self.leads)}."

    def _entries(self) -> dict[str, Any]:
        mean, *interval = self.memory_gain
        leads = {name: lead._asdict() | self.scores[name] for name, lead in self.leads.items()}
        group = {"memory_gain": {"mean": mean, "interval": interval}, "aic_lead": leads}
        return {"group": group, "recovery": RECOVERY}


def gain_sentence(gain: float, low: float, high: float, whose: str = "Memory gain") -> str:
    if isnan(gain):
        return f"{whose} is undetermined."
    place = "below" if high < 1 else "above" if low > 1 else "consistent with"
    return f"{whose} is {gain:.2f} (95% interval {low:.2f} to {high:.2f}), {place} the paper’s 1."
