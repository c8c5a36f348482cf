"""A third model family, as small as one can be: a subject who tosses a fair or a bent coin."""

from dataclasses import dataclass
from functools import partial

from scipy.special import xlogy

from choicescope.families import Family
from choicescope.model_fit import Fit
from choicescope.parameters import BaseModel, Parameter
from choicescope.results import Group, SubjectResult

SHARE = Parameter(name="share", symbol="q", meaning="share of large", default=0.5, low=0, high=1)
MODELS = {
    "even": BaseModel(name="even", description="a fair coin", parameters=()),
    "bent": BaseModel(name="bent", description="a bent coin", parameters=(SHARE,)),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CoinSubject(SubjectResult):
    @property
    def counts(self):
        return {"trials": self.fits["even"].scored}

    @property
    def verdict(self):
        return f"The coin is {self.best}."


class CoinGroup(Group):
    @property
    def verdict(self):
        return f"Bent coins: {sum(s.best == 'bent' for s in self.subjects.values())}."


def fit_subject(name, choices, step):
    fits = {}
    for model, parameters in ("even", {}), ("bent", {"share": float(choices.mean())}):
        share = parameters.get("share", 0.5)
        loglik = float((xlogy(choices, share) + xlogy(1 - choices, 1 - share)).sum())
        fits[model] = Fit(
            model=MODELS[model], parameters=parameters, log_likelihood=loglik, scored=len(choices)
        )
    return CoinSubject(name=name, fits=fits)


def tasks(trials, options):
    choices = trials.table["choice"].to_numpy()
    return {name: partial(fit_subject, name, choices[rows]) for name, rows in trials.rows.items()}


def load(document, trials, models):
    for entry in document["subjects"]:
        fits = {
            name: Fit._from_entry(fit, model=MODELS[name], scored=entry["trials"])
            for name, fit in entry["fits"].items()
        }
        yield CoinSubject(name=entry["subject"], fits=fits)


FAMILY = Family(name="coin", tasks=tasks, load=load, group=CoinGroup)
