"""Fit by hand measures the sliders against the best fit, and moves them there."""

import re
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

import choicescope as cs
from choicescope.criterion.models import MODELS
from choicescope.criterion.teaching.observers import REGION, ring_size_observers
from choicescope.trials import Trials
from choicescope_app.presets import preset_changes
from choicescope_app.state import State
from choicescope_app.views.by_hand import fit_by_hand, move_to_best
from choicescope_app.views.criterion import open_in_explore

UNIT = 40


def opened(values, seed=0, runs=20, **options):
    table = cs.simulate_trials("BFW", values, runs=runs, seed=seed).table
    trials = Trials(table.assign(stimulus=UNIT * table["stimulus"]))
    fitted, state = cs.fit(trials, **options).subjects["1"], State()
    open_in_explore(state, fitted)
    return fitted, state


def words(panel):
    title, _, readout = panel.objects
    return re.sub(
        '<span class="help".*?</span></span>|<.*?>', "", f"{title.content}: {readout.content}"
    )


def test_the_regions_are_those_of_chi_squared():
    assert REGION[1:] == pytest.approx(chi2.ppf(0.95, range(1, len(REGION))) / 2, abs=1e-3)


@pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
def test_no_search_beats_the_stored_fit_to_the_observers(model):
    people, names = ring_size_observers(), [p.name for p in model.parameters]
    best = people.best_fits[model.name]
    assert people.misfit(model, best.values) == pytest.approx(best.misfit, abs=1e-4)
    limits = [(max(p.low, -50), min(p.high, 1000)) for p in model.parameters]
    for start in [p.default for p in model.parameters], list(best.values.values()):
        found = minimize(
            lambda x: people.misfit(model, dict(zip(names, x, strict=True))), start, bounds=limits
        )
        assert found.fun > best.misfit - 0.005


def test_the_observers_readout_is_the_distance_in_the_plots():
    people, state = ring_size_observers(), State(models=["SC"], sigma_stm=0, sigma_ltc=0)
    # Without noise, SC is always right on S and L, guesses on M, and has no history.
    squares = [*(people.part_correlations / people.part_correlations_error) ** 2]
    stimuli = MODELS["SC"].predict(people.history, state.criterion_values).p_large
    assert people.diagnostics.part_correlations(stimuli) == pytest.approx(0, abs=0.02)
    for cell in set(product(range(3), repeat=3)) - {(1, 1, 1)}:
        squares.append(
            ((cell[0] / 2 - people.by_history[cell]) / people.by_history_error[cell]) ** 2
        )
    panel = fit_by_hand(state)
    shown = float(re.search(r"Fit SC by hand: Off by (\S+) error bars", words(panel))[1])
    assert shown == pytest.approx(np.sqrt(np.mean(squares)), abs=0.02)
    state.models = []
    assert not panel.visible


def test_a_subjects_loss_is_in_log_likelihood_whatever_the_unit_and_the_terms():
    fitted, state = opened({"bias": 0.6})
    panel, best = fit_by_hand(state), fitted.fit("BFW")
    assert best.terms == ("bias",)
    assert words(panel) == "Fit BFW by hand: Loss 0, as good as the best fit"
    places = set()
    for noise in np.linspace(0.5, 2, 16).tolist():
        state.sigma_stm = noise
        loss = best.log_likelihood - fitted.log_likelihood("BFW", {"sigma_stm": UNIT * noise})
        shown, place = re.search(r"Loss (\S+), (\w+)", words(panel)).groups()
        assert float(shown) == pytest.approx(loss, abs=0.051, rel=0.005)
        assert (place == "inside") == (chi2.sf(2 * loss, 4) > 0.05)
        places.add(place)
    assert places == {"inside", "outside"}


def test_best_fit_brings_back_the_terms_that_a_preset_took_and_serves_each_model():
    fitted, state = opened({"bias": 0.6})
    panel = fit_by_hand(state)
    state.param.update(preset_changes("A relativist: judges against the last few rings", state))
    assert "outside" in words(panel)
    for model in "BFW", "SC", "NBFW", "BLW":
        state.models = [model]
        move_to_best(state)
        assert words(panel) == f"Fit {model} by hand: Loss 0, as good as the best fit"
        assert state.observed.terms["bias"] == pytest.approx(
            fitted.fit(model).values["bias"] / UNIT
        )


def test_a_slider_that_the_fit_held_has_no_region():
    _, state = opened({"r": 4}, fixed={"r": 1}, models="BFW", plain=True)
    state.r = 4
    assert re.search(r"Loss −\S+, but the fit held r", words(fit_by_hand(state)))
