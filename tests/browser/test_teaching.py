import numpy as np
import pytest
from scipy.stats import norm

from browser import driver
from choicescope.accumulator.settings import Settings
from choicescope.accumulator.simulate import simulate
from choicescope.accumulator.summary import summarise

# Where a point of a plot's data is in the window.
PLACE = """([words, x, y]) => {
  const view = [...Bokeh.index.all_views()].find((view) =>
    view.frame && view.el.checkVisibility() && view.model.title?.text?.includes(words))
  const { left, top } = view.el.getBoundingClientRect()
  return [left + view.frame.x_scale.compute(x), top + view.frame.y_scale.compute(y)]
}"""


def tap(visitor, words, x, y):
    """As a person does, once the plot has stopped moving."""
    visitor.plot(words)
    before, place = None, visitor.page.evaluate(PLACE, [words, x, y])
    while place != before:
        visitor.page.wait_for_timeout(300)
        before, place = place, visitor.page.evaluate(PLACE, [words, x, y])
    visitor.page.mouse.click(*place)


def test_the_criterion_page_from_one_trial_to_the_map(visitor):
    visitor.open("page=criterion", plots=3)
    tap(visitor, "click a trial", 4, 0.5)
    visitor.see("BFW on trial 4")
    # Trial 4 is an L after L, M and M.
    weights = np.array([4, 2, 1]) / 7
    assert visitor.plot("counts")["weight"]["top"][:3] == pytest.approx(weights)
    b = 1 / (1 + weights @ weights)
    p_large = norm.cdf((1 - b * weights[0]) / np.sqrt(1 + b * weights @ weights))
    visitor.see(f"= {p_large:.2f}")
    criterion = visitor.plot("goes into")["Criterion"]
    assert criterion["x"][np.argmax(criterion["y"])] == pytest.approx(b * weights[0])
    visitor.page.get_by_role("button", name="Previous").press("Enter")
    visitor.choose("BLW")
    visitor.see("BLW on trial 3")
    for key in "End", "ArrowLeft", "ArrowLeft":
        visitor.slider("trial").press(key)
    visitor.see("BLW on trial 24")
    visitor.click("Play")
    visitor.see("BLW on trial 26")
    visitor.see("Play")

    visitor.choose("Along a sequence")
    visitor.page.get_by_label("Sequence", exact=True).select_option("blocks")
    visitor.wait(lambda: visitor.plot("likely")["NBFW"]["y"][:10] == pytest.approx([0.5] * 10))
    tap(visitor, "sits", 2, -0.8)
    visitor.linked("sequence=own", "own=LSLLLLLLLLSSSSSSSSSSMMMMMM")
    field = visitor.page.get_by_label("Type S, M and L")
    field.fill("l l x")
    field.press("Enter")
    visitor.see("A sequence is 2 to 26")
    field.fill("l l m")
    field.press("Enter")
    static = np.log(1.5 - norm.cdf(1 / np.sqrt(2)))
    visitor.wait(lambda: visitor.plot("uncertain")["SC"]["y"] == pytest.approx([0, static, 0]))

    visitor.choose("The X pattern")
    lines = visitor.plot("ring is harder")
    assert lines["SC, S"]["y"] == pytest.approx([static] * 3)
    assert np.sign(np.subtract(lines["BFW, L"]["y"], lines["BFW, S"]["y"]))[::2].tolist() == [-1, 1]

    visitor.choose("Map of the models")
    tap(visitor, "at lag 1", 1.03, 0.5)
    visitor.linked("sigma_ltc=inf", "criterion_tab=map")
    assert visitor.plot("at lag 1")["sliders"]["x"] == [1]
    lags = visitor.plot("sways")
    assert lags["BFW"]["y"] == pytest.approx(lags["NBFW"]["y"], abs=1e-6)

    # A tab that was left catches up with the settings, and still takes clicks.
    visitor.choose("One trial")
    visitor.see("BLW on trial 3")
    tap(visitor, "click a trial", 2, 0.5)
    visitor.see("BLW on trial 2")
    assert visitor.plot("click a trial")["BLW"]["y"] == pytest.approx([None, 1, 1])


def test_the_worked_equation_follows_the_heaviest_memories(visitor):
    visitor.open("page=criterion&trial=20", plots=3).slider("r").press("Home")
    # At r = 0 the oldest memory has all the weight.
    visitor.see("Σ β s = 1.00 ×")
    assert visitor.plot("counts")["weight"]["top"][-1] == 1


def test_the_accumulator_page_from_the_papers_figure_to_the_grid(visitor):
    visitor.open("page=accumulator&cue=0.8&coherence=0.5", plots=3)
    expected = summarise(simulate(Settings(cue=0.8, coherence=0.5)))
    # The simulation is in float32, which a browser's NumPy rounds a little differently.
    assert visitor.plot("memory counts")["weight"]["y"] == pytest.approx(
        expected.mean_memory_weight, rel=1e-5
    )
    precision = visitor.plot("precise")
    assert precision["memory"]["y"][-1] > precision["vision"]["y"][-1] > 1

    visitor.page.get_by_label("Presets").select_option("Khoudary et al. 2022: four conditions")
    visitor.see("Changed: carry-over 0")
    visitor.wait(lambda: len(visitor.plots()) == 4)
    first = visitor.plot("disagrees")
    total = np.add(first["memory"]["y"], first["vision"]["y"])
    assert first["combined"]["y"] == pytest.approx(total, abs=1e-4)
    assert first["vision"]["y"][-1] < 0 < visitor.plot("vision agrees")["vision"]["y"][-1]
    visitor.click("New noise")
    visitor.wait(lambda: visitor.plot("disagrees") != first)

    assert visitor.slider("threshold").count() == 0
    visitor.click("The observer’s settings")
    for setting in "threshold", "anticipated_coherence", "retrieval_steps", "memory_gain":
        visitor.slider(setting).press("ArrowRight")
    visitor.slider("visual_gain").press("End")
    visitor.slider("carry_over").press("End")
    visitor.choose("Decisions")
    visitor.choose("Incongruent")
    moved = {"anticipated_coherence": 0.81, "retrieval_steps": 26, "memory_gain": 1.01}
    moved["visual_gain"] = 3
    settings = Settings(congruent=False, threshold=10.1, **moved)
    expected = summarise(simulate(settings, seed=1))
    times = pytest.approx(expected.other_times)
    visitor.wait(lambda: visitor.plot("each choice")["other"]["y"] == times)

    visitor.choose("Cue × coherence")
    visitor.plot("target is chosen")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="CSV").first.press("Enter")
    saved = download.value.path().read_text(encoding="utf-8")
    cell = summarise(simulate(settings, trials=500, seed=1))
    assert f',incongruent,0.65,0.65,{cell.p_correct:g},"c 0.65, h 0.65"' in saved


def test_a_lesson_goes_from_prediction_to_explanation_and_its_link_returns_there(visitor):
    visitor.open("page=learn&r=7")
    visitor.click("How long the past lasts")
    assert visitor.plot("counts")["weight"]["top"] == pytest.approx([1 / 9] * 9)
    assert visitor.slider("r").count() == 0
    visitor.page.get_by_label("The push grows.").press("Space")
    visitor.click("Try it")
    visitor.see("You predicted")
    visitor.slider("r").press("End")
    visitor.click("Explain")
    visitor.see("You were right")
    visitor.linked("lesson=leak", "step=explain", "answer=1", "r=inf")
    visitor.page.reload()
    visitor.see("You were right")
    assert visitor.plot("counts")["weight"]["top"][0] == 1

    visitor.click("Next lesson")
    visitor.see("Which observer is the relativist?")
    visitor.linked("lesson=relativists", "sequence=blocks")
    visitor.click("All lessons")
    visitor.click("Be the observer")
    visitor.linked("page=task")


def test_a_lessons_plots_and_readouts_follow_its_sliders(visitor):
    visitor.open("page=learn&lesson=look-alikes&step=try", plots=2)
    visitor.slider("repetition").press("Home")
    visitor.wait(lambda: visitor.plot("seems")["apparent effect"]["top"][0] < -0.1)
    visitor.linked("repetition=-1")
    visitor.click("All lessons")
    visitor.click("Expecting a clear view")
    visitor.see("Just before vision: 0.55")
    visitor.click("Try it")
    visitor.slider("anticipated_coherence").press("End")
    visitor.see("Just before vision: 0.26")


def test_a_click_on_a_quoted_number_shows_it_whatever_was_tried(visitor):
    visitor.open("page=learn&lesson=look-alikes&step=explain&drift_sd=0.3", plots=2)
    for number, bars in ("0.09", [-0.09, 0, 0]), ("0.08", [0, -0.08, 0]):
        visitor.click(number)
        shown = pytest.approx(bars, abs=0.005)
        visitor.wait(lambda shown=shown: visitor.plot("seems")["apparent effect"]["top"] == shown)


def test_a_teacher_adds_a_lesson_with_a_text_file(chromium, host, tmp_path):
    (tmp_path / "mine.txt").write_text(
        "format: 1\ntitle: My <b>own</b>\nplots: p_large\ncontrols: sigma_stm\n"
        "settings: models=SC&sigma_ltc=0&sequence=own&own=LL\n"
        "## Predict\nWell?\n- [x] Yes, and\nat once\n- [ ] No\n## Try\nSlide.\n## Explain\nSo.\n"
    )
    with host("--lessons", str(tmp_path)) as (address, _):
        (tmp_path / "spoilt.md").write_text("title: Half done")
        visitor = driver.Visitor(chromium, address).open("page=learn&lesson=gone")
        visitor.see("no lesson “gone”")
        if not visitor.on_site:  # Only a server reads the folder again.
            visitor.see("Lesson spoilt.md: Begin it with")
        visitor.click("My <b>own</b>")
        assert visitor.plot("likely")["SC"]["y"] == pytest.approx([0.5, norm.cdf(1)])
        answers = visitor.page.locator(".answers label").all_inner_texts()
        assert answers == ["Yes, and at once", "No"]
        visitor.page.close()
