"""A process on each core, for the subjects of a slow fit."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from choicescope.batch import checkpoint, interruptible

# A worker of the accumulator holds a subject's simulated noise, about 100 MB.
MOST_WORKERS = 8
# One fit at a time has the cores, or a class would start hundreds of processes.
_CORES = threading.Lock()


@contextmanager
def workers(tasks: int) -> Iterator[Executor | None]:
    """An executor for so many tasks, or None if they are as well done on this thread."""
    count = min(tasks, os.cpu_count() or 1, MOST_WORKERS)
    if count < 2 or not _take_cores():
        yield None
        return
    try:
        with pool_of(count) as pool:
            yield pool
    finally:
        _CORES.release()


def _take_cores() -> bool:
    """Wait two seconds at most, in which a fit that was just cancelled hands them over."""
    for _ in range(20):
        checkpoint()
        if _CORES.acquire(timeout=0.1):
            return True
    return False


@contextmanager
def pool_of(count: int) -> Iterator[Executor]:
    """Processes that end at once when the block is left early, or when this process is killed."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, held, _ctrl_c_at_checkpoints():
        pool = ProcessPoolExecutor(count, context, _start_worker, (lifeline,))
        try:
            with _ctrl_c_blocked():
                for _ in range(count):
                    pool.submit(int)
            yield pool
        except BaseException:
            # The pool must drop its cancelled tasks before its processes end, or it complains.
            ending = threading.Timer(0.1, held.close)
            ending.start()
            pool.shutdown(cancel_futures=True)
            ending.join()
            raise
        pool.shutdown()


@contextmanager
def _ctrl_c_at_checkpoints() -> Iterator[None]:
    """Raised just anywhere, Ctrl-C can leave one of the pool's locks held, and the exit hanging."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard: list[int] = []

    def check() -> None:
        if heard:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        with interruptible(check):
            yield
    finally:
        signal.signal(signal.SIGINT, before)
    check()


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Processes started here inherit the block, so Ctrl-C cannot hit one while it starts up.

    A handler would not do: a new process inherits none, and the server's threads cannot set one.
    """
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(lifeline: Any) -> None:
    def end_once_closed() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_once_closed, daemon=True).start()
