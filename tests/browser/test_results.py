"""The Fit page's tabs, options and downloads, the report, and the Plan page."""

import io

import pandas as pd
import pytest

import choicescope as cs
from browser import driver
from choicescope.parameters import number
from choicescope_app.cli import main

NAME = '<img src=x onerror="alert(1)"></script>@x'
FILE = "<img src=y>.csv"

# Scrolls to the plot of subjects by model, and gives where in the window a point is.
POINT = """(name) => {
  const view = [...Bokeh.index.all_views()].find((v) => v.model.title?.text?.startsWith("Each sub"))
  const { x, y, subject } = view.model.renderers[0].data_source.data
  view.el.scrollIntoView({ block: "center" })
  const { left, top } = view.el.getBoundingClientRect()
  const i = subject.indexOf(name)
  return [left + view.frame.x_scale.compute(x[i]), top + view.frame.y_scale.compute(y[i])]
}"""


@pytest.fixture(scope="module")
def csv():
    plain = cs.simulate_trials(values={"sigma_stm": 0.7}).table.assign(subject="plain")
    biased = cs.simulate_trials("NBFW", {"bias": 0.9}, seed=1).table.assign(subject=NAME)
    return pd.concat([plain, biased]).drop(columns="rt").to_csv(index=False)


@pytest.fixture(scope="module")
def trials(csv):
    return cs.read_trials(pd.read_csv(io.StringIO(csv)))


@pytest.fixture(scope="module")
def result(trials):
    return cs.fit(trials)


def drop(visitor, name, text):
    visitor.drop({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def fitted(visitor, csv):
    drop(visitor.open("page=fit"), FILE, csv)
    return visitor.plot("sways")


def download(visitor, label):
    with visitor.page.expect_download() as saved:
        visitor.page.locator(".downloads:visible").get_by_text(label).click()
    return saved.value.path().read_text(encoding="utf-8-sig")


def see_best(visitor, aic):
    visitor.page.locator("tr.best:visible", has_text=f"{aic:.1f}").first.wait_for()


def hover(visitor, name):
    visitor.plot("Each subject")
    visitor.page.mouse.move(*visitor.page.evaluate(POINT, name))
    visitor.see(f"{name}: ")


def test_the_tabs_follow_the_subject_and_a_click_on_the_group_opens_one(visitor, csv, result):
    plain, biased = result.subjects.values()
    assert f"{plain.best}, 95% band" in fitted(visitor, csv)
    visitor.choose("Parameters")
    low, high = plain.with_intervals().fits["SC"].intervals["sigma_total"]
    visitor.see(f"{number(low)} to {number(high)}")
    assert "95% region" in visitor.plot("values fit")
    visitor.choose("Checks")
    visitor.see(plain.permutation_test().summary)
    assert visitor.plot("Psychometric")["BFW"]["y"] == pytest.approx(plain.psychometric()["BFW"])

    visitor.choose("Group")
    visitor.see(result.verdict)
    hover(visitor, NAME)
    visitor.page.mouse.click(*visitor.page.evaluate(POINT, NAME))
    visitor.see("Allowing for a side bias")
    see_best(visitor, biased.fits[biased.best].aic)
    visitor.choose("Comparison")
    visitor.see("Held out is")
    see_best(visitor, biased.fits[biased.best].aic)
    visitor.click("Fit options")
    visitor.page.get_by_label("Plain fits").check()
    visitor.see("These plain fits leave out a side bias")
    as_named = cs.fit(result.trials, plain=True).subjects[NAME]
    see_best(visitor, as_named.fits[as_named.best].aic)
    assert visitor.page.locator("img").count() == 0


def test_options_refit_and_the_downloads_hold_what_is_shown(visitor, csv, trials):
    fitted(visitor, csv)
    visitor.click("Fit options")
    visitor.choose("SC")
    visitor.page.get_by_label("Previous choice").check()
    visitor.page.locator(".boxes [name=previous_choice]").wait_for()
    box = visitor.page.locator(".boxes [name=r]")
    box.fill("two")
    box.press("Enter")
    visitor.see("r needs a number, not 'two'")
    box.fill("3")
    box.press("Enter")
    result = cs.fit(trials, "NBFW,BLW,BFW", terms="previous_choice", fixed={"r": 3})
    best = min(fit.aic for fit in result.subjects["plain"].fits.values())
    see_best(visitor, best)

    def table(label):
        return pd.read_csv(io.StringIO(download(visitor, label)))

    assert table("Trials CSV")["p_large"].tolist() == pytest.approx(result.trial_table()["p_large"])
    assert table("Fits CSV")["aic"].tolist() == pytest.approx(result.table()["aic"])
    visitor.choose("With 95% intervals")
    visitor.page.get_by_label("Plain fits").check()
    result = cs.fit(trials, "NBFW,BLW,BFW", terms="previous_choice", fixed={"r": 3}, plain=True)
    visitor.page.locator("select[name=subject]").select_option(index=1)
    visitor.see("These plain fits leave out")
    fits = table("Fits CSV")
    assert fits["aic"].tolist() == pytest.approx(result.table()["aic"])
    assert (fits["sigma_stm_low"] < fits["sigma_stm"]).all()

    # A likelihood that no fit would find shows that nothing is refitted.
    saved = download(visitor, "JSON")
    height = result.subjects["plain"].fits["NBFW"].log_likelihood
    drop(visitor.open("page=fit"), "<b>a.json", saved.replace(repr(height), "-12.5"))
    visitor.see("<b>a.json")
    see_best(visitor, 29)
    visitor.click("Fit options")
    assert visitor.page.locator(".boxes [name=r]").input_value() == "3.0"
    assert visitor.page.get_by_label("Plain fits").is_checked()
    visitor.choose("BLW")
    visitor.wait(lambda: "BLW" not in visitor.plot("sways"))
    see_best(visitor, min(result.subjects["plain"].fits[name].aic for name in ("NBFW", "BFW")))
    assert "Subject plain" in download(visitor, "Report")


def test_options_reach_the_fit_that_a_useless_file_left(visitor, csv):
    assert "BLW" in fitted(visitor, csv)
    drop(visitor, "short.csv", "stimulus,choice\n-1,0\n1,1\n-1,0\n1,1\n")
    visitor.see(f"Below is the earlier fit, of {FILE}")
    visitor.click("Fit options")
    visitor.choose("BLW")
    visitor.wait(lambda: "BLW" not in visitor.plot("sways"))
    visitor.see(f"Below is the earlier fit, of {FILE}")


def test_the_report_opens_from_a_file_and_asks_for_nothing(chromium, csv, result, tmp_path):
    (tmp_path / "a&lt;b.csv").write_text(csv, encoding="utf-8")
    assert main(["report", str(tmp_path / "a&lt;b.csv"), "-o", str(tmp_path / "r.html")]) == 0
    visitor = driver.Visitor(chromium, (tmp_path / "r.html").as_uri())
    visitor.page.goto(visitor.address)
    for words in (
        "a&lt;b.csv",
        "kept 416 trials",
        f"Subject {NAME}",
        result.verdict,
        "Lee, H. (2017)",
    ):
        visitor.see(words)
    hover(visitor, NAME)
    for title in "values fit", "Permutation", "Calibration", "Absolutists", "Memory leak":
        assert visitor.plot(title)
    assert visitor.page.locator("img").count() == 0
    visitor.page.close()
    assert visitor.faults == []


def test_a_plan_follows_its_link_can_be_cancelled_and_takes_a_subjects_sequence(visitor, csv):
    visitor.open("page=plan&runs=200&run_length=200&observers=100&models=SC,BLW")
    visitor.click("Cancel")
    visitor.see("Run again")

    visitor.open("page=plan&runs=2&observers=3&models=SC,BLW")
    recovery = cs.recover(*cs.sequence(runs=2), models="SC,BLW", observers=3)
    visitor.see(recovery.verdict)
    true = recovery.estimates.query("trials == 52 and model == 'SC'")["true"]
    assert visitor.plot("Noise")["SC"]["x"] == pytest.approx(true)
    visitor.slider("runs").press("ArrowRight")
    visitor.see("with 78 trials")
    visitor.wait(lambda: "runs=3" in visitor.page.url)

    visitor.go("Learn")
    visitor.click("How long the past lasts")
    visitor.linked("models=BFW")
    visitor.go("Plan")
    visitor.linked("page=plan", "runs=3", "observers=3", "models=SC,BLW")

    visitor.go("Fit")
    drop(visitor, FILE, csv)
    visitor.plot("sways")
    visitor.go("Plan")
    visitor.choose("Your subject’s")
    visitor.see("with 208 trials")


def test_a_plan_of_one_model_claims_no_win(visitor):
    visitor.open("page=plan&runs=2&observers=3&models=SC,BLW")
    visitor.plot("Which model wins")
    visitor.page.get_by_role("checkbox", name="BLW").click()
    visitor.see("SC is the only model")
    visitor.wait(lambda: set(visitor.plots()) == {"Median error", "Noise"})
