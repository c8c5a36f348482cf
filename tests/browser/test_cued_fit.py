"""A cued table on the Fit page."""

import pandas as pd
import pytest

import cued
from choicescope.accumulator.task import Task


def test_a_cued_table_is_fitted_shown_and_sent_to_the_sliders(visitor, tmp_path):
    ann = cued.trials().table[:400]
    # More than all the cores can have fitted when the first one is done.
    twins = [ann.assign(subject=f"twin{i}") for i in range(20)]
    pd.concat([*twins, ann]).to_csv(tmp_path / "cued.csv", index=False)
    visitor.open("page=fit").drop(tmp_path / "cued.csv")
    visitor.see("Fitting subject twin0 (1 of 21)")
    assert not visitor.page.get_by_text("Drop a file of trials").is_visible()
    menu = visitor.page.locator("select[name=subject]")
    menu.select_option(label=f"{cued.NAME} (not fitted yet)")
    visitor.see(f"Fitting subject {cued.NAME} (1 of 21)")

    # That subject is there while the others are still being fitted.
    visitor.page.get_by_text("Fitting subject twin").wait_for(timeout=120_000)
    visitor.click("Cancel")
    visitor.see("left to fit")
    assert menu.input_value() == cued.NAME
    visitor.see("Memory gain is 0.")
    visitor.see("without a response")
    in_time = ann[ann["rt"] <= Task.from_table(ann).censored().deadline]
    congruent = in_time.query("cue == 0.8 and congruent == 1")
    accuracy = visitor.plot("Accuracy by cue")
    assert accuracy["observed"]["y"][2] == pytest.approx(congruent["correct"].mean())
    assert accuracy["precision weighting"]["y"] == pytest.approx(
        accuracy["observed"]["y"], abs=0.15
    )
    assert len(visitor.plot("effect over time")["observed"]["y"]) == 5
    assert max(visitor.plot("0.8, incongruent")["observed"]["y"]) > 0
    (gain,) = visitor.plot("use of the cue")["this subject"]["y"]

    with visitor.page.expect_download() as download:
        visitor.click("Report")
    report = download.value.path().read_text(encoding="utf-8")
    fitted = menu.locator("option").filter(has_not_text="not fitted yet").count()
    assert f"rests on {fitted} of the 21 subjects" in report
    visitor.see(f"Resume: {21 - fitted} left to fit")

    visitor.click("Open in Accumulator")
    visitor.wait(lambda: "page=accumulator" in visitor.page.url and "gain" in visitor.page.url)
    sent = visitor.page.evaluate("new URLSearchParams(location.search).get('memory_gain')")
    assert float(sent) == pytest.approx(gain, abs=0.01)
    sent = visitor.page.evaluate("new URLSearchParams(location.search).get('visual_gain')")
    assert float(sent) == pytest.approx(cued.TRUE.visual_gain, abs=0.4)
