"""``choicescope fit`` and ``report``: fit files of trials, and print or write the results."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from choicescope.errors import InputError
from choicescope.export import to_csv
from choicescope.output import Output
from choicescope.parameters import SEED
from choicescope.results import SAVED_RESULT, Result
from choicescope_app.cli.fitting import add_fit_options, add_questions, fitted
from choicescope_app.cli.options import add_parameters
from choicescope_app.findings import Finding, Topic, presentation, several
from choicescope_app.findings.render import as_text, printable


def configure_fit(parser: argparse.ArgumentParser) -> None:
    add_fit_options(parser)
    add_questions(parser)
    add_parameters(parser, [SEED])
    shown = parser.add_argument_group("what to show")
    for flag, meaning in {
        "--full": "for a group, add each subject's fits and the group's tables",
        "--intervals": "add 95%% profile-likelihood intervals",
        "--compare": "add cross-validation, the probit regression and the permutation test",
        "--group": "add the group's p(L) by history and lag part-correlations",
        "--json": "print the fits as JSON",
    }.items():
        shown.add_argument(flag, action="store_true", help=meaning)
    written = parser.add_argument_group("what to write")
    for flag, metavar, meaning in (
        ("--table", "FITS.csv", "a row per subject and model"),
        ("--trial-table", "TRIALS.csv", "each model's criterion, p(L) and uncertainty by trial"),
        ("--save", "RESULT.json", "the fits with their trials, for Result.from_json"),
    ):
        written.add_argument(flag, metavar=metavar, help=meaning)


def run_fit(arguments: argparse.Namespace) -> None:
    files: list[tuple[str | None, str, Callable[[Result], str]]] = [
        (arguments.table, "subject,model,scored,", lambda r: to_csv(r.table())),
        (arguments.trial_table, "subject,model,trial,run,", lambda r: to_csv(r.trial_table())),
        (arguments.save, SAVED_RESULT, Result.to_json),
    ]
    writers = {
        Output(path, kind, arguments.files, arguments.force): write
        for path, kind, write in files
        if path
    }
    if len({output.target for output in writers}) < len(writers):
        raise InputError("Two outputs have the same name. Give each its own.")
    result = fitted(arguments)
    texts = {output: write(result) for output, write in writers.items()}
    # Files come first, so that a pipe that closes early does not cost them.
    for output, text in texts.items():
        output.write(text)
    if arguments.json:
        print(result.to_json(trials=False))
    if not arguments.json or arguments.full or arguments.compare or arguments.group:
        for finding in _printed(result, arguments):
            print(as_text(finding), file=sys.stderr if arguments.json else None)


def _printed(result: Result, arguments: argparse.Namespace) -> Iterator[Finding]:
    """The verdict, the answers to further questions, a line per subject, and what else is asked."""
    shown = presentation(result.family)
    flags = vars(arguments) | {"full": arguments.full or not several(result)}
    offered = [topic for topic in shown.topics if topic.offered(result)]
    asked = [topic for topic in offered if topic.flag and flags.get(topic.flag)]
    yield Finding("Verdict", result.verdict)
    yield from _in_words(result, [topic for topic in offered if topic.flag == ""])
    if several(result):
        more = [] if arguments.full else ["Add --full for all the fits, and the group's tables."]
        yield Finding("Every subject", tables=[shown.every_subject(result)], notes=more)
    yield from _in_words(result, asked)


def _in_words(result: Result, topics: Sequence[Topic]) -> Iterator[Finding]:
    """The topics' findings, less those that are only figures or repeat the verdict."""
    shared = (f for topic in topics if not topic.per_subject for f in topic.findings(result))
    own = (
        replace(finding, title=f"Subject {name}: {finding.title}")
        for name in result.subjects
        for topic in topics
        if topic.per_subject
        for finding in topic.findings(result, name)
    )
    verdict = result.verdict
    for finding in chain(shared, own) if several(result) else chain(own, shared):
        sentence = "" if finding.sentence == verdict else finding.sentence
        if sentence or finding.tables:
            yield replace(finding, sentence=sentence)


def configure_report(parser: argparse.ArgumentParser) -> None:
    add_fit_options(parser)
    add_questions(parser)
    add_parameters(parser, [SEED])
    parser.add_argument(
        "-o", "--output", required=True, metavar="REPORT.html", help="what to write"
    )
    parser.add_argument(
        "--detail",
        action="append",
        default=[],
        metavar="SUBJECT",
        help="show this subject of a large group in full (repeatable)",
    )


def run_report(arguments: argparse.Namespace) -> None:
    kind = "<!DOCTYPE html>.*<h1>choice<span>scope"
    output = Output(arguments.output, kind, arguments.files, arguments.force)
    result = fitted(arguments)
    from choicescope_app.report import report  # Bokeh is slow to import.

    output.write(report(result, arguments.detail))
    print(f"Wrote {printable(arguments.output)}", file=sys.stderr)
