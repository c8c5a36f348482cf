"""The import, by command and through the page's menus."""

import json
import shlex

import numpy as np
import pytest

from choicescope.curve import psychometric
from choicescope.errors import InputError
from choicescope.files.mapping import Mapping
from choicescope.files.table import File, read_table
from choicescope.files.trials import read_trials
from choicescope_app.cli import main
from choicescope_app.pages.fit.columns import Menus, import_table
from choicescope_app.widgets.files import Dropper
from core.files.tables import CLEAN, ONE, csv


def test_the_command_stops_and_prints_the_option_that_settles_it(tmp_path, capsys):
    path = str(tmp_path / "keys.csv")
    ONE.assign(choice=1 - ONE.choice).rename(columns={"choice": "the key"}).to_csv(path)
    assert main(["fit", path, "--json"]) == 1
    out, err = capsys.readouterr()
    assert not out
    option = shlex.split(err.splitlines()[1].partition(":")[2])
    assert option == ["--choice", "the key=0"]
    assert main(["fit", path, "--json", *option]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["subjects"][0]["large"] == ONE.choice.sum()
    assert "kept 120 trials of 1 subject in 3 runs" in err
    assert f"{ONE.choice.isna().sum()} missed" in err


def test_the_curve_is_the_share_at_each_level():
    curve = psychometric(read_trials(CLEAN))
    for x, share, count in zip(curve.x, curve.share, curve.trials, strict=True):
        choices = CLEAN.choice[np.isclose(CLEAN.stimulus, x)].dropna()
        assert (share, count) == (pytest.approx(choices.mean()), len(choices))
    assert curve.trials.sum() == CLEAN.choice.count()


def test_menus_correct_one_thing_and_keep_the_rest():
    shown = import_table(read_table(csv(CLEAN)), Mapping())

    def change(name, value):
        return import_table(
            shown.table, Menus(shown.table, shown.given, shown.mapping).changed(name, value)
        )

    shown = change("Centre", "0,5")
    shown = change("Longest RT", "1")
    shown = change("Subject", "0")
    assert list(shown.trials.rows) == ["1"]
    np.testing.assert_allclose(shown.trials.table.stimulus, CLEAN.stimulus - 0.5)
    assert shown.trials.table.choice.count() == (CLEAN.rt <= 1).sum()
    with pytest.raises(InputError, match="no number"):
        change("Centre", "middle")
    shown = change("Centre", "7")
    assert "wholly on one side" in shown.problem
    assert shown.mapping.choice == "choice=1"


def test_the_page_asks_about_a_copy_that_no_rts_prove():
    saved = ONE.iloc[np.r_[:40, :120]][["stimulus", "choice"]]
    shown = import_table(read_table(csv(saved)), Mapping())
    assert not shown.settled
    shown = import_table(shown.table, shown.questions[0].answers["Yes"])
    np.testing.assert_array_equal(shown.trials.table.stimulus, ONE.stimulus)


def test_a_drop_arrives_whole_and_one_past_the_limit_not_at_all():
    received, refused = [], []
    dropper = Dropper(received.append, refused.append)
    dropper._handle_msg({"drop": 1, "files": [["old", 9]]})
    dropper._handle_msg({"drop": 2, "files": [["a", 3], ["empty", 0], ["b", 2]]})
    for drop, data in [(2, b"12"), (1, b"late"), (2, b"345")]:
        dropper._handle_msg({"drop": drop, "data": data})
    dropper._handle_msg({"drop": 3, "files": [["a", 60_000_000], ["b", 60_000_000]]})
    dropper._handle_msg({"drop": 3, "data": b"1" * 99})
    assert received == [[File("a", b"123"), File("empty", b""), File("b", b"45")]]
    assert len(refused) == 1
    assert "100 MB" in refused[0]
    assert not dropper._data


def test_an_option_given_twice_is_an_error(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "trials.csv", "--subject", "subj", "--subject", "session"])
    assert "--subject: it was given twice" in capsys.readouterr().err
