"""Start the dashboard and use it in Chromium, for tests, benchmarks and pictures."""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
# No name but localhost resolves, so a page that reaches outside fails as it would offline.
QUIET = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*"]

SUBFOLDER = "course/choicescope"

# The plots in sight, by title, each with the data of its visible glyphs by name.
PLOTS = """() => {
  const list = (column) => Array.from(column, (v) => (Number.isNaN(v) ? null : v))
  const plots = {}
  for (const view of window.Bokeh?.index?.all_views() ?? []) {
    if (!view.model.renderers || !view.frame || !view.el.getClientRects().length) continue
    if (!view.has_finished() || !view.bbox.width) continue
    const series = (plots[view.model.title?.text ?? ""] = {})
    for (const { name, visible, glyph, data_source } of view.model.renderers) {
      if (!visible) continue
      const shown = (series[name] ??= {})
      for (const place of ["x", "y", "y0", "y1", "y2", "top"]) {
        const column = data_source.data[glyph[place]?.field]
        if (column) shown[place] = list(column)
      }
    }
  }
  return plots
}"""


@contextmanager
def server(
    *options, command=("-m", "choicescope_app", "serve", "--no-browser", "--port", "0"), stderr=None
):
    """Yield the address and the process of a server on a free loopback port."""
    line = [sys.executable, *command, *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8") as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()


@contextmanager
def site(*options):
    """The same for a static site, newly built, in a subfolder of the plainest of file hosts."""
    with tempfile.TemporaryDirectory() as root:
        build = ["-m", "choicescope_app", "site", f"{root}/{SUBFOLDER}", *options]
        subprocess.run([sys.executable, *build], check=True, stdout=subprocess.DEVNULL)
        host = ("-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", root)
        with server(command=host, stderr=subprocess.DEVNULL) as (address, process):
            yield address.rstrip(")") + SUBFOLDER, process


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


class Visitor:
    """One tab. ``page`` is Playwright's; ``faults`` gathers errors and outside requests."""

    def __init__(self, browser, address, size=(1440, 900), touch=False):
        self.address, self.faults = address, []
        viewport = {"width": size[0], "height": size[1]}
        self.page = page = browser.new_page(viewport=viewport, has_touch=touch, is_mobile=touch)
        page.set_default_timeout(90_000 if self.on_site else 30_000)  # There, Python starts first.
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        page.on("request", self._check)

    def _check(self, request):
        if not request.url.startswith((self.address, "blob:", "data:")):
            self.faults.append(f"requested {request.url}")

    def overhear(self):
        """Two lists, which gather the frames that the latest page sends and receives."""
        sent, received = [], []

        def listen(socket):
            sent.clear()
            received.clear()
            socket.on("framesent", lambda frame: sent.append(str(frame)))
            socket.on("framereceived", lambda frame: received.append(str(frame)))

        self.page.on("websocket", listen)
        return sent, received

    @property
    def on_site(self):
        return self.address.endswith(SUBFOLDER)

    def _needs(self, page):
        if self.on_site and page in ("fit", "plan"):
            pytest.skip("the static site has no Fit or Plan")

    def open(self, query="", plots=0):
        self._needs(dict(parse_qsl(query)).get("page"))
        self.page.goto(f"{self.address}/?{query}")
        self.page.get_by_role("button", name="Reset").first.wait_for()
        self.wait(lambda: len(self.plots()) >= plots)
        return self

    def go(self, name):
        self._needs(name.lower())
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()

    def click(self, name):
        self.page.get_by_role("button", name=name).locator("visible=true").first.click()

    def choose(self, label):
        """Click an option of a switch, a list or tabs."""
        option = self.page.locator("fieldset label").get_by_text(label, exact=True)
        option.locator("visible=true").first.click()

    def slider(self, setting):
        return self.page.locator(f"input[type=range][name={setting}]:visible")

    def slide(self, setting, share):
        """Click a slider's track, from 0 at its left end to 1 at its right."""
        slider = self.slider(setting)
        box = slider.bounding_box()
        slider.click(position={"x": 1 + share * (box["width"] - 2), "y": box["height"] / 2})

    def drop(self, *files):
        self.page.locator("input[type=file]").first.set_input_files(list(files))

    def drag(self, *paths, onto, steps=("dragEnter", "dragOver", "drop")):
        """Drag files from the desktop to the middle of a locator. `drop` only browses for them."""
        onto.wait_for()
        box, session = onto.bounding_box(), self.page.context.new_cdp_session(self.page)
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in steps:
            session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})

    def linked(self, *parts):
        """Wait until the address has these settings."""
        self.wait(lambda: set(parts) <= set(self.page.url.partition("?")[2].split("&")))

    def see(self, words):
        self.page.get_by_text(words).locator("visible=true").first.wait_for()

    def plots(self):
        return self.page.evaluate(PLOTS)

    def plot(self, words):
        """The series of the plot whose title has these words, once it is drawn."""
        return self.wait(lambda: next((s for t, s in self.plots().items() if words in t), None))

    def wait(self, condition, tries=600):
        """The condition's value, once it is true."""
        for _ in range(tries):
            if value := condition():
                return value
            self.page.wait_for_timeout(50)
        raise AssertionError(f"The page never got there. Its faults: {self.faults}")
