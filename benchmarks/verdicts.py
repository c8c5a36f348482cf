"""How often the findings on history are right, and how often each p-value errs, in simulation."""

from collections.abc import Iterator

import numpy as np
from tests.observers import KINDS, SEQUENCES, Kind, experiment, found

import choicescope as cs
from benchmarks.measure import Row
from choicescope.criterion.analysis.comparison import ranking
from choicescope.criterion.analysis.group import CriterionGroup
from choicescope.criterion.analysis.history_regression import history_regression
from choicescope.criterion.analysis.mean_history import mean_effect
from choicescope.criterion.history import history_of

# By the number of trials, the observers of each kind on each sequence.
OBSERVERS = {200: 100, 1000: 100, 10_000: 40}
GROUPS, GROUP_SIZE = 100, 12


def run() -> Iterator[Row]:
    yield from findings()
    yield from p_values()


def _effects(trials: cs.Trials) -> list:
    return [history_regression(history_of(s), s.choice) for s in trials.subjects.values()]


def findings() -> Iterator[Row]:
    """For each kind, the share of wholly right verdicts, and of the commonest false finding."""
    for trials, count in OBSERVERS.items():
        for number, (name, kind) in enumerate(KINDS.items()):
            seeds = {sequence: (trials, number, i) for i, sequence in enumerate(SEQUENCES)}
            each = [
                [found(e) for e in _effects(experiment([kind] * count, trials, seed, sequence))]
                for sequence, seed in seeds.items()
            ]
            right = [np.mean([verdict == kind.truth for verdict in some]) for some in each]
            false = {
                key: np.mean([verdict[key] != true for some in each for verdict in some])
                for key, true in kind.truth.items()
                if true in ("none", False)
            }
            worst = max(false, key=false.__getitem__)
            by_sequence = ", ".join(f"{share:.0%}" for share in right)
            words = f"{np.mean(right):.0%} right ({by_sequence}); {false[worst]:.1%} false {worst}"
            yield Row(f"{name.capitalize()}, {trials:,} trials", words)


def _rejected(p: list[float]) -> str:
    return f"{np.mean(np.array(p) < 0.05):.1%} of {len(p):,}"


def p_values() -> Iterator[Row]:
    """The share below 0.05 where there is nothing to find."""
    for name in "static", "drifting":
        effects = _effects(experiment([KINDS[name]] * GROUPS * GROUP_SIZE, 200, seed=1))
        groups = [effects[i::GROUPS] for i in range(GROUPS)]
        for source in "stimulus", "choice":
            p = [mean_effect(source, group).p for group in groups]
            yield Row(f"A group's mean {source} history, {name} subjects", _rejected(p))

    for model, values, label in (
        ("BLW", {"sigma_ltc": 0}, "no history"),
        ("BLW", {"sigma_ltc": 0.2}, "weak history"),
        ("BLW", {"sigma_ltc": 1}, "strong history"),
        ("NBFW", {"r": 2}, "strong history"),
    ):
        trials = cs.simulate_trials(model, values, subjects=GROUPS * GROUP_SIZE, seed=2)
        subjects = list(cs.fit(trials, [model, "BFW"], plain=True).subjects.items())
        for size, count in (1, 400), (GROUP_SIZE, GROUPS):
            groups = [CriterionGroup(dict(subjects[i::count][:size]), i) for i in range(count)]
            p = [group.likelihood_ratio()[model].p for group in groups]
            yield Row(f"BFW against {model}, {label}, groups of {size}", _rejected(p))

    yield from rankings()

    trials = experiment([Kind(choice=0.3, drift=0.5)] * 480, 400, seed=5)
    table = cs.fit(trials, "SC", plain=True, modulator="pupil").analyses["modulator"].table[:-2]
    yield Row("Modulation by a column that is noise", _rejected(table["p"].tolist()))
    result = cs.fit(experiment([Kind()] * 400, 200, seed=6), "SC", plain=True)
    p = [subject.permutation_test(199).p for subject in result.subjects.values()]
    yield Row("Permutation test, static subjects", _rejected(p))
    rt = np.random.default_rng(7).lognormal(-0.5, 0.5, len(result.trials.table))
    result = cs.fit(cs.Trials(result.trials.table.assign(rt=rt)), "SC", plain=True)
    p = [CriterionGroup({n: s}).rt_on_uncertainty["SC"]["p"] for n, s in result.subjects.items()]
    yield Row("RT on uncertainty, RTs that are noise", _rejected(p))


def rankings() -> Iterator[Row]:
    rng, trials = np.random.default_rng(4), cs.simulate_trials(subjects=300, seed=3)
    fits = [s.fits for s in cs.fit(trials, "NBFW,BLW", plain=True).subjects.values()]

    def with_names_shuffled() -> dict:
        each = fits[rng.integers(len(fits))]
        return dict(zip(rng.permutation(list(each)).tolist(), each.values(), strict=True))

    groups = ([with_names_shuffled() for _ in range(GROUP_SIZE)] for _ in range(1000))
    p = [min(ranking(group).p.values()) for group in groups]
    yield Row("A group's ranking of two models whose names are shuffled", _rejected(p))
