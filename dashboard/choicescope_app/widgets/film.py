"""A picture that plays on request, a frame at a time."""

from collections.abc import Callable
from typing import NamedTuple

import param
from panel.custom import JSComponent

from choicescope_app.markup import text


class Frame(NamedTuple):
    """An SVG, its caption, and for how many beats of 0.4 s they stay."""

    drawing: str
    words: str
    beats: int = 1


class Film(JSComponent):
    """``draw(take, index)`` gives a frame, or None after the last. ``take`` counts earlier plays.

    The browser asks for each frame when it is due. So a film follows the sliders as it plays,
    and adds nothing to their moves.
    """

    subject = param.String(doc="What plays, for a screen reader")
    title = param.String()
    about = param.String()
    still = param.String()
    frame = param.Dict()

    _esm = "film.js"

    def __init__(self, draw: Callable[[int, int], Frame | None], **markup: str) -> None:
        parts = {name: str(text(part)) for name, part in markup.items()}
        super().__init__(**parts, sizing_mode="stretch_width", margin=0)
        self._draw, self._take = draw, -1

    def _handle_msg(self, index: int) -> None:
        if index == 0:
            self._take += 1
        drawing, words, beats = self._draw(self._take, index) or Frame("", "")
        self.frame = {
            "take": self._take,
            "index": index,
            "drawing": str(drawing),
            "words": str(text(words)),
            "beats": beats,
        }
