"""The frame that a visitor opens: the header, with the address, and each page when visited."""

import weakref
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import panel as pn
from bokeh.document import Document

from choicescope.files import File
from choicescope_app import theme
from choicescope_app.header import Header
from choicescope_app.state import PAGES, State, from_link
from choicescope_app.widgets.files import Dropper
from choicescope_app.widgets.layout import box

STATIC = Path(__file__).parent / "static"
# Where each of a shell's roots goes.
TEMPLATE = STATIC / "shell.html"


def build_page(state: State) -> pn.Column:
    return import_module(f"choicescope_app.pages.{state.page}").page(state)


class Shell:
    """What a link opens, on the server and on the static site."""

    def __init__(self, query: str) -> None:
        self._state = state = State(**from_link(query))
        # Without this, Bokeh sends the browser the traceback. Panel keeps a handler for each
        # visitor, and a strong reference from it would keep their page alive for ever.
        weak = weakref.proxy(state)
        pn.config.exception_handler = lambda error: weak.report(error)
        # A root each, so that a change on one page never lays out another.
        slots = {name: box("slot") for name in PAGES}
        self.roots = {"header": Header(state), "dropper": _window_dropper(state), **slots}

    def open(self, document: Document, build: Callable[[State], pn.Column] = build_page) -> None:
        """Fill the slot of the link's page now, and each other one when it is first visited."""
        state = self._state
        document.config.notify_connection_status = document.config.reconnect_session = False

        def open_page() -> None:
            if not self.roots[state.page]:
                self.roots[state.page].append(build(state))

        def size_type() -> None:
            document.theme = theme.type_sizes(state.large_type)

        state.follow(["page"], open_page)
        state.follow(["large_type"], size_type)


def _window_dropper(state: State) -> Dropper:
    def open_in_fit(files: list[File]) -> None:
        with pn.io.hold():
            state.param.update(upload=files, page="fit", notice="")
        state.upload = None

    return Dropper(open_in_fit, partial(setattr, state, "notice"), anywhere=True)
