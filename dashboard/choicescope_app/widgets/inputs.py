"""Sliders and options, each tied to a setting, and boxes for typed values."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import panel as pn
import param
from panel.custom import JSComponent

from choicescope.criterion.models import MODELS
from choicescope.parameters import Parameter, number
from choicescope_app.markup import help_tip, html, model_name, text
from choicescope_app.widgets.layout import STYLES

STOPS = 100


@cache
def stops(parameter: Parameter) -> tuple[float, ...]:
    """The round values at which the handle rests. A log slider ends on the parameter's limits."""
    low, high = parameter.span or (parameter.low, parameter.high)
    if parameter.log:
        inner = {float(f"{value:.2g}") for value in np.geomspace(low, high, STOPS)}
        return tuple(sorted(inner | {parameter.low, parameter.default, parameter.high}))
    digits = 0 if parameter.whole else -math.floor(math.log10((high - low) / 30))
    values = np.arange(round(low * 10**digits), round(high * 10**digits) + 1)
    return tuple(values.tolist() if parameter.whole else (values / 10**digits).tolist())


def typed(written: str, parameter: Parameter) -> float:
    """The value that a person typed. Raises ValueError if the parameter cannot have it."""
    written = written.replace("−", "-").replace("∞", "inf")
    if written.rstrip().endswith("%") and not parameter.whole:
        written = written.rstrip("% ") + "e-2"
    # Many keypads have only a decimal comma. In a count, a comma would mean thousands.
    value = int(written) if parameter.whole else float(written.replace(",", "."))
    return parameter.check(value)


class Slider(JSComponent):
    """The slider of a parameter, tied to the setting of the same name.

    Panel's sliders wait 50 ms before each update. This one sends a move at once, and the next
    only when the last has been answered, so the latest value wins however slow the link.
    """

    setting = param.String()
    caption = param.String()
    help = param.String()
    keypad = param.String(doc="The ``inputmode`` for typing a value; empty if none can be typed")
    labels = param.List()
    shown = param.Dict(doc="The handle's stop, the value as text, any problem, and moves answered")

    _esm = "slider.js"

    def __init__(
        self,
        state: param.Parameterized,
        parameter: Parameter,
        label: Callable[[Any], str] | None = None,
    ) -> None:
        """The value can also be typed, unless ``label`` shows it as something else."""
        self._label = label or (str if parameter.whole else number)
        self._state, self._parameter = state, parameter
        self._stops, self._answered = stops(parameter), 0
        caption = (
            f"{parameter.symbol}, {parameter.meaning}" if parameter.symbol else parameter.meaning
        )
        # A phone's keypad for decimals has no minus.
        keypad = "text" if parameter.low < 0 else "decimal"
        super().__init__(
            setting=parameter.name,
            caption=str(text(caption)),
            help=str(help_tip(parameter.help)) if parameter.help else "",
            keypad="" if label else keypad,
            labels=[self._label(stop) for stop in self._stops],
            sizing_mode="stretch_width",
            margin=0,
        )
        self._show()
        state.param.watch(self._show, parameter.name)

    def _handle_msg(self, move: int | str) -> None:
        """A move is the handle's stop, or what was typed."""
        self._answered += 1
        try:
            value = typed(move, self._parameter) if isinstance(move, str) else self._stops[move]
        except ValueError:
            self._show(problem=f"Type {self._parameter.allowed}.")
            return
        with pn.io.hold():
            try:
                setattr(self._state, self.setting, value)
            finally:
                self._show()

    def _show(self, *_: object, problem: str = "") -> None:
        value = getattr(self._state, self.setting)
        nearest = np.abs(np.arctan(self._stops) - math.atan(value)).argmin()
        self.shown = {
            "stop": int(nearest),
            "label": self._label(value),
            "problem": problem,
            "answered": self._answered,
        }


class Options(JSComponent):
    """Radio buttons for a setting, or check boxes if it is a list.

    ``labels`` maps each value to its words. ``look`` is "switch", "tabs", "list" or "menu".
    """

    setting = param.String()
    caption = param.String()
    help = param.String(doc="A `help_tip`, to stand after the options")
    look = param.String()
    multiple = param.Boolean()
    labels = param.List()
    checked = param.List()

    _esm = "options.js"

    def __init__(
        self,
        state: param.Parameterized,
        setting: str,
        labels: Mapping[Any, str],
        caption: str,
        look: str = "switch",
        **params: Any,
    ) -> None:
        self._state = state
        super().__init__(
            setting=setting,
            caption=caption,
            look=look,
            multiple=isinstance(getattr(state, setting), list),
            **{"sizing_mode": "stretch_width", "margin": 0} | params,
        )
        self.offer(labels)
        state.param.watch(self._show, setting)

    def offer(self, labels: Mapping[Any, str]) -> None:
        self._values = list(labels)
        self.labels = [str(text(label)) for label in labels.values()]
        self._show()

    def _handle_msg(self, checked: list[int]) -> None:
        values = [self._values[position] for position in checked]
        with pn.io.hold():
            setattr(self._state, self.setting, values if self.multiple else values[0])

    def _show(self, *_: object) -> None:
        value = getattr(self._state, self.setting)
        chosen = value if self.multiple else [value]
        self.checked = [i for i, option in enumerate(self._values) if option in chosen]


class Fields(JSComponent):
    """A box for each parameter. ``act`` gets their texts on Enter, or on leaving a box."""

    fields = param.List(doc="Each one's name, symbol as HTML, and text")

    _esm = "fields.js"

    def __init__(self, act: Callable[[dict[str, str]], None]) -> None:
        super().__init__(stylesheets=STYLES, sizing_mode="stretch_width", margin=0)
        self._act = act

    def _handle_msg(self, texts: dict[str, str]) -> None:
        with pn.io.hold():
            self._act(texts)


def model_list(state: param.Parameterized) -> Options:
    """Show and hide the models. It is also the legend of their plots."""
    labels = {
        name: html("{}<small>{}</small>", model_name(model), model.description)
        for name, model in MODELS.items()
    }
    return Options(state, "models", labels, "Models", look="list")


def congruence_switch(state: param.Parameterized) -> Options:
    labels = {True: "Congruent", False: "Incongruent"}
    tip = help_tip(
        "On a congruent trial the cued image is the correct one, so memory and vision agree; "
        "on an incongruent trial the other image is, and they pull opposite ways."
    )
    return Options(state, "congruent", labels, "Cue and target", help=str(tip))
