"""What only the static site has. With --site, the teaching pages' own tests run there too."""

import gzip
import re
from pathlib import Path

import pytest

from browser import driver
from choicescope_app import lessons
from choicescope_app.cli import main

pytestmark = pytest.mark.site_only

BUILT_IN = next(Path(lessons.__file__).parent.glob("*.md"))


@pytest.fixture
def stranger(chromium, address):
    """A tab in which something is meant to go wrong."""
    stranger = driver.Visitor(chromium, address)
    yield stranger
    stranger.page.close()


def test_the_first_screen_needs_no_python_and_gives_way_to_the_link(visitor):
    held, page = [], visitor.page
    page.route("**/python.bin", lambda route: held.append(route))
    page.goto(f"{visitor.address}/?page=criterion&r=inf")
    visitor.see("What you saw a moment ago")
    bar = page.get_by_role("progressbar", name="Loading")
    visitor.wait(lambda: held and float(bar.get_attribute("value") or 0) > 0)
    held[0].continue_()
    visitor.wait(visitor.plots)
    bar.wait_for(state="detached")
    assert visitor.slider("r").get_attribute("aria-valuetext") == "∞"


@pytest.mark.parametrize(
    ("file", "reply"),
    [
        ("python.bin", {"status": 404}),
        ("bokeh.js", {"status": 404}),
        ("page.js", {"body": "syntax ?? from the ?. future"}),
        ("worker.js", {"body": "syntax ?? from the ?. future"}),
        ("pyodide.asm.wasm", {"body": "\0asm of the future", "content_type": "application/wasm"}),
    ],
)
def test_a_browser_that_cannot_start_it_gets_a_sentence(stranger, file, reply):
    stranger.page.route(
        f"**/{file}", lambda route: route.fulfill(**{"content_type": "text/javascript"} | reply)
    )
    stranger.page.goto(f"{stranger.address}/")
    stranger.see("choicescope could not start")
    assert not stranger.page.get_by_role("progressbar").is_visible()


def test_a_host_need_not_know_webassembly(visitor):
    mislabel = {"content_type": "application/octet-stream"}
    visitor.page.route("**/*.wasm", lambda route: route.fulfill(response=route.fetch(), **mislabel))
    visitor.open(plots=4)


def test_fit_and_plan_say_how_to_get_them(visitor):
    visitor.page.goto(f"{visitor.address}/?page=plan&runs=4")
    visitor.see("Plan runs on your own computer")
    visitor.drag(BUILT_IN, onto=visitor.page.locator("main"))
    visitor.see("Fit runs on your own computer")
    visitor.see("pip install")
    visitor.linked("page=fit", "runs=4")


def test_only_the_lessons_are_published_and_a_double_click_says_what_to_do(stranger, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "ours.md").write_bytes(BUILT_IN.read_bytes())
    (mine / "marks.csv").write_text("Jo,42")
    assert main(["site", str(tmp_path / "site"), "--lessons", str(mine)]) == 0
    (archive,) = tmp_path.glob("site/app-*/app.bin")
    content = gzip.decompress(archive.read_bytes())
    assert re.findall(rb'"lessons/\d+/(.*?)"', content) == [b"ours.md"]
    assert str(Path(lessons.__file__).parent).encode() not in content
    stranger.page.goto((tmp_path / "site" / "index.html").as_uri())
    stranger.see("must come from a web host")
