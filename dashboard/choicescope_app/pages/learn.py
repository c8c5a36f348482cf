"""The Learn page: a list of lessons, and each lesson beside its live plots."""

from collections.abc import Mapping
from typing import Any

import panel as pn
from markupsafe import Markup

from choicescope.criterion.teaching.observers import ring_size_observers
from choicescope_app import lessons, theme
from choicescope_app.lessons import Lesson
from choicescope_app.lessons.parts import ALSO_SETS, CONTROLS, PLOTS, WITH_MODELS, WITH_PEOPLE
from choicescope_app.markup import html, model_name, swatch
from choicescope_app.state import MODEL_DEFAULTS, State, from_query
from choicescope_app.views import arranged, criterion, ghost_key, keep_live, one_of, only_if
from choicescope_app.widgets.inputs import Options
from choicescope_app.widgets.layout import Text, box, button, row, stack

START = MODEL_DEFAULTS | {"pinned": None}
STEPS = {"predict": "1  Predict", "try": "2  Try", "explain": "3  Explain"}
SETTER_HINT = html('<p class="note">Click what is blue to see it in the plots.</p>')
CONTENTS = """<div class="contents">
<h3>Two ways in which the past shapes a choice</h3>
<p>Across trials, what you have just seen moves your criterion for “large”. Within a trial, what
you remember adds to what you see. In each lesson you predict, try, and then read why.</p>
<ol>{}</ol>{}
<button value="" class="observer"><b>Be the observer</b>
<small>Do the ring task yourself, and see how the past sways your own choices.</small></button>
</div>"""


def page(state: State) -> pn.Column:
    found, problems = lessons.load()

    def build(name: str) -> Any:
        return _lesson(state, found, name) if name in found else _contents(state, found, problems)

    _give_back_settings(state, found)
    _hold_settings(state, found)
    return one_of(state, "lesson", build, "slot")


def _give_back_settings(state: State, found: Mapping[str, Lesson]) -> None:
    """Whoever leaves a lesson gets back what they had before it, such as a planned experiment."""
    fresh = START | {"observed": ring_size_observers()}
    before = {name: getattr(state, name) for name in fresh}
    if state.lesson in found:
        # A link into a lesson holds the lesson's settings, which were never the visitor's.
        own = _settings(found[state.lesson], state.step, state.tried)
        before |= {name: START[name] for name in START if before[name] == own[name]}
    inside, jumps = False, state.jumps

    def settle() -> None:
        nonlocal before, inside, jumps
        was_inside, inside = inside, state.page == "learn" and state.lesson in found
        jumped, jumps = jumps != state.jumps, state.jumps
        if inside:
            if jumped and not state.tried:  # Reset
                before = fresh
        elif was_inside and not jumped:  # Back and presets bring their own settings.
            state.param.update(before)
        else:
            before = {name: getattr(state, name) for name in fresh}

    state.follow(["page", "lesson", "jumps", *fresh], settle)


def _hold_settings(state: State, found: Mapping[str, Lesson]) -> None:
    """A lesson in sight has its own settings, but for those that the reader has set in it."""
    in_sight = False

    def settle() -> None:
        nonlocal in_sight
        arriving, in_sight = not in_sight, state.page == "learn"
        if state.lesson and state.lesson not in found:
            refusal = f"There is no lesson “{state.lesson[:30]}” here, so the list is shown."
            state.param.update(lesson="", notice=f"{state.notice} {refusal}".strip())
        elif state.lesson and in_sight:
            if not arriving:
                state.tried = {name: getattr(state, name) for name in START}
            if arriving or state.step == "predict":
                state.tried = _settings(found[state.lesson], state.step, state.tried)
                state.param.update(state.tried, observed=ring_size_observers())

    state.follow(["page", "lesson", "step", *START], settle)


def _settings(lesson: Lesson, step: str, tried: Mapping[str, Any]) -> dict[str, Any]:
    """The lesson's settings, with those of ``tried`` that a reader can set at this step."""
    settings = START | lesson.settings
    if step == "predict":
        settings["pinned"] = tried.get("pinned") or settings["pinned"]
    else:
        parts = {*lesson.controls, *lesson.plots}
        free = parts.union({"pinned"}, *(ALSO_SETS.get(part, ()) for part in parts))
        settings |= {name: tried[name] for name in START if name in free and name in tried}
    return settings | {"trial": criterion.shown_trial(State(**settings))}


def _open(state: State, name: str) -> None:
    state.param.update(lesson=name, step="predict", answer=0, pinned=None)


def _contents(state: State, found: Mapping[str, Lesson], problems: list[str]) -> Text:
    def act(_: str, place: str) -> None:
        if place:
            _open(state, list(found)[int(place)])
        else:
            state.page = "task"

    entry = '<li><button value="{}"><span>{}</span><b>{}</b></button></li>'
    entries = (html(entry, i, i + 1, lesson.title) for i, lesson in enumerate(found.values()))
    warnings = (html('<p class="problem">{}</p>', problem) for problem in problems)
    return Text(html(CONTENTS, Markup().join(entries), Markup().join(warnings)), act)


def _lesson(state: State, found: Mapping[str, Lesson], name: str) -> pn.Column:
    lesson, names = found[name], list(found)
    following = [*names, ""][names.index(name) + 1]
    shown, plots = arranged(
        [PLOTS[plot]() for plot in lesson.plots], columns=1 if len(lesson.plots) < 3 else 2
    )
    keep_live(
        state, shown, lambda _: state.page == "learn" and state.lesson == name, ("page", "lesson")
    )

    def go_on() -> None:
        if state.lesson != name:
            return
        if state.step == "explain":
            _open(state, following)
        else:
            state.step = "try" if state.step == "predict" else "explain"

    def tell() -> None:
        if state.lesson == name:
            text = lesson.text[state.step]
            hint = SETTER_HINT if "<button" in text else ""
            words.show(html("{}{}{}", _prediction(state, lesson), text, hint))
            last = "Next lesson" if following else "Finish"
            onward.label = {"predict": "Try it", "try": "Explain"}.get(state.step, last)

    def set_controls(_: str, query: str) -> None:
        if state.lesson == name:
            state.param.update(_settings(lesson, "try", from_query(query)[0]), pinned=state.pinned)

    words, onward = Text("", set_controls, css_classes=["prose"]), button("", go_on, primary=True)
    state.follow(["lesson", "step", "answer"], tell)
    labels = {i: html("<span>{}</span>", answer) for i, answer in enumerate(lesson.answers, 1)}
    answers = Options(state, "answer", labels, "Your prediction", "list answers")
    controls = stack(*(CONTROLS[control](state) for control in lesson.controls))
    title = html(
        "<h2>Lesson {} of {}</h2><h3>{}</h3>", names.index(name) + 1, len(names), lesson.title
    )
    sidebar = box(
        "sidebar reading",
        stack(Text(title), Options(state, "step", STEPS, "Step", "tabs")),
        words,
        only_if(state, ["step"], lambda: state.step == "predict", answers),
        only_if(state, ["step"], lambda: state.step != "predict", controls),
        row(onward, button("All lessons", lambda: _open(state, ""))),
    )
    return box(
        "page live lesson",
        sidebar,
        box("content", plots, ghost_key(state, shown), _key(state, lesson)),
    )


def _prediction(state: State, lesson: Lesson) -> Markup:
    """The reader's answer, and at the end the right one."""
    answer = dict(enumerate(lesson.answers, 1)).get(state.answer)
    if state.step == "explain":
        otherwise = "You predicted otherwise. The answer:" if answer else "The answer:"
        lead = "You were right:" if state.answer == lesson.right else otherwise
        answer = lesson.answers[lesson.right - 1]
    elif state.step == "try" and answer:
        lead = "You predicted:"
    else:
        return Markup()
    return html('<p class="verdict"><b>{}</b> {}</p>', lead, answer)


def _key(state: State, lesson: Lesson) -> Text:
    key = Text(css_classes=["caption"])

    def describe() -> None:
        entries = []
        if WITH_MODELS & set(lesson.plots):
            shown = criterion.shown_models(state)
            entries += [html("{} {}", model_name(model), model.description) for model in shown]
        if WITH_PEOPLE & set(lesson.plots):
            point = swatch(theme.PEOPLE, "circle", line=False)
            entries.append(html('<span class="people">{}</span>{}', point, state.observed.label))
        spans = Markup().join(html("<span>{}</span>", entry) for entry in entries)
        key.show(html('<div class="legend">{}</div>', spans))

    state.follow(["models", "observed"], describe)
    return key
