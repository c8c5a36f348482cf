"""The options that several commands share: columns, designs and parameters."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import choicescope
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import RUN_LENGTH, RUNS, SEQUENCES
from choicescope.errors import InputError
from choicescope.files.mapping import Mapping, OpenQuestions
from choicescope.parameters import SEED, Parameter, number
from choicescope.results import is_saved_result
from choicescope.trials import Trials


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_parameters(parser: argparse.ArgumentParser, parameters: Iterable[Parameter]) -> None:
    for p in parameters:
        parser.add_argument(
            flag(p.name),
            type=int if p.whole else float,
            default=p.default,
            metavar="N" if p.whole else "X",
            help=f"{p.meaning}, {number(p.low)} to {number(p.high)} (default {p.default:g})",
        )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that is no earlier output of its kind"
    )


class Once(argparse.Action):
    """argparse would keep the last of two values, in silence."""

    def __call__(
        self, parser: Any, given: argparse.Namespace, value: Any, option: str | None = None
    ) -> None:
        if getattr(given, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "it was given twice, and takes only one value")
        setattr(given, self.dest, value)


def add_columns(parser: argparse.ArgumentParser, files: str = "+") -> None:
    parser.add_argument(
        "files", nargs=files, default=[], metavar="FILE", help="text, Excel, MATLAB or JSON"
    )
    group = parser.add_argument_group(
        "columns", "Each is guessed when left out. An empty one, as in --rt=, means there is none."
    )
    for option in fields(Mapping):
        group.add_argument(flag(option.name), **{"action": Once, **option.metadata})


def read(arguments: argparse.Namespace) -> Trials:
    """Read the files, and say on standard error what was understood."""
    for path in filter(Path.is_file, map(Path, arguments.files)):
        if path.suffix.lower() == ".json" and is_saved_result(path.read_bytes()):
            raise InputError(
                f"{path} is a saved result. Drop it on the Fit page, or give the file of trials."
            )
    columns = {option.name: getattr(arguments, option.name) for option in fields(Mapping)}
    try:
        trials = choicescope.read_trials(arguments.files, **columns)
    except OpenQuestions as error:
        advice = "Run the command again, with the options of your answer added."
        raise InputError(f"{error.spelled(Mapping.options)}\n{advice}") from None
    print(trials.source, file=sys.stderr)
    return trials


PARAMETERS = tuple({p.name: p for model in MODELS.values() for p in model.parameters}.values())


def add_design(parser: argparse.ArgumentParser, parameters: Iterable[Parameter]) -> None:
    parameters = tuple(parameters)
    add_parameters(parser, parameters)
    # None marks a value that was left out, so that one given to the wrong model is an error.
    parser.set_defaults(**{p.name: None for p in parameters})
    parser.add_argument("--sequence", choices=SEQUENCES, default="m-sequence")
    for flag, default, meaning in (
        ("--runs", RUNS, "runs in the experiment"),
        ("--length", RUN_LENGTH, "trials in a run"),
    ):
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default {default})"
        )
    add_parameters(parser, [SEED])


def given_values(
    arguments: argparse.Namespace, parameters: Iterable[Parameter]
) -> dict[str, float]:
    values = {p.name: getattr(arguments, p.name) for p in parameters}
    return {name: value for name, value in values.items() if value is not None}
