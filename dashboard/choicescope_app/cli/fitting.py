"""What every command that fits shares: its options, its workers and its progress."""

import argparse
import sys

from choicescope.batch import Progress
from choicescope.criterion.fitting import Specification
from choicescope.criterion.model import TERMS
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.errors import InputError
from choicescope.families import Family, family_for
from choicescope.fitting import fit
from choicescope.parameters import SEED
from choicescope.results import Result
from choicescope.words import not_fitted
from choicescope_app.cli import options
from choicescope_app.findings import plain_note, presentation
from choicescope_app.findings.render import printable
from choicescope_app.workers import workers

QUESTIONS = ("by", "population", "modulator")


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    options.add_columns(parser)
    options.add_force(parser)
    group = parser.add_argument_group("what to fit")
    group.add_argument(
        "--models",
        metavar="A,B",
        help=f"any of {', '.join(MODELS)} (default {','.join(THESIS_MODELS)})",
    )
    group.add_argument("--terms", metavar="A,B", help=f"add any of {', '.join(TERMS)}")
    group.add_argument(
        "--fix",
        action="append",
        type=_assignment,
        metavar="NAME=VALUE",
        help="hold a parameter at a value, such as r=2 (repeatable)",
    )
    group.add_argument(
        "--plain",
        action="store_true",
        help="fit the models exactly as named, without the terms that a subject needs",
    )


def add_questions(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("further questions")
    group.add_argument(
        "--by",
        action=options.Once,
        metavar="COL",
        help="does history differ between this column's conditions, sessions or groups?",
    )
    group.add_argument(
        "--population",
        action="store_true",
        help="what are BFW's typical parameters, and how much do people differ?",
    )
    group.add_argument(
        "--modulator",
        action=options.Once,
        metavar="COL",
        help="does the last trial's value of this column, or of rt, change the pull of that trial?",
    )


def _assignment(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER, such as r=2") from None


def fitted(arguments: argparse.Namespace, topic: str | None = None) -> Result:
    """Fit the command's files, unless their family lacks the topic that the command is about."""
    given = vars(arguments)
    models, terms, fixed = arguments.models, arguments.terms or (), dict(arguments.fix or ())
    # A wrong option is refused before any file is read.
    seed = int(SEED.check(given.get("seed", 0)))
    Specification.of(THESIS_MODELS if models is None else models, terms, fixed)
    trials = options.read(arguments)
    family = family_for(trials)
    _check_applies(family, arguments, topic)
    with workers(len(trials.rows) if family.slow else 1) as executor:
        result = fit(
            trials,
            models,
            terms=terms,
            fixed=fixed,
            plain=arguments.plain,
            intervals=given.get("intervals", False),
            **{option: given[option] for option in QUESTIONS if option in given},
            seed=seed,
            executor=executor,
            progress=progress_line(f"Fitting the {family.name}") if family.slow else None,
        )
    for line in *not_fitted(result.skipped), *plain_note(result):
        print(printable(line), file=sys.stderr)
    return result


def _check_applies(family: Family, arguments: argparse.Namespace, topic: str | None) -> None:
    shown, whose = presentation(family), f"These trials are for the {family.name} models"
    if topic and all(offered.name != topic for offered in shown.topics):
        raise InputError(f"{whose}. Uncertainty comes from the criterion models alone.")
    flags = {offered.flag for offered in shown.topics}
    useless = [*shown.refused, *(name for name in ("compare", "group") if name not in flags)]
    if given := [options.flag(name) for name in useless if getattr(arguments, name, None)]:
        raise InputError(f"{whose}. Leave out {', '.join(given)}.")


def progress_line(doing: str) -> Progress:
    """A terminal has one line rewritten. A log gets a line per tenth."""
    shown, terminal = 0, sys.stderr.isatty()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (percent := 100 * done // total) >= shown + (1 if terminal else 10) or done == total:
            shown, end = percent, "\r" if terminal and done < total else "\n"
            print(f"{doing}: {percent}%", end=end, file=sys.stderr, flush=True)

    return show
