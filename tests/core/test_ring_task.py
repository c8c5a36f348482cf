import numpy as np
import pytest
from scipy.special import ndtr

import choicescope as cs
from choicescope.criterion.history import History
from choicescope.criterion.simulate import m_sequences
from choicescope.criterion.teaching import ring_task
from choicescope.criterion.teaching.observers import (
    LagEffect,
    Observed,
    observers_bfw,
    observers_lags,
)
from choicescope.criterion.teaching.ring_task import LARGEST
from choicescope.export import to_json
from choicescope.files.table import File

BFW = cs.MODELS["BFW"]


def practise(choose, seed):
    """The difference that the runs get. ``choose`` takes the sizes shown so far."""
    practice, sizes = [], []
    for _ in range(ring_task.PRACTICE_TRIALS):
        sizes.append(ring_task.next_practice_size(practice, seed))
        practice.append((sizes[-1], int(choose(np.array(sizes)))))
    return ring_task.run_difference(practice)


def p_large(sizes, run, noise, spread, r):
    if not spread:
        return ndtr(sizes / noise)
    values = {"sigma_stm": noise, "sigma_ltc": spread * noise, "r": r}
    return BFW.predict(History.of(sizes, run), values).p_large


def accuracy_after_practice(observer, seed):
    rng, stimulus = np.random.default_rng(seed), m_sequences().ravel()
    difference = practise(lambda s: rng.random() < p_large(s, 0 * s, *observer)[-1], seed + 1000)
    p = p_large(difference * stimulus, np.arange(len(stimulus)) // 26, *observer)
    return np.where(stimulus > 0, p, 1 - p)[stimulus != 0].mean()


@pytest.mark.parametrize("noise", [0.01, 0.04, 0.12])
@pytest.mark.parametrize(("spread", "r"), [(0, 1.0), (4.2, 2.6)], ids=["static", "median"])
def test_practice_ends_near_70_percent_correct(noise, spread, r):
    accuracy = np.array([accuracy_after_practice((noise, spread, r), seed) for seed in range(15)])
    assert np.median(accuracy) == pytest.approx(0.7, abs=0.05)
    assert np.mean(np.abs(accuracy - 0.7) < 0.1) >= 0.8


def test_practice_copes_with_swapped_keys_and_with_perfect_eyes():
    assert practise(lambda sizes: sizes[-1] < 0, 0) == LARGEST
    assert 0 < practise(lambda sizes: sizes[-1] > 0, 0) < 0.005


def test_runs_take_every_m_sequence_in_an_order_of_their_own():
    first, second = ring_task.run_order(1).tolist(), ring_task.run_order(2).tolist()
    assert first != second
    assert sorted(first) == sorted(second) == sorted(m_sequences().tolist())


@pytest.mark.parametrize("count", [52, 208])
def test_a_class_s_downloads_and_a_rescued_file_are_read_together(count):
    tables, files = [], []
    for seed, name in enumerate(["observer-00a1b2", "Zoë, B-9zz001", "observer-1e5000"]):
        table = cs.simulate_trials(seed=seed).table[:count].drop(index=range(10, 26))
        table = table.assign(subject=name, size_difference=0.02 + seed / 100)
        table.loc[3, ["choice", "rt"]] = np.nan
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        text = "\ufeff" + ring_task.trials_csv(rows) if seed else to_json(rows)
        files.append(File(f"ring-task-{name}.{'csv' if seed else 'json'}", text.encode()))
        tables.append(table)
    subjects = cs.read_trials(files).subjects
    for table, (name, subject) in zip(tables, subjects.items(), strict=True):
        assert name == table["subject"][0]
        for column in "run", "stimulus", "choice", "rt":
            np.testing.assert_array_equal(getattr(subject, column), table[column])


@pytest.mark.parametrize("runs", [1, 8])
def test_the_lag_1_interval_holds_the_long_run_value(runs):
    values = {"sigma_stm": 1.25, "sigma_ltc": 5.28, "r": 2.61}

    def standings(**size):
        subjects = cs.simulate_trials("BFW", values, **size).subjects.values()
        return [LagEffect.of(Observed.of(subject)) for subject in subjects]

    truth = standings(runs=2000)[0].effect
    held = [s.low <= truth <= s.high for s in standings(subjects=200, runs=runs, seed=1)]
    assert 0.94 <= np.mean(held) < 1


@pytest.mark.parametrize(
    ("interval", "finding", "caution"),
    [
        ((-0.5, 0.1), "cannot yet tell", "18 of the 18 observers, and leaves open"),
        ((-0.4, -0.25), "said “small”", "5 of the 18 observers, and puts you with the relativists"),
        ((0.05, 0.3), "said “large”", "0 of the 18 observers, and makes you neither"),
    ],
)
def test_the_words_follow_the_interval(interval, finding, caution):
    effect = LagEffect(np.mean(interval), *interval)
    assert finding in effect.finding
    assert caution in effect.caution


def test_the_observers_come_one_by_one():
    assert observers_lags()[:, 0].mean() == pytest.approx(-0.188, abs=1e-3)
    assert np.isinf(observers_bfw()["sigma_ltc"]).sum() == 8
