"""The population: its likelihood against the exact one, and its posterior against two others."""

import json

import numpy as np
import pandas as pd
import pytest

import choicescope as cs
from choicescope.criterion.fitting import Specification, fit_models, sampler
from choicescope.criterion.fitting.polynomial import Polynomials
from choicescope.criterion.history import history_of
from studies import NAMES, quantities, study

TYPICAL = [0.7, 0.8, 2.2]


@pytest.fixture(scope="module")
def result():
    return cs.fit(study([TYPICAL] * 2, "subjects", 8, runs=6), "SC,BFW", population=True)


@pytest.mark.parametrize(
    ("values", "runs", "terms"),
    [
        ((1, 1.8, 2.6), 1, {}),
        ((0.15, 0.02, 2), 8, {}),
        ((8, 1, 2), 8, {}),
        ((0.3, 0.5, 1.1), 60, {}),
        ((0.6, 0.5, 2), 8, {"bias": 0.3, "previous_choice": 0.3}),
        ((2, 1, 2), 8, {"bias": 0.8, "lapse": 0.5, "guess_bias": 1}),
    ],
)
def test_the_polynomial_weighs_values_as_the_likelihood_does(values, runs, terms):
    given = dict(zip(NAMES, values, strict=True)) | terms
    (subject,) = cs.simulate_trials("BFW", given, runs=runs, kind="random").subjects.values()
    history, choice = history_of(subject), subject.choice

    def fitted(fixed):
        return fit_models(Specification.of("BFW", terms, fixed), history, choice)["BFW"]

    rng = np.random.default_rng(0)
    tries = rng.normal(np.log(values), [0.7, 1.2, 1], (20_000, 3))
    ours = Polynomials.of(fitted({}), history, choice)(tries.T[None])[0]
    likely = np.flatnonzero(ours > ours.max() - 4)[:15]
    unlikely = np.flatnonzero(ours < ours.max() - 10)[:5]
    near, far = (
        np.array(
            [fitted(dict(zip(NAMES, np.exp(tries[i]), strict=True))).log_likelihood for i in k]
        )
        for k in (likely, unlikely)
    )
    assert np.std(ours[likely] - near) < 0.3
    assert (far < near.max() - 6).all()


class Normal:
    """A likelihood for which the posterior can be found on a grid: one normal datum a cell."""

    def __init__(self, data, error):
        self.data, self.error = data, error
        self.unit, self.start = np.ones(len(data)), np.repeat(data[:, None], 3, axis=1)

    def __call__(self, logs):
        return -(((logs - self.data[:, None, None]) / self.error) ** 2).sum(axis=1) / 2

    def along(self, i, logs):
        return self


@pytest.mark.parametrize("error", [0.05, 1])
def test_the_sampler_finds_the_exact_posterior_of_a_paired_difference(error):
    rng, n = np.random.default_rng(1), 6
    subject, level = np.tile(np.arange(n), 2), np.repeat([0, 1], n)
    data = rng.normal(0, 0.6, n)[subject] + rng.normal(0.4 * level, np.hypot(0.2, error))
    draws = sampler.sample(Normal(data, error), subject, level, seed=0, needed=1000)

    # Given the two SDs all is normal, so they alone need integrating.
    same, sds = subject[:, None] == subject, np.abs(rng.normal(size=(60_000, 2)))
    of_level, contrast = 1.5**2 * (level[:, None] == level), 1.5**2 * (2 * level - 1)
    own = (sds[:, 1:, None] ** 2 + error**2) * np.eye(2 * n)
    covariance = of_level + sds[:, :1, None] ** 2 * same + own
    precision = np.linalg.inv(covariance)
    weight = np.exp(-(data @ precision @ data + np.linalg.slogdet(covariance)[1]) / 2)
    means, variances = contrast @ precision @ data, 2 * 1.5**2 - contrast @ precision @ contrast
    mean = np.average(means, weights=weight)
    sd = np.sqrt(np.average(variances + (means - mean) ** 2, weights=weight))

    difference = draws.typical[1, 0] - draws.typical[0, 0]
    assert difference.mean() == pytest.approx(mean, abs=0.12 * sd)
    assert difference.std() == pytest.approx(sd, rel=0.1)
    spread = np.average(np.hypot(sds[:, 0], sds[:, 1]), weights=weight)
    assert draws.spread[0, 0].mean() == pytest.approx(spread, rel=0.06)


def test_the_18_observers_match_nuts(data, expected):
    nuts = json.loads((expected / "ring-size-population.json").read_text())
    trials = cs.read_trials(data / "ring-size-18-observers.mat")
    found = json.loads(cs.fit(trials, plain=True, population=True).to_json())["population"]
    for name in NAMES:
        for kind, values in nuts[name].items():
            for end, value in values.items():
                share = (
                    0.05
                    if end == "median"
                    else 0.3
                    if (name, end) == ("sigma_ltc", "high")
                    else 0.15
                )
                # A spread's lower end may lie against 0, where both samplers err by more than that.
                slack = 0.04 if (kind, end) == ("spread_of_logs", "low") else 0
                assert found[name][kind][end] == pytest.approx(value, rel=share, abs=slack)


def test_the_truth_is_inside_and_every_subject_is_finite(result):
    found = result.analyses["population"]
    for row in found.typical.itertuples():
        assert row.low < quantities(TYPICAL)[row.quantity] < row.high
    pooled = result.table().query("model == 'BFW'").filter(like="pooled_")
    assert pooled.shape == (8, 5)
    assert np.isfinite(pooled).all(axis=None)
    assert not np.isfinite(found.subjects["alone"]).all()
    noise = found.subjects.query("quantity == 'sigma_stm'")
    assert np.log(noise["median"]).std() < np.log(noise["alone"]).std()


def test_it_says_what_rests_on_the_prior(result):
    assert "typical σ_stm" not in result.analyses["population"].verdict
    static = cs.simulate_trials("SC", subjects=4, runs=4)
    found = cs.fit(static, "SC", plain=True, population=True).analyses["population"]
    assert "For the typical r" in found.verdict
    assert found.verdict.endswith(", the prior says more than the data.")


def test_it_follows_the_seed_and_the_units_and_survives_saving(result):
    found = result.analyses["population"]
    table = result.trials.table
    scaled = cs.Trials(table.assign(stimulus=1024 * table["stimulus"]))
    again = cs.fit(scaled, "SC,BFW", population=True).analyses["population"]
    ratios = again.typical["median"] / found.typical["median"]
    assert ratios.tolist() == pytest.approx([1024, 1024, 1, 1, 1], rel=0.08)

    loaded = cs.Result.from_json(result.to_json())
    assert loaded.to_json() == result.to_json()
    pd.testing.assert_frame_equal(loaded.table(), result.table())
    same_seed = loaded.asking({}).asking({"population": True})
    assert same_seed.to_json() == result.to_json()


def test_an_unconverged_sample_is_no_result(result, monkeypatch):
    monkeypatch.setattr(sampler, "MOST_SWEEPS", 48)
    with pytest.raises(cs.InputError, match="did not converge"):
        result.asking({}).asking({"population": True})


def test_it_refuses_too_few_subjects_and_a_fixed_parameter():
    with pytest.raises(cs.InputError, match="at least 3 subjects, not 2"):
        cs.fit(cs.simulate_trials(subjects=2), population=True)
    with pytest.raises(cs.InputError, match="Do not fix r"):
        cs.fit(cs.simulate_trials(subjects=3), "BFW", fixed={"r": 2}, population=True)
