import pytest

from core.files.tables import CLEAN, ONE, clean, csv

# The answers to click, and then what the page says.
AS_SAVED = {
    "psychopy.csv": ([], "160 trials of 1 subject", "--choice dots_keyboard_response.keys=j"),
    "bids-events.tsv": (['0 is "large"'], "62 complete, 8 missed"),
    "ibl-mouse.csv": (["Stimulus contrast, positive where position=1"], "10,310 complete"),
    "matlab-struct.mat": (['1 is "large"', "At -7.9"], "800 complete"),
    "psychtoolbox.csv": ([], "450 complete", "--centre 0.5"),
    "no-header.txt": (
        ["Stimulus 3, positive where 4=1; choice 5=1; runs by 1"],
        "3,650 trials of 1 subject in 73 runs",
    ),
    "confidence-database.csv": ([], "17,500 trials of 175 subjects", "16,975 complete"),
}


def upload(file):
    return {"name": file.name, "mimeType": "text/csv", "buffer": file.data}


@pytest.fixture
def fit(visitor):
    visitor.open("page=fit").see("Drop files")
    return visitor


def test_files_as_saved(fit, data):
    for name, (answers, *words) in AS_SAVED.items():
        fit.drop(data / "as-saved" / name)
        fit.see(name)
        for answer in answers:
            fit.click(answer)
            fit.page.get_by_role("button", name=answer).wait_for(state="detached")
        fit.click(f"▸ {name}")
        for expected in [f"choicescope fit {name}", *words]:
            fit.see(expected)
    for name, cause in {"pickled.npz": "pickle", "accuracy-coded.csv": "correct or wrong"}.items():
        fit.drop(data / "as-saved" / name)
        fit.see(cause)
    fit.see("earlier fit, of confidence-database.csv")


def test_the_curve_follows_the_menus_and_a_falling_one_is_pointed_out(fit):
    def shares():
        return fit.plot("should rise")["observed"]["y"]

    files = [
        csv(rows.drop(columns="subject"), f"{name}.csv") for name, rows in CLEAN.groupby("subject")
    ]
    fit.drop(*map(upload, files))
    fit.see("240 trials of 2 subjects")
    fit.click("s1.csv and 1 more")
    rising = CLEAN.groupby("stimulus").choice.mean().to_numpy()
    assert shares() == pytest.approx(rising, abs=1e-6)
    fit.page.get_by_label("Choice value").select_option(label="0")
    fit.see("The curve falls")
    fit.wait(lambda: shares() == pytest.approx(1 - rising, abs=1e-6))


def test_markup_in_names_stays_text(fit):
    markup = '"><img src=x class=leak>![](x)'
    table = ONE.assign(subject=f"who {markup}", choice=ONE.choice.map({1: f"a{markup}", 0: "b"}))
    table = table.rename(columns={"stimulus": f"size {markup}"})
    rival = {f"contrast {markup}": ONE.stimulus + ONE.index % 2 / 3 - 1 / 6}
    fit.drop(upload(csv(table.assign(**rival), f"file {markup}.csv")))
    fit.click(f"size {markup}")
    fit.click(f"▸ file {markup}")
    fit.see(f"choicescope fit 'file {markup}.csv'")
    fit.page.locator("option", has_text=f"who {markup}").wait_for(state="attached")
    fit.drop(upload(csv(table.head(0), f"empty {markup}")))
    fit.see(f"Cannot read empty {markup}")
    assert fit.page.locator("img").count() == 0


def test_a_subject_column_of_an_odd_name_is_asked_about(fit):
    fit.drop(upload(csv(CLEAN.rename(columns={"subject": "listener", "run": "round"}))))
    fit.see("cuts the rows into stretches")
    fit.click("subjects by listener, runs by round")
    fit.see("240 trials of 2 subjects")


def test_subjects_numbered_within_groups_by_button_and_by_menu(fit):
    table = clean(subjects=4)
    group = table.subject.isin(["s3", "s4"]).map({False: "a", True: "b"})
    fit.drop(upload(csv(table.replace({"s3": "s1", "s4": "s2"}).assign(group=group))))
    fit.see("Is it one person?")
    fit.page.get_by_role("button", name="No", exact=True).click()
    fit.see("480 trials of 4 subjects")
    fit.click("▸ trials.csv")
    fit.see("--within group")
    fit.page.get_by_label("Within", exact=True).select_option(label="(none)")
    fit.see("480 trials of 2 subjects")


def test_a_code_for_an_unknown_stimulus_can_be_typed(fit):
    fit.drop(upload(csv(ONE.assign(stimulus=ONE.stimulus.mask(ONE.index % 40 == 7, 3)))))
    fit.click("▸ trials.csv")
    fit.page.get_by_label("Unknown").fill("3")
    fit.page.get_by_label("Unknown").press("Enter")
    fit.see("3 of unknown stimulus")
