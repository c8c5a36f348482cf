"""The frame that a visitor opens: the header, with the address, and each page when visited."""

import weakref
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

import panel as pn
from bokeh.document import Document
from panel.io.resources import LOCAL_DIST

from choicescope.files import File
from choicescope_app import theme
from choicescope_app.header import Header
from choicescope_app.state import PAGES, State, from_link
from choicescope_app.widgets.files import Dropper
from choicescope_app.widgets.layout import box

STATIC = Path(__file__).parent / "static"

# A browser learns of the `JSComponent` classes that exist when its page loads. Panel tells only
# one visitor of a later class, and the others' pages break. So all are defined before any loads.
for _page in "explore", "fit", "task":
    import_module(f"choicescope_app.pages.{_page}")


def shell() -> None:
    arguments = {name: values[-1] for name, values in pn.state.session_args.items()}
    state = State(**from_link(urlencode(arguments)))
    # Without this, Bokeh sends the browser the traceback. Panel keeps a handler for each visitor,
    # and a strong reference from it would keep their page alive for ever.
    weak = weakref.proxy(state)
    pn.config.exception_handler = lambda error: weak.report(error)
    document = pn.state.curdoc
    document.config.notify_connection_status = document.config.reconnect_session = False
    # Otherwise a worker that did not send the page itself takes Panel's styles from the internet.
    document.template_variables["dist_url"] = LOCAL_DIST
    # A root each, so that a change on one page never lays out another.
    slots = {name: box("slot") for name in PAGES}

    def open_page() -> None:
        if not slots[state.page]:
            slots[state.page].append(
                import_module(f"choicescope_app.pages.{state.page}").page(state)
            )

    def size_type() -> None:
        document.theme = theme.type_sizes(state.large_type)

    # Made while the slots are empty, since a template describes each item that it is given.
    template = pn.Template(
        (STATIC / "shell.html").read_text(encoding="utf-8"),
        items={"header": Header(state), "dropper": _window_dropper(state), **slots},
    )
    template.add_variable("pages", PAGES)
    template.add_variable("app_favicon", "assets/icon.svg")
    pn.state.onload(partial(_send_at_once, document))
    state.follow(["page"], open_page)
    state.follow(["large_type"], size_type)
    # Unfrozen, Bokeh would walk through every model again for each root.
    with document.models.freeze():
        template.server_doc(document, location=False)


def _window_dropper(state: State) -> Dropper:
    def open_in_fit(files: list[File]) -> None:
        with pn.io.hold():
            state.param.update(upload=files, page="fit", notice="")
        state.upload = None

    return Dropper(open_in_fit, partial(setattr, state, "notice"), anywhere=True)


def _send_at_once(document: Document) -> None:
    """Turn off Nagle's algorithm, which holds back the end of each of Bokeh's messages 40 ms."""
    for connection in document.session_context.session._subscribed_connections:
        connection._socket.set_nodelay(True)
