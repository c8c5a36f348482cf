"""The fit: against the expected values, a slow search, and its own invariants."""

from math import inf, isnan

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import choicescope as cs
from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.fitting.likelihood import Likelihood
from choicescope.criterion.fitting.optimiser import maximise
from choicescope.criterion.history import History
from choicescope.criterion.memory import SIGMA_STM
from choicescope.criterion.model import TERMS, Belief, Model
from choicescope.criterion.models import THESIS_MODELS
from choicescope.criterion.simulate import simulate
from choicescope.parameters import Parameter
from reference import Plain, awkward_observer

STIMULUS, RUN = cs.sequence()
CHOICE = simulate("BFW", {"sigma_ltc": 0.6}, STIMULUS, RUN, seed=5)


def fits_of(stimulus, run, choice, models=THESIS_MODELS, terms=(), fixed=None):
    specification = Specification.of(models, terms, fixed)
    return fit_models(specification, History.of(stimulus, run, choice), choice)


def predicted_log_likelihood(fit, stimulus, run, choice):
    history = History.of(stimulus, run, choice)
    p = fit.model.predict(history, fit.values).p_large
    return np.log(np.where(choice == 1, p, 1 - p)[history.scored(choice)]).sum()


@pytest.mark.parametrize(
    ("files", "table"),
    [
        ("ring-size-18-observers.mat", "ring-size-fits.csv"),
        ("vibration-8-observers.csv", "vibration-fits.csv"),
        ("motion-pupil-observer-*.csv", "motion-pupil-fits.csv"),
    ],
)
def test_real_observers_match_the_independent_fits(data, expected, files, table):
    wanted = pd.read_csv(expected / table)
    stimulus = "motionstrength" if "motion" in files else None
    # The independent fits take the rows as they stand, and close the gaps in the trial numbers.
    trials = cs.read_trials(sorted(data.glob(files)), stimulus=stimulus, trial="")
    subjects = trials.subjects.values()
    for subject, (_, rows) in zip(subjects, wanted.groupby("subject"), strict=True):
        fits = fits_of(subject.stimulus, subject.run, subject.choice, rows["model"])
        for _, row in rows.iterrows():
            fit = fits[row["model"]]
            assert fit.scored == row["scored"]
            assert fit.log_likelihood == pytest.approx(row["log_likelihood"], abs=0.001)
            for name, value in row["sigma_total":].dropna().items():
                assert fit.parameters[name] == pytest.approx(value, rel=0.02, abs=1e-4)


# After the first few, observers whose best peak a coarser search missed.
@pytest.mark.parametrize("seed", [*range(6), 10, 175, 533, 844, 1276, 2597])
def test_no_worse_than_a_slow_search(seed):
    observer = awkward_observer(seed)
    plain = Plain(*observer)
    for name, fit in fits_of(*observer).items():
        assert fit.log_likelihood > plain.best(name, starts=len(fit.parameters) ** 2) - 0.001
        finite = {key: np.clip(value, 1e-11, 1e11) for key, value in fit.values.items()}
        again = plain.log_likelihood(**{"sigma_ltc": 1e11, "r": 1e11} | finite)
        assert fit.log_likelihood == pytest.approx(again, abs=1e-3)


@given(st.lists(st.tuples(st.integers(-3, 3), st.booleans()), min_size=3, max_size=120))
def test_nested_models_keep_their_order_on_any_choices(trials):
    stimulus, choice = np.array(trials, float).T
    run = np.arange(len(trials)) // 30
    fits = fits_of(stimulus, run, choice)
    sc, nbfw, blw, bfw = (fit.log_likelihood for fit in fits.values())
    assert min(bfw - nbfw, bfw - blw, blw - sc) > -1e-6
    for fit in fits.values():
        again = predicted_log_likelihood(fit, stimulus, run, choice)
        assert fit.log_likelihood == pytest.approx(again, abs=1e-4)


def test_derivatives_agree_with_differences_of_the_likelihood():
    history = History.of(STIMULUS, RUN, CHOICE, np.roll(CHOICE, 3))
    likelihood = Likelihood(cs.MODELS["BFW"], list(TERMS), history, CHOICE)
    point = np.array([[1.4, 0.6, 0.4, 0.2, -0.1, 0.05, 0.3, 0.15, -0.3]])
    fixed = np.full((1, 9), np.nan)
    _, gradient, curvature = likelihood.derivatives(point, fixed)
    steps = 1e-4 * np.eye(9)

    def slopes(at):
        return (likelihood(at + steps, fixed) - likelihood(at - steps, fixed)) / 2e-4

    assert gradient[0] == pytest.approx(slopes(point), rel=1e-4)
    bends = np.array([slopes(point - step) - slopes(point + step) for step in steps]) / 2e-4
    # How σ_LTC and r bend the four linear terms is left out, and matters little at an optimum.
    exact = np.ones((9, 9), bool)
    exact[1:3, 3:7] = exact[3:7, 1:3] = False
    assert curvature[0][exact] == pytest.approx(bends[exact], rel=0.01, abs=0.01)
    best, _ = maximise(likelihood, point, np.where(np.arange(9) < 7, np.nan, point))
    bends = np.array([slopes(best - step) - slopes(best + step) for step in steps]) / 2e-4
    scale = np.sqrt(np.abs(np.outer(bends.diagonal(), bends.diagonal())))
    assert (np.abs(likelihood.derivatives(best, fixed)[2][0] - bends) / scale).max() < 0.02


@pytest.mark.parametrize("unit", [1e-9, 3e7])
def test_the_unit_of_the_stimulus_changes_nothing(unit):
    plain, scaled = (fits_of(STIMULUS * u, RUN, CHOICE, cs.MODELS, "bias") for u in (1, unit))
    for name, fit in scaled.items():
        assert fit.log_likelihood == pytest.approx(plain[name].log_likelihood, abs=1e-4)
        again = predicted_log_likelihood(fit, STIMULUS * unit, RUN, CHOICE)
        assert again == pytest.approx(fit.log_likelihood, abs=1e-4)
    for name, p in scaled["BFW"].declared.items():
        wanted = plain["BFW"].parameters[name] * (unit if p.in_stimulus_units else 1)
        assert scaled["BFW"].parameters[name] == pytest.approx(wanted, rel=1e-3, abs=0)


def test_one_huge_stimulus_does_not_move_the_limits():
    stimulus, choice = np.append(STIMULUS, 1e6), np.append(CHOICE, 1)
    with_it = fits_of(stimulus, np.append(RUN, 8), choice)["BFW"]
    without = fits_of(STIMULUS, RUN, CHOICE)["BFW"]
    assert with_it.parameters == pytest.approx(without.parameters, rel=0.01)


def test_sc_counts_one_parameter():
    fit = fits_of(STIMULUS, RUN, CHOICE)["SC"]
    assert list(fit.parameters) == ["sigma_total"]
    assert fit.aic == pytest.approx(2 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(np.log(200) - 2 * fit.log_likelihood)


def test_optima_on_a_limit_are_reported_as_such():
    draws = np.random.default_rng(0).normal(size=(2, len(RUN)))
    too_relative = fits_of(STIMULUS, RUN, 1.0 * (STIMULUS - 2 * np.roll(STIMULUS, 1) > draws[0]))
    assert too_relative["BFW"].parameters["sigma_ltc"] == inf
    assert "σ_LTC = ∞: this observer is NBFW." in too_relative["BFW"].notes

    past = History.of(STIMULUS, RUN).back.sum(axis=0)
    attracted = fits_of(STIMULUS, RUN, 1.0 * (STIMULUS + past / 2 > draws[1]))["BFW"]
    assert attracted.parameters["sigma_ltc"] == 0 and isnan(attracted.parameters["r"])
    assert "σ_LTC = 0: this observer is SC." in attracted.notes


def test_perfect_and_reversed_performance():
    stimulus = np.where(STIMULUS == 0, 0.5, STIMULUS)
    for fit in fits_of(stimulus, RUN, 1.0 * (stimulus > 0), "SC,BLW,BFW").values():
        assert fit.log_likelihood > -1e-4 and fit.values["sigma_stm"] == pytest.approx(1e-4)
        assert "perfect" in fit.notes[0]
    reversed_ = fits_of(stimulus, RUN, 1.0 * (stimulus < 0))["BFW"]
    assert reversed_.at_chance and "right key" in reversed_.notes[0]
    assert reversed_.log_likelihood == pytest.approx(200 * np.log(0.5))


def test_a_leak_below_one_is_pointed_out():
    stimulus, run = cs.sequence(runs=40)
    fit = fits_of(stimulus, run, simulate("NBFW", {"r": 0.6}, stimulus, run), "NBFW")["NBFW"]
    assert fit.parameters["r"] < 1 and "older stimuli" in fit.notes[0]


def test_fixed_parameters():
    fits = fits_of(STIMULUS, RUN, CHOICE, fixed={"sigma_ltc": 0.4})
    assert fits["BFW"].parameters["sigma_ltc"] == fits["BFW"].values["sigma_ltc"] == 0.4
    assert [fit.free for fit in fits.values()] == [1, 2, 1, 2]
    slow = Plain(STIMULUS, RUN, CHOICE).best("BFW", 4, fixed={1: 0.4})
    assert fits["BFW"].log_likelihood == pytest.approx(slow, abs=1e-3)


@pytest.mark.parametrize(
    "fixed",
    [
        {"sigma_stm": 1e-9},
        {"sigma_stm": inf},
        {"sigma_total": 1, "sigma_stm": 1, "sigma_ltc": 0, "r": 0},
        {"bias": -1e9},
        {"lapse": 0},
        {"guess_bias": 1},
    ],
)
def test_any_allowed_value_can_be_fixed(fixed):
    result = cs.fit(cs.simulate_trials(runs=4), "SC,BFW", fixed=fixed, intervals=True)
    fit = result.subjects["1"].fits["BFW"]
    assert np.isfinite(fit.log_likelihood)
    assert set(fit.intervals) == set(fit.parameters) - set(fixed)


def test_terms_come_back_from_simulated_choices():
    true = {"sigma_stm": 0.3, "r": 2, "bias": 0.2, "previous_choice": 0.15, "feedback": -0.1}
    true |= {"older_choices": 0.1, "lapse": 0.2, "guess_bias": -0.5}
    trials = cs.simulate_trials("NBFW", true, kind="random", runs=200, length=100)
    fit = cs.fit(trials, "NBFW", terms="bias,feedback,guess_bias").subjects["1"].fits["NBFW"]
    assert fit.parameters == pytest.approx(true, rel=0.2)


def test_a_model_of_ones_own_needs_only_a_rule():
    def rule(history, sigma_stm, weight):
        return Belief(history.stimulus, sigma_stm**2, weight * history.back[1], 0 * weight)

    weight = Parameter(name="weight", symbol="w", meaning="pull", default=0, low=-2, high=2)
    model = Model(name="Second", description="2 back", parameters=(SIGMA_STM, weight), rule=rule)
    trials = cs.simulate_trials(model, {"weight": -0.7}, runs=30)
    subject = cs.fit(trials, ["BFW", model], intervals=True).subjects["1"]
    low, high = subject.fits["Second"].intervals["weight"]
    assert subject.best == "Second" and -1 < low < -0.7 < high < -0.4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "BFX"}, "Choose from: SC"),
        ({"models": []}, "No model"),
        ({"terms": ["drift"]}, "no term 'drift'"),
        ({"terms": ["feedback"]}, "rewarded"),
        ({"fixed": {"sigma_stm": 0}}, "less extreme"),
        ({"fixed": {"kappa": 1}}, "no parameter 'kappa'"),
        ({"fixed": {"r": float("nan")}}, "must be a number"),
    ],
)
def test_wrong_requests_name_their_cause(arguments, message):
    with pytest.raises(cs.InputError, match=message):
        cs.fit(cs.simulate_trials(), **arguments)
