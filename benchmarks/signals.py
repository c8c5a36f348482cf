"""The mixed model beside statsmodels, and RT, a recording and a brain through each interface."""

import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import statsmodels.api as sm

import choicescope as cs
from benchmarks.measure import Row, command, timed
from benchmarks.pages import chromium, server, until_painted, upload, visit
from benchmarks.sliders import moves
from choicescope.signals.analysis import z_by_row
from choicescope.signals.recording import Recording

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import scans

CHANNELS = 50_000
PEER_FITS = 10


def statsmodels(result: cs.Result, model: str, values: np.ndarray) -> None:
    z = z_by_row(result, model)
    scored, subject = np.isfinite(z), result.trials.table["subject"].to_numpy()
    design = sm.add_constant(z[scored])
    with warnings.catch_warnings(action="ignore"):
        for y in values[scored].T:
            sm.MixedLM(y, design, subject[scored], exog_re=design).fit(reml=False)


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def channels(result: cs.Result) -> Iterator[Row]:
    """Noise, with subjects who differ in level and slope."""
    rng, z = np.random.default_rng(0), np.nan_to_num(z_by_row(result, "BFW"))
    values = rng.standard_normal((len(z), 1, CHANNELS), np.float32)
    for rows in result.trials.rows.values():
        level, slope = rng.normal(0, [[0.5], [0.07]], (2, CHANNELS))
        values[rows, 0] += level + np.outer(z[rows], slope)
    each = timed(lambda: statsmodels(result, "BFW", values[:, 0, :PEER_FITS]), 1) / PEER_FITS
    for count in CHANNELS // 10, CHANNELS:
        recording = Recording("noise", values[..., :count], ("",) * count)
        work = partial(cs.signal_on_uncertainty, result, recording, ["BFW"])
        size, peer = f"{count:,} channels × 18 subjects", f"statsmodels, from {PEER_FITS} fits"
        yield Row(f"Mixed model, {size}", timed(work, 3), peer, each * count)
        held = recording.values.nbytes / 1e6
        yield Row(f"Memory, {size}", f"{megabytes(work):,.0f} MB beside {held:,.0f} MB of data")


def brain(folder: Path) -> Iterator[Row]:
    result, pattern = scans.experiment(folder, subjects=8, grid=(41, 40, 32))
    size = "51,200 voxels × 7 times, 16 uncompressed runs"
    line = "brain", folder / "trials.csv", "--bold", pattern, "-o", folder / "maps"
    work = partial(cs.brain_on_uncertainty, result, pattern)
    yield Row(f"`brain_on_uncertainty`, {size}", timed(work, 1))
    yield Row(f"Memory, {size}", f"{megabytes(work):,.0f} MB")
    yield Row(f"`choicescope brain`, {size}", timed(lambda: command(*line), 1))
    yield Row("`choicescope signal`, 8 subjects", timed(lambda: command("signal", line[1]), 3))


def page() -> Iterator[Row]:
    with server() as (address, _), chromium() as browser:
        visitor, _ = visit(browser, address)
        visitor.go("Fit")
        visitor.drop(upload(208, seed=1, subjects=18))
        visitor.plot("by history")
        visitor.see("Signal")
        yield Row("RT tab, 18 subjects", until_painted(visitor, lambda: visitor.choose("RT")))
        visitor.choose("Signal")
        visitor.see("Does uncertainty show")
        show = partial(visitor.click, "Show a simulated recording")
        yield Row("Simulated recording, 18 subjects", until_painted(visitor, show))
        yield Row("Its time slider to paint, median", float(np.median(moves(visitor, "time", 12))))


def run() -> Iterator[Row]:
    table = cs.simulate_trials(subjects=18).table
    missed = np.random.default_rng(0).random(len(table)) < 0.03
    result = cs.fit(cs.Trials(table.assign(choice=table["choice"].mask(missed))))
    rt = table[["rt"]].to_numpy()
    peer = timed(lambda: [statsmodels(result, m, rt) for m in result.subjects["1"].fits], 1)
    yield Row(
        "RT on four models, 18 subjects", timed(lambda: cs.rt_analysis(result)), "statsmodels", peer
    )
    yield from channels(result)
    with tempfile.TemporaryDirectory() as folder:
        yield from brain(Path(folder))
    yield from page()
