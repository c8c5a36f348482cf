"""The static site in Chromium, from `python -m http.server` on loopback."""

import gzip
import tempfile
from collections.abc import Iterator
from urllib.request import urlopen

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import Row
from benchmarks.pages import PAINT, TABS, visit
from benchmarks.sliders import every_slider, moves, tour
from browser.driver import CHROMIUM, QUIET, chromium, site

FIRST_SCREEN = "performance.getEntriesByName('first-contentful-paint')[0].startTime"


def arrive(page: Page, address: str) -> tuple[float, float]:
    """Seconds to the first screen, and to Explore's last plot."""
    page.add_init_script(path=PAINT)
    page.goto(f"{address}/")
    live = page.evaluate("settled(1000)")
    return page.evaluate(FIRST_SCREEN) / 1000, live / 1000


def two_visits(address: str) -> list[float]:
    """With a new profile on disk, as a private window keeps less in its cache."""
    times: list[float] = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        for _ in range(2):
            size = {"width": 1440, "height": 900}
            browser = playwright.chromium.launch_persistent_context(
                profile, executable_path=CHROMIUM, args=QUIET, viewport=size
            )
            browser.pages[0].wait_for_timeout(2000)  # The browser's own start is no part of it.
            times += arrive(browser.pages[0], address)
            browser.pages[0].wait_for_timeout(5000)
            browser.close()
    return times


def download(browser: object, address: str) -> Iterator[Row]:
    context, urls = browser.new_context(), set()
    context.on("request", lambda request: urls.add(request.url))
    arrive(context.new_page(), address)
    context.close()
    files = [urlopen(url).read() for url in urls if url.startswith(address)]
    packed = sum(min(len(file), len(gzip.compress(file, 6))) for file in files)
    yield Row("Download, from a host that uses gzip", f"{packed / 1e6:.1f} MB")
    yield Row("The same, from one that does not", f"{sum(map(len, files)) / 1e6:.1f} MB")


def run() -> Iterator[Row]:
    with site() as (address, _):
        screen, live, _, again = np.median([two_visits(address) for _ in range(5)], axis=0)
        yield Row("First screen", screen)
        yield Row("Explore live, with an empty cache", live)
        yield Row("The same, on a return visit", again)
        with chromium() as browser:
            yield from download(browser, address)
            visitor, _ = visit(browser, address)
            times = moves(visitor, "sigma_stm")
            yield Row("Explore, σ_stm to paint, median", np.median(times))
            yield Row("The same, 95th percentile", np.percentile(times, 95))
            yield every_slider(visitor, "Explore")
            for page in TABS:
                yield from tour(visitor, page)
