import numpy as np
import pytest
from scipy.stats import norm

from choicescope.accumulator.settings import Settings
from choicescope.accumulator.simulate import simulate
from choicescope.accumulator.summary import summarise

# The ends of the vertical axis, as it is drawn, of the plot whose title has these words.
AXIS = """(words) => {
  const view = [...Bokeh.index.all_views()].find((view) => view.model.title?.text?.includes(words))
  const { bbox, y_scale } = view.frame
  return [bbox.bottom, bbox.top].map((y) => y_scale.invert(y))
}"""


def lag_line(visitor, model="BFW"):
    return visitor.plot("sways")[model]["y"]


def test_first_screen_shows_four_plots_and_the_observers_without_scrolling(visitor):
    visitor.open(plots=4)
    history = visitor.plot("by history")
    assert set(history) == {"SC", "NBFW", "BLW", "BFW", "observed"}
    assert history["SC"]["y"][0] == pytest.approx(norm.cdf(-1 / np.sqrt(2)), abs=1e-6)
    assert history["observed"]["y"][0] == pytest.approx(0.4167, abs=1e-4)
    assert history["observed"]["y"][13] is None  # The m-sequence has no M, M, M.
    assert lag_line(visitor, "observed")[0] == pytest.approx(-0.1881, abs=1e-4)
    assert visitor.page.locator("sub").first.inner_text() == "stm"
    for width, height in (1440, 900), (1280, 720):
        visitor.page.set_viewport_size({"width": width, "height": height})
        visitor.wait(
            lambda: visitor.page.locator(".content, .sidebar, html").evaluate_all(
                "all => all.length == 3 && all.every(e => e.scrollHeight <= e.clientHeight + 1)"
            )
        )


def test_bfw_turns_into_the_simpler_models_at_the_ends_of_the_sliders(visitor):
    visitor.open(plots=4)
    assert lag_line(visitor) != pytest.approx(lag_line(visitor, "NBFW"), abs=0.01)
    visitor.slide("sigma_ltc", 1)
    visitor.wait(lambda: lag_line(visitor) == pytest.approx(lag_line(visitor, "NBFW"), abs=1e-6))
    assert visitor.page.get_by_role("textbox", name="long-term spread").input_value() == "∞"
    visitor.slide("sigma_ltc", 0.5)
    visitor.slider("r").press("End")
    visitor.wait(lambda: lag_line(visitor) == pytest.approx(lag_line(visitor, "BLW"), abs=1e-6))
    visitor.choose("NBFW")
    visitor.wait(lambda: "NBFW" not in visitor.plot("sways"))


def test_plots_follow_a_drag_on_still_axes_and_end_on_the_last_value(visitor):
    visitor.open(plots=4)
    axes = """() => [...Bokeh.documents[0].all_models].filter(m => m.type == "Range1d")
        .map(range => [range.start, range.end])"""
    before, start = visitor.page.evaluate(axes), lag_line(visitor)
    box, mouse = visitor.slider("sigma_stm").bounding_box(), visitor.page.mouse
    middle = box["y"] + box["height"] / 2
    mouse.move(box["x"] + box["width"] * 0.3, middle)
    mouse.down()
    mouse.move(box["x"] + box["width"] * 0.6, middle, steps=10)
    visitor.wait(lambda: lag_line(visitor) != start)
    mouse.move(box["x"] + box["width"] + 20, middle, steps=20)
    mouse.up()
    last = pytest.approx(norm.cdf(-1 / np.hypot(3, 1)), abs=1e-6)
    visitor.wait(lambda: visitor.plot("by history")["SC"]["y"][0] == last)
    assert visitor.page.evaluate(axes) == before


def test_an_axis_widens_to_hold_a_sliders_result(visitor):
    def axis(words):
        return visitor.page.evaluate(AXIS, words)

    visitor.open("sigma_ltc=inf&r=inf", plots=4)
    (low, _), (_, high) = axis("sways"), axis("Evidence")
    noise = visitor.slider("sigma_stm")
    while (before := noise.get_attribute("aria-valuetext")) != "0.3":
        assert float(before) > 0.3
        noise.press("ArrowLeft")
        visitor.wait(lambda: noise.get_attribute("aria-valuetext") != before)
    visitor.slide("coherence", 1)
    visitor.linked("sigma_stm=0.3", "coherence=0.95")
    visitor.wait(lambda: axis("sways")[0] < lag_line(visitor)[0] < low)
    visitor.wait(lambda: high < max(visitor.plot("Evidence")["mean"]["y"]) < axis("Evidence")[1])


def test_accumulator_follows_its_sliders_and_switch(visitor):
    visitor.open(plots=4)
    visitor.slider("cue").press("Home")
    visitor.slider("coherence").press("ArrowRight")
    visitor.choose("Incongruent")
    expected = summarise(simulate(Settings(cue=0.5, coherence=0.66, congruent=False)))
    drawn = pytest.approx(expected.mean_dv, abs=1e-4)
    visitor.wait(lambda: visitor.plot("Evidence in a trial")["mean"]["y"] == drawn)
    visitor.see(f"{expected.p_other:.1%}")


def test_a_shown_model_brings_its_own_sliders(visitor):
    visitor.open("models=BMBU", plots=4)
    before = lag_line(visitor, "BMBU")
    visitor.slide("kappa", 0.9)
    visitor.wait(lambda: lag_line(visitor, "BMBU") != before)


def test_a_selected_point_leaves_its_plot_as_it_was(visitor):
    """On the Group tab, a click selects a point until the server answers."""
    visitor.open(plots=4)
    change = visitor.page.evaluate("""async () => {
      const view = [...Bokeh.index.all_views()].find((v) => v.model.title?.text?.includes("sways"))
      const { canvas, ctx } = view.canvas_view.primary
      const picture = () => ctx.getImageData(0, 0, canvas.width, canvas.height).data
      const before = picture()
      await new Promise((painted) => {
        view.repainted.connect(painted)
        const points = view.model.renderers.find(({ name }) => name == "observed")
        points.data_source.selected.indices = [0]
      })
      return picture().reduce((most, value, i) => Math.max(most, Math.abs(value - before[i])), 0)
    }""")
    assert change < 100  # Of 255. Edges are smoothed a little differently.
