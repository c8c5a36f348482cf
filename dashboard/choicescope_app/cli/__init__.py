"""The ``choicescope`` command, with ``serve``, which it runs by default, and ``site``."""

import argparse
import gc
import io
import os
import sys
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from choicescope.errors import InputError

# Each command's module, which has its `configure_NAME` and `run_NAME`, and its summary.
COMMANDS = {
    "serve": (".", "open the dashboard (the default)"),
    "site": (".", "write the teaching pages as a static site, which needs no server"),
    "fit": (".fit", "fit the models to files of trials"),
    "report": (".fit", "write the fits, with figures and methods, as one HTML file"),
    "simulate": (".simulate", "simulate a criterion model or the accumulator"),
    "plan": (".plan", "see whether a design recovers the parameters and tells the models apart"),
    "signal": (".signals", "test whether uncertainty predicts RT or a recorded signal"),
    "brain": (".signals", "map uncertainty over the voxels of fMRI runs"),
    "events": (".signals", "export each model's per-trial values as BIDS events"),
}
_LESSONS: dict[str, Any] = {
    "action": "append",
    "default": [],
    "type": Path,
    "metavar": "FOLDER",
    "help": "add the lessons in this folder to the Learn page (repeatable)",
}


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows has a code page without σ and ∞.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # By default, looking for garbage takes a fifth of the time that the libraries need to load.
    gc.set_threshold(50_000)
    try:
        _run((sys.argv[1:] if argv is None else argv) or ["serve"])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough. Python would complain as it flushes the rest on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        return _stop(str(error), 1)
    except (MemoryError, BrokenExecutor):  # The system ends a worker when memory runs out.
        return _stop("This needs more memory than there is. Use fewer trials or subjects.", 1)
    except KeyboardInterrupt:
        return _stop("Interrupted.", 130)
    return 0


def _stop(message: str, status: int) -> int:
    print(f"choicescope: {message}", file=sys.stderr)
    return status


def _run(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="choicescope", description="See how the past shapes a perceptual decision."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (home, summary) in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that none waits for another's libraries.
        if name == words[0]:
            module = import_module(home, __name__)
            getattr(module, f"configure_{name}")(subparser)
    arguments = parser.parse_args(words)
    getattr(module, f"run_{words[0]}")(arguments)


def configure_serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 5006, or any free port if that is taken")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; any but the default lets in other computers",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    group = parser.add_argument_group("serving a class")
    group.add_argument(
        "--origin",
        action="append",
        default=[],
        metavar="NAME[:PORT]",
        help="the address that visitors type, if a reverse proxy changes it (repeatable)",
    )
    group.add_argument("--lessons", **_LESSONS)
    group.add_argument("--password", help="ask visitors for this password")
    group.add_argument("--workers", type=int, default=1, help="server processes (not on Windows)")


def run_serve(arguments: argparse.Namespace) -> None:
    if not 0 <= (arguments.port or 0) <= 65535:
        raise InputError("--port must be from 0 to 65535.")
    if arguments.workers < 1:
        raise InputError("--workers must be at least 1.")
    from choicescope_app.server import serve

    for folder in arguments.lessons:
        from choicescope_app.lessons import add_folder

        add_folder(folder)
    serve(
        host=arguments.host,
        port=arguments.port,
        open_browser=not arguments.no_browser,
        origins=arguments.origin,
        password=arguments.password,
        workers=arguments.workers,
    )


def configure_site(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where to write the site")
    parser.add_argument("--lessons", **_LESSONS)


def run_site(arguments: argparse.Namespace) -> None:
    try:
        from choicescope_app.site.build import build
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {error.name}. In your copy of choicescope, run: pip install ".[site]"'
        ) from None
    build(arguments.folder, arguments.lessons)
    print(f"The site is in {arguments.folder}. Put all of that folder on any web host.")
