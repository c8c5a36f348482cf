"""What is typical of the people that the subjects were drawn from, and how much they differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from choicescope.arrays import Floats
from choicescope.batch import Progress, run_batch
from choicescope.criterion.fitting import CriterionFit
from choicescope.criterion.fitting.polynomial import PARAMETERS, Polynomials
from choicescope.criterion.fitting.sampler import Interval, prior_draws, sample
from choicescope.criterion.memory import share_and_recency
from choicescope.criterion.models import FULL_MODEL
from choicescope.criterion.subject import CriterionSubject
from choicescope.errors import InputError
from choicescope.parameters import number
from choicescope.results import Analysis, Result
from choicescope.words import listed

FEWEST_SUBJECTS = 3
SYMBOLS = {p.name: p.symbol for p in PARAMETERS}
QUANTITIES = SYMBOLS | {"memory_share": "memory’s share", "recency": "recency"}


def estimates(logs: Floats, prior: Floats) -> list[dict[str, Any]]:
    """A row for each of `QUANTITIES`, from draws (3, draws) of the parameters' logarithms."""
    found = Interval.of_parameters(logs, prior)
    own, before = (share_and_recency(*np.exp(draws)) for draws in (logs, prior))
    found |= {name: Interval.of(own[name], before[name]) for name in own}
    return [{"quantity": name, **interval._asdict()} for name, interval in found.items()]


def check_free(result: Result) -> None:
    subject = next(iter(result.subjects.values()))
    if fixed := [SYMBOLS[name] for name in subject.specification.fixed if name in SYMBOLS]:
        raise InputError(
            f"Conditions and the population estimate all of BFW’s parameters. Do not fix "
            f"{listed(fixed, 'or')}, or else turn those analyses off."
        )


def _stated(row: Mapping[Any, Any]) -> str:
    return f"{number(row['median'], 2)} ({number(row['low'], 2)} to {number(row['high'], 2)})"


@dataclass(frozen=True, eq=False)
class Population(Analysis):
    """BFW's parameters in a hierarchical model of the subjects.

    Each table has the columns quantity, median, its 95% interval low to high, and rests_on_prior.

    Attributes
    ----------
    typical
        The typical person's parameters, memory's share and recency.
    spread
        The SD between people of each parameter's logarithm.
    subjects
        Each subject's values, drawn toward the group, with the further columns subject, and
        alone for their own fit. Here the prior is the group.
    effective
        The least effective sample of any typical value or spread.
    """

    typical: pd.DataFrame
    spread: pd.DataFrame
    subjects: pd.DataFrame
    effective: int

    @classmethod
    def of(cls, result: Result, argument: bool, progress: Progress) -> Self:
        check_free(result)
        if (count := len(result.subjects)) < FEWEST_SUBJECTS:
            raise InputError(
                f"A population needs at least {FEWEST_SUBJECTS} subjects, not {count}."
            )
        tabulated = run_batch(_tabulated, [*result.subjects.values()], progress=progress)
        fits, parts = zip(*tabulated, strict=True)
        everyone = np.arange(count)
        draws = sample(Polynomials.joined(parts), everyone, 0 * everyone, result.seed, progress)
        (typical,), (spread,) = prior_draws(1, result.seed)
        spreads = [
            {"quantity": name, **Interval.of(own, before)._asdict()}
            for name, own, before in zip(SYMBOLS, draws.spread[0], spread, strict=True)
        ]
        (newcomer,) = draws.newcomer(result.seed)
        subjects = [
            {"subject": name, **row, "alone": (fit.parameters | fit.memory)[row["quantity"]]}
            for name, fit, logs in zip(result.subjects, fits, draws.cells, strict=True)
            for row in estimates(logs, newcomer)
        ]
        tables = estimates(draws.typical[0], typical), spreads, subjects
        first, second, third = map(pd.DataFrame, tables)
        return cls(True, first, second, third, int(draws.effective))

    @property
    def verdict(self) -> str:
        rows = self.typical.to_dict("records")
        values = [f"{SYMBOLS[r['quantity']]} = {_stated(r)}" for r in rows[: len(SYMBOLS)]]
        words = f"Under BFW, the typical person has {listed(values)}, with 95% intervals."
        doubtful = [
            f"{kind} {QUANTITIES[name]}"
            for kind, table in (("the typical", self.typical), ("the spread of", self.spread))
            for name in table.loc[table["rests_on_prior"], "quantity"]
        ]
        if doubtful:
            words += f" For {listed(doubtful)}, the prior says more than the data."
        return words

    def _record(self, subject: str, model: str) -> dict[str, float]:
        if model != FULL_MODEL:
            return {}
        own = self.subjects[self.subjects["subject"] == subject]
        return dict(zip("pooled_" + own["quantity"], own["median"], strict=True))

    def _entries(self) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        for key, table in ("typical", self.typical), ("spread_of_logs", self.spread):
            for name, row in table.set_index("quantity").to_dict("index").items():
                entry.setdefault(str(name), {})[key] = row
        about = {"verdict": self.verdict, "effective_sample": self.effective}
        return {"population": entry | about | {"subjects": self.subjects.to_dict("records")}}

    @classmethod
    def _from_document(cls, document: Mapping[str, Any]) -> Self | None:
        if not (entry := document.get("population")):
            return None
        typical, spread = (
            pd.DataFrame([{"quantity": name, **entry[name][key]} for name in names])
            for key, names in (("typical", QUANTITIES), ("spread_of_logs", SYMBOLS))
        )
        subjects = pd.DataFrame(entry["subjects"])[["subject", *typical, "alone"]].astype(
            {"alone": float}
        )
        return cls(True, typical, spread, subjects, int(entry["effective_sample"]))


def _tabulated(subject: CriterionSubject) -> tuple[CriterionFit, Polynomials]:
    history, choice = subject.history, subject.subject.choice
    fit = subject._refitted(history, choice)
    return fit, Polynomials.of(fit, history, choice)
