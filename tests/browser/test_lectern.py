import io
import xml.etree.ElementTree as ET

import pandas as pd
import pytest
from PIL import Image

from browser import driver


def lags(visitor):
    return visitor.plot("sways")


def test_the_address_holds_the_view_and_its_ghosts(visitor):
    visitor.open(plots=4)
    first = lags(visitor)["BFW"]["y"]
    visitor.click("Pin")
    visitor.slider("r").press("End")
    visitor.choose("SC")
    visitor.wait(lambda: "r=inf" in visitor.page.url and "models=NBFW" in visitor.page.url)
    view = lags(visitor)
    assert view["BFW, pinned"]["y"] == first != view["BFW"]["y"]
    visitor.page.reload()
    assert lags(visitor) == view

    visitor.click("Reset")
    visitor.wait(lambda: "?" not in visitor.page.url)
    assert lags(visitor)["BFW"]["y"] == first
    assert "BFW, pinned" not in lags(visitor)


def test_a_wrong_value_in_a_link_falls_back_and_says_so(visitor):
    visitor.open("sigma_stm=-1&r=inf&page=<b>x</b>", plots=4)
    visitor.see("sigma_stm=-1, page=<b>x</b> cannot be used")
    assert visitor.slider("sigma_stm").get_attribute("aria-valuetext") == "1"
    assert visitor.slider("r").get_attribute("aria-valuetext") == "∞"


def test_presets_large_type_and_going_back(visitor):
    visitor.open(plots=4)
    visitor.page.get_by_label("Presets").select_option(
        "A relativist: judges against the last few rings"
    )
    visitor.wait(lambda: "sigma_ltc=inf" in visitor.page.url)
    visitor.page.get_by_role("button", name="Large type").press("Enter")
    sizes = """() => [...Bokeh.documents[0].all_models].filter(m => m.type == "Title")
        .map(title => title.text_font_size.value ?? title.text_font_size)"""
    visitor.wait(lambda: set(visitor.page.evaluate(sizes)) == {"19px"})
    visitor.go("Fit")
    visitor.see("Try an example")
    visitor.page.go_back()
    assert visitor.slider("sigma_ltc").get_attribute("aria-valuetext") == "∞"


def test_a_plot_saves_as_png_svg_and_csv(visitor):
    visitor.open(plots=4)

    def save(kind):
        with visitor.page.expect_download() as download:
            visitor.page.get_by_role("button", name=kind).nth(2).press("Enter")
        return io.BytesIO(download.value.path().read_bytes())

    colours = {c[:3] for _, c in Image.open(save("PNG")).getcolors(10**6)}
    assert (0xD5, 0x5E, 0x00) in colours
    words = {text.text: text for text in ET.parse(save("SVG")).iterfind(".//{*}text")}
    assert {"Lag (trials back)", "NBFW", "observed"} <= set(words)
    assert float(words["9"].get("x")) - float(words["1"].get("x")) > 300
    numbers = pd.read_csv(save("CSV"), encoding="utf-8-sig").query("series == 'BFW'")
    assert numbers["Part-correlation"].tolist() == pytest.approx(
        lags(visitor)["BFW"]["y"], abs=1e-6
    )


def test_a_lost_connection_is_announced_and_the_plots_stay(chromium):
    with driver.server() as (address, _):
        visitor = driver.Visitor(chromium, address).open(plots=4)
    visitor.see("connection to choicescope was lost")
    assert len(visitor.plots()) == 4
    visitor.page.close()


def test_an_observers_preset_changes_only_the_observer(visitor):
    visitor.open("sequence=blocks&models=BFW&cue=0.9", plots=4)
    presets = visitor.page.get_by_label("Presets")
    presets.select_option("A relativist: judges against the last few rings")
    visitor.linked("sigma_ltc=inf")
    relativist = visitor.plot("sits")
    visitor.click("Pin")
    presets.select_option("An absolutist: a firmer standard, like the default")
    visitor.wait(lambda: visitor.plot("sits")["BFW"] != relativist["BFW"])
    assert visitor.plot("sits")["BFW, pinned"]["y"] == relativist["BFW"]["y"]
    visitor.wait(lambda: "&sigma_ltc=inf" not in visitor.page.url)
    visitor.linked("sequence=blocks", "models=BFW", "cue=0.9")


def test_arrows_look_through_the_presets_and_enter_chooses_one_whose_name_stays(visitor):
    page = visitor.open(plots=4).page
    label, name = page.locator(".presets span"), "Lee 2017, Fig. 4B, C: relativist and pinned"
    entries = page.evaluate("history.length")
    for _ in range(8):
        page.get_by_label("Presets").press("ArrowDown")
    assert label.inner_text() == f"{name} absolutist"
    page.keyboard.press("Enter")
    visitor.linked("criterion_tab=map", "models=BFW")
    assert page.evaluate("history.length") == entries + 1
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    assert label.inner_text() == f"{name} absolutist"
    assert label.evaluate("label => label.scrollWidth <= label.clientWidth")
    visitor.slider("r").press("End")
    visitor.wait(lambda: label.inner_text() == "Presets")


def test_play_and_a_fold_keep_the_focus_and_reset_stops_play(visitor):
    page = visitor.open("page=criterion", plots=3).page
    page.get_by_role("button", name="Play").press("Space")
    visitor.see("Pause")
    page.keyboard.press("Space")
    visitor.see("Play")
    page.keyboard.press("Space")
    visitor.see("Pause")
    visitor.click("Reset")
    visitor.see("Play")
    page.wait_for_timeout(1000)
    assert visitor.slider("trial").get_attribute("aria-valuetext") == "5"

    visitor.go("Accumulator")
    page.get_by_role("button", name="The observer’s settings").press("Enter")
    visitor.slider("threshold").wait_for()
    page.keyboard.press("Enter")
    visitor.wait(lambda: visitor.slider("threshold").count() == 0)
