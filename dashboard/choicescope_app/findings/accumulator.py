"""The findings of a cued task."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from choicescope.accumulator.family import CuedResult
from choicescope.accumulator.fitting import CHECK_PATHS, CHECKS
from choicescope.accumulator.fitting.baselines import LAPSE_SHARE
from choicescope.accumulator.fitting.likelihood import CELLS
from choicescope.accumulator.fitting.optimiser import MOST_STEPS
from choicescope.accumulator.results import MODELS, RECOVERY, CuedFit, CuedSubject
from choicescope.accumulator.settings import (
    ANTICIPATED,
    FIRST_FRAME_COHERENCE,
    NON_DECISION_SD,
    RETRIEVAL,
    STEP,
)
from choicescope.accumulator.task import FEWEST_LATE, LATE_SHARE
from choicescope.batch import Progress
from choicescope.parameters import number
from choicescope.words import listed
from choicescope_app.findings import (
    Finding,
    Presentation,
    Table,
    Topic,
    decimal,
    paragraphs,
    several,
)
from choicescope_app.findings.generic import software

if TYPE_CHECKING:
    from bokeh.models import Plot

PAPER = (
    "Khoudary, A., Peters, M. A. K. and Bornstein, A. M. (2022). Precision-weighted evidence "
    "integration predicts time-varying influence of memory on perceptual decisions."
)
EQUATIONS = (
    "Samples: memory’s m and vision’s v are each ±1 plus N(0, 1), with + for the cued image. With "
    "cue strength c, P(+1) = ½ + g_m (c − ½) for memory. With coherence h, P(+1) = ½ ± g_v (h − ½) "
    "for vision, with − if the cue misleads, and ½ while the stream carries no signal. Memory "
    f"samples alone for {RETRIEVAL.default} steps.",
    "Weight: w = H(p_m)⁻¹ / (H(p_m)⁻¹ + H(p_v)⁻¹), where H is the binary entropy, and p_m and p_v "
    "are the shares of each stream’s samples so far that were above 0. At the first step p_m is "
    f"memory’s P(+1). Before vision p_v is {ANTICIPATED.default}, and at its first sample "
    f"{FIRST_FRAME_COHERENCE}.",
    "Decision: DV(t) = DV(t − 1) + w m + (1 − w) v. It starts at 0, and is multiplied by the "
    "carry-over k at visual onset. The choice is made at the first visual step n with |DV| > θ.",
    f"Response time: RT = (n − U) Δt + N(t_0, {NON_DECISION_SD}²) seconds, with step duration Δt "
    "and U uniform from 0 to 1. A share λ of trials are coin tosses at any time to the deadline.",
)
ADDED = (
    "The samples, the weight and the sum follow the paper’s Equations 1 to 5, with ±1 in place of "
    "0 and 1. The paper only simulates. The gains, the carry-over, the first p_m, the rule that no "
    "decision precedes vision, and all that concerns response times are not in it."
)
POINTS = "Points are people, with standard errors. Lines are the models, coloured as in the table."
BY_IMAGE = "Each target image has its own coherence, so the fit uses their mean, {:.2f}."
# The diffusion model has no steps, so its bound and its drifts stand in a note.
HEADINGS = {
    "memory_gain": "Memory gain",
    "visual_gain": "Visual gain",
    "threshold": "Threshold",
    "non_decision_time": "Non-dec.",
    "wait": "Wait",
    "step_duration": "Step",
    "carry_over": "Carry-over",
    "lapse": "Lapse",
}


def fits(subject: CuedSubject) -> Finding:
    """The verdict, the fits with the lowest AIC marked, and what to know about them."""
    found = subject.fits
    shown = [name for name in HEADINGS if name in found["accumulator"].parameters]
    rows = [_row(fit, shown) for fit in found.values()]
    table = Table(rows, [fit.model for fit in found.values()], list(found).index(subject.best))
    drift, cue_drift, bound, *_ = map(number, found["matched_diffusion"].parameters.values())
    notes = [
        subject.census,
        *found["accumulator"].notes,
        *([BY_IMAGE.format(subject.coherence)] if subject.coherence_by_image else []),
        "Matched diffusion shares the accumulator’s lapses and varying non-decision time. It has "
        f"drift {drift}, drift per unit of cue {cue_drift} and bound {bound}.",
        "Times are in seconds. Misses have a log-likelihood of their own. ± is the SD between "
        "seeds.",
        RECOVERY,
    ]
    return Finding("Fits", subject.verdict, [table], notes)


def _row(fit: CuedFit, shown: list[str]) -> dict[str, str]:
    row = {"Model": fit.model.description.capitalize()}
    for name in shown:
        row[HEADINGS[name]] = number(fit.parameters[name], 2) if name in fit.parameters else ""
    spread = f" ± {fit.seed_sd:.1f}" if fit.seed_sd else ""
    return row | {
        "Log-lik.": decimal(fit.log_likelihood) + spread,
        "Misses": decimal(fit.log_likelihood_missed),
        "AIC": decimal(fit.aic),
    }


def _subject(result: CuedResult, subject: CuedSubject, _: Progress) -> Iterator[Finding]:
    yield fits(subject)
    figures = partial(_subject_figures, result, subject)
    yield Finding("Data over models", figures=figures, caption=POINTS, columns=3, height=280)


def _subject_figures(result: CuedResult, subject: CuedSubject) -> list["Plot"]:
    from choicescope_app.plots.cued import CuedPlots

    plots = CuedPlots()
    plots.show(result, subject)
    return [plot.figure for plot in (*plots.times, *plots.summaries)]


def _group(result: CuedResult, _: Progress) -> Iterator[Finding]:
    scores = result.group.scores
    rows = [
        {"Precision weighting against": MODELS[name].description.capitalize()}
        | {word.replace("_", " ").capitalize(): f"{count:,}" for word, count in counts.items()}
        for name, counts in scores.items()
    ]
    yield Finding(
        "The group",
        result.verdict,
        [Table(rows, [MODELS[name] for name in scores])],
        ["The table counts subjects."],
        figures=partial(_group_figures, result),
        caption=POINTS,
        columns=2,
        height=320,
    )


def _group_figures(result: CuedResult) -> list["Plot"]:
    from choicescope_app.plots.cued import CueEffectPlot, GainPlot, LeadPlot

    gain, leads = GainPlot(), LeadPlot()
    effect = CueEffectPlot("The cue’s effect over time, mean of subjects")
    gain.show(result)
    effect.show(result.group.cue_effect)
    leads.show(result)
    return [gain.figure, effect.figure, leads.figure]


def _every_subject(result: CuedResult) -> Table:
    rows = []
    for name, subject in result.subjects.items():
        row = {"Subject": name}
        row |= {what.capitalize(): f"{subject.counts[what]:,}" for what in ("trials", "missed")}
        row["Memory gain"] = "{} ({} to {})".format(*(number(v, 2) for v in subject.memory_gain))
        row["Visual gain"] = number(subject.fits["accumulator"].parameters["visual_gain"], 2)
        for baseline, lead in subject.leads.items():
            heading = f"Lead over {MODELS[baseline].description}"
            row[heading] = f"{decimal(lead.aic, 0)} ± {lead.margin:.0f}"
        rows.append(row)
    return Table(rows)


def _methods(result: CuedResult, _: bool) -> Finding:
    subjects = result.subjects.values()
    fit = next(iter(subjects)).fits["accumulator"]
    free = listed(p.meaning for name, p in fit.declared.items() if name not in fit.fixed)
    fitting = [
        "We fitted the precision-weighted accumulator (Khoudary et al., 2022) to each subject’s "
        f"choices and response times by simulated maximum likelihood, using {software()} "
        f"with seed {result.seed}. The equations are below. The free parameters were {free}."
    ]
    likelihood = []
    if STEP.name in fit.fixed:
        likelihood.append(
            f"A step lasted {STEP.default} s, or 1/{MOST_STEPS} of the deadline if that was "
            f"longer. The slowest {LATE_SHARE:.0%} of a subject’s responses, and at least "
            f"{FEWEST_LATE}, were treated as missing."
        )
    likelihood.append(
        "A missing response counted as outlasting the deadline, the longest response time scored. "
        "Each trial was simulated with its own cue, coherence and any signal times, and densities "
        f"were pooled in up to {CELLS} groups of like trials."
    )
    if any(subject.coherence_by_image for subject in subjects):
        likelihood.append(
            "Where each target image had its own coherence, we used the subject’s mean."
        )
    comparison = [
        "The baselines were the same model with w = ½, and a diffusion model with drift linear in "
        "the signed cue, both matched (with the same lapses and variation in non-decision time) "
        f"and plain (with no such variation, and {LAPSE_SHARE:.0%} lapses). "
        f"Log-likelihoods come from {CHECKS} fresh simulations of {CHECK_PATHS:,} paths. A "
        "difference in AIC counted only beyond 2, and beyond twice its SD between those "
        "simulations."
    ]
    if several(result):
        comparison.append("A sum over subjects also needed a 95% t interval that excluded 0.")
    words = paragraphs([fitting, likelihood, comparison, [RECOVERY]])
    return Finding("Methods", words, notes=[*EQUATIONS, ADDED, PAPER])


PRESENTATION = Presentation(
    [
        Topic("cued", _subject, "Subject", "Drawing", per_subject=True, flag="full"),
        Topic("group", _group, "Group", "Summarising the group", offered=several, flag="full"),
    ],
    _methods,
    _every_subject,
    refused=("models", "terms", "fix", "intervals", "trial_table"),
)
