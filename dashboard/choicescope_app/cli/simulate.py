"""``choicescope simulate``: a criterion model's choices, or the accumulator's trials."""

import argparse
import sys
from pathlib import Path

from choicescope.accumulator.settings import FITTED, WAIT, Observer, Settings
from choicescope.accumulator.settings import PARAMETERS as SETTINGS
from choicescope.accumulator.simulate import TRIALS, simulate
from choicescope.accumulator.summary import Summary, summarise
from choicescope.criterion.experiment import simulate_trials
from choicescope.criterion.model import TERMS
from choicescope.criterion.models import MODELS
from choicescope.export import to_csv, to_json
from choicescope.output import Output
from choicescope.parameters import SEED, number
from choicescope_app.cli.options import (
    PARAMETERS,
    add_design,
    add_force,
    add_parameters,
    given_values,
)

CRITERION = (*PARAMETERS, *TERMS.values())
# The wait changes nothing in a table without signal times.
OBSERVER = tuple(p for p in FITTED if p is not WAIT)


def configure_simulate(parser: argparse.ArgumentParser) -> None:
    families = parser.add_subparsers(required=True, metavar="FAMILY")
    _configure_criterion(families.add_parser("criterion", help="write a criterion model's trials"))
    _configure_accumulator(
        families.add_parser("accumulator", help="summarise the cued task, or write its trials")
    )


def run_simulate(arguments: argparse.Namespace) -> None:
    arguments.simulate(arguments)


def _configure_criterion(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(simulate=_run_criterion)
    parser.add_argument("--model", default="BFW", help=f"one of {', '.join(MODELS)} (default BFW)")
    add_design(parser, CRITERION)
    parser.add_argument(
        "--subjects", type=int, default=1, metavar="N", help="observers (default 1)"
    )
    parser.add_argument("-o", "--output", metavar="TRIALS.csv", help="default: standard output")
    add_force(parser)


def _run_criterion(arguments: argparse.Namespace) -> None:
    table = simulate_trials(
        arguments.model,
        given_values(arguments, CRITERION),
        subjects=arguments.subjects,
        kind=arguments.sequence,
        runs=arguments.runs,
        length=arguments.length,
        seed=arguments.seed,
    ).table
    text = to_csv(table.astype({name: int for name in ("choice", "rewarded") if name in table}))
    if arguments.output:
        _write(arguments, text, len(table))
    else:
        print(text, end="")


def _configure_accumulator(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(simulate=_run_accumulator)
    add_parameters(parser, (*SETTINGS, TRIALS, SEED))
    sides = parser.add_mutually_exclusive_group()
    for flag, value, meaning in (
        ("--congruent", True, "the cue is right on every trial (the default without -o)"),
        ("--incongruent", False, "the cue misleads on every trial"),
    ):
        sides.add_argument(flag, dest="congruent", action="store_const", const=value, help=meaning)
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument(
        "-o",
        "--output",
        metavar="TRIALS.csv",
        help="write a table for fit, in which the cue is right as often as its strength says",
    )
    add_force(parser)
    add_parameters(parser, (p for p in OBSERVER if p not in SETTINGS))


def _run_accumulator(arguments: argparse.Namespace) -> None:
    given = vars(arguments)
    congruent = arguments.congruent is not False
    settings = Settings(congruent=congruent, **{p.name: given[p.name] for p in SETTINGS})
    observer = Observer(**{p.name: given[p.name] for p in OBSERVER})
    summary = summarise(simulate(settings, arguments.trials, arguments.seed))
    if arguments.output:
        from choicescope.accumulator import recovery  # It loads all that a fit needs.

        design = recovery.cued_design(
            settings.cue, settings.coherence, arguments.trials, arguments.seed
        )
        if arguments.congruent is not None:
            design["congruent"] = int(congruent)
        design.insert(0, "subject", 1)
        table = recovery.simulate_trials(design, observer, arguments.seed, settings=settings)
        _write(arguments, to_csv(table.astype({"correct": "Int64"})), len(table))
    if arguments.json:
        print(to_json({"format": 1} | vars(summary)))
    elif not arguments.output:
        print(_summary(summary, settings, arguments.trials))


def _summary(summary: Summary, settings: Settings, trials: int) -> str:
    return (
        f"{trials:,} {'congruent' if settings.congruent else 'incongruent'} trials, "
        f"cue {settings.cue:g}, coherence {settings.coherence:g}\n"
        f"  chose the cued image             {summary.p_cued:6.1%}\n"
        f"  chose the other                  {summary.p_other:6.1%}\n"
        f"  undecided                        {summary.p_undecided:6.1%}\n"
        f"  past the threshold before vision {summary.p_early:6.1%}\n"
        f"  mean decision sample             {number(summary.mean_decision_sample):>6}"
    )


def _write(arguments: argparse.Namespace, text: str, trials: int) -> None:
    # Nothing tells simulated trials from real ones, so only these very trials may be replaced.
    path = Path(arguments.output)
    same = path.is_file() and path.read_bytes() == text.encode()
    output = Output(arguments.output, None, force=arguments.force or same)
    output.write(text)
    print(f"Wrote {trials:,} trials to {output.path}.", file=sys.stderr)
