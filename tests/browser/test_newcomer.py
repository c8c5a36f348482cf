"""What Explore offers someone who has read neither paper."""

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import norm

WHOLLY_IN_SIGHT = """tip => {
  tip.style.pointerEvents = "auto"
  const { left, right, top, bottom } = tip.getBoundingClientRect()
  const corners = [[left + 5, top + 5], [right - 5, bottom - 5]]
  const seen = corners.every(corner => tip.getRootNode().elementFromPoint(...corner) == tip)
  tip.style.pointerEvents = ""
  return seen
}"""
MARKS = ".sidebar .help, .film .help"


def test_on_a_projector_all_fits_and_each_tip_opens_whole_by_pointer_and_keyboard(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    page = visitor.open("large_type=1", plots=4).page
    fits = "all => all.every(e => e.scrollHeight <= e.clientHeight + 1)"
    visitor.wait(lambda: page.locator(".content, .sidebar, html").evaluate_all(fits))
    marks = page.locator(MARKS).all()
    assert len(marks) == 10
    for mark in marks:
        mark.hover()
        assert mark.locator("span").evaluate(WHOLLY_IN_SIGHT), mark.get_attribute("aria-label")
    visitor.slider("sigma_stm").press("Tab")
    tip = page.get_by_text("How unsure the long-term prior")
    expect(tip).to_be_visible()
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()


def test_a_finger_opens_a_tip_and_plays_a_task(phone):
    page = phone.open(plots=4).page
    for mark in page.locator(MARKS).all()[:3]:
        mark.tap()
        assert mark.locator("span").evaluate(WHOLLY_IN_SIGHT)
        page.locator("h1").tap()
        expect(mark.locator("span")).to_be_hidden()
    page.get_by_role("button", name="Play the ring task").tap()
    phone.see("Trial 1.")


def test_a_value_can_be_typed_and_a_bad_one_changes_nothing(visitor):
    field = visitor.open(plots=4).page.get_by_role("textbox", name="sensory noise")

    def enter(words):
        field.blur()
        field.click()
        visitor.page.keyboard.type(f"{words}\n")

    enter("4,56")
    visitor.linked("sigma_stm=4.56")
    drawn = pytest.approx(norm.cdf(-1 / np.hypot(4.56, 1)), abs=1e-6)
    assert visitor.plot("by history")["SC"]["y"][0] == drawn
    enter("-2")
    visitor.see("Type a number from 0 to ∞.")
    expect(field).to_have_value("4.56")
    assert visitor.plot("by history")["SC"]["y"][0] == drawn
    visitor.slider("sigma_stm").press("Home")
    expect(field).to_have_value("0.1")
    expect(visitor.page.get_by_text("Type a number")).to_have_count(0)


def test_fit_by_hand_follows_a_slider_and_back_undoes_best_fit(visitor):
    visitor.open(plots=4).see("Off by 1.16 error bars; at best 0.91")
    visitor.slider("sigma_ltc").press("Home")
    visitor.linked("sigma_ltc=0")
    expect(visitor.page.locator(".readout b")).not_to_have_text("1.16")
    visitor.click("Best fit")
    visitor.see("Off by 0.91")
    visitor.linked("sigma_stm=1.14", "sigma_ltc=1.3", "r=2.44")
    visitor.page.go_back()
    expect(visitor.slider("sigma_ltc")).to_have_attribute("aria-valuetext", "0")


def test_a_task_plays_slowly_follows_the_sliders_and_stops_when_left(visitor):
    page = visitor.open("threshold=100", plots=4).page
    page.locator(".film .picture").last.evaluate("""picture => {
      window.changes = []
      const note = () => changes.push(performance.now())
      new MutationObserver(note).observe(picture, { childList: true })
    }""")
    visitor.click("Play the cued task")
    visitor.see("is right 65% of the time")
    visitor.slider("coherence").press("End")
    visitor.see("shows the house 95% of the time")
    visitor.see("frame 3")
    assert np.diff(page.evaluate("changes")).min() > 1000 / 3
    visitor.go("Learn")
    expect(page.locator(".film button").last).to_have_text("Play")
