"""The findings of the criterion models: a subject's, a group's and a plan's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from choicescope.batch import Progress, run_batch, unwatched
from choicescope.criterion.family import CriterionResult
from choicescope.criterion.fitting.added_terms import in_words
from choicescope.criterion.model import Model
from choicescope.criterion.models import FULL_MODEL
from choicescope.criterion.subject import CriterionSubject
from choicescope.parameters import number
from choicescope.words import counted, listed
from choicescope_app.findings import (
    Finding,
    Presentation,
    Table,
    Topic,
    conditions,
    decimal,
    generic,
    p_value,
    past,
    several,
    signals,
)
from choicescope_app.findings.criterion_methods import can_predict, has_rt, methods
from choicescope_app.markup import html, key, swatch

if TYPE_CHECKING:
    from bokeh.models import Plot

    from choicescope.criterion.analysis.recovery import Recovery

COMPARED: dict[str, tuple[str, Callable[[float], str]]] = {
    "free": ("Free", "{:,}".format),
    "log_likelihood": ("Log-lik.", decimal),
    "cross_validated": ("Held out", decimal),
    "aic": ("AIC", decimal),
    "delta_aic": ("ΔAIC", decimal),
    "bic": ("BIC", decimal),
    "delta_bic": ("ΔBIC", decimal),
    "statistic": ("LR", decimal),
    "p": ("p", p_value),
    "wins": ("Wins", "{:,}".format),
}
BASELINE = "Regression is a baseline: a probit on the current and the last three stimuli."
RATIO = "LR and p test BFW against that model by likelihood ratio, with a bootstrap null."
PEOPLE = "mean ± SEM over subjects"


def _figures() -> Any:
    """The module of figures, which imports HoloViews."""
    return import_module("choicescope_app.figures")


def _fair(result: CriterionResult) -> bool:
    return not result.plain


def _has(option: str) -> Callable[[CriterionResult], bool]:
    return lambda result: option in result.analyses


def _allowing(subject: CriterionSubject) -> list[str]:
    if not subject.allowed_for:
        return []
    return [f"As in the verdict, the fits allow for {in_words(subject.allowed_for)}."]


def _needing_rules(result: CriterionResult, what: str) -> list[str]:
    if names := [model.name for model in result.models if not model.has_rule]:
        return [f"A saved result does not hold the rule of {listed(names)}, which {what} need."]
    return []


def _subject(result: CriterionResult, subject: CriterionSubject, _: Progress) -> Iterator[Finding]:
    def figures() -> list["Plot"]:
        from choicescope_app.plots.criterion import SubjectPlots

        return SubjectPlots().show(subject).figures

    finding = generic.fits(subject)
    if can_predict(result):
        caption = (
            f"Points are choices ± SE. {subject.best} expects 95% of them in the shaded boxes."
        )
        finding = replace(finding, figures=figures, caption=caption, columns=2, height=320)
    yield finding


def _parameters(
    result: CriterionResult, subject: CriterionSubject, progress: Progress
) -> Iterator[Finding]:
    from choicescope_app.figures.subject import DEEPEST

    known = {name: fit for name, fit in subject.fits.items() if fit.model.has_rule or fit.intervals}
    profiled = replace(subject, fits=known).with_intervals(progress)
    rows, models = [], []
    for fit in (subject.fits | profiled.fits).values():
        for position, (name, p) in enumerate(fit.declared.items()):
            interval = " to ".join(map(number, fit.intervals.get(name, ())))
            models.append(None if position else fit.model)
            rows.append(
                {
                    "Model": "" if position else fit.model.name,
                    "Parameter": p.symbol,
                    "Estimate": number(fit.parameters[name]),
                    "95% interval": "fixed" if name in fit.fixed else interval,
                }
            )
    said = {
        name: f"{name}: {' '.join(profiled.determined(name)) or 'every parameter is fixed.'}"
        for name in (subject.best, FULL_MODEL)
        if name in known and known[name].model.has_rule
    }
    lead = said.pop(subject.best, "")
    notes = [*said.values(), "The intervals are from the profile likelihood.", *_allowing(subject)]
    notes += _needing_rules(result, "intervals")
    finding = Finding("What the choices determine", lead, [Table(rows, models)], notes)
    full = known.get(FULL_MODEL)
    if not full or not {"sigma_ltc", "r"} <= full.parameters.keys() - full.fixed.keys():
        yield replace(finding, caption="To see the σ_LTC × r surface, fit BFW with both free.")
        return
    yield replace(
        finding,
        figures=lambda: [_figures().surface(profiled, progress)],
        caption="The map is BFW’s log-likelihood, with its other parameters at their best. It "
        f"fades to white {DEEPEST} below the fit (◆), and the line bounds the 95% region.",
        columns=2,
        height=420,
    )


def _checks(
    result: CriterionResult, subject: CriterionSubject, progress: Progress
) -> Iterator[Finding]:
    test = subject.permutation_test(seed=result.seed, progress=progress)

    def figures() -> list["Plot"]:
        of_fits = (_figures().psychometric, _figures().calibration) if can_predict(result) else ()
        return [*(plot(subject) for plot in of_fits), _figures().permutation(test)]

    caption = html(
        "{}A well calibrated model leaves the points on its line. The permutation test shuffles "
        "choices among trials with the same stimulus, so any order in them counts. {}",
        key(result.models, "choices, with 95% intervals"),
        " ".join(_allowing(subject)),
    )
    yield Finding("Checks", test.summary, figures=figures, caption=caption, columns=3, height=340)


def _comparison(
    result: CriterionResult, subject: CriterionSubject, progress: Progress
) -> Iterator[Finding]:
    lacking = _needing_rules(result, "held-out scores")
    table = _compared(subject.comparison(not lacking, progress), result.models, subject.best)
    notes = [
        "Free counts the fitted parameters.",
        *(lacking or ["Held out is the log-likelihood of each run under a fit to the others."]),
        "ΔAIC and ΔBIC count from the best model. Under 2 decides nothing, and under 6 is weak.",
        RATIO,
        BASELINE,
    ]
    yield Finding("Comparison", subject.verdict, [table], notes)


def _compared(comparison: pd.DataFrame, models: Sequence[Model], best: str | None) -> Table:
    """A subject's or a group's comparison. A row after those of the models is the baseline."""
    columns = [name for name in COMPARED if name in comparison and comparison[name].notna().any()]
    rows = [
        {"Model": row["model"]} | {COMPARED[c][0]: COMPARED[c][1](row[c]) for c in columns}
        for row in comparison.to_dict("records")
    ]
    for baseline in rows[len(models) :]:
        baseline["Model"] = "Regression"
        if "Wins" in baseline:
            baseline["Wins"] = ""
    return Table(rows, [*models, None], list(comparison["model"]).index(best) if best else None)


def _sums(result: CriterionResult, _: Progress, regression: bool = False) -> Iterator[Finding]:
    group = result.group
    table = _compared(group.comparison(regression), result.models, group.ranking.winner)
    notes = [f"Sums over subjects. {RATIO} Wins counts subjects, by AIC."]
    if regression:
        notes.append(BASELINE)
    if allowed := [s.allowed_for for s in result.subjects.values() if s.allowed_for]:
        what = in_words({name for names in allowed for name in names}, "or")
        notes.append(f"In {counted(len(allowed), 'subject')}, every model allows for {what}.")
    yield Finding("The group", result.verdict, [table], notes)


def _held_out_sums(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    comparison = result.group.comparison(regression=True, cross_validate=True)
    table = _compared(comparison, result.models, result.group.ranking.winner)
    yield Finding("The group’s comparison", tables=[table])


def _group(result: CriterionResult, progress: Progress) -> Iterator[Finding]:
    """The sums, and the thesis's Figures 2, 3 and 4."""
    # The slow part of what follows, done here so that it shows progress and can be cancelled.
    run_batch(lambda s: (s.regression, s.effects), [*result.subjects.values()], None, progress)
    if "population" in result.analyses:
        yield from conditions.population(result, progress)
    yield from _sums(result, progress, regression=True)
    yield from past.group_history(result, progress)
    yield _across_subjects(result)
    if not can_predict(result):
        return
    legend = key(result.models, PEOPLE)
    yield Finding(
        "Choices by history (Lee 2017, Figure 3)",
        figures=lambda: [_figures().history(result), _figures().levels(result)],
        caption=legend,
        columns=2,
        height=340,
    )
    yield _history_error(result)
    yield Finding(
        "How earlier stimuli sway the choice (Lee 2017, Figure 4)",
        figures=lambda: list(_figures().halves(result).values()),
        caption=legend
        + "Relativists are the half with the more negative part-correlation at lag 1. A subject "
        "whom earlier stimuli attract is in neither half.",
        columns=3,
        height=300,
    )


def _across_subjects(result: CriterionResult) -> Finding:
    from choicescope_app.figures.group import GAINS

    pairs, caption = result.group.parameter_pairs(), Markup("Each point is a subject.")
    if len(pairs):
        shades = (
            html('<span class="shades">{}{}</span>', swatch(shade, "circle", False), gain)
            for gain, shade in GAINS.items()
        )
        caption = html("BFW’s gain in log-likelihood: {}<br>{}", Markup().join(shades), caption)
    if hidden := int(pairs[["simple", "full"]].isna().any(axis=1).sum()):
        caption += f" {hidden:,} with an undetermined value cannot be drawn."
    return Finding(
        "Subjects and their parameters (Lee 2017, Figure 2B, C)",
        figures=lambda: [_figures().subjects(result), *_figures().pairs(result).values()],
        caption=caption,
        columns=3,
        height=290,
    )


def _history_error(result: CriterionResult) -> Finding:
    rows = [
        {
            "Model": row["model"],
            "Of the group’s means": decimal(row["mse_of_means"], 4),
            "By subject, ± SEM": f"{decimal(row['mse'], 4)} ± {decimal(row['sem'], 4)}",
        }
        for row in result.group.history_error().to_dict("records")
    ]
    return Finding("Mean squared error of p(L) by history", tables=[Table(rows, result.models)])


def _group_numbers(result: CriterionResult, _: Progress) -> Iterator[Finding]:
    """What the group's figures draw."""
    group = result.group
    levels = _by_source(group.by_level(), ["lag", "level"])
    yield Finding("Mean p(L) by the stimulus at each lag", tables=[levels])
    yield _history_error(result)
    lags = _by_source(group.part_correlations().query("lag <= 6"), ["group", "lag"])
    yield Finding("Mean part-correlation", tables=[lags])
    if len(pairs := group.parameter_pairs()):
        title = "Each simpler model's parameter beside BFW's, and BFW's gain in log-likelihood"
        yield Finding(title, tables=[Table.of(pairs)])


def _by_source(table: pd.DataFrame, keys: list[str]) -> Table:
    """The observed mean and its SEM, then a column per model."""
    sources = {source: rows.set_index(keys) for source, rows in table.groupby("source", sort=False)}
    wide = pd.DataFrame({source: rows["mean"] for source, rows in sources.items()})
    wide.insert(1, "sem", sources["observed"]["sem"])
    return Table.of(wide.round(4).reset_index())


def _every_subject(result: CriterionResult) -> Table:
    table = generic.every_subject(result)
    if result.plain:
        return table
    pairs = zip(table.rows, result.subjects.values(), strict=True)
    return replace(table, rows=[{**row, **_effects(subject)} for row, subject in pairs])


def _effects(subject: CriterionSubject) -> dict[str, str]:
    """All that the group's verdict counts."""
    effects = subject.effects
    slow = {"drift": effects.drift, "learning": effects.learning == "improvement"}
    return {
        "Earlier stimuli": effects.stimulus.label,
        "Earlier choices": effects.choice.label,
        "Over time": ", ".join(name for name, found in slow.items() if found) or "none",
    }


def plan(recovery: "Recovery", progress: Progress = unwatched) -> Finding:
    """What a planned experiment would recover."""

    def figures() -> list["Plot"]:
        plots = [_figures().errors]
        if len(recovery.models) > 1:
            plots = [_figures().confusion, _figures().accuracy, *plots]
        first = run_batch(lambda plot: plot(recovery), plots, progress=progress)
        return [*first, *_figures().estimates(recovery).values()]

    caption = html(
        "{}A model is recovered when it wins for an observer simulated from it, by AIC, which "
        "scores the fit with a penalty for each parameter. All trials are per person, and a plot "
        "with no axis of them is for {}. An error is a share of the true value. An undetermined "
        "value counts as far off, and is not drawn.",
        key(recovery.models),
        f"{recovery.sizes[0]:,}",
    )
    verdict = recovery.verdict
    return Finding("The plan", verdict, figures=figures, caption=caption, columns=3, height=275)


_each = partial(Topic, per_subject=True)


def _options_of(result: CriterionResult) -> dict[str, Any]:
    """A saved result holds no rule for a user's model, so that one is left out."""
    asked = next(iter(result.subjects.values())).specification
    models = [model for model in asked.models if model.has_rule]
    names = {p.name for model in models for p in model.reported} | set(asked.terms)
    return {
        "models": [model.name for model in models],
        "terms": list(asked.terms),
        "fixed": {name: value for name, value in asked.fixed.items() if name in names},
        "plain": result.plain,
    }


PRESENTATION = Presentation(
    [
        _each("subject", _subject, "Subject", "Drawing", flag="full"),
        _each("history", past.subject_history, "History", "Drawing"),
        _each("weights", past.subject_weights, offered=_fair, flag="full"),
        _each("parameters", _parameters, "Parameters", "Finding intervals"),
        _each("checks", _checks, "Checks", "Checking the fits", flag="compare"),
        _each("comparison", _comparison, "Comparison", "Cross-validating", flag="compare"),
        Topic("group", _group, "Group", "Summarising the group", offered=several),
        Topic("by", conditions.conditions, "Conditions", "Drawing", offered=_has("by")),
        Topic("differences", conditions.differences, offered=_has("by"), flag=""),
        Topic("typical", conditions.typical, offered=_has("population"), flag=""),
        Topic("pooled", conditions.each_subject, offered=_has("population"), flag="full"),
        Topic("modulator", past.modulation_in_full, "Modulation", offered=_has("modulator")),
        Topic("modulation", past.modulation, offered=_has("modulator"), flag=""),
        Topic("modulations", past.modulation_by_subject, offered=_has("modulator"), flag="full"),
        Topic("rt", signals.response_times, "RT", "Testing", offered=has_rt),
        # It has findings only once the page is given a recording.
        Topic("signal", lambda *_: (), "Signal", "Testing", offered=can_predict),
        Topic("sums", _sums, offered=several, flag="full"),
        Topic(
            "mean weights",
            past.group_weights,
            offered=lambda r: several(r) and _fair(r),
            flag="full",
        ),
        Topic("held-out sums", _held_out_sums, offered=several, flag="compare"),
        Topic("slopes", signals.rt_slopes, offered=has_rt, flag="full"),
        Topic("group numbers", _group_numbers, flag="group"),
    ],
    methods,
    _every_subject,
    options_of=_options_of,
)
