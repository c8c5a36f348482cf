"""Every plot says how to read it, and what is saved of it stands alone."""

import inspect
import pkgutil
import re
from importlib import import_module

import numpy as np
import pytest
from bokeh.plotting import figure as bare_figure

import choicescope as cs
import cued
from choicescope.batch import unwatched
from choicescope_app import figures, plots
from choicescope_app.findings import presentation, topics
from choicescope_app.findings.conditions import conditions, population
from choicescope_app.findings.criterion import plan
from choicescope_app.lessons.parts import PLOTS
from choicescope_app.plots.caption import caption, notes
from choicescope_app.plots.cued import GainPlot
from choicescope_app.plots.live import LivePlot
from choicescope_app.state import State
from choicescope_app.views import ghost_key, keep_live
from choicescope_app.widgets.files import card
from choicescope_app.widgets.layout import Text
from plotted import saved_csv
from studies import study


@pytest.fixture(scope="module")
def result():
    return cs.fit(cs.simulate_trials(subjects=2), plain=True)


def live(name, **settings):
    state, view = State(**settings), PLOTS[name]()
    keep_live(state, [view], lambda _: True)
    return state, view


def drawn(name, **settings):
    return live(name, **settings)[1].plots[0].figure


def check(figure):
    title, reading = figure.title.text, caption(figure).reading
    assert re.fullmatch(r"[^.]{40,}(\.\d[^.]*)*\.", reading), f"{title} needs one sentence"
    assert figure.xaxis[-1].axis_label and figure.yaxis[-1].axis_label, title
    table = saved_csv(figure)
    assert not {"x", "y", "value", "text"} & set(table), title
    assert len(table.columns) > 1 and not table.duplicated().any(), title
    for low in table.filter(regex=" (95% low|− \\w+)$"):
        high = re.sub(r"−(?= \w+$)", "+", low).replace("95% low", "95% high")
        assert not (table[low] > table[high]).any(), title
    if said := re.search("± (?:its )?(S[DE])", reading):
        assert caption(figure).error == said[1], title
    assert "sliders" not in set(table.get("series", ())), title
    assert "series" not in table or table["series"].notna().all(), title


@pytest.mark.parametrize("name", PLOTS)
def test_a_live_plot_has_its_sentence_labels_and_settings(name):
    for plot in live(name)[1].plots:
        check(plot.figure)
        assert notes(plot.figure)[-1].startswith("Settings: ")


def test_so_do_the_figures_of_conditions_and_the_population():
    trials = study([(0.5, 1, 2), (1, 0.4, 2)], "runs", 3)
    result = cs.fit(trials, "BFW", plain=True, by="cond", population=True)
    findings = [*conditions(result, unwatched), *population(result, unwatched)]
    every = [figure for finding in findings for figure in finding.figures()]
    assert len(every) == 11
    for figure in every:
        check(figure)


def test_every_figure_of_a_fit_and_a_plan_has_its_sentence_and_labels(result):
    findings = [found for topic in topics(result).values() for found in topic.findings(result, "1")]
    findings.append(plan(cs.recover(*cs.sequence(), observers=2, models="SC,BLW")))
    every = [figure for finding in findings for figure in finding.figures()]
    assert len(every) > 25
    for figure in every:
        check(figure)


def test_every_figure_of_a_cued_fit_has_its_sentence_and_labels():
    for topic in presentation(cued.result().family).topics:
        for finding in topic.findings(cued.result(), cued.NAME):
            for figure in finding.figures():
                check(figure)
    gain = GainPlot()
    gain.show(cued.result(), cued.NAME)
    row = saved_csv(gain.figure).iloc[0]
    assert str(row["Subject"]) == cued.NAME
    ends = row[["Memory gain", "Memory gain 95% low", "Memory gain 95% high"]].tolist()
    assert ends == pytest.approx(cued.result().subjects[cued.NAME].memory_gain, abs=1e-6)


def test_no_plot_can_be_made_or_shown_without_a_sentence():
    for module in pkgutil.iter_modules(plots.__path__, f"{plots.__name__}."):
        for _, kind in inspect.getmembers(import_module(module.name), inspect.isclass):
            if issubclass(kind, LivePlot) and not kind.__subclasses__():
                assert hasattr(kind, "reading") or "reading" in inspect.signature(kind).parameters
    with pytest.raises(AttributeError, match="reading"):
        LivePlot("A title", "x", "y", (0, 1), (0, 1))
    with pytest.raises(AttributeError, match="caption"):
        card(bare_figure())


def test_a_csv_names_the_cells_and_has_a_point_and_its_bar_in_one_row():
    table, people = saved_csv(drawn("history")), State().observed
    rows = table.query("series == 'observed'")
    assert len(rows) == np.isfinite(people.by_history).sum()
    row = rows.set_index(["Stimulus now", "Stimulus 1 back", "Stimulus 2 back"]).loc["L", "S", "M"]
    mean, error = people.by_history[2, 0, 1], people.by_history_error[2, 0, 1]
    ends = row[["p(L) − SE", "p(L)", "p(L) + SE"]].tolist()
    assert ends == pytest.approx([mean - error, mean, mean + error], abs=1e-6)


def test_a_csv_says_what_its_ends_are_and_whether_the_cue_was_right(result):
    table = saved_csv(drawn("decision", congruent=False))
    assert set(table["Congruence"]) == {"incongruent"}
    assert list(table)[-2:] == ["Decision variable − SD", "Decision variable + SD"]
    assert saved_csv(drawn("accuracy_map"))["Congruence"].tolist() == ["congruent"] * 16
    both = saved_csv(figures.lags(result.subjects["1"])).groupby("series").count()
    bars, bands = both["Part-correlation − SE"], both["Part-correlation 95% low"]
    assert list(bars[bars > 0].index) == ["observed"]
    assert list(bands[bands > 0].index) == [f"{result.subjects['1'].best}, 95% band"]


def test_a_csv_has_no_labels_among_its_data_and_tells_single_trials_apart():
    assert set(saved_csv(drawn("decision_times"))["series"]) == {"cued", "other"}
    assert len(saved_csv(drawn("x_pattern", models=["BFW"]))) == 9
    trials = saved_csv(drawn("decision")).query("series == 'single trials'")
    assert trials.groupby("trial").size().tolist() == [125] * 12


def test_csvs_of_a_fit_hold_its_values(result):
    subject = result.subjects["1"]
    surface = subject.surface()
    cells = saved_csv(figures.surface(subject)).query("series == 'loss'")
    grid = cells.pivot(
        index="Memory leak r", columns="Long-term spread", values="Log-likelihood below the best"
    )
    assert list(grid.columns) == pytest.approx(surface.sigma_ltc)
    assert grid.to_numpy() == pytest.approx(surface.loss, rel=1e-6)

    behind = saved_csv(figures.subjects(result)).set_index(["subject", "Model"])
    gap = subject.fits["SC"].aic - subject.fits[subject.best].aic
    assert behind.loc[(1, "SC"), "AIC behind their best model"] == pytest.approx(gap)

    drift = saved_csv(figures.drift(subject)).set_index("series").filter(like="Lean")
    lean, band = drift.loc["lean"].iloc[:, 0], drift.loc["95% band"].iloc[:, 1:]
    assert np.allclose(band.mean(axis=1), lean, atol=1e-6)

    test = subject.permutation_test()
    shuffles = saved_csv(figures.permutation(test)).set_index("series")
    assert shuffles.loc["shuffled", "Shuffles"].sum() == len(test.null)
    assert shuffles.loc["observed"].iloc[0] == pytest.approx(np.sqrt(test.statistic))


def test_a_picture_gives_the_settings_that_bear_on_it_and_those_of_its_ghosts():
    assert ", incongruent" in notes(drawn("accuracy_map", congruent=False, pinned=""))[-1]
    figure = drawn("lags", models=["NBFW"], r=4, pinned="r=0.5&models=NBFW")
    _, names, _, settings, ghosts = notes(figure)
    assert names.startswith("NBFW: ") and "SC" not in names
    assert "r = 4" in settings and "18 observers" in settings and "σ_LTC" not in settings
    assert "r = 0.5" in ghosts and "σ_stm" not in ghosts


@pytest.mark.parametrize("congruent", [True, False])
def test_decisions_says_which_image_is_correct(congruent):
    # With clear vision and no cue, nearly every choice is of the target.
    _, view = live("decision", congruent=congruent, cue=0.5, coherence=0.95)
    shares = re.findall(r"([\d.]+)% <small[^>]*>(\w+)", view.layout.select(Text)[0].content)
    shares = {verdict: float(share) for share, verdict in shares}
    assert shares["correct"] > 90 > 10 > shares["wrong"]
    assert f"image (correct) {shares['correct']}%" in notes(view.plots[0].figure)[1]


def test_a_lessons_picture_has_the_numbers_that_stand_under_its_plot():
    _, view = live("lags")
    assert view.layout.select(Text)[0].content in notes(view.plots[0].figure)


def test_the_ghosts_key_gives_the_pinned_values_and_marks_what_has_moved():
    state, view = live("decision", cue=0.8)
    key = ghost_key(state, [view])
    assert not key.visible
    state.pinned = "cue=0.8"
    assert key.visible and "<span>c = 0.8</span>" in key.content and "θ" not in key.content
    state.param.update(cue=0.9, threshold=20)
    assert re.findall("<b>(.*?)</b>", key.content) == ["c = 0.8", "θ = 10"]
    assert not ghost_key(state, [PLOTS["accuracy_map"]()]).visible


def test_a_half_with_nobody_in_it_is_not_drawn():
    attracted = cs.fit(cs.simulate_trials("ATT", subjects=3, runs=20), "SC", plain=True)
    assert attracted.group.halves["relativists"] == []
    assert "relativists" not in figures.halves(attracted)
