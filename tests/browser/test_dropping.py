import pytest

import choicescope as cs


@pytest.fixture
def file(tmp_path):
    cs.simulate_trials(runs=4).table.to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


@pytest.mark.server_only
@pytest.mark.parametrize(
    ("page", "onto"), [("fit", ".zone"), ("fit", ".welcome"), ("explore", "main"), ("task", "h1")]
)
def test_a_file_dragged_anywhere_is_fitted(visitor, file, page, onto):
    visitor.open(f"page={page}").drag(file, onto=visitor.page.locator(onto).first)
    visitor.see("104 trials, of which")
    visitor.linked("page=fit")
    assert visitor.page.locator(".over").count() == 0

    cs.simulate_trials(runs=3).table.to_csv(file, index=False)
    visitor.drag(file, onto=visitor.page.locator("h1"))
    visitor.see("78 trials, of which")


def test_the_target_shows_while_a_file_is_over_the_window(visitor, file):
    page = visitor.open("page=fit").page
    veil, over = page.get_by_text("Drop to fit"), ["dragEnter", "dragOver"]
    assert not veil.is_visible()
    visitor.drag(file, onto=page.locator(".welcome"), steps=over)
    veil.wait_for()
    visitor.drag(file, onto=page.locator(".zone"), steps=["dragOver"] * 2)
    veil.wait_for(state="hidden")
    page.locator(".zone.over").wait_for()
    visitor.drag(file, onto=page.locator(".welcome"), steps=["dragOver"] * 2)
    veil.wait_for()
    assert page.locator(".zone.over").count() == 0
    outside = {"x": -9, "y": -9, "data": {"items": [], "files": [], "dragOperationsMask": 1}}
    page.context.new_cdp_session(page).send(
        "Input.dispatchDragEvent", {"type": "dragOver", **outside}
    )
    veil.wait_for(state="hidden")


def test_a_dragged_folder_is_refused_in_words(visitor, file):
    visitor.open().drag(file.parent, onto=visitor.page.locator("main"))
    visitor.see("Drop files, not a folder")
