"""The dashboard in Chromium: from a user's action to the last plot painted."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Row
from choicescope.criterion.experiment import simulate_trials
from choicescope.export import to_csv

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser.driver import Visitor, chromium, server

PAINT = Path(__file__).with_name("paint.js")
QUIET_MS = 200
TABS = {
    "Criterion": ("One trial", "Along a sequence", "The X pattern", "Map of the models"),
    "Accumulator": ("Two streams", "Four conditions", "Decisions", "Cue × coherence"),
}
PEERS = {"dynamic_map": ("tuned DynamicMap", 20, 700), "bind": ("pn.bind", 8, 2000)}


def visit(browser: object, address: str, query: str = "") -> tuple[Visitor, float]:
    """A new visitor, and the clock time at which their plots were painted."""
    visitor = Visitor(browser, address)
    visitor.page.add_init_script(path=PAINT)
    visitor.page.goto(f"{address}/?{query}")
    return visitor, painted(visitor)


def painted(visitor: Visitor, quiet: int = 1000) -> float:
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


def moves(visitor: Visitor, setting: str, count: int = 40) -> np.ndarray:
    script = f"input => timeMoves(input, {count}, {QUIET_MS})"
    return np.array(visitor.slider(setting).evaluate(script)) / 1000


def upload(trials: int, seed: int, subjects: int = 1, prefix: str = "") -> dict[str, object]:
    """A file of simulated subjects, each with about so many trials."""
    table = simulate_trials(subjects=subjects, runs=round(trials / 26), seed=seed).table
    table["subject"] = prefix + table["subject"]
    return {"name": f"s{seed}.csv", "mimeType": "text/csv", "buffer": to_csv(table).encode()}


def against_peers(browser: object, visitor: Visitor) -> Iterator[Row]:
    ours = moves(visitor, "sigma_stm")
    frames, lag = visitor.slider("sigma_stm").evaluate(f"input => timeDrag(input, {QUIET_MS})")
    yield Row("Explore, σ_stm to paint, 95th percentile", np.percentile(ours, 95))
    for style, (name, count, quiet) in PEERS.items():
        with server(command=("-m", "benchmarks.explore_peer", style)) as (address, _):
            page = visit(browser, address)[0].page
            theirs = np.median(page.evaluate(f"timeMoves(null, {count}, {quiet})")) / 1000
            their_frames, their_lag = page.evaluate(f"timeDrag(null, {quiet})")
            page.close()
        yield Row("Explore, σ_stm to paint, median", np.median(ours), name, theirs)
        yield Row("Frames in a drag of 2 s", str(frames), name, str(their_frames))
        yield Row("Last move of the drag to last paint", lag / 1000, name, their_lag / 1000)


def median_move(visitor: Visitor, where: str, *settings: str) -> Row:
    """The slowest of the sliders, each by its median."""
    medians = {setting: np.median(moves(visitor, setting, 11)) for setting in settings}
    slowest = max(medians, key=medians.__getitem__)
    return Row(f"{where}: slowest slider ({slowest})", medians[slowest])


def every_slider(visitor: Visitor, where: str) -> Row:
    sliders = visitor.page.locator("input[type=range]:visible")
    return median_move(visitor, where, *sliders.evaluate_all("all => all.map(s => s.name)"))


def tour(visitor: Visitor, page: str, note: str = "", openings: bool = True) -> Iterator[Row]:
    """Open a page and each of its tabs, and move every slider there."""
    first, *others = TABS[page]
    steps = {first: partial(visitor.go, page)} | {t: partial(visitor.choose, t) for t in others}
    for tab, act in steps.items():
        seconds = until_painted(visitor, act)
        if openings:
            yield Row(f"{page}, {tab}: first opening", seconds)
        if tab == "Two streams":
            visitor.click("The observer’s settings")
        yield every_slider(visitor, f"{page}, {tab}{note}")
    visitor.choose(first)
    visitor.go("Explore")
    visitor.page.wait_for_timeout(1000)


def drops(visitor: Visitor) -> Iterator[Row]:
    visitor.go("Fit")
    visitor.see("Try an example")
    visitor.page.wait_for_timeout(2000)  # About as long as it takes to find a file.
    times = [until_painted(visitor, partial(visitor.drop, upload(208, seed))) for seed in range(6)]
    yield Row("Drop 208 trials to painted fit, the first time", times[0])
    yield Row("The same, later drops", np.median(times[1:]))
    for tab in "Parameters", "Checks", "RT":
        yield Row(
            f"Fit, {tab}: first opening", until_painted(visitor, partial(visitor.choose, tab))
        )
    visitor.choose("Subject")
    painted(visitor)
    large = partial(visitor.drop, upload(10_000, seed=9))
    yield Row("Drop 10,000 trials to painted fit", until_painted(visitor, large))
    until_painted(visitor, partial(visitor.click, "Open in Explore"))
    yield every_slider(visitor, "Explore, with 10,000 trials")
    yield from tour(visitor, "Criterion", ", with 10,000 trials", openings=False)


def arrivals(browser: object) -> list[float]:
    """Seconds to the first paint: from the command, and then for a second visitor."""
    times, start = [], time.time()
    with server() as (address, _):
        for _ in range(2):
            visitor, at = visit(browser, address)
            times.append(at - start)
            visitor.page.close()
            start = time.time()
    return times


def run() -> Iterator[Row]:
    with chromium() as browser:
        first, further = np.median([arrivals(browser) for _ in range(5)], axis=0)
        yield Row("Command to painted Explore", first)
        yield Row("A further visitor, with an empty cache", further)
        with server() as (address, _):
            visitor, _ = visit(browser, address)
            yield from against_peers(browser, visitor)
            yield every_slider(visitor, "Explore")
            for page in TABS:
                yield from tour(visitor, page)
            visitor.go("Learn")
            lesson = partial(visitor.click, "Pulled toward")
            yield Row("Learn, a lesson: first opening", until_painted(visitor, lesson))
            visitor.click("Try it")
            visitor.page.locator("input[type=range]:visible").first.wait_for()
            yield median_move(visitor, "Learn, a lesson", "sigma_ltc")
            yield from drops(visitor)
