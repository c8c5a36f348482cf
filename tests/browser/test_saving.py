"""A plot's help and its saved files, on the pages and in the report."""

import io
import xml.etree.ElementTree as ET

import pandas as pd
from PIL import Image

import choicescope as cs
from browser import driver
from choicescope_app.report import report


def header(visitor, title):
    return visitor.page.locator(".plot-title", has=visitor.page.locator("b", has_text=title)).first


def save(visitor, title, kind):
    with visitor.page.expect_download() as download:
        header(visitor, title).get_by_role("button", name=kind).click()
    return io.BytesIO(download.value.path().read_bytes())


def words(visitor, title):
    texts = ET.parse(save(visitor, title, "SVG")).iterfind(".//{*}text")
    return " ".join(" ".join(text.text or "" for text in texts).split())


def test_a_picture_has_the_readout_and_the_settings_as_they_are_now(visitor):
    visitor.open(plots=4).click("Pin")
    visitor.choose("Incongruent")
    visitor.see("Pinned")
    visitor.linked("congruent=0")
    wrong = visitor.page.locator(".outcomes dd").first.inner_text().split()
    written = words(visitor, "Evidence")
    assert wrong[1] == "wrong" and f"cued image (wrong) {wrong[0]}" in written
    for part in "c = 0.65", ", incongruent", "(dotted): congruent", "mean, pinned", "threshold":
        assert part in written


def test_a_stacked_plot_gets_its_axis_label_back(visitor):
    visitor.open("page=criterion&criterion_tab=sequence&models=BFW", plots=3)
    assert " Trial " in words(visitor, "How likely")


def test_help_opens_by_touch_and_the_buttons_cover_no_title(phone):
    phone.open("page=accumulator", plots=3)
    above = header(phone, "One trial")
    title, buttons = (above.locator(part).bounding_box() for part in ("p", ".save"))
    assert title["x"] + title["width"] <= buttons["x"]
    above.get_by_role("note").tap()
    tip = above.get_by_text("add up to the combined line").bounding_box()
    assert tip["x"] >= 0 and tip["x"] + tip["width"] <= 390


def test_the_reports_plots_explain_themselves_and_save_offline(chromium, tmp_path):
    result = cs.fit(cs.simulate_trials(), "BFW", plain=True)
    (file := tmp_path / "report.html").write_text(report(result), encoding="utf-8")
    visitor = driver.Visitor(chromium, file.as_uri(), (390, 664))
    page = visitor.page
    page.goto(visitor.address)
    visitor.wait(lambda: page.locator(".figure .help").count() == page.locator(".figure").count())
    above = header(visitor, "Where the criterion sits")
    assert above.locator("b").evaluate("title => title.getClientRects().length") == 2
    above.get_by_role("note").hover()
    visitor.see("boundary between")
    written = words(visitor, "Which values fit")
    assert "Subject 1. These are plain fits" in written and "Log-likelihood below" in written
    assert Image.open(save(visitor, "sways", "PNG")).width > 560
    lags = pd.read_csv(save(visitor, "sways", "CSV")).query("series == 'observed'")
    assert lags["Lag (trials back)"].tolist() == list(range(1, 10))
    page.close()
    assert visitor.faults == []
