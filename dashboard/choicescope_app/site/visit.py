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
<p>It needs libraries that a browser lacks, so this site reads no files. In a copy of choicescope,
run <code>pip&nbsp;install&nbsp;.</code> and then <code>choicescope</code>.</p>
<p>If you did the task, choose <b>Download CSV</b> there, and send the file to your teacher.</p>
</div>"""


Send = Callable[[str, dict[str, bytes]], None]
"""Takes a message for the page as JSON, and its arrays by their ids."""


def visit(query: str, styles: str, send: Send) -> "Connection":
    """Open what the query names. ``styles`` is the address of app.css."""
    pn.state.curdoc = document = Document()
    pn.extension(css_files=[styles], respect_explicit_sizing=True, apply_signatures=False)
    lessons.folders += sorted(Path("/lessons").glob("*"))
    shell = Shell(query)
    shell.open(document, _page)
    with document.models.freeze():
        for name, root in shell.roots.items():
            model = root.get_root(document)
            model.name = name
            document.add_root(model)
    return Connection(document, send)


class Connection:
    """Sends a document whole and then its changes, as Bokeh's server does, and takes the page's."""

    def __init__(self, document: Document, send: Send) -> None:
        self._document, self._send = document, send
        self._changes: list[DocumentPatchedEvent] = []
        self._post(document.to_json())
        document.on_change(self._gather)

    def receive(self, patch: str) -> None:
        # Bokeh takes it that the page has every model that exists when a patch comes, but Panel
        # may still be holding back the change that brings some.
        self._flush()
        unsent = set(self._document.models._new_models)
        self._document.apply_json_patch(json.loads(patch), setter=self)
        self._document.models._new_models |= unsent
        self._flush()

    def _gather(self, event: DocumentChangedEvent) -> None:
        if isinstance(event, DocumentPatchedEvent) and event.setter is not self:
            if not self._changes:  # A timer's changes follow no patch.
                asyncio.get_event_loop().call_soon(self._flush)
            self._changes.append(event)

    def _flush(self) -> None:
        changes, self._changes, models = self._changes, [], self._document.models
        if changes:
            serializer = Serializer(references=models.synced_references)
            self._post(Serialized({"events": serializer.encode(changes)}, serializer.buffers))
            models.flush_synced(lambda model: not serializer.has_ref(model))

    def _post(self, message: Serialized[Any]) -> None:
        self._send(serialize_json(message), {each.id: each.to_bytes() for each in message.buffers})


def _page(state: State) -> pn.Column:
    if state.page in ("fit", "plan"):
        return box("content", Text(html(ELSEWHERE, state.page.capitalize())))
    return build_page(state)
