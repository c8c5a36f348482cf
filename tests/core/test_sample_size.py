"""How many trials a plan needs."""

import re
from dataclasses import replace
from math import inf

import numpy as np
import pytest
from scipy.special import expit, logit

import choicescope as cs
from choicescope.criterion.analysis.sample_size import TrialsNeeded, Tried, answer
from choicescope.criterion.fitting.likelihood import Likelihood
from choicescope.criterion.history import History
from choicescope.criterion.simulate import simulate

SIZES = 200 * 2 ** np.arange(7)


def estimates(shares, observers, plans=200):
    rng = np.random.default_rng(1)
    won = rng.random((plans, observers, len(SIZES))) < shares
    return np.array([TrialsNeeded.of(SIZES, each) for each in won]).T


@pytest.mark.parametrize("observers", [5, 50])
def test_the_interval_holds_the_true_number(observers):
    trials, low, high = estimates(expit(logit(0.8) + 1.2 * np.log(SIZES / 2300)), observers)
    assert np.mean((low <= 2300) & (high >= 2300)) > 0.9
    assert np.median(trials) == pytest.approx(2300, rel=0.1 if observers == 50 else 0.5)


def test_a_share_that_stays_under_the_target_is_not_called_surely_enough():
    trials, _, high = estimates(0.72, 50)
    assert np.mean(trials == inf) > 0.8 and np.mean(high < inf) < 0.02


def test_a_few_unanimous_observers_are_not_sure():
    few, many = (TrialsNeeded.of([200], np.ones((n, 1), bool)) for n in (3, 30))
    assert (few, many) == ((200, 200, inf), (200, 200, 200))


@pytest.mark.parametrize(
    ("needed", "words"),
    [
        ((208, 208, 208), "208 trials per person are enough"),
        ((208, 208, 561), "208 trials per person are probably enough .* it takes 560"),
        ((5712, 4381, 9980), r"about 5,700 trials .*: 4,400 to 10,000\). The hardest .* is B\."),
        ((5712, 4381, inf), "may take about 5,700 trials .* no feasible number"),
        ((inf, 9120, inf), r"Probably no feasible .*19,968.* of B, .* it takes 9,100"),
        (
            (inf, inf, inf),
            r"No feasible number of trials \(up to 19,968 per person\) .* 80% .* of B",
        ),
    ],
)
def test_the_answer_is_as_sure_as_the_hardest_models_interval(needed, words):
    both = {"A": TrialsNeeded(208, 208, 208), "B": TrialsNeeded(*needed)}
    assert re.search(words, answer(both, Tried(208, 19_968)))


def test_fresh_observers_are_recovered_with_the_trials_that_a_plan_asks_for():
    options = {"models": "SC,BLW", "values": {"sigma_ltc": 0.6}, "observers": 100, "multiples": [1]}
    plan = cs.recover(*cs.sequence(runs=4), **options)
    needed = plan.trials_needed().set_index("model")["trials"]
    assert plan.sizes == [104] and needed["SC"] == 104 < needed["BLW"] < plan.tried.most
    assert set(plan.longer["model"]) == {"BLW"}
    assert f"worst model is {plan.confusion().loc['BLW', 'BLW']:.0%} with 104 " in plan.verdict
    design = cs.sequence(runs=round(needed["BLW"] / 26), seed=1)
    again = cs.recover(*design, **options, most_trials=0, seed=1)
    assert again.confusion().loc["BLW", "BLW"] == pytest.approx(0.8, abs=0.1)


def test_counting_repeats_gives_the_fits_of_every_trial():
    def rule(history, sigma_stm, sigma_ltc, r):
        return cs.MODELS["BFW"].rule(history, sigma_stm=sigma_stm, sigma_ltc=sigma_ltc, r=r)

    counted, whole = (
        cs.recover(*cs.sequence(runs=4), models=[model], observers=3, multiples=[16]).estimates
        for model in ("BFW", replace(cs.MODELS["BFW"], rule=rule))
    )
    assert counted["fitted"].tolist() == pytest.approx(whole["fitted"].tolist(), rel=0.01)


@pytest.mark.parametrize("name", cs.MODELS)
def test_no_built_in_model_reads_earlier_choices_which_counting_would_lose(name):
    stimulus, run = cs.sequence()
    choice, model = simulate(name, {}, stimulus, run), cs.MODELS[name]
    values = {p.name: p.default + 0.1 for p in model.parameters}
    blind, told = History.of(stimulus, run), History.of(stimulus, run, choice, choice)
    assert (model.predict(blind, values).p_large == model.predict(told, values).p_large).all()


def test_a_count_weighs_as_much_as_that_many_trials():
    stimulus, run = cs.sequence(runs=2)
    history, choice = History.of(stimulus, run), simulate("BFW", {}, stimulus, run)
    counts = np.arange(len(run)) % 3 + 1
    every, fit = np.arange(len(run)).repeat(counts), (cs.MODELS["BFW"], ["lapse", "guess_bias"])
    counted = Likelihood(*fit, history, choice, counts.astype(float))
    whole = Likelihood(*fit, history.take(every), choice[every])
    at = np.array([[1.2, 0.6, 0.4, 0.1, 0.3]]), np.full((1, 5), np.nan)
    assert counted.trials == whole.trials and counted(*at) == pytest.approx(whole(*at))
    assert counted.along_gain(*at) == pytest.approx(whole.along_gain(*at))
    for one, other in zip(counted.derivatives(*at), whole.derivatives(*at), strict=True):
        assert one == pytest.approx(other, rel=1e-4)
