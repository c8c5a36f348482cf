"""The accumulator's simulator, against a plain loop and an independent implementation."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from choicescope.accumulator.settings import Settings
from choicescope.accumulator.simulate import EqualWeights, simulate
from choicescope.accumulator.summary import summarise, sweep
from choicescope.errors import InputError


def precision(p):
    p = min(max(p, 1e-10), 1 - 1e-10)
    return -1 / (p * math.log2(p) + (1 - p) * math.log2(1 - p))


def step_by_step(s, memory_noise, vision_noise):
    """One trial's trace, choice and decision sample."""
    c = min(0.5 + s.memory_gain * (s.cue - 0.5), 1)
    h = 0.5 + s.visual_gain * (s.coherence - 0.5) * (1 if s.congruent else -1)
    remembered = [(1 if u < c else -1) + z for u, z in memory_noise]
    seen = [(1 if u < h else -1) + z for u, z in vision_noise]
    dv, trace, decision = 0, [], None
    for t, sample in enumerate(remembered):
        frame = t - s.retrieval_steps
        memory = precision(sum(x > 0 for x in remembered[: t + 1]) / (t + 1) if t else c)
        if frame > 0:
            vision = precision(sum(x > 0 for x in seen[: frame + 1]) / (frame + 1))
        else:
            vision = precision(0.65 if frame == 0 else s.anticipated_coherence)
        w = memory / (memory + vision)
        if frame == 0:
            dv *= s.carry_over
        dv += w * sample + ((1 - w) * seen[frame] if frame >= 0 else 0)
        trace.append(dv)
        if frame >= 0 and not decision and abs(dv) > s.threshold:
            decision = (np.sign(dv), frame + 1)
    return trace, decision or (0, 0)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        Settings(cue=0.8, coherence=0.8, congruent=False, carry_over=0, threshold=14),
        Settings(retrieval_steps=1, anticipated_coherence=0.5, memory_gain=0.3, carry_over=0.4),
        Settings(visual_gain=0.4),
        Settings(coherence=0.8, congruent=False, visual_gain=3),
        Settings(cue=0.9, coherence=1, memory_gain=2, retrieval_steps=60, threshold=0),
    ],
)
def test_paths_are_those_of_a_plain_loop(settings):
    paths = simulate(settings, trials=25, seed=3)
    memory, vision = (np.dstack(s.noise).astype(float) for s in (paths.memory, paths.vision))
    for trial in range(25):
        trace, decision = step_by_step(settings, memory[:, trial], vision[:, trial])
        assert paths.dv[:, trial] == pytest.approx(trace, abs=1e-3)
        assert (paths.choice[trial], paths.decision_sample[trial]) == decision


def test_summaries_match_the_expected_values(expected):
    trials = 20_000
    for row in pd.read_csv(expected / "accumulator.csv").to_dict("records"):
        settings = Settings(**{name: row[name] for name in ("cue", "coherence", "congruent")})
        found = summarise(simulate(settings, trials, seed=1))
        for name in ("p_cued", "p_other", "p_undecided"):
            error = math.sqrt(row[name] * (1 - row[name]) / trials)
            assert getattr(found, name) == pytest.approx(row[name], abs=4 * error + 1e-4)
        assert found.mean_decision_sample == pytest.approx(row["mean_decision_sample"], abs=0.7)
        assert found.sd_dv[-1] == pytest.approx(row["sd_dv_125"], abs=0.25)
        for name, tolerance in (("mean_dv", 0.35), ("mean_memory_weight", 0.01)):
            for column in (column for column in row if column.startswith(name)):
                step = int(column.rpartition("_")[2])
                assert getattr(found, name)[step - 1] == pytest.approx(row[column], abs=tolerance)


def test_a_third_of_strong_cues_pass_the_threshold_before_vision():
    assert summarise(simulate(Settings(cue=0.8))).p_early == pytest.approx(1 / 3, abs=0.04)
    assert summarise(simulate(Settings(cue=0.8, carry_over=0))).p_early == 0


def test_decision_times_add_up_to_the_shares():
    found = summarise(simulate(Settings(coherence=0.7, congruent=False)))
    assert found.cued_times.sum() == pytest.approx(found.p_cued)
    assert found.other_times.sum() == pytest.approx(found.p_correct)
    either = found.cued_times + found.other_times
    assert np.average(np.arange(1, 101), weights=either) == pytest.approx(
        found.mean_decision_sample
    )


def test_vision_adds_its_weighted_samples_from_its_onset():
    paths = simulate(Settings(carry_over=0.5), trials=40)
    weighted = (1 - paths.memory_weight[25:]) * paths.vision.samples
    assert not paths.vision_trace[:25].any()
    assert paths.vision_trace[25:] == pytest.approx(weighted.cumsum(axis=0), abs=1e-3)


def test_equal_weights_average_the_streams():
    paths = simulate(Settings(), trials=40)
    equal = EqualWeights(paths.settings, paths.memory, paths.vision)
    total = paths.memory.samples.sum(axis=0) + paths.vision.samples.sum(axis=0)
    assert equal.dv[-1] == pytest.approx(total / 2, abs=1e-3)


def test_a_slider_morphs_the_same_trials():
    before, after = (simulate(Settings(cue=cue)).dv[-1] for cue in (0.65, 0.66))
    assert np.corrcoef(before, after)[0, 1] > 0.95
    assert abs(np.corrcoef(before, simulate(Settings(), seed=1).dv[-1])[0, 1]) < 0.1


@pytest.mark.parametrize(
    "settings",
    [
        Settings(congruent=False, threshold=8),
        Settings(retrieval_steps=1, anticipated_coherence=0.5, memory_gain=2),
        Settings(retrieval_steps=100, carry_over=0.3, visual_gain=0),
        Settings(threshold=100, carry_over=0),
    ],
)
def test_a_sweep_is_a_simulation_per_cell(settings):
    cues, coherences = [0.5, 0.8], [0.5, 0.7, 0.95]
    grid = sweep(settings, cues, coherences)
    for i, j in np.ndindex(2, 3):
        cell = summarise(simulate(replace(settings, cue=cues[i], coherence=coherences[j]), 500))
        assert grid.p_correct[i, j] == cell.p_correct
        np.testing.assert_equal(grid.mean_decision_sample[i, j], cell.mean_decision_sample)


def test_with_no_decision_there_is_no_decision_time():
    found = summarise(simulate(Settings(cue=0.5, coherence=0.5, threshold=100)))
    assert found.p_undecided == 1
    assert math.isnan(found.mean_decision_sample)


@pytest.mark.parametrize("wrong", [{"cue": 0.4}, {"threshold": math.nan}, {"retrieval_steps": 2.5}])
def test_settings_check_themselves(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Settings(**wrong)
