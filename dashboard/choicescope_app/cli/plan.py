"""``choicescope plan``: parameter recovery and model confusion for a design."""

import argparse

from choicescope.arrays import Floats, Ints
from choicescope.criterion.analysis.recovery import (
    MULTIPLES,
    SPREAD,
    Recovery,
    recover,
)
from choicescope.criterion.analysis.sample_size import FEASIBLE_TRIALS, TARGET
from choicescope.criterion.models import THESIS_MODELS
from choicescope.criterion.simulate import OBSERVERS, sequence
from choicescope.errors import InputError, unknown
from choicescope.export import to_csv, to_json
from choicescope.output import Output
from choicescope_app.cli import options
from choicescope_app.cli.options import PARAMETERS, add_design, given_values
from choicescope_app.findings import Finding, Table
from choicescope_app.findings.render import as_text


def configure_plan(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With a FILE, the design is the sequence that one of its subjects saw."
    options.add_columns(parser, files="*")
    parser.add_argument("--like", metavar="SUBJECT", help="whose sequence (default: the first's)")
    add_design(parser, PARAMETERS)
    for flag, kind, default, metavar, meaning in (
        ("--models", str, ",".join(THESIS_MODELS), "A,B", "the models to simulate and fit"),
        ("--observers", int, OBSERVERS, "N", "observers per model"),
        ("--multiples", _whole_numbers, ",".join(map(str, MULTIPLES)), "N,M", "times the design"),
        ("--most-trials", int, FEASIBLE_TRIALS, "N", "the longest feasible experiment"),
        ("--spread", float, SPREAD, "X", "the factor by which observers' parameters vary"),
    ):
        meaning += " (default %(default)s)"
        parser.add_argument(flag, type=kind, default=default, metavar=metavar, help=meaning)
    parser.add_argument("--json", action="store_true", help="print the summaries as JSON")
    parser.add_argument("--table", metavar="FITS.csv", help="write each true and fitted value")
    options.add_force(parser)


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list such as 1,2,4") from None


def run_plan(arguments: argparse.Namespace) -> None:
    kind = "trials,model,observer,parameter,"
    output = arguments.table and Output(arguments.table, kind, arguments.files, arguments.force)
    recovery = recover(
        *_design(arguments),
        given_values(arguments, PARAMETERS),
        models=arguments.models,
        observers=arguments.observers,
        multiples=arguments.multiples,
        most_trials=arguments.most_trials,
        spread=arguments.spread,
        seed=arguments.seed,
    )
    if output:
        output.write(to_csv(recovery.estimates))
    print(_as_json(recovery) if arguments.json else _as_text(recovery))


def _design(arguments: argparse.Namespace) -> tuple[Floats, Ints]:
    if not arguments.files:
        if arguments.like:
            raise InputError("--like names a subject in a file. Give the file as well.")
        return sequence(arguments.sequence, arguments.runs, arguments.length, arguments.seed)
    trials = options.read(arguments)
    if trials.cued:
        raise InputError("This is a cued task. A plan needs a file with a stimulus per trial.")
    name = arguments.like or next(iter(trials.subjects))
    if name not in trials.subjects:
        raise unknown("subject", name, trials.subjects)
    return trials.subjects[name].stimulus, trials.subjects[name].run


def _as_json(recovery: Recovery) -> str:
    return to_json(
        {
            "format": 1,
            "verdict": recovery.verdict,
            "trials_needed": recovery.trials_needed().to_dict("records"),
            "confusion": {n: recovery.confusion(n).to_dict("index") for n in recovery.sizes},
            "accuracy": recovery.accuracy().to_dict("records"),
            "recovery": recovery.summary().to_dict("records"),
        }
    )


def _needed(recovery: Recovery) -> Finding:
    tried = recovery.tried
    rows = [
        {"Model": model, "Trials": tried.written(trials), "95% interval": tried.interval(low, high)}
        for model, trials, low, high in recovery.trials_needed().itertuples(index=False)
    ]
    title = f"Trials until each model wins {TARGET:.0%} of its observers by AIC"
    return Finding(title, tables=[Table(rows)], notes=["More --observers narrow the intervals."])


def _as_text(recovery: Recovery) -> str:
    wins = "the share of each true model's observers that each model wins by AIC"
    findings = [Finding("Verdict", recovery.verdict)]
    if len(recovery.models) > 1:
        findings.append(_needed(recovery))
    findings += [
        Finding(
            f"{size:,} trials: {wins}", tables=[Table.of(recovery.confusion(size).reset_index())]
        )
        for size in recovery.sizes
    ]
    summary = recovery.summary().sort_values(["model", "parameter"], kind="stable")
    findings.append(Finding("Parameter recovery", tables=[Table.of(summary)]))
    return "\n".join(map(as_text, findings))
