"""Every claim in a built-in lesson, computed from the settings in that lesson's own file."""

import re
from html import unescape
from math import hypot, inf

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import choicescope as cs
from choicescope.accumulator.simulate import precision, simulate
from choicescope.accumulator.summary import summarise, typical_precision
from choicescope.criterion.analysis.diagnostics import XPattern
from choicescope.criterion.experiment import simulate_trials
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import to_letters
from choicescope.criterion.teaching.anatomy import take_apart
from choicescope.criterion.teaching.look_alikes import apparent_effects, habitual_runs
from choicescope.criterion.teaching.observers import (
    observers_rt,
    ring_size_observers,
    ring_size_summary,
    typical_observers,
)
from choicescope.parameters import number
from choicescope_app import lessons
from choicescope_app.findings import decimal
from choicescope_app.lessons.parts import PLOTS
from choicescope_app.state import (
    PARAMETERS,
    State,
    from_query,
)
from choicescope_app.views.criterion import shown_history
from choicescope_app.widgets.inputs import stops
from choicescope_app.widgets.layout import Text

PEOPLE = ring_size_observers()
LESSONS = lessons.load()[0]
FIGURE = r"\d+\.\d+%?|\d+%"


class Reader:
    """Moves a lesson's controls, ticks off each figure in its text, and reads the screen."""

    def __init__(self, name):
        self.lesson = lesson = LESSONS[name]
        words = re.sub("<[^>]+>", "", " ".join(lesson.text.values()).replace("<sub>", "_"))
        self.text = self.unchecked = " ".join(words.split())
        self.answer = lesson.answers[lesson.right - 1]
        self.visited = []

    def says(self, claim):
        assert claim in self.text
        self.unchecked = self.unchecked.replace(claim, "")

    def state(self, **moves):
        assert set(moves) <= set(self.lesson.controls)
        assert all(v in stops(PARAMETERS[name]) for name, v in moves.items() if name in PARAMETERS)
        if moves not in self.visited:
            self.visited.append(moves)
        return State(**self.lesson.settings | moves)

    def seen(self, visited):
        """The figures written in the plots, their readouts and the sliders, at any of the moves."""
        views, written = [PLOTS[name]() for name in self.lesson.plots], []
        for moves in visited:
            state = self.state(**moves)
            written += [number(getattr(state, n)) for n in self.lesson.controls if n in PARAMETERS]
            for view in views:
                view.draw(state)
                written += [re.sub("<[^>]+>", " ", t.content) for t in view.layout.select(Text)]
                for renderer in (r for plot in view.plots for r in plot.figure.renderers):
                    written += map(str, renderer.data_source.data.get("text", []))
        return set(re.findall(FIGURE, " ".join(written)))

    def trial(self, **moves):
        state = self.state(**moves)
        model, values = MODELS[state.model], state.criterion_values
        return take_apart(model, shown_history(state), values, state.trial - 1)

    def prediction(self, model="BFW", **moves):
        return MODELS[model].predict(PEOPLE.history, self.state(**moves).criterion_values)

    def lags(self, model="BFW", **moves):
        return PEOPLE.diagnostics.part_correlations(self.prediction(model, **moves).p_large)

    def paths(self, **moves):
        state = self.state(**moves)
        return simulate(state.accumulator, seed=state.seed)


def two(value):
    return decimal(value, 2)


def repulsion(reader):
    rings = to_letters(shown_history(reader.state()).stimulus)
    assert (reader.state().trial, rings[1:5], rings[5:9]) == (5, "LLLM", "SSSM")
    still, drawn = reader.trial(), reader.trial(sigma_ltc=1)
    assert still.criterion.mean == pytest.approx(0)
    assert drawn.prior.mean < drawn.criterion.mean < drawn.memory.mean
    assert drawn.measurement == still.measurement
    assert drawn.p_large < still.p_large and "less often" in reader.answer
    reader.says(f"“large”, is {two(still.p_large)}")
    reader.says(f"pull it up to {two(drawn.criterion.mean)}")
    reader.says(f"drops to {two(drawn.p_large)}")
    reader.says(f"rises to {two(reader.trial(sigma_ltc=1, trial=9).p_large)}")


def leak(reader):
    assert reader.trial().weights == pytest.approx([1 / 9] * 9)
    weights = reader.trial(r=2).weights
    assert weights[:-1] == pytest.approx(2 * weights[1:]) and weights.sum() == pytest.approx(1)
    flat, steep, people = reader.lags(), reader.lags(r=inf), PEOPLE.part_correlations
    assert steep[0] < people[0] < flat[0] < 0 and "grows" in reader.answer
    assert abs(steep[1]) < 0.01
    reader.says(f"grows from {two(flat[0])} to {two(steep[0])}")
    reader.says(f"{two(people[0])} at lag 1, and still {two(people[1])} at lag 2")
    best = min(stops(PARAMETERS["r"]), key=lambda r: np.sum((reader.lags(r=r) - people) ** 2))
    reader.visited = [{}, {"r": inf}, {"r": best}]
    reader.says(f"an r near {best:g} comes closest")


def relativists(reader):
    lag_one = np.sort(np.array(ring_size_summary()["each"]["part_correlations"])[:, 0])
    reader.says(f"Split {len(lag_one)} observers")
    reader.says(f"average {two(lag_one[:9].mean())} at lag 1")
    reader.says(f"the absolutists {two(lag_one[9:].mean())}")
    sharp, vague = reader.lags(sigma_ltc=0.5)[0], reader.lags(sigma_ltc=inf)[0]
    assert vague < sharp < 0 and "vague" in reader.answer
    reader.says(f"at σ_LTC = 0.5, lag 1 is only {two(sharp)}")
    reader.says(f"at ∞, lag 1 is {two(vague)}")
    median = {group: values["sigma_ltc"] for group, values in typical_observers().items()}
    assert median["absolutists"] < median["relativists"] == inf


def nesting(reader):
    def same(model, **moves):
        own, other = (reader.prediction(name, **moves).criterion for name in ("BFW", model))
        return np.allclose(own, other, equal_nan=True)

    edges = {"NBFW": {"sigma_ltc": inf}, "BLW": {"r": inf}, "SC": {"sigma_ltc": 0}}
    assert all(same(model, **moves) and not same(model) for model, moves in edges.items())
    assert [model for model in edges if same(model, sigma_ltc=inf)] == ["NBFW"]
    assert reader.answer.startswith("NBFW")
    for model in edges:
        (subject,) = cs.fit(simulate_trials(model)).subjects.values()
        best = {name: fit.log_likelihood for name, fit in subject.fits.items()}
        assert best["BFW"] >= best[model] - 1e-6


def two_noises(reader):
    start, swap = reader.state(), {"sigma_stm": 1.2, "sigma_ltc": 0.5}
    assert from_query(start.pinned)[0] | {"pinned": start.pinned} == reader.lesson.settings
    reader.says(f"sharp eyes (σ_stm = {start.sigma_stm})")
    reader.says(f"unsteady criterion (σ_LTC = {start.sigma_ltc})")
    reader.says(f"Set σ_stm to {start.sigma_ltc}")
    first = reader.prediction("SC").p_large
    assert reader.prediction("SC", sigma_stm=1.2).p_large != pytest.approx(first, abs=0.01)
    assert reader.prediction("SC", **swap).p_large == pytest.approx(first)
    assert "alike" in reader.answer
    reader.says(f"√(0.5² + 1.2²) = {two(hypot(start.sigma_stm, start.sigma_ltc))}")
    assert reader.trial().measurement.mean == 1 != reader.trial(**swap).measurement.sd
    reader.says(f"probability {two(reader.trial(**swap).p_large)}")
    assert [parameter.symbol for parameter in MODELS["SC"].reported] == ["σ_total"]


def x_pattern(reader):
    def pattern(**moves):
        prediction = reader.prediction(**moves)
        return XPattern(PEOPLE.history, prediction).means(prediction.uncertainty)[[0, 2]]

    trial = reader.trial()
    assert [trial.measurement.mean, *trial.remembered[:3]] == [1] * 4
    assert np.ptp(pattern()) < 1e-9
    small, large = pattern(sigma_ltc=1)
    assert large[2] > small[2] and large[0] < small[0] and reader.answer == "L"
    reader.says(f"{two(large[2])} for L and {two(small[2])} for S")
    moving = reader.prediction(sigma_ltc=1)
    assert XPattern(PEOPLE.history, moving).means(moving.uncertainty)[1].argmax() == 1
    small, medium, large = observers_rt()[0]
    assert large[2] > small[2] and large[0] < small[0] and medium.argmax() != 1


def attraction(reader):
    assert reader.lags("ATT")[0] == pytest.approx(0, abs=0.01)
    reader.says("pull a to 0.5")
    drawn, history = reader.prediction("ATT", a=0.5), PEOPLE.history
    m_after_l = (history.stimulus == 0) & (history.back[0] == 1)
    assert reader.prediction().p_large[m_after_l].mean() < 0.5 < drawn.p_large[m_after_l].mean()
    assert "more often" in reader.answer
    lag_one = reader.lags("ATT", a=0.5)[0], reader.lags()[0]
    reader.says("ATT gives {} where BFW gives {}".format(*map(two, lag_one)))
    assert (drawn.criterion * reader.prediction().criterion)[history.scorable].max() <= 0
    assert all(reader.lags(sigma_ltc=s)[0] < 0.01 for s in (0, 0.5, 1, inf))
    reader.says(f"repelled, at {two(PEOPLE.part_correlations[0])}")
    assert PEOPLE.part_correlations[0] + 4 * PEOPLE.part_correlations_error[0] < 0


def look_alikes(reader):
    def runs(**moves):
        state = reader.state(**moves)
        return habitual_runs(state.repetition, state.drift_sd)

    assert apparent_effects(runs()) == pytest.approx([0, 0, 0], abs=0.005)
    reader.says("pull to −0.5")
    alternator, drifter = runs(repetition=-0.5), runs(drift_sd=1)
    alone, *others = apparent_effects(alternator)
    assert alone < 0 and others == pytest.approx([0, 0], abs=0.005) and "repels" in reader.answer
    # The choice after an L, worked out from the chance that the L was called large.
    called, again = norm.cdf([0.5, 1.5]).mean(), norm.cdf(np.array([-1, 0, 1]) - 0.5).mean()
    assert alone == pytest.approx((2 * called - 1) * (again - 0.5), abs=0.005)
    reader.says(f"lower p(L) by {two(-alone)}")
    alone, with_choice, with_both = apparent_effects(drifter)
    assert with_choice < 0 and (alone, with_both) == pytest.approx((0, 0), abs=0.005)
    reader.says(f"second analysis, by {two(-with_choice)}")
    said_large = drifter.choice[:-1] > 0
    after = [drifter.criterion[1:][said_large & (drifter.stimulus[:-1] == s)] for s in (-1, 1)]
    assert after[0].mean() < after[1].mean()

    # The Fit page's own regression is told neither habit, and finds each.
    def fitted(observer):
        stimulus, choice = (each.T[:30].ravel() for each in (observer.stimulus, observer.choice))
        table = {"run": np.arange(3000) // 100, "stimulus": stimulus, "choice": 1 * (choice > 0)}
        (subject,) = cs.fit(cs.read_trials(pd.DataFrame(table)), "SC").subjects.values()
        return subject.effects

    effects = fitted(alternator)
    assert (effects.stimulus.finding, effects.choice.finding) == ("none", "alternation")
    assert not effects.drift
    effects = fitted(drifter)
    assert (effects.stimulus.finding, effects.choice.finding) == ("none", "none") and effects.drift


def useless_vision(reader):
    clear, noise = reader.paths(), reader.paths(coherence=0.5)
    reader.says("Lower it to 0.5")
    assert (clear.memory_precision == noise.memory_precision).all()
    before, after = (typical_precision(p.vision_precision)[-1] for p in (clear, noise))
    reader.says(f"ends at {two(after)} in place of {two(before)}")
    before, weight = (summarise(paths).mean_memory_weight for paths in (clear, noise))
    assert weight[-1] > before[-1] and "rises" in reader.answer
    reader.says(f"ends at {two(weight[-1])} in place of {two(before[-1])}")
    assert precision(np.linspace(0, 1, 101)).min() == 1

    onset = noise.onset
    # The dip is all in the trials whose first samples agree.
    first = noise.vision.samples[:3] > 0
    agree = first.all(axis=0) | ~first.any(axis=0)
    assert weight[onset + 2] < weight[onset - 1] < noise.memory_weight[onset + 2, ~agree].mean()


def misleading_cue(reader):
    empty, misled = summarise(reader.paths()), summarise(reader.paths(cue=0.8))
    assert not reader.state().congruent
    reader.says(f"says nothing (c = {reader.state().cue})")
    reader.says("strong cue, c = 0.8")
    reader.says("Raise c to 0.8")
    reader.says(f"target on {empty.p_correct:.0%} of trials")
    reader.says(f"found on {misled.p_correct:.0%} of trials")
    assert misled.p_correct < 0.05 and "Hardly" in reader.answer
    reader.says(f"{misled.p_early:.0%} of trials are past")
    paths = reader.paths(cue=0.8)
    assert paths.memory.samples.mean() > -paths.vision.samples.mean() > 0
    fast, slow = (summarise(reader.paths(cue=c, congruent=True)) for c in (0.8, 0.5))
    steps = fast.mean_decision_sample, slow.mean_decision_sample
    reader.says("takes {} steps, against {}".format(*map(number, steps)))


def elapsed_time(reader):
    hasty, patient = reader.paths(), reader.paths(threshold=20)
    assert (hasty.settings.coherence, hasty.settings.carry_over) == (0.5, 0)
    assert (hasty.memory_weight == patient.memory_weight).all()
    steps = [round(summarise(paths).mean_decision_sample) for paths in (hasty, patient)]
    rows = hasty.onset + np.array(steps) - 1
    early, late = typical_precision(hasty.vision_precision)[rows]
    reader.says(f"at step {steps[0]} vision’s precision still seems to be {two(early)}")
    reader.says(f"By step {steps[1]} vision is exposed as noise, at {two(late)}")
    weight = summarise(hasty).mean_memory_weight
    first, last = weight[rows]
    assert first < 0.5 < last and reader.answer == "More"
    assert weight[hasty.onset] == pytest.approx(last, abs=0.01)
    reader.says(f"the weight is {two(first)}")
    reader.says(f"climbed back to {two(last)}")
    assert weight[hasty.onset + 14] - first > 0.8 * (last - first)

    def at_decision(paths):
        (decided,) = np.nonzero(paths.decision_sample)
        return paths.memory_weight[paths.onset + paths.decision_sample[decided] - 1, decided].mean()

    # It holds trial by trial too, and not only for the mean curve.
    assert at_decision(hasty) < at_decision(reader.paths(threshold=5)) < at_decision(patient)


def expected_view(reader):
    start = reader.state()
    assert from_query(start.pinned)[0] | {"pinned": start.pinned} == reader.lesson.settings
    assert start.anticipated_coherence == 0.5
    reader.says("h₀ to 0.95")
    murky, clear = reader.paths(), reader.paths(anticipated_coherence=0.95)
    assert (murky.memory.samples == clear.memory.samples).all()
    assert (murky.vision.samples == clear.vision.samples).all()
    onset, both = murky.onset, (murky, clear)
    weights = [paths.memory_weight[onset - 1].mean() for paths in both]
    gathered = [paths.dv[onset - 1].mean() for paths in both]
    assert gathered[1] < gathered[0] and reader.answer == "Less."
    reader.says("falls from {} to {}".format(*map(two, weights)))
    reader.says("gathered from {} to {}".format(*map(two, gathered)))
    assert (murky.memory_weight[onset:] == clear.memory_weight[onset:]).all()
    reader.says(f"ends at {two(clear.memory_weight[-1].mean())} either way")


@pytest.mark.parametrize("name", LESSONS)
def test_each_claim_holds_and_each_figure_is_checked_and_on_screen(name):
    reader = Reader(name)
    globals()[name.replace("-", "_")](reader)
    assert re.findall(FIGURE, reader.unchecked) == []
    assert set(re.findall(FIGURE, reader.text)) - reader.seen(reader.visited) == set()
    explanation = str(reader.lesson.text["explain"])
    setter = r'<button class="setter" value="(.*?)">(.*?)</button>'
    assert re.findall(FIGURE, re.sub(setter, "", explanation, flags=re.DOTALL)) == []
    for query, words in re.findall(setter, explanation, flags=re.DOTALL):
        assert set(re.findall(FIGURE, words)) <= reader.seen([from_query(unescape(query))[0]])
