"""The Plan page: would this experiment recover the parameters, and tell the models apart?"""

from functools import partial

import numpy as np
import panel as pn
import param

from choicescope.arrays import Floats, Ints
from choicescope.batch import Progress
from choicescope.criterion.analysis.recovery import SPREAD, recover
from choicescope.criterion.simulate import from_letters, sequence
from choicescope.criterion.subject import CriterionSubject
from choicescope_app.findings import Finding
from choicescope_app.findings.criterion import plan
from choicescope_app.state import CRITERION_PARAMETERS, DESIGN_PARAMETERS, State
from choicescope_app.views.controls import SEQUENCE_TIP, criterion_sliders
from choicescope_app.views.criterion import shown_models
from choicescope_app.views.settings import in_words
from choicescope_app.widgets.inputs import Options, Slider, model_list
from choicescope_app.widgets.layout import Text, heading, stack, with_sidebar
from choicescope_app.widgets.sheet import Sheet

FOLLOWS = {
    *CRITERION_PARAMETERS,
    *DESIGN_PARAMETERS,
    "models",
    "sequence",
    "own",
    "seed",
    "subject",
}


class _Design(param.Parameterized):
    own = param.Boolean(default=False, doc="Whether it is the uploaded subject's sequence")


def page(state: State) -> pn.Column:
    design, sheet = _Design(), Sheet(state, "Simulating and refitting")
    source = Options(
        design, "own", {False: "Chosen", True: "Your subject’s"}, "Design", visible=False
    )
    runs, length, observers = (Slider(state, p) for p in DESIGN_PARAMETERS.values())
    names = {name: name for name in state.param.sequence.objects}
    kinds = Options(state, "sequence", names, "Sequence", "menu", help=SEQUENCE_TIP)
    chosen, whose = stack(kinds, runs, length), Text(css_classes=["note"], visible=False)
    drawn: object = None

    def refresh(*_: object) -> None:
        nonlocal drawn
        if state.page != "plan":
            return
        source.visible = isinstance(state.subject, CriterionSubject)
        subject = state.subject.subject if design.own and source.visible else None
        chosen.visible, whose.visible = subject is None, subject is not None
        if subject:
            whose.show(f"The {len(subject.run):,} trials that subject {subject.name} saw.")
        wanted = [subject, *(getattr(state, name) for name in sorted(FOLLOWS - {"subject"}))]
        if wanted == drawn:
            return
        drawn = wanted
        if subject:
            # On the sliders, a strong stimulus is 1.
            trials = subject.stimulus / state.subject.history.unit, subject.run
        elif state.sequence == "own":
            run = np.resize(from_letters(state.own), state.run_length)
            trials = np.tile(run, state.runs), np.arange(state.runs).repeat(state.run_length)
        else:
            trials = sequence(state.sequence, state.runs, state.run_length, state.seed)
        models = shown_models(state)
        values = {p.name: getattr(state, p.name) for model in models for p in model.parameters}
        options = {"models": models, "observers": state.observers, "seed": state.seed}
        origin = in_words(
            state, FOLLOWS - {"runs", "run_length", "sequence"} if subject else FOLLOWS
        )
        if subject:
            origin += f" The design is that of subject {subject.name}."
        sheet.draw(partial(_findings, trials, values, options), origin)

    state.follow([*FOLLOWS, "page"], refresh)
    design.param.watch(refresh, "own")
    spread = f"Observers vary around these, up to ×{SPREAD:g}."
    controls = [
        stack(heading("Design"), source, whose, chosen, observers),
        stack(criterion_sliders(state), Text(spread, css_classes=["note"])),
        stack(heading("Models"), model_list(state)),
    ]
    return with_sidebar(controls, sheet.layout, live=True)


def _findings(
    trials: tuple[Floats, Ints], values: dict[str, float], options: dict, progress: Progress
) -> list[Finding]:
    return [plan(recover(*trials, values, progress=progress, **options), progress)]
