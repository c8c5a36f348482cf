"""Does history differ between conditions, sessions or groups?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from choicescope.arrays import Ints
from choicescope.batch import Progress, run_batch
from choicescope.criterion.analysis.calibration import psychometric
from choicescope.criterion.analysis.cells import FEWEST_TRIALS, Cell, cells_of
from choicescope.criterion.analysis.differences import COLUMNS, differences_between
from choicescope.criterion.analysis.history_regression import ALPHA, FINDINGS
from choicescope.criterion.analysis.mean_history import mean_weights
from choicescope.criterion.analysis.population import check_free, estimates
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.fitting.sampler import prior_draws, sample
from choicescope.criterion.models import FULL_MODEL
from choicescope.errors import InputError
from choicescope.results import Analysis, Result
from choicescope.words import counted, listed

MOST_LEVELS, MOST_NAMED = 20, 8
# A difference's interval needs fewer draws than the long tail of a typical σ_LTC does.
EFFECTIVE = 400
COMPARED = {
    "log_sigma_stm": "sensory noise",
    "memory_share": "memory’s share",
    "recency": "recency",
    "stimulus_history": "the weight of the last stimulus",
    "choice_history": "the weight of the last choice",
}
# What a negative and a positive weight mean.
PULLS = {
    "stimulus_history": ("the last stimulus repels", "the last stimulus attracts"),
    "choice_history": ("choices alternate", "choices repeat"),
}
NEITHER = "neither noise nor history clearly"
TABLES = ("fits", "cells", "weights", "psychometric")


@dataclass(frozen=True, eq=False)
class Conditions(Analysis):
    """BFW and the history regression at each level of a column, and their differences.

    Attributes
    ----------
    argument
        The column's name.
    design
        How it changes: "from trial to trial", "from run to run" or "between subjects".
    differences
        Columns: first and second (the levels), quantity, estimate (the second less the first),
        its 95% interval low to high, p (after Holm's correction for all rows), and rests_on_prior.
    fits
        The subject's or the typical person's values. Columns: level, quantity, median, its 95%
        interval low to high, and rests_on_prior.
    cells
        Each subject's own estimates at each level, which are not drawn toward the group.
    weights, psychometric
        By level, the history regression's weights and the share of "large" at each stimulus.
    left_out
        Sentences on the levels, trials and subjects that are not compared.
    """

    design: str
    differences: pd.DataFrame
    fits: pd.DataFrame
    cells: pd.DataFrame
    weights: pd.DataFrame
    psychometric: pd.DataFrame
    left_out: list[str]

    @classmethod
    def of(cls, result: Result, column: str, progress: Progress) -> Self:
        check_free(result)
        subjects = list(result.subjects.values())
        every, rows = result.trials.levels(column), result.trials.rows
        # Only the levels of scored trials count, since a condition may have been left out.
        scored = {s.name: every[rows[s.name][s.scored]] for s in subjects}
        names = list(union_categoricals([*scored.values()]).remove_unused_categories().categories)
        if not 2 <= len(names) <= MOST_LEVELS:
            remedy = " Cut a measurement into a few bins first." if names[2:] else ""
            raise InputError(
                f"A comparison needs 2 to {MOST_LEVELS} levels, but {column!r} has {len(names):,} "
                f"among the scored trials.{remedy}"
            )
        codes = {s.name: every[rows[s.name]].set_categories(names).codes for s in subjects}
        found = run_batch(lambda s: cells_of(s, codes[s.name], names), subjects, None, progress)
        levels = _comparable([cell for each in found for cell in each], names, column)
        cells = [cell for each in levels.values() for cell in each]

        who = pd.factorize(np.array([cell.subject for cell in cells]))[0]
        where = np.repeat(np.arange(len(levels)), [len(each) for each in levels.values()])
        likelihood = Polynomials.joined([cell.likelihood for cell in cells])
        typical = sample(likelihood, who, where, result.seed, progress, EFFECTIVE).typical
        prior = prior_draws(len(levels), result.seed)[0]

        fits = map(estimates, typical, prior)
        weights = (mean_weights([cell.effects for cell in each]) for each in levels.values())
        return cls(
            column,
            _design([(codes[s.name], s.subject.run) for s in subjects]),
            differences_between(levels, typical, prior),
            _by_level(levels, map(pd.DataFrame, fits)),
            pd.DataFrame(map(_own_estimates, cells)),
            _by_level(levels, weights),
            _by_level(levels, map(_psychometric, levels.values())),
            list(_left_out(column, scored, cells)),
        )

    @property
    def levels(self) -> list[str]:
        """Those that were compared, in sorted order."""
        return self.fits["level"].unique().tolist()

    @property
    def lone(self) -> bool:
        """Whether there is only one subject."""
        return self.cells["subject"].nunique() == 1

    @property
    def paired(self) -> bool:
        """Whether any subject is at more than one level."""
        return bool(self.cells["subject"].duplicated().any())

    @property
    def verdict(self) -> str:
        clear = self.differences[self.differences["p"] < ALPHA]
        care = f"allowing for {len(self.differences):,} comparisons"
        if len(self.levels) == 2:
            found = dict(zip(clear["quantity"], clear["estimate"], strict=True))
            changes = [self._change(quantity, found) for quantity in found]
            where = f"As {self.argument} goes from {self.levels[0]} to {self.levels[1]}"
            return f"{where}, {listed(changes or [f'{NEITHER} changes'])}, {care}."
        pairs, counts = len(self.differences) // len(COMPARED), Counter(clear["quantity"])
        changes = [
            f"{COMPARED[name]} differs in {n} of {pairs} pairs" for name, n in counts.items()
        ]
        where = f"Among the {len(self.levels)} levels of {self.argument}"
        return f"{where}, {listed(changes or [f'{NEITHER} differs'])}, {care}."

    def _change(self, quantity: str, clear: Mapping[str, float]) -> str:
        """One of two levels' clear differences, in words."""
        if quantity not in PULLS:
            return f"{COMPARED[quantity]} {'rises' if clear[quantity] > 0 else 'falls'}"
        first, second = self.cells.groupby("level")[quantity].mean()[self.levels]
        if first * second <= 0:
            ends = f"{first:.2f} to {second:.2f}".replace("-", "−")
            return f"{COMPARED[quantity]} goes from {ends}"
        more = (first > 0) == (clear[quantity] > 0)
        words = f"{PULLS[quantity][int(first > 0)]} {'more' if more else 'less'}"
        # A weight is in probits, so it grows as the noise falls, though memory stays the same.
        noise = clear.get("log_sigma_stm", 0)
        if (noise < 0 if more else noise > 0) and not clear.keys() & {"memory_share", "recency"}:
            words += " (as that change in noise alone would have it)"
        return words

    @property
    def _columns(self) -> tuple[str, ...]:
        return (self.argument,)

    def _record(self, subject: str, model: str) -> dict[str, float]:
        if model != FULL_MODEL or not self.paired:
            return {}
        rows = self.cells[self.cells["subject"] == subject].to_dict("records")
        return {f"{name}_{row['level']}": row[name] for row in rows for name in COMPARED}

    def _entries(self) -> dict[str, Any]:
        differences = []
        for row in self.differences.to_dict("records"):
            pairs = {key: [row.pop(end) for end in ends] for key, ends in _PAIRS.items()}
            differences.append(pairs | row)
        about = {"column": self.argument, "design": self.design, "verdict": self.verdict}
        tables = {name: getattr(self, name).to_dict("records") for name in TABLES}
        conditions = about | tables | {"left_out": self.left_out}
        return {"conditions": conditions, "differences": differences}

    @classmethod
    def _from_document(cls, document: Mapping[str, Any]) -> Self | None:
        if not (entry := document.get("conditions")):
            return None
        differences = pd.DataFrame(document["differences"])
        for key, ends in _PAIRS.items():
            differences[list(ends)] = differences[key].tolist()
        tables = {name: pd.DataFrame(entry[name]) for name in TABLES}
        tables["cells"] = tables["cells"].astype(dict.fromkeys(COMPARED, float))
        return cls(
            entry["column"],
            entry["design"],
            differences[COLUMNS],
            **tables,
            left_out=list(entry["left_out"]),
        )


# JSON holds these columns in pairs.
_PAIRS = {"levels": ("first", "second"), "interval": ("low", "high")}


def _comparable(cells: list[Cell], names: Sequence[str], column: str) -> dict[str, list[Cell]]:
    """The cells by level. In a group, one subject says nothing of how people differ at a level."""
    needed = min(len({cell.subject for cell in cells}), 2) or 1
    levels = {name: [cell for cell in cells if cell.level == name] for name in names}
    levels = {name: each for name, each in levels.items() if len(each) >= needed}
    if len(levels) < 2:
        who = "at least 2 subjects who each have " if needed > 1 else ""
        raise InputError(
            f"Fewer than two levels of {column!r} can be fitted. A level needs {who}"
            f"{FEWEST_TRIALS} scored trials, with both choices and more than one stimulus."
        )
    return levels


def _left_out(
    column: str, values: Mapping[str, pd.Categorical], cells: list[Cell]
) -> Iterator[str]:
    """Sentences on all that is not compared. ``values`` holds each subject's scored trials."""
    fitted = {(cell.subject, cell.level) for cell in cells}
    lacking: dict[str, list[str]] = {}
    for subject, own in values.items():
        for level in own.dropna().unique():
            if (subject, level) not in fitted:
                lacking.setdefault(level, []).append(subject)
    for level, subjects in lacking.items():
        yield f"Level {level} is left out for {_named(subjects)}: too few trials or subjects."
    if empty := sum(own.isna().sum() for own in values.values()):
        yield f"{column} is empty on {counted(empty, 'trial')}, which count only as history."
    if unlabelled := [subject for subject, own in values.items() if own.isna().all()]:
        yield f"That leaves out {_named(unlabelled)}."


def _named(subjects: Sequence[str]) -> str:
    if len(subjects) > MOST_NAMED:
        return counted(len(subjects), "subject")
    return f"subject{'s' if subjects[1:] else ''} {listed(subjects)}"


def _design(subjects: Sequence[tuple[Ints, Ints]]) -> str:
    """From each subject's level and run, by trial."""
    steps = [np.diff([codes[codes >= 0], run[codes >= 0]]) != 0 for codes, run in subjects]
    changes, new_run = np.hstack(steps)
    if not changes.any():
        return "between subjects"
    return "from trial to trial" if (changes & ~new_run).any() else "from run to run"


def _own_estimates(cell: Cell) -> dict[str, Any]:
    weights = {f"{name}_history": getattr(cell.effects, name).weights[0] for name in FINDINGS}
    about = {"subject": cell.subject, "level": cell.level, "scored": cell.fit.scored}
    noise = {"log_sigma_stm": np.log(cell.fit.parameters["sigma_stm"])}
    return about | {"terms": " ".join(cell.fit.terms)} | noise | cell.fit.memory | weights


def _psychometric(cells: Sequence[Cell]) -> pd.DataFrame:
    stimulus, choice, p_large = np.hstack([cell.trials for cell in cells])
    return psychometric(stimulus, choice, {FULL_MODEL: p_large})


def _by_level(levels: Mapping[str, object], tables: Iterator[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, keys=list(levels), names=["level", None])
    return table.reset_index("level").reset_index(drop=True)
