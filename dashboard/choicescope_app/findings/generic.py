"""What can be said of any result: its data, its verdict and its fits."""

from importlib.metadata import version
from pathlib import PurePath

from choicescope.batch import Progress
from choicescope.model_fit import Fit
from choicescope.parameters import number
from choicescope.results import Result, SubjectResult
from choicescope.words import listed, not_fitted, tallied
from choicescope_app.findings import (
    Cell,
    Finding,
    Presentation,
    Table,
    Topic,
    decimal,
    plain_note,
    several,
)

FILES_NAMED = 3
SCORES = {"log_likelihood": "Log-lik.", "aic": "AIC", "bic": "BIC"}


def software() -> str:
    return f"choicescope {version('choicescope')}"


def files(result: Result) -> str:
    """The names of the first few files, without their folders."""
    source = result.trials.source
    names = [PurePath(name).name for name in source.files] if source else []
    first = ", ".join(names[:FILES_NAMED])
    return f"{first} and {len(names) - FILES_NAMED:,} more" if names[FILES_NAMED:] else first


def origin(result: Result, subject: str = "") -> str:
    """Whose data a plot shows: a subject's, or else everyone's."""
    if not several(result):
        subject = next(iter(result.subjects))
    who = f"Subject {subject}" if subject else f"{len(result.subjects):,} subjects"
    return " ".join([" in ".join(filter(None, [who, files(result)])) + ".", *plain_note(result)])


def data(result: Result) -> Finding:
    """What was read, and who was not fitted."""
    source, count = result.trials.source, len(result.trials.table)
    cautions = [*not_fitted(result.skipped), *plain_note(result)]
    if result.pending:
        fitted = f"{len(result.subjects):,} of the {len(result.trials.rows):,} subjects"
        cautions.insert(0, f"The fit is not finished. All that follows rests on {fitted}.")
    if not source:
        words = f"{count:,} trials, not read from a file." if count else "A saved result."
        return Finding("The data", words, cautions=cautions)
    first, *counts = source.counts
    meanings = [f"{name}: {meaning}" for name, meaning in source.meanings.items()]
    again = f"To repeat the import: {source.command or source.python}"
    notes = [*counts, *meanings, *source.notes, again]
    return Finding("The data", first, notes=notes, cautions=cautions)


def estimates(fit: Fit) -> tuple[str, ...]:
    """Each parameter's symbol and value, with its interval if that was found."""
    phrases = []
    for name, p in fit.declared.items():
        phrase = f"{p.symbol} {number(fit.parameters[name])}"
        if name in fit.fixed:
            phrase += " (fixed)"
        elif name in fit.intervals:
            phrase += " [{}, {}]".format(*map(number, fit.intervals[name]))
        phrases.append(phrase)
    return tuple(phrases)


def fits(subject: SubjectResult) -> Finding:
    """The verdict, and each model's parameters and scores with the lowest AIC marked."""
    rows: list[dict[str, Cell]] = []
    for name, fit in subject.fits.items():
        scores = {SCORES.get(score, score): decimal(value) for score, value in fit.scores.items()}
        rows.append({"Model": name, "Parameters": estimates(fit), **scores})
    models = [fit.model for fit in subject.fits.values()]
    table = Table(rows, models, list(subject.fits).index(subject.best))
    notes = [f"{name}: {note}" for name, fit in subject.fits.items() for note in fit.notes]
    return Finding("Fits", subject.verdict, [table], [*notes, f"{tallied(subject.counts)}."])


def every_subject(result: Result) -> Table:
    """Each subject's best model."""
    best = {name: subject.fits[subject.best] for name, subject in result.subjects.items()}
    rows = [
        {
            "Subject": name,
            "Parameters": estimates(fit),
            "Best model": fit.model.name,
            "Scored": f"{fit.scored:,}",
            "AIC": decimal(fit.aic),
        }
        for name, fit in best.items()
    ]
    return Table(rows, [fit.model for fit in best.values()], swatch_in=2)


def described(result: Result) -> str:
    return listed(f"{model.name} ({model.description})" for model in result.models)


def _subject(_: Result, subject: SubjectResult, __: Progress) -> list[Finding]:
    return [fits(subject)]


def _group(result: Result, _: Progress) -> list[Finding]:
    return [Finding("The group", result.verdict)]


def _methods(result: Result, _: bool) -> Finding:
    return Finding("Methods", f"We fitted {described(result)} to each subject, using {software()}.")


PRESENTATION = Presentation(
    [
        Topic("fits", _subject, "Subject", per_subject=True, flag="full"),
        Topic("group", _group, "Group", offered=several),
    ],
    _methods,
    every_subject,
)
