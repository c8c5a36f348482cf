"""Further questions to put to a fit. Each answer gets a place on a tab, and in every download."""

import panel as pn
import param

from choicescope.criterion.analysis.conditions import MOST_LEVELS
from choicescope.criterion.analysis.population import FEWEST_SUBJECTS
from choicescope.results import Result
from choicescope.signals.recording import signal_columns
from choicescope_app.pages.fit.analysis import Analysis
from choicescope_app.widgets.inputs import Options
from choicescope_app.widgets.layout import Text, stack


def _measures(result: Result) -> list[str]:
    return [*(["rt"] if result.group.has_rt else []), *signal_columns(result.trials)]


def _conditions(result: Result) -> list[str]:
    counts = {**result.trials.extras.nunique(), "run": result.trials.table["run"].nunique()}
    return [str(name) for name, count in counts.items() if 2 <= count <= MOST_LEVELS]


# By keyword of the fit: the menu's caption, and the columns that it offers.
MENUS = {
    "by": ("Compare conditions or groups by", _conditions),
    "modulator": ("History modulated by the last trial’s", _measures),
}


class ColumnMenu(param.Parameterized):
    column = param.String()

    def __init__(self, analysis: Analysis, option: str) -> None:
        super().__init__()
        self._analysis, self._option = analysis, option
        caption, self._columns = MENUS[option]
        self._menu = Options(self, "column", {}, caption, "menu")
        self.layout = stack(Text(caption, css_classes=["note"]), self._menu, visible=False)
        self.param.watch(self._chosen, "column")
        analysis.param.watch(self._offer, ["result", "questions"])

    def _chosen(self, _: object) -> None:
        if self.column != (self._analysis.questions.get(self._option) or ""):
            self._analysis.ask(self._option, self.column)

    def _offer(self, *_: object) -> None:
        result, asked = self._analysis.result, self._analysis.questions.get(self._option) or ""
        columns = self._columns(result) if result and self._option in result.family.analyses else []
        self._menu.offer({"": "(none)"} | {name: name for name in [*columns, asked] if name})
        self.column = asked
        self.layout.visible = bool(columns or asked)


class PopulationSwitch(param.Parameterized):
    """The population takes seconds, so the Group tab estimates it only on request."""

    ticked = param.List()

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self._analysis = analysis
        words = "Estimate the population: typical values, and how much people differ"
        self.layout = Options(self, "ticked", {"population": words}, "Population", "list")
        self.param.watch(self._chosen, "ticked")
        analysis.param.watch(self._offer, ["result", "questions"])
        self._offer()

    def _chosen(self, _: object) -> None:
        if bool(self.ticked) != ("population" in self._analysis.questions):
            self._analysis.ask("population", bool(self.ticked))

    def _offer(self, *_: object) -> None:
        result = self._analysis.result
        self.ticked = [option for option in self._analysis.questions if option == "population"]
        enough = len(result.subjects) >= FEWEST_SUBJECTS
        self.layout.visible = enough and "population" in result.family.analyses


def question_menus(analysis: Analysis) -> pn.Column:
    return stack(*(ColumnMenu(analysis, option).layout for option in MENUS))
