"""Buttons that make a file in a job, and hand it to the browser."""

from collections.abc import Callable, Mapping

import param
from panel.custom import JSComponent

from choicescope.batch import Progress
from choicescope_app.state import State
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import STYLES, stack

Maker = Callable[[Progress], str]


class Downloads(JSComponent):
    """A button for each file. Its ``progress`` belongs on the page too."""

    labels = param.List()

    _esm = """
    export function render({ model, el }) {
      const show = () => (el.innerHTML = model.labels.map((l) => `<button>${l}</button>`).join(""))
      el.addEventListener("click", ({ target }) => {
        if (target != el) model.send_msg(target.textContent)
      })
      model.on("labels", show)
      show()
      model.on("msg:custom", ({ name, content }) => {
        const link = document.createElement("a")
        link.href = URL.createObjectURL(new Blob([content]))
        link.download = name
        link.click()
        URL.revokeObjectURL(link.href)
      })
    }
    """

    def __init__(self, state: State) -> None:
        super().__init__(stylesheets=STYLES, sizing_mode="stretch_width", margin=0)
        self._state, self.progress = state, stack(visible=False)
        # A job for each button, so that a click on one does not cancel another's file.
        self._jobs: dict[str, Job] = {}

    def offer(self, files: Mapping[str, tuple[str, Maker]]) -> None:
        """``files`` maps each button's label to the file's name and to what makes its text."""
        self._files, self.labels = files, list(files)

    def _handle_msg(self, label: str) -> None:
        name, text = self._files[label]
        # The byte-order mark tells Excel that σ is UTF-8.
        encoding = "utf-8-sig" if name.endswith(".csv") else "utf-8"
        if label not in self._jobs:
            self._jobs[label] = Job(self._state)
            self.progress.param.update(objects=list(self._jobs.values()), visible=True)
        self._jobs[label].start(
            f"Writing {name}",
            lambda progress: text(progress).encode(encoding),
            lambda content: self._send_msg({"name": name, "content": content}),
        )
