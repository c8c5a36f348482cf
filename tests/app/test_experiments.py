"""The two experiments play the models' own numbers, and each slider does what its help says."""

import re
from itertools import count, takewhile

import numpy as np
import pytest
from scipy.stats import norm

from choicescope.accumulator.simulate import simulate
from choicescope.accumulator.summary import summarise
from choicescope.criterion.models import MODELS
from choicescope_app.state import DESIGN_PARAMETERS, PARAMETERS, State
from choicescope_app.views.experiments import cued_frame, ring_frame
from choicescope_app.widgets.inputs import typed


def film(draw, state, take=0):
    return list(takewhile(bool, (draw(state, take, index) for index in count())))


def test_the_rings_follow_the_settings():
    state = State(sequence="own", own="LSM", models=["BLW"], sigma_stm=1, sigma_ltc=2)
    frames = film(ring_frame, state)
    assert len(frames) == 9 and "criterion" not in frames[1].drawing
    # Memory's share is 4 / (4 + 1), of a last ring that was L.
    p_large = norm.cdf(-1.8 / np.sqrt(1.8))
    assert f"BLW’s criterion is at 0.8. The ring is S, so p(L) = {p_large:.2f}." in frames[4].words
    assert 'from="23.6" to="12.4"' in frames[6].drawing
    said = ["“large”" in ring_frame(state, take, 5).words for take in range(300)]
    assert np.mean(said) == pytest.approx(p_large, abs=0.05)


def test_a_cued_trial_shows_its_frames_and_ends_as_the_simulation_does():
    state, trees = State(congruent=False, coherence=0.8, cue=0.7), []
    paths = simulate(state.accumulator)
    assert {1, -1} <= set(paths.choice[:8])
    for take in range(8):
        frames = film(cued_frame, state, take)
        seen = [f.drawing for f in frames if re.search(r">frame \d", f.drawing)]
        assert len(seen) == (paths.decision_sample[take] or 100)
        ending = {
            1: "“house”</b>, which is wrong",
            -1: "“tree”</b>, which is right",
            0: "undecided",
        }
        assert ending[paths.choice[take]] in frames[-1].words
        # One tree always marks its threshold.
        trees += [drawing.count("M0-13") - 1 for drawing in seen]
    assert np.mean(trees) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_parameter_has_help_and_plays_at_its_limits(name):
    p = PARAMETERS[name]
    assert p.help.endswith(".") and ". " not in p.help
    owner = [model.name for model in MODELS.values() if p in model.parameters][-1:]
    for value in p.low, p.high:
        state = State(models=owner, **{name: value})
        for frame in filter(None, (ring_frame(state, 0, 14), cued_frame(state, 0, 6))):
            assert not re.search(r"\b(nan|inf)\b", frame.drawing + frame.words)


def test_the_five_sliders_do_what_their_help_says():
    def rings(**settings):
        state = State(**settings)
        people = state.observed
        each = MODELS["BFW"].predict(people.history, state.criterion_values)
        lags = people.diagnostics.part_correlations(each.p_large)
        return np.nanstd(each.criterion), np.abs(each.p_large - 0.5).mean(), lags

    def cued(**settings):
        return summarise(simulate(State(**settings).accumulator))

    swing, sureness, lags = rings()
    assert rings(sigma_stm=2)[0] < swing and rings(sigma_stm=2)[1] < sureness
    assert rings(sigma_ltc=3)[0] > swing and rings(sigma_ltc=3)[2][0] < lags[0] < 0
    assert np.ptp(rings(r=1)[2][:4]) < 0.02
    assert rings(r=9)[2][0] < lags[0] and rings(r=9)[2][1] > lags[1]
    assert rings(r=0.5)[2].argmin() > 0
    assert cued(coherence=0.5).p_cued > 5 * cued(coherence=0.5).p_other
    assert cued(cue=0.8).mean_dv[24] > cued().mean_dv[24]
    assert cued(cue=0.8).mean_decision_sample < cued().mean_decision_sample
    assert cued(cue=0.8, congruent=False).p_other < cued(congruent=False).p_other
    assert cued(coherence=0.8).mean_dv[-1] > cued().mean_dv[-1]
    assert cued(coherence=0.8, congruent=False).mean_dv[-1] < cued(congruent=False).mean_dv[-1]


def test_typed_values():
    r, mean, length = PARAMETERS["r"], PARAMETERS["mu_0"], DESIGN_PARAMETERS["run_length"]
    assert [typed(w, r) for w in (" 2.5 ", "2,5", "∞", "Inf")] == [2.5, 2.5, np.inf, np.inf]
    assert [typed(w, PARAMETERS["cue"]) for w in ("80%", "57,5 % ")] == [0.8, 0.575]
    assert (typed("−1", mean), typed("1234", length)) == (-1, 1234)
    for written, p in ("-1", r), ("nan", r), ("two", r), ("2,000", length), ("2.5", length):
        with pytest.raises(ValueError):
            typed(written, p)
