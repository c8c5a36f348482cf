"""Each command in a new process, on small and large files."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import HERE, Row, beside_earlier, command, timed
from choicescope.accumulator.recovery import flicker_design, simulate_trials
from choicescope.accumulator.settings import Observer


def commands(folder: Path, checkout: Path) -> Iterator[Row]:
    one, long, many, cued = (folder / f"{name}.csv" for name in ("one", "long", "many", "cued"))
    report = Path(tempfile.mkdtemp(dir=folder)) / "report.html"
    lines = {
        "`--help`": ["--help"],
        "`simulate criterion`": ["simulate", "criterion"],
        "`fit`, 208 trials": ["fit", one],
        "`fit`, 10,000 trials": ["fit", long],
        "`fit`, 18 subjects": ["fit", many],
        "`fit`, a cued subject of 400 trials": ["fit", cued],
        "`report`, 18 subjects": ["report", many, "-o", report],
        "`plan`": ["plan"],
    }
    if checkout == HERE:
        lines["`plan`, on a design of 10,000 trials"] = ["plan", long]
    for work, words in lines.items():
        yield Row(work, timed(partial(command, *words, checkout=checkout), 1))


def run() -> Iterator[Row]:
    load = partial(subprocess.run, [sys.executable, "-c", "import pandas, scipy.special"])
    yield Row("Python, importing pandas and scipy.special", timed(load, 3))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, size in ("one", []), ("long", ["--runs", 385]), ("many", ["--subjects", 18]):
            command("simulate", "criterion", *size, "-o", folder / f"{name}.csv")
        observer = Observer(memory_gain=0.3, threshold=7, carry_over=0.5)
        cued = simulate_trials(flicker_design(400), observer, deadline=4)
        cued.assign(subject="1").to_csv(folder / "cued.csv", index=False)
        yield from beside_earlier(partial(commands, folder))
