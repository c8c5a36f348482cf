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


def test_each_plot_but_the_last_says_that_there_is_more_to_swipe(phone):
    cells = phone.open(plots=4).page.locator(".grid > div:not(.scroll-button)")
    hints = cells.evaluate_all("all => all.map(cell => getComputedStyle(cell, '::after').content)")
    assert hints == ['"Swipe for more →"'] * 3 + ["none"]


def test_a_fit_comes_first_on_a_phone_and_its_controls_unfold(phone):
    page = phone.open("page=fit").page
    page.get_by_role("button", name="Try an example").tap()
    phone.plot("sways")
    verdict = page.locator(".lead:visible").bounding_box()
    assert verdict["y"] + verdict["height"] < 664 and verdict["width"] > 350
    assert page.locator("select[name=subject]").is_visible()

    page.get_by_role("button", name="Data, downloads and options").tap()
    page.get_by_role("button", name="Fit options").tap()
    for term in "Previous choice", "Lapse share":
        page.get_by_role("checkbox", name=term).tap()
    phone.wait(lambda: page.locator(".fits tbody tr").first.locator("span").count() == 3)
    assert page.get_by_role("button", name="Report").is_visible()
    notes = page.locator(".fits ~ .caption").bounding_box()
    assert notes["y"] + notes["height"] <= page.locator(".card").first.bounding_box()["y"]


def test_a_wide_table_is_shaded_where_a_swipe_shows_more(phone):
    def shaded():
        """Whether the left and the right edge are dark above the headings."""
        picture = np.asarray(Image.open(BytesIO(table.screenshot())).convert("L"))
        return (picture[4, [2, -3]] < 220).tolist()

    phone.open("page=fit").click("Try an example")
    phone.choose("Comparison")
    table = phone.page.locator(".scroll", has_text="Held out")
    assert shaded() == [False, True]
    y = table.bounding_box()["y"] + 50
    swipe(phone, (370, y), (20, y))
    phone.wait(lambda: shaded() == [True, False])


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


def test_nothing_overlaps_on_a_page_that_is_taller_than_a_projector(visitor):
    def ends_above(upper, lower):
        box = upper.bounding_box()
        return box["y"] + box["height"] <= lower.bounding_box()["y"]

    page = visitor.page
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("page=plan&observers=2&runs=2&models=SC,BFW&large_type=1", plots=6)
    assert ends_above(page.locator(".card").last, page.locator(".caption").last)
    visitor.go("Fit")
    visitor.click("Try an example")
    visitor.click("simulated-example.csv")
    visitor.see("cs.read_trials")
    assert ends_above(page.locator(".mapping"), page.locator(".import .card"))
    assert ends_above(page.locator(".repeat").last, page.locator(".tabs"))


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
