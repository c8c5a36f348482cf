"""One visit, as it runs in the browser: the shell, and its document's traffic with the page."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
from bokeh.core.json_encoder import serialize_json
from bokeh.core.serialization import Serialized, Serializer
from bokeh.document import Document
from bokeh.document.events import DocumentChangedEvent, DocumentPatchedEvent

from choicescope_app import lessons
from choicescope_app.markup import html

# The page learns only of the `JSComponent` classes that exist as it starts.
from choicescope_app.pages import accumulator, criterion, explore, learn, task  # noqa: F401
from choicescope_app.shell import Shell, build_page
from choicescope_app.state import State
from choicescope_app.widgets.layout import Text, box

ELSEWHERE = """<div class="welcome"><h3>{0} runs on your own computer</h3>
<p>It needs libraries that a browser lacks. In a copy of choicescope, run
<code>pip install .</code> and then <code>choicescope</code>.</p></div>"""


def visit(query: str, styles: str, send: Callable[[str, dict], None]) -> Callable[[str], None]:
    """Send the document that a link opens, and then each change. Returns what takes the page's."""
    pn.state.curdoc = document = Document()
    pn.extension(css_files=[styles], respect_explicit_sizing=True)
    lessons.folders += sorted(Path("/lessons").glob("*"))
    shell = Shell(query)
    shell.open(document, _page)
    with document.models.freeze():
        for name, root in shell.roots.items():
            model = root.get_root(document)
            model.name = name
            document.add_root(model)
    changes: list[DocumentPatchedEvent] = []

    def post(message: Serialized[Any]) -> None:
        send(serialize_json(message), {each.id: each.to_bytes() for each in message.buffers})

    def gather(event: DocumentChangedEvent) -> None:
        if isinstance(event, DocumentPatchedEvent) and event.setter != "page":
            if not changes:
                asyncio.get_event_loop().call_soon(flush)
            changes.append(event)

    def flush() -> None:
        serializer = Serializer(references=document.models.synced_references)
        events = changes.copy()
        changes.clear()
        post(Serialized({"events": serializer.encode(events)}, serializer.buffers))
        document.models.flush_synced(lambda model: not serializer.has_ref(model))

    post(document.to_json())
    document.on_change(gather)
    return lambda patch: document.apply_json_patch(json.loads(patch), setter="page")


def _page(state: State) -> pn.Column:
    if state.page in ("fit", "plan"):
        return box("content", Text(html(ELSEWHERE, state.page.capitalize())))
    return build_page(state)
