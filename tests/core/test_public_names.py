"""What users call is documented, and the examples in its docstrings run."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

import choicescope as cs

# Beside the top level: what the manual imports, and the classes that public functions return.
OTHERS = """
    accumulator.recovery.recover accumulator.settings.Settings accumulator.simulate.Paths
    accumulator.simulate.simulate accumulator.summary.summarise
    criterion.analysis.group.CriterionGroup
    criterion.analysis.recovery.Recovery criterion.history.History criterion.memory.working_memory
    criterion.subject.CriterionSubject model_fit.Fit results.SubjectResult
    criterion.analysis.history_regression.HistoryEffects
    signals.analysis.SignalResult signals.fmri.brain.BrainResult
"""


def public_objects():
    found = [getattr(cs, name) for name in cs.__all__ if name != "MODELS"]
    for module, _, name in (path.rpartition(".") for path in OTHERS.split()):
        found.append(getattr(import_module(f"choicescope.{module}"), name))
    return found


each_object = pytest.mark.parametrize("public", public_objects(), ids=lambda value: value.__name__)


@each_object
def test_a_docstring_names_each_parameter_and_what_is_returned(public):
    functions = [public]
    if inspect.isclass(public):
        assert public.__doc__
        members = (getattr(public, name) for name in vars(public) if name[0] != "_")
        functions = [m for m in members if inspect.isfunction(m) or inspect.ismethod(m)]
    for function in functions:
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        described = " ".join(re.findall(r"^\S.*", text.partition("Parameters\n---")[2], re.M))
        lacking = set(signature.parameters) - {"self", *re.findall(r"\w+", described)}
        assert text and not lacking, function
        assert signature.return_annotation is None or "Returns\n---" in text, function


@each_object
def test_examples_in_docstrings_run(public):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(public):
        runner.run(example)
    assert runner.failures == 0
