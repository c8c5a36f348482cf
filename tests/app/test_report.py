import re
import subprocess
import sys
from html import unescape

import numpy as np
import pandas as pd
import pytest
from bokeh.io import curdoc

import choicescope as cs
from choicescope.files.table import File
from choicescope_app import figures
from choicescope_app.cli import main
from choicescope_app.findings import p_value, presentation, topics
from choicescope_app.findings.criterion import plan
from choicescope_app.findings.render import as_html
from choicescope_app.pages.fit.sidebar import _read
from choicescope_app.report import report
from plotted import numbers, saved_csv


@pytest.fixture(scope="module")
def result():
    return cs.fit(cs.simulate_trials(subjects=4))


@pytest.fixture(scope="module")
def biased():
    return cs.fit(cs.simulate_trials("SC", {"bias": 0.9}, runs=16))


def found(result, topic):
    return topics(result)[topic].findings(result, "1")


def methods(result):
    return presentation(result.family).methods(result, False)


def rows(table):
    """The words in each row of an HTML table."""
    found = [re.findall("<t[hd]>(.*?)</t[hd]>", row) for row in re.findall("<tr.*?</tr>", table)]
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in found]


def marked(table):
    return rows(re.search('<tr class="best">.*?</tr>', table)[0])[0]


def series(figure, name):
    table = numbers(figure)
    return table[table["series"] == name]


def test_a_biased_subjects_tables_show_the_fits_behind_the_verdict(biased):
    with_bias = cs.fit(biased.trials, terms="bias", plain=True).subjects["1"].fits
    best = min(with_bias.values(), key=lambda fit: fit.aic)
    (first,), (fair,) = found(biased, "subject"), found(biased, "comparison")
    assert "side bias" in first.sentence and first.sentence == fair.sentence
    for table in as_html(first).body, as_html(fair).body:
        assert marked(table)[0] == best.model.name
        assert f"{best.aic:.1f}" in marked(table)
    plain = cs.fit(biased.trials, plain=True)
    (comparison,) = found(plain, "comparison")
    assert f"{plain.subjects['1'].fits['SC'].aic:.1f}" in rows(as_html(comparison).body)[1]
    assert "side bias" in methods(biased).sentence and "were added" in methods(biased).sentence
    assert "plain fits" in methods(plain).sentence and "were added" not in methods(plain).sentence
    assert "Every model also had" not in methods(biased).sentence


def test_the_bands_hold_95_percent_of_simulated_lag_effects(result):
    subject = result.subjects["1"]
    band = series(figures.lags(subject), f"{subject.best}, 95% band")
    p = subject.prediction(subject.best).p_large
    draws = np.random.default_rng(0).random((1000, len(p))) < p
    lags = np.array([subject.diagnostics.part_correlations(1.0 * draw) for draw in draws])
    inside = (band["y low"].to_numpy() <= lags) & (lags <= band["y high"].to_numpy())
    assert inside.mean() == pytest.approx(0.95, abs=0.015)


def test_the_group_figures_show_the_published_observers(data):
    result = cs.fit(cs.read_trials(data / "ring-size-18-observers.mat"), plain=True)
    assert series(figures.lags(result), "observed")["y"].dropna().iloc[0] == pytest.approx(
        -0.1881, abs=1e-4
    )
    assert series(figures.history(result), "observed")["y"].dropna().iloc[0] == pytest.approx(
        0.4167, abs=1e-4
    )
    # Saved numbers are the fits themselves, though the axis squeezes ∞ into the frame.
    spreads = series(figures.pairs(result)["BLW"], "subjects")
    assert (len(spreads), np.isinf(spreads["y"]).sum()) == (18, 8)


def test_the_surfaces_corner_is_sc(result):
    subject = result.subjects["1"]
    corner = (
        series(figures.surface(subject), "loss")
        .set_index("note")["shade"]
        .filter(like="σ_LTC 0, r ∞")
    )
    gain = subject.fits["BFW"].log_likelihood - subject.fits["SC"].log_likelihood
    assert corner.item() == pytest.approx(gain, abs=0.01)


def test_the_confusion_matrix_has_true_models_in_rows():
    recovery = cs.recover(*cs.sequence(), observers=4, multiples=[1], models="SC,BLW,BFW")
    figure = figures.confusion(recovery)
    across, up = (axis.major_label_overrides for axis in (figure.xaxis, figure.yaxis))
    cells = figure.renderers[-1].data_source.data
    written = zip(cells["x"], cells["y"], cells["words"], strict=True)
    drawn = {(up[int(y)], across[int(x)]): text for x, y, text in written}
    saved = saved_csv(figure).set_index(["True model", "Winner by AIC"])["Share of observers"]
    assert saved.to_dict() == recovery.confusion().stack().to_dict()
    assert drawn == recovery.confusion().stack().map("{:.0%}".format).to_dict()


def test_values_on_their_limits_are_drawn_without_a_warning():
    values = {"sigma_ltc": np.inf, "r": np.inf}
    finding = plan(cs.recover(*cs.sequence(), values, models="BFW", observers=2, multiples=[1]))
    assert np.isinf(series(finding.figures()[-1], "BFW")["x"]).all()


def test_findings_do_without_bfw(result):
    simple = cs.fit(result.trials, "SC", fixed={"sigma_total": 1})
    (finding,) = found(simple, "parameters")
    assert rows(as_html(finding).body)[1] == ["SC", "σtotal", "1", "fixed"]
    assert "fit BFW" in finding.caption
    (drawn,) = (f.figures() for f in found(simple, "group") if f.title.startswith("Subjects"))
    assert [figure.title.text for figure in drawn] == ["Each subject, by model"]


def test_drawing_leaves_the_current_document_alone(result):
    before = curdoc().theme
    figures.subjects(result)
    assert curdoc().theme is before


def test_methods_say_what_was_fitted_and_cite_only_that(result):
    plain = methods(result)
    assert "Lee, H. (2017)" in str(plain.notes) and "(2023)" not in str(plain.notes)
    trials = cs.simulate_trials()
    other = methods(cs.fit(trials, "BMBU", terms="lapse", fixed={"kappa": 0.4}))
    assert "κ at 0.4" in other.sentence and "λ (share of guesses)" in other.sentence
    assert "(2023)" in str(other.notes) and "Akaike" not in str(other.notes)


def test_a_saved_result_is_told_from_trials(result):
    def file(text):
        return File("a.json", text.encode())

    loaded = _read([file(result.to_json())])
    pd.testing.assert_frame_equal(loaded.table(), result.table())
    assert not isinstance(_read([file(result.trials.table.to_json(orient="records"))]), cs.Result)
    with pytest.raises(cs.InputError, match="holds no trials"):
        _read([file(result.to_json(trials=False))])
    with pytest.raises(cs.InputError, match="cut short"):
        _read([file(result.to_json()[:-99])])


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "trials.csv"], "is an input"), (["-o", "r.html", "--detail", "x"], "no fitted subj")],
)
def test_the_command_refuses_and_writes_nothing(
    result, options, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trials.csv").write_text(text := result.trials.table.to_csv(index=False))
    assert main(["report", "trials.csv", *options]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def own_rule(history, sigma_stm, weight):
    return cs.Belief(history.stimulus, sigma_stm**2, weight * history.back[0], 0 * weight)


@pytest.mark.parametrize("kept", ["rule", "predictions", "neither"])
def test_a_report_shows_what_it_can_of_a_users_model(kept):
    weight = cs.Parameter(name="weight", symbol="<w>", meaning="pull", default=0.3, low=-1, high=1)
    parameters = cs.MODELS["BFW"].parameters[0], weight
    own = cs.Model(name="<i>Own", description="mine", parameters=parameters, rule=own_rule)
    trials = cs.simulate_trials(subjects=2)
    result = cs.fit(trials, [own, "BFW"])
    if kept != "rule":
        result = cs.Result.from_json(result.to_json(trials=kept == "predictions"), trials)
    written = report(result)
    assert "<i>Own" not in written and "<w>" not in written
    assert f"<td>{result.subjects['1'].fits[own.name].aic:.1f}</td>" in written
    assert ("does not hold the rule of &lt;i&gt;Own" in written) == (kept != "rule")
    for needs_predictions in "(Lee 2017, Figure 3)", "RT (s) on uncertainty":
        assert (needs_predictions in written) == (kept != "neither")


def test_a_p_value_is_never_rounded_to_zero():
    assert [*map(p_value, [0.0512, 0.00012, 1e-9, np.nan])] == ["0.051", "0.00012", "< 0.0001", ""]


def test_a_subjects_first_tab_needs_no_holoviews():
    code = """if True:
        import sys, choicescope as cs
        from choicescope_app.findings import topics
        result = cs.fit(cs.simulate_trials())
        (finding,) = topics(result)["subject"].findings(result, "1")
        print(len(finding.figures()), "holoviews" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"3", b"False"]


def test_methods_cover_the_analyses_that_the_report_holds(result):
    alone = cs.fit(cs.Trials(cs.simulate_trials().table.drop(columns="rt")), "SC")
    group = cs.fit(result.trials, "SC", modulator="rt")
    for words in "mixed model", "ANOVA", "median split", "modulation", "Mean weights":
        assert words in methods(group).sentence and words not in methods(alone).sentence
    assert "Hartung, J." in str(methods(group).notes)
    notes = str(methods(alone).notes)
    assert "Hartung, J." not in notes and "Working memory:" not in notes and "BFW" not in notes
    assert "SC: μ_cri = 0" in notes and "History regression:" in notes and "Minka, T." in notes
    assert "Bayesian criterion update with working memory" in notes


def test_every_citation_has_its_reference(result):
    found = presentation(result.family).methods(result, True)
    cited = re.findall(r"\((\w+)[\w .]*, (\d{4})", " ".join([found.sentence, *found.notes]))
    assert len(set(cited)) == 10
    for author, year in cited:
        assert any(note.startswith(author) and f"({year})" in note for note in found.notes)


def test_the_methods_have_a_paragraph_for_each_topic(result):
    shown = re.findall(r"<p .*?>(.*?)</p>", as_html(methods(result)).sentence)
    topics_named = "maximum likelihood", "history regression", "by AIC (", "median split"
    places = [next(i for i, one in enumerate(shown) if words in one) for words in topics_named]
    assert places == sorted(set(places))
