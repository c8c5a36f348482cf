"""The web server."""

import errno
import gc
import logging
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from urllib.parse import urlencode

import panel as pn
from bokeh.document import Document
from bokeh.server.auth_provider import NullAuth
from bokeh.settings import settings
from panel.io.resources import LOCAL_DIST
from panel.io.server import get_server
from tornado.process import task_id
from tornado.websocket import WebSocketClosedError

from choicescope.errors import InputError
from choicescope_app.login import PasswordAuth
from choicescope_app.shell import STATIC, TEMPLATE, Shell
from choicescope_app.state import PAGES
from choicescope_app.widgets.job import STOPPING

pn.extension(css_files=["assets/app.css"], respect_explicit_sizing=True)

# A browser learns of the `JSComponent` classes that exist when its page loads. Panel tells only
# one visitor of a later class, and the others' pages break. So all are defined before any loads.
for _module in "pages.explore", "pages.task", "widgets.downloads":
    import_module(f"choicescope_app.{_module}")

USUAL_PORT = 5006
LOOPBACK = ("127.0.0.1", "localhost")
SECONDS_TO_STOP = 0.8


def serve(
    host: str = LOOPBACK[0],
    port: int | None = None,
    open_browser: bool = True,
    origins: Sequence[str] = (),
    password: str | None = None,
    workers: int = 1,
) -> None:
    """Serve the dashboard until Ctrl-C."""
    if workers > 1 and sys.platform == "win32":
        raise InputError("Windows cannot run more than one worker. Leave out --workers.")
    if password is not None and not password.strip():
        raise InputError("The password is empty. Give one, or leave out --password.")
    port = _free_port(host, port)
    # Workers are forked below. The first process holds this pipe open for as long as it lives.
    lifeline, held = os.pipe()
    # On a network we cannot know the name that visitors type. Sessions are signed, so a page
    # from another site still cannot open one.
    own = [f"{name}:{port}" for name in LOOPBACK] if host in LOOPBACK else ["*"]
    server = get_server(
        {"/": _session},
        address=host,
        port=port,
        websocket_origin=[*own, *origins],
        sign_sessions=True,
        secret_key=secrets.token_bytes(),
        auth_provider=PasswordAuth(password) if password else NullAuth(),
        cookie_secret=secrets.token_hex(),
        num_procs=workers,
        location=False,
        static_dirs={"assets": str(STATIC)},
    )
    logging.getLogger("asyncio").addFilter(_is_a_fault)
    # A fit on a thread then holds up a slider for 1 ms at a time, not 5.
    sys.setswitchinterval(0.001)
    # Bokeh checks each new page, and collects all garbage as each visitor leaves.
    settings.perform_document_validation = False
    gc.freeze()
    # On each move Panel asks for an attribute that a model lacks, and Bokeh would guess at a typo.
    settings.perform_error_diagnostics = False
    # Newer Panel handles Ctrl-C only for a server that it starts itself.
    loop = server.io_loop.asyncio_loop
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, lambda *_: loop.call_soon_threadsafe(loop.stop))
    if workers > 1:
        os.close(held)
        loop.add_reader(lifeline, loop.stop)
    server.start()
    if not task_id():
        address = f"http://{socket.gethostname() if host == '0.0.0.0' else host}:{port}"
        print(f"choicescope is at {address} (Ctrl-C stops it)", flush=True)
        if open_browser:
            # On a thread, since a browser that runs in the terminal does not return.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.io_loop.start()
    STOPPING.set()
    # Python waits for every thread, and one that is reading a large file passes no checkpoint.
    deadline = threading.Timer(SECONDS_TO_STOP, os._exit, [0])
    deadline.daemon = True
    deadline.start()
    # Waiting would run the loop again, and Bokeh then fails on a tab that is just closing.
    server.stop(wait=False)


def _session() -> None:
    shell = Shell(urlencode({name: values[-1] for name, values in pn.state.session_args.items()}))
    document = pn.state.curdoc
    # Otherwise a worker that did not send the page itself takes Panel's styles from the internet.
    document.template_variables["dist_url"] = LOCAL_DIST
    # Made while the slots are empty, since a template describes each item that it is given.
    template = pn.Template(TEMPLATE.read_text(encoding="utf-8"), items=shell.roots)
    template.add_variable("pages", PAGES)
    template.add_variable("app_favicon", "assets/icon.svg")
    pn.state.onload(partial(_send_at_once, document))
    pn.state.onload(_import_the_rest)
    shell.open(document)
    # Unfrozen, Bokeh would walk through every model again for each root.
    with document.models.freeze():
        template.server_doc(document, location=False)


def _send_at_once(document: Document) -> None:
    """Turn off Nagle's algorithm, which holds back the end of each of Bokeh's messages 40 ms."""
    for connection in document.session_context.session._subscribed_connections:
        connection._socket.set_nodelay(True)


@cache
def _import_the_rest() -> None:
    """Load the other pages and HoloViews while the first visitor takes in their page."""
    # Not on the thread, since Bokeh would use it half loaded.
    import_module("pandas")

    def load() -> None:
        for module in *(f"pages.{page}" for page in PAGES), "figures":
            import_module(f"choicescope_app.{module}")

    threading.Thread(target=load, daemon=True).start()


def _is_a_fault(record: logging.LogRecord) -> bool:
    """A visitor who leaves while their page is being sent is none, though Panel lets it raise."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def _free_port(host: str, port: int | None) -> int:
    """The port asked for; or with none, the usual one or any other."""
    try:
        with socket.create_server((host, USUAL_PORT if port is None else port)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise InputError(f"Cannot listen on {host}: {error.strerror}.") from error
        if port is not None:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from error
        return _free_port(host, 0)
