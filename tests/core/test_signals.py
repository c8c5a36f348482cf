import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.io import savemat

import choicescope as cs
from choicescope.files.table import File
from choicescope.signals.read import long_table
from choicescope.signals.recording import Recording, signal_columns


@pytest.fixture(scope="module")
def result():
    return cs.fit(cs.simulate_trials(subjects=3, runs=2), "SC,BFW")


@pytest.fixture(scope="module")
def recording(result):
    return cs.simulate_recording(result)


@pytest.fixture
def table(result, recording):
    return long_table(recording, result.trials)


def csv(table, **options):
    return File("signal.csv", table.to_csv(**{"index": False} | options).encode())


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return File("signal.npy", buffer.getvalue())


def mat(**variables):
    savemat(buffer := io.BytesIO(), variables)
    return File("signal.mat", buffer.getvalue())


def cells(arrays):
    return np.fromiter(arrays, object)


def by_run(table):
    return table.assign(run=(table["trial"] - 1) // 26 + 1, trial=(table["trial"] - 1) % 26)


def test_the_18_observers_give_the_expected_rt_results(data, expected):
    result = cs.fit(cs.read_trials(data / "ring-size-18-observers.mat"), plain=True)
    theirs = json.loads((expected / "ring-size-group.json").read_text())["rt_on_uncertainty"]
    analysis = cs.rt_analysis(result)
    assert sum(analysis.counts.values()) == theirs.pop("trials")
    for model, values in theirs.items():
        ours = result.rt_on_uncertainty[model]
        assert ours["slope_s_per_sd"] == pytest.approx(values["slope_s_per_sd"], abs=1e-5)
        assert ours["standard_error"] == pytest.approx(values["standard_error"], rel=0.02)
        assert ours["log_likelihood"] == pytest.approx(values["log_likelihood"], abs=0.01)
    assert analysis.comparison().set_index("model")["aic"].idxmin() == "BFW"
    pattern = analysis.x_pattern("BFW")
    small, _, large = pattern.observed.mean
    assert (np.diff(small) < 0).all() and (np.diff(large) > 0).all()
    assert pattern.anova["interaction"].p_corrected < 0.001
    assert np.isnan(analysis.x_pattern("SC").anova["interaction"].f)


def test_a_pupil_column_is_regressed_as_scipy_would(data):
    trials = cs.read_trials(data / "motion-pupil-observer-01.csv", stimulus="motionstrength")
    result = cs.fit(trials, "BFW")
    [subject] = result.subjects.values()
    assert "decision_pupil" in signal_columns(result.trials)
    assert "trialnr" not in signal_columns(result.trials)
    scored = np.delete(subject.scored, result.trials.source.put_back)  # Three trials are absent.
    pupil = pd.read_csv(data / "motion-pupil-observer-01.csv")["decision_pupil"][scored]
    x = stats.zscore(subject.prediction("BFW").uncertainty[subject.scored], ddof=1)
    theirs, analysis = (
        stats.linregress(x, pupil),
        cs.signal_on_uncertainty(result, "decision_pupil"),
    )
    [ours] = analysis.table().itertuples()
    assert ours.slope == pytest.approx(theirs.slope)
    # This pupil's trials depend little on each other.
    assert theirs.stderr <= ours.standard_error < 1.05 * theirs.stderr
    assert "of one subject" in analysis.method


def test_the_planted_effect_is_found_and_labelled():
    result = cs.fit(cs.simulate_trials(subjects=12), "SC,BFW")
    analysis = cs.signal_on_uncertainty(result, cs.simulate_recording(result))
    fit, corrected = analysis.fits["BFW"], analysis.p_corrected["BFW"]
    assert fit.slope[5, 0] == pytest.approx(0.25, abs=3 * fit.standard_error[5, 0])
    assert corrected[5, 0] < 0.001 and corrected[:, 1].min() > 0.05
    assert fit.aic[5, 0] < analysis.fits["SC"].aic[5, 0]
    assert "simulated" in analysis.cautions[0]
    assert set(analysis.table()["signal"]) == {"Simulated signal"}


def test_one_subject_is_enough_to_see_the_planted_effect():
    result = cs.fit(cs.simulate_trials(), "BFW")
    assert (
        cs.signal_on_uncertainty(result, cs.simulate_recording(result)).p_corrected["BFW"][5, 0]
        < 0.01
    )


def test_halves_are_a_median_split_with_the_errors_of_a_paired_test(result, recording):
    halves = cs.signal_on_uncertainty(result, recording).halves("BFW")
    means = []
    for name, subject in result.subjects.items():
        values = recording.values[result.trials.rows[name], :, 0][subject.scored]
        u = subject.prediction("BFW").uncertainty[subject.scored].round(9)
        below, tied = (u[:, None] > u).sum(axis=1), (u[:, None] == u).sum(axis=1)
        low = np.clip((len(u) / 2 - below) / tied, 0, 1)
        means.append([np.average(values, axis=0, weights=w) for w in (low, 1 - low)])
    assert halves.mean == pytest.approx(np.mean(means, axis=0))
    assert halves.error[0] == pytest.approx(stats.sem(np.diff(means, axis=1)[:, 0]) / np.sqrt(2))


def test_one_subjects_errors_are_over_trials():
    result = cs.fit(cs.simulate_trials(), "BFW")
    values = np.random.default_rng(0).normal(50, 2, 208)
    analysis = cs.signal_on_uncertainty(result, Recording.per_trial("noise", values))
    assert analysis.halves("BFW").error == pytest.approx(2 / np.sqrt(100), rel=0.2)
    assert analysis.x_pattern("BFW").anova == {}


def test_two_stimuli_leave_sc_without_a_slope_but_with_an_aic():
    table = cs.simulate_trials(subjects=4, kind="random").table.query("stimulus != 0")
    slopes = cs.fit(cs.read_trials(table), plain=True).rt_on_uncertainty
    assert np.isnan(slopes["SC"]["slope_s_per_sd"]) and np.isfinite(slopes["SC"]["aic"])
    assert slopes["BFW"]["slope_s_per_sd"] > 0


def test_too_many_tests_are_refused(result):
    wide = Recording("wide", np.broadcast_to(0.0, (156, 1001, 1000)), ("",) * 1000)
    with pytest.raises(cs.InputError, match="1,001,000 time points × channels"):
        cs.signal_on_uncertainty(result, wide)


def test_no_rt_gives_no_analysis(result):
    without = cs.fit(cs.read_trials(result.trials.table.drop(columns="rt")), "SC")
    assert cs.rt_analysis(without) is None and without.rt_on_uncertainty == {}


@pytest.mark.parametrize("value", [np.nan, 7.1])
def test_an_empty_or_constant_signal_says_so(result, value):
    analysis = cs.signal_on_uncertainty(result, Recording.per_trial("x", np.full(156, value)))
    assert "Nothing can be tested" in analysis.cautions[0]
    assert analysis.halves("BFW").mean == pytest.approx(np.full((2, 1), value), nan_ok=True)
    assert analysis.x_pattern("BFW").observed.mean.shape == (3, 3)


@pytest.mark.parametrize(
    "save",
    [
        lambda table, _: table,
        lambda table, _: csv(table.sample(frac=1, random_state=0)),
        lambda table, _: csv(table, index=True),
        lambda table, _: csv(table, sep=";", decimal=","),
        lambda table, _: csv(by_run(table)),
        lambda table, _: csv(pd.concat([table, table.head(40).assign(subject="pilot")])),
        lambda table, _: csv(table.melt(list(table)[:3], var_name="Channel")),
        lambda _, values: values,
        lambda _, values: npy(np.asfortranarray(values)),
        lambda _, values: mat(bold=values, tr=2.0),
        lambda _, values: mat(study={"bold": cells(np.split(values, 3))}),
    ],
)
def test_every_layout_gives_the_same_recording(result, recording, table, save):
    read = cs.read_signal(save(table, recording.values), result.trials)
    np.testing.assert_allclose(read.values, recording.values)


def test_times_and_channels_come_with_a_matlab_file(result, recording):
    file = mat(x=recording.values, time=recording.times / 2, channels=cells(["left", "right"]))
    read = cs.read_signal(file, result.trials)
    assert (read.channels, read.times[-1]) == (("left", "right"), 6)
    assert cs.read_signal(file, result.trials, range(13)).moment(3) == "3 s"


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda _, v: npy(v[1:]), "has 155 trials, but the behaviour has 156"),
        (lambda _, v: npy(v.T), r"\(2 × 13 × 156\) has 2 trials"),
        (lambda _, v: npy(v[..., None]), "of shape"),
        (lambda _, v: npy(v.astype(object)), "holds objects"),
        (lambda _, v: File("cut.npy", npy(v).data[:500]), "damaged"),
        (lambda _, v: mat(a=v, b=v), "equally large arrays: a, b"),
        (lambda _, v: mat(a=v, time=np.arange(5)), "13 time points, and 5 times"),
        (lambda _, v: mat(a=cells(np.split(v, [51, 104]))), "Subject 1 .* 51 trials, .* 52"),
        (lambda t, _: csv(t.iloc[13:]), "Subject 1 .* 51 trials, but the behaviour has 52"),
        (lambda t, _: csv(t.replace({"subject": {"2": "two"}})), "no trials of subject '2'"),
        (lambda t, _: csv(t.drop(columns="subject")), "no subject column"),
        (lambda t, _: csv(t.drop(columns="trial")), "no column of trial numbers"),
        (lambda t, _: csv(t.drop(columns="time (s)")), "an earlier row has too"),
        (lambda t, _: csv(t.assign(**{"time (s)": t.index})), "share no time points"),
        (lambda t, _: csv(by_run(t)[::-1]), "runs out of order"),
        (lambda t, _: csv(t.assign(run=1 + (t["trial"] > 25))), "in run 1, has 25 trials"),
    ],
)
def test_a_signal_that_does_not_line_up_is_refused(result, recording, table, save, message):
    with pytest.raises(cs.InputError, match=message):
        cs.read_signal(save(table, recording.values), result.trials)
