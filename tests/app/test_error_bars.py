"""Every bar and band that a plot draws, against values worked out here from the trials."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from bokeh.models import Quad, Segment, VArea
from scipy import stats

import choicescope as cs
import cued
from choicescope.accumulator.simulate import simulate
from choicescope.criterion.teaching.observers import ring_size_summary
from choicescope.curve import psychometric
from choicescope.trials import Trials
from choicescope_app import figures
from choicescope_app.lessons.parts import PLOTS
from choicescope_app.plots import cued as cued_plots
from choicescope_app.plots.criterion import PsychometricPlot
from choicescope_app.plots.signal_x import x_figures
from choicescope_app.plots.signals import halves_figure, slope_figure
from choicescope_app.state import State

CELLS = ["stimulus", "back_1", "back_2"]
ENDS = {Segment: ("y0", "y1"), VArea: ("y1", "y2"), Quad: ("bottom", "top")}


def ends(figure, kind=Segment, series=""):
    """The lower and upper ends of a kind of glyph, in all series whose names hold these words."""
    drawn = [r for r in figure.renderers if type(r.glyph) is kind and series in (r.name or "")]

    def column(renderer, end):
        spec = getattr(renderer.glyph, end)
        return renderer.data_source.data[getattr(spec, "field", spec)]

    return np.hstack([[column(r, end) for end in ENDS[kind]] for r in drawn if r.visible])


def assert_bars(drawn, centre, reach, limits=(-np.inf, np.inf)):
    centre, reach = np.ravel(centre), np.ravel(reach)
    assert (reach > 1e-3).any()
    np.testing.assert_allclose(drawn, np.clip([centre - reach, centre + reach], *limits), atol=2e-4)


@cache
def fitted(subjects):
    """One long run each, whose 270 scored trials divide evenly into every kind of bin."""
    rng, tables = np.random.default_rng(1), []
    for name in range(subjects):
        stimulus = np.r_[1.0, rng.permutation(np.repeat([-1.0, 0, 1], 90))]
        evidence = stimulus - 0.4 * np.roll(stimulus, 1) + rng.normal(size=271)
        rt = 1 + 0.2 * name - 0.1 * abs(stimulus) + rng.normal(0, 0.1, 271)
        columns = {"stimulus": stimulus, "choice": 1.0 * (evidence > 0), "rt": rt}
        tables.append(pd.DataFrame({"subject": str(name), "run": 1, **columns}))
    trials = Trials(pd.concat(tables, ignore_index=True))
    result = cs.fit(trials, "BFW", fixed={"r": 1.37, "sigma_ltc": 1}, plain=True)
    for table, subject in zip(tables, result.subjects.values(), strict=True):
        for lag in range(1, 10):
            table[f"back_{lag}"] = table["stimulus"].shift(lag)
        for name in "p_large", "criterion", "uncertainty":
            table[name] = getattr(subject.prediction("BFW"), name)
    return result, pd.concat(table[1:] for table in tables)


@pytest.fixture
def one():
    result, table = fitted(1)
    return result.subjects["0"], table


def part_correlations(table):
    found = []
    for lag in range(1, 10):
        now, back, choice = table[["stimulus", f"back_{lag}", "choice"]].dropna().to_numpy().T
        found.append(np.corrcoef(back - np.polyval(np.polyfit(now, back, 1), now), choice)[0, 1])
    return pd.Series(found)


def test_a_subject_by_history(one):
    subject, table = one
    figure, cells = figures.history(subject), table.groupby(CELLS)
    count = cells.size()
    smoothed = (cells["choice"].sum() + 0.5) / (count + 1)
    error = np.sqrt(smoothed * (1 - smoothed) / count)
    assert_bars(ends(figure), cells["choice"].mean(), error, (0, 1))
    band = np.array(stats.binom.interval(0.95, count, cells["p_large"].mean())) / count.to_numpy()
    np.testing.assert_allclose(ends(figure, Quad), band, atol=1e-4)


def test_a_subject_by_lag(one):
    subject, table = one
    figure, rng = figures.lags(subject), np.random.default_rng(0)
    assert_bars(ends(figure), part_correlations(table), (271 - np.arange(1, 10)) ** -0.5)
    choices = 1.0 * (rng.random((300, 270)) < table["p_large"].to_numpy())
    draws = np.array([part_correlations(table.assign(choice=choice)) for choice in choices])
    low, high = ends(figure, Quad)
    np.testing.assert_allclose(high - low, 2 * 1.96 * draws.std(axis=0), rtol=0.15)
    np.testing.assert_allclose((high + low) / 2, draws.mean(axis=0), atol=0.015)


def test_psychometric_and_calibration(one):
    subject, table = one
    for figure, bins in (
        (figures.psychometric(subject), table["stimulus"]),
        (figures.calibration(subject), pd.qcut(table["p_large"], 10, labels=False)),
    ):
        tests = (stats.binomtest(int(c.sum()), len(c)) for _, c in table.groupby(bins)["choice"])
        wilson = [test.proportion_ci(method="wilson") for test in tests]
        np.testing.assert_allclose(ends(figure), np.transpose(wilson), atol=1e-4)


def test_the_curve_of_the_import():
    trials, plot = fitted(1)[0].trials, PsychometricPlot()
    plot.show(psychometric(trials), cued=False)
    levels = trials.table.groupby("stimulus")["choice"]
    assert_bars(ends(plot.figure), levels.mean(), levels.sem(ddof=0), (0, 1))


def test_a_groups_standard_errors():
    result, table = fitted(4)
    cells = table.groupby([*CELLS, "subject"])["choice"].mean().unstack()
    assert_bars(ends(figures.history(result)), cells.mean(axis=1), cells.sem(axis=1), (0, 1))
    levels = pd.concat(table.groupby([c, "subject"])["choice"].mean().unstack() for c in CELLS)
    assert_bars(ends(figures.levels(result)), levels.mean(axis=1), levels.sem(axis=1))
    lags = pd.DataFrame(part_correlations(rows) for _, rows in table.groupby("subject"))
    parts = {"all": lags, "relativists": lags.nsmallest(2, 0), "absolutists": lags.nlargest(2, 0)}
    for name, figure in figures.halves(result).items():
        assert_bars(ends(figure), parts[name].mean(), parts[name].sem())


def live(name, **settings):
    view = PLOTS[name]()
    view.draw(State(**settings))
    return view.plots[0].figure


def test_the_18_observers():
    lags = np.array(ring_size_summary()["each"]["part_correlations"])
    assert_bars(ends(live("lags")), lags.mean(axis=0), stats.sem(lags))


def test_the_band_of_the_criterion():
    figure = live("trajectory", models=["BLW"], sigma_stm=3, sigma_ltc=4, sequence="own", own="LSM")
    trust = 4**2 / (4**2 + 3**2)
    assert_bars(ends(figure, VArea)[:, 1:], [trust, -trust], [3 * np.sqrt(trust)] * 2)


def test_the_band_of_the_evidence():
    paths = simulate(State().accumulator, seed=0).dv.astype(float)
    low, high = ends(live("decision"), VArea)
    np.testing.assert_allclose((high - low) / 2, paths.std(axis=1), rtol=0.01, atol=1e-4)


def mean_and_error(table, cells):
    """Over one subject's trials, or within subjects as Cousineau and Morey have it."""
    if table["subject"].nunique() == 1:
        return table.groupby(cells)["rt"].mean(), table.groupby(cells)["rt"].sem()
    means = table.groupby([*cells, "subject"])["rt"].mean().unstack()
    within = (means - means.mean()).sem(axis=1)
    return means.mean(axis=1), within * np.sqrt(len(means) / (len(means) - 1))


@pytest.mark.parametrize("subjects", [1, 4])
def test_the_halves_and_the_x_pattern(subjects):
    result, table = fitted(subjects)
    table = table.reset_index(drop=True)
    table["half"] = table.groupby("subject")["uncertainty"].transform(pd.qcut, 2, labels=False)
    by_level = table.groupby(["subject", "stimulus"])["criterion"]
    table["third"] = by_level.transform(pd.qcut, 3, labels=False)
    tests = cs.rt_analysis(result)
    for kind in Segment, VArea:
        assert_bars(ends(halves_figure(tests), kind), *mean_and_error(table, ["half"]))
    assert_bars(ends(x_figures(tests)[0]), *mean_and_error(table, ["stimulus", "third"]))


def test_the_slope():
    result, table = fitted(1)
    line = stats.linregress(stats.zscore(table["uncertainty"], ddof=1), table["rt"])
    for kind in Segment, VArea:
        assert_bars(ends(slope_figure(cs.rt_analysis(result)), kind), line.slope, line.stderr)


def shown(plot, *arguments):
    plot.show(*arguments)
    return plot.figure


def accuracy(correct):
    """With the error of Laplace's estimate."""
    smoothed = (correct.sum() + 1) / (correct.count() + 2)
    return correct.mean(), np.sqrt(smoothed * (1 - smoothed) / correct.count())


def test_a_cued_subject():
    subject, table = cued.result().subjects[cued.NAME], cued.trials().table[:400]
    table = table[table["rt"].isna() == table["correct"].isna()].copy()
    table.loc[table["rt"] > subject.longest_rt, ["correct", "rt"]] = np.nan
    table = table.assign(signed=(table["cue"] - 0.5) * (2 * table["congruent"] - 1))
    figure = shown(cued_plots.AccuracyPlot(), subject)
    assert_bars(ends(figure), *accuracy(table.groupby("signed")["correct"]), (0, 1))

    congruent, longest = table[table["signed"] > 0], table["rt"].max()
    rts = (congruent["rt"][congruent["correct"] == correct] for correct in (0, 1))
    counts = np.array([np.histogram(rt, 20, (0, longest))[0] for rt in rts])
    scale = 20 / longest / len(congruent)
    figure = shown(cued_plots.ResponseTimePlot(), subject, 2)
    assert_bars(ends(figure), [[-scale], [scale]] * counts, scale * np.sqrt(counts))

    starts = subject.observed.quantile_bins(longest, 5)[0] * longest / 40
    table = table.dropna(subset="rt").assign(fifth=lambda t: np.digitize(t["rt"], starts))
    right, wrong = (
        accuracy(table[side * table["signed"] > 0].groupby("fifth")["correct"]) for side in (1, -1)
    )
    figure = shown(cued_plots.CueEffectPlot(), subject.cue_effect)
    assert_bars(ends(figure), right[0] - wrong[0], np.hypot(right[1], wrong[1]), (-1, 1))


def test_a_cued_group():
    ann, gains, subjects = cued.result().subjects[cued.NAME], [0.8, 0.9, 1.1], {}
    for more, gain in enumerate(gains):
        fit = ann.fits["accumulator"]
        fit = replace(fit, parameters=fit.parameters | {"memory_gain": gain}, seed_sd=3.0)
        responses = ann.observed.responses.copy()
        responses[0, 1] *= 1 + more / 4
        observed, fits = ann.observed._replace(responses=responses), ann.fits | {"accumulator": fit}
        subjects[str(more)] = replace(ann, name=str(more), fits=fits, observed=observed)
    result = replace(cued.result(), subjects=subjects)

    figure = shown(cued_plots.GainPlot(), result)
    interval = stats.ttest_1samp(gains, 0).confidence_interval()
    np.testing.assert_allclose(ends(figure, series="group mean").ravel(), interval, atol=1e-4)
    effects = np.array([subject.cue_effect["observed"] for subject in subjects.values()])
    figure = shown(cued_plots.CueEffectPlot(), result.group.cue_effect)
    assert_bars(ends(figure), effects.mean(axis=0), stats.sem(effects), (-1, 1))
    # AIC is twice a log-likelihood, and the bars reach two SDs of that.
    lead = ann.fits["matched_diffusion"].aic - ann.fits["accumulator"].aic
    figure = shown(cued_plots.LeadPlot(), result)
    assert_bars(ends(figure, series="matched diffusion"), [lead] * 3, [2 * 2 * 3.0] * 3)


@pytest.mark.parametrize("source", ["stimulus", "choice"])
def test_history_weights_have_about_the_intervals_of_a_probit_regression(one, source):
    subject, table = one
    lagged = pd.DataFrame({"stimulus": table["stimulus"], "choice": 2 * table["choice"] - 1})
    earlier = [lagged[name].shift(lag) for name in lagged for lag in (1, 2, 3, 4)]
    design = sm.add_constant(np.nan_to_num(np.column_stack([*earlier, lagged["stimulus"]])))
    peer = sm.Probit(table["choice"].to_numpy(), design).fit(disp=False).conf_int()
    expected = peer[1:5] if source == "stimulus" else peer[5:9]
    drawn = ends(figures.weights(subject, source))[:, :4]
    np.testing.assert_allclose(drawn.mean(axis=0), expected.mean(axis=1), atol=0.1)
    np.testing.assert_allclose(np.ptp(drawn, axis=0), np.ptp(expected, axis=1), rtol=0.2)


def test_the_drifts_band(one):
    effects = one[0].effects
    lean = effects.intercept + effects.course.drift
    outline = figures.drift(one[0]).select_one({"name": "95% band"}).data_source.data
    drawn = pd.Series(outline["y"]).groupby(outline["x"]).agg(["min", "max"])
    assert_bars(drawn.to_numpy().T, lean, 1.96 * effects.course.error)
