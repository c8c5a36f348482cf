"""Does something about the last trial, such as pupil size, change the pull of that trial?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from choicescope.arrays import Floats
from choicescope.batch import Progress, run_batch
from choicescope.criterion.analysis.history_regression import ALPHA, FINDINGS, modulated_weights
from choicescope.criterion.analysis.mean_history import Estimate
from choicescope.criterion.history import LAGS, lagged
from choicescope.criterion.subject import CriterionSubject
from choicescope.errors import InputError
from choicescope.results import Analysis, Result
from choicescope.words import stated_p

GROUP = "mean of subjects"
FOLLOWING = {"choice": "repeat that choice", "stimulus": "side with that stimulus"}


@dataclass(frozen=True, eq=False)
class Modulation(Analysis):
    """How a column's value on the last trial changes the weights of its stimulus and choice.

    Attributes
    ----------
    argument
        The column's name.
    table
        Columns: subject, source ("stimulus" or "choice"), weight (the change in that lag-1 weight
        per SD of the column), its 95% interval low to high, and p. With several subjects, the
        last two rows are their mean.
    """

    table: pd.DataFrame

    @classmethod
    def of(cls, result: Result, column: str, progress: Progress) -> Self:
        values = result.trials.column(column)

        def last_values(subject: CriterionSubject) -> Floats:
            own = values[result.trials.rows[subject.name]]
            return lagged(own, subject.subject.run, LAGS[:1])[0]

        def fit(subject: CriterionSubject) -> dict[str, Floats]:
            return modulated_weights(subject.history, subject.subject.choice, last_values(subject))

        every = result.subjects.values()
        subjects = [s for s in every if pd.Series(last_values(s)[s.scored]).nunique() > 1]
        if not subjects:
            raise InputError(f"The column {column!r} does not vary in any subject. Choose another.")
        found = run_batch(fit, subjects, progress=progress)
        parts = [(subject.name, [each]) for subject, each in zip(subjects, found, strict=True)]
        if len(found) > 1:
            parts.append((GROUP, found))
        rows = [
            {"subject": name, "source": source}
            | Estimate.of([each[source] for each in members])._asdict()
            for name, members in parts
            for source in FINDINGS
        ]
        return cls(column, pd.DataFrame(rows))

    @property
    def overall(self) -> pd.DataFrame:
        """The rows of the group's mean, or of the only subject."""
        return self.table.tail(len(FINDINGS))

    @property
    def verdict(self) -> str:
        said = []
        for row in self.overall[::-1].to_dict("records"):
            change = "not clearly more or less"
            if row["p"] < ALPHA:
                change = "more" if row["weight"] > 0 else "less"
            said.append(f"{change} likely to {FOLLOWING[row['source']]} ({stated_p(row['p'])})")
        who = "the average subject" if len(self.table) > len(FINDINGS) else "the subject"
        return f"After a trial with a higher {self.argument}, {who} is {', and '.join(said)}."

    @property
    def _columns(self) -> tuple[str, ...]:
        return (self.argument,)

    def _entries(self) -> dict[str, Any]:
        entry = {"column": self.argument, "verdict": self.verdict}
        return {"modulation": entry | {"weights": self.table.to_dict("records")}}

    @classmethod
    def _from_document(cls, document: Mapping[str, Any]) -> Self | None:
        entry = document.get("modulation")
        return cls(entry["column"], pd.DataFrame(entry["weights"])) if entry else None
