"""Long work, kept off the thread that serves everyone's sliders."""

import logging
import threading
import time
from asyncio import AbstractEventLoop
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import panel as pn
import param
from panel.custom import JSComponent
from panel.io.state import set_curdoc

from choicescope.batch import interruptible
from choicescope.errors import InputError
from choicescope_app.state import State

Outcome = TypeVar("Outcome")

SECONDS_BETWEEN_REPORTS = 0.2
LONG_SECONDS = 5
# How long work runs before it lets the pages go first, and the longest that it then waits.
TURN_SECONDS, MOST_WAIT = 0.004, 0.1
# Set as the server stops, which ends all work.
STOPPING = threading.Event()
JOBS_PER_VISITOR = 2
_POOLS: WeakKeyDictionary[State, ThreadPoolExecutor] = WeakKeyDictionary()


def threads_of(state: State) -> ThreadPoolExecutor:
    """A pool each, so that nobody queues behind another visitor's work."""
    return _POOLS.setdefault(state, ThreadPoolExecutor(JOBS_PER_VISITOR))


class Job(JSComponent):
    """One piece of work at a time, with its progress, a way to cancel it, and its error."""

    doing = param.String(doc="What is being done; empty when nothing is")
    share = param.Number(default=0)
    problem = param.String()
    long = param.Boolean(doc="Whether the latest work has taken long")
    unsaved = param.Boolean(doc="Whether the browser should ask before it leaves the page")

    _esm = "job.js"

    def __init__(self, state: State) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0)
        self._state = state
        self.current: Run | None = None

    def start(
        self,
        doing: str,
        work: Callable[["Run"], Outcome],
        done: Callable[[Outcome], None],
        stopped: Callable[[], None] = lambda: None,
    ) -> None:
        """Run ``work(progress)`` on a thread, in place of any earlier work, then ``done``.

        ``work`` must not touch the page; ``done`` may. An `InputError` is shown as it is.
        If the work is cancelled or fails, ``stopped`` is called in place of ``done``.
        """
        self.current = run = Run(self, stopped)
        self.param.update(doing=doing, share=0, problem="", long=False)

        def finish(outcome: Outcome) -> None:
            self.current, self.doing = None, ""
            done(outcome)

        def attempt() -> None:
            try:
                with interruptible(run.check):
                    run.check()
                    run.on_page(finish, work(run))
            except CancelledError:
                pass
            except Exception as error:
                run.on_page(self.fail, _explain(error))

        if run.served:
            # Panel drops changes that come while the browser is still loading the page.
            pn.state.onload(partial(threads_of(self._state).submit, attempt))
        else:
            attempt()

    def cancel(self) -> None:
        self.fail("")

    def fail(self, problem: str) -> None:
        run, self.current = self.current, None
        self.param.update(doing="", problem=problem)
        if run:
            run.stopped()

    def _handle_msg(self, _: object) -> None:
        with pn.io.hold():
            self.cancel()


class Run:
    """One start of a job, as its thread sees it. It is the work's `Progress`."""

    def __init__(self, job: Job, stopped: Callable[[], None]) -> None:
        self._job, self._document, self.stopped = job, pn.state.curdoc, stopped
        self._started = self._reported = self._turn = time.monotonic()
        self._share = 0.0
        self._context: Any = self._document and self._document.session_context
        self.served = bool(self._context)

    @property
    def wanted(self) -> bool:
        # A session outlives its tab by half a minute, but its connection does not.
        visitor_left = self.served and not self._context.session.connection_count
        return self._job.current is self and not visitor_left and not STOPPING.is_set()

    def __call__(self, steps: int, total: int) -> None:
        self._share = steps / total
        self.check()

    def check(self) -> None:
        """Stop the work if nobody wants it, and now and then tell the page how it is going."""
        if not self.wanted:
            raise CancelledError
        if (now := time.monotonic()) - self._reported > SECONDS_BETWEEN_REPORTS:
            self._reported = now
            news = {"share": self._share, "long": now - self._started > LONG_SECONDS}
            self.on_page(self._job.param.update, news)
        if self.served and now - self._turn > TURN_SECONDS:
            self._give_way()

    def _give_way(self) -> None:
        """Python would share its time evenly, and a class's sliders need more than half."""
        caught_up = threading.Event()
        self._loop.call_soon_threadsafe(caught_up.set)
        caught_up.wait(MOST_WAIT)
        self._turn = time.monotonic()

    @property
    def _loop(self) -> AbstractEventLoop:
        return self._context.server_context.application_context.io_loop.asyncio_loop

    def on_page(self, act: Callable[[Any], object], value: object) -> None:
        """Call ``act(value)`` where it may touch the page, unless the run is over by then."""

        def if_wanted() -> None:
            if self.wanted:
                with set_curdoc(self._document), pn.io.hold():
                    try:
                        act(value)
                    except Exception as error:
                        self._job.fail(_explain(error))

        # A fresh context keeps this run's checks out of the page's own work.
        fresh = Context()
        if not self.served:
            fresh.run(if_wanted)
        elif self.wanted:
            # Added from this thread, a callback is lost if the page is just then sending what it
            # held back.
            self._loop.call_soon_threadsafe(self._add_callback, if_wanted, context=fresh)

    def _add_callback(self, callback: Callable[[], None]) -> None:
        if self.wanted:
            self._document.add_next_tick_callback(callback)


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return "This failed through a fault in choicescope. The server's terminal has the details."
