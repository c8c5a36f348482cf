"""One journey in Firefox and in WebKit, through Selenium. Each skips if its driver is absent."""

import os
import shutil
import time

import pytest

import choicescope as cs
from browser import driver

webdriver = pytest.importorskip("selenium.webdriver")

# The first element in sight that matches and holds the words, in whichever shadow root.
FIND = """const [selector, words] = arguments
const within = (root) => [...root.querySelectorAll("*")].flatMap(
  (each) => (each.shadowRoot ? [each, ...within(each.shadowRoot)] : [each]))
return within(document).find((each) =>
  each.matches(selector) && each.getClientRects().length && each.textContent.includes(words))"""
PRACTISED = "return JSON.parse(sessionStorage['choicescope-ring-task'] ?? 0).practice?.length ?? 0"


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox", "firefox-esr")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit():
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    if not os.environ.get("DISPLAY"):
        pytest.skip("needs a display, such as that of xvfb-run")
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


def wait(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "The page never got there."
        time.sleep(0.05)
    return value


@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_slider_a_lesson_the_task_and_a_file(start, host, tmp_path):
    def hands():
        return webdriver.ActionChains(browser)

    def seen(selector, words=""):
        return browser.execute_script(FIND, selector, words)

    def find(selector, words=""):
        return wait(lambda: seen(selector, words))

    def click(selector, words=""):
        hands().click(find(selector, words)).perform()

    def lags():
        plots = browser.execute_script(f"return ({driver.PLOTS})()")
        return plots.get("How the past sways the choice")

    def practise():
        """A key counts only while a ring awaits it, and a busy computer pauses the task."""
        if seen("button", "Go on practising") and not seen("dialog"):
            print(find("p[data-says=advice]").text)
            click("button", "Go on practising")
        hands().send_keys("f").perform()
        return browser.execute_script(PRACTISED) >= 2

    with start() as browser, host() as (address, _):
        browser.set_window_size(1280, 900)
        browser.get(address)
        before = wait(lags)
        browser.execute_script("""window.faults = []
          addEventListener("error", (event) => event.error && faults.push(event.message))
          addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)))""")
        drag = hands().click_and_hold(find("input[name=sigma_ltc]"))
        drag.move_by_offset(60, 0).move_by_offset(140, 0).release().perform()
        assert before["BFW"]["y"] != pytest.approx(before["NBFW"]["y"], abs=1e-6)
        wait(lambda: lags()["BFW"]["y"] == pytest.approx(before["NBFW"]["y"], abs=1e-6))

        click("nav a", "Learn")
        click("button", "How long the past lasts")
        click(".answers label")
        find(".answers .checked")
        click("button", "Try it")
        find(".verdict", "You predicted")
        wait(lags)

        click("nav a", "Task")
        click("button", "Start the practice")
        wait(practise)
        hands().send_keys(webdriver.Keys.ESCAPE).perform()
        find("p", "Your answers so far are kept")

        click("nav a", "Fit")
        if host is driver.site:
            find("h3", "Fit runs on your own computer")
        else:
            cs.simulate_trials().table.to_csv(file := tmp_path / "trials.csv", index=False)
            find("input[type=file]").send_keys(str(file))
            find(".note", "208 trials")
            assert wait(lags)["observed"]["y"][0] < 0
        assert browser.execute_script("return faults") == []
