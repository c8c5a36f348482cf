"""The Fit page's controls: the upload, the subject, the downloads and the fit's options."""

import io
from collections.abc import Sequence
from functools import cache, partial

import panel as pn
import param

from choicescope.batch import Progress, run_batch
from choicescope.criterion.experiment import simulate_trials
from choicescope.criterion.fitting import Specification
from choicescope.criterion.model import TERMS, Model, chosen_terms
from choicescope.criterion.models import MODELS, THESIS_MODELS
from choicescope.errors import InputError
from choicescope.export import to_csv
from choicescope.files.mapping import Mapping
from choicescope.files.table import File, Table, read_table
from choicescope.parameters import Parameter
from choicescope.results import Result, is_saved_result
from choicescope.words import listed
from choicescope_app.findings import presentation
from choicescope_app.markup import html, text
from choicescope_app.pages.fit.analysis import Analysis
from choicescope_app.pages.fit.columns import Import, ImportView, import_table
from choicescope_app.widgets.downloads import Downloads, Maker
from choicescope_app.widgets.files import Dropper
from choicescope_app.widgets.inputs import Fields, Options, model_list
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import STYLES, Text, box, button, folded, heading, row, stack

SKIPPED_SHOWN = 5
ABOVE = (8, 0, 0, 0)
PLAIN = html("<span>Plain fits <small>add no bias, lapses, choice history or drift</small></span>")


@cache
def example() -> File:
    """A simulated file to try, which is also the template of the project's table."""
    values = {"sigma_stm": 0.7, "sigma_ltc": 1.0, "r": 2.0}
    table = simulate_trials(MODELS["BFW"], values, subjects=6).table
    table = table.assign(subject="simulated-" + table["subject"].astype(str)).round(3)
    return File("simulated-example.csv", to_csv(table.convert_dtypes()).encode())


class Upload:
    """``controls`` go in the sidebar, and ``report`` above the fit.

    Of a visitor's uploads, only the latest table and the latest trials are kept.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._saved = analysis, Text(visible=False)
        self._job = Job(analysis.state)
        self._view = ImportView(self._retry, self._job.fail)
        template = pn.widgets.FileDownload(
            callback=lambda: io.BytesIO(example().data),
            filename="simulated-example.csv",
            label="Template",
            margin=0,
        )
        self.controls = stack(
            heading("Your data"),
            Dropper(self.read, self._job.fail),
            row(button("Try an example", lambda: self.read([example()])), template),
        )
        self.report = stack(self._job, self._saved, self._view.layout)

    def read(self, files: list[File]) -> None:
        def show(found: Result | Import) -> None:
            if isinstance(found, Import):
                self._show(found)
            else:
                self._restore(files[0].name, found)

        self._job.start("Reading", lambda _: _read(files), show)

    def _restore(self, name: str, result: Result) -> None:
        """Show a saved result, and forget the last table."""
        self._view = ImportView(self._retry, self._job.fail)
        self.report[-1] = self._view.layout
        self._saved.show(html("<b>{}</b> <small>A saved result</small>", name))
        self._saved.visible = True
        self._job.unsaved = False
        self._analysis.restore(name, result)

    def _retry(self, table: Table, given: Mapping) -> None:
        self._job.start("Reading", lambda _: import_table(table, given), self._show)

    def _show(self, shown: Import) -> None:
        if shown.trials and shown.settled:
            self._saved.visible = False
            self._analysis.load(shown.name, shown.trials)
        else:
            self._analysis.unsettled = True
        self._job.unsaved = bool(shown.given.given)
        self._view.show(shown)


def _read(files: Sequence[File]) -> Result | Import:
    saved = [file for file in files if is_saved_result(file.data)]
    if not saved:
        return import_table(read_table(files), Mapping())
    if len(files) > 1:
        raise InputError(f"{saved[0].name} is a saved result. Drop it by itself.")
    return Result.from_json(saved[0].data)


class SubjectPicker(param.Parameterized):
    """A menu of the fitted subjects, and of those whom a slow fit has yet to reach."""

    subject = param.Parameter(doc="A name, and whether that subject is still to be fitted")

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self._analysis, self._counts = analysis, Text(css_classes=["note"])
        self._menu = Options(self, "subject", {}, "Subject", "menu")
        self.layout = box(
            "stack unfolded", heading("Subject"), self._menu, self._counts, visible=False
        )
        analysis.param.watch(self._update, ["result", "subject", "awaited"])
        analysis.job.param.watch(self._update, "doing")
        self.param.watch(self._pick, "subject")

    @property
    def _chosen(self) -> tuple[str, bool]:
        awaited = self._analysis.awaited
        return (awaited, True) if awaited else (self._analysis.subject, False)

    def _pick(self, _: object) -> None:
        if self.subject == self._chosen:
            return
        name, pending = self.subject
        if pending:
            self._analysis.fit(first=name)
        else:
            self._analysis.param.update(subject=name, awaited="")

    def _update(self, *_: object) -> None:
        analysis, result = self._analysis, self._analysis.result
        pending = analysis.pending if analysis.latest.family.slow else []
        fitted = {(name, False): name for name in result.subjects} if result else {}
        if not fitted and len(pending) > 1:
            fitted = {("", False): "Choose whom to fit first"}
        self.layout.visible = bool(fitted)
        self._menu.offer(fitted | {(name, True): f"{name} (not fitted yet)" for name in pending})
        self.subject = self._chosen
        lines = self._lines() if result else []
        self._counts.show(html("<p>{}</p>" * len(lines), *lines))

    def _lines(self) -> list[str]:
        result, fitted = self._analysis.result, self._analysis.fitted
        trials, scored = fitted.counts["trials"], fitted.fit(fitted.best).scored
        some = f", of which {scored:,} are scored" if scored < trials else ""
        lines = [f"{trials:,} trials{some}."]
        if self._analysis.awaited:
            lines = [f"Until that fit is done, the page shows subject {fitted.name}."]
        skipped = [f"{name} is not fitted: {reason}" for name, reason in result.skipped.items()]
        lines += skipped[:SKIPPED_SHOWN]
        if skipped[SKIPPED_SHOWN:]:
            lines.append(f"Nor are {len(skipped) - SKIPPED_SHOWN} more.")
        return lines


def download_buttons(analysis: Analysis) -> pn.Column:
    buttons = Downloads(analysis.state)
    labels = {"intervals": "With 95% intervals"}
    tick = Options(analysis, "ticked", labels, "What the files hold", look="list")
    layout = stack(heading("Download"), buttons, buttons.progress, tick, visible=False)

    def offer(*_: object) -> None:
        refused = presentation(analysis.result.family).refused
        layout.visible, tick.visible = True, "intervals" not in refused
        files = _files(analysis.result, analysis.subject, tick.visible and bool(analysis.ticked))
        if "trial_table" in refused:
            del files["Trials CSV"]
        buttons.offer(files)

    analysis.param.watch(offer, ["result", "subject", "ticked"])
    return layout


def _files(result: Result, subject: str, intervals: bool) -> dict[str, tuple[str, Maker]]:
    def report(progress: Progress) -> str:
        from choicescope_app.report import report

        return report(result, [subject], progress)

    def fits(progress: Progress) -> Result:
        return result.with_intervals(progress) if intervals else result

    return {
        "Report": ("report.html", report),
        "Fits CSV": ("fits.csv", lambda progress: to_csv(fits(progress).table())),
        "Trials CSV": ("trials-by-model.csv", partial(_trials_csv, result)),
        "JSON": ("result.json", lambda progress: fits(progress).to_json()),
    }


def _trials_csv(result: Result, progress: Progress) -> str:
    """Written a subject at a time, as a large group's table takes long enough to cancel."""
    parts = run_batch(
        lambda s: to_csv(s.trial_table()), [*result.subjects.values()], None, progress
    )
    return parts[0] + "".join(part.partition("\n")[2] for part in parts[1:])


class FitOptions(param.Parameterized):
    """Each change that makes sense starts a refit. Any other says what is wrong."""

    models = param.List(default=list(THESIS_MODELS))
    terms = param.List(default=[])
    switches = param.List(default=[], doc="Holds 'plain' if that is on")
    typed = param.Dict(default={}, doc="The text in each parameter's box")

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self._analysis, self._problem = analysis, Text()
        self._fields = Fields(partial(setattr, self, "typed"))
        self._own = Text()
        terms = {
            name: html("<span>{} <small>{}</small></span>", _title(p), p.meaning)
            for name, p in TERMS.items()
        }
        wrapping = {"stylesheets": STYLES, "css_classes": ["terms"]}
        self.layout = folded(
            "Fit options",
            Options(self, "switches", {"plain": PLAIN}, "Kind of fit", "list", **wrapping),
            heading("Models", margin=ABOVE),
            model_list(self),
            heading("Terms for every model", margin=ABOVE),
            Options(self, "terms", terms, "Terms", "list", **wrapping),
            heading("Fixed parameters", margin=ABOVE),
            self._fields,
            self._problem,
            self._own,
        )
        self.param.watch(self._changed, ["models", "terms", "switches", "typed"])
        analysis.param.watch(self._adopt, "options")
        analysis.param.watch(self._name_own_models, "source")
        analysis.param.watch(self._show_if_usable, ["latest", "source"])
        analysis.job.param.watch(self._show_if_usable, "doing")
        self._asked = analysis.options
        self._offer()

    def _adopt(self, _: object) -> None:
        """Take on options that were not set here: a saved result's, or those before a Cancel."""
        options = self._analysis.options
        if options != self._asked:
            self.param.update(
                models=options["models"],
                terms=options["terms"],
                switches=["plain"] if options["plain"] else [],
                typed={name: repr(value) for name, value in options["fixed"].items()},
            )

    def _name_own_models(self, _: object) -> None:
        source = self._analysis.source
        models = source.saved.models if source.saved and source.has_options else []
        own = [model.name for model in models if isinstance(model, Model) and not model.has_rule]
        words = "A refit leaves out {}, since a saved result holds no rule to refit."
        self._own.show(html(f'<p class="note">{words}</p>', listed(own)) if own else "")

    def _show_if_usable(self, *_: object) -> None:
        self.layout.visible = self._analysis.has_options

    def _offer(self) -> dict[str, Parameter]:
        declared = {p.name: p for name in self.models for p in MODELS[name].reported}
        declared |= {name: TERMS[name] for name in chosen_terms(self.terms)}
        self._fields.fields = [
            (name, str(text(p.symbol)), self.typed.get(name, "")) for name, p in declared.items()
        ]
        return declared

    def _changed(self, *_: object) -> None:
        declared = self._offer()
        try:
            fixed = {
                name: _number(declared[name], typed)
                for name, typed in self.typed.items()
                if name in declared and typed.strip()
            }
            options = {"models": self.models, "terms": self.terms, "fixed": fixed}
            options["plain"] = "plain" in self.switches
            if not any(source.holds(options) for source in self._analysis.sources):
                Specification.of(self.models, self.terms, fixed)
        except InputError as error:
            self._problem.show(html('<p class="problem" role="alert">{}</p>', error))
        else:
            self._problem.show("")
            self._asked = options
            self._analysis.refit(**options)


def _title(term: Parameter) -> str:
    return term.name.replace("_", " ").capitalize()


def _number(parameter: Parameter, typed: str) -> float:
    try:
        return float(typed.replace("∞", "inf").replace("−", "-"))
    except ValueError:
        remedy = "Type one such as 1.5 or inf, or empty the box."
        raise InputError(
            f"{parameter.symbol} needs a number, not {typed[:20]!r}. {remedy}"
        ) from None
