"""Conditions, sessions and groups, on studies whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import choicescope as cs
from choicescope.criterion.analysis.differences import _corrected
from observers import KINDS, Kind, experiment
from studies import quantities, study

A, B = (0.5, 1, 2), (1, 0.4, 2)


def compared(trials, column="cond", **options):
    return cs.fit(trials, "BFW", by=column, **options).analyses["by"]


def labelled(trials, cond):
    return cs.Trials(trials.table, pd.DataFrame({"cond": cond}))


@pytest.fixture(scope="module", params=["runs", "subjects"])
def group(request):
    return cs.fit(study([A, B], request.param, 16, runs=12), "SC,BFW", by="cond")


def check_truth(found):
    a, b = quantities(A), quantities(B)
    for row in found.fits.itertuples():
        assert row.low < {"A": a, "B": b}[row.level][row.quantity] < row.high
    for row in found.differences.itertuples():
        assert row.quantity not in a or row.low < b[row.quantity] - a[row.quantity] < row.high


def test_interleaved_conditions_of_one_subject(data):
    trials = cs.read_trials(data / "made-up/interleaved-conditions.csv")
    found = compared(trials)
    check_truth(found)
    assert found.design == "from trial to trial"
    assert found.verdict == (
        "As cond goes from A to B, sensory noise rises, memory’s share falls and the last "
        "stimulus repels less, allowing for 5 comparisons."
    )
    # Only the first trial of each run lacks a history.
    assert found.cells["scored"].sum() == 3000 - 30


def test_a_group_is_paired_or_not_and_its_weights_agree_with_scipy(group):
    found = group.analyses["by"]
    check_truth(found)
    assert found.design == ("from run to run" if found.paired else "between subjects")
    assert "sensory noise rises" in found.verdict
    for name in "stimulus_history", "choice_history":
        a, b = (found.cells.loc[found.cells["level"] == level, name] for level in "AB")
        test = stats.ttest_rel(b, a) if found.paired else stats.ttest_ind(b, a, equal_var=False)
        row = found.differences.set_index("quantity").loc[name]
        assert (row["low"], row["high"]) == pytest.approx(test.confidence_interval())
        assert test.pvalue <= row["p"] * (1 + 1e-9) <= 5.001 * test.pvalue


def test_the_correction_is_holms():
    p = np.random.default_rng(0).random(15) ** 3
    ours = _corrected(pd.DataFrame({"p": p}))["p"]
    assert ours.tolist() == pytest.approx(multipletests(p, method="holm")[1].tolist())


def test_it_saves_and_loads_and_can_be_asked_again(group):
    entry = json.loads(group.to_json(trials=False))["differences"][0]
    assert (entry["levels"], entry["quantity"]) == (["A", "B"], "log_sigma_stm")
    assert entry["interval"][0] < entry["estimate"] < entry["interval"][1]
    loaded = cs.Result.from_json(group.to_json())
    assert loaded.to_json() == group.to_json()
    pd.testing.assert_frame_equal(loaded.table(), group.table())
    assert loaded.trials.levels("cond").tolist() == group.trials.extras["cond"].tolist()


def test_the_table_is_ready_for_other_statistics(group):
    table = group.table().set_index(["model", "subject"])
    if group.analyses["by"].paired:
        assert "cond" not in table
        assert table.loc["BFW", ["log_sigma_stm_A", "memory_share_B"]].notna().all(axis=None)
    else:
        assert table.loc["BFW", "cond"].tolist() == ["A", "B"] * 8
    assert (table.loc["SC", "memory_share"] == 0).all()
    assert table.loc["BFW", "memory_share"].between(0, 1).all()
    finite = table.loc["BFW"].query("0 < sigma_ltc < inf and 0 < r < inf").iloc[0]
    expected = quantities(finite[["sigma_stm", "sigma_ltc", "r"]].tolist())
    assert finite["memory_share"] == pytest.approx(expected["memory_share"])
    assert finite["recency"] == pytest.approx(expected["recency"])


@pytest.mark.parametrize("kind", ["repelled and drifting", "attracted", "biased, with lapses"])
def test_a_column_that_changes_nothing_gets_no_finding(kind):
    trials = experiment([KINDS[kind]], 800)
    found = compared(labelled(trials, np.random.default_rng(0).integers(2, size=800)))
    assert "neither noise nor history clearly changes" in found.verdict


def sessions(*kinds):
    table = experiment(kinds, 700, seed=2).table
    whole = table.assign(subject="1", run=np.arange(len(table)) // 100)
    return cs.Trials(whole, pd.DataFrame({"cond": table["subject"].map(int) * 5}))


def test_opposite_habits_that_cancel_in_the_whole_are_not_taken_for_memory():
    found = compared(sessions(Kind(choice=-0.4), Kind(choice=0.5)))
    assert found.levels == ["5", "10"]
    assert found.verdict.startswith(
        "As cond goes from 5 to 10, the weight of the last choice goes from −0."
    )
    assert all("previous_choice" in terms for terms in found.cells["terms"])


def test_learning_does_not_hide_a_difference_between_sessions():
    found = compared(sessions(Kind(slope=0.8), Kind(slope=1.4), Kind(slope=2.4)))
    row = found.differences.query("first == '5' and second == '15'").iloc[0]
    assert row["low"] < np.log(0.8 / 2.4) < row["high"]
    assert found.verdict.startswith("Among the 3 levels of cond, sensory noise differs in 3 of 3")


def test_the_manuals_example(data):
    trials = cs.read_trials(data / "motion-pupil-observer-01.csv", stimulus="motionstrength")
    clear = compared(trials, "sessionnr").differences.query("p < 0.05")
    assert set(clear["quantity"]) == {"log_sigma_stm"}
    assert set(clear["second"]) == {"6"}
    assert clear.set_index("first")["estimate"]["3"] == pytest.approx(0.8, abs=0.05)


def test_a_change_of_noise_alone_is_not_put_down_to_history():
    found = compared(study([(0.4, 0.8, 2), (0.9, 1.8, 2)], "trials", 1, runs=80))
    assert "repels less (as that change in noise alone would have it)" in found.verdict


def test_every_trial_of_a_file_is_compared_or_accounted_for(tmp_path):
    table = cs.simulate_trials(subjects=3, kind="random", runs=6).table.drop(columns="rt")
    table["cue"] = np.random.default_rng(0).choice(["None", "valid", "other"], len(table))
    table.loc[table["subject"] == "3", "cue"] = ""
    table.to_csv(path := tmp_path / "cues.csv", index=False)
    found = compared(cs.read_trials(path, where="cue!=other"), "cue")
    assert found.levels == ["None", "valid"]
    assert found.left_out == [
        "cue is empty on 150 trials, which count only as history.",
        "That leaves out subject 3.",
    ]
    with pytest.raises(cs.InputError, match="Name one column"):
        compared(cs.read_trials(path), ["cue", "run"])


def test_levels_are_read_as_people_write_them():
    cells = ["None", "none ", "Drug", "drug", "", None, "n/a", "2.0", 2]
    trials = cs.Trials(pd.DataFrame({"run": [1] * 9}), pd.DataFrame({"dose": cells}))
    levels = trials.levels("dose")
    assert levels.categories.tolist() == ["2", "Drug", "None"]
    assert levels.codes.tolist() == [2, 2, 1, 1, -1, -1, -1, 0, 0]


def test_a_level_with_too_few_trials_is_named_and_bad_columns_are_refused():
    trials = cs.simulate_trials()
    rows = np.arange(208)
    found = compared(labelled(trials, np.where(rows < 10, "rare", rows % 2)))
    assert found.levels == ["0", "1"]
    assert found.left_out == ["Level rare is left out for subject 1: too few trials or subjects."]
    for cond, message in (rows, "has 200"), (0 * rows, "has 1"), (rows < 10, "Fewer than two"):
        with pytest.raises(cs.InputError, match=message):
            compared(labelled(trials, cond))
    with pytest.raises(cs.InputError, match="cond"):
        compared(labelled(trials, rows), "cnod")
