"""The dashboard in Chromium: from a user's action to the last plot painted."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.measure import HERE, Row, beside_earlier, program
from choicescope.criterion.experiment import simulate_trials
from choicescope.export import to_csv

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser.driver import Visitor, chromium, server

PAINT = Path(__file__).with_name("paint.js")
TABS = {
    "Criterion": ("One trial", "Along a sequence", "The X pattern", "Map of the models"),
    "Accumulator": ("Two streams", "Four conditions", "Decisions", "Cue × coherence"),
}
# About as long as a person takes to look at a page, or to find a file.
PAUSE_MS = 2000


@contextmanager
def served(checkout: Path = HERE) -> Iterator[str]:
    line = *program(checkout), "serve", "--no-browser", "--port", "0"
    with server(command=line) as (address, _):
        yield address


def visit(browser: object, address: str, query: str = "") -> tuple[Visitor, float]:
    """A new visitor, and the clock time at which their plots were painted."""
    visitor = Visitor(browser, address)
    visitor.page.add_init_script(path=PAINT)
    visitor.page.goto(f"{address}/?{query}")
    return visitor, painted(visitor, PAUSE_MS)


def painted(visitor: Visitor, quiet: int = 700) -> float:
    return visitor.page.evaluate(f"settled({quiet}).then(t => performance.timeOrigin + t)") / 1000


def until_painted(visitor: Visitor, act: Callable[[], object]) -> float:
    """Seconds from the click or the drop that ``act`` makes to the last paint."""
    visitor.page.evaluate("""() => {
        paints.length = 0
        const mark = () => (window.acted = performance.timeOrigin + performance.now())
        for (const type of ["click", "input"]) addEventListener(type, mark, { capture: true })
    }""")
    act()
    return painted(visitor) - visitor.page.evaluate("acted") / 1000


def upload(trials: int, seed: int, subjects: int = 1, prefix: str = "") -> dict[str, object]:
    """A file of simulated subjects, each with about so many trials."""
    table = simulate_trials(subjects=subjects, runs=round(trials / 26), seed=seed).table
    table["subject"] = prefix + table["subject"]
    return {"name": f"s{seed}.csv", "mimeType": "text/csv", "buffer": to_csv(table).encode()}


def teaching(visitor: Visitor) -> Iterator[Row]:
    for page, (first, *others) in TABS.items():
        steps = {first: partial(visitor.go, page)} | {t: partial(visitor.choose, t) for t in others}
        for tab, act in steps.items():
            yield Row(f"{page}, {tab}: first opening", until_painted(visitor, act))
    visitor.go("Learn")
    lesson = partial(visitor.click, "Pulled toward")
    yield Row("Learn, a lesson: first opening", until_painted(visitor, lesson))


def fitting(visitor: Visitor, checkout: Path) -> Iterator[Row]:
    def drop(trials: int, seed: int, subjects: int = 1) -> float:
        return until_painted(visitor, partial(visitor.drop, upload(trials, seed, subjects)))

    def opening(tab: str) -> Row:
        seconds = until_painted(visitor, partial(visitor.choose, tab))
        return Row(f"Fit, {tab}: first opening", seconds)

    visitor.go("Fit")
    visitor.see("Try an example")
    visitor.page.wait_for_timeout(PAUSE_MS)
    yield Row("Drop 208 trials to painted fit, the first time", drop(208, 0))
    yield Row("The same, a later drop", drop(208, 1))
    yield from map(opening, ("Parameters", "Checks", "RT"))
    if checkout == HERE:
        yield opening("History")
    until_painted(visitor, partial(visitor.choose, "Subject"))
    yield Row("Drop 10,000 trials to painted fit", drop(10_000, 2))
    yield Row("Drop 18 subjects to painted fit", drop(208, 3, subjects=18))
    yield opening("Group")
    yield Row("Plan: first opening", until_painted(visitor, partial(visitor.go, "Plan")))


def journey(browser: object, checkout: Path) -> Iterator[Row]:
    """Start a server, and open each page and tab once."""
    start = time.time()
    with served(checkout) as address:
        first, at = visit(browser, address)
        first.page.close()
        yield Row("Command to painted Explore", at - start)
        start = time.time()
        visitor, at = visit(browser, address)
        yield Row("A further visitor, with an empty cache", at - start)
        yield from teaching(visitor)
        yield from fitting(visitor, checkout)
        visitor.page.close()


def run() -> Iterator[Row]:
    with chromium() as browser:
        yield from beside_earlier(partial(journey, browser))
