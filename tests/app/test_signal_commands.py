import json
from unittest.mock import Mock

import nibabel
import numpy as np
import pandas as pd
import pytest

import choicescope as cs
import scans
from choicescope.signals.analysis import z_by_row
from choicescope.signals.recording import Recording
from choicescope_app.cli import main
from choicescope_app.findings import topics
from choicescope_app.findings.render import as_html
from choicescope_app.findings.signals import anova, slopes
from choicescope_app.plots.signal_x import x_figures
from choicescope_app.plots.signals import halves_figure, slope_figure
from choicescope_app.report import report
from plotted import numbers


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder / "trials.csv", *scans.experiment(folder, subjects=6, suffix=".nii.gz")


@pytest.fixture
def run(study, capsys):
    def run(command, *words, status=0):
        assert main([command, str(study[0]), "--models", "SC,BFW", *map(str, words)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_signal_tests_rt_by_default(run, study):
    printed = run("signal")
    assert "RT (s) on uncertainty" in printed and "interaction" in printed
    slope = json.loads(run("signal", "--json"))["tests"][1]["slope"]
    assert slope == pytest.approx(study[1].rt_on_uncertainty["BFW"]["slope_s_per_sd"])


def test_a_simulated_signal_is_labelled_in_every_output(run, tmp_path):
    assert "simulated" in run("signal", "--simulated", "-o", tmp_path / "tests.csv")
    assert set(pd.read_csv(tmp_path / "tests.csv")["signal"]) == {"Simulated signal"}
    assert json.loads(run("signal", "--simulated", "--json"))["simulated"] is True


def test_a_wrong_signal_is_refused_and_no_input_is_replaced(run, tmp_path):
    file = tmp_path / "signal.npy"
    np.save(file, np.ones((300, 4)))
    assert "300 trials, but the behaviour has 312" in run("signal", "--signal", file, status=1)
    np.save(file, np.ones((312, 4)))
    assert "is an input" in run("signal", "--signal", file, "-o", file, status=1)
    assert "nothing to test" in run("signal", "--signal", file, status=1)
    assert "Choose from: run, onset" in run("signal", "--column", "pupil", status=1)


def test_the_regions_of_brain_open_in_signal(run, study, tmp_path):
    assert "Regions: 1." in run("brain", "--bold", study[2], "-o", tmp_path / "maps")
    printed = run("signal", "--signal", tmp_path / "maps" / "time-courses.csv")
    assert "strongest is at 4 s" in printed and "chosen for their slopes" in printed


def test_brain_records_the_timing_and_cleaning_that_it_was_given(run, study, tmp_path):
    options = "--drop", 2, "--high-pass", 100, "--start-time", 1, "--confounds="
    assert "out of none" in run("brain", "--bold", study[2], *options, "-o", tmp_path)
    saved = json.loads((tmp_path / "maps.json").read_text())
    assert saved["times"] == [1, 3, 5, 7, 9, 11]
    assert (saved["runs"][0]["dropped"], saved["runs"][0]["high_pass"]) == (2, 100)


def test_events_writes_a_table_per_run(run, tmp_path):
    paths = run("events", "--duration", 0.3, "-o", tmp_path / "{subject}-{run}.tsv").splitlines()
    assert len(paths) == 12
    assert set(pd.read_csv(paths[-1], sep="\t")["duration"]) == {0.3}


@pytest.mark.parametrize("value", ["1e308", "-1e308", "nan"])
def test_absurd_times_are_refused(run, study, tmp_path, value):
    output = "-o", tmp_path / "{subject}-{run}.tsv"
    assert "A duration is" in run("events", f"--duration={value}", *output, status=1)
    assert "a day" in run("brain", "--bold", study[2], f"--times={value}", *output, status=1)
    assert not list(tmp_path.iterdir())


def test_the_pupil_files_run_together(data, capsys):
    files = map(str, sorted(data.glob("motion-pupil-*.csv")))
    options = ["--stimulus", "motionstrength", "--column", "decision_pupil", "--json"]
    assert main(["signal", *files, *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert "2 subjects" in printed["method"] and "little power" in printed["cautions"][0]
    assert all(test["slope"] > 0 for test in printed["tests"])


def test_figures_show_the_results_numbers(study):
    analysis = cs.signal_on_uncertainty(study[1], cs.simulate_recording(study[1]))
    pattern, figures = analysis.x_pattern("BFW", 5), x_figures(analysis, time=5)
    for figure, series, values in [
        (slope_figure(analysis), "SC", analysis.fits["SC"].slope[:, 0]),
        (halves_figure(analysis), "high (BFW)", analysis.halves("BFW").mean[1]),
        (figures[0], "observed, L", pattern.observed.mean[2]),
        (figures[1], "BFW, S", pattern.predicted["BFW"][0]),
    ]:
        shown = numbers(figure).dropna(subset="y").drop_duplicates(["series", "x"])
        assert shown["y"][shown["series"] == series].tolist() == pytest.approx(values, abs=1e-6)
        assert "Simulated" in figure.yaxis[0].axis_label


@pytest.mark.parametrize("values", [np.full(312, np.nan), np.zeros(312), np.arange(312.0)])
def test_any_column_can_be_drawn_and_its_name_stays_text(study, values):
    analysis = cs.signal_on_uncertainty(study[1], Recording.per_trial("<img src=x>", values))
    for figure in slope_figure(analysis), halves_figure(analysis), *x_figures(analysis):
        assert figure.y_range.start < figure.y_range.end
    pattern = analysis.x_pattern("BFW")
    shown = "".join([*as_html(slopes(analysis, "BFW")), *as_html(anova(pattern))])
    assert "<img" not in shown


def test_the_report_has_rt_only_if_the_trials_do(study):
    without = cs.fit(cs.read_trials(study[1].trials.table.drop(columns="rt")), "SC")
    assert "rt" not in topics(without) and " on uncertainty" not in report(without)
    with_rt = report(study[1])
    assert "Observed X pattern" in with_rt and " on uncertainty" in with_rt


@pytest.mark.parametrize(("slope", "trend"), [(0.1, "rises"), (-0.1, "falls")])
def test_the_rt_sentence_follows_the_sign_of_the_slope(slope, trend):
    trials = cs.simulate_trials(runs=16)
    z = np.nan_to_num(cs.fit(trials, "BFW").subjects["1"].z_uncertainty("BFW"))
    rt = 1 + slope * z + np.random.default_rng(0).normal(0, 0.1, len(z))
    result = cs.fit(cs.read_trials(trials.table.assign(rt=rt)), "BFW")
    first, _ = topics(result)["rt"].findings(result)
    assert first.sentence.startswith(f"RT (s) {trend} with BFW's uncertainty (p ")


def test_the_sentence_seldom_finds_a_trend_in_noise():
    result = cs.fit(cs.simulate_trials(), "BFW")
    noise = np.random.default_rng(0).normal(size=(200, len(result.trials.table)))
    tests = (cs.signal_on_uncertainty(result, Recording.per_trial("x", each)) for each in noise)
    silent = ["does not clearly change" in slopes(test, "BFW").sentence for test in tests]
    assert np.mean(silent) == pytest.approx(0.95, abs=0.04)


SLOPE = 0.05


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    """Biased observers, whose RT and brain follow the uncertainty of their true parameters."""
    folder, truth = tmp_path_factory.mktemp("biased"), {"bias": 1.2, "sigma_stm": 0.6}
    trials = cs.simulate_trials("BFW", truth, subjects=3, runs=1, length=600)
    defaults = {p.name: p.default for p in cs.MODELS["BFW"].parameters}
    z = np.nan_to_num(z_by_row(cs.fit(trials, "BFW", fixed=defaults | truth), "BFW"))
    rng = np.random.default_rng(0)
    table = trials.table.assign(rt=0.6 + SLOPE * z + rng.normal(0, 0.02, len(z)))
    table.assign(onset=2.0 * table.groupby("subject").cumcount()).to_csv(
        folder / "trials.csv", index=False
    )
    for name, rows in trials.rows.items():
        bold = 1000 + z[rows] + rng.normal(0, 0.3, (2, 2, 2, len(rows)))
        nibabel.Nifti1Image(bold, np.eye(4)).to_filename(folder / f"{name}-1.nii")
    return folder, z


def fair_and_plain(folder, command, *words):
    """Run a command without --plain and with it, and yield after each."""
    for option in [], ["--plain"]:
        line = [command, folder / "trials.csv", "--models", "BFW", *words, *option]
        assert main(list(map(str, line))) == 0
        yield cs.fit(cs.read_trials(folder / "trials.csv"), "BFW", plain=bool(option))


def test_signal_finds_a_biased_observers_slope_unless_plain(biased, capsys):
    found = []
    for result in fair_and_plain(biased[0], "signal", "--json"):
        printed = json.loads(capsys.readouterr().out)
        found.append(printed["tests"][0]["slope"])
        assert printed["plain"] == result.plain
        assert found[-1] == pytest.approx(result.rt_on_uncertainty["BFW"]["slope_s_per_sd"])
    assert found[0] == pytest.approx(SLOPE, rel=0.1) and found[1] < 0.6 * SLOPE


def test_events_hold_a_biased_observers_uncertainty_unless_plain(biased, tmp_path):
    (folder, z), agreement = biased, []
    for result in fair_and_plain(folder, "events", "-o", tmp_path / "{subject}-{run}.tsv"):
        written = pd.read_csv(tmp_path / "1-1.tsv", sep="\t")["uncertainty_z_BFW"][1:]
        wanted = result.subjects["1"].z_uncertainty("BFW")[1:]
        assert written.tolist() == pytest.approx(wanted, abs=1e-5)
        agreement.append(np.corrcoef(written, z[1:600])[0, 1])
    assert agreement[0] > 0.95 and agreement[1] < 0.6


def test_brain_maps_a_biased_observers_uncertainty_unless_plain(biased, tmp_path, monkeypatch):
    mapped = Mock(wraps=cs.brain_on_uncertainty)
    monkeypatch.setattr("choicescope_app.cli.signals.brain_on_uncertainty", mapped)
    options = "--bold", biased[0] / "{subject}-{run}.nii", "--tr", 2, "--times", 0, "-o", tmp_path
    has_bias = []
    for result in fair_and_plain(biased[0], "brain", *options):
        used = mapped.call_args.args[0].table()
        pd.testing.assert_frame_equal(used, result.table())
        has_bias.append("bias" in used)
    assert has_bias == [True, False]
