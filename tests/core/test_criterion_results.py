"""Results as users hold them: groups, tables, JSON, executors and recovery."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import choicescope as cs


@pytest.fixture(scope="module")
def observers(data):
    return cs.fit(cs.read_trials(data / "ring-size-18-observers.mat"), plain=True)


@pytest.fixture(scope="module")
def published(expected):
    return json.loads((expected / "ring-size-group.json").read_text())


@pytest.fixture(scope="module")
def result():
    table = cs.simulate_trials(values={"bias": 0.6}, subjects=5, runs=5).table
    table["subject"] = table["subject"].replace({"1": "<b>9</b>", "2": "007"})
    table.loc[table["subject"] == "3", "choice"] = 1.0
    table.loc[table["subject"] == "4", "stimulus"] = np.nan
    table.loc[[30, 140], ["choice", "rt"]] = np.nan
    return cs.fit(cs.Trials(table), fixed={"r": 2}, intervals=True)


def test_the_groups_tests(observers, published):
    sums = observers.group.comparison().set_index("model")
    for name, total in sums["log_likelihood"].items():
        assert total == pytest.approx(published["summed_log_likelihood"][name], abs=0.002)
    for name, test in json.loads(observers.to_json())["group"]["likelihood_ratio"].items():
        wanted = published["BFW_against"][name]
        assert test["statistic"] == sums.loc[name, "statistic"]
        assert test["statistic"] == pytest.approx(wanted["statistic"], abs=0.006)
        # From a bootstrap with full refits, by a separate implementation that has no allowance.
        assert 1 / 3 < test["p"] / {"NBFW": 0.005, "BLW": 0.001}[name] < 3
    assert sums["p"].count() == 2 and sums["wins"].sum() == 18


def test_the_groups_part_correlations(observers, published):
    wanted = np.array(published["part_correlation_by_subject_lags_1_to_6"])
    found = [
        entry["part_correlations"][:6] for entry in json.loads(observers.to_json())["subjects"]
    ]
    assert np.array(found) == pytest.approx(wanted, abs=6e-6)
    order = np.argsort(wanted[:, 0])
    assert set(observers.group.halves["relativists"]) == set(map(str, order[:9] + 1))
    table = observers.group.part_correlations().query("source == 'observed' and lag <= 6")
    for group, rows in {"all": order, "relativists": order[:9], "absolutists": order[9:]}.items():
        summary, members = table[table["group"] == group], pd.DataFrame(wanted[rows])
        assert summary["mean"].tolist() == pytest.approx(members.mean(), abs=1e-5)
        assert summary["sem"].tolist() == pytest.approx(members.sem(), abs=1e-5)


def test_the_groups_history_cells(observers, published):
    cells = observers.group.by_history().pivot(
        index=["current", "back_1", "back_2"], columns="source", values="mean"
    )
    for key, wanted in published["p_large_mean_by_current_back1_back2"].items():
        cell = tuple("SML"[int(level) + 1] for level in key.split(","))
        assert cells.loc[cell, "observed"] == pytest.approx(wanted, abs=6e-5)
    assert cells.loc["M", "M", "M"].isna().all()
    for model, error in observers.group.history_error().set_index("model").iterrows():
        assert error["mse_of_means"] == pytest.approx(
            ((cells[model] - cells["observed"]) ** 2).mean()
        )


def test_the_groups_parameters_and_response_times(observers, published):
    pairs = observers.group.parameter_pairs().query("parameter == 'sigma_ltc'")
    assert np.isinf(pairs["full"]).sum() == 8
    assert 2 * pairs["gain"].sum() == pytest.approx(32.11, abs=0.006)
    slope = json.loads(observers.to_json())["group"]["rt_on_uncertainty"]["BFW"]["slope_s_per_sd"]
    assert slope == pytest.approx(published["rt_on_uncertainty"]["BFW"]["slope_s_per_sd"], rel=0.02)


def test_a_groups_comparison_is_the_sum_of_its_subjects():
    result, columns = (
        cs.fit(cs.simulate_trials(subjects=2, runs=3), "BLW"),
        ["bic", "cross_validated"],
    )
    first, second = (s.comparison(cross_validate=True)[columns] for s in result.subjects.values())
    table = result.group.comparison(regression=True, cross_validate=True)
    pd.testing.assert_frame_equal(table[columns], first + second)


def test_unusable_subjects_are_skipped_with_their_reason(result):
    assert list(result.subjects) == ["<b>9</b>", "007", "5"]
    assert "choice is the same" in result.skipped["3"] and "Only 0 of 130" in result.skipped["4"]
    with pytest.raises(cs.InputError, match="No subject can be fitted"):
        cs.fit(cs.simulate_trials(subjects=2, runs=1, length=5))
    with pytest.raises(cs.InputError, match="read_trials"):
        cs.fit(result.trials.table)


def test_tidy_tables(result):
    fits, trials = result.table().set_index(["subject", "model"]), result.trial_table()
    fit = result.subjects["007"].fits["BFW"]
    assert len(fits) == 12 and fits.loc[("007", "BFW"), "r"] == 2
    ends = fits.loc[("007", "BFW"), ["sigma_stm_low", "sigma_stm_high"]]
    assert tuple(ends) == fit.intervals["sigma_stm"]
    assert (
        fits["flagged"].eq("bias").groupby("subject").all().sum() == len(result.group.flagged) > 0
    )
    scored = trials[trials["scored"]]
    by_trial = np.log(scored["p_large"].where(scored["choice"] == 1, 1 - scored["p_large"]))
    sums = by_trial.groupby([scored["subject"], scored["model"]], sort=False).sum()
    assert len(trials) == 12 * 130 and sums.tolist() == pytest.approx(
        fits["log_likelihood"].tolist()
    )


def test_json_is_strict_and_loads_back(result):
    text = result.to_json()
    document = json.loads(text, parse_constant=pytest.fail)
    assert (
        document["subjects"][0].items() >= {"trials": 130, "answered": 129, "scored": 124}.items()
    )
    assert '"inf"' in text and any(s.added_terms for s in result.subjects.values())
    for loaded in (
        cs.Result.from_json(text),
        cs.Result.from_json(result.to_json(False), result.trials),
    ):
        assert json.loads(loaded.to_json())["subjects"] == document["subjects"]
        assert (loaded.skipped, loaded.verdict) == (result.skipped, result.verdict)
        pd.testing.assert_frame_equal(loaded.trial_table(), result.trial_table())


def test_json_that_cannot_be_loaded(result):
    bare, other = result.to_json(trials=False), result.trials.table.copy()
    other["stimulus"] = np.roll(other["stimulus"], 1)
    for text, trials, message in [
        ("subject,run", None, "not a result"),
        ("[1]", None, "not a result"),
        ('{"format": 2}', None, "format 2"),
        (bare, None, "holds no trials"),
        (bare, cs.simulate_trials(), "no subject"),
        (bare, cs.Trials(other), "not those that were fitted"),
    ]:
        with pytest.raises(cs.InputError, match=message):
            cs.Result.from_json(text, trials)


def test_a_notebook_shows_names_as_text(result):
    for shown in (result, result.subjects["<b>9</b>"]):
        assert "&lt;b&gt;9" in shown._repr_html_() and "<b>" not in shown._repr_html_()
    assert "<table" in result.group._repr_html_()


class Elsewhere(ThreadPoolExecutor):
    """Work and outcomes travel by pickle, as they do to another process."""

    def submit(self, *task):
        function, item = pickle.loads(pickle.dumps(task))
        return super().submit(lambda: pickle.loads(pickle.dumps(function(item))))


def test_an_executor_changes_nothing():
    trials, seen = cs.simulate_trials(subjects=3), []
    small = {"observers": 3, "multiples": [1], "most_trials": 416}
    with Elsewhere(2) as executor:
        there = cs.fit(trials, executor=executor, progress=lambda *step: seen.append(step))
        plan = cs.recover(*cs.sequence(), **small, executor=executor)
    assert there.to_json() == cs.fit(trials).to_json()
    assert seen == [(1, 3), (2, 3), (3, 3)]
    here = cs.recover(*cs.sequence(), **small)
    assert plan.estimates.equals(here.estimates) and plan.longer.equals(here.longer)


def test_recovery_improves_with_more_trials():
    plan = cs.recover(*cs.sequence(runs=4), models="SC,NBFW,BLW", observers=20, multiples=[8, 1])
    assert plan.sizes == [104, 832]
    errors = plan.summary().pivot(
        index=["model", "parameter"], columns="trials", values="median_error"
    )
    assert (errors[832] < errors[104]).all() and errors.loc[("SC", "sigma_total"), 832] < 0.1
    few, many = (plan.confusion(size) for size in plan.sizes)
    assert many.sum(axis=1).tolist() == pytest.approx([1, 1, 1])
    assert np.trace(many) > max(np.trace(few), 2.3)
    assert plan.accuracy().query("trials == 832")["aic"].tolist() == np.diag(many).tolist()
    assert f"{np.diag(many).min():.0%} with 832" in plan._repr_html_()


def test_recovery_of_identical_observers_on_a_limit():
    values = {"sigma_ltc": np.inf, "r": 0}
    plan = cs.recover(*cs.sequence(), values, models="BFW", observers=3, multiples=[1], spread=1)
    assert plan.estimates["true"].tolist() == [1, np.inf, 0] * 3
    assert plan.summary()["correlation"].isna().all()


@pytest.mark.parametrize(
    "options",
    [
        {"observers": 0},
        {"observers": 10**7},
        {"multiples": []},
        {"spread": 0},
        {"most_trials": 10**9},
        {"values": {"x": 1}},
    ],
)
def test_impossible_plans_are_refused(options):
    with pytest.raises(cs.InputError):
        cs.recover(*cs.sequence(), **options)


def test_public_names_load_on_first_use():
    code = "import sys, choicescope as cs; cs.InputError; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(cs, name) for name in dir(cs)) and not hasattr(cs, "fitt")


def test_a_result_is_fair_unless_it_is_plain(result):
    plain = cs.fit(result.trials, fixed={"r": 2}, intervals=True, plain=True)
    assert "bias" not in plain.table() and "These plain fits leave out a side bias" in plain.verdict
    assert result.table()["bias_low"].notna().any() and result.fair() is result
    assert plain.rt_on_uncertainty != result.rt_on_uncertainty
    loaded = cs.Result.from_json(plain.to_json())
    assert loaded.plain and json.loads(plain.to_json())["family"] == "criterion"
    for made_fair in plain.fair(), loaded.fair():
        assert made_fair.verdict == result.verdict
        pd.testing.assert_frame_equal(made_fair.table(), result.table())


def test_a_fit_resumes_from_an_interim_result():
    trials, seen = cs.simulate_trials(subjects=3), []
    whole = cs.fit(trials, interim=seen.append)
    assert [part.pending for part in seen] == [["2", "3"], ["3"], []]
    resumed = cs.fit(trials, resume=seen[0])
    assert resumed.subjects["1"] is seen[0].subjects["1"] and resumed.to_json() == whole.to_json()
