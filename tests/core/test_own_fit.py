"""A student's estimate, against a grid over the exact likelihood."""

import numpy as np
import pytest

import choicescope as cs
from choicescope.criterion.fitting.likelihood import Likelihood
from choicescope.criterion.history import History
from choicescope.criterion.simulate import simulate
from choicescope.criterion.teaching.observers import ring_size_summary
from choicescope.criterion.teaching.own_fit import estimate

NAMES = "sigma_stm", "sigma_ltc", "r"


def student(values, runs):
    stimulus, run = cs.sequence(runs=runs, seed=4)
    choice = simulate("BFW", dict(zip(NAMES, values, strict=True)), stimulus, run, seed=5)
    return History.of(stimulus, run, choice), choice


def on_a_grid(history, choice):
    """Each logarithm's 2.5th, 50th and 97.5th percentile."""
    prior = ring_size_summary()["newcomer"]
    z = np.linspace(-7, 6, 66), np.linspace(-4, 4, 25), np.linspace(-4, 4, 25)
    axes = [m + s * each for m, s, each in zip(prior["mean"], prior["sd"], z, strict=True)]
    likelihood = Likelihood(cs.MODELS["BFW"], (), history, choice)
    grid = dict(zip(NAMES, np.meshgrid(*axes, indexing="ij"), strict=True))
    rows = np.exp(np.column_stack([grid[name].ravel() for name in likelihood.space.names]))
    loglik = likelihood(np.full_like(rows, 0.5), rows).reshape(grid["r"].shape)
    density = np.exp(loglik - sum(x**2 for x in np.meshgrid(*z, indexing="ij")) / 2)
    for i, axis in enumerate(axes):
        mass = density.sum(axis=tuple({0, 1, 2} - {i})) / density.sum()
        yield np.interp([0.025, 0.5, 0.975], mass.cumsum() - mass / 2, axis)


@pytest.mark.parametrize(
    ("values", "runs"), [((1.2, 1.8, 2.6), 2), ((0.25, 0.1, 2), 8), ((6, 1, 2), 1)]
)
def test_the_estimate_is_the_posterior(values, runs):
    history, choice = student(values, runs)
    found = estimate(history, choice)
    prior_sds = ring_size_summary()["newcomer"]["sd"]
    for name, expected, sd in zip(NAMES, on_a_grid(history, choice), prior_sds, strict=True):
        assert np.log(found[name][:3]) == pytest.approx(expected, abs=0.2 * sd)


def test_two_runs_tell_the_noise_but_leave_the_leak_to_the_prior():
    found = estimate(*student((0.7, 1.8, 2.6), 2))
    assert not found["sigma_stm"].rests_on_prior
    assert found["r"].rests_on_prior


@pytest.mark.parametrize("sign", [1, -1])
def test_a_perfect_or_a_contrary_student_gets_finite_values(sign):
    stimulus, run = cs.sequence(runs=2)
    choice = (sign * stimulus > 0).astype(float)
    found = estimate(History.of(stimulus, run, choice), choice)
    assert all(0 < each.low < each.median < each.high < 100 for each in found.values())
    assert (found["sigma_stm"].median < 1) == (sign == 1)
