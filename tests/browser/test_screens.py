"""Phones, tablets and projectors, and plots for those who use no mouse."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from browser import driver

# The plots' titles that lie wholly in the window, with nothing over them.
IN_SIGHT = """plots => plots.filter(plot => {
  const { left, right, top, bottom } = plot.getBoundingClientRect()
  const corners = [[left + 2, top + 2], [right - 2, bottom - 2]]
  return corners.every(corner => plot.getRootNode().elementFromPoint(...corner) == plot)
}).map(plot => plot.ariaLabel)"""


def in_sight(visitor):
    return visitor.page.locator(".card [role=img]").evaluate_all(IN_SIGHT)


def swipe(phone, start, end):
    """Move a finger across the screen."""
    session = phone.page.context.new_cdp_session(phone.page)
    for i in range(11):
        x, y = (a + (b - a) * i / 10 for a, b in zip(start, end, strict=True))
        kind = "touchMove" if i else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        phone.page.wait_for_timeout(30)
    phone.page.wait_for_timeout(200)  # It comes to rest, or the page would fly on.
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("query", ["", "large_type=1"])
def test_every_page_is_in_reach_and_as_wide_as_a_phone(phone, query):
    phone.open(f"{query}&observers=10&runs=2", plots=4)
    for link in reversed(phone.page.get_by_role("navigation").get_by_role("link").all()):
        box, name = link.bounding_box(), link.inner_text().lower()
        assert box["x"] + box["width"] <= 390
        phone.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        phone.page.locator(f"section#{name} :is(h2, h3, small)").first.wait_for()
        assert phone.page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_plot_stays_in_sight_while_a_finger_moves_its_slider(phone):
    phone.open(plots=4)
    for title in "by history", "sways", "Evidence":
        swipe(phone, (330, 230), (40, 230))
        phone.wait(lambda title=title: title in "".join(in_sight(phone)))
    swipe(phone, (5, 650), (5, 150))
    phone.wait(lambda: phone.slider("coherence").bounding_box()["y"] < 630)
    before, box = phone.plot("Evidence")["mean"], phone.slider("coherence").bounding_box()
    y = box["y"] + box["height"] / 2
    swipe(phone, (box["x"] + box["width"] / 3, y), (389, y))
    phone.wait(lambda: "coherence=0.95" in phone.page.url)
    assert phone.plot("Evidence")["mean"] != before
    assert in_sight(phone) == ["Evidence in a trial"]


def test_a_long_title_wraps_and_the_plot_saves_on_a_phone(phone):
    phone.open("page=accumulator", plots=3)
    words = "One trial: memory and vision add up to a decision"
    box = phone.page.get_by_text(words).bounding_box()
    assert box["x"] + box["width"] <= 390
    with phone.page.expect_download() as download:
        phone.page.get_by_role("button", name="SVG").first.tap()
    picture = download.value.path().read_text(encoding="utf-8")
    assert words in picture and "combined" in picture


def test_the_name_on_top_of_the_map_is_whole_on_a_phone(phone):
    phone.open("page=criterion&criterion_tab=map", plots=2)
    picture = Image.open(BytesIO(phone.page.locator(".card canvas").first.screenshot()))
    red, green, blue = np.asarray(picture.convert("RGB"), int).transpose(2, 0, 1)
    widths = ((green > red + 40) & (green > blue + 10)).sum(axis=1)
    edge = np.argmax(widths > 100)
    assert np.count_nonzero(widths[:edge]) >= 9  # The height of a capital, in pixels.


def test_crowded_ticks_are_thinned(phone):
    phone.open("page=criterion&criterion_tab=x-pattern")
    phone.plot("Which ring")
    written = phone.page.evaluate("""async () => {
      const written = [], pen = CanvasRenderingContext2D.prototype, fill = pen.fillText
      pen.fillText = function (...given) { written.push(given[0]); fill.apply(this, given) }
      for (const view of Bokeh.index.all_views()) view.request_repaint?.()
      await new Promise(resolve => setTimeout(resolve, 1000))
      return written
    }""")
    assert {"low", "high", "NBFW"} <= set(written)
    # Only the plot of RTs beside it has room for the word, once each time that it is painted.
    assert written.count("middle") == written.count("RT (s)") < written.count("low")


@pytest.mark.parametrize("size", [(390, 664), (820, 1100), (1280, 720)])
def test_one_trial_is_readable_and_its_equation_grows_with_large_type(chromium, address, size):
    visitor = driver.Visitor(chromium, address, size).open("page=criterion", plots=3)
    equation = visitor.page.locator(".equation")
    font = "part => parseFloat(getComputedStyle(part).fontSize)"
    usual = equation.evaluate(font)
    visitor.click("Large type")
    visitor.wait(lambda: equation.evaluate(font) > 1.05 * usual)
    assert all(card.bounding_box()["width"] > 320 for card in visitor.page.locator(".card").all())
    cell = visitor.page.locator(".worked")
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    if size[0] > 390:
        assert cell.evaluate("cell => cell.scrollHeight <= cell.clientHeight")
    visitor.page.close()


def test_plots_have_names_and_tab_stops_only_at_their_help_and_buttons(visitor):
    visitor.open(plots=4)
    for title in visitor.plots():
        visitor.page.get_by_role("img", name=title).wait_for()
    visitor.page.locator(".sidebar .help").last.focus()
    stops = []
    for _ in range(16):
        visitor.page.keyboard.press("Tab")
        stop = visitor.page.locator(":focus").last
        stops.append(stop.get_attribute("role") or stop.inner_text())
    assert stops == ["note", "PNG", "SVG", "CSV"] * 4


def test_headings_keep_their_case(visitor):
    visitor.open(plots=4)
    headings = visitor.page.locator("h2:visible")
    assert headings.all_inner_texts() == headings.all_text_contents() != []
