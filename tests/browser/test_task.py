"""The ring task, on Playwright's clock, which the tests move on by hand."""

import json
import re
import time
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import choicescope as cs
from browser import driver
from choicescope.criterion.history import history_of
from choicescope.criterion.simulate import m_sequences
from choicescope.criterion.teaching.own_fit import estimate
from choicescope.criterion.teaching.ring_task import PRACTICE_TRIALS, run_difference, run_order

STORE = "choicescope-ring-task"
RADIUS = 110
PRACTISED = {
    "practice": [[0.1, 1]] * PRACTICE_TRIALS,
    "plan": {"after": PRACTICE_TRIALS, "difference": 0.05, "sequences": run_order(0).tolist()},
}
WATCH_SOCKETS = """window.sockets = []
window.WebSocket = class extends WebSocket {
  constructor(...given) { sockets.push(super(...given)) }
}"""


class Observer:
    """Sits at the task page. ``record`` is what the tab holds from earlier."""

    def __init__(self, visitor, **record):
        self.visitor, self.page, self.clock = visitor, visitor.page, visitor.page.clock
        self.page.add_init_script(f"sessionStorage['{STORE}'] ??= {json.dumps(json.dumps(record))}")
        self.clock.install()
        visitor.open("page=task")
        self.circle = self.page.locator("circle.ring").element_handle()

    def start(self, button="Start run"):
        self.clock.pause_at(self.page.evaluate("Date.now()") / 1000 + 60)
        self.visitor.click(button)

    def drawn(self):
        """The ring's size on the screen, as a share of the middle one's, or None."""
        width = self.circle.evaluate("ring => ring.getBoundingClientRect().width")
        return width / 2 / RADIUS - 1 if width else None

    def look(self):
        """Wait for the next ring."""
        self.clock.fast_forward(500)
        return self.wait(lambda: self.clock.fast_forward(400) or self.drawn())

    def wait(self, found):
        for _ in range(300):
            if (value := found()) is not None:
                return value
            time.sleep(0.02)
        raise AssertionError(f"The task never got there. Its faults: {self.visitor.faults}")

    def answer(self, large, after=450):
        self.clock.fast_forward(after)
        self.page.keyboard.press("j" if large else "f")

    def trials(self, count):
        for _ in range(count):
            self.answer(self.look() > 0)

    def finish(self, words):
        heading = self.page.get_by_text(words).first
        self.wait(lambda: self.clock.fast_forward(500) or heading.is_visible() or None)

    def results(self):
        self.clock.resume()
        self.visitor.click("See my results")

    def download(self, button="Download CSV"):
        with self.page.expect_download() as download:
            self.visitor.click(button)
        return download.value

    def kept(self):
        return pd.DataFrame(json.loads(self.page.evaluate(f"sessionStorage['{STORE}']"))["trials"])


def done_earlier(runs, seed=0):
    table = cs.simulate_trials(runs=runs, seed=seed).table.drop(columns="subject")
    return PRACTISED | {"trials": table.assign(size_difference=0.05).to_dict("records")}


def bfw_choice(sizes, rng, sigma_stm, sigma_ltc, r):
    """BFW on the last of a run's sizes, from its definition."""
    past = np.array(sizes[-2:-11:-1])
    if not len(past):
        return rng.random() < 0.5
    beta = r ** -np.arange(len(past)) / np.sum(r ** -np.arange(len(past)))
    memory_variance = sigma_stm**2 * beta @ beta
    b = sigma_ltc**2 / (sigma_ltc**2 + memory_variance)
    variance = sigma_stm**2 + (1 - b) ** 2 * sigma_ltc**2 + b**2 * memory_variance
    return rng.random() < ndtr((sizes[-1] - b * beta @ past) / np.sqrt(variance))


def test_a_scripted_observer_does_the_task_and_gets_their_parameters_back(visitor):
    observer, rng = Observer(visitor, code="robot1"), np.random.default_rng(0)
    truth = {"sigma_stm": 0.7, "sigma_ltc": 0.7, "r": 2.5}

    def stretch(button, count, ending, unit):
        observer.start(button)
        sizes, choices = [], []
        for _ in range(count):
            sizes.append(observer.look())
            choices.append(bfw_choice(np.divide(sizes, unit(sizes)), rng, **truth))
            observer.answer(choices[-1])
        observer.finish(ending)
        return pd.DataFrame({"size": sizes, "choice": choices})

    def largest(sizes):
        return max(*np.abs(sizes), 1e-3)

    practice = stretch("Start the practice", PRACTICE_TRIALS, "Practice done", lambda _: 0.05)
    # In the runs the noise is in units of the difference, as a fit reports it.
    seen = pd.concat(stretch(f"Start run {n}", 26, f"Run {n} done", largest) for n in range(1, 9))
    observer.results()
    visitor.see("After a large ring you said “small” more often")

    table = pd.read_csv(observer.download().path())
    (difference,) = set(table["size_difference"])
    assert difference == pytest.approx(run_difference(practice.to_numpy(float)), abs=2e-4)
    assert (table["stimulus"] * difference).tolist() == pytest.approx(list(seen["size"]), abs=2e-4)
    assert table["choice"].tolist() == seen["choice"].tolist()
    assert set(table["rt"]) == {0.45}
    assert sorted(table.groupby("run")["stimulus"].agg(list)) == sorted(m_sequences().tolist())

    rows = visitor.page.locator(".findings tbody tr").all_inner_texts()
    found, low, high, _ = np.array([re.findall(r"[\d.]+", row) for row in rows], float).T
    (saved,) = cs.read_trials(table).subjects.values()
    estimates = estimate(history_of(saved), saved.choice)
    assert found == pytest.approx([estimates[name].median for name in truth], rel=0.05)
    visitor.see("The 18 observers are the prior")
    assert all(low <= list(truth.values())) and all(high >= list(truth.values()))
    assert found[0] == pytest.approx(truth["sigma_stm"], rel=0.25)
    assert low[1] > 0 and low[2] > 1  # Memory counts, and it leaks.

    lags, parameters = visitor.plot("sway you"), visitor.plot("among the 18")
    last = table.groupby("run")["stimulus"].shift().dropna()
    now, choice = table.loc[last.index, ["stimulus", "choice"]].to_numpy().T
    residual = last - np.polyval(np.polyfit(now, last, 1), now)
    assert lags["observed"]["y"][0] == pytest.approx(np.corrcoef(residual, choice)[0, 1], abs=1e-5)
    assert 10 ** parameters["you"]["y"][0] == pytest.approx(found[0], abs=0.05)
    assert len(parameters["other observers"]["y"]) == 3 * 18


def test_practice_gives_feedback_and_a_ring_lasts_300_ms_without_moving(visitor):
    observer = Observer(visitor)
    observer.start("Start the practice")
    assert observer.look() < 0
    frames = observer.circle.evaluate_handle("""ring => {
      const frames = []
      const watch = () => {
        frames.push(JSON.stringify(ring.getBoundingClientRect()))
        requestAnimationFrame(watch)
      }
      requestAnimationFrame(watch)
      return frames
    }""")
    observer.clock.run_for(150)
    visitor.page.keyboard.press("ArrowRight")
    visitor.see("Wrong")
    observer.clock.run_for(300)
    ring, blank = (len(list(same)) for _, same in groupby(frames.json_value()))
    assert ring * 16 == pytest.approx(300, abs=24) and blank
    assert observer.look() > 0
    observer.answer(True)
    visitor.see("Correct")
    observer.look()
    visitor.see("Practice: 2 of 40")


def test_stray_keys_and_breaks_make_no_false_trials(visitor):
    observer = Observer(visitor, **PRACTISED)
    page, keyboard = visitor.page, visitor.page.keyboard
    observer.start()
    keyboard.press("j")  # Before any ring.
    observer.look()
    observer.answer(True, after=50)  # Too soon to be an answer.
    observer.clock.fast_forward(350)
    keyboard.press("Control+j")
    keyboard.down("f")
    keyboard.press("j")  # A second answer.
    observer.look()
    for _ in range(4):
        observer.clock.fast_forward(800)
        keyboard.down("f")  # Still held.
    visitor.see("Too slow")
    keyboard.up("f")
    observer.look()
    observer.clock.fast_forward(600)
    page.get_by_role("button", name="Large J").click()
    expected = [[0, 0.4], [np.nan, np.nan], [1, 0.6]]
    np.testing.assert_array_equal(observer.kept()[["choice", "rt"]], expected)
    keyboard.press("Escape")

    breaks = [
        lambda: page.evaluate("document.dispatchEvent(new Event('visibilitychange'))"),
        lambda: page.evaluate("window.dispatchEvent(new Event('blur'))"),
        lambda: observer.clock.fast_forward(60_000),
        lambda: page.get_by_role("button", name="Stop").click(),
    ]
    for interrupt in breaks:
        observer.start()
        observer.trials(2)
        observer.look()
        interrupt()
        observer.answer(True)
        visitor.see("The next run starts afresh")
    assert observer.kept()["run"].tolist() == [1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]

    observer.start()
    observer.finish("Several rings went unanswered")
    assert observer.kept().query("run == 6")["choice"].isna().tolist() == [True] * 3
    observer.results()
    visitor.see("and you have 5. One whole run will do it")


def test_leaving_the_page_ends_the_run_and_its_keys(visitor):
    observer = Observer(visitor, **PRACTISED)
    visitor.go("Learn")
    visitor.wait(lambda: "page=learn" in visitor.page.url)
    visitor.go("Task")
    visitor.wait(lambda: "page=task" in visitor.page.url)
    observer.start()
    observer.trials(2)
    observer.look()
    visitor.page.go_back()
    observer.clock.resume()
    visitor.see("Two ways in which the past")
    visitor.page.keyboard.press("j")
    visitor.go("Task")
    visitor.see("Start run 2")
    assert len(observer.kept()) == 2


def test_results_lead_to_more_runs_to_explore_and_to_fit(visitor):
    observer = Observer(visitor, **done_earlier(runs=2))
    visitor.click("See my results")
    visitor.see("leaves open whether you are a relativist")
    before = visitor.plot("sway you")["observed"]
    observer.start("Start run 3")
    observer.trials(12)
    visitor.page.keyboard.press("Escape")
    observer.results()
    visitor.see("Rings so far: 64")
    visitor.wait(lambda: visitor.plot("sway you")["observed"] != before)
    own = visitor.plot("sway you")["observed"]

    visitor.page.get_by_label("Your name").fill("<b>Jo</b>")
    visitor.click("Open in Explore")
    visitor.see("Subject <b>Jo</b>-")
    assert visitor.plot("sways the")["observed"] == own
    visitor.see("inside the 95% region")
    visitor.go("Task")
    visitor.click("Open in Fit")
    visitor.see("Fit runs on your own computer" if visitor.on_site else "64 trials")

    visitor.go("Task")
    visitor.page.once("dialog", lambda question: question.accept())
    visitor.click("Start over")
    visitor.wait(lambda: "sigma" not in visitor.page.url)
    visitor.see("Start the practice")
    assert observer.kept().empty
    visitor.go("Explore")
    visitor.see("18 observers")
    assert visitor.slider("sigma_stm").get_attribute("aria-valuetext") == "1"
    if visitor.on_site:
        return
    visitor.go("Fit")
    visitor.see("Try an example")
    assert not visitor.page.get_by_text(re.compile("Jo</b>|64 trials")).count()


@pytest.mark.server_only
def test_a_teacher_drops_the_files_of_a_class_on_fit(visitor, chromium, address, tmp_path):
    files = []
    for seed, student in enumerate([visitor, driver.Visitor(chromium, address)]):
        observer = Observer(student, **done_earlier(runs=2, seed=seed))
        student.click("See my results")
        download = observer.download()
        files.append(tmp_path / download.suggested_filename)
        download.save_as(files[-1])
    student.page.close()
    names = [pd.read_csv(file)["subject"][0] for file in files]
    visitor.go("Fit")
    visitor.drop(*files)
    menu = visitor.page.locator("select[name=subject] option")
    visitor.wait(lambda: sorted(menu.all_text_contents()) == sorted(names))
    assert names[0] != names[1]


def test_a_name_typed_between_downloads_makes_no_second_subject(visitor, tmp_path):
    observer = Observer(visitor, code="abc123", **done_earlier(runs=1))

    def saved():
        download = observer.download()
        download.save_as(file := tmp_path / download.suggested_filename)
        return file

    visitor.click("See my results")
    first = saved()
    visitor.page.get_by_label("Your name").press_sequentially("Jo")
    observer.start("Start run 2")
    observer.trials(3)
    visitor.page.keyboard.press("Escape")
    observer.results()
    second = saved()
    assert second.name == "ring-task-Jo-abc123-29-trials.csv"
    assert set(pd.read_csv(first)["subject"]) == set(pd.read_csv(second)["subject"])
    both = cs.read_trials([first, second])
    pd.testing.assert_frame_equal(both.table, cs.read_trials(second).table)


def test_the_task_is_answered_by_touch_on_a_phone(phone):
    observer = Observer(phone, **PRACTISED)
    observer.start()
    for name in "Small", "Large", "Stop":
        box = phone.page.locator("dialog").get_by_role("button", name=name).bounding_box()
        assert 0 <= box["x"] <= 390 - box["width"] and box["y"] + box["height"] <= 664
        observer.look()
        observer.clock.fast_forward(450)
        phone.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    phone.see("You stopped")
    assert observer.kept()["choice"].tolist() == [0, 1]


def test_on_a_phone_the_results_come_before_their_sidebar(phone):
    Observer(phone, **done_earlier(runs=2)).results()
    phone.see("The 18 observers are the prior")
    results, sidebar = (phone.page.locator(part).bounding_box() for part in (".findings", ".side"))
    assert results["y"] < sidebar["y"]


@pytest.mark.server_only
def test_a_server_lost_in_the_practice_offers_only_a_reload(visitor):
    visitor.page.add_init_script(WATCH_SOCKETS)
    observer = Observer(visitor)
    observer.start("Start the practice")
    observer.look()
    visitor.page.evaluate("sockets.forEach(socket => socket.close())")
    visitor.page.get_by_text("was lost").wait_for()
    observer.answer(True)
    observer.finish("The practice needs the server")
    advice = visitor.page.locator(".sheet .problem").inner_text()
    assert "Reload" in advice and not re.search("runs|save", advice)
    observer.clock.resume()
    visitor.click("Reload")
    visitor.see("Go on practising")


@pytest.mark.server_only
def test_a_lost_connection_loses_no_trials(visitor, tmp_path):
    visitor.page.add_init_script(WATCH_SOCKETS)
    observer = Observer(visitor, **done_earlier(runs=1))
    observer.start()
    observer.trials(3)
    visitor.page.evaluate("sockets.forEach(socket => socket.close())")
    observer.trials(3)
    visitor.page.keyboard.press("Escape")
    visitor.see("The server is out of reach")
    observer.download("Save my trials").save_as(tmp_path / "rescued.json")
    (rescued,) = cs.read_trials(tmp_path / "rescued.json").subjects.values()
    assert rescued.choice.tolist() == observer.kept()["choice"].tolist()
    assert rescued.run.tolist() == [1] * 26 + [2] * 6

    observer.clock.resume()
    visitor.click("Reload")
    visitor.see("Welcome back")
    visitor.click("See my results")
    assert len(pd.read_csv(observer.download().path())) == 32
