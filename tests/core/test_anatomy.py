from math import inf, sqrt

import numpy as np
import pytest
from scipy.stats import norm

from choicescope.accumulator.summary import typical_precision
from choicescope.criterion.history import History
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import from_letters, to_letters
from choicescope.criterion.teaching.anatomy import Normal, lag_one_map, take_apart
from choicescope.criterion.teaching.observers import ring_size_observers

VALUES = {"sigma_stm": 0.8, "sigma_ltc": 1.5, "r": 2}


def apart(model, stimulus, **values):
    history = History.of(np.array(stimulus, float), np.ones(len(stimulus), int))
    return take_apart(MODELS[model], history, VALUES | values, len(stimulus) - 1)


def test_a_trial_with_a_gap_in_its_history_matches_the_equations_by_hand():
    trial = apart("BFW", [-1, np.nan, 1, 0.5])
    # Lags 1 and 3 weigh 1/2 and 1/8.
    assert trial.weights == pytest.approx([0.8, 0, 0.2, 0, 0, 0, 0, 0, 0])
    assert trial.remembered[:3] == pytest.approx([1, np.nan, -1], nan_ok=True)
    memory = 0.8**2 * (0.8**2 + 0.2**2)
    b = 1.5**2 / (1.5**2 + memory)
    variance = (1 - b) ** 2 * 1.5**2 + b**2 * memory
    assert trial.memory == pytest.approx((0.6, sqrt(memory)))
    assert trial.trust == pytest.approx(b)
    assert trial.criterion == pytest.approx((0.6 * b, sqrt(variance)))
    assert trial.p_large == pytest.approx(norm.cdf((0.5 - 0.6 * b) / sqrt(0.8**2 + variance)))


def test_each_simpler_model_lacks_its_part():
    stimulus = [-1, 1, 0]
    assert apart("BLW", stimulus).weights[:2] == pytest.approx([1, 0])
    assert apart("NBFW", stimulus).prior.sd == inf
    assert apart("NBFW", stimulus).trust == pytest.approx(1)
    static = apart("SC", stimulus)
    assert static.criterion == static.prior == (0, 1.5)
    assert np.isnan(static.memory.mean) and not static.weights.any()
    first = apart("BFW", [1])
    assert first.p_large == 0.5 and np.isnan(first.criterion.mean)


@pytest.mark.parametrize("sd", [0, 0.02, 1])
def test_a_density_keeps_its_mass_however_narrow(sd):
    x, density = Normal(0.3, sd).density(-6, 6)
    assert np.trapezoid(density[1:-1], x[1:-1]) == pytest.approx(1, abs=1e-3)
    assert x[density.argmax()] == pytest.approx(0.3)


@pytest.mark.parametrize("sigma_stm", [0, 0.4, 2])
def test_the_lag_map_agrees_with_the_lag_plot(sigma_stm):
    spreads, leaks = np.array([0.02, 1, 47]), np.array([0.3, 5])
    people = ring_size_observers()
    for (row, column), effect in np.ndenumerate(lag_one_map(sigma_stm, spreads, leaks)):
        values = {"sigma_stm": sigma_stm, "sigma_ltc": spreads[column], "r": leaks[row]}
        p_large = MODELS["BFW"].predict(people.history, values).p_large
        exact = people.diagnostics.part_correlations(p_large)[0]
        assert effect == pytest.approx(exact, abs=1e-6)


def test_letters_stand_for_the_nearest_ring():
    assert from_letters("SML").tolist() == [-1, 0, 1]
    assert to_letters(np.array([-1.7, -0.4, 0.6, 9])) == "SMLL"


def test_a_unanimous_trial_does_not_rule_the_typical_precision():
    assert typical_precision(np.array([[1, 1, 1, 3e8]])) == pytest.approx([4 / 3])
