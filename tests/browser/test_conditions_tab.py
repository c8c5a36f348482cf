"""Conditions and the population, on the page, in the command and in the report."""

import json

import pandas as pd
import pytest

import choicescope as cs
from choicescope_app.cli import main
from choicescope_app.report import report
from studies import study

LEVEL = "<b>{x}</b> @y"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    trials = study([(0.5, 1, 2), (1, 0.4, 2)], "trials", 4, runs=10)
    table = pd.concat([trials.table.drop(columns="rt"), trials.extras.replace("A", LEVEL)], axis=1)
    table.to_csv(path := tmp_path_factory.mktemp("study") / "study.csv", index=False)
    return path


@pytest.fixture(scope="module")
def result(path):
    return cs.fit(cs.read_trials(path), by="cond", population=True)


def test_the_page_gives_the_same_answers_as_python(visitor, path, result):
    found, page = result.analyses["by"], visitor.open("page=fit").page
    page.set_default_timeout(120_000)
    visitor.drag(path, onto=page.get_by_text("Drop a file of trials"))
    page.get_by_label("Compare conditions or groups by").select_option(label="cond")
    visitor.see(found.verdict)
    own = found.cells[found.cells["level"] == LEVEL]
    assert visitor.plot("Memory’s share")[LEVEL]["y"] == pytest.approx(own["memory_share"].tolist())
    weights = found.weights.query("level == 'B' and source == 'stimulus'")["weight"]
    assert visitor.plot("Earlier stimuli")["B"]["y"] == pytest.approx(weights.tolist())

    visitor.choose("Group")
    page.get_by_text("Estimate the population").click()
    visitor.see("the typical person has")
    subjects = result.analyses["population"].subjects.query("quantity == 'recency'")
    drawn = visitor.plot("Recency")["drawn toward the group"]["y"]
    assert drawn == pytest.approx(sorted(subjects["median"]))

    page.get_by_text("Fit options").click()
    box = page.locator(".boxes input[name=r]")
    box.fill("2")
    box.press("Enter")
    visitor.see("turn those analyses off")
    visitor.wait(lambda: box.input_value() == "")

    page.get_by_text("Estimate the population").click()
    page.get_by_text("the typical person has").wait_for(state="hidden")


def test_the_command_and_the_report_give_them_too(path, result, tmp_path, capsys):
    saved = tmp_path / "result.json"
    assert main(["fit", str(path), "--by", "cond", "--population", "--save", str(saved)]) == 0
    printed = capsys.readouterr().out
    assert all(found.verdict in printed for found in result.analyses.values())
    assert json.loads(saved.read_text("utf-8")) == json.loads(result.to_json())
    assert main(["fit", str(saved)]) != 0
    assert "is a saved result" in capsys.readouterr().err
    words = report(cs.Result.from_json(saved.read_bytes()))
    for expected in (
        "As cond goes from &lt;b&gt;",
        "the typical person has",
        "paired t-tests",
        "Holm, S.",
    ):
        assert expected in words
    assert LEVEL not in words


def test_the_menu_offers_the_runs(visitor, tmp_path):
    path = tmp_path / "two-runs.csv"
    cs.simulate_trials(runs=2, length=300).table.to_csv(path, index=False)
    page = visitor.open("page=fit").page
    visitor.drag(path, onto=page.get_by_text("Drop a file of trials"))
    page.get_by_label("Compare conditions or groups by").select_option(label="run")
    visitor.see(cs.fit(cs.read_trials(path), by="run").analyses["by"].verdict)
