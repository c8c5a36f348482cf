"""What the parts of the Fit page share: the trials, the options, and the one result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import param

import choicescope as cs
from choicescope.criterion.models import THESIS_MODELS
from choicescope.errors import InputError
from choicescope.families import Family, family_for
from choicescope.results import Result
from choicescope.trials import Trials
from choicescope_app.findings import presentation, topics
from choicescope_app.state import State
from choicescope_app.widgets.job import Job, Run

DEFAULT_OPTIONS = {"models": list(THESIS_MODELS), "terms": [], "fixed": {}, "plain": False}


@dataclass(frozen=True, eq=False)
class Source:
    """A file's trials and, if the file was a saved result, that too."""

    file: str
    trials: Trials
    family: Family
    saved: Result | None = None

    @property
    def has_options(self) -> bool:
        return presentation(self.family).options_of is not None

    @property
    def saved_options(self) -> dict[str, Any] | None:
        options_of = presentation(self.family).options_of
        return options_of(self.saved) if options_of and self.saved else None

    def holds(self, options: dict[str, Any]) -> bool:
        """Whether the saved fits answer these options. A user's model cannot be fitted again."""
        own = self.saved_options
        return bool(own and options in (own, own | {"plain": False}))

    def fit(self, options: dict[str, Any], run: Run) -> Result:
        if self.saved and self.holds(options):
            try:
                return self.saved if options["plain"] else self.saved.fair()
            except InputError:
                # A user's model needs terms that were not saved. The others can still be fitted.
                if not options["models"]:
                    raise
        return cs.fit(self.trials, progress=run, **(options if self.has_options else {}))


class Analysis(param.Parameterized):
    latest = param.Parameter(doc="The `Source` last read")
    unsettled = param.Boolean(doc="Whether a later file still needs the user's answers")
    options = param.Dict(DEFAULT_OPTIONS, doc="Keywords of the fit under way, or else of `result`")
    questions = param.Dict({}, doc="What more is being asked of `result`, by keyword of the fit")
    result = param.Parameter(doc="The last fit that succeeded")
    source = param.Parameter(doc="The `Source` of that")
    topics = param.Dict(default={}, doc="The result's topics by name, each of which is a tab")
    subject = param.String(doc="The name of the subject shown")
    awaited = param.String(doc="A subject who is being fitted first, to be shown on arrival")
    ticked = param.List(default=[], doc="What the downloads also hold")
    tab = param.String(doc="The name of the topic shown")

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.job = state, Job(state)
        self._fitted_with = self.options
        self.job.param.watch(self._guard, "long")

    @property
    def fitted(self) -> Any:
        """The `SubjectResult` of the subject shown."""
        return self.result.subjects[self.subject]

    @property
    def behind(self) -> bool:
        """Whether the latest file has no fit yet."""
        return self.source is not self.latest

    @property
    def pending(self) -> list[str]:
        """The subjects of the latest file who are still to be fitted."""
        if self.latest is None or (self.behind and self.job.problem):
            return []
        return list(self.latest.trials.rows) if self.behind else self.result.pending

    @property
    def sources(self) -> list[Source]:
        """What the options can apply to: the latest file, and that of the fit shown."""
        return [s for s in dict.fromkeys([self.latest, self.source]) if s and s.has_options]

    @property
    def has_options(self) -> bool:
        if self.latest is None:
            return True
        return self.latest.has_options if self.job.doing else bool(self.sources)

    def load(self, file: str, trials: Trials) -> None:
        self.param.update(latest=Source(file, trials, family_for(trials)), unsettled=False)
        self.fit()

    def restore(self, file: str, saved: Result) -> None:
        """Show a saved result, with its options, and without fitting."""
        self.job.cancel()
        source = Source(file, saved.trials, saved.family, saved)
        with param.parameterized.batch_call_watchers(self):
            self.param.update(latest=source, unsettled=False)
            self.options = source.saved_options or self.options
            self._show(source, saved)
        self.job.unsaved = False

    def fit(self, first: str = "") -> None:
        """Fit the latest file. A slow family goes on where it stopped, with ``first`` first."""
        source, options = self.latest, self.options
        self.awaited = first
        if source.family.slow:
            self._fit_slowly(source, first)
        else:
            self._start("Fitting", partial(source.fit, options), partial(self._finish, source))

    def refit(self, **changes: Any) -> None:
        """Change the options: for the latest file or, if it cannot be fitted, for the fit shown."""
        options = self.options | changes
        if options == self.options:
            return
        self.options = options
        sources = self.sources
        if not sources:
            self._fitted_with = options
            return

        questions = {self.source: self.questions}

        def fit(source: Source, run: Run) -> Result:
            return source.fit(options, run).asking(questions.get(source, {}), run)

        def work(run: Run) -> tuple[Source, Result, str]:
            try:
                return sources[0], fit(sources[0], run), ""
            except InputError as error:
                if len(sources) == 1:
                    raise
                return sources[1], fit(sources[1], run), str(error)

        self._start("Fitting", work, lambda found: self._finish(*found))

    def ask(self, option: str, value: str | bool) -> None:
        """Put a further question to the fits that are on show, and open its tab."""
        source, result = self.source, self.result
        questions = {key: v for key, v in (self.questions | {option: value}).items() if v}

        def done(answered: Result) -> None:
            self._finish(source, answered)
            if option in self.topics:
                self.tab = option

        self.param.update(options=self._fitted_with, questions=questions)
        self._start("Fitting", partial(result.asking, questions), done)

    def _fit_slowly(self, source: Source, first: str) -> None:
        """On every core, and with each subject shown on arrival."""
        resume = None if self.behind else self.result

        def show(so_far: Result) -> None:
            self.job.param.update(doing=self._doing(so_far), unsaved=True)
            self._show(source, so_far)

        def work(run: Run) -> Result:
            from choicescope_app.workers import workers

            def interim(so_far: Result) -> None:
                if so_far.pending:
                    run.on_page(show, so_far)

            left = resume.pending if resume else source.trials.rows
            with workers(len(left) if run.served else 1) as executor:
                return cs.fit(
                    source.trials,
                    executor=executor,
                    progress=run,
                    interim=interim,
                    resume=resume,
                    first=first,
                )

        self._start(self._doing(resume), work, partial(self._finish, source))

    def _doing(self, so_far: Result | None) -> str:
        names = list(self.latest.trials.rows)
        left = so_far.pending if so_far else names
        place = f" ({len(names) - len(left) + 1} of {len(names)})" if len(names) > 1 else ""
        return f"Fitting subject {self.awaited if self.awaited in left else left[0]}{place}"

    def _start(self, doing: str, work: Callable[[Run], Any], done: Callable[[Any], None]) -> None:
        self.job.start(doing, work, done, stopped=self._take_back)

    def _take_back(self) -> None:
        """The controls return to the fit that is on show."""
        self.awaited = ""
        if self.result:
            self.param.update(options=self._fitted_with, questions=self.result.questions)

    def _finish(self, source: Source, result: Result, problem: str = "") -> None:
        self.job.param.update(unsaved=self.job.long or source.family.slow, problem=problem)
        self._show(source, result)

    def _guard(self, _: object) -> None:
        self.job.unsaved |= self.job.long

    def _show(self, source: Source, result: Result) -> None:
        offered, names = topics(result), result.subjects
        subject = next(name for name in (self.awaited, self.subject, *names) if name in names)
        self._fitted_with = self.options
        self.param.update(
            result=result,
            source=source,
            topics=offered,
            subject=subject,
            awaited=self.awaited if self.awaited in result.pending else "",
            tab=self.tab if self.tab in offered else next(iter(offered)),
            questions=result.questions,
        )

    @param.depends("result", "subject", watch=True)
    def _share_subject(self) -> None:
        self.state.subject = self.fitted

    def follow(self, tab: str, names: Iterable[str], act: Callable[[], None]) -> None:
        """Act when the named values change, but only once the tab is in sight."""
        watched, stale = set(names), True

        def refresh(*events: param.parameterized.Event) -> None:
            nonlocal stale
            stale = stale or any(event.name in watched for event in events)
            if stale and self.tab == tab:
                stale = False
                act()

        self.param.watch(refresh, list(watched | {"tab"}))
        refresh()
