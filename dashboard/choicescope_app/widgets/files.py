"""Files in and out: the drop box, and plots that can be saved."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import panel as pn
import param
from bokeh.models import Plot
from panel.custom import JSComponent

from choicescope import limits
from choicescope.errors import InputError
from choicescope.files import File
from choicescope_app.markup import help_tip
from choicescope_app.plots.caption import caption, notes
from choicescope_app.plots.tidy import as_csv


class Dropper(JSComponent):
    """Hands over the files of one drop together, and keeps none.

    Panel's FileDropper hands them over one by one, and adds each drop to the earlier ones.
    """

    anywhere = param.Boolean(doc="Whether it has no box, and takes each drop that no box takes")

    _esm = "dropper.js"

    def __init__(
        self, receive: Callable[[list[File]], None], refuse: Callable[[str], None], **params: Any
    ) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0, **params)
        self._receive, self._refuse = receive, refuse
        self._begin(None, [])

    def _begin(self, drop: int | None, files: list[tuple[str, int]]) -> None:
        self._drop, self._files, self._data = drop, files, bytearray()

    def _handle_msg(self, message: dict[str, Any]) -> None:
        drop = message["drop"]
        if "files" in message:
            self._begin(drop, message["files"])
        if drop != self._drop:
            return
        try:
            if not self._is_whole(message.get("data", b"")):
                self._send_msg([drop, len(self._data)])
                return
            spans = pairwise(accumulate((int(size) for _, size in self._files), initial=0))
            parts = (bytes(self._data[start:end]) for start, end in spans)
            self._receive([File(name, next(parts)) for name, _ in self._files])
        except InputError as error:
            self._refuse(str(error))
        self._begin(None, [])
        self._send_msg([drop, None])

    def _is_whole(self, chunk: bytes | None) -> bool:
        size = sum(size for _, size in self._files)
        limits.BYTES.check(size)
        if chunk is None:
            raise InputError("The browser could not read that. Drop files, not a folder.")
        self._data += chunk
        return len(self._data) >= size


class PlotHeader(JSComponent):
    """A plot's title as text, which wraps where a canvas would cut it, its help and its buttons."""

    tip = param.String()

    _esm = "save.js"

    def __init__(self, figure: Plot) -> None:
        tip = str(help_tip(caption(figure).reading))
        super().__init__(
            tip=tip, sizing_mode="stretch_width", margin=0, css_classes=["plot-header"]
        )
        self._figure = figure

    def _handle_msg(self, kind: str) -> None:
        content = {"csv": as_csv(self._figure)} if kind == "csv" else {"notes": notes(self._figure)}
        self._send_msg({"format": kind, **content})


class _FigurePane(pn.pane.Bokeh):
    """Panel's pane drops a figure's callbacks when it leaves the page, but a tab comes back."""

    def _cleanup(self, root: Any = None) -> None:
        callbacks = self.object._event_callbacks
        super()._cleanup(root)
        self.object._event_callbacks = callbacks


def card(figure: Plot, origin: Callable[[], str] | None = None, **params: Any) -> pn.Column:
    """The figure, filling a cell of a `grid`, or the width and the ``height`` given.

    ``origin`` says, under a saved picture, what it was drawn from. `keep_live` does that for views.
    """
    if origin:
        caption(figure).settings = lambda: [origin()]
    figure.update(sizing_mode="stretch_both", width=None, height=None)
    figure.title.visible = False
    sizing_mode = "stretch_width" if "height" in params else "stretch_both"
    return pn.Column(
        PlotHeader(figure),
        _FigurePane(figure, margin=0),
        **{"sizing_mode": sizing_mode, "margin": 0, "css_classes": ["card"]} | params,
    )
