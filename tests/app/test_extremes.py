"""Every slider at both ends, and the numbers that plots save."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from bokeh.core.properties import validate

import choicescope as cs
from choicescope.criterion.models import MODELS
from choicescope_app.lessons.parts import PLOTS
from choicescope_app.pages import plan
from choicescope_app.plots.criterion import SubjectPlots
from choicescope_app.plots.teaching import ParametersAmongPlot
from choicescope_app.state import DESIGN_PARAMETERS, PARAMETERS, TRIAL, State
from choicescope_app.views import keep_live
from choicescope_app.views.criterion import open_in_explore
from choicescope_app.widgets.files import PlotHeader
from choicescope_app.widgets.inputs import stops
from choicescope_app.widgets.job import Job
from choicescope_app.widgets.layout import Text
from plotted import numbers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ends(parameters):
    """Each at either end by itself, and then all of them together."""
    each = [{p.name: stops(p)[end] for p in parameters} for end in (0, -1)]
    return [{name: value} for values in each for name, value in values.items()] + each


@pytest.mark.parametrize("name", PLOTS)
def test_no_slider_blanks_a_live_plot(name):
    view = PLOTS[name]()
    for values in ends([p for p in (*PARAMETERS.values(), TRIAL) if p.name in view.follows]):
        view.draw(State(models=list(MODELS), **values))
        for plot in view.plots:
            saved = numbers(plot.figure)
            own = saved[~saved["series"].str.contains("observed|stimul|sliders|note")]
            assert np.isfinite(own.filter(["y", "shade"]).astype(float)).any(axis=None), values
        assert not any(">nan" in text.content for text in view.layout.select(Text)), values


def test_a_plot_can_be_built_while_holoviews_has_validation_off():
    with validate(False):
        figures = [plot.figure for make in PLOTS.values() for plot in make().plots]
    assert all(figure.title.text for figure in figures)


def cut_off(plot):
    """The names of the lines and points that leave the plot."""
    axis, saved = plot.figure.y_range, numbers(plot.figure)
    heights = saved.filter(["y"]).astype(float)
    outside = ((heights < axis.start) | (heights > axis.end)).any(axis=1)
    return set(saved["series"][outside]) - {"single trials"}


# Maps and densities have scales of their own, and a tall first step of the times is written out.
@pytest.mark.parametrize("name", sorted(set(PLOTS) - {"map", "densities", "decision_times"}))
def test_no_slider_takes_a_result_off_its_axis(name):
    view = PLOTS[name]()
    moved = ends([p for p in PARAMETERS.values() if p.name in view.follows])
    for values in [*moved, {"sigma_stm": 0.3, "sigma_ltc": np.inf, "r": np.inf}]:
        view.draw(State(models=list(MODELS), **values))
        assert not any(map(cut_off, view.plots)), values


def test_an_axis_stays_still_in_an_ordinary_drag_and_holds_a_ghost_until_it_is_cleared():
    state, view = State(), PLOTS["decision"]()
    keep_live(state, [view], lambda _: True)
    axis = view.plots[0].figure.y_range
    usual = axis.start, axis.end
    for state.coherence in np.linspace(0.5, 0.8, 7):
        assert (axis.start, axis.end) == usual
    state.param.update(pinned="coherence=0.95&cue=0.95")
    assert axis.end > usual[1] and not cut_off(view.plots[0])
    state.pinned = None
    assert (axis.start, axis.end) == usual


def test_a_strongly_biased_subjects_criterion_is_in_view():
    table = cs.simulate_trials(runs=40).table
    noise = np.random.default_rng(0).normal(0, 2.5, len(table))
    table["choice"] = (table["stimulus"] + noise > 4) * 1
    (fitted,) = cs.fit(cs.read_trials(table, choice="choice")).subjects.values()
    assert np.nanmean(fitted.prediction(fitted.best).criterion) > 3
    assert not cut_off(SubjectPlots().show(fitted).trajectory)

    state, view = State(), PLOTS["densities"]()
    open_in_explore(state, fitted)
    view.draw(state)
    criterion = numbers(view.plots[0].figure).query("series == 'Criterion'")
    assert 3 < criterion["x"][criterion["y"].idxmax()] < view.plots[0].figure.x_range.end - 0.5


def test_the_worked_equation_writes_out_the_heaviest_memories():
    view = PLOTS["equation"]()
    view.draw(State(r=0.25, trial=20))
    words = view.layout.select(Text)[0].content
    # Lags 9 and 8, of weights that fall by a quarter each.
    assert re.search(r"Σ β s = 0.75 × \S+ \+ 0.19 × \S+ \+ …", words)


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("design", [{"runs": 1, "run_length": 5}, {"runs": 2}])
def test_a_plan_is_drawn_or_refused_in_words(design, end, caplog):
    values = {name: stops(p)[end] for name, p in plan.CRITERION_PARAMETERS.items()}
    observers = stops(DESIGN_PARAMETERS["observers"])[0]
    layout = plan.page(State(page="plan", observers=observers, **design, **values))
    (job,) = layout.select(Job)
    assert job.problem or layout.select(PlotHeader)
    assert not caplog.records


def test_saved_numbers_are_values_and_not_places_on_a_warped_axis():
    view = PLOTS["map"]()
    view.draw(State(sigma_ltc=4, r=np.inf))
    saved = numbers(view.plots[0].figure).set_index("series")
    assert set(saved.index) == {"part-correlation"}
    assert saved.loc["part-correlation", "x"].max() == pytest.approx(47)

    plot = ParametersAmongPlot([PARAMETERS["r"]], {"r": np.array([0, 30, np.inf])})
    plot.show({"r": SimpleNamespace(low=1, median=2, high=np.inf)})
    saved = numbers(plot.figure).set_index("series")
    assert saved.loc["other observers", "y"].tolist() == [0, 30, np.inf]
    assert saved.loc["you", ["x", "y", "y low", "y high"]].tolist() == ["r", 2, 1, np.inf]
