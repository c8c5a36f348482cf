import re
from math import inf
from pathlib import Path

import numpy as np
import pytest
from bokeh.models import Plot

from choicescope.criterion.teaching.observers import observers_rt
from choicescope.errors import InputError
from choicescope_app import lessons
from choicescope_app.cli import main
from choicescope_app.lessons import parse
from choicescope_app.lessons.parts import CONTROLS, PLOTS
from choicescope_app.pages import learn
from choicescope_app.pages.criterion import TABS
from choicescope_app.presets import FIGURES, PRESETS
from choicescope_app.state import (
    DEFAULTS,
    Settings,
    State,
    from_link,
    from_query,
    reset,
    to_query,
)
from choicescope_app.views import keep_live
from plotted import numbers

MANUAL = Path(__file__).parents[2] / "docs" / "teaching.md"
# A file of format 1, which every later release must read.
SOUND = """format: 1
title: Noise: a story
plots: lags, history
controls: sigma_stm
settings: http://localhost:5006/?page=criterion&models=BFW&r=inf&step=try

## Predict
What does σ_stm do?
- [ ] Nothing
- [x] Something

## Try
Move it.

## Explain
It is **noise**.
"""


@pytest.fixture(autouse=True)
def only_built_in_lessons(monkeypatch):
    monkeypatch.setattr(lessons, "folders", lessons.folders[:1])


def test_a_lesson_takes_its_settings_from_a_pasted_address():
    lesson = parse(SOUND)
    assert (lesson.title, lesson.plots) == ("Noise: a story", ["lags", "history"])
    assert lesson.settings == {"models": ["BFW"], "r": inf}
    assert (lesson.answers, lesson.right) == (["Nothing", "Something"], 2)
    assert lesson.text["predict"].strip() == "<p>What does σ<sub>stm</sub> do?</p>"


def test_a_lesson_runs_no_code_and_fetches_nothing():
    words = "<script>x()</script> ![](a.png) [a](javascript:x())"
    shown = parse(SOUND.replace("Move it.", words)).text["try"]
    assert not re.search("<script|<img|href=.javascript", shown)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1\n", "", "format: 1"),
        ("Move it.", "[1](set:threshold=x)", "set:threshold=x must give values"),
        ("Move it.", "[1](set:kappa=1)", "set:kappa=1 must give values"),
        ("format: 1", "format: 2", "update choicescope"),
        ("title: Noise: a story\n", "", "title: …"),
        ("plots:", "plot:", "no field 'plot'"),
        ("plots:", "title: Twice\nplots:", "given twice"),
        ("plots:", "A stray line\nplots:", "A stray line"),
        ("lags,", "lag,", "no plot 'lag'"),
        ("lags,", "lags, map, trial, weights,", "1 to 4 plots"),
        ("controls: sigma_stm", "controls: noise", "no control 'noise'"),
        ("r=inf", "r=-1", "r=-1 cannot be used"),
        ("## Try", "## Have a go", "'Have a go'"),
        ("[x]", "[ ]", "the one that is right"),
        ("[ ]", "[x]", "the one that is right"),
        ("Move it.", "", "text under '## Try'"),
    ],
)
def test_a_bad_file_stops_the_server_with_its_name_and_the_cause(tmp_path, capsys, old, new, cause):
    (tmp_path / "mine.md").write_text(SOUND.replace(old, new), encoding="utf-8")
    assert main(["serve", "--no-browser", "--port", "0", "--lessons", str(tmp_path)]) == 1
    message = capsys.readouterr().err
    assert "mine.md" in message and cause in message


def test_a_folder_without_usable_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        lessons.add_folder(tmp_path / "missing")
    with pytest.raises(InputError, match="holds no lesson"):
        lessons.add_folder(tmp_path)
    (tmp_path / "mine.txt").write_text(SOUND, encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        lessons.add_folder(tmp_path)


def test_a_teachers_files_are_ordered_named_and_read_afresh(tmp_path):
    built_in = list(lessons.load()[0])
    for name in "10-late.md", "2 early.TXT", "leak.md":
        (tmp_path / name).write_text(SOUND, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "._leak.md").write_bytes(b"\x00\x05\x16\x07")
    lessons.add_folder(tmp_path)
    found, problems = lessons.load()
    assert (list(found), problems) == ([*built_in, "early", "late"], [])
    assert found["leak"].answers == ["Nothing", "Something"]

    (tmp_path / "10-late.md").write_text("spoilt")
    (tmp_path / "3-early.md").write_text(SOUND, encoding="utf-8")
    found, problems = lessons.load()
    assert list(found) == [*built_in, "early"]
    assert "3-early.md: Another file" in problems[0] and "10-late.md" in problems[1]


def test_the_names_that_links_and_lessons_hold_stay():
    assert set(lessons.load()[0]) >= {
        *("repulsion", "leak", "relativists", "nesting", "two-noises", "x-pattern"),
        *("useless-vision", "misleading-cue"),
    }
    query = (
        "model=BFW&own=SSSSSSLLLLLLMMMMMMSLSLSLSL&trial=5&criterion_tab=trial"
        "&accumulator_tab=streams&lesson=&step=predict&answer=0"
    )
    values, problem = from_query(query)
    assert (to_query(Settings(**values)), problem) == ("", "")


def test_the_manual_has_a_sound_lesson_and_every_name():
    manual = MANUAL.read_text(encoding="utf-8")
    assert parse(re.search(r"```text\n(format: 1.*?)```", manual, re.DOTALL)[1]).plots
    named = set(re.findall(r"`([\w-]+)`", manual))
    assert {*PLOTS, *CONTROLS, *lessons.load()[0]} <= named
    first_cells = re.findall(r"^\| (`.*?) \|", manual.split("### Plots")[1], re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(first_cells))) == set(PLOTS)


@pytest.mark.parametrize(
    "wrong",
    ["trial=0", "trial=27", "own=SX", "own=S", "own=SS%0A", "own=X,SS", "model=BMBU", "step=4"],
)
def test_a_wrong_teaching_setting_falls_back(wrong):
    values, problem = from_query(wrong)
    assert values == {} and wrong.partition("=")[0] in problem


def test_an_unknown_lesson_falls_back_and_says_so():
    state = State(page="learn", lesson="gone")
    learn.page(state)
    assert state.lesson == "" and "“gone”" in state.notice


def test_a_link_into_a_lesson_keeps_its_own_settings_once_past_the_prediction():
    link = "page=learn&lesson=leak&models=BFW&trial=10&sigma_ltc=inf&step="
    for step, r in ("predict", 1), ("try", 2):
        state = State(**from_link(link + step))
        learn.page(state)
        assert state.r == r
    state.param.update(reset())
    assert (state.step, state.r) == ("predict", 1)


@pytest.mark.parametrize("name", lessons.load()[0])
def test_a_link_sets_only_what_the_reader_of_a_lesson_could(name):
    lesson = lessons.load()[0][name]
    for extra in "", "&memory_gain=0&sigma_m=3":
        state = State(**from_link(f"page=learn&lesson={name}&step=try{extra}"))
        learn.page(state)
        held = {n: v for n, v in lesson.settings.items() if not extra or n in ("models", "own")}
        assert {n: getattr(state, n) for n in held} == held
        assert (state.memory_gain, state.sigma_m) == (1, 1)


def test_a_lessons_sliders_at_their_defaults_survive_a_link():
    state = State(page="learn", lesson="misleading-cue", step="try")
    learn.page(state)
    state.param.update(cue=DEFAULTS["cue"], congruent=True)
    again = State(**from_link(to_query(state)))
    learn.page(again)
    assert (again.cue, again.congruent) == (DEFAULTS["cue"], True)


PLANNED = {"models": ["SC", "BLW"], "sequence": "random", "runs": 12, "sigma_ltc": 2}


@pytest.mark.parametrize("leave", [{"page": "plan"}, {"lesson": ""}])
def test_leaving_a_lesson_gives_back_the_settings_from_before_it(leave):
    state = State(page="learn", **PLANNED)
    learn.page(state)
    for name in "leak", "relativists":
        state.lesson = name
        assert (state.models, state.sequence == "random") == (["BFW"], False)
    state.param.update(leave)
    assert {name: getattr(state, name) for name in PLANNED} == PLANNED


def test_no_settings_come_back_after_a_reset_or_from_a_lessons_link():
    linked = State(**from_link("page=learn&lesson=leak&step=try&models=BFW&sigma_ltc=inf&r=7"))
    learn.page(linked)
    cleared = State(page="learn", **PLANNED)
    learn.page(cleared)
    cleared.lesson = "leak"
    cleared.param.update(reset(), jumps=1)
    for state in linked, cleared:
        state.page = "plan"
        assert to_query(state, without=("step", "lesson")) == "page=plan"


def test_a_preset_that_leaves_a_lesson_keeps_its_own_settings():
    state = State(page="learn", **PLANNED)
    learn.page(state)
    state.lesson = "leak"
    state.param.update(page="explore", sigma_ltc=3, jumps=1)
    assert state.sigma_ltc == 3


def test_a_lesson_with_a_short_sequence_shows_its_last_trial(tmp_path):
    short = SOUND.replace("sigma_stm", "trial").replace("r=inf", "sequence=own&own=LL")
    (tmp_path / "short.md").write_text(short, encoding="utf-8")
    lessons.add_folder(tmp_path)
    state = State(page="learn", lesson="short")
    learn.page(state)
    assert (state.own, state.trial) == ("LL", 2)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_survives_in_a_link(name):
    values, problem = from_query(to_query(Settings(**PRESETS[name])))
    assert problem == "" and PRESETS[name].items() <= (DEFAULTS | values).items()


@pytest.mark.parametrize("name", PLOTS)
def test_each_plot_draws_at_the_limits_and_has_numbers_to_save(name):
    view = PLOTS[name]()
    for query in (
        "sigma_stm=0&sigma_ltc=0&r=0&trial=1&models=&cue=1&coherence=1&threshold=0",
        "sigma_stm=inf&sigma_ltc=inf&r=inf&model=SC&threshold=100&retrieval_steps=1&memory_gain=0",
        "sigma_stm=0&sequence=own&own=SL&trial=26&models=BMBU&anticipated_coherence=1",
        "",
    ):
        view.draw(State(**from_query(query)[0]))
    fewest = 3 if name == "apparent_effect" else 9  # That plot is three bars.
    assert all(len(numbers(plot.figure)) >= fewest for plot in view.plots)


def test_the_x_patterns_ghosts_stay_under_their_own_model():
    state, view = State(pinned="r=9"), PLOTS["x_pattern"]()
    keep_live(state, [view], lambda _: True)
    state.models = ["BFW"]
    drawn = numbers(view.plots[0].figure).groupby("series")
    lines = {f"BFW, {ring}{ghost}" for ring in "SML" for ghost in ("", ", pinned")}
    assert set(drawn.groups) == lines
    now, ghost = drawn.get_group("BFW, S"), drawn.get_group("BFW, S, pinned")
    assert list(now.x) == list(ghost.x) and list(now.y) != list(ghost.y)


@pytest.mark.parametrize("indent", ["", "      "])
def test_an_answer_may_wrap_onto_more_lines(indent):
    wrapped = SOUND.replace("Nothing\n", f"Nothing\n{indent}at all\n")
    lesson = parse(wrapped.replace("Something\n", f"Something\n{indent}big\n\nThink first.\n"))
    assert (lesson.answers, lesson.right) == (["Nothing at all", "Something big"], 2)
    assert "Think first." in lesson.text["predict"]
    assert not re.search("at all|big", lesson.text["predict"])


def test_the_preset_of_figure_5_has_all_three_rings_and_the_observers():
    state = State(**FIGURES["Lee 2017, Fig. 5C, D: the X pattern"])
    views, _ = TABS[state.criterion_tab].build()
    keep_live(state, views, lambda _: True)
    model, people = (numbers(view.layout.get_root().select_one({"type": Plot})) for view in views)
    assert set(model.series) == {"BFW, S", "BFW, M", "BFW, L"}
    assert np.argmax(model.y[model.series == "BFW, M"]) == 1
    for ring, rts in zip("SML", observers_rt()[0], strict=True):
        assert list(people.y[people.series == f"observed, {ring}"])[:3] == pytest.approx(rts)


def test_no_lesson_names_a_plot_by_a_place_that_it_lacks_on_a_phone():
    for lesson in lessons.load()[0].values():
        words = " ".join(lesson.text.values())
        assert not re.findall(r"(?:upper|lower|top|bottom)\s+(?:plot|curve|one)", words)
