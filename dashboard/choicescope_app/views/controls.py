"""The groups of controls that several pages have in their sidebars."""

import panel as pn

from choicescope.accumulator.settings import COHERENCE, CUE
from choicescope.criterion.memory import LEAK, SIGMA_LTC, SIGMA_STM
from choicescope.criterion.model import TERMS
from choicescope.criterion.models import MODELS
from choicescope.criterion.simulate import RUN_LENGTH
from choicescope.parameters import number
from choicescope.words import listed
from choicescope_app import theme
from choicescope_app.markup import help_tip, html, swatch
from choicescope_app.state import TRIAL, State
from choicescope_app.views import only_if
from choicescope_app.views.criterion import SEQUENCE, shown_history, shown_trial
from choicescope_app.widgets.inputs import Options, Slider, congruence_switch
from choicescope_app.widgets.layout import Text, button, heading, row, stack

MILLISECONDS_PER_TRIAL = 700
SEQUENCE_TIP = str(
    help_tip(
        "The order of the sizes in a run. An m-sequence looks random, but is balanced: its 26 "
        "trials hold each succession of three sizes once, except MMM. Blocks repeat one size, and "
        "a drift changes it slowly."
    )
)


def criterion_sliders(state: State) -> pn.Column:
    """The thesis's three sliders, and those of any other model that is shown."""
    title, group = heading("Across trials"), stack()
    sliders: dict[str, Slider] = {}

    def arrange() -> None:
        shown = (p for name in state.models for p in MODELS[name].parameters)
        wanted = {p.name: p for p in (SIGMA_STM, SIGMA_LTC, LEAK, *shown)}
        sliders.update(
            {name: Slider(state, p) for name, p in wanted.items() if name not in sliders}
        )
        objects = [title, *(sliders[name] for name in wanted)]
        if objects != group.objects:
            group.objects = objects

    state.follow(["models"], arrange)
    return group


def accumulator_sliders(state: State) -> pn.Column:
    sliders = Slider(state, CUE), Slider(state, COHERENCE)
    return stack(heading("Within a trial"), *sliders, congruence_switch(state))


def models_heading(words: str) -> Text:
    tip = help_tip(
        "The criterion is the size that divides “small” from “large”. SC keeps it still, and NBFW "
        "puts it at the mean of the remembered rings. The Bayesian models weigh that memory "
        "against a long-term prior, each by its precision: BLW remembers one ring, BFW nine, and "
        "BMBU seven that blur with age. In ATT, memory draws what is seen instead."
    )
    return Text(html('<div class="explained"><h2>{}</h2>{}</div>', words, tip))


def people_key(state: State) -> Text:
    """Whose points the plots show."""
    key = Text(css_classes=["key"])

    def describe() -> None:
        observed = state.observed
        group = observed.choice is None
        detail = "mean ± SEM; data of Lee, Lee, Choe and Lee" if group else "± SE; Reset clears"
        point = swatch(theme.PEOPLE, "circle", line=False)
        key.show(html("{}<span><b>{}</b> <small>{}</small></span>", point, observed.label, detail))

    state.follow(["observed"], describe)
    return key


def fit_key(state: State) -> Text:
    """Whose fit was put on the sliders, and the terms that every curve then has."""
    key = Text(css_classes=["note"])

    def describe() -> None:
        observed = state.observed
        words = f"The sliders began at the {observed.fitted_model} fit of {observed.label}."
        if terms := [f"{TERMS[n].symbol} = {number(v, 2)}" for n, v in observed.terms.items()]:
            words += f" Every curve has its {listed(terms)}."
        key.show(words)
        key.visible = bool(observed.fitted_model)

    state.follow(["observed"], describe)
    return key


def model_switch(state: State) -> Options:
    return Options(state, "model", {name: name for name in state.param.model.objects}, "Model")


def new_noise(state: State) -> pn.Column:
    def draw() -> None:
        state.seed = (state.seed + 1) % state.param.seed.bounds[1]

    return row(button("New noise", draw))


def sequence_chooser(state: State) -> pn.Column:
    """The kinds of sequence, with a field in which to type one's own."""
    kinds = {kind: kind for kind in state.param.sequence.objects} | {"own": "your own"}
    field = pn.widgets.TextInput(
        label="Type S, M and L, then Enter",
        sizing_mode="stretch_width",
        margin=0,
        css_classes=["letters"],
    )

    def typed(*_: object) -> None:
        if field.value == state.own:
            return
        with pn.io.hold():
            try:
                state.param.update(own="".join(field.value.upper().split()), notice="")
            except ValueError:
                state.notice = f"A sequence is 2 to {RUN_LENGTH} of the letters S, M and L."

    state.follow(["own"], lambda: setattr(field, "value", state.own))
    field.param.watch(typed, "value")
    chooser = stack(
        Options(state, "sequence", kinds, "Sequence", "menu", help=SEQUENCE_TIP),
        only_if(state, ["sequence"], lambda: state.sequence == "own", field),
    )
    loaded = Text()

    def describe() -> None:
        chooser.visible = state.observed.choice is None
        loaded.visible = not chooser.visible
        words = "<small>The first trials of {}. Reset brings back the other sequences.</small>"
        loaded.show(html(words, state.observed.label))

    state.follow(["observed"], describe)
    return stack(chooser, loaded)


def trial_stepper(state: State) -> pn.Column:
    """A slider over the trials, and buttons that step and play through them."""

    def last() -> int:
        return len(shown_history(state).stimulus)

    def keep_within() -> None:
        state.trial = shown_trial(state)

    def step(by: int) -> None:
        state.trial = min(max(state.trial + by, 1), last())

    def advance() -> None:
        with pn.io.hold():
            step(1)
            if state.trial == last():
                stop()

    def stop(*_: object) -> None:
        timer.stop()
        player.label = "Play"

    def play() -> None:
        if timer.running:
            stop()
            return
        if state.trial == last():
            state.trial = 1
        timer.start()
        player.label = "Pause"

    timer = pn.state.add_periodic_callback(advance, MILLISECONDS_PER_TRIAL, start=False)
    player = button("Play", play)
    state.follow(["trial", *SEQUENCE], keep_within)
    state.param.watch(stop, ["page", "criterion_tab", "lesson", "step", "jumps"])
    steps = button("Previous", lambda: step(-1)), button("Next", lambda: step(1))
    return stack(Slider(state, TRIAL), row(*steps, player))
