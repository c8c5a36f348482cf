"""The forward parts: sequences, history, and each model's closed form against sampling."""

from collections import Counter
from math import inf, nan

import numpy as np
import pytest
from scipy.special import ndtr

from choicescope import InputError
from choicescope.criterion.analysis.diagnostics import Diagnostics, levels
from choicescope.criterion.experiment import simulate_trials
from choicescope.criterion.history import History
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.criterion.simulate import SEQUENCES, m_sequences, sequence, simulate

STIMULUS, RUN = sequence(seed=3)
HISTORY = History.of(STIMULUS, RUN)
VALUES = {"sigma_stm": 0.8, "sigma_ltc": 0.9, "r": 1.7}


def test_m_sequences_hold_every_triple_but_one():
    assert len({tuple(run) for run in m_sequences()}) == 8
    for run in m_sequences():
        assert Counter(run) == {-1: 9, 0: 8, 1: 9}
        assert tuple(run[:2]) == (0, 0)
        triples = set(zip(run, np.roll(run, 1), np.roll(run, 2), strict=True))
        assert len(triples) == 26 and (0, 0, 0) not in triples
        assert [run @ np.roll(run, lag) for lag in range(1, 10)] == [0] * 9


@pytest.mark.parametrize("kind", SEQUENCES)
def test_a_sequence_follows_its_seed(kind):
    stimulus, run = sequence(kind, 12, 30, seed=1)
    assert np.bincount(run).tolist() == [0] + [30] * 12
    assert np.array_equal(stimulus, sequence(kind, 12, 30, seed=1)[0])
    assert not np.array_equal(stimulus, sequence(kind, 12, 30, seed=2)[0])


@pytest.mark.parametrize(
    "design", [{"kind": "spiral"}, {"runs": 0}, {"length": 1}, {"runs": 10**9}, {"seed": -1}]
)
def test_impossible_designs_are_refused(design):
    with pytest.raises(InputError):
        sequence(**design)


def test_which_trials_count():
    stimulus = np.array([1, nan, -1, 0, 1, nan, 1, -1])
    choice = np.array([1, 1, 0, nan, 1, 0, 1, 0])
    history = History.of(stimulus, np.array([1, 1, 1, 1, 1, 2, 2, 2]), choice)
    assert np.flatnonzero(history.scored(choice)).tolist() == [2, 4, 7]
    assert history.back[:4, 4].tolist() == [0, -1, 0, 1]
    assert history.known[:5, 4].tolist() == [1, 1, 0, 1, 0]
    assert history.last_choice.tolist() == [0, 1, 1, -1, 0, 0, -1, 1]


@pytest.mark.parametrize("name", THESIS_MODELS)
@pytest.mark.parametrize("trial", [1, 4, 20])
def test_closed_form_agrees_with_sampled_measurements_and_criteria(name, trial):
    rng, draws = np.random.default_rng(trial), 100_000
    sigma, sigma_ltc, r = VALUES.values()
    seen = STIMULUS[:trial][::-1][: 1 if name == "BLW" else 9]
    beta = r ** -np.arange(len(seen)) / (r ** -np.arange(len(seen))).sum()
    memory, long_term = (
        rng.normal(seen, sigma, (draws, len(seen))) @ beta,
        rng.normal(0, sigma_ltc, draws),
    )
    b = {"SC": 0, "NBFW": 1}.get(name, long_term.var() / (long_term.var() + memory.var()))
    criterion = b * memory + (1 - b) * long_term
    large = rng.normal(STIMULUS[trial], sigma, draws) > criterion
    predicted = MODELS[name].predict(HISTORY, VALUES)
    assert predicted.p_large[trial] == pytest.approx(large.mean(), abs=0.006)
    assert predicted.criterion[trial] == pytest.approx(criterion.mean(), abs=0.01)
    assert predicted.criterion_sd[trial] == pytest.approx(criterion.std(), rel=0.01)


@pytest.mark.parametrize("trial", [1, 4, 20])
def test_bmbu_agrees_with_a_sampled_bayesian_observer(trial):
    rng, draws = np.random.default_rng(trial), 100_000
    sigma_m, kappa, mu_0, sigma_0 = 0.7, 0.3, 0.6, 1.1
    seen = STIMULUS[:trial][::-1][:7]
    sigmas = sigma_m * (1 + kappa) ** np.arange(1, len(seen) + 1)
    memories = rng.normal(seen, sigmas, (draws, len(seen)))
    boundary = (memories @ sigmas**-2 + mu_0 / sigma_0**2) / (sum(sigmas**-2) + sigma_0**-2)
    a = sigma_0**2 / (sigma_0**2 + sigma_m**2)
    percept = a * rng.normal(STIMULUS[trial], sigma_m, draws) + (1 - a) * mu_0
    values = {"sigma_m": sigma_m, "kappa": kappa, "mu_0": mu_0, "sigma_0": sigma_0}
    p = MODELS["BMBU"].predict(HISTORY, values).p_large[trial]
    assert p == pytest.approx((percept > boundary).mean(), abs=0.006)


@pytest.mark.parametrize(
    ("name", "limit"), [("NBFW", {"sigma_ltc": inf}), ("BLW", {"r": inf}), ("SC", {"sigma_ltc": 0})]
)
def test_bfw_turns_into_the_simpler_models(name, limit):
    simple, full = (MODELS[m].predict(HISTORY, VALUES | limit) for m in (name, "BFW"))
    assert simple.p_large == pytest.approx(full.p_large, abs=1e-9)


def test_a_first_trial_is_a_coin_toss_at_full_uncertainty():
    prediction = MODELS["BFW"].predict(HISTORY, VALUES | {"bias": 1, "lapse": 0.2})
    assert (prediction.p_large[::26] == 0.5).all() and (prediction.uncertainty[::26] == 0).all()
    assert np.isnan(prediction.criterion[::26]).all()


def test_terms_move_the_choice_as_defined():
    choice, rewarded = np.array([1.0, 0, 1, 1]), np.array([1, 0, nan, 1])
    history = History.of(np.full(4, 0.2), np.ones(4, int), choice, rewarded)
    terms = {"bias": 0.1, "previous_choice": 0.3, "feedback": 0.2, "lapse": 0.2, "guess_bias": 0.5}
    p = MODELS["SC"].predict(history, {"sigma_stm": 0.6, "sigma_ltc": 0.8} | terms).p_large
    assert p[1:] == pytest.approx(0.2 * 0.75 + 0.8 * ndtr(0.1 + np.array([0.5, -0.1, 0.3])))


def test_graded_stimuli_fall_into_three_equal_levels():
    stimulus = np.random.default_rng(0).normal(size=3000)
    assert np.bincount(levels(stimulus, stimulus)) == pytest.approx(1000, rel=0.06)


def test_predicted_signatures_and_bands_agree_with_simulated_experiments():
    diagnostics = Diagnostics(HISTORY, HISTORY.scorable)
    p = MODELS["BFW"].predict(HISTORY, VALUES).p_large
    choices = (np.random.default_rng(0).random((3000, len(p))) < p).astype(float)
    lags = np.array([diagnostics.part_correlations(choice) for choice in choices])
    assert diagnostics.part_correlations(p) == pytest.approx(lags.mean(axis=0), abs=0.005)
    assert diagnostics.lag_band(p) == pytest.approx(np.quantile(lags, [0.025, 0.975], 0), abs=0.012)

    filled = diagnostics.cell_counts > 0
    assert np.argwhere(~filled).tolist() == [[1, 1, 1]]
    cells = np.array([diagnostics.by_history(choice)[filled] for choice in choices])
    low, high = diagnostics.history_band(p)[:, filled]
    assert diagnostics.by_history(p)[filled] == pytest.approx(cells.mean(axis=0), abs=0.015)
    assert ((low <= cells) & (cells <= high)).mean(axis=0).min() > 0.94
    step = 1 / diagnostics.cell_counts[filled] + 1e-9
    assert (abs([low, high] - np.quantile(cells, [0.025, 0.975], 0)) <= step).all()
    assert np.isnan(diagnostics.history_band(p)[:, 1, 1, 1]).all()


def test_each_stimulus_alone():
    choice = simulate("BFW", VALUES, STIMULUS, RUN)
    means = Diagnostics(HISTORY, HISTORY.scorable).by_level(choice)
    position = np.arange(len(RUN)) % 26
    for lag, level in np.ndindex(3, 3):
        trials = (position >= max(lag, 1)) & (np.roll(STIMULUS, lag) == level - 1)
        assert means[lag, level] == pytest.approx(choice[trials].mean())


def test_simulated_observers_differ_and_are_slower_when_uncertain():
    trials = simulate_trials("BFW", VALUES, subjects=2, runs=40, seed=1)
    assert trials.table.equals(simulate_trials("BFW", VALUES, subjects=2, runs=40, seed=1).table)
    first, second = trials.subjects.values()
    assert not np.array_equal(first.choice, second.choice)
    uncertainty = MODELS["BFW"].predict(History.of(first.stimulus, first.run), VALUES).uncertainty
    assert np.corrcoef(uncertainty, first.rt)[0, 1] > 0.15


@pytest.mark.parametrize(
    "arguments", [{"values": {"kappa": 1}}, {"values": {"r": -1}}, {"subjects": 0}, {"model": "X"}]
)
def test_impossible_simulations_are_refused(arguments):
    with pytest.raises(InputError):
        simulate_trials(**arguments)
