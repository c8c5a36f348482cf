"""What every benchmark shares."""

import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("CHOICESCOPE_SHARED", Path(__file__).parents[2] / "shared")) / "data"
HERE = Path(__file__).parents[1]
# A checkout of an earlier release, to time beside this one.
EARLIER = os.environ.get("CHOICESCOPE_EARLIER")


class Row(NamedTuple):
    """A line of the table. A time is in seconds; any other figure is text with its unit."""

    work: str
    ours: float | str
    peer: str = ""
    theirs: float | str = ""


def timed(work: Callable[[], object], repeats: int = 5) -> float:
    """The median wall time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def program(checkout: Path = HERE) -> tuple[str, str]:
    """The arguments that make Python run this checkout's ``choicescope``."""
    source = [str(checkout / "core"), str(checkout / "dashboard")]
    start = "from choicescope_app.cli import main; sys.exit(main())"
    return "-c", f"import sys; sys.path[:0] = {source}; {start}"


def command(*words: object, checkout: Path = HERE) -> None:
    """Run ``choicescope`` in a new process, as a user does."""
    line = [sys.executable, *program(checkout), *map(str, words)]
    subprocess.run(line, check=True, capture_output=True)


def beside_earlier(rows: Callable[[Path], Iterator[Row]], repeats: int = 3) -> Iterator[Row]:
    """The median of each time. The releases take turns by row, so that load affects both alike."""
    checkouts = [HERE, Path(EARLIER)] if EARLIER else [HERE]
    ours, theirs = defaultdict(list), defaultdict(list)
    for _ in range(repeats):
        for turn in zip_longest(*map(rows, checkouts)):
            for row, times in zip(turn, (ours, theirs), strict=False):
                if row:
                    times[row.work].append(row.ours)
    for work, times in ours.items():
        peer = ("earlier release", statistics.median(theirs[work])) if work in theirs else ()
        yield Row(work, statistics.median(times), *peer)
