"""Does history differ between conditions, sessions or groups?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from choicescope.arrays import Floats, Ints
from choicescope.batch import Progress, run_batch
from choicescope.criterion.analysis.calibration import psychometric
from choicescope.criterion.analysis.cells import FEWEST_TRIALS, Cell, cells_of
from choicescope.criterion.analysis.history_regression import ALPHA, FINDINGS
from choicescope.criterion.analysis.mean_history import mean_weights
from choicescope.criterion.analysis.population import check_free, estimates
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.fitting.sampler import Interval, prior_draws, sample
from choicescope.criterion.memory import share_and_recency
from choicescope.criterion.models import FULL_MODEL
from choicescope.errors import InputError
from choicescope.normal import CRITICAL
from choicescope.results import Analysis, Result
from choicescope.words import listed

MOST_LEVELS = 20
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
        By level, the subjects who have trials there but could not be fitted there.
    """

    design: str
    differences: pd.DataFrame
    fits: pd.DataFrame
    cells: pd.DataFrame
    weights: pd.DataFrame
    psychometric: pd.DataFrame
    left_out: dict[str, list[str]]

    @classmethod
    def of(cls, result: Result, column: str, progress: Progress) -> Self:
        check_free(result)
        values = result.trials.levels(column)
        names = list(values.categories)
        if not 2 <= len(names) <= MOST_LEVELS:
            raise InputError(
                f"A comparison needs 2 to {MOST_LEVELS} levels, but {column!r} has {len(names):,}. "
                "Choose a column of conditions or groups. Cut a measurement into a few bins first."
            )
        codes = {name: values.codes[result.trials.rows[name]] for name in result.subjects}
        subjects = list(result.subjects.values())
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
            _corrected(pd.DataFrame(_differences(levels, typical, prior))),
            _by_level(levels, map(pd.DataFrame, fits)),
            pd.DataFrame(map(_own_estimates, cells)),
            _by_level(levels, weights),
            _by_level(levels, map(_psychometric, levels.values())),
            _left_out(names, codes, cells),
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
            changes = [self._change(*pair) for pair in clear[["quantity", "estimate"]].to_numpy()]
            where = f"As {self.argument} goes from {self.levels[0]} to {self.levels[1]}"
            return f"{where}, {listed(changes or ['nothing clearly changes'])}, {care}."
        pairs, counts = len(self.differences) // len(COMPARED), Counter(clear["quantity"])
        changes = [
            f"{COMPARED[name]} differs in {n} of {pairs} pairs" for name, n in counts.items()
        ]
        where = f"Among the {len(self.levels)} levels of {self.argument}"
        return f"{where}, {listed(changes or ['nothing clearly differs'])}, {care}."

    def _change(self, quantity: str, estimate: float) -> str:
        if quantity not in PULLS:
            return f"{COMPARED[quantity]} {'rises' if estimate > 0 else 'falls'}"
        positive = self.cells.groupby("level")[quantity].mean().sum() > 0
        return (
            f"{PULLS[quantity][int(positive)]} {'more' if positive == (estimate > 0) else 'less'}"
        )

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
            differences[_DIFFERENCE],
            **tables,
            left_out=dict(entry["left_out"]),
        )


_DIFFERENCE = ["first", "second", "quantity", "estimate", "low", "high", "p", "rests_on_prior"]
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
    names: Sequence[str], codes: Mapping[str, Ints], cells: Sequence[Cell]
) -> dict[str, list[str]]:
    fitted = {(cell.subject, cell.level) for cell in cells}
    lacking = {
        level: [s for s, own in codes.items() if code in own and (s, level) not in fitted]
        for code, level in enumerate(names)
    }
    return {level: subjects for level, subjects in lacking.items() if subjects}


def _design(subjects: Sequence[tuple[Ints, Ints]]) -> str:
    """From each subject's level and run, by trial."""
    steps = [np.diff([codes[codes >= 0], run[codes >= 0]]) != 0 for codes, run in subjects]
    changes, new_run = np.hstack(steps)
    if not changes.any():
        return "between subjects"
    return "from trial to trial" if (changes & ~new_run).any() else "from run to run"


def _compared(logs: Floats) -> dict[str, Floats]:
    return {"log_sigma_stm": logs[0], **share_and_recency(*np.exp(logs))}


def _differences(
    levels: Mapping[str, list[Cell]], typical: Floats, prior: Floats
) -> Iterator[dict[str, Any]]:
    """BFW's come from the posterior, and the regression's from each subject's own weights."""
    after, before = ([_compared(logs) for logs in draws] for draws in (typical, prior))
    for (i, first), (j, second) in combinations(enumerate(levels), 2):
        found: dict[str, tuple[float, ...]] = {}
        for name in after[i]:
            low, median, high, rests_on_prior = Interval.of(
                after[j][name] - after[i][name], before[j][name] - before[i][name]
            )
            # The draws are too few for a small p, so it is that of a normal with the same end.
            error = (median - low if median > 0 else high - median) / CRITICAL
            found[name] = median, low, high, 2 * ndtr(-abs(median) / error), rests_on_prior
        for source in FINDINGS:
            found[f"{source}_history"] = *_t_test(source, levels[first], levels[second]), False
        for name, values in found.items():
            yield dict(zip(_DIFFERENCE, (first, second, name, *values), strict=True))


def _t_test(source: str, first: list[Cell], second: list[Cell]) -> tuple[float, ...]:
    """The difference in a lag-1 weight, the ends of its interval, and its p-value."""
    one, other = (
        {cell.subject: getattr(cell.effects, source) for cell in cells} for cells in (first, second)
    )
    gaps = np.array(
        [other[name].weights[0] - one[name].weights[0] for name in one if name in other]
    )
    if len(one) == 1:
        (a,), (b,) = one.values(), other.values()
        mean, variance, freedom = gaps[0], a.errors[0] ** 2 + b.errors[0] ** 2, np.inf
    elif len(gaps) >= max(min(len(one), len(other)) / 2, 2):
        mean, variance, freedom = gaps.mean(), gaps.var(ddof=1) / len(gaps), len(gaps) - 1
    else:  # Welch's test
        a, b = (np.array([e.weights[0] for e in each.values()]) for each in (one, other))
        parts, sizes = np.array([(x.var(ddof=1) / len(x), len(x)) for x in (a, b)]).T
        mean, variance = b.mean() - a.mean(), parts.sum()
        freedom = variance**2 / np.sum(parts**2 / (sizes - 1))
    error = max(np.sqrt(variance), 1e-12)
    reach = stdtrit(freedom, 0.975) * error
    return mean, mean - reach, mean + reach, 2 * stdtr(freedom, -abs(mean) / error)


def _corrected(differences: pd.DataFrame) -> pd.DataFrame:
    """With Holm's p-values."""
    p = differences["p"].sort_values()
    return differences.assign(p=(p * np.arange(len(p), 0, -1)).cummax().clip(upper=1))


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
