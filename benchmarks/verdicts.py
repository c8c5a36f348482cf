"""How often the findings on history are right, and how often each p-value errs, in simulation."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter
from tests.observers import KINDS, SEQUENCES, Kind, experiment, found

import choicescope as cs
from benchmarks.measure import Row
from choicescope.criterion.analysis.comparison import ranking
from choicescope.criterion.analysis.group import CriterionGroup
from choicescope.criterion.analysis.history_regression import history_regression
from choicescope.criterion.analysis.mean_history import mean_effect
from choicescope.criterion.history import history_of
from choicescope.mixed_model import Sums, mixed_model
from choicescope.signals.recording import Recording

# By the number of trials, the observers of each kind on each sequence.
OBSERVERS = {200: 100, 1000: 100, 10_000: 40}
SUSPECT, SECOND_LOOK = 0.07, 120
GROUPS, RATIO_GROUPS, GROUP_SIZE = 200, 300, 12
FAINT = Kind(drift=0.4, time_constant=12)
QUICK_DRIFTS = {
    "a faint, quick drift": FAINT,
    "a strong, quick drift": FAINT._replace(drift=0.8),
    "a faint, quick drift and repetition": FAINT._replace(choice=0.3),
    "a faint, quick drift and repulsion": FAINT._replace(stimulus=-0.3),
}
HABITS = {
    "a weak habit": Kind(choice=0.2, fading=0.7),
    "a strong habit": Kind(choice=0.3, fading=0.7),
}
# The method changes at 400, 500, 2,500 and 5,000 trials, and is weakest near those.
LENGTHS = (400, 500, 1000, 2500, 5000, 5200, 10_000)
NESTED = (
    ("BLW", {"sigma_ltc": 0}, "no history"),
    ("BLW", {"sigma_ltc": 0.2}, "weak history"),
    ("BLW", {"sigma_ltc": 1}, "strong history"),
    ("NBFW", {"r": 2}, "strong history"),
    ("NBFW", {"r": 1.2, "sigma_stm": 1.5}, "weak history"),
)


def run() -> Iterator[Row]:
    yield from findings()
    yield from fading_habit()
    yield from p_values()


def _effects(trials: cs.Trials) -> list:
    return [history_regression(history_of(s), s.choice) for s in trials.subjects.values()]


def _by_sequence(kind: Kind, trials: int, count: int, seed: tuple[int, ...]) -> Iterator[list]:
    for i, sequence in enumerate(SEQUENCES):
        yield _effects(experiment([kind] * count, trials, (*seed, i), sequence))


def findings() -> Iterator[Row]:
    """For each kind, the share of wholly right verdicts, and of the commonest false finding."""
    for trials, count in OBSERVERS.items():
        for number, (name, kind) in enumerate(KINDS.items()):
            words, worst = _verdicts(kind, trials, count, (trials, number))
            yield Row(f"{name.capitalize()}, {trials:,} trials", words)
            # The highest of many noisy rates overstates, so it is measured again.
            if worst > SUSPECT:
                words, _ = _verdicts(kind, trials, SECOND_LOOK, (trials + 1, number))
                yield Row(f"The same, in {SECOND_LOOK * len(SEQUENCES)} new observers", words)


def fading_habit() -> Iterator[Row]:
    """Repetition that reaches far back is much like a quick drift."""
    for trials in 1000, 3000:
        kinds = [Kind(choice=0.2, fading=0.7)] * SECOND_LOOK
        each = [e for s in SEQUENCES for e in _effects(experiment(kinds, trials, (24, len(s)), s))]
        shares = np.mean([(e.choice.found, e.choice.seen, e.stimulus.found) for e in each], axis=0)
        words = "{:.0%} found, {:.0%} apparent; {:.1%} false stimulus".format(*shares)
        yield Row(f"Repetition that fades slowly, {trials:,} trials", words)


def _verdicts(kind: Kind, trials: int, count: int, seed: tuple[int, ...]) -> tuple[str, float]:
    each = [[found(e) for e in some] for some in _by_sequence(kind, trials, count, seed)]
    right = [np.mean([verdict == kind.truth for verdict in some]) for some in each]
    false = {
        key: float(np.mean([verdict[key] != true for some in each for verdict in some]))
        for key, true in kind.truth.items()
        if true in ("none", False)
    }
    worst = max(false, key=false.__getitem__)
    by_sequence = ", ".join(f"{share:.0%}" for share in right)
    words = f"{np.mean(right):.0%} right ({by_sequence}); {false[worst]:.1%} false {worst}"
    return words, false[worst]


def _rejected(p: ArrayLike) -> str:
    return f"{np.mean(np.less(p, 0.05)):.1%} of {np.size(p):,}"


def p_values() -> Iterator[Row]:
    """The share below 0.05 where there is nothing to find."""
    yield from history_tests()
    yield from habitual_groups()
    yield from quick_drifts()
    for check in likelihood_ratios, rankings, modulation, permutations, signals:
        yield from check()


def history_tests() -> Iterator[Row]:
    """The two kinds of drift bias the weights the most, and in opposite directions."""
    for name, kind, trials in (
        ("static", Kind(), 200),
        ("drifting", KINDS["drifting"], 1000),
        ("faintly and quickly drifting", FAINT, 1000),
    ):
        effects = _effects(experiment([kind] * GROUPS * GROUP_SIZE, trials, seed=(21, trials)))
        groups = [effects[i::GROUPS] for i in range(GROUPS)]
        for source in "stimulus", "choice":
            p = [getattr(each, source).p for each in effects]
            yield Row(f"A subject's {source} history, {name}", _rejected(p))
            p = [mean_effect(source, group).p for group in groups]
            yield Row(f"A group's mean {source} history, {name}", _rejected(p))
        yield Row(f"Changing sensitivity, {name}", _rejected([each.trend_p for each in effects]))


def habitual_groups() -> Iterator[Row]:
    """In short experiments, a habit is seldom found one by one, and leans towards attraction."""
    for (name, kind), sequence in product(HABITS.items(), SEQUENCES):
        groups = (experiment([kind] * 20, 200, (31, i), sequence) for i in range(40))
        results = [cs.fit(trials, "SC,BLW,ATT") for trials in groups]
        p = [mean_effect("stimulus", result.group._effects).p for result in results]
        wins = np.mean([result.group.ranking.winner in ("BLW", "ATT") for result in results])
        words = f"{_rejected(p)}; a history model wins {wins:.1%}"
        yield Row(f"Mean stimulus history of 20 subjects with {name}, {sequence}", words)


def quick_drifts() -> Iterator[Row]:
    """These are the most like repetition."""
    for (name, kind), trials in product(QUICK_DRIFTS.items(), LENGTHS):
        words, worst = _false_history(kind, trials, SECOND_LOOK, 22)
        yield Row(f"History under {name}, {trials:,} trials", words)
        if worst > SUSPECT:
            words, _ = _false_history(kind, trials, 2 * SECOND_LOOK, 23)
            yield Row("The same, in new observers", words)


def _false_history(kind: Kind, trials: int, count: int, seed: int) -> tuple[str, float]:
    effects = [each for some in _by_sequence(kind, trials, count, (seed,)) for each in some]
    absent = [source for source in ("stimulus", "choice") if kind.truth[source] == "none"]
    p = {source: [getattr(each, source).p for each in effects] for source in absent}
    words = "; ".join(f"{source} {_rejected(p[source])}" for source in absent)
    return words, max(float(np.mean(np.less(each, 0.05))) for each in p.values())


def likelihood_ratios() -> Iterator[Row]:
    for seed, (model, values, label) in enumerate(NESTED, start=32):
        trials = cs.simulate_trials(model, values, subjects=RATIO_GROUPS * GROUP_SIZE, seed=seed)
        subjects = list(cs.fit(trials, [model, "BFW"], plain=True).subjects.items())
        for size, count in (1, 1000), (GROUP_SIZE, RATIO_GROUPS):
            groups = [CriterionGroup(dict(subjects[i::count][:size]), i) for i in range(count)]
            p = [group.likelihood_ratio()[model].p for group in groups]
            yield Row(f"BFW against {model}, {label}, groups of {size}", _rejected(p))


def modulation() -> Iterator[Row]:
    kinds = [Kind(choice=0.3, drift=0.5)] * GROUP_SIZE
    results = (
        cs.fit(experiment(kinds, 400, (27, i)), "SC", plain=True, modulator="pupil")
        for i in range(100)
    )
    p = np.array([result.analyses["modulator"].table["p"] for result in results])
    yield Row("Modulation by a column that is noise, a subject", _rejected(p[:, :-2]))
    yield Row("Modulation by a column that is noise, a group", _rejected(p[:, -2:]))


def permutations() -> Iterator[Row]:
    result = cs.fit(experiment([Kind()] * 400, 200, seed=6), "SC", plain=True)
    p = [subject.permutation_test(199).p for subject in result.subjects.values()]
    yield Row("Permutation test, static subjects", _rejected(p))


def signals() -> Iterator[Row]:
    """Each time point and channel is a new set of RTs that are noise. RTs take the same tests."""
    rng = np.random.default_rng(28)
    for size in 1, GROUP_SIZE:
        result = cs.fit(cs.simulate_trials(subjects=size, seed=29), "BFW", plain=True)
        noise = rng.lognormal(-0.5, 0.5, (400, len(result.trials.table), 1, 5))
        each = [cs.signal_on_uncertainty(result, Recording("RT", v, tuple("abcde"))) for v in noise]
        p = [analysis.fits["BFW"].p for analysis in each]
        yield Row(f"RT or a signal on uncertainty, groups of {size}", _rejected(p))
        p = [analysis.p_corrected["BFW"].min() for analysis in each]
        yield Row(f"Any of five channels, corrected, groups of {size}", _rejected(p))
    p = [e.p_corrected for analysis in each for e in analysis.x_pattern("BFW").anova.values()]
    yield Row("The three effects of the X pattern's ANOVA", _rejected(p))
    for kind, carry in product(("blocks", "drift"), (0.5, 0.9)):
        result = cs.fit(cs.simulate_trials(kind=kind, subjects=20, seed=30), "BFW", plain=True)
        p = []
        for subject in result.subjects.values():
            z = subject.z_uncertainty("BFW")[subject.scored]
            noise = lfilter([1], [1, -carry], rng.normal(size=(len(z), 200)), axis=0)
            p.append(mixed_model([Sums.of(z, noise)]).p)
        yield Row(f"One subject's signal, autocorrelated by {carry}, {kind}", _rejected(p))


def rankings() -> Iterator[Row]:
    rng, trials = np.random.default_rng(4), cs.simulate_trials(subjects=300, seed=3)
    fits = [s.fits for s in cs.fit(trials, "NBFW,BLW", plain=True).subjects.values()]

    def with_names_shuffled() -> dict:
        each = fits[rng.integers(len(fits))]
        return dict(zip(rng.permutation(list(each)).tolist(), each.values(), strict=True))

    groups = ([with_names_shuffled() for _ in range(GROUP_SIZE)] for _ in range(1000))
    p = [min(ranking(group).p.values()) for group in groups]
    yield Row("A group's ranking of two models whose names are shuffled", _rejected(p))
