"""The login, and long work: what stops it, and what is on screen afterwards."""

import os
import signal
import socket
import socketserver
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest

import choicescope as cs
import cued
from browser import driver

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# A server on which a fit of BMBU, once begun, never leaves the likelihood's inner loop.
ENDLESS = """if True:
    import itertools, sys
    from choicescope.criterion.fitting.likelihood import Likelihood
    from choicescope_app.cli import main
    from choicescope_app.widgets import job
    make, job.LONG_SECONDS = Likelihood.__init__, 0.5
    class Endless(list):
        def __iter__(self):
            return itertools.cycle(self[:])
    def endless(self, model, terms, *rest):
        make(self, model, terms, *rest)
        if model.name == "BMBU":
            self._blocks = Endless(self._blocks)
    Likelihood.__init__ = endless
    sys.exit(main(["serve", "--no-browser", "--port", "0"]))
"""


@contextmanager
def under_a_prefix(address):
    """A reverse proxy that serves the address at /lab/."""

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                head = data.startswith((b"GET /", b"POST /"))
                if head and b" /lab/" not in data[:12]:
                    break
                sink.sendall(data.replace(b" /lab/", b" /", 1) if head else data)
            sink.shutdown(socket.SHUT_RDWR)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(address[0]).port)) as server:
                threading.Thread(target=copy, args=(server, self.request), daemon=True).start()
                copy(self.request, server)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def test_the_login_keeps_the_link_under_a_prefix_and_after_a_wrong_password(chromium):
    password, behind = __file__, []  # A password may also be the name of a file.
    with (
        under_a_prefix(behind) as origin,
        driver.server("--password", password, "--origin", origin) as (address, _),
    ):
        behind.append(address)
        visitor = driver.Visitor(chromium, f"http://{origin}/lab")
        visitor.page.goto(f"{visitor.address}/?page=criterion&models=SC,BFW")
        for typed in "wrong σ", password:
            visitor.page.get_by_label("Password").fill(typed)
            visitor.page.keyboard.press("Enter")
            visitor.see("Reset" if typed == password else "That is not the password.")
        visitor.wait(visitor.plots)
        assert visitor.page.url == f"{visitor.address}/?page=criterion&models=SC,BFW"
        assert visitor.faults == []
        visitor.page.close()


def status(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return ["Z", "0"]


def children(pid):
    every = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
    return [one for one in every if int(status(one)[1]) == pid]


def idle(pid):
    """Whether the process uses next to no processor time for half a second."""
    before = sum(map(int, status(pid)[11:13]))
    time.sleep(0.5)
    return sum(map(int, status(pid)[11:13])) - before < 3


def soon(condition):
    """Far sooner than a session expires, with room for a busy machine."""
    end = time.monotonic() + 8
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


@linux
@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_killing_a_server_ends_its_workers(ending):
    with driver.server("--workers", "2") as (_, process):
        soon(lambda: len(children(process.pid)) == 2)
        workers = children(process.pid)
        process.send_signal(ending)
        soon(lambda: all(status(pid)[0] == "Z" for pid in workers))


def asks_before_reload(visitor):
    """Reload, and stay if asked."""
    asked = []

    def stay(dialog):
        asked.append(dialog.type)
        dialog.dismiss()

    events = {"dialog": stay, "load": lambda _: asked.append("load")}
    for event, listener in events.items():
        visitor.page.on(event, listener)
    visitor.page.evaluate("void setTimeout(() => location.reload())")
    visitor.wait(lambda: asked)
    for event, listener in events.items():
        visitor.page.remove_listener(event, listener)
    return asked == ["beforeunload"]


@linux
@pytest.mark.parametrize("gesture", ["Cancel", "leave", "Ctrl-C"])
def test_one_long_fit_can_be_stopped(chromium, gesture):
    with driver.server(command=("-c", ENDLESS)) as (address, process):
        visitor = driver.Visitor(chromium, address).open("page=fit")
        visitor.click("Try an example")
        visitor.see("are scored")
        visitor.click("Fit options")
        term = visitor.page.locator("label:visible", has_text="BMBU").locator("input")
        term.check()
        visitor.see("Fitting")
        assert not idle(process.pid) and not idle(process.pid)
        if gesture == "Cancel":
            assert asks_before_reload(visitor)
            visitor.click("Cancel")
            visitor.wait(lambda: not term.is_checked())
        elif gesture == "leave":
            visitor.page.close()
        else:
            process.send_signal(signal.SIGINT)
            assert process.wait(8) == 0
        soon(lambda: idle(process.pid))
        visitor.page.close()


def test_a_refit_holds_up_no_other_visitor_and_cancel_leaves_the_fit_as_it_was(chromium):
    with driver.server(command=("-c", ENDLESS)) as (address, _):
        visitor, other = (driver.Visitor(chromium, address).open("page=fit") for _ in range(2))
        visitor.click("Try an example")
        before, models = visitor.plot("sways"), visitor.page.locator(".fits td:first-child")
        visitor.click("Fit options")
        visitor.choose("BMBU")
        visitor.see("Fitting")
        other.click("Try an example")
        assert other.plot("sways") == before
        other.page.close()

        visitor.click("Cancel")
        visitor.wait(lambda: not visitor.page.get_by_role("checkbox", name="BMBU").is_checked())
        assert visitor.plot("sways") == before
        # The next refit would never end if it still held the model that was cancelled.
        visitor.choose("SC")
        visitor.wait(lambda: models.all_inner_texts() == ["NBFW", "BLW", "BFW"])
        assert visitor.faults == []
        visitor.page.close()


@linux
@pytest.mark.skipif(os.cpu_count() == 1, reason="needs two cores")
@pytest.mark.parametrize("gesture", ["Cancel", "leave", "kill"])
def test_a_cued_fit_uses_the_cores_and_gives_them_back(chromium, tmp_path, gesture):
    def workers():
        lines = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children(process.pid)}
        return [pid for pid, line in lines.items() if b"spawn_main" in line]

    ann = cued.trials().table[:400]
    pd.concat(ann.assign(subject=i) for i in range(40)).to_csv(tmp_path / "a.csv", index=False)
    with driver.server() as (address, process):
        visitor = driver.Visitor(chromium, address).open("page=fit")
        visitor.drop(tmp_path / "a.csv")
        started = visitor.wait(lambda: len(workers()) > 1 and workers())
        assert not idle(started[0])
        stop = {"leave": visitor.page.close, "kill": process.kill}
        stop.get(gesture, lambda: visitor.click("Cancel"))()
        soon(lambda: all(status(pid)[0] == "Z" for pid in started))
        visitor.page.close()


def test_a_reload_asks_about_answers_but_not_about_a_quick_fit(visitor, tmp_path):
    cs.simulate_trials().table.to_csv(tmp_path / "a.csv", index=False)
    visitor.open("page=fit").click("Try an example")
    visitor.see("are scored")
    assert not asks_before_reload(visitor)
    visitor.open("page=fit").drop(tmp_path / "a.csv")
    visitor.click("a.csv")
    visitor.page.locator("select[name=RT]").select_option(index=0)
    visitor.see("Guess again")
    assert asks_before_reload(visitor)


def test_a_second_download_does_not_cancel_the_first(visitor):
    names = []
    visitor.page.on("download", lambda download: names.append(download.suggested_filename))
    visitor.open("page=fit").click("Try an example")
    visitor.click("Report")
    visitor.click("Fits CSV")
    visitor.wait(lambda: sorted(names) == ["fits.csv", "report.html"], tries=1200)
