"""A model family needs its own module and its line in FAMILIES, and nothing else."""

import json
from pathlib import Path

import pandas as pd
import pytest

import choicescope as cs
from choicescope import families
from choicescope_app.cli import main
from choicescope_app.report import report


@pytest.fixture(autouse=True)
def coins(monkeypatch, tmp_path):
    monkeypatch.setattr(families, "FAMILIES", {"coin": ("choice", "coin")} | families.FAMILIES)
    monkeypatch.chdir(tmp_path)
    choices = [0, 1] * 20 + [0, 1, 1, 1] * 10
    table = {"subject": ["Ann"] * 40 + ["Bo"] * 40, "stimulus": [-1, 1] * 40, "choice": choices}
    pd.DataFrame(table).to_csv("trials.csv", index=False)


def test_it_is_fitted_saved_and_loaded():
    result = cs.fit(cs.read_trials("trials.csv"))
    assert [subject.best for subject in result.subjects.values()] == ["even", "bent"]
    loaded = cs.Result.from_json(result.to_json())
    assert (loaded.family.name, loaded.verdict) == ("coin", "Bent coins: 1.")
    pd.testing.assert_frame_equal(loaded.table(), result.table())
    assert "q 0.75" in report(loaded)


def test_fit_prints_it(capsys):
    assert main(["fit", "trials.csv", "--full"]) == 0
    out = capsys.readouterr().out
    assert all(words in out for words in ("q 0.75", "The coin is bent.", "Bent coins: 1."))
    assert main(["fit", "trials.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["family"] == "coin"


def test_report_writes_it():
    assert main(["report", "trials.csv", "-o", "report.html"]) == 0
    written = Path("report.html").read_text("utf-8")
    for words in "Subject Bo", "q 0.75", "Bent coins: 1.", "bent (a bent coin)", "Every subject":
        assert words in written


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "--compare"], "Leave out --compare"),
        (["fit", "--table", "fits.csv", "--trial-table", "each.csv"], "no prediction"),
        (["signal"], "criterion models alone"),
    ],
)
def test_what_it_lacks_is_refused(capsys, words, message):
    assert main([*words, "trials.csv"]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["trials.csv"]
