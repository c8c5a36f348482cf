"""The tests of RT or a recorded signal on uncertainty."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from choicescope.batch import Progress
from choicescope.parameters import number
from choicescope.results import Result
from choicescope.signals.analysis import ALPHA, EFFECTS, Pattern, SignalResult, rt_analysis
from choicescope_app.findings import SMALLEST_P, Finding, Table, decimal, p_value, plain_note

if TYPE_CHECKING:
    from bokeh.models import Plot

CLOSE_AIC = 2
CHANNELS_SHOWN = 10


def slopes(analysis: SignalResult, model: str, time: int = 0, channel: int = 0) -> Finding:
    """One model's test in a sentence, over every model's slope with the lowest AIC marked."""
    tests = analysis.comparison(time, channel)
    finding = Finding(
        f"{analysis.recording.name} on uncertainty",
        _sentence(analysis, model, time, channel),
        cautions=[*analysis.cautions, *plain_note(analysis.result)],
    )
    if tests["aic"].isna().all():
        nothing = "There is nothing to test here: the signal is empty or constant."
        return replace(finding, notes=[nothing])
    rows = []
    for test in tests.to_dict("records"):
        row = {"Model": test["model"], "Slope": number(test["slope"])}
        row |= {"SE": number(test["standard_error"], 2), "p": p_value(test["p"])}
        if analysis.tests > 1:
            row["p, corrected"] = p_value(test["p_corrected"])
        rows.append(row | {"ΔAIC": decimal(test["delta_aic"])})
    notes = [analysis.method]
    if analysis.tests > 1:
        notes.append(f"The correction is Holm's, for {analysis.tests:,} tests.")
    if constant := ", ".join(tests["model"][tests["slope"].isna()]):
        notes.append(f"Uncertainty never varies under {constant}, so there is no slope.")
    models = {fitted.name: fitted for fitted in analysis.result.models}
    table = Table(rows, [models[name] for name in tests["model"]], int(tests["aic"].argmin()))
    return replace(finding, tables=[table], notes=notes)


def _sentence(analysis: SignalResult, model: str, time: int, channel: int) -> str:
    tests, recording = analysis.comparison(time, channel).set_index("model"), analysis.recording
    t, p = map(float, (tests["t"][model], tests["p_corrected"][model]))
    at = f" at {recording.moment(time)}" if len(recording.times) > 1 else ""
    if math.isnan(p):
        return f"{model} has no test{at}."
    trend = "does not clearly change" if p >= ALPHA else "rises" if t > 0 else "falls"
    test = f"p {p_value(p)}" if p < SMALLEST_P else f"p = {p_value(p)}"
    if analysis.tests > 1:
        test = f"corrected {test}"
    words = f"{recording.name}{at} {trend} with {model}'s uncertainty ({test})."
    if p >= ALPHA or len(tests) == 1:
        return words
    best, *close = tests[tests["delta_aic"] < CLOSE_AIC].sort_values("aic").index
    if close:
        return f"{words} AIC cannot tell {best} from {', '.join(close)}."
    return f"{words} {best} predicts it best."


def anova(pattern: Pattern) -> Finding:
    """The test of the X pattern."""
    title = "The X pattern"
    if not pattern.anova:
        needs = "two or more subjects who saw the same stimulus levels"
        return Finding(title, notes=[f"The repeated-measures ANOVA needs {needs}."])
    rows = [
        {
            "ANOVA": name,
            "F": number(e.f),
            "df": f"{e.df}, {e.df_error}",
            "p": p_value(e.p_corrected),
        }
        for name, e in pattern.anova.items()
    ]
    interaction = pattern.anova[EFFECTS[-1]]
    notes = [f"Repeated measures on {interaction.subjects} subjects, corrected for sphericity."]
    if math.isnan(interaction.f):
        notes.append("This criterion never moves, so its thirds hold the same trials.")
    return Finding(title, tables=[Table(rows)], notes=notes)


def at_peak(analysis: SignalResult) -> Iterator[Finding]:
    """In numbers alone, the tests where the lead model's is strongest."""
    recording, model = analysis.recording, analysis.lead
    time, channel = analysis.peak(model)
    finding = slopes(analysis, model, time, channel)
    if analysis.tests > 1:
        place = recording.place(time, channel)
        peak = f"Of {analysis.tests:,} tests, {model}'s strongest is {place}."
        finding = replace(finding, notes=[peak, *finding.notes])
    yield finding
    pattern = analysis.x_pattern(model, time, channel)
    title = f"The mean by stimulus and by thirds of {model}'s criterion"
    yield Finding(title, tables=[Table.of(pattern.table())])
    yield anova(pattern)
    if len(recording.channels) > 1:
        tests = analysis.table().query("model == @model").sort_values("p")
        best = tests.drop_duplicates("channel").head(CHANNELS_SHOWN)
        table = Table.of(best[["channel", "time", "slope", "standard_error", "p", "p_corrected"]])
        yield Finding(
            f"The strongest channels under {model}, each at its best time", tables=[table]
        )


def rt_slopes(result: Result, _: Progress) -> Iterator[Finding]:
    if tests := rt_analysis(result):
        yield slopes(tests, tests.lead)


def response_times(result: Result, _: Progress) -> Iterator[Finding]:
    """The slopes and the X pattern, with their figures."""
    if not (tests := rt_analysis(result)):
        return

    def slope_figures() -> list["Plot"]:
        from choicescope_app.plots.signals import slope_figure

        return [slope_figure(tests)]

    def pattern_figures() -> tuple["Plot", "Plot"]:
        from choicescope_app.plots.signal_x import x_figures

        return x_figures(tests)

    caption = (
        "Slopes are in seconds per SD of a model's uncertainty, z-scored within each subject, "
        "with their standard errors. The models were fitted to choices alone."
    )
    finding = slopes(tests, tests.lead)
    yield replace(finding, figures=slope_figures, caption=caption, columns=2, height=320)
    caption = (
        "Mean RT ± SE for small, medium and large stimuli. If the criterion follows the past, a "
        "higher one makes S easier and L harder, and their lines cross. SC's stay flat."
    )
    finding = anova(tests.x_pattern(tests.lead))
    yield replace(finding, figures=pattern_figures, caption=caption, columns=3, height=320)
