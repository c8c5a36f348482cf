"""`fit`: the one way from trials to a result, for scripts, commands and pages."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from itertools import count

from choicescope.batch import Progress, outcomes, unwatched
from choicescope.errors import InputError
from choicescope.families import Options, SubjectTask, family_for
from choicescope.parameters import SEED, BaseModel
from choicescope.results import Result, SubjectResult
from choicescope.trials import Trials


def fit(
    trials: Trials,
    models: str | Iterable[str | BaseModel] | None = None,
    *,
    terms: str | Iterable[str] = (),
    fixed: Mapping[str, float] | None = None,
    plain: bool = False,
    intervals: bool = False,
    by: str | None = None,
    population: bool = False,
    modulator: str | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    interim: Callable[[Result], None] | None = None,
    resume: Result | None = None,
    first: str | None = None,
) -> Result:
    """Fit each subject: with the criterion models or, in a cued task, with the accumulator.

    Parameters
    ----------
    trials
        From `read_trials` or `simulate_trials`.
    models
        Names from `MODELS`, or a `Model` of your own. By default SC, NBFW, BLW and BFW.
    terms
        Any of "bias", "previous_choice", "older_choices", "feedback", "lapse" and "guess_bias",
        for every model.
    fixed
        Values of parameters that are not to be fitted, in each model that has them.
    plain
        Fit the models exactly as named. By default the fits are fair: every model also gets
        what the subject clearly shows, such as a side bias, choice history or drift, so that none
        wins by standing in for that.
    intervals
        Whether to find 95% profile-likelihood intervals.
    by
        A spare column of conditions, sessions or groups, whose levels are to be compared. The
        answer is ``result.analyses["by"]``.
    population
        Whether to estimate BFW's typical parameters and their spread between people. The answer
        is ``result.analyses["population"]``.
    modulator
        A spare column of numbers, or "rt". Test whether its value on the last trial changes the
        pull of that trial's choice and stimulus. The answer is ``result.analyses["modulator"]``.
    seed
        For whatever is simulated, such as the accumulator's likelihood.
    executor
        Where to run, a subject per task. The result is the same as without one.
    progress
        Called with the steps done and their total. It cancels the fit by raising.
    interim
        Called with the result so far, after each subject.
    resume
        An interim result of the same fit, whose subjects are not fitted again.
    first
        The subject to fit before the others. The result keeps the order of the trials.

    Returns
    -------
    Result
        Each subject's fits, and the reason for any subject who could not be fitted.

    Raises
    ------
    InputError
        If an option does not apply, or no subject can be fitted.

    Examples
    --------
    >>> import choicescope as cs
    >>> result = cs.fit(cs.simulate_trials("BLW", runs=40), "SC,BLW")
    >>> result.subjects["1"].best
    'BLW'
    """
    if not isinstance(trials, Trials):
        raise InputError("fit takes Trials. Pass a file or a DataFrame to read_trials first.")
    SEED.check(seed)
    family = family_for(trials)
    options = Options(
        models=models, terms=terms, fixed=fixed or {}, plain=plain, intervals=intervals, seed=seed
    )
    asked = {"by": by, "population": population, "modulator": modulator}
    questions = {option: value for option, value in asked.items() if value}
    family.check(questions)
    subjects, skipped = (dict(resume.subjects), dict(resume.skipped)) if resume else ({}, {})
    tasks = family.tasks(trials, options)
    names = [name for name in tasks if name not in subjects and name not in skipped]
    names.sort(key=lambda name: name != first)

    def so_far() -> Result:
        fitted = {name: subjects[name] for name in tasks if name in subjects}
        reasons = {name: skipped[name] for name in tasks if name in skipped}
        whole = len(fitted) + len(reasons) == len(tasks)
        fitted = family.group._completed(fitted) if whole else family.group._aligned(fitted)
        subjects.update(fitted)  # So that no refit is made twice.
        return Result(family, trials, fitted, reasons, plain, seed)

    fitted = _run([tasks[name] for name in names], family.steps, executor, progress or unwatched)
    for name, found in zip(names, fitted, strict=True):
        if isinstance(found, str):
            skipped[name] = trials.source.set_aside.get(name, found) if trials.source else found
        else:
            subjects[name] = found
        if interim and subjects:
            interim(so_far())
    if not subjects:
        name, reason = next(iter(skipped.items()), ("", "There are no trials."))
        whose = f"No subject can be fitted. Subject {name}: " if len(skipped) > 1 else ""
        raise InputError(whose + reason)
    return so_far().asking(questions, progress or unwatched)


def _run(
    tasks: list[SubjectTask], steps: int, executor: Executor | None, progress: Progress
) -> Iterator[SubjectResult | str]:
    if executor:
        yield from outcomes(_run_one, tasks, executor, progress)
        return
    # Here, unlike on an executor, progress can be told and heeded within a subject.
    total = len(tasks) * steps
    for before, task in zip(range(0, total, steps), tasks, strict=True):
        yield _run_one(task, progress, before, total)
        progress(before + steps, total)


def _run_one(
    task: SubjectTask, progress: Progress = unwatched, before: int = 0, total: int = 0
) -> SubjectResult | str:
    done = count(before + 1)
    return task(lambda: progress(next(done), total))
