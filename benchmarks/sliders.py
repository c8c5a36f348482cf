"""Sliders in Chromium: from a move to the last plot painted."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, beside_earlier
from benchmarks.pages import TABS, Visitor, chromium, served, server, until_painted, upload, visit

QUIET_MS = 150
PEER_MOVES, PEER_QUIET_MS = 5, 700


def moves(visitor: Visitor, setting: str, count: int = 40) -> np.ndarray:
    script = f"input => timeMoves(input, {count}, {QUIET_MS})"
    return np.array(visitor.slider(setting).evaluate(script)) / 1000


def median_move(visitor: Visitor, where: str, *settings: str) -> Row:
    """The slowest of the sliders, each by its median."""
    medians = {setting: np.median(moves(visitor, setting, 9)) for setting in settings}
    slowest = max(medians, key=medians.__getitem__)
    return Row(f"{where}: slowest slider ({slowest})", medians[slowest])


def every_slider(visitor: Visitor, where: str) -> Row:
    sliders = visitor.page.locator("input[type=range]:visible")
    return median_move(visitor, where, *sliders.evaluate_all("all => all.map(s => s.name)"))


def tour(visitor: Visitor, page: str) -> Iterator[Row]:
    """Move every slider on each tab of a page."""
    first, *others = TABS[page]
    steps = {first: partial(visitor.go, page)} | {t: partial(visitor.choose, t) for t in others}
    for tab, act in steps.items():
        until_painted(visitor, act)
        if tab == "Two streams":
            visitor.click("The observer’s settings")
        yield every_slider(visitor, f"{page}, {tab}")


def against_dynamic_map(browser: object, visitor: Visitor) -> Iterator[Row]:
    ours, theirs, peer = [], [], "tuned DynamicMap"
    with server(command=("-m", "benchmarks.explore_peer")) as (address, _):
        page = visit(browser, address)[0].page
        for _ in range(4):
            ours.extend(moves(visitor, "sigma_stm", 15))
            theirs.extend(page.evaluate(f"timeMoves(null, {PEER_MOVES}, {PEER_QUIET_MS})"))
        frames, lag = visitor.slider("sigma_stm").evaluate(f"input => timeDrag(input, {QUIET_MS})")
        their_frames, their_lag = page.evaluate(f"timeDrag(null, {PEER_QUIET_MS})")
        page.close()
    yield Row("Explore, σ_stm to paint, median", np.median(ours), peer, np.median(theirs) / 1000)
    yield Row("The same, 95th percentile", np.percentile(ours, 95))
    yield Row("Frames in a drag of 2 s", str(frames), peer, str(their_frames))
    yield Row("Last move of the drag to last paint", lag / 1000, peer, their_lag / 1000)


def usual_and_slowest(browser: object, checkout: Path) -> Iterator[Row]:
    with served(checkout) as address:
        visitor, _ = visit(browser, address)
        yield Row("Explore, σ_stm", np.median(moves(visitor, "sigma_stm", 21)))
        until_painted(visitor, partial(visitor.go, "Accumulator"))
        visitor.click("The observer’s settings")
        for tab in "Decisions", "Cue × coherence":
            until_painted(visitor, partial(visitor.choose, tab))
            times = moves(visitor, "anticipated_coherence", 21)
            yield Row(f"{tab}, anticipated coherence", np.median(times))
        visitor.page.close()


def run() -> Iterator[Row]:
    with chromium() as browser:
        yield from beside_earlier(partial(usual_and_slowest, browser), 1)
        with served() as address:
            visitor, _ = visit(browser, address)
            yield from against_dynamic_map(browser, visitor)
            yield every_slider(visitor, "Explore")
            for page in TABS:
                yield from tour(visitor, page)
            visitor.go("Fit")
            visitor.see("Try an example")
            until_painted(visitor, partial(visitor.drop, upload(10_000, seed=9)))
            until_painted(visitor, partial(visitor.click, "Open in Explore"))
            yield every_slider(visitor, "Explore, fitting 10,000 trials by hand")
            yield Row("Its Best fit", until_painted(visitor, partial(visitor.click, "Best fit")))
