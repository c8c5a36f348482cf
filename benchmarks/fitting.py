"""The speed of the criterion models' fits and analyses."""

import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.reference import Plain

import choicescope as cs
from benchmarks.measure import DATA, HERE, Row, beside_earlier, timed
from choicescope.criterion.fitting import Specification, fit_models
from choicescope.criterion.history import history_of
from choicescope.criterion.models import THESIS_MODELS
from choicescope.trials import Subject

PEER = "ten-start L-BFGS-B"
# Each release runs this in a process of its own. All fits of 0.1.0 are plain.
PLAIN_FIT = """
import sys, timeit
sys.path.insert(0, {core!r})
import choicescope as cs
each = [cs.simulate_trials(subjects={subjects}, runs={runs}, seed=seed) for seed in range(10)]
print(min(timeit.repeat(lambda: [cs.fit(trials, **{options}) for trials in each], number=1)) / 10)
"""


def four_fits(subject: Subject) -> list[float]:
    fits = fit_models(Specification.of(THESIS_MODELS), history_of(subject), subject.choice)
    return [fit.log_likelihood for fit in fits.values()]


def peer_fits(subject: Subject) -> list[float]:
    plain = Plain(subject.stimulus, subject.run, subject.choice)
    return [plain.best(name, starts=10) for name in THESIS_MODELS]


def plain_fits(checkout: Path) -> Iterator[Row]:
    core, options = str(checkout / "core"), {"plain": True} if checkout == HERE else {}
    for subjects, runs in (1, 8), (1, 400), (18, 8):
        script = PLAIN_FIT.format(subjects=subjects, runs=runs, core=core, options=options)
        seconds = float(subprocess.check_output([sys.executable, "-c", script]))
        yield Row(f"A plain fit, {subjects} × {26 * runs:,} trials", seconds)


def run() -> Iterator[Row]:
    yield from beside_earlier(plain_fits, 5)
    subjects = cs.simulate_trials(subjects=10, seed=2027).subjects.values()
    ours, theirs = (
        timed(lambda work=work: [work(subject) for subject in subjects], 3) / len(subjects)
        for work in (four_fits, peer_fits)
    )
    yield Row("Four fits, 208 trials", ours, PEER, theirs)

    one = cs.simulate_trials(seed=2027)
    yield Row("The default fit of the same", timed(lambda: cs.fit(one)))
    yield Row("One subject with intervals", timed(lambda: cs.fit(one, intervals=True)))
    subject = cs.fit(one).subjects["1"]
    yield Row("Likelihood surface, 25 × 25", timed(subject.surface))
    yield Row("Permutation test, 1,999 shuffles", timed(subject.permutation_test))
    yield Row("Cross-validation by run", timed(lambda: subject.comparison(cross_validate=True)))
    plan = timed(lambda: cs.recover(*cs.sequence(), observers=250, multiples=[1], most_trials=0), 1)
    yield Row("1,000 observers, simulated and refitted with four models", plan)
    if DATA.is_dir():
        yield from real_data()
    for subjects, runs in (1, 400), (1, 4_000), (1, 40_000), (100, 8), (1_000, 8):
        trials = cs.simulate_trials(subjects=subjects, kind="random", runs=runs, length=25)
        seconds = timed(partial(cs.fit, trials), 1)
        tracemalloc.start()
        cs.fit(trials)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = f"{subjects:,} × {25 * runs:,} trials"
        yield Row(f"{size}: time and peak memory", f"{seconds:.2f} s, {peak / 1e6:,.0f} MB")


def real_data() -> Iterator[Row]:
    ring = cs.read_trials(DATA / "ring-size-18-observers.mat")
    yield Row("18 observers, five models", timed(lambda: cs.fit(ring, cs.MODELS), 3))
    many = cs.read_trials(DATA / "as-saved" / "confidence-database.csv")
    yield Row("175 subjects, four models", timed(lambda: cs.fit(many), 3))
