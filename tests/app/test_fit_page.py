import io
import json
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import panel as pn
import pytest

import choicescope as cs
import cued
from choicescope.accumulator import family as accumulator
from choicescope.criterion.memory import SIGMA_STM
from choicescope.criterion.model import TERMS
from choicescope.files.table import File
from choicescope.parameters import number
from choicescope.trials import Trials
from choicescope_app.cli import main
from choicescope_app.pages import fit
from choicescope_app.report import report
from choicescope_app.state import State
from choicescope_app.widgets.downloads import Downloads
from choicescope_app.widgets.inputs import Options
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import Button, Text
from observers import Kind, experiment


@pytest.fixture
def page(monkeypatch):
    made, real = [], fit.Analysis
    monkeypatch.setattr(fit, "Analysis", lambda *a, **k: made.append(real(*a, **k)) or made[0])
    layout = fit.page(State())
    return made[0], layout


def drop(analysis, name, content):
    analysis.state.upload = [File(name, content.encode())]


def trials_csv(**design):
    return cs.simulate_trials(**design).table.to_csv(index=False)


def options(layout, setting):
    return next(o for o in layout.select(Options) if o.setting == setting)


def shown(layout):
    assert not [job.problem for job in layout.select(Job) if job.problem]
    return " ".join(text.content for text in layout.select(Text))


def download(layout, label):
    (buttons,), sent = layout.select(Downloads), []
    buttons._send_msg = sent.append
    buttons._handle_msg(label)
    return sent[0]["content"].decode("utf-8-sig")


@pytest.fixture
def quick_cued_fits(monkeypatch):
    """Everyone but Bo gets the shared fit. Gives the list of those who were asked for."""
    ann, asked = cued.result().subjects[cued.NAME], []

    def fit_subject(name, *_):
        asked.append(name)
        return "Too few." if name == "Bo" else replace(ann, name=name)

    monkeypatch.setattr(accumulator, "fit_subject", fit_subject)
    return asked


def test_tabs_follow_the_kind_of_file(page, quick_cued_fits):
    analysis, layout = page
    tabs, (buttons,) = options(layout, "tab"), layout.select(Downloads)
    assert not tabs.visible and "Drop a file of trials" in shown(layout)
    analysis.load("a.csv", cs.simulate_trials(subjects=2, runs=2))
    assert analysis.tab == "subject" and "Group" in tabs.labels
    analysis.refit(models=["SC", "BFW"])

    analysis.load("b.csv", cued.trials())
    assert (analysis.tab, tabs.labels) == ("cued", ["Subject"])
    assert analysis.state.subject is analysis.result.subjects[cued.NAME]
    assert buttons.labels == ["Report", "Fits CSV", "JSON"]

    analysis.load("c.csv", cs.simulate_trials(runs=2))
    assert analysis.tab == "subject" and "Comparison" in tabs.labels
    assert "Group" not in tabs.labels and "Trials CSV" in buttons.labels
    assert analysis.state.subject is analysis.result.subjects["1"]

    drop(analysis, "cued.json", cued.result().to_json())
    assert analysis.tab == "cued" and analysis.result.verdict == cued.result().verdict
    assert "A saved result" in report(analysis.result)


def test_a_family_with_no_code_in_the_app_gets_its_tabs(page):
    analysis, layout = page
    result = cs.fit(cs.simulate_trials(subjects=2, runs=2))
    analysis.restore("a.json", replace(result, family=replace(result.family, name="another")))
    assert options(layout, "tab").labels == ["Subject", "Group"] and not analysis.has_options
    assert result.subjects["1"].verdict in shown(layout) and not layout.select(pn.pane.Bokeh)
    analysis.tab = "group"
    assert result.verdict in shown(layout)


def cued_trials(*names):
    return Trials(pd.DataFrame({"subject": names, "cue": 0.8}))


def test_subjects_appear_one_by_one_and_a_useless_file_leaves_them(page, quick_cued_fits):
    (analysis, _), seen = page, []
    analysis.param.watch(lambda event: seen.append(event.new), "result")
    analysis.load("a.csv", cued_trials("Bo", "x", "y"))
    assert seen[-1].skipped == {"Bo": "Too few."}
    analysis.load("b.csv", cued_trials("Bo"))
    assert "Too few." in analysis.job.problem
    assert [list(result.subjects) for result in seen] == [["x"], ["x", "y"]]


def test_a_cancelled_fit_resumes_where_it_stopped(page, quick_cued_fits):
    analysis, layout = page
    cancelling = analysis.param.watch(lambda _: analysis.job.cancel(), "result")
    analysis.load("a.csv", cued_trials("x", "y", "z"))
    analysis.param.unwatch(cancelling)
    (resume,) = (b for b in layout.select(Button) if "Resume" in b.label)
    assert resume.visible and resume.label == "Resume: 2 left to fit"
    resume._handle_msg(resume.label)
    assert list(analysis.result.subjects) == ["x", "y", "z"] and not resume.visible
    assert quick_cued_fits.count("x") == 1


@pytest.mark.parametrize("plain", [False, True])
def test_page_command_and_api_give_the_same_numbers(page, plain, tmp_path, capsys):
    analysis, layout = page
    path, table, saved = (tmp_path / name for name in ("a.csv", "fits.csv", "result.json"))
    path.write_text(trials_csv(values={"bias": 0.9}, runs=12, seed=1))
    api = cs.fit(cs.read_trials(path), plain=plain, intervals=True)
    (subject,) = api.subjects.values()
    assert "bias" in subject.check.flagged and ("bias" in subject.fit("BFW").terms) != plain
    slope = number(api.rt_on_uncertainty["BFW"]["slope_s_per_sd"])
    other = cs.fit(api.trials, plain=not plain)
    assert slope != number(other.rt_on_uncertainty["BFW"]["slope_s_per_sd"])

    command = ["fit", str(path), "--intervals", "--table", str(table), "--save", str(saved)]
    assert main([*command, "--plain"] if plain else command) == 0
    printed = capsys.readouterr().out
    assert api.verdict in printed and f" {slope} " in printed

    drop(analysis, "a.csv", path.read_text())
    options(layout, "switches")._handle_msg([0] if plain else [])
    options(layout, "ticked")._handle_msg([0])
    assert api.verdict in shown(layout)
    analysis.tab = "parameters"
    for interval in subject.fit("BFW").intervals.values():
        assert " to ".join(map(number, interval)) in shown(layout)
    analysis.tab = "rt"
    assert f"<td>{slope}</td>" in shown(layout)
    for written in io.StringIO(download(layout, "Fits CSV")), table:
        fits = pd.read_csv(written, dtype={"subject": str}).drop(columns="notes")
        pd.testing.assert_frame_equal(fits, api.table().drop(columns="notes"), check_dtype=False)
    for written in download(layout, "JSON"), saved.read_text(encoding="utf-8"):
        assert json.loads(written) == json.loads(api.to_json())


@pytest.mark.parametrize("plain", [False, True])
def test_a_saved_result_sets_the_options_as_it_was_fitted(page, plain):
    analysis, layout = page
    asked = {"models": ["SC", "BFW"], "terms": ["previous_choice"], "fixed": {"r": 3}}
    saved = cs.fit(cs.simulate_trials(values={"bias": 0.9}), plain=plain, **asked)
    drop(analysis, "earlier.csv", trials_csv(runs=2))
    drop(analysis, "a.json", saved.to_json())
    assert analysis.options == asked | {"plain": plain}
    assert options(layout, "switches").checked == ([0] if plain else [])
    analysis.load("again.csv", saved.trials)
    assert analysis.result.table()["aic"].tolist() == pytest.approx(saved.table()["aic"].tolist())


@pytest.mark.parametrize("predictions", [True, False])
@pytest.mark.parametrize("others", [[], ["BFW"]])
def test_a_saved_result_with_a_users_model_opens_in_every_tab(page, others, predictions):
    analysis, layout = page

    def rule(history, sigma_stm):
        return cs.Belief(history.stimulus, sigma_stm**2, 0.4 * history.back[0], 0)

    own = cs.Model(name="Own}{safe}<i>", description="mine", parameters=(SIGMA_STM,), rule=rule)
    result = cs.fit(cs.simulate_trials(own, subjects=2, runs=4), [own, *others])
    saved = json.loads(result.to_json())
    if not predictions:
        for subject in saved["subjects"]:
            del subject["fits"][own.name]["prediction"]
    drop(analysis, "own.json", json.dumps(saved))
    assert f"{result.subjects['1'].fit(own.name).aic:.1f}" in shown(layout)
    assert "A refit leaves out Own" in shown(layout)
    lines = {r.name for pane in layout.select(pn.pane.Bokeh) for r in pane.object.renderers}
    assert ("Own)(safe)<i>" in lines) == predictions
    label = "Open in Explore"
    next(b for b in layout.select(Button) if b.label == label)._handle_msg(label)
    assert (analysis.state.page, analysis.state.models) == ("explore", others)
    for name in analysis.topics:
        analysis.tab = name
        assert "<i>" not in shown(layout)


def test_a_result_without_its_trials_is_refused_in_words(page):
    analysis, layout = page
    drop(analysis, "bare.json", cs.fit(cs.simulate_trials(runs=2)).to_json(trials=False))
    assert any("Fit the file of trials again" in job.problem for job in layout.select(Job))


@pytest.mark.parametrize("kind", ["criterion", "cued", "unreadable"])
def test_a_file_that_cannot_be_fitted_leaves_the_earlier_fit_under_its_own_name(page, kind):
    analysis, layout = page

    def said():
        return [t.content for t in layout.select(Text) if t.visible and "earlier fit" in t.content]

    drop(analysis, "good.csv", trials_csv(runs=2))
    before = analysis.result
    useless = {
        "criterion": "stimulus,choice\n-1,0\n1,1\n-1,0\n1,1\n",
        "cued": cued.trials().table[400:].to_csv(index=False),
        "unreadable": "a,b\n1,2\n",
    }
    drop(analysis, "useless.csv", useless[kind])
    assert analysis.unsettled == (kind == "unreadable")
    assert analysis.result is before and "of good.csv" in said()[0]
    options(layout, "models")._handle_msg([0, 1])
    assert analysis.result.trials is before.trials and len(analysis.result.models) == 2
    assert "of good.csv" in said()[0] and analysis.has_options
    drop(analysis, "better.csv", trials_csv(runs=3))
    assert analysis.result is not before and not said()


def test_a_fit_that_fails_leaves_the_last_one(page):
    analysis, layout = page
    analysis.load("a.csv", cs.simulate_trials(runs=2))
    before = analysis.result
    options(layout, "terms")._handle_msg([list(TERMS).index("feedback")])
    assert analysis.result is before and "feedback" in analysis.job.problem
    assert options(layout, "terms").checked == []
    analysis.refit(models=["BLW"])
    assert list(analysis.result.subjects["1"].fits) == ["BLW"]


def test_an_option_that_a_new_file_cannot_take_can_be_unticked(page):
    analysis, layout = page
    drop(analysis, "a.csv", trials_csv(runs=4, values={"feedback": 0.3}))
    options(layout, "terms")._handle_msg([list(TERMS).index("feedback")])
    drop(analysis, "b.csv", trials_csv(runs=2))
    assert "feedback" in analysis.job.problem and analysis.source.file == "a.csv"
    options(layout, "terms")._handle_msg([])
    assert analysis.source.file == "b.csv" and "A refit" not in shown(layout)


@pytest.mark.parametrize("others", [[], ["BFW"]])
def test_a_saved_plain_result_switches_to_its_fair_fits_and_back(page, others):
    analysis, layout = page

    def rule(history, sigma_stm):
        return cs.Belief(history.stimulus, sigma_stm**2, 0.4 * history.back[0], 0)

    own = cs.Model(name="Own", description="mine", parameters=(SIGMA_STM,), rule=rule)
    plain = cs.fit(cs.simulate_trials(values={"bias": 0.9}), [own, *others], plain=True)
    if others:
        drop(analysis, "own.json", plain.to_json())
        options(layout, "switches")._handle_msg([])
        assert list(analysis.fitted.fits) == others and "A refit leaves out Own" in shown(layout)
    # Release 0.1 saved the fair fits beside the plain ones.
    both, fair = json.loads(plain.to_json()), json.loads(plain.fair().to_json())
    both["subjects"][0]["check"]["fits"] = fair["subjects"][0]["fits"]
    drop(analysis, "own.json", json.dumps(both))
    saved = analysis.result
    options(layout, "switches")._handle_msg([])
    assert plain.fair().verdict in shown(layout) and not analysis.result.plain
    assert "bias" in analysis.fitted.fit("Own").parameters
    options(layout, "switches")._handle_msg([0])
    assert analysis.result is saved


def test_a_report_after_cancel_says_whom_it_covers(page, quick_cued_fits):
    analysis, layout = page
    analysis.param.watch(lambda _: analysis.job.cancel(), "result")
    analysis.load("a.csv", cued_trials("x", "y", "z"))
    assert "rests on 1 of the 3 subjects" in download(layout, "Report")


def test_a_saved_result_that_is_cut_off_gets_a_sentence(page):
    analysis, layout = page
    drop(analysis, "a.json", cs.fit(cs.simulate_trials(runs=2)).to_json()[:900])
    assert any("cut short. Save it again" in job.problem for job in layout.select(Job))


def test_every_component_is_defined_before_the_first_page_loads():
    """Otherwise, only the first of several visitors could open the page that has it."""
    code = """
import pkgutil
from choicescope_app import pages, server, views, widgets
from panel.custom import JSComponent
from param import descendents
before = descendents(JSComponent)
for package in pages, views, widgets:
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        __import__(module.name)
assert not (late := set(descendents(JSComponent)) - set(before)), late
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_server_starts_without_pandas():
    code = "import sys, choicescope_app.server; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_tab_imports_holoviews_on_the_thread_that_serves():
    code = """
import sys
from choicescope_app.pages import fit, plan
from choicescope_app.state import State
fit.page(State(upload=[fit.example()]))
sys.exit("holoviews" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_modulator_is_asked_for_by_menu_and_outlasts_a_refit_and_a_save(page):
    analysis, layout = page
    trials = experiment([Kind(choice=0.4)], 400, seed=1)
    drop(analysis, "pupil.csv", trials.table.join(trials.extras).to_csv(index=False))
    [menu] = (o for o in layout.select(Options) if "pupil" in o.labels and o.setting == "column")
    menu._handle_msg([menu.labels.index("pupil")])
    expected = cs.fit(analysis.result.trials, modulator="pupil").analyses["modulator"].verdict
    assert analysis.tab == "modulator" and expected[:30] in shown(layout)
    analysis.refit(terms=["bias"])
    assert analysis.result.questions == {"modulator": "pupil"}
    saved = analysis.result.to_json()
    drop(analysis, "other.csv", trials_csv())
    assert "modulator" not in analysis.topics
    drop(analysis, "saved.json", saved)
    assert analysis.result.analyses["modulator"].verdict == expected
