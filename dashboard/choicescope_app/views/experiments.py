"""The two experiments: what they are, and their trials played at the present settings."""

from dataclasses import replace
from functools import partial

import numpy as np
import panel as pn

from choicescope.criterion.models import FULL_MODEL, MODELS
from choicescope.criterion.simulate import to_letters
from choicescope.parameters import number
from choicescope_app.markup import help_tip, html
from choicescope_app.plots import experiments as pictures
from choicescope_app.state import State
from choicescope_app.views.accumulator import simulated
from choicescope_app.views.criterion import chosen_history, shown_models
from choicescope_app.widgets.film import Film, Frame
from choicescope_app.widgets.layout import box

# Nothing is on the screen during retrieval, so it passes faster.
RETRIEVAL_FRAMES = 5


def experiments(state: State) -> pn.Column:
    rings = Film(
        partial(ring_frame, state),
        subject="the ring task",
        title=_title(
            "Is the ring small or large?",
            "Rings S, M and L come one at a time, and the plots put them at −1, 0 and 1. The only "
            "answers are “small” and “large”. The criterion, dashed, follows recent rings, so "
            "after large ones the next seems smaller. Both ring and criterion are noisy, so "
            "p(L), the chance of “large”, is never quite 0 or 1.",
        ),
        about="Each ring (S, M or L) is judged against a criterion, dashed. In the Bayesian "
        "models, memory of the last rings pulls it away from a long-term prior.",
        still=pictures.three_rings(MODELS[FULL_MODEL].colour),
    )
    cued = Film(
        partial(cued_frame, state),
        subject="the cued task",
        title=_title(
            "Which image is shown more?",
            "A cue says which of two images is likely. Memory starts to add evidence at once. "
            "Then frames of both images flicker, and vision adds its own. Whichever has been more "
            "consistent counts for more, and the choice is made when the sum passes a dashed "
            "threshold.",
        ),
        about="A cue predicts one of two images, and then both flicker. Evidence from memory "
        "and from vision adds up, each weighed by its precision, until it decides.",
        still=pictures.cue_and_frames(),
    )
    return box("experiments", rings, cued)


def _title(question: str, explanation: str) -> str:
    return html("<b>{}</b>{}", question, help_tip(explanation))


def ring_frame(state: State, take: int, index: int) -> Frame | None:
    """Three frames to a trial: the criterion moves, the ring appears, and the choice follows."""
    history, (trial, phase) = chosen_history(state), divmod(index, 3)
    if trial >= len(history.stimulus):
        return None
    shown = shown_models(state)
    model = shown[-1] if shown and FULL_MODEL not in state.models else MODELS[FULL_MODEL]
    prediction = model.predict(history, {p.name: getattr(state, p.name) for p in model.parameters})
    ring, p_large = history.stimulus[trial], prediction.p_large[trial]
    was, now = np.nan_to_num(prediction.criterion[[max(trial - 1, 0), trial]])
    draw = partial(pictures.ring_trial, history.stimulus[:trial], colour=model.colour)

    words = f"Trial {trial + 1}. {model.name}’s criterion is at {number(round(now, 2))}."
    if trial == 0:
        words = f"Trial 1. {model.name} remembers nothing yet, and will guess."
    if phase == 0:
        return Frame(draw(None, (was, now) if trial else None), words, beats=2)
    criterion = (now, now) if trial else None
    words += f" The ring is {to_letters(history.stimulus)[trial]}, so p(L) = {p_large:.2f}."
    if phase == 1:
        return Frame(draw(ring, criterion), words, beats=2)
    choice = "large" if np.random.default_rng([take, trial]).random() < p_large else "small"
    unlikely = p_large < 0.5 if choice == "large" else p_large > 0.5
    verb = "Noise makes it say" if unlikely else "It says"
    words = html("{} {} <b>“{}”</b>.", words, verb, choice)
    return Frame(draw(ring, criterion, choice=choice), words, beats=3)


def cued_frame(state: State, take: int, index: int) -> Frame | None:
    """One of the trials in the plot: the cue, retrieval, and then a frame for each step."""
    settings = state.accumulator
    paths, _ = simulated(settings, state.seed)
    trial, onset = take % len(paths.choice), paths.onset
    last = paths.decision_sample[trial] or settings.steps - onset
    frame = index - RETRIEVAL_FRAMES
    if frame > last:
        return None
    step = onset + frame if frame > 0 else round(onset * index / RETRIEVAL_FRAMES)
    heights = paths.dv[:step, trial] / max(settings.threshold, 0.1)
    draw = partial(pictures.cued_trial, settings.cue, heights, onset + last)
    cued, other = pictures.IMAGES
    if frame <= 0:
        words = f"The cue says {cued}, and is right {settings.cue:.0%} of the time."
        if index == 0:
            return Frame(draw(), words, beats=4)
        return Frame(draw(), f"{words} Memory adds evidence before anything is seen.")

    # The screen shows the frames as they are, whatever the observer's gain makes of them.
    p_cued = replace(settings, visual_gain=1).p_vision
    image = cued if paths.vision.noise.uniform[frame - 1, trial] < p_cued else other
    correct = cued if settings.congruent else other
    words = f"A frame shows the {correct} {settings.coherence:.0%} of the time."
    if frame < last:
        return Frame(draw(image, frame), f"{words} Vision and memory both add evidence.")
    if not paths.choice[trial]:
        return Frame(draw(image, frame), f"{words} The trial ends undecided.", beats=8)
    choice = cued if paths.choice[trial] > 0 else other
    outcome = "right" if choice == correct else "wrong"
    said = "{} At frame {} the observer says <b>“{}”</b>, which is {}."
    return Frame(draw(image, frame, choice), html(said, words, frame, choice, outcome), beats=8)
