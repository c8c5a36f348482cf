"""Live views: a plot, the settings that it follows, and how to draw it from them.

A view is built when first needed, and costs nothing while out of sight.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import panel as pn
import param
from bokeh.events import Tap

from choicescope_app.plots.live import LivePlot, MapPlot
from choicescope_app.state import State
from choicescope_app.views import settings
from choicescope_app.widgets.inputs import Options
from choicescope_app.widgets.layout import Text, box, grid


@dataclass(frozen=True, eq=False)
class View:
    """``draw`` reads only the state it is given, which for ghosts is that of the pin.

    ``tap`` changes the state after a click at (x, y) in the first plot. ``readout`` gives what
    stands beside the plot as a sentence, for a saved picture.
    """

    layout: Any
    plots: Sequence[LivePlot]
    follows: Collection[str]
    draw: Callable[[State], None]
    tap: Callable[[State, float, float], None] | None = None
    readout: Callable[[State], str] | None = None

    @property
    def has_ghosts(self) -> bool:
        return not all(isinstance(plot, MapPlot) for plot in self.plots)


def keep_live(
    state: State,
    views: Sequence[View],
    in_sight: Callable[[View], bool],
    sight: Collection[str] = ("page",),
) -> None:
    """Redraw each view as its settings change. One out of sight waits until it is seen again.

    ``sight`` names the settings that ``in_sight`` depends on.
    """
    missed: dict[View, set[str]] = {view: {"pinned"} for view in views}

    def refresh(*events: param.parameterized.Event) -> None:
        for view, changed in missed.items():
            changed.update(e.name for e in events if e.name in view.follows or e.name == "pinned")
            if changed and in_sight(view):
                _veil(view, not state.attempt(partial(_redraw, view, state, changed)))

    for view in views:
        for plot in view.plots:
            plot.caption.settings = partial(_in_words, view, state)
            if "congruent" in view.follows:
                plot.caption.constants = partial(settings.congruence, state)
        if view.tap:
            _take_taps(view.plots[0], state, view.tap)
    state.param.watch(refresh, list({"pinned", *sight}.union(*(view.follows for view in views))))
    refresh()


def _in_words(view: View, state: State) -> list[str]:
    lines = [view.readout(state)] if view.readout else []
    lines.append(settings.in_words(state, view.follows))
    if state.pinned is not None and view.has_ghosts:
        lines.append(settings.ghosts_in_words(state, view.follows))
    return lines


def ghost_key(state: State, views: Sequence[View]) -> Text:
    """What the ghosts in these views were pinned at. It is hidden while there are none."""
    return settings.ghost_key(state, {n for view in views if view.has_ghosts for n in view.follows})


def _redraw(view: View, state: State, changed: set[str]) -> None:
    if changed & {"pinned", "observed"}:
        _pin(view, state)
    view.draw(state)
    changed.clear()


def _veil(view: View, failed: bool) -> None:
    """Empty the cell of a view that failed, or its old numbers would pass for new ones."""
    classes = set(view.layout.css_classes)
    if failed != ("failed" in classes):
        view.layout.css_classes = sorted(classes ^ {"failed"})


def _take_taps(plot: LivePlot, state: State, act: Callable[[State, float, float], None]) -> None:
    def tapped(event: Tap) -> None:
        with pn.io.hold():
            state.attempt(partial(act, state, event.x, event.y))

    plot.figure.on_event(Tap, tapped)


def _pin(view: View, state: State) -> None:
    if state.pinned is not None:
        view.draw(settings.pinned_state(state))
    for plot in view.plots:
        plot.pin(state.pinned is not None)


Arranged = tuple[Sequence[View], pn.Column]


class Tab(NamedTuple):
    """``build`` gives the views and their arrangement. The caption stands beneath them."""

    label: str
    build: Callable[[], Arranged]
    caption: str


def arranged(views: Sequence[View], columns: int = 2) -> Arranged:
    """The views in rows that fill the window. Of an odd number, the first has a row to itself."""
    if len(views) % columns:
        views[0].layout.styles = {"grid-column": "1 / -1"}
    cells = [view.layout for view in views]
    return views, box("grid fill column", *cells) if columns == 1 else grid(*cells)


def showing(*makers: Callable[[], View], columns: int = 2) -> Callable[[], Arranged]:
    return lambda: arranged([make() for make in makers], columns)


def one_of(state: State, setting: str, build: Callable[[Any], Any], css_class: str) -> pn.Column:
    """What ``build`` makes of the setting's present value.

    The other parts are taken off the page, since Bokeh lays out and paints even a hidden plot.
    """
    whole, built = box(css_class), cache(build)
    state.follow([setting], lambda: setattr(whole, "objects", [built(getattr(state, setting))]))
    return whole


def tabbed(state: State, page: str, tabs: Mapping[str, Tab]) -> list[Any]:
    """A page's row of tabs and the open one, which the setting ``PAGE_tab`` names."""
    setting = f"{page}_tab"

    def build(name: str) -> pn.Column:
        views, layout = tabs[name].build()
        keep_live(
            state,
            views,
            lambda _: state.page == page and getattr(state, setting) == name,
            sight=("page", setting),
        )
        caption = Text(tabs[name].caption, css_classes=["caption"])
        return box("tab", layout, ghost_key(state, views), caption)

    labels = {name: tab.label for name, tab in tabs.items()}
    return [Options(state, setting, labels, "Views", "tabs"), one_of(state, setting, build, "tab")]


def only_if(state: State, names: Sequence[str], test: Callable[[], bool], part: Any) -> Any:
    """The part, in sight only while the test of the named settings holds."""
    state.follow(names, lambda: setattr(part, "visible", test()))
    return part
