"""What the past does to a subject, on observers whose truth is known."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import logsumexp

import choicescope as cs
from choicescope.batch import unwatched
from choicescope.criterion.analysis import drift
from choicescope.criterion.analysis.comparison import ranking
from choicescope.criterion.analysis.history_regression import history_regression
from choicescope.criterion.analysis.mean_history import Estimate
from choicescope.criterion.history import History, history_of
from choicescope.criterion.teaching.observers import SliderFit
from choicescope_app.findings import topics
from choicescope_app.report import report
from observers import KINDS, SEQUENCES, Kind, experiment, found
from reference import awkward_observer


def only(result):
    (subject,) = result.subjects.values()
    return subject


def effects_of(trials):
    return [history_regression(history_of(s), s.choice) for s in trials.subjects.values()]


def test_without_drift_the_regression_is_a_probit(monkeypatch):
    monkeypatch.setattr(drift, "PRIOR_ODDS", 1e-300)
    rng = np.random.default_rng(0)
    x = np.vstack([np.ones(500), rng.normal(size=(2, 500))])
    choice = rng.normal([0.3, 1, -0.5] @ x) > 0
    ours = drift.probit_with_drift(
        x, np.full(3, 1e3), 2.0 * choice - 1, np.arange(500), np.zeros(500)
    )
    peer = sm.Probit(choice, x.T).fit(disp=False)
    assert ours.mean == pytest.approx(peer.params, abs=0.005)
    assert np.sqrt(ours.covariance.diagonal()) == pytest.approx(peer.bse, rel=0.03)


def test_the_drift_and_its_evidence_agree_with_importance_sampling():
    rng, trial = np.random.default_rng(1), np.sort(np.random.default_rng(2).permutation(60)[:30])
    sign = np.where(rng.normal(np.sin(trial / 9)) > 0, 1.0, -1.0)
    covariance = 0.8**2 * np.exp(-np.abs(trial - trial[:, None]) / 15)
    intercept, paths = (
        rng.normal(size=(200_000, 1)),
        rng.multivariate_normal(0 * sign, covariance, 200_000),
    )
    log_weights = stats.norm.logcdf(sign * (intercept + paths)).sum(axis=1)
    lean = np.average(intercept + paths, axis=0, weights=np.exp(log_weights))
    spread = np.average((intercept + paths - lean) ** 2, axis=0, weights=np.exp(log_weights)) ** 0.5

    regression, prior = (
        drift._Regression(np.ones((1, 30)), np.ones(1), sign),
        drift._Precision.of(0.8, trial / 15),
    )
    mode = drift._Mode(0, np.zeros(1), np.eye(1), *np.zeros((3, 30)))
    for _ in range(3):
        mode = regression.mode(prior, mode)
    assert mode.log_evidence == pytest.approx(logsumexp(log_weights) - np.log(200_000), abs=0.1)
    assert mode.beta + mode.drift == pytest.approx(lean, abs=0.05)
    assert regression.error(prior, mode) == pytest.approx(spread, rel=0.1)


@pytest.mark.parametrize("name", KINDS)
def test_most_verdicts_are_wholly_right(name):
    kind = KINDS[name]
    each = [e for s in SEQUENCES for e in effects_of(experiment([kind] * 4, 1000, len(name), s))]
    assert sum(found(effects) == kind.truth for effects in each) >= 8


def test_drift_does_not_pass_for_history():
    each = effects_of(experiment([KINDS["drifting"]] * 60, 400, seed=1))
    assert sum(e.stimulus.found for e in each) <= 6 and sum(e.choice.found for e in each) <= 6


def test_a_faint_quick_drift_does_not_pass_for_repetition_in_a_long_experiment():
    each = effects_of(experiment([Kind(drift=0.4, time_constant=12)] * 50, 2400, seed=2))
    assert sum(e.stimulus.found for e in each) <= 4 and sum(e.choice.found for e in each) <= 4


def test_a_finer_grid_of_drifts_changes_no_weight(monkeypatch):
    trials = experiment([Kind(drift=0.48, time_constant=17)] * 3, 10_000, seed=3)
    usual = effects_of(trials)
    monkeypatch.setattr(drift, "GROWTH", 2.5)
    monkeypatch.setattr(drift, "ENOUGH_CELLS", 30)
    for ours, finer in zip(usual, effects_of(trials), strict=True):
        error = finer.choice.fading_error
        assert ours.choice.fading == pytest.approx(finer.choice.fading, abs=0.15 * error)
        assert ours.choice.fading_error == pytest.approx(error, rel=0.1)


def test_the_weights_and_the_drift_come_back():
    result = cs.fit(experiment([Kind(stimulus=-0.4, choice=0.3, drift=0.8)] * 8, 2500), "SC")
    weights = cs.history_weights(result)
    true = np.where(
        weights["lag"] == "1", weights["source"].map({"stimulus": -0.4, "choice": 0.3}), 0
    )
    assert ((weights["low"] < true) & (true < weights["high"])).mean() >= 0.88
    assert (weights["high"] - weights["low"]).max() < 0.4
    sds = [subject.effects.drift_sd for subject in result.subjects.values()]
    assert np.median(sds) == pytest.approx(0.8, rel=0.3)


@pytest.mark.parametrize("seed", range(12))
def test_awkward_observers_get_finite_findings(seed):
    stimulus, run, choice = awkward_observer(seed)
    table = pd.DataFrame({"subject": "1", "run": run, "stimulus": stimulus, "choice": choice})
    for choices in choice, 1.0 * (stimulus > 0):
        (effects,) = effects_of(cs.Trials(table.assign(choice=choices)))
        assert np.isfinite([*effects.weights()["low"], *np.ravel(effects.course)]).all()


def test_an_attracted_subject_gets_att_and_is_no_relativist():
    result = cs.fit(experiment([KINDS["attracted"], Kind(0.6, -0.6), KINDS["repelled"]], 1000))
    attracted, also_alternating, repelled = result.subjects.values()
    assert attracted.verdict.startswith("Earlier stimuli attract") and attracted.best == "ATT"
    assert attracted.fits["ATT"].parameters["a"] == pytest.approx(0.5 / 1.5, abs=0.1)
    assert also_alternating.best == "ATT" and repelled.best != "ATT"
    assert [model.name for model in repelled.specification.models] == ["SC", "NBFW", "BLW", "BFW"]
    assert not {"1", "2"} & {name for half in result.group.halves.values() for name in half}
    assert "ATT" not in only(cs.fit(experiment([KINDS["repelled"]], 1000))).fits


def test_att_is_the_formula():
    subject = cs.simulate_trials(runs=1).subjects["1"]
    p = cs.MODELS["ATT"].predict(history_of(subject), {"sigma_stm": 0.7, "a": 0.4, "r": 3}).p_large
    beta = 3.0 ** -np.arange(1, 10)
    remembered = beta @ subject.stimulus[19:10:-1] / beta.sum()
    assert p[20] == pytest.approx(stats.norm.cdf((subject.stimulus[20] + 0.4 * remembered) / 0.7))


@pytest.mark.parametrize(
    ("name", "allowed"),
    [("alternating", "previous_choice"), ("drifting", "drift"), ("learning", "learning")],
)
def test_no_model_is_credited_for_what_else_the_past_does(name, allowed):
    trials = experiment([KINDS[name]], 2000, seed=3)
    subject = only(cs.fit(trials))
    assert allowed in subject.allowed_for and "show no effect" in subject.verdict
    assert subject.fits["SC"].aic < subject.fits[subject.best].aic + 2
    assert subject.fits["SC"].log_likelihood == pytest.approx(subject.log_likelihood("SC"))
    assert subject.fits["SC"].aic < only(cs.fit(trials, plain=True)).fits["SC"].aic - 20


@pytest.mark.parametrize(("pull", "fading"), [(0.2, 0.7), (0.15, 0.8), (-0.3, 0.5)])
def test_no_model_is_credited_for_a_habit_that_fades_slowly(pull, fading):
    trials = experiment([Kind(choice=pull, fading=fading)] * 12, 1500, seed=4)
    result = cs.fit(trials, "SC,BFW,ATT")
    assert result.group.ranking.winner in ("SC", None)
    assert cs.fit(trials, "SC,BFW,ATT", plain=True).group.ranking.winner in ("BFW", "ATT")


def test_a_habit_that_a_drift_could_explain_is_said_to_be_in_doubt():
    result = cs.fit(experiment([Kind(choice=0.2, fading=0.7)] * 6, 1000, seed=5), "SC")
    for each in result, cs.Result.from_json(result.to_json()):
        doubtful = [s for s in each.subjects.values() if "may repeat choices" in s.verdict]
        assert len(doubtful) >= 2 and f"possible repetition in {len(doubtful)}" in each.verdict
        for subject in doubtful:
            choice = subject.effects.choice
            assert (choice.finding, choice.apparent) == ("none", "repetition")
            assert choice.weights[0] > 1.96 * choice.errors[0] and choice.p >= 0.05
            assert subject.added_terms[-2:] == ("previous_choice", "older_choices")


def test_older_choices_pull_less_at_each_lag():
    history = History.of(np.zeros(11), np.ones(11, int), np.array([1.0, *[np.nan] * 10]))
    values = {"sigma_stm": 1, "sigma_ltc": 0, "older_choices": 0.5}
    criterion = cs.MODELS["SC"].predict(history, values).criterion
    assert criterion[1:] == pytest.approx([0, *(-0.5 * 0.7**i for i in range(8)), 0])


@pytest.mark.parametrize("sequence", ["random", "blocked"])
def test_a_habit_that_shows_only_in_the_group_is_given_to_every_subject(sequence):
    trials = experiment([Kind(choice=0.2, fading=0.7)] * 40, 300, 6, sequence)
    seen = []
    result = cs.fit(trials, "SC,ATT", interim=seen.append)
    assert result.group.ranking.leader == "SC" and "no effect on average" in result.verdict
    assert not all(s.effects.choice.seen for s in result.subjects.values())
    assert all("older_choices" in s.fits["ATT"].terms for s in result.subjects.values())
    same = (
        cs.Result.from_json(result.to_json()),
        cs.fit(trials, "SC,ATT", plain=True).fair(),
        cs.fit(trials, "SC,ATT", resume=seen[20]),
    )
    assert {each.verdict for each in same} == {result.verdict}


def test_att_joins_each_subject_once_however_many_interim_results_there_are():
    seen = []
    result = cs.fit(experiment([KINDS["attracted"], Kind(), Kind()], 1000), interim=seen.append)
    assert seen[1].subjects["2"].fits["ATT"] is result.subjects["2"].fits["ATT"]


def test_a_winner_that_contradicts_the_finding_is_doubted():
    attracted, repelled = (
        cs.fit(experiment([KINDS[kind]], 1000), "SC,BLW").subjects["1"]
        for kind in ("attracted", "repelled")
    )
    assert repelled.best == "BLW" and "do not trust" not in repelled.verdict
    at_odds = replace(repelled, _effects=attracted.effects)
    assert "BLW is a model of repulsion, so do not trust its lead" in at_odds.verdict


def test_a_lag_that_goes_against_the_finding_is_named():
    rng = np.random.default_rng(0)
    stimulus, choice = rng.choice([-1, -0.3, 0.3, 1], 3000), np.zeros(3000)
    for t, noise in enumerate(rng.normal(size=3000)):
        choice[t] = np.sign(stimulus[t] + 0.2 * choice[t - 2] - 0.4 * choice[t - 1] + noise)
    table = pd.DataFrame({"run": 1, "stimulus": stimulus, "choice": (choice + 1) / 2})
    verdict = cs.fit(cs.read_trials(table), "SC").verdict
    assert "alternates choices (p < 0.001; the reverse at lag 2)" in verdict


def test_a_groups_winner_is_doubted_where_the_regression_finds_no_stimulus_history():
    trials = experiment([Kind(stimulus=0.12)] * 60, 300, seed=6)
    faint = cs.fit(trials, "SC,ATT", fixed={"a": 0.08, "r": 40})
    assert faint.group.ranking.winner == "ATT" and "no proof" in faint.verdict
    attracted = cs.fit(experiment([KINDS["attracted"]] * 12, 300, seed=6), "SC,ATT")
    assert attracted.group.ranking.winner == "ATT" and "no proof" not in attracted.verdict


def test_the_verdict_says_when_the_regression_beats_every_model():
    table = cs.simulate_trials("SC", runs=60, kind="random").table
    last, before = (table.groupby("run")["stimulus"].shift(lag).fillna(0) for lag in (1, 2))
    noise = np.random.default_rng(0).normal(size=len(table))
    table["choice"] = 1.0 * (table["stimulus"] + 0.5 * last - 0.5 * before + noise > 0)
    assert "the baseline regression beats every model" in cs.fit(cs.Trials(table)).verdict
    assert "regression" not in cs.fit(cs.simulate_trials(runs=60)).verdict


def test_findings_are_saved_and_a_plain_result_becomes_the_fair_one():
    trials = experiment([Kind(0.7, 0.6, 0.8, learns=True, slope=2.5), Kind()], 800)
    result = cs.fit(trials, modulator="pupil")
    entry = json.loads(result.to_json(trials=False))["subjects"][0]
    history = entry["history"]
    assert [history[key]["finding"] for key in ("stimulus", "choice")] == [
        "attraction",
        "repetition",
    ]
    assert history["drift"] is True and len(history["weights"]) == 10 and entry["best"] == "ATT"
    for same in (
        cs.Result.from_json(result.to_json()),
        cs.Result.from_json(result.to_json(trials=False), trials),
        cs.fit(trials, plain=True, modulator="pupil").fair(),
    ):
        assert same.to_json() == result.to_json()
        pd.testing.assert_frame_equal(same.trial_table(), result.trial_table())


def test_a_column_modulates_the_pull_of_the_last_choice():
    trials = experiment([Kind(choice=0.2, drift=0.5, modulation=-0.2)] * 6, 600)
    answer = cs.fit(trials, "SC", modulator="pupil").analyses["modulator"]
    mean = answer.overall.set_index("source")
    assert mean.loc["choice", "low"] < -0.2 < mean.loc["choice", "high"] < 0
    assert "is less likely to repeat that choice" in answer.verdict
    assert "not clearly more or less likely to side with that stimulus" in answer.verdict
    with pytest.raises(cs.InputError, match="does not vary"):
        cs.fit(cs.Trials(trials.table, trials.extras.assign(pupil=1.0)), "SC", modulator="pupil")


def test_the_modulation_tab_shows_the_mean_and_then_each_subject():
    trials = experiment([Kind(modulation=-0.6), Kind(), Kind(modulation=0.6)], 400)
    result = cs.fit(trials, "SC", modulator="pupil")
    mean, each = (f.tables[0].rows for f in topics(result)["modulator"].findings(result))
    assert {row["Subject"] for row in mean} == {"mean of subjects"}
    assert [row["Subject"] for row in each] == ["1", "2", "3"]
    assert each[0]["Last choice"].startswith("−0.") and each[2]["Last choice"].startswith("0.")
    alone = cs.fit(experiment([Kind()], 100), "SC", modulator="pupil")
    assert len(topics(alone)["modulator"].findings(alone)) == 1


@pytest.mark.parametrize(("subjects", "runs", "marked"), [(2, 2, None), (8, 20, 1)])
def test_the_groups_table_marks_only_a_sure_winner(subjects, runs, marked):
    result = cs.fit(cs.simulate_trials("BLW", subjects=subjects, runs=runs), "SC,BLW")
    sums = next(iter(topics(result)["group"].work(result, unwatched)))
    assert sums.tables[0].highlight == marked
    assert ("No model is a sure winner" in sums.sentence) == (marked is None)


def test_an_attracted_group_has_no_relativist_and_opens_with_att():
    result = cs.fit(experiment([KINDS["attracted"]] * 8 + [Kind()] * 3, 400))
    assert result.group.halves["relativists"] == []
    html = report(result)
    assert "All (n = 11)" in html and "Relativists (n" not in html
    attracted = [s for s in result.subjects.values() if s.best == "ATT"]
    assert attracted and all("ATT" in SliderFit.of(s).models for s in attracted)


@pytest.mark.parametrize(("kind", "trials"), [("bias", 10_000), ("drift", 3000)])
def test_what_is_new_in_each_run_does_not_pass_for_repetition(kind, trials):
    subjects = experiment([KINDS[f"a new {kind} in each run"]] * 12, trials).subjects.values()
    each = [history_regression(history_of(s), s.choice).choice for s in subjects]
    z = np.mean([np.divide(effect.weights, effect.errors) for effect in each], axis=0)
    assert abs(z).max() < 3 / np.sqrt(12)


def test_a_few_subjects_cannot_decide_a_group():
    fits = only(cs.fit(cs.simulate_trials(), "SC,BLW", plain=True)).fits

    def group(leads):
        sc = fits["SC"].log_likelihood
        return [
            fits | {"BLW": replace(fits["BLW"], log_likelihood=sc + 1 + lead / 2)} for lead in leads
        ]

    few = ranking(group([60] * 6 + [-1.5] * 21))
    assert (few.leader, few.winner, few.wins) == ("BLW", None, {"SC": 6})
    leads = [9, 4, 7, -1, 12, 5, 3, 8]
    most = ranking(group(leads))
    assert most.winner == "BLW" and "in 7 of 8 subjects" in most.clause
    assert most.p["SC"] == pytest.approx(stats.ttest_1samp(leads, 0).pvalue)


def test_a_groups_mean_weights_hold_the_truth():
    result = cs.fit(experiment([KINDS["repelled and repeating"]] * 10, 300), "SC")
    first = result.group.history_weights().query("lag == '1'").set_index("source")
    assert first.loc["stimulus", "low"] < -0.5 < first.loc["stimulus", "high"] < 0
    assert 0 < first.loc["choice", "low"] < 0.35 < first.loc["choice", "high"]
    assert "earlier stimuli repel on average" in result.verdict and "repeat" in result.verdict


def test_a_group_without_an_effect_says_how_large_one_could_be():
    result = cs.fit(experiment([KINDS["drifting"]] * 10, 300), "SC")
    last = result.group.history_weights().query("source == 'stimulus' and lag == '1'")
    shift = np.abs(stats.norm.cdf(last[["low", "high"]]) - 0.5).max()
    assert f"no effect on average (a shift in p(L) of up to {shift:.2f} could be" in result.verdict


@pytest.mark.parametrize(("subjects", "bias"), [(6, (0, 0)), (6, (-0.5, 0.5)), (100, (-0.4, 0.7))])
@pytest.mark.parametrize("end", [0, 1])
def test_a_groups_mean_errs_one_time_in_twenty_at_the_bias_that_it_allows(subjects, bias, end):
    groups = np.random.default_rng(0).normal(bias[end], 1, (2000, subjects))
    each = [Estimate.of(np.column_stack([g, np.ones(subjects)]), bias) for g in groups]
    assert np.mean([mean.p < 0.05 for mean in each]) == pytest.approx(0.05, abs=0.015)
    assert all((mean.p < 0.05) == (mean.low * mean.high > 0) for mean in each)


def test_one_wild_rt_changes_nothing():
    table = cs.simulate_trials(subjects=6).table
    tests = [
        cs.rt_analysis(cs.fit(cs.Trials(table.assign(rt=table["rt"].mask(table.index == 40, rt)))))
        for rt in (np.nan, 60, -1)
    ]
    assert [each.wild for each in tests] == [0, 1, 1] and "1 wild RT left out" in tests[1].method
    for each in tests[1:]:
        pd.testing.assert_frame_equal(each.table(), tests[0].table())
        assert each.result.rt_on_uncertainty["BFW"]["aic"] == pytest.approx(
            tests[0].fits["BFW"].aic.item()
        )


def test_the_ring_observers_are_repelled(data):
    result = cs.fit(cs.read_trials(data / "ring-size-18-observers.mat"))
    findings = [subject.effects.stimulus.finding for subject in result.subjects.values()]
    assert findings.count("repulsion") >= 10 and "attraction" not in findings


def test_the_mouse_drifts_and_repeats(data):
    trials = cs.read_trials(data / "as-saved/ibl-mouse.csv", stimulus="contrast", side="position=1")
    (mouse,) = effects_of(trials)
    assert mouse.drift and mouse.choice.finding == "repetition"
    assert mouse.stimulus.finding != "repulsion" and mouse.learning == "improvement"


@pytest.mark.parametrize(
    ("name", "kind", "best"),
    [
        ("attracted", Kind(stimulus=1), "ATT"),
        ("alternating", Kind(choice=-1), "SC"),
        ("repelled-and-repeating", Kind(stimulus=-1, choice=1), "BLW"),
        ("drifting", Kind(drift=1), "SC"),
    ],
)
def test_made_up_observers_get_a_true_verdict(data, name, kind, best):
    subject = only(cs.fit(cs.read_trials(data / "made-up" / f"{name}.csv")))
    assert (found(subject.effects), subject.best) == (kind.truth, best)
